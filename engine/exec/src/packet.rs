//! What the driver and an executor send each other.

use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use kindling_formats::FileRange;
use kindling_functions::{Attribute, SortKey};
use kindling_plan::{Operator, Partitioning};
use kindling_report::Metrics;
use kindling_types::{Blob, Error, Result, SqlConf};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::block::Segment;
use crate::keys::Profile;

/// A task or its output. The host carries both parts, and need not look inside either.
#[derive(Clone, Debug)]
pub struct Packet {
    pub header: Bytes,
    pub blobs: Vec<Blob>,
}

impl Packet {
    pub(crate) fn new(header: &impl Serialize, blobs: Vec<Blob>) -> Result<Packet> {
        Ok(Packet { header: postcard::to_stdvec(header).map_err(Error::internal)?.into(), blobs })
    }

    pub(crate) fn open<T: DeserializeOwned>(&self) -> Result<T> {
        postcard::from_bytes(&self.header).map_err(Error::internal)
    }
}

/// Names something that workers may remember. It is random, since a worker can outlive a session or a driver.
pub(crate) fn unique_key() -> u64 {
    let (high, low) = uuid::Uuid::new_v4().as_u64_pair();
    high ^ low
}

/// An operator, as a stage holds it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Step {
    pub id: u32,
    /// Several steps may be shown as one operator, whose rows are those of the topmost.
    pub(crate) topmost: bool,
    pub op: Operator,
    pub output: Arc<[Attribute]>,
    /// The most rows that the operators above will ask of a partition.
    pub(crate) demand: Option<u64>,
    /// For a filter or a join, the output columns that the operator above ignores. May be empty.
    pub(crate) unread: Vec<bool>,
}

/// What all the tasks of a stage share.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Program {
    pub key: u64,
    pub conf: Arc<SqlConf>,
    pub stage: u32,
    pub partitions: u32,
    /// Inputs before the operator that reads them.
    pub steps: Vec<Step>,
    pub sink: Sink,
}

/// What becomes of a stage's rows.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Sink {
    Result,
    Shuffle(Partitioning),
    /// The first half of a range shuffle: holds the rows, and samples this many of their keys.
    Sample(Vec<SortKey>, u32),
    /// The second half: routes rows by each partition's greatest key.
    Route(Vec<SortKey>, Vec<Bytes>),
    /// Files the rows by column.
    Cache(u64),
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Task {
    pub program: Arc<Program>,
    pub partition: u32,
    pub attempt: u32,
    pub parts: Arc<[Part]>,
    pub live_caches: Vec<u64>,
}

/// One partition of one step. A task's parts are in postfix order, so that no depth of plan needs recursion.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Part {
    pub step: usize,
    pub partition: u32,
    pub source: Source,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Source {
    /// For each input, how many of the preceding parts it reads, one after another.
    Parts(Vec<usize>),
    Blocks(Vec<Streams>),
    Cache {
        cache: u64,
        rows: u64,
        columns: Vec<(u32, Streams)>,
    },
    Files(Vec<(FileRange, usize)>),
}

/// Some IPC streams in one of the packet's blobs.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Streams {
    pub blob: usize,
    pub ranges: Vec<Range<u64>>,
}

/// The blobs are the task's block, one for each observation, and one for each file.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct TaskOutput {
    pub segments: Vec<Segment>,
    /// An `Observe`'s operator id, and the segments of its aggregates' state.
    pub observations: Vec<(u32, Vec<Segment>)>,
    pub files: Vec<String>,
    pub accumulators: Vec<Bytes>,
    pub survey: Survey,
    /// One for each part.
    pub metrics: Vec<Metrics>,
    pub rows: u64,
    pub sink_time: f64,
}

/// What a sink learns of the rows that pass.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Survey {
    /// Sampled sort keys, in Arrow's row format.
    pub samples: Vec<Bytes>,
    /// One for each cached column.
    pub profiles: Vec<Profile>,
}
