//! Window functions, over rows that are sorted by partition and then by the window's order.

use std::ops::Range;

use arrow::array::{ArrayRef, RecordBatch};
use kindling_functions::window::{Layout, WindowInput};
use kindling_functions::{Attribute, Expr, FrameBound, Op, SortOrder, WindowSpec, call, coerce, common_type};
use kindling_types::{Error, Result};

use crate::batches::{new_batch, schema_of, sliced};
use crate::context::Evaluators;
use crate::keys::{Comparable, run_bounds, whole_runs};
use crate::{Batches, Context, Input, Step};

pub(super) fn window(exprs: &[Expr], step: &Step, input: Input, context: &Context) -> Result<Batches> {
    let Some(first) = exprs.first() else { return Ok(input.batches) };
    let (_, partition_keys, sort_keys) = parts(first)?;
    let sort_keys = context.evaluators(sort_keys, &input.columns)?;
    let function = |window: &Expr| {
        let frames = Frames::new(window, &input.columns, context)?;
        Ok((window.args[0].clone(), context.evaluators(&window.args[0].args, &input.columns)?, frames))
    };
    let functions = exprs.iter().map(function).collect::<Result<Vec<_>>>()?;
    let (chunks, schema, context) =
        (whole_runs(input, partition_keys, context)?, schema_of(&step.output), context.clone());
    let extended = chunks.map(move |runs| {
        let runs = runs?;
        let layout = layout(&runs.batch, runs.bounds.clone(), &sort_keys)?;
        let mut columns = runs.batch.columns().to_vec();
        for (function, args, frames) in &functions {
            let input = WindowInput {
                function,
                args: &args.evaluate(&runs.batch)?,
                layout: &layout,
                frames: &|| frames.of(&runs.batch, &layout),
                conf: &context.conf,
                check_interrupt: &|| context.check_interrupt(),
            };
            columns.push(input.evaluate()?);
        }
        let largest = runs.bounds.windows(2).map(|run| run[1] - run[0]).max();
        context.count("groups", layout.partitions.len() as u64 - 1);
        context.count("largest group", largest.unwrap_or(0).into());
        new_batch(&schema, columns, runs.batch.num_rows())
    });
    Ok(crate::batches::flat_mapped(Box::new(extended), |all| Ok(sliced(all))))
}

/// An `Op::Window`'s specification, partition keys and sort keys.
pub(crate) fn parts(window: &Expr) -> Result<(&WindowSpec, &[Expr], &[Expr])> {
    let Op::Window(spec) = &window.op else { return Err(Error::internal(format!("{window} is not a window"))) };
    let (partition_keys, sort_keys) = window.args[1..].split_at(spec.partition_keys);
    Ok((spec, partition_keys, sort_keys))
}

pub(crate) fn layout(batch: &RecordBatch, partitions: Vec<u32>, sort_keys: &Evaluators) -> Result<Layout> {
    let changes = run_bounds(&sort_keys.evaluate(batch)?, batch.num_rows())?;
    let mut peers: Vec<u32> = itertools::merge(changes, partitions.iter().copied()).collect();
    peers.dedup();
    Ok(Layout { partitions, peers })
}

/// Finds each row's frame.
pub(crate) struct Frames {
    lower: Edge,
    upper: Edge,
}

enum Edge {
    Partition,
    Rows(i64),
    Peers,
    /// The sort key, and the key at which the edge lies.
    Distance(Evaluators, SortOrder),
}

impl Frames {
    pub fn new(window: &Expr, input: &[Attribute], context: &Context) -> Result<Frames> {
        let ((spec, _, sort_keys), conf) = (parts(window)?, &context.conf);
        let edge = |bound: &FrameBound| match (bound, spec.by_rows, sort_keys) {
            (FrameBound::Unbounded, ..) => Ok(Edge::Partition),
            (FrameBound::CurrentRow, true, _) => Ok(Edge::Rows(0)),
            (FrameBound::CurrentRow, false, _) => Ok(Edge::Peers),
            (FrameBound::Offset(offset), true, _) => {
                let rows = offset.constant(conf)?.and_then(|rows| rows.as_int());
                rows.map(Edge::Rows).ok_or_else(|| Error::internal(format!("{offset} is not a number of rows")))
            }
            (FrameBound::Offset(offset), false, [key]) => {
                let operator = if spec.order[0].descending { "-" } else { "+" };
                let edge = call(operator, vec![key.clone(), offset.clone()], conf)?;
                let common = common_type(&[key.data_type.clone(), edge.data_type.clone()], conf);
                let common = common.ok_or_else(|| Error::internal(format!("{edge} cannot be compared with {key}")))?;
                let both = [coerce(key.clone(), &common, conf)?, coerce(edge, &common, conf)?];
                Ok(Edge::Distance(context.evaluators(&both, input)?, spec.order[0]))
            }
            _ => Err(Error::internal("a range frame needs one sort key")),
        };
        Ok(Frames { lower: edge(&spec.lower)?, upper: edge(&spec.upper)? })
    }

    /// From row to row, neither end of the frame moves back.
    pub fn of(&self, batch: &RecordBatch, layout: &Layout) -> Result<Vec<Range<u32>>> {
        let (starts, ends) = (self.lower.rows(batch, layout, false)?, self.upper.rows(batch, layout, true)?);
        Ok(starts.into_iter().zip(ends).map(|(start, end)| start..end.max(start)).collect())
    }
}

impl Edge {
    /// For each row, the first row of its frame or else the one after the last.
    fn rows(&self, batch: &RecordBatch, layout: &Layout, is_end: bool) -> Result<Vec<u32>> {
        let mut edges = Vec::with_capacity(batch.num_rows());
        let runs = if matches!(self, Edge::Peers) { &layout.peers } else { &layout.partitions };
        let runs = runs.windows(2).map(|run| run[0]..run[1]);
        match self {
            Edge::Partition | Edge::Peers => {
                runs.for_each(|run| edges.resize(run.end as usize, if is_end { run.end } else { run.start }));
            }
            Edge::Rows(offset) => {
                let offset = offset.saturating_add(is_end.into());
                for run in runs {
                    let within = |row: i64| row.clamp(run.start.into(), run.end.into()) as u32;
                    edges.extend(run.clone().map(|row| within(offset.saturating_add(row.into()))));
                }
            }
            Edge::Distance(both, order) => {
                let both: Vec<ArrayRef> = both.evaluate(batch)?;
                let comparator =
                    Comparable::new(&both[..1], &[*order])?.against(&Comparable::new(&both[1..], &[*order])?)?;
                for run in runs {
                    let mut edge = run.start;
                    for row in run.clone() {
                        let is_before = |order: std::cmp::Ordering| order.is_lt() || is_end && order.is_eq();
                        while edge < run.end && is_before(comparator.compare(edge as usize, row as usize)) {
                            edge += 1;
                        }
                        edges.push(edge);
                    }
                }
            }
        }
        Ok(edges)
    }
}
