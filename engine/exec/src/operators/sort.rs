//! Sorting a partition, and keeping only its first rows.

use arrow::array::{ArrayRef, BooleanArray, RecordBatch, UInt32Array};
use kindling_functions::{Attribute, SortKey, SortOrder};
use kindling_types::Result;

use super::rows::keep_rows;
use crate::batches::{BATCH_ROWS, batch_bytes, deferred, merge, rows_per_batch, sliced, take_rows};
use crate::context::Evaluators;
use crate::keys::{Comparable, sorted_rows};
use crate::{Batches, Context, Input};

pub(super) struct Sorter {
    keys: Evaluators,
    pub orders: Vec<SortOrder>,
    context: Context,
}

impl Sorter {
    pub fn new(keys: &[SortKey], input: &[Attribute], context: &Context) -> Result<Sorter> {
        let orders = keys.iter().map(|key| key.order).collect();
        Ok(Sorter {
            keys: context.evaluators(keys.iter().map(|key| &key.expr), input)?,
            orders,
            context: context.clone(),
        })
    }

    pub fn keys(&self, batch: &RecordBatch) -> Result<Vec<ArrayRef>> {
        self.keys.evaluate(batch)
    }

    fn order(&self, batch: &RecordBatch) -> Result<Vec<u32>> {
        sorted_rows(&self.keys(batch)?, &self.orders, batch.num_rows(), &self.context)
    }

    fn first_rows(&self, batches: Vec<RecordBatch>, count: usize) -> Result<RecordBatch> {
        let all = merge(batches)?;
        let mut order = self.order(&all)?;
        order.truncate(count);
        take_rows(&all, &order.into())
    }
}

pub(super) fn sort(keys: &[SortKey], input: Input, context: &Context) -> Result<Batches> {
    let sorter = Sorter::new(keys, &input.columns, context)?;
    Ok(deferred(move || {
        let (all, memory) = input.gather(&sorter.context)?;
        let order = sorter.order(&all)?;
        let sorted = in_order(all, order);
        Ok(Box::new(sorted.inspect(move |_| {
            let _held = &memory;
        })))
    }))
}

/// The given rows of a batch, in batches of the usual size.
pub(super) fn in_order(all: RecordBatch, order: Vec<u32>) -> Batches {
    let rows = order.len();
    if rows == all.num_rows() && order.is_sorted() {
        return sliced(all);
    }
    let (order, size) = (UInt32Array::from(order), rows_per_batch(batch_bytes(&all) / all.num_rows().max(1) as u64));
    Box::new((0..rows).step_by(size).map(move |start| take_rows(&all, &order.slice(start, size.min(rows - start)))))
}

/// The first `count` rows in order. Holds about twice that many.
pub(super) fn top(keys: &[SortKey], count: u64, input: Input, context: &Context) -> Result<Batches> {
    let sorter = Sorter::new(keys, &input.columns, context)?;
    let count = count.min(u64::from(u32::MAX / 2)) as usize;
    // A random key would be drawn anew each time that a row is looked at.
    if !keys.iter().all(|key| key.expr.is_deterministic()) {
        return Ok(super::limit(sort(keys, input, context)?, 0, Some(count as u64)));
    }
    Ok(deferred(move || {
        let (mut held, mut rows, mut memory) = (Vec::new(), 0, sorter.context.reserve());
        let mut cutoff: Option<Comparable> = None;
        for batch in input.batches.take_while(|_| count > 0) {
            let mut batch = batch?;
            if let Some(cutoff) = &cutoff {
                let comparator = Comparable::new(&sorter.keys(&batch)?, &sorter.orders)?.against(cutoff)?;
                let earlier: Vec<_> = (0..batch.num_rows()).map(|row| comparator.compare(row, 0).is_lt()).collect();
                batch = keep_rows(&batch, &BooleanArray::from(earlier))?;
            }
            rows += batch.num_rows();
            memory.grow(batch_bytes(&batch))?;
            held.push(batch);
            if rows >= (2 * count).max(BATCH_ROWS / 4) {
                let best = sorter.first_rows(std::mem::take(&mut held), count)?;
                cutoff = Some(Comparable::new(&sorter.keys(&best.slice(count - 1, 1))?, &sorter.orders)?);
                memory.resize(batch_bytes(&best))?;
                (held, rows) = (vec![best], count);
            }
        }
        Ok(if held.is_empty() { Box::new(std::iter::empty()) } else { sliced(sorter.first_rows(held, count)?) })
    }))
}
