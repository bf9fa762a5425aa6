//! The joins that mark rows for `EXISTS` and `IN`.

use kindling_functions::{ColumnId, Expr};

use crate::scalar::{Ids, boolean, conjuncts, test};
use crate::{Join, JoinKind, Operator, Plan};

/// For `NOT IN`, a comparison with a null counts as a match.
///
/// As in Spark, this leaves the mark of every `IN` true or false, even in a select list, where the standard has null.
pub(in crate::optimizer) fn match_nulls_if_negated(plan: &Plan) -> Plan {
    let negated: Ids =
        plan.nodes().flat_map(|node| node.op.expressions()).flat_map(Expr::nodes).filter_map(negated_column).collect();
    plan.fold(|node, inputs| match (&node.op, node.output.last()) {
        (Operator::LateralJoin(join), Some(mark))
            if join.kind == JoinKind::Existence && mark.nullable && negated.contains(&mark.id) =>
        {
            let unless_false = |equal: Expr| test("or", [equal.clone(), test("isnull", [equal])]);
            let condition = Expr::all(conjuncts(join.condition.as_ref()).into_iter().map(unless_false));
            Plan::new(
                Operator::LateralJoin(Box::new(Join { condition, ..(**join).clone() })),
                inputs,
                node.output.clone(),
            )
        }
        _ => node.with_inputs(inputs),
    })
}

fn negated_column(expr: &Expr) -> Option<ColumnId> {
    if let Some(("not", [operand])) = expr.as_call() { operand.as_column() } else { None }
}

/// `conditions` filter a join's output. One that only tests the mark is taken out, making a semi or anti join.
pub(in crate::optimizer) fn as_filtering_join(node: &Plan, conditions: &mut Vec<Expr>) -> Option<Plan> {
    let (Operator::Join(join), [left, right]) = (&node.op, &node.inputs[..]) else { return None };
    let mark = node.output.last().filter(|_| join.kind == JoinKind::Existence)?;
    let at = conditions.iter().position(|part| part.as_column().or(negated_column(part)) == Some(mark.id))?;
    let wanted = conditions.remove(at).as_column().is_some();
    let kind = if wanted { JoinKind::LeftSemi } else { JoinKind::LeftAnti };
    let plan = left.clone().join(right.clone(), Box::new(Join { kind, ..(**join).clone() }), None);
    Some(plan.extended(vec![(mark.clone(), boolean(wanted))]))
}
