//! Bluestein's algorithm on a whole long line, in three shared kernels: down the columns of a matrix, along
//! its rows there and back, and up the columns. Those of the columns depend only on the matrix's shape,
//! and that of the rows, which takes longest to compile, only on its width and on whether its items alternate.

use super::line::Line;
use super::padded::{at_least, before};
use crate::planner::kernel::{
    Cut, Dimension, End, Ends, Lines, Op, Part, SharedKernel, SharedOp, Side, Typical,
};
use crate::planner::limits::element_bytes;
use crate::planner::solvers::context::Context;
use crate::planner::solvers::transform::bluestein::{Tables, shortest};
use gpu_kernels::layout::Subtransforms;

/// The odd parts of a height. The last is for a real line that is just over a power of two.
const ODD_PARTS: [u32; 5] = [1, 3, 5, 7, 49];
/// The width is the power of two that gives at most this height, within these bounds. That is what the
/// cost model chooses for lengths from 16,381 to 1,000,003.
const USUAL_HEIGHT: u32 = 128;
const NARROWEST: u32 = 256;
const WIDEST: u32 = 4096;
/// Taller columns are better done in two kernels each way.
const TALLEST: u32 = 2048;
/// A block must have room for a sector of each row.
const LEAST_COLUMN_BYTES: u32 = 32;

/// The matrix that a line is padded to.
#[derive(Clone, Copy)]
pub struct Padding {
    height: u32,
    width: u32,
}

impl Padding {
    pub fn of<T>(line: &Line, context: Context) -> Option<Self> {
        let (least, capacity) = (shortest(line.pruning(line.n)), context.capacity::<T>());
        let widest = WIDEST.min(1 << capacity.ilog2());
        let width = least.div_ceil(USUAL_HEIGHT).next_power_of_two().max(NARROWEST).min(widest);
        let height = at_least(least.div_ceil(width), &ODD_PARTS);
        let tallest = TALLEST.min(capacity * element_bytes::<T>() / LEAST_COLUMN_BYTES);
        (height <= tallest).then_some(Self { height, width })
    }

    /// In complex values copied. Each kernel keeps up with memory.
    pub fn cost(self, line: &Line) -> f64 {
        let own = if line.halved_end().is_some() { line.n / 2 } else { line.n };
        f64::from(own + 2 * self.height * self.width)
    }

    pub fn kernels(self, line: &Line, scratch: usize) -> Vec<SharedKernel> {
        let Self { height, width } = self;
        let matrix = line.ends.source.lines.in_scratch(height * width, scratch);
        let aligned = |lines, count, columns| Side {
            lines,
            part: Part::Whole,
            filled: None,
            cut: Cut::Constant(Subtransforms::single()),
            bound: count,
            elements: count..count,
            typical: Typical { columns, elements: count, is_aligned: true },
        };
        let row = 2 * i64::from(width);
        let columns = Lines { stride: row, ..matrix.cut([Dimension::new(width, 2)]) };
        let columns = aligned(columns, height, width);
        let rows = aligned(matrix.cut([Dimension::new(height, row)]), width, 1);

        let sides = Ends::from_fn(|end| {
            let side = line.side(end, width, 0..line.share_of(height, end));
            // The shortest convolution may give a column one element more than its share.
            let most = side.elements.end.max(side.bound.div_ceil(width));
            let fewest = line.share_of(before(height, &ODD_PARTS), end).saturating_sub(1);
            Side { elements: if side.bound / width < fewest { 0 } else { fewest }..most, ..side }
        });
        let positions = Subtransforms::interleaved(1, width);
        let chirp = |side: &Side| {
            vec![SharedOp::Chirp { n: line.n, positions, elements: side.elements.end }]
        };
        let Ends { source, target } = sides;
        let twiddle = Op::FourStepTwiddle { subtransforms: positions, length: height };
        let Tables { filter: table, .. } =
            Tables::new(line.n, line.pruning(line.n), vec![height, width]);
        let filter = vec![SharedOp::MultiplyRows { table, rows: height }];
        let plain = |ops: &[Op]| Vec::from_iter(ops.iter().cloned().map(SharedOp::Plain));

        let down =
            [line.ops(End::Source, &source), chirp(&source), plain(&[Op::Fft, twiddle.clone()])];
        let along = [plain(&[Op::Fft]), filter, plain(&[Op::Conjugate, Op::Fft])].concat();
        let up = [
            plain(&[twiddle, Op::Fft, Op::Conjugate]),
            chirp(&target),
            line.ops(End::Target, &target),
        ];
        let kernel = |length, source, ops, target| SharedKernel {
            length,
            radices: None,
            sides: Ends { source, target },
            ops,
        };
        vec![
            kernel(height, source, down.concat(), columns.clone()),
            kernel(width, rows.clone(), along, rows),
            kernel(height, columns, up.concat(), target),
        ]
    }
}
