//! Single values as text, both ways, under the options for dates and times that all text formats have.

use arrow::array::{ArrayRef, AsArray};
use arrow::datatypes::*;
use kindling_types::time::{self, CalendarInterval, Clock, Pattern, Zone};
use kindling_types::{DataType, Error, Result, Value, number};

use crate::ColumnBuilder;
use crate::options::Settings;

/// Appends the text of a row that is not null.
pub type Printer<'a> = Box<dyn Fn(&mut String, usize) -> Result<()> + 'a>;

/// Without a pattern, a value is read and printed as a cast does it.
#[derive(Clone)]
pub struct ScalarFormat {
    pub zone: Zone,
    date: Option<Pattern>,
    timestamp: Option<Pattern>,
    timestamp_ntz: Option<Pattern>,
    time: Option<Pattern>,
    /// Whether text that does not fit the pattern is then read as a cast would.
    falls_back: bool,
    now: i64,
}

pub fn zone(settings: Settings) -> Result<Zone> {
    Zone::parse(settings.get("timeZone").unwrap_or(&settings.conf.time_zone))
}

impl ScalarFormat {
    pub fn plain(zone: Zone) -> ScalarFormat {
        ScalarFormat { zone, date: None, timestamp: None, timestamp_ntz: None, time: None, falls_back: false, now: 0 }
    }

    pub fn for_reading(settings: Settings) -> Result<ScalarFormat> {
        let format = ScalarFormat::new(settings, |name, _| settings.get(name).map(Pattern::for_parsing).transpose())?;
        Ok(ScalarFormat { falls_back: settings.flag("enableDateTimeParsingFallback", false)?, ..format })
    }

    pub fn for_writing(settings: Settings) -> Result<ScalarFormat> {
        ScalarFormat::new(settings, |name, default| {
            settings.get(name).or(default).map(Pattern::for_formatting).transpose()
        })
    }

    fn new(
        settings: Settings,
        pattern: impl Fn(&str, Option<&'static str>) -> Result<Option<Pattern>>,
    ) -> Result<ScalarFormat> {
        Ok(ScalarFormat {
            zone: zone(settings)?,
            date: pattern("dateFormat", None)?,
            timestamp: pattern("timestampFormat", Some("yyyy-MM-dd'T'HH:mm:ss.SSSXXX"))?,
            timestamp_ntz: pattern("timestampNTZFormat", Some("yyyy-MM-dd'T'HH:mm:ss.SSS"))?,
            time: pattern("timeFormat", None)?,
            falls_back: false,
            now: settings.conf.now,
        })
    }

    /// Whether dates are read without being held to a pattern.
    pub fn reads_any_date(&self) -> bool {
        self.date.is_none() || self.falls_back
    }

    pub fn parse_date(&self, text: &str) -> Option<i32> {
        let Some(pattern) = &self.date else { return time::parse_date(text) };
        pattern
            .parse(text)
            .ok()
            .and_then(|parsed| parsed.days())
            .or_else(|| time::parse_date(text).filter(|_| self.falls_back))
    }

    pub fn parse_timestamp(&self, text: &str) -> Option<i64> {
        let lenient = || time::parse_timestamp(text, self.zone, self.now);
        let Some(pattern) = &self.timestamp else { return lenient() };
        pattern
            .parse(text)
            .ok()
            .and_then(|parsed| parsed.instant(self.zone))
            .or_else(|| lenient().filter(|_| self.falls_back))
    }

    pub fn parse_timestamp_ntz(&self, text: &str) -> Option<i64> {
        let Some(pattern) = &self.timestamp_ntz else { return time::parse_timestamp_ntz(text, false) };
        pattern.parse(text).ok().filter(|parsed| parsed.zone.is_none())?.local()
    }

    /// Appends the value of `text`, or nothing if it has none of that type.
    pub fn parse(&self, text: &str, data_type: &DataType, out: &mut ColumnBuilder) -> Option<()> {
        match data_type {
            DataType::String | DataType::Char(_) | DataType::Varchar(_) | DataType::Binary => out.push_bytes(text),
            DataType::Boolean => out.push_int(parse_boolean(text)?.into()),
            DataType::Byte => out.push_int(text.parse::<i8>().ok()?.into()),
            DataType::Short => out.push_int(text.parse::<i16>().ok()?.into()),
            DataType::Int => out.push_int(text.parse::<i32>().ok()?.into()),
            DataType::Long => out.push_int(text.parse().ok()?),
            DataType::Float => out.push_float(number::parse_float(text)?.into()),
            DataType::Double => out.push_float(number::parse_double(text)?),
            DataType::Decimal(precision, scale) if number::trim(text).len() == text.len() => {
                out.push_decimal(number::parse_decimal(text, *precision, *scale).ok()?);
            }
            DataType::Date => out.push_int(self.parse_date(text)?.into()),
            DataType::Timestamp => out.push_int(self.parse_timestamp(text)?),
            DataType::TimestampNtz => out.push_int(self.parse_timestamp_ntz(text)?),
            DataType::Time(digits) => {
                let nanos = match &self.time {
                    Some(pattern) => pattern.parse(text).ok()?.clock.nanos(),
                    None => time::parse_time(text)?,
                };
                out.push_int(nanos - nanos % 10i64.pow(9 - u32::from(*digits)));
            }
            DataType::YearMonthInterval(first, last) => {
                out.push_int(time::parse_year_month(text, *first, *last).ok()?.into())
            }
            DataType::DayTimeInterval(first, last) => out.push_int(time::parse_day_time(text, *first, *last).ok()?),
            DataType::CalendarInterval => out.push_value(&CalendarInterval::parse(text).ok()?.into()),
            DataType::Null => out.push_null(),
            DataType::UserDefined(udt) => self.parse(text, &udt.sql_type, out)?,
            _ => return None,
        }
        Some(())
    }

    pub fn printer<'a>(&'a self, array: &'a ArrayRef, data_type: &'a DataType) -> Result<Printer<'a>> {
        fn fallible<'a, T: ArrowPrimitiveType>(
            array: &'a ArrayRef,
            print: impl Fn(&mut String, T::Native) -> Result<()> + 'a,
        ) -> Printer<'a> {
            let values = array.as_primitive::<T>().values();
            Box::new(move |out, row| print(out, values[row]))
        }
        fn each<'a, T: ArrowPrimitiveType>(
            array: &'a ArrayRef,
            print: impl Fn(&mut String, T::Native) + 'a,
        ) -> Printer<'a> {
            fallible::<T>(array, move |out, value| {
                print(out, value);
                Ok(())
            })
        }
        fn rows<'a>(print: impl Fn(&mut String, usize) + 'a) -> Printer<'a> {
            Box::new(move |out, row| {
                print(out, row);
                Ok(())
            })
        }
        let pattern = match data_type {
            DataType::Date => &self.date,
            DataType::Timestamp => &self.timestamp,
            DataType::TimestampNtz => &self.timestamp_ntz,
            _ => &self.time,
        };
        Ok(match (data_type, pattern) {
            (DataType::Null, _) => rows(|_, _| {}),
            (DataType::String | DataType::Char(_) | DataType::Varchar(_), _) => {
                let strings = array.as_string::<i32>();
                rows(|out, row| out.push_str(strings.value(row)))
            }
            (DataType::Binary, _) => {
                rows(|out, row| out.push_str(&String::from_utf8_lossy(array.as_binary::<i32>().value(row))))
            }
            (DataType::Boolean, _) => {
                rows(|out, row| out.push_str(if array.as_boolean().value(row) { "true" } else { "false" }))
            }
            (DataType::Byte, _) => each::<Int8Type>(array, |out, value| number::write_int(out, value.into())),
            (DataType::Short, _) => each::<Int16Type>(array, |out, value| number::write_int(out, value.into())),
            (DataType::Int, _) => each::<Int32Type>(array, |out, value| number::write_int(out, value.into())),
            (DataType::Long, _) => each::<Int64Type>(array, number::write_int),
            (DataType::Float, _) => each::<Float32Type>(array, number::write_float),
            (DataType::Double, _) => each::<Float64Type>(array, number::write_double),
            (DataType::Decimal(_, scale), _) => {
                each::<Decimal128Type>(array, |out, value| number::write_decimal_scientific(out, value, *scale))
            }
            (DataType::Date, None) => each::<Date32Type>(array, time::write_date),
            (DataType::Date, Some(pattern)) => fallible::<Date32Type>(array, |out, days| pattern.write_date(out, days)),
            (DataType::Timestamp, None) => {
                each::<TimestampMicrosecondType>(array, |out, at| time::write_timestamp(out, self.zone.to_local(at)))
            }
            (DataType::Timestamp, Some(pattern)) => {
                fallible::<TimestampMicrosecondType>(array, |out, at| pattern.write_instant(out, at, self.zone))
            }
            (DataType::TimestampNtz, None) => each::<TimestampMicrosecondType>(array, time::write_timestamp),
            (DataType::TimestampNtz, Some(pattern)) => {
                fallible::<TimestampMicrosecondType>(array, |out, local| pattern.write_local(out, local))
            }
            (DataType::Time(_), None) => {
                each::<Time64NanosecondType>(array, |out, x| time::write_clock(out, Clock::from_nanos(x)))
            }
            (DataType::Time(_), Some(pattern)) => {
                fallible::<Time64NanosecondType>(array, |out, x| pattern.write_time(out, x))
            }
            (DataType::YearMonthInterval(first, last), _) => {
                each::<IntervalYearMonthType>(array, |out, x| out.push_str(&time::format_year_month(x, *first, *last)))
            }
            (DataType::DayTimeInterval(first, last), _) => {
                each::<DurationMicrosecondType>(array, |out, x| out.push_str(&time::format_day_time(x, *first, *last)))
            }
            (DataType::CalendarInterval, _) => rows(move |out, row| {
                if let Value::Interval(months, days, micros) = Value::at(array, row) {
                    out.push_str(&CalendarInterval { months, days, micros }.to_string());
                }
            }),
            (DataType::UserDefined(udt), _) => self.printer(array, &udt.sql_type)?,
            (other, _) => return Err(Error::unsupported(format!("writing {} as a single value", other.sql()))),
        })
    }
}

pub fn parse_boolean(text: &str) -> Option<bool> {
    let is = |word| text.eq_ignore_ascii_case(word);
    (is("true") || is("false")).then_some(text.len() == 4)
}

/// The narrowest numeric type that holds `text`.
pub fn guess_number(text: &str) -> Option<DataType> {
    match text.parse::<i64>() {
        Ok(value) => Some(if i32::try_from(value).is_ok() { DataType::Int } else { DataType::Long }),
        Err(_) => guess_wide_number(text),
    }
}

/// A whole decimal, or else a double.
pub fn guess_wide_number(text: &str) -> Option<DataType> {
    match exact_decimal(text) {
        Some(whole @ DataType::Decimal(_, 0)) => Some(whole),
        _ => number::parse_double(text).map(|_| DataType::Double),
    }
}

/// The type with just the digits that `text` has, if there is one.
pub fn exact_decimal(text: &str) -> Option<DataType> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (mantissa, exponent) = match unsigned.bytes().position(|byte| !byte.is_ascii_digit() && byte != b'.') {
        Some(at) => (&unsigned[..at], unsigned[at..].strip_prefix(['e', 'E'])?.parse::<i32>().ok()?),
        None => (unsigned, 0),
    };
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let scale = u8::try_from(fraction.len() as i64 - i64::from(exponent)).ok()?;
    let digits = whole.bytes().chain(fraction.bytes()).skip_while(|digit| *digit == b'0').count();
    let precision = digits.max(scale.into()).max(1);
    (precision <= 38 && whole.len() + fraction.len() > 0 && !fraction.contains('.'))
        .then_some(DataType::Decimal(precision as u8, scale))
}

/// The type for a column in which values of both types were found.
pub fn widen(a: DataType, b: DataType) -> DataType {
    use DataType::*;
    let digits = |data_type: &DataType| match data_type {
        Int => Some((10, 0)),
        Long => Some((20, 0)),
        Decimal(precision, scale) => Some((precision - scale, *scale)),
        _ => None,
    };
    match (a, b) {
        (a, b) if a == b => a,
        (Null, other) | (other, Null) => other,
        (Int, Long) | (Long, Int) => Long,
        (Date, later @ (Timestamp | TimestampNtz)) | (later @ (Timestamp | TimestampNtz), Date) => later,
        (Timestamp, TimestampNtz) | (TimestampNtz, Timestamp) => Timestamp,
        (a, b) => match (digits(&a), digits(&b)) {
            (Some(a), Some(b)) if a.0.max(b.0) + a.1.max(b.1) <= 38 => {
                Decimal(a.0.max(b.0) + a.1.max(b.1), a.1.max(b.1))
            }
            _ if a.is_numeric() && b.is_numeric() => Double,
            _ => String,
        },
    }
}

/// How the `locale` option writes numbers. It also names months, so other languages are refused along with such patterns.
#[derive(Clone, Copy, PartialEq)]
pub enum Locale {
    DecimalPoint,
    DecimalComma,
}

impl Locale {
    pub fn of(settings: Settings) -> Result<Locale> {
        let tag = settings.text("locale", "en-US").to_ascii_lowercase();
        let patterns =
            ["dateFormat", "timestampFormat", "timestampNTZFormat", "timeFormat"].map(|name| settings.text(name, ""));
        let has_words = patterns
            .iter()
            .any(|x| x.contains("MMM") || x.contains("LLL") || x.contains(['E', 'a', 'G', 'z', 'Q', 'q']));
        match tag.as_str() {
            "en-us" | "en" => Ok(Locale::DecimalPoint),
            "de" | "de-de" if !has_words => Ok(Locale::DecimalComma),
            _ => Err(Error::unsupported(format!("the option locale = '{tag}'; it knows en-US, and de-DE for numbers"))),
        }
    }

    /// A decimal's text without grouping marks, and with a point.
    pub fn plain_decimal(self, text: &str) -> std::borrow::Cow<'_, str> {
        match self {
            Locale::DecimalPoint if !text.contains(',') => text.into(),
            Locale::DecimalPoint => text.replace(',', "").into(),
            Locale::DecimalComma => text.replace('.', "").replace(',', ".").into(),
        }
    }
}

/// The positions of one array's elements, or of one map's entries.
pub fn span(offsets: &[i32], row: usize) -> std::ops::Range<usize> {
    offsets[row] as usize..offsets[row + 1] as usize
}
