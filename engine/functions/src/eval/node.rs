//! An expression with its columns and functions looked up.

use std::any::Any;
use std::sync::OnceLock;

use arrow::array::{Array, ArrayRef, AsArray, UInt32Array, new_empty_array, new_null_array};
use arrow::buffer::{BooleanBuffer, NullBuffer};
use arrow::compute::take;
use kindling_types::{DataType, Error, Result, conform};

use super::scope::Slot;
use super::{Args, Column, Scope};
use crate::table::{Body, Function, row};
use crate::{Attribute, CastMode, ColumnId, Expr, Op};

pub(crate) struct Node {
    pub args: Vec<Node>,
    pub data_type: DataType,
    /// A lambda's parameters.
    pub parameters: Vec<ColumnId>,
    /// Whether evaluating this for unwanted rows is harmless, and cheaper than leaving them out.
    pub is_cheap: bool,
    pub(super) state: OnceLock<Box<dyn Any + Send + Sync>>,
    action: Action,
    /// Set for an expression that reads no column, and filled on first use.
    constant: Option<OnceLock<Column>>,
}

enum Action {
    Read(Slot),
    Literal(ArrayRef),
    Cast(CastMode),
    Field(usize),
    Call(&'static Function),
    Lambda,
}

impl Node {
    pub fn bind(expr: &Expr, input: &[Attribute], visible: &mut Vec<ColumnId>) -> Result<Node> {
        let (mut parameters, mut data_type) = (Vec::new(), expr.data_type.clone());
        let action = match &expr.op {
            Op::Column(id, _) if visible.contains(id) => Action::Read(Slot::Parameter(*id)),
            Op::Column(id, _) => match input.iter().position(|attribute| attribute.id == *id) {
                Some(index) => Action::Read(Slot::Input(index)),
                None => return Err(Error::internal(format!("{expr} is not among the input columns"))),
            },
            Op::Literal(value) => Action::Literal(value.to_array(&data_type)?),
            Op::Cast(mode) => Action::Cast(*mode),
            Op::Field(index) => Action::Field(*index),
            Op::Call(name) => Action::Call(row(name)?),
            Op::Generator(name) => {
                data_type = DataType::array(data_type, true);
                Action::Call(row(name)?)
            }
            Op::Lambda(declared) => {
                parameters.extend(declared.iter().map(|parameter| parameter.id));
                Action::Lambda
            }
            _ => return Err(Error::internal(format!("{expr} cannot be evaluated row by row"))),
        };
        visible.extend(&parameters);
        let args = expr.args.iter().map(|arg| Node::bind(arg, input, visible)).collect::<Result<Vec<_>>>()?;
        visible.truncate(visible.len() - parameters.len());
        let is_constant = args.iter().all(|arg| arg.constant.is_some())
            && match &action {
                Action::Read(_) | Action::Lambda => false,
                Action::Call(function) => function.deterministic,
                _ => true,
            };
        let is_cheap = args.iter().all(|arg| arg.is_cheap)
            && match &action {
                Action::Read(_) | Action::Literal(_) | Action::Field(_) => true,
                Action::Call(function) => {
                    matches!(
                        function.name,
                        "=" | "<=>" | "<" | "<=" | ">" | ">=" | "and" | "or" | "not" | "in" | "isnull" | "isnotnull"
                    )
                }
                Action::Cast(_) => data_type.is_numeric() && crate::is_up_cast(&args[0].data_type, &data_type),
                Action::Lambda => false,
            };
        let constant = is_constant.then(OnceLock::new);
        Ok(Node { args, data_type, parameters, is_cheap, state: OnceLock::new(), action, constant })
    }

    pub fn evaluate(&self, scope: &Scope) -> Result<Column> {
        if scope.rows == 0 {
            return Ok(Column::varying(new_empty_array(&self.data_type.to_arrow())));
        }
        let Some(cache) = &self.constant else { return self.compute(scope) };
        if let Some(known) = cache.get() {
            return Ok(known.clone());
        }
        let value = self.compute(&Scope::new(&[], 1, scope.conf, scope.partition))?;
        Ok(cache.get_or_init(|| Column::constant(value.array)).clone())
    }

    pub fn evaluate_array(&self, scope: &Scope) -> Result<ArrayRef> {
        self.evaluate(scope)?.expand(scope.rows)
    }

    /// A column for all of the scope's rows, whose values mean something only in the `wanted` ones. The others can
    /// raise no error and draw no random number.
    pub fn evaluate_where(&self, scope: &Scope, wanted: &BooleanBuffer) -> Result<Column> {
        let count = wanted.count_set_bits();
        if count == 0 {
            return Ok(Column::constant(new_null_array(&self.data_type.to_arrow(), 1)));
        }
        if count == scope.rows || self.is_cheap || self.constant.is_some() {
            return self.evaluate(scope);
        }
        let values = self.evaluate(&scope.select(wanted))?;
        if values.constant {
            return Ok(values);
        }
        let mut places = vec![0; scope.rows];
        wanted.set_indices().zip(0..).for_each(|(row, place)| places[row] = place);
        let nulls = self.data_type.is_nested() || matches!(self.data_type, DataType::String | DataType::Binary);
        let places = UInt32Array::new(places.into(), nulls.then(|| NullBuffer::new(wanted.clone())));
        Ok(Column::varying(take(&values.array, &places, None)?))
    }

    fn compute(&self, scope: &Scope) -> Result<Column> {
        match &self.action {
            Action::Read(slot) => Ok(Column::varying(scope.column(*slot)?)),
            Action::Literal(array) => Ok(Column::constant(array.clone())),
            Action::Lambda => self.args[0].evaluate(scope),
            Action::Cast(mode) => {
                let Column { array, constant } = self.args[0].evaluate(scope)?;
                if self.constant.is_some()
                    && let Some(moment) = crate::cast::named_moment(&array, &self.data_type, scope.conf)?
                {
                    return Ok(Column::constant(moment.to_array(&self.data_type)?));
                }
                let array = crate::cast::convert(&array, &self.args[0].data_type, &self.data_type, *mode, scope.conf)?;
                Ok(Column { array, constant })
            }
            Action::Field(index) => {
                let Column { array, constant } = self.args[0].evaluate(scope)?;
                Ok(Column { array: super::with_nulls(array.as_struct().column(*index), array.nulls())?, constant })
            }
            Action::Call(function) => {
                let Column { array, constant } = self.call(function, scope)?;
                let array =
                    if self.data_type.is_nested() { conform(&array, &self.data_type.to_arrow())? } else { array };
                Ok(Column { array, constant })
            }
        }
    }

    fn call(&self, function: &'static Function, scope: &Scope) -> Result<Column> {
        if let Body::Lazy(body) = function.body {
            return body(self, scope);
        }
        let mut columns = Vec::with_capacity(self.args.len());
        for arg in &self.args {
            let column = arg.evaluate(scope).or_else(|error| {
                // Spark stops at a null argument, so a later one cannot fail in that row.
                match super::args::any_null(&columns, scope.rows).filter(|_| function.strict) {
                    Some(nulls) => arg.evaluate_where(scope, nulls.inner()),
                    None => Err(error),
                }
            });
            columns.push(column?);
        }
        let constant = function.deterministic && columns.iter().all(|column| column.constant);
        let args = Args::new(self, function, &columns, if constant { 1 } else { scope.rows }, scope);
        if args.nulls().is_some_and(|nulls| nulls.null_count() == args.rows) {
            return Ok(Column::constant(new_null_array(&self.data_type.to_arrow(), 1)));
        }
        let array = match function.body {
            Body::Row(body) => args.map(body),
            Body::Text(body) => args.map_text(body),
            Body::Kernel(body) => body(&args),
            _ => Err(Error::internal(format!("{} has no kernel", function.name))),
        }?;
        Ok(Column { array, constant })
    }
}
