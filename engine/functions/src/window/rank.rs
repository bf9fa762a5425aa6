//! Functions of a row's place in its partition.

use std::sync::Arc;

use arrow::array::{ArrayRef, Float64Array, Int32Array};

use super::WindowInput;
use crate::prelude::*;
use crate::table::window;

pub(super) fn functions() -> Vec<Function> {
    let counting = |name, params| window(name, params).never_null().returns(T::Int);
    let ranking = |name, data_type| {
        // Spark accepts arguments, and ranks by the window's order all the same.
        let row = counting(name, &[P::Any]).variadic(0).returns(data_type);
        row.notation(|name, _| format!("{}()", name.to_uppercase()))
    };
    vec![
        counting("row_number", &[]).over_window(|input| integers(input, |place| place.row + 1)),
        ranking("rank", T::Int).over_window(|input| integers(input, |place| place.before + 1)),
        ranking("dense_rank", T::Int).over_window(|input| integers(input, |place| place.runs_before + 1)),
        ranking("percent_rank", T::Double)
            .over_window(|input| shares(input, |place| (place.before, (place.rows - 1).max(1)))),
        counting("cume_dist", &[])
            .returns(T::Double)
            .over_window(|input| shares(input, |place| (place.through, place.rows))),
        counting("ntile", &[P::Exactly(&P::Int)])
            .defaults(&["1"])
            .rule(|call| call.constant_in(0, 1..=i32::MAX.into()).map(|_| T::Int))
            .over_window(tiles),
    ]
}

/// All counted within the partition.
struct Place {
    row: u32,
    rows: u32,
    /// Rows with earlier keys.
    before: u32,
    /// Rows with earlier or equal keys.
    through: u32,
    /// Distinct earlier keys.
    runs_before: u32,
}

fn each_place<V>(input: &WindowInput, value: impl Fn(&Place) -> V) -> Vec<V> {
    let (mut values, mut runs) = (Vec::new(), input.layout.peers.windows(2).peekable());
    for partition in input.partitions() {
        let (first, rows) = (partition.start, partition.end - partition.start);
        for (runs_before, run) in (0..).zip(std::iter::from_fn(|| runs.next_if(|run| run[0] < partition.end))) {
            let (before, through) = (run[0] - first, run[1] - first);
            values.extend((before..through).map(|row| value(&Place { row, rows, before, through, runs_before })));
        }
    }
    values
}

fn integers(input: &WindowInput, value: impl Fn(&Place) -> u32) -> Result<ArrayRef> {
    Ok(Arc::new(Int32Array::from(each_place(input, |place| value(place) as i32))))
}

fn shares(input: &WindowInput, fraction: fn(&Place) -> (u32, u32)) -> Result<ArrayRef> {
    let share = |(part, whole): (u32, u32)| f64::from(part) / f64::from(whole);
    Ok(Arc::new(Float64Array::from(each_place(input, |place| share(fraction(place))))))
}

/// The first tiles take one row more than the rest.
fn tiles(input: &WindowInput) -> Result<ArrayRef> {
    let count = input.constant(0)?.max(1) as u32;
    integers(input, |place| {
        let (size, larger) = (place.rows / count, place.rows % count);
        1 + if place.row < larger * (size + 1) { place.row / (size + 1) } else { (place.row - larger) / size }
    })
}
