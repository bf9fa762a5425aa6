//! Functions that have meaning only over a window.

use std::sync::Arc;

use datafusion_expr::WindowUDF;
use kindling_types::{Result, SqlConf};

use crate::{Expr, Function};

/// Makes what runs a resolved `Op::WindowFunction`.
pub type Implementation = fn(&Expr, &SqlConf) -> Result<Arc<WindowUDF>>;

pub(crate) fn functions() -> Vec<Function> {
    vec![]
}
