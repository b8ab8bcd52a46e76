//! A GPU FFT whose kernels are Rust.
//!
//! Open a [`Device`], make a [`Plan`] once, and run it as often as you like, on a batch of any size.
//!
//! ```
//! use ptxfft::{Complex, Device, Fft, Plan};
//!
//! let device = Device::from_env()?;
//! let plan = Plan::<f32>::new(&device, Fft::new([1000]))?;
//!
//! // Three rows of 1000, from a slice on the host.
//! let mut rows = vec![Complex::new(1.0, 0.0); 3 * 1000];
//! plan.run_in_place(&mut rows)?;
//! assert!((rows[2000].re - 1000.0).abs() < 1e-3);
//!
//! // Data that stays on the device, with the work queued on a stream.
//! let inverse = Plan::new(&device, Fft::new([1000]).inverse())?;
//! let stream = device.stream()?;
//! let spectra = device.upload(&rows)?;
//! let mut signals = device.zeros::<Complex<f32>>(rows.len())?;
//! inverse.enqueue(&stream, &spectra, &mut signals)?;
//! signals.download(&mut rows)?;
//! assert!((rows[2999].re - 1.0).abs() < 1e-6);
//! # Ok::<(), ptxfft::Error>(())
//! ```
//!
//! Kernel authors also have the layers underneath: the [`planner`] turns a [`Problem`] into a
//! [`recipe`], which the [`fuser`] turns into PTX or [`simulate`] runs on the CPU.

pub use ptxfft_library::*;

/// Runs the manual's example with the other tests.
#[cfg(doctest)]
#[doc = include_str!("../../docs/rust.md")]
#[doc = include_str!("../../docs/convolution.md")]
#[doc = include_str!("../../docs/radio.md")]
#[doc = include_str!("../../docs/migrating.md")]
struct Manual;
