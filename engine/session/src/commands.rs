//! Carries out SQL statements. Unlike queries, they run as soon as `spark.sql` is called.

use std::rc::Rc;

use itertools::Itertools;
use kindling_connect::execute_plan_response::{ResponseType, SqlCommandResult};
use kindling_connect::expression::ExprType;
use kindling_connect::relation::RelType;
use kindling_connect::{Expression, LocalRelation, Relation, Sql, required};
use kindling_functions::{Expr, coerce, store_assign};
use kindling_plan::{LimitScope, Operator};
use kindling_resolver::{Environment, Frame, Resolver, Routine};
use kindling_sql::{Object, SqlFunction, Statement, ViewScope};
use kindling_types::{DataType, Error, Exception, Field, Result, Value};

use crate::catalog::{CATALOG, refused, text_rows};
use crate::context::Context;
use crate::jobs::{Responses, Step};
use crate::session::ViewBody;
use crate::{nothing, wire};

/// The key of `x`, `session.x` or `system.session.x`.
pub fn variable_key(name: &[String]) -> Option<String> {
    let (last, qualifier) = name.split_last()?;
    ["", "session", "system.session"]
        .contains(&qualifier.join(".").to_lowercase().as_str())
        .then(|| last.to_lowercase())
}

fn command_result(relation: Relation) -> Responses {
    vec![wire::response(ResponseType::SqlCommandResult(SqlCommandResult { relation: Some(relation) }))]
}

impl Context<'_> {
    pub fn sql_command(&self, relation: &Relation) -> Result<Step> {
        let mut resolver = Resolver::new(self);
        let has_frames = matches!(relation.rel_type, Some(RelType::WithRelations(_)));
        let result = match resolver.statement(relation)? {
            // With no result of ours, the client keeps the query and sends it again with each action.
            Statement::Query(query) => return resolver.relation(&query).map(|_| Step::Done(vec![])),
            Statement::ExecuteImmediate { text, arguments } => return self.execute_immediate(&text, &arguments),
            Statement::Insert(insert) => return self.sql_insert(*insert, &mut resolver),
            Statement::CreateTable(table) => return self.sql_create_table(*table, &mut resolver),
            Statement::Cache { table, lazy, query } => {
                if let Some(query) = query {
                    self.create_temporary_view(
                        &table,
                        ViewScope::Temporary,
                        false,
                        None,
                        ViewBody::Frame(resolver.relation(&query)?),
                    )?;
                }
                let plan = self.open(&table)?.plan;
                self.persist(&plan, None);
                if !lazy {
                    return Ok(Step::run("cache", self.counting(plan)?, |context, _| context.sql_done()));
                }
                nothing()?
            }
            Statement::CreateView(view) => {
                self.sql_create_view(*view, &mut resolver, has_frames).and_then(|()| nothing())?
            }
            Statement::Explain { mode, statement } => match *statement {
                Statement::Query(query) => {
                    text_rows(&["plan"], vec![vec![self.explain(&resolver.relation(&query)?.plan, &mode)?]])?
                }
                _ => return Err(Error::unsupported("EXPLAIN of a statement that is not a query")),
            },
            Statement::Show(show) => self.sql_show(show, &mut resolver)?,
            Statement::Set { key, value } => self.set(key, value)?,
            other => self.change(other, &mut resolver).and_then(|()| nothing())?,
        };
        Ok(Step::Done(self.sql_result(&result)?))
    }

    fn sql_result(&self, result: &Frame) -> Result<Responses> {
        let Operator::Local(rows) = &result.plan.op else {
            return Err(Error::internal("a command's result is not local"));
        };
        let data = Some(wire::ipc(&result.fields(), &rows.0, &self.conf)?);
        Ok(command_result(
            RelType::LocalRelation(LocalRelation { data, schema: Some(result.schema().to_json().to_string()) }).into(),
        ))
    }

    pub fn sql_done(&self) -> Result<Responses> {
        self.sql_result(&nothing()?)
    }

    /// The statements that give no rows and run no job.
    pub fn change(&self, statement: Statement, resolver: &mut Resolver) -> Result<()> {
        match statement {
            Statement::CreateDatabase { name, if_missing, comment, location, properties } => {
                self.create_database(&name, if_missing, comment, location, properties)
            }
            Statement::CreateFunction(function) => self.create_function(*function),
            Statement::Alter { table, change } => self.alter(&table, change),
            Statement::Drop { object: Object::Database, name, if_exists, cascade } => {
                self.drop_database(&name, if_exists, cascade)
            }
            Statement::Drop { object: Object::Function, name, if_exists, .. } => {
                let mut names = self.session.names.borrow_mut();
                let keys =
                    [name.join(".").to_lowercase(), format!("{}.{}", names.database, name.join(".").to_lowercase())];
                let found = keys.iter().any(|key| names.routines.remove(key).is_some());
                if found || if_exists {
                    Ok(())
                } else {
                    Err(Error::analysis("ROUTINE_NOT_FOUND", format!("There is no function `{}`.", name.join("."))))
                }
            }
            Statement::Drop { object: Object::Variable, name, if_exists, .. } => {
                let found = variable_key(&name)
                    .and_then(|key| self.session.names.borrow_mut().variables.remove(&key))
                    .is_some();
                if found || if_exists {
                    Ok(())
                } else {
                    Err(Error::analysis("VARIABLE_NOT_FOUND", format!("There is no variable `{}`.", name.join("."))))
                }
            }
            Statement::Drop { object, name, if_exists, .. } => {
                self.drop_table(&name, object == Object::View, if_exists)
            }
            Statement::Truncate { table, partition } => self.truncate(&table, &partition),
            Statement::Use(name) if name == [CATALOG] => Ok(()),
            Statement::Use(name) => {
                let database = self.existing_database(&name)?.0;
                self.session.names.borrow_mut().database = database;
                Ok(())
            }
            Statement::Refresh(table) => self.refresh(&table),
            Statement::Uncache { table, if_exists } => match self.open(&table) {
                Err(error) if if_exists && error.condition() == Some("TABLE_OR_VIEW_NOT_FOUND") => Ok(()),
                opened => opened.map(|frame| self.unpersist(&frame.plan)),
            },
            Statement::ClearCache => {
                self.drop_caches(|_| true);
                Ok(())
            }
            Statement::Reset(key) => {
                let mut settings = self.session.settings.borrow_mut();
                let keys = key.map_or_else(|| settings.changed().keys().cloned().collect(), |key| vec![key]);
                keys.iter().for_each(|key| settings.unset(key));
                Ok(())
            }
            Statement::Declare { name, replace, data_type, default } => {
                self.declare(&name, replace, data_type, default, resolver)
            }
            Statement::Assign { names, query } => self.assign(&names, resolver.relation(&query)?),
            Statement::ChangeRows { verb, table } => self.open(&table).and(Err(match verb {
                "DELETE FROM" => refused(&table, "DELETE"),
                _ => Error::spark(
                    Exception::UnsupportedOperation,
                    "UNSUPPORTED_FEATURE.TABLE_OPERATION",
                    format!("A table of files does not support {verb}."),
                ),
            })),
            _ => Err(Error::internal("a statement that gives rows")),
        }
    }

    fn set(&self, key: Option<String>, value: Option<String>) -> Result<Frame> {
        let mut settings = self.session.settings.borrow_mut();
        if let (Some(key), Some(value)) = (&key, &value) {
            settings.set(key, value)?;
        }
        let keys = key.map_or_else(|| settings.changed().keys().cloned().collect(), |key| vec![key]);
        text_rows(
            &["key", "value"],
            keys.iter().map(|key| vec![key.clone(), settings.get(key).unwrap_or("<undefined>").to_owned()]).collect(),
        )
    }

    fn create_function(&self, mut function: SqlFunction) -> Result<()> {
        if !function.temporary {
            let (database, name) = self.qualify(&function.name)?;
            function.name = vec![CATALOG.into(), self.existing_database(&[database])?.0, name];
        }
        let key = function.name[usize::from(!function.temporary)..].join(".").to_lowercase();
        if self.session.names.borrow().routines.contains_key(&key) && !function.replace {
            let exists = Error::analysis("ROUTINE_ALREADY_EXISTS", format!("The function `{key}` already exists."));
            return if function.if_missing { Ok(()) } else { Err(exists) };
        }
        // The body is checked without the function itself in reach, so it cannot be recursive.
        let earlier = self.session.names.borrow_mut().routines.remove(&key);
        let checked = Resolver::new(self).check_function(&function);
        let routine = if checked.is_ok() { Some(Routine::Sql(Rc::new(function))) } else { earlier };
        self.session.names.borrow_mut().routines.extend(routine.map(|routine| (key, routine)));
        checked
    }

    fn declare(
        &self,
        name: &[String],
        replace: bool,
        data_type: Option<DataType>,
        default: Option<Expression>,
        resolver: &mut Resolver,
    ) -> Result<()> {
        let key = variable_key(name)
            .ok_or_else(|| Error::analysis("UNRESOLVED_VARIABLE", "A variable belongs to system.session."))?;
        if !replace && self.variable(name).is_some() {
            return Err(Error::analysis("VARIABLE_ALREADY_EXISTS", format!("The variable `{key}` already exists.")));
        }
        let value =
            default.map_or(Ok(Expr::literal(Value::Null, DataType::Null)), |default| resolver.standalone(&default))?;
        let data_type = data_type.map_or_else(|| value.data_type.clone(), |declared| declared.without_char());
        let value = coerce(value, &data_type, &self.conf)?.constant(&self.conf)?;
        let value = value.ok_or_else(|| {
            Error::analysis("INVALID_DEFAULT_VALUE.NOT_CONSTANT", "A variable's default must be a constant.")
        })?;
        self.session
            .names
            .borrow_mut()
            .variables
            .insert(key, Expr { nullable: true, ..Expr::literal(value, data_type) });
        Ok(())
    }

    fn assign(&self, names: &[Vec<String>], query: Frame) -> Result<()> {
        let unknown = |name: &[String]| {
            Error::analysis("UNRESOLVED_VARIABLE", format!("There is no variable `{}`.", name.join(".")))
        };
        let targets = names
            .iter()
            .map(|name| variable_key(name).zip(self.variable(name)).ok_or_else(|| unknown(name)))
            .collect::<Result<Vec<_>>>()?;
        if targets.len() != query.columns.len() {
            return Err(Error::analysis(
                "ASSIGNMENT_ARITY_MISMATCH",
                format!("There are {} variables and {} values.", targets.len(), query.columns.len()),
            ));
        }
        let rows = self.collect(
            "set variable",
            &query.plan.clone().then(Operator::Limit { offset: 0, fetch: Some(2), scope: LimitScope::Global }),
        )?;
        if rows.num_rows() > 1 {
            return Err(Error::spark(
                Exception::Spark,
                "ROW_SUBQUERY_TOO_MANY_ROWS",
                "The query for SET VAR gave more than one row.",
            ));
        }
        let mut assigned = Vec::new();
        for ((key, old), (column, array)) in targets.into_iter().zip(query.columns.iter().zip(rows.columns())) {
            let value = Expr::literal(
                if array.is_empty() { Value::Null } else { Value::at(array, 0) },
                column.data_type().clone(),
            );
            let value = store_assign(value, &Field::new(key.as_str(), old.data_type.clone(), true), &self.conf)?
                .constant(&self.conf)?;
            assigned.push((key, Expr { nullable: true, ..Expr::literal(value, old.data_type) }));
        }
        self.session.names.borrow_mut().variables.extend(assigned);
        Ok(())
    }

    fn execute_immediate(&self, text: &Expression, arguments: &[Expression]) -> Result<Step> {
        let constant = |expression: &Expression| {
            let expr = Resolver::new(self).standalone(expression)?;
            let value = expr.constant(&self.conf)?.ok_or_else(|| {
                Error::analysis("UNSUPPORTED_EXPR_FOR_PARAMETER", "EXECUTE IMMEDIATE takes constants.")
            })?;
            Ok::<_, Error>((value, expr.data_type))
        };
        let query = constant(text)?.0.as_str().map(str::to_owned);
        let mut sql = Sql {
            query: query.ok_or_else(|| {
                Error::analysis("INVALID_EXPR_TYPE_FOR_QUERY_EXECUTE_IMMEDIATE", "The statement must be a string.")
            })?,
            ..Default::default()
        };
        if sql.query.split_whitespace().next().is_some_and(|first| first.eq_ignore_ascii_case("EXECUTE")) {
            return Err(Error::analysis("NESTED_EXECUTE_IMMEDIATE", "EXECUTE IMMEDIATE cannot run another."));
        }
        for argument in arguments {
            let (value, data_type) = constant(argument)?;
            let literal = Expression::from(ExprType::Literal(kindling_connect::expression::Literal::from_spark(
                &value, &data_type,
            )));
            let name = match required(&argument.expr_type)? {
                ExprType::Alias(alias) => alias.name.iter().join("."),
                ExprType::UnresolvedAttribute(variable) => variable.unparsed_identifier.trim_matches('`').to_owned(),
                _ => String::new(),
            };
            sql.named_arguments.insert(name, literal.clone());
            sql.pos_arguments.push(literal);
        }
        let inner = Relation::from(RelType::Sql(sql));
        Ok(match self.sql_command(&inner)? {
            Step::Done(responses) if responses.is_empty() => Step::Done(command_result(inner)),
            step => step,
        })
    }
}
