//! Evaluates expressions over record batches.

mod args;
mod build;
mod column;
mod lists;
mod node;
mod scope;
mod view;

use std::sync::Arc;

pub use args::{Args, Memo, Row};
use arrow::array::{ArrayRef, AsArray, ListArray, RecordBatch};
pub(crate) use build::collect_text_inline;
pub use build::{collect, collect_text, from_words, with_nulls};
pub use column::Column;
use kindling_types::{Error, Result, SqlConf};
pub use lists::Lists;
pub(crate) use node::Node;
pub(crate) use scope::Scope;
pub use view::View;

use crate::{Attribute, Expr};

#[derive(Clone, Debug)]
pub struct TaskContext {
    pub conf: Arc<SqlConf>,
    pub partition: u32,
}

/// An expression bound to its input columns. It holds one partition's state, such as that of `rand`.
pub struct Evaluator {
    root: Node,
    context: TaskContext,
}

impl Evaluator {
    pub fn new(expr: &Expr, input: &[Attribute], context: &TaskContext) -> Result<Self> {
        Ok(Evaluator { root: Node::bind(expr, input, &mut Vec::new())?, context: context.clone() })
    }

    pub fn evaluate(&self, batch: &RecordBatch) -> Result<ArrayRef> {
        let scope = Scope::new(batch.columns(), batch.num_rows(), &self.context.conf, self.context.partition);
        self.root.evaluate(&scope)?.expand(batch.num_rows())
    }

    /// For a generator: the structs that each row yields. A null list yields none.
    pub fn generate(&self, batch: &RecordBatch) -> Result<ListArray> {
        self.evaluate(batch)?.as_list_opt().cloned().ok_or_else(|| Error::internal("not a generator"))
    }
}

impl std::fmt::Debug for Evaluator {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Evaluator({})", self.root.data_type)
    }
}
