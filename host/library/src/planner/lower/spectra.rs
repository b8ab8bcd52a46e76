//! The candidate of a stream's spectra.
//!
//! The conversion, the window, the power and the order of the bins all ride on the transform's load
//! and store. A line adds up its group's powers in registers, iteration by iteration. Only the
//! segments' means take a launch of their own, and totals over several lines or bins: those of
//! segments that are too long for a block, and the pools of a picture.

use super::candidate::Candidate;
use super::touch::Touch;
use crate::planner::kernel::{Ends, IndexRange, IndexRanges, Part, StridedView};
use crate::planner::limits::MOST_THREADS;
use crate::planner::solvers::bluestein::program_lengths;
use crate::planner::solvers::context::Context;
use crate::planner::solvers::subproblem::Subproblem;
use crate::planner::solvers::{real, row_column};
use crate::recipe::{Formula, Grid, Launch, Recipe};
use crate::{Bins, Extent, Measure, Real, Result, Spectra, host_memory};
use gpu_kernels::divisor::Divisor;
use gpu_kernels::spectra::{Group, add_to_total, decibels, group_total, power, segment_mean};
use gpu_std::stage::{Batch, Buffer};

/// The threads of a block that adds up powers in scratch.
const TOTAL_THREADS: u32 = 256;
/// A thread that helps to find a mean adds about so many samples, in a block of at least so many.
const MEAN_SAMPLES: usize = 16;
const MEAN_THREADS: u32 = 32;
/// The size of its sum.
const SUM_BYTES: u32 = 16;
/// The real numbers of a segment's mean.
const MEAN_REALS: i64 = 4;

/// How an item's segments are assigned. Scratch starts with their means, and then has their powers.
struct Segments {
    count: i64,
    /// How many of them one line takes. It is one if they do not fit a block.
    iterations: i64,
    bins: i64,
    /// The real numbers of scratch that the means take, and that they and the powers take.
    means: i64,
    reserved: i64,
}

pub fn candidate<T: Real>(problem: &Spectra, context: Context) -> Result<Candidate> {
    let [input, output] = problem.extents()?;
    let peak = usize::from(matches!(problem.measure, Measure::Peak(_) | Measure::Pool { .. }));
    let mut line = line::<T>(problem)?;
    let segments =
        Segments::new(problem, fits_a_block(&real::halved(&line), context.capacity::<T>()));
    if problem.remove_mean {
        line.prologue
            .insert(0, Touch::RemoveMean(segments.array(Buffer::Scratch(0), MEAN_REALS, 0)));
    }
    if segments.iterations > 1 {
        line.epilogue
            .insert(1, Touch::Total(add_to_total::bind::<T>(peak), segments.iterations as u32));
    }

    let parts = input.parts() as i64;
    let source = segments.array(Buffer::Input(0), problem.hop as i64 * parts, parts);
    let (source, target) = (
        StridedView { encoding: Some(problem.samples.encoding()), ..source },
        segments.target(output),
    );
    let lines = (segments.count / segments.iterations) as u64;
    let counts = vec![lines, problem.window.len() as u64, 1];
    let context = Context { reserved: segments.reserved, ..context };
    let kernels = row_column::solve::<T>(
        context,
        &[line.along(1, counts)],
        Ends::new(&source, &target),
        &target,
    );

    let mut candidate = Candidate::of::<T>(Recipe::from_to(input, output), kernels, context);
    let scratch_len = candidate.start.scratch[0].pitch;
    if problem.remove_mean {
        let group = segments.group(problem.window.len(), 0, scratch_len);
        candidate.start.launches.push(mean_launch::<T>(problem, group, context));
    }
    if target.buffer == Buffer::Scratch(0) {
        let group = Group {
            segments: Divisor::new(lines),
            ..segments.group(problem.bin_count(), segments.means, 2 * scratch_len)
        };
        let (outputs, pool) = (Divisor::new(output.pitch as u64), problem.pooled_bins() as u64);
        let call = group_total::bind::<T>(
            peak,
            Buffer::Scratch(0),
            Buffer::Output(0),
            group,
            outputs,
            pool,
            Batch,
        );
        let grid = Grid { per_item: output.pitch as u64, per_block: TOTAL_THREADS.into() };
        candidate.last = Some(Launch::of(call, grid, TOTAL_THREADS, 0));
    }
    Ok(candidate)
}

impl Segments {
    fn new(problem: &Spectra, fit_a_block: bool) -> Self {
        let (count, bins) = (problem.group() as i64, problem.bin_count() as i64);
        let iterations = if fit_a_block { problem.laps() as i64 } else { 1 };
        let means = if problem.remove_mean { MEAN_REALS * count } else { 0 };
        let waits = iterations < count || problem.pooled_bins() > 1;
        let powers = if waits { (count / iterations * bins + 1) / 2 * 2 } else { 0 };
        Self { count, iterations, bins, means, reserved: means + powers }
    }

    /// An array whose axis 0 is the lines, whose segments are `apart`, and whose axis 1 has a `stride`.
    fn array(&self, buffer: Buffer, apart: i64, stride: i64) -> StridedView {
        let array =
            StridedView::new(buffer, 0, &[self.iterations * apart, stride], self.count * apart);
        StridedView { iteration_stride: (self.iterations > 1).then_some(apart), ..array }
    }

    /// The output, unless the powers must wait in scratch to be added up.
    fn target(&self, output: Extent) -> StridedView {
        let (parts, row) = (output.parts() as i64, self.bins * output.parts() as i64);
        match self.reserved > self.means {
            true => StridedView::new(Buffer::Scratch(0), self.means, &[row, parts], self.reserved),
            false => StridedView::new(Buffer::Output(0), 0, &[row, parts], row),
        }
    }

    fn group(&self, length: usize, origin: i64, pitch: usize) -> Group {
        let [segments, length] = [self.count as u64, length as u64].map(Divisor::new);
        Group { segments, length, origin: origin as u64, pitch: pitch as u64 }
    }
}

fn line<T: Real>(problem: &Spectra) -> Result<Subproblem> {
    let (n, complex) = (problem.length as i64, problem.samples.complex);
    let values = problem.measure == Measure::Values;
    let part = |complex| if complex { Part::Whole } else { Part::Re };
    let bins = |positions| IndexRange::plain(part(values), positions);
    let store = match problem.bins {
        Bins::OneSided if values => [bins(0..n / 2 + 1)].into(),
        Bins::OneSided => IndexRanges::from([bins(0..n / 2 + 1)])
            .weighed_where([2.0; 2], |range| range.at(1..(n + 1) / 2)),
        Bins::Centred => IndexRanges::centred(part(values), n),
        Bins::Wrapped => [bins(0..n)].into(),
    };
    let window = problem.window.iter().map(|weight| weight * problem.samples.scale);
    let window = host_memory::share(host_memory::collect(window)?)?;
    let powers = (!values).then(|| Touch::Map(power::bind::<T>()));
    let levels = (problem.measure == Measure::Decibels).then(|| Touch::Map(decibels::bind::<T>()));
    Ok(Subproblem {
        load: [IndexRange::plain(part(complex), 0..problem.window.len() as i64)].into(),
        prologue: vec![Touch::Window(Formula::Reals(window))],
        epilogue: [powers, Some(Touch::Weigh), levels].into_iter().flatten().collect(),
        store,
        complex: Ends { source: complex, target: values },
        ..Subproblem::forward(n, problem.bins == Bins::OneSided)
    })
}

fn fits_a_block(line: &Subproblem, capacity: u32) -> bool {
    let lengths = program_lengths(line.length, line.pruning(), capacity);
    lengths.into_iter().any(|padded| line.program(padded).room() <= capacity)
}

fn mean_launch<T: Real>(problem: &Spectra, group: Group, context: Context) -> Launch {
    let most = MOST_THREADS.min(1 << (context.limits.shared_per_block / SUM_BYTES).ilog2());
    let threads = ((problem.window.len() / MEAN_SAMPLES) as u32)
        .next_power_of_two()
        .clamp(MEAN_THREADS, most);
    let (parts, encoding) = (1 + usize::from(problem.samples.complex), problem.samples.encoding());
    let call = segment_mean::bind::<T>(
        parts,
        Buffer::Input(0),
        encoding,
        problem.hop as u64,
        Buffer::Scratch(0),
        group,
    );
    Launch::of(
        call,
        Grid { per_item: group.segments.get(), per_block: 1 },
        threads,
        threads * SUM_BYTES,
    )
}
