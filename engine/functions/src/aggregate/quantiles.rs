//! The quantile summary of Greenwald and Khanna, with Spark's buffer sizes, so that it picks the same values.

use serde::{Deserialize, Serialize};

use super::fold::plain_nan;

const BUFFERED_VALUES: usize = 50_000;
const SAMPLES_BEFORE_COMPRESSING: usize = 10_000;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Summary {
    /// In order of value.
    samples: Vec<Sample>,
    /// The values that the samples stand for.
    count: u64,
    buffer: Vec<f64>,
    is_loose: bool,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Sample {
    value: f64,
    /// Its least possible rank, less that of the sample before.
    gap: u64,
    /// How much greater its rank may be.
    doubt: u64,
}

/// The most that a sample's rank may be off by, among so many values.
fn tolerance(error: f64, count: u64) -> f64 {
    2.0 * error * count as f64
}

impl Summary {
    pub fn is_empty(&self) -> bool {
        self.samples.is_empty()
    }

    pub fn bytes(&self) -> usize {
        size_of_val(self.samples.as_slice()) + size_of_val(self.buffer.as_slice())
    }

    pub fn insert(&mut self, value: f64, error: f64) {
        self.buffer.push(plain_nan(value));
        self.is_loose = true;
        if self.buffer.len() >= BUFFERED_VALUES {
            self.flush(error);
            if self.samples.len() >= SAMPLES_BEFORE_COMPRESSING {
                self.compress(error);
            }
        }
    }

    fn flush(&mut self, error: f64) {
        let mut values = std::mem::take(&mut self.buffer);
        values.sort_unstable_by(f64::total_cmp);
        let mut old = std::mem::take(&mut self.samples).into_iter().peekable();
        for (place, &value) in values.iter().enumerate() {
            self.samples.extend(std::iter::from_fn(|| old.next_if(|sample| sample.value <= value)));
            self.count += 1;
            let is_extreme = self.samples.is_empty() || old.peek().is_none() && place + 1 == values.len();
            let doubt = if is_extreme { 0 } else { tolerance(error, self.count) as u64 };
            self.samples.push(Sample { value, gap: 1, doubt });
        }
        self.samples.extend(old);
    }

    /// Folds each sample into its successor where the error allows. The first and the last always stay.
    pub fn compress(&mut self, error: f64) {
        if !std::mem::take(&mut self.is_loose) {
            return;
        }
        self.flush(error);
        let mut kept: Vec<Sample> = Vec::new();
        for (place, sample) in self.samples.iter().enumerate().rev() {
            match kept.last_mut() {
                Some(next)
                    if place > 0 && ((sample.gap + next.gap + next.doubt) as f64) < tolerance(error, self.count) =>
                {
                    next.gap += sample.gap;
                }
                _ => kept.push(*sample),
            }
        }
        kept.reverse();
        self.samples = kept;
    }

    pub fn merge(&mut self, mut other: Summary, error: f64) {
        self.compress(error);
        other.compress(error);
        if self.is_empty() {
            *self = other;
        } else if !other.is_empty() {
            let sides = [std::mem::take(&mut self.samples), other.samples];
            let (counts, mut next) = ([self.count, other.count], [0, 0]);
            while let (Some(ours), Some(theirs)) = (sides[0].get(next[0]), sides[1].get(next[1])) {
                let (side, sample) = if ours.value < theirs.value { (0, ours) } else { (1, theirs) };
                // Between two of the other side's samples, it inherits their doubt.
                let inherited = if next[1 - side] > 0 { tolerance(error, counts[1 - side]) as u64 } else { 0 };
                self.samples.push(Sample { doubt: sample.doubt + inherited, ..*sample });
                next[side] += 1;
            }
            self.samples.extend(sides[0][next[0]..].iter().chain(&sides[1][next[1]..]));
            (self.count, self.is_loose) = (self.count + other.count, true);
            self.compress(error);
        }
    }

    /// The summary must be compressed, and not empty.
    pub fn quantile(&self, fraction: f64, error: f64) -> f64 {
        let last = &self.samples[self.samples.len() - 1];
        if fraction <= error || fraction >= 1.0 - error {
            return if fraction <= error { self.samples[0].value } else { last.value };
        }
        let slack = self.samples.iter().map(|sample| sample.gap + sample.doubt).max().unwrap_or(0) / 2;
        let (rank, mut least) = ((fraction * self.count as f64).ceil() as u64, 0);
        let near = self.samples.iter().find(|sample| {
            least += sample.gap;
            least + sample.doubt <= rank + slack && rank <= least + slack
        });
        near.unwrap_or(last).value
    }
}
