//! Each butterfly and twiddle alone, against the sum that defines it.
//!
//! These need only the simulator, so they give the first verdict on an edit. The suite's `butterflies`
//! run the same stages in plans, on any device.

use gpu_kernels::butterfly::{butterfly, twiddle, twiddled_butterfly};
use gpu_kernels::divisor::Divisor;
use gpu_kernels::roots::narrow;
use gpu_std::sim::{self, Launch, Memory, Slots};
use gpu_std::stage::{Argument, Call, TableId};
use gpu_std::{Complex, Real, thread, value};
use std::cell::Cell;
use std::f64::consts::TAU;

/// Each takes one butterfly.
const THREADS: usize = 64;
/// The product of the radices of the passes that a twiddle follows.
const SPAN: usize = 7;

/// `exp(-2πi·k/n)`. The angle is kept between -π and π, where its rounding costs least.
fn root(k: usize, n: usize) -> Complex<f64> {
    let (sin, cos) = (-TAU * (((k + n / 2) % n) as f64 - (n / 2) as f64) / n as f64).sin_cos();
    Complex::new(cos, sin)
}

fn widen<T: Real>(value: Complex<T>) -> Complex<f64> {
    Complex::new(value.re.widen(), value.im.widen())
}

/// Runs the stages on each thread's share of the values. Their only table is `twiddles`.
fn simulate<T: Real>(stages: &[Call], twiddles: &[Complex<T>], values: &mut [Complex<T>]) {
    let mut memory = Memory::default();
    let table = memory.add("twiddles", bytemuck::cast_slice(twiddles).to_vec(), false).unwrap();
    let bytes = |argument: &Argument| match argument {
        Argument::Constant(bytes) => bytes.to_vec(),
        _ => table.to_ne_bytes().to_vec(),
    };
    let (radix, values) = (values.len() / THREADS, Cell::from_mut(values).as_slice_of_cells());
    let kernel = || {
        let held = &values[radix * thread::thread_idx_x() as usize..][..radix];
        held.iter().enumerate().for_each(|(slot, held)| value::set_at(slot, held.get()));
        gpu_std::cursor::set_position(thread::thread_idx_x());
        for (site, call) in (0..).zip(stages) {
            let arguments = Vec::from_iter(call.arguments.iter().flat_map(bytes));
            sim::call(site, call.stage, &Slots::default(), &arguments);
        }
        held.iter().enumerate().for_each(|(slot, held)| held.set(value::get_at(slot)));
    };
    let launch = Launch {
        name: "test",
        blocks: 1.into(),
        cluster: 1,
        threads: (THREADS as u32).into(),
        shared_bytes: 0,
    };
    sim::launch(launch, &mut memory, None, &kernel).unwrap_or_else(|fault| panic!("{fault}"));
}

/// The stages of a pass. The first pass, whose span is 1, has no twiddle.
fn stages<T: Real>(radix: usize, span: usize) -> Vec<Call> {
    let (divisor, table) = (Divisor::new(span as u64), TableId(0));
    if span == 1 {
        vec![butterfly::bind::<T>(radix)]
    } else if radix.is_power_of_two() {
        vec![twiddled_butterfly::bind::<T>(radix, divisor, table)]
    } else {
        vec![twiddle::bind::<T>(radix, divisor, table), butterfly::bind::<T>(radix)]
    }
}

/// Output k of butterfly j is `Σ x[r]·exp(-2πi·r·(j mod span + k·span)/(span·radix))`.
fn check<T: Real>(radix: usize, span: usize, limit: f64) {
    let mut random = fastrand::Rng::with_seed(2);
    let noise = |_| narrow::<T>(Complex::new(random.f64() - 0.5, random.f64() - 0.5));
    let input: Vec<_> = (0..THREADS * radix).map(noise).collect();
    let row = |row| (0..span).map(move |column| narrow(root(column << row, span * radix)));
    let twiddles: Vec<_> = (0..=(radix - 1).ilog2()).flat_map(row).collect();
    let mut output = input.clone();
    simulate(&stages::<T>(radix, span), &twiddles, &mut output);

    let (mut off, mut size) = (0.0, 0.0);
    for (at, &result) in output.iter().enumerate() {
        let (j, k) = (at / radix, at % radix);
        let term = |r| widen(input[j * radix + r]) * root(r * (j % span + k * span), span * radix);
        let expected: Complex<f64> = (0..radix).map(term).sum();
        off += (widen(result) - expected).norm_sqr();
        size += expected.norm_sqr();
    }
    let (error, name) = ((off / size).sqrt(), std::any::type_name::<T>());
    assert!(
        error <= limit,
        "radix {radix} in {name}: the error is {error:.2e}, and the limit {limit:.0e}"
    );
}

fn check_every_radix(span: usize) {
    for &radix in butterfly::R {
        check::<f32>(radix, span, 3e-7);
        check::<f64>(radix, span, 1e-15);
    }
}

#[test]
fn the_radices_are_2_to_16_the_primes_to_31_and_four_more() {
    let mut radices: Vec<usize> = (2..=16).chain([17, 19, 23, 29, 31, 20, 25, 27, 32]).collect();
    radices.sort();
    assert_eq!(butterfly::R, radices);
    let (powers_of_two, others): (Vec<_>, Vec<_>) =
        radices.iter().partition(|r| r.is_power_of_two());
    assert_eq!((twiddled_butterfly::R, twiddle::R), (&powers_of_two[..], &others[..]));
}

#[test]
fn every_butterfly_equals_the_direct_sum() {
    check_every_radix(1);
}

#[test]
fn every_twiddled_butterfly_equals_the_direct_sum() {
    check_every_radix(SPAN);
}
