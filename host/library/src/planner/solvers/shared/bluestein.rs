//! Bluestein's algorithm in one shared kernel, for a line whose padded length fits a block.

use super::line::Line;
use super::padded::{at_least, before, convolution};
use crate::planner::kernel::{End, Ends, Part, SharedKernel, SharedOp, Side};
use crate::planner::solvers::transform::bluestein::Pruning;
use gpu_kernels::layout::Subtransforms;
use std::ops::Range;

/// These kernels are bound by arithmetic, so the padding is fine: four lengths in an octave.
const ODD_PARTS: [u32; 4] = [1, 3, 5, 7];
/// Up to here, these take only two passes. On an H200, 768 in three took 10% longer than 800.
const TWO_PASSES: (u32, [u32; 3]) = (1024, [1, 5, 25]);
/// The driver takes half a second over the kernel of a longer line, which few lengths would share.
pub const LONGEST: u32 = 16_384;

pub fn kernel(line: &Line, capacity: u32) -> Option<SharedKernel> {
    let in_pairs = |spectrum| {
        let reals = if spectrum == End::Source { &line.ends.target } else { &line.ends.source };
        line.n.is_multiple_of(2) && reals.count.is_multiple_of(2)
    };
    let kernel = (line.n <= LONGEST).then(|| match line.halved_end() {
        Some(spectrum) if in_pairs(spectrum) => halved(line, spectrum),
        _ => whole(line),
    });
    kernel.filter(|kernel| kernel.length <= capacity)
}

fn whole(line: &Line) -> SharedKernel {
    let pruning = line.pruning(line.n);
    let length = padded(pruning.inputs + pruning.outputs);
    let sides = Ends::from_fn(|end| {
        let elements = elements(line.ends[end].count, length, |padded| line.share_of(padded, end));
        line.side(end, 1, elements)
    });
    let ops = [
        line.ops(End::Source, &sides.source),
        dft(line.n, pruning, length, &sides),
        line.ops(End::Target, &sides.target),
    ];
    SharedKernel { length, radices: None, sides, ops: ops.concat() }
}

/// An even real line as a complex one of half its length. The transform repeats with that period, so the
/// value after its last stands in for value 0 as the partner of that.
fn halved(line: &Line, spectrum: End) -> SharedKernel {
    let (half, first) = (line.n / 2, spectrum == End::Source);
    let length = padded(2 * half + 1);
    let among = |count| elements(count, length, |padded| padded / 2);
    let sides = Ends::from_fn(|end| match line.ends[end].count {
        count if end == spectrum => line.side(end, 1, among(count)),
        count => Side { part: Part::Pair, bound: count / 2, ..line.side(end, 1, among(count / 2)) },
    });
    let (real_bins, elements) = (line.real_bins(&sides[spectrum], 1.0), among(half));
    let post_process = SharedOp::RealPostProcess { half, first, elements: elements.clone() };
    let (load, store) = (line.ends.source.weight, line.ends.target.weight);
    let ops = if first {
        let (positions, position) = (Subtransforms::single(), Some(half));
        let drop_last = SharedOp::KeepReal { positions, position, factor: 0.0, elements };
        [
            real_bins,
            vec![SharedOp::Weigh(load), post_process, drop_last],
            dft(half, Pruning::none(half), length, &sides),
            vec![SharedOp::Weigh([2.0 * store[0], -2.0 * store[0]])],
        ]
    } else {
        [
            vec![SharedOp::Weigh([load[0]; 2])],
            dft(half, Pruning { inputs: half, outputs: half + 1 }, length, &sides),
            vec![post_process, SharedOp::Weigh(store)],
            real_bins,
        ]
    };
    SharedKernel { length, radices: None, sides, ops: ops.concat() }
}

fn dft(n: u32, pruning: Pruning, padded: u32, sides: &Ends<Side>) -> Vec<SharedOp> {
    let chirp = |end: End| {
        let (positions, elements) = (Subtransforms::single(), &sides[end].elements);
        vec![SharedOp::Chirp { n, positions, elements: elements.end }]
    };
    [chirp(End::Source), convolution(n, pruning, padded), chirp(End::Target)].concat()
}

fn padded(least: u32) -> u32 {
    at_least(least, odd_parts(least))
}

fn odd_parts(length: u32) -> &'static [u32] {
    if length <= TWO_PASSES.0 { &TWO_PASSES.1 } else { &ODD_PARTS }
}

/// The fewest and the most elements of the lines that are `padded` to one length, given the most that
/// any padded length has `room` for. A `count` that is cut or padded with zeros may have fewer.
fn elements(count: u32, padded: u32, room: impl Fn(u32) -> u32) -> Range<u32> {
    let fewest = room(before(padded, odd_parts(padded)));
    (if count < fewest { 0 } else { fewest })..room(padded)
}
