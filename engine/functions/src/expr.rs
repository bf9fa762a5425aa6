//! Resolved expressions. Every child is in `args`, so one traversal serves all kinds.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use bytes::Bytes;
use kindling_types::{DataType, Field, Result, Value};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Expr {
    pub op: Op,
    pub args: Vec<Expr>,
    pub data_type: DataType,
    pub nullable: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Op {
    /// An input column or a lambda's parameter.
    Column(ColumnId, Arc<str>),
    Literal(Value),
    /// Converts the one argument to the expression's type.
    Cast(CastMode),
    /// A struct's field, by position.
    Field(usize),
    /// A scalar function or operator, by its name in the table.
    Call(Arc<str>),
    /// The one argument is the body.
    Lambda(Vec<Attribute>),
    /// The arguments are the function's, then the `WITHIN GROUP` keys, then the filter if there is one.
    Aggregate(AggregateCall),
    /// A function such as `rank` or `lag`, which has meaning only as the first argument of a `Window`.
    WindowFunction {
        name: Arc<str>,
        ignore_nulls: bool,
    },
    /// The arguments are the function, then the partition keys, then the sort keys.
    Window(Arc<WindowSpec>),
    /// A function that yields rows. Its type is a struct of the columns that it yields.
    Generator(Arc<str>),
    Python(Arc<PythonFunction>),
}

/// Identifies a column throughout a plan, whatever it is called.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ColumnId(pub u32);

/// A column that a plan node outputs.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Attribute {
    pub id: ColumnId,
    pub name: Arc<str>,
    pub data_type: DataType,
    pub nullable: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum CastMode {
    Ansi,
    Legacy,
    Try,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct AggregateCall {
    pub name: Arc<str>,
    pub distinct: bool,
    pub order: Vec<SortOrder>,
    pub filtered: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct SortOrder {
    pub descending: bool,
    pub nulls_first: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct SortKey {
    pub expr: Expr,
    pub order: SortOrder,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct WindowSpec {
    pub partition_keys: usize,
    pub order: Vec<SortOrder>,
    /// A `ROWS` frame, or else a `RANGE` frame.
    pub by_rows: bool,
    pub lower: FrameBound,
    pub upper: FrameBound,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum FrameBound {
    Unbounded,
    CurrentRow,
    /// A literal, negative for `PRECEDING`: a count of rows, or a distance in the sort key's type or an interval.
    Offset(Expr),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct PythonFunction {
    pub name: String,
    /// PySpark's `PythonEvalType`.
    pub eval_type: i32,
    /// The pickled function, as the client sent it.
    pub command: Bytes,
    pub deterministic: bool,
    /// The names of the last arguments, which are passed by keyword.
    pub keywords: Vec<String>,
    /// For a table function: the positions of its `TABLE(…)` arguments, each a struct of the table's columns.
    pub table_arguments: Vec<usize>,
    /// For a table function: the fields of the table argument that were appended to hold its `PARTITION BY` keys.
    pub partition_fields: Vec<usize>,
    /// For a table function: what its `analyze` method returned, pickled.
    pub analysis: Option<Bytes>,
}

impl ColumnId {
    pub fn fresh() -> Self {
        static NEXT: AtomicU32 = AtomicU32::new(0);
        ColumnId(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

impl Attribute {
    pub fn fresh(name: impl Into<Arc<str>>, data_type: DataType, nullable: bool) -> Self {
        Attribute { id: ColumnId::fresh(), name: name.into(), data_type, nullable }
    }

    /// A new column to hold the values of `expr`.
    pub fn of(name: impl Into<Arc<str>>, expr: &Expr) -> Self {
        Attribute::fresh(name, expr.data_type.clone(), expr.nullable)
    }

    pub fn to_expr(&self) -> Expr {
        Expr::new(Op::Column(self.id, self.name.clone()), vec![], self.data_type.clone(), self.nullable)
    }

    pub fn to_field(&self) -> Field {
        Field::new(self.name.clone(), self.data_type.clone(), self.nullable)
    }
}

impl SortOrder {
    pub const ASCENDING: SortOrder = SortOrder { descending: false, nulls_first: true };
    pub const DESCENDING: SortOrder = SortOrder { descending: true, nulls_first: false };
}

impl PythonFunction {
    /// Whether this is a pandas or Arrow aggregate.
    pub fn is_aggregate(&self) -> bool {
        matches!(self.eval_type, 202 | 217 | 252 | 254)
    }

    /// Whether this is an `arrow_udtf`.
    pub fn takes_batches(&self) -> bool {
        self.eval_type == 302
    }
}

impl Expr {
    pub fn new(op: Op, args: Vec<Expr>, data_type: DataType, nullable: bool) -> Self {
        Expr { op, args, data_type, nullable }
    }

    pub fn literal(value: impl Into<Value>, data_type: DataType) -> Self {
        let value = value.into();
        let nullable = value.is_null();
        Expr::new(Op::Literal(value), vec![], data_type, nullable)
    }

    pub fn as_column(&self) -> Option<ColumnId> {
        if let Op::Column(id, _) = self.op { Some(id) } else { None }
    }

    pub fn as_literal(&self) -> Option<&Value> {
        if let Op::Literal(value) = &self.op { Some(value) } else { None }
    }

    /// For matching, as in `Some(("=", [left, right]))`.
    pub fn as_call(&self) -> Option<(&str, &[Expr])> {
        if let Op::Call(name) = &self.op { Some((name, &self.args)) } else { None }
    }

    /// Whether this node is a built-in or Python aggregate.
    pub fn is_aggregate(&self) -> bool {
        match &self.op {
            Op::Aggregate(_) => true,
            Op::Python(function) => function.is_aggregate(),
            _ => false,
        }
    }

    /// Whether this node is an aggregate with `DISTINCT`.
    pub fn is_distinct(&self) -> bool {
        matches!(&self.op, Op::Aggregate(call) if call.distinct)
    }

    /// This node and all below it, parents first.
    pub fn nodes(&self) -> impl Iterator<Item = &Expr> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let node = pending.pop()?;
            pending.extend(node.args.iter().rev());
            Some(node)
        })
    }

    /// The input columns that are read, with repeats; lambda parameters are left out.
    pub fn columns(&self) -> impl Iterator<Item = ColumnId> {
        let mut parameters = Vec::new();
        self.nodes().filter_map(move |node| {
            if let Op::Lambda(declared) = &node.op {
                parameters.extend(declared.iter().map(|parameter| parameter.id));
            }
            node.as_column().filter(|id| !parameters.contains(id))
        })
    }

    /// Rebuilds the tree from the top. Where `replace` gives a node, nothing below that place is visited.
    pub fn replace(&self, replace: &mut impl FnMut(&Expr) -> Result<Option<Expr>>) -> Result<Expr> {
        if let Some(replacement) = replace(self)? {
            return Ok(replacement);
        }
        let args = self.args.iter().map(|arg| arg.replace(replace)).collect::<Result<_>>()?;
        Ok(Expr::new(self.op.clone(), args, self.data_type.clone(), self.nullable))
    }

    /// Rebuilds the tree from the leaves up.
    pub fn transform(mut self, change: &mut impl FnMut(Expr) -> Result<Expr>) -> Result<Expr> {
        self.args = self.args.into_iter().map(|arg| arg.transform(change)).collect::<Result<_>>()?;
        change(self)
    }
}

/// An expression, with how Spark writes it in a column's name.
#[derive(Clone, Debug)]
pub struct Term {
    pub expr: Expr,
    pub text: String,
    /// The name of the column, field or alias, if it is one: `struct` and `arrays_zip` name their fields by it.
    pub name: Option<Arc<str>>,
}

/// A call as the user wrote it.
#[derive(Clone, Debug, Default)]
pub struct Invocation {
    pub name: String,
    pub args: Vec<Term>,
    pub named_args: Vec<(String, Term)>,
    pub distinct: bool,
    /// `IGNORE NULLS` or `RESPECT NULLS`.
    pub ignore_nulls: Option<bool>,
    pub filter: Option<Term>,
    /// `WITHIN GROUP (ORDER BY …)`.
    pub order: Vec<(Term, SortOrder)>,
    /// From SQL text, or else from the DataFrame API, where a few functions take other arguments.
    pub from_sql: bool,
}
