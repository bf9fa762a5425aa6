"""What makes Pyodide a Spark driver or executor: the channel to the engine, cells, and what they show."""
