//! The three ways to find the build rows that a streamed row may match.

use std::cell::RefCell;
use std::ops::Range;

use arrow::array::{Array, ArrayRef, RecordBatch};
use arrow::buffer::NullBuffer;
use kindling_functions::SortOrder;
use kindling_plan::JoinStrategy;
use kindling_types::Result;

use crate::batches::batch_bytes;
use crate::context::Evaluators;
use crate::keys::{Comparable, KeyTable, MISSING};
use crate::{Context, Input};

/// The side that a join holds, ready to be searched.
pub(crate) struct BuildSide {
    pub(super) rows: RecordBatch,
    pub(super) row_bytes: u64,
    pub(super) bytes: u64,
    pub(super) has_null_key: bool,
    pub(super) matcher: RefCell<Matcher>,
}

impl BuildSide {
    pub(super) fn new(
        input: Input,
        keys: &Evaluators,
        null_safe: Vec<bool>,
        strategy: JoinStrategy,
        context: &Context,
    ) -> Result<BuildSide> {
        let (rows, _memory) = input.gather(context)?;
        let (keys, bytes) = (keys.evaluate(&rows)?, batch_bytes(&rows));
        let matcher = match strategy {
            _ if keys.is_empty() => Matcher::Every(rows.num_rows() as u32),
            JoinStrategy::SortMerge => Matcher::merge(&keys, null_safe)?,
            _ => Matcher::hash(&keys, null_safe)?,
        };
        Ok(BuildSide {
            row_bytes: bytes / rows.num_rows().max(1) as u64,
            bytes: bytes + matcher.bytes(),
            has_null_key: keys.iter().any(|key| key.logical_null_count() > 0),
            rows,
            matcher: RefCell::new(matcher),
        })
    }
}

pub(super) enum Matcher {
    /// A nested loop, over this many rows.
    Every(u32),
    Hash(Box<Buckets>),
    /// Both sides are sorted, so one cursor moves forward through the build rows.
    Merge {
        keys: Comparable,
        null_safe: Vec<bool>,
        rows: u32,
        cursor: u32,
    },
}

pub(super) struct Buckets {
    table: KeyTable,
    /// Where each key's rows start in `rows`, and then where the last end.
    starts: Vec<u32>,
    rows: Vec<u32>,
}

/// The streamed rows that have candidates, and where those are; see [`Matcher::extend`].
pub(super) type Candidates = Vec<(u32, Range<u32>)>;

impl Matcher {
    fn hash(keys: &[ArrayRef], null_safe: Vec<bool>) -> Result<Matcher> {
        let mut table = KeyTable::new(null_safe);
        let (numbers, _) = table.insert(keys)?;
        let keyed = || (0..).zip(&numbers).filter(|(_, number)| **number != MISSING);
        let mut starts = vec![0; table.len() + 1];
        keyed().for_each(|(_, number)| starts[*number as usize] += 1);
        let total = starts.iter_mut().fold(0, |total, count| {
            *count += total;
            *count
        });
        // Filled from the back: Spark's hash relations give a key's latest row first.
        let mut rows = vec![0; total as usize];
        for (row, number) in keyed() {
            starts[*number as usize] -= 1;
            rows[starts[*number as usize] as usize] = row;
        }
        Ok(Matcher::Hash(Box::new(Buckets { table, starts, rows })))
    }

    fn merge(keys: &[ArrayRef], null_safe: Vec<bool>) -> Result<Matcher> {
        Ok(Matcher::Merge { keys: ascending(keys)?, null_safe, rows: keys[0].len() as u32, cursor: 0 })
    }

    fn bytes(&self) -> u64 {
        let Matcher::Hash(buckets) = self else { return 0 };
        buckets.table.bytes() + 4 * (buckets.starts.len() + buckets.rows.len()) as u64
    }

    /// A merge lists every row, since even one without candidates has a place among the build rows.
    pub fn candidates(&mut self, keys: &[ArrayRef], count: usize) -> Result<Candidates> {
        let mut found = Vec::with_capacity(count);
        match self {
            Matcher::Every(rows) => found.extend((0..count as u32).map(|row| (row, 0..*rows))),
            Matcher::Hash(buckets) => {
                for (row, number) in (0..).zip(buckets.table.find(keys)?) {
                    if number != MISSING {
                        found.push((row, buckets.starts[number as usize]..buckets.starts[number as usize + 1]));
                    }
                }
            }
            Matcher::Merge { keys: build, null_safe, rows, cursor } => {
                let comparator = build.against(&ascending(keys)?)?;
                let strict = keys.iter().zip(null_safe).filter(|(_, null_safe)| !**null_safe);
                let nulls = strict
                    .fold(None, |nulls, (key, _)| NullBuffer::union(nulls.as_ref(), key.logical_nulls().as_ref()));
                let mut end = *cursor;
                for row in 0..count {
                    if nulls.as_ref().is_some_and(|nulls| nulls.is_null(row)) {
                        found.push((row as u32, *cursor..*cursor));
                        continue;
                    }
                    while *cursor < *rows && comparator.compare(*cursor as usize, row).is_lt() {
                        *cursor += 1;
                    }
                    end = end.max(*cursor);
                    while end < *rows && comparator.compare(end as usize, row).is_eq() {
                        end += 1;
                    }
                    found.push((row as u32, *cursor..end));
                }
            }
        }
        Ok(found)
    }

    /// Appends the build rows at these places.
    #[inline(always)]
    pub fn extend(&self, rows: &mut Vec<u32>, places: Range<u32>) {
        match self {
            Matcher::Hash(buckets) => places.for_each(|place| rows.push(buckets.rows[place as usize])),
            _ => rows.extend(places),
        }
    }
}

fn ascending(keys: &[ArrayRef]) -> Result<Comparable> {
    Comparable::new(keys, &vec![SortOrder::ASCENDING; keys.len()])
}
