//! Creating, altering and dropping tables.

use itertools::Itertools;
use kindling_connect::write_operation::SaveMode;
use kindling_resolver::{Frame, Resolver, Source, lower_case};
use kindling_sql::{Change, ColumnDefinition, CreateTable, PartitionSpec, ViewScope};
use kindling_types::{DataType, Error, Exception, Field, Result};

use super::store::{Entry, Table};
use super::{Insertion, already_exists, not_found, refused};
use crate::context::Context;
use crate::jobs::{Responses, Step};
use crate::write::Replace;

/// Names become folders, so they are kept to what is safe in a path.
pub fn check_name(name: &str) -> Result<()> {
    if !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
        return Ok(());
    }
    Err(Error::analysis(
        "INVALID_SCHEMA_OR_RELATION_NAME",
        format!("`{name}` may hold only letters, digits and underscores."),
    ))
}

fn plain_columns(fields: Vec<Field>) -> Vec<ColumnDefinition> {
    fields.into_iter().map(|field| ColumnDefinition { field, default: None }).collect()
}

impl Context<'_> {
    pub(super) fn remove_if_there(&self, path: &str) -> Result<()> {
        if self.files().info(path)?.is_some() { self.files().remove(path) } else { Ok(()) }
    }

    pub(super) fn new_entry(&self, name: &[String], table: Table) -> Result<Entry> {
        let (database, name) = self.qualify(name)?;
        check_name(&name)?;
        let (key, database) = self.existing_database(&[database])?;
        Ok(self.entry_in((&key, &database), &name, table))
    }

    /// Checks a definition, and puts its partition columns last.
    fn define(&self, mut definition: CreateTable) -> Result<Entry> {
        let mut options = lower_case(&definition.options);
        let location = definition.location.or(options.remove("path"));
        let format = self.format(definition.provider.as_deref())?;
        if let (true, Some(path)) = (definition.columns.is_empty(), &location) {
            let source =
                Source { format, paths: vec![path.clone()], options: options.clone(), schema: None, plan_id: None };
            let found = self.discover(&source, None)?;
            definition.partition_columns =
                found.partition_columns.iter().map(|column| column.name.to_string()).collect();
            definition.columns = plain_columns(found.columns());
        }
        let CreateTable { name, partition_columns, comment, properties, provider, columns, .. } = definition;
        let provider = provider.unwrap_or_else(|| format.name().to_lowercase());
        let mut entry = self.new_entry(
            &name,
            Table { provider, options, location, partition_columns, comment, properties, ..Default::default() },
        )?;
        self.set_columns(&mut entry, columns)?;
        Ok(entry)
    }

    fn set_columns(&self, entry: &mut Entry, columns: Vec<ColumnDefinition>) -> Result<()> {
        if columns.is_empty() {
            return Err(Error::analysis(
                "UNABLE_TO_INFER_SCHEMA",
                "A table needs columns, a query or a location to read them from.",
            ));
        }
        let fields = columns
            .iter()
            .map(|column| Field {
                nullable: true,
                data_type: column.field.data_type.as_nullable(),
                ..column.field.clone()
            })
            .collect_vec();
        let mut target = entry.target()?;
        // A table's options serve its reader too, and the writer refuses those that it does not know.
        target.options.clear();
        let positions = self.check_target(
            &fields
                .iter()
                .map(|field| Field { data_type: field.data_type.without_char(), ..field.clone() })
                .collect_vec(),
            &target,
        )?;
        entry.table.partition_columns = positions.iter().map(|at| fields[*at].name.to_string()).collect();
        let order = (0..fields.len()).filter(|at| !positions.contains(at)).chain(positions.iter().copied());
        entry.table.schema = DataType::structure(order.map(|at| fields[at].clone())).to_json();
        entry
            .table
            .defaults
            .extend(columns.into_iter().filter_map(|column| Some((column.field.name.to_string(), column.default?))));
        Ok(())
    }

    pub fn sql_create_table(&self, mut definition: CreateTable, resolver: &mut Resolver) -> Result<Step> {
        if definition.replace {
            return Err(refused(&definition.name, "REPLACE TABLE"));
        }
        if let Some(query) = definition.query.take() {
            if !definition.columns.is_empty() {
                return Err(Error::parse(
                    "_LEGACY_ERROR_TEMP_0035",
                    "CREATE TABLE … AS SELECT takes its columns from the query.",
                ));
            }
            let mode = if definition.if_missing { SaveMode::Ignore } else { SaveMode::ErrorIfExists };
            return self.create_from(definition, resolver.relation(&query)?, mode, |context| context.sql_done());
        }
        if let Some(model) = definition.like.take() {
            definition.columns = plain_columns(self.declared_fields(&model)?);
            if let Some(model) = self.entry(&model)?.filter(|entry| entry.table.view.is_none()) {
                definition.provider.get_or_insert(model.table.provider);
                definition.partition_columns = model.table.partition_columns;
            }
        }
        self.create_table(definition)?;
        Ok(Step::Done(self.sql_done()?))
    }

    pub(super) fn create_table(&self, definition: CreateTable) -> Result<()> {
        if self.entry(&definition.name)?.is_some() {
            return if definition.if_missing { Ok(()) } else { Err(already_exists(&definition.name)) };
        }
        let entry = self.define(definition)?;
        self.check_location_is_free(&entry)?;
        self.save_entry(&entry)
    }

    fn check_location_is_free(&self, entry: &Entry) -> Result<()> {
        if entry.table.location.is_none()
            && self.files().info(&entry.path)?.is_some()
            && !self.files().list(&entry.path)?.is_empty()
        {
            let message =
                format!("The table `{}` cannot be made, because {} already holds files.", entry.name, entry.path);
            return Err(Error::spark(Exception::Runtime, "LOCATION_ALREADY_EXISTS", message));
        }
        Ok(())
    }

    pub fn save_as_table(&self, definition: CreateTable, input: Frame, mode: SaveMode) -> Result<Step> {
        self.create_from(definition, input, mode, |_| Ok(vec![]))
    }

    fn create_from(
        &self,
        mut definition: CreateTable,
        input: Frame,
        mode: SaveMode,
        then: fn(&Context) -> Result<Responses>,
    ) -> Result<Step> {
        let (name, earlier) = (definition.name.clone(), self.entry(&definition.name)?);
        match (&earlier, mode) {
            (None, _) | (_, SaveMode::Overwrite) => {}
            (_, SaveMode::Ignore) => return Ok(Step::Done(then(self)?)),
            (Some(entry), SaveMode::Append) => {
                self.check_append(&definition, &input, entry)?;
                return self.insert(&entry.full_name(), input, Insertion { by_name: true, ..Default::default() }, then);
            }
            _ => return Err(already_exists(&name)),
        }
        definition.columns = plain_columns(input.fields());
        let entry = self.define(definition)?;
        match &earlier {
            Some(earlier) if crate::cache::reads(&input.plan, &earlier.path) => {
                return Err(super::inserts::overwrites_own_input(earlier));
            }
            Some(_) => {}
            None => self.check_location_is_free(&entry)?,
        }
        let replace = if mode == SaveMode::Overwrite { Replace::Folder(String::new()) } else { Replace::Nothing };
        self.store(input, entry.target()?, replace, move |context| {
            context.drop_caches(|cache| cache.reads(&entry.path));
            context.save_entry(&entry)?;
            then(context)
        })
    }

    fn check_append(&self, definition: &CreateTable, input: &Frame, entry: &Entry) -> Result<()> {
        let lower = |names: &[String]| names.iter().map(|name| name.to_lowercase()).collect_vec();
        let (condition, difference) = if self.format(definition.provider.as_deref())? != entry.target()?.format {
            ("_LEGACY_ERROR_TEMP_1160", format!("is stored as {}", entry.table.provider))
        } else if input.columns.len() != entry.table.fields()?.len() {
            ("_LEGACY_ERROR_TEMP_1161", format!("has {} columns", entry.table.fields()?.len()))
        } else if lower(&definition.partition_columns) != lower(&entry.table.partition_columns) {
            ("_LEGACY_ERROR_TEMP_1163", format!("is partitioned by [{}]", entry.table.partition_columns.join(", ")))
        } else {
            return Ok(());
        };
        Err(Error::analysis(
            condition,
            format!("This write does not match the table `{}`, which {difference}.", entry.name),
        ))
    }

    pub fn drop_table(&self, name: &[String], only_views: bool, if_exists: bool) -> Result<()> {
        if self.drop_temporary_view(name) {
            return Ok(());
        }
        let Some(entry) = self.entry(name)? else { return if if_exists { Ok(()) } else { Err(not_found(name)) } };
        if only_views && entry.table.view.is_none() {
            return Err(Error::analysis(
                "WRONG_COMMAND_FOR_OBJECT_TYPE",
                format!("`{}` is a table: use DROP TABLE.", entry.name),
            ));
        }
        self.drop_caches(|cache| cache.reads(&entry.path));
        self.forget_entry(&entry)?;
        if entry.table.kind() == "MANAGED" { self.remove_if_there(&entry.path) } else { Ok(()) }
    }

    pub fn truncate(&self, name: &[String], partition: &PartitionSpec) -> Result<()> {
        let entry = self.stored_table(name)?;
        if entry.table.location.is_some() {
            return Err(Error::analysis(
                "_LEGACY_ERROR_TEMP_1266",
                format!("`{}` is an external table, which cannot be truncated.", entry.name),
            ));
        }
        self.remove_if_there(
            format!("{}/{}", entry.path, self.partition_path(&entry, partition)?).trim_end_matches('/'),
        )?;
        self.files().make_folder(&entry.path)?;
        self.refresh_caches(&entry.path)
    }

    pub fn alter(&self, name: &[String], change: Change) -> Result<()> {
        if let (Some(view), Change::Rename(new)) = (self.temporary_view(name), &change) {
            self.create_temporary_view(new, ViewScope::Temporary, false, view.comment, view.body)?;
            self.drop_temporary_view(name);
            return Ok(());
        }
        let mut entry = self.entry(name)?.ok_or_else(|| not_found(name))?;
        let mut columns = plain_columns(entry.table.fields()?);
        match change {
            Change::Refused(operation) => return Err(refused(name, operation)),
            Change::SetProperties(properties) => entry.table.properties.extend(properties),
            Change::UnsetProperties(keys) => entry.table.properties.retain(|key, _| !keys.contains(key)),
            Change::AddColumns(added) if added.iter().any(|column| column.default.is_some()) => {
                return Err(Error::unsupported("adding a column with a DEFAULT"));
            }
            Change::AddColumns(added) => self.set_columns(&mut entry, [columns, added].concat())?,
            Change::CommentColumn(column, comment) => {
                let found = columns.iter_mut().find(|known| self.conf.same_name(&known.field.name, &column));
                let found = found.ok_or_else(|| {
                    Error::analysis("UNRESOLVED_COLUMN.WITH_SUGGESTION", format!("There is no column `{column}`."))
                })?;
                found.field.metadata = Some(serde_json::json!({"comment": comment}).to_string().into());
                self.set_columns(&mut entry, columns)?;
            }
            Change::DropPartitions { partitions, if_exists } => {
                let folders = partitions
                    .iter()
                    .map(|spec| Ok(format!("{}/{}", entry.path, self.partition_path(&entry, spec)?)))
                    .collect::<Result<Vec<_>>>()?;
                for (folder, spec) in folders.iter().zip(&partitions) {
                    if spec.is_empty() || !if_exists && self.files().info(folder)?.is_none() {
                        return Err(Error::analysis(
                            "PARTITIONS_NOT_FOUND",
                            format!("There is no partition at {folder}."),
                        ));
                    }
                }
                folders.iter().try_for_each(|folder| self.remove_if_there(folder))?;
            }
            Change::Rename(new) => {
                let new = if new.len() == 1 { vec![entry.database.clone(), new[0].clone()] } else { new };
                if self.entry(&new)?.is_some() {
                    return Err(already_exists(&new));
                }
                let renamed = self.new_entry(&new, entry.table.clone())?;
                self.check_location_is_free(&renamed)?;
                if renamed.path != entry.path && self.files().info(&entry.path)?.is_some() {
                    self.files().rename(&entry.path, &renamed.path)?;
                }
                self.forget_entry(&entry)?;
                entry = renamed;
            }
        }
        self.save_entry(&entry)?;
        self.refresh_caches(&entry.path)
    }

    /// A table's columns as they were declared, with `char` and `varchar`.
    pub(super) fn declared_fields(&self, name: &[String]) -> Result<Vec<Field>> {
        match self.entry(name)?.filter(|_| self.temporary_view(name).is_none()) {
            Some(entry) => entry.table.fields(),
            None => Ok(self.open(name)?.fields()),
        }
    }
}
