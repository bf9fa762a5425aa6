//! One request's view of its session, which is also what the resolver asks.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::sync::Arc;

use arrow::array::RecordBatch;
use kindling_connect::relation::RelType;
use kindling_connect::{Relation, required};
use kindling_exec::Python;
use kindling_formats::{FileRelation, discover};
use kindling_functions::Expr;
use kindling_plan::Plan;
use kindling_resolver::{Environment, Frame, Resolver, Routine, Source};
use kindling_types::{Error, Field, FileSystem, Result, SqlConf};

use crate::Shared;
use crate::jobs::Jobs;
use crate::session::{Inferred, Session};

const INFERRED_SCHEMAS_KEPT: usize = 32;

pub struct Context<'a> {
    pub shared: &'a Shared,
    pub session: &'a Session,
    pub jobs: &'a Jobs,
    pub conf: Arc<SqlConf>,
    /// How many views are being resolved, one inside another.
    pub view_depth: Cell<usize>,
    /// The full, lower-case names of the tables and views that were resolved.
    pub opened: RefCell<Vec<String>>,
}

impl<'a> Context<'a> {
    pub fn new(shared: &'a Shared, session: &'a Session, jobs: &'a Jobs) -> Self {
        let conf = Arc::new(session.settings.borrow().snapshot(jobs.now));
        Context { shared, session, jobs, conf, view_depth: Cell::new(0), opened: RefCell::default() }
    }

    pub fn files(&self) -> &dyn FileSystem {
        &*self.shared.files
    }

    pub fn resolve(&self, relation: &Relation) -> Result<Frame> {
        Resolver::new(self).relation(relation)
    }

    pub fn discover(&self, source: &Source, schema: Option<&[Field]>) -> Result<FileRelation> {
        discover(self.files(), source.format, &source.paths, source.options.clone(), schema, &self.conf)
    }

    /// Frees what the session holds.
    pub fn release(&self) {
        for checkpoint in self.session.checkpoints.take().into_values() {
            self.shared.cluster.borrow_mut().uncache(checkpoint.cache);
        }
        self.drop_caches(|cache| cache.session == self.session.server_id);
    }
}

impl Environment for Context<'_> {
    fn conf(&self) -> &SqlConf {
        &self.conf
    }

    fn python(&self) -> Option<&dyn Python> {
        self.shared.python.as_deref()
    }

    fn current_database(&self) -> String {
        self.session.names.borrow().database.clone()
    }

    fn table(&self, name: &[String]) -> Result<Frame> {
        self.open(name)
    }

    fn read(&self, source: Source) -> Result<Frame> {
        if source.schema.is_some() {
            return Ok(Frame::scan(self.discover(&source, source.schema.as_deref())?, None));
        }
        let listing = |relation: &FileRelation| relation.files.iter().map(|file| file.info.clone()).collect::<Vec<_>>();
        let mut inferred = self.session.inferred.borrow_mut();
        if let Some(known) = inferred.iter().rev().find(|known| known.source == source && source.plan_id.is_some()) {
            let relation = self.discover(&source, Some(&known.columns))?;
            if listing(&relation) == known.files {
                return Ok(Frame::scan(relation, None));
            }
        }
        let started = crate::jobs::clock();
        let relation = self.discover(&source, None)?;
        if inferred.len() == INFERRED_SCHEMAS_KEPT {
            inferred.pop_front();
        }
        let reads_everything = match source.format {
            kindling_formats::Format::Csv => {
                source.options.get("inferschema").is_some_and(|flag| flag.eq_ignore_ascii_case("true"))
            }
            format => format == kindling_formats::Format::Json,
        };
        inferred.push_back(Inferred { source, files: listing(&relation), columns: relation.columns() });
        let frame = Frame::scan(relation, None);
        if reads_everything {
            self.record_inference(&frame.plan, started)?;
        }
        Ok(frame)
    }

    fn routine(&self, name: &[String]) -> Option<Routine> {
        let names = self.session.names.borrow();
        if names.routines.is_empty() {
            return None;
        }
        let key = name.strip_prefix(&[crate::catalog::CATALOG.to_owned()]).unwrap_or(name).join(".").to_lowercase();
        names.routines.get(&key).or_else(|| names.routines.get(&format!("{}.{key}", names.database))).cloned()
    }

    fn variable(&self, name: &[String]) -> Option<Expr> {
        Some(self.session.names.borrow().variables.get(&crate::commands::variable_key(name)?)?.clone())
    }

    fn text_variables(&self) -> HashMap<String, String> {
        let names = self.session.names.borrow();
        names
            .variables
            .iter()
            .filter_map(|(name, value)| Some((name.clone(), value.as_literal()?.as_str()?.to_owned())))
            .collect()
    }

    fn stateful(&self, relation: &Relation) -> Result<Frame> {
        match required(&relation.rel_type)? {
            RelType::Catalog(call) => self.catalog_call(required(&call.cat_type)?, relation.plan_id()),
            RelType::CachedRemoteRelation(stored) => {
                let checkpoint = self.session.checkpoints.borrow().get(&stored.relation_id).cloned();
                let gone = || Error::analysis("", "This checkpoint belonged to a session that has ended.");
                Ok(checkpoint.ok_or_else(gone)?.frame.renumbered())
            }
            _ => Err(Error::internal("a relation that needs no session")),
        }
    }

    fn collect(&self, action: &str, plan: &Plan) -> Result<RecordBatch> {
        self.jobs.collect(self, action, plan)
    }
}
