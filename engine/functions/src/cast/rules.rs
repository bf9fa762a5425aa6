//! Which casts are allowed, and which may give null.

use kindling_types::{DataType as T, Error, Field, Result, SqlConf};

use crate::coercion::digits;
use crate::errors::{ANSI_HINT, mismatch};
use crate::{CastMode, Expr, Op, call, is_up_cast};

/// Checks that the cast is allowed. A cast to the same type is no cast.
pub fn cast(expr: Expr, to: &T, mode: CastMode) -> Result<Expr> {
    let (from, to) = (&expr.data_type, to.without_char());
    if *from == to {
        return Ok(expr);
    }
    if !can_cast(from, &to, mode) {
        return Err(refusal(&expr, &to, mode));
    }
    let (nullable, to) = match mode {
        CastMode::Try => (!is_up_cast(from, &to) && (from, &to) != (&T::String, &T::Binary), to.as_nullable()),
        _ => (may_give_null(from, &to), to),
    };
    let nullable = nullable || expr.nullable;
    Ok(Expr::new(Op::Cast(mode), vec![expr], to, nullable))
}

/// Casts in the session's mode.
pub fn coerce(expr: Expr, to: &T, conf: &SqlConf) -> Result<Expr> {
    cast(expr, to, if conf.ansi { CastMode::Ansi } else { CastMode::Legacy })
}

/// Converts a value for a table's column: only between like types, and failing on overflow, on a string that is too
/// long and on a null where none may be.
pub fn store_assign(expr: Expr, column: &Field, conf: &SqlConf) -> Result<Expr> {
    let (from, to) = (expr.data_type.clone(), column.data_type.without_char().as_nullable());
    let policy = conf.get("spark.sql.storeAssignmentPolicy").unwrap_or("ANSI").to_uppercase();
    let (allowed, mode) = match policy.as_str() {
        "LEGACY" => (true, CastMode::Legacy),
        "STRICT" => (is_up_cast(&from, &to), CastMode::Ansi),
        _ => (can_store(&from, &to), CastMode::Ansi),
    };
    if !allowed {
        let message = format!("Cannot safely cast `{}` \"{}\" to \"{}\".", column.name, from.sql(), to.sql());
        return Err(Error::analysis("INCOMPATIBLE_DATA_FOR_TABLE.CANNOT_SAFELY_CAST", message));
    }
    let name = Expr::literal(&*column.name, T::String);
    let mut stored = if mode == CastMode::Ansi && from.is_numeric() && to.is_numeric() && !is_up_cast(&from, &to) {
        let nullable = expr.nullable;
        Expr::new(Op::Call("checkoverflowintableinsert".into()), vec![expr, name.clone()], to, nullable)
    } else {
        cast(expr, &to, mode)?
    };
    if column.data_type.without_char() != column.data_type {
        let declared = Expr::literal(column.data_type.to_json().to_string(), T::String);
        stored = call("check_lengths", vec![stored, declared], conf)?;
    }
    if stored.nullable && !column.nullable { call("assertnotnull", vec![stored, name], conf) } else { Ok(stored) }
}

fn can_store(from: &T, to: &T) -> bool {
    match (from, to) {
        (T::Array(from, _), T::Array(to, _)) => can_store(from, to),
        (T::Map(from_key, from, _), T::Map(to_key, to, _)) => can_store(from_key, to_key) && can_store(from, to),
        (T::Struct(from), T::Struct(to)) => {
            from.len() == to.len() && from.iter().zip(to.iter()).all(|(a, b)| can_store(&a.data_type, &b.data_type))
        }
        (T::Timestamp, T::Long) | (T::Long, T::Timestamp) => false,
        (T::Timestamp | T::TimestampNtz, T::Date) | (T::Time(_), T::Time(_)) => true,
        _ => from.is_numeric() && to.is_numeric() || is_up_cast(from, to),
    }
}

pub fn can_cast(from: &T, to: &T, mode: CastMode) -> bool {
    let legacy = mode == CastMode::Legacy;
    let is_interval = |x: &T| matches!(x, T::YearMonthInterval(..) | T::DayTimeInterval(..));
    let is_exact = |x: &T| x.is_numeric() && !x.is_floating();
    let part = |from: &T, from_nulls: bool, to: &T, to_nulls: bool| {
        let gives_nulls = from_nulls || legacy && may_give_null(from, to);
        can_cast(from, to, mode) && (to_nulls || !gives_nulls || mode == CastMode::Try)
    };
    match (from, to) {
        _ if from == to => true,
        (T::Null, _) | (_, T::String) => true,
        (T::UserDefined(udt), _) => udt.sql_type == *to,
        (T::String, _) => !to.is_nested() && !matches!(to, T::Null | T::UserDefined(_)),
        (T::Variant, _) => !to.contains(&|part| match part {
            T::Map(key, ..) => **key != T::String,
            _ => is_interval(part) || matches!(part, T::Null | T::Time(_) | T::CalendarInterval | T::UserDefined(_)),
        }),
        (_, T::Variant) => !from.contains(&|part| {
            is_interval(part) || matches!(part, T::Map(..) | T::Struct(_) | T::Time(_) | T::CalendarInterval)
        }),
        (T::Array(from, from_nulls), T::Array(to, to_nulls)) => part(from, *from_nulls, to, *to_nulls),
        (T::Map(from_key, from, from_nulls), T::Map(to_key, to, to_nulls)) => {
            can_cast(from_key, to_key, mode)
                && (mode == CastMode::Ansi || !may_give_null(from_key, to_key))
                && part(from, *from_nulls, to, *to_nulls)
        }
        (T::Struct(from), T::Struct(to)) => {
            let fits = |(a, b): (&Field, &Field)| part(&a.data_type, a.nullable, &b.data_type, b.nullable);
            from.len() == to.len() && from.iter().zip(to.iter()).all(fits)
        }
        (T::Date | T::Timestamp | T::TimestampNtz, T::Date | T::Timestamp | T::TimestampNtz) => true,
        (T::Time(_), _) => matches!(to, T::Time(_) | T::TimestampNtz) || is_exact(to),
        (T::Date | T::Timestamp, T::Boolean) | (T::Boolean, T::Timestamp) => legacy,
        (T::Date, _) => legacy && to.is_numeric(),
        (T::Boolean | T::Timestamp, _) => to.is_numeric(),
        (_, T::Binary) => legacy && from.is_integral(),
        (_, T::Boolean | T::Timestamp) => from.is_numeric(),
        _ if is_interval(from) => is_exact(to) || std::mem::discriminant(from) == std::mem::discriminant(to),
        _ if is_interval(to) => is_exact(from),
        _ => from.is_numeric() && to.is_numeric(),
    }
}

/// Whether Spark holds the cast's result nullable when its input is not.
pub(crate) fn may_give_null(from: &T, to: &T) -> bool {
    match (from, to) {
        _ if from == to => false,
        (T::Null, _) | (T::String, T::Binary) => false,
        (T::Variant | T::String, _) => true,
        (_, T::String) | (T::Timestamp, T::Date) | (T::Date, T::Timestamp) => false,
        (T::Timestamp, T::Byte | T::Short | T::Int) | (T::Time(_), T::Byte | T::Short) => true,
        (T::Float | T::Double, T::Timestamp) | (_, T::Date | T::CalendarInterval) | (T::Date, _) => true,
        (T::Boolean, T::Decimal(precision, scale)) => precision == scale,
        (T::Decimal(..), T::Decimal(precision, scale)) => {
            let (from_precision, from_scale) = digits(from);
            !is_up_cast(from, to) && i32::from(precision - scale) <= from_precision - from_scale
        }
        (_, T::Decimal(..)) => !is_up_cast(from, to),
        (T::Float | T::Double | T::Decimal(..), _) => to.is_integral(),
        _ => false,
    }
}

fn refusal(expr: &Expr, to: &T, mode: CastMode) -> Error {
    let from = &expr.data_type;
    let cannot = format!("cannot cast \"{}\" to \"{}\"", from.sql(), to.sql());
    let (subclass, detail) = match (from, to) {
        (T::Date, _) if to.is_numeric() => ("CAST_WITH_FUNC_SUGGESTION", format!("{cannot}. Use `UNIX_DATE` instead.")),
        (_, T::Date) if from.is_numeric() && mode != CastMode::Legacy => {
            ("CAST_WITH_FUNC_SUGGESTION", format!("{cannot}. Use `DATE_FROM_UNIX_DATE` instead."))
        }
        _ if mode == CastMode::Ansi && can_cast(from, to, CastMode::Legacy) => {
            ("CAST_WITH_CONF_SUGGESTION", format!("{cannot} with ANSI mode on. {ANSI_HINT}"))
        }
        _ => ("CAST_WITHOUT_SUGGESTION", format!("{cannot}.")),
    };
    let operand = if let Op::Column(_, name) = &expr.op { name.to_string() } else { expr.to_string() };
    mismatch(subclass, &format!("CAST({operand} AS {})", to.sql()), detail)
}
