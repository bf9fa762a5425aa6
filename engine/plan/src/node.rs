//! A plan is a tree of shared, immutable nodes.

use std::collections::HashSet;
use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use kindling_functions::{Attribute, Expr};
use serde::{Deserialize, Serialize};

use crate::{Join, JoinKind, Operator, Partitioning};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Plan(Arc<Node>);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Node {
    pub op: Operator,
    pub inputs: Vec<Plan>,
    /// A projection may list one column twice; otherwise ids are distinct, within a node and across a join.
    pub output: Arc<[Attribute]>,
    #[serde(skip)]
    pub(crate) fingerprint: OnceLock<u64>,
}

impl Deref for Plan {
    type Target = Node;

    fn deref(&self) -> &Node {
        &self.0
    }
}

impl Plan {
    pub fn new(op: Operator, inputs: Vec<Plan>, output: impl Into<Arc<[Attribute]>>) -> Plan {
        Plan(Arc::new(Node { op, inputs, output: output.into(), fingerprint: OnceLock::new() }))
    }

    /// Puts an operator that keeps the columns on top.
    pub fn then(self, op: Operator) -> Plan {
        let output = self.output.clone();
        Plan::new(op, vec![self], output)
    }

    /// Puts an operator that appends columns on top.
    pub fn appending(self, op: Operator, columns: impl IntoIterator<Item = Attribute>) -> Plan {
        let output: Vec<_> = self.output.iter().cloned().chain(columns).collect();
        Plan::new(op, vec![self], output)
    }

    pub fn project(self, columns: impl IntoIterator<Item = (Attribute, Expr)>) -> Plan {
        let (output, exprs): (Vec<_>, Vec<_>) = columns.into_iter().unzip();
        Plan::new(Operator::Project(exprs), vec![self], output)
    }

    pub fn select(self, columns: impl IntoIterator<Item = Attribute>) -> Plan {
        self.project(columns.into_iter().map(|column| (column.clone(), column.to_expr())))
    }

    pub fn with_inputs(&self, inputs: Vec<Plan>) -> Plan {
        if inputs.iter().map(Plan::address).eq(self.inputs.iter().map(Plan::address)) {
            return self.clone();
        }
        Plan::new(self.op.clone(), inputs, self.output.clone())
    }

    /// Tells this very node from all others, for as long as it lives.
    pub fn address(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }

    /// This node and all below it, parents first.
    pub fn nodes(&self) -> impl Iterator<Item = &Plan> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let node = pending.pop()?;
            pending.extend(node.inputs.iter().rev());
            Some(node)
        })
    }

    pub fn column_ids(&self) -> HashSet<kindling_functions::ColumnId> {
        self.output.iter().map(|column| column.id).collect()
    }
}

impl Join {
    pub fn new(kind: JoinKind, condition: Option<Expr>) -> Box<Join> {
        Box::new(Join { kind, keys: vec![], condition, strategy: None, hints: [None; 2] })
    }
}

impl JoinKind {
    /// The columns that a join of this kind outputs, apart from an existence join's mark.
    pub fn output(self, left: &[Attribute], right: &[Attribute]) -> Vec<Attribute> {
        let side = |columns: &[Attribute], padded: bool| -> Vec<Attribute> {
            columns.iter().map(|column| Attribute { nullable: column.nullable || padded, ..column.clone() }).collect()
        };
        let mut output = side(left, matches!(self, JoinKind::RightOuter | JoinKind::FullOuter));
        match self {
            JoinKind::Inner | JoinKind::Cross | JoinKind::RightOuter => output.extend(side(right, false)),
            JoinKind::LeftOuter | JoinKind::FullOuter | JoinKind::LeftSingle => output.extend(side(right, true)),
            JoinKind::LeftSemi | JoinKind::LeftAnti | JoinKind::NullAwareAnti | JoinKind::Existence => {}
        }
        output
    }
}

impl Partitioning {
    pub fn count(&self) -> u32 {
        match self {
            Partitioning::Single => 1,
            Partitioning::RoundRobin(count)
            | Partitioning::Hash(_, count)
            | Partitioning::Range(_, count)
            | Partitioning::Direct(_, count) => *count,
        }
    }
}
