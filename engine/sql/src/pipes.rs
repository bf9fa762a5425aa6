//! The pipe operators, as in `FROM t |> WHERE x > 0`.

use kindling_connect::build::{call, column};
use kindling_connect::expression::{Alias, ExprType};
use kindling_connect::relation::RelType;
use kindling_connect::syntax::{Clause, GroupBy, Phrase, Select};
use kindling_connect::{Relation, WithColumns};
use kindling_types::Result;

use crate::parser::Parser;
use crate::queries::{MAX_STEPS, filter, select_all_and, too_many_steps};

impl Parser<'_> {
    pub fn pipes(&mut self, mut input: Relation) -> Result<Relation> {
        for _ in 0..MAX_STEPS {
            if !self.eat("|>") {
                return Ok(input);
            }
            input = self.pipe(input)?;
        }
        Err(too_many_steps())
    }

    fn pipe(&mut self, input: Relation) -> Result<Relation> {
        if self.sees("SELECT") {
            return self.select(Some(input));
        }
        if self.sees_any(&["ORDER BY", "SORT BY", "CLUSTER BY", "DISTRIBUTE BY", "LIMIT", "OFFSET"]) {
            return self.organization(input);
        }
        let keywords = ["WHERE", "EXTEND", "SET", "DROP", "AS", "AGGREGATE", "UNION", "EXCEPT", "MINUS", "INTERSECT"];
        Ok(match self.eat_any(&keywords) {
            Some("WHERE") => filter(input, self.expression()?),
            Some("EXTEND") => select_all_and(input, self.list(Self::select_item)?),
            Some("SET") => self.pipe_set(input)?,
            Some("DROP") => {
                let items = vec![Phrase::Star { target: vec![], except: self.list(Self::name)? }.into()];
                Clause::Select(Select { input: Some(input), items, ..Default::default() }).into()
            }
            Some("AS") => input.aliased(self.identifier()?),
            Some("AGGREGATE") => self.pipe_aggregate(input)?,
            Some(operator) => self.set_operation(input, operator, Self::query_term)?,
            None => self.extension(input)?.map_err(|_| self.unexpected())?,
        })
    }

    fn pipe_set(&mut self, mut input: Relation) -> Result<Relation> {
        let assignments = self.list(|parser| {
            let name = vec![parser.identifier()?];
            parser.expect("=")?;
            Ok(Alias { expr: parser.expression()?.boxed(), name, metadata: None })
        })?;
        for assignment in assignments {
            // `withColumn` would add a missing column; this filter is always true, and fails if it is missing.
            let target = column(&assignment.name);
            let exists = call(
                "or",
                vec![
                    kindling_connect::build::literal(true, kindling_types::DataType::Boolean),
                    call("isnull", vec![target]),
                ],
            );
            input = RelType::WithColumns(Box::new(WithColumns {
                input: filter(input, exists).boxed(),
                aliases: vec![assignment],
            }))
            .into();
        }
        Ok(input)
    }

    fn pipe_aggregate(&mut self, input: Relation) -> Result<Relation> {
        let aggregates = if self.sees("GROUP BY") { vec![] } else { self.list(Self::select_item)? };
        let named_keys = self.after("GROUP BY", |parser| parser.list(Self::select_item))?.unwrap_or_default();
        let keys = named_keys.iter().map(|key| match &key.expr_type {
            Some(ExprType::Alias(alias)) => alias.expr.as_deref().unwrap_or(key).clone(),
            _ => key.clone(),
        });
        let group_by = Some(GroupBy::Keys(keys.collect()));
        Ok(Clause::Select(Select {
            input: Some(input),
            items: [named_keys, aggregates].concat(),
            group_by,
            ..Default::default()
        })
        .into())
    }
}
