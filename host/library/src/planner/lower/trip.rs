//! A forward transform, a change to its spectrum, and the way back.
//!
//! The last axis forward is the first back, so one program takes both and the change between them. With
//! its radices reversed, the inverse starts from the forward transform's registers.

use super::touch::by_subtransform;
use crate::planner::kernel::{
    BlockProgram, Ends, IndexRange, IndexRanges, Kernel, Op, StridedView,
};
use crate::planner::schedule::radices::has_radices;
use crate::planner::solvers::axes::subproblems;
use crate::planner::solvers::context::Context;
use crate::planner::solvers::four_step::{Intermediate, fewest};
use crate::planner::solvers::row_column::{self, lines_in_tile, tile_program};
use crate::planner::solvers::subproblem::{Core, Subproblem};
use crate::planner::solvers::{inverse, real};
use crate::{Fft, Layout, Real};
use gpu_kernels::layout::Subtransforms;
use gpu_kernels::pointwise::zero;
use gpu_std::stage::Buffer;

/// A long line is cut into about so many rows, of a length within these bounds. Columns of 256 run at
/// the speed of a copy, and rows that transform twice are slow beyond 4096.
const ROWS: u32 = 256;
const ROW_LENGTHS: [u32; 2] = [256, 4096];
/// More rows than this take two kernels each way.
const TALLEST: u32 = 2048;

#[derive(Clone)]
pub struct Trip {
    pub forward: Vec<Subproblem>,
    /// The same axes, in the opposite order.
    pub back: Vec<Subproblem>,
    pub input: StridedView,
    pub output: StridedView,
}

impl Trip {
    /// A transform with these layouts, and its inverse.
    pub fn of(fft: &Fft, layouts: &[Layout; 2], output: &Layout) -> Self {
        let (input, output) = (
            StridedView::of(Buffer::Input(0), &layouts[0]),
            StridedView::of(Buffer::Output(0), output),
        );
        let forward = subproblems(fft, &layouts[0], &output);
        let scale = fft.clone().inverse().scale();
        let inverse = |subproblem: &Subproblem| {
            if subproblem.axis < fft.shape.len() {
                inverse::inverse(subproblem)
            } else {
                subproblem.clone()
            }
        };
        Self::new(forward, inverse, scale, [input, output])
    }

    /// `inverse` makes a forward subproblem's line into the one that goes back.
    pub fn new(
        forward: Vec<Subproblem>,
        inverse: impl Fn(&Subproblem) -> Subproblem,
        scale: f64,
        [input, output]: [StridedView; 2],
    ) -> Self {
        let mut counts = forward[forward.len() - 1].counts_after();
        let mut back = Vec::new();
        for (left, subproblem) in forward.iter().enumerate().rev() {
            // Between two axes, the conjugation after one and that before the next cancel.
            let mut line = inverse(subproblem);
            let conjugated = |ranges: &IndexRanges| ranges.map(IndexRange::conjugated);
            line.load = if back.is_empty() { line.load } else { conjugated(&line.load) };
            line.store = if left == 0 {
                line.store.map(|range| range.times(scale))
            } else {
                conjugated(&line.store)
            };
            let subproblem = line.along(subproblem.axis, counts);
            counts = subproblem.counts_after();
            back.push(subproblem);
        }
        Self { forward, back, input, output }
    }

    /// One tile if it fits, and else a kernel or more for each axis.
    pub fn kernels<T: Real>(&self, context: Context) -> Vec<Kernel> {
        let tile = self.tile::<T>(context.capacity::<T>());
        tile.map_or_else(|| self.by_axes::<T>(context), |tile| vec![tile])
    }

    /// Two axes in three programs.
    pub fn tile<T: Real>(&self, capacity: u32) -> Option<Kernel> {
        let ([first, centre], [_, last]) = (&self.forward[..], &self.back[..]) else { return None };
        let arrays = Ends::new(&self.input, &self.output);
        let outer =
            |subproblem: &Subproblem| tile_program(subproblem, centre.axis, arrays, capacity);
        let ((first_program, Ends { source, .. }), (last_program, Ends { target, .. })) =
            (outer(first)?, outer(last)?);
        let lines = lines_in_tile(centre, first.axis, capacity)?;
        let pair = self.centre(arrays, Some(first.axis))?;
        let turning = Self::turn::<T>(&pair);
        // A tile's first and last programs take the same radices.
        let alike = first_program.0.length == last_program.0.length;
        let tile = Kernel::new(
            Ends { source, target },
            vec![first_program, (turning, lines), last_program],
        );
        (alike && tile.fits(capacity)).then_some(tile)
    }

    fn by_axes<T: Real>(&self, context: Context) -> Vec<Kernel> {
        let (last, axis) = (self.forward.len() - 1, self.back[0].axis);
        let mut counts = self.back[0].counts.clone();
        let work_of = |counts: &[u64]| {
            let dense = StridedView::dense(Buffer::Scratch(0), counts, &self.output, None);
            StridedView { origin: context.reserved, pitch: context.reserved + dense.pitch, ..dense }
        };
        if self.centre(Ends::new(&self.input, &self.output), None).is_none() {
            let work = work_of(&counts);
            let context = Context { reserved: work.pitch, ..context };
            let forward = row_column::solve::<T>(
                context,
                &self.forward,
                Ends::new(&self.input, &work),
                &work,
            );
            return [
                forward,
                row_column::solve::<T>(context, &self.back, Ends::new(&work, &self.output), &work),
            ]
            .concat();
        }

        counts[axis] = self.forward[last].counts[axis].max(self.back[0].counts_after()[axis]);
        let work = work_of(&counts);
        let (arrays, reserved) = if last == 0 {
            (Ends::new(&self.input, &self.output), context.reserved)
        } else {
            (Ends::both(&work), work.pitch)
        };
        let context = Context { reserved, ..context };
        let pair @ [forward, back] = &self.centre(arrays, None).expect("it was there above");
        let lines = arrays.map(|array| forward.order.lines_in(array));
        let centre = match factors(forward, context.capacity::<T>())[..] {
            [_] => vec![Kernel::of_lines(
                lines.source.clone(),
                Self::turn::<T>(pair),
                lines.target.clone(),
            )],
            ref lengths => {
                let intermediate =
                    Intermediate::in_scratch(&lines.source, forward.length, reserved);
                let (rows, row_lines, subtransforms) = intermediate.rows(lengths);
                let rows = forward
                    .close(rows.clone().fft(), subtransforms)
                    .then(Self::turning::<T>(pair, subtransforms))
                    .fft()
                    .store(rows.store);
                let down = intermediate.down(&lines.source, lengths, |length, subtransforms| {
                    forward.open(length, subtransforms)
                });
                let up = intermediate.up(&lines.target, lengths, |program, subtransforms| {
                    back.close(program, subtransforms)
                });
                [down, vec![Kernel::of_lines(row_lines.clone(), rows, row_lines)], up].concat()
            }
        };
        let forward = row_column::solve::<T>(
            context,
            &self.forward[..last],
            Ends::new(&self.input, &work),
            &work,
        );
        [
            forward,
            centre,
            row_column::solve::<T>(context, &self.back[1..], Ends::new(&work, &self.output), &work),
        ]
        .concat()
    }

    /// The lines of the last axis forward and the first back, if they need no padding and so can meet.
    pub fn centre(
        &self,
        arrays: Ends<&StridedView>,
        partner: Option<usize>,
    ) -> Option<[Subproblem; 2]> {
        let pair = [&self.forward[self.forward.len() - 1], &self.back[0]];
        let lines = pair.map(|subproblem| subproblem.placed(arrays, partner).0);
        let halved = lines.each_ref().map(real::halved);
        let pair = if halved[0].length == halved[1].length {
            halved
        } else {
            lines.each_ref().map(real::unhalved)
        };
        has_radices(pair[0].length as usize).then_some(pair)
    }

    /// Forward and back in one program.
    pub fn turn<T: Real>(pair @ [forward, back]: &[Subproblem; 2]) -> BlockProgram {
        let line = Subtransforms::single();
        back.close(forward.program(forward.length).then(Self::turning::<T>(pair, line)).fft(), line)
    }

    /// From where the forward line would store to where the other starts its transform. The upper half
    /// of a real line that is not halved is dropped here.
    fn turning<T: Real>([_, back]: &[Subproblem; 2], subtransforms: Subtransforms) -> Vec<Op> {
        let positions = back.load.bound()..back.length;
        let drop = Op::Map { stage: zero::bind::<T>(), subtransforms, positions };
        [vec![drop], back.open(back.length, subtransforms).ops].concat()
    }
}

/// The length of a smooth line if it fits a block, or else factors of it, of which the last is its rows.
pub fn factors(line: &Subproblem, capacity: u32) -> Vec<u32> {
    let extra = u32::from(line.core == Core::FromPairs);
    if line.length + extra <= capacity {
        return vec![line.length];
    }
    // Post-processing takes two rows at a time.
    let fitting =
        (2..=capacity / (1 + extra) - extra).filter(|&rows| line.length.is_multiple_of(rows));
    let wanted = f64::from((line.length / ROWS).clamp(ROW_LENGTHS[0], ROW_LENGTHS[1]));
    let distance = |&rows: &u32| (f64::from(rows) / wanted).max(wanted / f64::from(rows));
    let rows =
        fitting.min_by(|a, b| distance(a).total_cmp(&distance(b))).expect("each prime fits twice");
    [fewest(line.length / rows, capacity.min(TALLEST)), vec![rows]].concat()
}

/// The kernels that store a spectrum as [`Trip::kernels`] would read it, if its last axis has these
/// `lengths`.
pub fn spectrum<T: Real>(
    subproblems: &[Subproblem],
    Ends { source: input, target: output }: Ends<&StridedView>,
    lengths: &[u32],
    context: Context,
) -> Vec<Kernel> {
    let ([others @ .., centre], [_, _, ..]) = (subproblems, lengths) else {
        return row_column::solve::<T>(context, subproblems, Ends::new(input, output), output);
    };
    let (line, Ends { source, .. }) =
        centre.placed(Ends::new(if others.is_empty() { input } else { output }, output), None);
    let line = real::halved(&line);
    let intermediate = Intermediate::in_scratch(&source, line.length, context.reserved);
    let ((rows, lines, subtransforms), down) = (
        intermediate.rows(lengths),
        intermediate
            .down(&source, lengths, |length, subtransforms| line.open(length, subtransforms)),
    );
    let (target, end) = by_subtransform(&line, output, subtransforms);
    let rows = Kernel::of_lines(lines, line.close(rows.fft(), subtransforms).store(end), target);
    [row_column::solve::<T>(context, others, Ends::new(input, output), output), down, vec![rows]]
        .concat()
}
