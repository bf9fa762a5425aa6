//! Numbers and console text, as the page prints them.

use unicode_width::UnicodeWidthChar;

/// `336,776`
pub fn count(value: u64) -> String {
    let digits = value.to_string();
    let mut result = String::new();
    for (position, digit) in digits.chars().enumerate() {
        if position > 0 && (digits.len() - position).is_multiple_of(3) {
            result.push(',');
        }
        result.push(digit);
    }
    result
}

/// `1 row`, `2 rows`
pub fn counted(value: u64, noun: &str) -> String {
    let ending = match value {
        1 => "",
        _ if noun.ends_with("ch") => "es",
        _ => "s",
    };
    format!("{} {noun}{ending}", count(value))
}

pub fn bytes(value: u64) -> String {
    let mut scaled = value as f64;
    for unit in ["B", "KB", "MB"] {
        if scaled < 999.5 {
            return if unit == "B" { format!("{value} B") } else { format!("{} {unit}", rounded(scaled)) };
        }
        scaled /= 1000.0;
    }
    format!("{} GB", rounded(scaled))
}

pub fn duration(milliseconds: f64) -> String {
    match milliseconds {
        ..0.05 => "<0.1 ms".into(),
        ..999.5 => format!("{} ms", rounded(milliseconds)),
        _ => format!("{} s", rounded(milliseconds / 1000.0)),
    }
}

/// `2.5×`
pub fn ratio(value: f64) -> String {
    format!("{}×", rounded(value))
}

/// One decimal below ten, none above.
fn rounded(value: f64) -> String {
    if value < 9.95 { format!("{value:.1}") } else { count(value.round() as u64) }
}

/// Round values from zero to at least `max`, about five of them.
pub fn ticks(max: f64) -> Vec<f64> {
    let max = if max.is_normal() && max > 0.0 { max } else { 1.0 };
    let magnitude = 10f64.powf((max / 5.0).log10().floor());
    let step =
        [1.0, 2.0, 5.0].map(|n| n * magnitude).into_iter().find(|step| max / step <= 5.0).unwrap_or(10.0 * magnitude);
    (0..=(max / step).ceil().min(10.0) as u32).map(|n| f64::from(n) * step).collect()
}

/// Cuts text into runs of narrow and of wide characters. A wide run comes with its width in columns, because fonts
/// seldom make Korean, Chinese or Japanese characters twice as wide as Latin ones, as `show()` expects.
pub fn width_runs(text: &str) -> Vec<(&str, Option<usize>)> {
    let mut runs = Vec::new();
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let is_wide = first.width() == Some(2);
        let ends = |c: char| c.width() != Some(0) && (c.width() == Some(2)) != is_wide;
        let (run, tail) = rest.split_at(rest.find(ends).unwrap_or(rest.len()));
        runs.push((run, is_wide.then(|| run.chars().filter_map(UnicodeWidthChar::width).sum())));
        rest = tail;
    }
    runs
}
