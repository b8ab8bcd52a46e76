//! Long sweeps run a sample by default, so that a first `cargo test` is soon over.

use std::env;
use std::hash::{DefaultHasher, Hash, Hasher};

/// A sample has one case in so many.
const SHARE: usize = 10;

/// Whether sweeps run whole: on a GPU, and under `PTXFFT_SWEEPS=whole`, which CI sets.
pub fn is_whole() -> bool {
    match &env::var("PTXFFT_SWEEPS").unwrap_or_default()[..] {
        "" => env::var("PTXFFT_DEVICE").is_ok_and(|device| device.starts_with("gpu")),
        "whole" => true,
        "sample" => false,
        other => panic!("PTXFFT_SWEEPS is whole or sample, and not {other}"),
    }
}

/// How many of so many cases to run.
pub fn share_of(cases: usize) -> usize {
    if is_whole() { cases } else { cases.div_ceil(SHARE) }
}

/// All the cases, or a sample that the test's name seeds.
pub fn sweep<T>(cases: impl IntoIterator<Item = T>) -> impl Iterator<Item = T> {
    let cases = Vec::from_iter(cases);
    let chosen = choose(cases.len());
    cases.into_iter().zip(chosen).filter_map(|(case, is_chosen)| is_chosen.then_some(case))
}

fn choose(cases: usize) -> Vec<bool> {
    let mut name = DefaultHasher::new();
    std::thread::current().name().hash(&mut name);
    let mut chosen = vec![false; cases];
    chosen[..share_of(cases)].fill(true);
    fastrand::Rng::with_seed(name.finish()).shuffle(&mut chosen);
    chosen
}
