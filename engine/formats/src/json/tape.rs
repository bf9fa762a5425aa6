//! A parsed JSON value, as a flat list of tokens that point into its text.

use std::borrow::Cow;

use kindling_types::number;

use super::parse::{Parser, Syntax};
use super::write_string;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Null,
    True,
    False,
    Integer,
    Float,
    String,
    /// Only in tokens: [`Node::kind`] calls it a string.
    EscapedString,
    Array,
    Object,
}

#[derive(Clone, Copy)]
pub struct Token {
    pub kind: Kind,
    /// A string's range leaves out its quotes.
    pub start: u32,
    pub end: u32,
    /// Tokens in the value, with this one.
    pub size: u32,
}

/// Keeps its memory from one record to the next.
#[derive(Default)]
pub struct Tape {
    tokens: Vec<Token>,
}

#[derive(Clone, Copy)]
pub struct Node<'a> {
    text: &'a str,
    tokens: &'a [Token],
}

impl Tape {
    /// Parses the first value in `text`, and like Spark ignores what follows. `None` if it is malformed or missing.
    pub fn parse<'a>(&'a mut self, text: &'a str, syntax: Syntax) -> Option<Node<'a>> {
        self.tokens.clear();
        u32::try_from(text.len()).ok()?;
        Parser { bytes: text.as_bytes(), at: 0, syntax, tokens: &mut self.tokens }.value(0)?;
        Some(Node { text, tokens: &self.tokens })
    }

    /// Whether `text` has only white space and comments.
    pub fn is_blank(text: &str, syntax: Syntax) -> bool {
        Parser { bytes: text.as_bytes(), at: 0, syntax, tokens: &mut vec![] }.peek().is_none()
    }
}

impl<'a> Node<'a> {
    pub fn kind(self) -> Kind {
        match self.tokens[0].kind {
            Kind::EscapedString => Kind::String,
            kind => kind,
        }
    }

    /// The value as it was written, without a string's quotes.
    pub fn source(self) -> &'a str {
        &self.text[self.tokens[0].start as usize..self.tokens[0].end as usize]
    }

    /// The text after the value.
    pub fn rest(self) -> &'a str {
        &self.text[self.tokens[0].end as usize + usize::from(self.kind() == Kind::String)..]
    }

    /// A string's characters, or else the source.
    pub fn text(self) -> Cow<'a, str> {
        if self.tokens[0].kind == Kind::EscapedString { unescape(self.source()).into() } else { self.source().into() }
    }

    pub fn double(self) -> Option<f64> {
        match self.source() {
            "+INF" => Some(f64::INFINITY),
            "-INF" => Some(f64::NEG_INFINITY),
            digits => number::parse_double(digits),
        }
    }

    /// An array's elements.
    pub fn items(self) -> impl Iterator<Item = Node<'a>> {
        let mut rest = &self.tokens[1..];
        std::iter::from_fn(move || {
            let tokens;
            (tokens, rest) = rest.split_at(rest.first()?.size as usize);
            Some(Node { text: self.text, tokens })
        })
    }

    /// An object's names and values.
    pub fn members(self) -> impl Iterator<Item = (Cow<'a, str>, Node<'a>)> {
        let mut items = self.items();
        std::iter::from_fn(move || Some((items.next()?.text(), items.next()?)))
    }

    /// Appends the value as strict JSON without spaces, and with numbers as Java prints them.
    pub fn write(self, out: &mut String) {
        match self.kind() {
            Kind::String => write_string(out, &self.text()),
            Kind::Integer if let Ok(value) = self.source().parse() => number::write_int(out, value),
            Kind::Float => {
                let value = self.double().unwrap_or(f64::NAN);
                let quote = if value.is_finite() { "" } else { "\"" };
                out.push_str(quote);
                number::write_double(out, value);
                out.push_str(quote);
            }
            kind @ (Kind::Array | Kind::Object) => {
                out.push(if kind == Kind::Array { '[' } else { '{' });
                for (index, item) in self.items().enumerate() {
                    out.extend((index > 0).then_some(if kind == Kind::Object && index % 2 == 1 { ':' } else { ',' }));
                    item.write(out);
                }
                out.push(if kind == Kind::Array { ']' } else { '}' });
            }
            _ => out.push_str(self.source()),
        }
    }

    /// Like [`Self::write`], but a string is appended bare.
    pub fn write_bare(self, out: &mut String) {
        if self.kind() == Kind::String { out.push_str(&self.text()) } else { self.write(out) }
    }
}

/// The parser has checked the escapes. Half a surrogate pair becomes `?`, as when Java encodes it.
fn unescape(source: &str) -> String {
    let (mut plain, mut rest) = (String::with_capacity(source.len()), source);
    while let Some(at) = rest.find('\\') {
        plain.push_str(&rest[..at]);
        rest = &rest[at..];
        if rest.starts_with("\\u") {
            let units = std::iter::from_fn(|| {
                let unit = u16::from_str_radix(rest.strip_prefix("\\u")?.get(..4)?, 16).ok()?;
                rest = &rest[6..];
                Some(unit)
            });
            plain.extend(char::decode_utf16(units).map(|decoded| decoded.unwrap_or('?')));
            continue;
        }
        let mut chars = rest[1..].chars();
        plain.extend(chars.next().map(|escaped| match escaped {
            'b' => '\x08',
            'f' => '\x0c',
            'n' => '\n',
            'r' => '\r',
            't' => '\t',
            same => same,
        }));
        rest = chars.as_str();
    }
    plain + rest
}
