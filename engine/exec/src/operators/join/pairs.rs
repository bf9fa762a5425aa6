//! Pairs of a streamed row and a build row.

use arrow::array::{Array, ArrayRef, BooleanArray, RecordBatch, UInt32Array};
use arrow::buffer::NullBuffer;
use arrow::compute::take;
use kindling_types::Result;

use crate::batches::unnamed_batch;
use crate::operators::rows::placeholder;

/// In place of a row: all its columns are null.
pub(super) const NONE: u32 = u32::MAX;

pub(super) struct Pairs {
    pub stream: Vec<u32>,
    pub build: Vec<u32>,
}

impl Pairs {
    pub fn with_capacity(pairs: usize) -> Pairs {
        Pairs { stream: Vec::with_capacity(pairs), build: Vec::with_capacity(pairs) }
    }

    #[inline(always)]
    pub fn push(&mut self, stream: u32, build: u32) {
        self.stream.push(stream);
        self.build.push(build);
    }

    /// `None` is a condition that is null throughout.
    pub fn retain(&mut self, passed: Option<&BooleanArray>) {
        let passed =
            passed.map(|passed| passed.nulls().map_or(passed.values().clone(), |x| passed.values() & x.inner()));
        let mut kept = 0;
        for pair in passed.iter().flat_map(|passed| passed.set_indices()) {
            (self.stream[kept], self.build[kept]) = (self.stream[pair], self.build[pair]);
            kept += 1;
        }
        self.stream.truncate(kept);
        self.build.truncate(kept);
    }

    /// The left columns and then the right, without copying those that are `unread`.
    pub fn take(
        &self,
        stream: &RecordBatch,
        build: &RecordBatch,
        builds_left: bool,
        unread: &[bool],
    ) -> Result<RecordBatch> {
        let mut sides = [(stream, &self.stream), (build, &self.build)];
        sides.rotate_left(builds_left.into());
        let mut columns: Vec<ArrayRef> = Vec::new();
        for (batch, rows) in sides {
            let indices = std::cell::LazyCell::new(|| indices(rows, batch.num_rows()));
            for column in batch.columns() {
                columns.push(match unread.get(columns.len()) {
                    Some(true) => placeholder(rows.len()),
                    _ => indices.as_ref().map_or(Ok(column.clone()), |indices| take(column, indices, None))?,
                });
            }
        }
        unnamed_batch(columns, self.stream.len())
    }
}

/// `None` if these are all the rows, in order.
fn indices(rows: &[u32], all: usize) -> Option<UInt32Array> {
    if rows.len() == all && (0..).zip(rows).all(|(place, row)| place == *row) {
        return None;
    }
    if !rows.contains(&NONE) {
        return Some(rows.to_vec().into());
    }
    let nulls: NullBuffer = rows.iter().map(|row| *row != NONE).collect();
    Some(UInt32Array::new(rows.iter().map(|row| if *row == NONE { 0 } else { *row }).collect(), Some(nulls)))
}
