use kindling_notebook::plan::{Change, Rect, diff, layout, scan_filters, skew, without_ids};
use kindling_report::{Operator, PlanView};
use rand::Rng;

use crate::seeded;

/// Each line is an operator's name and summary, and takes the next as its input.
fn chain(lines: &[&str]) -> PlanView {
    let operator = |(line, id): (&&str, u32)| {
        let (name, summary) = line.split_once(' ').unwrap_or((line, ""));
        let inputs = Vec::from_iter(Some(id + 1).filter(|next| (*next as usize) < lines.len()));
        Operator { name: name.into(), summary: summary.into(), inputs, ..Operator::default() }
    };
    PlanView { operators: lines.iter().zip(0..).map(operator).collect(), ..PlanView::default() }
}

fn overlap(a: &Rect, b: &Rect) -> bool {
    a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height
}

#[test]
fn nothing_overlaps_and_rows_flow_down() {
    let mut random = seeded(5);
    for _ in 0..30 {
        let mut operators = vec![Operator { stage: Some(0), ..Operator::default() }];
        for id in 1..300u32 {
            let parent = random.random_range(id.saturating_sub(4)..id) as usize;
            operators[parent].inputs.push(id);
            let stage = if random.random_bool(0.3) { Some(id) } else { operators[parent].stage };
            operators.push(Operator { stage, pipeline: Some(random.random_range(40..120)), ..Operator::default() });
        }
        let drawn = layout(&operators, |operator| operator.pipeline.unwrap_or(50).into());
        let nodes: Vec<_> = drawn.nodes.iter().map(|node| node.unwrap()).collect();
        let stages: Vec<_> = drawn.stages.iter().map(|(_, rect)| *rect).collect();
        for rects in [&nodes, &stages] {
            assert!(rects.iter().enumerate().all(|(at, a)| rects[..at].iter().all(|b| !overlap(a, b))));
            assert!(
                rects.iter().all(|rect| rect.x + rect.width <= drawn.width && rect.y + rect.height <= drawn.height)
            );
        }
        assert_eq!(drawn.edges.len(), 299);
        assert!(drawn.edges.iter().all(|edge| edge.from.1 < edge.to.1));
        for (operator, node) in operators.iter().zip(&nodes) {
            assert!(drawn.stages.iter().any(|(stage, rect)| Some(*stage) == operator.stage && overlap(rect, node)));
        }
    }
}

#[test]
fn deep_and_malformed_plans_are_drawn() {
    assert_eq!(layout(&chain(&["Project"; 20_000]).operators, |_| 10.0).edges.len(), 19_999);
    let looped = [
        Operator { inputs: vec![0, 9, 1], ..Operator::default() },
        Operator { inputs: vec![0], ..Operator::default() },
    ];
    assert_eq!(layout(&looped, |_| 10.0).edges.len(), 1);
    assert_eq!(layout(&[], |_| 10.0).nodes, []);
}

#[test]
fn differences_are_marked_and_ids_ignored() {
    let before = chain(&["Project [a#1L]", "Filter udf#2", "BatchEvalPython f", "Scan t"]);
    let after = chain(&["Project [a#7L]", "Filter a#7L > 1", "Scan t"]);
    let [old, new] = diff(&before, &after);
    assert_eq!(old, [Change::Same, Change::Changed, Change::Only, Change::Same]);
    assert_eq!(new, [Change::Same, Change::Changed, Change::Same]);
}

#[test]
fn ids_are_dropped_from_text() {
    assert_eq!(without_ids("hashpartitioning(a#1L, #b#22, 4), [plan_id=7]"), "hashpartitioning(a, #b, 4)");
}

#[test]
fn only_filters_that_exist_are_listed() {
    let details = vec![("PushedFilters".into(), "[IsNotNull(a)]".into()), ("PartitionFilters".into(), "[]".into())];
    assert_eq!(scan_filters(&Operator { details, ..Operator::default() }), [("pushed", "IsNotNull(a)".into())]);
}

#[test]
fn skew_needs_many_rows_in_one_partition() {
    assert_eq!(skew(&[9_000, 1_000, 1_000]), Some(9.0));
    assert_eq!([skew(&[1_100, 1_000]), skew(&[9, 0, 0]), skew(&[9_000]), skew(&[])], [None; 4]);
}
