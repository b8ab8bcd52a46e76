//! Bit reversal: element i of a line of 2^bits elements moves to i with its bits in reverse order.
//!
//! The permutation is its own inverse, so it is made of swaps. Both kernels read both sides of a swap
//! before they write either, so the source and the target may be the same buffer.

use crate::transpose::{PITCH, SHARE, SIDE, TILE_ELEMENTS, cell};
use gpu_std::shared::dynamic_shared_mem;
use gpu_std::{Complex, Global, Real, kernel, thread};

/// The bits that number a tile's rows, or its columns.
pub const SIDE_BITS: u32 = SIDE.ilog2();

/// `index` with its lowest `bits` bits in reverse order. The higher ones, which number the line, stay.
#[inline(always)]
fn reverse(index: u64, bits: u32) -> u64 {
    let line = index >> bits << bits;
    line | (index.reverse_bits() >> 1 >> (63 - bits))
}

/// The plain way, with a thread for each element. Its accesses scatter, so it serves short lines.
#[kernel(T = [f32, f64])]
pub fn bit_reverse<T: Real>(
    source: Global<Complex<T>>,
    target: Global<Complex<T>>,
    bits: u32,
    elements_per_item: u64,
    batch: u64,
) {
    let here = thread::index_1d();
    let there = reverse(here, bits);
    if here <= there && here < batch * elements_per_item {
        let (a, b) = (source.read(here), source.read(there));
        target.write(here, b);
        target.write(there, a);
    }
}

/// The same through shared memory, for lines of at least `SIDE²` elements.
///
/// Split an index into its top `SIDE_BITS` (the row), its middle (the tile) and its bottom `SIDE_BITS`
/// (the column). Reversal sends (row, tile, column) to (reversed column, reversed tile, reversed row):
/// it transposes each tile, shuffles its rows and columns, and swaps it with a partner. There is a
/// block for each tile, and the lower of two partners does the work of both.
#[kernel(T = [f32, f64])]
pub fn bit_reverse_tiles<T: Real>(
    source: Global<Complex<T>>,
    target: Global<Complex<T>>,
    bits: u32,
) {
    let tile_bits = bits - 2 * SIDE_BITS;
    let here = u64::from(thread::block_idx_x());
    let pair = [here, reverse(here, tile_bits)];
    if pair[0] > pair[1] {
        return;
    }
    let index = |tile: u64, (row, column): (u32, u32)| {
        let (line, middle) = (tile >> tile_bits, tile & ((1 << tile_bits) - 1));
        line << bits
            | u64::from(row) << (bits - SIDE_BITS)
            | middle << SIDE_BITS
            | u64::from(column)
    };
    let flip = |i: u32| reverse(i.into(), SIDE_BITS) as u32;
    let distinct = |side: usize| side == 0 || pair[0] != pair[1];
    let tiles = dynamic_shared_mem();

    // Rows are shuffled on the way in and columns on the way out, which keeps the banks apart.
    let mut held = [[Complex::new(T::zero(), T::zero()); SHARE]; 2];
    for side in 0..2 {
        for i in 0..SHARE {
            if distinct(side) {
                held[side][i] = source.read(index(pair[side], cell(i)));
            }
        }
    }
    for side in 0..2 {
        for i in 0..SHARE {
            let (row, column) = cell(i);
            tiles.write(side as u32 * TILE_ELEMENTS + flip(row) * PITCH + column, held[side][i]);
        }
    }

    thread::sync_threads();

    for side in 0..2 {
        for i in 0..SHARE {
            let (row, column) = cell(i);
            if distinct(side) {
                let element = tiles.read(side as u32 * TILE_ELEMENTS + column * PITCH + flip(row));
                target.write(index(pair[1 - side], (row, column)), element);
            }
        }
    }
}
