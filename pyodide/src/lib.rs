//! Runs the engine's Python operators with PySpark's worker code in Pyodide.

mod udf;

pub use udf::PyodidePython;
