//! The commands that take one stream of samples, and what they share: its file, its type and its rate.

mod channelize;
mod extract;
mod spectra;

pub use channelize::Channelize;
pub use extract::Extract;
pub use spectra::{Psd, Spectrogram};

use crate::case::Precision;
use crate::npy::{self, Reader};
use crate::output::{Output, tell};
use crate::shape::is_vector;
use anyhow::{Result, ensure};
use npyz::AutoSerialize;
use ptxfft::{Complex, Device, DeviceChoice, Format, Real, Sample, Samples};
use std::path::PathBuf;

#[derive(clap::Args)]
struct Files {
    /// The .npy file with the signal: one row or column of real or complex samples.
    input: PathBuf,

    /// The .npy file to write.
    #[arg(short, long)]
    output: PathBuf,

    /// The samples in a second. Without it, frequencies are in cycles per sample.
    #[arg(long, allow_hyphen_values = true)]
    rate: Option<f64>,

    /// The precision of the arithmetic and the output [default: f32 if that holds every value of the input's type, and otherwise f64].
    #[arg(long, value_enum)]
    precision: Option<Precision>,
}

/// A signal that has been read, and where its result goes.
struct Signal<'a, S> {
    device: &'a Device,
    samples: Samples,
    values: &'a [S],
    output: &'a Output<'a>,
}

/// What a command does with its signal, in precision `T`.
trait Task {
    /// Refuses bad settings for a signal of `len` samples, before it is read.
    fn check(&self, samples: Samples, len: usize) -> Result<()>;

    fn run<T: Real + AutoSerialize, S: Sample>(&self, signal: Signal<S>) -> Result<()>
    where
        Complex<T>: AutoSerialize;
}

impl Files {
    fn run(&self, task: &impl Task, choice: DeviceChoice) -> Result<()> {
        npy::check_name(&self.output)?;
        let reader = Reader::open(&self.input)?;
        reader.check_has_axis()?;
        let advice = match reader.shape[..] {
            [_, 2] | [2, _] if !reader.is_complex() => {
                "if those are I and Q, save them as complex values; otherwise save one of them alone"
            }
            _ => "save one row or column of it",
        };
        ensure!(
            is_vector(&reader.shape),
            "{} has the shape {:?}, which is more than one signal; {advice}",
            self.input.display(),
            reader.shape
        );
        let samples = Samples::unscaled(Format::F64, reader.is_complex());
        task.check(samples, reader.shape.iter().product())?;
        let output = Output::check(&self.output)?;

        let device = Device::open(choice)?;
        tell(format_args!("device: {device}"));
        match self.precision.unwrap_or(reader.least_precision()) {
            Precision::F32 => read_and_run::<f32>(task, reader, &device, &output),
            Precision::F64 => read_and_run::<f64>(task, reader, &device, &output),
        }
    }

    fn rate(&self) -> f64 {
        self.rate.unwrap_or(1.0)
    }

    /// That of a frequency.
    fn unit(&self) -> &'static str {
        if self.rate.is_some() { "Hz" } else { "cycles per sample" }
    }

    /// Such as "every 0.25 s from 0.5 s", for the times of the first two outputs.
    fn describe_times(&self, first: f64, second: f64) -> String {
        let unit = if self.rate.is_some() { "s" } else { "samples" };
        format!("every {} {unit} from {} {unit}", rounded(second - first), rounded(first))
    }

    /// Such as "from -2 to 1.5 Hz in steps of 0.5", for frequencies that are evenly spaced.
    fn describe_frequencies(&self, frequencies: &[f64]) -> String {
        match *frequencies {
            [first, second, ..] => format!(
                "from {} to {} {} in steps of {}",
                rounded(first),
                rounded(frequencies[frequencies.len() - 1]),
                self.unit(),
                rounded(second - first)
            ),
            _ => format!("at 0 {}", self.unit()),
        }
    }

    fn describe_rate(&self, output_rate: f64) -> String {
        let unit = if self.rate.is_some() { "samples a second" } else { "times the input's" };
        format!("output rate: {} {unit}", rounded(output_rate))
    }
}

/// Integers that the kernels can load travel to the device as they are.
fn read_and_run<T: Real + AutoSerialize>(
    task: &impl Task,
    reader: Reader,
    device: &Device,
    output: &Output,
) -> Result<()>
where
    Complex<T>: AutoSerialize,
{
    fn signal<'a, S: Sample>(
        device: &'a Device,
        values: &'a [S],
        output: &'a Output,
    ) -> Signal<'a, S> {
        Signal { device, samples: Samples::unscaled(S::FORMAT, S::COMPLEX), values, output }
    }
    match (reader.integer_format(), reader.is_complex()) {
        (Some(Format::U8), _) => task.run::<T, u8>(signal(device, &reader.read_stored()?, output)),
        (Some(Format::I8), _) => task.run::<T, i8>(signal(device, &reader.read_stored()?, output)),
        (Some(Format::I16), _) => {
            task.run::<T, i16>(signal(device, &reader.read_stored()?, output))
        }
        (_, false) => task.run::<T, T>(signal(device, &reader.read()?, output)),
        (_, true) => task.run::<T, Complex<T>>(signal(device, &reader.read()?, output)),
    }
}

/// To 12 digits, which hides the rounding of a difference.
fn rounded(number: f64) -> f64 {
    format!("{number:.11e}").parse().unwrap_or(number)
}
