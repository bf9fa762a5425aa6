//! The operators that stream: each batch that comes in is enough to make what goes out.

use std::collections::VecDeque;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, NullArray, RecordBatch, UInt32Array, UInt32Builder};
use arrow::compute::{FilterBuilder, interleave, take};
use kindling_functions::Expr;
use kindling_functions::eval::with_nulls;
use kindling_types::{DataType, Result};

use crate::batches::{BATCH_ROWS, batch_bytes, deferred, flat_mapped, generated, new_batch, schema_of, unnamed_batch};
use crate::{Batches, Context, Input, Step};

pub(super) fn project(exprs: &[Expr], step: &Step, input: Input, context: &Context) -> Result<Batches> {
    let (exprs, schema) = (context.evaluators(exprs, &input.columns)?, schema_of(&step.output));
    Ok(Box::new(input.batches.map(move |batch| {
        let batch = batch?;
        new_batch(&schema, exprs.evaluate(&batch)?, batch.num_rows())
    })))
}

pub(super) fn filter(condition: &Expr, step: &Step, input: Input, context: &Context) -> Result<Batches> {
    let (condition, unread) = (context.evaluator(condition, &input.columns)?, step.unread.clone());
    Ok(Box::new(input.batches.map(move |batch| {
        let batch = batch?;
        let passed = condition.evaluate(&batch)?;
        let Some(passed) = passed.as_boolean_opt() else { return Ok(batch.slice(0, 0)) };
        if passed.true_count() == batch.num_rows() {
            return Ok(batch);
        }
        let predicate = FilterBuilder::new(passed).optimize().build();
        let kept = |(index, column): (usize, &ArrayRef)| match unread.get(index) {
            Some(true) => Ok(placeholder(predicate.count())),
            _ => predicate.filter(column),
        };
        unnamed_batch(batch.columns().iter().enumerate().map(kept).collect::<Result<_, _>>()?, predicate.count())
    })))
}

/// Stands for a column that the operator above does not read.
pub(super) fn placeholder(rows: usize) -> ArrayRef {
    Arc::new(NullArray::new(rows))
}

pub(super) fn keep_rows(batch: &RecordBatch, kept: &BooleanArray) -> Result<RecordBatch> {
    Ok(arrow::compute::filter_record_batch(batch, kept)?)
}

/// Gives an input of a union the field names of the union's own columns.
pub(super) fn relabel(batches: Batches, step: &Step) -> Batches {
    let schema = schema_of(&step.output);
    Box::new(batches.map(move |batch| {
        let batch = batch?;
        let columns = batch.columns().iter().zip(schema.fields());
        let columns = columns.map(|(column, field)| kindling_types::conform(column, field.data_type()));
        new_batch(&schema, columns.collect::<Result<_>>()?, batch.num_rows())
    }))
}

/// Asks its input for nothing once it has enough.
pub(crate) fn limit(mut batches: Batches, mut offset: u64, fetch: Option<u64>) -> Batches {
    let mut wanted = fetch.unwrap_or(u64::MAX);
    generated(move || {
        if wanted == 0 {
            return Ok(None);
        }
        let Some(batch) = batches.next().transpose()? else { return Ok(None) };
        let skipped = offset.min(batch.num_rows() as u64);
        let taken = wanted.min(batch.num_rows() as u64 - skipped);
        (offset, wanted) = (offset - skipped, wanted - taken);
        Ok(Some(batch.slice(skipped as usize, taken as usize)))
    })
}

pub(super) fn tail(batches: Batches, count: u64, context: &Context) -> Batches {
    let mut memory = context.reserve();
    deferred(move || {
        let (mut last, mut rows, mut bytes) = (VecDeque::new(), 0, 0);
        for batch in batches {
            let batch = batch?;
            (rows, bytes) = (rows + batch.num_rows() as u64, bytes + batch_bytes(&batch));
            last.push_back(batch);
            while let Some(first) = last.pop_front_if(|first| rows - first.num_rows() as u64 >= count) {
                (rows, bytes) = (rows - first.num_rows() as u64, bytes - batch_bytes(&first));
            }
            memory.resize(bytes)?;
        }
        Ok(limit(Box::new(last.into_iter().map(Ok)), rows.saturating_sub(count), None))
    })
}

pub(super) fn expand(projections: &[Vec<Expr>], step: &Step, input: Input, context: &Context) -> Result<Batches> {
    let projections = projections.iter().map(|exprs| context.evaluators(exprs, &input.columns));
    let (projections, schema) = (projections.collect::<Result<Vec<_>>>()?, schema_of(&step.output));
    let rows_at_once = (4 * BATCH_ROWS / projections.len().max(1)).max(1);
    let slices = flat_mapped(input.batches, move |batch| Ok(crate::batches::sliced_by(batch, rows_at_once)));
    Ok(Box::new(slices.map(move |batch| {
        let batch = batch?;
        let projected = projections.iter().map(|exprs| exprs.evaluate(&batch)).collect::<Result<Vec<_>>>()?;
        let order: Vec<_> = (0..batch.num_rows()).flat_map(|row| (0..projected.len()).map(move |x| (x, row))).collect();
        let column =
            |index: usize| interleave(&projected.iter().map(|x| x[index].as_ref()).collect::<Vec<_>>(), &order);
        new_batch(&schema, (0..schema.fields().len()).map(column).collect::<Result<_, _>>()?, order.len())
    })))
}

pub(super) fn generate(generator: &Expr, outer: bool, step: &Step, input: Input, context: &Context) -> Result<Batches> {
    let yielded = if let DataType::Struct(fields) = &generator.data_type { fields.len() } else { 0 };
    let passed: Vec<_> = step.output[..step.output.len() - yielded].iter().map(|column| column.to_expr()).collect();
    let (passed, schema) = (context.evaluators(&passed, &input.columns)?, schema_of(&step.output));
    let generator = context.evaluator(generator, &input.columns)?;
    Ok(flat_mapped(input.batches, move |batch| {
        let (lists, passed, schema) = (generator.generate(&batch)?, passed.evaluate(&batch)?, schema.clone());
        // Every output row repeats its input row, so wide rows make shorter batches.
        let row_bytes = passed.iter().map(|x| crate::batches::array_bytes(x)).sum::<u64>() / lists.len().max(1) as u64;
        let most_rows = crate::batches::rows_per_batch(row_bytes);
        let (mut row, mut done) = (0, 0);
        Ok(generated(move || {
            let (mut parents, mut items) = (Vec::new(), UInt32Builder::new());
            while row < lists.len() && parents.len() < most_rows {
                let length = if lists.is_valid(row) { lists.value_length(row) as usize } else { 0 };
                let taken = (length - done).min(most_rows - parents.len());
                let first = lists.value_offsets()[row] as usize + done;
                (first..first + taken).for_each(|item| items.append_value(item as u32));
                parents.resize(parents.len() + taken, row as u32);
                if length == 0 && outer {
                    items.append_null();
                    parents.push(row as u32);
                }
                (row, done) = if done + taken == length { (row + 1, 0) } else { (row, done + taken) };
            }
            if parents.is_empty() {
                return Ok(None);
            }
            let (parents, items) = (UInt32Array::from(parents), take(lists.values(), &items.finish(), None)?);
            let passed = passed.iter().map(|column| Ok(take(column, &parents, None)?));
            let fields = items.as_struct().columns().iter().map(|field| with_nulls(field, items.nulls()));
            new_batch(&schema, passed.chain(fields).collect::<Result<_>>()?, parents.len()).map(Some)
        }))
    }))
}
