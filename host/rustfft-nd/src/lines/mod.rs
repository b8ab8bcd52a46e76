//! The one-dimensional algorithms. Each reduces its lines to complex ones, and rustfft takes those.
//!
//! The length and the precision alone choose among them.

pub mod complex;
mod four_step;
mod matrix;
mod odd_radix;
pub mod real;
mod roots;
pub mod trigonometric;
