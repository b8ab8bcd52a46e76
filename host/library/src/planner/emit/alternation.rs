//! Has the blocks of a launch alternate between items, if those all read an array that the cache would lose in between.
//!
//! That is a filter's spectrum, or a table of Bluestein's algorithm. It then comes from device memory once for several
//! items, and not once for each.

use crate::Real;
use crate::planner::limits::Limits;
use crate::recipe::{Grid, Launch, Recipe};
use gpu_kernels::divisor::Divisor;
use gpu_kernels::seek::alternate_items;
use gpu_std::stage::{Batch, Variable, lifted_if};

/// Eight items alternate.
const BITS: u32 = 3;
/// The cache keeps an array from one item to the next, if both together take at most this share of it.
const KEPT_SHARE: f64 = 0.36;
/// An array is not worth it unless it is so much of an item's own.
const LEAST_SHARE: f64 = 0.125;

/// Returns the logarithm of the most items that alternate. Many lengths share the launch if it `is_lifted`.
pub fn add<T: Real>(launch: &mut Launch, recipe: &Recipe, is_lifted: bool, limits: &Limits) -> u32 {
    let Grid { per_item, per_block } = launch.grid;
    let [own, shared] = bytes::<T>(launch, recipe).map(|bytes| bytes as f64);
    let is_lost = own + shared > KEPT_SHARE * f64::from(limits.cache_bytes);
    let is_possible = launch.cluster == 1 && per_item.is_multiple_of(per_block);
    if !(is_possible && is_lost && own > 0.0 && shared >= LEAST_SHARE * own) {
        return 0;
    }
    let blocks = lifted_if(is_lifted, Divisor::new(per_item / per_block));
    launch.steps.insert(0, alternate_items::bind(blocks, BITS, Batch).into());
    BITS
}

/// Those of what a launch names: of an item's own arrays, and of what all items share.
fn bytes<T: Real>(launch: &Launch, recipe: &Recipe) -> [usize; 2] {
    let mut bytes = [0; 2];
    for variable in launch.distinct_variables() {
        match variable {
            Variable::Table(table) => bytes[1] += recipe.tables[table.0].size(),
            Variable::Buffer(array) => {
                let extent = recipe.extent(array);
                bytes[usize::from(extent.is_shared())] += extent.own_bytes(T::FORMAT);
            }
            _ => {}
        }
    }
    bytes
}
