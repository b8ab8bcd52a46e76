//! Takes a one-dimensional transform along one axis of an array.

use crate::memory::{with_room, workspace};
use crate::transpose::{gather, scatter};
use crate::{Result, Stop};
use bytemuck::Pod;
use rayon::prelude::*;

/// The elements that one task takes at least. They stay in L2 from one axis to the next.
const TASK_ELEMENTS: usize = 1 << 14;
/// The columns that are gathered at once: up to four cache lines from each row.
const STRIP_COLUMNS: usize = 16;
/// Each thread has about so many panels of a large slab. One thread must first list the rows of them all.
const PANELS_PER_THREAD: usize = 2;

/// A one-dimensional transform from elements `I` to elements `O`. No line affects another.
pub trait Line<I, O>: Send + Sync {
    /// The elements in a line of the input, and in one of the output.
    fn lens(&self) -> [usize; 2];

    /// Transforms lines that lie end to end, in place if there is no `input`.
    fn run(&self, input: Option<&[I]>, output: &mut [O]) -> Result<()>;
}

pub struct Axis<I, O> {
    line: Box<dyn Line<I, O>>,
    /// From one element of a line to the next.
    stride: usize,
}

impl<I: Pod + Send + Sync, O: Pod + Send + Sync> Axis<I, O> {
    pub fn new(line: Box<dyn Line<I, O>>, shape: &[usize], axis: usize) -> Self {
        Self { line, stride: shape[axis + 1..].iter().product() }
    }

    pub fn run(&self, input: Option<&[I]>, output: &mut [O], stop: Stop) -> Result<()> {
        let slab_lens = self.line.lens().map(|len| len * self.stride);
        for_each_task(slab_lens, input, output, stop, |input, slabs| match self.stride {
            1 => self.line.run(input, slabs),
            _ => self.columns(input, slabs, stop),
        })
    }

    /// Cuts the slabs into panels of columns, and gives each panel to a core.
    fn columns(&self, input: Option<&[I]>, slabs: &mut [O], stop: Stop) -> Result<()> {
        let height = slabs.len() / self.stride;
        let share = self.stride / (PANELS_PER_THREAD * rayon::current_num_threads());
        let columns = share.max(TASK_ELEMENTS.div_ceil(height)).next_multiple_of(STRIP_COLUMNS);
        let mut panels = panels(slabs, self.stride, columns)?;
        panels.par_chunks_mut(height).enumerate().try_for_each(|(number, rows)| {
            self.panel(input.map(|input| &input[number * columns..]), rows, stop)
        })
    }

    /// `input` starts at the panel's first element, and `rows` are the panel's part of the output.
    fn panel(&self, input: Option<&[I]>, rows: &mut [&mut [O]], stop: Stop) -> Result<()> {
        let ([input_len, output_len], width) = (self.line.lens(), rows[0].len());
        let most_lines = STRIP_COLUMNS.min(width);
        let mut sources = workspace(input.map_or(0, |_| most_lines * input_len))?;
        let mut lines = workspace(most_lines * output_len)?;
        for (slab, rows) in rows.chunks_mut(output_len).enumerate() {
            for left in (0..width).step_by(STRIP_COLUMNS) {
                stop.check()?;
                let count = STRIP_COLUMNS.min(width - left);
                let lines = &mut lines[..count * output_len];
                if let Some(input) = input {
                    let sources = &mut sources[..count * input_len];
                    let strip = &input[slab * input_len * self.stride + left..];
                    gather(|y| &strip[y * self.stride..], sources, input_len);
                    self.line.run(Some(sources), lines)?;
                } else {
                    gather(|y| &rows[y][left..], lines, output_len);
                    self.line.run(None, lines)?;
                }
                scatter(lines, rows, left);
            }
        }
        Ok(())
    }
}

/// Cuts a matrix into panels of so many columns. It gives the rows of the first, then of the next.
pub fn panels<E>(matrix: &mut [E], width: usize, columns: usize) -> Result<Vec<&mut [E]>> {
    let (height, count) = (matrix.len() / width, width.div_ceil(columns));
    let mut parts = with_room(count * height)?;
    parts.resize_with(count * height, Default::default);
    for (y, row) in matrix.chunks_mut(width).enumerate() {
        row.chunks_mut(columns).enumerate().for_each(|(x, part)| parts[x * height + y] = part);
    }
    Ok(parts)
}

/// Shares the data among the cores, in whole units of the input and of the output.
pub fn for_each_task<I: Sync, O: Send>(
    [input_unit, output_unit]: [usize; 2],
    input: Option<&[I]>,
    output: &mut [O],
    stop: Stop,
    task: impl Fn(Option<&[I]>, &mut [O]) -> Result<()> + Sync,
) -> Result<()> {
    let units = TASK_ELEMENTS.div_ceil(output_unit);
    output.par_chunks_mut(units * output_unit).enumerate().try_for_each(|(index, output)| {
        stop.check()?;
        let (start, len) = (index * units * input_unit, output.len() / output_unit * input_unit);
        task(input.map(|input| &input[start..][..len]), output)
    })
}
