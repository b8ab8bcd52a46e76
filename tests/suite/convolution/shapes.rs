//! Each kind of shape, mode and method.

use super::case::{Case, check_all};
use crate::support::DEVICE;
use crate::support::sweep;
use ptxfft::Mode::{Circular, Full, Same, Valid};
use ptxfft::planner::{self, Limits};
use ptxfft::{Convolution, Method, Problem};

#[test]
fn each_mode_of_a_line() {
    let cases = |mode| {
        let odd = Case::new(&[300], &[33], mode);
        let even = Case::new(&[125], &[16], mode).double();
        [odd.clone(), odd.real().correlate(), even.clone().real(), even.correlate()]
    };
    check_all(&DEVICE, [Full, Same, Valid, Circular].into_iter().flat_map(cases));
}

#[test]
fn images_and_volumes() {
    let cases = [
        Case::new(&[40, 50], &[5, 8], Full).real(),
        Case::new(&[33, 20], &[6, 7], Same).correlate().double(),
        Case::new(&[30, 45], &[30, 4], Valid).real().correlate(),
        Case::new(&[12, 9, 20], &[3, 4, 5], Same).real().double(),
        Case::new(&[8, 6, 10], &[8, 3, 7], Circular),
    ];
    check_all(&DEVICE, cases);
}

/// On Hopper, each goes there and back in a cluster.
#[test]
fn lines_and_images_just_past_a_block() {
    let cases = [
        Case::new(&[1 << 15], &[1 << 15], Circular),
        Case::new(&[256, 128], &[256, 128], Circular).correlate(),
        Case::new(&[128, 128], &[9, 100], Circular).double(),
        Case::new(&[1 << 16], &[1 << 16], Circular).real(),
    ];
    check_all(&DEVICE, sweep(cases));
}

/// A thread takes a whole row of these, so their spectra are stored transposed.
#[test]
fn images_with_short_rows() {
    let cases = [
        Case::new(&[32, 32], &[32, 32], Circular),
        Case::new(&[3000, 16], &[7, 16], Circular).correlate(),
        Case::new(&[5, 20, 9], &[5, 4, 4], Full).double(),
    ];
    check_all(&DEVICE, cases);
}

#[test]
fn one_side_real_and_the_other_complex() {
    let cases = [
        Case { complex: [false, true], ..Case::new(&[201], &[18], Full).correlate() },
        Case { complex: [true, false], ..Case::new(&[20, 31], &[4, 5], Same).double() },
    ];
    check_all(&DEVICE, cases);
}

#[test]
fn circular_at_prime_and_odd_lengths() {
    let cases = [
        Case::new(&[1009], &[1009], Circular),
        Case::new(&[101], &[7], Circular).real().correlate().double(),
        Case::new(&[37, 15], &[37, 15], Circular).real(),
    ];
    check_all(&DEVICE, cases);
}

#[test]
fn filters_longer_than_the_signal() {
    let cases = [
        Case::new(&[10], &[75], Same).real(),
        Case::new(&[9, 12], &[20, 31], Valid).correlate(),
        Case::new(&[5, 40], &[16, 3], Full).real().correlate().double(),
    ];
    check_all(&DEVICE, cases);
}

#[test]
fn axes_of_length_1() {
    let cases = [
        Case::new(&[1], &[1], Full).real(),
        Case::new(&[1, 30], &[7, 4], Valid),
        Case::new(&[50, 1], &[6, 1], Same).real().double(),
    ];
    check_all(&DEVICE, cases);
}

#[test]
fn shared_filters_one_for_each_row_and_banks() {
    let cases = [
        Case::new(&[5, 100], &[1, 9], Full).axes(&[1]).real(),
        Case::new(&[5, 100], &[5, 9], Valid).axes(&[1]).double(),
        Case::new(&[1, 256], &[6, 256], Circular).axes(&[1]).correlate(),
        Case::new(&[60, 7], &[11, 1], Same).axes(&[0]).real(),
        Case::new(&[14, 3, 1, 18], &[4, 1, 2, 5], Full).axes(&[3, 0]),
    ];
    check_all(&DEVICE, cases);
}

#[test]
fn same_keeps_a_broadcast_axis() {
    let case = Case::new(&[1, 100], &[7, 10], Same).axes(&[1]).real();
    assert_eq!(case.problem().layouts().unwrap()[2].shape, [7, 100]);
    check_all(&DEVICE, [case]);
}

#[test]
fn signals_that_overlap() {
    let case = Case { hop: Some(223), spare_items: 4, ..Case::new(&[256], &[33], Valid) };
    check_all(&DEVICE, [case.real()]);
}

/// The lengths are primes, so the last block along each axis is ragged.
#[test]
fn overlap_save() {
    let cases = [
        Case::new(&[20_011], &[257], Full),
        Case::new(&[10_007], &[64], Same).real().correlate().double(),
        Case::new(&[3, 5003], &[3, 31], Valid).axes(&[1]).real(),
        Case::new(&[211, 307], &[31, 31], Same).real(),
        Case::new(&[151, 139], &[4, 9], Full).correlate().double(),
    ];
    check_all(&DEVICE, sweep(cases.map(|case| case.method(Method::Blocks))));
}

#[test]
fn overlap_save_in_blocks_of_several_kernels() {
    let cases = [
        Case::new(&[5003], &[600], Full),
        Case::new(&[2, 9001], &[2, 1100], Same).axes(&[1]).real().correlate(),
    ];
    check_all(&DEVICE, cases.map(|case| case.method(Method::Blocks).shared_kib(4)));
}

#[test]
fn the_spectrum_of_a_small_filter_leaves_out_its_lines_of_zeros() {
    let problem = Convolution::real([128, 512, 512], [9, 9, 9]).mode(Same);
    let recipe = planner::plan::<f32>(&Problem::FilterSpectrum(problem), &Limits::SM_90).unwrap();
    let bytes: usize = recipe.explanation.0.iter().map(|launch| launch.bytes).sum();
    assert!(bytes < 8 * recipe.outputs[0].span * 3 / 2, "{}", recipe.explanation);
}

/// The last three have so few outputs that several threads share the terms of each.
#[test]
fn direct_sums() {
    let cases = [
        Case::new(&[2003], &[75], Full),
        Case::new(&[21], &[1500], Same).real().correlate(),
        Case::new(&[700, 2], &[5, 1], Full).real().double(),
        Case::new(&[41, 37], &[5, 18], Circular).correlate(),
        Case::new(&[100_003], &[100_000], Valid).real(),
        Case::new(&[1, 3000], &[3, 3010], Valid).axes(&[1]).double(),
        Case::new(&[70, 91], &[69, 89], Valid).correlate(),
    ];
    check_all(&DEVICE, cases.map(|case| case.method(Method::Direct)));
}

#[test]
fn whole_arrays_that_do_not_fit_a_block() {
    let cases = [
        Case::new(&[5003], &[257], Full),
        Case::new(&[8192], &[8192], Circular).real().double(),
        Case::new(&[90, 101], &[31, 8], Same).real().correlate(),
    ];
    check_all(&DEVICE, cases.map(|case| case.method(Method::Whole).shared_kib(4)));
}

#[test]
fn a_tile_of_256_by_64_takes_one_launch() {
    let case = Case::new(&[256, 64], &[256, 64], Circular);
    let recipe = planner::plan::<f32>(&Problem::Convolution(case.problem()), &Limits::SM_90);
    assert_eq!(recipe.unwrap().launches.len(), 1);
    check_all(&DEVICE, [case]);
}
