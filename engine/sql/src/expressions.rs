//! Expressions, by precedence climbing.

use kindling_connect::build::{alias, call, column, literal, star, text};
use kindling_connect::expression::window::window_frame::frame_boundary::Boundary;
use kindling_connect::expression::window::window_frame::{FrameBoundary, FrameType};
use kindling_connect::expression::{self, ExprType, SortOrder, cast, sort_order, window};
use kindling_connect::subquery_expression::TableArgOptions;
use kindling_connect::syntax::{Call, Phrase, ROW, Subquery};
use kindling_connect::{Expression, NamedArgumentExpression, build};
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

/// Functions whose first argument is a bare unit, as in `timestampadd(DAY, 1, t)`.
const UNIT_FUNCTIONS: [&str; 7] =
    ["timestampadd", "dateadd", "date_add", "timestampdiff", "datediff", "date_diff", "timediff"];
const UNITS: [&str; 11] =
    ["YEAR", "QUARTER", "MONTH", "WEEK", "DAY", "DAYOFYEAR", "HOUR", "MINUTE", "SECOND", "MILLISECOND", "MICROSECOND"];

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

    fn function(&mut self, name: Vec<String>) -> Result<Expression> {
        self.expect("(")?;
        let lower = name.join(".").to_lowercase();
        if lower == "cast" || lower == "try_cast" {
            let value = self.expression()?;
            self.expect("AS")?;
            let mode = if lower == "cast" { cast::EvalMode::Unspecified } else { cast::EvalMode::Try };
            let converted = cast_to(value, &self.data_type()?, mode);
            return self.expect(")").map(|()| converted);
        }
        let mut function = Call { name, ..Default::default() };
        function.distinct = !self.sees_any_at(1, &[",", ")"]) && self.eat_any(&["DISTINCT", "ALL"]) == Some("DISTINCT");
        self.arguments_of(&lower, &mut function)?;
        let nulls = |parser: &mut Self| parser.eat_any(&["IGNORE NULLS", "RESPECT NULLS"]).map(|x| x == "IGNORE NULLS");
        function.ignore_nulls = nulls(self);
        self.expect(")")?;
        if self.eat("WITHIN GROUP ( ORDER BY") {
            function.order = self.list(Self::sort_key)?;
            self.expect(")")?;
        }
        if self.eat("FILTER ( WHERE") {
            function.filter = Some(self.expression()?);
            self.expect(")")?;
        }
        function.ignore_nulls = function.ignore_nulls.or(nulls(self));
        let function: Expression = Phrase::Call(function).into();
        if self.sees("OVER") && !self.ends_item(1) {
            self.advance();
            if self.sees_identifier(0) || self.sees_at(2, ")") && self.sees_identifier(1) {
                return Ok(Phrase::Over(function, self.one_or_tuple(Self::identifier)?.remove(0)).into());
            }
            let window = expression::Window { window_function: function.boxed(), ..self.window()? };
            return Ok(ExprType::Window(Box::new(window)).into());
        }
        Ok(function)
    }

    /// Reads the arguments, including the standard's forms with keywords, such as `substring(s FROM 2 FOR 3)`.
    fn arguments_of(&mut self, name: &str, function: &mut Call) -> Result<()> {
        let arguments = &mut function.arguments;
        if self.sees(")") {
            return Ok(());
        }
        if name == "extract" && self.sees_at(1, "FROM") {
            arguments.push(text(&if self.sees_string(0) { self.string()? } else { self.identifier()? }));
            self.expect("FROM")?;
        } else if UNIT_FUNCTIONS.contains(&name) && self.sees_any(&UNITS) && self.counts_three_arguments() {
            function.name = vec![if name.ends_with("add") { "timestampadd" } else { "timestampdiff" }.into()];
            arguments.push(text(self.advance()));
            self.expect(",")?;
        } else if name == "trim" {
            let side =
                if self.sees_any_at(1, &[",", ")"]) { None } else { self.eat_any(&["BOTH", "LEADING", "TRAILING"]) };
            function.name = vec![
                match side {
                    Some("LEADING") => "ltrim",
                    Some("TRAILING") => "rtrim",
                    _ => "trim",
                }
                .into(),
            ];
            self.eat("FROM");
        } else if name == "position" {
            arguments.push(self.value()?);
            if self.eat_any(&["IN", ","]).ok_or_else(|| self.unexpected())? == "IN" {
                function.name = vec!["locate".into()];
            }
        }
        let separators: &[&str] = match name {
            "trim" | "substring" | "substr" | "overlay" => &[",", "FROM", "FOR", "PLACING"],
            _ => &[","],
        };
        loop {
            arguments.push(if name == "struct" { self.select_item()? } else { self.argument()? });
            if self.eat_any(separators).is_none() {
                return Ok(());
            }
        }
    }

    fn counts_three_arguments(&self) -> bool {
        let (mut ahead, mut commas) = (0, 0);
        while !self.sees_at(ahead, ")") && *self.kind(ahead) != Kind::End {
            commas += usize::from(self.sees_at(ahead, ","));
            ahead = if self.sees_at(ahead, "(") { self.past_parentheses(ahead) } else { ahead + 1 };
        }
        commas == 2 && self.sees_at(1, ",")
    }

    pub fn argument(&mut self) -> Result<Expression> {
        if self.sees_at(1, "=>") {
            let key = self.identifier()?;
            self.advance();
            let value = self.nested(Self::argument)?.boxed();
            return Ok(ExprType::NamedArgumentExpression(Box::new(NamedArgumentExpression { key, value })).into());
        }
        if !(self.sees("TABLE") && (self.sees_at(1, "(") || self.sees_identifier(1))) {
            return self.expression();
        }
        self.advance();
        let table = match (self.sees_subquery(), self.sees("(")) {
            (true, _) => self.parenthesized(Self::query)?,
            (false, true) => build::table(&self.parenthesized(Self::name)?),
            (false, false) => build::table(&self.name()?),
        };
        let mut options =
            TableArgOptions { with_single_partition: Some(self.eat("WITH SINGLE PARTITION")), ..Default::default() };
        if self.eat_any(&["PARTITION BY", "DISTRIBUTE BY"]).is_some() {
            options.partition_spec = self.one_or_tuple(Self::expression)?;
        }
        if self.eat_any(&["ORDER BY", "SORT BY"]).is_some() {
            options.order_spec = self.one_or_tuple(Self::sort_key)?;
        }
        Ok(Phrase::Subquery(Subquery::Table(options), table).into())
    }

    pub fn window(&mut self) -> Result<expression::Window> {
        let mut window = expression::Window::default();
        self.expect("(")?;
        if self.eat_any(&["PARTITION BY", "DISTRIBUTE BY", "CLUSTER BY"]).is_some() {
            window.partition_spec = self.list(Self::expression)?;
        }
        if self.eat_any(&["ORDER BY", "SORT BY"]).is_some() {
            window.order_spec = self.list(Self::sort_key)?;
        }
        if let Some(unit) = self.eat_any(&["ROWS", "RANGE"]) {
            let has_end = self.eat("BETWEEN");
            let lower = self.frame_bound("PRECEDING")?;
            let upper = if has_end {
                self.expect("AND").and_then(|()| self.frame_bound("FOLLOWING"))?
            } else {
                Boundary::CurrentRow(true)
            };
            let boxed = |boundary| Some(Box::new(FrameBoundary { boundary: Some(boundary) }));
            let frame_type = if unit == "ROWS" { FrameType::Row } else { FrameType::Range }.into();
            window.frame_spec =
                Some(Box::new(window::WindowFrame { frame_type, lower: boxed(lower), upper: boxed(upper) }));
        }
        self.expect(")").map(|()| window)
    }

    fn frame_bound(&mut self, unbounded_side: &str) -> Result<Boundary> {
        if self.eat("CURRENT ROW") {
            return Ok(Boundary::CurrentRow(true));
        }
        if self.eat("UNBOUNDED") {
            return self.expect(unbounded_side).map(|()| Boundary::Unbounded(true));
        }
        let distance = self.value()?;
        let side = self.eat_any(&["PRECEDING", "FOLLOWING"]).ok_or_else(|| self.unexpected())?;
        Ok(Boundary::Value(Box::new(if side == "PRECEDING" { call("-", vec![distance]) } else { distance })))
    }

    pub fn sort_key(&mut self) -> Result<SortOrder> {
        let key = self.expression()?;
        Ok(self.direction_of(key))
    }

    pub fn direction_of(&mut self, key: Expression) -> SortOrder {
        let descending = self.eat_any(&["ASC", "DESC"]) == Some("DESC");
        let nulls_first =
            self.eat_any(&["NULLS FIRST", "NULLS LAST"]).map_or(!descending, |nulls| nulls == "NULLS FIRST");
        let direction =
            if descending { sort_order::SortDirection::Descending } else { sort_order::SortDirection::Ascending };
        let nulls = if nulls_first {
            sort_order::NullOrdering::SortNullsFirst
        } else {
            sort_order::NullOrdering::SortNullsLast
        };
        SortOrder { child: key.boxed(), direction: direction.into(), null_ordering: nulls.into() }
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
