//! Constant folding and the algebra of single expressions.

use indexmap::IndexSet;
use itertools::Itertools;
use kindling_functions::{Expr, Op};
use kindling_types::{DataType, SqlConf, Value};

use crate::Operator;
use crate::scalar::{as_bool, boolean, is_null, null, operands, test};

pub(super) fn operator(op: &mut Operator, conf: &SqlConf) {
    let is_condition = matches!(op, Operator::Filter(_) | Operator::Join(_));
    for expr in op.expressions_mut() {
        simplify(expr, conf);
        if is_condition && is_null(expr) && expr.data_type == DataType::Boolean {
            *expr = boolean(false);
        }
    }
}

fn simplify(expr: &mut Expr, conf: &SqlConf) {
    if let Some(name) = expr.as_call().and_then(|(name, _)| ["and", "or"].into_iter().find(|known| *known == name)) {
        let mut parts = operands(std::mem::replace(expr, boolean(true)), name);
        parts.iter_mut().for_each(|part| simplify(part, conf));
        *expr = connect(name, parts);
        return;
    }
    expr.args.iter_mut().for_each(|arg| simplify(arg, conf));
    if let Some(simpler) = fold(expr, conf).or_else(|| rewrite(expr)).filter(|new| new.data_type == expr.data_type) {
        *expr = simpler;
    }
}

fn fold(expr: &Expr, conf: &SqlConf) -> Option<Expr> {
    if !matches!(expr.op, Op::Call(_) | Op::Cast(_) | Op::Field(_)) {
        return None;
    }
    if expr.args.iter().any(is_null) && expr.is_null_intolerant() {
        return Some(null(&expr.data_type));
    }
    if !expr.args.iter().all(|arg| arg.as_literal().is_some()) {
        return None;
    }
    // A constant that fails is left to fail when a row reaches it, which in a `CASE` branch may be never.
    let value = expr.constant(conf).ok()??;
    Some(Expr::literal(value, expr.data_type.clone()))
}

fn rewrite(expr: &Expr) -> Option<Expr> {
    if let (Op::Field(index), [parent]) = (&expr.op, &expr.args[..]) {
        return parent.as_call().filter(|(name, _)| *name == "named_struct")?.1.get(*index).cloned();
    }
    match expr.as_call()? {
        ("not", [operand]) => negate(operand),
        ("isnull", [operand]) if !operand.nullable => Some(boolean(false)),
        ("isnotnull", [operand]) if !operand.nullable => Some(boolean(true)),
        ("<=>", [value, other] | [other, value]) if is_null(other) => Some(test("isnull", [value.clone()])),
        ("=", [value, other] | [other, value]) if as_bool(other) == Some(true) => Some(value.clone()),
        ("=", [value, other] | [other, value]) if as_bool(other) == Some(false) => Some(test("not", [value.clone()])),
        ("in", [value, only]) if !value.data_type.is_nested() => Some(test("=", [value.clone(), only.clone()])),
        (name @ ("=" | "<=>" | "<" | "<=" | ">" | ">="), [left, right]) => {
            match (narrow(left, right), narrow(right, left)) {
                (Some([left, right]), _) | (_, Some([right, left])) => Some(test(name, [left, right])),
                _ => None,
            }
        }
        ("like", [text, pattern]) => like(text, pattern.as_literal()?.as_str()?),
        ("like", [text, pattern, escape]) if escape.as_literal()?.as_str() == Some("\\") => {
            like(text, pattern.as_literal()?.as_str()?)
        }
        ("coalesce", [first, rest @ ..]) if rest.is_empty() || !first.nullable => Some(first.clone()),
        ("when" | "if", [condition, yes, ..]) if as_bool(condition) == Some(true) => Some(yes.clone()),
        ("when" | "if", [condition, _, rest @ ..]) if condition.as_literal().is_some() => Some(match rest {
            [] => null(&expr.data_type),
            [otherwise] => otherwise.clone(),
            _ => Expr::new(expr.op.clone(), rest.to_vec(), expr.data_type.clone(), expr.nullable),
        }),
        _ => None,
    }
}

fn negate(operand: &Expr) -> Option<Expr> {
    let (name, args) = operand.as_call()?;
    let opposite = match name {
        "not" => return args.first().cloned(),
        "and" | "or" => {
            let negated = args.iter().map(|arg| negate(arg).unwrap_or_else(|| test("not", [arg.clone()])));
            return Some(test(if name == "and" { "or" } else { "and" }, negated.collect_vec()));
        }
        "isnull" => "isnotnull",
        "isnotnull" => "isnull",
        "<" => ">=",
        "<=" => ">",
        ">" => "<=",
        ">=" => "<",
        _ => return None,
    };
    Some(test(opposite, args))
}

/// Compares a widened integer in its own type, where the constant fits it, so that a scan can use the comparison.
fn narrow(widened: &Expr, constant: &Expr) -> Option<[Expr; 2]> {
    let bits = |data_type: &DataType| match data_type {
        DataType::Byte => Some(8),
        DataType::Short => Some(16),
        DataType::Int => Some(32),
        DataType::Long => Some(64),
        _ => None,
    };
    let (Op::Cast(_), [inner]) = (&widened.op, &widened.args[..]) else { return None };
    let (from, to) = (bits(&inner.data_type)?, bits(&widened.data_type)?);
    let value = constant.as_literal()?.as_int()?;
    let fits = from < to && matches!(value >> (from - 1), 0 | -1);
    fits.then(|| [inner.clone(), Expr::literal(Value::Int(value), inner.data_type.clone())])
}

fn like(text: &Expr, pattern: &str) -> Option<Expr> {
    let core = pattern.trim_matches('%');
    if core.is_empty() || core.contains(['%', '_', '\\']) {
        return None;
    }
    let name = match (pattern.starts_with('%'), pattern.ends_with('%')) {
        (false, false) => "=",
        (false, true) => "startswith",
        (true, false) => "endswith",
        (true, true) => "contains",
    };
    Some(test(name, [text.clone(), Expr::literal(core, DataType::String)]))
}

/// Joins simplified operands with `and` or `or`, leaving out those that say nothing.
fn connect(name: &str, parts: Vec<Expr>) -> Expr {
    let neutral = name == "and";
    if parts.iter().any(|part| as_bool(part) == Some(!neutral)) {
        return boolean(!neutral);
    }
    let parts = parts.into_iter().flat_map(|part| operands(part, name)).filter(|part| as_bool(part).is_none());
    let parts = without_repeats(parts.collect());
    let joined = if neutral { Expr::all(parts) } else { factor(&parts).or_else(|| Expr::any(parts)) };
    joined.unwrap_or_else(|| boolean(neutral))
}

pub(super) fn without_repeats(mut exprs: Vec<Expr>) -> Vec<Expr> {
    let mut seen = rustc_hash::FxHashSet::default();
    let keep = exprs.iter().map(|expr| seen.insert(expr) || !expr.is_deterministic()).collect_vec();
    let mut keep = keep.into_iter();
    exprs.retain(|_| keep.next() == Some(true));
    exprs
}

/// `(a AND b) OR (a AND c)` is `a AND (b OR c)`, in which a join can find its keys.
fn factor(alternatives: &[Expr]) -> Option<Expr> {
    if alternatives.len() < 2 || !alternatives.iter().any(|part| matches!(part.as_call(), Some(("and", _)))) {
        return None;
    }
    let sets: Vec<IndexSet<Expr>> =
        alternatives.iter().map(|part| operands(part.clone(), "and").into_iter().collect()).collect();
    let shared = |part: &&Expr| part.is_deterministic() && sets.iter().all(|set| set.contains(*part));
    let common: IndexSet<Expr> = sets[0].iter().filter(shared).cloned().collect();
    if common.is_empty() {
        return None;
    }
    let rests: Option<Vec<_>> = sets.iter().map(|set| Expr::all(set.difference(&common).cloned())).collect();
    Expr::all(common.into_iter().chain(rests.and_then(Expr::any)))
}
