//! SQL text as a relation, and the tables that `WITH` and DataFrame arguments name for it.

use kindling_connect::expression::ExprType;
use kindling_connect::relation::RelType;
use kindling_connect::set_operation::SetOpType;
use kindling_connect::{Expression, Relation, Sql, required};
use kindling_plan::{LocalRows, Operator, Plan};
use kindling_sql::Statement;
use kindling_types::{Error, Exception, Field, Result};

use crate::Resolver;
use crate::frame::Frame;

/// The SQL of `spark.sql`, and the DataFrames that were passed with it.
pub fn as_sql(relation: &Relation) -> Option<(&Sql, &[Relation])> {
    match relation.rel_type.as_ref()? {
        RelType::Sql(sql) => Some((sql, &[])),
        RelType::WithRelations(with) => match with.root.as_ref()?.rel_type.as_ref()? {
            RelType::Sql(sql) => Some((sql, &with.references)),
            _ => None,
        },
        _ => None,
    }
}

impl Resolver<'_> {
    /// Parses a `spark.sql` call. Its DataFrame arguments stay in scope for whatever is resolved next.
    #[allow(deprecated)]
    pub fn statement(&mut self, relation: &Relation) -> Result<Statement> {
        let (sql, frames) = as_sql(relation).ok_or_else(|| Error::internal("a SQL command without SQL"))?;
        for frame in frames {
            if let Some(RelType::SubqueryAlias(named)) = &frame.rel_type {
                let resolved = self.input(&named.input)?;
                self.common_tables.push((named.alias.clone(), resolved));
            }
        }
        let literal =
            |value: &kindling_connect::expression::Literal| Expression::from(ExprType::Literal(value.clone()));
        let named =
            sql.args.iter().map(|(name, value)| (name.clone(), literal(value))).chain(sql.named_arguments.clone());
        let positional = sql.pos_args.iter().map(literal).chain(sql.pos_arguments.clone());
        kindling_sql::parse_statement(&sql.query, &self.arguments(named.collect(), positional.collect()))
    }

    pub(crate) fn sql(&mut self, relation: &Relation) -> Result<Frame> {
        self.scoping_tables(|resolver| match resolver.statement(relation)? {
            Statement::Query(query) => resolver.relation(&query),
            _ => Err(Error::unsupported("a SQL command inside a query")),
        })
    }

    fn scoping_tables(&mut self, resolve: impl FnOnce(&mut Self) -> Result<Frame>) -> Result<Frame> {
        let known = self.common_tables.len();
        let frame = resolve(self);
        self.common_tables.truncate(known);
        frame
    }

    pub(crate) fn with(&mut self, tables: &[(String, Relation)], recursive: bool, body: &Relation) -> Result<Frame> {
        self.scoping_tables(|resolver| {
            for (at, (name, query)) in tables.iter().enumerate() {
                if tables[..at].iter().any(|(earlier, _)| resolver.conf.same_name(earlier, name)) {
                    return Err(Error::parse("DUPLICATED_CTE_NAMES", format!("WITH defines `{name}` twice.")));
                }
                let frame =
                    if recursive { resolver.recursive_table(name, query)? } else { resolver.relation(query)? };
                resolver.common_tables.push((name.clone(), frame));
            }
            resolver.relation(body)
        })
    }

    pub(crate) fn common_table(&self, name: &[String]) -> Option<Frame> {
        let [name] = name else { return None };
        let (_, frame) = self.common_tables.iter().rev().find(|(known, _)| self.conf.same_name(known, name))?;
        Some(frame.renumbered().qualified(vec![name.clone()]))
    }

    /// Runs one job for each level, as Spark does, each over the rows of the level before.
    fn recursive_table(&mut self, name: &str, query: &Relation) -> Result<Frame> {
        let (names, union) = match required(&query.rel_type)? {
            RelType::ToDf(renamed) => (&renamed.column_names[..], &**required(&renamed.input)?),
            _ => (&[][..], query),
        };
        let union = match &union.rel_type {
            Some(RelType::SetOp(union)) if union.set_op_type() == SetOpType::Union => union,
            _ => return self.relation(query),
        };
        let anchor = self.relation(&(**required(&union.left_input)?).clone().with_column_names(names.to_vec()))?;
        let fields: Vec<_> = anchor.fields().into_iter().map(|field| Field { nullable: true, ..field }).collect();
        let most_levels =
            self.conf.get("spark.sql.cteRecursionLevelLimit").and_then(|limit| limit.parse().ok()).unwrap_or(100);
        let (mut levels, mut next) = (Vec::<Plan>::new(), anchor);
        loop {
            let rows = self.environment.collect("recursion", &next.plan)?;
            let level = Frame::local(&fields, rows.columns().to_vec(), rows.num_rows())?;
            if rows.num_rows() == 0 && !levels.is_empty() {
                return Ok(Frame::producing(
                    Operator::Union,
                    levels.into_iter().chain([level.plan]).collect(),
                    &fields,
                ));
            }
            if levels.len() == most_levels {
                let message = format!("The recursion did not end within {most_levels} levels.");
                return Err(Error::spark(Exception::Spark, "RECURSION_LEVEL_LIMIT_EXCEEDED", message));
            }
            levels.push(level.plan.clone());
            let step = self.scoping_tables(|resolver| {
                resolver.common_tables.push((name.to_owned(), level.clone()));
                resolver.input(&union.right_input)
            })?;
            if !step.plan.nodes().any(|node| matches!((&node.op, &level.plan.op), (Operator::Local(a), Operator::Local(b)) if shares_rows(a, b))) {
                return self.relation(query);
            }
            if !union.is_all() {
                return Err(Error::analysis(
                    "UNION_NOT_SUPPORTED_IN_RECURSIVE_CTE",
                    "A recursive table needs UNION ALL.",
                ));
            }
            next = self.next_level(step, &fields)?;
        }
    }

    fn next_level(&mut self, step: Frame, fields: &[Field]) -> Result<Frame> {
        crate::sets::check_width("UNION", fields.len(), &step)?;
        for (column, field) in step.columns.iter().zip(fields) {
            let common =
                kindling_functions::common_type(&[field.data_type.clone(), column.data_type().clone()], self.conf);
            if common.is_none_or(|common| common.as_nullable() != field.data_type.as_nullable()) {
                let message = format!(
                    "`{}` starts as {} and continues as {}.",
                    field.name,
                    field.data_type.sql(),
                    column.data_type().sql()
                );
                return Err(Error::spark(Exception::Spark, "CANNOT_MERGE_INCOMPATIBLE_DATA_TYPE", message));
            }
        }
        self.widened(step, &fields.iter().map(|field| field.data_type.clone()).collect::<Vec<_>>())
    }
}

fn shares_rows(a: &LocalRows, b: &LocalRows) -> bool {
    a.0.columns().first().zip(b.0.columns().first()).is_some_and(|(a, b)| std::sync::Arc::ptr_eq(a, b))
}
