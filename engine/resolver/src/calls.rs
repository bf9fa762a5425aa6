//! Function calls: built-ins, lambdas, and functions that the user registered.

use std::sync::Arc;

use itertools::Itertools;
use kindling_connect::expression::{ExprType, LambdaFunction};
use kindling_connect::syntax::{Call, Phrase, ROW};
use kindling_connect::{CallFunction, Expression, required};
use kindling_functions::{
    Attribute, Expr, FunctionKind, Invocation, Op, Term, coerce, extract, kind, lambda_parameters, resolve,
};
use kindling_sql::{FunctionBody, SqlFunction};
use kindling_types::{DataType, Error, Result};

use crate::expressions::{long, sort_order, string, structure, unnamed};
use crate::scope::Scope;
use crate::{Resolver, Routine};

/// Calls that only the resolver knows, which an aggregation replaces.
pub const GROUPING: &str = "grouping";
pub const GROUPING_ID: &str = "grouping_id";

type NamedTerms = Vec<(String, Term)>;

impl Resolver<'_> {
    pub(crate) fn client_function(
        &mut self,
        name: &str,
        arguments: &[Expression],
        distinct: bool,
        scope: &Scope,
    ) -> Result<Term> {
        self.function(&[name.to_owned()], arguments, Invocation { distinct, ..Default::default() }, scope)
    }

    pub(crate) fn function_by_name(&mut self, call: &CallFunction, scope: &Scope) -> Result<Term> {
        self.function(&kindling_sql::parse_name(&call.function_name)?, &call.arguments, Invocation::default(), scope)
    }

    pub(crate) fn sql_function(&mut self, call: &Call, scope: &Scope) -> Result<Term> {
        let inner = inside_aggregate(scope);
        let filter = call.filter.as_ref().map(|filter| self.term(filter, &inner)).transpose()?;
        let order = call
            .order
            .iter()
            .map(|key| Ok((self.child(&key.child, &inner)?, sort_order(key))))
            .collect::<Result<_>>()?;
        let invocation = Invocation {
            distinct: call.distinct,
            ignore_nulls: call.ignore_nulls,
            filter,
            order,
            from_sql: true,
            ..Default::default()
        };
        self.function(&call.name, &call.arguments, invocation, scope)
    }

    fn function(
        &mut self,
        name: &[String],
        arguments: &[Expression],
        mut call: Invocation,
        scope: &Scope,
    ) -> Result<Term> {
        if let Some(routine) = self.environment.routine(name) {
            if call.distinct || call.filter.is_some() || !call.order.is_empty() || call.ignore_nulls.is_some() {
                let message =
                    format!("The function {} takes no DISTINCT, FILTER, WITHIN GROUP or IGNORE NULLS.", name.join("."));
                return Err(Error::analysis("INVALID_SQL_SYNTAX.FUNCTION_WITH_UNSUPPORTED_SYNTAX", message));
            }
            return self.routine_call(&routine, name, arguments, scope);
        }
        call.name = name.join(".");
        let lower = call.name.to_lowercase();
        let scope = &if scope.ungrouped.is_some() && kind(&lower) == Some(FunctionKind::Aggregate) {
            inside_aggregate(scope)
        } else {
            *scope
        };
        if lower == "count" && !call.distinct && matches!(arguments, [only] if is_plain_star(only)) {
            call.args = vec![self.literal(1.into(), DataType::Int)];
        } else if lower == "count"
            && !call.distinct
            && matches!(arguments, [only] if matches!(only.as_phrase(), Some(Phrase::Star { .. })))
        {
            let condition = "INVALID_USAGE_OF_STAR_WITH_TABLE_IDENTIFIER_IN_COUNT";
            return Err(Error::analysis(condition, "Write count(*), or list the columns."));
        } else if arguments.iter().any(|argument| as_lambda(argument).is_some()) {
            call.args = self.with_lambdas(&lower, arguments, scope)?;
        } else {
            (call.args, call.named_args) = self.positional_and_named(arguments, scope)?;
        }
        match self.special_function(&lower, &call.args, scope)? {
            Some(term) => Ok(term),
            None => resolve(call, self.conf),
        }
    }

    pub(crate) fn positional_and_named(
        &mut self,
        arguments: &[Expression],
        scope: &Scope,
    ) -> Result<(Vec<Term>, NamedTerms)> {
        let first_named = arguments.iter().position(|argument| as_named(argument).is_some()).unwrap_or(arguments.len());
        let mut named = NamedTerms::new();
        for argument in &arguments[first_named..] {
            let given = as_named(argument);
            check_keyword(given.map(|(key, _)| key), &named.iter().map(|(key, _)| key.clone()).collect_vec())?;
            if let Some((key, value)) = given {
                named.push((key.to_owned(), self.term(value, scope)?));
            }
        }
        Ok((self.terms(&arguments[..first_named], scope)?, named))
    }

    /// Functions that need the plan or the session, and so have no kernel.
    fn special_function(&mut self, name: &str, args: &[Term], scope: &Scope) -> Result<Option<Term>> {
        let exprs = || args.iter().map(|arg| arg.expr.clone()).collect_vec();
        let text = || format!("{name}({})", args.iter().map(|arg| &arg.text).join(", "));
        let expr = match (name, args) {
            (GROUPING, [_]) => Expr::new(Op::Call(GROUPING.into()), exprs(), DataType::Byte, false),
            (GROUPING_ID, _) => Expr::new(Op::Call(GROUPING_ID.into()), exprs(), DataType::Long, false),
            ("current_database" | "current_schema", []) => {
                return Ok(Some(unnamed(string(&self.environment.current_database()), "current_schema()")));
            }
            ("current_catalog", []) => string("spark_catalog"),
            (ROW, _) => {
                let name =
                    |(at, arg): (usize, &Term)| arg.name.clone().unwrap_or_else(|| format!("col{}", at + 1).into());
                let names = args.iter().enumerate().map(name).collect_vec();
                let written = names.iter().zip(args).map(|(name, arg)| format!("{name}, {}", arg.text)).join(", ");
                return Ok(Some(unnamed(
                    structure(names.into_iter().zip(exprs())),
                    format!("named_struct({written})"),
                )));
            }
            ("window", [time, durations @ ..]) => return self.time_window(&time.expr, durations).map(Some),
            ("session_window", [time, gap]) => return self.session_window(&time.expr, &gap.expr).map(Some),
            ("window_time", [window]) => self.formula("w.end - INTERVAL '0.000001' SECOND", &[("w", &window.expr)])?,
            ("distributed_sequence_id", []) => {
                self.formula("row_number() OVER (ORDER BY monotonically_increasing_id()) - 1L", &[])?
            }
            ("input_file_name", []) => self.file_detail("file_path", string(""), scope)?,
            ("input_file_block_start", []) => self.file_detail("file_block_start", long(-1), scope)?,
            ("input_file_block_length", []) => self.file_detail("file_block_length", long(-1), scope)?,
            _ => return Ok(None),
        };
        Ok(Some(unnamed(expr, text())))
    }

    fn file_detail(&self, field: &str, otherwise: Expr, scope: &Scope) -> Result<Expr> {
        let scans = scope.frames.iter().flat_map(|frame| &frame.hidden).filter(|hidden| hidden.scan.is_some());
        let several = |_| {
            Error::analysis(
                "MULTI_SOURCES_UNSUPPORTED_FOR_EXPRESSION",
                "The input file is unclear with several sources.",
            )
        };
        match scans.at_most_one().map_err(several)? {
            Some(metadata) => {
                Ok(extract(unnamed(metadata.column.to_expr(), ""), unnamed(string(field), ""), self.conf)?.expr)
            }
            None if scope
                .frames
                .iter()
                .flat_map(|frame| frame.plan.nodes())
                .any(|node| matches!(node.op, kindling_plan::Operator::Scan(_))) =>
            {
                Err(Error::unsupported(
                    "input_file_name() above a view, union or aggregation; select it right after the read",
                ))
            }
            None => Ok(otherwise),
        }
    }

    fn with_lambdas(&mut self, name: &str, arguments: &[Expression], scope: &Scope) -> Result<Vec<Term>> {
        let value = |argument| as_lambda(argument).is_none().then(|| self.term(argument, scope)).transpose();
        let mut terms: Vec<Option<Term>> = arguments.iter().map(value).collect::<Result<_>>()?;
        for (position, lambda) in
            arguments.iter().enumerate().filter_map(|(at, argument)| Some((at, as_lambda(argument)?)))
        {
            let known: Vec<_> = terms.iter().map(|term| term.as_ref().map(|term| &term.expr)).collect();
            let types = lambda_parameters(name, &known, position, lambda.arguments.len(), self.conf)?;
            terms[position] = Some(self.lambda(lambda, types, scope)?);
        }
        Ok(terms.into_iter().flatten().collect())
    }

    fn lambda(&mut self, lambda: &LambdaFunction, types: Vec<(DataType, bool)>, scope: &Scope) -> Result<Term> {
        const VARIABLE: &str = "namedlambdavariable()";
        let names = lambda.arguments.iter().map(|argument| argument.name_parts.join("."));
        if !names.clone().map(|name| name.to_lowercase()).all_unique() {
            return Err(Error::analysis(
                "INVALID_LAMBDA_FUNCTION_CALL.DUPLICATE_ARG_NAMES",
                "A lambda's parameters need different names.",
            ));
        }
        let parameters = names
            .zip(types)
            .map(|(name, (data_type, nullable))| Attribute::fresh(name, data_type, nullable))
            .collect_vec();
        let bound = |x: &Attribute| {
            (x.name.clone(), Term { expr: x.to_expr(), text: VARIABLE.into(), name: Some(x.name.clone()) })
        };
        let body =
            self.binding(parameters.iter().map(bound).collect(), |resolver| resolver.child(&lambda.function, scope))?;
        if body.expr.nodes().any(|node| matches!(node.op, Op::Python(_))) {
            return Err(Error::analysis(
                "UNSUPPORTED_FEATURE.LAMBDA_FUNCTION_WITH_PYTHON_UDF",
                "A lambda cannot call a Python UDF.",
            ));
        }
        let text = format!("lambdafunction({}, {})", body.text, parameters.iter().map(|_| VARIABLE).join(", "));
        let (data_type, nullable) = (body.expr.data_type.clone(), body.expr.nullable);
        Ok(unnamed(Expr::new(Op::Lambda(parameters), vec![body.expr], data_type, nullable), text))
    }

    fn routine_call(
        &mut self,
        routine: &Routine,
        name: &[String],
        arguments: &[Expression],
        scope: &Scope,
    ) -> Result<Term> {
        match routine {
            Routine::Python(function) => self.python_call(function, arguments, scope),
            Routine::Sql(function) if let FunctionBody::Scalar(body, returns) = &function.body => {
                let parameters = self.sql_parameters(function, arguments, scope)?;
                let text = format!(
                    "{}({})",
                    function.name.join("."),
                    parameters.iter().map(|(_, term)| &term.text).filter(|text| !text.is_empty()).join(", ")
                );
                let value = self.binding(parameters, |resolver| resolver.standalone(body))?;
                let value = match returns {
                    Some(data_type) => coerce(value, &data_type.without_char(), self.conf)?,
                    None => value,
                };
                Ok(unnamed(Expr { nullable: true, ..value }, text))
            }
            _ => Err(Error::analysis(
                "NOT_A_SCALAR_FUNCTION",
                format!("`{}` is a table function: call it after FROM.", name.join(".")),
            )),
        }
    }

    /// Resolves a SQL function's body, to report its mistakes when it is created.
    pub fn check_function(&mut self, function: &SqlFunction) -> Result<()> {
        let columns = function.parameters.iter().map(|parameter| crate::Column::from_field(&parameter.field));
        let parameters = columns.map(|column| (column.name().clone(), unnamed(column.to_expr(), ""))).collect();
        self.binding(parameters, |resolver| match &function.body {
            FunctionBody::Scalar(body, _) => resolver.standalone(body).map(drop),
            FunctionBody::Table(query, _) => resolver.relation(query).map(drop),
        })
    }

    /// Matches a call's arguments to a SQL function's parameters.
    pub(crate) fn sql_parameters(
        &mut self,
        function: &SqlFunction,
        arguments: &[Expression],
        scope: &Scope,
    ) -> Result<Vec<(Arc<str>, Term)>> {
        let (positional, mut named) = self.positional_and_named(arguments, scope)?;
        let wrong_count = || {
            let message = format!(
                "`{}` takes {} arguments, not {}.",
                function.name.join("."),
                function.parameters.len(),
                arguments.len()
            );
            Error::analysis("WRONG_NUM_ARGS.WITHOUT_SUGGESTION", message)
        };
        let (mut positional, mut bound) = (positional.into_iter(), Vec::new());
        for parameter in &function.parameters {
            let name = &parameter.field.name;
            let by_name = || Some(named.remove(named.iter().position(|(key, _)| self.conf.same_name(key, name))?).1);
            let given = match positional.next().or_else(by_name) {
                Some(term) => term,
                // A default is left out of the column's name.
                None => unnamed(
                    self.standalone(&kindling_sql::parse_expression(
                        parameter.default.as_deref().ok_or_else(wrong_count)?,
                    )?)?,
                    "",
                ),
            };
            let expr = coerce(given.expr, &parameter.field.data_type.without_char(), self.conf)?;
            bound.push((name.clone(), Term { expr, text: given.text, name: Some(name.clone()) }));
        }
        match (positional.next(), named.first()) {
            (Some(_), _) => Err(wrong_count()),
            (_, Some((key, _))) => {
                Err(Error::analysis("UNRECOGNIZED_PARAMETER_NAME", format!("There is no parameter `{key}`.")))
            }
            _ => Ok(bound),
        }
    }
}

/// Inside an aggregate, a name means the column before grouping.
pub fn inside_aggregate<'a>(scope: &Scope<'a>) -> Scope<'a> {
    match scope.ungrouped {
        Some(ungrouped) => Scope { ungrouped: scope.frames.first(), ..Scope::of(ungrouped) },
        None => *scope,
    }
}

fn as_lambda(expression: &Expression) -> Option<&LambdaFunction> {
    if let Some(ExprType::LambdaFunction(lambda)) = &expression.expr_type { Some(lambda) } else { None }
}

pub fn as_named(expression: &Expression) -> Option<(&str, &Expression)> {
    let Some(ExprType::NamedArgumentExpression(named)) = &expression.expr_type else { return None };
    Some((&named.key, required(&named.value).ok()?))
}

fn is_plain_star(expression: &Expression) -> bool {
    matches!(&expression.expr_type, Some(ExprType::ExpressionString(text)) if text.expression.trim() == "*")
        || matches!(&expression.expr_type, Some(ExprType::UnresolvedStar(star)) if star.unparsed_target.is_none())
        || matches!(expression.as_phrase(), Some(Phrase::Star { target, .. }) if target.is_empty())
}

pub fn check_keyword(keyword: Option<&str>, earlier: &[String]) -> Result<()> {
    match keyword {
        None if !earlier.is_empty() => {
            Err(Error::analysis("UNEXPECTED_POSITIONAL_ARGUMENT", "A positional argument cannot follow a named one."))
        }
        Some(key) if earlier.iter().any(|known| known == key) => {
            let condition = "DUPLICATE_ROUTINE_PARAMETER_ASSIGNMENT.DOUBLE_NAMED_ARGUMENT_REFERENCE";
            Err(Error::analysis(condition, format!("The argument `{key}` is given twice.")))
        }
        _ => Ok(()),
    }
}
