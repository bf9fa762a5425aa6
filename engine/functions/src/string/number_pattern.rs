//! The patterns of `to_number` and `to_char`, such as `$9,999.00MI`.

use itertools::Itertools;
use kindling_types::number::parse_decimal;

use crate::decimal;
use crate::prelude::*;

pub(super) struct NumberPattern {
    tokens: Vec<Token>,
    /// The `0`s, `9`s and commas before the point.
    whole: String,
    scale: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Token {
    Whole,
    Point,
    Fraction,
    Dollar,
    /// `S`
    Sign,
    /// `MI`
    Minus,
    /// `PR`
    Brackets,
}

use Token::*;

impl NumberPattern {
    pub fn new(source: &str) -> Result<Self> {
        let invalid = |subclass: &str, problem: &str| {
            Error::analysis(
                &format!("INVALID_FORMAT.{subclass}"),
                format!("The format '{source}' is invalid: {problem}."),
            )
        };
        let spelled = source.to_uppercase().replace('G', ",").replace('D', ".");
        let (mut rest, mut tokens, mut runs) = (spelled.as_str(), Vec::new(), [Vec::new(), Vec::new()]);
        while !rest.is_empty() {
            let digits = rest.len() - rest.trim_start_matches(['0', '9', ',']).len();
            let marks = [(".", Point), ("$", Dollar), ("S", Sign), ("MI", Minus), ("PR", Brackets)];
            let (length, token) = match marks.into_iter().find(|(mark, _)| rest.starts_with(mark)) {
                Some((mark, token)) => (mark.len(), token),
                None if digits > 0 => (digits, if tokens.contains(&Point) { Fraction } else { Whole }),
                None if !spelled.contains(['0', '9']) => return Err(invalid("WRONG_NUM_DIGIT", "it needs a digit")),
                None => return Err(invalid("UNEXPECTED_TOKEN", "it has a character with no meaning")),
            };
            if digits > 0 {
                runs[usize::from(token == Fraction)].push(&rest[..digits]);
            }
            tokens.push(token);
            rest = &rest[length..];
        }
        let place = |wanted: Token| tokens.iter().position(|token| *token == wanted);
        let is_after = |other: Token| place(other).is_some() && place(Dollar) > place(other);
        let is_stray = |run: &&str| run.starts_with(',') || run.ends_with(',') || run.contains(",,");
        let body = tokens
            .iter()
            .skip_while(|x| matches!(x, Sign | Minus))
            .skip_while(|x| **x == Dollar)
            .skip_while(|x| matches!(x, Whole | Point | Fraction));
        let is_misplaced = body.clone().any(|x| matches!(x, Whole | Point | Fraction))
            || body.skip_while(|x| **x != Brackets).count() > 1;
        let problems = [
            (tokens.is_empty(), "EMPTY", "it is empty"),
            (!spelled.contains(['0', '9']), "WRONG_NUM_DIGIT", "it needs a digit"),
            (is_after(Whole) || is_after(Fraction), "CUR_MUST_BEFORE_DIGIT", "`$` must come before the digits"),
            (is_after(Point), "CUR_MUST_BEFORE_DEC", "`$` must come before the point"),
            (runs[0].iter().any(is_stray), "CONT_THOUSANDS_SEPS", "a separator needs digits on both sides"),
            (
                runs[1].iter().any(|run| run.contains(',')),
                "THOUSANDS_SEPS_MUST_BEFORE_DEC",
                "separators must come before the point",
            ),
            (
                !tokens.iter().filter(|x| !matches!(x, Whole | Fraction)).all_unique(),
                "WRONG_NUM_TOKEN",
                "a mark is repeated",
            ),
            (is_misplaced, "UNEXPECTED_TOKEN", "a mark is out of place"),
        ];
        match problems.into_iter().find(|(found, ..)| *found) {
            Some((_, subclass, problem)) => Err(invalid(subclass, problem)),
            None => Ok(NumberPattern { whole: runs[0].concat(), scale: runs[1].concat().len(), tokens }),
        }
    }

    fn whole_digits(&self) -> usize {
        self.whole.len() - self.whole.matches(',').count()
    }

    pub fn data_type(&self) -> Result<T> {
        T::decimal((self.whole_digits() + self.scale) as u32, self.scale as u32)
    }

    /// The unscaled value.
    pub fn parse(&self, text: &str) -> Option<i128> {
        let compact = text.replace(char::is_whitespace, "");
        let (mut rest, mut negative, mut digits) = (compact.as_str(), false, String::from("0"));
        if self.tokens.contains(&Brackets)
            && let Some(inside) = rest.strip_prefix('<')
        {
            (rest, negative) = (inside.strip_suffix('>')?, true);
        }
        for token in &self.tokens {
            let (run, after) =
                rest.split_at(rest.find(|x: char| !x.is_ascii_digit() && x != ',').unwrap_or(rest.len()));
            rest = match token {
                Whole if self.fits(run) => {
                    digits.push_str(&run.replace(',', ""));
                    after
                }
                Fraction if run.len() <= self.scale && !run.contains(',') => {
                    digits.extend([".", run]);
                    after
                }
                Whole | Fraction => return None,
                Dollar => rest.strip_prefix('$')?,
                Point => rest.strip_prefix('.').unwrap_or(rest),
                Sign | Minus if rest.starts_with('-') => {
                    negative = !negative;
                    &rest[1..]
                }
                Sign => rest.strip_prefix('+').unwrap_or(rest),
                Minus | Brackets => rest,
            };
        }
        let is_whole = rest.is_empty() && compact.contains(|x: char| x.is_ascii_digit());
        let value = parse_decimal(&digits, 38, self.scale as u8).ok().filter(|_| is_whole)?;
        Some(if negative { -value } else { value })
    }

    /// Whether the digits before the point are grouped as the pattern's. A group that starts with `0` must be full.
    fn fits(&self, run: &str) -> bool {
        let mut groups = run.rsplit(',');
        let fits = |wanted: &str| {
            let length = groups.next().map_or(0, str::len);
            if wanted.starts_with('0') { length == wanted.len() } else { length <= wanted.len() }
        };
        self.whole.rsplit(',').all(fits) && groups.next().is_none()
    }

    pub fn format(&self, unscaled: i128, scale: u8) -> String {
        let plain = decimal::text(unscaled.abs(), scale);
        let (whole, fraction) = plain.split_once('.').unwrap_or((&plain, ""));
        let (whole, fraction) = (whole.trim_start_matches('0'), fraction.trim_end_matches('0'));
        let overflows = whole.len() > self.whole_digits() || fraction.len() > self.scale;
        let (negative, mut out) = (unscaled < 0, String::new());
        for token in &self.tokens {
            match token {
                Whole if overflows => out.extend(self.whole.chars().map(|mark| if mark == ',' { ' ' } else { '#' })),
                Whole => out.push_str(&self.lay_out(whole)),
                Fraction if overflows => out.push_str(&"#".repeat(self.scale)),
                Fraction => out.extend(fraction.chars().pad_using(self.scale, |_| '0')),
                Point => {
                    if out.ends_with(' ') && self.tokens.contains(&Whole) {
                        out.replace_range(out.len() - 1.., "0");
                    }
                    out.push(if self.scale > 0 { '.' } else { ' ' });
                }
                Dollar => out.push('$'),
                Sign | Minus if negative => out.push('-'),
                Sign => out.push('+'),
                Minus => out.push(' '),
                Brackets if negative => out = format!("<{out}>"),
                Brackets => out.push_str("  "),
            }
        }
        // A leading sign stands next to the digits.
        match out.strip_prefix(['-', '+', '<']) {
            Some(rest) => {
                format!("{}{}{}", &rest[..rest.len() - rest.trim_start().len()], &out[..1], rest.trim_start())
            }
            None => out,
        }
    }

    fn lay_out(&self, digits: &str) -> String {
        let mut pending = digits.chars().rev().peekable();
        let mut groups = self
            .whole
            .rsplit(',')
            .map(|group| {
                let filler = if group.starts_with('0') { '0' } else { ' ' };
                let reversed: String = group.chars().map(|_| pending.next().unwrap_or(filler)).collect();
                reversed.chars().rev().collect::<String>()
            })
            .collect_vec();
        groups.reverse();
        groups
            .into_iter()
            .reduce(|left, right| format!("{left}{}{right}", if left.ends_with(' ') { ' ' } else { ',' }))
            .unwrap_or_default()
    }
}
