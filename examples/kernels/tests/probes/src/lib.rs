//! Kernels that use each part of gpu-std. Their tests run in the simulator unless `PTXFFT_DEVICE` names a GPU.

#![cfg_attr(target_os = "cuda", no_std)]

#[cfg(test)]
mod assembly;
mod atomics;
mod grids;
mod maths;
mod messages;
#[cfg(test)]
mod rust_cuda;
#[cfg(test)]
mod support;
mod warps;

#[cfg(not(target_os = "cuda"))]
static PTX: &str = include_str!(concat!(env!("OUT_DIR"), "/kernels.ptx"));
