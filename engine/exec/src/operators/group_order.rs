//! The order in which Spark gives groups. It follows from which of its three aggregate operators Spark would use.

use arrow::array::{Array, ArrayRef};
use arrow::buffer::NullBuffer;
use kindling_functions::{Expr, Op, SortOrder};
use kindling_plan::AggregateMode;
use kindling_types::{DataType, Result};

use crate::Context;
use crate::keys::sorted_rows;

/// With more groups than this, Spark's aggregate of objects falls back to sorting.
const OBJECT_GROUPS: usize = 128;

const OBJECT_STATES: [&str; 6] = ["collect_", "listagg", "percentile", "median", "mode", "histogram"];
const ARGUMENT_STATES: [&str; 5] = ["min", "max", "first", "last", "any_value"];

#[derive(Clone, Copy)]
pub(super) enum GroupOrder {
    FirstSeen,
    /// Spark's quick hash table takes no null keys, and the one that does is read after it.
    NullsLast,
    SortedPast(usize),
}

impl GroupOrder {
    pub fn of(keys: &[Expr], aggregates: &[Expr], mode: AggregateMode) -> GroupOrder {
        let is_among = |aggregate: &Expr, prefixes: &[&str]| matches!(&aggregate.op, Op::Aggregate(call) if prefixes.iter().any(|prefix| call.name.starts_with(prefix)));
        let varies_in_size =
            |x: &Expr| x.data_type.is_nested() || matches!(x.data_type, DataType::String | DataType::Binary);
        if !keys.iter().all(|key| key.data_type.is_orderable()) {
            GroupOrder::FirstSeen
        } else if aggregates.iter().any(|x| is_among(x, &OBJECT_STATES)) {
            GroupOrder::SortedPast(OBJECT_GROUPS)
        } else if aggregates.iter().any(|x| is_among(x, &ARGUMENT_STATES) && x.args.iter().any(varies_in_size)) {
            GroupOrder::SortedPast(1)
        } else if (mode != AggregateMode::Final || aggregates.is_empty())
            && !keys.iter().any(|key| key.data_type.is_nested())
        {
            GroupOrder::NullsLast
        } else {
            GroupOrder::FirstSeen
        }
    }

    /// The groups' numbers in order, or `None` if that is the order they were first seen in.
    pub fn arrange(self, keys: &[ArrayRef], groups: usize, context: &Context) -> Result<Option<Vec<u32>>> {
        Ok(match self {
            GroupOrder::SortedPast(most) if groups > most => {
                Some(sorted_rows(keys, &vec![SortOrder::ASCENDING; keys.len()], groups, context)?)
            }
            GroupOrder::NullsLast => {
                let nulls = keys.iter().fold(None, |nulls, key| NullBuffer::union(nulls.as_ref(), key.nulls()));
                nulls.map(|nulls| nulls.inner().set_indices_u32().chain((!nulls.inner()).set_indices_u32()).collect())
            }
            _ => None,
        })
    }
}
