//! Arrays and maps, taken apart for kernels that work on all their elements at once.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, ListArray, MapArray, StructArray, UInt32Array};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::compute::take;
use arrow::datatypes as at;
use kindling_types::{DataType, Error, Result, conform};

/// Every element belongs to a row that is not null, so none that is hidden can raise an error.
#[derive(Clone)]
pub struct Lists {
    pub offsets: OffsetBuffer<i32>,
    /// A map's elements are structs of key and value.
    pub elements: ArrayRef,
    pub nulls: Option<NullBuffer>,
}

impl Lists {
    pub fn of(array: &ArrayRef) -> Result<Lists> {
        let (offsets, elements): (_, ArrayRef) = match (array.as_list_opt::<i32>(), array.as_map_opt()) {
            (Some(list), _) => (list.offsets(), list.values().clone()),
            (_, Some(map)) => (map.offsets(), Arc::new(map.entries().clone())),
            _ => return Err(Error::internal(format!("{} is not a list", array.data_type()))),
        };
        let lists = Lists { offsets: offsets.clone(), elements, nulls: array.nulls().cloned() };
        if array.null_count() > 0 && (0..array.len()).any(|row| array.is_null(row) && !lists.range(row).is_empty()) {
            return lists.pick(lists.nulls.clone(), &mut |row, picks| {
                picks.extend(lists.range(row).map(|index| index as u32));
                Ok(())
            });
        }
        let (start, end) = (offsets[0] as usize, offsets[array.len()] as usize);
        let offsets = if start == 0 { offsets.clone() } else { OffsetBuffer::from_lengths(offsets.lengths()) };
        Ok(Lists { offsets, elements: lists.elements.slice(start, end - start), nulls: lists.nulls })
    }

    pub fn rows(&self) -> usize {
        self.offsets.len() - 1
    }

    pub fn range(&self, row: usize) -> Range<usize> {
        self.offsets[row] as usize..self.offsets[row + 1] as usize
    }

    pub fn is_null(&self, row: usize) -> bool {
        self.nulls.as_ref().is_some_and(|nulls| nulls.is_null(row))
    }

    /// For each element, its row.
    pub fn owners(&self) -> UInt32Array {
        let mut owners = Vec::with_capacity(self.elements.len());
        self.offsets.lengths().zip(0..).for_each(|(length, row)| owners.resize(owners.len() + length, row));
        owners.into()
    }

    /// For each element, its place in its row.
    pub fn positions(&self) -> Vec<i32> {
        self.offsets.lengths().flat_map(|length| 0..length as i32).collect()
    }

    /// A field of the elements, which are structs: 0 is a map's keys and 1 its values.
    pub fn field(&self, index: usize) -> Result<ArrayRef> {
        super::with_nulls(self.elements.as_struct().column(index), self.elements.nulls())
    }

    /// The same rows, holding other elements.
    pub fn with(&self, elements: ArrayRef) -> Lists {
        Lists { elements, ..self.clone() }
    }

    /// The same rows, holding structs of these columns.
    pub fn with_fields(&self, columns: Vec<ArrayRef>) -> Result<Lists> {
        let field = |column: &ArrayRef| at::Field::new("", column.data_type().clone(), true);
        let (fields, length) = (columns.iter().map(field).collect(), self.offsets[self.rows()] as usize);
        Ok(self.with(Arc::new(StructArray::try_new_with_length(fields, columns, None, length)?)))
    }

    /// New lists, of the elements whose indices `choose` appends for each row that is not among `nulls`.
    pub fn pick(
        &self,
        nulls: Option<NullBuffer>,
        choose: &mut dyn FnMut(usize, &mut Vec<u32>) -> Result<()>,
    ) -> Result<Lists> {
        let (mut picks, mut offsets) = (Vec::new(), vec![0]);
        for row in 0..self.rows() {
            if nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row)) {
                choose(row, &mut picks)?;
            }
            offsets.push(picks.len() as i32);
        }
        let elements = take(&self.elements, &UInt32Array::from(picks), None)?;
        Ok(Lists { offsets: OffsetBuffer::new(offsets.into()), elements, nulls })
    }

    /// As an array of an array or map type.
    pub fn finish(self, data_type: &DataType) -> Result<ArrayRef> {
        let Lists { offsets, elements, nulls } = self;
        Ok(match data_type.to_arrow() {
            at::DataType::List(field) => {
                let elements = conform(&elements, field.data_type())?;
                Arc::new(ListArray::try_new(field, offsets, elements, nulls)?)
            }
            at::DataType::Map(field, _) => {
                let entries = conform(&elements, field.data_type())?.as_struct().clone();
                Arc::new(MapArray::try_new(field, offsets, entries, nulls, false)?)
            }
            _ => return Err(Error::internal(format!("{data_type} is not a list"))),
        })
    }
}
