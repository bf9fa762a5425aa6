//! Choices that wait for a shuffle's real contents: which partitions to merge, and where ranges end.

use std::ops::Range;

use bytes::Bytes;
use kindling_types::SqlConf;

pub(super) struct Coalescing {
    advisory_bytes: u64,
    pub least_bytes: u64,
    least_partitions: u64,
}

impl Coalescing {
    /// `None` if it is switched off.
    pub fn of(conf: &SqlConf) -> Option<Coalescing> {
        let key = |name: &str| format!("spark.sql.adaptive.{name}");
        let flag = |name: &str| conf.flag(&key(name), true);
        let bytes = |name: &str, default: u64| conf.bytes(&key(name), default as i64).max(1) as u64;
        let parallelism = if flag("coalescePartitions.parallelismFirst") { conf.default_parallelism } else { 1 };
        (flag("enabled") && flag("coalescePartitions.enabled")).then(|| Coalescing {
            advisory_bytes: bytes("advisoryPartitionSizeInBytes", 64 << 20),
            least_bytes: bytes("coalescePartitions.minPartitionSize", 1 << 20),
            least_partitions: bytes("coalescePartitions.minPartitionNum", parallelism.into()),
        })
    }

    /// Packs neighbouring partitions up to a target size. There is always at least one range.
    pub fn ranges(&self, sizes: &[u64]) -> Vec<Range<u32>> {
        let share = sizes.iter().sum::<u64>().div_ceil(self.least_partitions);
        let target = share.min(self.advisory_bytes).max(self.least_bytes);
        let mut packed: Vec<(Range<u32>, u64)> = Vec::new();
        let mut open = (0..0, 0);
        for (index, &size) in (0..).zip(sizes) {
            if open.1 > 0 && open.1 + size > target {
                let previous = packed.last().map(|(_, bytes)| *bytes);
                if open.1 >= self.least_bytes {
                    packed.push(std::mem::replace(&mut open, (index..index, 0)));
                } else if previous.is_some_and(|previous| previous < size) {
                    absorb(&mut packed, std::mem::replace(&mut open, (index..index, 0)));
                }
            }
            open = (open.0.start..index + 1, open.1 + size);
        }
        if open.1 < self.least_bytes {
            absorb(&mut packed, open)
        } else {
            packed.push(open)
        }
        packed.into_iter().map(|(range, _)| range).collect()
    }
}

/// Adds a range that is too small to the one before it.
fn absorb(packed: &mut Vec<(Range<u32>, u64)>, small: (Range<u32>, u64)) {
    match packed.last_mut() {
        Some((range, bytes)) => (range.end, *bytes) = (small.0.end, *bytes + small.1),
        None => packed.push(small),
    }
}

/// How many keys each of `tasks` should sample, to split them into `partitions`.
pub(super) fn sample_size(conf: &SqlConf, partitions: u32, tasks: u32) -> u32 {
    let each = conf.get("spark.sql.execution.rangeExchange.sampleSizePerPartition").and_then(|text| text.parse().ok());
    (3 * partitions.saturating_mul(each.unwrap_or(100)).min(1_000_000)).div_ceil(tasks)
}

/// The greatest key of each range but the last, from each task's sampled keys and row count.
pub(super) fn range_bounds<'a>(samples: impl Iterator<Item = (&'a [Bytes], u64)>, partitions: u32) -> Vec<Bytes> {
    let weighted = |(keys, rows): (&'a [Bytes], u64)| {
        keys.iter().map(move |key| (key, f64::from((rows as f64 / keys.len() as f64) as f32)))
    };
    let mut candidates: Vec<_> = samples.flat_map(weighted).collect();
    candidates.sort_by_key(|(key, _)| *key);
    let ranges = candidates.len().min(partitions as usize);
    let step = candidates.iter().map(|(_, weight)| weight).sum::<f64>() / ranges as f64;
    let (mut bounds, mut seen, mut target) = (Vec::new(), 0.0, step);
    for (key, weight) in candidates {
        seen += weight;
        if bounds.len() + 1 < ranges && seen >= target && bounds.last().is_none_or(|last| key > last) {
            bounds.push(key.clone());
            target += step;
        }
    }
    bounds
}
