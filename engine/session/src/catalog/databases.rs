//! Creating and dropping databases.

use super::GLOBAL_TEMP;
use super::definitions::check_name;
use super::store::Database;
use crate::context::Context;
use kindling_sql::Properties;
use kindling_types::{Error, Result};

impl Context<'_> {
    pub fn create_database(
        &self,
        name: &[String],
        if_missing: bool,
        comment: Option<String>,
        location: Option<String>,
        properties: Properties,
    ) -> Result<()> {
        let key = name.last().map(|name| name.to_lowercase()).unwrap_or_default();
        check_name(&key)?;
        if key == GLOBAL_TEMP || self.catalog()?.databases.contains_key(&key) {
            return if if_missing {
                Ok(())
            } else {
                Err(Error::analysis("SCHEMA_ALREADY_EXISTS", format!("The database `{key}` already exists.")))
            };
        }
        self.update_catalog(|catalog| {
            catalog.databases.insert(key, Database { comment, location, properties, ..Default::default() });
        })
    }

    pub fn drop_database(&self, name: &[String], if_exists: bool, cascade: bool) -> Result<()> {
        let (key, database) = match self.existing_database(name) {
            Err(error) if if_exists && error.condition() == Some("SCHEMA_NOT_FOUND") => return Ok(()),
            found => found?,
        };
        if key == "default" {
            return Err(Error::analysis(
                "UNSUPPORTED_FEATURE.DROP_DATABASE",
                "The default database cannot be dropped.",
            ));
        }
        if !database.tables.is_empty() && !cascade {
            return Err(Error::analysis(
                "SCHEMA_NOT_EMPTY",
                format!("The database `{key}` has tables. Add CASCADE to drop them too."),
            ));
        }
        database.tables.keys().try_for_each(|table| self.drop_table(&[key.clone(), table.clone()], false, true))?;
        self.session.names.borrow_mut().routines.retain(|routine, _| !routine.starts_with(&format!("{key}.")));
        if database.location.is_none() {
            self.remove_if_there(&self.database_path(&key, &database))?;
        }
        self.update_catalog(|catalog| drop(catalog.databases.remove(&key)))
    }
}
