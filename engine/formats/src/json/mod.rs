//! JSON, with the leniencies that Spark's options allow.

mod convert;
mod infer;
mod parse;
mod tape;
mod write;

pub use convert::from_json;
pub(crate) use convert::{parse_lines, read};
pub(crate) use infer::infer;
pub use infer::schema_of_json;
use kindling_types::Result;
pub use parse::Syntax;
pub use tape::{Kind, Node, Tape};
pub use write::{JsonWriter, write_string};

use crate::Split;
use crate::charset::Charset;
use crate::lines::{Lines, UTF8_MARK, read_whole};
use crate::options::{Settings, invalid};
use crate::records::RecordOptions;
use crate::scalar::{Locale, ScalarFormat};

pub(crate) struct JsonOptions {
    syntax: Syntax,
    records: RecordOptions,
    scalars: ScalarFormat,
    locale: Locale,
    multi_line: bool,
    line_separator: Option<String>,
    /// `None` if the option is not set.
    charset: Option<Charset>,
    /// The one column, which then holds each whole record.
    variant_column: Option<String>,
}

impl JsonOptions {
    pub(crate) fn new(settings: Settings) -> Result<JsonOptions> {
        let name = settings.get("encoding").or(settings.get("charset"));
        let charset = name.map(|_| Charset::of(settings)).transpose()?;
        let multi_line = settings.flag("multiLine", false)?;
        if !multi_line && matches!(charset, Some(Charset::Utf16 | Charset::Utf32)) {
            return Err(invalid(
                "encoding",
                name.unwrap_or_default(),
                "one without a byte order mark unless multiLine is set",
            ));
        }
        Ok(JsonOptions {
            syntax: Syntax {
                comments: settings.flag("allowComments", false)?,
                unquoted_names: settings.flag("allowUnquotedFieldNames", false)?,
                single_quotes: settings.flag("allowSingleQuotes", true)?,
                leading_zeros: settings.flag("allowNumericLeadingZeros", false)?,
                non_numbers: settings.flag("allowNonNumericNumbers", true)?,
                any_escape: settings.flag("allowBackslashEscapingAnyCharacter", false)?,
                control_characters: settings.flag("allowUnquotedControlChars", false)?,
            },
            records: RecordOptions::new(settings)?,
            scalars: ScalarFormat::for_reading(settings)?,
            locale: Locale::of(settings)?,
            multi_line,
            line_separator: settings.line_separator()?.map(str::to_owned),
            charset,
            variant_column: settings.get("singleVariantColumn").map(str::to_owned),
        })
    }
}

/// The records of a split: its lines, or with `multiLine` the whole file.
enum Source {
    Lines(Lines, Charset),
    Whole(Option<Vec<u8>>, Option<Charset>),
}

impl Source {
    fn open(split: &Split, options: &JsonOptions) -> Result<Source> {
        if options.multi_line {
            return Ok(Source::Whole(Some(read_whole(split)?), options.charset));
        }
        let charset = options.charset.unwrap_or(Charset::Utf8);
        let separator = options.line_separator.as_ref().map(|text| charset.encode(text).into_owned());
        Ok(Source::Lines(Lines::of_split(split, separator)?, charset))
    }

    /// Gives the next record to `visit`, and tells whether there was one.
    fn next(&mut self, visit: impl FnOnce(&str) -> Result<()>) -> Result<bool> {
        let visited = match self {
            Source::Lines(lines, charset) => lines.next()?.map(|line| visit(&charset.decode(line))),
            Source::Whole(bytes, charset) => bytes.take().map(|bytes| match charset {
                Some(charset) => visit(&charset.decode(bytes.strip_prefix(UTF8_MARK).unwrap_or(&bytes))),
                None => visit(&encoding_rs::UTF_8.decode(&bytes).0),
            }),
        };
        Ok(visited.transpose()?.is_some())
    }
}
