//! Results that are known exactly, and which noise would not show.

use super::check::program;
use crate::support::{DEVICE, alone};
use ptxfft::program::*;
use ptxfft::{Bool, Complex, Plan, Real, Sample};

/// What a function makes of one line of reals, in f32.
fn result<S: Sample>(line: &[f32], function: fn(Value) -> Value) -> Vec<S> {
    result_in::<f32, f32, S>(line, function)
}

fn result_in<T: Real, I: Sample, S: Sample>(line: &[I], function: fn(Value) -> Value) -> Vec<S> {
    let program = program(|p| p.output::<S>(function(p.input::<I>([line.len()]))));
    let plan = Plan::<T>::new(&DEVICE, program).unwrap();
    let mut output = vec![S::zeroed(); plan.output().span];
    plan.arguments().input(line).output(&mut output).run().unwrap();
    output
}

#[test]
fn shifts_are_numpys() {
    let (even, odd) = ([0.0, 1.0, 2.0, 3.0], [0.0, 1.0, 2.0, 3.0, 4.0]);
    assert_eq!(result::<u8>(&even, |x| fftshift(x, [0])), [2, 3, 0, 1]);
    assert_eq!(result::<u8>(&odd, |x| fftshift(x, [0])), [3, 4, 0, 1, 2]);
    assert_eq!(result::<u8>(&odd, |x| ifftshift(x, [0])), [2, 3, 4, 0, 1]);
}

#[test]
fn the_named_transforms_are_numpys() {
    type Named = fn(Value) -> Value;
    let complex: [(Named, Named); 3] = [(fft, ifft), (fft2, ifft2), (fftn, ifftn)];
    let real: [(Named, Named); 3] = [(rfft, irfft), (rfft2, irfft2), (rfftn, irfftn)];
    let of = |function: &dyn Fn(Value) -> Value| {
        program(|p| p.output::<Complex<f32>>(function(p.input::<f32>([3, 4, 5]))))
    };
    for (kind, pairs) in [(Kind::Complex, complex), (Kind::Real, real)] {
        for ((forward, inverse), axes) in pairs.into_iter().zip([&[2][..], &[1, 2], &[0, 1, 2]]) {
            let transform = Transform::new(kind, axes);
            assert_eq!(of(&forward), of(&|x| x.transform(transform.clone())));
            assert_eq!(of(&inverse), of(&|x| x.transform(transform.clone().inverse())));
        }
    }
}

#[test]
fn a_number_may_stand_on_either_side() {
    assert_eq!(result::<f32>(&[2.0, 8.0], |x| 1.0 - 4.0 / x), [-1.0, 0.5]);
    assert_eq!(result::<f32>(&[2.0, 8.0], |x| -(x / 4.0 - 1.0)), [0.5, -1.0]);
    let line = [1.0, 2.0, 3.0];
    assert_eq!(result::<u8>(&line, |x| x.greater(2.0)), [0, 0, 1]);
    assert_eq!(result::<u8>(&line, |x| x.greater_equal(2.0).select(x, 9.0)), [9, 2, 3]);
}

#[test]
fn an_integer_output_saturates() {
    let line = [-1e20, -1.9, -0.0, 1.9, 300.0, f32::INFINITY, f32::NAN];
    assert_eq!(result::<u8>(&line, |x| x), [0, 0, 0, 1, 255, 255, 0]);
    assert_eq!(result::<i32>(&line, |x| x), [i32::MIN, -1, 0, 1, 300, i32::MAX, 0]);
    assert_eq!(result::<i64>(&line, |x| x), [i64::MIN, -1, 0, 1, 300, i64::MAX, 0]);
    assert_eq!(result::<u64>(&line, |x| x), [0, 0, 0, 1, 300, u64::MAX, 0]);
    assert_eq!(result::<Bool>(&line, |x| x), [1, 1, 0, 1, 1, 1, 1].map(Bool));
}

#[test]
fn wide_numbers_are_rounded_once_into_f32() {
    // Each is just above a tie, and would be the tie after a first rounding.
    assert_eq!(
        result_in::<f32, _, f64>(&[(1.0 + 2f64.powi(-24)).next_up()], |x| x),
        [1.0 + 2f64.powi(-23)]
    );
    assert_eq!(result_in::<f32, _, i64>(&[-(1_i32 << 30) - 65], |x| x), [-(1 << 30) - 128]);
    assert_eq!(
        result_in::<f32, _, i64>(&[-(1_i64 << 62) - (1 << 38) - 1], |x| x),
        [-(1 << 62) - (1 << 39)]
    );
    assert_eq!(
        result_in::<f32, _, u64>(&[(1_u64 << 63) + (1 << 39) + 1], |x| x),
        [(1 << 63) + (1 << 40)]
    );
}

#[test]
fn a_double_is_rounded_once_to_a_narrower_format() {
    type Rounding = fn(Value) -> Value;
    let functions: [(Rounding, _); 3] = [
        (|x| x.map(Map::ToF32, &[]), 24),
        (|x| x.map(Map::ToF16, &[]), 11),
        (|x| x.map(Map::ToBf16, &[]), 8),
    ];
    for (function, digits) in functions {
        let tie = 1.0 + 2f64.powi(-digits);
        let rounded = result_in::<f64, _, f64>(&[tie, tie.next_up(), -1e300], function);
        assert_eq!(rounded, [1.0, 2.0 * tie - 1.0, f64::NEG_INFINITY]);
    }
}

#[test]
fn a_remainder_is_exact_and_has_the_sign_of_the_divisor() {
    let by_minus_seven: fn(Value) -> Value = |x| x.map(Map::Remainder, &[0.0 * x - 7.0]);
    assert_eq!(result::<f32>(&[7.5, -7.5, 2f32.powi(100)], by_minus_seven), [-6.5, -0.5, -5.0]);
}

#[test]
fn an_extreme_is_the_first_nan_or_the_first_of_equals() {
    for length in [8, 1000, 70_000] {
        let (early, late) = (length / 3, length - 2);
        let mut line = vec![0.0; length];
        (line[early], line[late]) = (5.0, 5.0);
        assert_eq!(result::<u32>(&line, |x| x.argmax([0])), [early as u32]);
        assert_eq!(result::<u32>(&line, |x| x.argmin([0])), [0]);
        (line[late], line[late + 1]) = (f32::NAN, f32::NAN);
        assert_eq!(result::<u32>(&line, |x| x.argmin([0])), [late as u32]);
        assert!(result::<f32>(&line, |x| x.max([0]))[0].is_nan());
    }
}

#[test]
fn so_is_the_extreme_of_a_column() {
    const LOW: f32 = f32::NEG_INFINITY;
    let rows = [[LOW, 1.0, 0.0, 9.0], [LOW, 2.0, f32::NAN, 3.0], [LOW, 2.0, f32::NAN, 3.0]];
    let line = rows.map(|row| row.repeat(5)).concat();
    assert_eq!(result::<i64>(&line, |x| x.reshape([3, 20]).argmax([0])), [0, 1, 1, 0].repeat(5));
    assert_eq!(result::<i64>(&line, |x| x.reshape([3, 20]).argmin([0])), [0, 0, 1, 1].repeat(5));
}

#[test]
fn a_long_sum_loses_nothing() {
    let mut line = vec![1.0; 70_001];
    line[0] = 2f32.powi(26);
    assert_eq!(result::<u32>(&line, |x| x.sum([0])), [(1 << 26) + 70_000]);
    line[5] = f32::INFINITY;
    assert_eq!(result::<f32>(&line, |x| x.sum([0])), [f32::INFINITY]);
}

#[test]
fn the_error_of_a_mean_is_what_it_lost() {
    let line = [0.0, 0.0, 0.0, 2.0].map(|small| 2f32.powi(24) + small);
    let centred = result::<f32>(&line, |x| x - x.mean([0]) - x.reduce(Reduction::MeanError, [0]));
    assert_eq!(centred, [-0.5, -0.5, -0.5, 1.5]);
}

#[test]
fn padding_is_zero_whatever_came_before_it() {
    assert_eq!(result::<f32>(&[0.5], |x| (1.0 / x).pad(0, 1, 1)), [0.0, 2.0, 0.0]);
    assert_eq!(result::<f32>(&[0.5], |x| 1.0 / x.pad(0, 1, 0)), [f32::INFINITY, 2.0]);
}

#[test]
fn a_new_scalar_or_batch_needs_no_new_plan() {
    alone(|| {
        let write = |p: &Builder| {
            let scaled = p.input::<f32>([2]) * p.scalar();
            p.output::<Complex<f32>>(fft(scaled) + p.complex_scalar());
        };
        let mut cached = None;
        for batch in [1, 0, 7, 300] {
            let (plan, gain) = (Plan::<f32>::new(&DEVICE, program(write)).unwrap(), batch as f32);
            let (input, mut output) = ([3.0f32, 1.0].repeat(batch), vec![Complex::ZERO; 2 * batch]);
            let run = plan.arguments().scalar(gain).scalar(Complex::new(0.0, -gain));
            run.input(&input).output(&mut output).run().unwrap();
            assert_eq!(output, [4.0, 2.0].map(|sum| gain * Complex::new(sum, -1.0)).repeat(batch));
            assert_eq!(*cached.get_or_insert(DEVICE.cache_bytes()), DEVICE.cache_bytes());
        }
    });
}
