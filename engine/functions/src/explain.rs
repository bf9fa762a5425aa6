//! How expressions are written in plans, and literals in column names.

use std::fmt::{self, Display, Formatter};

use itertools::Itertools;
use kindling_types::{DataType as T, SqlConf, Value};

use crate::{Attribute, CastMode, Expr, FrameBound, Op, SortKey, SortOrder, WindowSpec};

/// A literal as it appears in a column's name.
pub fn literal_text(value: &Value, data_type: &T, conf: &SqlConf) -> String {
    let list = value.as_list().unwrap_or_default();
    match data_type {
        _ if value.is_null() => "NULL".into(),
        T::String | T::Boolean => plain(value, data_type, conf),
        T::Decimal(..) => sql_literal(value, data_type, conf).replace("BD", ""),
        _ if data_type.is_numeric() => plain(value, data_type, conf),
        T::Array(element, _) => format!("ARRAY({})", list.iter().map(|x| sql_literal(x, element, conf)).join(", ")),
        _ => sql_literal(value, data_type, conf),
    }
}

/// A literal as SQL spells it, as in error messages.
pub(crate) fn sql_literal(value: &Value, data_type: &T, conf: &SqlConf) -> String {
    let text = || plain(value, data_type, conf);
    let list = value.as_list().unwrap_or_default();
    match (value, data_type) {
        (Value::Null, _) => "NULL".into(),
        (Value::String(text), _) => format!("'{}'", text.replace('\\', "\\\\").replace('\'', "\\'")),
        (Value::Binary(bytes), _) => format!("X'{}'", hex::encode_upper(bytes)),
        (Value::Float(float), _) if !float.is_finite() => format!("CAST('{}' AS {})", text(), data_type.sql()),
        (_, T::Byte) => text() + "Y",
        (_, T::Short) => text() + "S",
        (_, T::Long) => text() + "L",
        (_, T::Float) => format!("CAST('{}' AS FLOAT)", text()),
        (_, T::Double) => text() + "D",
        (Value::Decimal(unscaled), T::Decimal(_, scale)) => {
            let mut digits = String::new();
            kindling_types::number::write_decimal_scientific(&mut digits, *unscaled, *scale);
            digits + "BD"
        }
        (_, T::Date | T::Timestamp | T::TimestampNtz) => format!("{} '{}'", data_type.sql(), text()),
        (_, T::Time(_)) => format!("TIME '{}'", text()),
        (_, T::CalendarInterval) => format!("INTERVAL '{}'", text()),
        (_, T::Array(element, _)) => {
            format!("ARRAY({})", list.iter().map(|x| sql_literal(x, element, conf)).join(", "))
        }
        (_, T::Map(key, value, _)) => {
            let pairs = list.iter().filter_map(Value::as_list);
            let parts = pairs.flat_map(|pair| [sql_literal(&pair[0], key, conf), sql_literal(&pair[1], value, conf)]);
            format!("MAP({})", parts.format(", "))
        }
        (_, T::Struct(fields)) => {
            let parts = fields
                .iter()
                .zip(list)
                .map(|(x, value)| format!("'{}', {}", x.name, sql_literal(value, &x.data_type, conf)));
            format!("NAMED_STRUCT({})", parts.format(", "))
        }
        _ => text(),
    }
}

fn plain(value: &Value, data_type: &T, conf: &SqlConf) -> String {
    crate::cast::value_text(value, data_type, conf).unwrap_or_else(|error| error.to_string())
}

impl Display for Attribute {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.to_expr().fmt(f)
    }
}

/// As in `ASC NULLS FIRST`.
impl Display for SortOrder {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (direction, nulls) =
            (if self.descending { "DESC" } else { "ASC" }, if self.nulls_first { "FIRST" } else { "LAST" });
        write!(f, "{direction} NULLS {nulls}")
    }
}

impl Display for SortKey {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.expr, self.order)
    }
}

/// As in Spark's plans.
impl Display for Expr {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let args = &self.args[..];
        match &self.op {
            Op::Column(id, name) => write!(f, "{name}#{}{}", id.0, if self.data_type == T::Long { "L" } else { "" }),
            Op::Literal(value) => f.write_str(&plan_literal(value, &self.data_type)),
            Op::Cast(CastMode::Try) => write!(f, "try_cast({} as {})", args[0], self.data_type),
            Op::Cast(_) => write!(f, "cast({} as {})", args[0], self.data_type),
            Op::Field(index) => match &args[0].data_type {
                T::Struct(fields) if *index < fields.len() => write!(f, "{}.{}", args[0], fields[*index].name),
                _ => write!(f, "{}._{index}", args[0]),
            },
            Op::Call(name) => write_call(f, name, self),
            Op::Lambda(parameters) => {
                let parameters = parameters.iter().format_with("", |x, put| put(&format_args!("lambda {x}, ")));
                write!(f, "lambdafunction({}, {parameters}false)", args[0])
            }
            Op::Aggregate(call) => {
                let (own, rest) = args.split_at(args.len() - call.order.len() - usize::from(call.filtered));
                let keys = rest.iter().zip(&call.order).map(|(key, order)| format!(", {key} {order}")).join("");
                let distinct = if call.distinct { "distinct " } else { "" };
                write!(f, "{}({distinct}{}{keys})", call.name, own.iter().format(", "))?;
                rest.last().filter(|_| call.filtered).map_or(Ok(()), |filter| write!(f, " FILTER (WHERE {filter})"))
            }
            Op::WindowFunction { name, .. } | Op::Generator(name) => write!(f, "{name}({})", args.iter().format(", ")),
            Op::Window(spec) => write_window(f, spec, args),
            Op::Python(function) => write!(f, "{}({})", function.name, args.iter().format(", ")),
        }
    }
}

fn plan_literal(value: &Value, data_type: &T) -> String {
    let list = value.as_list().unwrap_or_default();
    match (value, data_type) {
        (Value::Null, _) => "null".into(),
        (Value::Binary(bytes), _) => format!("0x{}", hex::encode_upper(bytes)),
        (_, T::Array(element, _)) => format!("[{}]", list.iter().map(|x| plan_literal(x, element)).join(",")),
        (_, T::Struct(fields)) => {
            format!(
                "[{}]",
                list.iter().zip(fields.iter()).map(|(x, field)| plan_literal(x, &field.data_type)).join(",")
            )
        }
        _ => plain(value, data_type, &SqlConf::default()),
    }
}

fn write_call(f: &mut Formatter<'_>, name: &str, call: &Expr) -> fmt::Result {
    match (name, &call.args[..]) {
        ("and" | "or", [left, right]) => write!(f, "({left} {} {right})", name.to_uppercase()),
        ("not", [condition]) => write!(f, "NOT {condition}"),
        ("negative", [operand]) => write!(f, "-{operand}"),
        ("~", [operand]) => write!(f, "~{operand}"),
        ("in", [value, list @ ..]) => write!(f, "{value} IN ({})", list.iter().format(",")),
        ("like", [value, pattern, ..]) => write!(f, "{value} LIKE {pattern}"),
        ("rlike", [value, pattern]) => write!(f, "RLIKE({value}, {pattern})"),
        ("startswith", [value, part]) => write!(f, "StartsWith({value}, {part})"),
        ("endswith", [value, part]) => write!(f, "EndsWith({value}, {part})"),
        ("contains", [value, part]) => write!(f, "Contains({value}, {part})"),
        ("if", [condition, yes, no]) => write!(f, "if ({condition}) {yes} else {no}"),
        ("array_item" | "map_value", [collection, key]) => write!(f, "{collection}[{key}]"),
        ("when", args) => f.write_str(&case_text(&args.iter().map(Expr::to_string).collect::<Vec<_>>())),
        ("named_struct", values) => {
            let T::Struct(fields) = &call.data_type else { return Err(fmt::Error) };
            let parts = fields.iter().zip(values).map(|(field, value)| format!("{}, {value}", field.name));
            write!(f, "named_struct({})", parts.format(", "))
        }
        (_, [left, right]) if name == "div" || !name.starts_with(char::is_alphabetic) => {
            write!(f, "({left} {name} {right})")
        }
        (_, args) => write!(f, "{name}({})", args.iter().format(", ")),
    }
}

/// From conditions and values in turn, and perhaps a last value for `ELSE`.
pub(crate) fn case_text(parts: &[String]) -> String {
    let branch = |parts: &[String]| match parts {
        [condition, value] => format!(" WHEN {condition} THEN {value}"),
        _ => format!(" ELSE {}", parts[0]),
    };
    format!("CASE{} END", parts.chunks(2).map(branch).join(""))
}

fn write_window(f: &mut Formatter<'_>, spec: &WindowSpec, args: &[Expr]) -> fmt::Result {
    let (partition, order) = args[1..].split_at(spec.partition_keys);
    let order = order.iter().zip(&spec.order).map(|(key, order)| format!("{key} {order}, "));
    let keys = partition.iter().map(|key| format!("{key}, ")).chain(order).join("");
    let bound = |bound: &FrameBound, side: &str| match bound {
        FrameBound::Unbounded => format!("unbounded{side}$()"),
        FrameBound::CurrentRow => "currentrow$()".to_owned(),
        FrameBound::Offset(offset) => offset.to_string(),
    };
    let (lower, upper) = (bound(&spec.lower, "preceding"), bound(&spec.upper, "following"));
    let frame = if spec.by_rows { "RowFrame" } else { "RangeFrame" };
    write!(f, "{} windowspecdefinition({keys}specifiedwindowframe({frame}, {lower}, {upper}))", args[0])
}
