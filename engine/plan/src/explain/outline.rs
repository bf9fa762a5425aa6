//! A plan as the list of operators that are shown, and that list as an indented tree.

use std::collections::HashMap;

use kindling_types::SqlConf;

use super::label::{Label, Lists};
use super::{logical, physical};
use crate::{Operator, Plan, size};

/// One operator as it is shown, which may be several nodes of the plan.
pub(super) struct Shown<'a> {
    /// From the top down.
    pub parts: Vec<&'a Plan>,
    /// The node that this is an input of.
    pub reader: Option<&'a Plan>,
    /// Positions in the list.
    inputs: Vec<usize>,
}

/// Parents first. `parts` gives the nodes that are shown as one with a node; a cache's source is shown below it.
pub(super) fn shown<'a>(root: &'a Plan, parts: fn(&'a Plan) -> Vec<&'a Plan>) -> Vec<Shown<'a>> {
    let mut list: Vec<Shown> = vec![];
    let mut pending = vec![(root, None)];
    while let Some((node, parent)) = pending.pop() {
        let at = list.len();
        let reader = parent.and_then(|parent: usize| {
            list[parent].inputs.push(at);
            list[parent].parts.last().copied()
        });
        let parts = parts(node);
        let lowest = parts[parts.len() - 1];
        let source = if let Operator::Cached(cached) = &lowest.op { cached.source.as_ref() } else { None };
        pending.extend(lowest.inputs.iter().chain(source).rev().map(|input| (input, Some(at))));
        list.push(Shown { parts, reader, inputs: vec![] });
    }
    list
}

pub(super) struct Line<'a> {
    pub node: &'a Plan,
    pub label: Label,
    pub inputs: Vec<usize>,
    pub pipeline: Option<u32>,
}

pub(super) struct Outline<'a> {
    /// Parents first.
    pub lines: Vec<Line<'a>>,
    is_physical: bool,
    lists: Lists,
}

impl<'a> Outline<'a> {
    pub fn logical(plan: &'a Plan, with_sizes: bool, lists: Lists) -> Outline<'a> {
        let mut sizes = HashMap::new();
        if with_sizes {
            plan.fold(|node, inputs: Vec<f64>| {
                sizes.entry(node.address()).or_insert(size::estimate(node, &inputs)).bytes
            });
        }
        let mut lines: Vec<_> = vec![];
        let mut physical_until = 0;
        let shown = shown(plan, logical::parts);
        for (at, operator) in shown.iter().enumerate() {
            let node = operator.parts[0];
            // What fills a cache is a physical plan.
            let mut label = if at < physical_until {
                physical::label(operator, at, lists)
            } else {
                logical::label(&operator.parts, lists)
            };
            if matches!(node.op, Operator::Cached(_)) {
                let last = std::iter::successors(Some(at), |at| shown[*at].inputs.last().copied()).last();
                physical_until = physical_until.max(last.unwrap_or(at) + 1);
            }
            if let Some(size) = sizes.get(&node.address()) {
                label.line += &logical::statistics(size);
            }
            lines.push(Line { node, label, inputs: operator.inputs.clone(), pipeline: None });
        }
        Outline { lines, is_physical: false, lists }
    }

    pub fn physical(plan: &'a Plan, lists: Lists) -> Outline<'a> {
        let shown = shown(plan, physical::parts);
        let line = |(at, operator): (usize, &Shown<'a>)| Line {
            node: operator.parts[0],
            label: physical::label(operator, at, lists),
            inputs: operator.inputs.clone(),
            pipeline: None,
        };
        let mut outline = Outline { lines: shown.iter().enumerate().map(line).collect(), is_physical: true, lists };
        outline.number_pipelines(&shown);
        outline
    }

    /// A pipeline's number is given when its top operator is reached, going up from the leaves.
    fn number_pipelines(&mut self, shown: &[Shown]) {
        let fused: Vec<bool> = shown.iter().map(|operator| physical::is_pipelined(&operator.parts)).collect();
        let mut top: Vec<usize> = (0..shown.len()).collect();
        for (at, operator) in shown.iter().enumerate().filter(|(at, _)| fused[*at]) {
            let whole_inputs = physical::ends_pipelines(operator.parts[0]);
            operator
                .inputs
                .iter()
                .filter(|input| fused[**input] && !whole_inputs)
                .for_each(|input| top[*input] = top[at]);
        }
        let tops = self.inputs_first().into_iter().filter(|at| fused[*at] && top[*at] == *at);
        let numbers: HashMap<usize, u32> = tops.zip(1..).collect();
        for (line, top) in self.lines.iter_mut().zip(top) {
            line.pipeline = numbers.get(&top).copied();
        }
    }

    /// Puts `AdaptiveSparkPlan` over a plan that shuffles. Spark shows no pipelines under it.
    pub fn adaptive(mut self, conf: &SqlConf) -> Outline<'a> {
        let shuffles = |line: &Line| {
            matches!(line.node.op, Operator::Exchange { .. } | Operator::Broadcast)
                || physical::needs_partitioning(line)
        };
        let adapts = conf.flag("spark.sql.adaptive.enabled", true) && self.lines.iter().any(shuffles);
        if adapts || !conf.flag("spark.sql.codegen.wholeStage", true) {
            self.lines.iter_mut().for_each(|line| line.pipeline = None);
        }
        if !adapts {
            return self;
        }
        self.lines.iter_mut().flat_map(|line| &mut line.inputs).for_each(|input| *input += 1);
        let node = self.lines[0].node;
        let label = Label::new("AdaptiveSparkPlan", "isFinalPlan=false")
            .list("Output", node.output.len(), self.lists.of_items(&node.output))
            .detail("Arguments", "isFinalPlan=false");
        self.lines.insert(0, Line { node, label, inputs: vec![1], pipeline: None });
        self
    }

    /// Positions of the lines, each after its inputs.
    pub fn inputs_first(&self) -> Vec<usize> {
        let (mut order, mut pending) = (vec![], vec![0]);
        while let Some(at) = pending.pop() {
            order.push(at);
            pending.extend(&self.lines[at].inputs);
        }
        order.reverse();
        order
    }

    pub fn text(&self) -> String {
        self.tree(|_, line| match line.pipeline {
            Some(id) => format!("*({id}) {}", line.label.line),
            None => line.label.line.clone(),
        })
    }

    pub fn tree(&self, write: impl Fn(usize, &Line) -> String) -> String {
        let mut text = String::new();
        let mut pending = vec![(0, String::new(), "")];
        while let Some((at, mut indent, branch)) = pending.pop() {
            let line = &self.lines[at];
            text.extend([&indent, branch, &write(at, line), "\n"]);
            indent += match branch {
                "" => "",
                ":- " => ":  ",
                _ => "   ",
            };
            if let (Operator::Cached(cached), false) =
                (&line.node.op, line.inputs.is_empty() || line.label.name == "AdaptiveSparkPlan")
            {
                indent += "   ";
                if let (Some(relation), true) = (logical::cached_relation(cached, self.lists), self.is_physical) {
                    text.extend([&indent, "+- ", &relation.line, "\n"]);
                    indent += "      ";
                }
            }
            let branches = ["+- "].into_iter().chain(std::iter::repeat(":- "));
            pending
                .extend(line.inputs.iter().rev().zip(branches).map(|(input, branch)| (*input, indent.clone(), branch)));
        }
        text
    }
}
