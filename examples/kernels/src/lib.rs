//! Five whole kernels, each in a file with its launch and its test.
//!
//! The tests run on the GPU if there is one, and otherwise in the simulator. `PTXFFT_DEVICE=sim` chooses that.

#![cfg_attr(target_os = "cuda", no_std)]

pub mod add;
pub mod histogram;
pub mod matrix_product;
pub mod sum;
pub mod warp_fft;

/// These kernels, compiled by `build.rs`.
#[cfg(not(target_os = "cuda"))]
pub static PTX: &str = include_str!(concat!(env!("OUT_DIR"), "/kernels.ptx"));

/// Seeded numbers from -0.5 to 0.5.
#[cfg(not(target_os = "cuda"))]
pub fn noise(len: usize, seed: u64) -> Vec<f32> {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..len).map(|_| random.f32() - 0.5).collect()
}
