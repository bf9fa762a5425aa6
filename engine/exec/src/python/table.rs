//! Table functions. Each call's rows join the input row of that call; those of `terminate` join the last.
//!
//! As in Spark, an input row whose call yields nothing is dropped even by an outer join.

use arrow::array::{AsArray, RecordBatch, UInt32Array};
use arrow::compute::take_arrays;
use bytes::Bytes;
use kindling_functions::{Attribute, ColumnId, Expr};
use kindling_types::{DataType, Result};

use super::calls::{Setup, function_of};
use super::pickle::{Object, Pickle};
use super::{arrow_form, rows};
use crate::batches::{generated, new_batch, schema_of};
use crate::{Batches, Context, Input};

pub fn generate(call: &Expr, input: Input, output: &[Attribute], context: &Context) -> Result<Batches> {
    let function = function_of(call)?;
    let width = if let DataType::Struct(fields) = &call.data_type { fields.len() } else { 0 };
    let (passed, results) = output.split_at(output.len() - width);
    let position = |column: &Attribute| input.columns.iter().position(|given| given.id == column.id);
    let kept = passed.iter().filter_map(position).collect();

    let mut setup = Setup::new(function.eval_type);
    setup.add_call(call, &[], ColumnId(0))?;
    setup.describe_table(function, &call.data_type);
    let (mut channel, queue) = rows::open(setup, input, kept, context)?;

    let (call, results, schema, context) = (call.clone(), results.to_vec(), schema_of(output), context.clone());
    let mut left = RecordBatch::new_empty(schema_of(passed));
    Ok(generated(move || {
        let Some((right, counts)) = channel.receive(|part| decode(part, &call, &results, &context))? else {
            return Ok(None);
        };
        let called = counts.len().min(queue.borrow().rows);
        if called > 0 {
            left = queue.borrow_mut().take(called)?;
        }
        let last = left.num_rows().checked_sub(1).map(|row| row as u32);
        let left_row = |call: usize| if call < called { Some(call as u32) } else { last };
        let left_rows = counts.iter().enumerate().flat_map(|(call, &rows)| std::iter::repeat_n(left_row(call), rows));
        let mut columns = take_arrays(left.columns(), &UInt32Array::from_iter(left_rows), None)?;
        columns.extend_from_slice(right.columns());
        new_batch(&schema, columns, right.num_rows()).map(Some)
    }))
}

/// The rows of many calls, and how many each gave.
fn decode(part: Bytes, call: &Expr, results: &[Attribute], context: &Context) -> Result<(RecordBatch, Vec<usize>)> {
    let function = function_of(call)?;
    if !rows::is_pickled(function.eval_type) {
        return Ok(match arrow_form::decode(part)? {
            (Some(batch), counts) => (arrow_form::table(&batch, results)?, counts),
            (None, counts) => (RecordBatch::new_empty(schema_of(results)), counts),
        });
    }
    let (pickle, calls) = Pickle::read_list(&part)?;
    let yielded = calls.iter().map(|rows| if let Object::Tuple(rows) = rows { pickle.items(*rows) } else { &[] });
    let all: Vec<_> = yielded.clone().flatten().copied().collect();
    let rows = rows::unpickled(&pickle, &all, &function.name, &call.data_type, context)?;
    let batch = new_batch(&schema_of(results), rows.as_struct().columns().to_vec(), all.len())?;
    Ok((batch, yielded.map(<[Object]>::len).collect()))
}
