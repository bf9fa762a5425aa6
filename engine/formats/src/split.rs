//! Sharing files among tasks, as Spark does.

use kindling_types::{Blob, SqlConf, Value};
use serde::{Deserialize, Serialize};

use crate::codec::Codec;
use crate::{DataFile, FileRelation, Format};

#[derive(Clone, Debug)]
pub struct Split {
    pub range: FileRange,
    /// The whole file.
    pub content: Blob,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FileRange {
    pub path: String,
    /// Of the whole file.
    pub size: u64,
    /// Milliseconds since the epoch.
    pub modified: i64,
    pub start: u64,
    pub length: u64,
    pub partition_values: Vec<Value>,
}

/// The splits of each partition: the longest first, and small ones packed together.
pub fn splits(relation: &FileRelation, conf: &SqlConf) -> Vec<Vec<Split>> {
    let count = |key| conf.get(key).and_then(|value| value.trim().parse::<u64>().ok()).filter(|count| *count > 0);
    let open_cost = conf.bytes("spark.sql.files.openCostInBytes", 4 << 20).max(0) as u64;
    let largest = conf.bytes("spark.sql.files.maxPartitionBytes", 128 << 20).max(1) as u64;
    let files = || relation.files.iter().filter(|file| file.info.size > 0);
    let total: u64 = files().map(|file| file.info.size + open_cost).sum();
    let least = count("spark.sql.files.minPartitionNum").unwrap_or(conf.default_parallelism.max(1).into());
    let target = largest.min(open_cost.max(total / least)).max(1);
    let mut all = Vec::new();
    for file in files() {
        let step = if can_split(relation, file) { target } else { file.info.size };
        let starts = (0..file.info.size.div_ceil(step)).map(|index| index * step);
        all.extend(starts.map(|start| file.split(start, step.min(file.info.size - start))));
    }
    all.sort_by_key(|split| std::cmp::Reverse(split.range.length));
    let partitions = pack(all, target, open_cost);
    match count("spark.sql.files.maxPartitionNum") {
        Some(most) if partitions.len() as u64 > most => pack(partitions.concat(), total.div_ceil(most), open_cost),
        _ => partitions,
    }
}

fn pack(splits: Vec<Split>, target: u64, open_cost: u64) -> Vec<Vec<Split>> {
    let (mut partitions, mut filled) = (Vec::<Vec<Split>>::new(), 0);
    for split in splits {
        let length = split.range.length;
        match partitions.last_mut() {
            Some(last) if filled + length <= target => last.push(split),
            _ => {
                partitions.push(vec![split]);
                filled = 0;
            }
        }
        filled += length + open_cost;
    }
    partitions
}

fn can_split(relation: &FileRelation, file: &DataFile) -> bool {
    let is_on = |option| relation.options.get(option).is_some_and(|value| value.eq_ignore_ascii_case("true"));
    let by_lines = Codec::of_path(&file.info.path) == Codec::None;
    match relation.format {
        Format::Parquet => true,
        Format::Xml => false,
        Format::Csv | Format::Json => by_lines && !is_on("multiline"),
        Format::Text => by_lines && !is_on("wholetext"),
    }
}

impl DataFile {
    pub(crate) fn split(&self, start: u64, length: u64) -> Split {
        let (path, partition_values) = (self.info.path.clone(), self.partition_values.clone());
        let range =
            FileRange { path, size: self.info.size, modified: self.info.modified, start, length, partition_values };
        Split { range, content: self.content.clone() }
    }
}
