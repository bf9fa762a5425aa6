//! Runs projections, filters and limits on rows that the driver already holds.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, RecordBatch, RecordBatchOptions};
use arrow::compute::filter_record_batch;
use itertools::Itertools;
use kindling_functions::{Attribute, Evaluator, Expr, TaskContext};
use kindling_types::{Error, Result, SqlConf, arrow_schema};
use rustc_hash::FxHashMap;

use crate::scalar::calls_python;
use crate::{LocalRows, Operator, Plan};

pub(super) fn evaluate(plan: Plan, conf: &SqlConf) -> Result<Plan> {
    let [input] = &plan.inputs[..] else { return Ok(plan) };
    let Operator::Local(LocalRows(rows)) = &input.op else { return Ok(plan) };
    let positions: FxHashMap<_, _> = input.output.iter().enumerate().map(|(at, column)| (column.id, at)).collect();
    // Inside a subquery, an expression may also read the outer query's columns.
    let runs_here = |expr: &Expr| !calls_python(expr) && expr.columns().all(|id| positions.contains_key(&id));
    let context = TaskContext { conf: Arc::new(conf.clone()), partition: 0 };
    let compute = |expr: &Expr| {
        if let Some(id) = expr.as_column() {
            return Ok(rows.column(positions[&id]).clone());
        }
        let read: Vec<_> = expr.columns().unique().map(|id| positions[&id]).collect();
        let columns: Vec<_> = read.iter().map(|at| input.output[*at].clone()).collect();
        Evaluator::new(expr, &columns, &context)?.evaluate(&rows.project(&read)?)
    };
    let result = match &plan.op {
        Operator::Project(exprs) if exprs.iter().all(runs_here) => {
            batch(&plan.output, exprs.iter().map(compute).collect::<Result<_>>()?, rows.num_rows())?
        }
        Operator::Filter(condition) if runs_here(condition) => {
            let keep = compute(condition)?;
            filter_record_batch(rows, keep.as_boolean_opt().ok_or_else(|| Error::internal("a filter is not boolean"))?)?
        }
        Operator::Limit { offset, fetch, .. } => {
            let count = rows.num_rows() as u64;
            let start = count.min(*offset);
            rows.slice(start as usize, fetch.unwrap_or(count).min(count - start) as usize)
        }
        _ => return Ok(plan),
    };
    Ok(Plan::new(Operator::Local(LocalRows(result)), vec![], plan.output.clone()))
}

pub(super) fn batch(columns: &[Attribute], arrays: Vec<ArrayRef>, rows: usize) -> Result<RecordBatch> {
    let fields: Vec<_> = columns.iter().map(Attribute::to_field).collect();
    let options = RecordBatchOptions::new().with_row_count(Some(rows));
    Ok(RecordBatch::try_new_with_options(arrow_schema(&fields), arrays, &options)?)
}
