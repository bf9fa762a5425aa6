//! A stable sort of row numbers. Keys are squeezed into as few bits as their values need, and sorted by radix.

use arrow::array::{Array, ArrayRef, BinaryArray};
use kindling_functions::SortOrder;
use kindling_types::Result;

use super::KeyTable;
use super::words::{Words, extent, first_word};
use crate::Context;

const RADIX_BITS: u32 = 11;

/// With fewer rows than this, comparing is quicker than counting.
const FEW_ROWS: usize = 512;

/// Each row's code, in the low `bits`.
struct Codes {
    values: Vec<u64>,
    bits: u32,
}

/// The row numbers in the keys' order; equal rows keep theirs.
pub(crate) fn sorted_rows(keys: &[ArrayRef], orders: &[SortOrder], rows: usize, context: &Context) -> Result<Vec<u32>> {
    let mut memory = context.reserve();
    memory.grow(32 * rows as u64)?;
    let mut order: Vec<u32> = (0..rows as u32).collect();
    let mut packed = Codes { values: vec![0; rows], bits: 0 };
    for (key, key_order) in keys.iter().zip(orders).rev() {
        for codes in column_codes(key, *key_order)?.into_iter().filter(|codes| codes.bits > 0) {
            context.check_interrupt()?;
            if packed.bits + codes.bits > 64 {
                order = reorder(order, &std::mem::replace(&mut packed, codes));
            } else {
                packed.values.iter_mut().zip(codes.values).for_each(|(word, code)| *word |= code << packed.bits);
                packed.bits += codes.bits;
            }
        }
    }
    Ok(reorder(order, &packed))
}

/// The least significant first.
fn column_codes(key: &ArrayRef, order: SortOrder) -> Result<Vec<Codes>> {
    let mut words: Vec<Vec<i64>> = match Words::of(key)? {
        Words::One(words) => vec![words.to_vec()],
        Words::Two(wide) if wide.iter().all(|x| i64::try_from(*x).is_ok()) => {
            vec![wide.iter().map(|x| *x as i64).collect()]
        }
        Words::Two(wide) => {
            vec![wide.iter().map(|x| *x as i64 ^ i64::MIN).collect(), wide.iter().map(|x| (x >> 64) as i64).collect()]
        }
        Words::Bytes(values) => vec![ranks(values)?],
    };
    let nulls = key.logical_nulls().filter(|nulls| nulls.null_count() > 0);
    if let Some(nulls) = &nulls {
        for words in &mut words {
            let filler = nulls.valid_indices().next().map_or(0, |row| words[row]);
            (!nulls.inner()).set_indices().for_each(|row| words[row] = filler);
        }
    }
    let flags = nulls.map(|nulls| narrowed(nulls.iter().map(i64::from).collect(), !order.nulls_first));
    Ok(words.into_iter().map(|words| narrowed(words, order.descending)).chain(flags).collect())
}

fn narrowed(words: Vec<i64>, descending: bool) -> Codes {
    let (least, greatest) = extent(&words);
    let origin = if descending { greatest } else { least };
    let bits = 64 - greatest.abs_diff(least).leading_zeros();
    Codes { values: words.into_iter().map(|word| word.abs_diff(origin)).collect(), bits }
}

/// Each value's place among the distinct ones.
fn ranks(values: BinaryArray) -> Result<Vec<i64>> {
    let (numbers, first_rows) = KeyTable::new(vec![true]).insert(&[std::sync::Arc::new(values.clone())])?;
    let mut distinct: Vec<_> = first_rows.iter().map(|row| (0, *row)).collect();
    let value = |row: u32| values.value(row as usize);
    // Sorts by eight bytes at a time, and goes on only among values that have been equal so far.
    let mut tied = vec![(0..distinct.len(), 0)];
    while let Some((range, depth)) = tied.pop() {
        let group = &mut distinct[range.clone()];
        if group.len() < 8 || group.iter().all(|(_, row)| value(*row).len() <= depth) {
            group.sort_unstable_by_key(|(_, row)| value(*row));
            continue;
        }
        for (word, row) in group.iter_mut() {
            *word = first_word(value(*row).get(depth..).unwrap_or_default()).swap_bytes();
        }
        group.sort_unstable_by_key(|(word, _)| *word);
        let mut start = range.start;
        for equal in group.chunk_by(|a, b| a.0 == b.0) {
            tied.extend((equal.len() > 1).then_some((start..start + equal.len(), depth + 8)));
            start += equal.len();
        }
    }
    let mut ranks = vec![0; distinct.len()];
    (0..).zip(distinct).for_each(|(rank, (_, row))| ranks[numbers[row as usize] as usize] = rank);
    Ok(numbers.iter().map(|number| ranks[*number as usize]).collect())
}

/// Sorts `order` stably by its rows' codes.
fn reorder(mut order: Vec<u32>, codes: &Codes) -> Vec<u32> {
    let mut values: Vec<u64> = order.iter().map(|row| codes.values[*row as usize]).collect();
    if values.is_sorted() {
        return order;
    }
    if order.len() < FEW_ROWS {
        order.sort_by_key(|row| codes.values[*row as usize]);
        return order;
    }
    let (mut moved_values, mut moved_order) = (vec![0; order.len()], vec![0; order.len()]);
    for shift in (0..codes.bits).step_by(RADIX_BITS as usize) {
        let digit = |value: u64| (value >> shift) as usize % (1 << RADIX_BITS);
        let mut places = [0; 1 << RADIX_BITS];
        values.iter().for_each(|value| places[digit(*value)] += 1);
        if places[digit(values[0])] == order.len() {
            continue;
        }
        places.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
        for (&value, &row) in values.iter().zip(&order) {
            let place = &mut places[digit(value)];
            (moved_values[*place], moved_order[*place]) = (value, row);
            *place += 1;
        }
        std::mem::swap(&mut values, &mut moved_values);
        std::mem::swap(&mut order, &mut moved_order);
    }
    order
}
