//! Sampling, with the generators that Spark uses, so that a seed picks the same rows.

use std::ops::Range;

use arrow::array::BooleanArray;
use kindling_functions::random::{JavaRandom, XorShift};

use super::rows::keep_rows;
use crate::batches::{BATCH_ROWS, flat_mapped, generated, take_rows};
use crate::{Batches, Context};

/// Up to this mean, one run of multiplications draws a Poisson count. A larger mean is drawn as a sum of such counts.
const SMALL_MEAN: f64 = 40.0;

/// Keeps the rows whose draw falls in `cell`.
pub(super) fn bernoulli(batches: Batches, cell: Range<f64>, seed: i64, context: &Context) -> Batches {
    let mut random = XorShift::new(seed.wrapping_add(context.partition.into()));
    Box::new(batches.map(move |batch| {
        let batch = batch?;
        let kept: Vec<_> = (0..batch.num_rows()).map(|_| cell.contains(&random.next_double())).collect();
        keep_rows(&batch, &BooleanArray::from(kept))
    }))
}

/// Repeats each row `mean` times on average.
pub(super) fn poisson(batches: Batches, mean: f64, seed: i64, context: &Context) -> Batches {
    let mut seeds = JavaRandom::new(seed);
    let mut random = Well::new((0..=context.partition).fold(0, |_, _| seeds.next_long()));
    let (draws, context) = ((mean / SMALL_MEAN).floor() + 1.0, context.clone());
    flat_mapped(batches, move |batch| {
        let mut counts = vec![0; batch.num_rows()];
        for count in &mut counts {
            for draw in 1..=draws as u64 {
                *count += random.next_poisson(mean / draws);
                if draw % 64 == 0 {
                    context.check_interrupt()?;
                }
            }
        }
        let mut rows = (0..).zip(counts).flat_map(|(row, count)| std::iter::repeat_n(row, count));
        Ok(generated(move || {
            let rows: Vec<u32> = rows.by_ref().take(BATCH_ROWS).collect();
            (!rows.is_empty()).then(|| take_rows(&batch, &rows.into())).transpose()
        }))
    })
}

/// The WELL19937c generator of Panneton, L'Ecuyer and Matsumoto.
struct Well {
    pool: [u32; Well::WORDS],
    index: usize,
}

impl Well {
    const WORDS: usize = 624;

    fn new(seed: i64) -> Well {
        let mut pool = [0; Well::WORDS];
        (pool[0], pool[1]) = ((seed >> 32) as u32, seed as u32);
        for place in 2..Well::WORDS {
            let earlier = pool[place - 2] as i32;
            pool[place] = ((earlier ^ earlier >> 30) as u32).wrapping_mul(1_812_433_253).wrapping_add(place as u32);
        }
        Well { pool, index: 0 }
    }

    fn next(&mut self) -> u32 {
        const TOP: u32 = 1 << 31;
        let [here, first, second, third, before_last, last] =
            [0, 70, 179, 449, Well::WORDS - 2, Well::WORDS - 1].map(|ahead| (self.index + ahead) % Well::WORDS);
        let pool = &mut self.pool;
        let a = pool[here] ^ pool[here] << 25 ^ pool[first] ^ pool[first] >> 27;
        let b = pool[second] >> 9 ^ pool[third] ^ pool[third] >> 1;
        let carried = pool[last] & TOP | pool[before_last] & !TOP;
        pool[here] = a ^ b;
        pool[last] = carried ^ a << 9 ^ b << 21 ^ (a ^ b) >> 21;
        pool[before_last] &= TOP;
        self.index = last;
        let tempered = pool[last] ^ pool[last] << 7 & 0xe46e_1700;
        tempered ^ tempered << 15 & 0x9b86_8000
    }

    fn next_double(&mut self) -> f64 {
        (u64::from(self.next() >> 6) << 26 | u64::from(self.next() >> 6)) as f64 / (1u64 << 52) as f64
    }

    fn next_poisson(&mut self, mean: f64) -> usize {
        let (threshold, mut product, mut count) = ((-mean).exp(), 1.0, 0);
        while (count as f64) < 1000.0 * mean {
            product *= self.next_double();
            if product < threshold {
                break;
            }
            count += 1;
        }
        count
    }
}
