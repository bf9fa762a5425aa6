//! Translates Java's regular expressions to the syntax of `fancy_regex`.

use std::fmt::Write;

const LINE_ENDS: &str = r"\n\r\x{85}\x{2028}\x{2029}";

#[derive(Clone, Copy, Default)]
struct Flags {
    ignore_case: bool,
    unicode_case: bool,
    unicode_classes: bool,
    multiline: bool,
    dot_all: bool,
    unix_lines: bool,
    comments: bool,
}

struct Translator<'a> {
    rest: &'a str,
    out: String,
    flags: Flags,
    /// The flags to go back to at the end of each open group.
    outer: Vec<Flags>,
    /// How many character classes are open.
    classes: usize,
    groups: u32,
    one_line: bool,
}

/// Anchors need look-around to be Java's, which is slow. With `one_line`, they hold only for text without line ends.
pub(super) fn translate(pattern: &str, one_line: bool) -> Result<String, String> {
    let (out, flags, outer) = (String::new(), Flags::default(), Vec::new());
    let mut translator = Translator { rest: pattern, out, flags, outer, classes: 0, groups: 0, one_line };
    while let Some(character) = translator.next() {
        translator.step(character)?;
    }
    Ok(translator.out)
}

pub(super) fn is_line_end(character: char) -> bool {
    matches!(character, '\n' | '\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

impl<'a> Translator<'a> {
    fn next(&mut self) -> Option<char> {
        let character = self.rest.chars().next()?;
        self.rest = &self.rest[character.len_utf8()..];
        Some(character)
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    /// Takes what comes before `end`, and `end` itself.
    fn until(&mut self, end: &str) -> Option<&'a str> {
        let (taken, rest) = self.rest.split_once(end)?;
        self.rest = rest;
        Some(taken)
    }

    fn until_or_all(&mut self, end: &str) -> &'a str {
        self.until(end).unwrap_or_else(|| std::mem::take(&mut self.rest))
    }

    fn line_ends(&self) -> &'static str {
        if self.flags.unix_lines { r"\n" } else { LINE_ENDS }
    }

    fn step(&mut self, character: char) -> Result<(), String> {
        match character {
            '\\' => return self.escape(),
            '#' if self.flags.comments => drop(self.until_or_all("\n")),
            _ if self.flags.comments && character.is_ascii_whitespace() => {}
            '[' => {
                self.classes += 1;
                let opening = if self.eat("^") { "[^" } else { "[" };
                self.out.push_str(opening);
                if self.eat("]") {
                    self.literal(']');
                }
            }
            ']' if self.classes > 0 => {
                self.classes -= 1;
                self.out.push(']');
            }
            '&' if self.classes > 0 && self.eat("&") => self.out.push_str("&&"),
            '-' if self.classes > 0
                && !self.out.ends_with(['[', ']', '^', '-'])
                && !self.rest.starts_with([']', '[']) =>
            {
                self.out.push('-')
            }
            _ if self.classes > 0 => self.literal(character),
            '(' => return self.group(),
            ')' => {
                self.flags = self.outer.pop().ok_or("Unmatched closing ')'")?;
                self.out.push(')');
            }
            '{' => {
                let is_count = |x: &&str| {
                    x.starts_with(|x: char| x.is_ascii_digit()) && x.chars().all(|x| x.is_ascii_digit() || x == ',')
                };
                let count = self.until("}").filter(is_count).ok_or("Illegal repetition")?;
                self.out.extend(["{", count, "}"]);
            }
            '.' if self.flags.dot_all => self.out.push_str("(?s:.)"),
            '.' => self.out.extend(["[^", self.line_ends(), "]"]),
            '^' if self.flags.multiline => {
                let _ = write!(self.out, r"(?:(?:\A|(?<=[{}]))(?!\z|(?<=\r)\n))", self.line_ends());
            }
            '$' => self.line_end(self.flags.multiline),
            '^' | '*' | '+' | '?' | '|' => self.out.push(character),
            _ => self.literal(character),
        }
        Ok(())
    }

    fn line_end(&mut self, multiline: bool) {
        let ends = self.line_ends();
        let _ = match (self.one_line, multiline) {
            (true, _) => write!(self.out, r"\z"),
            (false, true) => write!(self.out, r"(?:(?=[{ends}]|\z)(?!(?<=\r)\n))"),
            (false, false) => write!(self.out, r"(?:(?=(?:\r\n|[{ends}])?\z)(?!(?<=\r)\n))"),
        };
    }

    fn literal(&mut self, character: char) {
        // Unless it is told otherwise, Java ignores the case of ASCII letters alone.
        let keeps_case =
            self.flags.ignore_case && !self.flags.unicode_case && !character.is_ascii() && self.classes == 0;
        let _ = match character {
            _ if keeps_case => write!(self.out, "(?-i:{character})"),
            _ if character.is_alphanumeric() => write!(self.out, "{character}"),
            _ => write!(self.out, r"\x{{{:x}}}", u32::from(character)),
        };
    }

    fn group(&mut self) -> Result<(), String> {
        let outer = self.flags;
        if !self.eat("?") {
            self.groups += 1;
            self.out.push('(');
        } else if let Some(kind) = [":", "=", "!", ">", "<=", "<!"].into_iter().find(|kind| self.eat(kind)) {
            self.out.extend(["(?", kind]);
        } else if self.eat("<") {
            let is_name =
                |name: &&str| name.starts_with(char::is_alphabetic) && name.chars().all(|x| x.is_ascii_alphanumeric());
            let name = self.until(">").filter(is_name).ok_or("A group's name must be Latin letters and digits")?;
            self.groups += 1;
            self.out.extend(["(?<", name, ">"]);
        } else {
            let end = self.read_flags()?;
            self.out.push_str(if self.flags.ignore_case { "(?i" } else { "(?-i" });
            self.out.push(end);
            if end == ')' {
                return Ok(());
            }
        }
        self.outer.push(outer);
        Ok(())
    }

    /// Gives the character that ends the flags.
    fn read_flags(&mut self) -> Result<char, String> {
        let mut on = true;
        loop {
            match self.next() {
                Some(end @ (')' | ':')) => return Ok(end),
                Some('-') => on = false,
                Some('i') => self.flags.ignore_case = on,
                Some('u') => self.flags.unicode_case = on,
                Some('U') => (self.flags.unicode_classes, self.flags.unicode_case) = (on, on),
                Some('m') => self.flags.multiline = on,
                Some('s') => self.flags.dot_all = on,
                Some('d') => self.flags.unix_lines = on,
                Some('x') => self.flags.comments = on,
                _ => return Err("Unknown inline modifier".into()),
            }
        }
    }

    fn escape(&mut self) -> Result<(), String> {
        let character = self.next().ok_or("The pattern ends with a backslash")?;
        let members = match character.to_ascii_lowercase() {
            'd' | 's' | 'w' if self.flags.unicode_classes => format!(r"\{}", character.to_ascii_lowercase()),
            'd' => "0-9".into(),
            's' => r"\x20\t-\r".into(),
            'w' => "a-zA-Z0-9_".into(),
            'h' => r"\t\x{180e}\p{Zs}".into(),
            'v' => r"\n-\r\x{85}\x{2028}\x{2029}".into(),
            'p' => {
                let name =
                    if self.eat("{") { self.until("}").map(str::to_owned) } else { self.next().map(String::from) };
                property(&name.ok_or("Unclosed character family")?)
            }
            _ => return self.single_escape(character),
        };
        self.out.extend([if character.is_uppercase() { "[^" } else { "[" }, &members, "]"]);
        Ok(())
    }

    fn single_escape(&mut self, character: char) -> Result<(), String> {
        let code = match character {
            'Q' => {
                self.until_or_all(r"\E").chars().for_each(|quoted| self.literal(quoted));
                return Ok(());
            }
            't' => Some(9),
            'n' => Some(10),
            'f' => Some(12),
            'r' => Some(13),
            'a' => Some(7),
            'e' => Some(27),
            'c' => self.next().map(|control| u32::from(control) ^ 64),
            '0' => {
                let most = if self.rest.starts_with(['0', '1', '2', '3']) { 3 } else { 2 };
                self.digits(self.rest.chars().take(most).take_while(|digit| digit.is_digit(8)).count(), 8)
            }
            'x' if self.eat("{") => self.until("}").and_then(|digits| u32::from_str_radix(digits, 16).ok()),
            'x' => self.digits(2, 16),
            'u' => match self.digits(4, 16) {
                Some(high @ 0xd800..0xdc00) if self.eat(r"\u") => {
                    self.digits(4, 16).map(|low| 0x10000 + ((high & 0x3ff) << 10 | low & 0x3ff))
                }
                unit => unit,
            },
            _ if !character.is_ascii_alphanumeric() => Some(character.into()),
            _ if self.classes == 0 => return self.assertion(character),
            _ => None,
        };
        self.literal(code.and_then(char::from_u32).ok_or("Illegal escape sequence")?);
        Ok(())
    }

    fn digits(&mut self, count: usize, radix: u32) -> Option<u32> {
        let (digits, rest) = self.rest.split_at_checked(count)?;
        self.rest = rest;
        u32::from_str_radix(digits, radix).ok()
    }

    /// Anchors and references to groups.
    fn assertion(&mut self, character: char) -> Result<(), String> {
        match character {
            'A' | 'z' | 'b' | 'B' | 'G' => self.out.extend(['\\', character]),
            'Z' => self.line_end(false),
            'R' => self.out.push_str(r"(?:\r\n|[\n-\r\x{85}\x{2028}\x{2029}])"),
            'k' if self.eat("<") => {
                let name = self.until(">").ok_or("Unclosed group name")?;
                self.out.extend([r"\k<", name, ">"]);
            }
            '1'..='9' => {
                let mut group = u32::from(character) - u32::from('0');
                while let Some(digit) =
                    self.rest.chars().next().and_then(|x| x.to_digit(10)).filter(|x| group * 10 + x <= self.groups)
                {
                    group = group * 10 + digit;
                    self.next();
                }
                // A reference to a group that does not exist never matches.
                let _ =
                    if group > self.groups { write!(self.out, r"[^\s\S]") } else { write!(self.out, r"(?:\{group})") };
            }
            _ => return Err("Illegal escape sequence".into()),
        }
        Ok(())
    }
}

/// The members of `\p{name}`.
fn property(name: &str) -> String {
    let members = match name {
        "Lower" => "a-z",
        "Upper" => "A-Z",
        "ASCII" | "InBasicLatin" | "InBasic_Latin" => r"\x00-\x7f",
        "Alpha" => "a-zA-Z",
        "Digit" => "0-9",
        "Alnum" => "a-zA-Z0-9",
        "Punct" => r"\x21-\x2f\x3a-\x40\x5b-\x60\x7b-\x7e",
        "Graph" => r"\x21-\x7e",
        "Print" => r"\x20-\x7e",
        "Blank" => r"\x20\t",
        "Cntrl" => r"\x00-\x1f\x7f",
        "XDigit" => "0-9a-fA-F",
        "Space" => r"\x20\t-\r",
        "InCombiningDiacriticalMarks" => r"\x{300}-\x{36f}",
        "InHangulSyllables" | "InHangul_Syllables" => r"\x{ac00}-\x{d7af}",
        "InCJKUnifiedIdeographs" | "InCJK_Unified_Ideographs" => r"\x{4e00}-\x{9fff}",
        "InHiragana" => r"\x{3040}-\x{309f}",
        "InKatakana" => r"\x{30a0}-\x{30ff}",
        "InGreek" => r"\x{370}-\x{3ff}",
        "InCyrillic" => r"\x{400}-\x{4ff}",
        "javaLowerCase" => r"\p{Lowercase}",
        "javaUpperCase" => r"\p{Uppercase}",
        "javaLetter" => r"\p{L}",
        "javaDigit" | "IsDigit" => r"\p{Nd}",
        "javaLetterOrDigit" => r"\p{L}\p{Nd}",
        "javaWhitespace" => r"\t-\r\x1c-\x1f[\p{Z}&&[^\x{a0}\x{2007}\x{202f}]]",
        _ => return format!(r"\p{{{}}}", name.strip_prefix("Is").unwrap_or(name)),
    };
    members.to_owned()
}
