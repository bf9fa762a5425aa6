//! Runs the engine's Python operators with PySpark's worker code in Pyodide.
