use kindling_protocol::Output;
use kindling_report::Run;
use serde::Deserialize;

use crate::Shared;
use crate::advice::Finding;

const KEPT_RUNS: usize = 60;
const KEPT_COMPARISONS: usize = 4;
const KEPT_FINDINGS: usize = 100;

/// What the panels beside the notebook show.
#[derive(Clone, Debug, Default)]
pub struct Insights {
    /// The latest last.
    pub runs: Vec<Shared<Recorded>>,
    pub selected: Option<Shared<Recorded>>,
    pub pinned: Option<Shared<Recorded>>,
    /// The latest last, each with the cell that made it.
    pub comparisons: Vec<(String, Shared<Output>)>,
    pub findings: Vec<Shared<Finding>>,
}

/// An action, and where it came from.
#[derive(Debug)]
pub struct Recorded {
    pub number: u32,
    pub cell: String,
    pub line: Option<u32>,
    /// Matches [`super::CellResult::execution`] until the cell runs again.
    pub execution: u32,
    pub run: Run,
}

impl Insights {
    pub(super) fn add_run(&mut self, cell: String, line: Option<u32>, execution: u32, run: Run) {
        let number = self.runs.last().map_or(1, |last| last.number + 1);
        let recorded = Shared::new(Recorded { number, cell, line, execution, run });
        self.selected = Some(recorded.clone());
        push_bounded(&mut self.runs, recorded, KEPT_RUNS);
    }

    pub(super) fn add_comparison(&mut self, cell: &str, comparison: Output) {
        push_bounded(&mut self.comparisons, (cell.to_owned(), Shared::new(comparison)), KEPT_COMPARISONS);
    }

    pub(super) fn add_findings(&mut self, findings: &serde_json::Value) {
        for new in Vec::<Finding>::deserialize(findings).unwrap_or_default() {
            self.findings.retain(|old| (&old.cell, old.line, &old.rule) != (&new.cell, new.line, &new.rule));
            push_bounded(&mut self.findings, Shared::new(new), KEPT_FINDINGS);
        }
    }

    /// The cell is about to run again.
    pub(super) fn forget_cell(&mut self, cell: &str) {
        self.findings.retain(|finding| finding.cell != cell);
        self.comparisons.retain(|(maker, _)| maker != cell);
    }
}

fn push_bounded<T>(items: &mut Vec<T>, item: T, bound: usize) {
    items.push(item);
    items.drain(..items.len().saturating_sub(bound));
}
