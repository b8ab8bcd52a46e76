//! `ptxfft psd` and `ptxfft spectrogram`.

use super::{Files, Signal, Task};
use crate::npy;
use crate::output::tell;
use anyhow::{Result, ensure};
use npyz::AutoSerialize;
use ptxfft::{Average, DeviceChoice, Measure, Real, Sample, Samples, Segments, Welch, Window};

#[derive(clap::Args)]
pub struct Psd {
    #[command(flatten)]
    options: Options,

    /// Keep the greatest power at each frequency, and not the mean.
    #[arg(long)]
    peak: bool,
}

#[derive(clap::Args)]
pub struct Spectrogram {
    #[command(flatten)]
    options: Options,
}

#[derive(clap::Args)]
struct Options {
    #[command(flatten)]
    files: Files,

    /// The samples of a segment, which is the length of its transform.
    #[arg(long, default_value_t = 1024, allow_negative_numbers = true)]
    nfft: usize,

    /// The samples that each segment shares with the next [default: half of them].
    #[arg(long, allow_negative_numbers = true)]
    overlap: Option<usize>,

    /// One of boxcar, triang, bartlett, hann, hamming, blackman, blackmanharris, nuttall, flattop, cosine, bohman,
    /// parzen, barthann, lanczos, taylor, tukey, tukey:TAPER, kaiser:BETA, gaussian:DEVIATION, exponential and
    /// exponential:DECAY.
    #[arg(long, default_value = "hann")]
    window: Window,

    /// What to subtract from each segment.
    #[arg(long, value_enum, default_value = "none")]
    detrend: Detrend,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Detrend {
    /// Nothing.
    None,
    /// Its mean.
    Constant,
}

impl Options {
    fn segments(&self) -> Segments {
        Segments::new(self.nfft)
            .overlap(self.overlap.unwrap_or(self.nfft / 2))
            .window(self.window.clone())
            .rate(self.files.rate())
            .remove_mean(self.detrend == Detrend::Constant)
    }

    fn check(&self, samples: Samples, len: usize) -> Result<()> {
        let nfft = self.nfft;
        ensure!(
            len >= nfft,
            "the signal has {len} samples, which is shorter than one segment of {nfft}; lower --nfft"
        );
        self.segments().spectra(samples, Measure::Power)?;
        Ok(())
    }

    fn tell_bins(&self, frequencies: &[f64]) {
        let (bins, range) = (frequencies.len(), self.files.describe_frequencies(frequencies));
        let unit = if self.files.rate.is_some() { "Hz" } else { "cycle per sample" };
        tell(format_args!("bins: {bins} {range}, in linear power per {unit}"));
    }
}

impl Psd {
    pub fn run(&self, choice: DeviceChoice) -> Result<()> {
        self.options.files.run(self, choice)
    }
}

impl Task for Psd {
    fn check(&self, samples: Samples, len: usize) -> Result<()> {
        self.options.check(samples, len)
    }

    fn run<T: Real + AutoSerialize, S: Sample>(&self, signal: Signal<S>) -> Result<()> {
        let (average, name) =
            if self.peak { (Average::Peak, "peak") } else { (Average::Mean, "mean") };
        let segments = self.options.segments();
        let mut welch = Welch::<T>::new(signal.device, signal.samples, &segments, average)?;
        welch.push(signal.values)?;
        let powers = welch.result()?;
        signal.output.write(|file| npy::write(file, &[powers.len()], &powers))?;
        tell(format_args!("segments: the {name} of {}", welch.count()));
        self.options.tell_bins(&welch.frequencies());
        Ok(())
    }
}

impl Spectrogram {
    pub fn run(&self, choice: DeviceChoice) -> Result<()> {
        self.options.files.run(self, choice)
    }
}

impl Task for Spectrogram {
    fn check(&self, samples: Samples, len: usize) -> Result<()> {
        self.options.check(samples, len)
    }

    fn run<T: Real + AutoSerialize, S: Sample>(&self, signal: Signal<S>) -> Result<()> {
        let segments = self.options.segments();
        let mut rows = ptxfft::Spectrogram::<T>::power(signal.device, signal.samples, &segments)?;
        let powers = rows.push(signal.values)?;
        let shape = [powers.len() / rows.bins(), rows.bins()];
        signal.output.write(|file| npy::write(file, &shape, &powers))?;
        let times = self.options.files.describe_times(rows.time(0), rows.time(1));
        tell(format_args!("segments: {}, centred {times}", shape[0]));
        self.options.tell_bins(&rows.frequencies());
        Ok(())
    }
}
