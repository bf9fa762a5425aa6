//! What a parameter accepts, and the implicit casts that make an argument fit.

use itertools::Itertools;
use kindling_types::{DataType as T, SqlConf};

use crate::coercion::as_decimal;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Param {
    Any,
    Boolean,
    Byte,
    Short,
    Int,
    Long,
    Float,
    Double,
    Decimal,
    Integral,
    Numeric,
    String,
    Binary,
    Date,
    Time,
    Timestamp,
    TimestampNtz,
    /// A timestamp with or without a zone.
    AnyTimestamp,
    YearMonth,
    DayTime,
    CalendarInterval,
    Array,
    ArrayOf(&'static Param),
    Map,
    Struct,
    Variant,
    Lambda,
    /// An argument that fits none of these is cast to the first that it can be.
    OneOf(&'static [Param]),
    /// Takes no implicit cast, except of an untyped null.
    Exactly(&'static Param),
}

impl Param {
    pub const STRING_OR_BINARY: Param = Param::OneOf(&[Param::String, Param::Binary]);

    pub fn accepts(self, actual: &T) -> bool {
        match (self, actual) {
            (Param::Any | Param::Lambda, _) => true,
            (Param::OneOf(choices), _) => choices.iter().any(|choice| choice.accepts(actual)),
            (Param::Exactly(param), _) => param.accepts(actual),
            (Param::Integral, _) => actual.is_integral(),
            (Param::Numeric, _) => actual.is_numeric(),
            (Param::AnyTimestamp, _) => matches!(actual, T::Timestamp | T::TimestampNtz),
            (Param::ArrayOf(param), T::Array(element, _)) => param.accepts(element),
            (Param::ArrayOf(_), _) => false,
            _ => std::mem::discriminant(&self.default_type()) == std::mem::discriminant(actual),
        }
    }

    /// The type that an untyped null takes.
    pub fn default_type(self) -> T {
        match self {
            Param::Any | Param::Lambda => T::Null,
            Param::Boolean => T::Boolean,
            Param::Byte => T::Byte,
            Param::Short => T::Short,
            Param::Int | Param::Integral => T::Int,
            Param::Long => T::Long,
            Param::Float => T::Float,
            Param::Double | Param::Numeric => T::Double,
            Param::Decimal => T::Decimal(38, 18),
            Param::String => T::String,
            Param::Binary => T::Binary,
            Param::Date => T::Date,
            Param::Time => T::Time(6),
            Param::Timestamp | Param::AnyTimestamp => T::Timestamp,
            Param::TimestampNtz => T::TimestampNtz,
            Param::YearMonth => T::YearMonthInterval(0, 1),
            Param::DayTime => T::DayTimeInterval(0, 3),
            Param::CalendarInterval => T::CalendarInterval,
            Param::Array => T::array(T::Null, true),
            Param::ArrayOf(element) => T::array(element.default_type(), true),
            Param::Map => T::map(T::Null, T::Null, true),
            Param::Struct => T::structure([]),
            Param::Variant => T::Variant,
            Param::OneOf(choices) => choices[0].default_type(),
            Param::Exactly(param) => param.default_type(),
        }
    }

    /// The type that an argument of type `actual` is cast to, if it can be made to fit.
    pub fn fit(self, actual: &T, conf: &SqlConf) -> Option<T> {
        use Param as P;
        if self.accepts(actual) {
            return Some(actual.clone());
        }
        let is_datetime = matches!(actual, T::Date | T::Timestamp | T::TimestampNtz);
        let fits = match (actual, self) {
            (T::Null, P::Struct) => false,
            (T::Null, _) => true,
            (_, P::OneOf(choices)) => return choices.iter().find_map(|choice| choice.fit(actual, conf)),
            (T::Array(element, nulls), P::ArrayOf(param)) => {
                let fitted = param.fit(element, conf)?;
                let nulls = *nulls || crate::cast::may_give_null(element, &fitted);
                return Some(T::array(fitted, nulls));
            }
            (_, P::Decimal) if actual.is_numeric() => return Some(as_decimal(actual)),
            (T::String, P::Boolean) => conf.ansi,
            (T::String, P::Numeric | P::Decimal | P::Binary | P::Time) => true,
            (_, P::Byte | P::Short | P::Int | P::Long | P::Float | P::Double) => {
                actual.is_numeric() || *actual == T::String
            }
            (_, P::Date | P::Timestamp | P::TimestampNtz | P::AnyTimestamp) => is_datetime || *actual == T::String,
            (T::CalendarInterval, P::String) => conf.ansi,
            (_, P::String) => !actual.is_nested() && !matches!(actual, T::UserDefined(_)),
            _ => false,
        };
        fits.then(|| self.default_type())
    }

    /// As error messages name it.
    pub(crate) fn describe(self) -> String {
        let name = match self {
            Param::OneOf(choices) => return format!("({})", choices.iter().map(|x| x.describe()).join(" or ")),
            Param::Exactly(param) => return param.describe(),
            Param::Any => "ANY".into(),
            Param::Lambda => "FUNCTION".into(),
            Param::Decimal => "DECIMAL".into(),
            Param::Integral => "INTEGRAL".into(),
            Param::Numeric => "NUMERIC".into(),
            Param::Array => "ARRAY".into(),
            Param::Map => "MAP".into(),
            Param::Struct => "STRUCT".into(),
            concrete => concrete.default_type().sql(),
        };
        format!("\"{name}\"")
    }
}
