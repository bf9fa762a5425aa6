//! The operators. Each keeps the row order that Spark's does, since many programs print unsorted results.

pub(crate) mod aggregate;
pub(crate) mod files;
mod group_order;
mod join;
mod round_robin;
mod rows;
mod sample;
pub(crate) mod sink;
mod sort;
pub(crate) mod sources;
pub(crate) mod window;

use kindling_functions::Op;
use kindling_plan::{LimitScope, Operator};
use kindling_types::{Error, Result};

pub(crate) use self::join::BuildSide;
pub(crate) use self::rows::limit;
use crate::batches::schema_of;
use crate::{Batches, Context, Input, Step};

pub(crate) fn calls_python(op: &Operator) -> bool {
    match op {
        Operator::EvalPython(_) | Operator::MapPython(_) | Operator::GroupedPython { .. } => true,
        Operator::Aggregate { .. } | Operator::Window(_) | Operator::Generate { .. } => {
            op.expressions().iter().flat_map(|expr| expr.nodes()).any(|node| matches!(node.op, Op::Python(_)))
        }
        _ => false,
    }
}

/// Sets an operator up over its inputs. It does no work until a batch is asked of it.
pub(crate) fn build(step: &Step, mut inputs: Vec<Input>, context: &Context) -> Result<Batches> {
    if calls_python(&step.op) {
        return crate::python::run(step, inputs, context);
    }
    let unplanned = || Error::internal(format!("{:?} is not a physical operator", step.op));
    let Some(input) = inputs.pop() else {
        return match step.op {
            Operator::OneRow => Ok(sources::rows_without_columns(1)),
            Operator::Range { start, end, step: stride, partitions } => {
                let (first, rows) = sources::range_rows(start, end, stride, context.partition, partitions);
                Ok(sources::range(schema_of(&step.output), first, stride, rows))
            }
            _ => Err(unplanned()),
        };
    };
    match &step.op {
        Operator::Project(exprs) => rows::project(exprs, step, input, context),
        Operator::Filter(condition) => rows::filter(condition, step, input, context),
        Operator::Aggregate { keys, aggregates, mode } => aggregate::aggregate(keys, aggregates, *mode, input, context),
        Operator::Window(exprs) => window::window(exprs, step, input, context),
        Operator::Generate { generator, outer } => rows::generate(generator, *outer, step, input, context),
        Operator::Expand(projections) => rows::expand(projections, step, input, context),
        Operator::Sort { keys, .. } => match step.demand {
            Some(rows) => sort::top(keys, rows, input, context),
            None => sort::sort(keys, input, context),
        },
        Operator::TopK { keys, offset, fetch, scope } => {
            let first = sort::top(keys, offset.saturating_add(*fetch), input, context)?;
            Ok(if *scope == LimitScope::Local { first } else { limit(first, *offset, None) })
        }
        Operator::Limit { offset, fetch, scope: LimitScope::Global } => Ok(limit(input.batches, *offset, *fetch)),
        Operator::Limit { offset, fetch, .. } => {
            Ok(limit(input.batches, 0, fetch.map(|fetch| fetch.saturating_add(*offset))))
        }
        Operator::Tail(count) => Ok(rows::tail(input.batches, *count, context)),
        Operator::Sample { lower, upper, with_replacement: false, seed } => {
            Ok(sample::bernoulli(input.batches, *lower..*upper, *seed, context))
        }
        Operator::Sample { lower, upper, seed, .. } => {
            Ok(sample::poisson(input.batches, upper - lower, *seed, context))
        }
        Operator::Union => Ok(rows::relabel(input.batches, step)),
        Operator::Coalesce(_) => Ok(input.batches),
        Operator::Join(join) => join::join(join, step, inputs.pop().ok_or_else(unplanned)?, input, context),
        Operator::Observe { aggregates, .. } => aggregate::observe(aggregates, step, input, context),
        Operator::Write(write) => files::write(write, input, context),
        _ => Err(unplanned()),
    }
}
