//! Adds the filters that others imply: `isnotnull`, and conditions carried across a join's equalities.

use indexmap::IndexSet;
use kindling_functions::{ColumnId, Expr, Op};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::estimate::Estimate;
use crate::scalar::*;
use crate::{Join, JoinKind, Operator, Plan};

/// Conditions, each on one column, that hold for every row of a plan.
type Facts = IndexSet<Expr, FxBuildHasher>;

/// Keeps the cost of carrying facts upwards constant for each node.
const MAX_FACTS: usize = 64;

pub(super) fn infer(plan: &Plan) -> Plan {
    // Over measured tables, null tests help only against outer joins. They would also keep equal scans from being shared.
    let pads = |node: &Plan| matches!(&node.op, Operator::Join(join) if join.kind.pads() != [false; 2] && !join.kind.only_tests());
    let tests_nulls = !Estimate::of(plan).is_some_and(|estimate| estimate.is_large()) || plan.nodes().any(pads);
    let null_tests = |conditions: &[Expr]| if tests_nulls { null_tests(conditions) } else { vec![] };
    let (plan, _) = plan.fold(|node, inputs: Vec<(Plan, Facts)>| {
        let (inputs, mut known): (Vec<_>, Vec<_>) = inputs.into_iter().unzip();
        let (plan, mut facts) = match &node.op {
            Operator::Filter(condition) => {
                let mut facts = known.remove(0);
                let parts = conjuncts(Some(condition));
                let mut added = worth_testing(null_tests(&parts), &inputs[0]);
                let stated: FxHashSet<_> = parts.iter().filter(|_| !added.is_empty()).collect();
                added.retain(|test| !stated.contains(test) && facts.insert(test.clone()));
                added.sort_by_cached_key(Expr::to_string);
                facts.extend(parts.into_iter().filter(|part| subject(part).is_some()));
                (node.with_inputs(vec![inputs[0].clone().filter(added)]), facts)
            }
            Operator::Join(join) => across_join(node, join, null_tests, inputs, known),
            Operator::Project(exprs) | Operator::Aggregate { keys: exprs, .. } => {
                (node.with_inputs(inputs), renamed(node, exprs, known.remove(0)))
            }
            op if op.keeps_columns() || matches!(op, Operator::Window(_)) => {
                (node.with_inputs(inputs), known.remove(0))
            }
            _ => (node.with_inputs(inputs), Facts::default()),
        };
        facts.truncate(MAX_FACTS);
        (plan, facts)
    });
    plan
}

/// The columns and struct fields that cannot be null in a row for which the condition is true.
pub(super) fn never_null(condition: &Expr) -> Vec<&Expr> {
    let mut pending = match condition.as_call() {
        Some(("isnotnull", [value])) => vec![value],
        _ => vec![condition],
    };
    let mut found = vec![];
    while let Some(part) = pending.pop() {
        match part.as_call() {
            _ if field_root(part).is_some() => found.push(part),
            Some(("in", [value, _, ..])) => pending.push(value),
            _ if part.is_null_intolerant() => pending.extend(&part.args),
            _ => {}
        }
    }
    found
}

fn null_tests(conditions: &[Expr]) -> Vec<Expr> {
    // Spark infers nothing from `IN`, and its plans are the ones that readers know.
    let telling =
        conditions.iter().filter(|part| !part.nodes().take(2).any(|node| matches!(node.as_call(), Some(("in", _)))));
    let values = telling.flat_map(never_null).filter(|value| value.nullable);
    values.map(|value| test("isnotnull", [value.clone()])).collect()
}

/// A reference may be nullable where its column is not, if it was pushed below an outer join.
fn worth_testing(mut facts: Vec<Expr>, input: &Plan) -> Vec<Expr> {
    let never_null: Ids = input.output.iter().filter(|column| !column.nullable).map(|column| column.id).collect();
    facts.retain(|fact| match fact.as_call() {
        Some(("isnotnull", [value])) => !value.as_column().is_some_and(|id| never_null.contains(&id)),
        _ => true,
    });
    facts
}

/// The one column of a condition that is cheap, cannot fail, and so may be tested on other rows too.
fn subject(condition: &Expr) -> Option<ColumnId> {
    let mut column = None;
    for part in condition.nodes() {
        match &part.op {
            Op::Literal(_) => {}
            Op::Column(id, _) if *column.get_or_insert(*id) == *id => {}
            Op::Call(name) => match &**name {
                "and" | "or" | "not" | "isnotnull" | "=" | "<" | "<=" | ">" | ">=" | "in" => {}
                "startswith" | "endswith" | "contains" => {}
                _ => return None,
            },
            _ => return None,
        }
    }
    column
}

fn about(fact: &Expr, from: ColumnId, to: &Expr) -> Expr {
    substitute(fact.clone(), &[(from, to)].into_iter().collect())
}

/// The facts about the columns that pass through `exprs`, under their new ids.
fn renamed(node: &Plan, exprs: &[Expr], facts: Facts) -> Facts {
    if facts.is_empty() {
        return facts;
    }
    let passed = exprs.iter().zip(node.output.iter()).filter_map(|(expr, column)| Some((expr.as_column()?, column)));
    let passed: FxHashMap<_, _> = passed.collect();
    let carry = |fact: Expr| {
        let from = subject(&fact)?;
        let to = passed.get(&from)?;
        Some(if to.id == from { fact } else { about(&fact, from, &to.to_expr()) })
    };
    facts.into_iter().filter_map(carry).collect()
}

fn across_join(
    node: &Plan,
    join: &Join,
    null_tests: impl Fn(&[Expr]) -> Vec<Expr>,
    mut inputs: Vec<Plan>,
    mut known: Vec<Facts>,
) -> (Plan, Facts) {
    let parts = conjuncts(join.condition.as_ref());
    let mut implied = null_tests(&parts);
    for part in &parts {
        let Some(("=", [a, b])) = part.as_call() else { continue };
        for (from, to) in [(a, b), (b, a)] {
            if let (Some(id), Some(_)) = (from.as_column(), to.as_column()) {
                let facts = known.iter().flatten().filter(|fact| subject(fact) == Some(id));
                implied.extend(facts.map(|fact| about(fact, id, to)));
            }
        }
    }
    for side in (0..2).filter(|side| !join.kind.preserves()[*side]) {
        let columns = ids(&inputs[side].output);
        let mut new = worth_testing(implied.clone(), &inputs[side]);
        new.retain(|fact| reads_only(fact, &columns) && known[side].insert(fact.clone()));
        inputs[side] = inputs[side].clone().filter(new);
    }
    let holds = [!join.kind.pads()[0], join.kind.is_inner() || join.kind == JoinKind::RightOuter];
    let facts = known.into_iter().zip(holds).filter(|(_, holds)| *holds).flat_map(|(facts, _)| facts);
    (node.with_inputs(inputs), facts.collect())
}
