//! Decorrelates any subquery, by the method of Neumann and Kemper's "Unnesting Arbitrary Queries".
//!
//! The *domain* is the set of distinct outer values that the subquery reads. It is joined in at the subquery's
//! leaves, and every operator above then works for each of its rows separately.

use std::sync::Arc;

use itertools::Itertools;
use kindling_functions::{Attribute, Expr, FrameBound, Op, SortKey, WindowSpec};
use kindling_types::{DataType, Error, Result};

use super::{aggregate_for_each, reads_outer};
use crate::scalar::*;
use crate::{Join, JoinKind, Operator, Plan};

/// A part of the subquery, which also outputs the outer values that each row is for.
struct ForEach {
    plan: Plan,
    values: Vec<Attribute>,
}

struct Domain {
    outer: Vec<Attribute>,
    rows: Plan,
}

/// The subquery's rows for all outer rows, and the conditions that match them up.
pub(super) fn evaluate_for_all(left: &Plan, right: &Plan) -> Result<(Plan, Vec<Expr>)> {
    let read: Ids = right.nodes().flat_map(|node| node.op.expressions()).flat_map(Expr::columns).collect();
    let outer = left
        .output
        .iter()
        .filter(|column| read.contains(&column.id))
        .unique_by(|column| column.id)
        .cloned()
        .collect_vec();
    if let Some(column) = outer.iter().find(|column| !column.data_type.is_orderable()) {
        return Err(Error::analysis(
            "UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.UNSUPPORTED_CORRELATED_REFERENCE_DATA_TYPE",
            format!(
                "This subquery cannot refer to the outer column `{}`, of type {}.",
                column.name,
                column.data_type.sql()
            ),
        ));
    }
    let outer_ids = ids(&outer);
    let domain = Domain { rows: source(left, &outer_ids).clone().aggregate(columns_of(&outer), vec![]), outer };
    let result = right.try_fold(|node, inputs: Vec<Option<ForEach>>| {
        let independent = inputs.iter().all(Option::is_none) && !reads_outer(node, &outer_ids);
        if independent { Ok(None) } else { domain.step(node, inputs).map(Some) }
    })?;
    let result = domain.or_crossed(result, right);
    Ok((result.plan, same(&domain.outer, &result.values)))
}

/// The smallest part of the outer plan that has all the values. Earlier subqueries are so not copied.
fn source<'a>(mut plan: &'a Plan, columns: &Ids) -> &'a Plan {
    loop {
        let skippable = match &plan.op {
            Operator::Project(_) => true,
            Operator::Join(join) => join.kind.preserves() == [true, false] && join.kind != JoinKind::LeftAnti,
            _ => false,
        };
        if !skippable || !columns.is_subset(&ids(&plan.inputs[0].output)) {
            return plan;
        }
        plan = &plan.inputs[0];
    }
}

fn same(a: &[Attribute], b: &[Attribute]) -> Vec<Expr> {
    a.iter().zip(b).map(|(a, b)| test("<=>", [a.to_expr(), b.to_expr()])).collect()
}

fn copies(columns: &[Attribute]) -> Vec<Attribute> {
    columns
        .iter()
        .map(|column| Attribute::fresh(column.name.clone(), column.data_type.clone(), column.nullable))
        .collect()
}

impl Domain {
    fn or_crossed(&self, done: Option<ForEach>, independent: &Plan) -> ForEach {
        done.unwrap_or_else(|| {
            let rows = self.rows.renumbered();
            let values = rows.output.to_vec();
            ForEach { plan: independent.clone().join_on(rows, JoinKind::Inner, vec![]), values }
        })
    }

    /// The operator, reading `values` in place of the outer columns.
    fn bind(&self, op: &Operator, values: &[Attribute]) -> Result<Operator> {
        let values = columns_of(values);
        let definitions = definitions(&self.outer, &values);
        op.map_expressions(|expr| Ok(substitute(expr.clone(), &definitions)))
    }

    fn step(&self, node: &Plan, mut inputs: Vec<Option<ForEach>>) -> Result<ForEach> {
        match &node.op {
            Operator::Join(join) => return self.join(node, join.kind, inputs),
            Operator::Union => return Ok(self.union(node, inputs)),
            _ => {}
        }
        let ForEach { plan: input, mut values } = self.or_crossed(inputs.remove(0), &node.inputs[0]);
        let columns = columns_of(&values);
        let with_values = |op: Operator, input: Plan, values: &[Attribute]| {
            Plan::new(op, vec![input], [values, &node.output].concat())
        };
        let plan = match self.bind(&node.op, &values)? {
            Operator::Exchange { .. } | Operator::Coalesce(_) => input,
            op @ (Operator::Filter(_) | Operator::Sort { .. }) => input.then(op),
            Operator::Project(exprs) => with_values(Operator::Project([columns, exprs].concat()), input, &values),
            op @ Operator::Generate { .. } => with_values(op, input, &values),
            Operator::Expand(rows) => {
                values = copies(&values);
                let rows = rows.iter().map(|row| [&columns[..], row].concat()).collect();
                with_values(Operator::Expand(rows), input, &values)
            }
            Operator::Aggregate { keys, aggregates, .. } if keys.is_empty() => {
                let rows = self.rows.renumbered();
                let conditions = same(&rows.output, &values);
                values = rows.output.to_vec();
                aggregate_for_each(
                    rows,
                    input,
                    columns,
                    conditions,
                    node.output.iter().cloned().zip(aggregates).collect(),
                )
            }
            Operator::Aggregate { keys, aggregates, mode } => {
                with_values(Operator::Aggregate { keys: [columns, keys].concat(), aggregates, mode }, input, &values)
            }
            Operator::Window(mut exprs) => {
                for expr in &mut exprs {
                    if let Op::Window(spec) = &mut expr.op {
                        Arc::make_mut(spec).partition_keys += columns.len();
                        expr.args.splice(1..1, columns.iter().cloned());
                    }
                }
                node.rebuilt(Operator::Window(exprs), vec![input])
            }
            Operator::Limit { offset, fetch, .. } => limit(input, columns, offset, fetch),
            _ => {
                return Err(Error::unsupported("sampling, observing or a Python map over outer columns in a subquery"));
            }
        };
        Ok(ForEach { plan, values })
    }

    fn union(&self, node: &Plan, inputs: Vec<Option<ForEach>>) -> ForEach {
        let aligned = inputs.into_iter().zip(&node.inputs).map(|(done, before)| {
            let ForEach { plan, values } = self.or_crossed(done, before);
            plan.exactly(&[&values[..], &before.output].concat())
        });
        let values = copies(&self.outer);
        ForEach { plan: Plan::new(Operator::Union, aligned.collect(), [&values[..], &node.output].concat()), values }
    }

    fn join(&self, node: &Plan, kind: JoinKind, inputs: Vec<Option<ForEach>>) -> Result<ForEach> {
        // A side whose unmatched rows are output must have them for each outer row.
        let mut needed = [0, 1].map(|side| inputs[side].is_some() || kind.preserves()[side]);
        needed[0] |= !needed[1] || kind.only_tests();
        let sides = inputs.into_iter().enumerate().map(|(side, done)| match needed[side] {
            true => self.or_crossed(done, &node.inputs[side]),
            false => ForEach { plan: node.inputs[side].clone(), values: vec![] },
        });
        let (plans, values): (Vec<_>, Vec<_>) = sides.map(|side| (side.plan, side.values)).unzip();
        let carrier = usize::from(!needed[0] || kind == JoinKind::RightOuter);
        let Operator::Join(join) = self.bind(&node.op, &values[carrier])? else {
            return Err(Error::internal("not a join"));
        };
        let condition = Expr::all(same(&values[0], &values[1]).into_iter().chain(join.condition.clone()));
        let plan = node.rebuilt(Operator::Join(Box::new(Join { condition, ..*join })), plans);
        if kind != JoinKind::FullOuter {
            return Ok(ForEach { plan, values: values[carrier].clone() });
        }
        let merged = copies(&values[0]);
        let either = merged.iter().zip(values[0].iter().zip(&values[1])).map(|(column, (a, b))| {
            let args = [a, b].map(|side| Expr { nullable: true, ..side.to_expr() });
            (column.clone(), Expr::new(Op::Call("coalesce".into()), args.into(), column.data_type.clone(), true))
        });
        Ok(ForEach { plan: plan.extended(either.collect()), values: merged })
    }
}

/// Keeps a range of rows for each outer value, by numbering them in the order of the sort below.
fn limit(mut input: Plan, partition: Vec<Expr>, offset: u64, fetch: Option<u64>) -> Plan {
    let output = input.output.clone();
    let mut keys;
    (input, keys) = lift_sort(input);
    input = input.precomputing(keys.iter_mut().map(|key| &mut key.expr), "_w");
    let spec = WindowSpec {
        partition_keys: partition.len(),
        order: keys.iter().map(|key| key.order).collect(),
        by_rows: true,
        lower: FrameBound::Unbounded,
        upper: FrameBound::CurrentRow,
    };
    let function =
        Expr::new(Op::WindowFunction { name: "row_number".into(), ignore_nulls: false }, vec![], DataType::Int, false);
    let args = [function].into_iter().chain(partition).chain(keys.into_iter().map(|key| key.expr)).collect();
    let window = Expr::new(Op::Window(Arc::new(spec)), args, DataType::Int, false);
    let number = Attribute::of("rn", &window);
    let bound = |name: &str, count: u64| {
        test(name, [number.to_expr(), Expr::literal(i32::try_from(count).unwrap_or(i32::MAX), DataType::Int)])
    };
    let bounds = (offset > 0)
        .then(|| bound(">", offset))
        .into_iter()
        .chain(fetch.map(|fetch| bound("<=", offset.saturating_add(fetch))));
    input.appending(Operator::Window(vec![window]), [number.clone()]).filter(bounds.collect()).exactly(&output)
}

/// Takes out the sort under any projections, which then also output the columns of its keys.
fn lift_sort(plan: Plan) -> (Plan, Vec<SortKey>) {
    let mut projections = vec![];
    let mut below = &plan;
    while let Operator::Project(exprs) = &below.op {
        projections.push((&below.output, exprs));
        below = &below.inputs[0];
    }
    let Operator::Sort { keys, .. } = &below.op else { return (plan.clone(), vec![]) };
    let read = keys.iter().flat_map(|key| key.expr.nodes()).filter_map(as_attribute);
    let sorted = ids(&below.output);
    let read = read.filter(|column| sorted.contains(&column.id)).unique_by(|column| column.id).collect_vec();
    let lifted = projections.into_iter().rev().fold(below.inputs[0].clone(), |input, (output, exprs)| {
        let present = ids(output);
        let extra = passing(&read).filter(|(column, _)| !present.contains(&column.id));
        input.project(output.iter().cloned().zip(exprs.iter().cloned()).chain(extra))
    });
    (lifted, keys.clone())
}
