//! Matching, splitting and replacing as `java.util.regex` does.

use std::ops::Range;
use std::sync::OnceLock;

use fancy_regex::{Regex, RegexBuilder};

use super::java_syntax::{is_line_end, translate};
use super::offset_of;
use crate::errors::runtime;
use crate::prelude::*;

pub(crate) struct JavaRegex {
    pattern: String,
    /// Right for text without line ends, and for all text if there is no `exact` form.
    quick: Regex,
    exact: Option<(String, OnceLock<Result<Regex, String>>)>,
    /// Whether the pattern stands for nothing but itself.
    is_literal: bool,
}

/// A piece of a replacement.
pub(super) enum Piece {
    Text(char),
    Group(usize),
}

fn compile(source: &str) -> Result<Regex, String> {
    const MOST_BACKTRACKS: usize = 50_000_000;
    RegexBuilder::new(source).backtrack_limit(MOST_BACKTRACKS).build().map_err(|error| error.to_string())
}

fn too_hard(error: fancy_regex::Error) -> Error {
    Error::Limit(format!("A regular expression was given up on ({error}). Simplify its nested repetitions."))
}

impl JavaRegex {
    pub fn new(pattern: &str, function: &str) -> Result<JavaRegex> {
        let build = || {
            let (quick, exact) = (translate(pattern, true)?, translate(pattern, false)?);
            let exact = (exact != quick).then(|| (exact, OnceLock::new()));
            let is_literal = !pattern.is_empty() && !pattern.contains(|character| r"\.$|()[{^?*+".contains(character));
            Ok(JavaRegex { pattern: pattern.to_owned(), quick: compile(&quick)?, exact, is_literal })
        };
        build().map_err(|problem: String| {
            let message =
                format!("The value of parameter(s) `regexp` in `{function}` is invalid: '{pattern}'. {problem}.");
            runtime("INVALID_PARAMETER_VALUE.PATTERN", message)
        })
    }

    fn engine(&self, text: &str) -> Result<&Regex> {
        match &self.exact {
            Some((source, regex)) if text.contains(is_line_end) => {
                regex.get_or_init(|| compile(source)).as_ref().map_err(Error::internal)
            }
            _ => Ok(&self.quick),
        }
    }

    /// Without the whole match.
    pub fn group_count(&self) -> usize {
        self.quick.captures_len() - 1
    }

    pub fn is_found(&self, text: &str) -> Result<bool> {
        self.engine(text)?.is_match(text).map_err(too_hard)
    }

    /// Shows `visit` each match until it says `false`: its range, and with `groups` those of the groups after it.
    pub fn scan(&self, text: &str, groups: bool, visit: &mut dyn FnMut(&[Range<usize>]) -> bool) -> Result<()> {
        let (engine, mut from) = (self.engine(text)?, 0);
        while from <= text.len() {
            let (whole, wants_more) = if groups {
                let Some(found) = engine.captures_from_pos(text, from).map_err(too_hard)? else { break };
                let ranges: Vec<_> =
                    (0..found.len()).map(|group| found.get(group).map_or(0..0, |x| x.range())).collect();
                (ranges[0].clone(), visit(&ranges))
            } else {
                let Some(found) = engine.find_from_pos(text, from).map_err(too_hard)? else { break };
                (found.range(), visit(&[found.range()]))
            };
            if !wants_more {
                break;
            }
            from = whole.end + if whole.is_empty() { offset_of(&text[whole.end..], 1).max(1) } else { 0 };
        }
        Ok(())
    }

    /// Into at most `limit` parts, or any number if that is 0.
    pub fn split<'a>(&self, text: &'a str, limit: usize) -> Result<Vec<&'a str>> {
        let limit = if limit == 0 { usize::MAX } else { limit };
        if self.is_literal {
            return Ok(match self.pattern.as_bytes() {
                [only] => text.splitn(limit, char::from(*only)).collect(),
                _ => text.splitn(limit, &self.pattern).collect(),
            });
        }
        let (mut parts, mut start) = (Vec::new(), 0);
        self.scan(text, false, &mut |found| {
            // An empty pattern splits between characters, and not after the last.
            let is_edge = found[0].end == 0 || self.pattern.is_empty() && found[0].end == text.len();
            if parts.len() + 1 < limit && !is_edge {
                parts.push(&text[start..found[0].start]);
                start = found[0].end;
            }
            parts.len() + 1 < limit
        })?;
        parts.push(&text[start..]);
        Ok(parts)
    }

    /// Reads `$1`, `${name}` and backslash escapes. `None` if the replacement is malformed.
    pub(super) fn replacement(&self, source: &str) -> Option<Vec<Piece>> {
        let (mut pieces, mut characters) = (Vec::new(), source.chars().peekable());
        while let Some(character) = characters.next() {
            pieces.push(match character {
                '\\' => Piece::Text(characters.next()?),
                '$' if characters.next_if_eq(&'{').is_some() => {
                    let name: String = std::iter::from_fn(|| characters.next_if(char::is_ascii_alphanumeric)).collect();
                    characters.next_if_eq(&'}')?;
                    Piece::Group(self.quick.capture_names().position(|known| known == Some(&name))?)
                }
                '$' => {
                    let longer = |group: usize, digit: &char| {
                        Some(group * 10 + digit.to_digit(10)? as usize).filter(|x| *x <= self.group_count())
                    };
                    let mut group = longer(0, &characters.next()?)?;
                    while let Some(next) = characters.peek().and_then(|digit| longer(group, digit)) {
                        group = next;
                        characters.next();
                    }
                    Piece::Group(group)
                }
                _ => Piece::Text(character),
            });
        }
        Some(pieces)
    }
}
