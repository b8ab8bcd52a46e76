//! The shared-memory transpose, of a batch of matrices of any shape.
//!
//! A block reads a square tile along its rows, and writes it along its columns. Shared memory turns
//! the tile, so that device memory sees only runs of neighbouring elements.

use crate::divisor::Divisor;
use bytemuck::{Pod, Zeroable};
use gpu_std::shared::dynamic_shared_mem;
use gpu_std::{Complex, Global, Real, kernel, thread};

/// The side of a tile.
pub const SIDE: u32 = 32;
/// The threads of a block.
pub const THREADS: u32 = 256;
/// From one row of a tile to the next in shared memory. Odd, so that a column meets every bank.
pub const PITCH: u32 = SIDE + 1;
/// The elements of shared memory that a tile takes.
pub const TILE_ELEMENTS: u32 = SIDE * PITCH;
/// The elements of a tile that each thread moves.
pub const SHARE: usize = (SIDE * SIDE / THREADS) as usize;

/// The row and column of element `i` of this thread's share. Neighbouring threads are along a row.
#[inline(always)]
pub fn cell(i: usize) -> (u32, u32) {
    let thread = thread::thread_idx_x();
    (thread / SIDE + i as u32 * (THREADS / SIDE), thread % SIDE)
}

/// The shape of the source matrices.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Matrix {
    /// Its height.
    pub rows: u64,
    /// Its width.
    pub columns: u64,
    /// The tiles that cover its height.
    pub tiles_down: Divisor,
    /// The tiles that cover its width.
    pub tiles_along: Divisor,
}

/// `target[column][row] = source[row][column]`, in each matrix. The two must not overlap.
#[kernel(T = [f32, f64])]
pub fn transpose<T: Real>(source: Global<Complex<T>>, target: Global<Complex<T>>, matrix: Matrix) {
    let Matrix { rows, columns, .. } = matrix;
    let (strip, tile_row) = matrix.tiles_down.div_rem(thread::block_idx_x());
    let (item, tile_column) = matrix.tiles_along.div_rem(strip);
    let start = u64::from(item) * rows * columns;
    let top = u64::from(tile_row) * u64::from(SIDE);
    let left = u64::from(tile_column) * u64::from(SIDE);
    let tile = dynamic_shared_mem();

    // All of a thread's reads are issued before the first is needed.
    let mut held = [Complex::new(T::zero(), T::zero()); SHARE];
    for i in 0..SHARE {
        let (y, x) = cell(i);
        let (row, column) = (top + u64::from(y), left + u64::from(x));
        if row < rows && column < columns {
            held[i] = source.read(start + row * columns + column);
        }
    }
    for i in 0..SHARE {
        let (y, x) = cell(i);
        tile.write(y * PITCH + x, held[i]);
    }

    thread::sync_threads();

    for i in 0..SHARE {
        let (x, y) = cell(i);
        let (row, column) = (top + u64::from(y), left + u64::from(x));
        if row < rows && column < columns {
            target.write(start + column * rows + row, tile.read(y * PITCH + x));
        }
    }
}
