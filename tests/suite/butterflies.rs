//! Each butterfly alone in a plan, against the sum that defines it.

use crate::support::{DEVICE, assert_close, noise, run_guarded, sweep};
use gpu_kernels::butterfly::butterfly;
use ptxfft::planner::{self, Schedule};
use ptxfft::{Complex, Fft, Plan, Real, cast};
use std::f64::consts::TAU;

fn direct_sum<T: Real>(line: &[Complex<T>]) -> Vec<Complex<f64>> {
    let n = line.len() as isize;
    // The angle is kept between -π and π, where its rounding costs least.
    let root = |k: isize| Complex::cis(-TAU * ((k + n / 2) % n - n / 2) as f64 / n as f64);
    (0..n).map(|k| (0..).zip(line).map(|(j, &x)| cast::<T, f64>(x) * root(j * k)).sum()).collect()
}

fn check<T: Real>(radices: &[u32]) {
    let length = radices.iter().product::<u32>() as usize;
    let schedule =
        Schedule { radices: vec![radices.to_vec()], units: 2, threads: 32, ..Schedule::default() };
    let limits = crate::support::limits();
    let candidate =
        planner::candidate::<T>(&Fft::new([length]).into(), &limits, 0).unwrap().unwrap();
    let recipe = candidate.recipe::<T>(&[schedule], &limits);
    // SAFETY: the planner wrote the recipe, and this test runs it in the simulator by default.
    let plan = unsafe { Plan::<T>::from_recipe(&DEVICE, recipe) }.unwrap();
    let input = noise::<T>(501 * length, 2);
    let expected: Vec<_> = input.chunks(length).flat_map(direct_sum).collect();
    assert_close(
        &run_guarded(&DEVICE, &plan, &input, false),
        &expected,
        &format_args!("radices {radices:?}"),
    );
}

#[test]
fn every_butterfly_equals_the_direct_sum() {
    butterfly::R.iter().for_each(|&radix| {
        check::<f32>(&[radix as u32]);
        check::<f64>(&[radix as u32]);
    });
}

#[test]
fn every_twiddle_joins_two_passes() {
    sweep(butterfly::R).for_each(|&radix| {
        check::<f32>(&[3, radix as u32]);
        check::<f64>(&[3, radix as u32]);
    });
}
