//! Transforms of one axis.

use crate::support::{DEVICE, Trial, limits, smooth_length};
use ptxfft::planner::has_radices;
use ptxfft::{Direction, Norm, Real};

fn check<T: Real>(lengths: impl IntoIterator<Item = usize>) {
    let lengths: Vec<usize> = lengths.into_iter().collect();
    assert!(!lengths.is_empty());
    lengths
        .iter()
        .for_each(|&length| Trial::new(&[length], size_of::<T>() as u64).check_on::<T>(&DEVICE));
}

fn supported<T>(lengths: impl Iterator<Item = usize>) -> impl Iterator<Item = usize> {
    lengths.filter(|&length| has_radices(length) && length <= limits().block_capacity::<T>())
}

#[test]
fn every_length_to_200_in_f32() {
    check::<f32>(supported::<f32>(1..=200));
}

#[test]
fn every_length_to_200_in_f64() {
    check::<f64>(supported::<f64>(1..=200));
}

#[test]
fn every_power_of_two() {
    check::<f32>(supported::<f32>((8..20).map(|bits| 1 << bits)));
    check::<f64>(supported::<f64>((8..20).map(|bits| 1 << bits)));
}

#[test]
fn seeded_lengths_up_to_the_limit() {
    fn draw<T>(seed: u64) -> impl Iterator<Item = usize> {
        let mut random = fastrand::Rng::with_seed(seed);
        std::iter::repeat_with(move || smooth_length(&mut random, limits().block_capacity::<T>()))
            .filter(|&n| n > 200)
            .take(40)
    }
    check::<f32>(draw::<f32>(1));
    check::<f64>(draw::<f64>(2));
}

#[test]
fn the_longest_lengths_that_fit_a_block() {
    check::<f32>(supported::<f32>((1..40_000).rev()).take(3));
    check::<f64>(supported::<f64>((1..40_000).rev()).take(3));
}

#[test]
fn powers_of_the_large_primes() {
    let lengths = || {
        [11usize, 13, 17, 19, 23, 29, 31]
            .into_iter()
            .flat_map(|p| [p.pow(2), p.pow(3)])
            .chain([14641])
    };
    check::<f32>(supported::<f32>(lengths()));
    check::<f64>(supported::<f64>(lengths()));
}

#[test]
fn every_direction_scaling_and_placement() {
    for direction in [Direction::Forward, Direction::Inverse] {
        for norm in [Norm::Backward, Norm::Ortho, Norm::Forward] {
            for in_place in [false, true] {
                Trial { direction, norm, in_place, ..Trial::new(&[360], 0) }.check();
            }
        }
    }
}

#[test]
#[ignore = "takes minutes; CI runs it"]
fn every_length_that_fits_a_block() {
    check::<f32>(supported::<f32>(1..40_000));
    check::<f64>(supported::<f64>(1..40_000));
}
