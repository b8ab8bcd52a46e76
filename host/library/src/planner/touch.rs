//! What happens to a line's values right after its load, or right before its store.

use super::array::Array;
use super::leg::{End, Op};
use super::line::{Core, Line};
use super::piece::{Part, Piece};
use super::port::{Digit, Port};
use crate::recipe::Formula;
use gpu_kernels::layout::Strands;
use gpu_std::stage::Call;

#[derive(Clone, Debug)]
pub enum Touch {
    /// The weights of the pieces.
    Weigh,
    Window(Formula),
    /// A stage that needs no place.
    Map(Call),
    /// Joins each power to a total, with this stage, and goes back to the load for so many laps.
    Total(Call, u32),
    /// Subtracts the line's mean, which an array holds.
    RemoveMean(Array),
    /// Divides each bin by its magnitude, or makes it 0 if it is under the floor that an array holds.
    Whiten(Array),
    /// Multiplies by a spectrum: in natural order, or with its values strand by strand.
    Product {
        spectrum: Array,
        by_strand: bool,
    },
    /// Runs stages with the cursor's index on each element's place in an array.
    Stages(Vec<Call>, Array),
}

/// What a visit does at each element's place.
#[derive(Clone, Debug)]
pub enum Visit {
    SubtractMean { pairs: bool },
    Whiten,
    Multiply,
    Stages(Vec<Call>),
}

impl Line {
    /// The step for a touch at one end of the line.
    pub fn touch(&self, touch: &Touch, end: &End) -> Op {
        let (strands, reach) = (end.strands, end.pieces.reach());
        let (count, pairs) = (strands.count.get() as u32, self.core == Core::FromPairs);
        let visit = |visit, array, end| Op::Visit {
            visit,
            port: self.lines.port(array).cut([Digit::new(count, 0)]).into(),
            end,
        };
        let everywhere =
            || End::new([Piece::new(Part::Whole, 0..reach.into(), 0, 0)], strands, true);
        match touch.clone() {
            Touch::Weigh => Op::Weigh(end.clone()),
            Touch::Window(table) => Op::Window { table, strands, reach, pairs },
            Touch::Map(stage) => Op::Map { stage, strands, positions: 0..reach },
            Touch::Total(stage, laps) => Op::Total { stage, reach, laps },
            Touch::RemoveMean(means) => visit(Visit::SubtractMean { pairs }, &means, everywhere()),
            Touch::Whiten(floors) => visit(Visit::Whiten, &floors, everywhere()),
            Touch::Product { spectrum, by_strand: false } => {
                visit(Visit::Multiply, &spectrum, end.clone())
            }
            Touch::Product { spectrum, .. } => {
                let (port, end) = self.by_strand(&spectrum, strands);
                Op::Visit { visit: Visit::Multiply, port: port.into(), end }
            }
            Touch::Stages(stages, array) => visit(Visit::Stages(stages), &array, end.clone()),
        }
    }

    /// Where the line's spectrum lies in an array that holds each strand's values together.
    pub fn by_strand(&self, spectrum: &Array, strands: Strands) -> (Port, End) {
        let (port, count) = (self.lines.port(spectrum), strands.count.get() as u32);
        let apart = port.stride * i64::from(self.strand_room(count));
        let end = End { by_strand: true, ..End::new(self.store.clone(), strands, true) };
        (port.cut([Digit::new(count, apart)]), end)
    }

    /// The values of each of `count` strands. Only strand 0 uses the last of a halved line's.
    pub fn strand_room(&self, count: u32) -> u32 {
        self.length / count + u32::from(self.core == Core::FromPairs)
    }
}
