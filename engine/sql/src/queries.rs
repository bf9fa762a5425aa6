//! Queries: `WITH`, set operations, `SELECT` and what orders or limits its rows.

use kindling_connect::build::{self, literal, star};
use kindling_connect::expression::{ExprType, SortOrder};
use kindling_connect::relation::RelType;
use kindling_connect::set_operation::SetOpType;
use kindling_connect::syntax::{Clause, GroupBy, Phrase, ROW, Select};
use kindling_connect::{Deduplicate, Expression, Filter, Hint, Relation, RepartitionByExpression, SetOperation, Sort};
use kindling_types::{DataType, Error, Result, Value};

use crate::parser::Parser;
use crate::tokens::Kind;

const QUERY_STARTS: [&str; 5] = ["SELECT", "WITH", "VALUES", "FROM", "TABLE"];
const MAX_GROUPING_SETS: usize = 4096;
pub const MAX_STEPS: usize = 1000;

/// Spark reserves almost no words, so a word counts as the start of a clause only with what must follow it.
const CLAUSE_STARTS: [&str; 40] = [
    "FROM",
    "WHERE",
    "GROUP BY",
    "HAVING",
    "QUALIFY",
    "ORDER BY",
    "SORT BY",
    "CLUSTER BY",
    "DISTRIBUTE BY",
    "UNION",
    "EXCEPT",
    "MINUS",
    "INTERSECT",
    "JOIN",
    "INNER",
    "CROSS",
    "LEFT",
    "RIGHT",
    "FULL",
    "SEMI",
    "ANTI",
    "NATURAL",
    "ON",
    "USING",
    "LATERAL",
    "PIVOT (",
    "UNPIVOT (",
    "UNPIVOT INCLUDE",
    "UNPIVOT EXCLUDE",
    "TABLESAMPLE (",
    "SELECT",
    "INSERT",
    "FOR",
    "ASC",
    "DESC",
    "NULLS FIRST",
    "NULLS LAST",
    "LIMIT",
    "OFFSET",
    "WINDOW",
];

impl Parser<'_> {
    /// Whether the token `ahead` can only come after a whole select item.
    pub fn ends_item(&self, ahead: usize) -> bool {
        *self.kind(ahead) == Kind::End || self.sees_any_at(ahead, &[",", ")", ";", "FROM", "|>"])
    }

    pub fn sees_clause(&self) -> bool {
        self.sees_any(&CLAUSE_STARTS)
            && (!self.ends_item(1) || self.sees_any(&["FROM", "ASC", "DESC", "WHERE", "JOIN", "ON", "UNION"]))
    }

    pub fn sees_query(&self) -> bool {
        self.sees_any(&QUERY_STARTS) || self.sees_subquery()
    }

    pub fn sees_subquery(&self) -> bool {
        self.subquery_at(0)
    }

    /// Tells `((SELECT 1) UNION …)` from `((SELECT 1) + 2)`.
    pub fn subquery_at(&self, ahead: usize) -> bool {
        let opened = (ahead..).take_while(|at| self.sees_at(*at, "(")).take(64).count();
        let continuations = [")", "UNION", "EXCEPT", "MINUS", "INTERSECT", "ORDER BY", "LIMIT", "OFFSET", "|>"];
        opened > 0
            && self.sees_any_at(ahead + opened, &QUERY_STARTS)
            && !self.sees_any_at(ahead + opened + 1, &[",", ")", "."])
            && (1..opened).all(|inner| self.sees_any_at(self.past_parentheses(ahead + inner), &continuations))
    }

    pub fn query(&mut self) -> Result<Relation> {
        self.nested(|parser| {
            let with = parser.common_tables()?;
            Ok(with(parser.query_body()?))
        })
    }

    /// Reads an optional `WITH` clause, and returns what puts it around a query.
    pub fn common_tables(&mut self) -> Result<impl FnOnce(Relation) -> Relation + use<>> {
        let (mut tables, mut recursive) = (Vec::new(), false);
        if self.eat("WITH") {
            recursive = !self.sees_at(1, "AS") && self.eat("RECURSIVE");
            tables = self.list(|parser| {
                let name = parser.identifier()?;
                let columns =
                    if parser.sees("(") && !parser.sees_subquery() { parser.tuple(Self::identifier)? } else { vec![] };
                parser.eat("AS");
                Ok((name, parser.parenthesized(Self::query)?.with_column_names(columns)))
            })?;
        }
        Ok(move |body| if tables.is_empty() { body } else { Clause::With { tables, recursive, body }.into() })
    }

    pub fn query_body(&mut self) -> Result<Relation> {
        let combined = self.set_operations(&["UNION", "EXCEPT", "MINUS"], |parser| {
            parser.set_operations(&["INTERSECT"], Self::query_term)
        })?;
        let organized = self.organization(combined)?;
        self.pipes(organized)
    }

    fn set_operations(
        &mut self,
        operators: &[&'static str],
        operand: fn(&mut Self) -> Result<Relation>,
    ) -> Result<Relation> {
        let mut left = operand(self)?;
        for _ in 0..MAX_STEPS {
            let Some(operator) = self.eat_any(operators) else { return Ok(left) };
            left = self.set_operation(left, operator, operand)?;
        }
        Err(too_many_steps())
    }

    pub fn set_operation(
        &mut self,
        left: Relation,
        operator: &str,
        operand: fn(&mut Self) -> Result<Relation>,
    ) -> Result<Relation> {
        let kind = match operator {
            "UNION" => SetOpType::Union,
            "INTERSECT" => SetOpType::Intersect,
            _ => SetOpType::Except,
        };
        let is_all = Some(self.eat_any(&["ALL", "DISTINCT"]) == Some("ALL"));
        let (left_input, right_input) = (left.boxed(), operand(self)?.boxed());
        let operation =
            SetOperation { left_input, right_input, set_op_type: kind.into(), is_all, ..Default::default() };
        Ok(RelType::SetOp(Box::new(operation)).into())
    }

    pub fn query_term(&mut self) -> Result<Relation> {
        if self.sees("(") {
            self.parenthesized(Self::query)
        } else if self.eat("TABLE") {
            Ok(build::table(&self.name()?))
        } else if self.sees("VALUES") {
            self.values()
        } else if self.eat("FROM") {
            let input = self.tables()?;
            if self.sees("SELECT") { self.select(Some(input)) } else { Ok(input) }
        } else {
            self.select(None)
        }
    }

    pub fn select(&mut self, input: Option<Relation>) -> Result<Relation> {
        self.expect("SELECT")?;
        let mut hints = Vec::new();
        while self.eat("/*+") {
            while !self.eat("*/") {
                let name = self.identifier()?;
                hints.push((name, if self.sees("(") { self.tuple(Self::expression)? } else { vec![] }));
                self.eat(",");
            }
        }
        let distinct = !self.ends_item(1) && self.eat_any(&["DISTINCT", "ALL"]) == Some("DISTINCT");
        let mut select = Select { items: self.list(Self::select_item)?, input, ..Default::default() };
        if select.input.is_none() {
            select.input = self.after("FROM", Self::tables)?;
        }
        if let Some(condition) = self.after("WHERE", Self::expression)? {
            let one_row = || Clause::Select(Select::default()).into();
            select.input = Some(filter(select.input.take().unwrap_or_else(one_row), condition));
        }
        select.group_by = self.after("GROUP BY", Self::group_by)?;
        select.having = self.after("HAVING", Self::expression)?;
        if select.having.is_some() {
            select.group_by.get_or_insert(GroupBy::Keys(vec![]));
        }
        select.windows = self.after("WINDOW", |parser| parser.list(Self::named_window))?.unwrap_or_default();
        select.qualify = self.after("QUALIFY", Self::expression)?;
        let mut relation: Relation = Clause::Select(select).into();
        if distinct {
            let deduplicate =
                Deduplicate { input: relation.boxed(), all_columns_as_keys: Some(true), ..Default::default() };
            relation = RelType::Deduplicate(Box::new(deduplicate)).into();
        }
        let hinted = |input: Relation, (name, parameters)| {
            RelType::Hint(Box::new(Hint { input: input.boxed(), name, parameters })).into()
        };
        Ok(hints.into_iter().rev().fold(relation, hinted))
    }

    fn named_window(&mut self) -> Result<(String, kindling_connect::expression::Window)> {
        let name = self.identifier()?;
        self.expect("AS")?;
        Ok((name, self.window()?))
    }

    fn group_by(&mut self) -> Result<GroupBy> {
        // Each part gives alternatives, and the grouping sets are their cross product.
        let mut parts = self.list(Self::grouping_part)?;
        let is_plain = parts.iter().all(|(_, analytic)| !analytic);
        let keys = || parts.iter().flat_map(|(sets, _)| sets.concat()).collect::<Vec<_>>();
        if is_plain && let Some(suffix) = self.eat_any(&["WITH ROLLUP", "WITH CUBE"]) {
            let singles: Vec<_> = keys().into_iter().map(|key| vec![key]).collect();
            parts = vec![(expand_sets(&suffix[5..], &singles)?, true)];
        } else if is_plain && self.sees("GROUPING SETS") {
            parts = vec![self.grouping_part()?];
        } else if is_plain {
            return Ok(GroupBy::Keys(keys()));
        }
        let mut sets = vec![vec![]];
        for (alternatives, _) in parts {
            check_set_count(sets.len() * alternatives.len())?;
            sets = sets.iter().flat_map(|set| alternatives.iter().map(move |more| [&set[..], more].concat())).collect();
        }
        Ok(GroupBy::Sets(sets))
    }

    fn grouping_part(&mut self) -> Result<(Vec<Vec<Expression>>, bool)> {
        if self.sees_at(1, "(")
            && let Some(kind) = self.eat_any(&["ROLLUP", "CUBE"])
        {
            return Ok((expand_sets(kind, &self.tuple(Self::grouping_set)?)?, true));
        }
        if self.eat("GROUPING SETS") {
            let element = |parser: &mut Self| match parser.sees_any(&["ROLLUP (", "CUBE (", "GROUPING SETS"]) {
                true => Ok(parser.nested(Self::grouping_part)?.0),
                false => Ok(vec![parser.grouping_set()?]),
            };
            return Ok((self.tuple(element)?.concat(), true));
        }
        Ok((vec![vec![self.position_or_expression()?]], false))
    }

    fn grouping_set(&mut self) -> Result<Vec<Expression>> {
        if self.sees("(") && self.sees_any_at(self.past_parentheses(0), &[",", ")"]) {
            return self.tuple(Self::position_or_expression);
        }
        Ok(vec![self.position_or_expression()?])
    }

    fn position_or_expression(&mut self) -> Result<Expression> {
        let start = self.position;
        let key = self.expression()?;
        Ok(match (self.text_since(start).parse::<i32>(), self.text_since(start).eq_ignore_ascii_case("ALL")) {
            (Ok(position), _) => Phrase::Ordinal(position.into()).into(),
            (_, true) => Phrase::All.into(),
            _ => key,
        })
    }

    /// `ORDER BY` and its kin, then `LIMIT` and `OFFSET`.
    pub fn organization(&mut self, mut input: Relation) -> Result<Relation> {
        let sort_keys = |parser: &mut Self| {
            parser.list(|parser| parser.position_or_expression().map(|key| parser.direction_of(key)))
        };
        if let Some(keys) = self.after("ORDER BY", sort_keys)? {
            input = sort(input, keys, true);
        }
        if let Some(kind) = self.eat_any(&["CLUSTER BY", "DISTRIBUTE BY"]) {
            let partition_exprs = self.list(Self::expression)?;
            let keys = partition_exprs
                .iter()
                .map(|key| SortOrder { child: key.clone().boxed(), ..Default::default() })
                .collect();
            let repartition = RepartitionByExpression { input: input.boxed(), partition_exprs, num_partitions: None };
            input = RelType::RepartitionByExpression(Box::new(repartition)).into();
            if kind == "CLUSTER BY" {
                input = sort(input, keys, false);
            }
        }
        if let Some(keys) = self.after("SORT BY", sort_keys)? {
            input = sort(input, keys, false);
        }
        let limit = if self.eat("LIMIT ALL") { None } else { self.after("LIMIT", Self::expression)? };
        let offset = self.after("OFFSET", Self::expression)?;
        Ok(if limit.is_none() && offset.is_none() { input } else { Clause::Limit { input, limit, offset }.into() })
    }

    pub fn values(&mut self) -> Result<Relation> {
        self.expect("VALUES")?;
        let rows = self.list(Self::expression)?.into_iter().map(|row| match row.expr_type {
            Some(ExprType::Phrase(phrase)) => match phrase.0.map(|phrase| *phrase) {
                Some(Phrase::Call(call)) if call.name == [ROW] => call.arguments,
                other => vec![other.map_or_else(|| literal(Value::Null, DataType::Null), Into::into)],
            },
            other => vec![Expression { common: None, expr_type: other }],
        });
        let values = Clause::Values(rows.collect()).into();
        self.table_alias(values)
    }
}

pub fn too_many_steps() -> Error {
    Error::Limit(format!("A plan can be at most {MAX_STEPS} steps deep."))
}

pub fn filter(input: Relation, condition: Expression) -> Relation {
    RelType::Filter(Box::new(Filter { input: input.boxed(), condition: Some(condition) })).into()
}

pub fn select_all_and(input: Relation, more: Vec<Expression>) -> Relation {
    Clause::Select(Select { input: Some(input), items: [vec![star()], more].concat(), ..Default::default() }).into()
}

pub fn sort(input: Relation, order: Vec<SortOrder>, global: bool) -> Relation {
    RelType::Sort(Box::new(Sort { input: input.boxed(), order, is_global: Some(global) })).into()
}

fn check_set_count(count: usize) -> Result<()> {
    if count > MAX_GROUPING_SETS {
        return Err(Error::Limit(format!("A query can have at most {MAX_GROUPING_SETS} grouping sets.")));
    }
    Ok(())
}

/// The grouping sets of a `ROLLUP` or `CUBE`, in Spark's order.
pub fn expand_sets(kind: &str, parts: &[Vec<Expression>]) -> Result<Vec<Vec<Expression>>> {
    if kind == "ROLLUP" {
        return Ok((0..=parts.len()).rev().map(|count| parts[..count].concat()).collect());
    }
    let count = 1 << parts.len().min(20);
    check_set_count(count)?;
    let set = |absent: usize| {
        let present = parts.iter().enumerate().filter(|(index, _)| absent >> (parts.len() - 1 - index) & 1 == 0);
        present.flat_map(|(_, part)| part.clone()).collect()
    };
    Ok((0..count).map(set).collect())
}
