//! The candidate of a polyphase filter bank: one kernel, whose unit is a tile of frames.
//!
//! Its first program goes down the branches of the filter. A thread filters one branch for all the
//! tile's frames, which share most of their samples. The second program transforms each frame. With
//! oversampling, neighbouring tiles take turns in time, so that the frames of one are a whole
//! transform apart.

use super::candidate::Candidate;
use crate::planner::kernel::{
    BlockProgram, Dimension, Ends, IndexRange, IndexRanges, Indexing, Kernel, Lines, Part, Taps,
};
use crate::planner::solvers::bluestein::{Pruning, program_lengths};
use crate::planner::solvers::context::Context;
use crate::planner::solvers::subproblem::Subproblem;
use crate::recipe::{Formula, Recipe};
use crate::{Channels, Error, Real, Result};
use gpu_kernels::layout::Subtransforms;
use gpu_std::stage::Buffer;

pub fn candidate<T: Real>(problem: &Channels, context: Context) -> Result<Candidate> {
    let [input, output] = problem.extents()?;
    let (n, capacity) = (problem.channels as u32, context.capacity::<T>());
    let Some(&padded) = program_lengths(n, Pruning::none(n), capacity).first() else {
        let limit = capacity as usize / 2;
        return Err(Error::TooLong {
            length: problem.channels,
            limit,
            holder: "a filter bank on this device",
        });
    };
    let frames = (0..=Channels::FRAME_GRAIN.ilog2())
        .map(|bits| 1 << bits)
        .filter(|frames| frames * padded <= capacity);
    let candidates = frames.map(|frames| {
        let turns = (problem.oversampling as u32).min(1 << (capacity / (frames * padded)).ilog2());
        vec![kernel(problem, frames, padded).interleaving(turns)]
    });
    let taps = problem.taps.iter().map(|tap| tap * problem.samples.scale).collect();
    let tables = vec![crate::recipe::Table::of::<T>(Formula::Reals(taps))];
    Ok(Candidate::of::<T>(
        Recipe { tables, ..Recipe::from_to(input, output) },
        context.choose::<T>(candidates.collect()),
        context,
    ))
}

/// For tiles of so many `frames`.
fn kernel(problem: &Channels, frames: u32, padded: u32) -> Kernel {
    let (n, turns) = (problem.channels as u32, problem.oversampling as u32);
    let (complex, line) = (problem.samples.complex, Subtransforms::single());
    let (parts, part) = if complex { (2, Part::Whole) } else { (1, Part::Re) };
    let (hop, row) = (parts * problem.hop() as i64, 2 * problem.frames as i64);
    let (groups, span) = (problem.frames as u32 / (turns * frames), i64::from(turns * frames));
    let source = Lines {
        inner: vec![Dimension::new(n, parts)],
        outer: vec![Dimension::new(turns, hop), Dimension::new(groups, span * hop)],
        encoding: Some(problem.samples.encoding()),
        ..Lines::of_one_line(Buffer::Input(0), parts * i64::from(n), problem.frames as i64 * hop)
    };
    let target = Lines {
        inner: vec![Dimension::new(frames, 2 * i64::from(turns))],
        outer: vec![Dimension::new(turns, 2), Dimension::new(groups, 2 * span)],
        ..Lines::of_one_line(Buffer::Output(0), row, i64::from(n) * row)
    };

    let table = gpu_std::stage::TableId(0);
    let taps =
        Taps { table, branches: n, each: problem.taps.len() as u32 / n, oversampling: turns };
    let filter = BlockProgram {
        taps: Some(taps),
        ..BlockProgram::new(
            frames,
            Indexing::new([IndexRange::plain(part, 0..frames.into())], line, complex),
        )
    };

    let frame = Subproblem {
        load: [IndexRange::plain(part, 0..n.into())].into(),
        complex: Ends { source: complex, target: true },
        ..Subproblem::forward(n.into(), false)
    };
    let transform = frame.program(padded).store(Indexing::new(
        IndexRanges::centred(Part::Whole, n.into()),
        line,
        true,
    ));
    Kernel::new(Ends { source, target }, vec![(filter, n), (transform, frames)])
}
