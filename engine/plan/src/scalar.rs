//! Small pieces that rewrites build expressions from, and questions that they ask of them.

use kindling_functions::{Attribute, ColumnId, Expr, Op};
use kindling_types::{DataType, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::expressions::edit;

pub(crate) type Ids = FxHashSet<ColumnId>;

pub(crate) fn ids(columns: &[Attribute]) -> Ids {
    columns.iter().map(|column| column.id).collect()
}

pub(crate) fn columns_of(attributes: &[Attribute]) -> Vec<Expr> {
    attributes.iter().map(Attribute::to_expr).collect()
}

/// The columns as a projection that passes them through.
pub(crate) fn passing(columns: &[Attribute]) -> impl Iterator<Item = (Attribute, Expr)> {
    columns.iter().map(|column| (column.clone(), column.to_expr()))
}

pub(crate) fn as_attribute(expr: &Expr) -> Option<Attribute> {
    let Op::Column(id, name) = &expr.op else { return None };
    Some(Attribute { id: *id, name: name.clone(), data_type: expr.data_type.clone(), nullable: expr.nullable })
}

pub(crate) fn boolean(value: bool) -> Expr {
    Expr::literal(value, DataType::Boolean)
}

pub(crate) fn null(data_type: &DataType) -> Expr {
    Expr::literal(Value::Null, data_type.clone())
}

/// A comparison or logical operator, whose arguments already have fitting types.
pub(crate) fn test(name: &str, args: impl Into<Vec<Expr>>) -> Expr {
    let args = args.into();
    let nullable = !matches!(name, "isnull" | "isnotnull" | "<=>") && args.iter().any(|arg| arg.nullable);
    Expr::new(Op::Call(name.into()), args, DataType::Boolean, nullable)
}

/// `CASE WHEN condition THEN yes ELSE no END`, in the type of `no`.
pub(crate) fn choose(condition: Expr, yes: Expr, no: Expr) -> Expr {
    let (data_type, nullable) = (no.data_type.clone(), yes.nullable || no.nullable);
    Expr::new(Op::Call("when".into()), vec![condition, yes, no], data_type, nullable)
}

pub(crate) fn as_bool(expr: &Expr) -> Option<bool> {
    expr.as_literal()?.as_bool()
}

pub(crate) fn is_null(expr: &Expr) -> bool {
    expr.as_literal().is_some_and(Value::is_null)
}

/// The operands of a chain of `and` or `or`, from left to right.
pub(crate) fn operands(expr: Expr, operator: &str) -> Vec<Expr> {
    let (mut found, mut pending) = (vec![], vec![expr]);
    while let Some(next) = pending.pop() {
        match next.as_call() {
            Some((name, _)) if name == operator => pending.extend(next.args.into_iter().rev()),
            _ => found.push(next),
        }
    }
    found
}

pub(crate) fn conjuncts(condition: Option<&Expr>) -> Vec<Expr> {
    condition.map(|condition| operands(condition.clone(), "and")).unwrap_or_default()
}

pub(crate) fn reads_only(expr: &Expr, columns: &Ids) -> bool {
    expr.columns().all(|id| columns.contains(&id))
}

pub(crate) fn reads_any(expr: &Expr, columns: &Ids) -> bool {
    expr.columns().any(|id| columns.contains(&id))
}

/// Whether the expression reads some of the columns, and no others.
pub(crate) fn belongs_to(expr: &Expr, columns: &Ids) -> bool {
    reads_any(expr, columns) && reads_only(expr, columns)
}

pub(crate) fn calls_python(expr: &Expr) -> bool {
    expr.nodes().any(|part| matches!(part.op, Op::Python(_)))
}

/// What each column stands for.
pub(crate) type Definitions<'a> = FxHashMap<ColumnId, &'a Expr>;

pub(crate) fn definitions<'a>(columns: &[Attribute], exprs: &'a [Expr]) -> Definitions<'a> {
    let changed = columns.iter().zip(exprs).filter(|(column, expr)| expr.as_column() != Some(column.id));
    changed.map(|(column, expr)| (column.id, expr)).collect()
}

pub(crate) fn substitute(mut expr: Expr, definitions: &Definitions) -> Expr {
    edit(&mut expr, |part| match part.as_column().and_then(|id| definitions.get(&id)) {
        Some(definition) => {
            *part = (*definition).clone();
            false
        }
        None => true,
    });
    expr
}

/// Inlining stops at this depth, since expressions are evaluated, copied and shipped by recursion.
const MAX_INLINED_DEPTH: usize = 48;

/// Whether [`substitute`] keeps the expression shallow enough.
pub(crate) fn stays_shallow(expr: &Expr, definitions: &Definitions) -> bool {
    let mut pending = vec![(expr, 0, false)];
    while let Some((part, depth, inlined)) = pending.pop() {
        match part.as_column().filter(|_| !inlined).and_then(|id| definitions.get(&id)) {
            // A bare column may become anything: that is no deeper than the plan already was.
            Some(definition) if depth > 0 && !definition.args.is_empty() => pending.push((definition, depth, true)),
            _ if inlined && depth > MAX_INLINED_DEPTH => return false,
            _ => pending.extend(part.args.iter().map(|arg| (arg, depth + 1, inlined))),
        }
    }
    true
}

/// The column under a chain of struct field accesses.
pub(crate) fn field_root(mut expr: &Expr) -> Option<ColumnId> {
    while let Op::Field(_) = expr.op {
        expr = &expr.args[0];
    }
    expr.as_column()
}
