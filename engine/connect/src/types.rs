//! Data types, to and from their messages.

use kindling_types::{DataType as Spark, Error, Field, Result, UserDefinedType};

use crate::data_type::{self as dt, Kind};
use crate::{DataType, required};

impl DataType {
    pub fn to_spark(&self) -> Result<Spark> {
        let inner = |part: &Option<Box<DataType>>| required(part)?.to_spark();
        let fields = |first: Option<i32>, last: Option<i32>, end: u8| match (first, last) {
            (None, _) => (0, end),
            (Some(first), last) => ((first as u8).min(end), (last.unwrap_or(first) as u8).min(end)),
        };
        Ok(match required(&self.kind)? {
            Kind::Null(_) => Spark::Null,
            Kind::Binary(_) => Spark::Binary,
            Kind::Boolean(_) => Spark::Boolean,
            Kind::Byte(_) => Spark::Byte,
            Kind::Short(_) => Spark::Short,
            Kind::Integer(_) => Spark::Int,
            Kind::Long(_) => Spark::Long,
            Kind::Float(_) => Spark::Float,
            Kind::Double(_) => Spark::Double,
            Kind::Decimal(x) => Spark::decimal(x.precision.unwrap_or(10) as u32, x.scale.unwrap_or(0) as u32)?,
            Kind::String(x) if x.collation.is_empty() || x.collation.eq_ignore_ascii_case("UTF8_BINARY") => {
                Spark::String
            }
            Kind::String(_) => return Err(Error::unsupported("collations")),
            Kind::Char(x) => Spark::Char(x.length as u32),
            Kind::VarChar(x) => Spark::Varchar(x.length as u32),
            Kind::Date(_) => Spark::Date,
            Kind::Time(x) => Spark::Time(x.precision.unwrap_or(6).clamp(0, 6) as u8),
            Kind::Timestamp(_) => Spark::Timestamp,
            Kind::TimestampNtz(_) => Spark::TimestampNtz,
            Kind::CalendarInterval(_) => Spark::CalendarInterval,
            Kind::YearMonthInterval(x) => {
                let (first, last) = fields(x.start_field, x.end_field, 1);
                Spark::YearMonthInterval(first, last)
            }
            Kind::DayTimeInterval(x) => {
                let (first, last) = fields(x.start_field, x.end_field, 3);
                Spark::DayTimeInterval(first, last)
            }
            Kind::Array(x) => Spark::array(inner(&x.element_type)?, x.contains_null),
            Kind::Map(x) => Spark::map(inner(&x.key_type)?, inner(&x.value_type)?, x.value_contains_null),
            Kind::Struct(x) => Spark::Struct(x.fields.iter().map(field_to_spark).collect::<Result<_>>()?),
            Kind::Variant(_) => Spark::Variant,
            Kind::Udt(x) => Spark::UserDefined(
                UserDefinedType {
                    jvm_class: x.jvm_class.clone(),
                    python_class: x.python_class.clone(),
                    serialized_python_class: x.serialized_python_class.clone(),
                    sql_type: inner(&x.sql_type)?,
                }
                .into(),
            ),
            Kind::Unparsed(x) => Spark::parse_schema(&x.data_type_string)?,
            Kind::Geometry(_) | Kind::Geography(_) => return Err(Error::unsupported("geometry and geography types")),
            Kind::TimestampNtzNanos(_) | Kind::TimestampLtzNanos(_) => {
                return Err(Error::unsupported("timestamps with nanoseconds"));
            }
        })
    }
}

fn field_to_spark(field: &dt::StructField) -> Result<Field> {
    Ok(Field {
        name: field.name.as_str().into(),
        data_type: required(&field.data_type)?.to_spark()?,
        nullable: field.nullable,
        metadata: field.metadata.as_deref().filter(|json| !matches!(*json, "" | "{}")).map(Into::into),
    })
}

impl From<&Spark> for DataType {
    fn from(data_type: &Spark) -> Self {
        let inner = |part: &Spark| Some(Box::new(DataType::from(part)));
        let some = |number: &u8| Some(i32::from(*number));
        macro_rules! message {
            ($kind:ident { $($field:ident: $value:expr),* }) => {
                Kind::$kind(dt::$kind { $($field: $value,)* ..Default::default() }.into())
            };
        }
        let kind = match data_type {
            Spark::Null => message!(Null {}),
            Spark::Boolean => message!(Boolean {}),
            Spark::Byte => message!(Byte {}),
            Spark::Short => message!(Short {}),
            Spark::Int => message!(Integer {}),
            Spark::Long => message!(Long {}),
            Spark::Float => message!(Float {}),
            Spark::Double => message!(Double {}),
            Spark::Decimal(precision, scale) => message!(Decimal { precision: some(precision), scale: some(scale) }),
            Spark::String => message!(String { collation: "UTF8_BINARY".into() }),
            Spark::Char(length) => message!(Char { length: *length as i32 }),
            Spark::Varchar(length) => message!(VarChar { length: *length as i32 }),
            Spark::Binary => message!(Binary {}),
            Spark::Date => message!(Date {}),
            Spark::Time(precision) => message!(Time { precision: some(precision) }),
            Spark::Timestamp => message!(Timestamp {}),
            Spark::TimestampNtz => message!(TimestampNtz {}),
            Spark::YearMonthInterval(a, b) => message!(YearMonthInterval { start_field: some(a), end_field: some(b) }),
            Spark::DayTimeInterval(a, b) => message!(DayTimeInterval { start_field: some(a), end_field: some(b) }),
            Spark::CalendarInterval => message!(CalendarInterval {}),
            Spark::Array(element, nulls) => message!(Array { element_type: inner(element), contains_null: *nulls }),
            Spark::Map(key, value, nulls) => {
                message!(Map { key_type: inner(key), value_type: inner(value), value_contains_null: *nulls })
            }
            Spark::Struct(fields) => message!(Struct { fields: fields.iter().map(field_message).collect() }),
            Spark::Variant => message!(Variant {}),
            Spark::UserDefined(udt) => Kind::Udt(Box::new(dt::Udt {
                r#type: "udt".into(),
                jvm_class: udt.jvm_class.clone(),
                python_class: udt.python_class.clone(),
                serialized_python_class: udt.serialized_python_class.clone(),
                sql_type: inner(&udt.sql_type),
            })),
        };
        DataType { kind: Some(kind) }
    }
}

fn field_message(field: &Field) -> dt::StructField {
    dt::StructField {
        name: field.name.to_string(),
        data_type: Some((&field.data_type).into()),
        nullable: field.nullable,
        metadata: field.metadata.as_deref().map(str::to_owned),
    }
}
