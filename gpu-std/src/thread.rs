//! Which thread this is, and the barrier. Grids and blocks have one dimension.

use crate::body;

/// The number of this thread within its block.
#[inline(always)]
pub fn thread_idx_x() -> u32 {
    body::thread_idx_x()
}

/// The number of this block within the grid.
#[inline(always)]
pub fn block_idx_x() -> u32 {
    body::block_idx_x()
}

/// The threads of a block.
#[inline(always)]
pub fn block_dim_x() -> u32 {
    body::block_dim_x()
}

/// The number of this thread within the grid.
#[inline(always)]
pub fn index_1d() -> u64 {
    u64::from(block_idx_x()) * u64::from(block_dim_x()) + u64::from(thread_idx_x())
}

/// Waits until every thread of the block has reached this call. All of them must reach it.
///
/// Mark a helper that calls this `#[track_caller]`, so that the simulator can tell its callers apart.
#[inline(always)]
#[cfg_attr(not(target_os = "cuda"), track_caller)]
pub fn sync_threads() {
    body::sync_threads();
}
