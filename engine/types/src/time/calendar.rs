//! Calendar arithmetic. Spark's dates reach millions of years, far beyond what chrono holds.

use super::{MICROS_PER_DAY, NANOS_PER_SECOND};

pub const MONTH_NAMES: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
pub const WEEKDAY_NAMES: [&str; 7] = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];

const DAYS_PER_ERA: i64 = 146_097;
/// Days from 0000-03-01 to 1970-01-01. Counting years from March puts the leap day last.
const EPOCH_FROM_MARCH: i64 = 719_468;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Date {
    pub year: i64,
    pub month: u32,
    pub day: u32,
}

/// A time of day.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Clock {
    pub hour: u32,
    pub minute: u32,
    pub second: u32,
    pub nano: u32,
}

impl Date {
    /// `None` if there is no such day.
    pub fn new(year: i64, month: i64, day: i64) -> Option<Date> {
        let valid = (-999_999_999..=999_999_999).contains(&year)
            && (1..=12).contains(&month)
            && (1..=i64::from(days_in_month(year, month as u32))).contains(&day);
        valid.then_some(Date { year, month: month as u32, day: day as u32 })
    }

    pub fn from_days(days: impl Into<i64>) -> Date {
        let shifted = days.into() + EPOCH_FROM_MARCH;
        let (era, day_of_era) = (shifted.div_euclid(DAYS_PER_ERA), shifted.rem_euclid(DAYS_PER_ERA) as u32);
        let year_of_era = (day_of_era - day_of_era / 1460 + day_of_era / 36_524 - day_of_era / 146_096) / 365;
        let day_of_year = day_of_era - (365 * year_of_era + year_of_era / 4 - year_of_era / 100);
        let from_march = (5 * day_of_year + 2) / 153;
        let month = if from_march < 10 { from_march + 3 } else { from_march - 9 };
        let year = i64::from(year_of_era) + era * 400 + i64::from(month <= 2);
        Date { year, month, day: day_of_year - (153 * from_march + 2) / 5 + 1 }
    }

    /// Days since the epoch, which may be too many for a `DATE`.
    pub fn days(self) -> i64 {
        let year = self.year - i64::from(self.month <= 2);
        let (era, year_of_era) = (year.div_euclid(400), year.rem_euclid(400) as u32);
        let day_of_year = (153 * ((self.month + 9) % 12) + 2) / 5 + self.day - 1;
        let day_of_era = year_of_era * 365 + year_of_era / 4 - year_of_era / 100 + day_of_year;
        era * DAYS_PER_ERA + i64::from(day_of_era) - EPOCH_FROM_MARCH
    }

    pub fn day_of_year(self) -> u32 {
        (self.days() - Date { month: 1, day: 1, ..self }.days() + 1) as u32
    }

    pub fn quarter(self) -> u32 {
        self.month.div_ceil(3)
    }

    /// The same day of another month, or that month's last.
    pub fn plus_months(self, months: i64) -> Date {
        let total = self.year * 12 + i64::from(self.month) - 1 + months;
        let (year, month) = (total.div_euclid(12), total.rem_euclid(12) as u32 + 1);
        Date { year, month, day: self.day.min(days_in_month(year, month)) }
    }
}

impl Clock {
    /// `None` if there is no such time.
    pub fn new(hour: i64, minute: i64, second: i64, nano: i64) -> Option<Clock> {
        let valid = (0..24).contains(&hour)
            && (0..60).contains(&minute)
            && (0..60).contains(&second)
            && (0..NANOS_PER_SECOND).contains(&nano);
        valid.then_some(Clock { hour: hour as u32, minute: minute as u32, second: second as u32, nano: nano as u32 })
    }

    pub fn from_nanos(nanos: i64) -> Clock {
        let (seconds, nano) = ((nanos / NANOS_PER_SECOND) as u32, (nanos % NANOS_PER_SECOND) as u32);
        Clock { hour: seconds / 3600, minute: seconds / 60 % 60, second: seconds % 60, nano }
    }

    pub fn nanos(self) -> i64 {
        i64::from(self.hour * 3600 + self.minute * 60 + self.second) * NANOS_PER_SECOND + i64::from(self.nano)
    }
}

pub fn is_leap_year(year: i64) -> bool {
    year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)
}

pub fn days_in_month(year: i64, month: u32) -> u32 {
    match month {
        2 => 28 + u32::from(is_leap_year(year)),
        4 | 6 | 9 | 11 => 30,
        _ => 31,
    }
}

/// 0 is Monday.
pub fn weekday(days: impl Into<i64>) -> u32 {
    (days.into() + 3).rem_euclid(7) as u32
}

/// The day that a local timestamp falls on.
pub fn day_of(local: i64) -> i32 {
    local.div_euclid(MICROS_PER_DAY) as i32
}

pub fn clock_of(local: i64) -> Clock {
    Clock::from_nanos(local.rem_euclid(MICROS_PER_DAY) * 1000)
}

/// The local timestamp of a day and a time; `None` on overflow.
pub fn local_micros(days: impl Into<i64>, clock: Clock) -> Option<i64> {
    // The earliest day that a timestamp reaches starts before the earliest timestamp.
    let (days, micros) = (days.into(), clock.nanos() / 1000);
    let (days, micros) = if days < 0 { (days + 1, micros - MICROS_PER_DAY) } else { (days, micros) };
    days.checked_mul(MICROS_PER_DAY)?.checked_add(micros)
}
