//! The library of ptxfft. Depend on the package `host`, which exports all of it as `ptxfft`.
//!
//! It is a package of its own so that the benchmark can use it, and the command can use both.

#![deny(unsafe_code)]

mod backend;
pub mod planner;
mod problem;
pub mod program;
mod runtime;
mod signal;

pub use backend::cuda::{Card, Driver, fuser};
pub use gpu_kernels::number::Bool;
pub use gpu_std::launch::Invocation;
pub use gpu_std::stage;
pub use half::{bf16, f16};
pub use num_complex::Complex;
pub use problem::{
    Algorithm, Bins, BitReversal, Channels, Convolution, Convolver, Extraction, Fft, Measure,
    Method, Mode, Operation, OverlapAdd, Pipeline, Problem, Spectra, Transpose,
};
pub use program::array::element::{Element, Number, Real, Sample, cast};
pub use program::array::layout::{Extent, Layout};
pub use program::array::samples::{Format, Samples};
pub use program::error::{Argument, Error, GpuError, Result};
pub use program::launch_config::{Dimensions, LaunchConfig};
pub use program::recipe;
pub use program::{Direction, Kind, Norm, Program, Type};
pub use runtime::buffer::Buffer;
pub use runtime::device::{Device, DeviceChoice};
pub use runtime::plan::Plan;
pub use runtime::plan::arguments::{Arguments, Data, OnDevice, OnHost};
pub use runtime::plan::simulate::simulate;
pub use runtime::source::Source;
pub use runtime::stream::Stream;
pub use signal::{
    Average, Band, Channelizer, Extractor, Filter, FilterBank, Grid, Groups, InverseStft, Ramp,
    Raster, Scaling, Segments, ShortTime, Spectrogram, Stft, StreamingFilter, Waterfall, Welch,
    Window,
};

use program::host::{fork, host_memory};
