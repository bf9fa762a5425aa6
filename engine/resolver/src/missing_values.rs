//! `df.na`: fill, drop and replace.

use std::collections::HashMap;

use kindling_connect::expression::Literal;
use kindling_connect::{NaDrop, NaFill, NaReplace, required};
use kindling_functions::{ColumnId, Expr, coerce};
use kindling_plan::Operator;
use kindling_types::{DataType, Error, Result};

use crate::Resolver;
use crate::expressions::{boolean, null};
use crate::frame::{Column, Frame};
use crate::selection::Item;

fn constant(literal: &Literal) -> Result<Expr> {
    literal.to_spark().map(|(value, data_type)| Expr::literal(value, data_type))
}

/// A value applies only to columns of its own kind: number, string or boolean.
fn suits(value: &DataType, column: &DataType) -> bool {
    value == column || value.is_numeric() && column.is_numeric()
}

impl Resolver<'_> {
    /// The named columns, or all of them.
    fn subset(&mut self, names: &[String], input: &Frame) -> Result<Vec<Expr>> {
        if names.is_empty() || names == ["*"] {
            return Ok(input.columns.iter().map(Column::to_expr).collect());
        }
        names.iter().map(|name| Ok(self.column_named(input, name)?.expr)).collect()
    }

    fn replacing(&mut self, input: Frame, values: HashMap<ColumnId, Expr>) -> Result<Frame> {
        let item = |column: &Column| match values.get(&column.attribute.id) {
            Some(value) => Item::computed(column.name().clone(), value.clone()),
            None => Item::passing(column),
        };
        let items = input.columns.iter().map(item).collect();
        self.project(input, items)
    }

    fn nan_as_null(&self, column: &Expr) -> Result<Expr> {
        if column.data_type.is_floating() {
            self.call("nanvl", [column.clone(), null(&column.data_type)])
        } else {
            Ok(column.clone())
        }
    }

    pub(crate) fn fill_missing(&mut self, message: &NaFill, input: Frame) -> Result<Frame> {
        let values = message.values.iter().map(constant).collect::<Result<Vec<_>>>()?;
        let mut filled = HashMap::new();
        for (column, value) in self.subset(&message.cols, &input)?.into_iter().zip(values.iter().cycle()) {
            if let Some(id) =
                column.as_column().filter(|_| values.len() > 1 || suits(&value.data_type, &column.data_type))
            {
                filled.insert(
                    id,
                    self.call(
                        "coalesce",
                        [self.nan_as_null(&column)?, coerce(value.clone(), &column.data_type, self.conf)?],
                    )?,
                );
            }
        }
        self.replacing(input, filled)
    }

    pub(crate) fn drop_missing(&mut self, message: &NaDrop, input: Frame) -> Result<Frame> {
        let columns = self.subset(&message.cols, &input)?;
        let present = columns
            .iter()
            .map(|column| self.call("isnotnull", [self.nan_as_null(column)?]))
            .collect::<Result<Vec<_>>>()?;
        let condition = match message.min_non_nulls {
            None => Expr::all(present).unwrap_or_else(|| boolean(true)),
            Some(1) => Expr::any(present).unwrap_or_else(|| boolean(false)),
            Some(least) => {
                let flags = kindling_functions::call("array", [present, vec![boolean(false)]].concat(), self.conf)?;
                self.formula(&format!("size(array_remove(flags, false)) >= {least}"), &[("flags", &flags)])?
            }
        };
        Ok(input.then(Operator::Filter(condition)))
    }

    pub(crate) fn replace_values(&mut self, message: &NaReplace, input: Frame) -> Result<Frame> {
        let pairs = message
            .replacements
            .iter()
            .map(|pair| Ok([constant(required(&pair.old_value)?)?, constant(required(&pair.new_value)?)?]));
        let pairs = pairs.collect::<Result<Vec<_>>>()?;
        let mut replaced = HashMap::new();
        for column in self.subset(&message.cols, &input)? {
            let nested = || {
                Error::analysis("UNSUPPORTED_FEATURE.REPLACE_NESTED_COLUMN", "replace cannot change a struct's field.")
            };
            let id = column.as_column().ok_or_else(nested)?;
            let mut branches = Vec::new();
            for [old, new] in pairs.iter().filter(|[old, _]| suits(&old.data_type, &column.data_type)) {
                branches.extend([
                    self.call("=", [column.clone(), old.clone()])?,
                    coerce(new.clone(), &column.data_type, self.conf)?,
                ]);
            }
            if !branches.is_empty() {
                branches.push(column);
                replaced.insert(id, kindling_functions::call("when", branches, self.conf)?);
            }
        }
        self.replacing(input, replaced)
    }
}
