//! The library of ptxfft. Depend on the package `host`, which exports all of it as `ptxfft`.
//!
//! It is a package of its own so that the benchmark can use it, and the command can use both.

#![deny(unsafe_code)]

mod backend;
mod bindings;
mod buffer;
mod cache;
mod conveyor;
mod device;
mod element;
mod error;
mod fork;
pub mod fuser;
mod host_memory;
mod instances;
mod item;
mod kernels;
mod per_card;
mod plan;
pub mod planner;
mod problem;
pub mod recipe;
mod signal;
mod source;
mod staging;
mod stream;
mod table;
#[allow(unsafe_code)]
mod unload;

pub use backend::cuda::{Card, Driver, GpuError};
pub use backend::simulator::simulate;
pub use buffer::Buffer;
pub use device::{Device, DeviceChoice};
pub use element::{Element, Number, Real, Sample, cast};
pub use error::{Error, Result};
pub use gpu_kernels::number::Bool;
pub use gpu_std::stage;
pub use half::{bf16, f16};
pub use num_complex::Complex;
pub use plan::Plan;
pub use problem::{
    Algorithm, Bins, BitReversal, Channels, Convolution, Direction, Extent, Extraction, Fft,
    Format, Kind, Layout, Measure, Method, Mode, Norm, Operation, OverlapAdd, Pipeline, Problem,
    Samples, Spectra, Transpose, Type,
};
pub use signal::{
    Average, Band, Channelizer, Extractor, Filter, FilterBank, Grid, InverseStft, Raster, Scaling,
    Segments, ShortTime, Spectrogram, Stft, StreamingFilter, Waterfall, Welch, Window,
};
pub use source::Source;
pub use stream::Stream;
