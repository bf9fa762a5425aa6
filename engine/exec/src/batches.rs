//! What flows between operators.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, RecordBatch, RecordBatchOptions, UInt32Array};
use arrow::compute::{concat_batches, take_arrays};
use arrow::datatypes::{DataType, Field, Schema, SchemaRef};
use kindling_functions::Attribute;
use kindling_types::Result;

use crate::Context;
use crate::context::Reservation;

/// The rows that operators aim to put in a batch.
pub const BATCH_ROWS: usize = 8192;

/// Wide rows make shorter batches.
const BATCH_BYTES: u64 = 16 << 20;

/// Batches whose columns match an operator's output by position. An operator is never given an empty one.
pub type Batches = Box<dyn Iterator<Item = Result<RecordBatch>>>;

pub struct Input {
    pub columns: Arc<[Attribute]>,
    pub batches: Batches,
}

impl Input {
    /// All the rows as one batch, which counts against the task's memory while the reservation lives.
    pub fn gather(self, context: &Context) -> Result<(RecordBatch, Reservation)> {
        let mut memory = context.reserve();
        let mut batches = Vec::new();
        for batch in self.batches {
            let batch = batch?;
            memory.grow(batch_bytes(&batch))?;
            batches.push(batch);
        }
        let all = if batches.is_empty() { RecordBatch::new_empty(schema_of(&self.columns)) } else { merge(batches)? };
        Ok((all, memory))
    }
}

pub fn schema_of(columns: &[Attribute]) -> SchemaRef {
    kindling_types::arrow_schema(&columns.iter().map(Attribute::to_field).collect::<Vec<_>>())
}

/// A batch that keeps its row count even without columns.
pub fn new_batch(schema: &SchemaRef, columns: Vec<ArrayRef>, rows: usize) -> Result<RecordBatch> {
    let options = RecordBatchOptions::new().with_row_count(Some(rows));
    Ok(RecordBatch::try_new_with_options(schema.clone(), columns, &options)?)
}

/// A batch of whatever types the columns have.
pub fn unnamed_batch(columns: Vec<ArrayRef>, rows: usize) -> Result<RecordBatch> {
    let fields: Vec<_> = columns.iter().map(|column| Field::new("", column.data_type().clone(), true)).collect();
    new_batch(&Arc::new(Schema::new(fields)), columns, rows)
}

/// Joins one or more batches end to end.
pub fn merge(mut batches: Vec<RecordBatch>) -> Result<RecordBatch> {
    if batches.len() == 1 { Ok(batches.remove(0)) } else { Ok(concat_batches(batches[0].schema_ref(), &batches)?) }
}

pub fn take_rows(batch: &RecordBatch, rows: &UInt32Array) -> Result<RecordBatch> {
    new_batch(batch.schema_ref(), take_arrays(batch.columns(), rows, None)?, rows.len())
}

/// Puts off an operator's work until its first batch is asked for.
pub fn deferred(start: impl FnOnce() -> Result<Batches> + 'static) -> Batches {
    Box::new(std::iter::once_with(start).flat_map(|started| match started {
        Ok(batches) => batches,
        Err(error) => Box::new(std::iter::once(Err(error))),
    }))
}

/// Calls `next` until it gives `None`.
pub fn generated(mut next: impl FnMut() -> Result<Option<RecordBatch>> + 'static) -> Batches {
    Box::new(std::iter::from_fn(move || next().transpose()))
}

/// Turns each batch into any number of them.
pub fn flat_mapped(batches: Batches, mut each: impl FnMut(RecordBatch) -> Result<Batches> + 'static) -> Batches {
    Box::new(batches.flat_map(move |batch| match batch.and_then(&mut each) {
        Ok(batches) => batches,
        Err(error) => Box::new(std::iter::once(Err(error))),
    }))
}

/// How many rows of this size make a batch.
pub fn rows_per_batch(row_bytes: u64) -> usize {
    ((BATCH_BYTES / row_bytes.max(1)) as usize).clamp(1, BATCH_ROWS)
}

/// A large batch, in slices of the usual size.
pub fn sliced(batch: RecordBatch) -> Batches {
    let row_bytes = batch_bytes(&batch) / batch.num_rows().max(1) as u64;
    sliced_by(batch, rows_per_batch(row_bytes))
}

pub fn sliced_by(batch: RecordBatch, size: usize) -> Batches {
    let rows = batch.num_rows();
    Box::new((0..rows).step_by(size).map(move |start| Ok(batch.slice(start, size.min(rows - start)))))
}

/// Merges runs of small batches.
pub fn regrouped(batches: Batches) -> Batches {
    regrouped_to(batches, BATCH_ROWS / 4, 1 << 20)
}

/// Merges batches until they have enough rows or enough bytes.
pub fn regrouped_to(batches: Batches, enough_rows: usize, enough_bytes: u64) -> Batches {
    let mut batches = batches.fuse();
    generated(move || {
        let (mut run, mut rows, mut bytes) = (Vec::new(), 0, 0);
        while rows < enough_rows && bytes < enough_bytes {
            let Some(batch) = batches.next().transpose()? else { break };
            rows += batch.num_rows();
            bytes += batch_bytes(&batch);
            run.push(batch);
        }
        (!run.is_empty()).then(|| merge(run)).transpose()
    })
}

pub fn batch_bytes(batch: &RecordBatch) -> u64 {
    batch.columns().iter().map(|column| array_bytes(column)).sum()
}

/// The size of the values in view, whatever buffers they are a slice of.
pub fn array_bytes(array: &dyn Array) -> u64 {
    let rows = array.len() as u64;
    let span = |offsets: &[i32]| (offsets[0] as usize, (offsets[offsets.len() - 1] - offsets[0]) as usize);
    let items = |offsets: &[i32], items: &dyn Array| {
        let (start, length) = span(offsets);
        4 * rows + array_bytes(&items.slice(start, length))
    };
    match array.data_type() {
        DataType::Null => 0,
        DataType::Utf8 => 4 * rows + span(array.as_string::<i32>().value_offsets()).1 as u64,
        DataType::Binary => 4 * rows + span(array.as_binary::<i32>().value_offsets()).1 as u64,
        DataType::List(_) => items(array.as_list::<i32>().value_offsets(), array.as_list::<i32>().values()),
        DataType::Map(..) => items(array.as_map().value_offsets(), array.as_map().entries()),
        DataType::Struct(_) => array.as_struct().columns().iter().map(|field| array_bytes(field)).sum(),
        flat => flat.primitive_width().map_or(rows.div_ceil(8), |width| rows * width as u64),
    }
}
