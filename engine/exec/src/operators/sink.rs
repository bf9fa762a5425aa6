//! The end of a task: puts its rows into a block.

use arrow::array::{AsArray, RecordBatch, UInt32Array};
use arrow::compute::{cast, take_arrays};
use arrow::datatypes::{DataType, Int64Type};
use bytes::Bytes;
use kindling_functions::random::XorShift;
use kindling_functions::{Expr, SortKey, hash};
use kindling_plan::Partitioning;
use kindling_types::{Error, Result};

use super::sort::Sorter;
use crate::batches::{BATCH_ROWS, batch_bytes, regrouped, regrouped_to, take_rows};
use crate::block::Block;
use crate::keys::{Profile, comparable_rows};
use crate::limits::{self, Limit};
use crate::packet::{Sink, Survey};
use crate::{Batches, Context, Input};

pub(crate) fn drain(sink: &Sink, input: Input, context: &Context) -> Result<(Block, Survey)> {
    let mut survey = Survey::default();
    let lists = match sink {
        Sink::Result => vec![hold(input.batches, &limits::RESULT, context)?],
        Sink::Shuffle(Partitioning::Hash(keys, count @ 2..)) => hashed(keys, *count, input, context)?,
        Sink::Shuffle(Partitioning::RoundRobin(count @ 2..)) => {
            let mut next = XorShift::new(context.partition.into()).next_below(*count);
            let mut turn = move |_| {
                next = (next + 1) % count;
                next
            };
            let batches = super::round_robin::shuffled(input, context)?;
            route(batches, *count, context, |batch| Ok((0..batch.num_rows()).map(&mut turn).collect()))?
        }
        Sink::Shuffle(Partitioning::Direct(expr, count)) => {
            let expr = context.evaluator(expr, &input.columns)?;
            route(input.batches, *count, context, |batch| {
                let numbers = cast(&expr.evaluate(batch)?, &DataType::Int64)?;
                let partition = |number: Option<i64>| number.unwrap_or(0).rem_euclid((*count).into()) as u32;
                Ok(numbers.as_primitive::<Int64Type>().iter().map(partition).collect())
            })?
        }
        Sink::Shuffle(Partitioning::Range(..)) => return Err(Error::internal("a range shuffle without bounds")),
        Sink::Shuffle(_) => vec![hold(input.batches, &limits::TASK_MEMORY, context)?],
        Sink::Sample(keys, size) => {
            let batches = hold(input.batches, &limits::TASK_MEMORY, context)?;
            survey.samples = sample(&batches, &Sorter::new(keys, &input.columns, context)?, *size, context)?;
            vec![batches]
        }
        Sink::Route(keys, bounds) => ranged(keys, bounds, input, context)?,
        Sink::Cache(cache) => {
            let batches = hold(input.batches, &limits::TASK_MEMORY, context)?;
            survey.profiles = vec![Profile::default(); input.columns.len()];
            for batch in &batches {
                context.check_interrupt()?;
                survey
                    .profiles
                    .iter_mut()
                    .zip(batch.columns())
                    .try_for_each(|(profile, column)| profile.add(column))?;
            }
            return Ok((super::sources::store(*cache, batches, input.columns.len(), context)?, survey));
        }
    };
    Ok((Block::write(lists)?, survey))
}

fn hold(batches: Batches, limit: &Limit, context: &Context) -> Result<Vec<RecordBatch>> {
    let (mut held, mut bytes, mut memory) = (Vec::new(), 0, context.reserve());
    for batch in regrouped(batches) {
        let batch = batch?;
        // A row without columns still takes a little room.
        bytes += batch_bytes(&batch).max(batch.num_rows() as u64 / 8);
        limit.check(bytes)?;
        memory.resize(bytes)?;
        held.push(batch);
    }
    Ok(held)
}

fn hashed(keys: &[Expr], count: u32, input: Input, context: &Context) -> Result<Vec<Vec<RecordBatch>>> {
    let values = context.evaluators(keys, &input.columns)?;
    route(input.batches, count, context, |batch| {
        let mut hashes = vec![hash::SEED; batch.num_rows()];
        for (values, key) in values.evaluate(batch)?.iter().zip(keys) {
            hash::murmur3(values, &key.data_type, &mut hashes);
        }
        Ok(hashes.into_iter().map(|hash| hash.rem_euclid(count as i32) as u32).collect())
    })
}

fn ranged(keys: &[SortKey], bounds: &[Bytes], input: Input, context: &Context) -> Result<Vec<Vec<RecordBatch>>> {
    let sorter = Sorter::new(keys, &input.columns, context)?;
    route(input.batches, bounds.len() as u32 + 1, context, |batch| {
        let rows = comparable_rows(&sorter.keys(batch)?, &sorter.orders)?;
        Ok(rows.iter().map(|row| bounds.partition_point(|bound| &bound[..] < row.data()) as u32).collect())
    })
}

/// Splits the rows into `count` lists, keeping their order within each.
fn route(
    batches: Batches,
    count: u32,
    context: &Context,
    mut partitions: impl FnMut(&RecordBatch) -> Result<Vec<u32>>,
) -> Result<Vec<Vec<RecordBatch>>> {
    let (mut lists, mut memory) = (vec![Vec::new(); count as usize], context.reserve());
    // With many partitions, many rows are split at once, so that the pieces are not tiny.
    for batch in regrouped_to(batches, (count as usize * 512).clamp(BATCH_ROWS / 4, 1 << 20), 32 << 20) {
        let batch = batch?;
        memory.grow(batch_bytes(&batch).max(batch.num_rows() as u64 / 8))?;
        let mut rows = vec![Vec::new(); count as usize];
        (0..).zip(partitions(&batch)?).for_each(|(row, partition)| rows[partition as usize].push(row));
        for (list, rows) in lists.iter_mut().zip(rows).filter(|(_, rows)| !rows.is_empty()) {
            let is_all = rows.len() == batch.num_rows();
            list.push(if is_all { batch.clone() } else { take_rows(&batch, &UInt32Array::from(rows))? });
        }
    }
    Ok(lists)
}

/// The keys of every row, or of `size` rows, one drawn from each of as many stretches.
fn sample(batches: &[RecordBatch], sorter: &Sorter, size: u32, context: &Context) -> Result<Vec<Bytes>> {
    let total: u64 = batches.iter().map(|batch| batch.num_rows() as u64).sum();
    let (size, mut random) = (total.min(size.into()), XorShift::new(context.partition.into()));
    let draw = |stretch: u64| {
        let (start, end) = (total * stretch / size, total * (stretch + 1) / size);
        start + u64::from(random.next_below((end - start) as u32))
    };
    let (mut drawn, mut start, mut samples) = ((0..size).map(draw).peekable(), 0, Vec::new());
    for batch in batches {
        let end = start + batch.num_rows() as u64;
        let rows = std::iter::from_fn(|| drawn.next_if(|row| *row < end)).map(|row| (row - start) as u32);
        let rows = UInt32Array::from_iter_values(rows.collect::<Vec<_>>());
        let keys = take_arrays(&sorter.keys(batch)?, &rows, None)?;
        samples.extend(comparable_rows(&keys, &sorter.orders)?.iter().map(|row| Bytes::copy_from_slice(row.data())));
        start = end;
    }
    Ok(samples)
}
