//! Hash functions and the open-addressed table that keys and strings share.

use super::MISSING;
use super::words::first_word;

/// An open-addressed table of numbers, at most half full.
#[derive(Default)]
pub(super) struct Slots {
    pub slots: Vec<u32>,
    shift: u32,
}

impl Slots {
    pub fn new(room: usize, entries: impl Iterator<Item = (u32, u64)>) -> Slots {
        // A small table is kept sparser, so that a missing key seldom meets another.
        let size = (3 * room).max((16 * room).clamp(64, 1 << 14)).next_power_of_two();
        let mut table = Slots { slots: vec![MISSING; size], shift: 64 - size.trailing_zeros() };
        for (number, hash) in entries {
            let place = table.probe(hash, |_| false);
            table.slots[place] = number;
        }
        table
    }

    pub fn fits(&self, count: usize) -> bool {
        2 * count < self.slots.len()
    }

    /// The place of the number that `matches`, or else the empty place where it belongs.
    #[inline(always)]
    pub fn probe(&self, hash: u64, matches: impl Fn(usize) -> bool) -> usize {
        let mut place = (hash >> self.shift) as usize;
        while self.slots[place] != MISSING && !matches(self.slots[place] as usize) {
            place = (place + 1) & (self.slots.len() - 1);
        }
        place
    }
}

const SPREAD: u64 = 0x9e37_79b9_7f4a_7c15;

#[inline(always)]
pub(super) fn mix(hash: u64, word: u64) -> u64 {
    let mixed = (hash ^ word).wrapping_mul(SPREAD);
    (mixed ^ mixed >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93)
}

#[inline(always)]
pub(super) fn hash_words(key: &[i64]) -> u64 {
    mix(0, key.iter().fold(0, |hash: u64, word| (hash ^ hash >> 32).wrapping_mul(SPREAD) ^ *word as u64))
}

#[inline(always)]
pub(super) fn same_words(held: &[i64], key: &[i64]) -> bool {
    held.iter().zip(key).all(|(a, b)| a == b)
}

/// Folds eight or more bytes word by word; the last word may overlap the one before.
#[inline(always)]
fn fold_words(length: usize, mut folded: u64, step: impl Fn(u64, usize) -> u64) -> u64 {
    for word in 0..(length - 1) / 8 {
        folded = step(folded, 8 * word);
    }
    step(folded, length - 8)
}

pub(super) fn hash_value(value: &[u8]) -> u64 {
    if value.len() < 8 { mix(value.len() as u64 + 1, first_word(value) << 3) } else { hash_bytes(value) }
}

#[inline(always)]
pub(super) fn hash_bytes(value: &[u8]) -> u64 {
    fold_words(value.len(), value.len() as u64, |hash, at| mix(hash, first_word(&value[at..])))
}

/// WebAssembly's `memcmp` goes byte by byte.
#[inline(always)]
pub(super) fn same_bytes(held: &[u8], value: &[u8]) -> bool {
    let differences = |found, at| found | (first_word(&held[at..]) ^ first_word(&value[at..]));
    held.len() == value.len() && fold_words(value.len(), 0, differences) == 0
}
