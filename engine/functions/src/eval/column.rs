//! The values of an expression over a batch.

use arrow::array::{Array, ArrayRef, Datum, UInt32Array};
use arrow::compute::take;
use kindling_types::{Result, Value};

#[derive(Clone, Debug)]
pub struct Column {
    pub array: ArrayRef,
    /// Whether `array` has one value, which stands for every row.
    pub constant: bool,
}

impl Column {
    pub fn varying(array: ArrayRef) -> Self {
        Column { array, constant: false }
    }

    pub fn constant(array: ArrayRef) -> Self {
        Column { array, constant: true }
    }

    /// Where in `array` a row's value is.
    #[inline]
    pub fn index(&self, row: usize) -> usize {
        if self.constant { 0 } else { row }
    }

    pub fn value(&self, row: usize) -> Value {
        Value::at(&self.array, self.index(row))
    }

    /// One value for each row.
    pub fn expand(&self, rows: usize) -> Result<ArrayRef> {
        if !self.constant || rows == 1 {
            return Ok(self.array.clone());
        }
        Ok(take(&self.array, &UInt32Array::from(vec![0; rows]), None)?)
    }
}

impl Datum for Column {
    fn get(&self) -> (&dyn Array, bool) {
        (&self.array, self.constant)
    }
}
