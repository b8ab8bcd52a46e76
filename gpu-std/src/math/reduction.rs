//! Takes the nearest multiple of π/2 out of an angle of any size.

use super::bits::{Float, from_integer, number};
use super::double_word::FRAC_PI_2;
use crate::Real;
use core::f64::consts::FRAC_2_PI;

/// The bits of 2/π, from 32 places before the point, as far as the largest `f64` needs them.
const FRAC_2_PI_WORDS: [u32; 38] = [
    0x00000000, 0xa2f9836e, 0x4e441529, 0xfc2757d1, 0xf534ddc0, 0xdb629599, 0x3c439041, 0xfe5163ab,
    0xdebbc561, 0xb7246e3a, 0x424dd2e0, 0x06492eea, 0x09d1921c, 0xfe1deb1c, 0xb129a73e, 0xe88235f5,
    0x2ebb4484, 0xe99c7026, 0xb45f7e41, 0x3991d639, 0x835339f4, 0x9c845f8b, 0xbdf9283b, 0x1ff897ff,
    0xde05980f, 0xef2f118b, 0x5a0a6d1f, 0x6d367ecf, 0x27cb09b7, 0x4f463f66, 0x9e5fea2d, 0x7527bac7,
    0xebe5f17b, 0x3d0739f7, 0x8a5292ea, 0x6bfb5fb1, 0x1f8d5d08, 0x56033046,
];

/// An angle, as `quarter_turns·π/2 + rest`, where `|rest|` is at most a little over π/4.
pub struct Reduced<T> {
    /// Only the lowest two bits count.
    pub quarter_turns: i32,
    pub rest: T,
}

/// What is known of the angles. A vectorised loop computes both arms of a branch, so one that has only
/// moderate angles is three times as fast if it is compiled without the arm for huge ones.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Angles {
    /// None is above 2¹⁷ in `f32`, or 2⁴⁶ in `f64`. A larger one would lose accuracy.
    Moderate,
    /// Nothing.
    Any,
}

impl Angles {
    /// What holds for all of these.
    #[inline(always)]
    pub fn among<T: Real>(numbers: &[T]) -> Self {
        let any_is_huge = numbers.iter().fold(false, |any, x| any | is_huge(x.abs()));
        if any_is_huge { Self::Any } else { Self::Moderate }
    }
}

/// Below that size, the error of a rounded 2/π moves the ends of the rest's interval by under 1%.
#[inline(always)]
fn is_huge<T: Real>(angle: T) -> bool {
    angle > T::power_of_two(T::DIGITS - 7)
}

/// `angle` is not negative. If it is not finite, the rest is NaN.
#[inline(always)]
pub fn reduce<T: Real>(angle: T, angles: Angles) -> Reduced<T> {
    match (angles != Angles::Moderate && is_huge(angle), T::SINGLE) {
        (false, _) => cody_waite(angle),
        (true, true) => payne_hanek::<T, 3>(angle),
        (true, false) => payne_hanek::<T, 6>(angle),
    }
}

/// Subtracts the multiple in three parts, each of which the fused operation multiplies exactly.
#[inline(always)]
fn cody_waite<T: Real>(angle: T) -> Reduced<T> {
    let (count, quarter_turns) = angle.rounded_product(number(FRAC_2_PI));
    let quarter = FRAC_PI_2.narrow::<T>();
    let beyond_two_words = -1.4973849048591698e-33;
    let taken = (FRAC_PI_2.high - quarter.high.widen()) - quarter.low.widen();
    let lowest = number::<T>(taken + FRAC_PI_2.low + beyond_two_words);
    let rest = count.fma(-lowest, count.fma(-quarter.low, count.fma(-quarter.high, angle)));
    Reduced { quarter_turns: quarter_turns & 3, rest }
}

/// Multiplies the significand, as an integer, by so many `WORDS` of 2/π. The bits before those would only
/// add whole turns. No angle is nearer to a multiple than 2⁻³⁰ in `f32`, or 2⁻⁶² in `f64`, so the product
/// keeps a full precision after its leading zeros.
#[inline(always)]
fn payne_hanek<T: Real, const WORDS: usize>(angle: T) -> Reduced<T> {
    let last_place = angle.biased_exponent() - T::MAX_EXPONENT - (T::DIGITS - 1);
    let window = window::<T, WORDS>((last_place + 30) as u32);

    // Long multiplication. The first word has the quarter turns in its top two bits.
    let mut product = [0_u32; WORDS];
    for digit in 0..size_of::<T>() / 4 {
        let (factor, mut carry) = (u64::from((angle.significand() >> (32 * digit)) as u32), 0);
        for word in (0..WORDS - digit).rev() {
            let term = factor.wrapping_mul(window[word + digit].into());
            let sum = term.wrapping_add(product[word].into()).wrapping_add(carry);
            (product[word], carry) = (sum as u32, sum >> 32);
        }
    }
    let rounds_up = product[0] >> 29 & 1;
    let quarter_turns = ((product[0] >> 30) + rounds_up) as i32;

    // The magnitude of the fraction, in units of 2⁻³⁰.
    let mut fraction = T::zero();
    for word in (0..WORDS).rev() {
        let bits = product[word] ^ rounds_up.wrapping_neg();
        let bits = if word == 0 { bits << 2 >> 2 } else { bits };
        fraction = fraction.fma(T::power_of_two(-32), from_integer(bits));
    }
    let unit = FRAC_PI_2.narrow::<T>().scale(T::power_of_two(-30));
    let nan_if_infinite = angle * T::zero();
    let rest = fraction.fma(unit.high, fraction.fma(unit.low, nan_if_infinite));
    Reduced { quarter_turns, rest: rest.negated_if(rounds_up == 1) }
}

/// The bits of [`FRAC_2_PI_WORDS`] from number `first` on. A barrel shifter selects them, because an
/// index that is not a constant would put the words in memory.
#[inline(always)]
fn window<T: Real, const WORDS: usize>(first: u32) -> [u32; WORDS] {
    let mut words = FRAC_2_PI_WORDS;
    if !T::SINGLE {
        shift::<WORDS, 16>(&mut words, first);
        shift::<WORDS, 8>(&mut words, first);
    }
    shift::<WORDS, 4>(&mut words, first);
    shift::<WORDS, 2>(&mut words, first);
    shift::<WORDS, 1>(&mut words, first);

    let mut window = [0; WORDS];
    for word in 0..WORDS {
        window[word] = words[word] << (first % 32) | words[word + 1] >> 1 >> (31 - first % 32);
    }
    window
}

/// Drops `BY` words if `first` has that bit, and keeps as many as the smaller shifts may need.
#[inline(always)]
fn shift<const WORDS: usize, const BY: usize>(words: &mut [u32], first: u32) {
    // A mask, because LLVM would turn an `if` back into an index.
    let mask = ((first / 32 / BY as u32) & 1).wrapping_neg();
    for word in 0..WORDS + BY {
        words[word] ^= (words[word] ^ words[word + BY]) & mask;
    }
}
