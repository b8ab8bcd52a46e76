//! What a kernel may call.
//!
//! Each function here has two bodies: PTX when the target is the GPU, and the simulator anywhere
//! else. A kernel therefore runs unchanged on both. Names follow Rust-CUDA's `cuda_std` where it
//! has the same thing.
//!
//! # Safety
//! Memory accesses look safe, and in the simulator they are. On the GPU the entry point of a kernel
//! is `unsafe`: whoever launches it vouches that every access stays inside its buffer.

#![cfg_attr(
    target_os = "cuda",
    no_std,
    feature(asm_experimental_arch, core_intrinsics, stdarch_nvptx),
    allow(internal_features)
)]

pub mod cluster;
pub mod cursor;
pub mod float;
pub mod half;
pub mod math;
mod memory;
mod real;
pub mod shared;
pub mod thread;
pub mod value;

#[cfg(target_os = "cuda")]
mod ptx;
#[cfg(target_os = "cuda")]
use ptx as body;

#[cfg(not(target_os = "cuda"))]
pub mod sim;
#[cfg(not(target_os = "cuda"))]
pub mod stage;
#[cfg(not(target_os = "cuda"))]
use sim::body;

pub use self::half::{bf16, f16};
pub use float::{FloatExt, GpuFloat};
pub use memory::{Global, Index, Table};
pub use num_complex::Complex;
pub use real::{Real, Times};

/// Declares a stage: a kernel that can run alone, or be fused with others.
///
/// ```text
/// #[kernel(T = [f32, f64])]
/// pub fn scale<T: Real>(factor: T) {
///     value::set(value::get::<T>().scale(factor));
/// }
/// ```
///
/// The attribute lists the values of each generic parameter. For the GPU, each combination becomes
/// an entry point under Rust-CUDA's `#[kernel]`, here `scale_f32` and `scale_f64`. For the host, it
/// adds a module of the stage's name, whose `bind` makes a call for a recipe:
/// `scale::bind::<f32>(0.5)`. A const parameter is a `usize`, and leads the arguments of `bind`.
///
/// Parameters must be [`bytemuck::Pod`]. The crate's root must hold its compiled stages in
/// `static PTX: &str`.
pub use gpu_std_macros::kernel;

#[cfg(target_os = "cuda")]
#[doc(hidden)]
pub use {cuda_std_macros::kernel as rust_cuda_kernel, gpu_std_macros::nvvm_internal};
