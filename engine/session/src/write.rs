//! Writing files. Tasks return whole files, so nothing on disk changes unless the job succeeds.

use std::sync::Arc;

use bytes::Bytes;
use itertools::Itertools;
use kindling_connect::write_operation::save_table::TableSaveMethod;
use kindling_connect::write_operation::{SaveMode, SaveType};
use kindling_connect::{WriteOperation, WriteOperationV2, expression::ExprType, required, write_operation_v2};
use kindling_formats::{Format, Options, absolute_path, check_write, file_uri};
use kindling_plan::{Operator, Plan, Write};
use kindling_resolver::{Frame, lower_case};
use kindling_sql::{CreateTable, parse_name};
use kindling_types::{Blob, Error, Result};

use crate::catalog::Insertion;
use crate::context::Context;
use crate::jobs::{Responses, Step};

/// Where and how rows are stored.
#[derive(Clone)]
pub struct Target {
    pub format: Format,
    pub options: Options,
    pub path: String,
    pub partition_columns: Vec<String>,
}

/// Which of the files that are already there go.
#[derive(Clone, PartialEq)]
pub enum Replace {
    Nothing,
    /// Those in this folder of the target; an empty name means all.
    Folder(String),
    /// Those in the partitions that get new rows.
    WrittenPartitions,
}

impl Context<'_> {
    pub fn write(&self, write: &WriteOperation) -> Result<Step> {
        if write.bucket_by.is_some() || !write.sort_column_names.is_empty() || !write.clustering_columns.is_empty() {
            return Err(Error::unsupported("bucketBy, sortBy and clusterBy"));
        }
        let (input, mode, mut options) =
            (self.resolve(required(&write.input)?)?, write.mode(), lower_case(&write.options));
        let provider = write.source.clone().filter(|source| !source.is_empty());
        if provider.as_deref().is_some_and(|source| source.eq_ignore_ascii_case("noop")) {
            let discard = Write { format: Format::Parquet, options, path: String::new(), partition_columns: vec![] };
            return Ok(Step::run(
                "write",
                Plan::new(Operator::Write(Box::new(discard)), vec![input.plan], []),
                |_, _| Ok(vec![]),
            ));
        }
        let location = options.remove("path");
        let path = match &write.save_type {
            Some(SaveType::Table(table)) if table.save_method() == TableSaveMethod::InsertInto => {
                if !write.partitioning_columns.is_empty() {
                    return Err(Error::analysis(
                        "_LEGACY_ERROR_TEMP_1309",
                        "insertInto cannot be used with partitionBy: the table has its own.",
                    ));
                }
                let insertion = Insertion {
                    overwrite: mode == SaveMode::Overwrite,
                    dynamic: self.overwrites_dynamically(&options),
                    ..Default::default()
                };
                return self.insert(&parse_name(&table.table_name)?, input, insertion, |_| Ok(vec![]));
            }
            Some(SaveType::Table(table)) => {
                let (name, partition_columns) = (parse_name(&table.table_name)?, write.partitioning_columns.clone());
                return self.save_as_table(
                    CreateTable { name, provider, options, location, partition_columns, ..Default::default() },
                    input,
                    mode,
                );
            }
            Some(SaveType::Path(path)) => path.clone(),
            None => location.ok_or_else(|| {
                Error::spark(
                    kindling_types::Exception::IllegalArgument,
                    "",
                    "Expected exactly one path to be specified, but got: ",
                )
            })?,
        };
        if path.is_empty() {
            return Err(Error::spark(
                kindling_types::Exception::IllegalArgument,
                "",
                "Can not create a Path from an empty string",
            ));
        }
        let (format, path) = (self.format(provider.as_deref())?, absolute_path(self.files(), &path));
        if !path.starts_with('/') {
            return Err(Error::unsupported(format!("writing to {path}; write to a local path and download it")));
        }
        let replace = match mode {
            SaveMode::Overwrite if self.overwrites_dynamically(&options) && !write.partitioning_columns.is_empty() => {
                Replace::WrittenPartitions
            }
            SaveMode::Overwrite => Replace::Folder(String::new()),
            _ if mode == SaveMode::Append || self.files().info(&path)?.is_none() => Replace::Nothing,
            SaveMode::Ignore => return Ok(Step::Done(vec![])),
            _ => {
                return Err(Error::analysis(
                    "PATH_ALREADY_EXISTS",
                    format!("{} already exists. Use mode(\"overwrite\") to replace it.", file_uri(&path)),
                ));
            }
        };
        if replace == Replace::Folder(String::new()) && crate::cache::reads(&self.with_caches(&input.plan)?, &path) {
            return Err(Error::analysis(
                "UNSUPPORTED_OVERWRITE.PATH",
                format!("{} cannot be overwritten while it is being read.", file_uri(&path)),
            ));
        }
        self.store(
            input,
            Target { format, options, path, partition_columns: write.partitioning_columns.clone() },
            replace,
            |_| Ok(vec![]),
        )
    }

    /// `df.writeTo`. For tables of files, Spark allows only creating.
    pub fn write_to(&self, write: &WriteOperationV2) -> Result<Step> {
        let (input, name) = (self.resolve(required(&write.input)?)?, parse_name(&write.table_name)?);
        match write.mode() {
            write_operation_v2::Mode::Create => {}
            write_operation_v2::Mode::Replace | write_operation_v2::Mode::CreateOrReplace => {
                return Err(crate::catalog::refused(&name, "REPLACE TABLE AS SELECT"));
            }
            _ => {
                return self.open(&name).and(Err(Error::analysis(
                    "_LEGACY_ERROR_TEMP_1019",
                    "writeTo cannot change a table of files; use write.insertInto.",
                )));
            }
        }
        let column = |partition: &kindling_connect::Expression| match &partition.expr_type {
            Some(ExprType::UnresolvedAttribute(name)) => {
                Ok(kindling_types::parse_identifier(&name.unparsed_identifier)?.join("."))
            }
            _ => Err(Error::unsupported("partitioning by a transform")),
        };
        let table = CreateTable {
            name,
            provider: write.provider.clone(),
            options: lower_case(&write.options),
            properties: write.table_properties.clone().into_iter().collect(),
            partition_columns: write.partitioning_columns.iter().map(column).collect::<Result<_>>()?,
            ..Default::default()
        };
        self.save_as_table(table, input, SaveMode::ErrorIfExists)
    }

    pub fn format(&self, provider: Option<&str>) -> Result<Format> {
        Format::parse(provider.or(self.conf.get("spark.sql.sources.default")).unwrap_or("parquet"))
    }

    pub fn overwrites_dynamically(&self, options: &Options) -> bool {
        let mode = options
            .get("partitionoverwritemode")
            .map(String::as_str)
            .or(self.conf.get("spark.sql.sources.partitionOverwriteMode"));
        mode.is_some_and(|mode| mode.eq_ignore_ascii_case("dynamic"))
    }

    /// The positions of the partition columns, once they and the data columns are known to be fit for the target.
    pub fn check_target(&self, fields: &[kindling_types::Field], target: &Target) -> Result<Vec<usize>> {
        let folded = |name: &str| if self.conf.case_sensitive { name.to_owned() } else { name.to_lowercase() };
        let names = fields.iter().map(|field| folded(&field.name));
        if let Some(name) =
            names.duplicates().chain(target.partition_columns.iter().map(|name| folded(name)).duplicates()).next()
        {
            return Err(Error::analysis(
                "COLUMN_ALREADY_EXISTS",
                format!("The column `{name}` appears twice. Rename one of them."),
            ));
        }
        let position = |name: &String| match fields.iter().position(|field| self.conf.same_name(&field.name, name)) {
            Some(at) if fields[at].data_type.is_nested() => Err(Error::analysis(
                "INVALID_PARTITION_COLUMN_DATA_TYPE",
                format!("Files cannot be partitioned by {}.", fields[at].data_type.sql()),
            )),
            found => found.ok_or_else(|| {
                Error::analysis("_LEGACY_ERROR_TEMP_1155", format!("There is no column `{name}` to partition by."))
            }),
        };
        let positions = target.partition_columns.iter().map(position).collect::<Result<Vec<_>>>()?;
        if !positions.is_empty() && positions.len() == fields.len() {
            return Err(Error::analysis(
                "ALL_PARTITION_COLUMNS_NOT_ALLOWED",
                "At least one column must not be a partition column.",
            ));
        }
        let data = fields
            .iter()
            .enumerate()
            .filter(|(at, _)| !positions.contains(at))
            .map(|(_, field)| field.clone())
            .collect_vec();
        check_write(target.format, &target.options, &data, &self.conf)?;
        Ok(positions)
    }

    pub fn store(
        &self,
        input: Frame,
        target: Target,
        replace: Replace,
        then: impl FnOnce(&Context) -> Result<Responses> + 'static,
    ) -> Result<Step> {
        let partition_columns = self.check_target(&input.fields(), &target)?;
        let Target { format, options, path, .. } = target;
        let write = Write { format, options, path: path.clone(), partition_columns };
        Ok(Step::run(
            "write",
            Plan::new(Operator::Write(Box::new(write)), vec![input.plan], []),
            move |context, output| {
                context.commit(&path, output.files, &replace)?;
                context.refresh_caches(&path)?;
                then(context)
            },
        ))
    }

    /// New files go in before old ones go out, so a failure part of the way leaves the old data whole.
    fn commit(&self, root: &str, mut made: Vec<(String, Blob)>, replace: &Replace) -> Result<()> {
        let files = self.files();
        let folder_of =
            |name: &str| name.rsplit_once('/').map_or(root.to_owned(), |(folder, _)| format!("{root}/{folder}"));
        let cleared = match replace {
            Replace::Nothing => vec![],
            Replace::Folder(folder) => {
                vec![if folder.is_empty() { root.to_owned() } else { format!("{root}/{folder}") }]
            }
            Replace::WrittenPartitions => made.iter().map(|(name, _)| folder_of(name)).unique().collect(),
        };
        if files.info(root)?.is_some_and(|info| !info.is_folder) {
            if cleared.is_empty() {
                return Err(Error::analysis(
                    "PATH_ALREADY_EXISTS",
                    format!("{} is a file, and Spark writes a folder.", file_uri(root)),
                ));
            }
            files.remove(root)?;
        }
        made.push(("_SUCCESS".into(), Arc::new(Bytes::new())));
        let mut written = Vec::new();
        for (name, content) in made {
            let path = format!("{root}/{name}");
            if let Err(error) = files.make_folder(&folder_of(&name)).and_then(|()| files.write(&path, content)) {
                return written.iter().try_for_each(|path: &String| files.remove(path)).and(Err(error));
            }
            written.push(path);
        }
        let kept = written
            .iter()
            .flat_map(|path| path.match_indices('/').map(|(at, _)| &path[..at]).chain([path.as_str()]))
            .collect();
        cleared.iter().try_for_each(|folder| self.sweep(folder, &kept))
    }

    fn sweep(&self, folder: &str, kept: &std::collections::HashSet<&str>) -> Result<()> {
        if self.files().info(folder)?.is_none() {
            return Ok(());
        }
        for entry in self.files().list(folder)? {
            match (kept.contains(entry.path.as_str()), entry.is_folder) {
                (false, _) => self.files().remove(&entry.path)?,
                (true, true) => self.sweep(&entry.path, kept)?,
                (true, false) => {}
            }
        }
        Ok(())
    }
}
