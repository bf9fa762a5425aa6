//! How much a job may hold. Nothing spills to disk, and a worker's memory ends at 4 GB.

use kindling_types::{Error, Result};

const MB: u64 = 1 << 20;

/// A number of bytes, and what to tell the user who passes it.
pub struct Limit {
    pub bytes: u64,
    subject: &'static str,
    remedy: &'static str,
}

pub const TASK_MEMORY: Limit = Limit {
    bytes: 1024 * MB,
    subject: "The data that one task holds in memory",
    remedy: "Use more partitions, or filter and select before sorts, joins and shuffles.",
};

pub const RESULT: Limit = Limit {
    bytes: 512 * MB,
    subject: "The result",
    remedy: "Aggregate, filter or limit it first, or write it to files.",
};

pub const JOB_BLOCKS: Limit = Limit {
    bytes: 4096 * MB,
    subject: "The data that one job shuffles",
    remedy: "Filter and select before the shuffle.",
};

pub const CACHES: Limit = Limit {
    bytes: 2048 * MB,
    subject: "The data in all caches and checkpoints",
    remedy: "Unpersist what you no longer need, or cache fewer columns.",
};

/// Tasks in one stage, and partitions of one shuffle.
pub const PARTITIONS: u64 = 100_000;

/// Decoded copies of cached partitions that one worker keeps. Past this, it decodes them again when they are read.
pub(crate) const DECODED_CACHE_BYTES: u64 = 512 * MB;

impl Limit {
    pub fn check(&self, bytes: u64) -> Result<()> {
        if bytes <= self.bytes {
            return Ok(());
        }
        Err(Error::Limit(format!(
            "{} passed Kindling's limit of {} MB. {}",
            self.subject,
            self.bytes / MB,
            self.remedy
        )))
    }
}

pub(crate) fn check_partitions(count: u64) -> Result<u32> {
    if count > PARTITIONS {
        let message = format!("{count} partitions pass Kindling's limit of {PARTITIONS} in one stage. Use fewer.");
        return Err(Error::Limit(message));
    }
    Ok(count as u32)
}
