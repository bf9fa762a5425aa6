//! Turns the strings of a key column into words.

use arrow::array::BinaryArray;
use arrow::buffer::ScalarBuffer;

use super::MISSING;
use super::hashing::{Slots, hash_bytes, same_bytes};
use super::words::first_word;

/// The long values of one column.
#[derive(Default)]
pub(super) struct Strings {
    bytes: Vec<u8>,
    ends: Vec<u32>,
    slots: Slots,
}

impl Strings {
    pub fn size(&self) -> usize {
        self.bytes.len() + 4 * (self.ends.len() + self.slots.slots.len())
    }

    fn get(&self, number: usize) -> &[u8] {
        let start = if number == 0 { 0 } else { self.ends[number - 1] };
        &self.bytes[start as usize..self.ends[number] as usize]
    }

    /// A value of under eight bytes is its own word, with its length; a longer one gets a negative word.
    pub fn words(&mut self, values: &BinaryArray, inserting: bool) -> ScalarBuffer<i64> {
        let data = values.value_data();
        let word = |bounds: &[i32]| {
            let (start, length) = (bounds[0] as usize, (bounds[1] - bounds[0]) as usize);
            if length < 8 {
                ((first_word(&data[start..]) & !(u64::MAX << (8 * length))) << 3 | length as u64) as i64
            } else {
                -1 - i64::from(self.number(&data[start..start + length], inserting))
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
