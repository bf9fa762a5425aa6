//! From a file as someone saved it to the PySpark that reads it as a clean table.
//!
//! The file is examined with the reader that will run, so the line cannot disagree with what was seen. Whatever had
//! to be guessed, or was left alone, is told in a note.

mod cells;
mod code;
mod encoding;
mod layout;
mod table;

use std::io::Read;

use itertools::Itertools;
use kindling_types::{Error, Exception, FileSystem, Result, SqlConf};
use serde::Serialize;

use self::code::Line;
use crate::charset::{ALL_CHARSETS, Charset};
use crate::codec::{Codec, damaged};
use crate::json::{Kind, Syntax, Tape};
use crate::lines::{Lines, read_whole};
use crate::listing::{absolute_path, leaves, name_of};
use crate::options::Settings;
use crate::{DataFile, Format, Split, parquet, xml};

const HEAD_BYTES: u64 = 1 << 20;

#[derive(Debug, Serialize)]
pub struct ReadLine {
    /// Statements to run first, each with its line end.
    pub setup: String,
    /// One expression.
    pub code: String,
    pub notes: Vec<String>,
}

/// A folder is judged by its largest file.
pub fn read_line(files: &dyn FileSystem, path: &str) -> Result<ReadLine> {
    let root = files.info(&absolute_path(files, path))?.ok_or_else(|| refusal(path, "does not exist."))?;
    let Some(info) = leaves(files, &root)?.into_iter().max_by_key(|leaf| leaf.size) else {
        return Err(refusal(
            path,
            "has nothing that Spark reads. Spark skips names that start with _ or a dot; rename the file.",
        ));
    };
    let file = DataFile { content: files.open(&info.path)?, info, partition_values: vec![] };
    let (split, mut head) = (file.split(0, file.info.size), Vec::new());
    let opened = Codec::of_path(&file.info.path).open(&file.content, 0)?.take(HEAD_BYTES).read_to_end(&mut head);
    opened.map_err(|error| {
        refusal(path, &format!("is damaged, or is not compressed as its name says: {}", damaged(error)))
    })?;
    let mut conf = SqlConf::default();
    conf.changed.insert(ALL_CHARSETS.into(), "true".into());
    let mut line = Line::new(path, conf);
    if head.starts_with(b"PAR1") {
        parquet::infer(&[file], line.settings())?;
        return Ok(line.finish(Format::Parquet));
    }
    check_is_text(path, &head)?;
    encoding::detect(&split, &head, &mut line)?;
    let text = Charset::of(line.settings())?.decode(&head).into_owned();
    let (text, name) = (text.trim_start_matches('\u{feff}'), name_of(&file.info.path).to_lowercase());
    if text.trim().is_empty() {
        return Err(refusal(path, "is empty."));
    }
    if name.contains(".json") || starts_like_json(text) {
        examine_json(&split, text, &mut line)?;
        return Ok(line.finish(Format::Json));
    }
    if name.contains(".xml") || text.starts_with("<?xml") {
        examine_xml(&split, &mut line)?;
        return Ok(line.finish(Format::Xml));
    }
    let is_named_table = name.contains(".csv") || name.contains(".tsv");
    match layout::detect(text, is_named_table, &mut line)? {
        Some(layout) => table::examine(&split, &layout, root.is_folder, &mut line).map(|()| line.finish(Format::Csv)),
        None if line.options.contains_key("encoding") => {
            Err(refusal(path, "is plain text that is not UTF-8. Save it as UTF-8."))
        }
        None => Ok(line.finish(Format::Text)),
    }
}

fn refusal(path: &str, problem: &str) -> Error {
    Error::spark(Exception::IllegalArgument, "", format!("{path} {problem}"))
}

fn check_is_text(path: &str, head: &[u8]) -> Result<()> {
    let problem = match head {
        [0x1f, 0x8b, ..] => "is compressed with gzip. Spark knows that only by the name; make it end in .gz.",
        [b'P', b'K', 3, 4, ..] => {
            "is an Excel workbook or a ZIP archive. Save the sheet as CSV, or unpack the archive."
        }
        [0xd0, 0xcf, 0x11, 0xe0, ..] => "is an old Excel workbook. Save the sheet as CSV.",
        [b'%', b'P', b'D', b'F', ..] | [0x89, b'P', b'N', b'G', ..] | [0xff, 0xd8, 0xff, ..] => {
            "is a document or a picture, not a table."
        }
        _ => return Ok(()),
    };
    Err(refusal(path, problem))
}

fn starts_like_json(text: &str) -> bool {
    let mut marks = text.chars().filter(|c| !c.is_whitespace());
    matches!((marks.next(), marks.next()), (Some('{'), Some('"')) | (Some('['), Some('{')))
}

/// The rows are the element that first repeats under one parent, or else the root.
fn examine_xml(split: &Split, line: &mut Line) -> Result<()> {
    let bytes = read_whole(split)?;
    let text = Charset::of(line.settings())?.decode(&bytes);
    let document = xml::parse(&text)?;
    let mut parents = document.descendants().filter(|node| node.is_element());
    let repeated = parents.find_map(|parent| {
        parent.children().filter(|child| child.is_element()).map(xml::written_name).duplicates().next()
    });
    let tag = repeated.unwrap_or_else(|| xml::written_name(document.root_element()));
    line.option("rowTag", tag);
    line.note(format!("Each <{tag}> is read as a row. For another element, change rowTag."));
    Ok(())
}

/// The file has a record on each line, unless its first value is longer than a line.
fn examine_json(split: &Split, head: &str, line: &mut Line) -> Result<()> {
    let (mut tape, charset) = (Tape::default(), Charset::of(Settings { options: &line.options, conf: &line.conf })?);
    let lenient = Syntax { comments: true, single_quotes: true, non_numbers: true, ..Syntax::default() };
    let strict = Syntax { comments: false, ..lenient };
    let head_lines = || head.split(['\n', '\r']).filter(|text| !text.is_empty());
    let first = head_lines().find(|text| !Tape::is_blank(text, lenient)).unwrap_or_default();
    let starts_record = |text: &str| text.trim_start().starts_with('{') && text.trim_end().ends_with('}');
    let by_lines = tape.parse(first, lenient).is_some()
        || (first.len() > 2 && head_lines().skip(1).take(5).any(starts_record) && first.starts_with('{'));
    if !by_lines || charset == Charset::Utf16 {
        line.flag("multiLine");
        let bytes = read_whole(split)?;
        let text = charset.decode(&bytes);
        let text = text.trim_start_matches('\u{feff}');
        if tape.parse(text, strict).is_none() {
            line.flag("allowComments");
        }
        return match tape.parse(text, lenient) {
            Some(value) if !Tape::is_blank(value.rest(), lenient) => Err(refusal(
                &line.path,
                "has several JSON values, and Spark would read only the first. Save it as UTF-8, with one value on each line.",
            )),
            Some(value)
                if value.kind() == Kind::Object
                    || (value.kind() == Kind::Array && value.items().all(|x| x.kind() == Kind::Object)) =>
            {
                Ok(())
            }
            Some(_) => Err(refusal(&line.path, "is JSON, but is neither an object nor a list of objects.")),
            None => {
                let reason = serde_json::from_str::<serde::de::IgnoredAny>(text).err().map(|error| error.to_string());
                Err(refusal(
                    &line.path,
                    &format!("is not valid JSON: {}.", reason.unwrap_or_else(|| "it is nested too deeply".into())),
                ))
            }
        };
    }
    let (mut lines, mut number, mut malformed) = (Lines::of_split(split, None)?, 0, Vec::new());
    while let Some(bytes) = lines.next()? {
        let text = charset.decode(bytes);
        let mut fits = |syntax| {
            Tape::is_blank(&text, syntax)
                || tape.parse(&text, syntax).is_some_and(|x| matches!(x.kind(), Kind::Object | Kind::Array))
        };
        number += 1;
        match fits(strict) {
            true => {}
            false if fits(lenient) => line.flag("allowComments"),
            false => malformed.push(number),
        }
    }
    if let Some(first) = malformed.first() {
        line.note(format!(
            "{} of {number} lines are not JSON objects, starting at line {first}. Their text goes to _corrupt_record.",
            malformed.len()
        ));
    }
    Ok(())
}
