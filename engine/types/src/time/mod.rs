//! Dates, times, zones and intervals, as Spark reads and prints them.
//!
//! A date is days since 1970-01-01, a timestamp is microseconds since then, and a time is nanoseconds since midnight.
//! A "local" timestamp counts on a wall clock, as `TIMESTAMP_NTZ` does. The calendar is proleptic Gregorian.

mod calendar;
mod interval;
mod multi_unit;
mod pattern;
mod text;
mod zone;

pub use calendar::*;
pub use interval::*;
pub use multi_unit::*;
pub use pattern::{ParseFailure, Parsed, Pattern};
pub use text::*;
pub use zone::Zone;

pub const MICROS_PER_SECOND: i64 = 1_000_000;
pub const MICROS_PER_MINUTE: i64 = 60 * MICROS_PER_SECOND;
pub const MICROS_PER_HOUR: i64 = 60 * MICROS_PER_MINUTE;
pub const MICROS_PER_DAY: i64 = 24 * MICROS_PER_HOUR;
pub const NANOS_PER_SECOND: i64 = 1_000_000_000;
pub const NANOS_PER_DAY: i64 = 1000 * MICROS_PER_DAY;
