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
    feature(abi_unadjusted, allow_internal_unstable, link_llvm_intrinsics, panic_internals),
    allow(internal_features)
)]

pub mod atomic;
#[cfg(target_os = "cuda")]
mod builtins;
pub mod cluster;
pub mod cursor;
mod dim;
pub mod float;
pub mod half;
mod instruction;
pub mod io;
pub mod math;
mod memory;
pub mod prelude;
mod real;
pub mod shared;
pub mod thread;
pub mod value;
pub mod warp;

#[cfg(target_os = "cuda")]
mod ptx;
#[cfg(target_os = "cuda")]
use ptx as body;

#[cfg(not(target_os = "cuda"))]
pub mod launch;
#[cfg(not(target_os = "cuda"))]
pub mod sim;
#[cfg(not(target_os = "cuda"))]
pub mod stage;
#[cfg(not(target_os = "cuda"))]
use sim::body;

pub use self::half::{bf16, f16};
pub use dim::{Dim2, Dim3};
pub use float::{FloatExt, GpuFloat};
pub use io::{assert_eq, assert_ne, print, println};
pub use memory::{Global, Index, Table};
pub use num_complex::Complex;
pub use real::{Real, Times};
pub use shared::Shared;

/// Declares a kernel.
///
/// ```text
/// #[kernel]
/// pub unsafe fn add(a: &[f32], b: &[f32], sums: *mut f32) { … }
///
/// #[kernel(T = [f32, f64])]
/// pub fn scale<T: Real>(factor: T) {
///     value::set(value::get::<T>().scale(factor));
/// }
/// ```
///
/// The attribute lists the values of each generic parameter. For the GPU,
/// each combination becomes an entry point under Rust-CUDA's `#[kernel]`, here `add`, `scale_f32` and
/// `scale_f64`. A slice is two of its parameters: a pointer and a length.
///
/// For the host it adds a module of the kernel's name. There `call` gives it arguments for a launch, as in
/// `add::call(&a, &b, &mut sums)`. The GPU's code comes from `static PTX: &str` in the crate's root.
///
/// A safe function without references or pointers is also a **stage**, which can be fused with others. Its
/// parameters must be [`bytemuck::Pod`], and its module has `bind`, which makes a call for a recipe:
/// `scale::bind::<f32>(0.5)`. A const parameter is a `usize`, and leads the arguments of `bind`.
pub use gpu_std_macros::kernel;

#[cfg(target_os = "cuda")]
#[doc(hidden)]
pub use {cuda_std_macros::kernel as rust_cuda_kernel, gpu_std_macros::nvvm_internal};
