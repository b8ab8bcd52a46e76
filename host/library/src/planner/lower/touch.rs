//! What happens to a line's values right after its load, or right before its store.

use crate::planner::kernel::{
    Dimension, IndexRange, Indexing, Lines, Op, Part, StridedView, Visit,
};
use crate::planner::solvers::subproblem::{Core, Subproblem};
use crate::recipe::Formula;
use gpu_kernels::layout::Subtransforms;
use gpu_std::stage::Call;

#[derive(Clone, Debug)]
pub enum Touch {
    /// The weights of the ranges.
    Weigh,
    Window(Formula),
    /// A stage that needs no place.
    Map(Call),
    /// Joins each power to a total, with this stage, and goes back to the load for so many iterations.
    Total(Call, u32),
    /// Subtracts the line's mean, which an array holds.
    RemoveMean(StridedView),
    /// Divides each bin by its magnitude, or makes it 0 if it is under the floor that an array holds.
    Whiten(StridedView),
    /// Multiplies by a spectrum: in natural order, or with its values sub-transform by sub-transform.
    Product {
        spectrum: StridedView,
        by_subtransform: bool,
    },
    /// Runs stages with the cursor's index on each element's place in an array.
    Stages(Vec<Call>, StridedView),
}

impl Touch {
    /// The step for a touch at one end of the line.
    pub fn op(&self, line: &Subproblem, indexing: &Indexing) -> Op {
        let (subtransforms, bound) = (indexing.subtransforms, indexing.ranges.bound());
        let (count, pairs) = (subtransforms.count.get() as u32, line.core == Core::FromPairs);
        let visit = |visit, array, indexing| Op::Visit {
            visit,
            lines: line.order.lines_in(array).cut([Dimension::new(count, 0)]).into(),
            indexing,
        };
        let everywhere = || {
            Indexing::new(
                [IndexRange::new(Part::Whole, 0..bound.into(), 0, 0)],
                subtransforms,
                true,
            )
        };
        match self.clone() {
            Touch::Weigh => Op::Weigh(indexing.clone()),
            Touch::Window(table) => Op::Window { table, subtransforms, bound, pairs },
            Touch::Map(stage) => Op::Map { stage, subtransforms, positions: 0..bound },
            Touch::Total(stage, iterations) => Op::Total { stage, bound, iterations },
            Touch::RemoveMean(means) => visit(Visit::SubtractMean { pairs }, &means, everywhere()),
            Touch::Whiten(floors) => visit(Visit::Whiten, &floors, everywhere()),
            Touch::Product { spectrum, by_subtransform: false } => {
                visit(Visit::Multiply, &spectrum, indexing.clone())
            }
            Touch::Product { spectrum, .. } => {
                let (lines, indexing) = by_subtransform(line, &spectrum, subtransforms);
                Op::Visit { visit: Visit::Multiply, lines: lines.into(), indexing }
            }
            Touch::Stages(stages, array) => visit(Visit::Stages(stages), &array, indexing.clone()),
        }
    }
}

/// Where the line's spectrum lies in an array that holds each sub-transform's values together.
pub fn by_subtransform(
    line: &Subproblem,
    spectrum: &StridedView,
    subtransforms: Subtransforms,
) -> (Lines, Indexing) {
    let (lines, count) = (line.order.lines_in(spectrum), subtransforms.count.get() as u32);
    let apart = lines.stride * i64::from(subtransform_room(line, count));
    let indexing = Indexing {
        by_subtransform: true,
        ..Indexing::new(line.store.clone(), subtransforms, true)
    };
    (lines.cut([Dimension::new(count, apart)]), indexing)
}

/// The values of each of `count` sub-transforms. Only sub-transform 0 uses the last of a halved line's.
pub fn subtransform_room(line: &Subproblem, count: u32) -> u32 {
    line.length / count + u32::from(line.core == Core::FromPairs)
}
