//! `ptxfft convolve`: convolves or correlates two files.

mod arrangement;
mod filter_reading;
mod long_signal;

use crate::Precision;
use crate::axes::Scales;
use crate::destination::{Content, Data};
use crate::input::{Array, Opened};
use crate::shape::{self, TAKE_LESS, check_room, zeros};
use crate::terminal::tell;
use crate::{Float, axes, open_device};
use anyhow::{Result, anyhow, ensure};
use arrangement::Arrangement;
use bytemuck::{cast_slice, cast_slice_mut};
use filter_reading::FilterReading;
use long_signal::LongSignal;
use ptxfft::{Complex, DeviceChoice, Element, Error, Filter, Mode};
use signal_files::{Heading, Reading};
use std::path::{Path, PathBuf};

/// Rates that differ by less than this share are the same. A column of rounded times gives no better.
const RATE_TOLERANCE: f64 = 1e-5;

#[derive(clap::Args)]
pub struct Options {
    /// The signal or array: .npy, .mat, a table of text, WAV, SigMF or raw IQ. `-` is standard input.
    #[arg(value_name = "A")]
    signal: PathBuf,

    /// The filter, in any of those formats.
    #[arg(value_name = "B")]
    filter: PathBuf,

    /// The file to write, in the format that its extension names.
    #[arg(short, long)]
    output: PathBuf,

    /// Which part of the result to keep, for a signal of n values and a filter of m.
    #[arg(long, value_enum, default_value_t)]
    mode: Mode,

    /// The axes to convolve along, such as 0,1. Negative ones count from the end. The others are broadcast [default: that of time if both have one, and otherwise all].
    #[arg(long, value_delimiter = ',', allow_hyphen_values = true, value_parser = shape::axis)]
    axes: Vec<isize>,

    /// Correlate, as scipy.signal.correlate does.
    #[arg(long)]
    correlate: bool,

    /// The precision of the arithmetic and the output [default: f32 if both files hold floats of up to 32 bits or are recordings of up to 24, and otherwise f64].
    #[arg(long, value_enum)]
    precision: Option<Precision>,

    #[command(flatten)]
    reading: Reading,

    #[command(flatten)]
    filter_reading: FilterReading,
}

impl Options {
    pub fn run(&self, choice: DeviceChoice) -> Result<()> {
        let data = Data::check(&self.output, Content::Signal)?;
        let is_piped = |path: &Path| path == "-";
        ensure!(
            !(is_piped(&self.signal) && is_piped(&self.filter)),
            "only one of the signal and the filter can come from standard input"
        );
        let signal = Opened::new(&self.signal, &self.reading)?;
        let filter = self.filter_reading.open(&self.filter)?;
        signal.keep_safe_from(&self.output)?;
        filter.keep_safe_from(&self.output)?;
        if let (Some(own), Some(other)) = (signal.axes.rate, filter.axes.rate) {
            ensure!(
                (own / other - 1.0).abs() < RATE_TOLERANCE,
                "the signal has a rate of {own} Hz, and the filter one of {other} Hz; resample one, or give --filter-rate {own} to use the filter as it is"
            );
        }
        let is_single = [&signal, &filter].iter().all(|file| file.precision() == Precision::F32);
        let usual = if is_single { Precision::F32 } else { Precision::F64 };
        let (filter, ()) = filter.into_array(|| Ok(()))?;
        let job = Job { options: self, choice, signal, filter, data };
        match self.precision.unwrap_or(usual) {
            Precision::F32 => job.run::<f32>(),
            Precision::F64 => job.run::<f64>(),
        }
    }

    /// The samples by which the result starts after the signal. That of a correlation starts at its lag.
    fn delay(&self, signal: usize, filter: usize) -> f64 {
        let lead = if self.correlate { filter as f64 - 1.0 } else { 0.0 };
        match self.mode {
            Mode::Full | Mode::Valid => self.mode.kept(signal, filter).start as f64 - lead,
            Mode::Same | Mode::Circular => 0.0,
        }
    }
}

/// A convolution between open inputs and an output.
struct Job<'a> {
    options: &'a Options,
    choice: DeviceChoice,
    signal: Opened,
    filter: Array,
    data: Data<'a>,
}

impl Job<'_> {
    fn run<T: Float>(self) -> Result<()> {
        match [self.signal.about().complex, self.filter.about.complex] {
            [false, false] => self.run_on::<T, T, T, T>(),
            [false, true] => self.run_on::<T, T, Complex<T>, Complex<T>>(),
            [true, false] => self.run_on::<T, Complex<T>, T, Complex<T>>(),
            [true, true] => self.run_on::<T, Complex<T>, Complex<T>, Complex<T>>(),
        }
    }

    fn run_on<T: Float, S, F, O>(self) -> Result<()>
    where
        S: Element<Real = T>,
        F: Element<Real = T>,
        O: Element<Real = T>,
    {
        let Self { options, choice, signal, filter, data } = self;
        let (Options { mode, correlate, .. }, about, places) =
            (options, signal.about().clone(), signal.axes);
        let arrange = |shape: &[usize]| {
            let filter = (&filter.about.shape[..], filter.about.time_runs_down);
            Arrangement::new([(shape, about.time_runs_down), filter], &options.axes)
        };
        // The result is a signal if the one axis of the convolution runs down its rows.
        let heading = |Arrangement { signal, filter, axes }: &Arrangement, shape: &[usize]| {
            let (heading, down) = data.lay_out(shape);
            let mut heading = Heading { name: "signal".into(), complex: O::COMPLEX, ..heading };
            if *axes == [down] {
                let times = places.sample_times(options.delay(signal[down], filter[down]));
                (heading.down, heading.signal) = (Some(axes::column(times)), Some(places.tuning()));
                heading.names.clone_from(&about.names);
            }
            heading
        };

        let expected = arrange(&signal.expected_shape())?;
        if about.shape.len().max(filter.about.shape.len()) > 1 {
            tell(format_args!(
                "axes: {:?}, with the filter as {:?}",
                expected.axes, expected.filter
            ));
        }
        if let Some(long) = LongSignal::new(&expected, *mode, *correlate)
            && let mut heading = heading(&expected, &long.shape)
            && if long.is_transposed { data.has_shapes() } else { heading.signal.is_some() }
        {
            if long.is_transposed {
                let (rows, row_shape) = (Some(long.shape[1] as u64), vec![long.shape[0]]);
                heading = Heading { rows, row_shape, transposed: true, ..heading };
            }
            let sink =
                data.create(Heading { rows: heading.rows.filter(|_| !about.endless), ..heading })?;
            let (stream, taps) = (long.stream::<T>(signal)?, filter.read::<F>()?);
            return long.run::<T, S, F, O>(&open_device(choice)?, stream, taps, sink);
        }

        let (signal, device) = signal.into_array(|| open_device(choice))?;
        let arrangement = arrange(&signal.about.shape)?;
        let problem = arrangement.problem([S::COMPLEX, F::COMPLEX], *mode, *correlate);
        let (problem, shape) = problem.map_err(|error| match error {
            Error::ConvolutionTooLong { length, limit } => anyhow!(
                "a convolved axis has length {length}, and the limit is {limit}, except for a signal and a much shorter filter; {TAKE_LESS}"
            ),
            _ => error.into(),
        })?;
        let (own, other) = (&signal.about.shape, &filter.about.shape);
        check_room::<T>(&[(own, S::COMPLEX), (other, F::COMPLEX), (&shape, O::COMPLEX)])?;
        let mut sink = data.create(heading(&arrangement, &shape))?;
        if let Some(problem) = problem {
            let (mut result, signal, taps) =
                (zeros::<O>(&shape)?, signal.read::<S>()?, filter.read::<F>()?);
            let filter = Filter::new(&device, problem, cast_slice::<T, F>(&taps))?;
            filter.run(cast_slice::<T, S>(&signal), cast_slice_mut::<T, O>(&mut result))?;
            sink.append(&result)?;
        }
        sink.finish()
    }
}
