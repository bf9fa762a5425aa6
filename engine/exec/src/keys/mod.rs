//! Equality and order of rows, by Spark's rules: NaN equals itself and is greatest, and -0.0 equals 0.0.

mod hashing;
mod profile;
mod runs;
mod sort;
mod strings;
mod table;
mod words;

use std::cmp::Ordering;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, DynComparator, make_array, make_comparator};
use arrow::compute::{SortOptions, is_null};
use arrow::datatypes::{DataType, Float32Type, Float64Type};
use arrow::row::{RowConverter, Rows, SortField};
use kindling_functions::SortOrder;
use kindling_types::Result;

pub(crate) use self::profile::Profile;
pub(crate) use self::runs::{comparable, run_bounds, whole_runs};
pub(crate) use self::sort::sorted_rows;
pub(crate) use self::table::{KeyTable, MISSING};

/// Gives every NaN one form, and zero one sign, so that Arrow's comparisons agree with Spark's.
fn normalized(array: &ArrayRef) -> Result<ArrayRef> {
    Ok(match array.data_type() {
        DataType::Float32 => {
            let values = array.as_primitive::<Float32Type>();
            Arc::new(values.unary::<_, Float32Type>(|x| if x.is_nan() { f32::NAN } else { x + 0.0 }))
        }
        DataType::Float64 => Arc::new(array.as_primitive::<Float64Type>().unary::<_, Float64Type>(normal_double)),
        nested if nested.is_nested() => {
            let data = array.to_data();
            let children = data.child_data().iter().map(|child| Ok(normalized(&make_array(child.clone()))?.to_data()));
            let children = children.collect::<Result<_>>()?;
            make_array(data.into_builder().child_data(children).build()?)
        }
        _ => array.clone(),
    })
}

fn normal_double(value: f64) -> f64 {
    if value.is_nan() { f64::NAN } else { value + 0.0 }
}

/// Arrow's sort columns for these keys. Inside a nested value null is always least, whatever is asked for the whole.
fn sort_columns(keys: &[ArrayRef], orders: &[SortOrder]) -> Result<Vec<(ArrayRef, SortOptions)>> {
    let mut columns = Vec::new();
    for (key, &SortOrder { descending, mut nulls_first }) in keys.iter().zip(orders) {
        if key.data_type().is_nested() && nulls_first == descending {
            columns.push((Arc::new(is_null(key)?) as ArrayRef, SortOptions::new(nulls_first, false)));
            nulls_first = !descending;
        }
        columns.push((normalized(key)?, SortOptions { descending, nulls_first }));
    }
    Ok(columns)
}

/// Each row's keys as bytes that compare as the rows do, in any worker.
pub(crate) fn comparable_rows(keys: &[ArrayRef], orders: &[SortOrder]) -> Result<Rows> {
    let field =
        |(column, options): (ArrayRef, _)| (SortField::new_with_options(column.data_type().clone(), options), column);
    let (fields, columns): (_, Vec<_>) = sort_columns(keys, orders)?.into_iter().map(field).unzip();
    Ok(RowConverter::new(fields)?.convert_columns(&columns)?)
}

/// One side of a [`Comparator`].
pub(crate) struct Comparable(Vec<(ArrayRef, SortOptions)>);

impl Comparable {
    pub fn new(keys: &[ArrayRef], orders: &[SortOrder]) -> Result<Comparable> {
        sort_columns(keys, orders).map(Comparable)
    }

    pub fn against(&self, other: &Comparable) -> Result<Comparator> {
        let pairs = self.0.iter().zip(&other.0);
        let columns = pairs.map(|((left, options), (right, _))| make_comparator(left, right, *options));
        Ok(Comparator(columns.collect::<Result<_, _>>()?))
    }
}

pub(crate) struct Comparator(Vec<DynComparator>);

impl Comparator {
    #[inline]
    pub fn compare(&self, left: usize, right: usize) -> Ordering {
        self.0.iter().map(|column| column(left, right)).find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
    }
}
