//! Hash aggregation and `observe`.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, RecordBatch, UInt32Array};
use arrow::compute::take_arrays;
use kindling_functions::aggregate::{Accumulator, Groups, accumulator};
use kindling_functions::{Attribute, Evaluator, Expr, Op};
use kindling_plan::AggregateMode;
use kindling_types::{Field, Result, arrow_schema};

use super::group_order::GroupOrder;
use super::rows::keep_rows;
use crate::batches::{batch_bytes, flat_mapped, generated, merge, new_batch, sliced, unnamed_batch};
use crate::context::{Evaluators, Reservation};
use crate::keys::KeyTable;
use crate::{Batches, Context, Input, Step};

/// A partial aggregate that has grown to this passes on what it has, and starts afresh.
const PARTIAL_BYTES: u64 = 128 << 20;

pub(super) fn aggregate(
    keys: &[Expr],
    aggregates: &[Expr],
    mode: AggregateMode,
    input: Input,
    context: &Context,
) -> Result<Batches> {
    let mut aggregator = Aggregator::new(keys, aggregates, mode, &input.columns, context)?;
    let mut open = Some(input.batches);
    let results = generated(move || {
        let Some(batches) = &mut open else { return Ok(None) };
        for batch in batches {
            if aggregator.add(&batch?)? > PARTIAL_BYTES && mode == AggregateMode::Partial {
                return aggregator.finish().map(Some);
            }
        }
        open = None;
        aggregator.finish().map(Some)
    });
    let (order, width, context) = (GroupOrder::of(keys, aggregates, mode), keys.len(), context.clone());
    Ok(flat_mapped(results, move |all| {
        let keys = all.columns().get(..width).unwrap_or_default();
        Ok(match order.arrange(keys, all.num_rows(), &context)? {
            Some(order) => super::sort::in_order(all, order),
            None => sliced(all),
        })
    }))
}

pub(super) fn observe(
    aggregates: &[(Attribute, Expr)],
    step: &Step,
    input: Input,
    context: &Context,
) -> Result<Batches> {
    if !step.topmost {
        // The same observation, met again in another branch of the plan.
        return Ok(input.batches);
    }
    let aggregates: Vec<_> = aggregates.iter().map(|(_, aggregate)| aggregate.clone()).collect();
    let aggregator = Aggregator::new(&[], &aggregates, AggregateMode::Partial, &input.columns, context)?;
    let aggregator = Rc::new(RefCell::new(aggregator));
    let observer = aggregator.clone();
    context.task.observations.borrow_mut().push((step.id, Box::new(move || observer.borrow_mut().finish())));
    Ok(Box::new(input.batches.map(move |batch| {
        let batch = batch?;
        aggregator.borrow_mut().add(&batch)?;
        Ok(batch)
    })))
}

/// Merges what the tasks observed into the one row of metrics.
pub(crate) fn observed(
    aggregates: &[(Attribute, Expr)],
    results: &[(String, Expr)],
    states: Batches,
    context: &Context,
) -> Result<(Vec<Field>, RecordBatch)> {
    let (columns, aggregates): (Vec<_>, Vec<_>) = aggregates.iter().cloned().unzip();
    let mut aggregator = Aggregator::new(&[], &aggregates, AggregateMode::Final, &columns, context)?;
    for state in states {
        aggregator.add(&state?)?;
    }
    let row = context.evaluators(results.iter().map(|(_, expr)| expr), &columns)?.evaluate(&aggregator.finish()?)?;
    let field = |(name, expr): &(String, Expr)| Field::new(name.as_str(), expr.data_type.clone(), expr.nullable);
    let fields: Vec<_> = results.iter().map(field).collect();
    let row = new_batch(&arrow_schema(&fields), row, 1)?;
    Ok((fields, row))
}

struct Aggregator {
    mode: AggregateMode,
    keys: Evaluators,
    table: KeyTable,
    /// The keys of the groups, as each batch added them.
    seen: Vec<RecordBatch>,
    seen_bytes: u64,
    /// The distinct arguments of the aggregates that have no filter.
    shared: Evaluators,
    aggregates: Vec<Aggregate>,
    memory: Reservation,
}

struct Aggregate {
    arguments: Arguments,
    /// For `DISTINCT`: the pairs of group and arguments that have been seen.
    distinct: Option<KeyTable>,
    accumulator: Box<dyn Accumulator>,
}

enum Arguments {
    /// The input column that holds a partial aggregate's states.
    State(usize),
    Shared(Vec<usize>),
    /// Evaluated only for the rows that pass, so that the others raise no errors.
    Filtered(Evaluator, Evaluators),
}

/// An aggregate's arguments and sort keys, and its filter.
fn split_filter(aggregate: &Expr) -> (&[Expr], Option<&Expr>) {
    match (&aggregate.op, aggregate.args.split_last()) {
        (Op::Aggregate(call), Some((filter, args))) if call.filtered => (args, Some(filter)),
        _ => (&aggregate.args, None),
    }
}

impl Aggregator {
    fn new(keys: &[Expr], exprs: &[Expr], mode: AggregateMode, input: &[Attribute], context: &Context) -> Result<Self> {
        let mut shared: Vec<&Expr> = Vec::new();
        let mut aggregates = Vec::new();
        for (index, expr) in exprs.iter().enumerate() {
            let (args, filter) = split_filter(expr);
            let mut share = |arg| {
                let known = shared.iter().rev().take(64).position(|known| *known == arg && known.is_deterministic());
                shared.extend(known.is_none().then_some(arg));
                shared.len() - 1 - known.unwrap_or(0)
            };
            let arguments = match filter {
                _ if mode == AggregateMode::Final => Arguments::State(keys.len() + index),
                _ if mode == AggregateMode::PartialMerge && !expr.is_distinct() => {
                    Arguments::State(input.len() - exprs[index..].iter().filter(|later| !later.is_distinct()).count())
                }
                Some(filter) => {
                    Arguments::Filtered(context.evaluator(filter, input)?, context.evaluators(args, input)?)
                }
                None => Arguments::Shared(args.iter().map(&mut share).collect()),
            };
            let distinct = expr.is_distinct().then(|| KeyTable::new(vec![true; 1 + args.len()]));
            aggregates.push(Aggregate { arguments, distinct, accumulator: accumulator(expr, &context.conf)? });
        }
        Ok(Aggregator {
            mode,
            keys: context.evaluators(keys, input)?,
            table: KeyTable::new(vec![true; keys.len()]),
            seen: Vec::new(),
            seen_bytes: 0,
            shared: context.evaluators(shared, input)?,
            aggregates,
            memory: context.reserve(),
        })
    }

    fn group_count(&self) -> usize {
        if self.keys.is_empty() { 1 } else { self.table.len() }
    }

    /// Gives the bytes that are now held.
    fn add(&mut self, batch: &RecordBatch) -> Result<u64> {
        let numbers = if self.keys.is_empty() {
            vec![0; batch.num_rows()]
        } else {
            let keys = self.keys.evaluate(batch)?;
            let (numbers, first_rows) = self.table.insert(&keys)?;
            if let count @ 1.. = first_rows.len() {
                let new_keys = unnamed_batch(take_arrays(&keys, &UInt32Array::from(first_rows), None)?, count)?;
                self.seen_bytes += batch_bytes(&new_keys);
                self.seen.push(new_keys);
            }
            numbers
        };
        let (groups, shared) = (Groups { numbers: &numbers, count: self.group_count() }, self.shared.evaluate(batch)?);
        let mut bytes = self.seen_bytes + self.table.bytes();
        for aggregate in &mut self.aggregates {
            aggregate.add(batch, &shared, groups)?;
            bytes += aggregate.accumulator.bytes() + aggregate.distinct.as_ref().map_or(0, KeyTable::bytes);
        }
        self.memory.resize(bytes)?;
        Ok(bytes)
    }

    /// Gives a row for each group, and forgets them.
    fn finish(&mut self) -> Result<RecordBatch> {
        let (count, seen) = (self.group_count(), std::mem::take(&mut self.seen));
        (self.table, self.seen_bytes) = (KeyTable::new(vec![true; self.keys.len()]), 0);
        if count == 0 {
            return unnamed_batch(Vec::new(), 0);
        }
        let mut columns = if seen.is_empty() { Vec::new() } else { merge(seen)?.into_parts().1 };
        for Aggregate { accumulator, .. } in &mut self.aggregates {
            let partial = matches!(self.mode, AggregateMode::Partial | AggregateMode::PartialMerge);
            columns.push(if partial { accumulator.take_states(count) } else { accumulator.take_results(count) }?);
        }
        let all = unnamed_batch(columns, count)?;
        self.memory.resize(batch_bytes(&all))?;
        Ok(all)
    }
}

impl Aggregate {
    fn add(&mut self, batch: &RecordBatch, shared: &[ArrayRef], groups: Groups) -> Result<()> {
        let numbers_at = |numbers: &[u32], rows: &mut dyn Iterator<Item = u32>| -> Vec<u32> {
            rows.map(|row| numbers[row as usize]).collect()
        };
        let passed_numbers;
        let (args, numbers) = match &self.arguments {
            Arguments::State(column) => return self.accumulator.merge(batch.column(*column), groups),
            Arguments::Shared(places) => (places.iter().map(|place| shared[*place].clone()).collect(), groups.numbers),
            Arguments::Filtered(filter, args) => {
                let passed = filter.evaluate(batch)?;
                let mut rows = (0..).zip(passed.as_boolean()).filter(|(_, x)| *x == Some(true)).map(|(row, _)| row);
                passed_numbers = numbers_at(groups.numbers, &mut rows);
                (args.evaluate(&keep_rows(batch, passed.as_boolean())?)?, passed_numbers.as_slice())
            }
        };
        let Some(seen) = &mut self.distinct else {
            return self.accumulator.update(&args, Groups { numbers, ..groups });
        };
        let group_column: ArrayRef = Arc::new(UInt32Array::from(numbers.to_vec()));
        let (_, first_rows) = seen.insert(&[&[group_column], args.as_slice()].concat())?;
        let numbers = &numbers_at(numbers, &mut first_rows.iter().copied());
        self.accumulator
            .update(&take_arrays(&args, &UInt32Array::from(first_rows), None)?, Groups { numbers, ..groups })
    }
}
