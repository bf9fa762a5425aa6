//! Whether a row group can hold a row that passes a filter, judged by its least and greatest values.

use std::cmp::Ordering;

use arrow::datatypes::{self as at, Schema};
use kindling_types::{DataType, Value};
use parquet::file::metadata::RowGroupMetaData;
use parquet::file::statistics::Statistics;

use crate::{Comparison, Filter, FilterColumn};

pub fn may_match(filter: &Filter, group: &RowGroupMetaData, stored: &Schema) -> bool {
    let of = |column| statistics(column, group, stored);
    let compares = |column, comparison, value| of(column).is_none_or(|found| may_compare(found, comparison, value));
    match filter {
        Filter::And(left, right) => may_match(left, group, stored) && may_match(right, group, stored),
        Filter::Or(left, right) => may_match(left, group, stored) || may_match(right, group, stored),
        Filter::IsNull(column) => of(column).and_then(Statistics::null_count_opt) != Some(0),
        Filter::IsNotNull(column) => of(column).and_then(Statistics::null_count_opt) != Some(group.num_rows() as u64),
        Filter::Compare(column, comparison, value) => compares(column, *comparison, value),
        Filter::In(column, values) => values.iter().any(|value| compares(column, Comparison::Equal, value)),
        Filter::StartsWith(column, prefix) => of(column)
            .and_then(|found| found.min_bytes_opt().zip(found.max_bytes_opt()))
            .is_none_or(|(least, greatest)| {
                let prefix = prefix.as_bytes();
                least[..least.len().min(prefix.len())] <= *prefix && greatest >= prefix
            }),
        Filter::EndsWith(..) | Filter::Contains(..) | Filter::Not(_) => true,
    }
}

/// Only for a column that is stored in just the filter's type, since others are ordered or scaled differently.
fn statistics<'a>(column: &FilterColumn, group: &'a RowGroupMetaData, stored: &Schema) -> Option<&'a Statistics> {
    let (first, rest) = column.path.split_first()?;
    let field = rest.iter().try_fold(stored.fields().find(first)?.1, |field, name| match field.data_type() {
        at::DataType::Struct(fields) => Some(fields.find(name)?.1),
        _ => None,
    })?;
    let chunk = group.columns().iter().find(|chunk| chunk.column_path().parts() == column.path)?;
    let is_bytes = matches!(column.data_type, DataType::String | DataType::Binary);
    let found = chunk.statistics().filter(|found| !(is_bytes && found.is_min_max_deprecated()));
    found.filter(|_| *field.data_type() == column.data_type.to_arrow())
}

fn may_compare(statistics: &Statistics, comparison: Comparison, value: &Value) -> bool {
    fn against<T, U: PartialOrd>(bounds: [Option<&T>; 2], value: U, read: impl Fn(&T) -> U) -> [Option<Ordering>; 2] {
        bounds.map(|bound| read(bound?).partial_cmp(&value))
    }
    let whole = match value {
        Value::Int(value) => Some(i128::from(*value)),
        Value::Decimal(value) => Some(*value),
        _ => None,
    };
    let [least, greatest] = match (statistics, value, whole) {
        (Statistics::Int32(found), _, Some(value)) => {
            against([found.min_opt(), found.max_opt()], value, |bound| (*bound).into())
        }
        (Statistics::Int64(found), _, Some(value)) => {
            against([found.min_opt(), found.max_opt()], value, |bound| (*bound).into())
        }
        // Statistics leave out NaN, which Spark holds to be the greatest value.
        (Statistics::Double(found), Value::Float(value), _) => against([found.min_opt(), None], *value, |bound| *bound),
        (Statistics::Float(found), Value::Float(value), _) => {
            against([found.min_opt(), None], *value, |bound| (*bound).into())
        }
        (Statistics::ByteArray(found), Value::String(text), _) => {
            [found.min_opt(), found.max_opt()].map(|bound| Some(bound?.data().cmp(text.as_bytes())))
        }
        _ => return true,
    };
    match comparison {
        Comparison::Equal | Comparison::NullSafeEqual => {
            least.is_none_or(Ordering::is_le) && greatest.is_none_or(Ordering::is_ge)
        }
        Comparison::Less => least.is_none_or(Ordering::is_lt),
        Comparison::LessOrEqual => least.is_none_or(Ordering::is_le),
        Comparison::Greater => greatest.is_none_or(Ordering::is_gt),
        Comparison::GreaterOrEqual => greatest.is_none_or(Ordering::is_ge),
    }
}
