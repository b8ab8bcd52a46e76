//! The transpose and the bit reversal, which each reduce to a launch of one fixed stage.

use crate::Real;
use crate::planner::limits::element_bytes;
use crate::recipe::{Grid, Launch, Recipe};
use gpu_kernels::bit_reversal::{bit_reverse, bit_reverse_tiles};
use gpu_kernels::divisor::Divisor;
use gpu_kernels::transpose::{Matrix, SIDE, THREADS, TILE_ELEMENTS, transpose};
use gpu_std::stage::{Batch, Buffer};

/// Transposes each of the matrices that an item is made of.
pub fn add_transpose<T: Real>(
    recipe: &mut Recipe,
    rows: usize,
    columns: usize,
    source: Buffer,
    target: Buffer,
) {
    let (rows, columns) = (rows as u64, columns as u64);
    let [down, along] = [rows, columns].map(|length| length.div_ceil(SIDE.into()));
    let matrix =
        Matrix { rows, columns, tiles_down: Divisor::new(down), tiles_along: Divisor::new(along) };
    let grid = Grid {
        per_item: recipe.inputs[0].pitch as u64 / (rows * columns) * down * along,
        per_block: 1,
    };
    let call = transpose::bind::<T>(source, target, matrix);
    recipe.launches.push(Launch::of(call, grid, THREADS, TILE_ELEMENTS * element_bytes::<T>()));
}

/// Reverses each of the lines that an item is made of.
pub fn add_bit_reversal<T: Real>(
    recipe: &mut Recipe,
    length: usize,
    source: Buffer,
    target: Buffer,
) {
    let (bits, per_item, tile) =
        (length.ilog2(), recipe.inputs[0].pitch as u64, u64::from(SIDE * SIDE));
    recipe.launches.push(if length as u64 >= tile {
        let call = bit_reverse_tiles::bind::<T>(source, target, bits);
        let shared_bytes = 2 * TILE_ELEMENTS * element_bytes::<T>();
        Launch::of(call, Grid { per_item, per_block: tile }, THREADS, shared_bytes)
    } else {
        let call = bit_reverse::bind::<T>(source, target, bits, per_item, Batch);
        Launch::of(call, Grid { per_item, per_block: THREADS.into() }, THREADS, 0)
    });
}
