//! What a filter lets a scan skip: partition folders, and row groups.

use std::sync::Arc;

use arrow::array::{Array, AsArray, RecordBatch};
use itertools::Itertools;
use kindling_formats::FileRelation;
use kindling_functions::{Attribute, Evaluator, Expr, Op, TaskContext};
use kindling_types::{DataType, Result, SqlConf, Value, arrow_schema};

use crate::scalar::{Ids, belongs_to, calls_python, conjuncts};
use crate::{Operator, Plan, Scan};

pub(super) fn filtered(source: &Plan, condition: &Expr, conf: &SqlConf) -> Result<Plan> {
    let Operator::Scan(scan) = &source.op else { return Ok(source.clone().then(Operator::Filter(condition.clone()))) };
    let among = |fields: &[kindling_types::Field]| -> Ids {
        let named = source.output.iter().filter(|column| fields.iter().any(|field| field.name == column.name));
        named.map(|column| column.id).collect()
    };
    let (partitions, data) = (among(&scan.relation.partition_columns), among(&scan.relation.data_columns));
    let usable =
        |part: &Expr, columns: &Ids| belongs_to(part, columns) && part.is_deterministic() && !calls_python(part);
    let (partition_filters, rest): (Vec<_>, Vec<_>) =
        conjuncts(Some(condition)).into_iter().partition(|part| usable(part, &partitions));
    let relation = match Expr::all(partition_filters.clone()) {
        Some(condition) => Arc::new(matching_files(&scan.relation, &source.output, &condition, conf)?),
        None => scan.relation.clone(),
    };
    let data_filters = rest.iter().filter(|part| usable(part, &data)).cloned().collect();
    let scan = Scan { relation, table: scan.table.clone(), partition_filters, data_filters };
    Ok(Plan::new(Operator::Scan(Box::new(scan)), vec![], source.output.clone()).filter(rest))
}

fn matching_files(
    relation: &FileRelation,
    output: &[Attribute],
    condition: &Expr,
    conf: &SqlConf,
) -> Result<FileRelation> {
    let (mut columns, mut arrays) = (vec![], vec![]);
    for (at, field) in relation.partition_columns.iter().enumerate() {
        if let Some(column) = output.iter().find(|column| column.name == field.name) {
            arrays
                .push(Value::collect(relation.files.iter().map(|file| &file.partition_values[at]), &column.data_type)?);
            columns.push(column.clone());
        }
    }
    let values = RecordBatch::try_new(arrow_schema(&columns.iter().map(Attribute::to_field).collect_vec()), arrays)?;
    let context = TaskContext { conf: Arc::new(conf.clone()), partition: 0 };
    let passes = Evaluator::new(condition, &columns, &context)?.evaluate(&values)?;
    let kept =
        relation.files.iter().enumerate().filter(|(at, _)| passes.is_valid(*at) && passes.as_boolean().value(*at));
    Ok(FileRelation { files: kept.map(|(_, file)| file.clone()).collect(), ..relation.clone() })
}
