//! Values as text, for casts to string and for `show()`.

use arrow::array::{Array, ArrayRef};
use itertools::Itertools;
use kindling_types::time::{self, CalendarInterval, Zone};
use kindling_types::{DataType as T, Error, Result, SqlConf, Value, number};

use crate::eval::{View, collect_text, collect_text_inline, with_nulls};

struct Writer {
    zone: Zone,
    /// For `show()`, which spells nulls in capitals and bytes in hexadecimal.
    pretty: bool,
    scientific: bool,
}

/// Each value as `show()` prints it.
pub fn display(array: &ArrayRef, data_type: &T, conf: &SqlConf) -> Result<Vec<String>> {
    let (writer, array) = (Writer::new(conf, true)?, &kindling_types::stray_bytes::replace(array)?);
    (0..array.len()).map(|row| writer.text(&Value::at(array, row), data_type)).collect()
}

/// A value as a cast to string gives it.
pub(crate) fn value_text(value: &Value, data_type: &T, conf: &SqlConf) -> Result<String> {
    Writer::new(conf, false)?.text(value, data_type)
}

pub(super) fn to_strings(array: &ArrayRef, data_type: &T, conf: &SqlConf) -> Result<ArrayRef> {
    let (writer, view, nulls) = (Writer::new(conf, false)?, View::of(array), array.nulls());
    if data_type.is_integral() {
        let digits = collect_text_inline(array.len(), |row, out| {
            number::write_int(out, view.int(row));
            Ok(true)
        });
        return with_nulls(&digits?, nulls);
    }
    collect_text(array.len(), &mut |row, out| {
        let is_valid = nulls.is_none_or(|nulls| nulls.is_valid(row));
        if is_valid {
            writer.write(out, &view.value(row), data_type)?;
        }
        Ok(is_valid)
    })
}

impl Writer {
    fn new(conf: &SqlConf, pretty: bool) -> Result<Self> {
        Ok(Writer { zone: Zone::of(conf)?, pretty, scientific: !pretty && !conf.ansi })
    }

    fn text(&self, value: &Value, data_type: &T) -> Result<String> {
        let mut text = String::new();
        self.write(&mut text, value, data_type)?;
        Ok(text)
    }

    fn write(&self, out: &mut String, value: &Value, data_type: &T) -> Result<()> {
        match (value, data_type) {
            (Value::Null, _) => out.push_str(if self.pretty { "NULL" } else { "null" }),
            (_, T::UserDefined(udt)) => self.write(out, value, &udt.sql_type)?,
            (Value::Boolean(value), _) => out.push_str(if *value { "true" } else { "false" }),
            (Value::Int(value), _) => self.write_int(out, *value, data_type),
            (Value::Float(value), T::Float) => number::write_float(out, *value as f32),
            (Value::Float(value), _) => number::write_double(out, *value),
            (Value::Decimal(value), T::Decimal(_, scale)) if self.scientific => {
                number::write_decimal_scientific(out, *value, *scale);
            }
            (Value::Decimal(value), T::Decimal(_, scale)) => number::write_decimal(out, *value, *scale),
            (Value::String(text), _) => out.push_str(text),
            (Value::Binary(bytes), _) if self.pretty => out.push_str(&format!("[{:02X}]", bytes.iter().format(" "))),
            (Value::Binary(bytes), _) => out.push_str(&String::from_utf8_lossy(bytes)),
            (&Value::Interval(months, days, micros), _) => {
                out.push_str(&CalendarInterval { months, days, micros }.to_string())
            }
            (Value::List(values), T::Array(element, _)) => {
                join(out, ['[', ']'], values, &|out, _, value| self.write(out, value, element))?;
            }
            (Value::List(values), T::Struct(fields)) => {
                join(out, ['{', '}'], values, &|out, index, value| self.write(out, value, &fields[index].data_type))?;
            }
            (Value::List(entries), T::Map(key, value, _)) => join(out, ['{', '}'], entries, &|out, _, entry| {
                let entry = entry.as_list().unwrap_or_default();
                self.write(out, &entry[0], key)?;
                out.push_str(" -> ");
                self.write(out, &entry[1], value)
            })?,
            (_, T::Variant) => {
                crate::variant::held(value)?.write_json(out, if self.pretty { Zone::UTC } else { self.zone })?
            }
            _ => return Err(Error::internal(format!("{value:?} is not a value of {data_type}"))),
        }
        Ok(())
    }

    fn write_int(&self, out: &mut String, value: i64, data_type: &T) {
        match data_type {
            T::Date => time::write_date(out, value as i32),
            T::Timestamp => time::write_timestamp(out, self.zone.to_local(value)),
            T::TimestampNtz => time::write_timestamp(out, value),
            T::Time(_) => out.push_str(&time::format_time(value)),
            T::YearMonthInterval(first, last) => out.push_str(&time::format_year_month(value as i32, *first, *last)),
            T::DayTimeInterval(first, last) => out.push_str(&time::format_day_time(value, *first, *last)),
            _ => number::write_int(out, value),
        }
    }
}

type WritePart<'a> = &'a dyn Fn(&mut String, usize, &Value) -> Result<()>;

fn join(out: &mut String, [open, close]: [char; 2], parts: &[Value], write: WritePart) -> Result<()> {
    out.push(open);
    for (index, part) in parts.iter().enumerate() {
        out.push_str(if index == 0 { "" } else { ", " });
        write(out, index, part)?;
    }
    out.push(close);
    Ok(())
}
