//! Programs give the same bits when their passes are interleaved.

use super::case::Case;
use super::check::program;
use super::loops;
use super::run::Run;
use crate::support::{DEVICE, Precision, interleaved_and_apart, interleaving_device, skip};
use ptxfft::Complex;
use ptxfft::program::*;
use rayon::prelude::*;

type C = Complex<f32>;

fn check(program: &Program) {
    let (device, batch) = interleaving_device(&program.clone().into(), Precision::F32, 8)
        .unwrap_or_else(|| panic!("it is not interleaved: {program:?}"));
    let case = Case::of(program, Precision::F32, batch + 1);
    let [interleaved, separate] = interleaved_and_apart::<f32>(&device, case.program());
    let expected = Run::default().results(&case, &device, &separate);
    for in_place in [false, true] {
        let results = Run { in_place, ..Run::default() }.results(&case, &device, &interleaved);
        assert!(results == expected, "in place: {in_place}\n{case}\n{}", interleaved.explain());
    }
}

#[test]
fn prologues_epilogues_and_several_results_keep_their_bits() {
    if DEVICE.limits().is_none() {
        return skip("the CPU has no launches");
    }
    let programs: [fn(&Builder); 5] = [
        |p| loops::propagate(p, 48),
        |p| {
            p.output::<C>(
                fft(p.input::<C>([3000]) * p.shared::<f32>([3000])) + p.input::<C>([3000]),
            )
        },
        |p| p.output::<f32>(fftshift(fft2(p.input::<i16>([64, 64])), [0, 1]).abs()),
        |p| p.output::<f32>(fft2(p.input::<C>([40, 50])).abs_squared().sum([0])),
        |p| {
            let spectrum = fft2(p.input::<C>([48, 40]));
            p.output::<C>(spectrum * p.input::<f32>([48, 40]));
            p.output::<f32>(spectrum.abs());
        },
    ];
    programs.into_par_iter().for_each(|write| check(&program(write)));
}

/// The second transform has half as many values in the same scratch array.
#[test]
fn passes_that_lay_out_their_scratch_differently_keep_their_bits() {
    if DEVICE.limits().is_none() {
        return skip("the CPU has no launches");
    }
    [3000, 4096, 6000].into_par_iter().for_each(|n| {
        check(&program(|p| p.output::<f32>(rfft(fft(p.input::<C>([n])).abs()).abs())));
        check(&program(|p| p.output::<f32>(fft(rfft(p.input::<f32>([2 * n - 2])).abs()).abs())));
    });
}
