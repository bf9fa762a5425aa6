//! The English names of the most used zones. Java has them from CLDR; the tz database has only abbreviations.

use crate::time::Zone;
use crate::{Error, Result};

/// The abbreviation, the full name, and a region that uses them.
const NAMES: [(&str, &str, &str); 25] = [
    ("UTC", "Coordinated Universal Time", "UTC"),
    ("GMT", "Greenwich Mean Time", "GMT"),
    ("BST", "British Summer Time", "Europe/London"),
    ("WET", "Western European Standard Time", "Europe/Lisbon"),
    ("WEST", "Western European Summer Time", "Europe/Lisbon"),
    ("CET", "Central European Standard Time", "Europe/Paris"),
    ("CEST", "Central European Summer Time", "Europe/Paris"),
    ("EET", "Eastern European Standard Time", "Europe/Bucharest"),
    ("EEST", "Eastern European Summer Time", "Europe/Bucharest"),
    ("MSK", "Moscow Standard Time", "Europe/Moscow"),
    ("IST", "India Standard Time", "Asia/Kolkata"),
    ("HKT", "Hong Kong Standard Time", "Asia/Hong_Kong"),
    ("KST", "Korean Standard Time", "Asia/Seoul"),
    ("JST", "Japan Standard Time", "Asia/Tokyo"),
    ("AEST", "Australian Eastern Standard Time", "Australia/Sydney"),
    ("AEDT", "Australian Eastern Daylight Time", "Australia/Sydney"),
    ("EST", "Eastern Standard Time", "America/New_York"),
    ("EDT", "Eastern Daylight Time", "America/New_York"),
    ("CST", "Central Standard Time", "America/Chicago"),
    ("CDT", "Central Daylight Time", "America/Chicago"),
    ("CST", "China Standard Time", "Asia/Shanghai"),
    ("MST", "Mountain Standard Time", "America/Denver"),
    ("MDT", "Mountain Daylight Time", "America/Denver"),
    ("PST", "Pacific Standard Time", "America/Los_Angeles"),
    ("PDT", "Pacific Daylight Time", "America/Los_Angeles"),
];

pub fn name(zone: Zone, instant: i64, full: bool) -> Result<String> {
    let abbreviation = zone.abbreviation(instant);
    let same_offset =
        |region| Zone::find(region).is_some_and(|x| (x.offset_at(instant) - zone.offset_at(instant)).abs() <= 3600);
    match NAMES.iter().find(|(short, _, region)| *short == abbreviation && same_offset(region)) {
        Some((_, name, _)) if full => Ok((*name).to_owned()),
        Some(_) => Ok(abbreviation),
        None if matches!(zone, Zone::Fixed(..)) => Ok(abbreviation),
        None => Err(Error::unsupported(format!("the pattern letter z for {} at this date; use VV or XXX", zone.id()))),
    }
}

/// The zone whose name starts the text, and that name's length.
pub fn find(text: &[u8], full: bool) -> Option<(Zone, usize)> {
    NAMES.iter().find_map(|(short, long, region)| {
        let name = if full { long } else { short };
        text.get(..name.len())?.eq_ignore_ascii_case(name.as_bytes()).then_some((Zone::find(region)?, name.len()))
    })
}
