//! Takes a one-dimensional transform along one axis of an array.
//!
//! A **slab** is a matrix whose columns are the lines. A **strip** of them at a time is gathered, transformed and scattered.

use crate::line::Line;
use crate::memory::with_room;
use crate::scratch::Scratch;
use crate::tasks::{for_each_task, for_each_task_at, units_per_job};
use crate::threads::{available, for_each};
use crate::transpose::{Block, Shared};
use crate::{Number, Result, Stop};
use bytemuck::{Pod, cast_slice, cast_slice_mut};
use num_complex::Complex;
use std::ops::Range;

/// A strip of short lines has so many bytes, which stay in L1.
const SHORT_STRIP_BYTES: usize = 16 << 10;
/// One of longer lines has up to so many, which stay in L2, but so many from each row. On a Xeon,
/// 1 MiB with up to 512 from each row took a quarter longer.
const STRIP_BYTES: usize = 256 << 10;
const ROW_BYTES: Range<usize> = 128..256;
/// A fresh output of so many bytes may have huge pages.
const HUGE_BYTES: usize = 4 << 20;
const PAGE_BYTES: usize = 4 << 10;

pub struct Axis<T> {
    line: Box<dyn Line<T>>,
    /// Whether the elements of the input are complex, and those of the output.
    complex: [bool; 2],
    /// From one element of a line to the next.
    stride: usize,
    /// What the results are multiplied by.
    pub scale: T,
}

/// The columns of a strip, if each has so many elements of so many bytes.
pub fn strip_columns(height: usize, element_bytes: usize) -> usize {
    let row_bytes = (STRIP_BYTES / height).clamp(ROW_BYTES.start, ROW_BYTES.end);
    (1 << row_bytes.max(SHORT_STRIP_BYTES / height).ilog2()) / element_bytes
}

impl<T: Number> Axis<T> {
    pub fn new(line: Box<dyn Line<T>>, complex: [bool; 2], stride: usize) -> Self {
        Self { line, complex, stride, scale: T::one() }
    }

    pub fn run(&self, input: Option<&[T]>, output: &mut [T], stop: Stop) -> Result<()> {
        match self.complex {
            _ if self.stride == 1 => self.rows(input, output, stop),
            [false, false] => self.columns::<T, T>(input, output, stop),
            [false, true] => self.columns::<T, Complex<T>>(input, output, stop),
            [true, false] => self.columns::<Complex<T>, T>(input, output, stop),
            [true, true] => self.columns::<Complex<T>, Complex<T>>(input, output, stop),
        }
    }

    /// Transforms and scales lines that lie end to end.
    fn rows(&self, input: Option<&[T]>, output: &mut [T], stop: Stop) -> Result<()> {
        for_each_task(self.line.lens(), input, output, stop, &|input, lines| {
            self.line.run(input, lines, stop)?;
            let scale = self.scale;
            if scale == T::one() {
                return Ok(());
            }
            for_each_task_at(1, lines, stop, &|_, numbers| {
                for number in numbers {
                    *number = *number * scale;
                }
                Ok(())
            })
        })
    }

    fn columns<I: Pod + Send, O: Pod + Send>(
        &self,
        input: Option<&[T]>,
        output: &mut [T],
        stop: Stop,
    ) -> Result<()> {
        let [from, to] = self.line.lens().map(|len| len * size_of::<T>());
        let heights = [from / size_of::<I>(), to / size_of::<O>()];
        if input.is_some() && to * self.stride >= HUGE_BYTES && available() > 1 {
            fault_in(output, stop)?;
        }
        let slabs = size_of_val(output) / (to * self.stride);
        let mut most = strip_columns(heights[1], size_of::<O>());
        // Narrower strips are better than idle cores.
        while most * size_of::<O>() > ROW_BYTES.start && slabs * self.stride < most * available() {
            most /= 2;
        }
        // A strip is part of a slab, or some whole ones.
        let (across, deep) = (self.stride.div_ceil(most), (most / self.stride).clamp(1, slabs));
        let (width, strips) = (most.min(self.stride), across * slabs.div_ceil(deep));
        let input = input.map(|input| Shared::source(cast_slice::<T, I>(input), self.stride));
        let output = Shared::new(cast_slice_mut::<T, O>(output), self.stride);

        let per_job = units_per_job(strips, deep * width * to);
        for_each((0..strips).step_by(per_job), &|first| {
            let mut sources =
                Scratch::<I>::new(input.as_ref().map_or(0, |_| deep * width * heights[0]))?;
            let mut lines = Scratch::<O>::new(deep * width * heights[1])?;
            for number in first..strips.min(first + per_job) {
                let (slab, left) = (number / across * deep, number % across * width);
                let strip = Strip {
                    slabs: slab..slabs.min(slab + deep),
                    columns: left..self.stride.min(left + width),
                };
                let lines = &mut lines[..strip.lines() * heights[1]];
                // SAFETY: only this job has the strip, and the target of the scatter is the output.
                unsafe {
                    let sources = match &input {
                        Some(input) => {
                            let sources = &mut sources[..strip.lines() * heights[0]];
                            strip.gather(input, sources, stop)?;
                            Some(cast_slice(sources))
                        }
                        None => strip.gather(&output, lines, stop).map(|()| None)?,
                    };
                    self.rows(sources, cast_slice_mut(lines), stop)?;
                    strip.scatter(lines, &output, stop)?;
                }
            }
            Ok(())
        })
    }
}

/// Touches each page, in neighbouring runs for each core. All cores would otherwise fault on the same ones at once.
fn fault_in<T: Number>(output: &mut [T], stop: Stop) -> Result<()> {
    let page = PAGE_BYTES / size_of::<T>();
    for_each_task_at(page, output, stop, &|_, pages| {
        pages.iter_mut().step_by(page).for_each(|number| *number = T::zero());
        Ok(())
    })
}

struct Strip {
    slabs: Range<usize>,
    columns: Range<usize>,
}

impl Strip {
    fn lines(&self) -> usize {
        self.slabs.len() * self.columns.len()
    }

    /// # Safety
    /// No other thread writes the strip.
    unsafe fn gather<E: Pod + Send>(
        &self,
        array: &Shared<E>,
        lines: &mut [E],
        stop: Stop,
    ) -> Result<()> {
        let height = lines.len() / self.lines();
        let lines = Shared::new(lines, height);
        self.in_bands::<E>(height, stop, &|top, line, rows| {
            let block =
                Block { rows: top + rows.start..top + rows.end, columns: self.columns.clone() };
            // SAFETY: each band has its own part of the lines, and the caller promises the rest.
            unsafe { array.turn(block, &lines, [line, rows.start]) }
        })
    }

    /// # Safety
    /// The array may be written, and no other thread uses the strip.
    unsafe fn scatter<E: Pod + Send>(
        &self,
        lines: &[E],
        array: &Shared<E>,
        stop: Stop,
    ) -> Result<()> {
        let height = lines.len() / self.lines();
        let lines = Shared::source(lines, height);
        self.in_bands::<E>(height, stop, &|top, line, rows| {
            let corner = [top + rows.start, self.columns.start];
            let block = Block { rows: line..line + self.columns.len(), columns: rows };
            // SAFETY: each band has its own part of the strip, and the caller promises the rest.
            unsafe { lines.turn(block, array, corner) }
        })
    }

    /// Shares the rows of each slab among any spare cores. `work` is also given the slab's first row and first line.
    fn in_bands<E>(
        &self,
        height: usize,
        stop: Stop,
        work: &(dyn Fn(usize, usize, Range<usize>) + Sync),
    ) -> Result<()> {
        let band = if available() == 1 {
            height
        } else {
            units_per_job(height, self.lines() * size_of::<E>())
        };
        for_each((0..height).step_by(band), &|first| {
            for (number, slab) in self.slabs.clone().enumerate() {
                work(slab * height, number * self.columns.len(), first..height.min(first + band));
            }
            stop.check()
        })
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
