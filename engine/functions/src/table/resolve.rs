//! Turns a call as it was written into a typed expression.

use itertools::Itertools;
use kindling_types::{DataType, Error, Result, SqlConf, Value};

use super::call::wrong_count;
use super::function::{Nullability, OnError};
use super::{Body, Call, Function, FunctionKind, Param, find, table};
use crate::{AggregateCall, Expr, Invocation, Op, Term, literal_text};

/// Checks a call to a built-in, casts its arguments, and gives its expression and column name.
pub fn resolve(invocation: Invocation, conf: &SqlConf) -> Result<Term> {
    let written = invocation.name.to_lowercase();
    let function = lookup(&written)?;
    let name = function.aliases.iter().copied().find(|alias| *alias == written).unwrap_or(function.name);
    check_modifiers(function, &invocation)?;
    let Invocation { args, named_args, distinct, ignore_nulls, filter, order, from_sql, .. } = invocation;
    let terms = arrange(function, name, args, named_args, conf)?;
    let (args, texts, names): (_, Vec<_>, _) = terms.into_iter().map(|x| (x.expr, x.text, x.name)).multiunzip();
    let text = function.write_call(name, &texts, distinct);
    let nullable = None;
    let mut call = Call {
        function,
        name,
        args,
        texts,
        names,
        text,
        nullable,
        distinct,
        ignore_nulls,
        filter,
        order,
        from_sql,
        conf,
        replacement: None,
    };
    for index in 0..call.args.len() {
        let param = function.params[index.min(function.params.len() - 1)];
        check_lambda(&call, index, param)?;
        call.expect(index, param)?;
    }
    let filter_text = call.filter.as_ref().map(|filter| format!(" FILTER (WHERE {})", filter.text));
    let expr = build(&mut call)?;
    Ok(Term { expr, text: call.text + &filter_text.unwrap_or_default(), name: None })
}

/// Resolves a built-in on expressions whose names do not matter.
pub fn call(name: &str, args: Vec<Expr>, conf: &SqlConf) -> Result<Expr> {
    let term = |expr: Expr| {
        let text = match &expr.op {
            Op::Column(_, name) => name.to_string(),
            Op::Literal(value) => literal_text(value, &expr.data_type, conf),
            _ => "…".to_owned(),
        };
        Term { expr, text, name: None }
    };
    let args = args.into_iter().map(term).collect();
    Ok(resolve(Invocation { name: name.to_owned(), args, from_sql: true, ..Invocation::default() }, conf)?.expr)
}

/// The types and nullability of the parameters of the lambda at `position`. Lambdas not yet resolved are `None`.
pub fn lambda_parameters(
    name: &str,
    args: &[Option<&Expr>],
    position: usize,
    arity: usize,
    conf: &SqlConf,
) -> Result<Vec<(DataType, bool)>> {
    let function = lookup(&name.to_lowercase())?;
    let rule = function.lambdas.ok_or_else(|| misplaced_lambda(name))?;
    check_count(function, name, args.len())?;
    if function.params[position] != Param::Lambda {
        return Err(misplaced_lambda(name));
    }
    let parameters = rule(args, position, arity, conf).ok_or_else(|| {
        let types = args.iter().flatten().map(|arg| format!("\"{}\"", arg.data_type.sql())).join(", ");
        let expected = function.params.iter().map(|param| param.describe()).join(", ");
        crate::errors::mismatch("UNEXPECTED_INPUT_TYPE", name, format!("It takes {expected}, but was given {types}."))
    })?;
    if parameters.len() != arity {
        let message = format!("`{name}` expects a lambda of {} arguments, but got {arity}.", parameters.len());
        return Err(Error::analysis("INVALID_LAMBDA_FUNCTION_CALL.NUM_ARGS_MISMATCH", message));
    }
    Ok(parameters)
}

fn lookup(name: &str) -> Result<&'static Function> {
    match find(name) {
        Some(function) if function.is_supported() => Ok(function),
        Some(_) => Err(Error::unsupported(format!("the function `{name}`"))),
        None => {
            let known = table().iter().filter(|row| !row.hidden).flat_map(Function::names);
            let nearest = known.map(|known| (strsim::levenshtein(known, name), known)).min();
            let hint = nearest.filter(|(distance, _)| *distance <= 2).map(|(_, x)| format!(" Did you mean `{x}`?"));
            let message = format!(
                "Cannot resolve routine `{name}` on search path [`system`.`builtin`, `system`.`session`, \
                 `spark_catalog`.`default`].{}",
                hint.unwrap_or_default()
            );
            Err(Error::analysis("UNRESOLVED_ROUTINE", message))
        }
    }
}

fn build(call: &mut Call) -> Result<Expr> {
    if let Body::Rewrite(rewrite) = call.function.body {
        return rewrite(call);
    }
    let data_type = match (call.function.rule, &call.function.returns) {
        (Some(rule), _) => rule(call)?,
        (None, Some(data_type)) => data_type.clone(),
        (None, None) => call.data_type(0).clone(),
    };
    if let Some(replacement) = call.replacement.take() {
        return Ok(replacement);
    }
    let function = call.function;
    let nullable = call.nullable.unwrap_or(match function.nullability {
        Nullability::Always => true,
        Nullability::Never => false,
        Nullability::OfArguments => call.any_nullable() || function.on_error == OnError::RaiseIfAnsi && !call.conf.ansi,
    });
    let (name, mut args) = (function.name.into(), std::mem::take(&mut call.args));
    let op = match function.kind {
        FunctionKind::Scalar => Op::Call(name),
        FunctionKind::Generator => Op::Generator(name),
        FunctionKind::Window => Op::WindowFunction { name, ignore_nulls: call.ignore_nulls.unwrap_or(false) },
        FunctionKind::Aggregate => {
            let order = call.order.iter().map(|(_, order)| *order).collect();
            let filtered = call.filter.is_some();
            args.extend(call.order.drain(..).map(|(key, _)| key.expr).chain(call.filter.take().map(|x| x.expr)));
            Op::Aggregate(AggregateCall { name, distinct: call.distinct, order, filtered })
        }
    };
    Ok(Expr::new(op, args, data_type, nullable))
}

fn check_modifiers(function: &Function, invocation: &Invocation) -> Result<()> {
    let is_aggregate = function.kind == FunctionKind::Aggregate;
    let clauses = [
        (invocation.distinct && !is_aggregate, "DISTINCT"),
        (invocation.filter.is_some() && !is_aggregate, "FILTER CLAUSE"),
        (invocation.ignore_nulls == Some(true) && !function.takes_ignore_nulls, "IGNORE NULLS"),
        (!invocation.order.is_empty() && !function.takes_order, "WITHIN GROUP (ORDER BY ...)"),
    ];
    if let Some((_, clause)) = clauses.iter().find(|(refused, _)| *refused) {
        let message = format!("The function `{}` does not support {clause}.", function.name);
        return Err(Error::analysis("INVALID_SQL_SYNTAX.FUNCTION_WITH_UNSUPPORTED_SYNTAX", message));
    }
    let Some(filter) = &invocation.filter else { return Ok(()) };
    let problems = [
        (filter.expr.data_type != DataType::Boolean, "NOT_BOOLEAN", "is not a boolean"),
        (filter.expr.nodes().any(Expr::is_aggregate), "CONTAINS_AGGREGATE", "holds an aggregate"),
        (!filter.expr.is_deterministic(), "NON_DETERMINISTIC", "is not deterministic"),
    ];
    problems.iter().find(|(found, ..)| *found).map_or(Ok(()), |(_, subclass, problem)| {
        let message = format!("The aggregate's FILTER \"{}\" {problem}.", filter.text);
        Err(Error::analysis(&format!("INVALID_AGGREGATE_FILTER.{subclass}"), message))
    })
}

/// Puts named arguments in their places and fills in defaults.
fn arrange(
    function: &Function,
    name: &str,
    args: Vec<Term>,
    named: Vec<(String, Term)>,
    conf: &SqlConf,
) -> Result<Vec<Term>> {
    if named.is_empty() {
        check_count(function, name, args.len())?;
    } else if function.parameter_names.is_empty() {
        return Err(Error::analysis("NAMED_PARAMETERS_NOT_SUPPORTED", format!("`{name}` takes no named arguments.")));
    }
    let positional = args.len();
    let mut slots: Vec<_> = args.into_iter().map(Some).collect();
    for (key, term) in named {
        let index = function.parameter_names.iter().position(|x| x.eq_ignore_ascii_case(&key)).ok_or_else(|| {
            let known = function.parameter_names.iter().map(|x| format!("`{x}`")).join(", ");
            Error::analysis(
                "UNRECOGNIZED_PARAMETER_NAME",
                format!("`{name}` has no parameter `{key}`; it has {known}."),
            )
        })?;
        slots.resize(slots.len().max(index + 1), None);
        if slots[index].replace(term).is_some() {
            let how = if index < positional { "BOTH_POSITIONAL_AND_NAMED" } else { "DOUBLE_NAMED_ARGUMENT_REFERENCE" };
            let message = format!("The call to `{name}` gives the parameter `{key}` twice.");
            return Err(Error::analysis(&format!("DUPLICATE_ROUTINE_PARAMETER_ASSIGNMENT.{how}"), message));
        }
    }
    let first_default = function.params.len() - function.defaults.len();
    let complete = !function.defaults.is_empty() && slots.len() >= first_default;
    slots.resize(slots.len().max(if complete { function.params.len() } else { function.required }), None);
    check_count(function, name, slots.len())?;
    let fill = |(index, slot): (usize, Option<Term>)| match slot {
        Some(term) => Ok(term),
        None if index >= first_default => Ok(default_term(function.defaults[index - first_default], conf)),
        None => {
            let missing = function.parameter_names.get(index).unwrap_or(&"");
            Err(Error::analysis("REQUIRED_PARAMETER_NOT_FOUND", format!("`{name}` needs the parameter `{missing}`.")))
        }
    };
    slots.into_iter().enumerate().map(fill).collect()
}

fn default_term(source: &str, conf: &SqlConf) -> Term {
    let (value, data_type) = match (source, source.parse::<i32>(), source.parse::<f64>()) {
        (_, Ok(int), _) => (int.into(), DataType::Int),
        (_, _, Ok(double)) => (double.into(), DataType::Double),
        ("NULL", ..) => (Value::Null, DataType::Null),
        ("true" | "false", ..) => ((source == "true").into(), DataType::Boolean),
        _ => (source[1..source.len() - 1].into(), DataType::String),
    };
    Term { text: literal_text(&value, &data_type, conf), expr: Expr::literal(value, data_type), name: None }
}

fn check_count(function: &Function, name: &str, count: usize) -> Result<()> {
    let (least, most) = (function.required, function.params.len());
    match (function.variadic, count >= least) {
        (true, true) => Ok(()),
        (true, false) => Err(wrong_count(name, format!("> {}", least - 1), count)),
        (false, true) if count <= most => Ok(()),
        _ if least == most => Err(wrong_count(name, least, count)),
        _ => Err(wrong_count(name, format!("[{}]", (least..=most).join(", ")), count)),
    }
}

fn check_lambda(call: &Call, index: usize, param: Param) -> Result<()> {
    let is_lambda = matches!(call.args[index].op, Op::Lambda(_));
    if is_lambda && param != Param::Lambda { Err(misplaced_lambda(call.name)) } else { Ok(()) }
}

fn misplaced_lambda(name: &str) -> Error {
    let message = format!("`{name}` does not take a lambda function there.");
    Error::analysis("INVALID_LAMBDA_FUNCTION_CALL.NON_HIGHER_ORDER_FUNCTION", message)
}
