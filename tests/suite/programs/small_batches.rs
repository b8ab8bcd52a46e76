//! Programs give the same bits from the kernels for small batches.

use super::case::Case;
use super::check::program;
use super::loops;
use super::random::any_case;
use super::run::Run;
use crate::support::{DEFAULT_DEVICE, DEVICE, Precision, skip};
use ptxfft::program::*;
use ptxfft::{Complex, Plan, Real};
use rayon::prelude::*;

type C = Complex<f32>;

fn check_in<T: Real>(case: &Case) {
    let [full, small] =
        [&*DEVICE, &*DEFAULT_DEVICE].map(|it| Plan::<T>::new(it, case.program()).unwrap());
    let expected = Run::default().results(case, &DEVICE, &full);
    for in_place in [false, true] {
        let results = Run { in_place, ..Run::default() }.results(case, &DEFAULT_DEVICE, &small);
        assert!(results == expected, "in place: {in_place}\n{case}\n{}", small.explain());
    }
}

fn check(cases: impl IntoParallelIterator<Item = Case>) {
    if DEVICE.limits().is_none() {
        return skip("the CPU has one form for every batch");
    }
    cases.into_par_iter().for_each(|case| match case.precision {
        Precision::F32 => check_in::<f32>(&case),
        Precision::F64 => check_in::<f64>(&case),
    });
}

#[test]
fn prologues_epilogues_and_reductions_keep_their_bits() {
    let programs: [fn(&Builder); 6] = [
        |p| loops::propagate(p, 96),
        |p| {
            p.output::<C>(
                fft(p.input::<C>([12_000]) * p.shared::<f32>([12_000])) + p.input::<C>([12_000]),
            )
        },
        |p| p.output::<f32>(fftshift(fft2(p.input::<i16>([128, 128])), [0, 1]).abs()),
        |p| p.output::<f32>(fft(p.input::<C>([40, 200])).abs_squared().sum([1])),
        |p| p.output::<C>(fft(p.input::<C>([24, 256]).permute([1, 0])).sum([0])),
        |p| {
            let x = p.input::<f32>([256, 64]).permute([1, 0]);
            p.output::<C>(rfft(x - x.mean([1]).reshape([64, 1])));
        },
    ];
    check(programs.into_par_iter().map(|write| Case::of(&program(write), Precision::F32, 1)));
}

#[test]
fn random_programs_keep_their_bits() {
    check((1000..if DEVICE.card().is_some() { 1060 } else { 1020 }).into_par_iter().map(any_case));
}
