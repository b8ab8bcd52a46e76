//! The element-wise functions of a program.
//!
//! Each is a formula in the functions of [`gpu_std::math`], and `list.rs` makes two things of it: a stage,
//! and a loop over slices for the CPU. Their results come from operations that IEEE 754 rounds
//! correctly, so the two give the same bits, but for the sign and payload of a NaN.
//!
//! A real value lies in a slot with an imaginary part of +0. A truth value is the real 0 or 1.

#[cfg(not(target_os = "cuda"))]
mod form;
mod list;
mod table;

#[cfg(not(target_os = "cuda"))]
pub use list::Map;
