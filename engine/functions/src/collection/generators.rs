//! Functions that yield rows.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, Int32Array, new_null_array};
use itertools::Itertools;

use super::maps::entry_struct;
use super::{element_of, lists, side_by_side};
use crate::coercion::same_shape;
use crate::eval::Column;
use crate::prelude::*;
use crate::table::generator;

pub(crate) fn functions() -> Vec<Function> {
    let unrolling = |name| generator(name, &[P::Any]).rule(columns).kernel(unroll);
    let exploding = ["explode", "explode_outer", "posexplode", "posexplode_outer"]
        .map(|name| unrolling(name).named(&["collection"]));
    let inlining = ["inline", "inline_outer"].map(|name| unrolling(name).named(&["input"]));
    let stack = generator("stack", &[P::Any]).variadic(2).sees_nulls().rule(stacked_columns).kernel(stack);
    exploding.into_iter().chain(inlining).chain([stack]).collect()
}

fn columns(call: &mut Call) -> Result<T> {
    let collection = call.data_type(0);
    let (element, nulls) = element_of(collection);
    let yielded = match (call.name.starts_with("inline"), collection, element) {
        (true, _, element @ T::Struct(_)) if nulls => element.as_nullable(),
        (true, _, element @ T::Struct(_)) => element,
        (true, ..) => return Err(call.unexpected_type(0, P::ArrayOf(&P::Struct))),
        (false, T::Map(..), _) => entry_struct(collection),
        (false, T::Array(..), element) => T::structure([Field::new("col", element, nulls)]),
        (false, ..) => return Err(call.unexpected_type(0, P::OneOf(&[P::Array, P::Map]))),
    };
    let T::Struct(fields) = yielded else { return Ok(yielded) };
    let position = call.name.starts_with("pos").then(|| Field::new("pos", T::Int, false));
    let is_outer = call.name.ends_with("_outer");
    Ok(T::structure(
        position
            .into_iter()
            .chain(fields.to_vec())
            .map(|field| Field { nullable: field.nullable || is_outer, ..field }),
    ))
}

fn unroll(args: &Args) -> Result<ArrayRef> {
    let (rows, mut columns) = (lists(args, 0)?, Vec::<ArrayRef>::new());
    if args.name.starts_with("pos") {
        columns.push(Arc::new(Int32Array::from(rows.positions())));
    }
    if args.name.starts_with("inline") || matches!(args.data_type(0), T::Map(..)) {
        for index in 0..rows.elements.as_struct().num_columns() {
            columns.push(rows.field(index)?);
        }
    } else {
        columns.push(rows.elements.clone());
    }
    rows.with_fields(columns)?.finish(args.result_type())
}

fn stacked_columns(call: &mut Call) -> Result<T> {
    if *call.data_type(0) != T::Int {
        return Err(call.unexpected_type(0, P::Int));
    }
    let rows = call.constant(0)?.as_int().filter(|rows| *rows > 0);
    let rows = rows.ok_or_else(|| call.mismatch("VALUE_OUT_OF_RANGE", "The number of rows must be positive."))?;
    let width = (call.args.len() - 1).div_ceil(rows as usize);
    let mut fields = Vec::new();
    for column in 0..width {
        let indices = (1 + column..call.args.len()).step_by(width).collect_vec();
        let types = indices.iter().map(|index| call.data_type(*index).clone()).filter(|x| *x != T::Null).collect_vec();
        let first = types.first().unwrap_or(&T::Null);
        if let Some(other) = types.iter().find(|other| !same_shape(first, other)) {
            let detail = format!("Column {column} has values of both \"{}\" and \"{}\".", first.sql(), other.sql());
            return Err(call.mismatch("STACK_COLUMN_DIFF_TYPES", detail));
        }
        let common = if types.iter().all_equal() { first.clone() } else { first.as_nullable() };
        indices.iter().try_for_each(|index| call.cast(*index, &common))?;
        fields.push(Field::new(format!("col{column}"), common, true));
    }
    Ok(T::structure(fields))
}

fn stack(args: &Args) -> Result<ArrayRef> {
    let T::Struct(fields) = element_of(args.result_type()).0 else {
        return Err(Error::internal("stack yields structs"));
    };
    let height = args.row(0).int(0) as usize;
    crate::errors::check_size(height.saturating_mul(args.rows * size_of::<(usize, usize)>()))?;
    let column = |(index, field): (usize, &Field)| {
        let null = Column::constant(new_null_array(&field.data_type.to_arrow(), 1));
        let cells = args.columns[1 + index..].iter().step_by(fields.len()).pad_using(height, |_| &null).collect_vec();
        side_by_side(&cells, args.rows, &field.data_type)
    };
    let columns = fields.iter().enumerate().map(column).collect::<Result<Vec<_>>>()?;
    columns[0].with_fields(columns.iter().map(|column| column.elements.clone()).collect())?.finish(args.result_type())
}
