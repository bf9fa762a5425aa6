//! Aggregate functions. Each is a [`Fold`], which one mechanism runs over groups, partial states and window frames.

mod collect;
mod distinct_count;
mod fold;
mod histogram;
mod moments;
mod percentile;
mod pick;
mod quantiles;
mod reduce;
mod sum;

use std::ops::Range;

use arrow::array::ArrayRef;
use arrow::buffer::NullBuffer;
use kindling_types::{Error, Result, SqlConf, Value};

pub use self::fold::{Fold, folding};
use crate::table::{Body, Call, row};
use crate::{Expr, Function, Op, SortOrder};

/// Makes what runs a resolved `Op::Aggregate`.
pub type Implementation = fn(&Aggregation) -> Result<Box<dyn Accumulator>>;

/// A resolved aggregate, about to run.
pub struct Aggregation<'a> {
    pub expr: &'a Expr,
    pub name: &'a str,
    /// Without sort keys and filter.
    pub args: &'a [Expr],
    /// Of the `WITHIN GROUP` keys, which follow the arguments.
    pub order: &'a [SortOrder],
    pub conf: &'a SqlConf,
}

impl Aggregation<'_> {
    /// The value of an argument that the function's rule found constant. Null if it was left out.
    pub fn constant(&self, index: usize) -> Result<Value> {
        Ok(self.args.get(index).map(|arg| arg.constant(self.conf)).transpose()?.flatten().unwrap_or(Value::Null))
    }

    pub fn flag(&self, index: usize) -> Result<bool> {
        Ok(self.constant(index)? == Value::Boolean(true))
    }
}

/// The group of each row of a batch.
#[derive(Clone, Copy)]
pub struct Groups<'a> {
    pub numbers: &'a [u32],
    /// How many groups there are so far.
    pub count: usize,
}

/// One aggregate's state for every group. Arguments are the function's, then its sort keys.
pub trait Accumulator {
    fn update(&mut self, args: &[ArrayRef], groups: Groups) -> Result<()>;

    /// Takes in what [`take_states`](Self::take_states) gave in another task.
    fn merge(&mut self, states: &ArrayRef, groups: Groups) -> Result<()>;

    fn take_states(&mut self, count: usize) -> Result<ArrayRef>;

    fn take_results(&mut self, count: usize) -> Result<ArrayRef>;

    /// An estimate of the memory held.
    fn bytes(&self) -> u64;

    /// The aggregate of each frame, leaving out rows that are null in `included`. Frames never move backwards.
    fn over_frames(
        &self,
        args: &[ArrayRef],
        included: Option<&NullBuffer>,
        frames: &[Range<u32>],
        check_interrupt: &dyn Fn() -> Result<()>,
    ) -> Result<ArrayRef>;
}

/// The caller applies `DISTINCT` and `FILTER`.
pub fn accumulator(expr: &Expr, conf: &SqlConf) -> Result<Box<dyn Accumulator>> {
    if let Op::Aggregate(call) = &expr.op
        && let Body::Aggregate(implementation) = row(&call.name)?.body
    {
        let args = &expr.args[..expr.args.len() - call.order.len() - usize::from(call.filtered)];
        return implementation(&Aggregation { expr, name: &call.name, args, order: &call.order, conf });
    }
    Err(Error::internal(format!("{expr} is not a built-in aggregate")))
}

pub(crate) fn functions() -> Vec<Function> {
    let families = [
        sum::functions,
        pick::functions,
        reduce::functions,
        moments::functions,
        collect::functions,
        percentile::functions,
        distinct_count::functions,
        histogram::functions,
    ];
    families.iter().flat_map(|family| family()).collect()
}

impl Call<'_> {
    /// Writes the call with only its first arguments, as Spark does where the rest are settings.
    pub(crate) fn show_arguments(&mut self, count: usize) {
        self.text = self.function.write_call(self.name, &self.texts[..count], self.distinct);
    }

    /// The value of an integer argument that must be constant and in range.
    pub(crate) fn constant_in(&self, index: usize, range: std::ops::RangeInclusive<i64>) -> Result<i64> {
        let text = &self.texts[index];
        match self.constant(index)?.as_int() {
            None => Err(self.mismatch("UNEXPECTED_NULL", format!("\"{text}\" must not be null."))),
            Some(value) if range.contains(&value) => Ok(value),
            Some(_) => {
                let detail = format!("\"{text}\" must be between {} and {}.", range.start(), range.end());
                Err(self.mismatch("VALUE_OUT_OF_RANGE", detail))
            }
        }
    }
}

fn within_group_error(call: &Call, subclass: &str, problem: &str) -> Error {
    let message = format!("Invalid function `{}` with WITHIN GROUP. {problem}", call.name);
    Error::analysis(&format!("INVALID_WITHIN_GROUP_EXPRESSION.{subclass}"), message)
}

/// For a function that works on its one `WITHIN GROUP` key: takes the key, and says whether it descends.
fn take_sole_key(call: &mut Call) -> Result<(crate::Term, bool)> {
    match (call.order.pop(), call.order.is_empty(), call.distinct) {
        (None, ..) => Err(within_group_error(call, "WITHIN_GROUP_MISSING", "WITHIN GROUP is required.")),
        (_, false, _) => Err(within_group_error(call, "WRONG_NUM_ORDERINGS", "It takes one sort key.")),
        (_, _, true) => Err(within_group_error(call, "DISTINCT_UNSUPPORTED", "It does not take DISTINCT.")),
        (Some((key, order)), ..) => Ok((key, order.descending)),
    }
}
