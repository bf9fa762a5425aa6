//! The operators that have no input, apart from file scans.

use std::rc::Rc;
use std::sync::Arc;

use arrow::array::{Int64Array, RecordBatch};
use arrow::datatypes::SchemaRef;
use kindling_types::{Blob, Result};

use crate::batches::{BATCH_ROWS, new_batch, regrouped, schema_of};
use crate::block::Block;
use crate::host::{Chunks, ColumnKey};
use crate::packet::Streams;
use crate::{Batches, Context, Step, block};

/// The first value of one partition of a range, and how many it has.
pub(crate) fn range_rows(start: i64, end: i64, step: i64, partition: u32, partitions: u32) -> (i64, u64) {
    let ahead = if step > 0 { start < end } else { step < 0 && start > end };
    let total = if ahead { start.abs_diff(end).div_ceil(step.unsigned_abs()) } else { 0 };
    let bound = |partition: u32| (u128::from(total) * u128::from(partition) / u128::from(partitions.max(1))) as u64;
    (start.wrapping_add(step.wrapping_mul(bound(partition) as i64)), bound(partition + 1) - bound(partition))
}

pub(super) fn range(schema: SchemaRef, first: i64, step: i64, rows: u64) -> Batches {
    Box::new((0..rows).step_by(BATCH_ROWS).map(move |done| {
        let first = first.wrapping_add(step.wrapping_mul(done as i64));
        let rows = (rows - done).min(BATCH_ROWS as u64) as usize;
        let values = || (0..rows).map(|row| first.wrapping_add(step.wrapping_mul(row as i64))).collect::<Vec<_>>();
        let columns = schema.fields().iter().map(|_| Arc::new(Int64Array::from(values())) as _).collect();
        new_batch(&schema, columns, rows)
    }))
}

pub(super) fn rows_without_columns(rows: u64) -> Batches {
    range(schema_of(&[]), 0, 0, rows)
}

pub(crate) fn blocks(blocks: &[Streams], blobs: &[Blob]) -> Batches {
    let readers: Vec<_> =
        blocks.iter().map(|block| block::read(blobs[block.blob].clone(), block.ranges.clone())).collect();
    regrouped(Box::new(readers.into_iter().flatten()))
}

pub(crate) fn cached(
    step: &Step,
    cache: u64,
    rows: u64,
    columns: &[(u32, Streams)],
    blobs: &[Blob],
    context: &Context,
) -> Result<Batches> {
    context.count("cache hits", 1);
    let chunks = |(column, streams): &(u32, Streams)| {
        let key = ColumnKey { cache, partition: context.partition, column: *column };
        context.task.host.decoded.get(key, || {
            let batches = block::read(blobs[streams.blob].clone(), streams.ranges.clone());
            batches.map(|batch| Ok(batch?.column(0).clone())).collect::<Result<Rc<_>>>()
        })
    };
    let columns: Vec<Chunks> = columns.iter().map(chunks).collect::<Result<_>>()?;
    let Some(count) = columns.first().map(|chunks| chunks.len()) else { return Ok(rows_without_columns(rows)) };
    let schema = schema_of(&step.output);
    Ok(Box::new((0..count).map(move |index| {
        new_batch(&schema, columns.iter().map(|chunks| chunks[index].clone()).collect(), columns[0][index].len())
    })))
}

/// Files a partition by column, and keeps this worker's copy so that it need not be decoded.
pub(super) fn store(cache: u64, batches: Vec<RecordBatch>, width: usize, context: &Context) -> Result<Block> {
    let column = |index| batches.iter().map(|batch| Ok(batch.project(&[index])?)).collect::<Result<Vec<_>>>();
    let lists = (0..width).map(column).collect::<Result<Vec<_>>>()?;
    for (column, list) in (0..).zip(&lists) {
        let key = ColumnKey { cache, partition: context.partition, column };
        context.task.host.decoded.get(key, || Ok(list.iter().map(|batch| batch.column(0).clone()).collect()))?;
    }
    Block::write(lists)
}
