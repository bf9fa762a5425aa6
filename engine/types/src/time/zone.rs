//! Time zones, named and resolved as `java.time` does.

use chrono::{DateTime, MappedLocalTime, NaiveDateTime, Offset, TimeZone};
use chrono_tz::Tz;

use super::{Clock, Date, MICROS_PER_SECOND, day_of, is_leap_year, local_micros, weekday};
use crate::{Error, Exception, Result, SqlConf};

const SECONDS_PER_DAY: i64 = 86_400;

/// Java's three-letter ids, which Spark accepts.
const SHORT_IDS: &str = "ACT Australia/Darwin AET Australia/Sydney AGT America/Argentina/Buenos_Aires ART Africa/Cairo \
    AST America/Anchorage BET America/Sao_Paulo BST Asia/Dhaka CAT Africa/Harare CNT America/St_Johns \
    CST America/Chicago CTT Asia/Shanghai EAT Africa/Addis_Ababa ECT Europe/Paris IET America/Indiana/Indianapolis \
    IST Asia/Kolkata JST Asia/Tokyo MIT Pacific/Apia NET Asia/Yerevan NST Pacific/Auckland PLT Asia/Karachi \
    PNT America/Phoenix PRT America/Puerto_Rico PST America/Los_Angeles SST Pacific/Guadalcanal VST Asia/Ho_Chi_Minh \
    EST -05:00 MST -07:00 HST -10:00";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Zone {
    /// Seconds east of Greenwich, and what the id has before the offset: `UTC`, `GMT`, `UT` or nothing.
    Fixed(i32, &'static str),
    Region(Tz),
}

impl Zone {
    pub const UTC: Zone = Zone::Fixed(0, "UTC");

    pub fn parse(id: &str) -> Result<Zone> {
        Zone::find(id).ok_or_else(|| {
            let message = format!(
                "The timezone: {id} is invalid. Give a region such as 'America/Los_Angeles', or an offset from -18:00 to +18:00."
            );
            Error::spark(Exception::DateTime, "INVALID_TIMEZONE", message)
        })
    }

    /// The session's zone.
    pub fn of(conf: &SqlConf) -> Result<Zone> {
        Zone::parse(&conf.time_zone)
    }

    pub fn find(id: &str) -> Option<Zone> {
        if id == "Z" {
            return Some(Zone::Fixed(0, ""));
        }
        for prefix in ["", "UTC", "GMT", "UT"] {
            match id.strip_prefix(prefix) {
                Some("") if !prefix.is_empty() => return Some(Zone::Fixed(0, prefix)),
                Some(offset) if offset.starts_with(['+', '-']) => {
                    return Some(Zone::Fixed(parse_offset(offset)?, prefix));
                }
                _ => {}
            }
        }
        if id.len() == 3
            && let Some(target) = SHORT_IDS.split(' ').skip_while(|word| *word != id).nth(1)
        {
            return Zone::find(target);
        }
        id.parse().ok().map(Zone::Region)
    }

    /// Java's normalised id.
    pub fn id(self) -> String {
        match self {
            Zone::Region(region) => region.name().to_owned(),
            Zone::Fixed(0, "") => "Z".to_owned(),
            Zone::Fixed(0, prefix) => prefix.to_owned(),
            Zone::Fixed(offset, prefix) => {
                let (sign, total) = (if offset < 0 { '-' } else { '+' }, offset.abs());
                let seconds = if total % 60 == 0 { String::new() } else { format!(":{:02}", total % 60) };
                format!("{prefix}{sign}{:02}:{:02}{seconds}", total / 3600, total / 60 % 60)
            }
        }
    }

    /// Seconds east of Greenwich at an instant.
    pub fn offset_at(self, instant: i64) -> i32 {
        match self {
            Zone::Fixed(offset, _) => offset,
            Zone::Region(region) => region.offset_from_utc_datetime(&within_rules(instant)).fix().local_minus_utc(),
        }
    }

    /// The tz database's abbreviation at an instant, such as `KST`.
    pub(super) fn abbreviation(self, instant: i64) -> String {
        match self {
            Zone::Fixed(..) => self.id(),
            Zone::Region(region) => region.offset_from_utc_datetime(&within_rules(instant)).to_string(),
        }
    }

    /// The wall clock at an instant. It stops at the ends of the range.
    pub fn to_local(self, instant: i64) -> i64 {
        instant.saturating_add(i64::from(self.offset_at(instant)) * MICROS_PER_SECOND)
    }

    /// The instant of a wall-clock time: the earlier if the clock shows it twice, and later by the length of the gap if
    /// the clock skips it. `None` on overflow.
    pub fn to_utc(self, local: i64) -> Option<i64> {
        self.to_utc_preferring(local, None)
    }

    /// Like `to_utc`, but a time that the clock shows twice keeps the `preferred` offset.
    pub fn to_utc_preferring(self, local: i64, preferred: Option<i32>) -> Option<i64> {
        let offset = match self {
            Zone::Fixed(offset, _) => offset,
            Zone::Region(region) => {
                match region.offset_from_local_datetime(&within_rules(local)).map(|x| x.fix().local_minus_utc()) {
                    MappedLocalTime::Ambiguous(_, later) if Some(later) == preferred => later,
                    MappedLocalTime::Single(offset) | MappedLocalTime::Ambiguous(offset, _) => offset,
                    MappedLocalTime::None => self.offset_at(local.saturating_sub(SECONDS_PER_DAY * MICROS_PER_SECOND)),
                }
            }
        };
        local.checked_sub(i64::from(offset) * MICROS_PER_SECOND)
    }

    /// The date at an instant.
    pub fn day_of(self, instant: i64) -> i32 {
        day_of(self.to_local(instant))
    }

    /// The first instant of a date; `None` on overflow.
    pub fn start_of_day(self, days: impl Into<i64>) -> Option<i64> {
        self.to_utc(local_micros(days, Clock::default())?)
    }
}

/// chrono-tz lists changes up to 2099. A later year follows the rules of a listed year with the same calendar.
fn within_rules(micros: i64) -> NaiveDateTime {
    const YEAR_1: i64 = -62_135_596_800;
    const YEAR_2099: i64 = 4_070_908_800;
    let mut seconds = micros.div_euclid(MICROS_PER_SECOND).max(YEAR_1);
    if seconds >= YEAR_2099 {
        let new_year = |year| Date { year, month: 1, day: 1 }.days();
        let calendar = |year| (is_leap_year(year), weekday(new_year(year)));
        let year = Date::from_days(seconds / SECONDS_PER_DAY).year;
        let twin = (2071..2099).rev().find(|twin| calendar(*twin) == calendar(year)).unwrap_or(2098);
        seconds -= (new_year(year) - new_year(twin)) * SECONDS_PER_DAY;
    }
    DateTime::from_timestamp(seconds, 0).unwrap_or_default().naive_utc()
}

/// Reads `+h`, `+hh`, `+hhmm`, `+hhmmss`, `+[h]h:[m]m` or `+[h]h:mm:ss`.
fn parse_offset(text: &str) -> Option<i32> {
    let (sign, digits) = text.split_at(1);
    if !digits.bytes().all(|byte| byte.is_ascii_digit() || byte == b':') {
        return None;
    }
    let parts = match digits.split(':').collect::<Vec<_>>()[..] {
        [hours] if hours.len() <= 2 => [hours, "0", "0"],
        [all] if all.len() == 4 => [&all[..2], &all[2..], "0"],
        [all] if all.len() == 6 => [&all[..2], &all[2..4], &all[4..]],
        [hours, minutes] if hours.len() <= 2 && minutes.len() <= 2 => [hours, minutes, "0"],
        [hours, minutes, seconds] if hours.len() <= 2 && minutes.len() == 2 && seconds.len() == 2 => {
            [hours, minutes, seconds]
        }
        _ => return None,
    };
    let [hours, minutes, seconds] = parts.map(|part| part.parse::<i32>().ok().filter(|value| *value < 60));
    let total = hours? * 3600 + minutes? * 60 + seconds?;
    (total <= 18 * 3600).then_some(if sign == "-" { -total } else { total })
}
