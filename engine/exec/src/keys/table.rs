//! Numbers distinct keys in the order they are first seen. Aggregates, joins and `DISTINCT` all stand on this.
//!
//! Every key becomes a fixed number of words: a long string is replaced by its own number among its column's values.

use arrow::array::{Array, ArrayRef};
use arrow::buffer::{NullBuffer, ScalarBuffer};
use itertools::Itertools;
use kindling_types::Result;

use super::hashing::{Slots, hash_words, same_words};
use super::strings::Strings;
use super::words::{Words, extent};

/// The number that [`KeyTable::find`] gives a key that is not there.
pub(crate) const MISSING: u32 = u32::MAX;

/// Keys of one word that lie no further apart than this index an array, with no hashing.
const DIRECT_SPAN: u64 = 1 << 22;

pub(crate) struct KeyTable {
    /// For each key column, whether null is a key like any other. If not, a row with a null there has no key.
    null_is_key: Vec<bool>,
    strings: Vec<Strings>,
    /// Words in each key.
    width: usize,
    words: Vec<i64>,
    /// The number of the null key, when keys are one word and so have no room to say that they are null.
    null: u32,
    index: Index,
    rows_seen: u64,
}

enum Index {
    Direct { least: i64, slots: Vec<u32> },
    Hashed(Slots),
}

/// Encoded keys, row after row.
struct Encoded {
    words: ScalarBuffer<i64>,
    /// The rows whose words are not their key.
    nulls: Option<NullBuffer>,
}

impl KeyTable {
    pub fn new(null_is_key: Vec<bool>) -> KeyTable {
        let strings = null_is_key.iter().map(|_| Strings::default()).collect();
        let index = Index::Direct { least: 0, slots: Vec::new() };
        KeyTable { null_is_key, strings, width: 1, words: Vec::new(), null: MISSING, index, rows_seen: 0 }
    }

    pub fn len(&self) -> usize {
        self.words.len() / self.width
    }

    pub fn bytes(&self) -> u64 {
        let (Index::Direct { slots, .. } | Index::Hashed(Slots { slots, .. })) = &self.index;
        let strings = self.strings.iter().map(Strings::size);
        (8 * self.words.len() + 4 * slots.len() + strings.sum::<usize>()) as u64
    }

    /// Gives each row's number, and the rows at which new keys first appear.
    pub fn insert(&mut self, keys: &[ArrayRef]) -> Result<(Vec<u32>, Vec<u32>)> {
        let Encoded { words, nulls } = self.encode(keys, true)?;
        self.rows_seen += keys[0].len() as u64;
        self.make_room(&words, nulls.as_ref());
        let (mut numbers, mut first_rows) = (vec![MISSING; keys[0].len()], Vec::new());
        let all = std::iter::once((0, numbers.len())).filter(|_| nulls.is_none());
        let mut null_row = nulls
            .as_ref()
            .filter(|_| self.width == 1 && self.null_is_key[0] && self.null == MISSING)
            .and_then(|nulls| nulls.iter().position(|valid| !valid));
        // The empty run at the end gives a null after the last key its turn.
        for (start, end) in
            all.chain(nulls.iter().flat_map(NullBuffer::valid_slices)).chain([(keys[0].len(), keys[0].len())])
        {
            if let Some(row) = null_row.take_if(|row| *row < start) {
                self.null = self.len() as u32;
                self.words.push(0);
                first_rows.push(row as u32);
            }
            let (words, numbers) = (&words[start * self.width..end * self.width], &mut numbers[start..end]);
            match self.width {
                1 => self.insert_run::<1>(words, numbers, start, &mut first_rows),
                2 => self.insert_run::<2>(words, numbers, start, &mut first_rows),
                3 => self.insert_run::<3>(words, numbers, start, &mut first_rows),
                _ => self.insert_run::<0>(words, numbers, start, &mut first_rows),
            }
        }
        self.number_nulls(&mut numbers, nulls);
        Ok((numbers, first_rows))
    }

    /// `WIDTH` is the table's, so that loops over a key unroll; or else zero.
    fn insert_run<const WIDTH: usize>(
        &mut self,
        words: &[i64],
        numbers: &mut [u32],
        start: usize,
        first_rows: &mut Vec<u32>,
    ) {
        let (width, known) = (if WIDTH == 0 { self.width } else { WIDTH }, &mut self.words);
        let mut fill = |slot: &mut u32, known: &mut Vec<i64>, key: &[i64], row: usize| {
            *slot = (known.len() / width) as u32;
            key.iter().for_each(|word| known.push(*word));
            first_rows.push((start + row) as u32);
        };
        let rows = numbers.iter_mut().zip(words.chunks_exact(width)).enumerate();
        match &mut self.index {
            Index::Direct { least, slots } => {
                let (least, slots) = (*least, slots.as_mut_slice());
                for (row, (number, key)) in rows {
                    let slot = &mut slots[key[0].wrapping_sub(least) as usize];
                    if *slot == MISSING {
                        fill(slot, known, key, row);
                    }
                    *number = *slot;
                }
            }
            Index::Hashed(slots) => {
                for (row, (number, key)) in rows {
                    let place = slots.probe(hash_words(key), |held| same_words(&known[held * width..][..width], key));
                    let slot = &mut slots.slots[place];
                    if *slot == MISSING {
                        fill(slot, known, key, row);
                    }
                    *number = *slot;
                }
            }
        }
    }

    /// Gives each row's number, or [`MISSING`].
    pub fn find(&mut self, keys: &[ArrayRef]) -> Result<Vec<u32>> {
        let Encoded { words, nulls } = self.encode(keys, false)?;
        let mut numbers: Vec<u32> = match (&self.index, self.width) {
            _ if self.words.is_empty() => vec![MISSING; keys[0].len()],
            (Index::Direct { least, slots }, _) => {
                let (least, slots) = (*least, slots.as_slice());
                let slot = |offset: u64| if offset < slots.len() as u64 { slots[offset as usize] } else { MISSING };
                words.iter().map(|word| slot(word.wrapping_sub(least) as u64)).collect()
            }
            (Index::Hashed(slots), 1) => self.find_hashed::<1>(slots, &words),
            (Index::Hashed(slots), 2) => self.find_hashed::<2>(slots, &words),
            (Index::Hashed(slots), _) => self.find_hashed::<0>(slots, &words),
        };
        self.number_nulls(&mut numbers, nulls);
        Ok(numbers)
    }

    fn find_hashed<const WIDTH: usize>(&self, slots: &Slots, words: &[i64]) -> Vec<u32> {
        let (width, known) = (if WIDTH == 0 { self.width } else { WIDTH }, self.words.as_slice());
        let place = |key| slots.probe(hash_words(key), |held| same_words(&known[held * width..][..width], key));
        words.chunks_exact(width).map(|key| slots.slots[place(key)]).collect()
    }

    fn number_nulls(&self, numbers: &mut [u32], nulls: Option<NullBuffer>) {
        if let Some(nulls) = nulls {
            (!nulls.inner()).set_indices().for_each(|row| numbers[row] = self.null);
        }
    }

    fn encode(&mut self, keys: &[ArrayRef], inserting: bool) -> Result<Encoded> {
        let rows = keys[0].len();
        let nulls_of = |key: &ArrayRef| key.logical_nulls().filter(|nulls| nulls.null_count() > 0);
        let (mut columns, mut owners) = (Vec::with_capacity(keys.len()), Vec::new());
        for (position, (key, strings)) in keys.iter().zip(&mut self.strings).enumerate() {
            match Words::of(key)? {
                Words::One(words) => columns.push(words),
                Words::Two(wide) => {
                    columns.extend([0, 64].map(|shift| wide.iter().map(|x| (x >> shift) as i64).collect()));
                }
                Words::Bytes(values) => columns.push(strings.words(&values, inserting)),
            }
            owners.resize(columns.len(), position);
        }
        if let [words] = columns.as_slice() {
            return Ok(Encoded { words: words.clone(), nulls: nulls_of(&keys[0]) });
        }
        // Keys get words of null flags only once there has been a null.
        let has_null_key =
            keys.iter().zip(&self.null_is_key).any(|(key, is_key)| *is_key && key.logical_null_count() > 0);
        let width = self.width.max(columns.len() + if has_null_key { keys.len().div_ceil(64) } else { 0 });
        if width > self.width {
            let padded = self.words.chunks(self.width).flat_map(|key| key.iter().copied().pad_using(width, |_| 0));
            (self.words, self.width, self.index) = (padded.collect(), width, Index::Hashed(Slots::default()));
            self.make_room(&[], None);
        }
        let (mut words, mut keyless) = (vec![0; rows * width], None);
        for (place, (column, owner)) in columns.iter().zip(owners).enumerate() {
            words.chunks_exact_mut(width).zip(column).for_each(|(key, word)| key[place] = *word);
            let Some(nulls) = nulls_of(&keys[owner]) else { continue };
            if !self.null_is_key[owner] {
                keyless = NullBuffer::union(keyless.as_ref(), Some(&nulls));
                continue;
            }
            for row in (!nulls.inner()).set_indices() {
                words[row * width + place] = 0;
                words[row * width + columns.len() + owner / 64] |= 1 << (owner % 64);
            }
        }
        Ok(Encoded { words: words.into(), nulls: keyless })
    }

    /// Rebuilds the index if these keys might not fit in it.
    fn make_room(&mut self, words: &[i64], nulls: Option<&NullBuffer>) {
        let (width, null) = (self.width, self.null);
        let known = || (0..).zip(self.words.chunks_exact(width)).filter(move |(number, _)| *number != null);
        if let (Index::Direct { least, slots }, 1) = (&self.index, width) {
            let (low, high) = match nulls {
                None => extent(words),
                Some(nulls) => extent(&nulls.valid_indices().map(|row| words[row]).collect::<Vec<_>>()),
            };
            if low > high || low >= *least && high.abs_diff(*least) < slots.len() as u64 {
                return;
            }
            let held = known().map(|(_, key)| key[0]);
            let (low, high) = held.fold((low, high), |(low, high), word| (low.min(word), high.max(word)));
            let span = high.abs_diff(low);
            if span < DIRECT_SPAN.min(DIRECT_SPAN / 64 + 256 * self.rows_seen) {
                // Keys that have outgrown the array once are likely to go on, in either direction.
                let slack = if slots.is_empty() { 0 } else { span / 2 };
                let least = low.saturating_sub_unsigned(slack);
                let mut slots = vec![MISSING; (high.saturating_add_unsigned(slack).abs_diff(least) + 1) as usize];
                known().for_each(|(number, key)| slots[key[0].abs_diff(least) as usize] = number);
                self.index = Index::Direct { least, slots };
                return;
            }
        }
        let needed = self.len() + words.len() / width;
        if !matches!(&self.index, Index::Hashed(slots) if slots.fits(needed)) {
            self.index = Index::Hashed(Slots::new(needed, known().map(|(number, key)| (number, hash_words(key)))));
        }
    }
}
