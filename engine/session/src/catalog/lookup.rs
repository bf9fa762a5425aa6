//! Finds what a table's name means, and reads it.

use std::sync::Arc;

use kindling_formats::Format;
use kindling_plan::{Operator, Plan, Scan};
use kindling_resolver::{Environment, Frame, Resolver, Source};
use kindling_types::{Error, Field, Result};

use super::store::{Database, Entry};
use super::{CATALOG, GLOBAL_TEMP, not_found};
use crate::context::Context;
use crate::session::{View, ViewBody};

const MAX_VIEW_DEPTH: usize = 100;

impl Context<'_> {
    /// The database and table, in lower case.
    pub fn qualify(&self, name: &[String]) -> Result<(String, String)> {
        match name {
            [table] => Ok((self.current_database(), table.to_lowercase())),
            [database, table] => Ok((database.to_lowercase(), table.to_lowercase())),
            [catalog, database, table] if catalog.eq_ignore_ascii_case(CATALOG) => {
                Ok((database.to_lowercase(), table.to_lowercase()))
            }
            _ => Err(not_found(name)),
        }
    }

    pub fn existing_database(&self, name: &[String]) -> Result<(String, Database)> {
        let key = name.strip_prefix(&[CATALOG.to_owned()]).unwrap_or(name).join(".").to_lowercase();
        let missing = || Error::analysis("SCHEMA_NOT_FOUND", format!("The database `{key}` cannot be found."));
        Ok((key.clone(), self.catalog()?.databases.remove(&key).ok_or_else(missing)?))
    }

    pub(super) fn temporary_view(&self, name: &[String]) -> Option<View> {
        match name {
            [view] => self.session.names.borrow().views.get(&view.to_lowercase()).cloned(),
            [database, view] if database.eq_ignore_ascii_case(GLOBAL_TEMP) => {
                self.shared.global_views.borrow().get(&view.to_lowercase()).cloned()
            }
            _ => None,
        }
    }

    pub(super) fn entry(&self, name: &[String]) -> Result<Option<Entry>> {
        let ((database_name, name), catalog) = (self.qualify(name)?, self.catalog()?);
        let Some(database) = catalog.databases.get(&database_name) else { return Ok(None) };
        Ok(database.tables.get(&name).map(|table| self.entry_in((&database_name, database), &name, table.clone())))
    }

    /// A table that holds files, for a statement that changes it.
    pub(super) fn stored_table(&self, name: &[String]) -> Result<Entry> {
        let is_view = || {
            Error::analysis(
                "EXPECT_TABLE_NOT_VIEW.NO_ALTERNATIVE",
                format!("`{}` is a view, and this needs a table.", name.join(".")),
            )
        };
        if self.temporary_view(name).is_some() {
            return Err(is_view());
        }
        let entry = self.entry(name)?.ok_or_else(|| not_found(name))?;
        if entry.table.view.is_some() { Err(is_view()) } else { Ok(entry) }
    }

    pub fn open(&self, name: &[String]) -> Result<Frame> {
        if let Some(view) = self.temporary_view(name) {
            self.opened.borrow_mut().push(name.join(".").to_lowercase());
            let frame = match &view.body {
                ViewBody::Frame(frame) => {
                    frame.over(self.relisted(&frame.plan, |scan| scan.table.is_some())?.renumbered())
                }
                ViewBody::Query(query) => self.inside_view(|| self.resolve(query))?,
            };
            return Ok(frame.qualified(name.to_vec()));
        }
        match (self.entry(name)?, name) {
            (Some(entry), _) => Ok(self.open_entry(&entry)?.qualified(entry.full_name())),
            // As in SELECT * FROM parquet.`folder`.
            (None, [format, path]) if let Ok(format) = Format::parse(format) => self.read(Source {
                format,
                paths: vec![path.clone()],
                options: Default::default(),
                schema: None,
                plan_id: None,
            }),
            _ => Err(not_found(name)),
        }
    }

    fn open_entry(&self, entry: &Entry) -> Result<Frame> {
        self.opened.borrow_mut().push(entry.full_name().join("."));
        let fields = entry.table.fields()?;
        let Some((text, database)) = &entry.table.view else {
            let (target, schema) = (
                entry.target()?,
                fields.into_iter().map(|field| Field { data_type: field.data_type.without_char(), ..field }),
            );
            self.files().make_folder(&entry.path)?;
            let source = Source {
                format: target.format,
                paths: vec![target.path],
                options: target.options,
                schema: None,
                plan_id: None,
            };
            return Ok(Frame::scan(
                self.discover(&source, Some(&schema.collect::<Vec<_>>()))?,
                Some(entry.full_name().join(".")),
            ));
        };
        let current = std::mem::replace(&mut self.session.names.borrow_mut().database, database.clone());
        let frame = self.inside_view(|| self.resolve(&kindling_sql::parse_query(text)?));
        self.session.names.borrow_mut().database = current;
        // Columns that were added to its tables since are not part of the view.
        let frame = frame?;
        let columns = fields.into_iter().zip(frame.columns.iter().map(|column| column.to_expr())).collect();
        Resolver::new(self).computing(frame, columns)
    }

    fn inside_view(&self, resolve: impl FnOnce() -> Result<Frame>) -> Result<Frame> {
        let depth = self.view_depth.get();
        if depth == MAX_VIEW_DEPTH {
            return Err(Error::analysis(
                "VIEW_EXCEED_MAX_NESTED_DEPTH",
                format!("Views can be nested at most {MAX_VIEW_DEPTH} deep."),
            ));
        }
        self.view_depth.set(depth + 1);
        let frame = resolve();
        self.view_depth.set(depth);
        frame
    }

    /// The plan, with the chosen scans reading the files that are there now.
    pub fn relisted(&self, plan: &Plan, choose: impl Fn(&Scan) -> bool) -> Result<Plan> {
        plan.replace(|node| {
            let Operator::Scan(scan) = &node.op else { return Ok(None) };
            if !choose(scan) {
                return Ok(None);
            }
            let old = &scan.relation;
            let source = Source {
                format: old.format,
                paths: old.paths.clone(),
                options: old.options.clone(),
                schema: None,
                plan_id: None,
            };
            let relation = Arc::new(self.discover(&source, Some(&old.columns()))?);
            Ok(Some(Plan::new(
                Operator::Scan(Box::new(Scan { relation, ..(**scan).clone() })),
                vec![],
                node.output.clone(),
            )))
        })
    }

    pub fn refresh(&self, name: &[String]) -> Result<()> {
        let plan = self.open(name)?.plan;
        crate::analyze::scans(&plan)
            .flat_map(|scan| &scan.relation.paths)
            .try_for_each(|path| self.refresh_caches(path))
    }
}
