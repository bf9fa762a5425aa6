//! A cached column's range and number of distinct values, which the optimiser orders joins by.

use arrow::array::{Array, ArrayRef};
use kindling_plan::ColumnStatistics;
use kindling_types::Result;
use serde::{Deserialize, Serialize};

use super::hashing::{hash_value, mix};
use super::words::{Words, extent};

/// The estimate's standard error is one over the root of this.
const KEPT_HASHES: usize = 256;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Profile {
    /// The least distinct hashes, in order: how low they are tells how many there were.
    hashes: Vec<u64>,
    range: Option<(i64, i64)>,
}

impl Profile {
    pub fn add(&mut self, column: &ArrayRef) -> Result<()> {
        let data_type = column.data_type();
        if data_type.is_nested() || column.logical_null_count() == column.len() {
            return Ok(());
        }
        let valid = arrow::compute::filter(column, &arrow::compute::is_not_null(column)?)?;
        match Words::of(&valid)? {
            Words::One(words) => {
                words.iter().for_each(|word| self.offer(mix(1, *word as u64)));
                self.widen((data_type.is_integer() || data_type.is_temporal()).then(|| extent(&words)));
            }
            Words::Two(wide) => wide.iter().for_each(|x| self.offer(mix(mix(1, *x as u64), (x >> 64) as u64))),
            Words::Bytes(values) => values.iter().flatten().for_each(|value| self.offer(hash_value(value))),
        }
        Ok(())
    }

    pub fn merge(&mut self, other: &Profile) {
        other.hashes.iter().for_each(|hash| self.offer(*hash));
        self.widen(other.range);
    }

    pub fn statistics(&self) -> ColumnStatistics {
        let distinct = match self.hashes.get(KEPT_HASHES - 1) {
            Some(greatest) => (u64::MAX as f64 / *greatest as f64 * (KEPT_HASHES - 1) as f64) as u64,
            None => self.hashes.len() as u64,
        };
        ColumnStatistics { distinct: (distinct > 0).then_some(distinct), range: self.range }
    }

    #[inline(always)]
    fn offer(&mut self, hash: u64) {
        if self.hashes.get(KEPT_HASHES - 1).is_none_or(|greatest| hash < *greatest)
            && let Err(place) = self.hashes.binary_search(&hash)
        {
            self.hashes.truncate(KEPT_HASHES - 1);
            self.hashes.insert(place, hash);
        }
    }

    fn widen(&mut self, range: Option<(i64, i64)>) {
        self.range = self.range.into_iter().chain(range).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
    }
}
