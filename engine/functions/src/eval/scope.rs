//! The rows that an expression is evaluated for: a batch, some of its rows, or the elements of its arrays.

use std::cell::RefCell;

use arrow::array::{ArrayRef, UInt32Array};
use arrow::buffer::BooleanBuffer;
use arrow::compute::take;
use kindling_types::{Error, Result, SqlConf};

use crate::ColumnId;

/// Where a column's values are found.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Slot {
    Input(usize),
    Parameter(ColumnId),
}

pub(crate) struct Scope<'a> {
    pub rows: usize,
    pub conf: &'a SqlConf,
    pub partition: u32,
    source: Source<'a>,
    /// Lambda parameters, and the columns already gathered from the parent.
    known: RefCell<Vec<(Slot, ArrayRef)>>,
}

enum Source<'a> {
    Batch(&'a [ArrayRef]),
    /// For each row, the parent's row.
    Parent(&'a Scope<'a>, UInt32Array),
}

impl<'a> Scope<'a> {
    pub fn new(columns: &'a [ArrayRef], rows: usize, conf: &'a SqlConf, partition: u32) -> Self {
        Scope { rows, conf, partition, source: Source::Batch(columns), known: RefCell::default() }
    }

    /// A scope whose rows stand for these rows of this one.
    pub fn gather(&'a self, rows: UInt32Array) -> Scope<'a> {
        let (conf, partition, known) = (self.conf, self.partition, RefCell::default());
        Scope { rows: rows.len(), conf, partition, source: Source::Parent(self, rows), known }
    }

    pub fn select(&'a self, rows: &BooleanBuffer) -> Scope<'a> {
        self.gather(rows.set_indices_u32().collect::<Vec<_>>().into())
    }

    pub fn bind(&self, parameter: ColumnId, values: ArrayRef) {
        let mut known = self.known.borrow_mut();
        known.retain(|(slot, _)| *slot != Slot::Parameter(parameter));
        known.push((Slot::Parameter(parameter), values));
    }

    pub fn column(&self, slot: Slot) -> Result<ArrayRef> {
        if let Some((_, array)) = self.known.borrow().iter().find(|(known, _)| *known == slot) {
            return Ok(array.clone());
        }
        match (&self.source, slot) {
            (Source::Batch(columns), Slot::Input(index)) if index < columns.len() => Ok(columns[index].clone()),
            (Source::Batch(_), _) => Err(Error::internal(format!("the batch lacks {slot:?}"))),
            (Source::Parent(parent, rows), _) => {
                let array = take(&parent.column(slot)?, rows, None)?;
                self.known.borrow_mut().push((slot, array.clone()));
                Ok(array)
            }
        }
    }
}
