//! Reading, laying out and comparing the plans of a run.

mod diff;
mod layout;

pub use diff::{Change, diff};
use kindling_report::Operator;
pub use layout::{Edge, Layout, NODE_WIDTH, Rect, layout};

/// What makes an operator stand out in the graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Python,
    Exchange,
    Source,
    Other,
}

pub fn role(operator: &Operator) -> Role {
    let has = |words: &[&str]| words.iter().any(|word| operator.name.contains(word));
    if has(&["Python", "Pandas", "InArrow"]) {
        Role::Python
    } else if has(&["Exchange"]) {
        Role::Exchange
    } else if operator.inputs.is_empty() {
        Role::Source
    } else {
        Role::Other
    }
}

/// Drops expression ids, which differ from run to run: `id#12L` becomes `id`.
pub fn without_ids(text: &str) -> String {
    let mut parts = text.split('#');
    let mut result = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let rest = part.trim_start_matches(|c: char| c.is_ascii_digit());
        if rest.len() == part.len() {
            result.push('#');
            result.push_str(part);
        } else {
            result.push_str(rest.strip_prefix('L').unwrap_or(rest));
        }
    }
    match result.split_once(", [plan_id=") {
        Some((before, _)) => before.to_owned(),
        None => result,
    }
}

/// The filters that a scan applies itself, by their label in `explain()`.
pub fn scan_filters(operator: &Operator) -> Vec<(&str, String)> {
    let labels = [("PushedFilters", "pushed"), ("PartitionFilters", "partitions")];
    let filters = operator.details.iter().filter_map(|(name, value)| {
        let (_, label) = labels.iter().find(|(key, _)| key == name)?;
        let list = value.strip_prefix('[').and_then(|list| list.strip_suffix(']')).unwrap_or(value);
        (!list.is_empty()).then(|| (*label, without_ids(list)))
    });
    filters.collect()
}

/// The largest partition's rows over the mean of the others', if there are enough rows for that to matter.
pub fn skew(partition_rows: &[u64]) -> Option<f64> {
    let largest = *partition_rows.iter().max()? as f64;
    let others = partition_rows.iter().map(|rows| *rows as f64).sum::<f64>() - largest;
    let factor = largest / (others / (partition_rows.len() - 1) as f64).max(1.0);
    (partition_rows.len() > 1 && largest >= 1000.0 && factor >= 3.0).then_some(factor)
}
