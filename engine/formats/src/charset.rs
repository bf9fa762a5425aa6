//! The `encoding` option.

use std::borrow::Cow;

use encoding_rs::{EncoderResult, Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use kindling_types::{Error, Exception, Result};

use crate::options::Settings;

/// The setting that lifts Spark's short list of encodings.
pub const ALL_CHARSETS: &str = "spark.sql.legacy.javaCharsets";
const STANDARD: [&str; 7] = ["iso-8859-1", "us-ascii", "utf-16", "utf-16be", "utf-16le", "utf-32", "utf-8"];

#[derive(Clone, Copy, PartialEq)]
pub enum Charset {
    Utf8,
    /// Each byte up to this one is the character of that number.
    Direct(u8),
    /// Big-endian, unless a byte order mark says otherwise.
    Utf16,
    Utf32,
    Other(&'static Encoding),
}

impl Charset {
    pub fn of(settings: Settings) -> Result<Charset> {
        let Some(name) = settings.get("encoding").or(settings.get("charset")) else { return Ok(Charset::Utf8) };
        let lower = name.to_ascii_lowercase();
        if !STANDARD.contains(&lower.as_str()) && !settings.conf.flag(ALL_CHARSETS, false) {
            let message = format!(
                "The value of parameter(s) `charset` is invalid: expects one of the {}, but got {name}. Set {ALL_CHARSETS} to true for others.",
                STANDARD.join(", ")
            );
            return Err(Error::spark(Exception::IllegalArgument, "INVALID_PARAMETER_VALUE.CHARSET", message));
        }
        let label = match lower.as_str() {
            "utf-8" | "utf8" => return Ok(Charset::Utf8),
            "iso-8859-1" | "iso8859-1" | "iso8859_1" | "latin1" => return Ok(Charset::Direct(0xff)),
            "us-ascii" | "ascii" => return Ok(Charset::Direct(0x7f)),
            "utf-16" | "utf16" => return Ok(Charset::Utf16),
            "utf-32" | "utf32" => return Ok(Charset::Utf32),
            "cp949" | "ms949" | "x-windows-949" | "euckr" | "euc_kr" => "euc-kr",
            other => other,
        };
        let found = Encoding::for_label_no_replacement(label.as_bytes());
        found.map(Charset::Other).ok_or_else(|| Error::unsupported(format!("the encoding {name}")))
    }

    /// Bytes that stand for no character become U+FFFD.
    pub fn decode(self, bytes: &[u8]) -> Cow<'_, str> {
        match self {
            Charset::Utf8 => UTF_8.decode_without_bom_handling(bytes).0,
            Charset::Direct(_) if bytes.is_ascii() => WINDOWS_1252.decode_without_bom_handling(bytes).0,
            Charset::Direct(last) => {
                bytes.iter().map(|byte| if *byte <= last { char::from(*byte) } else { '\u{fffd}' }).collect()
            }
            Charset::Utf16 => UTF_16BE.decode(bytes).0,
            Charset::Utf32 => {
                let little = bytes.starts_with(&[0xff, 0xfe, 0, 0]);
                let read = if little { u32::from_le_bytes } else { u32::from_be_bytes };
                let chars = bytes
                    .chunks(4)
                    .map(|unit| unit.try_into().ok().and_then(|x| char::from_u32(read(x))).unwrap_or('\u{fffd}'));
                chars.skip_while(|first| *first == '\u{feff}').collect()
            }
            Charset::Other(encoding) => encoding.decode_without_bom_handling(bytes).0,
        }
    }

    /// What a file starts with.
    pub fn mark(self) -> &'static [u8] {
        if self == Charset::Utf16 { &[0xfe, 0xff] } else { &[] }
    }

    /// Characters that the encoding lacks become `?`.
    pub fn encode(self, text: &str) -> Cow<'_, [u8]> {
        match self {
            Charset::Utf8 => text.as_bytes().into(),
            Charset::Direct(last) => {
                text.chars().map(|c| u8::try_from(c).ok().filter(|x| *x <= last).unwrap_or(b'?')).collect()
            }
            Charset::Utf32 => text.chars().flat_map(|c| u32::from(c).to_be_bytes()).collect(),
            Charset::Other(encoding) if encoding == UTF_16LE => {
                text.encode_utf16().flat_map(u16::to_le_bytes).collect()
            }
            Charset::Other(encoding) if encoding != UTF_16BE => {
                let (mut encoder, mut rest) = (encoding.new_encoder(), text);
                let mut bytes = Vec::with_capacity(4 * text.len() + 8);
                loop {
                    let (result, read) = encoder.encode_from_utf8_to_vec_without_replacement(rest, &mut bytes, true);
                    rest = &rest[read..];
                    match result {
                        EncoderResult::InputEmpty => return bytes.into(),
                        EncoderResult::Unmappable(_) => bytes.push(b'?'),
                        EncoderResult::OutputFull => bytes.reserve(text.len()),
                    }
                }
            }
            Charset::Utf16 | Charset::Other(_) => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        }
    }
}
