//! Literals, to and from their messages.

use bigdecimal::num_bigint::BigInt;
use bigdecimal::{BigDecimal, ToPrimitive};
use kindling_types::{DataType, Error, Result, Value};

use crate::expression::Literal;
use crate::expression::literal::{self, LiteralType as Kind};
use crate::required;

impl Literal {
    pub fn to_spark(&self) -> Result<(Value, DataType)> {
        let declared = self.data_type.as_ref().map(|data_type| data_type.to_spark()).transpose()?;
        self.read(declared.as_ref())
    }

    /// The elements of a nested literal take their type from it.
    fn read(&self, declared: Option<&DataType>) -> Result<(Value, DataType)> {
        let part = |message: &Option<crate::DataType>| required(message)?.to_spark();
        let all = |items: &[Literal], data_type: &DataType| -> Result<Vec<Value>> {
            items.iter().map(|item| Ok(item.read(Some(data_type))?.0)).collect()
        };
        let (value, data_type): (Value, _) = match required(&self.literal_type)? {
            Kind::Null(data_type) => (Value::Null, data_type.to_spark().unwrap_or(DataType::Null)),
            Kind::Binary(x) => (Value::Binary(x.to_vec().into()), DataType::Binary),
            Kind::Boolean(x) => ((*x).into(), DataType::Boolean),
            Kind::Byte(x) => ((*x).into(), DataType::Byte),
            Kind::Short(x) => ((*x).into(), DataType::Short),
            Kind::Integer(x) => ((*x).into(), DataType::Int),
            Kind::Long(x) => ((*x).into(), DataType::Long),
            Kind::Float(x) => (f64::from(*x).into(), DataType::Float),
            Kind::Double(x) => ((*x).into(), DataType::Double),
            Kind::Decimal(x) => read_decimal(x, declared)?,
            Kind::String(x) => (x.as_str().into(), DataType::String),
            Kind::Date(x) => ((*x).into(), DataType::Date),
            Kind::Time(x) => (x.nano.into(), DataType::Time(x.precision.unwrap_or(6).clamp(0, 6) as u8)),
            Kind::Timestamp(x) => ((*x).into(), DataType::Timestamp),
            Kind::TimestampNtz(x) => ((*x).into(), DataType::TimestampNtz),
            Kind::CalendarInterval(x) => {
                (Value::Interval(x.months, x.days, x.microseconds), DataType::CalendarInterval)
            }
            Kind::YearMonthInterval(x) => ((*x).into(), DataType::YearMonthInterval(0, 1)),
            Kind::DayTimeInterval(x) => ((*x).into(), DataType::DayTimeInterval(0, 3)),
            #[allow(deprecated)]
            Kind::Array(x) => {
                let element = match declared {
                    Some(DataType::Array(element, _)) => (**element).clone(),
                    _ => part(&x.element_type)?,
                };
                (all(&x.elements, &element)?.into(), DataType::array(element, true))
            }
            _ => return Err(Error::unsupported("this kind of literal")),
        };
        Ok((value, declared.cloned().unwrap_or(data_type)))
    }

    #[allow(deprecated)]
    pub fn from_spark(value: &Value, data_type: &DataType) -> Literal {
        let kind = match (value, data_type) {
            (Value::Boolean(x), _) => Kind::Boolean(*x),
            (Value::Int(x), DataType::Byte) => Kind::Byte(*x as i32),
            (Value::Int(x), DataType::Short) => Kind::Short(*x as i32),
            (Value::Int(x), DataType::Int) => Kind::Integer(*x as i32),
            (Value::Int(x), DataType::Date) => Kind::Date(*x as i32),
            (Value::Int(x), DataType::Time(digits)) => {
                Kind::Time(literal::Time { nano: *x, precision: Some((*digits).into()) })
            }
            (Value::Int(x), DataType::Timestamp) => Kind::Timestamp(*x),
            (Value::Int(x), DataType::TimestampNtz) => Kind::TimestampNtz(*x),
            (Value::Int(x), DataType::YearMonthInterval(..)) => Kind::YearMonthInterval(*x as i32),
            (Value::Int(x), DataType::DayTimeInterval(..)) => Kind::DayTimeInterval(*x),
            (Value::Int(x), _) => Kind::Long(*x),
            (Value::Float(x), DataType::Float) => Kind::Float(*x as f32),
            (Value::Float(x), _) => Kind::Double(*x),
            (Value::Decimal(x), DataType::Decimal(precision, scale)) => Kind::Decimal(literal::Decimal {
                value: BigDecimal::new(BigInt::from(*x), (*scale).into()).to_plain_string(),
                precision: Some((*precision).into()),
                scale: Some((*scale).into()),
            }),
            (Value::String(x), _) => Kind::String(x.to_string()),
            (Value::Binary(x), _) => Kind::Binary(x.to_vec().into()),
            (&Value::Interval(months, days, microseconds), _) => {
                Kind::CalendarInterval(literal::CalendarInterval { months, days, microseconds })
            }
            (Value::List(items), DataType::Array(element, _)) => Kind::Array(literal::Array {
                element_type: Some((&**element).into()),
                elements: items.iter().map(|item| Literal::from_spark(item, element)).collect(),
            }),
            (Value::List(items), DataType::Struct(fields)) => Kind::Struct(literal::Struct {
                struct_type: Some(data_type.into()),
                elements: items
                    .iter()
                    .zip(&**fields)
                    .map(|(x, field)| Literal::from_spark(x, &field.data_type))
                    .collect(),
            }),
            (Value::List(entries), DataType::Map(key, value, _)) => {
                let side = |index: usize, data_type| {
                    entries
                        .iter()
                        .filter_map(Value::as_list)
                        .map(|x| Literal::from_spark(&x[index], data_type))
                        .collect()
                };
                let (key_type, value_type) = (Some((&**key).into()), Some((&**value).into()));
                Kind::Map(literal::Map { key_type, value_type, keys: side(0, key), values: side(1, value) })
            }
            _ => Kind::Null(data_type.into()),
        };
        Literal { data_type: Some(data_type.into()), literal_type: Some(kind) }
    }
}

fn read_decimal(message: &literal::Decimal, declared: Option<&DataType>) -> Result<(Value, DataType)> {
    let (precision, scale) = match declared {
        Some(DataType::Decimal(precision, scale)) => ((*precision).into(), (*scale).into()),
        _ => (message.precision.unwrap_or(0), message.scale.unwrap_or(0)),
    };
    decimal_literal(&message.value, precision.max(0) as u64, scale.into())
}

/// A decimal with as many digits as its text needs, and at least as many as given.
pub fn decimal_literal(text: &str, precision: u64, scale: i64) -> Result<(Value, DataType)> {
    let number: BigDecimal =
        text.parse().map_err(|_| Error::analysis("", format!("{text} is not a decimal number.")))?;
    let scale = scale.max(number.fractional_digit_count()).max(0);
    let whole_digits = (number.digits() as i64).saturating_sub(number.fractional_digit_count()).max(0);
    let precision = precision.max(whole_digits.saturating_add(scale) as u64).max(1);
    let data_type = DataType::decimal(precision.min(999) as u32, scale.min(999) as u32)?;
    let unscaled = number.with_scale(scale).into_bigint_and_exponent().0.to_i128();
    Ok((unscaled.map_or(Value::Null, Value::Decimal), data_type))
}
