//! A second opinion on a result, from the sums that define the transform.
//!
//! rustfft's own error passes 1e-15 on a few large shapes, such as 2187×729. These sums stay near 2e-16.

use gpu_kernels::roots::root;
use ptxfft::{Complex, Real, cast};

/// About how many of an item's outputs are summed.
const SAMPLES: f64 = 2000.0;

/// The relative error of one item's forward transform, over a grid of its outputs.
pub fn error<T: Real>(shape: &[usize], input: &[Complex<T>], result: &[Complex<T>]) -> f64 {
    let per_axis = SAMPLES.powf(1.0 / shape.len() as f64).ceil() as usize;
    let widened =
        |values: &[Complex<T>]| values.iter().copied().map(cast).collect::<Vec<Complex<f64>>>();
    let (mut exact, mut sampled) = (widened(input), widened(result));
    // Each step takes the last axis, and makes its samples the first.
    for &length in shape.iter().rev() {
        let roots: Vec<_> = (0..length as u64).map(|k| root(k, length as u64)).collect();
        let picks = fastrand::Rng::with_seed(0).choose_multiple(0..length, per_axis);
        let sum = |k: usize, line: &[Complex<f64>]| {
            pairwise_sum(0..length, &|j| line[j] * roots[j * k % length])
        };
        exact = picks
            .iter()
            .flat_map(|&k| exact.chunks(length).map(move |line| sum(k, line)))
            .collect();
        sampled =
            picks.iter().flat_map(|&k| sampled.chunks(length).map(move |line| line[k])).collect();
    }
    let off: f64 = sampled.iter().zip(&exact).map(|(a, b)| (a - b).norm_sqr()).sum();
    (off / exact.iter().map(Complex::norm_sqr).sum::<f64>()).sqrt()
}

fn pairwise_sum(
    range: std::ops::Range<usize>,
    term: &impl Fn(usize) -> Complex<f64>,
) -> Complex<f64> {
    if range.len() == 1 {
        return term(range.start);
    }
    let middle = range.start.midpoint(range.end);
    pairwise_sum(range.start..middle, term) + pairwise_sum(middle..range.end, term)
}

#[test]
fn it_passes_a_right_result_and_measures_a_wrong_one() {
    use ptxfft::{Device, DeviceChoice, Fft, Plan};
    let input: Vec<_> = (0..60 * 70).map(|i| Complex::cis(f64::from(i * i))).collect();
    let mut result = input.clone();
    let plan = Plan::new(&Device::open(DeviceChoice::Cpu).unwrap(), Fft::new([60, 70])).unwrap();
    plan.run_in_place(&mut result).unwrap();
    assert!(error(&[60, 70], &input, &result) < 6e-16);
    result.iter_mut().for_each(|value| *value *= 1.0 + 2e-15);
    assert!((1.8e-15..2.3e-15).contains(&error(&[60, 70], &input, &result)));
}
