//! Tests of the optimiser, the planner and explain. Answers are compared with Spark's in `e2e/cases/plans`.

mod identity;
mod measured;
mod scale;
mod shapes;

use kindling_functions::{Attribute, Expr};
use kindling_plan::{AggregateMode, Join, JoinKind, Operator, Plan, Stages, view};
use kindling_types::{DataType, SqlConf};

fn range(name: &str, end: i64) -> Plan {
    let op = Operator::Range { start: 0, end, step: 1, partitions: 2 };
    Plan::new(op, vec![], vec![Attribute::fresh(name, DataType::Long, false)])
}

fn column(plan: &Plan, name: &str) -> Expr {
    plan.output.iter().rfind(|column| &*column.name == name).unwrap().to_expr()
}

fn long(value: i64) -> Expr {
    Expr::literal(value, DataType::Long)
}

fn call<const N: usize>(name: &str, args: [Expr; N]) -> Expr {
    kindling_functions::call(name, args.into(), &SqlConf::default()).unwrap()
}

fn select(plan: Plan, name: &str, expr: Expr) -> Plan {
    plan.project([(Attribute::of(name, &expr), expr)])
}

fn with_column(plan: Plan, name: &str, expr: Expr) -> Plan {
    let kept: Vec<_> = plan.output.iter().map(|column| (column.clone(), column.to_expr())).collect();
    plan.project(kept.into_iter().chain([(Attribute::of(name, &expr), expr)]))
}

fn join(left: &Plan, right: &Plan, kind: JoinKind, condition: Option<Expr>) -> Plan {
    let output = kind.output(&left.output, &right.output);
    Plan::new(Operator::Join(Join::new(kind, condition)), vec![left.clone(), right.clone()], output)
}

fn count_by(plan: &Plan, key: &str) -> Plan {
    let (key, count) = (column(plan, key), call("count", [long(1)]));
    let output = vec![Attribute::of("key", &key), Attribute::of("count", &count)];
    let op = Operator::Aggregate { keys: vec![key], aggregates: vec![count], mode: AggregateMode::Complete };
    Plan::new(op, vec![plan.clone()], output)
}

fn planned(plan: &Plan) -> Stages {
    Stages::new(plan.clone(), &SqlConf::default()).unwrap()
}

/// The physical operators, parents first, without column ids.
fn operators(plan: &Plan) -> Vec<String> {
    let without_ids = |text: String| {
        let mut pieces = text.split('#');
        let first = pieces.next().unwrap().to_owned();
        pieces.fold(first, |all, piece| all + piece.trim_start_matches(char::is_numeric).trim_start_matches('L'))
    };
    let operators = view(&planned(plan).physical, &SqlConf::default()).operators;
    operators.into_iter().map(|operator| without_ids(format!("{} {}", operator.name, operator.summary))).collect()
}

fn names(plan: &Plan) -> Vec<String> {
    operators(plan).iter().map(|line| line.split(' ').next().unwrap().to_owned()).collect()
}
