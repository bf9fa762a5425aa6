//! `LIKE` patterns.

use memchr::memmem::Finder;

use crate::prelude::*;

/// The stretches of a pattern between its `%`s.
pub(super) struct Like(Vec<Stretch>);

enum Stretch {
    Literal(Box<Finder<'static>>),
    /// `None` stands for `_`.
    Wild(Vec<Option<char>>),
}

impl Like {
    pub fn new(pattern: &str, escape: char) -> Result<Like> {
        let invalid = |subclass: &str, problem: &str| {
            Error::analysis(
                &format!("INVALID_FORMAT.{subclass}"),
                format!("The pattern '{pattern}' is invalid: {problem}."),
            )
        };
        let (mut stretches, mut current, mut characters) = (Vec::new(), Vec::new(), pattern.chars());
        while let Some(character) = characters.next() {
            match character {
                _ if character == escape => match characters.next() {
                    Some(next) if matches!(next, '%' | '_') || next == escape => current.push(Some(next)),
                    Some(_) => {
                        return Err(invalid(
                            "ESC_IN_THE_MIDDLE",
                            "only `%`, `_` and the escape character can be escaped",
                        ));
                    }
                    None => return Err(invalid("ESC_AT_THE_END", "it ends with the escape character")),
                },
                '%' => stretches.push(std::mem::take(&mut current)),
                '_' => current.push(None),
                _ => current.push(Some(character)),
            }
        }
        let compile = |stretch: Vec<Option<char>>| match stretch.iter().copied().collect::<Option<String>>() {
            Some(literal) => Stretch::Literal(Box::new(Finder::new(&literal).into_owned())),
            None => Stretch::Wild(stretch),
        };
        Ok(Like(stretches.into_iter().chain([current]).map(compile).collect()))
    }

    pub fn matches(&self, text: &str) -> bool {
        match &self.0[..] {
            [first, middle @ .., last] => {
                let inside = first.strip_prefix(text).and_then(|rest| last.strip_suffix(rest));
                inside
                    .and_then(|inside| middle.iter().try_fold(inside, |rest, stretch| stretch.skip_past(rest)))
                    .is_some()
            }
            whole => whole.iter().all(|stretch| stretch.strip_prefix(text) == Some("")),
        }
    }
}

impl Stretch {
    fn strip_prefix<'a>(&self, text: &'a str) -> Option<&'a str> {
        match self {
            Stretch::Literal(finder) => {
                text.as_bytes().starts_with(finder.needle()).then(|| &text[finder.needle().len()..])
            }
            Stretch::Wild(wanted) => {
                let mut rest = text.chars();
                wanted.iter().all(|wanted| fits(*wanted, rest.next())).then_some(rest.as_str())
            }
        }
    }

    fn strip_suffix<'a>(&self, text: &'a str) -> Option<&'a str> {
        match self {
            Stretch::Literal(finder) => {
                text.as_bytes().ends_with(finder.needle()).then(|| &text[..text.len() - finder.needle().len()])
            }
            Stretch::Wild(wanted) => {
                let mut rest = text.chars();
                wanted.iter().rev().all(|wanted| fits(*wanted, rest.next_back())).then_some(rest.as_str())
            }
        }
    }

    /// What follows the first match.
    fn skip_past<'a>(&self, text: &'a str) -> Option<&'a str> {
        match self {
            Stretch::Literal(finder) => {
                finder.find(text.as_bytes()).map(|start| &text[start + finder.needle().len()..])
            }
            Stretch::Wild(_) => text.char_indices().find_map(|(start, _)| self.strip_prefix(&text[start..])),
        }
    }
}

fn fits(wanted: Option<char>, found: Option<char>) -> bool {
    found.is_some() && (wanted.is_none() || wanted == found)
}
