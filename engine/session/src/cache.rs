//! `cache()` and checkpoints. A later query reads a cache wherever part of its plan has the same fingerprint.

use itertools::Itertools;
use kindling_connect::StorageLevel;
use kindling_functions::{Attribute, Expr, call};
use kindling_plan::{AggregateMode, Cached, Operator, Plan, optimize, physical_for_storage};
use kindling_types::{DataType, Error, Result};

use crate::analyze::scans;
use crate::context::Context;

const MEMORY_AND_DISK: StorageLevel =
    StorageLevel { use_disk: true, use_memory: true, use_off_heap: false, deserialized: true, replication: 1 };

#[derive(Default)]
pub struct Caches {
    entries: Vec<Cache>,
    ids_given: u64,
}

#[derive(Clone)]
pub struct Cache {
    id: u64,
    plan: Plan,
    level: StorageLevel,
    /// The physical plan that fills it, made when it is first read.
    source: Option<Plan>,
    pub session: String,
}

impl Caches {
    fn next_id(&mut self) -> u64 {
        self.ids_given += 1;
        self.ids_given
    }

    fn find(&mut self, plan: &Plan) -> Option<&mut Cache> {
        self.entries.iter_mut().find(|cache| cache.plan.fingerprint() == plan.fingerprint())
    }
}

impl Cache {
    pub fn reads(&self, path: &str) -> bool {
        reads(&self.plan, path)
    }
}

/// Whether a plan scans anything at, inside or around a path.
pub fn reads(plan: &Plan, path: &str) -> bool {
    let within = |inner: &str, outer: &str| {
        inner.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    };
    scans(plan).any(|scan| scan.relation.paths.iter().any(|read| within(read, path) || within(path, read)))
}

fn describe(level: &StorageLevel) -> String {
    let flags = [
        (level.use_disk, "disk"),
        (level.use_memory, "memory"),
        (level.use_off_heap, "offheap"),
        (level.deserialized, "deserialized"),
    ];
    format!(
        "StorageLevel({}{} replicas)",
        flags.iter().filter(|(set, _)| *set).map(|(_, name)| format!("{name}, ")).join(""),
        level.replication
    )
}

impl Context<'_> {
    pub fn persist(&self, plan: &Plan, level: Option<StorageLevel>) {
        let (mut caches, level) = (self.shared.caches.borrow_mut(), level.unwrap_or(MEMORY_AND_DISK));
        if caches.find(plan).is_none() && (level.use_disk || level.use_memory) {
            let id = caches.next_id();
            caches.entries.push(Cache {
                id,
                plan: plan.clone(),
                level,
                source: None,
                session: self.session.server_id.clone(),
            });
        }
    }

    pub fn storage_level(&self, plan: &Plan) -> Option<StorageLevel> {
        self.shared.caches.borrow_mut().find(plan).map(|cache| cache.level)
    }

    pub fn unpersist(&self, plan: &Plan) {
        self.drop_caches(|cache| cache.plan.fingerprint() == plan.fingerprint());
    }

    pub fn drop_caches(&self, test: impl Fn(&Cache) -> bool) {
        let mut caches = self.shared.caches.borrow_mut();
        let dropped = caches.entries.extract_if(.., |cache| test(cache)).map(|cache| cache.id).collect_vec();
        dropped.iter().for_each(|id| self.shared.cluster.borrow_mut().uncache(*id));
        // A cache that is not filled yet must not bring a dropped one back.
        for cache in caches
            .entries
            .iter_mut()
            .filter(|cache| !dropped.is_empty() && self.shared.cluster.borrow().statistics(cache.id).is_none())
        {
            cache.source = None;
        }
    }

    /// Empties the caches that read a path. They stay registered, and fill again from the files now there.
    pub fn refresh_caches(&self, path: &str) -> Result<()> {
        let stale = self.shared.caches.borrow().entries.iter().filter(|cache| cache.reads(path)).cloned().collect_vec();
        self.drop_caches(|cache| cache.reads(path));
        for cache in stale {
            // Files that are gone, or no longer readable, leave nothing to cache.
            if let Ok(plan) = self.relisted(&cache.plan, |_| true) {
                self.persist(&plan, Some(cache.level));
            }
        }
        Ok(())
    }

    pub fn with_caches(&self, plan: &Plan) -> Result<Plan> {
        if self.shared.caches.borrow().entries.is_empty() {
            return Ok(plan.clone());
        }
        plan.replace(|node| {
            let found =
                self.shared.caches.borrow_mut().find(node).filter(|_| !matches!(node.op, Operator::Alias(_))).cloned();
            let Some(cache) = found else { return Ok::<_, Error>(None) };
            let source = match cache.source {
                Some(source) => source,
                None => self.storage_plan(&self.below_cache(&cache.plan, &cache.plan)?)?,
            };
            if let Some(entry) = self.shared.caches.borrow_mut().find(node) {
                entry.source = Some(source.clone());
            }
            Ok(Some(self.reading(cache.id, Some(describe(&cache.level)), source, node)))
        })
    }

    /// Reads other caches under one that is being filled, but not that one itself, which an alias would match.
    fn below_cache(&self, plan: &Plan, filling: &Plan) -> Result<Plan> {
        if plan.fingerprint() != filling.fingerprint() {
            return self.with_caches(plan);
        }
        Ok(plan.with_inputs(plan.inputs.iter().map(|input| self.below_cache(input, filling)).collect::<Result<_>>()?))
    }

    fn storage_plan(&self, plan: &Plan) -> Result<Plan> {
        physical_for_storage(&optimize(plan, &self.conf)?, &self.conf)
    }

    fn reading(&self, id: u64, level: Option<String>, source: Plan, original: &Plan) -> Plan {
        let distinct = original.output.iter().enumerate().unique_by(|(_, column)| column.id);
        let (columns, output): (Vec<_>, Vec<_>) = distinct.map(|(at, column)| (at, column.clone())).unzip();
        let cached = Cached {
            id,
            level,
            source: Some(source),
            columns,
            statistics: self.shared.cluster.borrow().statistics(id),
        };
        let plan = Plan::new(Operator::Cached(Box::new(cached)), vec![], output);
        if plan.output.len() == original.output.len() { plan } else { plan.select(original.output.iter().cloned()) }
    }

    /// The id of a new checkpoint, and the plan that reads it.
    pub fn checkpointed(&self, plan: &Plan) -> Result<(u64, Plan)> {
        let source = self.storage_plan(&self.with_caches(plan)?)?;
        let id = self.shared.caches.borrow_mut().next_id();
        Ok((id, self.reading(id, None, source, plan)))
    }

    /// A plan that only counts rows, which is enough to fill a cache.
    pub fn counting(&self, plan: Plan) -> Result<Plan> {
        let count = call("count", vec![Expr::literal(1, DataType::Int)], &self.conf)?;
        let output = [Attribute::of("count", &count)];
        Ok(Plan::new(
            Operator::Aggregate { keys: vec![], aggregates: vec![count], mode: AggregateMode::Complete },
            vec![plan],
            output,
        ))
    }
}
