//! Numbers distinct keys in the order they are first seen. Aggregates, joins and `DISTINCT` all stand on this.
//!
//! Every key becomes a fixed number of words: a long string is replaced by its own number among its column's values.

use arrow::array::{Array, ArrayRef, BinaryArray};
use arrow::buffer::{NullBuffer, ScalarBuffer};
use kindling_types::Result;

use super::words::{Words, extent, first_word};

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
    count: u32,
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
        KeyTable { null_is_key, strings, width: 1, words: Vec::new(), count: 0, null: MISSING, index, rows_seen: 0 }
    }

    pub fn len(&self) -> usize {
        self.count as usize
    }

    pub fn bytes(&self) -> u64 {
        let (Index::Direct { slots, .. } | Index::Hashed(Slots { slots, .. })) = &self.index;
        let strings = self.strings.iter().map(|x| x.bytes.len() + 4 * x.ends.len() + 4 * x.slots.slots.len());
        (8 * self.words.len() + 4 * slots.len() + strings.sum::<usize>()) as u64
    }

    /// Gives each row's number, and the rows at which new keys first appear.
    pub fn insert(&mut self, keys: &[ArrayRef]) -> Result<(Vec<u32>, Vec<u32>)> {
        let Encoded { words, nulls } = self.encode(keys, true)?;
        self.rows_seen += keys[0].len() as u64;
        self.make_room(&words, nulls.as_ref());
        let (mut numbers, mut first_rows) = (vec![MISSING; keys[0].len()], Vec::new());
        let KeyTable { width, words: known, count, null, index, null_is_key, .. } = self;
        let (width, keeps_null) = (*width, *width == 1 && null_is_key[0]);
        for (row, number) in numbers.iter_mut().enumerate() {
            let key = &words[row * width..][..width];
            let slot = match index {
                _ if nulls.as_ref().is_some_and(|nulls| nulls.is_null(row)) => {
                    if !keeps_null {
                        continue;
                    }
                    &mut *null
                }
                Index::Direct { least, slots } => &mut slots[key[0].wrapping_sub(*least) as usize],
                Index::Hashed(slots) => {
                    let place = slots.probe(hash_words(key), |held| same_words(&known[held * width..], key));
                    &mut slots.slots[place]
                }
            };
            if *slot == MISSING {
                *slot = *count;
                *count += 1;
                known.extend(key.iter().copied());
                first_rows.push(row as u32);
            }
            *number = *slot;
        }
        Ok((numbers, first_rows))
    }

    /// Gives each row's number, or [`MISSING`].
    pub fn find(&mut self, keys: &[ArrayRef]) -> Result<Vec<u32>> {
        let Encoded { words, nulls } = self.encode(keys, false)?;
        let (width, known) = (self.width, &self.words);
        let mut numbers: Vec<u32> = match &self.index {
            _ if self.count == 0 => vec![MISSING; keys[0].len()],
            Index::Direct { least, slots } => {
                let slot = |offset: u64| if offset < slots.len() as u64 { slots[offset as usize] } else { MISSING };
                words.iter().map(|word| slot(word.wrapping_sub(*least) as u64)).collect()
            }
            Index::Hashed(slots) if width == 1 => {
                words.iter().map(|&word| slots.slots[slots.probe(mix(0, word as u64), |held| known[held] == word)]).collect()
            }
            Index::Hashed(slots) => {
                let place = |key| slots.probe(hash_words(key), |held| same_words(&known[held * width..], key));
                words.chunks_exact(width).map(|key| slots.slots[place(key)]).collect()
            }
        };
        if let Some(nulls) = nulls {
            (!nulls.inner()).set_indices().for_each(|row| numbers[row] = self.null);
        }
        Ok(numbers)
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
        let flag_words = if self.null_is_key.contains(&true) { keys.len().div_ceil(64) } else { 0 };
        let width = columns.len() + flag_words;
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
        self.width = width;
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
            if span < DIRECT_SPAN.min(1024 + 128 * self.rows_seen) {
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

/// An open-addressed table of numbers, at most half full.
#[derive(Default)]
struct Slots {
    slots: Vec<u32>,
    shift: u32,
}

impl Slots {
    fn new(room: usize, entries: impl Iterator<Item = (u32, u64)>) -> Slots {
        let size = (3 * room).max(64).next_power_of_two();
        let mut table = Slots { slots: vec![MISSING; size], shift: 64 - size.trailing_zeros() };
        for (number, hash) in entries {
            let place = table.probe(hash, |_| false);
            table.slots[place] = number;
        }
        table
    }

    fn fits(&self, count: usize) -> bool {
        2 * count < self.slots.len()
    }

    /// The place of the number that `matches`, or else the empty place where it belongs.
    #[inline(always)]
    fn probe(&self, hash: u64, matches: impl Fn(usize) -> bool) -> usize {
        let mut place = (hash >> self.shift) as usize;
        while self.slots[place] != MISSING && !matches(self.slots[place] as usize) {
            place = (place + 1) & (self.slots.len() - 1);
        }
        place
    }
}

/// The long values of one column.
#[derive(Default)]
struct Strings {
    bytes: Vec<u8>,
    ends: Vec<u32>,
    slots: Slots,
}

impl Strings {
    fn get(&self, number: usize) -> &[u8] {
        let start = if number == 0 { 0 } else { self.ends[number - 1] };
        &self.bytes[start as usize..self.ends[number] as usize]
    }

    /// A value of under eight bytes is its own word, with its length; a longer one gets a negative word.
    fn words(&mut self, values: &BinaryArray, inserting: bool) -> ScalarBuffer<i64> {
        let data = values.value_data();
        let word = |bounds: &[i32]| {
            let value = &data[bounds[0] as usize..bounds[1] as usize];
            if value.len() < 8 {
                (first_word(value) << 3 | value.len() as u64) as i64
            } else {
                -1 - i64::from(self.number(value, inserting))
            }
        };
        values.value_offsets().windows(2).map(word).collect::<Vec<_>>().into()
    }

    fn number(&mut self, value: &[u8], inserting: bool) -> u32 {
        let count = self.ends.len();
        if !self.slots.fits(count + 1) {
            self.slots = Slots::new(2 * count, (0..count).map(|held| (held as u32, hash_bytes(self.get(held)))));
        }
        let place = self.slots.probe(hash_bytes(value), |held| same_bytes(self.get(held), value));
        if inserting && self.slots.slots[place] == MISSING {
            self.slots.slots[place] = count as u32;
            self.bytes.extend_from_slice(value);
            self.ends.push(self.bytes.len() as u32);
        }
        self.slots.slots[place]
    }
}

#[inline(always)]
pub(super) fn mix(hash: u64, word: u64) -> u64 {
    let mixed = (hash ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (mixed ^ mixed >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93)
}

#[inline(always)]
fn hash_words(key: &[i64]) -> u64 {
    key.iter().fold(0, |hash, word| mix(hash, *word as u64))
}

#[inline(always)]
fn same_words(held: &[i64], key: &[i64]) -> bool {
    held.iter().zip(key).all(|(a, b)| a == b)
}

/// Eight or more bytes as words; the last may overlap the one before. WebAssembly's `memcmp` goes byte by byte.
#[inline(always)]
fn long_words(value: &[u8]) -> impl Iterator<Item = u64> {
    value[..value.len() - 1].as_chunks().0.iter().chain(value.last_chunk()).map(|chunk| u64::from_le_bytes(*chunk))
}

pub(super) fn hash_value(value: &[u8]) -> u64 {
    if value.len() < 8 { mix(value.len() as u64 + 1, first_word(value) << 3) } else { hash_bytes(value) }
}

fn hash_bytes(value: &[u8]) -> u64 {
    long_words(value).fold(value.len() as u64, mix)
}

fn same_bytes(held: &[u8], value: &[u8]) -> bool {
    held.len() == value.len() && long_words(held).zip(long_words(value)).all(|(a, b)| a == b)
}
