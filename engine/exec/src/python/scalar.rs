//! Scalar functions, and `mapInPandas` and `mapInArrow`. Both hold a few batches at a time.

use arrow::array::{ArrayRef, RecordBatch};
use bytes::Bytes;
use kindling_functions::{Attribute, Expr, PythonFunction};
use kindling_types::{DataType, Result};

use super::arrow_form::{self, Encoder};
use super::calls::{Setup, function_of};
use super::channel::{Channel, Outgoing};
use super::pickle::{Object, Pickle};
use super::{kind, rows};
use crate::batches::{generated, new_batch, schema_of};
use crate::{Batches, Context, Input};

pub fn evaluate(calls: &[Expr], input: Input, output: &[Attribute], context: &Context) -> Result<Batches> {
    let results = output[input.columns.len()..].to_vec();
    let mut setup = Setup::new(eval_type(calls, context)?);
    for (call, result) in calls.iter().zip(&results) {
        setup.add_call(call, &[], result.id)?;
    }
    let is_pickled = rows::is_pickled(setup.eval_type);
    let kept = (0..input.columns.len()).collect();
    let (mut channel, queue) = rows::open(setup, input, kept, context)?;
    let (calls, schema, context) = (calls.to_vec(), schema_of(output), context.clone());
    Ok(generated(move || {
        let decode = |part: Bytes| match is_pickled {
            true => unpickle(&part, &calls, &context),
            false => arrow_form::decode(part)?.0.map_or(Ok(vec![]), |batch| arrow_form::columns(&batch, &results)),
        };
        let Some(columns) = channel.receive(decode)? else { return Ok(None) };
        let Some(count) = columns.first().map(|column| column.len()) else {
            return Ok(Some(RecordBatch::new_empty(schema.clone())));
        };
        let passed = queue.borrow_mut().take(count)?;
        new_batch(&schema, passed.columns().iter().cloned().chain(columns).collect(), count).map(Some)
    }))
}

fn eval_type(calls: &[Expr], context: &Context) -> Result<i32> {
    let declared = function_of(&calls[0])?.eval_type;
    let has_udt = |expr: &Expr| expr.data_type.contains(&|part| matches!(part, DataType::UserDefined(_)));
    let falls_back = declared == kind::ARROW_OPTIMISED
        && context.conf.flag("spark.sql.execution.pythonUDF.arrow.legacy.fallbackOnUDT", false)
        && calls.iter().any(|call| has_udt(call) || call.args.iter().any(has_udt));
    Ok(if falls_back { kind::PICKLED } else { declared })
}

/// Each row is one function's result, or a tuple of several functions'.
fn unpickle(bytes: &[u8], calls: &[Expr], context: &Context) -> Result<Vec<ArrayRef>> {
    let (pickle, results) = Pickle::read_list(bytes)?;
    let column = |(position, call): (usize, &Expr)| {
        let pick =
            |row: &Object<'_>| if let Object::Tuple(row) = row { pickle.items(*row)[position] } else { Object::None };
        let picked: Option<Vec<_>> = (calls.len() > 1).then(|| results.iter().map(pick).collect());
        let name = &function_of(call)?.name;
        rows::unpickled(&pickle, picked.as_ref().unwrap_or(&results), name, &call.data_type, context)
    };
    calls.iter().enumerate().map(column).collect()
}

pub fn map(function: &PythonFunction, input: Input, output: &[Attribute], context: &Context) -> Result<Batches> {
    let mut setup = Setup::new(function.eval_type);
    setup.add_function(function, vec![0], output);
    let fields: Vec<_> = input.columns.iter().map(Attribute::to_field).collect();
    let encoder = Encoder::new(&fields, true, &context.conf)?;
    let batches = rows::rebatched(input.batches, function.eval_type, context);
    let channel = Channel::open(context, setup, batches, move |batch| {
        let rows = batch.num_rows();
        Ok(Outgoing { rows, parts: vec![encoder.encode(batch.columns().to_vec(), rows)?], ..Outgoing::default() })
    })?;
    Ok(tables(channel, output))
}

/// The output of a function that returns tables.
pub fn tables(mut channel: Channel, output: &[Attribute]) -> Batches {
    let output = output.to_vec();
    generated(move || {
        channel.receive(|part| match arrow_form::decode(part)?.0 {
            Some(batch) => arrow_form::table(&batch, &output),
            None => Ok(RecordBatch::new_empty(schema_of(&output))),
        })
    })
}
