//! Resolves expressions to typed terms.

use std::sync::Arc;

use kindling_connect::build::dotted;
use kindling_connect::expression::cast::{CastToType, EvalMode};
use kindling_connect::expression::sort_order::{NullOrdering, SortDirection};
use kindling_connect::expression::{self, ExprType};
use kindling_connect::syntax::Phrase;
use kindling_connect::{Expression, required};
use kindling_functions::{CastMode, Expr, Op, SortOrder, Term, cast, coerce, extract, literal_text};
use kindling_types::time::{self, Zone};
use kindling_types::{DataType, Error, Field, Result, Value, parse_identifier};

use crate::frame::Column;
use crate::scope::Scope;
use crate::selection::Item;
use crate::{MAX_EXPRESSION_DEPTH, Resolver};

pub fn unnamed(expr: Expr, text: impl Into<String>) -> Term {
    Term { expr, text: text.into(), name: None }
}

pub fn boolean(value: bool) -> Expr {
    Expr::literal(value, DataType::Boolean)
}

pub fn string(value: &str) -> Expr {
    Expr::literal(value, DataType::String)
}

pub fn long(value: i64) -> Expr {
    Expr::literal(value, DataType::Long)
}

pub fn null(data_type: &DataType) -> Expr {
    Expr::literal(Value::Null, data_type.clone())
}

/// A struct of named values.
pub fn structure(fields: impl IntoIterator<Item = (Arc<str>, Expr)>) -> Expr {
    let (fields, values): (Vec<_>, Vec<_>) = fields
        .into_iter()
        .map(|(name, value)| (Field::new(name, value.data_type.clone(), value.nullable), value))
        .unzip();
    Expr::new(Op::Call("named_struct".into()), values, DataType::structure(fields), false)
}

/// The fields of a struct, or none for any other type.
pub fn fields_of(value: &Expr) -> Vec<(Arc<str>, Expr)> {
    let DataType::Struct(fields) = &value.data_type else { return vec![] };
    let field = |(index, field): (usize, &Field)| {
        let expr =
            Expr::new(Op::Field(index), vec![value.clone()], field.data_type.clone(), field.nullable || value.nullable);
        (field.name.clone(), expr)
    };
    fields.iter().enumerate().map(field).collect()
}

pub fn sort_order(message: &expression::SortOrder) -> SortOrder {
    let descending = message.direction() == SortDirection::Descending;
    let nulls_first = match message.null_ordering() {
        NullOrdering::SortNullsUnspecified => !descending,
        ordering => ordering == NullOrdering::SortNullsFirst,
    };
    SortOrder { descending, nulls_first }
}

pub fn sort_text(key: &Term, order: SortOrder) -> String {
    format!(
        "{} {} NULLS {}",
        key.text,
        if order.descending { "DESC" } else { "ASC" },
        if order.nulls_first { "FIRST" } else { "LAST" }
    )
}

impl Resolver<'_> {
    pub(crate) fn term(&mut self, expression: &Expression, scope: &Scope) -> Result<Term> {
        if self.expression_depth == MAX_EXPRESSION_DEPTH {
            return Err(Error::Limit(format!("An expression can be at most {MAX_EXPRESSION_DEPTH} deep.")));
        }
        self.expression_depth += 1;
        let term = self.dispatch(required(&expression.expr_type)?, scope);
        self.expression_depth -= 1;
        term
    }

    pub(crate) fn child(&mut self, expression: &Option<Box<Expression>>, scope: &Scope) -> Result<Term> {
        self.term(required(expression)?, scope)
    }

    /// Resolves several, expanding stars.
    pub(crate) fn terms(&mut self, expressions: &[Expression], scope: &Scope) -> Result<Vec<Term>> {
        let mut terms = Vec::new();
        for expression in expressions {
            match self.star(expression, scope)? {
                Some(items) => terms.extend(items.into_iter().map(Item::into_term)),
                None => terms.push(self.term(expression, scope)?),
            }
        }
        Ok(terms)
    }

    pub(crate) fn exprs(&mut self, expressions: &[Expression], scope: &Scope) -> Result<Vec<Expr>> {
        Ok(self.terms(expressions, scope)?.into_iter().map(|term| term.expr).collect())
    }

    fn dispatch(&mut self, kind: &ExprType, scope: &Scope) -> Result<Term> {
        match kind {
            ExprType::Literal(literal) => literal.to_spark().map(|(value, data_type)| self.literal(value, data_type)),
            ExprType::UnresolvedAttribute(name) => {
                Ok(self.attribute(&parse_identifier(&name.unparsed_identifier)?, name.plan_id, scope)?.0)
            }
            ExprType::UnresolvedNamedLambdaVariable(name) if !name.name_parts.is_empty() => {
                Ok(self.attribute(&name.name_parts, None, scope)?.0)
            }
            ExprType::UnresolvedFunction(call) => {
                self.client_function(&call.function_name, &call.arguments, call.is_distinct, scope)
            }
            ExprType::CallFunction(call) => self.function_by_name(call, scope),
            ExprType::CommonInlineUserDefinedFunction(function) => {
                self.python_call(function, &function.arguments, scope)
            }
            ExprType::ExpressionString(text) => self.term(&kindling_sql::parse_expression(&text.expression)?, scope),
            ExprType::Alias(alias) => {
                let (term, name) = (self.child(&alias.expr, scope)?, alias.name.join(", "));
                Ok(Term { expr: term.expr, text: format!("{} AS {name}", term.text), name: Some(name.into()) })
            }
            ExprType::Cast(conversion) => self.cast(conversion, scope),
            ExprType::Window(window) => self.window(required(&window.window_function)?, window, scope),
            ExprType::UnresolvedExtractValue(part) => {
                extract(self.child(&part.child, scope)?, self.child(&part.extraction, scope)?, self.conf)
            }
            ExprType::UpdateFields(update) => self.update_fields(update, scope),
            ExprType::SubqueryExpression(subquery) => self.referenced_subquery(subquery, scope),
            ExprType::Phrase(phrase) => self.phrase(required(&phrase.0)?, scope),
            ExprType::SortOrder(_) => {
                Err(Error::analysis("INTERNAL_ERROR", "asc() and desc() belong in orderBy, sort or a window."))
            }
            ExprType::UnresolvedStar(_) | ExprType::UnresolvedRegex(_) => Err(misplaced_star()),
            ExprType::LambdaFunction(_) => Err(Error::analysis(
                "INVALID_LAMBDA_FUNCTION_CALL.NON_HIGHER_ORDER_FUNCTION",
                "This function takes no lambda.",
            )),
            _ => Err(Error::unsupported("this kind of expression here")),
        }
    }

    fn phrase(&mut self, phrase: &Phrase, scope: &Scope) -> Result<Term> {
        match phrase {
            Phrase::Call(call) => self.sql_function(call, scope),
            Phrase::Literal(value, data_type) => Ok(self.literal(value.clone(), data_type.clone())),
            Phrase::Ordinal(position) => Ok(self.literal((*position).into(), DataType::Int)),
            Phrase::TypedText(data_type, text) => self.typed_text(data_type, text),
            Phrase::Subquery(kind, query) => self.subquery(kind, query, scope),
            Phrase::Over(function, name) => {
                let window = self.named_windows.iter().rev().find(|(known, _)| self.conf.same_name(known, name));
                let missing =
                    || Error::analysis("MISSING_WINDOW_SPECIFICATION", format!("The window {name} is not defined."));
                self.window(function, &window.ok_or_else(missing)?.1.clone(), scope)
            }
            Phrase::All => Ok(self.attribute(&["all".into()], None, scope)?.0),
            Phrase::Star { .. } => Err(misplaced_star()),
        }
    }

    pub(crate) fn literal(&self, value: Value, data_type: DataType) -> Term {
        let text = literal_text(&value, &data_type, self.conf);
        unnamed(Expr::literal(value, data_type), text)
    }

    fn typed_text(&self, data_type: &DataType, text: &str) -> Result<Term> {
        let (zone, now) = (Zone::of(self.conf)?, self.conf.now);
        let value = match data_type {
            DataType::Date => time::parse_date(text).or_else(|| time::special_date(text, zone, now)).map(i64::from),
            DataType::Timestamp => {
                time::parse_timestamp(text, zone, now).or_else(|| time::special_timestamp(text, zone, now))
            }
            DataType::TimestampNtz => {
                time::parse_timestamp_ntz(text, false).or_else(|| time::special_timestamp_ntz(text, zone, now))
            }
            _ => time::parse_time(text),
        };
        let invalid = || Error::parse("INVALID_TYPED_LITERAL", format!("'{text}' is not a valid {}.", data_type.sql()));
        Ok(self.literal(value.ok_or_else(invalid)?.into(), data_type.clone()))
    }

    fn cast(&mut self, conversion: &expression::Cast, scope: &Scope) -> Result<Term> {
        let target = match required(&conversion.cast_to_type)? {
            CastToType::Type(data_type) => data_type.to_spark()?,
            CastToType::TypeStr(text) => DataType::parse(text)?,
        }
        .without_char();
        let input = self.child(&conversion.expr, scope)?;
        let (function, expr) = match conversion.eval_mode() {
            EvalMode::Unspecified => ("CAST", coerce(input.expr, &target, self.conf)?),
            EvalMode::Legacy => ("CAST", cast(input.expr, &target, CastMode::Legacy)?),
            EvalMode::Ansi => ("CAST", cast(input.expr, &target, CastMode::Ansi)?),
            EvalMode::Try => ("TRY_CAST", cast(input.expr, &target, CastMode::Try)?),
        };
        Ok(unnamed(
            expr,
            if target.is_nested() { input.text } else { format!("{function}({} AS {})", input.text, target.sql()) },
        ))
    }

    fn update_fields(&mut self, update: &expression::UpdateFields, scope: &Scope) -> Result<Term> {
        let base = self.child(&update.struct_expression, scope)?;
        let value = update.value_expression.as_ref().map(|value| self.term(value, scope)).transpose()?;
        let path = kindling_sql::parse_name(&update.field_name)?;
        let expr = self.updated(base.expr, &path, value.as_ref().map(|value| &value.expr))?;
        let mut change = value.map_or("dropfield()".into(), |value| format!("WithField({})", value.text));
        for depth in (1..path.len()).rev() {
            change = format!("WithField(update_fields({}.{}, {change}))", base.text, path[..depth].join("."));
        }
        // Spark writes a chain of updates as one call.
        let earlier = base.text.strip_prefix("update_fields(").and_then(|rest| rest.strip_suffix(')'));
        Ok(unnamed(expr, format!("update_fields({}, {change})", earlier.unwrap_or(&base.text))))
    }

    fn updated(&self, base: Expr, path: &[String], value: Option<&Expr>) -> Result<Expr> {
        let DataType::Struct(declared) = &base.data_type else {
            let message = format!("Only a struct has fields to change, and this is {}.", base.data_type.sql());
            return Err(Error::analysis("DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE", message));
        };
        let value = match path {
            [_] => value.cloned(),
            _ => {
                let inner = extract(unnamed(base.clone(), ""), unnamed(string(&path[0]), ""), self.conf)?;
                Some(self.updated(inner.expr, &path[1..], value)?)
            }
        };
        // Reading through an earlier update keeps a chain of them from doubling in size at each step.
        let (is_null, mut fields): (_, Vec<_>) = match base.as_call() {
            Some(("when", [is_null, absent, made]))
                if absent.as_literal().is_some_and(Value::is_null)
                    && matches!(made.as_call(), Some(("named_struct", _))) =>
            {
                (is_null.clone(), declared.iter().map(|field| field.name.clone()).zip(made.args.clone()).collect())
            }
            Some(("named_struct", values)) => {
                (boolean(false), declared.iter().map(|field| field.name.clone()).zip(values.to_vec()).collect())
            }
            _ => {
                let as_declared =
                    |((name, expr), field): ((_, Expr), &Field)| (name, Expr { nullable: field.nullable, ..expr });
                (
                    self.call("isnull", [base.clone()])?,
                    fields_of(&base).into_iter().zip(&**declared).map(as_declared).collect(),
                )
            }
        };
        let is_target = |name: &str| self.conf.same_name(name, &path[0]);
        match value {
            None => fields.retain(|(name, _)| !is_target(name)),
            Some(value) if !fields.iter().any(|(name, _)| is_target(name)) => {
                fields.push((path[0].as_str().into(), value))
            }
            Some(value) => fields
                .iter_mut()
                .filter(|(name, _)| is_target(name))
                .for_each(|field| *field = (path[0].as_str().into(), value.clone())),
        }
        if fields.is_empty() {
            return Err(Error::analysis(
                "DATATYPE_MISMATCH.CANNOT_DROP_ALL_FIELDS",
                "A struct must keep at least one field.",
            ));
        }
        let made = structure(fields);
        if base.nullable { self.call("when", [is_null, null(&made.data_type), made]) } else { Ok(made) }
    }

    /// The columns that a star or a regular expression stands for; `None` for any other expression.
    pub(crate) fn star(&mut self, expression: &Expression, scope: &Scope) -> Result<Option<Vec<Item>>> {
        let items = |columns: Vec<Column>| columns.iter().map(Item::passing).collect();
        Ok(Some(match (required(&expression.expr_type)?, expression.as_phrase()) {
            (ExprType::UnresolvedStar(star), _) => match (star.plan_id, star.unparsed_target.as_deref()) {
                (Some(plan_id), _) => items(self.frame_columns(plan_id, scope)?),
                (_, Some(target)) => {
                    self.expand(&parse_identifier(target.strip_suffix(".*").unwrap_or(target))?, scope)?
                }
                (_, None) => self.expand(&[], scope)?,
            },
            (ExprType::ExpressionString(text), _) if text.expression.trim_end().ends_with('*') => {
                return self.star(&kindling_sql::parse_expression(&text.expression)?, scope);
            }
            (ExprType::UnresolvedRegex(pattern), _) => self.matching(&pattern.col_name, scope)?,
            (_, Some(Phrase::Star { target, except })) => {
                let items = self.expand(target, scope)?;
                except.iter().try_fold(items, |items, name| self.without(items, name, scope))?
            }
            _ => return Ok(None),
        }))
    }

    fn expand(&mut self, target: &[String], scope: &Scope) -> Result<Vec<Item>> {
        let keys = scope
            .frames
            .iter()
            .flat_map(|frame| &frame.hidden)
            .filter(|hidden| hidden.scan.is_none() && !target.is_empty());
        let columns =
            keys.map(|hidden| &hidden.column).chain(scope.frames.iter().flat_map(|frame| frame.columns.iter()));
        let items: Vec<_> = columns.filter(|column| self.has_qualifier(column, target)).map(Item::passing).collect();
        if target.is_empty() || !items.is_empty() {
            return Ok(items);
        }
        let unknown = || {
            Error::analysis(
                "CANNOT_RESOLVE_STAR_EXPAND",
                format!("{} is neither a table nor a struct here.", dotted(target)),
            )
        };
        let (base, _) = self.attribute(target, None, scope).map_err(|error| match error.condition() {
            Some(condition) if condition.starts_with("UNRESOLVED_COLUMN") => unknown(),
            _ => error,
        })?;
        if !matches!(base.expr.data_type, DataType::Struct(_)) {
            return Err(Error::analysis(
                "_LEGACY_ERROR_TEMP_1050",
                format!("Only a struct can be expanded, and {} is not one.", dotted(target)),
            ));
        }
        Ok(fields_of(&base.expr).into_iter().map(|(name, expr)| Item::computed(name, expr)).collect())
    }

    fn without(&mut self, mut items: Vec<Item>, name: &[String], scope: &Scope) -> Result<Vec<Item>> {
        let count = items.len();
        match self.find(name, scope.frames)? {
            Some(found) if found.fields.is_empty() => items.retain(|item| item.origin != found.column.origin),
            Some(found) => {
                for item in items.iter_mut().filter(|item| item.origin == found.column.origin) {
                    item.expr = self.updated(item.expr.clone(), found.fields, None)?;
                }
                return Ok(items);
            }
            None => items.retain(|item| !self.conf.same_name(&item.name, &name.join("."))),
        }
        if items.len() == count { Err(crate::scope::unresolved(name, scope.frames)) } else { Ok(items) }
    }

    fn matching(&mut self, written: &str, scope: &Scope) -> Result<Vec<Item>> {
        let Some((table, pattern)) = written.strip_suffix('`').and_then(|rest| rest.split_once('`')) else {
            let (term, column) = self.attribute(&parse_identifier(written)?, None, scope)?;
            return Ok(vec![Item::named(term, column)]);
        };
        let pattern = string(&format!("{}^(?:{pattern})$", if self.conf.case_sensitive { "" } else { "(?i)" }));
        let target: Vec<_> = table.strip_suffix('.').map(str::to_owned).into_iter().collect();
        let mut matches = Vec::new();
        for item in self.expand(&target, scope)? {
            if self.call("rlike", [string(&item.name), pattern.clone()])?.constant(self.conf)? == Some(true.into()) {
                matches.push(item);
            }
        }
        Ok(matches)
    }

    /// A condition for a filter or join.
    pub(crate) fn condition(&self, term: Term, error_condition: &str) -> Result<Expr> {
        match term.expr.data_type {
            DataType::Boolean => Ok(term.expr),

            ref other => Err(Error::analysis(
                error_condition,
                format!("The condition \"{}\" is {}, not a boolean.", term.text, other.sql()),
            )),
        }
    }
}

fn misplaced_star() -> Error {
    Error::analysis("INVALID_USAGE_OF_STAR_OR_REGEX", "`*` cannot be used here.")
}
