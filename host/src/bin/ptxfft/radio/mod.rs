//! The commands that take one signal of any length, and what they share: its file, its type and its rate.

/// Feeds a stream to one of the library's takers of precision `T`, with a sink if that needs one.
macro_rules! feed {
    ($stream:ident, $taker:ident: $T:ident $(, $sink:expr)?) => {{
        let kind = ($stream.format, $stream.complex);
        $stream.feed(&mut |part| signal_files::feed!(kind, part, $taker: $T $(, $sink)?))
    }};
}

mod channelize;
mod extract;
mod spectra;

pub use channelize::Channelize;
pub use extract::Extract;
pub use spectra::{Psd, Spectrogram};

use crate::Precision;
use crate::input::{Opened, Stream};
use crate::{Float, open_device};
use anyhow::Result;
use ptxfft::{Device, DeviceChoice, Samples};
use signal_files::{Axes, Carriage, Reading};
use std::path::PathBuf;

#[derive(clap::Args)]
struct Files {
    /// The signal: raw IQ, SigMF, WAV, .npy, .mat or a table of text. `-` is standard input.
    input: PathBuf,

    /// The file to write, in the format that its extension names.
    #[arg(short, long)]
    output: PathBuf,

    /// The precision of the arithmetic and the output [default: f32 if that holds every value of the input's type, and otherwise f64].
    #[arg(long, value_enum)]
    precision: Option<Precision>,
}

/// A signal that is ready to be fed to a device.
struct Signal {
    device: Device,
    samples: Samples,
    stream: Stream,
    axes: Axes,
    /// That of a picture.
    title: String,
    /// That of its column, if it had one.
    names: Vec<String>,
}

/// What a command does with its signal, in precision `T`.
trait Task {
    /// Refuses bad settings before the device opens. A pipe has no `len`.
    fn check(&self, samples: Samples, axes: &Axes, len: Option<u64>) -> Result<()>;

    fn run<T: Float>(&self, signal: Signal) -> Result<()>;
}

impl Files {
    fn run(&self, reading: &Reading, task: &impl Task, choice: DeviceChoice) -> Result<()> {
        let input = Opened::new(&self.input, reading)?;
        input.keep_safe_from(&self.output)?;
        let least = if input.about().fits_single() { Precision::F32 } else { Precision::F64 };
        match self.precision.unwrap_or(least) {
            Precision::F32 => run_in::<f32>(task, input, choice),
            Precision::F64 => run_in::<f64>(task, input, choice),
        }
    }
}

fn run_in<T: Float>(task: &impl Task, input: Opened, choice: DeviceChoice) -> Result<()> {
    let Carriage { format, zero, scale } = input.about().carriage(T::FORMAT);
    let samples = Samples { format, complex: input.about().complex, zero, scale };
    let (axes, title, names) = (input.axes, input.title(), input.about().names.clone());
    let stream = input.into_stream(samples.format)?;
    task.check(samples, &axes, stream.len())?;
    task.run::<T>(Signal { device: open_device(choice)?, samples, stream, axes, title, names })
}
