//! Parquet, through the `parquet` crate's synchronous reader and writer.

mod adapt;
mod read;
mod schema;
mod statistics;
mod write;

use std::fmt::Display;
use std::sync::Arc;

use kindling_types::{Blob, Error, Exception, Result};
use parquet::file::metadata::{ParquetMetaData, ParquetMetaDataReader};
pub use read::read;
pub use schema::infer;
pub use write::Writer;

use crate::options::Settings;

pub const BAD_FOOTER: &str = "FAILED_READ_FILE.CANNOT_READ_FILE_FOOTER";
/// Where Spark keeps its own schema, as JSON, in a file's footer.
const SPARK_SCHEMA: &str = "org.apache.spark.sql.parquet.row.metadata";

pub fn check_options(settings: Settings) -> Result<()> {
    settings.refuse("datetimeRebaseMode", &["CORRECTED"])?;
    settings.refuse("int96RebaseMode", &["CORRECTED"])
}

fn footer(content: &Blob) -> Result<Arc<ParquetMetaData>> {
    let bad = |reason: &dyn Display| {
        let message = format!("Could not read the footer. The file is cut short, damaged or not Parquet: {reason}");
        Error::spark(Exception::Spark, BAD_FOOTER, message)
    };
    let end = content.size().checked_sub(8).ok_or_else(|| bad(&"it is too short."))?;
    let tail = content.read(end..end + 8)?;
    let length = tail.strip_suffix(b"PAR1").and_then(|length| Some(u32::from_le_bytes(length.try_into().ok()?)));
    let start =
        length.and_then(|length| end.checked_sub(length.into())).ok_or_else(|| bad(&"it does not end with PAR1."))?;
    ParquetMetaDataReader::decode_metadata(&content.read(start..end)?).map(Arc::new).map_err(|error| bad(&error))
}

fn damaged(error: impl Display) -> Error {
    Error::spark(Exception::Runtime, "", error.to_string())
}
