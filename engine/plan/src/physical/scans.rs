//! What a filter lets a scan skip: partition folders, and row groups.

use std::sync::Arc;

use arrow::array::{Array, AsArray, RecordBatch};
use itertools::Itertools;
use kindling_formats::{Comparison, FileRelation, Filter, FilterColumn};
use kindling_functions::{Attribute, Evaluator, Expr, Op, TaskContext};
use kindling_types::{DataType, Result, SqlConf, Value, arrow_schema};
use rustc_hash::FxHashSet;

use crate::scalar::{Ids, belongs_to, calls_python, conjuncts};
use crate::{Operator, Plan, Scan};

pub(super) fn filtered(source: &Plan, condition: &Expr, conf: &SqlConf) -> Result<Plan> {
    let Operator::Scan(scan) = &source.op else { return Ok(source.clone().then(Operator::Filter(condition.clone()))) };
    let among = |fields: &[kindling_types::Field]| -> Ids {
        let names: FxHashSet<_> = fields.iter().map(|field| &field.name).collect();
        source.output.iter().filter(|column| names.contains(&column.name)).map(|column| column.id).collect()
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

impl Scan {
    /// The data filters that compare a column with constants, which a reader can check against its statistics.
    pub fn pushed_filters(&self) -> Vec<Filter> {
        self.data_filters.iter().filter_map(as_filter).collect()
    }
}

fn as_filter(condition: &Expr) -> Option<Filter> {
    let boxed = |part: &Expr| as_filter(part).map(Box::new);
    let text = |part: &Expr| Some(part.as_literal()?.as_str()?.to_owned());
    if let Some(flag) = as_filter_column(condition) {
        return Some(Filter::Compare(flag, Comparison::Equal, true.into()));
    }
    Some(match condition.as_call()? {
        ("and", [a, b]) => Filter::And(boxed(a)?, boxed(b)?),
        ("or", [a, b]) => Filter::Or(boxed(a)?, boxed(b)?),
        ("not", [a]) => Filter::Not(boxed(a)?),
        ("isnull", [column]) => Filter::IsNull(as_filter_column(column)?),
        ("isnotnull", [column]) => Filter::IsNotNull(as_filter_column(column)?),
        ("startswith", [column, part]) => Filter::StartsWith(as_filter_column(column)?, text(part)?),
        ("endswith", [column, part]) => Filter::EndsWith(as_filter_column(column)?, text(part)?),
        ("contains", [column, part]) => Filter::Contains(as_filter_column(column)?, text(part)?),
        ("in", [column, list @ ..]) => Filter::In(
            as_filter_column(column)?,
            list.iter().map(|item| item.as_literal().cloned()).collect::<Option<_>>()?,
        ),
        (name, [a, b]) => {
            let (plain, mirrored) = match name {
                "=" => (Comparison::Equal, Comparison::Equal),
                "<=>" => (Comparison::NullSafeEqual, Comparison::NullSafeEqual),
                "<" => (Comparison::Less, Comparison::Greater),
                "<=" => (Comparison::LessOrEqual, Comparison::GreaterOrEqual),
                ">" => (Comparison::Greater, Comparison::Less),
                ">=" => (Comparison::GreaterOrEqual, Comparison::LessOrEqual),
                _ => return None,
            };
            let (column, comparison, value) = if b.as_literal().is_some() { (a, plain, b) } else { (b, mirrored, a) };
            Filter::Compare(as_filter_column(column)?, comparison, value.as_literal()?.clone())
        }
        _ => return None,
    })
}

fn as_filter_column(expr: &Expr) -> Option<FilterColumn> {
    let path = match (&expr.op, expr.args.first().map(|parent| &parent.data_type)) {
        (Op::Column(_, name), _) => vec![name.to_string()],
        (Op::Field(at), Some(DataType::Struct(fields))) => {
            [as_filter_column(&expr.args[0])?.path, vec![fields[*at].name.to_string()]].concat()
        }
        _ => return None,
    };
    Some(FilterColumn { path, data_type: expr.data_type.clone() })
}
