//! Printing by a pattern.

use super::{ANY_WIDTH, Field, Item, Pattern, clip, zone_names};
use crate::time::text::write_padded;
use crate::time::{Clock, Date, MICROS_PER_SECOND, Zone, clock_of, day_of, weekday};
use crate::{Error, Exception, Result};

/// The parts that a value has. An optional section that needs a missing part is left out.
struct Moment {
    date: Option<(Date, i32)>,
    clock: Option<Clock>,
    /// The zone, the instant, and the offset then.
    zone: Option<(Zone, i64, i32)>,
}

impl Pattern {
    pub fn write_instant(&self, out: &mut String, instant: i64, zone: Zone) -> Result<()> {
        let offset = zone.offset_at(instant);
        let local = instant.saturating_add(i64::from(offset) * MICROS_PER_SECOND);
        Moment { zone: Some((zone, instant, offset)), ..Moment::local(local) }.write(out, &self.items)
    }

    pub fn write_local(&self, out: &mut String, local: i64) -> Result<()> {
        Moment::local(local).write(out, &self.items)
    }

    pub fn write_date(&self, out: &mut String, days: i32) -> Result<()> {
        Moment { date: Some((Date::from_days(days), days)), clock: None, zone: None }.write(out, &self.items)
    }

    pub fn write_time(&self, out: &mut String, nanos: i64) -> Result<()> {
        Moment { date: None, clock: Some(Clock::from_nanos(nanos)), zone: None }.write(out, &self.items)
    }
}

impl Moment {
    fn local(local: i64) -> Moment {
        let days = day_of(local);
        Moment { date: Some((Date::from_days(days), days)), clock: Some(clock_of(local)), zone: None }
    }

    fn write(&self, out: &mut String, items: &[Item]) -> Result<()> {
        for item in items {
            match item {
                Item::Literal(literal) => out.push(*literal),
                Item::Number(number) => {
                    let value = self.get(number.field)?;
                    if value < 0 {
                        out.push('-');
                    } else if number.min >= 4 && number.max == ANY_WIDTH && value >= 10i64.pow(number.min as u32) {
                        out.push('+');
                    }
                    write_padded(out, value.unsigned_abs(), number.min);
                }
                Item::ShortYear(field) => write_padded(out, self.get(*field)?.unsigned_abs() % 100, 2),
                Item::Name(field, names, letters) => {
                    out.push_str(clip(names[(self.get(*field)? - field.first_named()) as usize], *letters));
                }
                Item::Fraction(digits) => {
                    write_padded(out, self.get(Field::Nano)? as u64 / 10u64.pow(9 - *digits as u32), *digits);
                }
                Item::Offset(letters, zulu) => match self.zone()?.2 {
                    0 if *zulu => out.push('Z'),
                    offset => write_offset(out, offset, 2, *letters > 1, *letters > 3, matches!(letters, 3 | 5)),
                },
                Item::GmtOffset { full } => {
                    out.push_str("GMT");
                    let offset = self.zone()?.2;
                    if offset != 0 {
                        write_offset(out, offset, 1 + usize::from(*full), *full, true, true);
                    }
                }
                Item::ZoneId => out.push_str(&self.zone()?.0.id()),
                Item::ZoneName { full } => {
                    let (zone, instant, _) = self.zone()?;
                    out.push_str(&zone_names::name(zone, instant, *full)?);
                }
                Item::Optional(section) if section.iter().all(|item| self.has(item)) => self.write(out, section)?,
                Item::Optional(_) => {}
            }
        }
        Ok(())
    }

    fn has(&self, item: &Item) -> bool {
        match item.field() {
            Some(field) if field.is_date() => self.date.is_some(),
            Some(_) => self.clock.is_some(),
            None => !item.is_zone() || self.zone.is_some(),
        }
    }

    fn zone(&self) -> Result<(Zone, i64, i32)> {
        self.zone.ok_or_else(|| missing(Field::Offset))
    }

    fn get(&self, field: Field) -> Result<i64> {
        let date = || self.date.map(|(date, _)| date).ok_or_else(|| missing(field));
        let clock = || self.clock.ok_or_else(|| missing(field));
        Ok(match field {
            Field::Era => (date()?.year > 0).into(),
            Field::Year => date()?.year,
            Field::YearOfEra => date()?.year.max(1 - date()?.year),
            Field::Quarter => date()?.quarter().into(),
            Field::Month => date()?.month.into(),
            Field::Day => date()?.day.into(),
            Field::DayOfYear => date()?.day_of_year().into(),
            Field::Weekday => weekday(self.date.ok_or_else(|| missing(field))?.1).into(),
            Field::AlignedWeekday => ((date()?.day - 1) % 7 + 1).into(),
            Field::HalfDay => (clock()?.hour / 12).into(),
            Field::Hour => clock()?.hour.into(),
            Field::HourFrom1 => ((clock()?.hour + 23) % 24 + 1).into(),
            Field::HourOfHalf => (clock()?.hour % 12).into(),
            Field::HourOfHalfFrom1 => ((clock()?.hour + 11) % 12 + 1).into(),
            Field::Minute => clock()?.minute.into(),
            Field::Second => clock()?.second.into(),
            Field::Nano => clock()?.nano.into(),
            Field::Offset => self.zone()?.2.into(),
        })
    }
}

fn missing(field: Field) -> Error {
    Error::spark(Exception::DateTime, "", format!("Unsupported field: {field:?}"))
}

fn write_offset(
    out: &mut String,
    offset: i32,
    hour_width: usize,
    always_minutes: bool,
    allow_seconds: bool,
    colons: bool,
) {
    let total = u64::from(offset.unsigned_abs());
    let (minutes, seconds) = (total / 60 % 60, total % 60);
    out.push(if offset < 0 { '-' } else { '+' });
    write_padded(out, total / 3600, hour_width);
    let with_seconds = allow_seconds && seconds != 0;
    for (value, shown) in [(minutes, always_minutes || minutes != 0 || with_seconds), (seconds, with_seconds)] {
        if shown {
            out.push_str(if colons { ":" } else { "" });
            write_padded(out, value, 2);
        }
    }
}
