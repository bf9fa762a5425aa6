//! The type that values of different types are compared or combined in.

use kindling_types::{DataType as T, Field, SqlConf};

use crate::cast::may_give_null;

/// The type of a union's column, or of a `CASE`'s branches.
pub fn common_type(types: &[T], conf: &SqlConf) -> Option<T> {
    // With ANSI off, strings go first: a number and a date meet only through one.
    let (first, rest): (Vec<_>, Vec<_>) = types.iter().partition(|x| !conf.ansi && is_stringy(x));
    first.into_iter().chain(rest).try_fold(T::Null, |common, next| wider_type(&common, next, conf))
}

fn is_stringy(data_type: &T) -> bool {
    matches!(data_type, T::String) || matches!(data_type, T::Array(element, _) if is_stringy(element))
}

pub(crate) fn wider_type(a: &T, b: &T, conf: &SqlConf) -> Option<T> {
    widen(a, b, conf, &|a, b| wider_number(a, b).or_else(|| promote_string(a, b, conf)))
}

/// Like [`wider_type`], but strings meet only strings.
pub(crate) fn wider_type_without_strings(a: &T, b: &T, conf: &SqlConf) -> Option<T> {
    widen(a, b, conf, &wider_number)
}

/// The common type that needs no change of kind, such as from decimal to double or from string to number.
pub fn tightest_type(a: &T, b: &T, conf: &SqlConf) -> Option<T> {
    widen(a, b, conf, &|_, _| None)
}

fn widen(a: &T, b: &T, conf: &SqlConf, fallback: &dyn Fn(&T, &T) -> Option<T>) -> Option<T> {
    let part = |a: &T, b: &T| {
        let common = widen(a, b, conf, fallback)?;
        let gains_nulls = may_give_null(a, &common) || may_give_null(b, &common);
        Some((common, gains_nulls))
    };
    Some(match (a, b) {
        _ if a == b => a.clone(),
        (T::Null, other) | (other, T::Null) => other.clone(),
        (decimal @ T::Decimal(..), other) | (other, decimal @ T::Decimal(..))
            if other.is_integral() && is_up_cast(other, decimal) =>
        {
            decimal.clone()
        }
        _ if rank(a).is_some() && rank(b).is_some() => match if rank(a) > rank(b) { a } else { b } {
            T::Float if conf.ansi => T::Double,
            wider => wider.clone(),
        },
        (T::Timestamp, T::Date | T::TimestampNtz) | (T::Date | T::TimestampNtz, T::Timestamp) => T::Timestamp,
        (T::TimestampNtz, T::Date) | (T::Date, T::TimestampNtz) => T::TimestampNtz,
        (T::Time(a), T::Time(b)) => T::Time(*a.max(b)),
        (T::YearMonthInterval(a, b), T::YearMonthInterval(c, d)) => T::YearMonthInterval(*a.min(c), *b.max(d)),
        (T::DayTimeInterval(a, b), T::DayTimeInterval(c, d)) => T::DayTimeInterval(*a.min(c), *b.max(d)),
        (T::Array(a, a_nulls), T::Array(b, b_nulls)) => {
            let (element, gains_nulls) = part(a, b)?;
            T::array(element, *a_nulls || *b_nulls || gains_nulls)
        }
        (T::Map(a_key, a, a_nulls), T::Map(b_key, b, b_nulls)) => {
            let (key, _) = part(a_key, b_key).filter(|(_, gains_nulls)| !gains_nulls)?;
            let (value, gains_nulls) = part(a, b)?;
            T::map(key, value, *a_nulls || *b_nulls || gains_nulls)
        }
        (T::Struct(a), T::Struct(b)) if a.len() == b.len() => {
            let field = |(a, b): (&Field, &Field)| {
                let (common, gains_nulls) =
                    part(&a.data_type, &b.data_type).filter(|_| conf.same_name(&a.name, &b.name))?;
                Some(Field::new(a.name.clone(), common, a.nullable || b.nullable || gains_nulls))
            };
            T::Struct(a.iter().zip(b.iter()).map(field).collect::<Option<_>>()?)
        }
        _ => return fallback(a, b),
    })
}

fn rank(data_type: &T) -> Option<usize> {
    [T::Byte, T::Short, T::Int, T::Long, T::Float, T::Double].iter().position(|x| x == data_type)
}

fn wider_number(a: &T, b: &T) -> Option<T> {
    if !a.is_numeric() || !b.is_numeric() {
        return None;
    }
    if a.is_floating() || b.is_floating() {
        return Some(T::Double);
    }
    let ((p1, s1), (p2, s2)) = (digits(a), digits(b));
    let whole = (p1 - s1).max(p2 - s2);
    // Past 38 digits, the fraction gives way.
    let scale = s1.max(s2).min(38 - whole);
    Some(T::Decimal((whole + scale) as u8, scale as u8))
}

fn promote_string(a: &T, b: &T, conf: &SqlConf) -> Option<T> {
    let ((T::String, other) | (other, T::String)) = (a, b) else { return None };
    match other {
        T::Array(..) | T::Map(..) | T::Struct(_) | T::CalendarInterval | T::UserDefined(_) => None,
        T::Binary | T::Boolean if !conf.ansi => None,
        _ if !conf.ansi => Some(T::String),
        T::YearMonthInterval(..) | T::DayTimeInterval(..) => None,
        _ if other.is_integral() => Some(T::Long),
        _ if other.is_numeric() => Some(T::Double),
        _ => Some(other.clone()),
    }
}

/// The precision and scale of the decimal type that Spark pairs with a numeric type.
pub(crate) fn digits(data_type: &T) -> (i32, i32) {
    match data_type {
        T::Decimal(precision, scale) => ((*precision).into(), (*scale).into()),
        T::Byte => (3, 0),
        T::Short => (5, 0),
        T::Int => (10, 0),
        T::Long => (20, 0),
        T::Float => (14, 7),
        _ => (30, 15),
    }
}

pub(crate) fn as_decimal(data_type: &T) -> T {
    let (precision, scale) = digits(data_type);
    T::Decimal(precision as u8, scale as u8)
}

/// Whether every value of `from` has a counterpart in `to`.
pub fn is_up_cast(from: &T, to: &T) -> bool {
    let is_exact = |x: &T| x.is_numeric() && !x.is_floating();
    match (from, to) {
        _ if from == to => true,
        (T::Null, _) => true,
        (T::Decimal(..), _) | (_, T::Decimal(..)) if is_exact(from) && is_exact(to) => {
            let ((p1, s1), (p2, s2)) = (digits(from), digits(to));
            s1 <= s2 && if to.is_integral() { p1 < p2.min(19) } else { p1 - s1 <= p2 - s2 }
        }
        (T::Date | T::Timestamp | T::TimestampNtz, T::Timestamp | T::TimestampNtz) => true,
        (T::Timestamp, T::Long) | (T::Long, T::Timestamp) => true,
        (T::DayTimeInterval(..), T::DayTimeInterval(..)) | (T::YearMonthInterval(..), T::YearMonthInterval(..)) => true,
        (T::Array(from, from_nulls), T::Array(to, to_nulls)) => from_nulls <= to_nulls && is_up_cast(from, to),
        (T::Map(from_key, from, from_nulls), T::Map(to_key, to, to_nulls)) => {
            from_nulls <= to_nulls && is_up_cast(from_key, to_key) && is_up_cast(from, to)
        }
        (T::Struct(from), T::Struct(to)) => {
            let fits = |(a, b): (&Field, &Field)| a.nullable <= b.nullable && is_up_cast(&a.data_type, &b.data_type);
            from.len() == to.len() && from.iter().zip(to.iter()).all(fits)
        }
        (_, T::String) => !from.is_nested(),
        _ => rank(from).is_some() && rank(from) < rank(to),
    }
}

/// Whether two types differ at most in nullability and field names.
pub(crate) fn same_shape(a: &T, b: &T) -> bool {
    let bare = |data_type: &T| {
        data_type.as_nullable().transform(&|part| match part {
            T::Struct(fields) => T::structure(fields.iter().map(|x| Field::new("", x.data_type.clone(), true))),
            other => other,
        })
    };
    a == b || bare(a) == bare(b)
}
