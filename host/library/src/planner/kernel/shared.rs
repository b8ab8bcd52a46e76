//! A kernel that many lengths share. What tells them apart is lifted into the arguments of its launch.

use super::block_program::{BlockProgram, Indexing, Op};
use super::ends::Ends;
use super::global_pass::Kernel;
use super::index_range::{IndexRange, Part};
use super::lines::{Dimension, Lines};
use crate::recipe::Formula;
use gpu_kernels::any_length::{Digits, Steps};
use gpu_kernels::layout::Subtransforms;
use gpu_std::stage::Buffer;
use std::ops::Range;

/// One pass through device memory, on lines that are padded to a `length`.
#[derive(Clone, Debug)]
pub struct SharedKernel {
    pub length: u32,
    /// Those of its passes, if the search is not to choose them.
    pub radices: Option<Vec<u32>>,
    pub sides: Ends<Side>,
    pub ops: Vec<SharedOp>,
}

/// The load or the store of a shared kernel.
#[derive(Clone, Debug)]
pub struct Side {
    pub lines: Lines,
    /// What moves between a value and its element. `Whole` is the only part of a complex one.
    pub part: Part,
    pub cut: Cut,
    /// The position from which no element is moved.
    pub bound: u32,
    /// For any length that shares the kernel, a line has at least and at most so many elements.
    pub elements: Range<u32>,
    pub typical: Typical,
    /// The length of a real line, if its store fills the whole spectrum from half of it. The lines are then
    /// placed as whole transforms, whatever the cut.
    pub filled: Option<u32>,
}

/// How a side's transforms are cut into the lines of its kernel.
#[derive(Clone, Copy, Debug)]
pub enum Cut {
    /// In the same way for all lengths. The side's lines are those of the kernel.
    Constant(Subtransforms),
    /// The side's lines are the whole transforms, evenly spaced, and these are their elements' `places`.
    Lifted { digits: Digits, places: Steps, positions: Steps, mirror: Option<Mirror> },
}

/// Makes a side the lower half of a real spectrum, of which the lines hold values from both halves.
#[derive(Clone, Copy, Debug)]
pub struct Mirror {
    /// The length of the real line.
    pub n: u32,
    /// The lines take only the positions whose remainder by this is at most half of it.
    pub period: u32,
}

/// How lines lie for the lengths that share a kernel. The search sees only this.
#[derive(Clone, Copy, Debug)]
pub struct Typical {
    /// How many lie side by side. Rows have 1.
    pub columns: u32,
    /// The elements of each.
    pub elements: u32,
    /// Whether items start on cache lines.
    pub is_aligned: bool,
}

/// One step of a shared kernel. It may skip the values that are not among its `elements`.
#[derive(Clone, Debug)]
pub enum SharedOp {
    /// One whose steps are alike for all lengths.
    Plain(Op),
    /// Multiplies each part by a factor of its own.
    Weigh([f64; 2]),
    /// Multiplies the real part at a position, if there is one, and drops the imaginary part.
    KeepReal { positions: Subtransforms, position: Option<u32>, factor: f64, elements: Range<u32> },
    /// By the chirp of length `n`, at each value's position.
    Chirp { n: u32, positions: Subtransforms, elements: u32 },
    /// Between two factors of the four-step algorithm: by the chirp of this `length`, the twiddle, and the
    /// chirp of the `next`. The table has so many `rows`, each for `done` lines in turn.
    ChirpTwiddle { length: u32, next: u32, rows: u32, done: u32, elements: u32 },
    /// By a table with a row for each of so many lines in turn.
    MultiplyRows { table: Formula, rows: u32 },
    /// The real transform's post-processing, on values 0 to `half`. An inverse runs it `first`.
    RealPostProcess { half: u32, first: bool, elements: Range<u32> },
}

impl SharedKernel {
    /// The kernel that stands for it in the search. It is the same for all the lengths that share it.
    pub fn representative(&self) -> Kernel {
        let Ends { source, target } = &self.sides;
        let buffer = match source.lines.buffer == target.lines.buffer {
            true => Buffer::Scratch(0),
            false => Buffer::Scratch(1),
        };
        let (from, load) = source.representative(Buffer::Scratch(0));
        let (to, store) = target.representative(buffer);
        let ops = self.ops.iter().filter_map(SharedOp::representative);
        Kernel::of_lines(from, BlockProgram::new(self.length, load).then(ops).store(store), to)
    }
}

impl Side {
    /// Those of the kernel.
    pub fn lines_per_item(&self) -> u64 {
        let cuts = if let Cut::Lifted { digits, .. } = self.cut { digits.lines.get() } else { 1 };
        self.lines.lines_per_item() * cuts
    }

    /// About how many real numbers it moves for an item.
    pub fn reals(&self) -> f64 {
        let (elements, element_step) = match self.cut {
            Cut::Constant(positions) => (self.bound, positions.element_step),
            Cut::Lifted { positions, mirror, .. } => {
                (mirror.map_or(self.bound, |mirror| mirror.n), positions.element)
            }
        };
        let parts = if self.part == Part::Re { 1.0 } else { 2.0 };
        parts * self.lines_per_item() as f64 * f64::from(elements) / f64::from(element_step)
    }

    fn representative(&self, buffer: Buffer) -> (Lines, Indexing) {
        let Typical { columns, elements, is_aligned } = self.typical;
        let count = i64::from(elements);
        let reals = if self.part == Part::Re { 1 } else { 2 };
        let (stride, slope) = if self.part == Part::Pair { (1, 2) } else { (reals, 1) };
        let pitch = reals * ((count * i64::from(columns)) | i64::from(!is_aligned));
        let lines = Lines {
            outer: vec![Dimension::new(columns, stride)],
            encoding: self.lines.encoding,
            // That keeps flat passes away, whose steps depend on the length.
            is_computed: true,
            ..Lines::of_one_line(buffer, stride * i64::from(columns), pitch)
        };
        let range = IndexRange::new(self.part, 0..count, 0, slope);
        (lines, Indexing::new([range], Subtransforms::single(), self.part == Part::Whole))
    }
}

impl SharedOp {
    /// A step that costs as much, unless it costs next to nothing.
    fn representative(&self) -> Option<Op> {
        let (subtransforms, table) = (Subtransforms::single(), Formula::Chirp { count: 0, n: 1 });
        match *self {
            Self::Plain(ref op) => Some(op.clone()),
            Self::Weigh(_) | Self::KeepReal { .. } => None,
            Self::MultiplyRows { .. } => Some(Op::Multiply { table, subtransforms, bound: None }),
            Self::Chirp { elements, positions, .. } => {
                let bound = Some(elements * positions.element_step);
                Some(Op::Multiply { table, subtransforms: positions, bound })
            }
            Self::ChirpTwiddle { elements, .. } => {
                Some(Op::Multiply { table, subtransforms, bound: Some(elements) })
            }
            Self::RealPostProcess { first, ref elements, .. } => {
                Some(Op::RealPostProcess { subtransforms, length: elements.end, first })
            }
        }
    }
}
