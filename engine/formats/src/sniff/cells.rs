//! What a column's cells are, by the ways in which people write numbers and dates.

use std::sync::LazyLock;

use kindling_types::DataType;
use kindling_types::time::{Pattern, TimestampParts};

use crate::scalar::{guess_number, parse_boolean, widen};

const DATES: [&str; 18] = [
    "yyyy-MM-dd",
    "yyyy-M-d",
    "yyyy/M/d",
    "yyyy.M.d[.]",
    "yyyy. M. d[.]",
    "yyyy년 M월 d일",
    "d/M/yyyy",
    "M/d/yyyy",
    "d-M-yyyy",
    "M-d-yyyy",
    "d.M.yyyy",
    "d/M/yy",
    "M/d/yy",
    "d MMM yyyy",
    "d MMMM yyyy",
    "d-MMM-yyyy",
    "MMM d, yyyy",
    "MMMM d, yyyy",
];
const CLOCKS: [&str; 3] = ["", "[ H:mm[:ss[.SSSSSS]]]", "[ h:mm[:ss] a]"];
/// What stands for no value among numbers or dates.
const GAPS: [&str; 15] =
    ["NA", "N/A", "n/a", "na", "null", "NULL", "None", "nan", "-", "?", "#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!"];
const GROUPING_SPACES: [char; 4] = [' ', '\u{a0}', '\u{202f}', '’'];

/// Each pattern's text, and whether it has a time.
static PATTERNS: LazyLock<Vec<(String, bool, Pattern)>> = LazyLock::new(|| {
    let texts = CLOCKS.iter().flat_map(|clock| DATES.map(|date| (format!("{date}{clock}"), !clock.is_empty())));
    texts
        .filter_map(|(text, has_time)| Pattern::for_parsing(&text).ok().map(|pattern| (text, has_time, pattern)))
        .collect()
});

/// The ways of reading a column that all its cells so far allow.
pub struct Column {
    pub cells: usize,
    /// What Spark makes of the cells as they are.
    pub plain: DataType,
    /// Whether they are numbers with a decimal point, or with a decimal comma, and whether any then has a fraction.
    pub point: Option<bool>,
    pub comma: Option<bool>,
    /// The longest run of digits, and whether any number has brackets, a late or typographic minus, spaces, or is `inf`.
    pub digits: usize,
    pub is_decorated: bool,
    /// Indices of the date patterns that fit.
    patterns: Vec<usize>,
    pub gaps: Vec<&'static str>,
    pub numbers: usize,
    /// Cells that are a number with a word or symbol, such as `5 kg`.
    pub measures: usize,
    pub has_codes: bool,
    pub has_plain_spaces: bool,
    /// Whether any text has no-break spaces, or letters stored in pieces as macOS stores them.
    pub has_lookalikes: bool,
    /// Cells that would be dates by some pattern, among the first thousand.
    pub dates: usize,
    /// The first cell, and the first that is no number with its row.
    pub first: String,
    pub first_odd: Option<(usize, String)>,
}

impl Default for Column {
    fn default() -> Self {
        Column {
            cells: 0,
            plain: DataType::Null,
            point: Some(false),
            comma: Some(false),
            digits: 0,
            is_decorated: false,
            patterns: (0..PATTERNS.len()).collect(),
            gaps: vec![],
            numbers: 0,
            measures: 0,
            has_codes: false,
            has_plain_spaces: false,
            has_lookalikes: false,
            dates: 0,
            first: String::new(),
            first_odd: None,
        }
    }
}

impl Column {
    pub fn add(&mut self, text: &str, row: usize) {
        if text.is_empty() {
            return;
        }
        if let Some(gap) = GAPS.iter().find(|gap| **gap == text) {
            return self.gaps.extend((!self.gaps.contains(gap)).then_some(gap));
        }
        if self.cells == 0 {
            self.first = text.to_owned();
        }
        self.cells += 1;
        // A long text column has nothing more to tell.
        if self.cells > 1000
            && self.numbers * 2 < self.cells
            && self.plain == DataType::String
            && self.patterns.is_empty()
        {
            return;
        }
        self.has_codes |= is_code(text);
        self.has_lookalikes |=
            text.contains(|c| matches!(c, '\u{a0}' | '\u{300}'..='\u{36f}' | '\u{1160}'..='\u{11ff}'));
        if self.cells <= 1000 && (6..30).contains(&text.len()) && text.contains(|c: char| c.is_ascii_digit()) {
            self.dates += usize::from(PATTERNS.iter().any(|(.., pattern)| pattern.parse(text).is_ok()));
        }
        let (found, bare) = (plain_type(text), unsigned(text));
        let (point, comma) = (read_number(bare, '.', ','), read_number(bare, ',', '.'));
        if found.is_numeric() || point.is_some() || comma.is_some() {
            self.numbers += 1;
            self.has_plain_spaces |= bare.contains(' ');
            self.digits = self.digits.max(bare.bytes().filter(u8::is_ascii_digit).count());
            self.is_decorated |=
                bare == "inf" || bare != text.trim_start_matches('-') || bare.contains(GROUPING_SPACES);
        } else {
            let number = text.trim_matches(|c: char| !c.is_ascii_digit());
            self.measures += usize::from(
                read_number(number, '.', ',').is_some()
                    && (text.starts_with(['$', '€', '£', '₩', '-']) || text.starts_with(number)),
            );
            self.first_odd.get_or_insert_with(|| (row, text.to_owned()));
        }
        self.point = self.point.zip(point).map(|(a, b)| a || b);
        self.comma = self.comma.zip(comma).map(|(a, b)| a || b);
        self.plain = widen(self.plain.clone(), found);
        self.patterns.retain(|index| PATTERNS[*index].2.parse(text).is_ok());
    }

    /// The patterns that fit, and whether they have a time. There are two if day and month cannot be told apart.
    pub fn date_patterns(&self) -> (Vec<&'static str>, bool) {
        let fitting = || self.patterns.iter().map(|index| &PATTERNS[*index]);
        let Some((first, has_time, _)) = fitting().next().filter(|_| self.cells > 0) else { return (vec![], false) };
        let rival = fitting().find(|other| first.starts_with('d') && other.0.starts_with('M'));
        (std::iter::once(first.as_str()).chain(rival.map(|other| other.0.as_str())).collect(), *has_time)
    }
}

/// Stricter than Spark's inference, which takes `12F` for a number and `2024-03` or `9:30` for a timestamp.
pub fn plain_type(text: &str) -> DataType {
    if matches!(text, "inf" | "-inf") {
        return DataType::Double;
    }
    if !is_code(text)
        && let Some(number) = guess_number(text).filter(|_| !text.ends_with(['f', 'F', 'd', 'D']))
    {
        return number;
    }
    match TimestampParts::parse(text)
        .filter(|parts| parts.date.is_some() && text.len() >= 10 && text.as_bytes()[4] == b'-')
    {
        Some(parts) if parts.clock.is_some() => DataType::Timestamp,
        Some(_) => DataType::Date,
        None if parse_boolean(text).is_some() => DataType::Boolean,
        None => DataType::String,
    }
}

/// Digits that a number would not keep as they are: a postal code, or a telephone number.
fn is_code(text: &str) -> bool {
    match text.as_bytes() {
        [b'0', rest @ ..] => !rest.is_empty() && rest.iter().all(u8::is_ascii_digit),
        [b'+', rest @ ..] => rest.len() > 8 && rest.iter().all(u8::is_ascii_digit),
        _ => false,
    }
}

fn unsigned(text: &str) -> &str {
    let bracketed = || text.strip_prefix('(')?.strip_suffix(')');
    text.strip_prefix(['-', '−']).or_else(|| text.strip_suffix('-')).or_else(bracketed).unwrap_or(text)
}

/// Whether the number has a fraction; `None` if it is no number with these marks.
fn read_number(text: &str, decimal: char, grouping: char) -> Option<bool> {
    let is_digits = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    let (whole, fraction) = text.split_once(decimal).map_or((text, None), |(whole, fraction)| (whole, Some(fraction)));
    let mut groups = whole.split(|c| c == grouping || GROUPING_SPACES.contains(&c));
    let first = groups.next().filter(|first| is_digits(first) && (whole == "0" || !first.starts_with('0')))?;
    (groups.all(|group| first.len() <= 3 && group.len() == 3 && is_digits(group)) && fraction.is_none_or(is_digits))
        .then_some(fraction.is_some())
}
