//! Expressions, by precedence climbing.

use kindling_connect::Expression;
use kindling_connect::build::{alias, call, column, literal, star, text};
use kindling_connect::expression::{self, ExprType, cast};
use kindling_connect::syntax::{Phrase, ROW, Subquery};
use kindling_types::{DataType, Error, Result};

use crate::parser::Parser;
use crate::tokens::Kind;

/// From the loosest to the tightest, each with the function that it stands for.
const OPERATORS: [&[(&str, &str)]; 7] = [
    &[
        ("=", "="),
        ("==", "="),
        ("<=>", "<=>"),
        ("<>", "!="),
        ("!=", "!="),
        ("<", "<"),
        ("<=", "<="),
        ("!>", "<="),
        (">", ">"),
        (">=", ">="),
        ("!<", ">="),
    ],
    &[("|", "|")],
    &[("^", "^")],
    &[("&", "&")],
    &[("<<", "<<"), (">>", ">>"), (">>>", ">>>")],
    &[("+", "+"), ("-", "-"), ("||", "concat")],
    &[("*", "*"), ("/", "/"), ("%", "%"), ("DIV", "div")],
];
const MAX_CHAIN: usize = 1000;

impl Parser<'_> {
    pub fn expression(&mut self) -> Result<Expression> {
        self.nested(|parser| parser.junction("or", |parser| parser.junction("and", Self::negation)))
    }

    fn junction(&mut self, word: &str, operand: fn(&mut Self) -> Result<Expression>) -> Result<Expression> {
        let mut operands = vec![operand(self)?];
        while self.eat(word) {
            operands.push(operand(self)?);
        }
        Ok(balanced(word, operands))
    }

    fn negation(&mut self) -> Result<Expression> {
        if self.eat_any(&["NOT", "!"]).is_some() {
            return Ok(call("not", vec![self.nested(Self::negation)?]));
        }
        let value = self.value()?;
        if self.eat("IS") {
            return self.is_test(value);
        }
        let tests = ["BETWEEN", "IN", "LIKE", "ILIKE", "RLIKE", "REGEXP"];
        let negated = tests.iter().any(|test| self.sees_at(1, test)) && self.eat_any(&["NOT", "!"]).is_some();
        let test = match self.eat_any(&tests) {
            None => return Ok(value),
            Some("BETWEEN") => {
                let lower = self.value()?;
                self.expect("AND")?;
                call("between", vec![value, lower, self.value()?])
            }
            Some("IN") if self.sees_subquery() => {
                let values = match value.as_phrase() {
                    Some(Phrase::Call(row)) if row.name == [ROW] => row.arguments.clone(),
                    _ => vec![value],
                };
                Phrase::Subquery(Subquery::In(values), self.parenthesized(Self::query)?).into()
            }
            Some("IN") => {
                call("in", [vec![value], self.parenthesized(|parser| parser.list(Self::expression))?].concat())
            }
            Some("RLIKE" | "REGEXP") => call("rlike", vec![value, self.value()?]),
            Some(like) => return self.like(value, &like.to_lowercase(), negated),
        };
        Ok(negate_if(negated, test))
    }

    fn is_test(&mut self, value: Expression) -> Result<Expression> {
        let negated = self.eat_any(&["NOT", "!"]).is_some();
        Ok(
            match self
                .eat_any(&["NULL", "UNKNOWN", "TRUE", "FALSE", "DISTINCT FROM"])
                .ok_or_else(|| self.unexpected())?
            {
                "NULL" | "UNKNOWN" => call(if negated { "isnotnull" } else { "isnull" }, vec![value]),
                "DISTINCT FROM" => negate_if(!negated, call("<=>", vec![value, self.value()?])),
                truth => negate_if(negated, call("<=>", vec![value, literal(truth == "TRUE", DataType::Boolean)])),
            },
        )
    }

    fn like(&mut self, value: Expression, function: &str, negated: bool) -> Result<Expression> {
        if self.sees_at(1, "(")
            && let Some(quantifier) = self.eat_any(&["ANY", "SOME", "ALL"])
        {
            let patterns = self.parenthesized(|parser| parser.list(Self::expression))?;
            let tests =
                patterns.into_iter().map(|pattern| negate_if(negated, call(function, vec![value.clone(), pattern])));
            return Ok(balanced(if quantifier == "ALL" { "and" } else { "or" }, tests.collect()));
        }
        let mut arguments = vec![value, self.value()?];
        arguments.extend(self.after("ESCAPE", Self::string)?.as_deref().map(text));
        Ok(negate_if(negated, call(function, arguments)))
    }

    /// An expression with no `AND`, `OR`, `NOT` or test such as `IN`.
    pub fn value(&mut self) -> Result<Expression> {
        self.binary(0)
    }

    fn binary(&mut self, loosest: usize) -> Result<Expression> {
        let mut left = self.unary()?;
        for _ in 0..MAX_CHAIN {
            let next = OPERATORS.iter().enumerate().skip(loosest).find_map(|(level, operators)| {
                operators.iter().find(|(symbol, _)| self.sees(symbol)).map(|(_, function)| (level, *function))
            });
            let Some((level, function)) = next else { return Ok(left) };
            self.advance();
            left = call(function, vec![left, self.binary(level + 1)?]);
        }
        Err(Error::Limit(format!("An expression can chain at most {MAX_CHAIN} operators.")))
    }

    fn unary(&mut self) -> Result<Expression> {
        let is_negative_number = self.sees("-") && *self.kind(1) == Kind::Number;
        if !is_negative_number && let Some(sign) = self.eat_any(&["-", "+", "~"]) {
            return Ok(call(sign, vec![self.nested(Self::unary)?]));
        }
        let mut value = self.primary()?;
        for _ in 0..MAX_CHAIN {
            value = if self.eat("[") {
                let key = self.value()?;
                self.expect("]")?;
                extract(value, key)
            } else if self.sees_identifier(1) && self.eat(".") {
                extract(value, text(&self.identifier()?))
            } else if self.eat("::") {
                cast_to(value, &self.data_type()?, cast::EvalMode::Unspecified)
            } else if self.sees(":") && (self.sees_identifier(1) || self.sees_at(1, "[")) {
                self.variant_path(value)?
            } else if self.eat("COLLATE") {
                call("collate", vec![value, text(&self.identifier()?)])
            } else {
                return Ok(value);
            };
        }
        Err(Error::Limit(format!("An expression can chain at most {MAX_CHAIN} operators.")))
    }

    /// `v:a.b[0]`.
    fn variant_path(&mut self, value: Expression) -> Result<Expression> {
        self.expect(":")?;
        let (mut path, mut last_field) = ("$".to_owned(), None);
        loop {
            if self.eat("[") {
                path += &format!("[{}]", self.advance());
                self.expect("]")?;
            } else if path == "$" || self.eat(".") {
                path += &format!("['{}']", last_field.insert(self.identifier()?));
            } else {
                let found = call("variant_get", vec![value, text(&path), text("variant")]);
                let found = match self.after("::", Self::data_type)? {
                    Some(data_type) => cast_to(found, &data_type, cast::EvalMode::Unspecified),
                    None => found,
                };
                return Ok(match last_field {
                    Some(name) => alias(found, vec![name]),
                    None => found,
                });
            }
        }
    }

    fn primary(&mut self) -> Result<Expression> {
        if let Some(constant) = self.constant()? {
            return Ok(constant);
        }
        if self.eat("*") {
            return self.star(vec![]);
        }
        if let Some(lambda) = self.lambda()? {
            return Ok(lambda);
        }
        if self.sees_subquery() {
            return Ok(Phrase::Subquery(Subquery::Scalar, self.parenthesized(Self::query)?).into());
        }
        if self.sees("(") {
            let mut items = self.parenthesized(|parser| parser.list(Self::select_item))?;
            return Ok(if items.len() == 1 { items.remove(0) } else { call(ROW, items) });
        }
        if self.sees("EXISTS (") && self.subquery_at(1) {
            self.advance();
            return Ok(Phrase::Subquery(Subquery::Exists, self.parenthesized(Self::query)?).into());
        }
        if self.sees("CASE") && !(self.ends_item(1) || self.sees_at(1, "AS")) {
            return self.case();
        }
        let name = self.name()?;
        if self.eat(". *") {
            self.star(name)
        } else if self.sees("(") {
            self.function(name)
        } else {
            Ok(column(&name))
        }
    }

    fn star(&mut self, target: Vec<String>) -> Result<Expression> {
        let has_exceptions = self.sees("EXCEPT (") && !self.subquery_at(1) && self.eat("EXCEPT");
        let except = if has_exceptions { self.tuple(Self::name)? } else { vec![] };
        Ok(Phrase::Star { target, except }.into())
    }

    fn lambda(&mut self) -> Result<Option<Expression>> {
        let mut arrow = 1;
        if self.sees("(") {
            while self.sees_identifier(arrow) && self.sees_any_at(arrow + 1, &[",", ")"]) {
                arrow += 2;
            }
        }
        if !self.sees_at(arrow, "->") {
            return Ok(None);
        }
        let parameters = self.one_or_tuple(Self::identifier)?.into_iter();
        let arguments =
            parameters.map(|name| expression::UnresolvedNamedLambdaVariable { name_parts: vec![name] }).collect();
        self.expect("->")?;
        let function = self.expression()?.boxed();
        Ok(Some(ExprType::LambdaFunction(Box::new(expression::LambdaFunction { function, arguments })).into()))
    }

    pub fn sees_any_at(&self, ahead: usize, choices: &[&str]) -> bool {
        choices.iter().any(|words| self.sees_at(ahead, words))
    }

    fn case(&mut self) -> Result<Expression> {
        self.expect("CASE")?;
        let subject = if self.sees("WHEN") { None } else { Some(self.expression()?) };
        let mut arguments = Vec::new();
        while arguments.is_empty() || self.sees("WHEN") {
            self.expect("WHEN")?;
            let test = self.expression()?;
            arguments.push(match &subject {
                Some(subject) => call("=", vec![subject.clone(), test]),
                None => test,
            });
            self.expect("THEN")?;
            arguments.push(self.expression()?);
        }
        arguments.extend(self.after("ELSE", Self::expression)?);
        self.expect("END")?;
        Ok(call("when", arguments))
    }

    pub fn select_item(&mut self) -> Result<Expression> {
        let value = self.expression()?;
        if value == star() {
            return Ok(value);
        }
        let has_alias = self.eat("AS") || self.sees_identifier(0) && !self.sees_clause();
        Ok(if has_alias { alias(value, self.one_or_tuple(Self::identifier)?) } else { value })
    }
}

pub fn cast_to(value: Expression, data_type: &DataType, mode: cast::EvalMode) -> Expression {
    let cast_to_type = Some(cast::CastToType::Type(data_type.into()));
    ExprType::Cast(Box::new(expression::Cast { expr: value.boxed(), eval_mode: mode.into(), cast_to_type })).into()
}

fn extract(value: Expression, key: Expression) -> Expression {
    let extraction = expression::UnresolvedExtractValue { child: value.boxed(), extraction: key.boxed() };
    ExprType::UnresolvedExtractValue(Box::new(extraction)).into()
}

fn negate_if(negated: bool, test: Expression) -> Expression {
    if negated { call("not", vec![test]) } else { test }
}

/// Spark balances long `AND` and `OR` chains too, and column names show it.
fn balanced(function: &str, mut operands: Vec<Expression>) -> Expression {
    if operands.len() == 1 {
        return operands.remove(0);
    }
    let right = operands.split_off(operands.len().div_ceil(2));
    call(function, vec![balanced(function, operands), balanced(function, right)])
}
