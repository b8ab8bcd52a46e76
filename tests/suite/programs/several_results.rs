//! Maps that take one transform's result to several outputs.

use super::check::check;
use super::launches::cuts;
use ptxfft::Complex;
use ptxfft::program::*;

type C = Complex<f32>;
type Write = fn(&Builder, usize);

fn magnitude_and_phase(p: &Builder, n: usize) {
    let spectrum = rfft(p.input::<f32>([3, n]));
    p.output::<f32>(spectrum.abs());
    p.output::<C>(spectrum / (spectrum.abs() + 1.0));
}

fn spectrum_and_power(p: &Builder, n: usize) {
    let spectrum = fftshift(fft2(p.input::<C>([n, 6])), [0, 1]);
    p.output::<C>(spectrum);
    p.output::<f32>(spectrum.abs_squared() * p.shared::<f32>([6]));
}

fn part_of_a_signal(p: &Builder, n: usize) {
    let signal = irfft(p.input::<C>([n + 1])).slice_by(0, 1..n, 2);
    p.output::<f32>(signal * p.input::<f32>(signal.shape()));
    p.output::<C>(signal.cis());
}

/// The power comes last, though it can be stored before the second transform.
fn power_and_filtered(p: &Builder, n: usize) {
    let spectrum = fft(p.input::<C>([n]));
    p.output::<C>(ifft(spectrum * p.shared::<C>([n])));
    p.output::<f32>(spectrum.abs_squared());
}

const PROGRAMS: [(Write, usize); 4] = [
    (magnitude_and_phase, 1),
    (spectrum_and_power, 1),
    (part_of_a_signal, 1),
    (power_and_filtered, 2),
];

#[test]
fn they_are_right() {
    for (write, _) in PROGRAMS {
        [6, 37, 150].into_iter().for_each(|length| check(|p| write(p, length)));
    }
}

#[test]
fn they_take_no_launch_of_their_own() {
    for (number, (write, launches)) in PROGRAMS.into_iter().enumerate() {
        assert_eq!(cuts(|p| write(p, 1024)).len(), launches, "program {number}");
    }
}
