//! Before Spark deals rows out in turn, it sorts them by the hash of their binary form. Doing the same puts each row
//! in the partition that Spark would.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BinaryArray, Int32Array, RecordBatch};
use arrow::datatypes::{DataType, Decimal128Type};
use kindling_functions::SortOrder;
use kindling_functions::hash::{SEED, murmur3_bytes};
use kindling_types::Result;

use super::sort::in_order;
use crate::batches::sliced;
use crate::keys::sorted_rows;
use crate::{Batches, Context, Input};

/// Rows with nested or calendar-interval columns keep their order: we do not have those types' binary forms.
pub(super) fn shuffled(input: Input, context: &Context) -> Result<Batches> {
    let known = |data_type: DataType| {
        !data_type.is_nested() && data_type != kindling_types::DataType::CalendarInterval.to_arrow()
    };
    if !context.conf.flag("spark.sql.execution.sortBeforeRepartition", true)
        || !input.columns.iter().all(|column| known(column.data_type.to_arrow()))
    {
        return Ok(input.batches);
    }
    let (all, _memory) = input.gather(context)?;
    let mut hashes = Vec::with_capacity(all.num_rows());
    for batch in sliced(all.clone()) {
        context.check_interrupt()?;
        hash_rows(&batch?, &mut hashes);
    }
    let hashes: ArrayRef = Arc::new(Int32Array::from(hashes));
    let order = sorted_rows(&[hashes], &[SortOrder::ASCENDING], all.num_rows(), context)?;
    Ok(in_order(all, order))
}

enum Cells {
    /// Values of this many bytes, end to end.
    Fixed(arrow::buffer::Buffer, usize, usize),
    Flags(arrow::buffer::BooleanBuffer),
    Bytes(BinaryArray),
    Wide(arrow::buffer::ScalarBuffer<i128>),
}

impl Cells {
    fn of(column: &ArrayRef) -> Cells {
        match column.data_type() {
            DataType::Boolean => Cells::Flags(column.as_boolean().values().clone()),
            DataType::Utf8 => Cells::Bytes(column.as_string::<i32>().clone().into()),
            DataType::Binary => Cells::Bytes(column.as_binary().clone()),
            DataType::Decimal128(19.., _) => Cells::Wide(column.as_primitive::<Decimal128Type>().values().clone()),
            other => {
                let (data, width) = (column.to_data(), other.primitive_width().unwrap_or(0));
                Cells::Fixed(data.buffers().first().cloned().unwrap_or_default(), width, data.offset())
            }
        }
    }
}

/// A row is a word of null flags for each 64 columns, a word for each column, and then its long values.
fn hash_rows(batch: &RecordBatch, hashes: &mut Vec<i32>) {
    let columns: Vec<_> = batch.columns().iter().map(|column| (Cells::of(column), column.logical_nulls())).collect();
    let flags = 8 * columns.len().div_ceil(64);
    let mut bytes: Vec<u8> = Vec::new();
    for row in 0..batch.num_rows() {
        bytes.clear();
        bytes.resize(flags + 8 * columns.len(), 0);
        for (index, (cells, nulls)) in columns.iter().enumerate() {
            let is_null = nulls.as_ref().is_some_and(|nulls| nulls.is_null(row));
            bytes[index / 8] |= u8::from(is_null) << (index % 8);
            let mut append = |value: &[u8], room: usize| {
                let start = bytes.len();
                bytes.extend_from_slice(value);
                bytes.resize(start + room, 0);
                (start as u64) << 32 | value.len() as u64
            };
            let word = match cells {
                Cells::Wide(_) if is_null => append(&[], 16),
                _ if is_null => 0,
                Cells::Flags(flags) => flags.value(row).into(),
                Cells::Bytes(values) => append(values.value(row), values.value(row).len().next_multiple_of(8)),
                Cells::Wide(values) => {
                    let sign_bits = (values[row] ^ values[row] >> 127).leading_zeros();
                    append(&values[row].to_be_bytes()[(sign_bits as usize - 1) / 8..], 16)
                }
                Cells::Fixed(values, width, first) => {
                    let value = &values[(first + row) * width..][..*width.min(&8)];
                    value.iter().rev().fold(0, |word, byte| word << 8 | u64::from(*byte))
                }
            };
            bytes[flags + 8 * index..][..8].copy_from_slice(&word.to_le_bytes());
        }
        hashes.push(murmur3_bytes(&bytes, SEED as u32) as i32);
    }
}
