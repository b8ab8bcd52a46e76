//! Which thread this is, the block's barrier, and fences.

use crate::body;
use crate::dim::{Dim2, Dim3};
use crate::instruction::{Axis, Fence, Place};

macro_rules! places {
    ($(#[$doc:meta] $place:ident: $all:ident, $x:ident, $y:ident, $z:ident;)*) => {$(
        #[$doc]
        #[inline(always)]
        pub fn $all() -> Dim3 {
            Dim3 { x: $x(), y: $y(), z: $z() }
        }
        places!($place, $all, X $x, Y $y, Z $z);
    )*};
    ($place:ident, $all:ident, $($axis:ident $name:ident),*) => {$(
        #[doc = concat!("One coordinate of [`", stringify!($all), "`].")]
        #[inline(always)]
        pub fn $name() -> u32 {
            body::place(Place::$place, Axis::$axis)
        }
    )*};
}
places! {
    /// Where this thread is in its block.
    ThreadIdx: thread_idx, thread_idx_x, thread_idx_y, thread_idx_z;
    /// Where this block is in the grid.
    BlockIdx: block_idx, block_idx_x, block_idx_y, block_idx_z;
    /// The threads of a block.
    BlockDim: block_dim, block_dim_x, block_dim_y, block_dim_z;
    /// The blocks of the grid.
    GridDim: grid_dim, grid_dim_x, grid_dim_y, grid_dim_z;
}

/// Where this thread is along x in the whole grid. The [prelude's](crate::prelude::thread::index_1d) is a `u32`.
#[inline(always)]
pub fn index_1d() -> u64 {
    u64::from(block_idx_x()) * u64::from(block_dim_x()) + u64::from(thread_idx_x())
}

/// Where this thread is along x and y in the whole grid.
#[inline(always)]
pub fn index_2d() -> Dim2 {
    let Dim3 { x, y, .. } = index_3d();
    Dim2 { x, y }
}

/// Where this thread is in the whole grid.
#[inline(always)]
pub fn index_3d() -> Dim3 {
    let (block, size, thread) = (block_idx(), block_dim(), thread_idx());
    Dim3 {
        x: block.x * size.x + thread.x,
        y: block.y * size.y + thread.y,
        z: block.z * size.z + thread.z,
    }
}

/// The number of this thread in a grid of any shape, counted block by block.
#[inline(always)]
pub fn index() -> u32 {
    let (block, thread) = (grid_dim().number_of(block_idx()), block_dim().number_of(thread_idx()));
    block * block_dim().product() + thread
}

/// This thread's share of `0..len`: its place along x in the grid, and then each a whole grid further on.
#[inline(always)]
pub fn grid_stride(len: usize) -> impl Iterator<Item = usize> {
    let (mut next, stride) = (index_1d() as usize, grid_dim_x() as usize * block_dim_x() as usize);
    core::iter::from_fn(move || {
        let index = next;
        next += stride;
        (index < len).then_some(index)
    })
}

/// Whether this is the first thread of the grid.
#[inline(always)]
pub fn first() -> bool {
    let origin = Dim3 { x: 0, y: 0, z: 0 };
    block_idx() == origin && thread_idx() == origin
}

/// The threads of a warp.
#[inline(always)]
pub fn warp_size() -> u32 {
    crate::warp::WARP_SIZE
}

/// Waits until every thread of the block has reached this call. All of them must reach it.
///
/// Mark a helper that calls this `#[track_caller]`, so that the simulator can tell its callers apart.
#[inline(always)]
#[cfg_attr(not(target_os = "cuda"), track_caller)]
pub fn sync_threads() {
    body::sync_threads();
}

/// As [`sync_threads`], and returns how many of the block's threads gave a `predicate` other than 0.
#[inline(always)]
#[cfg_attr(not(target_os = "cuda"), track_caller)]
pub fn sync_threads_count(predicate: u32) -> u32 {
    body::sync_threads_count(predicate != 0)
}

/// As [`sync_threads`], and returns 1 if no thread of the block gave 0.
#[inline(always)]
#[cfg_attr(not(target_os = "cuda"), track_caller)]
pub fn sync_threads_and(predicate: u32) -> u32 {
    (body::sync_threads_count(predicate == 0) == 0).into()
}

/// As [`sync_threads`], and returns 0 if every thread of the block gave 0.
#[inline(always)]
#[cfg_attr(not(target_os = "cuda"), track_caller)]
pub fn sync_threads_or(predicate: u32) -> u32 {
    (sync_threads_count(predicate) != 0).into()
}

/// As [`device_fence`], for the threads of this block alone.
#[inline(always)]
pub fn block_fence() {
    body::fence(Fence::Block);
}

/// Makes the card's other threads see this one's earlier accesses before its later ones. It waits for nobody.
///
/// To hand data to another block, write it, call this, and change an [atomic](crate::atomic). The reader
/// sees the atomic change, calls this too, and then reads.
#[inline(always)]
pub fn device_fence() {
    body::fence(Fence::Device);
}

pub use device_fence as grid_fence;

/// As [`device_fence`], for the host and other cards too.
#[inline(always)]
pub fn system_fence() {
    body::fence(Fence::System);
}

/// Lets other threads run, for up to twice so many nanoseconds.
#[inline(always)]
pub fn nanosleep(nanos: u32) {
    body::nanosleep(nanos);
}
