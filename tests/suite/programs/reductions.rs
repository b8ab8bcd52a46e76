//! Reductions that ride on transforms, and maps that ride on reductions.

use super::case::Case;
use super::check::{assert_right, check, program};
use crate::support::{DEVICE, Precision};
use ptxfft::planner::{Limits, plan};
use ptxfft::program::*;
use ptxfft::recipe::{Launch, Recipe, Step};
use ptxfft::{Complex, Plan, Type};

type C = Complex<f32>;

/// Writes a program whose transformed axes are so long.
type Write = fn(&Builder, usize);

/// Makes a test of each program at some small lengths. It lists them with their users' length, and the kinds of
/// launch that they then take on a Hopper card.
macro_rules! programs {
    ($($name:ident: $small:expr, $length:literal => $launches:literal;)*) => {
        const PROGRAMS: &[(&str, Write, usize, &str)] =
            &[$((stringify!($name), $name, $length, $launches)),*];

        mod is_right {$(
            #[test]
            fn $name() {
                $small.into_iter().for_each(|length| super::check(|p| super::$name(p, length)));
            }
        )*}
    };
}

programs! {
    strongest_bin: [4, 37, 600], 4096 => "rows";
    energy: [2, 15, 74, 420], 1024 => "rows";
    centroid: [30], 2048 => "rows";
    quietest_in_columns: [20], 512 => "columns";
    cosine_levels: [9, 24], 256 => "rows";
    peak_of_a_tile: [6, 20], 64 => "tile";
    phase_correlation: [12], 1024 => "columns rows rows columns rows reduce";
    peak_of_an_image: [12], 256 => "cluster reduce";
    peak_of_a_long_line: [150], 1048576 => "columns columns reduce";
    column_sums: [12], 512 => "rows columns";
    normalised: [4, 40, 600], 1024 => "rows";
    with_its_peak: [40], 1024 => "rows map";
    normalised_tile: [10], 64 => "tile";
    detrended: [7, 40, 600], 4096 => "rows";
    detrended_columns: [20], 256 => "columns";
    detrended_tile: [10], 64 => "tile";
    welch: [24], 1024 => "rows";
    mean_power: [6, 12], 512 => "columns rows";
    mean_power_of_tiles: [6], 32 => "tile";
    best_template: [12, 80], 2048 => "rows";
    which_template: [12], 1024 => "rows";
    best_real_template: [9, 24], 2048 => "rows";
    long_average: [8], 1024 => "rows reduce";
    prime_average: [8], 1024 => "rows reduce";
    decibels: [5], 1000 => "reduce";
}

/// Each program's name, and its recipe for a Hopper card at its users' size.
pub fn recipes() -> impl Iterator<Item = (&'static str, Recipe)> {
    PROGRAMS.iter().map(|&(name, write, length, _)| (name, recipe(|p| write(p, length))))
}

fn recipe(write: impl FnOnce(&Builder)) -> Recipe {
    plan::<f32>(&program(write).into(), &Limits::SM_90).unwrap()
}

/// Drops the axes of length 1 but the first, as a traced function does.
fn squeezed(value: Value) -> Value {
    let shape = value.shape();
    let long = shape[1..].iter().copied().filter(|&length| length > 1);
    value.reshape(Vec::from_iter([shape[0]].into_iter().chain(long)))
}

fn strongest_bin(p: &Builder, n: usize) {
    let magnitude = fftshift(fft(p.input::<C>([1, n])), [1]).abs();
    p.output::<f32>(squeezed(magnitude.max([1])));
    p.output::<u32>(squeezed(magnitude.argmax([1])));
}

fn energy(p: &Builder, n: usize) {
    p.output::<f32>(squeezed(rfft(p.input::<f32>([1, 3, n])).abs_squared().sum([2])));
}

fn centroid(p: &Builder, n: usize) {
    let power = rfft(p.input::<f32>([1, n])).slice(1, 1..n / 2).abs_squared();
    let moment = squeezed((power * p.shared::<f32>([n / 2 - 1]).abs()).mean([1]));
    p.output::<f32>(moment / squeezed(power.mean([1])));
}

fn quietest_in_columns(p: &Builder, n: usize) {
    let spectra = p.input::<C>([1, n, n + 1]).transform(Transform::new(Kind::Complex, [1]));
    p.output::<u32>(squeezed(spectra.abs_squared().argmin([1])));
}

fn cosine_levels(p: &Builder, n: usize) {
    let levels = p.input::<f32>([n]).transform(Transform::new(Kind::Cosine(Type::II), [0]));
    p.output::<f32>(levels.min([0]));
    p.output::<C>((levels * p.shared::<C>([n])).sum([0]));
}

fn peak_of_a_tile(p: &Builder, n: usize) {
    let correlation = irfft2(p.shared::<C>([n, n / 2 + 1]) * rfft2(p.input::<f32>([1, n, n])));
    p.output::<f32>(squeezed(correlation.max([1, 2])));
}

fn phase_correlation(p: &Builder, n: usize) {
    let [first, second] = [(); 2].map(|()| fft2(p.input::<C>([1, n, n])));
    let cross = first * second.conj();
    let surface = ifft2(cross / (cross.abs() + 1.0)).abs();
    p.output::<u32>(squeezed(surface.reshape([1, n * n]).argmax([1])));
}

fn peak_of_an_image(p: &Builder, n: usize) {
    p.output::<u32>(fftshift(ifft2(p.input::<C>([n, n])), [0, 1]).re().argmax([0, 1]));
}

fn peak_of_a_long_line(p: &Builder, n: usize) {
    p.output::<u32>(fft(p.input::<C>([n])).abs_squared().argmax([0]));
}

fn column_sums(p: &Builder, n: usize) {
    p.output::<f32>(fft2(p.input::<C>([n, n])).abs_squared().sum([0]));
}

fn normalised(p: &Builder, n: usize) {
    let spectrum = fft(p.input::<C>([1, n]));
    p.output::<C>(spectrum / spectrum.abs().max([1]));
}

fn with_its_peak(p: &Builder, n: usize) {
    let spectrum = fft(p.input::<C>([1, n]));
    let peak = spectrum.abs().max([1]);
    p.output::<f32>(peak);
    p.output::<C>(spectrum / peak);
}

fn normalised_tile(p: &Builder, n: usize) {
    let image = irfft2(p.input::<C>([1, n, n / 2 + 1]));
    let (least, most) = (image.min([1, 2]), image.max([1, 2]));
    p.output::<f32>((image - least) / (most - least));
}

fn detrended(p: &Builder, n: usize) {
    let x = p.input::<f32>([1, n]);
    p.output::<C>(rfft((x - x.mean([1])).resize(1, 2 * n)));
}

fn detrended_columns(p: &Builder, n: usize) {
    let x = p.input::<C>([n, 9]);
    p.output::<C>((x - x.mean([0])).transform(Transform::new(Kind::Complex, [0])));
}

fn detrended_tile(p: &Builder, n: usize) {
    let x = p.input::<C>([1, n, n]);
    p.output::<C>(fft2(x / x.abs_squared().sum([1, 2]).sqrt()));
}

fn welch(p: &Builder, n: usize) {
    let segments = p.input::<i16>([1, 3 * n]).frames(1, n, n / 2);
    let windowed = (segments - segments.mean([2])) * p.shared::<f32>([n]);
    p.output::<f32>(squeezed(rfft(windowed).abs_squared().mean([1])));
}

fn mean_power(p: &Builder, n: usize) {
    p.output::<f32>(fft2(p.input::<C>([6, n, n])).abs_squared().mean([0]).reshape([n, n]).log10());
}

fn mean_power_of_tiles(p: &Builder, n: usize) {
    p.output::<f32>(squeezed(fftshift(fft2(p.input::<C>([1, 5, n, n])), [2, 3]).abs().mean([1])));
}

fn best_template(p: &Builder, n: usize) {
    let matches = ifft(p.shared::<C>([5, n]) * fft(p.input::<C>([1, 5, n])));
    p.output::<f32>(squeezed(matches.abs().max([1])));
}

fn which_template(p: &Builder, n: usize) {
    let matches = ifft(p.shared::<C>([3, n]) * p.input::<C>([1, 1, n])).abs_squared();
    p.output::<u8>(squeezed(matches.argmax([1])));
    p.output::<f32>(squeezed(matches.max([1])));
}

fn best_real_template(p: &Builder, n: usize) {
    let spectra = p.shared::<C>([4, n / 2 + 1]) * p.input::<C>([1, 1, n / 2 + 1]);
    let matches = spectra.transform_to(Transform::new(Kind::Real, [2]).inverse(), n);
    p.output::<f32>(squeezed(matches.max([1])));
}

fn long_average(p: &Builder, n: usize) {
    p.output::<f32>(rfft(p.input::<f32>([4 * n, n])).abs_squared().mean([0]).log10());
}

fn prime_average(p: &Builder, n: usize) {
    let x = p.input::<C>([if n > 8 { 8191 } else { 101 }, n]);
    p.output::<f32>(fft(x - x.mean([1])).abs_squared().mean([0]));
}

fn decibels(p: &Builder, n: usize) {
    p.output::<f32>(10.0 * p.input::<C>([7, n]).abs_squared().mean([0]).reshape([n]).log10());
}

#[test]
fn they_take_few_launches() {
    let mut wrong = Vec::new();
    for ((name, recipe), &(.., expected)) in recipes().zip(PROGRAMS) {
        let kinds = recipe.launches.iter().map(|launch| launch.name.split('_').next().unwrap());
        if kinds.collect::<Vec<_>>().join(" ") != expected {
            wrong.push(format!("{name}:\n{}", recipe.explanation));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.concat());
}

#[test]
fn a_fold_of_any_length_leaves_blocks_for_a_card() {
    for write in [long_average, prime_average] {
        let Launch { steps, grid, .. } = &recipe(|p| write(p, 1024)).launches[0];
        assert!(steps.iter().any(|step| matches!(step, Step::Repeat { .. })));
        assert!(grid.per_item >= Limits::SM_90.multiprocessors.into(), "{grid:?}");
    }
    // The groups of the one whose values are checked overlap.
    let steps = &recipe(|p| prime_average(p, 8)).launches[0].steps;
    assert!(steps.iter().any(|step| matches!(step, Step::Repeat { laps, .. } if 101 % laps > 0)));
}

#[test]
fn a_cluster_reduces_its_lines_at_both_ends() {
    let write = |p: &Builder| {
        let x = p.input::<C>([256, 256]);
        p.output::<u32>(fft2(x - x.mean([0])).re().argmax([0, 1]));
    };
    let names: Vec<_> = recipe(write).launches.into_iter().map(|launch| launch.name).collect();
    assert_eq!(names, ["cluster_256x256", "reduce"]);
    assert_right(&Case::of(&program(write), Precision::F32, 2), &DEVICE);
}

/// The spectrum of an impulse is flat, and one with a NaN has no other value.
#[test]
fn an_extreme_of_a_spectrum_is_the_first_nan_or_the_first_of_equals() {
    let n = 512;
    let write = |p: &Builder| {
        let levels = fft(p.input::<f32>([n])).re() * p.input::<f32>([n]);
        p.output::<u32>(levels.argmax([0]));
        p.output::<f32>(levels.min([0]));
    };
    let (mut impulses, mut gains) = (vec![0f32; 2 * n], vec![1f32; 2 * n]);
    (impulses[0], impulses[n], gains[77], gains[300]) = (1.0, 1.0, 5.0, 5.0);
    (gains[n + 5], gains[n + 131], gains[n + 258]) = (5.0, f32::NAN, f32::NAN);
    let (mut places, mut least) = ([0u32; 2], [0f32; 2]);
    let plan = Plan::<f32>::new(&DEVICE, program(write)).unwrap();
    let run = plan.arguments().input(&impulses).input(&gains);
    run.output(&mut places).output(&mut least).run().unwrap();
    assert_eq!((places, least[0]), ([77, 131], 1.0));
    assert!(least[1].is_nan());
}
