//! Folders named `column=value`.

use std::collections::HashMap;
use std::fmt::Write;

use itertools::Itertools;
use kindling_types::time::{Pattern, Zone};
use kindling_types::{DataType, Error, Exception, Field, FileInfo, Result, SqlConf, Value, number};

use crate::ColumnBuilder;
use crate::listing::{folder_of, name_of};
use crate::options::Settings;
use crate::scalar::{self, ScalarFormat};

const NULL_FOLDER: &str = "__HIVE_DEFAULT_PARTITION__";

/// The relative folder, such as `year=2024/city=New York`, of rows with these values.
pub fn partition_folder(columns: &[Field], values: &[Value], conf: &SqlConf) -> Result<String> {
    let format = ScalarFormat::plain(Zone::of(conf)?);
    let part = |(column, value): (&Field, &Value)| {
        let (array, mut text) = (value.to_array(&column.data_type)?, String::new());
        match (value, &column.data_type) {
            (Value::Null, _) => {}
            (Value::Decimal(unscaled), DataType::Decimal(_, scale)) => {
                number::write_decimal(&mut text, *unscaled, *scale)
            }
            (_, data_type) => format.printer(&array, data_type)?(&mut text, 0)?,
        }
        Ok(format!("{}={}", escape(&column.name), if text.is_empty() { NULL_FOLDER.into() } else { escape(&text) }))
    };
    Ok(columns.iter().zip(values).map(part).collect::<Result<Vec<_>>>()?.join("/"))
}

#[derive(Default)]
pub struct Partitioning {
    pub columns: Vec<Field>,
    /// By folder.
    pub values: HashMap<String, Vec<Value>>,
}

/// Reads the folders between each file and one of `bases`. A column in `declared` has the type given there.
pub fn infer(files: &[FileInfo], bases: &[&str], declared: &[Field], settings: Settings) -> Result<Partitioning> {
    let conf = settings.conf;
    let folders = files.iter().map(|file| folder_of(&file.path)).dedup();
    let (found, plain): (Vec<_>, Vec<_>) =
        folders.map(|folder| Folder::parse(folder, bases)).partition(|x| !x.parts.is_empty());
    let Some(first) = found.first() else { return Ok(Partitioning::default()) };
    let roots: Vec<_> = found.iter().chain(&plain).map(|folder| folder.root).unique().collect();
    if roots.len() > 1
        && !settings.flag_or_conf(
            "ignoreInvalidPartitionPaths",
            "spark.sql.files.ignoreInvalidPartitionPaths",
            false,
        )?
    {
        let message = format!(
            "Conflicting directory structures detected: {}. To read partitions of one table, set the option basePath to its root.",
            roots.join(", ")
        );
        return Err(Error::spark(Exception::Runtime, "CONFLICTING_DIRECTORY_STRUCTURES", message));
    }
    if let Some(other) = found.iter().find(|folder| folder.names() != first.names()) {
        let message = format!("Conflicting partition column names detected in {} and {}.", first.path, other.path);
        return Err(Error::spark(Exception::Runtime, "CONFLICTING_PARTITION_COLUMN_NAMES", message));
    }
    let format = ScalarFormat::plain(scalar::zone(settings)?);
    let guesses = conf.flag("spark.sql.sources.partitionColumnTypeInference.enabled", true);
    let mut partitioning = Partitioning::default();
    for (index, (name, _)) in first.parts.iter().enumerate() {
        let texts = || found.iter().map(|folder| folder.parts[index].1.as_str());
        let column = match declared.iter().find(|field| conf.same_name(&field.name, name)) {
            Some(field) => Field { nullable: true, ..field.clone() },
            None if guesses => Field::new(name.as_str(), texts().map(guess_type).fold(DataType::Null, widen), true),
            None => Field::new(name.as_str(), DataType::String, true),
        };
        let mut builder = ColumnBuilder::new(&column.data_type);
        for text in texts() {
            if text == NULL_FOLDER {
                builder.push_null();
            } else if format.parse(text, &column.data_type, &mut builder).is_none() {
                let message = format!(
                    "Failed to cast value '{text}' to data type \"{}\" for partition column `{name}`.",
                    column.data_type.sql()
                );
                return Err(Error::spark(Exception::Runtime, "INVALID_PARTITION_VALUE", message));
            }
        }
        let values = builder.finish()?;
        for (row, folder) in found.iter().enumerate() {
            let slots = partitioning.values.entry(folder.path.to_owned()).or_default();
            slots.truncate(index);
            slots.push(Value::at(&values, row));
        }
        partitioning.columns.push(column);
    }
    Ok(partitioning)
}

struct Folder<'a> {
    path: &'a str,
    /// Where the partition folders begin.
    root: &'a str,
    parts: Vec<(String, String)>,
}

impl<'a> Folder<'a> {
    fn parse(path: &'a str, bases: &[&str]) -> Folder<'a> {
        let (mut parts, mut root) = (Vec::new(), path);
        while !root.is_empty() && !bases.contains(&root) {
            match name_of(root).split_once('=') {
                Some((name, value)) => parts.insert(0, (unescape(name), unescape(value))),
                None if parts.is_empty() => {}
                None => break,
            }
            root = folder_of(root);
        }
        Folder { path, root: if parts.is_empty() { path } else { root }, parts }
    }

    fn names(&self) -> Vec<String> {
        self.parts.iter().map(|(name, _)| name.to_lowercase()).collect()
    }
}

fn guess_type(text: &str) -> DataType {
    let fits = |pattern| Pattern::for_parsing(pattern).is_ok_and(|pattern| pattern.parse(text).is_ok());
    match scalar::guess_number(text) {
        Some(number) => number,
        None if text == NULL_FOLDER => DataType::Null,
        None if fits("yyyy-MM-dd") => DataType::Date,
        None if fits("yyyy-MM-dd HH:mm:ss[.S]") => DataType::Timestamp,
        None => DataType::String,
    }
}

/// A double cannot hold every long or decimal, so such a mixture stays text.
fn widen(a: DataType, b: DataType) -> DataType {
    match (&a, &b) {
        (DataType::Double, DataType::Long | DataType::Decimal(..))
        | (DataType::Long | DataType::Decimal(..), DataType::Double) => DataType::String,
        _ => scalar::widen(a, b),
    }
}

fn escape(text: &str) -> String {
    text.chars().fold(String::new(), |mut escaped, c| {
        if c.is_ascii_control() || "\"#%'*/:=?\\{[]^".contains(c) {
            _ = write!(escaped, "%{:02X}", u32::from(c));
        } else {
            escaped.push(c);
        }
        escaped
    })
}

fn unescape(text: &str) -> String {
    let mut pieces = text.split('%');
    let mut plain = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        match piece.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok()) {
            Some(code) => _ = write!(plain, "{}{}", char::from(code), &piece[2..]),
            None => _ = write!(plain, "%{piece}"),
        }
    }
    plain
}
