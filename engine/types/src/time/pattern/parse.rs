//! Reading by a pattern: strictly, but in any case of letters.

use super::{ANY_WIDTH, Field, Item, Number, Pattern, clip, zone_names};
use crate::time::text::fraction_nanos;
use crate::time::{Clock, Date, Zone, local_micros};

/// What a text says. Parts that the pattern lacks are those of 1970-01-01 00:00:00.
#[derive(Clone, Copy, Debug)]
pub struct Parsed {
    pub date: Date,
    pub clock: Clock,
    pub zone: Option<Zone>,
}

#[derive(Clone, Copy, Debug)]
pub enum ParseFailure {
    /// Where the text stopped matching.
    At(usize),
    /// Where the pattern ended.
    TextLeftAt(usize),
    /// Why the fields make no date or time.
    Invalid(&'static str),
}

#[derive(Clone, Copy)]
struct Fields {
    values: [Option<i64>; Field::Offset as usize + 1],
    zone: Option<Zone>,
}

impl Pattern {
    pub fn parse(&self, text: &str) -> Result<Parsed, ParseFailure> {
        let mut fields = Fields { values: [None; _], zone: None };
        match fields.read_all(&self.items, text, 0).map_err(ParseFailure::At)? {
            end if end < text.len() => Err(ParseFailure::TextLeftAt(end)),
            _ => Ok(Parsed {
                date: fields.date().ok_or(ParseFailure::Invalid("Invalid date"))?,
                clock: fields.clock().ok_or(ParseFailure::Invalid("Invalid time"))?,
                zone: fields.get(Field::Offset).map(|offset| Zone::Fixed(offset as i32, "")).or(fields.zone),
            }),
        }
    }
}

impl Parsed {
    pub fn days(&self) -> Option<i32> {
        self.date.days().try_into().ok()
    }

    pub fn local(&self) -> Option<i64> {
        local_micros(self.date.days(), self.clock)
    }

    /// `zone` applies if the text has none.
    pub fn instant(&self, zone: Zone) -> Option<i64> {
        self.zone.unwrap_or(zone).to_utc(self.local()?)
    }
}

impl ParseFailure {
    pub fn describe(self, text: &str) -> String {
        let index = |at| text.get(..at).map_or(at, |read: &str| read.encode_utf16().count());
        match self {
            ParseFailure::At(at) => format!("Text '{text}' could not be parsed at index {}", index(at)),
            ParseFailure::TextLeftAt(at) => {
                format!("Text '{text}' could not be parsed, unparsed text found at index {}", index(at))
            }
            ParseFailure::Invalid(reason) => format!("Text '{text}' could not be parsed: {reason}"),
        }
    }
}

impl Fields {
    fn get(&self, field: Field) -> Option<i64> {
        self.values[field as usize]
    }

    /// Fails if the field was read before with another value.
    fn set(&mut self, field: Field, value: i64) -> Option<()> {
        (*self.values[field as usize].get_or_insert(value) == value).then_some(())
    }

    /// Gives the position after the items, or else where they failed.
    fn read_all(&mut self, items: &[Item], text: &str, start: usize) -> Result<usize, usize> {
        items.iter().try_fold(start, |at, item| self.read(item, text, at).map(|length| at + length).ok_or(at))
    }

    /// Gives the length read.
    fn read(&mut self, item: &Item, text: &str, at: usize) -> Option<usize> {
        let rest = &text[at..];
        let bytes = rest.as_bytes();
        let (field, (value, length)) = match item {
            Item::Literal(literal) => {
                return rest.chars().next().filter(|next| next.eq_ignore_ascii_case(literal)).map(char::len_utf8);
            }
            Item::Optional(section) => {
                let before = *self;
                return Some(self.read_all(section, text, at).map(|end| end - at).unwrap_or_else(|_| {
                    *self = before;
                    0
                }));
            }
            Item::ZoneId | Item::ZoneName { .. } => {
                let named = if let Item::ZoneName { full } = item { zone_names::find(bytes, *full) } else { None };
                let (zone, length) = [read_zone_id(rest), named].into_iter().flatten().max_by_key(|found| found.1)?;
                self.zone = Some(zone);
                return Some(length);
            }
            Item::Number(number) => (number.field, read_number(number, bytes)?),
            Item::ShortYear(field) => (*field, (2000 + two_digits(bytes)?, 2)),
            Item::Name(field, names, letters) => {
                let mut names = names.iter().map(|name| clip(name, *letters)).zip(field.first_named()..);
                let (name, value) = names.find(|(name, _)| starts_with(bytes, name))?;
                (*field, (value, name.len()))
            }
            Item::Fraction(most) => {
                let length = Some(count_digits(bytes, *most)).filter(|length| *length > 0)?;
                (Field::Nano, (fraction_nanos(&rest[..length]), length))
            }
            Item::Offset(_, true) if starts_with(bytes, "Z") => (Field::Offset, (0, 1)),
            Item::Offset(letters, _) => {
                (Field::Offset, read_offset(bytes, 2, *letters > 1, *letters > 3, matches!(letters, 3 | 5))?)
            }
            Item::GmtOffset { .. } if !starts_with(bytes, "GMT") => return None,
            Item::GmtOffset { full } => {
                let (offset, length) =
                    read_offset(&bytes[3..], 1 + usize::from(*full), *full, true, true).unwrap_or_default();
                (Field::Offset, (offset, length + 3))
            }
        };
        self.set(field, value).map(|()| length)
    }

    fn date(&self) -> Option<Date> {
        let year = match (self.get(Field::YearOfEra), self.get(Field::Era)) {
            (Some(..=0), _) => return None,
            (Some(year), Some(0)) => 1 - year,
            (Some(year), _) => year,
            (None, _) => self.get(Field::Year).unwrap_or(1970),
        };
        let (month, day) = (self.get(Field::Month), self.get(Field::Day));
        let Some(day_of_year) = self.get(Field::DayOfYear) else {
            return Date::new(year, month.unwrap_or(1), day.unwrap_or(1));
        };
        let date = Date::from_days(Date::new(year, 1, 1)?.days() + day_of_year.clamp(0, 367) - 1);
        let agrees = |given: Option<i64>, actual: u32| given.is_none_or(|given| given == i64::from(actual));
        (date.year == year && agrees(month, date.month) && agrees(day, date.day)).then_some(date)
    }

    fn clock(mut self) -> Option<Clock> {
        for (from_one, from_zero, hours) in
            [(Field::HourFrom1, Field::Hour, 24), (Field::HourOfHalfFrom1, Field::HourOfHalf, 12)]
        {
            if let Some(hour) = self.get(from_one) {
                self.set(from_zero, (1..=hours).contains(&hour).then_some(hour % hours)?)?;
            }
        }
        if let Some(hour) = self.get(Field::Hour) {
            self.set(Field::HalfDay, hour / 12)?;
            self.set(Field::HourOfHalf, hour % 12)?;
        }
        let or_zero = |field| self.get(field).unwrap_or(0);
        let hour =
            Some(or_zero(Field::HourOfHalf)).filter(|hour| (0..12).contains(hour))? + 12 * or_zero(Field::HalfDay);
        Clock::new(hour, or_zero(Field::Minute), or_zero(Field::Second), or_zero(Field::Nano))
    }
}

fn starts_with(text: &[u8], prefix: &str) -> bool {
    text.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix.as_bytes()))
}

fn count_digits(text: &[u8], most: usize) -> usize {
    text.iter().take(most).take_while(|byte| byte.is_ascii_digit()).count()
}

fn value_of(digits: &[u8]) -> Option<i64> {
    digits.iter().try_fold(0i64, |sum, digit| sum.checked_mul(10)?.checked_add((digit - b'0').into()))
}

fn two_digits(text: &[u8]) -> Option<i64> {
    if count_digits(text, 2) == 2 { value_of(&text[..2]) } else { None }
}

/// A number of four or more letters has a plus sign exactly when it is wider than that.
fn read_number(number: &Number, text: &[u8]) -> Option<(i64, usize)> {
    let marks_excess = number.min >= 4;
    let sign =
        text.first().filter(|sign| (**sign == b'-' && number.max == ANY_WIDTH) || (**sign == b'+' && marks_excess));
    let digits = &text[usize::from(sign.is_some())..];
    let found = count_digits(digits, number.max + number.reserved);
    if found < number.min {
        return None;
    }
    let width = found.saturating_sub(number.reserved).max(number.min);
    let value = value_of(&digits[..width])?;
    match sign {
        Some(b'-') => (value != 0).then_some((-value, width + 1)),
        Some(_) => (width > number.min).then_some((value, width + 1)),
        None => (!marks_excess || width == number.min).then_some((value, width)),
    }
}

fn read_offset(
    text: &[u8],
    hour_width: usize,
    needs_minutes: bool,
    allow_seconds: bool,
    colons: bool,
) -> Option<(i64, usize)> {
    let sign = match text.first()? {
        b'+' => 1,
        b'-' => -1,
        _ => return None,
    };
    let mut length = 1 + Some(count_digits(&text[1..], 2)).filter(|digits| *digits >= hour_width)?;
    let mut total = value_of(&text[1..length])? * 3600;
    for (unit, needed) in [(60, needs_minutes), (1, false)].into_iter().take(1 + usize::from(allow_seconds)) {
        let digits = if colons { text[length..].strip_prefix(b":") } else { Some(&text[length..]) };
        match digits.and_then(two_digits).filter(|value| *value < 60) {
            Some(value) => (total, length) = (total + value * unit, length + 2 + usize::from(colons)),
            None if needed => return None,
            None => break,
        }
    }
    (total <= 18 * 3600).then_some((sign * total, length))
}

/// The longest id that starts the text. Java's three-letter aliases are not ids here.
fn read_zone_id(text: &str) -> Option<(Zone, usize)> {
    let longest =
        text.bytes().take(40).take_while(|byte| byte.is_ascii_alphanumeric() || b"/_+-:".contains(byte)).count();
    (1..=longest).rev().find_map(|length| match Zone::find(&text[..length])? {
        Zone::Region(region) if region.name() != &text[..length] => None,
        zone => Some((zone, length)),
    })
}
