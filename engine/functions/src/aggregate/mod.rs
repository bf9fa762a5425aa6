//! Aggregate functions.

use std::sync::Arc;

use datafusion_expr::AggregateUDF;
use kindling_types::{Result, SqlConf};

use crate::{Expr, Function};

/// Makes what runs a resolved `Op::Aggregate`.
pub type Implementation = fn(&Expr, &SqlConf) -> Result<Arc<AggregateUDF>>;

pub(crate) fn functions() -> Vec<Function> {
    vec![]
}
