//! Arrays, maps and structs, the functions that take lambdas over them, and the generators that unroll them.

pub(crate) mod arrays;
pub(crate) mod elements;
pub(crate) mod generators;
pub(crate) mod lambdas;
pub(crate) mod maps;
mod sequence;
pub(crate) mod vectors;

use std::collections::HashMap;

use arrow::array::{Array, ArrayRef};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::compute::interleave;

use crate::cast::may_give_null;
use crate::eval::{Column, Lists, View};
use crate::order::normalize;
use crate::prelude::*;

/// An array's element type, and whether elements may be null.
fn element_of(array: &T) -> (T, bool) {
    if let T::Array(element, nulls) = array { ((**element).clone(), *nulls) } else { (T::Null, true) }
}

/// A map's key type and value type, and whether values may be null.
fn entry_of(map: &T) -> (T, T, bool) {
    if let T::Map(key, value, nulls) = map {
        ((**key).clone(), (**value).clone(), *nulls)
    } else {
        (T::Null, T::Null, true)
    }
}

/// Casts an argument that is an array, to hold `element`s.
fn cast_elements(call: &mut Call, index: usize, element: &T) -> Result<()> {
    let (current, nulls) = element_of(call.data_type(index));
    call.cast(index, &T::array(element.clone(), nulls || may_give_null(&current, element)))
}

/// Spark finds the common type of elements and keys by its older rules, even with ANSI on.
fn without_ansi(conf: &SqlConf) -> SqlConf {
    SqlConf { ansi: false, ..conf.clone() }
}

fn lists(args: &Args, index: usize) -> Result<Lists> {
    Lists::of(&args.array(index)?)
}

/// For each row, the list of its values in these columns.
fn side_by_side(columns: &[&Column], rows: usize, element: &T) -> Result<Lists> {
    let arrays: Vec<&dyn Array> = columns.iter().map(|column| &*column.array).collect();
    let row = |row| columns.iter().enumerate().map(move |(index, column)| (index, column.index(row)));
    let elements: ArrayRef = match columns {
        [] => arrow::array::new_empty_array(&element.to_arrow()),
        _ => interleave(&arrays, &(0..rows).flat_map(row).collect::<Vec<_>>())?,
    };
    Ok(Lists { offsets: OffsetBuffer::from_repeated_length(columns.len(), rows), elements, nulls: None })
}

/// Finds repeats among the elements of one row at a time.
struct Repeats<'a> {
    view: View<'a>,
    nulls: Option<NullBuffer>,
    firsts: Vec<usize>,
    /// Used once a row has too many distinct elements to compare each with each.
    places: HashMap<Value, usize>,
}

impl<'a> Repeats<'a> {
    const MOST_COMPARED: usize = 12;

    fn new(elements: &'a ArrayRef) -> Self {
        Repeats {
            view: View::of(elements),
            nulls: elements.logical_nulls(),
            firsts: Vec::new(),
            places: HashMap::new(),
        }
    }

    fn start_row(&mut self) {
        self.firsts.clear();
        if !self.places.is_empty() {
            self.places = HashMap::new();
        }
    }

    /// The place, among the row's distinct elements, of an earlier one that equals this. If there is none, it is added.
    fn find_or_add(&mut self, index: usize) -> Option<usize> {
        let is_null = |index| self.nulls.as_ref().is_some_and(|nulls| nulls.is_null(index));
        let equals = |first: &usize| match (is_null(*first), is_null(index)) {
            (false, false) => self.view.compare(*first, index).is_eq(),
            (a, b) => a == b,
        };
        let earlier = self.firsts.iter().position(equals);
        if earlier.is_some() || self.firsts.len() < Self::MOST_COMPARED {
            self.firsts.extend(earlier.is_none().then_some(index));
            return earlier;
        }
        let key = if is_null(index) { Value::Null } else { normalize(&self.view.value(index)) };
        let next = Self::MOST_COMPARED + self.places.len();
        Some(*self.places.entry(key).or_insert(next)).filter(|place| *place != next)
    }
}

/// Refuses a batch of arrays of this length, before it is built.
fn check_length(row: &Row, length: u64) -> Result<usize> {
    const SPARK_LIMIT: u64 = 2_147_483_632;
    if length > SPARK_LIMIT {
        let message =
            format!("`{}` cannot create an array of {length} elements; the limit is {SPARK_LIMIT}.", row.name);
        return Err(crate::errors::runtime("COLLECTION_SIZE_LIMIT_EXCEEDED.PARAMETER", message));
    }
    crate::errors::check_size((length as usize).saturating_mul(size_of::<Value>()))?;
    Ok(length as usize)
}
