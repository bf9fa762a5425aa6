//! What follows `FROM`: tables, joins, lateral views, pivots and samples.

use kindling_connect::build::{self, column};
use kindling_connect::join::JoinType;
use kindling_connect::relation::RelType;
use kindling_connect::syntax::{Clause, UnpivotGroup};
use kindling_connect::{Join, LateralJoin, Relation, Sample, UnresolvedTableValuedFunction};
use kindling_types::{Error, Result};

use crate::parser::Parser;
use crate::queries::{MAX_STEPS, too_many_steps};
use crate::tokens::Kind;

const JOINS: [(&str, JoinType); 13] = [
    ("JOIN", JoinType::Inner),
    ("INNER JOIN", JoinType::Inner),
    ("CROSS JOIN", JoinType::Cross),
    ("LEFT JOIN", JoinType::LeftOuter),
    ("LEFT OUTER JOIN", JoinType::LeftOuter),
    ("RIGHT JOIN", JoinType::RightOuter),
    ("RIGHT OUTER JOIN", JoinType::RightOuter),
    ("FULL JOIN", JoinType::FullOuter),
    ("FULL OUTER JOIN", JoinType::FullOuter),
    ("LEFT SEMI JOIN", JoinType::LeftSemi),
    ("SEMI JOIN", JoinType::LeftSemi),
    ("LEFT ANTI JOIN", JoinType::LeftAnti),
    ("ANTI JOIN", JoinType::LeftAnti),
];

impl Parser<'_> {
    pub fn tables(&mut self) -> Result<Relation> {
        self.eat("LATERAL");
        let mut left = self.table()?;
        for _ in 0..MAX_STEPS {
            left = match self.extension(left)? {
                Ok(extended) => extended,
                Err(unchanged) if self.eat(",") => {
                    let lateral = self.eat("LATERAL");
                    join(
                        unchanged,
                        self.table()?,
                        lateral,
                        Join { join_type: JoinType::Inner.into(), ..Default::default() },
                    )
                }
                Err(unchanged) => return Ok(unchanged),
            };
        }
        Err(too_many_steps())
    }

    /// Applies a join, pivot, sample or lateral view, or else hands the input back.
    pub fn extension(&mut self, input: Relation) -> Result<Result<Relation, Relation>> {
        let natural = self.eat("NATURAL");
        Ok(Ok(if let Some((_, kind)) = JOINS.iter().find(|(words, _)| self.eat(words)) {
            self.join(input, *kind, natural)?
        } else if natural {
            return Err(self.unexpected());
        } else if self.eat("LATERAL VIEW") {
            self.lateral_view(input)?
        } else if self.eat("PIVOT (") {
            self.pivot(input)?
        } else if self.eat("UNPIVOT") {
            self.unpivot(input)?
        } else if self.sees("TABLESAMPLE") {
            self.sample(input)?
        } else {
            return Ok(Err(input));
        }))
    }

    fn join(&mut self, left: Relation, kind: JoinType, natural: bool) -> Result<Relation> {
        let lateral = self.eat("LATERAL");
        let right = self.table()?;
        let mut terms = Join { join_type: kind.into(), ..Default::default() };
        if natural {
            return Ok(Clause::NaturalJoin(Join { left: left.boxed(), right: right.boxed(), ..terms }).into());
        }
        terms.join_condition = self.after("ON", Self::expression)?;
        if terms.join_condition.is_none() && self.eat("USING") {
            terms.using_columns = self.parenthesized(|parser| parser.list(Self::identifier))?;
            if lateral {
                return Err(self.error("UNSUPPORTED_FEATURE.LATERAL_JOIN_USING", "A lateral join cannot have USING."));
            }
        }
        Ok(join(left, right, lateral, terms))
    }

    fn table(&mut self) -> Result<Relation> {
        let table = if self.sees("VALUES") && !self.ends_item(1) {
            return self.values();
        } else if self.sees_subquery() {
            let query = self.parenthesized(Self::query)?;
            let sampled = self.sample(query)?;
            if !self.sees_alias() {
                return Ok(sampled.aliased("__auto_generated_subquery_name".into()));
            }
            sampled
        } else if self.sees("(") {
            self.nested(|parser| parser.parenthesized(Self::tables))?
        } else {
            let name = self.name()?;
            if self.sees("(") {
                let function = UnresolvedTableValuedFunction {
                    function_name: name.join("."),
                    arguments: self.tuple(Self::argument)?,
                };
                RelType::UnresolvedTableValuedFunction(function).into()
            } else if self.sees_any(&["VERSION AS OF", "TIMESTAMP AS OF"]) {
                return Err(Error::unsupported("time travel"));
            } else {
                build::table(&name)
            }
        };
        let sampled = self.sample(table)?;
        self.table_alias(sampled)
    }

    fn sees_alias(&self) -> bool {
        self.sees("AS") || self.sees_identifier(0) && !self.sees_clause()
    }

    pub fn table_alias(&mut self, table: Relation) -> Result<Relation> {
        if !self.sees_alias() {
            return Ok(table);
        }
        self.eat("AS");
        let name = self.identifier()?;
        let columns = if self.sees("(") { self.tuple(Self::identifier)? } else { vec![] };
        Ok(table.with_column_names(columns).aliased(name))
    }

    fn sample(&mut self, input: Relation) -> Result<Relation> {
        if !self.eat("TABLESAMPLE (") {
            return Ok(input);
        }
        let fraction = if self.eat("BUCKET") {
            let part = self.number()?;
            self.expect("OUT OF")?;
            part / self.number()?
        } else if self.sees_at(1, "PERCENT") {
            let percent = self.number()?;
            self.advance();
            percent / 100.0
        } else {
            let limit = Some(self.expression()?);
            self.expect("ROWS )")?;
            return Ok(Clause::Limit { input, limit, offset: None }.into());
        };
        self.expect(")")?;
        let seed = self.after("REPEATABLE", |parser| parser.parenthesized(Self::number))?.map(|seed| seed as i64);
        Ok(RelType::Sample(Box::new(Sample {
            input: input.boxed(),
            upper_bound: fraction,
            seed,
            ..Default::default()
        }))
        .into())
    }

    fn number(&mut self) -> Result<f64> {
        let number =
            self.spelling(0).parse().ok().filter(|_| *self.kind(0) == Kind::Number).ok_or_else(|| self.unexpected())?;
        self.advance();
        Ok(number)
    }

    fn lateral_view(&mut self, input: Relation) -> Result<Relation> {
        let outer = self.eat("OUTER");
        let name = self.name()?.join(".");
        let generator = build::call(&name, self.tuple(Self::argument)?);
        let alias = if self.sees("AS") { "as".into() } else { self.identifier()? };
        let has_columns = self.eat("AS") || self.sees_identifier(0) && !self.sees_clause();
        let columns = if has_columns { self.list(Self::identifier)? } else { vec![] };
        Ok(Clause::LateralView { input, generator, outer, alias, columns }.into())
    }

    fn pivot(&mut self, input: Relation) -> Result<Relation> {
        let aggregates = self.list(Self::select_item)?;
        self.expect("FOR")?;
        let mut columns = self.one_or_tuple(|parser| Ok(column(&parser.name()?)))?;
        let column = if columns.len() == 1 { columns.remove(0) } else { build::call("struct", columns) };
        self.expect("IN")?;
        let values = self.tuple(Self::select_item)?;
        self.expect(")")?;
        self.table_alias(Clause::Pivot { input, aggregates, column, values }.into())
    }

    fn unpivot(&mut self, input: Relation) -> Result<Relation> {
        let include_nulls = self.eat_any(&["INCLUDE NULLS", "EXCLUDE NULLS"]) == Some("INCLUDE NULLS");
        self.expect("(")?;
        let value_names = self.one_or_tuple(Self::identifier)?;
        self.expect("FOR")?;
        let label_name = self.identifier()?;
        self.expect("IN")?;
        let groups = self.tuple(|parser| {
            let columns = parser.one_or_tuple(|parser| Ok(column(&parser.name()?)))?;
            let has_label = parser.eat("AS") || parser.sees_identifier(0);
            Ok(UnpivotGroup { columns, label: has_label.then(|| parser.identifier()).transpose()? })
        })?;
        self.expect(")")?;
        self.table_alias(Clause::Unpivot { input, include_nulls, value_names, label_name, groups }.into())
    }
}

fn join(left: Relation, right: Relation, lateral: bool, terms: Join) -> Relation {
    let (left, right) = (left.boxed(), right.boxed());
    if lateral {
        let Join { join_condition, join_type, .. } = terms;
        return RelType::LateralJoin(Box::new(LateralJoin { left, right, join_condition, join_type })).into();
    }
    RelType::Join(Box::new(Join { left, right, ..terms })).into()
}
