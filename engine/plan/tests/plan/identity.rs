use super::*;

fn query(bound: i64) -> Plan {
    let ids = range("id", 10);
    let doubled = with_column(ids.clone(), "twice", call("*", [column(&ids, "id"), long(2)]));
    count_by(&doubled.clone().then(Operator::Filter(call(">", [column(&doubled, "twice"), long(bound)]))), "id")
}

#[test]
fn a_renumbered_plan_has_new_ids_and_the_same_fingerprint() {
    let plan = query(3);
    let copy = plan.renumbered();
    assert!(plan.nodes().zip(copy.nodes()).all(|(a, b)| a.column_ids().is_disjoint(&b.column_ids())));
    assert_eq!(plan.fingerprint(), copy.fingerprint());
    assert_eq!(operators(&plan), operators(&copy));
}

#[test]
fn fingerprints_tell_constants_and_columns_apart() {
    assert_eq!(query(3).fingerprint(), query(3).fingerprint());
    assert_ne!(query(3).fingerprint(), query(4).fingerprint());
    let both = join(&range("id", 3), &range("id", 3), JoinKind::Cross, None);
    let pick = |at: usize| both.clone().select([both.output[at].clone()]).fingerprint();
    assert_ne!(pick(0), pick(1));
}

#[test]
fn every_physical_node_belongs_to_an_operator_of_the_view() {
    let conf = SqlConf::default();
    let grouped = query(3);
    let physical = planned(&select(grouped.clone(), "n", column(&grouped, "count"))).physical;
    let (ids, shown) = (kindling_plan::operator_ids(&physical, &conf), view(&physical, &conf).operators);
    let of_nodes: Vec<_> = physical.nodes().map(|node| shown[ids[&node.address()] as usize].name.as_str()).collect();
    assert_eq!(of_nodes, ["HashAggregate", "HashAggregate", "Filter", "Range"]);
}
