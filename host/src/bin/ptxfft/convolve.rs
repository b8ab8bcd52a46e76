//! `ptxfft convolve`: convolves or correlates two .npy files.

use crate::case::Precision;
use crate::long_signal::LongSignal;
use crate::npy::{self, Reader};
use crate::output::{Output, tell};
use crate::shape::{self, is_vector, zeros};
use anyhow::{Result, bail, ensure};
use npyz::AutoSerialize;
use ptxfft::{Complex, Convolution, Device, DeviceChoice, Element, Filter, Mode, Real};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Options {
    /// The .npy file with the signal.
    #[arg(value_name = "A")]
    signal: PathBuf,

    /// The .npy file with the filter.
    #[arg(value_name = "B")]
    filter: PathBuf,

    /// The .npy file to write.
    #[arg(short, long)]
    output: PathBuf,

    /// Which part of the result to keep, for a signal of n values and a filter of m.
    #[arg(long, value_enum, default_value_t)]
    mode: Mode,

    /// The axes to convolve along, such as 0,1. Negative ones count from the end. The others are broadcast [default: all].
    #[arg(long, value_delimiter = ',', allow_hyphen_values = true, value_parser = shape::axis)]
    axes: Vec<isize>,

    /// Correlate, as scipy.signal.correlate does.
    #[arg(long)]
    correlate: bool,

    /// The precision of the arithmetic and the output [default: f32 if both files are float16, float32 or complex64, and otherwise f64].
    #[arg(long, value_enum)]
    precision: Option<Precision>,
}

/// The shapes of the signal and the filter, with equal ranks, and the axes to convolve along.
type Arrangement = ([Vec<usize>; 2], Vec<usize>);

/// How the result is made.
enum Work {
    /// The batch is empty.
    Nothing,
    Streamed(LongSignal),
    /// That of one item of the batch.
    Planned(Convolution),
}

impl Options {
    pub fn run(&self, choice: DeviceChoice) -> Result<()> {
        npy::check_name(&self.output)?;
        let [signal, filter] = [Reader::open(&self.signal)?, Reader::open(&self.filter)?];
        signal.check_has_axis()?;
        filter.check_has_axis()?;
        let arrangement = self.arrange(&signal.shape, &filter.shape)?;
        let (work, shape) = self.work(arrangement, [signal.is_complex(), filter.is_complex()])?;
        let output = Output::check(&self.output)?;

        let device = Device::open(choice)?;
        tell(format_args!("device: {device}"));
        let is_single = [&signal, &filter].iter().all(|file| file.precision() == Precision::F32);
        let usual = if is_single { Precision::F32 } else { Precision::F64 };
        let job = Job { device, work, signal, filter, output, shape };
        match self.precision.unwrap_or(usual) {
            Precision::F32 => job.run::<f32>(),
            Precision::F64 => job.run::<f64>(),
        }
    }

    /// The work, and the shape of the whole result.
    fn work(&self, arrangement: Arrangement, complex: [bool; 2]) -> Result<(Work, Vec<usize>)> {
        let ([mut signal, mut filter], axes) = arrangement;
        if let [axis] = axes[..]
            && let Some(long) = LongSignal::new(&signal, &filter, axis, self.mode, self.correlate)
        {
            signal[axis] = long.result_len();
            return Ok((Work::Streamed(long), signal));
        }
        // No problem may be empty, so an empty batch is checked as a batch of one.
        let is_empty = |&axis: &usize| {
            !axes.contains(&axis) && matches!((signal[axis], filter[axis]), (0, 0 | 1) | (1, 0))
        };
        let empty_axes: Vec<_> = (0..signal.len()).filter(is_empty).collect();
        empty_axes.iter().for_each(|&axis| (signal[axis], filter[axis]) = (1, 1));
        let problem = |signal: &[usize]| {
            let convolution = Convolution::new(signal, filter.clone())
                .complex(complex[0], complex[1])
                .axes(axes.clone())
                .mode(self.mode);
            if self.correlate { convolution.correlate() } else { convolution }
        };
        let [_, _, mut result] = problem(&signal).layouts()?;
        if !empty_axes.is_empty() {
            empty_axes.iter().for_each(|&axis| result.shape[axis] = 0);
            return Ok((Work::Nothing, result.shape));
        }
        // Leading axes whose signals share the filter are the batch, so that only one has to fit the card.
        let is_shared = |axis: &usize| filter[*axis] == 1 && !axes.contains(axis);
        (0..filter.len()).take_while(is_shared).for_each(|axis| signal[axis] = 1);
        Ok((Work::Planned(problem(&signal)), result.shape))
    }

    fn arrange(&self, signal: &[usize], filter: &[usize]) -> Result<Arrangement> {
        let rank = signal.len().max(filter.len());
        if !self.axes.is_empty() {
            let axes = shape::axes(&self.axes, if signal.len() == rank { signal } else { filter })?;
            return Ok(([along(signal, &axes, rank)?, along(filter, &axes, rank)?], axes));
        }
        if is_vector(signal) && is_vector(filter) {
            if rank > 1 {
                tell(format_args!(
                    "note: the shapes {signal:?} and {filter:?} are read as 1-D signals"
                ));
            }
            let long_axis = |shape: &[usize]| shape.iter().position(|&length| length != 1);
            let axis = long_axis(signal).or(long_axis(filter)).unwrap_or(0).min(signal.len() - 1);
            let filter = along(&[filter.iter().product()], &[axis], signal.len())?;
            return Ok(([signal.to_vec(), filter], vec![axis]));
        }
        if signal.len() != filter.len() {
            bail!(
                "the shapes {signal:?} and {filter:?} have different numbers of axes; name with --axes those that the one with fewer lies along"
            );
        }
        Ok(([signal.to_vec(), filter.to_vec()], (0..rank).collect()))
    }
}

/// A shape of this rank as it is. One of a lower rank is laid along the axes, from the lowest up.
fn along(shape: &[usize], axes: &[usize], rank: usize) -> Result<Vec<usize>> {
    if shape.len() == rank {
        return Ok(shape.to_vec());
    }
    ensure!(
        shape.len() == axes.len(),
        "the shape {shape:?} cannot lie along the axes {axes:?}; it needs one length for each of them, or {rank} like the other array"
    );
    let mut lengths = vec![1; rank];
    let mut axes = axes.to_vec();
    axes.sort_unstable();
    axes.iter().zip(shape).for_each(|(&axis, &length)| lengths[axis] = length);
    Ok(lengths)
}

/// A convolution that has been checked, between open inputs and an output.
struct Job<'a> {
    device: Device,
    work: Work,
    signal: Reader,
    filter: Reader,
    output: Output<'a>,
    /// That of the whole result.
    shape: Vec<usize>,
}

impl Job<'_> {
    fn run<T: Real + AutoSerialize>(self) -> Result<()>
    where
        Complex<T>: AutoSerialize,
    {
        match [self.signal.is_complex(), self.filter.is_complex()] {
            [false, false] => self.run_on::<T, T, T>(),
            [false, true] => self.run_on::<T, Complex<T>, Complex<T>>(),
            [true, false] => self.run_on::<Complex<T>, T, Complex<T>>(),
            [true, true] => self.run_on::<Complex<T>, Complex<T>, Complex<T>>(),
        }
    }

    fn run_on<S, F, O>(self) -> Result<()>
    where
        S: Element<Real = O::Real>,
        F: Element<Real = O::Real>,
        O: Element + AutoSerialize,
    {
        let result = match self.work {
            Work::Nothing => Vec::new(),
            Work::Streamed(long) => long.run::<S, F, O>(&self.device, self.signal, self.filter)?,
            Work::Planned(convolution) => {
                let mut result = zeros::<O>(&self.shape)?;
                let (signal, filter) = (self.signal.read::<S>()?, self.filter.read::<F>()?);
                Filter::new(&self.device, convolution, &filter)?.run(&signal, &mut result)?;
                result
            }
        };
        self.output.write(|file| npy::write(file, &self.shape, &result))
    }
}
