//! Overlap-save reduces a convolution to `valid` ones of overlapping blocks of the signal, with the same filter.
//!
//! It is chosen wherever a block that is a few times the filter is shorter than the result. Each core then
//! holds one block, whatever the size of the signal.

use super::region::Region;
use super::{Planned, scaled, whole};
use crate::backend::cpu::unary::Item;
use crate::backend::cpu::{Unary, UnaryRun};
use crate::{Convolution, Error, Extent, Method, Mode, Operation, Real, Result, host_memory};
use bytemuck::cast_slice;
use rayon::prelude::*;
use std::sync::Arc;

/// A block is at least so many times the filter, times the number of axes. So at most a quarter is read twice.
const BLOCK_OVER_TAPS: usize = 4;
/// It has at least 2 to this power points along all of them together, which outweigh its bookkeeping.
const LEAST_POINT_BITS: usize = 12;
/// Signals that share a filter join one block until it has about so many elements, which stay in L2.
const ENOUGH_ELEMENTS: usize = 1 << 16;
/// At least so many neighbours in memory stay together, so that a block is copied in long runs.
const SHORTEST_RUN: usize = 64;

/// How a problem is cut.
pub struct Blocks {
    /// The problem of each block.
    pub each: Convolution,
    axes: Vec<Axis>,
    signal: Extent,
    result: Extent,
    is_circular: bool,
}

#[derive(Clone, Copy)]
struct Axis {
    /// The lengths of the signal and the result.
    signal: usize,
    result: usize,
    /// The results that a block gives. The next starts so much later.
    kept: usize,
    /// Where the first block starts in the signal.
    start: isize,
}

struct OverlapSave<T> {
    blocks: Blocks,
    convolver: Arc<dyn Unary<T>>,
}

impl Axis {
    fn count(self) -> usize {
        self.result.div_ceil(self.kept)
    }

    /// In the fewest even blocks that keep at most so many results.
    fn keeping(self, most: usize) -> Self {
        Self { kept: self.result.div_ceil(self.result.div_ceil(most)), ..self }
    }
}

impl Blocks {
    pub fn of(problem: &Convolution) -> Result<Option<Self>> {
        let [signal, filter, result] = problem.layouts()?;
        if problem.method == Method::Whole || problem.operation == Operation::PhaseCorrelate {
            return Ok(None);
        }
        let uncut = |(&signal, &result)| Axis { signal, result, kept: result, start: 0 };
        let mut axes: Vec<_> = signal.shape.iter().zip(&result.shape).map(uncut).collect();
        let (summed, mut shape) = (problem.summed_axes(), signal.shape);
        for &axis in &summed {
            let overlap = filter.shape[axis] - 1;
            let length = (BLOCK_OVER_TAPS * summed.len() * filter.shape[axis]).next_power_of_two();
            let length = length.max(1 << (LEAST_POINT_BITS / summed.len()));
            let start = problem.offset(axis) as isize - overlap as isize;
            axes[axis] = Axis { start, ..axes[axis].keeping(length - overlap) };
            shape[axis] = axes[axis].kept + overlap;
        }
        if axes.iter().all(|axis| axis.count() == 1) {
            return Ok(None);
        }
        for axis in
            (0..axes.len()).filter(|axis| filter.shape[*axis] == 1 && !summed.contains(axis))
        {
            let others = shape.iter().product::<usize>() / shape[axis];
            let least = SHORTEST_RUN.div_ceil(shape[axis + 1..].iter().product());
            axes[axis] = axes[axis].keeping(ENOUGH_ELEMENTS.div_ceil(others).max(least));
            shape[axis] = axes[axis].kept;
        }
        let each = Convolution { signal: shape, axes: summed, hop: None, ..problem.clone() };
        Ok(Some(Self {
            each: each.mode(Mode::Valid).method(Method::Whole),
            axes,
            signal: signal.extent,
            result: result.extent,
            is_circular: problem.mode == Mode::Circular,
        }))
    }

    pub fn plan<T: Real>(self) -> Planned<T> {
        let (each, convolver) = whole::plan(&self.each)?;
        let mut item = Item::new(self.signal, self.result);
        item.operand_len = each.operand_len;
        Ok((item, Arc::new(OverlapSave { blocks: self, convolver })))
    }

    /// Where a block lies in the signal, and its results in the result. Blocks are numbered in C order.
    fn regions(&self, mut number: usize) -> (Region, Region) {
        let mut corner = vec![0; self.axes.len()];
        for (corner, axis) in corner.iter_mut().zip(&self.axes).rev() {
            (*corner, number) =
                ((number % axis.count() * axis.kept) as isize, number / axis.count());
        }
        let shape = |length: fn(&Axis) -> usize| self.axes.iter().map(length).collect::<Vec<_>>();
        let start = |axis: usize| corner[axis] + self.axes[axis].start;
        let samples = Region::new(&self.each.signal, &shape(|axis| axis.signal), start);
        let results =
            Region::new(&shape(|axis| axis.kept), &shape(|axis| axis.result), |axis| corner[axis]);
        (if self.is_circular { samples } else { samples.clipped() }, results.clipped())
    }

    /// Deals the runs of a result to their blocks, so that each can be written by a core of its own.
    fn deal<'a, T>(&self, result: &'a mut [T]) -> Result<Vec<Vec<&'a mut [T]>>> {
        let last_cut = self.axes.iter().rposition(|axis| axis.count() > 1).expect("one is cut");
        let (outer, last) = (&self.axes[..last_cut], self.axes[last_cut]);
        let count = self.axes.iter().map(|axis| axis.count()).product();
        let mut blocks = host_memory::with_room(count)?;
        for _ in 0..count {
            blocks.push(host_memory::with_room(outer.iter().map(|axis| axis.kept).product())?);
        }
        let row_len = result.len() / outer.iter().map(|axis| axis.result).product::<usize>();
        for (mut row, values) in result.chunks_mut(row_len).enumerate() {
            let (mut first, mut stride) = (0, last.count());
            for axis in outer.iter().rev() {
                first += row % axis.result / axis.kept * stride;
                (row, stride) = (row / axis.result, stride * axis.count());
            }
            let runs = values.chunks_mut(row_len / last.result * last.kept);
            blocks[first..].iter_mut().zip(runs).for_each(|(block, run)| block.push(run));
        }
        Ok(blocks)
    }
}

impl<T: Real> Unary<T> for OverlapSave<T> {
    fn run(&self, UnaryRun { input, output, operand, stop, .. }: UnaryRun<T>) -> Result<()> {
        let input: &[T] = cast_slice(input.ok_or(Error::NotInPlace)?);
        let Blocks { signal: from, result: to, .. } = self.blocks;
        output.par_chunks_mut(to.pitch * to.parts()).enumerate().try_for_each(|(item, result)| {
            let signal = &input[item * from.pitch * from.parts()..];
            self.blocks.deal(result)?.into_par_iter().enumerate().try_for_each(|(number, runs)| {
                stop.check()?;
                let (samples, results) = self.blocks.regions(number);
                let mut block = host_memory::zeros::<T>(samples.len() * from.parts())?;
                samples.for_each_run(|here, there| {
                    block[scaled(here, from.parts())]
                        .copy_from_slice(&signal[scaled(there, from.parts())]);
                });
                let mut output = host_memory::zeros(results.len() * to.parts())?;
                let input = Some(cast_slice(&block));
                self.convolver.run(UnaryRun {
                    input,
                    output: &mut output,
                    batch: 1,
                    start: 0,
                    operand,
                    stop,
                })?;
                let mut runs = runs.into_iter();
                results.for_each_run(|here, _| {
                    let run = runs.next().expect("the result was dealt in the same runs");
                    run.copy_from_slice(&output[scaled(here, to.parts())]);
                });
                Ok(())
            })
        })
    }
}
