//! Joins the engine to Pyodide: its Python operators to PySpark's worker code, and its files to Python's.

mod blob;
mod files;
mod udf;

pub use blob::{blob_from_js, blob_to_js};
pub use files::{FileStore, PyodideFiles};
pub use udf::PyodidePython;
