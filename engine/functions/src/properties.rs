//! What the optimiser asks of expressions.

use kindling_types::{DataType, Result, SqlConf, Value};

use crate::eval::{Node, Scope};
use crate::table::find;
use crate::{Expr, Op};

impl Expr {
    /// The value, if it is the same for every row.
    pub fn constant(&self, conf: &SqlConf) -> Result<Option<Value>> {
        if let Some(value) = self.as_literal() {
            return Ok(Some(value.clone()));
        }
        if !self.is_foldable() {
            return Ok(None);
        }
        Ok(Some(Node::bind(self, &[], &mut Vec::new())?.evaluate(&Scope::new(&[], 1, conf, 0))?.value(0)))
    }

    pub fn is_deterministic(&self) -> bool {
        self.nodes().all(|node| match &node.op {
            Op::Call(name) | Op::Generator(name) => find(name).is_some_and(|function| function.deterministic),
            Op::Python(function) => function.deterministic,
            _ => true,
        })
    }

    /// Whether this can be computed without any row.
    pub fn is_foldable(&self) -> bool {
        let is_scalar = |node: &Expr| {
            matches!(
                node.op,
                Op::Literal(_) | Op::Cast(_) | Op::Field(_) | Op::Call(_) | Op::Lambda(_) | Op::Column(..)
            )
        };
        !matches!(self.op, Op::Lambda(_))
            && self.columns().next().is_none()
            && self.nodes().all(is_scalar)
            && self.is_deterministic()
    }

    /// Whether this node is null when any of its arguments is.
    pub fn is_null_intolerant(&self) -> bool {
        match &self.op {
            Op::Cast(_) | Op::Field(_) => true,
            Op::Call(name) => find(name).is_some_and(|function| function.strict),
            _ => false,
        }
    }

    /// Whether this is a generator such as `explode_outer`, which keeps the rows that yield nothing.
    pub fn is_outer_generator(&self) -> bool {
        matches!(&self.op, Op::Generator(name) if name.ends_with("_outer"))
    }

    /// The conditions that are joined by `AND`, from left to right.
    pub fn conjuncts(&self) -> Vec<&Expr> {
        let (mut found, mut pending) = (Vec::new(), vec![self]);
        while let Some(condition) = pending.pop() {
            match condition.as_call() {
                Some(("and", parts)) => pending.extend(parts.iter().rev()),
                _ => found.push(condition),
            }
        }
        found
    }

    /// Joins conditions with `AND`.
    pub fn all(conditions: impl IntoIterator<Item = Expr>) -> Option<Expr> {
        join("and", conditions.into_iter().collect())
    }

    /// Joins conditions with `OR`.
    pub fn any(conditions: impl IntoIterator<Item = Expr>) -> Option<Expr> {
        join("or", conditions.into_iter().collect())
    }
}

fn join(operator: &str, mut conditions: Vec<Expr>) -> Option<Expr> {
    // A short chain nests to the left, as Spark prints it; a long one is balanced, to spare the stack.
    const LONGEST_CHAIN: usize = 16;
    if conditions.len() > LONGEST_CHAIN {
        let right = conditions.split_off(conditions.len() / 2);
        conditions = join(operator, conditions).into_iter().chain(join(operator, right)).collect();
    }
    conditions.into_iter().reduce(|left, right| {
        let nullable = left.nullable || right.nullable;
        Expr::new(Op::Call(operator.into()), vec![left, right], DataType::Boolean, nullable)
    })
}
