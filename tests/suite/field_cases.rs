//! Faults that other FFT libraries have shipped, each reduced to a small case.
//!
//! Those about batches are in `contract`, about streams and threads in `streams`, about the cache in
//! `memory`, and about more than 2^31 elements in `large`.

use crate::support::definitions::output_at;
use crate::support::{
    DEVICE, Placement, Precision, Trial, check_all, error_of, in_parts, is_whole, lengths_around,
    limits, poison, real_poison, run_placed, same_bits, sweep,
};
use ptxfft::{Complex, Direction, Error, Fft, Kind, Plan};
use std::f64::consts::FRAC_1_SQRT_2;

fn in_f32(trial: Trial) -> Trial {
    Trial { precision: Precision::F32, ..trial }
}

fn real_both_ways(shape: &[usize]) -> impl Iterator<Item = Trial> + use<> {
    Trial::fourier(shape, 0).into_iter().skip(1)
}

fn irfft(spectrum: &[Complex<f64>], length: usize) -> Vec<f64> {
    let plan = Plan::new(&DEVICE, Fft::real([length]).inverse()).unwrap();
    let mut signal = real_poison(length);
    plan.run(spectrum, &mut signal).unwrap();
    signal
}

#[track_caller]
fn assert_near(result: &[f64], expected: &[f64]) {
    let largest = expected.iter().fold(0.0, |largest, value| value.abs().max(largest));
    assert_eq!(result.len(), expected.len());
    for (at, (result, expected)) in result.iter().zip(expected).enumerate() {
        assert!((result - expected).abs() <= 1e-15 * largest, "{result} at {at}, not {expected}");
    }
}

/// The simulator stops sooner, and `large` goes on from there to the limit.
#[test]
fn every_power_of_two() {
    let most = if DEVICE.card().is_some() { 22 } else { 19 };
    let trials = |bits: u32| {
        let [complex, forward, inverse] = Trial::fourier(&[1usize << bits], 0);
        complex.in_both_precisions().into_iter().chain([forward, inverse])
    };
    check_all(&DEVICE, sweep((11..=most).flat_map(trials)));
}

// Bluestein's padding fills a block at half of its capacity, and a real line at twice.
in_parts!(each_side_of_what_a_block_holds, 0..6, |part| {
    let (precision, capacity) = match part % 2 {
        0 => (Precision::F32, limits().block_capacity::<f32>()),
        _ => (Precision::F64, limits().block_capacity::<f64>()),
    };
    let lengths = lengths_around([capacity / 2, capacity, 2 * capacity][part / 2]);
    let trials = lengths.into_iter().flat_map(|length| Trial::fourier(&[length], 0));
    check_all(&DEVICE, sweep(trials).map(|trial| Trial { precision, ..trial }));
});

#[test]
fn the_square_of_a_chirps_index_passes_32_bits() {
    let trials = [46_349, 46_500, 65_537].map(|length| Trial::new(&[length], 0));
    check_all(&DEVICE, sweep(trials.into_iter().flat_map(Trial::in_both_precisions)));
}

/// The transform of each impulse is a row of roots.
#[test]
fn constants_are_long_enough_for_f64() {
    for length in [11, 13, 17, 143] {
        let trial = Trial::new(&[length], 0);
        let pairs = || (0..length * length).map(|at| (at / length, at % length));
        let mut rows: Vec<_> = pairs().map(|(j, k)| Complex::from(f64::from(j == k))).collect();
        Plan::new(&DEVICE, trial.fft()).unwrap().run_in_place(&mut rows).unwrap();
        let root = |(j, k)| output_at(&trial, &[(vec![j], Complex::ONE)], &[k]);
        let error = error_of(&rows, &pairs().map(root).collect::<Vec<_>>());
        assert!(error < 4e-16, "{length}: {error:.2e}");
    }
}

#[test]
fn a_padded_length_reads_nothing_out_of_bounds() {
    check_all(&DEVICE, real_both_ways(&[71, 71, 71]).map(in_f32));
}

#[test]
fn a_padded_stride_down_the_slow_axis() {
    let padded = |columns: usize| {
        let strides = Some(vec![columns as isize + 4, 1]);
        let trial = Trial::new(&[4096, columns], 0).axes(&[0]);
        Trial { input_strides: strides.clone(), output_strides: strides, ..trial }
    };
    padded(if is_whole() { 1024 } else { 64 }).check_on::<f32>(&DEVICE);
    let both_ways = [false, true].map(|in_place| Trial { in_place, ..padded(32) });
    check_all(&DEVICE.with_shared_cap(8 << 10), both_ways);
}

#[test]
fn more_than_65535_real_rows() {
    check_all(&DEVICE, real_both_ways(&[65_537, 9]).map(|trial| in_f32(trial.axes(&[1]))));
}

/// The checker fails any run that changes its input.
#[test]
fn complex_to_real_keeps_its_input() {
    let shapes: [&[usize]; 6] = [&[64], &[63], &[2048], &[8, 8], &[200, 300], &[6, 37, 15]];
    let trials = shapes
        .map(|shape| Trial { direction: Direction::Inverse, ..Trial::of(Kind::Real, shape, 0) });
    check_all(&DEVICE, trials.clone());
    check_all(&DEVICE.with_shared_cap(2 << 10), trials);
}

#[test]
fn the_imaginary_part_of_dc_does_not_leak() {
    for length in [6, 7, 8192, 16_384, 65_536] {
        let mut spectrum = vec![Complex::ZERO; length / 2 + 1];
        spectrum[0] = Complex::new(1.0, 100.0);
        assert_near(&irfft(&spectrum, length), &vec![1.0 / length as f64; length]);
    }
}

#[test]
fn the_imaginary_part_of_nyquist_does_not_leak() {
    let spectrum = [0.0, 1.0, 2.0, 3.0, 4.0].map(|im| Complex::new(0.0, im));
    let (large, small) = (FRAC_1_SQRT_2 + 0.5, FRAC_1_SQRT_2 - 0.5);
    assert_near(&irfft(&spectrum, 8), &[0.0, -large, 0.5, -small, 0.0, small, -0.5, large]);
}

#[test]
fn real_data_that_is_not_aligned_to_a_complex_value() {
    let shapes: [&[usize]; 3] = [&[256], &[4, 30], &[2048]];
    let trials = shapes.iter().flat_map(|shape| Trial::every_kind(shape, 0).into_iter().skip(1));
    let misaligned = |trial| Trial { misaligned: [true; 2], ..in_f32(trial) };
    check_all(&DEVICE.with_shared_cap(4 << 10), trials.map(misaligned));
}

#[test]
fn fortran_order_is_not_read_as_c_order() {
    Trial { input_strides: Some(vec![1, 2, 6]), ..Trial::new(&[2, 3, 4], 0) }.check();
}

#[test]
fn a_reversed_view() {
    let reversed = |trial| Trial { input_strides: Some(vec![-1]), ..trial };
    check_all(&DEVICE, Trial::every_kind(&[100], 0).into_iter().map(reversed));
}

#[test]
fn length_0_is_an_error() {
    for fft in [Fft::new([0]), Fft::real([0]), Fft::real([0]).inverse()] {
        assert_eq!(
            Plan::<f32>::new(&DEVICE, fft).unwrap_err(),
            Error::EmptyShape { shape: vec![0] }
        );
    }
}

#[test]
fn an_empty_batch_does_nothing() {
    let fft = Fft::real([2, 16]);
    assert_eq!(fft.layouts().unwrap()[1].shape, [2, 9]);
    let (plan, stream) = (Plan::<f32>::new(&DEVICE, fft).unwrap(), DEVICE.stream().unwrap());
    let (input, mut output) = (DEVICE.zeros::<f32>(0).unwrap(), DEVICE.upload(&poison(0)).unwrap());
    assert_eq!(plan.run(&real_poison::<f32>(0), &mut poison(0)), Ok(()));
    assert_eq!(plan.enqueue(&stream, &input, &mut output), Ok(()));
    assert_eq!(stream.copy(&input, &mut DEVICE.zeros(0).unwrap()), Ok(()));
    assert_eq!(output.to_vec(), Ok(vec![]));
}

#[test]
fn real_transforms_of_length_1() {
    let mut spectrum = poison(1);
    Plan::<f64>::new(&DEVICE, Fft::real([1])).unwrap().run(&[1.0], &mut spectrum).unwrap();
    assert_eq!(spectrum, [Complex::ONE]);
    assert_eq!(irfft(&[Complex::new(3.0, 1.0)], 1), [3.0]);
}

#[test]
fn one_row_of_an_item_never_reaches_another() {
    for trial in [256, 255].into_iter().flat_map(|length| Trial::every_kind(&[2, length], 0)) {
        let trial = trial.axes(&[1]);
        let plan = Plan::<f32>::new(&DEVICE, trial.fft()).unwrap();
        let mut input = trial.input::<f32>(1);
        let expected = run_placed(&DEVICE, &plan, &input, Placement::default());
        let (from, to) = (input.len() / 2, expected.len() / 2);
        for wild in [f32::NAN, 1e30] {
            input[from..].fill(wild);
            let result = run_placed(&DEVICE, &plan, &input, Placement::default());
            assert!(same_bits(&result[..to], &expected[..to]), "{trial:?}");
        }
    }
}

#[test]
fn a_plans_second_use_is_as_its_first() {
    for device in [DEVICE.clone(), DEVICE.with_shared_cap(2 << 10)] {
        for trial in Trial::fourier(&[1009], 0) {
            let (plan, input) = (Plan::<f32>::new(&device, trial.fft()).unwrap(), trial.input(2));
            let [first, second] =
                [(); 2].map(|()| run_placed(&device, &plan, &input, Placement::default()));
            assert!(first.iter().all(|value| value.is_finite()), "{trial:?}");
            assert!(same_bits(&first, &second), "{trial:?}");
        }
    }
}
