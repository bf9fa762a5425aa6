//! Rewrites a resolved plan into a cheaper one with the same answer, much as Catalyst does.
//!
//! Catalyst repeats small rules until nothing changes. Here each rule carries what it knows through the whole
//! tree in one pass, so a fixed sequence of passes suffices, however deep the plan.

mod columns;
mod constraints;
mod fields;
mod filters;
mod join_cost;
mod join_order;
mod limits;
mod local;
mod prepare;
mod projections;
mod python;
mod reduction;
mod simplify;
mod subqueries;
mod tidy;

use kindling_types::{Result, SqlConf};

use crate::{Operator, Plan};

pub fn optimize(analyzed: &Plan, conf: &SqlConf) -> Result<Plan> {
    let has = |plan: &Plan, test: fn(&Operator) -> bool| plan.nodes().any(|node| test(&node.op));
    let mut plan = columns::prune(&prepare::prepare(analyzed, conf)?);
    if has(&plan, |op| matches!(op, Operator::LateralJoin(_))) {
        plan = subqueries::marks::match_nulls_if_negated(&plan);
        // A subquery's domain is a copy of the outer plan, so that plan's filters must be in place first.
        plan = subqueries::decorrelate(&filters::push_down(&plan))?;
    }
    if has(&plan, |op| matches!(op, Operator::Filter(_) | Operator::Join(_))) {
        plan = tidy::tidy(&filters::push_down(&plan), conf)?;
        plan = join_order::reorder(&plan);
        if conf.flag("spark.sql.constraintPropagation.enabled", true) {
            plan = constraints::infer(&plan);
        }
        plan = filters::push_down(&plan);
    }
    plan = tidy::tidy(&columns::prune(&plan), conf)?;
    plan = limits::push_down(&python::extract(&plan)?);
    plan = tidy::tidy(&columns::prune(&plan), conf)?;
    if conf.flag("spark.sql.optimizer.nestedSchemaPruning.enabled", true) {
        plan = fields::prune(&plan);
    }
    Ok(reduction::add_runtime_filters(&plan, conf).exactly(&analyzed.output))
}
