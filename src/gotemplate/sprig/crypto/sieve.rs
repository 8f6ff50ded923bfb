//! Leaves out the candidates for a prime that have a small factor.
//!
//! The sieve of `crypto-primes` stops at 17,863. For the primes of a large key, going further saves a fifth of the tests.

use std::sync::LazyLock;

/// How many odd numbers are sieved. Nearly every run of as many holds a prime of 2,048 bits.
const WINDOW: usize = 4096;
/// The product of three such factors fits in a word.
const LARGEST_FACTOR: usize = 1 << 18;

static ODD_PRIMES: LazyLock<Vec<u64>> = LazyLock::new(|| {
    let (mut is_composite, mut primes) = (vec![false; LARGEST_FACTOR / 2], Vec::new());
    for number in (3..LARGEST_FACTOR).step_by(2) {
        if !is_composite[number / 2] {
            primes.push(number as u64);
            is_composite.iter_mut().skip(number.saturating_mul(number) / 2).step_by(number).for_each(|it| *it = true);
        }
    }
    primes
});

/// What to add to `start` for each candidate, in order. `start` is odd, and in big-endian words of eight bytes.
pub(super) fn offsets(start: &[u8]) -> impl Iterator<Item = u64> + use<> {
    // A test costs the cube of the length, and a division only the length.
    let bound = (start.len() as u64 * 2).pow(2);
    let factors = &ODD_PRIMES[..ODD_PRIMES.partition_point(|prime| *prime < bound)];
    let mut has_factor = [false; WINDOW];
    for three in factors.chunks(3) {
        let product = u128::from(three.iter().product::<u64>());
        let words = start.as_chunks().0.iter().map(|word| u128::from(u64::from_be_bytes(*word)));
        let remainder = words.fold(0, |rest, word| (rest << 64 | word) % product) as u64;
        for &prime in three {
            let to_multiple = (prime - remainder % prime) % prime;
            let to_odd_multiple = to_multiple + prime * (to_multiple % 2);
            has_factor.iter_mut().skip(to_odd_multiple as usize / 2).step_by(prime as usize).for_each(|it| *it = true);
        }
    }
    (0..).step_by(2).zip(has_factor).filter(|(_, has_factor)| !has_factor).map(|(offset, _)| offset)
}

#[cfg(test)]
mod tests {
    use num_bigint::BigUint;

    use super::*;

    #[test]
    fn just_the_numbers_without_a_small_factor_are_left() {
        assert_eq!((ODD_PRIMES.len(), ODD_PRIMES.last()), (22_999, Some(&262_139)));
        let start: Vec<u8> = (0..16).map(|position| 255 - position * 14).collect();
        let has_no_factor = |offset: &u64| {
            let number = BigUint::from_bytes_be(&start) + offset;
            (2..1024_u32).all(|factor| &number % factor != BigUint::ZERO)
        };
        let expected: Vec<_> = (0..2 * WINDOW as u64).filter(has_no_factor).collect();
        assert_eq!(offsets(&start).collect::<Vec<_>>(), expected);
    }
}
