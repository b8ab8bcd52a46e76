//! How a load or a store meets device memory. This sets the orientation of its pass, and much of
//! its cost.

use super::block_program::Indexing;
use super::index_range::Part;
use super::lines::{Dimension, Lines};
use super::matrices::{Matrices, Orientation};

/// Columns that are up to this far apart count as neighbours.
const MOST_SPREAD: u64 = 4;

/// All distances count real numbers.
#[derive(Clone, Copy, Debug)]
pub struct Access {
    /// The orientation in which neighbouring threads come closest to neighbouring addresses.
    pub orientation: Orientation,
    /// What one instruction moves, with any gap to the next column.
    pub width: u32,
    /// The most accesses in a row that are neighbours in memory, in that orientation.
    pub run: u32,
    /// A power of two that divides the start of each such row.
    pub alignment: u32,
    /// All that it moves for one unit of the kernel.
    pub moved: f64,
    /// What a unit looks like, and how its lines run, if units lie end to end with no gaps. They can
    /// then be moved flat.
    pub dense: Option<(Matrices, Orientation)>,
}

impl Access {
    /// For units of `line_count` lines.
    pub fn of(lines: &Lines, indexing: &Indexing, line_count: u32) -> Self {
        let (range, subtransforms) = (indexing.ranges.widest(), indexing.subtransforms);
        let width = match range.part {
            Part::Whole => 2,
            Part::Pair if lines.has_pairs() && range.start % 2 == 0 => 2,
            _ => 1,
        };
        let position_step = lines.stride * range.slope;
        let element_step = position_step.saturating_mul(subtransforms.element_step.into());
        let mut dimensions = lines.dimensions();
        if subtransforms.count.get() > 1 && subtransforms.apart.get() == 1 {
            dimensions[0] = Dimension {
                count: subtransforms.count.get(),
                stride: position_step * i64::from(subtransforms.subtransform_step),
            };
        }
        let along = Dimension { count: u64::MAX, stride: element_step };
        let down = (1..=element_step.unsigned_abs()).contains(&dimensions[0].stride.unsigned_abs());
        let fastest = if down { std::mem::replace(&mut dimensions[0], along) } else { along };
        // The sub-transforms of a cosine transform take every fourth number, and are still better
        // side by side.
        let spread = fastest.stride.unsigned_abs();
        let width = if down && (width.into()..=MOST_SPREAD).contains(&spread) {
            spread as u32
        } else {
            width
        };
        let starts = dimensions
            .iter()
            .fold(lines.origin | 1 << 20, |starts, dimension| starts | dimension.stride);
        let is_plain = indexing.subtransforms.count.get() == 1
            && !lines.is_computed
            && lines.iteration_stride.is_none()
            && lines.encoding.is_none();
        Self {
            orientation: if down { Orientation::Columns } else { Orientation::Rows },
            width,
            run: if fastest.stride.abs() == width.into() {
                fastest.count.min(1 << 20) as u32
            } else {
                1
            },
            alignment: 1 << starts.trailing_zeros(),
            moved: f64::from(line_count) * indexing.ranges.reals() as f64
                / indexing.subtransforms.count.get() as f64,
            dense: dense(lines, indexing, line_count).filter(|_| is_plain),
        }
    }
}

fn dense(lines: &Lines, indexing: &Indexing, line_count: u32) -> Option<(Matrices, Orientation)> {
    let (parts, length) = (indexing.parts(), indexing.ranges.elements());
    let matrices = |height, width| Matrices { tiles: 1, height, width, parts: parts as u32 };
    match lines.dimensions()[..] {
        [rows] if lines.stride == parts && rows.stride == length * parts => {
            Some((matrices(line_count, length as u32), Orientation::Rows))
        }
        [columns, tiles]
            if (columns.count, columns.stride) == (line_count.into(), parts)
                && lines.stride == columns.span()
                && tiles.stride == length * lines.stride =>
        {
            Some((matrices(length as u32, line_count), Orientation::Columns))
        }
        _ => None,
    }
}
