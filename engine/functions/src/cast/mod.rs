//! Casts: which are allowed, and what they do in each mode.

mod rules;

use arrow::array::ArrayRef;
use kindling_types::{DataType, Result, SqlConf, Value};
pub(crate) use rules::may_give_null;
pub use rules::{can_cast, cast, coerce, store_assign};

use crate::CastMode;

pub(crate) fn convert(array: &ArrayRef, _: &DataType, to: &DataType, _: CastMode, _: &SqlConf) -> Result<ArrayRef> {
    Ok(arrow::compute::cast(array, &to.to_arrow())?)
}

pub(crate) fn value_text(value: &Value, data_type: &DataType, conf: &SqlConf) -> Result<String> {
    Ok(display(&value.to_array(data_type)?, data_type, conf)?.remove(0))
}

/// Each value as `show()` prints it.
pub fn display(array: &ArrayRef, data_type: &DataType, conf: &SqlConf) -> Result<Vec<String>> {
    let text = convert(array, data_type, &DataType::String, CastMode::Ansi, conf)?;
    Ok((0..text.len()).map(|row| Value::at(&text, row).as_str().unwrap_or("NULL").to_owned()).collect())
}
