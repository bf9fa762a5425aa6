//! Spark SQL text, parsed straight to Connect messages, so that one resolver serves SQL and DataFrames.

mod calls;
mod commands;
mod definitions;
mod expressions;
mod literals;
mod parser;
mod pipes;
mod queries;
mod statement;
mod tables;
mod tokens;

use kindling_connect::{Expression, Relation};
use kindling_types::Result;
pub use parser::Arguments;
use parser::Parser;
pub use queries::expand_sets;
pub use statement::*;

pub fn parse_statement(text: &str, arguments: &Arguments) -> Result<Statement> {
    Parser::whole(text, arguments, Parser::statement)
}

pub fn parse_query(text: &str) -> Result<Relation> {
    Parser::whole(text, &Arguments::default(), Parser::query)
}

/// One item of a select list, as `expr()` and `selectExpr()` take.
pub fn parse_expression(text: &str) -> Result<Expression> {
    Parser::whole(text, &Arguments::default(), Parser::select_item)
}

/// A name such as `db.table`.
pub fn parse_name(text: &str) -> Result<Name> {
    Parser::whole(text, &Arguments::default(), Parser::name)
}
