//! How a load or a store meets device memory. This sets the course of its pass, and much of its cost.

use super::exchange::Image;
use super::leg::End;
use super::pass::Course;
use super::piece::Part;
use super::port::{Digit, Port};
use gpu_kernels::layout::Strands;

/// Columns that are up to this far apart count as neighbours.
const MOST_SPREAD: u64 = 4;

/// All distances count real numbers.
#[derive(Clone, Copy, Debug)]
pub struct Access {
    /// The course on which neighbouring threads come closest to neighbouring addresses.
    pub course: Course,
    /// What one instruction moves, with any gap to the next column.
    pub width: u32,
    /// The most accesses in a row that are neighbours in memory, on that course.
    pub run: u32,
    /// A power of two that divides the start of each such row.
    pub alignment: u32,
    /// All that it moves for one unit of the sweep.
    pub moved: f64,
    /// What a unit looks like, and how its lines run, if units lie end to end with no gaps. They can
    /// then be moved flat.
    pub dense: Option<(Image, Course)>,
}

impl Access {
    /// For units of so many `lines`.
    pub fn of(port: &Port, end: &End, lines: u32) -> Self {
        let (piece, strands) =
            (end.pieces.widest(), if end.by_strand { Strands::single() } else { end.strands });
        let width = match piece.part {
            Part::Whole => 2,
            Part::Pair if port.has_pairs() && piece.start % 2 == 0 => 2,
            _ => 1,
        };
        let position_step = port.stride * piece.slope;
        let element_step = position_step.saturating_mul(strands.element_step.into());
        let mut digits = port.digits();
        if strands.count.get() > 1 && strands.apart.get() == 1 {
            digits[0] = Digit {
                count: strands.count.get(),
                stride: position_step * i64::from(strands.strand_step),
            };
        }
        let along = Digit { count: u64::MAX, stride: element_step };
        let down = (1..=element_step.unsigned_abs()).contains(&digits[0].stride.unsigned_abs());
        let fastest = if down { std::mem::replace(&mut digits[0], along) } else { along };
        // The strands of a cosine transform take every fourth number, and are still better side by side.
        let spread = fastest.stride.unsigned_abs();
        let width = if down && (width.into()..=MOST_SPREAD).contains(&spread) {
            spread as u32
        } else {
            width
        };
        let starts =
            digits.iter().fold(port.origin | 1 << 20, |starts, digit| starts | digit.stride);
        let is_plain = end.strands.count.get() == 1
            && end.kept.is_none()
            && port.fence.is_none()
            && port.encoding.is_none();
        Self {
            course: if down { Course::Down } else { Course::Along },
            width,
            run: if fastest.stride.abs() == width.into() {
                fastest.count.min(1 << 20) as u32
            } else {
                1
            },
            alignment: 1 << starts.trailing_zeros(),
            moved: f64::from(lines) * end.pieces.reals() as f64 / end.strands.count.get() as f64,
            dense: dense(port, end, lines).filter(|_| is_plain),
        }
    }
}

fn dense(port: &Port, end: &End, lines: u32) -> Option<(Image, Course)> {
    let (parts, length) = (end.parts(), end.pieces.elements());
    let image = |height, width| Image { tiles: 1, height, width, parts: parts as u32 };
    match port.digits()[..] {
        [rows] if port.stride == parts && rows.stride == length * parts => {
            Some((image(lines, length as u32), Course::Along))
        }
        [columns, tiles]
            if (columns.count, columns.stride) == (lines.into(), parts)
                && port.stride == columns.span()
                && tiles.stride == length * port.stride =>
        {
            Some((image(length as u32, lines), Course::Down))
        }
        _ => None,
    }
}
