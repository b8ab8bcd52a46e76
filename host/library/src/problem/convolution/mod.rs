//! A convolution or a correlation, and the checks on it.

mod choice;
mod convolver;
mod direct;
mod geometry;
mod operands;
mod options;
mod overlap_save;
mod phase;
mod spectral;
mod whole;

pub use convolver::Convolver;
pub use options::{Method, Mode, Operation};

use crate::planner::Limits;
use crate::program::LONGEST;
use crate::{Error, Extent, Format, Layout, Result};
use convolver::Chosen;
use geometry::Geometry;
use operands::Operands;

/// Direct sums of so many taps take a core about as long as overlap-save does on complex data, and half on real.
const MOST_SHORT_TAPS: usize = 32;

/// The convolution of a signal with a filter of the same rank. Both are in C order.
///
/// Along the other axes their lengths are equal, or one is 1 and is broadcast. So a batch of signals
/// may share a filter or have one each, and one signal may meet a bank of filters.
///
/// Along a convolved axis, each has at most 2^28 values.
///
/// ```
/// # use ptxfft::{Convolution, Mode};
/// let blur = Convolution::real([1080, 1920], [31, 31]).mode(Mode::Same);
/// let bank = Convolution::new([1, 4096], [16, 257]).axes([1]).correlate();
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Convolution {
    signal: Vec<usize>,
    filter: Vec<usize>,
    /// Whether the signal is complex, and the filter.
    complex: [bool; 2],
    axes: Vec<usize>,
    mode: Mode,
    operation: Operation,
    method: Method,
    hop: Option<usize>,
}

impl Convolution {
    /// The full convolution of complex arrays of these shapes, over every axis.
    pub fn new(signal: impl Into<Vec<usize>>, filter: impl Into<Vec<usize>>) -> Self {
        let signal = signal.into();
        Self {
            axes: (0..signal.len()).collect(),
            signal,
            filter: filter.into(),
            complex: [true; 2],
            mode: Mode::default(),
            operation: Operation::default(),
            method: Method::default(),
            hop: None,
        }
    }

    /// The same for real arrays.
    pub fn real(signal: impl Into<Vec<usize>>, filter: impl Into<Vec<usize>>) -> Self {
        Self::new(signal, filter).complex(false, false)
    }

    /// Says which of the two are complex. The result is real if neither is.
    pub fn complex(self, signal: bool, filter: bool) -> Self {
        Self { complex: [signal, filter], ..self }
    }

    /// Convolves only along these axes.
    pub fn axes(self, axes: impl Into<Vec<usize>>) -> Self {
        Self { axes: axes.into(), ..self }
    }

    /// Sets which part of the result is kept.
    pub fn mode(self, mode: Mode) -> Self {
        Self { mode, ..self }
    }

    /// Makes it a correlation.
    ///
    /// A circular one is `ifftn(fftn(a)·conj(fftn(b)))`, with lag 0 first.
    pub fn correlate(self) -> Self {
        Self { operation: Operation::Correlate, ..self }
    }

    /// Makes it a phase correlation, which is circular.
    ///
    /// A bin that holds only rounding counts as zero, so two flat arrays give no peak. A large offset is taken out
    /// first, so that it does not drown faint detail.
    pub fn phase_correlate(self) -> Self {
        Self { operation: Operation::PhaseCorrelate, mode: Mode::Circular, ..self }
    }

    /// Overrules the planner.
    pub fn method(self, method: Method) -> Self {
        Self { method, ..self }
    }

    /// Takes [`Method::Direct`] if the signal or the filter has at most 32 values along the convolved axes.
    pub fn direct_if_short(self) -> Self {
        let taps = |shape: &[usize]| {
            let lengths = self.axes.iter().filter_map(|&axis| shape.get(axis));
            lengths.fold(1, |taps, &length| length.saturating_mul(taps))
        };
        let is_short = taps(&self.signal).min(taps(&self.filter)) <= MOST_SHORT_TAPS;
        if is_short { self.method(Method::Direct) } else { self }
    }

    /// Starts each signal of a batch so many elements after the one before, so that they may overlap.
    ///
    /// A batch of b signals of n elements is then exactly (b − 1)·hop + n long.
    pub fn hop(self, elements: usize) -> Self {
        Self { hop: Some(elements), ..self }
    }

    /// The layouts of the signal, the filter and the result, or what is wrong with the problem.
    pub fn layouts(&self) -> Result<[Layout; 3]> {
        if self.filter.contains(&0) {
            return Err(Error::EmptyFilter { shape: self.filter.clone() });
        }
        let mut signal = Layout::new(&self.signal, None, self.complex[0])?;
        let filter = Layout::new(&self.filter, None, self.complex[1])?;
        let result = Layout::new(&self.result_shape()?, None, self.complex != [false; 2])?;
        if let Some(pitch) = self.hop {
            Error::check_range("the hop between signals", pitch, 1..=signal.extent.span)?;
            signal.extent = Extent { pitch, ..signal.extent };
        }
        Ok([signal, filter, result])
    }

    /// The number of leading axes along which all signals share the filter. Left to a run's batch, they
    /// need no plan of their own, and only one signal has to fit the device.
    pub fn batch_axes(&self) -> usize {
        let axes = self.axes.iter().copied();
        let end = if self.operation == Operation::PhaseCorrelate { axes.min() } else { axes.max() };
        self.filter.iter().take(end.unwrap_or(0)).take_while(|&&length| length == 1).count()
    }

    /// Chooses the method for arithmetic in `F32` or `F64`, on a card with these limits or else on the CPU.
    pub fn convolver(&self, precision: Format, limits: Option<&Limits>) -> Result<Convolver> {
        let operands = self.operands(precision)?;
        match precision {
            _ if self.is_direct() => Ok(Convolver(Chosen::Direct(operands))),
            Format::F32 => {
                choice::cheapest::<f32>(&operands, self.method, limits).map(Convolver::of)
            }
            _ => choice::cheapest::<f64>(&operands, self.method, limits).map(Convolver::of),
        }
    }

    fn operands(&self, precision: Format) -> Result<Operands> {
        let [signal, filter, result] = self.layouts()?;
        let geometry = |axis: usize| Geometry {
            axis,
            signal: signal.shape[axis],
            filter: filter.shape[axis],
            result: result.shape[axis],
            offset: self.offset(axis),
            is_circular: self.mode == Mode::Circular,
        };
        let axes = self.summed_axes().into_iter().map(geometry).collect();
        Ok(Operands { signal, filter, result, axes, operation: self.operation, precision })
    }

    /// Where the result starts in the full convolution along an axis. A correlation is a convolution
    /// with the filter reversed and conjugated.
    fn offset(&self, axis: usize) -> usize {
        let (n, m) = (self.signal[axis], self.filter[axis]);
        match (self.mode, self.operation) {
            (Mode::Circular, Operation::Correlate | Operation::PhaseCorrelate) => m - 1,
            (mode, _) => mode.kept(n, m).start,
        }
    }

    pub(crate) fn is_direct(&self) -> bool {
        self.method == Method::Direct && self.operation != Operation::PhaseCorrelate
    }

    /// The axes along which there is anything to add up, in ascending order, or else the last of all.
    /// Along an axis on which the filter has one value it is only a factor, as along a batch axis.
    fn summed_axes(&self) -> Vec<usize> {
        let phase = self.operation == Operation::PhaseCorrelate;
        let mut axes = self.axes.clone();
        axes.sort_unstable();
        let last = axes[axes.len() - 1];
        axes.retain(|&axis| self.filter[axis] > 1 || phase && self.signal[axis] > 1);
        axes.extend(axes.is_empty().then_some(last));
        axes
    }

    fn result_shape(&self) -> Result<Vec<usize>> {
        let mismatch = |reason| Error::ShapeMismatch {
            signal: self.signal.clone(),
            filter: self.filter.clone(),
            reason,
        };
        if self.signal.len() != self.filter.len() {
            return Err(mismatch("they must have the same number of axes"));
        }
        if self.axes.is_empty() {
            return Err(mismatch("there must be an axis to convolve along"));
        }
        Error::check_axes(&self.axes, self.signal.len())?;
        if self.operation == Operation::PhaseCorrelate && self.mode != Mode::Circular {
            return Err(Error::PhaseNotCircular);
        }
        let pairs = || self.axes.iter().map(|&axis| (self.signal[axis], self.filter[axis]));
        if let Some(length) = pairs().map(|(n, m)| n.max(m)).find(|&length| length > LONGEST) {
            return Err(Error::ConvolutionTooLong { length, limit: LONGEST });
        }
        if self.mode == Mode::Circular && pairs().any(|(n, m)| m > n) {
            return Err(mismatch(
                "in the mode `circular` the filter must be no longer than the signal",
            ));
        }
        let longer = |a, b| a > b && b > 1;
        if self.mode == Mode::Valid
            && pairs().any(|(n, m)| longer(n, m))
            && pairs().any(|(n, m)| longer(m, n))
        {
            return Err(mismatch(
                "in the mode `valid` one must be at least as long as the other along every axis",
            ));
        }
        let length = |axis: usize| match (self.signal[axis], self.filter[axis]) {
            (n, m) if self.axes.contains(&axis) => Ok(self.mode.kept(n, m).len()),
            (n, m) if n == m || n == 1 || m == 1 => Ok(n.max(m)),
            _ => Err(mismatch(
                "along an axis that is not convolved, their lengths must be equal or one must be 1",
            )),
        };
        (0..self.signal.len()).map(length).collect()
    }
}
