//! The driver's cached and checkpointed results.

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use kindling_plan::Statistics;
use kindling_types::Result;

use super::job::Finished;
use crate::block::Block;
use crate::keys::Profile;
use crate::limits;

/// One block for each partition, filed by column.
pub(super) struct Cache {
    /// Names this filling to executors. Unlike the cache's id, it is never used again.
    pub key: u64,
    pub blocks: Vec<Block>,
    pub rows: Vec<u64>,
    pub statistics: Arc<Statistics>,
}

impl Cache {
    pub fn new(key: u64, tasks: impl Iterator<Item = Finished>) -> Cache {
        let (mut blocks, mut rows, mut profiles) = (Vec::new(), Vec::new(), Vec::new());
        for task in tasks {
            blocks.push(task.block);
            rows.push(task.rows);
            profiles.resize(task.survey.profiles.len(), Profile::default());
            profiles.iter_mut().zip(&task.survey.profiles).for_each(|(all, part)| all.merge(part));
        }
        let columns = profiles.iter().map(Profile::statistics).collect();
        let bytes = blocks.iter().map(|block| block.blob.size()).sum();
        let statistics = Arc::new(Statistics { rows: rows.iter().sum(), bytes, columns });
        Cache { key, blocks, rows, statistics }
    }
}

#[derive(Default)]
pub(super) struct Caches {
    filled: HashMap<u64, Rc<Cache>>,
}

impl Caches {
    pub fn get(&self, id: u64) -> Option<&Rc<Cache>> {
        self.filled.get(&id)
    }

    pub fn check_room(&self, bytes: u64) -> Result<()> {
        limits::CACHES.check(bytes + self.filled.values().map(|cache| cache.statistics.bytes).sum::<u64>())
    }

    /// Of two jobs that fill a cache at once, the first to finish is kept.
    pub fn insert(&mut self, id: u64, cache: Rc<Cache>) {
        self.filled.entry(id).or_insert(cache);
    }

    pub fn remove(&mut self, id: u64) -> Option<Rc<Cache>> {
        self.filled.remove(&id)
    }

    pub fn live_keys(&self) -> Vec<u64> {
        self.filled.values().map(|cache| cache.key).collect()
    }
}
