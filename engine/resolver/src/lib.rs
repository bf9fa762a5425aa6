//! Resolves Connect relations to logical plans, by Spark's rules for names and types.
//!
//! Each relation becomes a [`Frame`]: a plan, and the names by which its columns can be reached. Every visit mints
//! fresh column ids, which is what makes self-joins work.

mod attachments;
mod calls;
mod columns;
mod common_tables;
mod expressions;
mod frame;
mod grouping;
mod joins;
mod missing_values;
mod partitions;
mod python;
mod relations;
mod reshape;
mod rows;
mod scope;
mod selection;
mod sets;
mod sources;
mod statistics;
mod time_windows;
mod windows;

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use arrow::array::RecordBatch;
pub use frame::{Column, Frame};
use kindling_connect::expression::Window;
use kindling_connect::{CommonInlineUserDefinedFunction, CommonInlineUserDefinedTableFunction, Expression, Relation};
use kindling_exec::Python;
use kindling_functions::{ColumnId, Expr, Term};
use kindling_plan::Plan;
use kindling_sql::{Arguments, SqlFunction};
use kindling_types::{Result, SqlConf};
pub use sources::{Source, lower_case, struct_fields};

pub const MAX_PLAN_DEPTH: usize = 2000;
pub const MAX_EXPRESSION_DEPTH: usize = 1000;
pub const MAX_COLUMNS: usize = 20_000;
pub const MAX_PARTITIONS: u32 = 10_000;

/// What the resolver asks of the session.
pub trait Environment {
    fn conf(&self) -> &SqlConf;
    fn python(&self) -> Option<&dyn Python>;
    fn current_database(&self) -> String;
    fn table(&self, name: &[String]) -> Result<Frame>;
    fn read(&self, source: Source) -> Result<Frame>;
    fn routine(&self, name: &[String]) -> Option<Routine>;
    fn variable(&self, name: &[String]) -> Option<Expr>;
    /// The variables that `IDENTIFIER()` may name, as [`Arguments::variables`].
    fn text_variables(&self) -> HashMap<String, String>;
    /// Answers a relation that depends on the session's state: the catalog, or a checkpoint.
    fn stateful(&self, relation: &Relation) -> Result<Frame>;
    /// Runs a job whose rows decide a schema, such as a pivot's values. May answer `Error::Pending`.
    fn collect(&self, action: &str, plan: &Plan) -> Result<RecordBatch>;
}

/// A function that the user registered.
#[derive(Clone)]
pub enum Routine {
    Python(Rc<CommonInlineUserDefinedFunction>),
    PythonTable(Rc<CommonInlineUserDefinedTableFunction>),
    Sql(Rc<SqlFunction>),
}

pub struct Resolver<'a> {
    environment: &'a dyn Environment,
    conf: &'a SqlConf,
    /// Lambda and function parameters, innermost last.
    bindings: Vec<(Arc<str>, Term)>,
    /// What a subquery may reach outside itself, innermost last.
    outer: Vec<Frame>,
    common_tables: Vec<(String, Frame)>,
    named_windows: Vec<(String, Window)>,
    /// The plans that subquery expressions name by id.
    references: HashMap<i64, Rc<Relation>>,
    attachments: HashMap<ColumnId, attachments::Attachment>,
    plan_depth: usize,
    expression_depth: usize,
}

impl<'a> Resolver<'a> {
    pub fn new(environment: &'a dyn Environment) -> Self {
        Resolver {
            environment,
            conf: environment.conf(),
            bindings: vec![],
            outer: vec![],
            common_tables: vec![],
            named_windows: vec![],
            references: HashMap::new(),
            attachments: HashMap::new(),
            plan_depth: 0,
            expression_depth: 0,
        }
    }

    /// Resolves an expression that reads no table.
    pub fn standalone(&mut self, expression: &Expression) -> Result<Expr> {
        Ok(self.term(expression, &scope::Scope::default())?.expr)
    }

    /// Calls a built-in function.
    pub fn call<const N: usize>(&self, name: &str, args: [Expr; N]) -> Result<Expr> {
        kindling_functions::call(name, args.into(), self.conf)
    }

    /// Resolves one of our own rewrites, written in SQL over the given names.
    fn formula(&mut self, sql: &str, names: &[(&str, &Expr)]) -> Result<Expr> {
        let expression = kindling_sql::parse_expression(sql)?;
        let terms = names.iter().map(|(name, expr)| (Arc::from(*name), expressions::unnamed((*expr).clone(), *name)));
        self.binding(terms.collect(), |resolver| resolver.standalone(&expression))
    }

    fn binding<T>(&mut self, names: Vec<(Arc<str>, Term)>, resolve: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let count = self.bindings.len();
        self.bindings.extend(names);
        let resolved = resolve(self);
        self.bindings.truncate(count);
        resolved
    }

    /// The values that a statement's parameter markers stand for.
    pub fn arguments(&self, named: HashMap<String, Expression>, positional: Vec<Expression>) -> Arguments {
        Arguments { named, positional, variables: self.environment.text_variables() }
    }
}
