//! What most kernels use: `use gpu_std::prelude::*`. It has all of Rust-CUDA's prelude that needs no heap.

pub use crate::io::{assert_eq, assert_ne, print, println};
pub use crate::{
    FloatExt, Global, GpuFloat, Shared, Table, bf16, f16, kernel, math, shared, shared_array, warp,
};

/// All of [`gpu_std::thread`](crate::thread), with Rust-CUDA's `index_1d`.
pub mod thread {
    pub use crate::thread::*;

    /// Where this thread is along x in the whole grid. [`gpu_std::thread::index_1d`](crate::thread::index_1d)
    /// serves a grid of more than 2^32 threads.
    #[inline(always)]
    pub fn index_1d() -> u32 {
        index_2d().x
    }
}
