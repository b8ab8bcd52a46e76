//! The element-wise functions of a program.
//!
//! Each is a plain function of its values, and the table in `list.rs` makes two things of it: a stage,
//! and a loop over slices for the CPU. They use only operations that IEEE 754 rounds correctly, so the
//! two give the same bits, but for the sign and payload of a NaN.
//!
//! A real value lies in a slot with an imaginary part of +0. A truth value is the real 0 or 1.

mod arithmetic;
mod double_word;
mod exponential;
mod float;
#[cfg(not(target_os = "cuda"))]
mod form;
mod hyperbolic;
mod inverse_trigonometric;
mod list;
pub(crate) mod logarithm;
mod power;
pub(crate) mod reduction;
mod table;
pub(crate) mod trigonometric;

#[cfg(not(target_os = "cuda"))]
pub use list::Map;
