//! The loops that people put a transform in.

use super::check::{check, program};
use ptxfft::planner::{Limits, plan};
use ptxfft::program::*;
use ptxfft::recipe::Recipe;
use ptxfft::{Complex, f16};

type C = Complex<f32>;

/// Writes a loop's body, for arrays whose transformed axes are about so long.
type Loop = fn(&Builder, usize);

/// Makes a test of each loop, and lists them with their names and the lengths that their users have.
macro_rules! loops {
    ($($name:ident: $length:literal),*) => {
        const LOOPS: &[(&str, Loop, usize)] = &[$((stringify!($name), $name, $length)),*];

        mod is_right {$(
            #[test]
            fn $name() {
                for length in [9, 16] {
                    super::check(|p| super::$name(p, length));
                }
            }
        )*}
    };
}

loops!(
    propagate: 128, far_field: 128, project_modulus: 256, split_step: 4096, mri_forward: 320,
    mri_adjoint: 320, helmholtz: 256, richardson_lucy: 512, range_doppler: 128, tomogram: 2048,
    envelope: 2000, correlation_peak: 64, gated_convolution: 2048
);

/// Each loop's name, and its recipe for a Hopper card at its users' size and in their precision.
pub fn recipes() -> impl Iterator<Item = (&'static str, Recipe)> {
    LOOPS.iter().map(|&(name, write, length)| {
        let plan = if name == "helmholtz" { plan::<f64> } else { plan::<f32> };
        (name, plan(&program(|p| write(p, length)).into(), &Limits::SM_90).unwrap())
    })
}

fn orthogonal(axes: [usize; 2]) -> Transform {
    Transform::new(Kind::Complex, axes).norm(Norm::Ortho)
}

/// The inverse of a real transform along all axes, to an even or an odd length.
fn to_reals(spectrum: Value, length: usize) -> Value {
    let axes = Vec::from_iter(0..spectrum.shape().len());
    spectrum.transform_to(Transform::new(Kind::Real, axes).inverse(), length)
}

pub fn propagate(p: &Builder, n: usize) {
    let (psi, t, h) = (p.input::<C>([n, n]), p.input::<C>([n, n]), p.shared::<C>([n, n]));
    p.output::<C>(ifft2(h * fft2(t * psi)));
}

fn far_field(p: &Builder, n: usize) {
    let (patch, probe) = (p.input::<C>([n, n]), p.shared::<C>([n, n]));
    p.output::<f32>(fftshift(fft2(probe * patch), [0, 1]).abs_squared());
}

fn project_modulus(p: &Builder, n: usize) {
    let (wave, measured) = (p.input::<C>([n, n]), p.input::<f32>([n, n]));
    let spectrum = wave.transform(orthogonal([0, 1]));
    let projected = spectrum * (measured / (spectrum.abs() + 1.0));
    p.output::<C>(projected.transform(orthogonal([0, 1]).inverse()));
}

fn split_step(p: &Builder, n: usize) {
    let (field, dispersion, dt) = (p.input::<C>([n]), p.shared::<C>([n]), p.scalar());
    let turned = field * (Complex::I * dt * field.abs().pow(2.0)).exp();
    p.output::<C>(ifft(dispersion * fft(turned)));
}

fn mri_forward(p: &Builder, n: usize) {
    let (image, coils) = (p.input::<C>([1, n, n]), p.input::<C>([n.min(16), n, n]));
    let samples = ifftshift(coils * image, [1, 2]).transform(orthogonal([1, 2]));
    p.output::<C>(p.shared::<f32>([n, 1]) * fftshift(samples, [1, 2]));
}

fn mri_adjoint(p: &Builder, n: usize) {
    let [samples, coils] = [(); 2].map(|()| p.input::<C>([n.min(16), n, n]));
    let masked = ifftshift(p.shared::<f32>([n, 1]) * samples, [1, 2]);
    let images = fftshift(masked.transform(orthogonal([1, 2]).inverse()), [1, 2]);
    p.output::<C>((coils.conj() * images).sum([0]));
}

fn helmholtz(p: &Builder, n: usize) {
    let source = p.input::<f64>([n, n, n]);
    let [kx, ky, kz] = [vec![n, 1, 1], vec![n, 1], vec![n / 2 + 1]].map(|of| p.shared::<f64>(of));
    p.output::<f64>(to_reals(rfftn(source) / (1.0 + kx * kx + ky * ky + kz * kz), n));
}

fn richardson_lucy(p: &Builder, n: usize) {
    let (estimate, image) = (p.input::<f32>([n, n]), p.input::<f32>([n, n]));
    let otf = p.shared::<C>([n, n / 2 + 1]);
    let blurred = to_reals(otf * rfft2(estimate), n);
    p.output::<f32>(estimate * to_reals(otf.conj() * rfft2(image / (1.0 + blurred.abs())), n));
}

fn range_doppler(p: &Builder, n: usize) {
    let (samples, window) = (p.input::<i16>([n, 2 * n]), p.shared::<f32>([n, 2 * n]));
    let spectrum = fftshift(rfft2(samples * window), [0]);
    p.output::<f32>(10.0 * (spectrum.abs_squared() + 1.0).log10());
}

fn tomogram(p: &Builder, n: usize) {
    let (counts, background) = (p.input::<u16>([n]), p.shared::<f32>([n]));
    let depth = fft((counts - background) * p.shared::<C>([n]));
    p.output::<f32>((depth.slice(0, 0..n / 2).abs() + 1.0).ln());
}

fn envelope(p: &Builder, n: usize) {
    let (echoes, one_sided) = (p.input::<f32>([n]), p.shared::<f32>([n]));
    p.output::<f32>(ifft(one_sided * fft(echoes)).abs());
}

fn correlation_peak(p: &Builder, n: usize) {
    let (first, second) = (p.input::<f32>([n, n]), p.input::<f32>([n, n]));
    p.output::<f32>(to_reals(rfft2(first).conj() * rfft2(second), n).max([0, 1]));
}

fn gated_convolution(p: &Builder, n: usize) {
    let channels = if n > 16 { 768 } else { 5 };
    let [u, v, gate] = [(); 3].map(|()| p.input::<f16>([channels, n]));
    let y = irfft(p.shared::<C>([channels, n + 1]) * rfft((u * v).resize(1, 2 * n)));
    p.output::<f16>(gate * y.slice(1, 0..n));
}
