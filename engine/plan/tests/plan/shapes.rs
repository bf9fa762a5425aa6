use kindling_plan::ExplainMode;

use super::*;

#[test]
fn a_filter_on_one_side_of_an_equality_reaches_the_other() {
    let (a, b) = (range("a", 100), range("b", 10));
    let joined = join(&a, &b, JoinKind::LeftOuter, Some(call("=", [column(&a, "a"), column(&b, "b")])));
    let lines = operators(&joined.clone().then(Operator::Filter(call(">", [column(&joined, "b"), long(5)]))));
    assert_eq!(lines[0], "BroadcastHashJoin [a], [b], Inner, BuildRight, false, false");
    assert_eq!(lines[1], "Filter (a > 5)");
    assert_eq!(lines[4], "Filter (b > 5)");
}

#[test]
fn joins_are_reordered_to_avoid_a_product() {
    let (a, b, c) = (range("a", 100), range("b", 100), range("c", 100));
    let all = join(&join(&a, &b, JoinKind::Inner, None), &c, JoinKind::Inner, None);
    let tie = |name: &str| call("=", [column(&all, name), column(&all, "c")]);
    let names = names(&all.clone().then(Operator::Filter(call("and", [tie("a"), tie("b")]))));
    assert_eq!(names.iter().filter(|name| *name == "BroadcastHashJoin").count(), 2);
}

#[test]
fn a_costly_or_random_column_is_computed_once() {
    let ids = range("id", 10);
    for expr in [call("*", [column(&ids, "id"), long(3)]), call("rand", [long(1)])] {
        let inner = select(ids.clone(), "x", expr);
        let outer = select(inner.clone(), "y", call("+", [column(&inner, "x"), column(&inner, "x")]));
        assert_eq!(operators(&outer)[0], "Project [(x + x) AS y]");
    }
}

#[test]
fn a_failing_constant_waits_for_a_row() {
    let plan = select(range("id", 0), "x", call("+", [long(i64::MAX), call("+", [long(1), long(1)])]));
    assert_eq!(operators(&plan)[0], format!("Project [({} + 2) AS x]", i64::MAX));
}

#[test]
fn cost_mode_gives_sparks_sizes() {
    let text = planned(&range("id", 1000)).explain(ExplainMode::Cost, &SqlConf::default());
    assert!(text.contains("splits=Some(2)), Statistics(sizeInBytes=7.8 KiB, rowCount=1.00E+3)\n"), "{text}");
}
