//! The launches that find the offset and the floor of each array of a phase correlation.
//!
//! [`gpu_kernels::phase`] says what those are. They lie at the start of an item's scratch.

use super::touch::Touch;
use crate::planner::kernel::StridedView;
use crate::planner::limits::{Limits, element_bytes};
use crate::recipe::{Grid, Launch, Recipe};
use crate::{Convolution, Layout, Real};
use gpu_kernels::divisor::Divisor;
use gpu_kernels::phase::{Arrays, Dimension, LEVELS, Rule, SURVEY, View, set_levels, survey_parts};
use gpu_std::stage::Batch;
use gpu_std::stage::Buffer::{Input, Scratch};

const THREADS: u32 = 256;
/// A thread takes at least so many values, which outweigh its part in the tree.
const VALUES_PER_LANE: usize = 16;
/// The blocks of so many parts fill a large card.
const MOST_PARTS: usize = 1024;
/// What follows in scratch starts at a multiple of so many real numbers, and so on a cache line.
const GRAIN: u64 = 32;

/// The signal or the filter, as the arrays that are each transformed on their own.
pub struct Surveyed<'a> {
    layout: &'a Layout,
    axes: Vec<usize>,
    /// How many arrays an item has, and how many values each of those.
    arrays: usize,
    values: usize,
    is_padded: bool,
}

impl<'a> Surveyed<'a> {
    pub fn new(problem: &Convolution, layout: &'a Layout) -> Self {
        let axes = problem.summed_axes();
        let values = axes.iter().map(|&axis| layout.shape[axis]).product();
        let is_padded = axes.iter().any(|&axis| layout.shape[axis] < problem.signal[axis]);
        Self { layout, axes, arrays: layout.count() / values, values, is_padded }
    }

    pub fn rule<T>(&self) -> Rule {
        Rule::new::<T>(self.values, self.is_padded)
    }

    /// The layout's shape, with one element for each array.
    pub fn shape(&self) -> Vec<usize> {
        let mut shape = self.layout.shape.clone();
        self.axes.iter().for_each(|&axis| shape[axis] = 1);
        shape
    }

    /// The real numbers of scratch that it takes.
    pub(crate) fn reserved(&self) -> i64 {
        let values = self.arrays as u64 * (LEVELS + (SURVEY * self.parts()) as u64);
        (2 * values).next_multiple_of(GRAIN) as i64
    }

    /// What follows the first load, and what follows the last forward transform.
    pub(crate) fn touches(&self) -> (Touch, Touch) {
        let (shape, size) = (self.shape(), 2 * LEVELS as i64);
        let stride = |axis: usize| size * shape[axis + 1..].iter().product::<usize>() as i64;
        let strides: Vec<_> = (0..shape.len()).map(stride).collect();
        let offsets = StridedView::new(Scratch(0), 0, &strides, self.reserved()).broadcast(&shape);
        (
            Touch::RemoveMean(offsets.clone()),
            Touch::Whiten(StridedView { origin: size - 2, ..offsets }),
        )
    }

    /// Adds the launches to a recipe whose scratch is settled.
    pub(crate) fn add<T: Real>(&self, recipe: &mut Recipe, limits: &Limits) {
        let mut dimensions = Vec::new();
        let arrays = Arrays {
            starts: self.view(false, &mut dimensions),
            values: self.view(true, &mut dimensions),
            parts: Divisor::new(self.parts() as u64),
            pitch: self.layout.extent.pitch as u64,
            scratch_pitch: recipe.scratch[0].pitch as u64,
            complex: self.layout.extent.complex.into(),
            rule: self.rule::<T>(),
        };
        let dimensions = recipe.add_entries(&dimensions);
        let threads = THREADS.min(1 << (limits.block_capacity::<T>() / SURVEY).ilog2());
        let stages = [
            (
                survey_parts::bind::<T> as fn(_, _, _, _, _, _) -> _,
                self.parts(),
                self.values / VALUES_PER_LANE,
            ),
            (set_levels::bind::<T>, 1, self.parts()),
        ];
        for (stage, units, lanes) in stages {
            let lane_bits = lanes.clamp(1, threads as usize).ilog2();
            let call = stage(Input(0), Scratch(0), dimensions, arrays, lane_bits, Batch);
            let per_item = (self.arrays * units) as u64;
            let grid = Grid { per_item, per_block: (threads >> lane_bits).into() };
            recipe.launches.push(Launch::of(
                call,
                grid,
                threads,
                SURVEY as u32 * threads * element_bytes::<T>(),
            ));
        }
    }

    fn parts(&self) -> usize {
        (self.values / VALUES_PER_LANE / THREADS as usize).clamp(1, MOST_PARTS)
    }

    /// The axes that are transformed, or the others. Neighbours are merged, and added to a table.
    fn view(&self, transformed: bool, table: &mut Vec<Dimension>) -> View {
        let mut merged = vec![(1, 0)];
        for axis in (0..self.layout.shape.len()).rev() {
            let next = (self.layout.shape[axis] as u64, self.layout.strides[axis] as u64);
            match merged.last_mut().expect("there is one") {
                _ if self.axes.contains(&axis) != transformed || next.0 == 1 => {}
                last @ (1, _) => *last = next,
                (count, stride) if *count * *stride == next.1 => *count *= next.0,
                _ => merged.push(next),
            }
        }
        let first = table.len() as u32;
        table.extend(
            merged.iter().map(|&(count, stride)| Dimension { count: Divisor::new(count), stride }),
        );
        let count: u64 = merged.iter().map(|&(count, _)| count).product();
        let stride = table[table.len() - 1].stride;
        View { entries: [first, table.len() as u32 - 1], stride, count: Divisor::new(count) }
    }
}
