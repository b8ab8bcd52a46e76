//! Items of the host's that do not fit the device, and go through it in slabs.

use crate::support::{
    DEVICE, Precision, TWICE, Trial, assert_close, assert_output, noise, poison, real_poison,
    run_slices, same_bits, skip,
};
use ptxfft::program::{Builder, fft2};
use ptxfft::{Complex, Device, Direction, Error, Fft, Kind, Plan, Problem, Real, Type};
use rayon::prelude::*;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

const NO_CARD: &str = "the CPU back end uses the host's memory";

/// Runs two items on a device that has such a part of the memory that one needs. The bits must be the same for one
/// item alone, on two devices and in place.
fn check<T: Real>(trial: &Trial, part: usize) {
    let [from, to] = trial.fft().layouts().unwrap();
    let cap = to.count() * to.extent.parts() * size_of::<T>() / part;
    let [plan, twice] = [&DEVICE, &TWICE]
        .map(|device| Plan::<T>::new(&device.with_memory_cap(cap), trial.fft()).unwrap());
    let run = |plan: &Plan<T>, input: &[T], batch| {
        let mut output = real_poison(to.extent.len_of(batch) * to.extent.parts());
        run_slices(plan, Some(input), &mut output).unwrap_or_else(|it| panic!("{trial:?}: {it}"));
        output
    };
    let input = trial.input::<T>(2);
    let output = run(&plan, &input, 2);

    let mut last = input[from.extent.pitch * from.extent.parts()..].to_vec();
    if Problem::from(trial.fft()).runs_in_place() {
        run_slices(&twice, None, &mut last).unwrap();
    } else {
        last = run(&twice, &last, 1);
    }
    assert!(same_bits(&last, &output[output.len() - last.len()..]), "{trial:?}");
    let checked = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
        assert_output(output, &to, &trial.reference(&input), trial.error_limit::<T>())
    }));
    assert!(checked.is_ok(), "{trial:?} in {cap} bytes");
}

fn check_all(trials: impl IntoIterator<Item = Trial>, part: usize) {
    let trials: Vec<_> = trials.into_iter().collect();
    trials.par_iter().for_each(|trial| match trial.precision {
        Precision::F32 => check::<f32>(trial, part),
        Precision::F64 => check::<f64>(trial, part),
    });
}

#[test]
fn every_kind_of_transform_goes_in_two_trips() {
    check_all(Trial::every_kind(&[13, 18, 20], 0), 2);
    check_all(Trial::fourier(&[90, 75], 1).into_iter().flat_map(Trial::in_both_precisions), 4);
}

#[test]
fn axes_that_are_not_transformed_are_cut() {
    let some = |axes: &[usize]| Trial::fourier(&[30, 5, 42], 0).map(|trial| trial.axes(axes));
    check_all([&[0][..], &[2, 0], &[1, 2]].into_iter().flat_map(some), 4);
}

/// The factors are even and odd in each way, and one is too large a prime for a radix.
#[test]
fn a_long_line_is_split() {
    let lines = [4096, 63 * 75, 2 * 45 * 49, 67 * 96].map(|length| Trial::fourier(&[length], 0));
    check_all(lines.into_iter().flatten().flat_map(Trial::in_both_precisions), 2);
}

#[test]
fn a_split_inverse_real_line_ignores_the_imaginary_parts_of_its_first_and_middle_bins() {
    for n in [4096, 63 * 75, 2 * 45 * 49, 67 * 96] {
        let plan =
            Plan::<f32>::new(&DEVICE.with_memory_cap(2 * n), Fft::real([n]).inverse()).unwrap();
        let [clean, spoiled] = [0.0, f32::NAN].map(|part| {
            let (mut bins, mut signal) = (noise::<f32>(n / 2 + 1, 0), real_poison::<f32>(n));
            bins[0].im = part;
            bins[if n % 2 == 0 { n / 2 } else { 0 }].im = part;
            plan.run(&bins, &mut signal).unwrap();
            signal
        });
        assert_eq!(clean, spoiled, "{n}");
    }
}

#[test]
fn a_long_axis_is_split_beside_others() {
    let trials = [([3, 2400], [0, 1]), ([2400, 3], [0, 1]), ([2400, 3], [1, 0])]
        .map(|(shape, axes)| Trial::fourier(&shape, 0).map(|trial| trial.axes(&axes)));
    let columns = Trial::fourier(&[2400, 2], 0).map(|trial| trial.axes(&[0]));
    check_all(trials.into_iter().flatten().chain(columns), 4);
}

/// In any order, with gaps and backwards.
fn strides(random: &mut fastrand::Rng, shape: &[usize]) -> Vec<isize> {
    let mut order: Vec<_> = (0..shape.len()).collect();
    random.shuffle(&mut order);
    let (mut strides, mut covered) = (vec![0; shape.len()], random.isize(1..3));
    for axis in order {
        strides[axis] = if random.bool() { covered } else { -covered };
        covered = covered * shape[axis] as isize + random.isize(0..2);
    }
    strides
}

#[test]
fn arrays_may_have_any_strides_and_be_padded_or_cut() {
    let shapes: [&[usize]; 5] = [&[70, 60], &[15, 16, 21], &[4500], &[4725], &[2, 3000]];
    let trials = (0..16).map(|seed| {
        let random = &mut fastrand::Rng::with_seed(seed);
        let shape = random.choice(shapes).unwrap();
        let trial = random.choice(Trial::fourier(shape, seed)).unwrap();
        let [mut from, to] = trial.shapes();
        if random.bool() {
            from.iter_mut().for_each(|length| *length = random.usize(*length / 2..*length + 3));
        }
        let input_strides = Some(strides(random, &from));
        let is_alike = from == to && random.bool();
        let output_strides =
            if is_alike { input_strides.clone() } else { Some(strides(random, &to)) };
        Trial { input_shape: Some(from), input_strides, output_strides, ..trial }
    });
    let repeating = Trial::fourier(&[70, 1, 60], 0)
        .map(|trial| Trial { input_strides: Some(vec![1, 5, 0]), ..trial });
    check_all(trials.chain(repeating), 2);
}

/// Python builds such programs.
#[test]
fn a_program_of_one_transform_may_convert_conjugate_and_scale() {
    let p = Builder::new();
    p.output::<Complex<f32>>(
        2.0 * fft2(-p.input::<Complex<i16>>([64, 60]).conj()).conj() * 0.5 / 4.0,
    );
    let plan = Plan::<f32>::new(&DEVICE.with_memory_cap(8000), p.build().unwrap()).unwrap();
    let integer = |z: &Complex<f64>| Complex::new((z.re * 999.0) as i16, (z.im * 999.0) as i16);
    let input: Vec<_> = noise(64 * 60, 0).iter().map(integer).collect();
    let mut output = poison::<f32>(input.len());
    plan.run(&input, &mut output).unwrap();

    let scaled = |z: &Complex<i16>| Complex::new(f64::from(z.re), f64::from(z.im)) * -0.25;
    let inverse = Trial {
        direction: Direction::Inverse,
        norm: ptxfft::Norm::Forward,
        ..Trial::new(&[64, 60], 0)
    };
    assert_close(&output, &inverse.reference(&input.iter().map(scaled).collect::<Vec<_>>()), &"it");
}

#[test]
fn a_slice_of_a_reshaped_input_is_no_plain_transform() {
    let p = Builder::new();
    p.output::<Complex<f32>>(fft2(p.input::<Complex<f32>>([4096]).reshape([64, 64]).resize(1, 60)));
    let plan = Plan::<f32>::new(&DEVICE, p.build().unwrap()).unwrap();
    assert_eq!(plan.output().pitch, 64 * 60);
}

#[test]
fn tables_that_do_not_fit_are_left_out_of_the_plan() {
    if DEVICE.limits().is_none() {
        return skip(NO_CARD);
    }
    // The whole line takes Bluestein's algorithm, and each of its factors a far shorter one.
    const CAP: usize = 40_000;
    let trial = Trial { direction: Direction::Forward, ..Trial::new(&[83 * 97], 0) };
    let plan = Plan::<f32>::new(&DEVICE.with_memory_cap(CAP), trial.fft()).unwrap();
    assert_eq!(plan.held_bytes(), 0);
    let mut data = trial.input::<f32>(1);
    let expected = trial.reference(&data);
    let (stream, mut buffer) = (DEVICE.stream().unwrap(), DEVICE.upload(&poison(83 * 97)).unwrap());
    let refusal = plan.enqueue_in_place(&stream, &mut buffer);
    assert!(matches!(refusal, Err(Error::OutOfDeviceMemory { free: CAP, .. })), "{refusal:?}");
    run_slices(&plan, None, &mut data).unwrap();
    assert_output(data, &trial.fft().layouts().unwrap()[1], &expected, trial.error_limit::<f32>());
    assert!(Plan::<f32>::new(&DEVICE, trial.fft()).unwrap().held_bytes() > CAP);
}

#[test]
fn a_volume_of_a_terabyte_is_planned_in_little_memory() {
    let device = Device::simulator(crate::support::limits()).with_memory_cap(2 << 30);
    for fft in [Fft::new([4096, 4096, 8192]), Fft::real([1 << 19, 1 << 19]).inverse()] {
        assert!(Plan::<f32>::new(&device, fft).unwrap().held_bytes() < 64 << 20);
    }
}

#[test]
fn a_line_that_cannot_be_split_is_refused_before_anything_is_written() {
    if DEVICE.limits().is_none() {
        return skip(NO_CARD);
    }
    const CAP: usize = 10_000;
    for trial in [Trial::new(&[4099], 0), Trial::of(Kind::Cosine(Type::II), &[2, 4096], 0)] {
        // It finds its tables in the cache.
        let [_, plan] = [usize::MAX, CAP]
            .map(|cap| Plan::<f32>::new(&DEVICE.with_memory_cap(cap), trial.fft()).unwrap());
        let input = trial.input::<f32>(1);
        let mut data = input.clone();
        let refusal = run_slices(&plan, None, &mut data).unwrap_err();
        assert!(
            matches!(refusal, Error::OutOfDeviceMemory { needed, free: CAP, .. } if needed > CAP)
        );
        assert!(refusal.to_string().contains("the device `cpu` takes any size"), "{refusal}");
        assert!(same_bits(&data, &input));
    }
    let refusal = Plan::<f32>::new(&DEVICE.with_memory_cap(CAP), Fft::new([40_009])).unwrap_err();
    assert!(refusal.to_string().contains("the device `cpu` takes any size"), "{refusal}");
}

#[test]
fn a_run_in_slabs_can_be_stopped() {
    let plan = Plan::<f32>::new(&DEVICE.with_memory_cap(8000), Fft::new([64, 64])).unwrap();
    let stopped = plan.stopped_by(&Arc::new(AtomicBool::new(true)));
    assert_eq!(stopped.run_in_place(&mut noise(64 * 64, 0)), Err(Error::Stopped));
}
