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

/// Eight items alternate. On an H100, that took 11% off lines of 1,000,003 points, and up to 25% off a product with a
/// shared array of 16 MiB before a transform.
const BITS: u32 = 3;
/// A smaller array than this share of an item's own adds little to its traffic.
const LEAST_SHARE: f64 = 0.125;

/// Returns the logarithm of the most items that alternate. Many lengths share the launch if it `is_lifted`.
pub fn add<T: Real>(launch: &mut Launch, recipe: &Recipe, is_lifted: bool, limits: &Limits) -> u32 {
    let Grid { per_item, per_block } = launch.grid;
    if launch.cluster > 1 || !per_item.is_multiple_of(per_block) {
        return 0;
    }
    let [own, shared] = bytes::<T>(launch, recipe).map(|bytes| bytes as f64);
    if limits.keeps_in_cache(own + shared) || own == 0.0 || shared < LEAST_SHARE * own {
        return 0;
    }
    let blocks = lifted_if(is_lifted, Divisor::new(per_item / per_block));
    launch.steps.insert(0, alternate_items::bind(blocks, BITS, Batch).into());
    BITS
}

/// Those of the arrays of which each item has its own, and those of the launch's other arrays and its tables.
fn bytes<T: Real>(launch: &Launch, recipe: &Recipe) -> [usize; 2] {
    let (mut own, mut shared) = (0, 0);
    for variable in launch.distinct_variables() {
        match variable {
            Variable::Table(table) => shared += recipe.tables[table.0].size(),
            Variable::Buffer(array) => {
                let extent = recipe.extent(array);
                *(if extent.is_shared() { &mut shared } else { &mut own }) +=
                    extent.own_bytes(T::FORMAT);
            }
            _ => {}
        }
    }
    [own, shared]
}
