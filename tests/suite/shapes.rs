//! Transforms of several axes, and of axes other than the last.

use crate::support::{DEVICE, Trial, check_all, draw, is_smooth, limits, smooth_length, sweep};
use ptxfft::{Device, DeviceChoice, Kind, Real};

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
    sweep([[256, 256], [512, 512], [270, 480], [2048, 20], [33, 1001]])
        .for_each(|shape| Trial::new(&shape, 0).check());
}

#[test]
fn each_side_of_the_largest_tile() {
    fn check<T: Real>() {
        let most = limits().block_capacity::<T>() / 120;
        let below = (1..=most).rev().find(|&height| is_smooth(height));
        let above = (most + 1..).find(|&height| is_smooth(height));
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
        let longest = (1..=limits().block_capacity::<T>()).rev().find(|&length| is_smooth(length));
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

#[test]
fn real_tiles_and_images() {
    let shapes = [
        [2, 2],
        [1, 9],
        [9, 1],
        [8, 8],
        [15, 15],
        [64, 64],
        [30, 75],
        [37, 41],
        [256, 256],
        [270, 480],
    ];
    let trials = shapes.iter().flat_map(|shape| Trial::fourier(shape, 0).into_iter().skip(1));
    check_all(&DEVICE, sweep(trials.flat_map(Trial::in_both_precisions)));
}

#[test]
fn a_real_transform_halves_the_last_axis_that_is_named() {
    let sets: [&[usize]; 7] = [&[0], &[1], &[2, 0], &[0, 1], &[2, 1], &[1, 2, 0], &[0, 2, 1]];
    let trials = [[6, 20, 9], [7, 5, 8]].map(|shape| Trial::fourier(&shape, 0).into_iter().skip(1));
    let with_each = |trial: Trial| sets.map(|axes| trial.clone().axes(axes));
    check_all(&DEVICE, trials.into_iter().flatten().flat_map(with_each));
}

#[test]
fn every_kind_over_several_axes() {
    let shapes: [&[usize]; 5] = [&[8, 8], &[9, 14], &[37, 43], &[4, 5, 6], &[200, 180]];
    check_all(&DEVICE, sweep(shapes.iter().flat_map(|shape| Trial::every_kind(shape, 0))));
}

#[test]
fn no_axes_is_a_copy_between_layouts() {
    let copies = Trial::every_kind(&[5, 7], 0).into_iter().filter(|trial| trial.kind != Kind::Real);
    let copy = |trial: Trial| Trial { output_strides: Some(vec![1, -6]), ..trial.axes(&[]) };
    check_all(&DEVICE, copies.map(copy));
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
    check_all(&DEVICE, (0..40).map(seeded_trial).flat_map(Trial::in_both_precisions));
}

/// The CPU back end is the benchmark's reference, so it is checked whatever the device under test.
#[test]
fn seeded_problems_on_the_cpu() {
    let cpu = Device::open(DeviceChoice::Cpu).unwrap();
    let large = [Trial::fourier(&[1 << 17], 0), Trial::fourier(&[300, 700], 0)].concat();
    let drawn = sweep(0..300).map(|seed| draw::any_trial(seed, 10_000));
    check_all(&cpu, drawn.chain(large).flat_map(Trial::in_both_precisions));
}
