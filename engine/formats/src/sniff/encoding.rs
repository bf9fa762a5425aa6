//! Which encoding a file is in.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{EUC_KR, Encoding, UTF_8, WINDOWS_1252};
use kindling_types::Result;

use super::code::Line;
use super::{HEAD_BYTES, refusal};
use crate::Split;
use crate::lines::Lines;

pub fn detect(split: &Split, head: &[u8], line: &mut Line) -> Result<()> {
    match Encoding::for_bom(head) {
        Some((marked, _)) if marked == UTF_8 => return Ok(()),
        Some(_) => {
            line.option("encoding", if head.starts_with(&[0xff, 0xfe, 0, 0]) { "UTF-32" } else { "UTF-16" });
            // Spark cuts lines as bytes, which tears these encodings.
            line.flag("multiLine");
            return Ok(());
        }
        None if head.iter().filter(|byte| **byte == 0).count() * 10 > head.len() => {
            return Err(refusal(&line.path, "is not text, or is UTF-16 without a byte order mark. Save it as UTF-8."));
        }
        None => {}
    }
    // The first character that is not ASCII may be anywhere.
    let (mut lines, mut telling) = (Lines::of_split(split, None)?, Vec::new());
    while let Some(text) = lines.next()?.filter(|_| telling.len() < HEAD_BYTES as usize) {
        if !text.is_ascii() {
            telling.extend([text, b"\n"].concat());
        }
    }
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&telling, true);
    let name = match detector.guess(None, Utf8Detection::Allow) {
        _ if telling.is_empty() => return Ok(()),
        guess if guess == UTF_8 => return Ok(()),
        guess if guess == WINDOWS_1252 && !telling.iter().any(|byte| (0x80..0xa0).contains(byte)) => "ISO-8859-1",
        // Java's EUC-KR lacks the syllables that Windows added.
        guess if guess == EUC_KR => "MS949",
        guess => guess.name(),
    };
    line.needs_all_charsets = name != "ISO-8859-1";
    line.option("encoding", name);
    line.note(format!("The file is not UTF-8, and looks like {name}. If the text is garbled, change the encoding."));
    Ok(())
}
