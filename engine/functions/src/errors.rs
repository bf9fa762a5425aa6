//! Errors that several families raise.

use std::fmt::Display;

use kindling_types::{Error, Exception};

pub(crate) const ANSI_HINT: &str = "If necessary set \"spark.sql.ansi.enabled\" to \"false\" to bypass this error.";

/// A `DATATYPE_MISMATCH` in the expression written as `text`.
pub(crate) fn mismatch(subclass: &str, text: &str, detail: impl Display) -> Error {
    let message = format!("Cannot resolve \"{text}\" due to data type mismatch: {detail}");
    Error::analysis(&format!("DATATYPE_MISMATCH.{subclass}"), message)
}

pub(crate) fn arithmetic(condition: &str, message: impl Into<String>) -> Error {
    Error::spark(Exception::Arithmetic, condition, message)
}

pub(crate) fn runtime(condition: &str, message: impl Into<String>) -> Error {
    Error::spark(Exception::Runtime, condition, message)
}

pub(crate) fn illegal(condition: &str, message: impl Into<String>) -> Error {
    Error::spark(Exception::IllegalArgument, condition, message)
}

/// Arrow's strings and lists have 32-bit offsets, and a worker's memory is smaller still.
#[inline]
pub(crate) fn check_size(size: usize) -> Result<(), Error> {
    const LIMIT: usize = 1 << 30;
    if size <= LIMIT {
        return Ok(());
    }
    Err(Error::Limit("A function's results for one batch of rows would pass 1 GiB. Make the values smaller.".into()))
}
