//! Reduces transforms that follow each other along one axis to one program, in which the values stay in
//! registers. With its radices reversed, each starts from where the last one ended.
//!
//! A line that is too long for a block goes down to rows by decimation in frequency, and comes back the
//! same way. The rows take the last step of one transform and the first of the next.

use super::four_step::{Intermediate, fewest};
use super::real;
use super::subproblem::{Core, Subproblem};
use crate::Real;
use crate::planner::kernel::{
    BlockProgram, Dimension, Ends, IndexRange, Indexing, Kernel, Lines, Op, Part,
};
use crate::planner::schedule::radices::has_radices;
use crate::planner::task::Variable;
use gpu_kernels::layout::Subtransforms;
use gpu_kernels::pointwise::{keep_real, zero};

/// A long line is cut into about so many rows, of a length within these bounds. Columns of 256 run at
/// the speed of a copy, and rows that transform twice are slow beyond 4096.
const ROWS: u32 = 256;
const SHORTEST_ROWS: u32 = 256;
const LONGEST_ROWS: u32 = 4096;
/// More rows than this take two kernels each way.
const TALLEST: u32 = 2048;

/// Whether a subproblem can join a run of them. Bluestein's padding would keep it apart.
pub fn can_join(run: &[Subproblem], next: &Subproblem, capacity: u32) -> bool {
    let (last, halved) = (&run[run.len() - 1], real::halved(next));
    let fits = factors_of(&halved, capacity).is_some_and(|factors| factors.len() == 1);
    let is_way_back = match (last.core, next.core) {
        (Core::Complex, Core::Complex) | (Core::FromReals, Core::ToReals) => fits || run.len() == 1,
        (Core::ToReals, Core::FromReals) => fits,
        _ => false,
    };
    is_way_back
        && last.is_fourier
        && next.is_fourier
        && (last.axis, last.length) == (next.axis, next.length)
        && has_radices(halved.length as usize)
}

/// One or more subproblems, which are halved and have radices, as one program.
pub fn program<T: Real>(run: &[Subproblem]) -> BlockProgram {
    let (line, first) = (Subtransforms::single(), &run[0]);
    let mut program = first.open(first.length, line).fft();
    for pair in run.windows(2) {
        program = turn::<T>(program, &pair[0], &pair[1], line).fft();
    }
    run[run.len() - 1].close(program, line)
}

/// The kernels of two or more subproblems. Those of a long line work in a `scratch` array.
pub fn kernels<T: Real>(
    run: &[Subproblem],
    lines: &Ends<Lines>,
    scratch: usize,
    capacity: u32,
) -> Vec<Kernel> {
    let run: Vec<_> = run.iter().map(real::halved).collect();
    let (Ends { source: forward, target: back }, Ends { source, target }) =
        (Ends::of_chain(&run), lines);
    let lengths = factors_of(forward, capacity).expect("it has radices");
    if lengths.len() == 1 {
        return vec![Kernel::of_lines(source.clone(), program::<T>(&run), target.clone())];
    }
    let intermediate = Intermediate::in_scratch(source, forward.length, scratch);
    let (rows, row_lines, subtransforms) = intermediate.rows(&lengths);
    let rows = turn::<T>(rows.clone().fft(), forward, back, subtransforms).fft().store(rows.store);
    let down = intermediate.down(source, &lengths, |length, cut| forward.open(length, cut));
    let up = intermediate.up(target, &lengths, |program, cut| back.close(program, cut));
    [down, vec![Kernel::of_lines(row_lines.clone(), rows, row_lines)], up].concat()
}

/// The first half of those kernels, for a long line whose target has each row's values together. That is
/// how a convolution keeps its filter's spectrum.
pub fn to_rows(
    halved: &Subproblem,
    lines: &Ends<Lines>,
    scratch: usize,
    capacity: u32,
) -> Option<Vec<Kernel>> {
    let (write, lengths) = (halved.epilogue.write.as_ref()?, factors_of(halved, capacity)?);
    let (length, variable) = (lengths[lengths.len() - 1], Variable::Axis(halved.axis));
    let (count, elements) = (halved.length / length, halved.counts_after()[halved.axis]);
    let [along, across] =
        [count as usize, 1].map(|step| write.parts() * write.stride(variable, elements, step));
    if halved.core == Core::ToPairs || !(1..across.abs()).contains(&along.abs()) {
        return None;
    }
    let intermediate = Intermediate::in_scratch(&lines.source, halved.length, scratch);
    let (rows, row_lines, subtransforms) = intermediate.rows(&lengths);
    let row = Indexing::new(
        [IndexRange::plain(Part::Whole, 0..length.into())],
        Subtransforms::single(),
        true,
    );
    let target = Lines { stride: along, ..lines.target.cut([Dimension::new(count, across)]) };
    let rows =
        Kernel::of_lines(row_lines, halved.close(rows.fft(), subtransforms).store(row), target);
    let down = intermediate.down(&lines.source, &lengths, |length, cut| halved.open(length, cut));
    Some([down, vec![rows]].concat())
}

/// From one subproblem's transform to the next one's. Real lines that are not halved drop what they
/// have besides their elements here: the upper half of a spectrum, or imaginary parts.
fn turn<T: Real>(
    program: BlockProgram,
    from: &Subproblem,
    to: &Subproblem,
    subtransforms: Subtransforms,
) -> BlockProgram {
    let (stage, positions) = match to.load.widest().part {
        Part::Re => (keep_real::bind::<T>(T::one()), 0..to.length),
        _ => (zero::bind::<T>(), to.load.bound()..to.length),
    };
    let BlockProgram { ops, portions, .. } = to.open(to.length, subtransforms);
    from.close(program, subtransforms)
        .then([Op::Map { stage, subtransforms, positions }])
        .then(ops)
        .within(portions)
}

fn factors_of(halved: &Subproblem, capacity: u32) -> Option<Vec<u32>> {
    let is_halved = matches!(halved.core, Core::FromPairs | Core::ToPairs);
    has_radices(halved.length as usize).then(|| factors(halved.length, is_halved, capacity))
}

/// A length with radices if it fits a block, or else factors of it, of which the last is its rows. It
/// `is_halved` if it is half that of a real line.
pub fn factors(length: u32, is_halved: bool, capacity: u32) -> Vec<u32> {
    let extra = u32::from(is_halved);
    if length + extra <= capacity {
        return vec![length];
    }
    // Post-processing takes two rows at a time.
    let fitting = (2..=capacity / (1 + extra) - extra).filter(|&rows| length.is_multiple_of(rows));
    let wanted = f64::from((length / ROWS).clamp(SHORTEST_ROWS, LONGEST_ROWS));
    let distance = |&rows: &u32| (f64::from(rows) / wanted).max(wanted / f64::from(rows));
    let rows =
        fitting.min_by(|a, b| distance(a).total_cmp(&distance(b))).expect("each prime fits twice");
    [fewest(length / rows, capacity.min(TALLEST)), vec![rows]].concat()
}
