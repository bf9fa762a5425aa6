//! Plans as text, in Spark's layout and vocabulary, and as data for the page.

mod label;
mod logical;
mod outline;
mod physical;

use std::collections::HashMap;
use std::fmt::Write;

use itertools::Itertools;
use kindling_report::{self as report, PlanView};
use kindling_types::{Result, SqlConf};

use self::label::Lists;
use self::outline::{Line, Outline};
use crate::{Plan, optimize};

/// A query at each step of planning.
#[derive(Clone, Debug)]
pub struct Stages {
    pub analyzed: Plan,
    pub optimized: Plan,
    pub physical: Plan,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExplainMode {
    Simple,
    Extended,
    Codegen,
    Cost,
    Formatted,
}

impl Stages {
    pub fn new(analyzed: Plan, conf: &SqlConf) -> Result<Stages> {
        let optimized = optimize(&analyzed, conf)?;
        let physical = crate::physical(&optimized, conf)?;
        Ok(Stages { analyzed, optimized, physical })
    }

    pub fn explain(&self, mode: ExplainMode, conf: &SqlConf) -> String {
        let lists = Lists::of(conf);
        let logical = |plan: &Plan, sizes: bool| Outline::logical(plan, sizes, lists).text();
        let physical = || Outline::physical(&self.physical, lists).adaptive(conf);
        match mode {
            ExplainMode::Simple => format!("== Physical Plan ==\n{}\n", physical().text()),
            ExplainMode::Extended => {
                let schema =
                    lists.join(self.analyzed.output.iter(), |column| format!("{}: {}", column.name, column.data_type));
                // Names are resolved while the query is read, so there is no earlier plan to show as parsed.
                let analyzed = logical(&self.analyzed, false);
                format!(
                    "== Parsed Logical Plan ==\n{analyzed}\n== Analyzed Logical Plan ==\n{schema}\n{analyzed}\n\
                     == Optimized Logical Plan ==\n{}\n== Physical Plan ==\n{}",
                    logical(&self.optimized, false),
                    physical().text()
                )
            }
            ExplainMode::Cost => {
                format!(
                    "== Optimized Logical Plan ==\n{}\n== Physical Plan ==\n{}\n",
                    logical(&self.optimized, true),
                    physical().text()
                )
            }
            ExplainMode::Formatted => formatted(&Outline::physical(&self.physical, Lists::WHOLE).adaptive(conf)),
            ExplainMode::Codegen => format!(
                "Kindling generates no code: the operators that share a *(n) mark run as one pipeline over Arrow batches.\n\n{}",
                Outline::physical(&self.physical, lists).text()
            ),
        }
    }
}

fn formatted(outline: &Outline) -> String {
    let order = outline.inputs_first();
    let numbers: HashMap<usize, usize> = order.iter().copied().zip(1..).collect();
    let mut text = String::from("== Physical Plan ==\n");
    text += &outline.tree(|at, line| {
        let star = if line.pipeline.is_some() { "* " } else { "" };
        format!("{star}{}{} ({})", line.label.name, line.label.variant, numbers[&at])
    });
    text += "\n\n";
    for (at, number) in order.into_iter().zip(1..) {
        let Line { label, pipeline, .. } = &outline.lines[at];
        let pipeline = pipeline.map(|id| format!(" [codegen id : {id}]")).unwrap_or_default();
        let details = label.details.iter().map(|detail| format!("{detail}\n")).join("");
        let _ = write!(text, "({number}) {}{pipeline}\n{details}\n", label.name);
    }
    text
}

/// A physical plan for the page. Its operators' ids are those of [`operator_ids`].
pub fn view(physical: &Plan, conf: &SqlConf) -> PlanView {
    let outline = Outline::physical(physical, Lists::of(conf));
    PlanView { operators: operators(&outline), text: outline.adaptive(conf).text() }
}

pub fn logical_view(plan: &Plan) -> PlanView {
    let outline = Outline::logical(plan, false, Lists::DEFAULT);
    PlanView { operators: operators(&outline), text: outline.text() }
}

/// For each node's [`Plan::address`], the operator of the [`view`] that it is, or is part of.
pub fn operator_ids(physical: &Plan, _conf: &SqlConf) -> HashMap<usize, u32> {
    let mut ids = HashMap::new();
    for (shown, id) in outline::shown(physical, physical::parts).into_iter().zip(0..) {
        for node in shown.parts {
            ids.entry(node.address()).or_insert(id);
        }
    }
    ids
}

fn operators(outline: &Outline) -> Vec<report::Operator> {
    /// The page lists no more of an operator's columns than this.
    const MAX_COLUMNS: usize = 200;
    let operator = |line: &Line| report::Operator {
        name: line.label.name.trim_end().to_owned(),
        summary: line.label.summary().to_owned(),
        details: line.label.details.iter().map(|detail| (detail.name.to_owned(), detail.value.clone())).collect(),
        inputs: line.inputs.iter().map(|input| *input as u32).collect(),
        columns: line.node.output.iter().take(MAX_COLUMNS).map(|column| column.name.to_string()).collect(),
        pruned_columns: physical::pruned_columns(line.node),
        pipeline: line.pipeline,
        fingerprint: format!("{:016x}", line.node.fingerprint()),
        stage: None,
        metrics: None,
    };
    outline.lines.iter().map(operator).collect()
}
