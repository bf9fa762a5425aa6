//! Builds plans and runs them.

use std::sync::Arc;

use arrow::array::RecordBatch;
use kindling_exec::{Cluster, Host, Outcome};
use kindling_functions::{Attribute, Expr, SortKey, SortOrder};
use kindling_plan::{AggregateMode, Cached, ExchangeOrigin, LocalRows, Operator, Partitioning, Plan};
use kindling_types::{DataType, Result, SqlConf, Value, arrow_schema};
use rand::Rng;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;

pub type Rows = Vec<Vec<Value>>;

pub fn host() -> Host {
    Host::new(None, || false)
}

pub fn conf(settings: &[(&str, &str)]) -> Arc<SqlConf> {
    let changed = settings.iter().map(|(key, value)| (key.to_string(), value.to_string())).collect();
    Arc::new(SqlConf { changed, ..SqlConf::default() })
}

pub fn run_on(cluster: &mut Cluster, plan: &Plan, conf: Arc<SqlConf>) -> Outcome {
    let (job, host) = (cluster.submit(plan, conf).unwrap(), host());
    while cluster.run_in_driver(&host) {}
    cluster.poll(job).unwrap()
}

pub fn try_run(plan: &Plan) -> Result<Rows> {
    run_on(&mut Cluster::new(), plan, conf(&[])).result.map(|output| rows_of(&output.batches))
}

pub fn run(plan: &Plan) -> Rows {
    try_run(plan).unwrap()
}

pub fn rows_of(batches: &[RecordBatch]) -> Rows {
    let row = |batch: &RecordBatch, row| batch.columns().iter().map(|column| Value::at(column, row)).collect();
    batches.iter().flat_map(|batch| (0..batch.num_rows()).map(move |index| row(batch, index))).collect()
}

pub fn range(end: i64, partitions: u32) -> Plan {
    let id = Attribute::fresh("id", DataType::Long, false);
    Plan::new(Operator::Range { start: 0, end, step: 1, partitions }, vec![], vec![id])
}

pub fn local(types: &[DataType], rows: &Rows) -> Plan {
    let output: Vec<_> = types.iter().map(|data_type| Attribute::fresh("c", data_type.clone(), true)).collect();
    let column = |(index, data_type)| Value::collect(rows.iter().map(|row| &row[index]), data_type).unwrap();
    let schema = arrow_schema(&output.iter().map(Attribute::to_field).collect::<Vec<_>>());
    let batch = RecordBatch::try_new(schema, types.iter().enumerate().map(column).collect()).unwrap();
    Plan::new(Operator::Local(LocalRows(batch)), vec![], output)
}

pub fn column(plan: &Plan, index: usize) -> Expr {
    plan.output[index].to_expr()
}

pub fn long(value: i64) -> Expr {
    Expr::literal(value, DataType::Long)
}

pub fn call(name: &str, args: impl Into<Vec<Expr>>) -> Expr {
    kindling_functions::call(name, args.into(), &SqlConf::default()).unwrap()
}

pub fn project(plan: Plan, exprs: impl IntoIterator<Item = Expr>) -> Plan {
    plan.project(exprs.into_iter().map(|expr| (Attribute::of("c", &expr), expr)))
}

pub fn exchange(plan: Plan, partitioning: Partitioning) -> Plan {
    plan.then(Operator::Exchange { partitioning, origin: ExchangeOrigin::RepartitionByNumber })
}

pub fn ascending(exprs: impl IntoIterator<Item = Expr>) -> Vec<SortKey> {
    exprs.into_iter().map(|expr| SortKey { expr, order: SortOrder::ASCENDING }).collect()
}

pub fn sorted(plan: Plan, keys: Vec<SortKey>) -> Plan {
    plan.then(Operator::Sort { keys, global: false })
}

/// A partial aggregate, a shuffle to this many partitions, and the final aggregate.
pub fn grouped(plan: Plan, keys: Vec<Expr>, aggregates: Vec<Expr>, partitions: u32) -> Plan {
    let output: Vec<_> = keys.iter().chain(&aggregates).map(|expr| Attribute::of("c", expr)).collect();
    let key_columns: Vec<_> = output[..keys.len()].iter().map(Attribute::to_expr).collect();
    let partial = Operator::Aggregate { keys, aggregates: aggregates.clone(), mode: AggregateMode::Partial };
    let partitioning =
        if partitions == 1 { Partitioning::Single } else { Partitioning::Hash(key_columns.clone(), partitions) };
    let shuffled = exchange(Plan::new(partial, vec![plan], output), partitioning);
    shuffled.then(Operator::Aggregate { keys: key_columns, aggregates, mode: AggregateMode::Final })
}

pub fn cached(plan: &Plan, id: u64) -> Plan {
    let columns = (0..plan.output.len()).collect();
    let cached = Cached { id, level: Some("memory".into()), source: Some(plan.clone()), columns, statistics: None };
    Plan::new(Operator::Cached(Box::new(cached)), vec![], plan.output.clone())
}

/// One type for each way that keys are encoded.
pub fn key_types() -> Vec<DataType> {
    let list = DataType::array(DataType::Double, true);
    vec![
        DataType::Long,
        DataType::Int,
        DataType::Double,
        DataType::String,
        DataType::Decimal(38, 0),
        DataType::Boolean,
        list,
    ]
}

/// Few values, so that many are equal, and the awkward ones among them.
pub fn awkward(data_type: &DataType, random: &mut StdRng) -> Value {
    if random.random_ratio(1, 8) {
        return Value::Null;
    }
    match data_type {
        DataType::Long => Value::Int(*[0, 1, 2, -1, 5000, i64::MIN, i64::MAX].choose(random).unwrap()),
        DataType::Int => Value::Int(random.random_range(-3..4)),
        DataType::Double => {
            Value::Float(*[0.0, -0.0, 1.5, -2.5, f64::NAN, -f64::NAN, f64::INFINITY].choose(random).unwrap())
        }
        DataType::String => {
            let texts = ["", "\0", "a", "a\0", "seven77", "eight888", "eight889", "eight888 and more", "서울특별시"];
            (*texts.choose(random).unwrap()).into()
        }
        DataType::Decimal(..) => Value::Decimal(*[0, 1, -1, 1 << 64, -1 << 64, 1 << 63].choose(random).unwrap()),
        DataType::Array(element, _) => {
            Value::List((0..random.random_range(0..3)).map(|_| awkward(element, random)).collect())
        }
        _ => Value::Boolean(random.random()),
    }
}

/// Rows of awkward values, each followed by its number.
pub fn numbered_rows(types: &[DataType], count: usize, random: &mut StdRng) -> (Plan, Rows) {
    let mut row = |number| types.iter().map(|x| awkward(x, random)).chain([Value::Int(number as i64)]).collect();
    let rows = (0..count).map(&mut row).collect();
    (local(&[types, &[DataType::Long]].concat(), &rows), rows)
}

pub fn some_types(random: &mut StdRng) -> Vec<DataType> {
    (0..random.random_range(1..4)).map(|_| key_types().choose(random).unwrap().clone()).collect()
}
