//! Functions that have meaning only over a window, and aggregates over frames.

mod offset;
mod rank;

use std::ops::Range;

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::buffer::NullBuffer;
use kindling_types::{Error, Result, SqlConf};

use crate::aggregate::accumulator;
use crate::table::{Body, row};
use crate::{Expr, Function, Op};

/// Computes a resolved `Op::WindowFunction` for every row.
pub type Implementation = fn(&WindowInput) -> Result<ArrayRef>;

/// How sorted rows divide up. Each list holds where every run starts, and then where the last ends.
pub struct Layout {
    pub partitions: Vec<u32>,
    /// Rows of one partition with equal sort keys.
    pub peers: Vec<u32>,
}

/// Whole partitions of sorted rows.
pub struct WindowInput<'a> {
    /// An aggregate or a window function.
    pub function: &'a Expr,
    pub args: &'a [ArrayRef],
    pub layout: &'a Layout,
    pub frames: &'a dyn Fn() -> Result<Vec<Range<u32>>>,
    pub conf: &'a SqlConf,
    pub check_interrupt: &'a dyn Fn() -> Result<()>,
}

impl WindowInput<'_> {
    pub fn evaluate(&self) -> Result<ArrayRef> {
        match &self.function.op {
            Op::Aggregate(call) if call.distinct => Err(Error::unsupported("DISTINCT aggregates over a window")),
            Op::Aggregate(call) => {
                let (args, filter) = self.args.split_at(self.args.len() - usize::from(call.filtered));
                let passed = filter.first().map(|filter| NullBuffer::new(filter.as_boolean().values().clone()));
                let included = NullBuffer::union(passed.as_ref(), filter.first().and_then(|filter| filter.nulls()));
                accumulator(self.function, self.conf)?.over_frames(
                    args,
                    included.as_ref(),
                    &(self.frames)()?,
                    self.check_interrupt,
                )
            }
            Op::WindowFunction { name, .. } if let Body::Window(implementation) = row(name)?.body => {
                implementation(self)
            }
            _ => Err(Error::internal(format!("{} cannot run over a window", self.function))),
        }
    }

    fn partitions(&self) -> impl Iterator<Item = Range<u32>> {
        self.layout.partitions.windows(2).map(|run| run[0]..run[1])
    }

    /// The value of an integer argument that the function's rule found constant.
    fn constant(&self, index: usize) -> Result<i64> {
        Ok(self.function.args[index].constant(self.conf)?.and_then(|value| value.as_int()).unwrap_or(0))
    }
}

pub(crate) fn functions() -> Vec<Function> {
    [rank::functions(), offset::functions()].concat()
}
