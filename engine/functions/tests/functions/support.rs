//! Builds and runs expressions over small batches.

use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch, RecordBatchOptions};
use kindling_functions::{Attribute, Evaluator, Expr, TaskContext};
use kindling_types::{DataType, Result, SqlConf, Value, arrow_schema};

#[derive(Default)]
pub struct Input {
    attributes: Vec<Attribute>,
    arrays: Vec<ArrayRef>,
    pub conf: SqlConf,
}

impl Input {
    /// The column is a slice of a longer array, as most are.
    pub fn column(&mut self, data_type: DataType, values: impl IntoIterator<Item = impl Into<Value>>) -> Expr {
        let values: Vec<Value> = values.into_iter().map(Into::into).collect();
        let padded = Value::collect(values.iter().rev().chain(&values).chain(&values), &data_type).unwrap();
        self.arrays.push(padded.slice(values.len(), values.len()));
        let attribute = Attribute::fresh("c", data_type, values.iter().any(Value::is_null));
        self.attributes.push(attribute.clone());
        attribute.to_expr()
    }

    pub fn call(&self, name: &str, args: &[&Expr]) -> Expr {
        kindling_functions::call(name, args.iter().copied().cloned().collect(), &self.conf).unwrap()
    }

    pub fn array(&self, expr: &Expr) -> Result<ArrayRef> {
        let fields: Vec<_> = self.attributes.iter().map(Attribute::to_field).collect();
        let options =
            RecordBatchOptions::new().with_row_count(Some(self.arrays.first().map_or(1, |array| array.len())));
        let batch = RecordBatch::try_new_with_options(arrow_schema(&fields), self.arrays.clone(), &options)?;
        let context = TaskContext { conf: Arc::new(self.conf.clone()), partition: 0 };
        Evaluator::new(expr, &self.attributes, &context)?.evaluate(&batch)
    }

    pub fn values(&self, expr: &Expr) -> Result<Vec<Value>> {
        let array = self.array(expr)?;
        Ok((0..array.len()).map(|row| Value::at(&array, row)).collect())
    }
}

pub fn int(value: i32) -> Expr {
    Expr::literal(value, DataType::Int)
}

pub fn text(value: &str) -> Expr {
    Expr::literal(value, DataType::String)
}

pub fn values(values: impl IntoIterator<Item = impl Into<Value>>) -> Result<Vec<Value>> {
    Ok(values.into_iter().map(Into::into).collect())
}
