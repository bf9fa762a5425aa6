//! Functions of whole groups: grouped and cogrouped maps, aggregates, and aggregates over windows.

use std::sync::Arc;

use arrow::array::{ArrayRef, Int32Array, UInt32Array};
use arrow::compute::take_arrays;
use itertools::Itertools;
use kindling_functions::{Attribute, ColumnId, Expr, FrameBound, Op, PythonFunction};
use kindling_plan::Grouped;
use kindling_types::{DataType, Error, Field, Result};

use super::arrow_form::{self, Encoder};
use super::calls::{Setup, function_of};
use super::groups::{self, Groups, Side};
use super::{kind, scalar};
use crate::batches::{merge, new_batch, schema_of, sliced, unnamed_batch};
use crate::operators::window;
use crate::{Batches, Context, Input};

pub fn map(
    function: &PythonFunction,
    sides: &[Grouped],
    inputs: Vec<Input>,
    output: &[Attribute],
    context: &Context,
) -> Result<Batches> {
    let all = inputs.into_iter().zip(sides).map(|(input, side)| Groups::read(input, &side.keys, context));
    let all: Vec<Groups> = all.try_collect()?;
    let sizes = match all.as_slice() {
        [left, right] => left.paired_sizes(right)?.into(),
        _ => vec![all[0].sizes()],
    };
    if sizes[0].is_empty() {
        return Ok(Box::new(std::iter::empty()));
    }
    let as_struct = matches!(function.eval_type, kind::ARROW_GROUPED_MAP | kind::ARROW_GROUPED_MAP_ITERATOR);
    let (mut offsets, mut sent) = (Vec::new(), Vec::new());
    for ((side, groups), sizes) in sides.iter().zip(&all).zip(sizes) {
        // A key that is also a value is sent once.
        let position = |exprs: &[Expr], key: &Expr| exprs.iter().position(|expr| expr.as_column() == key.as_column());
        let other_keys = side.keys.iter().filter(|key| position(&side.values, key).is_none());
        let exprs: Vec<_> = other_keys.chain(&side.values).cloned().collect();
        offsets.extend([1 + side.keys.len() + side.values.len(), side.keys.len()]);
        offsets.extend(side.keys.iter().filter_map(|key| position(&exprs, key)));
        offsets.extend(exprs.len() - side.values.len()..exprs.len());
        let fields: Vec<_> = exprs.iter().map(field_of).collect();
        let encoder = Encoder::new(&fields, as_struct, &context.conf)?;
        sent.push(Side { encoder, columns: groups.evaluate(&exprs, context)?, sizes });
    }
    let mut setup = Setup::new(function.eval_type);
    setup.add_function(function, offsets, output);
    let results = scalar::tables(groups::open(setup, sent, context)?, output);
    // The groups count against the task's memory for as long as they are read.
    Ok(Box::new(results.inspect(move |_| _ = &all)))
}

fn field_of(column: &Expr) -> Field {
    let name = if let Op::Column(_, name) = &column.op { name.clone() } else { column.to_string().into() };
    Field::new(name, column.data_type.clone(), true)
}

pub fn aggregate(
    keys: &[Expr],
    calls: &[Expr],
    input: Input,
    output: &[Attribute],
    context: &Context,
) -> Result<Batches> {
    let groups = Groups::read(input, keys, context)?;
    if groups.spans.is_empty() {
        return Ok(Box::new(std::iter::empty()));
    }
    let firsts: UInt32Array = groups.spans.iter().map(|span| span.start as u32).collect();
    let mut columns = take_arrays(&groups.keys, &firsts, None)?;
    let calls = calls.iter().map(|call| Ok(Call { call, eval_type: function_of(call)?.eval_type, frames: None }));
    columns.extend(reduce(&calls.collect::<Result<Vec<_>>>()?, &groups, &output[keys.len()..], context)?);
    Ok(sliced(new_batch(&schema_of(output), columns, firsts.len())?))
}

pub fn window(windows: &[Expr], input: Input, output: &[Attribute], context: &Context) -> Result<Batches> {
    let keys = window::parts(&windows[0])?.1;
    let groups = Groups::read(input, keys, context)?;
    if groups.spans.is_empty() {
        return Ok(Box::new(std::iter::empty()));
    }
    let calls = windows.iter().map(|window| {
        let (call, spec) = (&window.args[0], window::parts(window)?.0);
        let eval_type = match function_of(call)?.eval_type {
            kind::PANDAS_AGGREGATE => kind::PANDAS_WINDOW,
            kind::ARROW_AGGREGATE => kind::ARROW_WINDOW,
            _ => return Err(Error::unsupported("aggregates that take an iterator over a window")),
        };
        let is_whole = spec.lower == FrameBound::Unbounded && spec.upper == FrameBound::Unbounded;
        Ok(Call { call, eval_type, frames: (!is_whole).then(|| frames(window, &groups, context)).transpose()? })
    });
    let mut columns = groups.rows.columns().to_vec();
    columns.extend(reduce(&calls.collect::<Result<Vec<_>>>()?, &groups, &output[columns.len()..], context)?);
    Ok(sliced(new_batch(&schema_of(output), columns, groups.rows.num_rows())?))
}

/// Where each row's frame starts and ends, counted from its group's first row.
fn frames(window: &Expr, groups: &Groups, context: &Context) -> Result<[ArrayRef; 2]> {
    let sort_keys = context.evaluators(window::parts(window)?.2, &groups.columns)?;
    let partitions = std::iter::once(0).chain(groups.spans.iter().map(|span| span.end as u32)).collect();
    let layout = window::layout(&groups.rows, partitions, &sort_keys)?;
    let frames = window::Frames::new(window, &groups.columns, context)?.of(&groups.rows, &layout)?;
    let firsts = groups.spans.iter().flat_map(|span| std::iter::repeat_n(span.start as u32, span.len()));
    let bounds =
        frames.iter().zip(firsts).map(|(frame, first)| ((frame.start - first) as i32, (frame.end - first) as i32));
    let bounds: [Vec<i32>; 2] = bounds.unzip::<_, _, Vec<_>, Vec<_>>().into();
    Ok(bounds.map(|bounds| Arc::new(Int32Array::from(bounds)) as ArrayRef))
}

struct Call<'a> {
    call: &'a Expr,
    eval_type: i32,
    frames: Option<[ArrayRef; 2]>,
}

/// A column for each call. Neighbours of one kind share a worker, unless each needs an iterator of its own.
fn reduce(calls: &[Call], groups: &Groups, results: &[Attribute], context: &Context) -> Result<Vec<ArrayRef>> {
    let takes_iterator =
        |call: &Call| matches!(call.eval_type, kind::PANDAS_AGGREGATE_ITERATOR | kind::ARROW_AGGREGATE_ITERATOR);
    let mut reduced = Vec::new();
    for calls in calls.chunk_by(|a, b| a.eval_type == b.eval_type && !takes_iterator(a)) {
        let results = &results[reduced.len()..][..calls.len()];
        let mut setup = Setup::new(calls[0].eval_type);
        let (mut attributes, mut columns) = (groups.columns.clone(), groups.rows.columns().to_vec());
        for (Call { call, frames, .. }, result) in calls.iter().zip(results) {
            let first = attributes.len();
            for bound in frames.iter().flatten() {
                let id = ColumnId(u32::MAX - attributes.len() as u32);
                attributes.push(Attribute { id, name: "bound".into(), data_type: DataType::Int, nullable: false });
                columns.push(bound.clone());
            }
            setup.bounded.push(frames.is_some());
            setup.add_call(call, &attributes[first..].iter().map(Attribute::to_expr).collect_vec(), result.id)?;
        }
        let rows = unnamed_batch(columns, groups.rows.num_rows())?;
        let columns = context.evaluators(&setup.arguments, &attributes)?.evaluate(&rows)?;
        let side = Side { encoder: Encoder::new(&setup.input, false, &context.conf)?, columns, sizes: groups.sizes() };
        let (mut channel, mut pieces) = (groups::open(setup, vec![side], context)?, Vec::new());
        while let Some((piece, _)) = channel.receive(arrow_form::decode)? {
            if let Some(piece) = piece {
                pieces.push(unnamed_batch(arrow_form::columns(&piece, results)?, piece.num_rows())?);
            }
        }
        reduced.extend_from_slice(merge(pieces)?.columns());
    }
    Ok(reduced)
}
