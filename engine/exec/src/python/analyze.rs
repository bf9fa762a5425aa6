//! Runs a table function's `analyze` method for the resolver.

use bytes::Bytes;
use kindling_functions::{PythonFunction, SortOrder};
use kindling_types::{DataType, Error, Result, SqlConf, Value};
use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::Python;
use super::message::{Reply, ReplyKind, encode, signal};
use super::pickle::pickle_value;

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

#[derive(Deserialize)]
struct Answer {
    schema: Json,
    single_partition: bool,
    partition_by: Vec<String>,
    /// Each with whether it ascends, and whether nulls come first if that is not the default.
    order_by: Vec<(String, bool, Option<bool>)>,
    select: Vec<(String, Option<String>)>,
}

pub fn analyze_udtf(
    python: &dyn Python,
    function: &PythonFunction,
    arguments: &[UdtfArgument],
    conf: &SqlConf,
) -> Result<UdtfAnalysis> {
    let reply =
        Reply::decode(python.start(&request(function, arguments, conf)?, Box::new(|| signal("end")))?.receive()?)?;
    let (answer, pickled) = match (reply.kind, reply.parts.as_slice()) {
        (ReplyKind::Data, [answer, pickled]) => (answer, pickled.clone()),
        (ReplyKind::Cancelled, _) => return Err(Error::Cancelled),
        _ => {
            let message = format!("Failed to analyze the Python user defined table function: {}", reply.text);
            return Err(Error::analysis("TABLE_VALUED_FUNCTION_FAILED_TO_ANALYZE_IN_PYTHON", message));
        }
    };
    let Answer { schema, single_partition, partition_by, order_by, select } =
        serde_json::from_slice(answer).map_err(Error::internal)?;
    let order_by = order_by.into_iter().map(|(text, ascending, nulls_first)| {
        (text, SortOrder { descending: !ascending, nulls_first: nulls_first.unwrap_or(ascending) })
    });
    let (schema, order_by) = (DataType::from_json(&schema)?, order_by.collect());
    Ok(UdtfAnalysis { schema, single_partition, partition_by, order_by, select, pickled })
}

/// The parts are the class, then each argument's pickled value, which is empty unless it is constant.
fn request(function: &PythonFunction, arguments: &[UdtfArgument], conf: &SqlConf) -> Result<Vec<u8>> {
    let (mut described, mut parts) = (Vec::new(), vec![function.command.to_vec()]);
    for UdtfArgument { data_type, constant, is_table, keyword } in arguments {
        described.push(json!({ "type": data_type.to_json(), "is_table": is_table, "keyword": keyword }));
        parts.push(constant.as_ref().map_or(Ok(vec![]), |value| pickle_value(value, data_type, conf))?);
    }
    Ok(encode(&json!({ "name": function.name, "arguments": described }), &parts))
}
