//! A 128-bit hash whose parts can be made by different lanes, and then added in any order.

/// Odd numbers with no pattern: fractions of the square roots of the first primes.
const SEEDS: [[u64; 2]; 2] = [
    [0x6a09_e667_f3bc_c909, 0xbb67_ae85_84ca_a73b],
    [0x3c6e_f372_fe94_f82b, 0xa54f_f53a_5f1d_36f1],
];

#[derive(Clone, Copy)]
pub(super) struct Hash(pub [u64; 2]);

/// The two halves of a product, which between them depend on every bit of each factor.
#[inline(always)]
fn fold(first: u64, second: u64) -> u64 {
    let product = u128::from(first) * u128::from(second);
    product as u64 ^ (product >> 64) as u64
}

impl Hash {
    /// Each part of a whole must have a number of its own.
    #[inline(always)]
    pub fn of_part(number: usize, first_word: u64) -> Self {
        Self([0; 2]).with_words(number as u64, first_word)
    }

    #[inline(always)]
    pub fn with(self, first: f64, second: f64) -> Self {
        self.with_words(first.to_bits(), second.to_bits())
    }

    #[inline(always)]
    fn with_words(self, first: u64, second: u64) -> Self {
        let [one, other] = self.0;
        Self([
            fold(one ^ first ^ SEEDS[0][0], second ^ SEEDS[0][1]),
            fold(other ^ second ^ SEEDS[1][0], first ^ SEEDS[1][1]),
        ])
    }

    /// Adds a finished part. One more round keeps small changes in two parts from cancelling.
    #[inline(always)]
    pub fn add(&mut self, part: Self) {
        let [one, other] = part.with_words(0, 0).0;
        self.0 = [self.0[0].wrapping_add(one), self.0[1].wrapping_add(other)];
    }
}
