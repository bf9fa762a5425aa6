//! Logical and physical plans: the optimiser, the planner and explain.

mod node;
mod operator;

pub use node::{Node, Plan};
pub use operator::*;
