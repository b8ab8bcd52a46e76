//! The ways to write a length as a product of the butterflies' radices.

use gpu_kernels::butterfly::{butterfly, greatest_common_divisor};

/// The most values in a butterfly that is put together from two. In `f64` they take 160 registers.
pub const LARGEST_COMPOUND: u32 = 40;

/// Whether a length is a product of the butterflies' radices: it has no prime factor above 31.
pub fn has_radices(mut length: usize) -> bool {
    for &radix in butterfly::R {
        while length > 1 && length.is_multiple_of(radix) {
            length /= radix;
        }
    }
    length == 1
}

/// The radices for a length, in the fewest passes or one more. Each set comes in every rotation, forwards
/// and backwards, which puts each radix first and each last. Length 1 has one pass, of radix 1.
pub fn orders(length: u32) -> Vec<Vec<u32>> {
    if length == 1 {
        return vec![vec![1]];
    }
    orders_of(factorings(length))
}

/// The same for a convolution whose values may be in any order. Where its radices [`are_coprime`], some may
/// be [`compound`].
pub fn convolution_orders(length: u32) -> Vec<Vec<u32>> {
    let compounds = (2..=LARGEST_COMPOUND).filter(|&radix| compound(radix).is_some());
    let mut sets = products(length, &Vec::from_iter(radices().chain(compounds)));
    sets.retain(|set| are_coprime(set) || set.iter().all(|&radix| compound(radix).is_none()));
    orders_of(sets)
}

fn orders_of(sets: Vec<Vec<u32>>) -> Vec<Vec<u32>> {
    let fewest = sets.iter().map(Vec::len).min().unwrap_or(0);
    let mut orders = Vec::new();
    for mut set in sets.into_iter().filter(|set| set.len() <= fewest + 1) {
        for _ in 0..set.len() {
            orders.extend([set.clone(), set.iter().rev().copied().collect()]);
            set.rotate_left(1);
        }
    }
    orders.sort_unstable();
    orders.dedup();
    orders
}

/// Whether no two have a common factor.
pub fn are_coprime(radices: &[u32]) -> bool {
    let is_coprime = |a: u32, b: u32| greatest_common_divisor(a as usize, b as usize) == 1;
    (0..radices.len()).all(|at| radices[..at].iter().all(|&other| is_coprime(other, radices[at])))
}

/// Two coprime radices whose product is a number that has no butterfly of its own.
pub fn compound(radix: u32) -> Option<[u32; 2]> {
    let is_radix = |number| radices().any(|radix| radix == number);
    let factors = radices().filter(|&factor| radix.is_multiple_of(factor) && !is_radix(radix));
    factors.map(|factor| [factor, radix / factor]).find(|it| is_radix(it[1]) && are_coprime(it))
}

/// The ways to write `length` as a product of radices, each from the largest down.
pub fn factorings(length: u32) -> Vec<Vec<u32>> {
    products(length, &Vec::from_iter(radices()))
}

/// The ways to write `length` as a product of these factors, each from the last of them back.
fn products(length: u32, factors: &[u32]) -> Vec<Vec<u32>> {
    if length == 1 {
        return vec![vec![]];
    }
    let starting_with = |at: usize| {
        let rests = products(length / factors[at], &factors[..=at]).into_iter();
        rests.map(move |rest| [vec![factors[at]], rest].concat())
    };
    (0..factors.len())
        .filter(|&at| length.is_multiple_of(factors[at]))
        .flat_map(starting_with)
        .collect()
}

fn radices() -> impl Iterator<Item = u32> {
    butterfly::R.iter().map(|&radix| radix as u32)
}
