//! `SHOW` and `DESCRIBE`.

use itertools::Itertools;
use kindling_formats::file_uri;
use kindling_resolver::{Environment, Frame, Resolver};
use kindling_sql::{PartitionSpec, Show};
use kindling_types::{Error, Field, Result, Value, quote_if_needed};

use super::store::Entry;
use super::{CATALOG, GLOBAL_TEMP, matches_pattern, not_found, rows, text_rows};
use crate::analyze::{column_definition, comment, sql_string};
use crate::context::Context;

const DESCRIPTION: &str = "col_name string not null, data_type string not null, comment string";

/// A table or view of any kind.
pub struct Listed {
    pub name: String,
    /// `None` for a session's temporary view.
    pub database: Option<String>,
    pub comment: Option<String>,
    pub kind: &'static str,
}

impl From<&Entry> for Listed {
    fn from(entry: &Entry) -> Listed {
        Listed {
            name: entry.name.clone(),
            database: Some(entry.database.clone()),
            comment: entry.table.comment.clone(),
            kind: entry.table.kind(),
        }
    }
}

fn single(name: &str, values: impl IntoIterator<Item = String>) -> Result<Frame> {
    text_rows(&[name], values.into_iter().map(|value| vec![value]).collect())
}

fn described(field: &Field) -> Vec<Value> {
    vec![(*field.name).into(), field.data_type.to_string().into(), comment(field).into()]
}

impl Context<'_> {
    pub fn sql_show(&self, show: Show, resolver: &mut Resolver) -> Result<Frame> {
        let listing = |column: &str, tables: Vec<Listed>| {
            let row = |table: Listed| {
                vec![table.database.unwrap_or_default().into(), table.name.into(), (table.kind == "TEMPORARY").into()]
            };
            rows(
                &format!("namespace string not null, {column} string not null, isTemporary boolean not null"),
                tables.into_iter().map(row).collect(),
            )
        };
        let pairs = |names: [&str; 2], pairs: Vec<(&str, String)>| {
            text_rows(&names, pairs.into_iter().map(|(key, value)| vec![key.to_owned(), value]).collect())
        };
        match show {
            Show::Catalogs => single("catalog", [CATALOG.to_owned()]),
            Show::CurrentNamespace => {
                text_rows(&["catalog", "namespace"], vec![vec![CATALOG.into(), self.current_database()]])
            }
            Show::Databases { pattern } => single(
                "namespace",
                self.catalog()?.databases.into_keys().filter(|name| matches_pattern(name, pattern.as_deref())),
            ),
            Show::Tables { database, pattern } => {
                listing("tableName", self.tables(database.as_deref(), pattern.as_deref(), false)?)
            }
            Show::Views { database, pattern } => {
                listing("viewName", self.tables(database.as_deref(), pattern.as_deref(), true)?)
            }
            Show::Functions { user, system, pattern } => {
                single("function", self.function_names(user, system, pattern.as_deref()))
            }
            Show::Columns(table) => {
                single("col_name", self.declared_fields(&table)?.iter().map(|field| field.name.to_string()))
            }
            Show::Partitions(table, spec) => self.partitions(&table, &spec),
            Show::Properties { table, key } => {
                let properties = self.entry(&table)?.ok_or_else(|| not_found(&table))?.table.properties;
                let lacking = |key: &str| format!("Table {} does not have property: {key}", table.join("."));
                let keys = key.as_ref().map_or_else(|| properties.keys().collect(), |key| vec![key]);
                pairs(
                    ["key", "value"],
                    keys.into_iter()
                        .map(|key| (key.as_str(), properties.get(key).cloned().unwrap_or_else(|| lacking(key))))
                        .collect(),
                )
            }
            Show::CreateTable(table) => single("createtab_stmt", [self.create_statement(&table)?]),
            Show::Query(query) => {
                rows(DESCRIPTION, resolver.relation(&query)?.fields().iter().map(described).collect())
            }
            Show::Table { name, extended, column: None } => self.describe_table(&name, extended),
            Show::Table { name, column: Some(column), .. } => {
                let field =
                    self.declared_fields(&name)?.into_iter().find(|field| self.conf.same_name(&field.name, &column));
                let field = field.ok_or_else(|| {
                    Error::analysis("UNRESOLVED_COLUMN.WITH_SUGGESTION", format!("There is no column `{column}`."))
                })?;
                let facts = vec![
                    ("col_name", field.name.to_string()),
                    ("data_type", field.data_type.to_string()),
                    ("comment", comment(&field).unwrap_or("NULL".into())),
                ];
                pairs(["info_name", "info_value"], facts)
            }
            Show::Database(name) => {
                let (name, database) = self.existing_database(&name)?;
                let location = file_uri(&self.database_path(&name, &database));
                let facts = vec![
                    ("Catalog Name", CATALOG.into()),
                    ("Namespace Name", name),
                    ("Comment", database.comment.unwrap_or_default()),
                    ("Location", location),
                ];
                pairs(["info_name", "info_value"], facts)
            }
            Show::Function(name) => self
                .check_function_exists(&name)
                .and_then(|()| single("function_desc", [format!("Function: {}", name.join("."))])),
        }
    }

    pub(super) fn has_function(&self, name: &[String]) -> bool {
        self.routine(name).is_some() || kindling_functions::kind(&name.join(".").to_lowercase()).is_some()
    }

    pub(super) fn check_function_exists(&self, name: &[String]) -> Result<()> {
        if self.has_function(name) {
            Ok(())
        } else {
            Err(Error::analysis("UNRESOLVED_ROUTINE", format!("There is no function `{}`.", name.join("."))))
        }
    }

    pub(super) fn function_names(&self, user: bool, system: bool, pattern: Option<&str>) -> Vec<String> {
        let names = self.session.names.borrow();
        let own = names
            .routines
            .keys()
            .filter(|_| user)
            .map(|key| if key.contains('.') { format!("{CATALOG}.{key}") } else { key.clone() });
        let built_in = kindling_functions::table().iter().filter(|_| system).map(|function| function.name.to_owned());
        own.chain(built_in)
            .filter(|name| matches_pattern(name.rsplit('.').next().unwrap_or(name), pattern))
            .sorted()
            .dedup()
            .collect()
    }

    pub(super) fn tables(
        &self,
        database: Option<&[String]>,
        pattern: Option<&str>,
        only_views: bool,
    ) -> Result<Vec<Listed>> {
        let temporary = |view: &crate::session::View, database: Option<&str>| Listed {
            name: view.name.clone(),
            database: database.map(str::to_owned),
            comment: view.comment.clone(),
            kind: "TEMPORARY",
        };
        let mut tables = if database.is_some_and(|name| name.join(".").eq_ignore_ascii_case(GLOBAL_TEMP)) {
            self.shared
                .global_views
                .borrow()
                .values()
                .map(|view| temporary(view, Some(GLOBAL_TEMP)))
                .sorted_by_key(|view| view.name.clone())
                .collect_vec()
        } else {
            let (key, database) = self.existing_database(database.unwrap_or(&[self.current_database()]))?;
            database
                .tables
                .iter()
                .map(|(name, table)| Listed::from(&self.entry_in((&key, &database), name, table.clone())))
                .collect()
        };
        tables.extend(self.session.names.borrow().views.values().map(|view| temporary(view, None)));
        tables.retain(|table| {
            matches_pattern(&table.name, pattern) && (!only_views || matches!(table.kind, "VIEW" | "TEMPORARY"))
        });
        Ok(tables)
    }

    pub(super) fn partitions(&self, name: &[String], spec: &PartitionSpec) -> Result<Frame> {
        let entry = self.stored_table(name)?;
        if entry.table.partition_columns.is_empty() {
            return Err(Error::analysis(
                "INVALID_PARTITION_OPERATION.PARTITION_SCHEMA_IS_EMPTY",
                format!("The table `{}` has no partitions.", entry.name),
            ));
        }
        let (plan, prefix) = (self.open(name)?.plan, self.partition_path(&entry, spec)?);
        let files = crate::analyze::scans(&plan).flat_map(|scan| &scan.relation.files);
        let folders = files.filter_map(|file| {
            Some(file.info.path.strip_prefix(&entry.path)?.trim_start_matches('/').rsplit_once('/')?.0)
        });
        single(
            "partition",
            folders
                .filter(|folder| prefix.is_empty() || format!("{folder}/").starts_with(&format!("{prefix}/")))
                .sorted()
                .dedup()
                .map(str::to_owned),
        )
    }

    fn describe_table(&self, name: &[String], extended: bool) -> Result<Frame> {
        let fields = self.declared_fields(name)?;
        let mut lines = fields.iter().map(described).collect_vec();
        let line = |first: &str, second: &str, third: &str| vec![Value::from(first), second.into(), third.into()];
        let Some(entry) = self.entry(name)?.filter(|_| self.temporary_view(name).is_none()) else {
            return rows(DESCRIPTION, lines);
        };
        let table = &entry.table;
        if !table.partition_columns.is_empty() {
            lines.extend([line("# Partition Information", "", ""), line("# col_name", "data_type", "comment")]);
            lines.extend(fields[fields.len() - table.partition_columns.len()..].iter().map(described));
        }
        if extended {
            let is_table = table.view.is_none();
            let properties = table.properties.iter().map(|(key, value)| format!("{key}={value}")).join(", ");
            let facts = [
                ("Catalog", Some(CATALOG.to_owned())),
                ("Database", Some(entry.database.clone())),
                ("Table", Some(entry.name.clone())),
                ("Type", Some(table.kind().to_owned())),
                ("Provider", is_table.then(|| table.provider.clone())),
                ("Comment", table.comment.clone()),
                ("View Text", table.view.as_ref().map(|(text, _)| text.clone())),
                ("Table Properties", (!properties.is_empty()).then(|| format!("[{properties}]"))),
                ("Location", is_table.then(|| file_uri(&entry.path))),
            ];
            lines.extend([line("", "", ""), line("# Detailed Table Information", "", "")]);
            lines.extend(facts.into_iter().filter_map(|(fact, value)| Some(line(fact, &value?, ""))));
        }
        if !table.defaults.is_empty() {
            lines.extend([line("", "", ""), line("# Column Default Values", "", "")]);
            lines.extend(fields.iter().filter_map(|field| {
                Some(line(&field.name, &field.data_type.to_string(), table.defaults.get(&*field.name)?))
            }));
        }
        rows(DESCRIPTION, lines)
    }

    pub(super) fn create_statement(&self, name: &[String]) -> Result<String> {
        let entry = self.entry(name)?.ok_or_else(|| not_found(name))?;
        let (table, fields) = (&entry.table, entry.table.fields()?);
        if let Some((text, _)) = &table.view {
            let columns = fields.iter().map(|field| quote_if_needed(&field.name)).join(",\n  ");
            return Ok(format!(
                "CREATE VIEW {}.{} (\n  {columns})\nWITH SCHEMA COMPENSATION\nAS {text}\n",
                entry.database, entry.name
            ));
        }
        let column = |field: &Field| {
            column_definition(field)
                + &table.defaults.get(&*field.name).map(|sql| format!(" DEFAULT {sql}")).unwrap_or_default()
        };
        let listed = |title: &str, pairs: &kindling_sql::Properties| {
            (!pairs.is_empty()).then(|| {
                format!(
                    "{title} (\n  {})",
                    pairs
                        .iter()
                        .map(|(key, value)| format!("{} = {}", sql_string(key), sql_string(value)))
                        .join(",\n  ")
                )
            })
        };
        let clauses = [
            Some(format!(
                "CREATE TABLE {} (\n  {})\nUSING {}",
                entry.full_name().join("."),
                fields.iter().map(column).join(",\n  "),
                table.provider
            )),
            listed("OPTIONS", &table.options),
            (!table.partition_columns.is_empty()).then(|| {
                format!(
                    "PARTITIONED BY ({})",
                    table.partition_columns.iter().map(|name| quote_if_needed(name)).join(", ")
                )
            }),
            table.comment.as_ref().map(|comment| format!("COMMENT {}", sql_string(comment))),
            table.location.as_ref().map(|_| format!("LOCATION {}", sql_string(&file_uri(&entry.path)))),
            listed("TBLPROPERTIES", &table.properties),
        ];
        Ok(clauses.into_iter().flatten().map(|clause| clause + "\n").collect())
    }
}
