//! Java's date and time patterns, with the limits that Spark puts on them.

mod format;
mod parse;
mod zone_names;

use itertools::Itertools;
pub use parse::{ParseFailure, Parsed};

use super::{MONTH_NAMES, WEEKDAY_NAMES};
use crate::{Error, Exception, Result};

#[derive(Clone, Debug)]
pub struct Pattern {
    items: Vec<Item>,
}

#[derive(Clone, Debug)]
enum Item {
    Literal(char),
    Number(Number),
    /// Two digits, for a year from 2000 to 2099.
    ShortYear(Field),
    /// The field, its names in order, and how many letters of a name are used.
    Name(Field, &'static [&'static str], usize),
    /// The most digits of a second.
    Fraction(usize),
    /// How many letters (as for `X`), and whether zero is `Z`.
    Offset(usize, bool),
    /// `GMT+8`, or in full `GMT+08:00`.
    GmtOffset {
        full: bool,
    },
    ZoneId,
    ZoneName {
        full: bool,
    },
    Optional(Vec<Item>),
}

#[derive(Clone, Copy, Debug)]
struct Number {
    field: Field,
    min: usize,
    max: usize,
    /// Digits to leave for the fixed-width numbers that follow directly.
    reserved: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Field {
    Era,
    Year,
    YearOfEra,
    Quarter,
    Month,
    Day,
    DayOfYear,
    Weekday,
    AlignedWeekday,
    HalfDay,
    Hour,
    HourFrom1,
    HourOfHalf,
    HourOfHalfFrom1,
    Minute,
    Second,
    Nano,
    Offset,
}

const ANY_WIDTH: usize = 19;
const MAX_NESTING: usize = 64;

impl Pattern {
    pub fn for_formatting(pattern: &str) -> Result<Pattern> {
        Pattern::compile(pattern, false)
    }

    pub fn for_parsing(pattern: &str) -> Result<Pattern> {
        Pattern::compile(pattern, true)
    }

    fn compile(pattern: &str, parsing: bool) -> Result<Pattern> {
        let invalid = || unrecognised(pattern);
        let has_era = pattern.split('\'').step_by(2).any(|part| part.contains('G'));
        let (mut items, mut outer) = (Vec::new(), Vec::new());
        let mut chars = pattern.chars().peekable();
        while let Some(next) = chars.next() {
            match next {
                '\'' if chars.next_if_eq(&'\'').is_some() => items.push(Item::Literal('\'')),
                '\'' => loop {
                    match chars.next().ok_or_else(invalid)? {
                        '\'' if chars.next_if_eq(&'\'').is_none() => break,
                        quoted => items.push(Item::Literal(quoted)),
                    }
                },
                '[' if outer.len() < MAX_NESTING => outer.push(std::mem::take(&mut items)),
                ']' => close_section(&mut items, outer.pop().ok_or_else(invalid)?),
                '[' | '{' | '}' | '#' => return Err(invalid()),
                'A' | 'B' | 'n' | 'N' | 'p' => {
                    let message =
                        format!("Unrecognized datetime pattern: '{pattern}'. Illegal pattern character: {next}.");
                    return Err(Error::spark(
                        Exception::IllegalArgument,
                        "INVALID_DATETIME_PATTERN.ILLEGAL_CHARACTER",
                        message,
                    ));
                }
                'g' | 'v' => return Err(Error::unsupported(format!("the pattern letter {next}"))),
                'E' | 'F' | 'q' | 'Q' if parsing => return Err(invalid()),
                letter if letter.is_ascii_alphabetic() => {
                    let count = 1 + chars.peeking_take_while(|next| *next == letter).count();
                    push(&mut items, Item::of_letters(letter, count, has_era).ok_or_else(invalid)?);
                }
                other => items.push(Item::Literal(other)),
            }
        }
        while let Some(enclosing) = outer.pop() {
            close_section(&mut items, enclosing);
        }
        Ok(Pattern { items })
    }
}

fn close_section(items: &mut Vec<Item>, enclosing: Vec<Item>) {
    let section = std::mem::replace(items, enclosing);
    items.push(Item::Optional(section));
}

/// In `yyyyMMdd` the year must leave four digits for the numbers after it.
fn push(items: &mut Vec<Item>, item: Item) {
    if let Some(width) = item.fixed_width()
        && let Some(Item::Number(variable)) = items.iter_mut().rev().find(|item| item.fixed_width().is_none())
    {
        variable.reserved += width;
    }
    items.push(item);
}

/// Spark words the failure differently if its older formatter would have taken the pattern.
fn unrecognised(pattern: &str) -> Error {
    let message = format!(
        "Unrecognized datetime pattern: '{pattern}'. A year is yyyy, a day dd and a weekday E; see https://spark.apache.org/docs/latest/sql-ref-datetime-pattern.html."
    );
    let mut letters = pattern.split('\'').step_by(2).flat_map(str::chars).filter(char::is_ascii_alphabetic);
    let older_takes_it = letters.all(|letter| "GyMdkHmsSEDFwWahKzZYuXL".contains(letter))
        && pattern.matches('\'').count().is_multiple_of(2)
        && !pattern.contains("XXXX");
    if older_takes_it {
        Error::spark(Exception::Upgrade, "INCONSISTENT_BEHAVIOR_CROSS_VERSION.DATETIME_PATTERN_RECOGNITION", message)
    } else {
        Error::spark(Exception::Runtime, "INVALID_DATETIME_PATTERN.WITH_SUGGESTION", message)
    }
}

impl Item {
    fn of_letters(letter: char, count: usize, has_era: bool) -> Option<Item> {
        let number = |field, min, max| Item::Number(Number { field, min, max, reserved: 0 });
        let short = |field| number(field, count, if count == 1 { ANY_WIDTH } else { 2 });
        let name = |field, names| Item::Name(field, names, if count == 4 { usize::MAX } else { 3 });
        let year = if has_era { Field::YearOfEra } else { Field::Year };
        Some(match (letter, count) {
            ('G', 1..=3) => name(Field::Era, &["BC", "AD"]),
            ('G', 4) => name(Field::Era, &["Before Christ", "Anno Domini"]),
            ('y', 2) => Item::ShortYear(year),
            ('y', 1..=6) => number(year, count, ANY_WIDTH),
            ('Q' | 'q', 1 | 2) => short(Field::Quarter),
            ('Q' | 'q', 3) => name(Field::Quarter, &["Q1", "Q2", "Q3", "Q4"]),
            ('Q' | 'q', 4) => name(Field::Quarter, &["1st quarter", "2nd quarter", "3rd quarter", "4th quarter"]),
            ('M' | 'L', 1 | 2) => short(Field::Month),
            ('M' | 'L', 3 | 4) => name(Field::Month, &MONTH_NAMES),
            ('d', 1 | 2) => short(Field::Day),
            ('D', 1) => short(Field::DayOfYear),
            ('D', 2 | 3) => number(Field::DayOfYear, count, 3),
            ('E', 1..=4) => name(Field::Weekday, &WEEKDAY_NAMES),
            ('F', 1) => short(Field::AlignedWeekday),
            ('a', 1) => name(Field::HalfDay, &["AM", "PM"]),
            ('H', 1 | 2) => short(Field::Hour),
            ('k', 1 | 2) => short(Field::HourFrom1),
            ('K', 1 | 2) => short(Field::HourOfHalf),
            ('h', 1 | 2) => short(Field::HourOfHalfFrom1),
            ('m', 1 | 2) => short(Field::Minute),
            ('s', 1 | 2) => short(Field::Second),
            ('S', 1..=9) => Item::Fraction(count),
            ('V', 2) => Item::ZoneId,
            ('z', 1..=4) => Item::ZoneName { full: count == 4 },
            ('O', 1 | 4) | ('Z', 4) => Item::GmtOffset { full: count == 4 },
            ('Z', 1..=3) => Item::Offset(2, false),
            ('X', 1..=5) | ('Z', 5) => Item::Offset(count, true),
            ('x', 1..=5) => Item::Offset(count, false),
            _ => return None,
        })
    }

    fn fixed_width(&self) -> Option<usize> {
        match self {
            Item::Number(number) if number.min == number.max => Some(number.min),
            Item::ShortYear(_) => Some(2),
            Item::Fraction(1) => Some(1),
            _ => None,
        }
    }

    fn field(&self) -> Option<Field> {
        match self {
            Item::Number(Number { field, .. }) | Item::ShortYear(field) | Item::Name(field, ..) => Some(*field),
            Item::Fraction(_) => Some(Field::Nano),
            _ => None,
        }
    }

    fn is_zone(&self) -> bool {
        matches!(self, Item::Offset(..) | Item::GmtOffset { .. } | Item::ZoneId | Item::ZoneName { .. })
    }
}

impl Field {
    fn is_date(self) -> bool {
        (self as u8) < Field::HalfDay as u8
    }

    /// The value that the field's first name stands for.
    fn first_named(self) -> i64 {
        matches!(self, Field::Quarter | Field::Month).into()
    }
}

fn clip(name: &str, letters: usize) -> &str {
    name.get(..letters).unwrap_or(name)
}
