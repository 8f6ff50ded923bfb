//! The primes of an RSA key. Finding them is nearly all the time that a chart with a key takes.
//!
//! `crypto-primes` decides what is prime. Where the processor can, composites are first ruled out eight at a time.

use crypto_primes::{Flavor, is_prime};
use rsa::BoxedUint;
use rsa::rand_core::Rng;

use super::{failed, sieve};
use crate::gotemplate::Result;

const LANES: usize = 8;

/// `bits` is a multiple of 64. The top two are set, so that the product of two has twice as many.
pub(super) fn random_prime(random: &mut impl Rng, bits: u32) -> Result<BoxedUint> {
    loop {
        let mut start = vec![0; bits as usize / 8];
        random.fill_bytes(&mut start);
        start[0] |= 0b1100_0000;
        start[bits as usize / 8 - 1] |= 1;
        let first = BoxedUint::from_be_slice(&start, bits).map_err(failed)?;
        let candidates = sieve::offsets(&start).map(|offset| first.wrapping_add(BoxedUint::from(offset)));
        let mut candidates = candidates.take_while(|candidate| *candidate >= first);
        while let Ok(batch) = <[_; LANES]>::try_from(candidates.by_ref().take(LANES).collect::<Vec<_>>()) {
            let passed = may_be_prime(&batch);
            let mut left = batch.into_iter().zip(passed).filter(|(_, may_be)| *may_be);
            if let Some((prime, _)) = left.find(|(candidate, _)| is_prime(Flavor::Any, candidate)) {
                return Ok(prime);
            }
        }
    }
}

#[cfg_attr(not(target_arch = "x86_64"), allow(dead_code))]
fn has_ifma() -> bool {
    cfg_select! {
        target_arch = "x86_64" => is_x86_feature_detected!("avx512f") && is_x86_feature_detected!("avx512ifma"),
        _ => false,
    }
}

#[allow(unsafe_code)]
fn may_be_prime(batch: &[BoxedUint; LANES]) -> [bool; LANES] {
    #[cfg(target_arch = "x86_64")]
    if has_ifma() {
        // SAFETY: the processor has the instructions, which is all that the function needs.
        return unsafe { ifma::passes_fermat(batch) };
    }
    batch.each_ref().map(|_| true)
}

/// Montgomery arithmetic on limbs of 52 bits, with one number in each lane of a vector.
#[cfg(target_arch = "x86_64")]
mod ifma {
    use std::arch::x86_64::{
        __m512i as Vector, _mm512_add_epi64 as add, _mm512_and_si512 as and, _mm512_cmpeq_epi64_mask as equal,
        _mm512_madd52hi_epu64 as add_high_product, _mm512_madd52lo_epu64 as add_low_product, _mm512_or_si512 as or,
        _mm512_set1_epi64 as splat, _mm512_setr_epi64, _mm512_sllv_epi64 as shift_left,
        _mm512_srlv_epi64 as shift_right,
    };
    use std::array;

    use num_bigint::BigUint;
    use rsa::BoxedUint;

    use super::LANES;

    const BITS: usize = 52;
    const MASK: i64 = (1 << BITS) - 1;

    /// One limb of each.
    struct Row {
        number: Vector,
        modulus: Vector,
        quotient: Vector,
    }

    /// Whether 2 to the power of each odd number is 2, modulo that number.
    #[target_feature(enable = "avx512f,avx512ifma")]
    pub(super) fn passes_fermat(batch: &[BoxedUint; LANES]) -> [bool; LANES] {
        let numbers = batch.each_ref().map(|number| BigUint::from_bytes_be(&number.to_be_bytes()));
        let bits = batch[0].bits_precision() as usize;
        // With four bits to spare, a result stays under four times the modulus and is never reduced further.
        let count = (bits + 4).div_ceil(BITS);
        let limbs = |number: &dyn Fn(&BigUint) -> BigUint| to_limbs(&numbers.each_ref().map(number), count);
        let (modulus, base) = (limbs(&BigUint::clone), BigUint::from(1u64 << BITS));
        let inverse = limbs(&|number| &base - (number % &base).modinv(&base).unwrap_or_default())[0];
        let one = limbs(&|number| (BigUint::from(1u8) << (count * BITS)) % number);
        let mut power: Vec<_> =
            one.into_iter().zip(modulus).map(|(number, modulus)| Row { number, modulus, quotient: splat(0) }).collect();
        for bit in (0..bits).rev() {
            let doubles = and(shift_right(power[bit / BITS].modulus, splat((bit % BITS) as i64)), splat(1));
            square(&mut power, inverse, doubles);
        }
        // Any of the four forms of 2 passes.
        let passed = (0..4u8).fold(0, |passed, multiple| {
            let two = limbs(&|number| (BigUint::from(2u8) << (count * BITS)) % number + number * multiple);
            passed | power.iter().zip(two).fold(u8::MAX, |same, (own, other)| same & equal(own.number, other))
        });
        array::from_fn(|lane| passed >> lane & 1 == 1)
    }

    #[target_feature(enable = "avx512f,avx512ifma")]
    fn to_limbs(numbers: &[BigUint; LANES], count: usize) -> Vec<Vector> {
        let limb = |index: usize| {
            let low_bits = |number: &BigUint| (number >> (index * BITS)).iter_u64_digits().next().unwrap_or(0);
            let [a, b, c, d, e, f, g, h] = numbers.each_ref().map(|number| low_bits(number) as i64 & MASK);
            _mm512_setr_epi64(a, b, c, d, e, f, g, h)
        };
        (0..count).map(limb).collect()
    }

    /// Column by column. `inverse` is minus that of the modulus' lowest limb. The result is doubled where `doubles` is 1.
    #[target_feature(enable = "avx512f,avx512ifma")]
    fn square(rows: &mut [Row], inverse: Vector, doubles: Vector) {
        let (count, zero, mask, width) = (rows.len(), splat(0), splat(MASK), splat(BITS as i64));
        let add_product = |(low, high), a, b| (add_low_product(low, a, b), add_high_product(high, a, b));
        let add_both = |one: (Vector, Vector), other: (Vector, Vector)| (add(one.0, other.0), add(one.1, other.1));
        let (mut carry, mut spill) = (zero, zero);
        rows.iter_mut().for_each(|row| row.quotient = zero);
        for column in 0..2 * count {
            // Rows are taken from both ends at once, as each cross product of the number occurs twice.
            let (mut rest, mut sums) =
                (&rows[(column + 1).saturating_sub(count)..count.min(column + 1)], [(zero, zero); 3]);
            while let [first, middle @ .., last] = rest {
                sums[0] = add_product(sums[0], first.number, last.number);
                sums[1] = add_product(sums[1], first.quotient, last.modulus);
                sums[2] = add_product(sums[2], last.quotient, first.modulus);
                rest = middle;
            }
            if let [row] = rest {
                sums[1] = add_product(sums[1], row.number, row.number);
                sums[2] = add_product(sums[2], row.quotient, row.modulus);
            }
            let mut sum = add_both(add_both(sums[0], sums[0]), add_both(sums[1], sums[2]));
            sum.0 = add(sum.0, carry);
            if column < count {
                rows[column].quotient = add_low_product(zero, sum.0, inverse);
                sum = add_product(sum, rows[column].quotient, rows[0].modulus);
            } else {
                // No later column reads this row.
                let limb = or(shift_left(and(sum.0, mask), doubles), spill);
                (rows[column - count].number, spill) = (and(limb, mask), shift_right(limb, width));
            }
            carry = add(sum.1, shift_right(sum.0, width));
        }
    }
}

#[cfg(test)]
mod tests {
    use chacha20::ChaCha20Rng;
    use rsa::rand_core::SeedableRng;

    use super::*;

    #[test]
    fn only_a_composite_is_ruled_out() {
        let mut random = ChaCha20Rng::from_seed([7; 32]);
        for bits in [64, 256, 832] {
            let mut batch: [BoxedUint; LANES] =
                std::array::from_fn(|_| crypto_primes::random_prime(&mut random, Flavor::Any, bits));
            assert_eq!(may_be_prime(&batch), [true; LANES], "{bits}");
            // All ones, which 3 divides.
            batch[2] = BoxedUint::max(bits);
            assert_eq!(may_be_prime(&batch), std::array::from_fn(|lane| lane != 2 || !has_ifma()), "{bits}");
            let prime = random_prime(&mut random, bits).unwrap();
            assert!(is_prime(Flavor::Any, &prime) && prime.bit_width() == bits);
        }
    }
}
