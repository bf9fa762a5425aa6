//! Spark's function table: type rules, display names and kernels.

mod expr;

pub use expr::*;
