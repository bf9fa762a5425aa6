//! A call while it is being resolved: what type rules and rewrites work on.

use std::fmt::Display;
use std::sync::Arc;

use itertools::Itertools;
use kindling_types::{DataType, Error, Result, SqlConf, Value};

use super::{Function, Param};
use crate::{Expr, SortOrder, Term, coerce, common_type};

pub struct Call<'a> {
    /// The function that the expression will name. A rule may point it at another row of the same kind.
    pub function: &'static Function,
    /// The row's name or the alias that was used, in lower case.
    pub name: &'static str,
    pub args: Vec<Expr>,
    /// How each argument was written.
    pub texts: Vec<String>,
    /// Each argument's name, if it is a column, field or alias.
    pub names: Vec<Option<Arc<str>>>,
    /// How the whole call appears in a column's name.
    pub text: String,
    /// Overrides the row's nullability.
    pub nullable: Option<bool>,
    pub distinct: bool,
    pub ignore_nulls: Option<bool>,
    pub filter: Option<Term>,
    pub order: Vec<(Term, SortOrder)>,
    pub from_sql: bool,
    pub conf: &'a SqlConf,
    pub(super) replacement: Option<Expr>,
}

impl Call<'_> {
    pub fn data_type(&self, index: usize) -> &DataType {
        &self.args[index].data_type
    }

    pub fn types(&self) -> Vec<DataType> {
        self.args.iter().map(|arg| arg.data_type.clone()).collect()
    }

    pub fn any_nullable(&self) -> bool {
        self.args.iter().any(|arg| arg.nullable)
    }

    /// Casts an argument, in the session's mode.
    pub fn cast(&mut self, index: usize, to: &DataType) -> Result<()> {
        if self.data_type(index) != to {
            let arg = std::mem::replace(&mut self.args[index], Expr::literal(Value::Null, DataType::Null));
            self.args[index] = coerce(arg, to, self.conf)?;
        }
        Ok(())
    }

    /// Casts an argument implicitly to fit `param`, or raises `UNEXPECTED_INPUT_TYPE`.
    pub fn expect(&mut self, index: usize, param: Param) -> Result<()> {
        match param.fit(self.data_type(index), self.conf) {
            Some(fitted) => self.cast(index, &fitted),
            None => Err(self.unexpected_type(index, param)),
        }
    }

    /// Casts these arguments to their common type, or raises `DATA_DIFF_TYPES`.
    pub fn unify(&mut self, indices: &[usize]) -> Result<DataType> {
        let types: Vec<_> = indices.iter().map(|&index| self.data_type(index).clone()).collect();
        let common = common_type(&types, self.conf).ok_or_else(|| self.different_types(&types))?;
        indices.iter().try_for_each(|&index| self.cast(index, &common))?;
        Ok(common)
    }

    pub fn unify_all(&mut self) -> Result<DataType> {
        self.unify(&(0..self.args.len()).collect::<Vec<_>>())
    }

    /// The value of an argument that must be constant, or `NON_FOLDABLE_INPUT`.
    pub fn constant(&self, index: usize) -> Result<Value> {
        self.args[index].constant(self.conf)?.ok_or_else(|| {
            let detail = format!("The {} argument must be a constant, not \"{}\".", ordinal(index), self.texts[index]);
            self.mismatch("NON_FOLDABLE_INPUT", detail)
        })
    }

    /// Raises `INVALID_ORDERING_TYPE` for a type that cannot be sorted.
    pub fn require_orderable(&self, data_type: &DataType) -> Result<()> {
        if data_type.is_orderable() {
            return Ok(());
        }
        let detail = format!("`{}` cannot order values of type \"{}\".", self.name, data_type.sql());
        Err(self.mismatch("INVALID_ORDERING_TYPE", detail))
    }

    /// Resolves another built-in, for rewrites.
    pub fn invoke(&self, name: &str, args: impl Into<Vec<Expr>>) -> Result<Expr> {
        super::call(name, args.into(), self.conf)
    }

    /// Resolves another built-in on this call's arguments.
    pub fn forward(&mut self, name: &str) -> Result<Expr> {
        super::call(name, std::mem::take(&mut self.args), self.conf)
    }

    /// For a rule to end with: the call stands for `expr`, and keeps only its text.
    pub fn replace_with(&mut self, expr: Expr) -> Result<DataType> {
        Ok(self.replacement.insert(expr).data_type.clone())
    }

    /// For a rule to end with: the call stands for another built-in on the same arguments.
    pub fn delegate(&mut self, name: &str) -> Result<DataType> {
        let expr = self.forward(name)?;
        self.replace_with(expr)
    }

    /// A `DATATYPE_MISMATCH` error of the given subclass.
    pub fn mismatch(&self, subclass: &str, detail: impl Display) -> Error {
        crate::errors::mismatch(subclass, &self.text, detail)
    }

    pub fn unexpected_type(&self, index: usize, param: Param) -> Error {
        let detail = format!(
            "The {} parameter requires the {} type, however \"{}\" has the type \"{}\".",
            ordinal(index),
            param.describe(),
            self.texts.get(index).map_or("", String::as_str),
            self.data_type(index).sql()
        );
        self.mismatch("UNEXPECTED_INPUT_TYPE", detail)
    }

    pub fn different_types(&self, types: &[DataType]) -> Error {
        let types = types.iter().map(|x| format!("\"{}\"", x.sql())).join(", ");
        self.mismatch("DATA_DIFF_TYPES", format!("Input to `{}` should have one type, but has [{types}].", self.name))
    }

    pub fn wrong_count(&self, expected: impl Display) -> Error {
        wrong_count(self.name, expected, self.args.len())
    }
}

pub(super) fn wrong_count(name: &str, expected: impl Display, actual: usize) -> Error {
    let message = format!("The `{name}` requires {expected} parameters but the actual number is {actual}.");
    Error::analysis("WRONG_NUM_ARGS.WITHOUT_SUGGESTION", message)
}

fn ordinal(index: usize) -> String {
    ["first", "second", "third"].get(index).map_or_else(|| format!("{}th", index + 1), |word| (*word).to_owned())
}
