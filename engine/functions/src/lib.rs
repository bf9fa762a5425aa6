//! Spark's function table: type rules, display names and kernels.
//!
//! [`resolve`] turns a call as the user wrote it into a typed [`Expr`], by the function's row in the [`table`]. An
//! [`Evaluator`] then runs the row's kernel over record batches.

pub mod aggregate;
mod cast;
mod coercion;
mod collection;
mod datetime;
mod decimal;
mod errors;
pub mod eval;
mod explain;
mod expr;
mod extract;
pub mod hash;
pub mod order;
mod properties;
mod records;
mod scalar;
mod sketch;
mod string;
pub mod table;
mod variant;
pub mod window;

pub use cast::{can_cast, cast, coerce, display, store_assign};
pub use coercion::{common_type, is_up_cast, tightest_type};
pub use eval::{Evaluator, TaskContext};
pub use explain::literal_text;
pub use expr::*;
pub use extract::extract;
pub use kindling_types::random;
pub use table::{Function, FunctionKind, call, kind, lambda_parameters, resolve, table};

/// What a module of table rows needs.
pub(crate) mod prelude {
    pub use kindling_types::{DataType as T, Error, Exception, Field, Result, SqlConf, Value};

    pub use crate::eval::{Args, Row};
    pub use crate::table::{Call, Function, Param as P, scalar};
    pub use crate::{Expr, Op};
}
