//! JSON text to tokens. Libraries take strict JSON or JSON5, and Spark takes neither.

use super::tape::{Kind, Token};

/// As deep as Spark's parser goes.
const MAX_DEPTH: usize = 1000;

/// What is allowed beyond strict JSON.
#[derive(Clone, Copy, Default)]
pub struct Syntax {
    pub comments: bool,
    pub unquoted_names: bool,
    pub single_quotes: bool,
    pub leading_zeros: bool,
    /// `NaN`, `Infinity` and `INF`.
    pub non_numbers: bool,
    pub any_escape: bool,
    pub control_characters: bool,
}

pub struct Parser<'a> {
    pub bytes: &'a [u8],
    pub at: usize,
    pub syntax: Syntax,
    pub tokens: &'a mut Vec<Token>,
}

impl Parser<'_> {
    /// Skips white space and comments, and gives the next byte.
    #[inline]
    pub fn peek(&mut self) -> Option<u8> {
        loop {
            match *self.bytes.get(self.at)? {
                b' ' | b'\t' | b'\n' | b'\r' => self.at += 1,
                b'/' if self.syntax.comments
                    && let Some(length) = self.comment_length() =>
                {
                    self.at += length
                }
                byte => return Some(byte),
            }
        }
    }

    pub fn value(&mut self, depth: usize) -> Option<()> {
        match self.peek()? {
            b'{' => self.container(Kind::Object, b'}', depth),
            b'[' => self.container(Kind::Array, b']', depth),
            b'"' | b'\'' => self.string(),
            b't' => self.word("true", Kind::True),
            b'f' => self.word("false", Kind::False),
            b'n' => self.word("null", Kind::Null),
            _ => self.number(depth).or_else(|| {
                let words = ["NaN", "Infinity", "+Infinity", "-Infinity", "+INF", "-INF"];
                words.iter().find_map(|word| self.syntax.non_numbers.then(|| self.word(word, Kind::Float)).flatten())
            }),
        }
    }

    fn comment_length(&self) -> Option<usize> {
        match &self.bytes[self.at + 1..] {
            [b'/', rest @ ..] => Some(2 + memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len())),
            [b'*', rest @ ..] => Some(4 + memchr::memmem::find(rest, b"*/")?),
            _ => None,
        }
    }

    fn push(&mut self, kind: Kind, start: usize, end: usize) {
        self.tokens.push(Token { kind, start: start as u32, end: end as u32, size: 1 });
    }

    fn container(&mut self, kind: Kind, close: u8, depth: usize) -> Option<()> {
        if depth >= MAX_DEPTH {
            return None;
        }
        let index = self.tokens.len();
        self.push(kind, self.at, self.at);
        self.at += 1;
        let mut more = self.peek()? != close;
        while more {
            if kind == Kind::Object {
                self.name()?;
                self.peek().filter(|byte| *byte == b':')?;
                self.at += 1;
            }
            self.value(depth + 1)?;
            match self.peek()? {
                b',' => self.at += 1,
                byte if byte == close => more = false,
                _ => return None,
            }
        }
        self.at += 1;
        (self.tokens[index].end, self.tokens[index].size) = (self.at as u32, (self.tokens.len() - index) as u32);
        Some(())
    }

    fn name(&mut self) -> Option<()> {
        if matches!(self.peek()?, b'"' | b'\'') {
            return self.string();
        }
        let start = self.at;
        self.at += self.bytes[start..]
            .iter()
            .take_while(|x| x.is_ascii_alphanumeric() || !x.is_ascii() || b"_$@#*+-".contains(x))
            .count();
        (self.syntax.unquoted_names && self.at > start).then(|| self.push(Kind::String, start, self.at))
    }

    fn string(&mut self) -> Option<()> {
        let quote = Some(self.bytes[self.at]).filter(|quote| *quote == b'"' || self.syntax.single_quotes)?;
        let (start, mut kind) = (self.at + 1, Kind::String);
        let mut at = start;
        loop {
            at += self.bytes[at..].iter().position(|byte| *byte == quote || *byte == b'\\' || *byte < b' ')?;
            match &self.bytes[at..] {
                [b'\\', b'u', rest @ ..] if rest.get(..4)?.iter().all(u8::is_ascii_hexdigit) => {
                    (at, kind) = (at + 6, Kind::EscapedString)
                }
                [b'\\', b'u', ..] | [b'\\'] => return None,
                [b'\\', next, ..] => {
                    let known = b"\"\\/bfnrt".contains(next) || (*next == b'\'' && self.syntax.single_quotes);
                    (at, kind) = (known || self.syntax.any_escape).then_some((at + 2, Kind::EscapedString))?;
                }
                [byte, ..] if *byte == quote => break,
                _ => at += self.syntax.control_characters.then_some(1)?,
            }
        }
        self.push(kind, start, at);
        self.at = at + 1;
        Some(())
    }

    fn word(&mut self, word: &str, kind: Kind) -> Option<()> {
        let rest = self.bytes[self.at..].strip_prefix(word.as_bytes())?;
        rest.first().is_none_or(|next| !next.is_ascii_alphanumeric()).then(|| {
            self.push(kind, self.at, self.at + word.len());
            self.at += word.len();
        })
    }

    fn number(&mut self, depth: usize) -> Option<()> {
        let bytes = self.bytes;
        let digits_end = |from: usize| {
            Some(from + bytes[from..].iter().take_while(|x| x.is_ascii_digit()).count()).filter(|end| *end > from)
        };
        let first = self.at + usize::from(bytes[self.at] == b'-');
        let whole_end =
            digits_end(first).filter(|end| bytes[first] != b'0' || *end == first + 1 || self.syntax.leading_zeros)?;
        let mut end = whole_end;
        if bytes.get(end) == Some(&b'.') {
            end = digits_end(end + 1)?;
        }
        if matches!(bytes.get(end), Some(b'e' | b'E')) {
            end = digits_end(end + 1 + usize::from(matches!(bytes.get(end + 1), Some(b'+' | b'-'))))?;
        }
        if depth == 0 && bytes.get(end).is_some_and(|next| !next.is_ascii_whitespace()) {
            return None;
        }
        self.push(if end == whole_end { Kind::Integer } else { Kind::Float }, self.at, end);
        self.at = end;
        Some(())
    }
}
