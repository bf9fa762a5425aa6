//! `spark.catalog`. The client reads each answer's columns by position.

use std::collections::HashMap;

use kindling_connect::catalog::CatType;
use kindling_formats::{absolute_path, file_uri};
use kindling_resolver::{Environment, Frame, Resolver, struct_fields};
use kindling_sql::{ColumnDefinition, CreateTable, Show, Statement, parse_name};
use kindling_types::{Error, Exception, Result, Value};

use super::listings::Listed;
use super::store::Database;
use super::{CATALOG, GLOBAL_TEMP, matches_pattern, not_found, rows};
use crate::analyze::comment;
use crate::context::Context;
use crate::nothing;

const DATABASES: &str = "name string, catalog string, description string, locationUri string";
const TABLES: &str =
    "name string, catalog string, namespace array<string>, description string, tableType string, isTemporary boolean";
const FUNCTIONS: &str =
    "name string, catalog string, namespace array<string>, description string, className string, isTemporary boolean";
const COLUMNS: &str = "name string, description string, dataType string, nullable boolean, isPartition boolean, isBucket boolean, isCluster boolean";

fn flag(value: bool) -> Result<Frame> {
    rows("value boolean", vec![vec![value.into()]])
}

fn text(value: &str) -> Result<Frame> {
    rows("value string", vec![vec![value.into()]])
}

fn full_name(name: &str, database: &Option<String>) -> Result<Vec<String>> {
    match database {
        Some(database) => Ok(vec![database.clone(), name.to_owned()]),
        None => parse_name(name),
    }
}

fn table_row(table: Listed) -> Vec<Value> {
    let is_temporary = table.kind == "TEMPORARY";
    let namespace: Vec<Value> = table.database.into_iter().map(Value::from).collect();
    vec![
        table.name.into(),
        (!is_temporary).then_some(CATALOG).into(),
        namespace.into(),
        table.comment.into(),
        table.kind.into(),
        is_temporary.into(),
    ]
}

fn function_row(name: &str) -> Vec<Value> {
    let parts: Vec<_> = name.split('.').collect();
    match parts[..] {
        [_, database, name] => vec![
            name.into(),
            CATALOG.into(),
            vec![Value::from(database)].into(),
            Value::Null,
            "sqlFunction.".into(),
            false.into(),
        ],
        _ => vec![name.into(), Value::Null, Value::Null, Value::Null, Value::Null, true.into()],
    }
}

impl Context<'_> {
    pub fn catalog_call(&self, call: &CatType, plan_id: Option<i64>) -> Result<Frame> {
        let change = |statement| self.change(statement, &mut Resolver::new(self)).and_then(|()| nothing());
        let database_row = |(name, database): (String, Database)| {
            let location = file_uri(&self.database_path(&name, &database));
            vec![name.into(), CATALOG.into(), database.comment.unwrap_or_default().into(), location.into()]
        };
        let listing = |database: &Option<String>, pattern: &Option<String>, only_views| {
            let database = database.as_deref().map(parse_name).transpose()?;
            rows(
                TABLES,
                self.tables(database.as_deref(), pattern.as_deref(), only_views)?.into_iter().map(table_row).collect(),
            )
        };
        match call {
            CatType::CurrentCatalog(_) => text(CATALOG),
            CatType::SetCurrentCatalog(x) if x.catalog_name.eq_ignore_ascii_case(CATALOG) => nothing(),
            CatType::SetCurrentCatalog(x) => Err(Error::spark(
                Exception::Spark,
                "CATALOG_NOT_FOUND",
                format!("There is no catalog `{}`.", x.catalog_name),
            )),
            CatType::ListCatalogs(x) => {
                let found = matches_pattern(CATALOG, x.pattern.as_deref()).then(|| vec![CATALOG.into(), Value::Null]);
                rows("name string, description string", found.into_iter().collect())
            }
            CatType::CurrentDatabase(_) => text(&self.current_database()),
            CatType::SetCurrentDatabase(x) => change(Statement::Use(parse_name(&x.db_name)?)),
            CatType::ListDatabases(x) => rows(
                DATABASES,
                self.catalog()?
                    .databases
                    .into_iter()
                    .filter(|(name, _)| matches_pattern(name, x.pattern.as_deref()))
                    .map(database_row)
                    .collect(),
            ),
            CatType::GetDatabase(x) => {
                rows(DATABASES, vec![database_row(self.existing_database(&parse_name(&x.db_name)?)?)])
            }
            CatType::DatabaseExists(x) => flag(self.existing_database(&parse_name(&x.db_name)?).is_ok()),
            CatType::CreateDatabase(x) => self
                .create_database(
                    &parse_name(&x.db_name)?,
                    x.if_not_exists,
                    None,
                    None,
                    x.properties.clone().into_iter().collect(),
                )
                .and_then(|()| nothing()),
            CatType::DropDatabase(x) => {
                self.drop_database(&parse_name(&x.db_name)?, x.if_exists, x.cascade).and_then(|()| nothing())
            }
            CatType::ListTables(x) => listing(&x.db_name, &x.pattern, false),
            CatType::ListViews(x) => listing(&x.db_name, &x.pattern, true),
            CatType::GetTable(x) => {
                let name = full_name(&x.table_name, &x.db_name)?;
                rows(TABLES, vec![table_row(self.listed(&name)?.ok_or_else(|| not_found(&name))?)])
            }
            CatType::TableExists(x) => flag(self.listed(&full_name(&x.table_name, &x.db_name)?)?.is_some()),
            CatType::ListColumns(x) => self.columns(&full_name(&x.table_name, &x.db_name)?),
            CatType::ListPartitions(x) => self.partitions(&parse_name(&x.table_name)?, &vec![]),
            CatType::GetTableProperties(x) => self
                .sql_show(Show::Properties { table: parse_name(&x.table_name)?, key: None }, &mut Resolver::new(self)),
            CatType::GetCreateTableString(x) => text(&self.create_statement(&parse_name(&x.table_name)?)?),
            CatType::ListFunctions(x) => rows(
                FUNCTIONS,
                self.function_names(true, true, x.pattern.as_deref()).iter().map(|name| function_row(name)).collect(),
            ),
            CatType::FunctionExists(x) => flag(self.has_function(&full_name(&x.function_name, &x.db_name)?)),
            CatType::GetFunction(x) => {
                let name = full_name(&x.function_name, &x.db_name)?;
                self.check_function_exists(&name)?;
                let own = self.function_names(true, true, name.last().map(String::as_str));
                rows(FUNCTIONS, own.iter().take(1).map(|name| function_row(name)).collect())
            }
            CatType::CreateTable(x) => {
                let table = CreateTable {
                    comment: x.description.clone().filter(|text| !text.is_empty()),
                    ..definition(&x.table_name, &x.path, &x.source, &x.schema, &x.options)?
                };
                self.create_once(table, plan_id)
            }
            CatType::CreateExternalTable(x) => {
                self.create_once(definition(&x.table_name, &x.path, &x.source, &x.schema, &x.options)?, plan_id)
            }
            CatType::DropTable(x) => {
                self.drop_table(&parse_name(&x.table_name)?, false, x.if_exists).and_then(|()| nothing())
            }
            CatType::DropView(x) => {
                self.drop_table(&parse_name(&x.view_name)?, true, x.if_exists).and_then(|()| nothing())
            }
            CatType::DropTempView(x) => flag(self.drop_temporary_view(std::slice::from_ref(&x.view_name))),
            CatType::DropGlobalTempView(x) => {
                flag(self.drop_temporary_view(&[GLOBAL_TEMP.into(), x.view_name.clone()]))
            }
            CatType::TruncateTable(x) => {
                change(Statement::Truncate { table: parse_name(&x.table_name)?, partition: vec![] })
            }
            CatType::IsCached(x) => flag(self.storage_level(&self.open(&parse_name(&x.table_name)?)?.plan).is_some()),
            CatType::CacheTable(x) => {
                self.persist(&self.open(&parse_name(&x.table_name)?)?.plan, x.storage_level);
                nothing()
            }
            CatType::UncacheTable(x) => {
                change(Statement::Uncache { table: parse_name(&x.table_name)?, if_exists: false })
            }
            CatType::ClearCache(_) => change(Statement::ClearCache),
            CatType::RefreshTable(x) => change(Statement::Refresh(parse_name(&x.table_name)?)),
            CatType::RecoverPartitions(x) => change(Statement::Refresh(parse_name(&x.table_name)?)),
            CatType::AnalyzeTable(x) => change(Statement::Refresh(parse_name(&x.table_name)?)),
            CatType::RefreshByPath(x) => {
                self.refresh_caches(&absolute_path(self.files(), &x.path)).and_then(|()| nothing())
            }
        }
    }

    fn listed(&self, name: &[String]) -> Result<Option<Listed>> {
        Ok(match self.temporary_view(name) {
            Some(view) => Some(Listed {
                name: view.name,
                database: (name.len() > 1).then(|| GLOBAL_TEMP.into()),
                comment: view.comment,
                kind: "TEMPORARY",
            }),
            None => self.entry(name)?.as_ref().map(Listed::from),
        })
    }

    fn columns(&self, name: &[String]) -> Result<Frame> {
        let partitions = self.entry(name)?.map(|entry| entry.table.partition_columns).unwrap_or_default();
        let row = |field: &kindling_types::Field| {
            let (name, data_type) = (field.name.to_string(), field.data_type.without_char().to_string());
            let is_partition = partitions.contains(&name);
            vec![
                name.into(),
                comment(field).into(),
                data_type.into(),
                field.nullable.into(),
                is_partition.into(),
                false.into(),
                false.into(),
            ]
        };
        rows(COLUMNS, self.declared_fields(name)?.iter().map(row).collect())
    }

    /// The client sends the same call again whenever the DataFrame that it returned is used.
    fn create_once(&self, table: CreateTable, plan_id: Option<i64>) -> Result<Frame> {
        let name = table.name.clone();
        if !plan_id.is_some_and(|id| self.session.names.borrow().created.contains(&id)) {
            self.create_table(table)?;
            self.session.names.borrow_mut().created.extend(plan_id);
        }
        self.open(&name)
    }
}

fn definition(
    name: &str,
    path: &Option<String>,
    source: &Option<String>,
    schema: &Option<kindling_connect::DataType>,
    options: &HashMap<String, String>,
) -> Result<CreateTable> {
    let fields = schema.as_ref().map_or(Ok(vec![]), |schema| struct_fields(schema.to_spark()?))?;
    Ok(CreateTable {
        name: parse_name(name)?,
        columns: fields.into_iter().map(|field| ColumnDefinition { field, default: None }).collect(),
        provider: source.clone(),
        location: path.clone().filter(|path| !path.is_empty()),
        options: options.clone().into_iter().collect(),
        ..Default::default()
    })
}
