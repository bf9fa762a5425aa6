//! CSV, JSON, XML, text and Parquet, as Spark reads and writes them.
//!
//! The driver calls [`discover`] to list files and find their schema, and [`splits`] to share them among tasks. A task
//! calls [`read`] on each of its splits, or fills a [`FileWriter`]. Functions such as `from_json` use the same
//! converters as files do.

mod builder;
mod charset;
mod codec;
pub mod csv;
mod discover;
mod filter;
pub mod json;
mod lines;
mod listing;
mod options;
mod parquet;
mod partition;
mod read;
mod records;
mod relation;
mod scalar;
mod shape;
mod sniff;
mod split;
mod text;
pub mod variant;
mod write;
pub mod xml;

pub use builder::ColumnBuilder;
pub use discover::{discover, infer};
pub use filter::{Comparison, Filter, FilterColumn};
pub use listing::{absolute_path, file_uri};
pub use partition::partition_folder;
pub use read::{Batches, parse_lines, read};
pub use records::malformed;
pub use relation::*;
pub use scalar::widen;
pub use sniff::{ReadLine, read_line};
pub use split::{FileRange, Split, splits};
pub use write::{FileWriter, check_write};

/// Rows in each batch that a reader yields.
const BATCH_ROWS: usize = 8192;
