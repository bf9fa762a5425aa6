//! A row of the table, and the methods that describe one.
//!
//! ```text
//! scalar("upper", &[P::String]).alias(&["ucase"]).returns(T::String).text(|row, out| …)
//! scalar("round", &[P::Numeric, P::Int]).defaults(&["0"]).rule(rounded_type).row(|row| …)
//! ```

use std::fmt::Write;

use arrow::array::ArrayRef;
use kindling_types::{DataType, Result, SqlConf, Value};

use super::{Call, Param};
use crate::Expr;
use crate::eval::{Args, Column, Node, Row, Scope};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FunctionKind {
    Scalar,
    Aggregate,
    Window,
    Generator,
}

#[derive(Clone)]
pub struct Function {
    pub name: &'static str,
    pub kind: FunctionKind,
    pub family: &'static str,
    pub params: &'static [Param],
    /// How many arguments must be given.
    pub required: usize,
    /// Whether the last parameter may repeat.
    pub variadic: bool,
    pub deterministic: bool,
    /// Whether this is an operator or a helper, which `SHOW FUNCTIONS` and the manual leave out.
    pub hidden: bool,
    pub(crate) aliases: &'static [&'static str],
    pub(crate) synonyms: &'static [&'static str],
    pub(crate) parameter_names: &'static [&'static str],
    pub(crate) defaults: &'static [&'static str],
    /// Whether a null argument gives null, without the kernel seeing it.
    pub(crate) strict: bool,
    pub(crate) takes_ignore_nulls: bool,
    pub(crate) takes_order: bool,
    pub(crate) nullability: Nullability,
    pub(crate) on_error: OnError,
    pub(crate) returns: Option<DataType>,
    pub(crate) rule: Option<fn(&mut Call) -> Result<DataType>>,
    pub(crate) notation: Option<fn(&str, &[String]) -> String>,
    pub(crate) lambdas: Option<LambdaRule>,
    pub(crate) body: Body,
}

/// From the other arguments and a lambda's position and arity, its parameters' types and nullability.
pub(crate) type LambdaRule = fn(&[Option<&Expr>], usize, usize, &SqlConf) -> Option<Vec<(DataType, bool)>>;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Nullability {
    OfArguments,
    Always,
    Never,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum OnError {
    Raise,
    RaiseIfAnsi,
    Null,
}

#[derive(Clone, Copy)]
pub(crate) enum Body {
    /// Spark has the function and we do not.
    Refused,
    Rewrite(fn(&mut Call) -> Result<Expr>),
    Row(fn(&Row) -> Result<Value>),
    Text(fn(&Row, &mut String) -> Result<bool>),
    Kernel(fn(&Args) -> Result<ArrayRef>),
    Lazy(fn(&Node, &Scope) -> Result<Column>),
    Aggregate(crate::aggregate::Implementation),
    Window(crate::window::Implementation),
}

/// A deterministic function that takes all of `params` and gives null for any null argument. Until it is given a
/// body, calls to it are refused.
pub fn scalar(name: &'static str, params: &'static [Param]) -> Function {
    Function {
        name,
        kind: FunctionKind::Scalar,
        family: "",
        params,
        required: params.len(),
        variadic: false,
        deterministic: true,
        hidden: false,
        aliases: &[],
        synonyms: &[],
        parameter_names: &[],
        defaults: &[],
        strict: true,
        takes_ignore_nulls: false,
        takes_order: false,
        nullability: Nullability::OfArguments,
        on_error: OnError::Raise,
        returns: None,
        rule: None,
        notation: None,
        lambdas: None,
        body: Body::Refused,
    }
}

/// A nullable aggregate.
pub fn aggregate(name: &'static str, params: &'static [Param]) -> Function {
    Function { kind: FunctionKind::Aggregate, ..scalar(name, params).sees_nulls().nullable() }
}

/// A nullable window function.
pub fn window(name: &'static str, params: &'static [Param]) -> Function {
    Function { kind: FunctionKind::Window, ..scalar(name, params).sees_nulls().nullable() }
}

/// Its type is the struct of the columns that it yields; its body gives each row a list of those structs, or null.
pub fn generator(name: &'static str, params: &'static [Param]) -> Function {
    Function { kind: FunctionKind::Generator, ..scalar(name, params).nullable() }
}

impl Function {
    /// Other names, which appear in a column's name as they were called.
    pub fn alias(self, aliases: &'static [&'static str]) -> Self {
        Function { aliases, ..self }
    }

    /// Other names, which appear in a column's name as the row's own.
    pub fn synonym(self, synonyms: &'static [&'static str]) -> Self {
        Function { synonyms, ..self }
    }

    /// A copy of this row under another name.
    pub fn renamed(&self, name: &'static str) -> Self {
        Function { name, aliases: &[], synonyms: &[], ..self.clone() }
    }

    pub fn hidden(self) -> Self {
        Function { hidden: true, ..self }
    }

    /// The last `count` parameters may be left out.
    pub fn optional(self, count: usize) -> Self {
        Function { required: self.params.len() - count, ..self }
    }

    /// Values for the last parameters, which show in the column's name: `"0"`, `"1.5"` (a double), `"true"`, `"NULL"`
    /// or `"'text'"`.
    pub fn defaults(self, defaults: &'static [&'static str]) -> Self {
        Function { defaults, ..self.optional(defaults.len()) }
    }

    /// The last parameter may repeat; a call has at least `required` arguments.
    pub fn variadic(self, required: usize) -> Self {
        Function { variadic: true, required, ..self }
    }

    /// Lets arguments be passed as `name => value`.
    pub fn named(self, parameter_names: &'static [&'static str]) -> Self {
        Function { parameter_names, ..self }
    }

    /// The result's type. Without this or a [`rule`](Self::rule), it is that of the first argument.
    pub fn returns(self, data_type: DataType) -> Self {
        Function { returns: Some(data_type), ..self }
    }

    /// Runs after the arguments are cast to `params`, and gives the result's type. It may check, cast, add and drop
    /// arguments, and set the call's text and nullability.
    pub fn rule(self, rule: fn(&mut Call) -> Result<DataType>) -> Self {
        Function { rule: Some(rule), ..self }
    }

    /// Nullable even when no argument is.
    pub fn nullable(self) -> Self {
        Function { nullability: Nullability::Always, ..self }
    }

    /// Never null, so the body sees null arguments.
    pub fn never_null(self) -> Self {
        Function { nullability: Nullability::Never, ..self.sees_nulls() }
    }

    /// The body runs for rows with null arguments too.
    pub fn sees_nulls(self) -> Self {
        Function { strict: false, ..self }
    }

    /// With ANSI off, the function is nullable and a row's error becomes null.
    pub fn null_unless_ansi(self) -> Self {
        Function { on_error: OnError::RaiseIfAnsi, ..self }
    }

    /// A row's error becomes null, as in the `try_` functions.
    pub fn null_on_error(self) -> Self {
        Function { on_error: OnError::Null, ..self.nullable() }
    }

    pub fn nondeterministic(self) -> Self {
        Function { deterministic: false, ..self }
    }

    /// Accepts `IGNORE NULLS` and `RESPECT NULLS`.
    pub fn takes_ignore_nulls(self) -> Self {
        Function { takes_ignore_nulls: true, ..self }
    }

    /// Accepts `WITHIN GROUP`.
    pub fn takes_order(self) -> Self {
        Function { takes_order: true, ..self }
    }

    /// How a call is written, from the name and the arguments' texts, where that is not `name(a, b)`.
    pub fn notation(self, notation: fn(&str, &[String]) -> String) -> Self {
        Function { notation: Some(notation), ..self }
    }

    /// Written as `(a NAME b)`.
    pub fn infix(self) -> Self {
        self.notation(|name, args| format!("({} {} {})", args[0], name.to_uppercase(), args[1]))
    }

    /// Written as `NAME(a, b)`.
    pub fn upper_case(self) -> Self {
        self.notation(|name, args| format!("{}({})", name.to_uppercase(), args.join(", ")))
    }

    pub(crate) fn lambdas(self, rule: LambdaRule) -> Self {
        Function { lambdas: Some(rule), ..self }
    }

    /// The call stands for another expression, and keeps only its text.
    pub fn rewrite(self, body: fn(&mut Call) -> Result<Expr>) -> Self {
        Function { body: Body::Rewrite(body), ..self }
    }

    /// Computes a row at a time. Quick for numbers, dates and booleans; for strings, see [`text`](Self::text).
    pub fn row(self, body: fn(&Row) -> Result<Value>) -> Self {
        Function { body: Body::Row(body), ..self }
    }

    /// Appends a row's string to the buffer, and says whether there is one (`false` is null).
    pub fn text(self, body: fn(&Row, &mut String) -> Result<bool>) -> Self {
        Function { body: Body::Text(body), ..self.returns(DataType::String) }
    }

    /// Computes `args.rows` values at once.
    pub fn kernel(self, body: fn(&Args) -> Result<ArrayRef>) -> Self {
        Function { body: Body::Kernel(body), ..self }
    }

    /// Evaluates its own arguments, for the rows that need them.
    pub(crate) fn lazy(self, body: fn(&Node, &Scope) -> Result<Column>) -> Self {
        Function { body: Body::Lazy(body), ..self.sees_nulls() }
    }

    pub fn aggregates(self, body: crate::aggregate::Implementation) -> Self {
        Function { body: Body::Aggregate(body), ..self }
    }

    pub fn over_window(self, body: crate::window::Implementation) -> Self {
        Function { body: Body::Window(body), ..self }
    }

    pub fn is_supported(&self) -> bool {
        !matches!(self.body, Body::Refused)
    }

    /// The row's name, aliases and synonyms.
    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        std::iter::once(self.name).chain(self.aliases.iter().chain(self.synonyms).copied())
    }

    /// How a call under `name` is written.
    pub(crate) fn write_call(&self, name: &str, args: &[String], distinct: bool) -> String {
        if let Some(notation) = self.notation {
            return notation(name, args);
        }
        let mut text = format!("{name}({}", if distinct { "DISTINCT " } else { "" });
        let _ = write!(text, "{})", args.join(", "));
        text
    }
}
