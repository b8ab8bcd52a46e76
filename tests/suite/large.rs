//! Sizes that only a GPU takes in good time.
//!
//! The input is zero but for a few impulses, and a sample of the output is checked against the sums
//! that define it. So the host holds and moves almost nothing.

use crate::support::definitions::{Point, output_at};
use crate::support::driver::driver;
use crate::support::{DEVICE, Trial, error_of, real_poison, run_slices};
use fastrand::Rng;
use ptxfft::{Complex, Direction, Kind, Layout, Plan, Problem, Real, Type, cast};
use std::collections::BTreeSet;
use std::ffi::c_void;

const IMPULSES: usize = 16;
const SAMPLES: usize = 2000;
/// The largest prime below 2^28.
const PRIME: usize = (1 << 28) - 57;

fn check<T: Real>(trial: &Trial) {
    let [from, to] = trial.fft().layouts().unwrap();
    let random = &mut Rng::with_seed(trial.seed);
    let mut indices: BTreeSet<Vec<usize>> =
        (0..IMPULSES).map(|_| from.shape.iter().map(|&n| random.usize(..n)).collect()).collect();
    indices.extend([vec![0; from.shape.len()], from.shape.iter().map(|n| n - 1).collect()]);
    let impulse = |index| {
        let [re, im] = [(); 2].map(|()| f64::from(random.f32() - 0.5));
        (index, Complex::new(re, if from.extent.complex { im } else { 0.0 }))
    };
    let impulses: Vec<Point> = indices.into_iter().map(impulse).collect();

    // Each sample shares its batch axes with an impulse. The first few are at the far end of the others.
    let sample = |(number, (index, _)): (usize, &Point)| {
        let mut index = index.clone();
        for &axis in &trial.axes {
            let last = to.shape[axis] - 1;
            index[axis] = if number < impulses.len() { last } else { random.usize(..=last) };
        }
        index
    };
    let samples: Vec<_> = impulses.iter().cycle().take(SAMPLES).enumerate().map(sample).collect();

    let writes = impulses.iter().flat_map(|(index, value)| {
        let value = cast::<f64, T>(*value);
        reals_of(&from, index).zip([value.re, value.im])
    });
    let reads = samples.iter().flat_map(|index| reals_of(&to, index));
    let run = if DEVICE.card().is_some() { run_on_the_card } else { run_on_the_host };
    let reals: Vec<T> = run(trial, &writes.collect::<Vec<_>>(), &reads.collect::<Vec<_>>());
    let value =
        |parts: &[T]| Complex::new(parts[0], parts.get(1).copied().unwrap_or(T::narrow(0.0)));
    let result: Vec<_> = reals.chunks(to.extent.parts()).map(value).collect();
    let expected: Vec<_> = samples.iter().map(|index| output_at(trial, &impulses, index)).collect();
    let (error, name) = (error_of(&result, &expected), std::any::type_name::<T>());
    assert!(error <= trial.error_limit::<T>(), "{trial:?} in {name}: the error is {error:.2e}");
}

/// Where the parts of an element lie, counted in reals.
fn reals_of(layout: &Layout, index: &[usize]) -> std::ops::Range<usize> {
    let offset: isize =
        index.iter().zip(&layout.strides).map(|(&at, stride)| at as isize * stride).sum();
    let (place, parts) = (layout.origin.strict_add_signed(offset), layout.extent.parts());
    place * parts..(place + 1) * parts
}

/// The plan, and the reals of its input and its output.
fn plan_of<T: Real>(trial: &Trial) -> (Plan<T>, [usize; 2]) {
    let plan = Plan::new(&DEVICE, trial.fft()).unwrap_or_else(|error| panic!("{trial:?}: {error}"));
    let lens = [plan.input(), plan.output()].map(|side| side.span * side.parts());
    (plan, lens)
}

fn run_on_the_host<T: Real>(trial: &Trial, writes: &[(usize, T)], reads: &[usize]) -> Vec<T> {
    assert!(
        trial.shape.iter().product::<usize>() < 1 << 20 && trial.input_strides.is_none(),
        "set PTXFFT_DEVICE=gpu"
    );
    let (plan, [input_len, output_len]) = plan_of::<T>(trial);
    let (mut input, mut output) = (vec![T::narrow(0.0); input_len], real_poison(output_len));
    writes.iter().for_each(|&(at, value)| input[at] = value);
    run_slices(&plan, Some(&input), &mut output).unwrap();
    reads.iter().map(|&at| output[at]).collect()
}

fn run_on_the_card<T: Real>(trial: &Trial, writes: &[(usize, T)], reads: &[usize]) -> Vec<T> {
    let (plan, [input_len, output_len]) = plan_of::<T>(trial);
    let in_place = trial.in_place && Problem::from(trial.fft()).runs_in_place();
    let input = DEVICE.zeros::<T>(input_len).unwrap();
    let output = (!in_place).then(|| DEVICE.zeros::<T>(output_len).unwrap());
    let [from, to] =
        [&input, output.as_ref().unwrap_or(&input)].map(|data| data.device_address().unwrap());
    let (size, mut values) = (size_of::<T>(), real_poison::<T>(reads.len()));
    // SAFETY: these are the driver's signatures. Every place is inside its buffer, and all is in order
    // on the default stream.
    unsafe {
        for (at, value) in writes {
            let (target, source) = (from + (at * size) as u64, (&raw const *value).cast());
            driver!(cuMemcpyHtoD_v2(target => u64, source => *const c_void, size => usize));
        }
        plan.enqueue_raw(std::ptr::null_mut(), from, to, None, 1).unwrap();
        for (at, value) in reads.iter().zip(&mut values) {
            let (target, source) = ((&raw mut *value).cast(), to + (at * size) as u64);
            driver!(cuMemcpyDtoH_v2(target => *mut c_void, source => u64, size => usize));
        }
    }
    values
}

#[test]
fn the_method_works_at_small_sizes() {
    for trial in Trial::every_kind(&[3, 50, 12], 0) {
        check::<f32>(&trial.clone().axes(&[2, 1]));
        check::<f64>(&trial.axes(&[1]));
    }
}

/// These need a card with 40 GiB, and the bundle's script runs them one at a time.
mod on_a_gpu {
    use super::*;

    fn in_place(trial: Trial) -> Trial {
        Trial { in_place: true, ..trial }
    }

    #[test]
    #[ignore = "needs a large GPU"]
    fn more_than_2_to_the_31_elements_are_scaled() {
        let trial = Trial::new(&[(1 << 21) + 1, 1024], 0).axes(&[1]);
        let (direction, norm) = (Direction::Inverse, ptxfft::Norm::Backward);
        check::<f32>(&Trial { direction, norm, ..in_place(trial) });
    }

    #[test]
    #[ignore = "needs a large GPU"]
    fn more_than_2_to_the_32_elements() {
        check::<f32>(&in_place(Trial::new(&[(1 << 16) + 1, 64, 1024], 0).axes(&[1, 2])));
        check::<f32>(&in_place(Trial::new(&[4, (1 << 30) + 24], 0).axes(&[0])));
        for trial in Trial::fourier(&[(1 << 22) + 1, 1024], 0).into_iter().skip(1) {
            check::<f32>(&trial.axes(&[1]));
        }
    }

    #[test]
    #[ignore = "needs a large GPU"]
    fn strides_past_2_to_the_32() {
        let strides = Some(vec![-(1 << 32) - 6, 1]);
        let trial = Trial::new(&[2, 1000], 0);
        let trial = Trial { input_strides: strides.clone(), output_strides: strides, ..trial };
        check::<f32>(&in_place(trial));
    }

    #[test]
    #[ignore = "needs a large GPU"]
    fn powers_of_two_to_2_to_the_28() {
        for bits in 23..=28 {
            check::<f32>(&Trial::new(&[1 << bits], 0));
            check::<f64>(&Trial::new(&[1 << bits], 1));
        }
    }

    #[test]
    #[ignore = "needs a large GPU"]
    fn other_long_lines() {
        let kinds = [Kind::Cosine(Type::II), Kind::Sine(Type::IV)];
        let real = Trial::fourier(&[1 << 28], 0).into_iter().skip(1);
        let others = kinds.map(|kind| Trial::of(kind, &[1 << 28], 0));
        let complex = [3usize.pow(17), 100_000_000, 16_777_259].map(|n| Trial::new(&[n], 0));
        real.chain(others).chain(complex).for_each(|trial| check::<f32>(&trial));
    }

    #[test]
    #[ignore = "needs a large GPU"]
    fn the_longest_prime() {
        check::<f32>(&Trial::new(&[PRIME], 0));
    }
}
