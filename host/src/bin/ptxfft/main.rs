//! The `ptxfft` command.

mod bench;
mod case;
mod convolve;
mod doctor;
mod long_signal;
mod npy;
mod output;
mod ptx;
mod radio;
mod shape;
mod transform;
mod workload;

use anyhow::{Context, Result};
use clap::{Parser, Subcommand};
use ptxfft::{DeviceChoice, Kind};
use std::io;
use std::process::ExitCode;

/// Fourier transforms on the GPU, with kernels written in Rust.
#[derive(Parser)]
#[command(name = "ptxfft", version)]
struct Arguments {
    /// Where to run: auto, gpu, gpu:N, cpu or sim [default: $PTXFFT_DEVICE, or else auto].
    #[arg(long, global = true)]
    device: Option<DeviceChoice>,

    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Take the Fourier transform of a .npy file, with the defaults of numpy.fft.fft.
    Fft(transform::Fourier),
    /// Take the cosine transform of a .npy file, with the defaults of scipy.fft.dct.
    Dct(transform::Trigonometric),
    /// Take the sine transform of a .npy file, with the defaults of scipy.fft.dst.
    Dst(transform::Trigonometric),
    /// Convolve or correlate two .npy files, as scipy.signal.fftconvolve does.
    Convolve(convolve::Options),
    /// Estimate a signal's power spectral density by Welch's method.
    Psd(radio::Psd),
    /// Take the power spectral density of each segment of a signal.
    Spectrogram(radio::Spectrogram),
    /// Split a signal into channels of equal width, with a row for each.
    Channelize(radio::Channelize),
    /// Shift one band of a signal to 0, filter it and lower its rate.
    Extract(radio::Extract),
    /// Check and time the kernels, beside cuFFT and rustfft.
    Bench(bench::Options),
    /// List the driver and the cards, try each, and say what to do about a failure.
    Doctor,
    /// Print the fused PTX of a case. Needs no GPU.
    Ptx(ptx::Options),
}

fn run(arguments: Arguments) -> Result<()> {
    let choice = match arguments.device {
        Some(choice) => choice,
        None => DeviceChoice::from_env().context(DeviceChoice::VARIABLE)?.unwrap_or_default(),
    };
    match arguments.command {
        Command::Fft(options) => options.run(choice),
        Command::Dct(options) => options.run(Kind::Cosine, choice),
        Command::Dst(options) => options.run(Kind::Sine, choice),
        Command::Convolve(options) => options.run(choice),
        Command::Psd(options) => options.run(choice),
        Command::Spectrogram(options) => options.run(choice),
        Command::Channelize(options) => options.run(choice),
        Command::Extract(options) => options.run(choice),
        Command::Bench(options) => bench::run(&options, choice),
        Command::Doctor => doctor::run(choice),
        Command::Ptx(options) => ptx::run(&options),
    }
}

fn main() -> ExitCode {
    let Err(error) = run(Arguments::parse()) else { return ExitCode::SUCCESS };
    // A reader such as `head` has seen enough, which needs no message.
    if error
        .downcast_ref::<io::Error>()
        .is_none_or(|error| error.kind() != io::ErrorKind::BrokenPipe)
    {
        output::tell(format_args!("error: {error:#}"));
    }
    ExitCode::FAILURE
}
