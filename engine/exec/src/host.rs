//! What a worker lends to the tasks that it runs.

use std::cell::{Cell, RefCell};
use std::collections::{HashMap, VecDeque};
use std::rc::Rc;

use arrow::array::ArrayRef;
use kindling_types::Result;

use crate::Python;
use crate::batches::array_bytes;
use crate::limits::DECODED_CACHE_BYTES;
use crate::operators::BuildSide;

/// Keep one for a worker's whole life: it holds the worker's decoded copies of cached partitions.
#[derive(Clone)]
pub struct Host {
    pub(crate) python: Option<Rc<dyn Python>>,
    pub(crate) interrupted: Rc<dyn Fn() -> bool>,
    pub(crate) decoded: Rc<DecodedColumns>,
    pub(crate) broadcasts: Rc<Broadcasts>,
}

impl Host {
    /// `interrupted` is asked between batches, some tens of times a second.
    pub fn new(python: Option<Rc<dyn Python>>, interrupted: impl Fn() -> bool + 'static) -> Host {
        Host { python, interrupted: Rc::new(interrupted), decoded: Rc::default(), broadcasts: Rc::default() }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct ColumnKey {
    pub cache: u64,
    pub partition: u32,
    pub column: u32,
}

/// One array for each batch of a partition.
pub(crate) type Chunks = Rc<[ArrayRef]>;

/// Columns of cached partitions, with their sizes, the least recently used first.
#[derive(Default)]
pub(crate) struct DecodedColumns(RefCell<VecDeque<(ColumnKey, Chunks, u64)>>);

impl DecodedColumns {
    pub fn get(&self, key: ColumnKey, decode: impl FnOnce() -> Result<Chunks>) -> Result<Chunks> {
        let mut columns = self.0.borrow_mut();
        let found = columns.iter().rposition(|(held, ..)| *held == key).and_then(|place| columns.remove(place));
        let (chunks, bytes) = match found {
            Some((_, chunks, bytes)) => (chunks, bytes),
            None => {
                let chunks = decode()?;
                let bytes = chunks.iter().map(|chunk| array_bytes(chunk)).sum();
                let mut total = bytes + columns.iter().map(|(.., bytes)| bytes).sum::<u64>();
                while total > DECODED_CACHE_BYTES
                    && let Some((.., freed)) = columns.pop_front()
                {
                    total -= freed;
                }
                (chunks, bytes)
            }
        };
        columns.push_back((key, chunks.clone(), bytes));
        Ok(chunks)
    }

    pub fn retain(&self, live_caches: &[u64]) {
        self.0.borrow_mut().retain(|(key, ..)| live_caches.contains(&key.cache));
    }
}

/// The broadcast sides that joins of the latest stage have built, by operator, for its next tasks to use.
#[derive(Default)]
pub(crate) struct Broadcasts {
    program: Cell<u64>,
    sides: RefCell<HashMap<u32, Rc<BuildSide>>>,
}

impl Broadcasts {
    pub fn keep_only(&self, program: u64) {
        if self.program.replace(program) != program {
            self.sides.take();
        }
    }

    pub fn get(&self, join: u32, build: impl FnOnce() -> Result<BuildSide>) -> Result<Rc<BuildSide>> {
        let known = self.sides.borrow().get(&join).cloned();
        let side = known.map_or_else(|| build().map(Rc::new), Ok)?;
        self.sides.borrow_mut().insert(join, side.clone());
        Ok(side)
    }
}
