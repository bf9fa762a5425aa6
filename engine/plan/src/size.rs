//! Spark's estimates of a plan's size, which decide what is broadcast.

use kindling_functions::Attribute;
use kindling_types::DataType;

use crate::{LimitScope, Operator, Plan};

impl Plan {
    pub fn size_in_bytes(&self) -> u64 {
        self.fold(|node, inputs: Vec<f64>| estimate(node, &inputs).bytes) as u64
    }
}

pub(crate) struct Size {
    pub bytes: f64,
    /// Only where it is known exactly, or is bounded by a limit.
    pub rows: Option<u64>,
}

/// A node's size, given its inputs' sizes in bytes.
pub(crate) fn estimate(node: &Plan, inputs: &[f64]) -> Size {
    let width = row_size(&node.output);
    let counted = |rows: u64| Size { bytes: rows as f64 * width, rows: Some(rows) };
    let scaled = |bytes: f64, from: f64| (bytes * width / from).floor().max(1.0);
    let bytes = match &node.op {
        Operator::Range { start, end, step, .. } => {
            let rows = range_length(*start, *end, *step);
            return Size { bytes: rows as f64 * 8.0, rows: Some(rows) };
        }
        Operator::Local(rows) => return counted(rows.0.num_rows() as u64),
        Operator::Limit { fetch: Some(rows), scope: LimitScope::Global | LimitScope::Collect, .. }
        | Operator::Tail(rows) => return counted(*rows),
        Operator::Aggregate { keys, .. } if keys.is_empty() => return counted(1),
        Operator::OneRow => 1.0,
        Operator::Scan(scan) => {
            let all: f64 = scan.relation.columns().iter().map(|field| default_size(&field.data_type)).sum();
            scaled(scan.relation.size_in_bytes() as f64, ROW_OVERHEAD + all)
        }
        Operator::Cached(cached) => match &cached.source {
            Some(source) => {
                let bytes =
                    cached.statistics.as_ref().map_or_else(|| source.size_in_bytes(), |measured| measured.bytes);
                scaled(bytes as f64, row_size(&source.output))
            }
            None => f64::MAX,
        },
        Operator::Union => inputs.iter().sum(),
        Operator::Join(join) if join.kind.only_tests() => inputs[0],
        Operator::Sample { lower, upper, .. } => (inputs[0] * (upper - lower)).ceil().max(1.0),
        Operator::Expand(rows) => scaled(inputs[0], row_size(&node.inputs[0].output)) * rows.len() as f64,
        _ if inputs.len() == 1 => scaled(inputs[0], row_size(&node.inputs[0].output)),
        _ => inputs.iter().filter(|bytes| **bytes > 0.0).product(),
    };
    Size { bytes: bytes.min(f64::MAX), rows: None }
}

pub(crate) fn range_length(start: i64, end: i64, step: i64) -> u64 {
    let ahead = if step > 0 { end > start } else { end < start };
    if ahead && step != 0 { end.abs_diff(start).div_ceil(step.unsigned_abs()) } else { 0 }
}

const ROW_OVERHEAD: f64 = 8.0;

pub(crate) fn row_size(columns: &[Attribute]) -> f64 {
    ROW_OVERHEAD + columns.iter().map(|column| default_size(&column.data_type)).sum::<f64>()
}

fn default_size(data_type: &DataType) -> f64 {
    match data_type {
        DataType::Null | DataType::Boolean | DataType::Byte => 1.0,
        DataType::Short => 2.0,
        DataType::Int | DataType::Float | DataType::Date | DataType::YearMonthInterval(..) => 4.0,
        DataType::Decimal(19.., _) | DataType::CalendarInterval => 16.0,
        DataType::String | DataType::Char(_) | DataType::Varchar(_) => 20.0,
        DataType::Binary => 100.0,
        DataType::Variant => 2048.0,
        DataType::Array(element, _) => default_size(element),
        DataType::Map(key, value, _) => default_size(key) + default_size(value),
        DataType::Struct(fields) => fields.iter().map(|field| default_size(&field.data_type)).sum(),
        DataType::UserDefined(udt) => default_size(&udt.sql_type),
        _ => 8.0,
    }
}
