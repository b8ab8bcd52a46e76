//! What a plan can do. Each problem builds a program, but for three that have kernels of their own.
//!
//! A problem describes one item. The batch is not part of it.
//! A run takes as many items as its data holds, end to end.
//!
//! This layer lies above the planner, because a convolution asks the planner which padding is cheapest.

mod channels;
mod convolution;
mod extraction;
mod fft;
mod overlap_add;
mod pipeline;
pub mod planning;
mod spectra;

pub use channels::Channels;
pub use convolution::{Convolution, Convolver, Method, Mode, Operation};
pub use extraction::Extraction;
pub use fft::{Algorithm, Fft};
pub use overlap_add::OverlapAdd;
pub use pipeline::Pipeline;
pub use spectra::{Bins, Measure, Spectra};

use crate::planner::Limits;
use crate::recipe::Table;
use crate::{Error, Extent, Format, Layout, Program, Real, Result};
use std::sync::Arc;

/// Turns each matrix of `rows × columns` into one of `columns × rows`. Out of place only.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Transpose {
    /// The height of the input.
    pub rows: usize,
    /// The width of the input.
    pub columns: usize,
}

/// Moves element i of each line to i with its bits in reverse order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BitReversal {
    /// A power of two.
    pub length: usize,
}

/// Anything that a [`Plan`](crate::Plan) can do.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Problem {
    Program(Arc<Program>),
    Fft(Fft),
    Transpose(Transpose),
    BitReversal(BitReversal),
    Pipeline(Pipeline),
    Spectra(Spectra),
    Channels(Channels),
    Extraction(Extraction),
    OverlapAdd(OverlapAdd),
    /// From the signal to the result. Its operand is the output of the `FilterSpectrum`.
    Convolution(Convolution),
    /// From a convolution's filter to complex values, whose number and order are the back end's own.
    FilterSpectrum(Convolution),
}

impl Problem {
    /// Whether it is a convolution or its filter's spectrum, which must agree on where that lies.
    pub(crate) fn is_paired(&self) -> bool {
        matches!(self, Self::Convolution(_) | Self::FilterSpectrum(_))
    }

    /// The layouts of one item's input and output, or what is wrong with the problem on any device.
    ///
    /// The output of a `FilterSpectrum` is empty here. Only [`Plan::output`](crate::Plan::output) has it.
    /// Of a program they are the first input and output.
    pub fn layouts(&self) -> Result<[Layout; 2]> {
        let complex = |shape: &[usize]| Layout::new(shape, None, true);
        match *self {
            Self::Program(ref program) => {
                let input = program.inputs().first().map(|input| input.layout.clone());
                let output = program.outputs().first().ok_or(Error::NoOutput)?.0.layout.clone();
                Ok([input.unwrap_or(Layout::flat(Extent::complex(0))), output])
            }
            Self::Fft(ref fft) => fft.layouts(),
            Self::Transpose(Transpose { rows, columns }) => {
                Ok([complex(&[rows, columns])?, complex(&[columns, rows])?])
            }
            Self::BitReversal(BitReversal { length }) => {
                let layout = complex(&[length])?;
                Error::check_power_of_two("bit reversal", length)?;
                Ok([layout.clone(), layout])
            }
            Self::Pipeline(ref pipeline) => pipeline.layouts(),
            Self::Spectra(ref spectra) => Ok(spectra.extents()?.map(Layout::flat)),
            Self::Channels(ref channels) => Ok(channels.extents()?.map(Layout::flat)),
            Self::Extraction(ref extraction) => Ok(extraction.extents()?.map(Layout::flat)),
            Self::OverlapAdd(ref overlap_add) => Ok(overlap_add.extents()?.map(Layout::flat)),
            Self::Convolution(ref convolution) => {
                convolution.layouts().map(|[signal, _, result]| [signal, result])
            }
            Self::FilterSpectrum(ref convolution) => {
                let [_, filter, _] = convolution.layouts()?;
                Ok([filter, Layout::flat(Extent::complex(0))])
            }
        }
    }

    /// Its program for a card with these limits, or with none for the CPU. There is none if it has kernels of its own.
    pub(crate) fn program(
        &self,
        precision: Format,
        limits: Option<&Limits>,
    ) -> Result<Option<Arc<Program>>> {
        (if precision == Format::F32 { Self::program_in::<f32> } else { Self::program_in::<f64> })(
            self, limits,
        )
    }

    fn program_in<T: Real>(&self, limits: Option<&Limits>) -> Result<Option<Arc<Program>>> {
        let program = match self {
            Self::Program(program) => return Ok(Some(program.clone())),
            Self::Fft(fft) if fft.algorithm == Algorithm::Fused || limits.is_none() => {
                fft.program()
            }
            Self::Fft(_) | Self::Transpose(_) | Self::BitReversal(_) => return Ok(None),
            Self::Pipeline(pipeline) => pipeline.program(),
            Self::Spectra(spectra) => spectra.program(),
            Self::Channels(channels) => channels.program(),
            Self::Extraction(extraction) => extraction.program::<T>(),
            Self::OverlapAdd(overlap_add) => overlap_add.program(),
            Self::Convolution(convolution) => convolution.convolver(T::FORMAT, limits)?.program(),
            Self::FilterSpectrum(convolution) => {
                convolution.convolver(T::FORMAT, limits)?.preparation()
            }
        };
        Ok(Some(program?.into()))
    }

    /// What its windows, taps and tables take.
    pub(crate) fn table_bytes(&self) -> usize {
        match self {
            Self::Program(program) => program.table_bytes(),
            Self::Pipeline(pipeline) => pipeline.tables.iter().map(Table::size).sum(),
            Self::Spectra(spectra) => size_of_val(&*spectra.window),
            Self::Channels(channels) => size_of_val(&*channels.taps),
            Self::Extraction(extraction) => size_of_val(&*extraction.taps),
            Self::OverlapAdd(overlap_add) => size_of_val(&*overlap_add.weights),
            _ => 0,
        }
    }

    /// Whether the input and the output may be the same memory. Their layouts must be equal.
    pub fn runs_in_place(&self) -> bool {
        match self {
            Self::Program(program) => program.runs_in_place(0, 0),
            Self::Fft(_) | Self::BitReversal(_) | Self::Pipeline(_) => {
                self.layouts().is_ok_and(|[input, output]| input == output)
            }
            _ => false,
        }
    }
}

impl From<Program> for Problem {
    fn from(program: Program) -> Self {
        Self::Program(program.into())
    }
}

macro_rules! problems {
    ($($kind:ident),*) => {$(
        impl From<$kind> for Problem {
            fn from(problem: $kind) -> Self {
                Self::$kind(problem)
            }
        }
    )*};
}
problems!(Fft, Transpose, BitReversal, Pipeline, Spectra, Channels, Extraction, OverlapAdd);
