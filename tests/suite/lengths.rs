//! Transforms of one axis.

use crate::support::{
    DEVICE, Precision, Trial, check_all, draw, in_parts, is_smooth, kinds, limits, smooth_length,
    sweep,
};
use fastrand::Rng;
use ptxfft::{Direction, Norm};

/// Complex in both precisions, real in both directions, and the cosine and sine types in turn.
fn trials_of(length: usize) -> impl Iterator<Item = Trial> {
    let [complex, forward, inverse] = Trial::fourier(&[length], 0);
    // Each type meets lengths of every remainder by 8.
    let kind = kinds().nth(2 + (length + length / 8) % 8).unwrap();
    complex.in_both_precisions().into_iter().chain([
        forward,
        inverse,
        Trial::of(kind, &[length], 0),
    ])
}

in_parts!(every_length_to_1024, 0..52, |part| {
    check_all(&DEVICE, sweep((1..=1024).skip(20 * part).take(20).flat_map(trials_of)));
});

in_parts!(every_kind_at_every_length_to_40, 0..5, |part| {
    let lengths = (1..=40).skip(8 * part).take(8);
    check_all(&DEVICE, lengths.flat_map(|length| Trial::every_kind(&[length], 1)));
});

/// In each precision, the lengths that are chosen for what a block holds in it.
fn check_complex(lengths: impl Fn(usize) -> Vec<usize>) {
    let capacities = [limits().block_capacity::<f32>(), limits().block_capacity::<f64>()];
    for (precision, capacity) in [Precision::F32, Precision::F64].into_iter().zip(capacities) {
        let trial = |length| Trial { precision, ..Trial::new(&[length], capacity as u64) };
        check_all(&DEVICE, lengths(capacity).into_iter().map(trial));
    }
}

#[test]
fn seeded_smooth_lengths_that_fit_a_block() {
    check_complex(|capacity| {
        let mut random = Rng::with_seed(capacity as u64);
        let lengths = std::iter::repeat_with(|| smooth_length(&mut random, capacity));
        lengths.filter(|&length| length > 1024).take(20).collect()
    });
}

#[test]
fn the_longest_lengths_that_fit_a_block() {
    check_complex(|capacity| (1..=capacity).rev().filter(|&n| is_smooth(n)).take(3).collect());
}

#[test]
fn powers_of_the_large_radices() {
    let primes = [11usize, 13, 17, 19, 23, 29, 31];
    check_complex(|_| primes.iter().map(|prime| prime.pow(3)).chain([14641]).collect());
}

fn seeded_lines(seeds: std::ops::Range<u64>, longest: usize) -> impl Iterator<Item = Trial> {
    seeds.map(move |seed| {
        let random = &mut Rng::with_seed(seed);
        Trial::of(draw::kind(random), &[draw::length(random, 1025..=longest)], seed)
    })
}

#[test]
fn seeded_lengths_and_kinds_to_70_000() {
    check_all(&DEVICE, sweep(seeded_lines(0..60, 70_000)));
}

fn check_every_direction_and_scaling(length: usize) {
    let trials = kinds().flat_map(|kind| {
        let directions = [Direction::Forward, Direction::Inverse];
        let norms = [Norm::Backward, Norm::Ortho, Norm::Forward];
        let pairs =
            directions.into_iter().flat_map(move |direction| norms.map(|norm| (direction, norm)));
        pairs.zip(0..).map(move |((direction, norm), seed)| Trial {
            direction,
            norm,
            ..Trial::of(kind, &[length], seed)
        })
    });
    check_all(&DEVICE, trials);
}

#[test]
fn every_direction_and_scaling_of_an_even_length() {
    check_every_direction_and_scaling(120);
}

#[test]
fn every_direction_and_scaling_of_a_prime() {
    check_every_direction_and_scaling(83);
}

/// These take minutes, and CI runs them.
mod further {
    use super::*;

    #[test]
    #[ignore = "CI runs it"]
    fn every_length_to_2560() {
        let trials = |length: usize| {
            let other =
                kinds().nth(if length.is_multiple_of(3) { 2 + length / 3 % 8 } else { 1 }).unwrap();
            [Trial::new(&[length], 0), Trial::of(other, &[length], 0)]
        };
        check_all(&DEVICE, (1025..=2560).flat_map(trials));
    }

    #[test]
    #[ignore = "CI runs it"]
    fn every_smooth_length_that_fits_a_block() {
        let lengths = (2561..=limits().block_capacity::<f32>()).filter(|&n| is_smooth(n));
        check_all(&DEVICE, lengths.map(|length| Trial::new(&[length], 0)));
    }

    #[test]
    #[ignore = "CI runs it"]
    fn seeded_lengths_and_kinds_to_300_000() {
        check_all(&DEVICE, seeded_lines(100..300, 300_000));
    }
}

/// These need a GPU to finish, and the bundle's script runs them.
mod to_20_000 {
    use super::*;
    use crate::support::{sample, shard};
    use ptxfft::Kind;

    /// This shard of every length, or of a seeded sample of them.
    fn lengths() -> impl Iterator<Item = usize> {
        let mut lengths: Vec<usize> = (1..=20_000).collect();
        Rng::with_seed(1).shuffle(&mut lengths);
        lengths.truncate(sample().unwrap_or(usize::MAX));
        shard(lengths)
    }

    #[test]
    #[ignore = "the bundle's script runs it"]
    fn complex() {
        check_all(&DEVICE, lengths().map(|length| Trial::new(&[length], 0)));
    }

    #[test]
    #[ignore = "the bundle's script runs it"]
    fn real_cosine_and_sine() {
        let trial = |length: usize| {
            let random = &mut Rng::with_seed(length as u64);
            let mut drawn = std::iter::repeat_with(|| draw::kind(random));
            let kind =
                drawn.find(|&kind| kind != Kind::Complex && (length > 1 || kind == Kind::Real));
            Trial::of(kind.unwrap(), &[length], 0)
        };
        check_all(&DEVICE, lengths().map(trial));
    }
}
