//! From paths to a relation: its files, its partitions and its schema.

use arrow::array::StringArray;
use kindling_types::time::Pattern;
use kindling_types::{DataType, Error, Exception, Field, FileInfo, FileSystem, Result, SqlConf};

use crate::listing::{self, absolute_path, folder_of, name_of};
use crate::options::Settings;
use crate::partition::{self, Partitioning};
use crate::records::{Corpus, RecordOptions};
use crate::{DataFile, FileRelation, Format, Options, csv, json, parquet, scalar, splits, text, xml};

const LARGEST_FILE: u64 = 2000 << 20;

pub fn discover(
    files: &dyn FileSystem,
    format: Format,
    paths: &[String],
    options: Options,
    schema: Option<&[Field]>,
    conf: &SqlConf,
) -> Result<FileRelation> {
    let settings = Settings { options: &options, conf };
    let paths: Vec<_> = paths.iter().map(|path| absolute_path(files, path)).collect();
    let declared = schema.unwrap_or_default();
    let (found, partition_columns) = find_files(files, &paths, declared, settings)?;
    let mut relation =
        FileRelation { format, options: options.clone(), paths, data_columns: vec![], partition_columns, files: found };
    let columns = match schema {
        Some(schema) => {
            let is_partition =
                |field: &Field| relation.partition_columns.iter().any(|x| conf.same_name(&x.name, &field.name));
            schema.iter().filter(|field| !is_partition(field)).cloned().collect()
        }
        None => infer_files(&relation, settings)?,
    };
    format.check_columns(&columns, conf)?;
    match format {
        Format::Csv => csv::CsvOptions::new(settings, false).and(RecordOptions::new(settings)?.check(&columns))?,
        Format::Json => json::JsonOptions::new(settings).and(RecordOptions::new(settings)?.check(&columns))?,
        Format::Parquet => parquet::check_options(settings)?,
        Format::Text => text::check_columns(&columns)?,
        Format::Xml => xml::XmlOptions::for_files(settings).and(RecordOptions::new(settings)?.check(&columns))?,
    }
    let nullable = |field: Field| Field { data_type: field.data_type.as_nullable(), nullable: true, ..field };
    relation.data_columns = columns.into_iter().map(nullable).collect();
    Ok(relation)
}

/// The schema of records that are given as strings, as in `spark.read.json(df)`.
pub fn infer(format: Format, options: &Options, records: &StringArray, conf: &SqlConf) -> Result<Vec<Field>> {
    infer_records(format, &Corpus::Strings(records), Settings { options, conf })
}

fn infer_records(format: Format, corpus: &Corpus, settings: Settings) -> Result<Vec<Field>> {
    match format {
        Format::Csv => csv::infer(corpus, settings),
        Format::Json => json::infer(corpus, settings),
        Format::Xml => xml::infer(corpus, settings),
        other => Err(Error::unsupported(format!("reading {other} from a DataFrame of strings"))),
    }
}

fn infer_files(relation: &FileRelation, settings: Settings) -> Result<Vec<Field>> {
    let inferred = match relation.format {
        Format::Text => Some(vec![Field::new("value", DataType::String, true)]),
        Format::Parquet => parquet::infer(&relation.files, settings)?,
        _ if relation.files.is_empty() => None,

        format => Some(infer_records(format, &Corpus::Files(splits(relation, settings.conf)), settings)?),
    };
    inferred.ok_or_else(|| {
        let message = format!("Unable to infer schema for {}. It must be specified manually.", relation.format);
        Error::analysis("UNABLE_TO_INFER_SCHEMA", message)
    })
}

fn find_files(
    files: &dyn FileSystem,
    paths: &[String],
    declared: &[Field],
    settings: Settings,
) -> Result<(Vec<DataFile>, Vec<Field>)> {
    let (mut roots, mut leaves) = (Vec::new(), Vec::new());
    for path in paths {
        roots.extend(listing::expand(files, path)?);
    }
    for root in &roots {
        leaves.extend(
            listing::leaves(files, root)?
                .into_iter()
                .map(|leaf| (leaf == *root || folder_of(&leaf.path) == root.path, leaf)),
        );
    }
    let (direct, leaves): (Vec<bool>, Vec<FileInfo>) = leaves.into_iter().unzip();
    let recursive = settings.flag("recursiveFileLookup", false)?;
    let base = settings.get("basePath").map(|base| absolute_path(files, base));
    let bases = match &base {
        Some(base) => vec![checked_base(base, &roots)?],
        None => roots.iter().map(|root| if root.is_folder { &root.path } else { folder_of(&root.path) }).collect(),
    };
    let partitioning =
        if recursive { Partitioning::default() } else { partition::infer(&leaves, &bases, declared, settings)? };
    let wanted = file_filter(settings)?;
    let mut found = Vec::new();
    for (info, direct) in leaves.into_iter().zip(direct).filter(|(info, _)| wanted(info)) {
        let partition_values = match partitioning.values.get(folder_of(&info.path)) {
            Some(values) => values.clone(),
            None if partitioning.columns.is_empty() && (direct || recursive) => vec![],
            None => continue,
        };
        if info.size > LARGEST_FILE {
            return Err(Error::Limit(format!(
                "{} is larger than 2,000 MB, the most for one file. Split it.",
                info.path
            )));
        }
        found.push(DataFile { content: files.open(&info.path)?, info, partition_values });
    }
    Ok((found, partitioning.columns))
}

fn checked_base<'a>(base: &'a str, roots: &[FileInfo]) -> Result<&'a str> {
    match roots.iter().find(|root| !root.path.starts_with(base)) {
        Some(root) => Err(Error::spark(
            Exception::IllegalArgument,
            "",
            format!("Wrong basePath {base} for the root path: file:{}", root.path),
        )),
        None => Ok(base),
    }
}

fn file_filter(settings: Settings) -> Result<impl Fn(&FileInfo) -> bool> {
    let names = settings.get("pathGlobFilter").map(listing::glob).transpose()?;
    let millis = |option: &str, default: i64| -> Result<i64> {
        let Some(text) = settings.get(option) else { return Ok(default) };
        let (zone, parsed) = (scalar::zone(settings)?, Pattern::for_parsing("yyyy-MM-dd'T'HH:mm:ss")?.parse(text));
        parsed.ok().and_then(|parsed| parsed.instant(zone)).map(|micros| micros / 1000).ok_or_else(|| {
            let message = format!("The option {option} must be written as YYYY-MM-DDTHH:mm:ss, but is {text}.");
            Error::analysis("_LEGACY_ERROR_TEMP_1294", message)
        })
    };
    let (after, before) = (millis("modifiedAfter", i64::MIN)?, millis("modifiedBefore", i64::MAX)?);
    Ok(move |info: &FileInfo| {
        after < info.modified
            && info.modified < before
            && names.as_ref().is_none_or(|glob| glob.is_match(name_of(&info.path)))
    })
}
