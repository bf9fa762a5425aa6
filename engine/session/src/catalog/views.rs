//! Creating and dropping views.

use super::store::Table;
use super::{GLOBAL_TEMP, already_exists};
use crate::context::Context;
use crate::session::{View, ViewBody};
use itertools::Itertools;
use kindling_resolver::{Environment, Resolver};
use kindling_sql::{CreateView, ViewScope};
use kindling_types::{Error, Result};
use std::rc::Rc;

impl Context<'_> {
    pub fn create_temporary_view(
        &self,
        name: &[String],
        scope: ViewScope,
        replace: bool,
        comment: Option<String>,
        body: ViewBody,
    ) -> Result<()> {
        let [short] = name else {
            return Err(Error::parse("INVALID_TEMP_OBJ_QUALIFIER", "A temporary view's name cannot have a database."));
        };
        let full = if scope == ViewScope::Global { vec![GLOBAL_TEMP.into(), short.clone()] } else { name.to_vec() };
        if self.temporary_view(&full).is_some() && !replace {
            return Err(Error::analysis(
                "TEMP_TABLE_OR_VIEW_ALREADY_EXISTS",
                format!("The temporary view `{short}` already exists."),
            ));
        }
        let view = View { name: short.clone(), comment, body };
        match scope {
            ViewScope::Global => self.shared.global_views.borrow_mut().insert(short.to_lowercase(), view),
            _ => self.session.names.borrow_mut().views.insert(short.to_lowercase(), view),
        };
        Ok(())
    }

    pub fn sql_create_view(&self, view: CreateView, resolver: &mut Resolver, has_frames: bool) -> Result<()> {
        let frame = resolver.relation(&view.query)?;
        if let Some(name) = frame.columns.iter().map(|column| column.name().to_lowercase()).duplicates().next() {
            return Err(Error::analysis("COLUMN_ALREADY_EXISTS", format!("The column `{name}` appears twice.")));
        }
        let own_name = match view.scope {
            ViewScope::Temporary => view.name.join("."),
            ViewScope::Global => format!("{GLOBAL_TEMP}.{}", view.name.join(".")),
            ViewScope::Permanent => self.new_entry(&view.name, Table::default())?.full_name().join("."),
        };
        let opened = self.opened.borrow().clone();
        if view.replace && opened.contains(&own_name.to_lowercase()) {
            return Err(Error::analysis("RECURSIVE_VIEW", format!("The view `{own_name}` would read itself.")));
        }
        if view.scope != ViewScope::Permanent {
            let body = if has_frames { ViewBody::Frame(frame) } else { ViewBody::Query(Rc::new(view.query)) };
            return self.create_temporary_view(&view.name, view.scope, view.replace, view.comment, body);
        }
        if has_frames || opened.iter().any(|name| !name.starts_with(super::CATALOG)) {
            return Err(Error::analysis(
                "INVALID_TEMP_OBJ_REFERENCE",
                "A permanent view cannot read a temporary view or a DataFrame.",
            ));
        }
        match self.entry(&view.name)? {
            Some(_) if view.if_missing => return Ok(()),
            Some(entry) if !view.replace || entry.table.view.is_none() => return Err(already_exists(&view.name)),
            _ => {}
        }
        let table = Table {
            schema: frame.schema().to_json(),
            comment: view.comment,
            view: Some((view.text, self.current_database())),
            ..Default::default()
        };
        self.save_entry(&self.new_entry(&view.name, table)?)
    }

    /// Whether there was such a view.
    pub(super) fn drop_temporary_view(&self, name: &[String]) -> bool {
        if let (Some(_), Ok(frame)) = (self.temporary_view(name), self.open(name)) {
            self.unpersist(&frame.plan);
        }
        match name {
            [view] => self.session.names.borrow_mut().views.remove(&view.to_lowercase()).is_some(),
            [database, view] if database.eq_ignore_ascii_case(GLOBAL_TEMP) => {
                self.shared.global_views.borrow_mut().remove(&view.to_lowercase()).is_some()
            }
            _ => false,
        }
    }
}
