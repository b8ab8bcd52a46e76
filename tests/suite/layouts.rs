//! Strides, zero padding and truncation.

use crate::support::{DEVICE, Trial, check_all, draw, in_parts, sweep};
use ptxfft::{Extent, Fft};

/// Shapes whose lines are even, odd, and of a prime too large for a butterfly.
const SHAPES: [[usize; 3]; 3] = [[3, 10, 16], [4, 6, 15], [5, 2, 37]];

/// Every kind, over the last axis, over the first and over all, with the layout that `arrange` gives it.
fn check(arrange: impl Fn(Trial) -> Trial) {
    let sets: [&[usize]; 3] = [&[2], &[0], &[0, 1, 2]];
    let trials = SHAPES.iter().enumerate().flat_map(|(turn, shape)| {
        let kinds = Trial::every_kind(shape, 0).into_iter().zip(sets.iter().cycle().skip(turn));
        kinds.map(|(trial, axes)| trial.axes(axes))
    });
    check_all(&DEVICE, trials.map(arrange));
}

/// With the strides that each side's function gives for its shape.
fn check_strides(input: fn([isize; 3]) -> [isize; 3], output: fn([isize; 3]) -> [isize; 3]) {
    check(|trial| {
        let [from, to] = trial.shapes().map(|shape| [0, 1, 2].map(|axis| shape[axis] as isize));
        let (input_strides, output_strides) = (Some(input(from).into()), Some(output(to).into()));
        Trial { input_strides, output_strides, ..trial }
    });
}

fn c_order([_, rows, columns]: [isize; 3]) -> [isize; 3] {
    [rows * columns, columns, 1]
}

fn fortran_order([planes, rows, _]: [isize; 3]) -> [isize; 3] {
    [1, planes, planes * rows]
}

#[test]
fn padded_rows_and_planes() {
    let padded = |[_, rows, columns]: [isize; 3]| [rows * (columns + 3) + 1, columns + 3, 1];
    check_strides(padded, padded);
}

#[test]
fn every_other_element() {
    let sparse = |shape| c_order(shape).map(|stride| 2 * stride);
    check_strides(sparse, sparse);
}

#[test]
fn fortran_order_on_both_sides() {
    check_strides(fortran_order, fortran_order);
}

#[test]
fn c_order_to_fortran_order() {
    check_strides(c_order, fortran_order);
}

#[test]
fn reversed_axes() {
    let all = |shape| c_order(shape).map(|stride| -stride);
    check_strides(all, |[_, rows, columns]| [-rows * columns, columns, -1]);
}

#[test]
fn an_input_that_repeats_or_overlaps_itself() {
    check_strides(|_| [3, 0, 1], c_order);
}

fn check_resized(resize: fn(usize) -> usize) {
    check(|trial| {
        let [mut shape, _] = trial.shapes();
        trial.axes.iter().for_each(|&axis| shape[axis] = resize(shape[axis]));
        Trial { input_shape: Some(shape), ..trial }
    });
}

#[test]
fn a_short_input_is_padded_with_zeros() {
    check_resized(|length| (2 * length / 3).max(1));
}

#[test]
fn a_long_input_is_cut() {
    check_resized(|length| length + 3);
}

#[test]
fn batch_axes_that_cannot_be_merged() {
    let trials = Trial::every_kind(&[2, 3, 12, 2, 3, 2], 0).into_iter().map(|trial| Trial {
        input_strides: Some(vec![-700, 211, 17, 7, -2, 1]),
        output_strides: Some(vec![1, 3, -10, 130, 270, -900]),
        ..trial.axes(&[2])
    });
    check_all(&DEVICE, trials);
}

/// A block of 2 KiB holds no two of the shorter lines, and none of the longer, of which one has a large prime.
#[test]
fn long_lines_that_are_columns_at_only_one_end() {
    let shapes = [([2, 3, 240], 2), ([1, 600, 3], 1), ([2, 3, 518], 2)];
    let trials = shapes.into_iter().flat_map(|(shape, axis)| {
        Trial::every_kind(&shape, 0).into_iter().map(move |trial| {
            let trial = trial.axes(&[axis]);
            let [planes, rows, columns] = trial.shapes()[0][..] else { unreachable!() };
            let strides = [rows * columns + planes, 1, rows].map(|stride| stride as isize);
            Trial { input_strides: Some(strides.into()), ..trial }
        })
    });
    check_all(&DEVICE.with_shared_cap(2 << 10), trials);
}

#[test]
fn tiles_with_their_channels_last_at_either_end() {
    let channels_first =
        |shape: &[usize]| vec![shape[1] as isize, 1, (shape[0] * shape[1]) as isize];
    let trials = Trial::every_kind(&[6, 4, 48], 0).into_iter().enumerate().map(|(turn, trial)| {
        let trial = trial.axes(&[0, 1]);
        let [input, output] = trial.shapes().map(|shape| channels_first(&shape));
        let [input_strides, output_strides] =
            [(turn % 3 == 1).then_some(input), (turn % 3 == 2).then_some(output)];
        Trial { input_strides, output_strides, ..trial }
    });
    check_all(&DEVICE, trials);
}

in_parts!(seeded_problems, 0..6, |part| {
    check_all(
        &DEVICE,
        sweep((0..).skip(40 * part).take(40)).map(|seed| draw::any_trial(seed, 10_000)),
    );
});

/// The checker finds elements through the library's layouts, so these are worked out apart.
#[test]
fn where_an_item_starts_and_ends() {
    let fft = Fft::real([3, 8]).input_shape([3, 6]).input_strides([-10, 1]).output_strides([1, 4]);
    let [input, output] = fft.layouts().unwrap();
    assert_eq!(
        (input.origin, input.extent),
        (20, Extent { pitch: 30, span: 26, complex: false, format: None })
    );
    assert_eq!(
        (output.origin, output.extent),
        (0, Extent { pitch: 20, span: 19, complex: true, format: None })
    );
    assert_eq!((input.shape, output.shape), (vec![3, 6], vec![3, 5]));
    assert_eq!([0, 1, 2].map(|batch| input.extent.len_of(batch)), [0, 26, 56]);
    assert_eq!([0, 26, 30, 56, 60].map(|len| input.extent.batch_in(len).unwrap()), [0, 1, 1, 2, 2]);
}
