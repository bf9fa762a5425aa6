//! The text of dates and times when no pattern is given: what casts and literals read and print.

use super::{Clock, Date, MICROS_PER_DAY, Zone, clock_of, day_of, local_micros};

/// Reads `[+-]yyyy[-[m]m[-[d]d[( |T)anything]]]`.
pub fn parse_date(text: &str) -> Option<i32> {
    let (date, _) = Cursor(trim(text)).date(7)?;
    date.days().try_into().ok()
}

/// Reads a date with an optional time and zone, or a time alone, which falls on the day of the instant `now`.
pub fn parse_timestamp(text: &str, zone: Zone, now: i64) -> Option<i64> {
    let parts = TimestampParts::parse(text)?;
    let zone = parts.zone.unwrap_or(zone);
    let days = parts.date.map_or_else(|| zone.day_of(now).into(), Date::days);
    zone.to_utc(local_micros(days, parts.clock.unwrap_or_default())?)
}

/// Reads a local timestamp. A zone in the text is dropped if `allow_zone`, and is otherwise a failure.
pub fn parse_timestamp_ntz(text: &str, allow_zone: bool) -> Option<i64> {
    let parts = TimestampParts::parse(text).filter(|parts| allow_zone || parts.zone.is_none())?;
    local_micros(parts.date?.days(), parts.clock.unwrap_or_default())
}

/// Reads `[T][h]h:[m]m[:[s]s[.fraction]][ AM|PM]`, to the microsecond.
pub fn parse_time(text: &str) -> Option<i64> {
    let text = trim(text);
    let (time, half) = match text.split_at_checked(text.len().saturating_sub(2)) {
        Some((time, half)) if half.eq_ignore_ascii_case("am") => (time, Some(0)),
        Some((time, half)) if half.eq_ignore_ascii_case("pm") => (time, Some(12)),
        _ => (text, None),
    };
    let parts = TimestampParts::parse(time).filter(|parts| parts.date.is_none() && parts.zone.is_none())?;
    let mut clock = parts.clock?;
    if let Some(half) = half {
        clock.hour = (1..=12).contains(&clock.hour).then_some(clock.hour % 12 + half)?;
    }
    Some(clock.nanos())
}

/// Reads `epoch`, `now`, `today`, `yesterday` or `tomorrow`, which only constants may be, as a date.
pub fn special_date(text: &str, zone: Zone, now: i64) -> Option<i32> {
    let today = zone.day_of(now);
    match trim(text).to_ascii_lowercase().as_str() {
        "epoch" => Some(0),
        "now" | "today" => Some(today),
        "yesterday" => Some(today - 1),
        "tomorrow" => Some(today + 1),
        _ => None,
    }
}

/// The same words as an instant.
pub fn special_timestamp(text: &str, zone: Zone, now: i64) -> Option<i64> {
    match trim(text).to_ascii_lowercase().as_str() {
        "epoch" => Some(0),
        "now" => Some(now),
        _ => zone.start_of_day(special_date(text, zone, now)?),
    }
}

/// The same words as a local timestamp.
pub fn special_timestamp_ntz(text: &str, zone: Zone, now: i64) -> Option<i64> {
    if trim(text).eq_ignore_ascii_case("now") {
        return Some(zone.to_local(now));
    }
    Some(i64::from(special_date(text, zone, now)?) * MICROS_PER_DAY)
}

/// What a timestamp's text holds.
#[derive(Clone, Copy, Debug)]
pub struct TimestampParts {
    pub date: Option<Date>,
    pub clock: Option<Clock>,
    pub zone: Option<Zone>,
}

impl TimestampParts {
    pub fn parse(text: &str) -> Option<TimestampParts> {
        let mut cursor = Cursor(trim(text));
        let mut date = None;
        if !cursor.eat(b'T') && !cursor.0.bytes().take(3).any(|byte| byte == b':') {
            let (day, time_follows) = cursor.date(6)?;
            date = Some(day);
            if !time_follows {
                return Some(TimestampParts { date, clock: None, zone: None });
            }
        }
        let [mut minute, mut second, mut nano] = [0; 3];
        let hour = cursor.number(1, 2)?;
        let mut zone = None;
        if cursor.eat(b':') {
            minute = cursor.number(1, 2)?;
            if cursor.eat(b':') {
                second = cursor.number(1, 2)?;
                if cursor.eat(b'.') {
                    nano = fraction_nanos(cursor.digits()) / 1000 * 1000;
                }
                if !cursor.0.is_empty() {
                    zone = Some(Zone::find(trim(std::mem::take(&mut cursor.0)))?);
                }
            }
        }
        let clock = Some(Clock::new(hour, minute, second, nano)?);
        cursor.0.is_empty().then_some(TimestampParts { date, clock, zone })
    }
}

/// Appends `yyyy-MM-dd`.
pub fn write_date(out: &mut String, days: i32) {
    let date = Date::from_days(days);
    match date.year {
        ..0 => out.push('-'),
        10_000.. => out.push('+'),
        _ => {}
    }
    write_padded(out, date.year.unsigned_abs(), 4);
    for part in [date.month, date.day] {
        out.push('-');
        write_padded(out, part.into(), 2);
    }
}

/// Appends a local timestamp as `yyyy-MM-dd HH:mm:ss`, with as much of a fraction as it has.
pub fn write_timestamp(out: &mut String, local: i64) {
    write_date(out, day_of(local));
    out.push(' ');
    write_clock(out, clock_of(local));
}

/// Appends `HH:mm:ss`, with as much of a fraction as it has.
pub fn write_clock(out: &mut String, clock: Clock) {
    write_padded(out, clock.hour.into(), 2);
    for part in [clock.minute, clock.second] {
        out.push(':');
        write_padded(out, part.into(), 2);
    }
    write_fraction(out, clock.nano.into());
}

pub fn format_timestamp(instant: i64, zone: Zone) -> String {
    format_timestamp_ntz(zone.to_local(instant))
}

pub fn format_timestamp_ntz(local: i64) -> String {
    written(|out| write_timestamp(out, local))
}

pub fn format_time(nanos: i64) -> String {
    written(|out| write_clock(out, Clock::from_nanos(nanos)))
}

fn written(write: impl FnOnce(&mut String)) -> String {
    let mut out = String::new();
    write(&mut out);
    out
}

pub(super) fn write_padded(out: &mut String, value: u64, width: usize) {
    if value < 100 && width == 2 {
        return out.extend([value / 10, value % 10].map(|digit| char::from(b'0' + digit as u8)));
    }
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(value);
    out.extend(std::iter::repeat_n('0', width.saturating_sub(digits.len())));
    out.push_str(digits);
}

/// Appends a point and the digits up to the last that is not zero, or nothing.
pub(super) fn write_fraction(out: &mut String, nanos: u64) {
    if nanos > 0 {
        out.push('.');
        write_padded(out, nanos, 9);
        out.truncate(out.trim_end_matches('0').len());
    }
}

/// The nanoseconds that the digits after a point stand for.
pub(super) fn fraction_nanos(digits: &str) -> i64 {
    digits.bytes().chain(std::iter::repeat(b'0')).take(9).fold(0, |sum, digit| sum * 10 + i64::from(digit - b'0'))
}

pub(super) fn trim(text: &str) -> &str {
    text.trim_matches(|c: char| c <= ' ' || c == '\x7f')
}

/// The text that is still to be read.
pub(super) struct Cursor<'a>(pub &'a str);

impl<'a> Cursor<'a> {
    pub fn eat(&mut self, expected: u8) -> bool {
        let found = self.0.as_bytes().first() == Some(&expected);
        if found {
            self.0 = &self.0[1..];
        }
        found
    }

    /// Reads an optional sign, and gives 1 or -1.
    pub fn sign(&mut self) -> i64 {
        if !self.eat(b'+') && self.eat(b'-') { -1 } else { 1 }
    }

    pub fn digits(&mut self) -> &'a str {
        let digits;
        (digits, self.0) = self.0.split_at(self.0.bytes().take_while(u8::is_ascii_digit).count());
        digits
    }

    /// Reads a run of `min` to `max` digits; `max` is at most 18.
    pub fn number(&mut self, min: usize, max: usize) -> Option<i64> {
        let digits = self.digits();
        (min..=max).contains(&digits.len()).then(|| digits.bytes().fold(0, |sum, x| sum * 10 + i64::from(x - b'0')))
    }

    /// Also tells whether the separator before a time was passed.
    fn date(&mut self, year_digits: usize) -> Option<(Date, bool)> {
        let year = self.sign() * self.number(4, year_digits)?;
        let (mut month, mut day, mut time_follows) = (1, 1, false);
        if self.eat(b'-') {
            month = self.number(1, 2)?;
            if self.eat(b'-') {
                day = self.number(1, 2)?;
                time_follows = self.eat(b' ') || self.eat(b'T');
            }
        }
        (time_follows || self.0.is_empty()).then_some((Date::new(year, month, day)?, time_follows))
    }
}
