//! Cuts SQL text into tokens.

use std::ops::Range;

use kindling_types::{Error, Result};

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    Word,
    /// In backticks.
    Quoted(String),
    Text(String),
    /// With its suffix, as in `1.5BD`.
    Number,
    Symbol,
    End,
}

#[derive(Clone, Debug)]
pub struct Token {
    pub kind: Kind,
    pub span: Range<usize>,
}

const LONG_SYMBOLS: [&str; 16] =
    ["<=>", ">>>", "/*+", "*/", "<>", "!=", "==", "<=", ">=", "!<", "!>", "<<", ">>", "||", "::", "|>"];
const ARROWS: [&str; 2] = ["->", "=>"];

pub fn tokenize(text: &str) -> Result<Vec<Token>> {
    let mut tokens: Vec<Token> = Vec::new();
    let mut start = 0;
    loop {
        start = text.len() - skip_blank(&text[start..])?.len();
        let rest = &text[start..];
        let Some(first) = rest.chars().next() else {
            tokens.push(Token { kind: Kind::End, span: start..start });
            return Ok(tokens);
        };
        let follows_name = tokens
            .last()
            .is_some_and(|last| last.span.end == start && matches!(last.kind, Kind::Word | Kind::Quoted(_)));
        let (kind, length) = match first {
            '\'' | '"' => {
                quoted(rest, true).map_or((Kind::Symbol, 1), |(body, length)| (Kind::Text(unescape(&body)), length))
            }
            'r' | 'R' if rest[1..].starts_with(['\'', '"']) => {
                let end = rest[2..].find(&rest[1..2]);
                end.map_or((Kind::Word, 1), |end| (Kind::Text(rest[2..2 + end].to_owned()), end + 3))
            }
            '`' => quoted(rest, false).map_or((Kind::Symbol, 1), |(name, length)| (Kind::Quoted(name), length)),
            _ if !follows_name && let Some(length) = number_length(rest) => (Kind::Number, length),
            _ if is_word(first) => (Kind::Word, rest.find(|c| !is_word(c)).unwrap_or(rest.len())),
            _ => {
                let long = LONG_SYMBOLS.iter().chain(&ARROWS).find(|symbol| rest.starts_with(**symbol));
                (Kind::Symbol, long.map_or(first.len_utf8(), |symbol| symbol.len()))
            }
        };
        tokens.push(Token { kind, span: start..start + length });
        start += length;
    }
}

fn is_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

fn skip_blank(mut rest: &str) -> Result<&str> {
    loop {
        rest = rest.trim_start();
        if rest.starts_with("--") {
            rest = rest.split_once('\n').map_or("", |(_, after)| after);
        } else if rest.starts_with("/*") && !rest.starts_with("/*+") {
            let (mut depth, mut at) = (1, 2);
            while depth > 0 {
                let step = match rest.as_bytes().get(at..at + 2) {
                    Some(b"/*") => 1,
                    Some(b"*/") => -1,
                    Some(_) => 0,
                    None => return Err(Error::parse("UNCLOSED_BRACKETED_COMMENT", "A /* comment is never closed.")),
                };
                depth += step;
                at += if step == 0 { 1 } else { 2 };
            }
            rest = &rest[at..];
        } else {
            return Ok(rest);
        }
    }
}

/// The text between quotes, with doubled quotes made single, and the token's length.
fn quoted(rest: &str, escapes: bool) -> Option<(String, usize)> {
    let mut characters = rest.char_indices().peekable();
    let quote = characters.next()?.1;
    let mut body = String::new();
    loop {
        let (at, character) = characters.next()?;
        if character == quote && characters.next_if(|(_, next)| *next == quote).is_none() {
            return Some((body, at + 1));
        }
        body.push(character);
        if escapes && character == '\\' {
            body.push(characters.next()?.1);
        }
    }
}

fn unescape(mut rest: &str) -> String {
    // Two `\u` escapes may make one character, so the text is gathered as UTF-16.
    let mut units: Vec<u16> = Vec::new();
    while let Some((plain, escape)) = rest.split_once('\\') {
        units.extend(plain.encode_utf16());
        let code = |digits: Range<usize>, radix| {
            let text = escape.get(digits.clone()).filter(|text| text.chars().all(|c| c.is_digit(radix)))?;
            Some((u32::from_str_radix(text, radix).ok()?, digits.end))
        };
        let first = escape.chars().next().unwrap_or('\\');
        let numeric = match first {
            'u' => code(1..5, 16),
            'U' => code(1..9, 16),
            '0' | '1' => code(0..3, 8),
            _ => None,
        };
        let (point, length) = numeric.unwrap_or_else(|| {
            let character = match first {
                '0' => '\0',
                'b' => '\u{8}',
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                'Z' => '\u{1a}',
                other => other,
            };
            (character.into(), first.len_utf8())
        });
        // LIKE needs these two escapes kept.
        if matches!(first, '%' | '_') {
            units.push(b'\\'.into());
        }
        match char::from_u32(point) {
            Some(character) => units.extend_from_slice(character.encode_utf16(&mut [0; 2])),
            None => units.push(point as u16),
        }
        rest = escape.get(length..).unwrap_or("");
    }
    String::from_utf16_lossy(&units) + rest
}

/// `None` unless a number starts here: `1st` is a name.
fn number_length(rest: &str) -> Option<usize> {
    let bytes = rest.as_bytes();
    let digits =
        |from: usize| from + bytes[from.min(bytes.len())..].iter().take_while(|byte| byte.is_ascii_digit()).count();
    let mut end = digits(0);
    if bytes.get(end) == Some(&b'.') && (end > 0 || digits(1) > 1) {
        end = digits(end + 1);
    }
    if end == 0 {
        return None;
    }
    if matches!(bytes.get(end), Some(b'e' | b'E')) {
        let exponent = end + 1 + usize::from(matches!(bytes.get(end + 1), Some(b'+' | b'-')));
        if digits(exponent) > exponent {
            end = digits(exponent);
        }
    }
    let suffix = rest[end..].split(|c| !is_word(c)).next().unwrap_or("");
    ["", "l", "s", "y", "f", "d", "bd"]
        .iter()
        .any(|known| suffix.eq_ignore_ascii_case(known))
        .then_some(end + suffix.len())
}
