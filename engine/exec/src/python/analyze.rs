//! Runs a table function's `analyze` method for the resolver.

use bytes::Bytes;
use kindling_functions::{PythonFunction, SortOrder};
use kindling_types::{DataType, Error, Result, SqlConf, Value};

use super::Python;

pub struct UdtfArgument {
    /// A struct, for a table.
    pub data_type: DataType,
    /// The value of a foldable argument.
    pub constant: Option<Value>,
    pub is_table: bool,
    pub keyword: Option<String>,
}

/// The strings are SQL expressions over the table argument's columns.
pub struct UdtfAnalysis {
    /// A struct.
    pub schema: DataType,
    pub single_partition: bool,
    pub partition_by: Vec<String>,
    pub order_by: Vec<(String, SortOrder)>,
    /// Each with its alias, if it has one. Empty means all columns.
    pub select: Vec<(String, Option<String>)>,
    /// For [`PythonFunction::analysis`].
    pub pickled: Bytes,
}

pub fn analyze_udtf(
    _python: &dyn Python,
    _function: &PythonFunction,
    _arguments: &[UdtfArgument],
    _conf: &SqlConf,
) -> Result<UdtfAnalysis> {
    Err(Error::unsupported("the analyze method of table functions"))
}
