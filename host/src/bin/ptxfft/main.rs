//! The `ptxfft` command.

mod axes;
mod convolve;
mod destination;
mod doctor;
mod input;
mod interrupt;
mod ptx;
mod radio;
mod shape;
mod terminal;
mod transform;

use anyhow::{Context, Result};
use clap::{CommandFactory, Parser, Subcommand};
use clap_complete::Shell;
use ptxfft::{Device, DeviceChoice, Kind};
use std::io::{self, Write};
use std::process::ExitCode;
use terminal::tell;

/// A command's examples, for its help.
macro_rules! examples {
    ($($line:literal),+) => {
        concat!("Examples:", $("\n  ", $line),+)
    };
}

/// Fourier transforms on the GPU, with kernels written in Rust.
///
/// Ctrl-C, SIGTERM or SIGHUP ends raw IQ or WAV that comes through a pipe. The result so far is then written, and
/// the status is 0. With any other input, or for the second time, the command dies of the signal and leaves no
/// output. Under nohup, SIGHUP is ignored.
///
/// A pipe is read up to 128 MiB ahead, so a radio need not wait while the device opens. The line `took:` counts
/// from the end of planning to the last result.
#[derive(Parser)]
#[command(name = "ptxfft", version, after_help = examples!(
    "ptxfft spectrogram capture.cu8 --rate 2.048M -o waterfall.png",
    "ptxfft fft scope.csv --real -o spectrum.csv"
))]
struct Arguments {
    /// Where to run: auto, gpu, gpu:N, cpu or sim. Cards such as gpu:0,gpu:1 share the work [default: $PTXFFT_DEVICE, or else auto].
    #[arg(long, global = true)]
    device: Option<DeviceChoice>,

    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Take the Fourier transform of an array or a signal, scaled as numpy.fft.fft does.
    ///
    /// A full spectrum has NumPy's order, with the negative frequencies last. Only a picture is centred.
    ///
    /// With --real --inverse, m bins give 2(m − 1) values unless -n says otherwise, and the imaginary parts that a
    /// real signal's spectrum cannot have are ignored. The rate and the centre of any inverse come only from --rate
    /// and --center.
    ///
    /// The axes before the first transformed one are the batch. An item that does not fit the card goes through it
    /// in slabs. An empty batch gives an empty result.
    #[command(after_help = examples!(
        "ptxfft fft image.npy --axes 0,1 -o spectrum.npy",
        "ptxfft fft scope.csv --column CH1 --real -o spectrum.png"
    ))]
    Fft(transform::Fourier),

    /// Take the cosine transform of an array or a signal, scaled as scipy.fft.dct does.
    #[command(after_help = examples!("ptxfft dct blocks.npy --axes 1,2 --norm ortho -o coefficients.npy"))]
    Dct(transform::Trigonometric),

    /// Take the sine transform of an array or a signal, scaled as scipy.fft.dst does.
    #[command(after_help = examples!("ptxfft dst grid.mat --variable u --type 1 --axes 0 -o modes.mat"))]
    Dst(transform::Trigonometric),

    /// Convolve or correlate two files, as scipy.signal.fftconvolve does.
    ///
    /// Without --axes, two rows or columns are 1-D signals, and the result lies as A does. With --axes, an array
    /// that has fewer axes than the other lies along the named ones, from the lowest up. Leading axes that share
    /// the filter are the batch, of which only one item has to fit the card.
    ///
    /// With the modes same and circular, the result has A's times. Otherwise each value has the time of the sample
    /// under B's first tap, which for a correlation is its lag.
    ///
    /// A signal streams if it comes from a pipe or has more than 2^18 values, the filter is at most a quarter as
    /// long, and the mode is not circular. Its memory then grows with the filter's length times the number of
    /// channels. Channels that are rows stream only if each is that long, and only into .npy or .mat. A streamed
    /// filter may have 2^26 values, or 2^25 with a pipe. Otherwise a convolved axis may have 2^28.
    #[command(after_help = examples!(
        "ptxfft convolve capture.sigmf-meta taps.csv --mode same -o filtered.sigmf-meta",
        "ptxfft convolve image.npy patch.npy --correlate --mode valid -o match.npy"
    ))]
    Convolve(convolve::Options),

    /// Estimate a signal's power spectral density by Welch's method.
    ///
    /// Samples after the last whole segment are left out. Memory grows with --nfft and not with the signal: on the
    /// CPU, 2^22 takes 0.5 GiB and 2^24 takes 1.5 GiB.
    #[command(after_help = examples!(
        "ptxfft psd speech.wav --channel 0 --nfft 4096 -o psd.csv",
        "rtl_sdr -f 433.92M -s 2.048M - | ptxfft psd - --format cu8 --rate 2.048M --center 433.92M -o psd.png"
    ))]
    Psd(radio::Psd),

    /// Take the power spectral density of each segment of a signal, or draw it as a waterfall.
    ///
    /// Samples after the last whole segment are left out. A NaN sample spoils every bin of its segments, so a
    /// waterfall has a grey row there, which hides the other segments of that row.
    #[command(after_help = examples!(
        "ptxfft spectrogram capture.cu8 --rate 2.048M -o waterfall.png",
        "ptxfft spectrogram capture.sigmf --start 1:30 --duration 250ms -o rows.npy"
    ))]
    Spectrogram(radio::Spectrogram),

    /// Split a signal into channels of equal width.
    ///
    /// Of N channels, row r holds the one at the centre + (r − N div 2)·rate/N. There is an output wherever the
    /// whole filter lies in the signal.
    ///
    /// A .npy file of several channels is in Fortran order, which NumPy reads to the same array. In .csv and SigMF,
    /// each channel is a column. A channel that is later picked from SigMF or .mat has its own centre.
    #[command(after_help = examples!(
        "ptxfft channelize fm.cs8 --rate 20M --center 98M --channels 100 --keep 48,53 -o stations.npy"
    ))]
    Channelize(radio::Channelize),

    /// Shift one band of a signal to 0, filter it and lower its rate.
    ///
    /// There is an output wherever the whole filter lies in the signal. The phase and the times count from the
    /// file's first sample, so parts that are cut with --start match the whole.
    #[command(after_help = examples!(
        "ptxfft extract capture.sigmf-meta --freq 433.92M --bandwidth 50k -o remote.sigmf-meta",
        "ptxfft extract capture.cu8 --rate 2.4M --freq -300k --bandwidth 200k -o station.cf32"
    ))]
    Extract(radio::Extract),

    /// Check and time the kernels, beside cuFFT and rustfft.
    #[command(after_help = examples!("ptxfft bench 4096 r2c:f64:1000 --json figures.json"))]
    Bench(ptxfft_bench::Options),

    /// List the driver and the cards, try each, and say what to do about a failure.
    ///
    /// It exits with 1 if a GPU is there and does not work.
    #[command(after_help = examples!("ptxfft doctor"))]
    Doctor,

    /// Print the fused PTX of a case. Needs no GPU.
    #[command(after_help = examples!("ptxfft ptx r2c:1024 --card sm_80"))]
    Ptx(ptx::Options),

    /// Print a script that completes commands and options in a shell.
    #[command(after_help = examples!(
        "ptxfft completions bash > ~/.local/share/bash-completion/completions/ptxfft"
    ))]
    Completions { shell: Shell },
}

/// The precision of the arithmetic.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Precision {
    F32,
    F64,
}

/// `f32` or `f64`, which both the library and the files take.
trait Float: ptxfft::Real + signal_files::Float {}
impl Float for f32 {}
impl Float for f64 {}

fn open_device(choice: DeviceChoice) -> Result<Device> {
    let device = Device::open(choice)?;
    tell(format_args!("device: {device}"));
    Ok(device)
}

fn bench(options: &ptxfft_bench::Options, choice: DeviceChoice) -> Result<()> {
    if let Some((report, picture)) = options.drawing() {
        destination::keep_safe(&[report], picture)?;
    }
    ptxfft_bench::run(options, choice)
}

fn print_completions(shell: Shell) -> Result<()> {
    // `generate` panics if it cannot write.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "ptxfft", &mut script);
    Ok(io::stdout().write_all(&script)?)
}

fn run(arguments: Arguments) -> Result<()> {
    let choice = match arguments.device {
        Some(choice) => choice,
        None => DeviceChoice::from_env().context(DeviceChoice::VARIABLE)?.unwrap_or_default(),
    };
    interrupt::watch()?;
    // The others print to standard output, which would tear a bar.
    if !matches!(
        arguments.command,
        Command::Bench(_) | Command::Doctor | Command::Ptx(_) | Command::Completions { .. }
    ) {
        terminal::show_progress();
    }
    match arguments.command {
        Command::Fft(options) => options.run(choice),
        Command::Dct(options) => options.run(Kind::Cosine, choice),
        Command::Dst(options) => options.run(Kind::Sine, choice),
        Command::Convolve(options) => options.run(choice),
        Command::Psd(options) => options.run(choice),
        Command::Spectrogram(options) => options.run(choice),
        Command::Channelize(options) => options.run(choice),
        Command::Extract(options) => options.run(choice),
        Command::Bench(options) => bench(&options, choice),
        Command::Doctor => doctor::run(choice),
        Command::Ptx(options) => ptx::run(&options),
        Command::Completions { shell } => print_completions(shell),
    }
}

fn main() -> ExitCode {
    let outcome = run(Arguments::parse());
    terminal::clear();
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    // A reader such as `head` has seen enough, which needs no message.
    if error
        .downcast_ref::<io::Error>()
        .is_none_or(|error| error.kind() != io::ErrorKind::BrokenPipe)
    {
        tell(format_args!("error: {error:#}"));
    }
    ExitCode::FAILURE
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_command_has_examples_and_they_parse() {
        let all = Arguments::command();
        for command in all.get_subcommands().chain([&all]) {
            let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
            assert!(help.lines().count() > 1, "{} has no example", command.get_name());
            for line in help.lines().skip(1) {
                let words = line.split_whitespace().skip_while(|&word| word != "ptxfft");
                let words: Vec<_> = words.take_while(|&word| word != ">").collect();
                assert!(words[..2].contains(&command.get_name()), "{line}");
                assert_eq!(
                    Arguments::try_parse_from(words).err().map(|error| error.to_string()),
                    None
                );
            }
        }
    }
}
