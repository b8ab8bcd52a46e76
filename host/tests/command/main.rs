//! The `ptxfft` command, as a user runs it. It uses the simulator unless `PTXFFT_DEVICE` says otherwise.

mod bench;
mod files;
mod fourier;
mod support;
mod trigonometric;
