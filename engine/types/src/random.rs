//! The random number generators behind Spark's seeded results.

/// Spark's `XORShiftRandom`, with the methods of `java.util.Random`.
#[derive(Clone, Debug)]
pub struct XorShift {
    state: u64,
    spare_gaussian: Option<f64>,
}

impl XorShift {
    /// A partition's generator is seeded with the user's seed plus the partition's index.
    pub fn new(seed: i64) -> Self {
        // Scala's `MurmurHash3.arraySeed`.
        const ARRAY_SEED: u32 = 0x3c07_4a61;
        let low = murmur3_bytes(&seed.to_be_bytes(), ARRAY_SEED);
        let high = murmur3_bytes(&seed.to_be_bytes(), low);
        XorShift { state: u64::from(high) << 32 | u64::from(low), spare_gaussian: None }
    }

    fn next(&mut self, bits: u32) -> u64 {
        self.state ^= self.state << 21;
        self.state ^= self.state >> 35;
        self.state ^= self.state << 4;
        self.state & ((1 << bits) - 1)
    }

    pub fn next_double(&mut self) -> f64 {
        ((self.next(26) << 27) + self.next(27)) as f64 / (1u64 << 53) as f64
    }

    pub fn next_int(&mut self) -> i32 {
        self.next(32) as i32
    }

    pub fn next_long(&mut self) -> i64 {
        (i64::from(self.next_int()) << 32).wrapping_add(self.next_int().into())
    }

    /// From 0 up to a positive `bound`, which is left out.
    pub fn next_below(&mut self, bound: u32) -> u32 {
        below(bound, || self.next(31))
    }

    pub fn next_gaussian(&mut self) -> f64 {
        if let Some(spare) = self.spare_gaussian.take() {
            return spare;
        }
        loop {
            let (x, y) = (2.0 * self.next_double() - 1.0, 2.0 * self.next_double() - 1.0);
            let square = x * x + y * y;
            if square < 1.0 && square != 0.0 {
                let factor = (-2.0 * libm::log(square) / square).sqrt();
                self.spare_gaussian = Some(y * factor);
                return x * factor;
            }
        }
    }
}

/// `java.util.Random`.
#[derive(Clone, Debug)]
pub struct JavaRandom(i64);

impl JavaRandom {
    const MULTIPLIER: i64 = 0x5_deec_e66d;

    pub fn new(seed: i64) -> Self {
        JavaRandom(seed ^ Self::MULTIPLIER)
    }

    fn next(&mut self, bits: u32) -> i64 {
        self.0 = self.0.wrapping_mul(Self::MULTIPLIER).wrapping_add(11) & ((1 << 48) - 1);
        i64::from((self.0 >> (48 - bits)) as i32)
    }

    pub fn next_long(&mut self) -> i64 {
        (self.next(32) << 32).wrapping_add(self.next(32))
    }

    pub fn next_double(&mut self) -> f64 {
        ((self.next(26) << 27) + self.next(27)) as f64 / (1u64 << 53) as f64
    }
}

/// Java's way to draw below a bound from 31 random bits at a time.
fn below(bound: u32, mut draw: impl FnMut() -> u64) -> u32 {
    let bound = u64::from(bound);
    loop {
        let bits = draw();
        if bound.is_power_of_two() {
            return ((bound * bits) >> 31) as u32;
        }
        if bits - bits % bound + bound <= 1 << 31 {
            return (bits % bound) as u32;
        }
    }
}

/// MT19937, seeded and drawn from as in Apache Commons Math. It serves `uuid` and `shuffle`.
pub struct MersenneTwister(rand_mt::Mt);

impl MersenneTwister {
    pub fn new(seed: i64) -> Self {
        MersenneTwister(rand_mt::Mt::new_with_key([(seed >> 32) as u32, seed as u32]))
    }

    pub fn next_long(&mut self) -> u64 {
        u64::from(self.0.next_u32()) << 32 | u64::from(self.0.next_u32())
    }

    pub fn next_below(&mut self, bound: u32) -> u32 {
        below(bound, || (self.0.next_u32() >> 1).into())
    }
}

/// Murmur3 as Spark has it: trailing bytes are mixed singly, with their sign.
#[inline]
pub fn murmur3_bytes(bytes: &[u8], seed: u32) -> u32 {
    let round = |hash: u32, word: u32| {
        let word = word.wrapping_mul(0xcc9e_2d51).rotate_left(15).wrapping_mul(0x1b87_3593);
        (hash ^ word).rotate_left(13).wrapping_mul(5).wrapping_add(0xe654_6b64)
    };
    let (words, tail) = bytes.as_chunks::<4>();
    let mut hash = words.iter().fold(seed, |hash, word| round(hash, u32::from_le_bytes(*word)));
    hash = tail.iter().fold(hash, |hash, byte| round(hash, *byte as i8 as u32)) ^ bytes.len() as u32;
    hash = (hash ^ (hash >> 16)).wrapping_mul(0x85eb_ca6b);
    hash = (hash ^ (hash >> 13)).wrapping_mul(0xc2b2_ae35);
    hash ^ (hash >> 16)
}
