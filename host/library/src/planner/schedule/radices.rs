//! The ways to write a length as a product of the butterflies' radices.

use gpu_kernels::butterfly::butterfly;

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
    let sets = factorings(length, u32::MAX);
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

/// The ways to write `length` as a product of radices up to `largest`, each from the largest down.
pub fn factorings(length: u32, largest: u32) -> Vec<Vec<u32>> {
    if length == 1 {
        return vec![vec![]];
    }
    let radices = butterfly::R.iter().map(|&radix| radix as u32);
    let starting_with = |radix| {
        factorings(length / radix, radix).into_iter().map(move |rest| [vec![radix], rest].concat())
    };
    radices
        .filter(|&radix| radix <= largest && length.is_multiple_of(radix))
        .flat_map(starting_with)
        .collect()
}
