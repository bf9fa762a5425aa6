//! Logical and physical plans: the optimiser, the planner and explain.
//!
//! The resolver's plan goes through [`optimize`] and then [`physical`]; [`Stages`] keeps all three for `explain`.

mod build;
mod estimate;
mod explain;
mod expressions;
mod identity;
mod node;
mod operator;
mod optimizer;
mod physical;
mod scalar;
mod size;
mod walk;

pub use explain::{ExplainMode, Stages, logical_view, operator_ids, view};
pub use node::{Node, Plan};
pub use operator::*;
pub use optimizer::optimize;
pub use physical::{physical, physical_for_storage};
