//! The textbook algorithm reduces a transform to a bit reversal, and a launch of radix-2
//! butterflies for each level.
//!
//! It works on rows. Columns are transposed into scratch, where they are rows, and back.

use super::permutation::{add_bit_reversal, add_transpose};
use crate::program::Transform;
use crate::recipe::{Formula, Grid, Launch, Recipe, Table};
use crate::{Direction, Error, Real, Result};
use gpu_kernels::radix2::{Level, radix2_level};
use gpu_std::stage::Batch;
use gpu_std::stage::Buffer::{self, Input, Output, Scratch};

const THREADS: u32 = 256;
/// The table of roots has half as many entries as the line: at this length, 1 GiB in f64.
const LONGEST: usize = 1 << 27;

/// An axis that is transformed.
#[derive(Clone, Copy)]
struct Axis {
    length: usize,
    /// From one element of a line to the next.
    stride: usize,
}

/// The transformed axes, last first. Those of length 1 change nothing, and are left out.
fn axes(transform: &Transform, shape: &[usize]) -> Vec<Axis> {
    let axis =
        |&axis: &usize| Axis { length: shape[axis], stride: shape[axis + 1..].iter().product() };
    let mut axes: Vec<_> = transform.axes.iter().map(axis).filter(|axis| axis.length > 1).collect();
    axes.sort_by_key(|axis| axis.stride);
    axes
}

pub fn check(transform: &Transform, shape: &[usize]) -> Result<()> {
    match axes(transform, shape).into_iter().find(|axis| axis.length > LONGEST) {
        Some(Axis { length, .. }) => {
            Err(Error::TooLong { length, limit: LONGEST, holder: "the radix-2 algorithm" })
        }
        None => Ok(()),
    }
}

pub fn add<T: Real>(recipe: &mut Recipe, transform: &Transform, shape: &[usize]) -> Result<()> {
    check(transform, shape)?;
    let axes = axes(transform, shape);
    if axes.is_empty() {
        // Reversing lines of one element is a copy.
        add_bit_reversal::<T>(recipe, 1, Input(0), Output(0));
    }
    for (number, &Axis { length, stride }) in axes.iter().enumerate() {
        let source = if number == 0 { Input(0) } else { Output(0) };
        let scale = if number == 0 { transform.scale(shape) } else { 1.0 };
        if stride == 1 {
            add_bit_reversal::<T>(recipe, length, source, Output(0));
            add_levels::<T>(recipe, length, transform.direction, scale, Output(0));
        } else {
            recipe.scratch = recipe.inputs.clone();
            add_transpose::<T>(recipe, length, stride, source, Scratch(0));
            add_bit_reversal::<T>(recipe, length, Scratch(0), Scratch(0));
            add_levels::<T>(recipe, length, transform.direction, scale, Scratch(0));
            add_transpose::<T>(recipe, stride, length, Scratch(0), Output(0));
        }
    }
    Ok(())
}

fn add_levels<T: Real>(
    recipe: &mut Recipe,
    length: usize,
    direction: Direction,
    scale: f64,
    data: Buffer,
) {
    let length = length as u64;
    let step = if direction == Direction::Forward { 1 } else { length - 1 };
    let roots = Formula::Roots { count: length as u32 / 2, step, offset: 0, n: length };
    let roots = recipe.add_table(Table::of::<T>(roots));
    let grid = Grid { per_item: recipe.inputs[0].pitch as u64 / 2, per_block: THREADS.into() };
    for half in (0..length.ilog2()).map(|level| 1 << level) {
        let level =
            Level { half, root_stride: length / (2 * half), butterflies_per_item: grid.per_item };
        let scale = T::narrow(if 2 * half == length { scale } else { 1.0 });
        let call = radix2_level::bind::<T>(data, roots, level, scale, Batch);
        recipe.launches.push(Launch::of(call, grid, THREADS, 0));
    }
}
