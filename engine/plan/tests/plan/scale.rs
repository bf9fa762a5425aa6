//! Each of these would overflow the small stack, or never end, if a pass recursed or repeated itself.

use kindling_plan::ExplainMode;

use super::*;

fn plan_on_a_small_stack(plan: &Plan) -> Stages {
    let work = || {
        let stages = planned(plan);
        assert!(stages.explain(ExplainMode::Extended, &SqlConf::default()).contains("Range"));
        stages
    };
    std::thread::scope(|scope| {
        std::thread::Builder::new().stack_size(512 << 10).spawn_scoped(scope, work).unwrap().join().unwrap()
    })
}

#[test]
fn a_thousand_steps_that_each_read_the_last_twice() {
    let deep = (0..1000)
        .fold(range("x", 10), |plan, _| select(plan.clone(), "x", call("+", [column(&plan, "x"), column(&plan, "x")])));
    let filtered = deep.clone().then(Operator::Filter(call(">", [column(&deep, "x"), long(0)])));
    let physical = plan_on_a_small_stack(&filtered).physical;
    let size: usize = physical.nodes().flat_map(|node| node.op.expressions()).map(|expr| expr.nodes().count()).sum();
    assert!(size < 5000, "{size}");
}

#[test]
fn merged_projections_stay_shallow() {
    let deep =
        (0..1000).fold(range("x", 10), |plan, _| select(plan.clone(), "x", call("+", [column(&plan, "x"), long(1)])));
    let nodes = plan_on_a_small_stack(&deep).physical.nodes().count();
    assert!((10..100).contains(&nodes), "{nodes}");
}

#[test]
fn a_thousand_filters_become_one() {
    let deep = (0..1000).fold(range("x", 10), |plan, step| {
        plan.clone().then(Operator::Filter(call(">", [column(&plan, "x"), long(-step)])))
    });
    assert_eq!(plan_on_a_small_stack(&deep).physical.nodes().count(), 2);
}

#[test]
fn unions_in_a_loop_become_one() {
    let all = (0..999).fold(range("x", 1), |plan, _| {
        Plan::new(Operator::Union, vec![plan, range("x", 1)], vec![Attribute::fresh("x", DataType::Long, false)])
    });
    assert_eq!(plan_on_a_small_stack(&all).physical.inputs.len(), 1000);
}

#[test]
fn ten_thousand_columns_are_pruned() {
    let ids = range("id", 10);
    let exprs = (0..10_000).map(|at| (at, call("+", [column(&ids, "id"), long(at)])));
    let wide = ids.clone().project(exprs.map(|(at, expr)| (Attribute::of(format!("c{at}"), &expr), expr)));
    assert_eq!(plan_on_a_small_stack(&wide).physical.output.len(), 10_000);
    assert_eq!(operators(&select(wide.clone(), "x", column(&wide, "c77")))[0], "Project [(id + 77) AS x]");
}
