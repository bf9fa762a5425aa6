//! The operators that run Python functions, and what they ask of the host.
//!
//! Each opens a [`channel::Channel`] to a worker, which pulls input as messages and answers with results. Rows cross
//! as pickles or as Arrow, as the function's kind says.

mod analyze;
mod arrow_form;
mod calls;
mod channel;
mod grouped;
mod groups;
mod message;
mod pickle;
mod rows;
mod scalar;
mod table;

use kindling_plan::Operator;
use kindling_types::{Error, Result};

pub use analyze::{UdtfAnalysis, UdtfArgument, analyze_udtf};

use crate::batches::deferred;
use crate::{Batches, Context, Input, Step};

/// An interpreter with PySpark and the `kindling_worker` package. It only carries messages.
pub trait Python {
    /// Makes a `kindling_worker.Worker`, which calls `pull` whenever it wants more. That call may start and drive
    /// other workers, as stacked functions do.
    fn start(&self, setup: &[u8], pull: Pull) -> Result<Box<dyn Worker>>;

    /// The milliseconds that starting the interpreter took; after the first call, zero.
    fn take_start_up(&self) -> f64;
}

/// Gives a worker its next message.
pub type Pull = Box<dyn FnMut() -> Vec<u8>>;

/// One Python operator's work on one partition. Dropping it closes the user's generators.
pub trait Worker {
    /// Runs Python until it has a message.
    fn receive(&mut self) -> Result<Vec<u8>>;
}

/// Builds any operator that calls Python.
pub(crate) fn run(step: &Step, mut inputs: Vec<Input>, context: &Context) -> Result<Batches> {
    let (operator, output, context) = (step.op.clone(), step.output.clone(), context.clone());
    Ok(deferred(move || match operator {
        Operator::GroupedPython { function, sides } => grouped::map(&function, &sides, inputs, &output, &context),
        Operator::EvalPython(calls) => scalar::evaluate(&calls, inputs.remove(0), &output, &context),
        Operator::MapPython(function) => scalar::map(&function, inputs.remove(0), &output, &context),
        Operator::Aggregate { keys, aggregates, .. } => {
            grouped::aggregate(&keys, &aggregates, inputs.remove(0), &output, &context)
        }
        Operator::Window(windows) => grouped::window(&windows, inputs.remove(0), &output, &context),
        Operator::Generate { generator, .. } => table::generate(&generator, inputs.remove(0), &output, &context),
        _ => Err(Error::internal("a Python function in an operator that cannot call it")),
    }))
}

/// The values of PySpark's `PythonEvalType` that need telling apart.
mod kind {
    pub const PICKLED: i32 = 100;
    pub const ARROW_OPTIMISED: i32 = 101;
    pub const PANDAS_AGGREGATE: i32 = 202;
    pub const PANDAS_WINDOW: i32 = 203;
    pub const ARROW_GROUPED_MAP: i32 = 209;
    pub const ARROW_GROUPED_MAP_ITERATOR: i32 = 215;
    pub const PANDAS_AGGREGATE_ITERATOR: i32 = 217;
    pub const ARROW_AGGREGATE: i32 = 252;
    pub const ARROW_WINDOW: i32 = 253;
    pub const ARROW_AGGREGATE_ITERATOR: i32 = 254;
    pub const PICKLED_TABLE: i32 = 300;
}
