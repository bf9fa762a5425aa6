//! Logical and physical plans: the optimiser, the planner and explain.

mod expressions;
mod identity;
mod node;
mod operator;
mod walk;

pub use node::{Node, Plan};
pub use operator::*;
