//! CSV, JSON, text and Parquet, as Spark reads and writes them.

mod relation;

pub use relation::*;
