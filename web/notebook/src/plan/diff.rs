use kindling_report::{Operator, PlanView};
use similar::{Algorithm, DiffOp, capture_diff_slices};

use super::{scan_filters, without_ids};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    Same,
    /// The other plan has this operator here too, with other expressions, columns or filters.
    Changed,
    /// The other plan lacks it.
    Only,
}

/// A mark for each operator of either plan.
pub fn diff(before: &PlanView, after: &PlanView) -> [Vec<Change>; 2] {
    let plans = [&before.operators, &after.operators];
    let mut marks = plans.map(|operators| vec![Change::Only; operators.len()]);
    let [old, new] = plans.map(|operators| operators.iter().map(description).collect::<Vec<_>>());
    // Equal operators anchor the alignment. Between them, an equal name is enough to pair two.
    for span in capture_diff_slices(Algorithm::Myers, &old, &new) {
        let ranges = [span.old_range(), span.new_range()];
        if let DiffOp::Equal { .. } = span {
            marks[0][ranges[0].clone()].fill(Change::Same);
            marks[1][ranges[1].clone()].fill(Change::Same);
            continue;
        }
        let [old_names, new_names] = [0, 1].map(|side| {
            plans[side][ranges[side].clone()].iter().map(|operator| operator.name.clone()).collect::<Vec<_>>()
        });
        for inner in capture_diff_slices(Algorithm::Myers, &old_names, &new_names) {
            if let DiffOp::Equal { old_index, new_index, len } = inner {
                marks[0][ranges[0].start + old_index..][..len].fill(Change::Changed);
                marks[1][ranges[1].start + new_index..][..len].fill(Change::Changed);
            }
        }
    }
    marks
}

fn description(operator: &Operator) -> String {
    let filters: String = scan_filters(operator).into_iter().map(|(_, filters)| filters).collect();
    format!("{} {} {filters}", operator.name, without_ids(&operator.summary))
}
