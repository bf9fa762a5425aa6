//! CSV. Spark's dialect is not RFC 4180: a backslash escapes a quote, and a stray quote keeps the text as it was.

mod convert;
mod infer;
mod source;
mod tokens;
mod write;

pub use convert::from_csv;
pub(crate) use convert::{parse_lines, read};
pub use infer::schema_of_csv;
pub(crate) use infer::{Guesser, column_names, infer};
use kindling_types::{Error, Exception, Result};
pub(crate) use source::Source;
pub(crate) use tokens::Cells;
pub use write::CsvWriter;

use crate::charset::Charset;
use crate::options::{Settings, invalid};
use crate::scalar::{Locale, ScalarFormat};

pub(crate) struct CsvOptions {
    dialect: Dialect,
    comment: Option<u8>,
    header: bool,
    multi_line: bool,
    line_separator: Option<String>,
    charset: Charset,
    null_value: String,
    empty_value: String,
    /// The spellings of NaN and of both infinities.
    special_floats: [(String, f64); 3],
    locale: Locale,
    scalars: ScalarFormat,
}

/// How a record is cut into cells.
struct Dialect {
    delimiter: String,
    quote: Option<u8>,
    escape: Option<u8>,
    /// What escapes the escape character.
    escape_escape: Option<u8>,
    trim_start: bool,
    trim_end: bool,
    stray_quotes: StrayQuotes,
    max_columns: usize,
    max_chars: usize,
}

/// What becomes of a quoted cell with an unescaped quote inside.
#[derive(Clone, Copy, PartialEq)]
enum StrayQuotes {
    StopAtDelimiter,
    StopAtClosingQuote,
    Skip,
    Raise,
}

impl CsvOptions {
    pub(crate) fn new(settings: Settings, writing: bool) -> Result<CsvOptions> {
        settings.refuse("singleVariantColumn", &[])?;
        let special = |name, default, value| (settings.text(name, default), value);
        Ok(CsvOptions {
            dialect: Dialect::new(settings, writing)?,
            comment: character(settings, "comment", None)?,
            header: settings.flag("header", false)?,
            multi_line: settings.flag("multiLine", false)?,
            line_separator: match settings.line_separator()? {
                Some(long) if long.chars().count() > 2 => {
                    return Err(invalid("lineSep", long, "one or two characters"));
                }
                separator => separator.map(str::to_owned),
            },
            charset: Charset::of(settings)?,
            null_value: settings.text("nullValue", ""),
            empty_value: settings.text("emptyValue", if writing { "\"\"" } else { "" }),
            special_floats: [
                special("nanValue", "NaN", f64::NAN),
                special("positiveInf", "Inf", f64::INFINITY),
                special("negativeInf", "-Inf", f64::NEG_INFINITY),
            ],
            locale: Locale::of(settings)?,
            scalars: if writing { ScalarFormat::for_writing(settings)? } else { ScalarFormat::for_reading(settings)? },
        })
    }

    /// What a cell stands for, unless that is null.
    fn value<'a>(&'a self, cell: Option<&'a str>) -> Option<&'a str> {
        cell.map(|text| if text.is_empty() { &self.empty_value } else { text }).filter(|text| *text != self.null_value)
    }

    fn special_float(&self, text: &str) -> Option<f64> {
        self.special_floats.iter().find(|(spelling, _)| spelling == text).map(|(_, value)| *value)
    }

    /// Blank lines and comments hold no record.
    fn skips(&self, line: &str) -> bool {
        line.bytes().all(|byte| byte <= b' ') || line.as_bytes().first() == self.comment.as_ref()
    }
}

impl Dialect {
    fn new(settings: Settings, writing: bool) -> Result<Dialect> {
        let (quote, escape) = (character(settings, "quote", Some(b'"'))?, character(settings, "escape", Some(b'\\'))?);
        let handling = settings.text("unescapedQuoteHandling", "STOP_AT_DELIMITER");
        Ok(Dialect {
            delimiter: delimiter(settings.get("sep").or(settings.get("delimiter")).unwrap_or(","))?,
            quote,
            escape,
            escape_escape: character(settings, "charToEscapeQuoteEscaping", escape.filter(|_| escape != quote))?,
            trim_start: settings.flag("ignoreLeadingWhiteSpace", writing)?,
            trim_end: settings.flag("ignoreTrailingWhiteSpace", writing)?,
            stray_quotes: match handling.to_ascii_uppercase().as_str() {
                "STOP_AT_DELIMITER" => StrayQuotes::StopAtDelimiter,
                "STOP_AT_CLOSING_QUOTE" => StrayQuotes::StopAtClosingQuote,
                "SKIP_VALUE" => StrayQuotes::Skip,
                "RAISE_ERROR" => StrayQuotes::Raise,
                "BACK_TO_DELIMITER" => return Err(Error::unsupported("unescapedQuoteHandling = 'BACK_TO_DELIMITER'")),
                _ => return Err(invalid("unescapedQuoteHandling", &handling, "a way that Spark knows")),
            },
            max_columns: settings.number("maxColumns", 20_480)?,
            max_chars: settings.number("maxCharsPerColumn", -1i64)?.try_into().unwrap_or(usize::MAX),
        })
    }
}

/// An empty value, or NUL, turns the character off.
fn character(settings: Settings, name: &str, default: Option<u8>) -> Result<Option<u8>> {
    let Some(text) = settings.get(name) else { return Ok(default) };
    match text.as_bytes() {
        [] | [0] => Ok(None),
        [byte] => Ok(Some(*byte)),
        _ if text.chars().count() == 1 => {
            Err(Error::unsupported(format!("the option {name} = '{text}', which is not ASCII")))
        }
        _ => Err(invalid(name, text, "one character")),
    }
}

/// A delimiter may be written with escapes, such as `\t`.
fn delimiter(text: &str) -> Result<String> {
    let fail = |reason: &str| {
        let (condition, message) =
            (format!("INVALID_DELIMITER_VALUE.{reason}"), format!("Invalid value for delimiter: '{text}'."));
        Error::spark(Exception::IllegalArgument, &condition, message)
    };
    let (mut chars, mut plain) = (text.chars(), String::new());
    while let Some(next) = chars.next() {
        plain.push(match (next, (next == '\\').then(|| chars.next()).flatten()) {
            ('\\', None) => return Err(fail("SINGLE_BACKSLASH")),
            (_, None) => next,
            (_, Some('t')) => '\t',
            (_, Some('r')) => '\r',
            (_, Some('b')) => '\x08',
            (_, Some('f')) => '\x0c',
            (_, Some(same @ ('"' | '\'' | '\\'))) => same,
            _ => return Err(fail("UNSUPPORTED_SPECIAL_CHARACTER")),
        });
    }
    if plain.is_empty() { Err(fail("EMPTY_STRING")) } else { Ok(plain) }
}
