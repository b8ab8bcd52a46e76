//! Programs: transforms with the work around them, which a plan fuses into few launches.
//!
//! ```
//! use ptxfft::Complex;
//! use ptxfft::program::{Builder, fft2, ifft2};
//!
//! let p = Builder::new();
//! let psi = p.input::<Complex<f32>>([128, 128]);
//! let t = p.input::<Complex<f32>>([128, 128]);
//! let h = p.shared::<Complex<f32>>([128, 128]);
//! p.output::<Complex<f32>>(ifft2(h * fft2(t * psi)));
//! let propagate = p.build()?;
//! # Ok::<(), ptxfft::Error>(())
//! ```

pub(crate) mod array;
pub(crate) mod error;
mod form;
pub(crate) mod host;
pub(crate) mod launch_config;
pub mod recipe;

pub use form::*;
