//! Transforms of several axes, and of axes other than the last.

use crate::support::{DEVICE, Trial, limits, smooth_length};
use ptxfft::planner::has_radices;
use ptxfft::{Device, DeviceChoice, Real};

#[test]
fn tiles() {
    let shapes = [
        [2, 2],
        [3, 5],
        [8, 8],
        [32, 32],
        [64, 64],
        [100, 100],
        [128, 128],
        [256, 64],
        [64, 256],
        [31, 29],
        [1000, 3],
        [2, 2048],
        [1, 60],
        [60, 1],
        [1, 1],
    ];
    shapes.iter().for_each(|shape| Trial::new(shape, 0).check());
}

#[test]
fn images_too_large_for_a_block() {
    [[256, 256], [512, 512], [270, 480], [2048, 20], [33, 1001]]
        .iter()
        .for_each(|shape| Trial::new(shape, 0).check());
}

#[test]
fn each_side_of_the_largest_tile() {
    fn check<T: Real>() {
        let most = limits().block_capacity::<T>() / 120;
        let below = (1..=most).rev().find(|&height| has_radices(height));
        let above = (most + 1..).find(|&height| has_radices(height));
        for height in [below, above].map(Option::unwrap) {
            Trial::new(&[height, 120], 0).check_on::<T>(&DEVICE);
        }
    }
    check::<f32>();
    check::<f64>();
}

#[test]
fn the_longest_columns() {
    fn check<T: Real>() {
        let longest =
            (1..=limits().block_capacity::<T>()).rev().find(|&length| has_radices(length));
        for length in [4096, longest.unwrap()] {
            Trial::new(&[length, 5], 0).axes(&[0]).check_on::<T>(&DEVICE);
        }
    }
    check::<f32>();
    check::<f64>();
}

#[test]
fn every_set_of_three_axes_in_any_order() {
    let sets: [&[usize]; 9] =
        [&[], &[0], &[1], &[2], &[0, 1], &[2, 0], &[1, 2], &[2, 1], &[1, 0, 2]];
    sets.iter().for_each(|axes| Trial::new(&[6, 20, 9], 0).axes(axes).check());
}

#[test]
fn an_axis_that_is_not_transformed_may_have_any_length() {
    Trial::new(&[37, 12, 41], 0).axes(&[1]).check();
}

fn seeded_trial(seed: u64) -> Trial {
    let mut random = fastrand::Rng::with_seed(seed);
    let rank = random.usize(2..=4);
    let shape: Vec<usize> =
        (0..rank).map(|_| smooth_length(&mut random, [400, 50, 16][rank - 2])).collect();
    let axes: Vec<usize> = (0..rank).filter(|_| random.u8(..4) > 0).collect();
    Trial::new(&shape, seed).axes(&axes)
}

#[test]
fn seeded_shapes_and_axes() {
    (0..40).map(seeded_trial).for_each(|trial| trial.check());
}

/// The CPU back end is the benchmark's reference, so it is checked whatever the device under test.
#[test]
fn seeded_shapes_and_axes_on_the_cpu() {
    let cpu = Device::open(DeviceChoice::Cpu).unwrap();
    for trial in
        (0..100).map(seeded_trial).chain([Trial::new(&[1 << 17], 0), Trial::new(&[300, 700], 0)])
    {
        trial.check_on::<f32>(&cpu);
        trial.check_on::<f64>(&cpu);
    }
}
