//! Launches of the kernels that lie between cuFFT's calls. Lengths count values, unless they say.

use super::pipeline::{Kernel, Step, UNIT};
use anyhow::Result;
use gpu_kernels::divisor::Divisor;
use peer_kernels::{
    Corner, SHARE, Segments, THREADS, peer_corner, peer_fold, peer_multiply, peer_power,
    peer_product, peer_sum, peer_window,
};
use ptxfft::planner::{self, Limits};
use ptxfft::recipe::{Grid, Launch, Recipe};
use ptxfft::stage::Buffer::{Input, Output};
use ptxfft::stage::Call;
use ptxfft::{Complex, Extent, Transpose};

/// Multiplies each of `count` spectra by this one.
pub fn multiply(spectrum: &[Complex<f32>], count: usize) -> Step {
    // An odd length fills whole units only when it comes twice.
    let entries = spectrum.repeat(1 + spectrum.len() % 2);
    let units = (count * spectrum.len()).div_ceil(2);
    launch("multiply", [units * UNIT; 2], units, |recipe| {
        let table = recipe.add_entries(&entries);
        peer_multiply::bind(Input(0), Output(0), table, divisor(entries.len() / 2), units as u32)
    })
}

/// Multiplies two arrays of an even length, which lie end to end.
pub fn product(len: usize) -> Step {
    let units = len / 2;
    launch("product", [2 * units * UNIT, units * UNIT], units, |_| {
        peer_product::bind(Input(0), Output(0), units as u32)
    })
}

/// Pads or crops `count` matrices. Their widths count real numbers, and are whole units.
pub fn corner(name: &'static str, source: [usize; 2], target: [usize; 2], count: usize) -> Step {
    let (rows, columns) = (source[0].min(target[0]), source[1].min(target[1]) / UNIT);
    let lens = [source, target].map(|[height, width]| count * height * width);
    let [source, target] =
        [source, target].map(|[height, width]| [height as u32, (width / UNIT) as u32]);
    let corner = Corner { rows: divisor(rows), columns: divisor(columns), source, target };
    let (units, mut recipe) = (count * rows * columns, recipe(lens));
    let call = peer_corner::bind(Input(0), Output(0), corner, units as u32);
    recipe.launches.push(Launch::of(call, grid(units, SHARE), THREADS, 0));
    Step::Kernel(Kernel { name, recipe, bytes: 2 * units * UNIT * size_of::<f32>() })
}

/// Converts and windows `count` segments. The window's length and the hop are even.
pub fn window(window: &[f32], hop: usize, count: usize) -> Step {
    let (units, samples) = (count * window.len() / 2, (count - 1) * hop + window.len());
    launch("window", [samples / 2, units * UNIT], units, |recipe| {
        let (table, segments) = (recipe.add_entries(window), segments(window.len(), hop));
        peer_window::bind(Input(0), Output(0), table, segments, units as u32)
    })
}

/// Converts and filters `count` frames of `length` values. That and the hop are even.
pub fn fold(taps: &[f32], length: usize, hop: usize, count: usize) -> Step {
    let (units, samples) = (count * length / 2, (count - 1) * hop + taps.len());
    launch("filter", [samples / 2, units * UNIT], units, |recipe| {
        let (table, depth) = (recipe.add_entries(taps), (taps.len() / length) as u32);
        peer_fold::bind(Input(0), Output(0), table, segments(length, hop), depth, units as u32)
    })
}

/// Adds the powers of `group` spectra of an even length, `count` times. A group is 1 or a multiple of
/// [`SHARE`].
pub fn power(length: usize, group: usize, count: usize) -> Step {
    let (sums, lens) = (count * length / 2, [2 * count * group * length, count * length]);
    if group == 1 {
        return launch("power", lens, sums, |_| peer_power::bind(Input(0), Output(0), sums as u32));
    }
    let mut recipe = recipe(lens);
    let call = peer_sum::bind(Input(0), Output(0), divisor(length / 2), group as u32, sums as u32);
    recipe.launches.push(Launch::of(call, grid(sums, 1), THREADS, 0));
    moving_all("sum", recipe)
}

pub fn transpose(rows: usize, columns: usize, limits: &Limits) -> Result<Step> {
    let Recipe { launches, .. } =
        planner::plan::<f32>(&Transpose { rows, columns }.into(), limits)?;
    Ok(moving_all("transpose", Recipe { launches, ..recipe([2 * rows * columns; 2]) }))
}

fn launch(
    name: &'static str,
    lens: [usize; 2],
    units: usize,
    bind: impl FnOnce(&mut Recipe) -> Call,
) -> Step {
    let mut recipe = recipe(lens);
    let call = bind(&mut recipe);
    recipe.launches.push(Launch::of(call, grid(units, SHARE), THREADS, 0));
    moving_all(name, recipe)
}

/// A kernel that reads all of its input and writes all of its output.
fn moving_all(name: &'static str, recipe: Recipe) -> Step {
    let bytes = (recipe.inputs[0].span + recipe.outputs[0].span) * size_of::<f32>();
    Step::Kernel(Kernel { name, recipe, bytes })
}

/// From an input to an output of so many times four bytes.
fn recipe(lens: [usize; 2]) -> Recipe {
    let [input, output] = lens.map(|len| Extent::dense(len, false));
    Recipe::from_to(input, output)
}

fn grid(units: usize, per_thread: usize) -> Grid {
    Grid { per_item: units as u64, per_block: u64::from(THREADS) * per_thread as u64 }
}

fn segments(length: usize, hop: usize) -> Segments {
    Segments { length: divisor(length / 2), hop: hop as u64 / 2 }
}

fn divisor(value: usize) -> Divisor {
    Divisor::new(value as u64)
}
