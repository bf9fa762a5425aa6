//! Function calls, their arguments, and the windows that follow them.

use crate::expressions::cast_to;
use crate::parser::Parser;
use crate::tokens::Kind;
use kindling_connect::build::{call, text};
use kindling_connect::expression::window::window_frame::frame_boundary::Boundary;
use kindling_connect::expression::window::window_frame::{FrameBoundary, FrameType};
use kindling_connect::expression::{self, ExprType, SortOrder, cast, sort_order, window};
use kindling_connect::subquery_expression::TableArgOptions;
use kindling_connect::syntax::{Call, Phrase, Subquery};
use kindling_connect::{Expression, NamedArgumentExpression, build};
use kindling_types::Result;

/// Functions whose first argument is a bare unit, as in `timestampadd(DAY, 1, t)`.
const UNIT_FUNCTIONS: [&str; 7] =
    ["timestampadd", "dateadd", "date_add", "timestampdiff", "datediff", "date_diff", "timediff"];
const UNITS: [&str; 11] =
    ["YEAR", "QUARTER", "MONTH", "WEEK", "DAY", "DAYOFYEAR", "HOUR", "MINUTE", "SECOND", "MILLISECOND", "MICROSECOND"];

impl Parser<'_> {
    pub fn function(&mut self, name: Vec<String>) -> Result<Expression> {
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
}
