//! Traversals that keep their stack on the heap: a browser's call stack is too short for deep plans.

use std::convert::Infallible;

use crate::Plan;

/// One pass down a tree and back up.
///
/// `enter` turns an item into something to remember and the items below it. `leave` is given what was remembered
/// and the results of those items.
pub(crate) fn walk<Item, Kept, Out, E>(
    root: Item,
    mut enter: impl FnMut(Item) -> Result<(Kept, Vec<Item>), E>,
    mut leave: impl FnMut(Kept, Vec<Out>) -> Result<Out, E>,
) -> Result<Out, E> {
    let mut open = |item| enter(item).map(|(kept, below)| (kept, Vec::with_capacity(below.len()), below.into_iter()));
    let mut parents = Vec::new();
    let mut current = open(root)?;
    loop {
        if let Some(item) = current.2.next() {
            parents.push(std::mem::replace(&mut current, open(item)?));
            continue;
        }
        let result = leave(current.0, current.1)?;
        let Some(parent) = parents.pop() else { return Ok(result) };
        current = parent;
        current.1.push(result);
    }
}

impl Plan {
    /// Computes a result for each node from the results of its inputs.
    pub fn try_fold<'a, Out, E>(&'a self, step: impl FnMut(&'a Plan, Vec<Out>) -> Result<Out, E>) -> Result<Out, E> {
        walk(self, |node| Ok((node, node.inputs.iter().collect())), step)
    }

    pub fn fold<'a, Out>(&'a self, mut step: impl FnMut(&'a Plan, Vec<Out>) -> Out) -> Out {
        let Ok(result) = self.try_fold::<_, Infallible>(|node, inputs| Ok(step(node, inputs)));
        result
    }

    /// Rebuilds the plan from the leaves up.
    pub fn transform<E>(&self, mut change: impl FnMut(Plan) -> Result<Plan, E>) -> Result<Plan, E> {
        self.try_fold(|node, inputs| change(node.with_inputs(inputs)))
    }

    /// Rebuilds the plan from the top. Where `replace` gives a plan, nothing below that place is visited.
    pub fn replace<E>(&self, mut replace: impl FnMut(&Plan) -> Result<Option<Plan>, E>) -> Result<Plan, E> {
        walk(
            self,
            |node| {
                Ok(match replace(node)? {
                    Some(replacement) => ((replacement, true), vec![]),
                    None => ((node.clone(), false), node.inputs.iter().collect()),
                })
            },
            |(node, replaced), inputs| Ok(if replaced { node } else { node.with_inputs(inputs) }),
        )
    }
}
