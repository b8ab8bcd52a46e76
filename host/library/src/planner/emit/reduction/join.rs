//! Writes the steps that join the values in a thread's slots, for a sum or an extreme.

use crate::Real;
use crate::planner::emit::evaluator::Evaluator;
use crate::planner::task::Fold;
use gpu_kernels::maps::Map;
use gpu_kernels::pointwise::{number, zero};
use gpu_kernels::reduce::{GREATEST, LEAST, take_element};

/// The complex elements of an extreme have their places as imaginary parts.
#[derive(Clone, Copy)]
pub struct Join {
    pub fold: Fold,
    pub complex: bool,
}

impl Join {
    /// A new slot with the value that changes no bit of what it is joined to.
    pub fn identity<T: Real>(self, evaluator: &mut Evaluator<T>) -> u32 {
        let Fold { join, identity, .. } = self.fold;
        let im = if join == Map::Add { identity } else { f64::INFINITY };
        evaluator.compute(number::bind::<T>(identity, if self.complex { im } else { 0.0 }), &[])
    }

    /// A new slot with the join of two.
    pub fn pair<T: Real>(self, evaluator: &mut Evaluator<T>, first: u32, second: u32) -> u32 {
        let kind = match self.fold.join {
            Map::Maximum if self.complex => GREATEST,
            Map::Minimum if self.complex => LEAST,
            map => return evaluator.map(map, &[self.complex; 2], &[first, second]),
        };
        let (extreme, lost) =
            (evaluator.copies([first]), evaluator.compute(zero::bind::<T>(), &[]));
        evaluator.integers.apply(take_element::bind::<T>(kind), &[extreme, lost, second]);
        extreme
    }

    /// The slot with the join of many. A leaf that is missing keeps its place in the tree, as the identity would.
    pub fn tree<T: Real>(
        self,
        evaluator: &mut Evaluator<T>,
        leaves: &[Option<u32>],
    ) -> Option<u32> {
        match leaves.split_at(leaves.len() / 2) {
            ([], only) => only[0],
            (first, second) => match (self.tree(evaluator, first), self.tree(evaluator, second)) {
                (Some(first), Some(second)) => Some(self.pair(evaluator, first, second)),
                (first, second) => first.or(second),
            },
        }
    }
}
