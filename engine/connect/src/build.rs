//! Short ways to write messages.

use itertools::Itertools;
use kindling_types::{Value, quote_identifier};

use crate::expression::{self, ExprType};
use crate::relation::RelType;
use crate::syntax::{Call, Clause, Parsed, Phrase};
use crate::{Expression, Read, Relation, SubqueryAlias, ToDf, read};

impl From<ExprType> for Expression {
    fn from(kind: ExprType) -> Self {
        Expression { common: None, expr_type: Some(kind) }
    }
}

impl From<Phrase> for Expression {
    fn from(phrase: Phrase) -> Self {
        ExprType::Phrase(Parsed(Some(Box::new(phrase)))).into()
    }
}

impl From<RelType> for Relation {
    fn from(kind: RelType) -> Self {
        Relation { common: None, rel_type: Some(kind) }
    }
}

impl From<Clause> for Relation {
    fn from(clause: Clause) -> Self {
        RelType::Clause(Parsed(Some(Box::new(clause)))).into()
    }
}

impl Expression {
    pub fn as_phrase(&self) -> Option<&Phrase> {
        if let Some(ExprType::Phrase(phrase)) = &self.expr_type { phrase.0.as_deref() } else { None }
    }

    pub fn boxed(self) -> Option<Box<Self>> {
        Some(Box::new(self))
    }
}

impl Relation {
    pub fn as_clause(&self) -> Option<&Clause> {
        if let Some(RelType::Clause(clause)) = &self.rel_type { clause.0.as_deref() } else { None }
    }

    pub fn plan_id(&self) -> Option<i64> {
        self.common.as_ref()?.plan_id
    }

    pub fn boxed(self) -> Option<Box<Self>> {
        Some(Box::new(self))
    }

    pub fn aliased(self, alias: String) -> Relation {
        RelType::SubqueryAlias(Box::new(SubqueryAlias { input: self.boxed(), alias, qualifier: vec![] })).into()
    }

    /// Renames the columns, unless no names are given.
    pub fn with_column_names(self, column_names: Vec<String>) -> Relation {
        if column_names.is_empty() {
            return self;
        }
        RelType::ToDf(Box::new(ToDf { input: self.boxed(), column_names })).into()
    }
}

pub fn dotted(parts: &[String]) -> String {
    parts.iter().map(|part| quote_identifier(part)).join(".")
}

pub fn column(parts: &[String]) -> Expression {
    let attribute = expression::UnresolvedAttribute { unparsed_identifier: dotted(parts), ..Default::default() };
    ExprType::UnresolvedAttribute(attribute).into()
}

pub fn call(name: &str, arguments: Vec<Expression>) -> Expression {
    Phrase::Call(Call { name: vec![name.to_owned()], arguments, ..Default::default() }).into()
}

pub fn literal(value: impl Into<Value>, data_type: kindling_types::DataType) -> Expression {
    Phrase::Literal(value.into(), data_type).into()
}

pub fn text(value: &str) -> Expression {
    literal(value, kindling_types::DataType::String)
}

pub fn alias(expr: Expression, name: Vec<String>) -> Expression {
    ExprType::Alias(Box::new(expression::Alias { expr: expr.boxed(), name, metadata: None })).into()
}

pub fn star() -> Expression {
    Phrase::Star { target: vec![], except: vec![] }.into()
}

pub fn table(name: &[String]) -> Relation {
    let table = read::NamedTable { unparsed_identifier: dotted(name), options: Default::default() };
    RelType::Read(Read { is_streaming: false, read_type: Some(read::ReadType::NamedTable(table)) }).into()
}
