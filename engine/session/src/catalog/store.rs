//! The catalog is a file in the warehouse, so tables last exactly as long as their data does.

use std::collections::BTreeMap;
use std::sync::Arc;

use bytes::Bytes;
use kindling_formats::absolute_path;
use kindling_resolver::struct_fields;
use kindling_sql::Properties;
use kindling_types::{DataType, Error, Field, Result};
use serde::{Deserialize, Serialize};

use crate::context::Context;
use crate::write::Target;

const FILE: &str = ".catalog.json";
const VERSION: u32 = 1;

/// Keys are lower case. Locations are as the user gave them; `None` means inside the warehouse.
#[derive(Serialize, Deserialize)]
pub struct Catalog {
    version: u32,
    pub databases: BTreeMap<String, Database>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Database {
    pub comment: Option<String>,
    pub location: Option<String>,
    pub properties: Properties,
    pub tables: BTreeMap<String, Table>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Table {
    /// As `StructType.json()` writes it, with partition columns last.
    pub schema: serde_json::Value,
    /// SQL text, by column name.
    pub defaults: BTreeMap<String, String>,
    pub provider: String,
    pub options: Properties,
    pub partition_columns: Vec<String>,
    pub location: Option<String>,
    pub comment: Option<String>,
    pub properties: Properties,
    /// Set for a view: its SQL, and the database in which its names are looked up.
    pub view: Option<(String, String)>,
}

/// A table or permanent view, and where it was found.
#[derive(Clone)]
pub struct Entry {
    pub database: String,
    pub name: String,
    pub table: Table,
    pub path: String,
}

impl Table {
    pub fn fields(&self) -> Result<Vec<Field>> {
        struct_fields(DataType::from_json(&self.schema)?)
    }

    pub fn kind(&self) -> &'static str {
        match (&self.view, &self.location) {
            (Some(_), _) => "VIEW",
            (_, Some(_)) => "EXTERNAL",
            _ => "MANAGED",
        }
    }
}

impl Entry {
    pub fn full_name(&self) -> Vec<String> {
        vec![super::CATALOG.into(), self.database.clone(), self.name.clone()]
    }

    pub fn target(&self) -> Result<Target> {
        let format = kindling_formats::Format::parse(&self.table.provider)?;
        Ok(Target {
            format,
            options: self.table.options.clone(),
            path: self.path.clone(),
            partition_columns: self.table.partition_columns.clone(),
        })
    }
}

impl Context<'_> {
    fn warehouse(&self) -> String {
        absolute_path(self.files(), self.conf.get("spark.sql.warehouse.dir").unwrap_or("spark-warehouse"))
    }

    pub(super) fn catalog(&self) -> Result<Catalog> {
        let path = format!("{}/{FILE}", self.warehouse());
        if self.files().info(&path)?.is_none() {
            let default = Database { comment: Some("default database".into()), ..Default::default() };
            return Ok(Catalog { version: VERSION, databases: BTreeMap::from([("default".into(), default)]) });
        }
        let content = self.files().open(&path)?;
        match serde_json::from_slice::<Catalog>(&content.read(0..content.size())?) {
            Ok(catalog) if catalog.version <= VERSION => Ok(catalog),
            _ => Err(Error::analysis(
                "",
                format!("{path} is damaged or comes from a newer Kindling. Delete it to start with no tables."),
            )),
        }
    }

    pub(super) fn update_catalog(&self, change: impl FnOnce(&mut Catalog)) -> Result<()> {
        let (mut catalog, warehouse) = (self.catalog()?, self.warehouse());
        change(&mut catalog);
        self.files().make_folder(&warehouse)?;
        self.files().write(
            &format!("{warehouse}/{FILE}"),
            Arc::new(Bytes::from(serde_json::to_vec(&catalog).map_err(Error::internal)?)),
        )
    }

    pub(super) fn save_entry(&self, entry: &Entry) -> Result<()> {
        self.update_catalog(|catalog| {
            catalog
                .databases
                .entry(entry.database.clone())
                .or_default()
                .tables
                .insert(entry.name.clone(), entry.table.clone());
        })
    }

    pub(super) fn forget_entry(&self, entry: &Entry) -> Result<()> {
        self.update_catalog(|catalog| {
            catalog.databases.entry(entry.database.clone()).or_default().tables.remove(&entry.name);
        })
    }

    pub(super) fn database_path(&self, name: &str, database: &Database) -> String {
        match &database.location {
            Some(location) => absolute_path(self.files(), location),
            None if name == "default" => self.warehouse(),
            None => format!("{}/{name}.db", self.warehouse()),
        }
    }

    pub(super) fn entry_in(&self, (database_name, database): (&str, &Database), name: &str, table: Table) -> Entry {
        let path = match &table.location {
            Some(location) => absolute_path(self.files(), location),
            None => format!("{}/{name}", self.database_path(database_name, database)),
        };
        Entry { database: database_name.to_owned(), name: name.to_owned(), table, path }
    }
}
