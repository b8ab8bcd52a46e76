//! `ptxfft psd` and `ptxfft spectrogram`.

use super::{Files, Signal, Task};
use crate::Float;
use crate::axes::{Scales, column, describe_frequencies, describe_times};
use crate::destination::{Data, Destination, Picture};
use crate::terminal::tell;
use anyhow::{Result, ensure};
use pictures::{Scale, Spectrum, Style};
use ptxfft::{Average, DeviceChoice, Measure, Samples, Segments, Waterfall, Welch, Window};
use signal_files::quantity;
use signal_files::{Axes, Heading, Reading};

#[derive(clap::Args)]
pub struct Psd {
    /// Keep the greatest power at each frequency, and not the mean.
    #[arg(long)]
    peak: bool,

    #[command(flatten)]
    options: Options,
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
    #[arg(long, default_value_t = 1024, allow_negative_numbers = true, value_parser = quantity::count)]
    nfft: usize,

    /// The samples that each segment shares with the next [default: half of them].
    #[arg(long, allow_negative_numbers = true, value_parser = quantity::count)]
    overlap: Option<usize>,

    /// One of boxcar, triang, bartlett, hann, hamming, blackman, blackmanharris, nuttall, flattop, cosine, bohman,
    /// parzen, barthann, lanczos, taylor, tukey, tukey:TAPER, kaiser:BETA, gaussian:DEVIATION, exponential and
    /// exponential:DECAY.
    #[arg(long, default_value = "hann")]
    window: Window,

    /// What to subtract from each segment.
    #[arg(long, value_enum, default_value = "none")]
    detrend: Detrend,

    #[command(flatten)]
    reading: Reading,

    #[command(flatten, next_help_heading = "Picture")]
    style: Style,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Detrend {
    /// Nothing.
    None,
    /// Its mean.
    Constant,
}

struct Job<'a> {
    options: &'a Options,
    /// How the segments become one spectrum, unless each is kept.
    average: Option<Average>,
    destination: Destination<'a>,
}

impl Psd {
    pub fn run(&self, choice: DeviceChoice) -> Result<()> {
        self.options.run(Some(if self.peak { Average::Peak } else { Average::Mean }), choice)
    }
}

impl Spectrogram {
    pub fn run(&self, choice: DeviceChoice) -> Result<()> {
        self.options.run(None, choice)
    }
}

impl Task for Job<'_> {
    fn check(&self, samples: Samples, axes: &Axes, len: Option<u64>) -> Result<()> {
        let (nfft, len) = (self.options.nfft, len.unwrap_or(u64::MAX));
        ensure!(
            len >= nfft as u64,
            "the signal has {len} samples, which is shorter than one segment of {nfft}; lower --nfft"
        );
        self.options.segments(axes).spectra(samples, Measure::Power)?;
        Ok(())
    }

    fn run<T: Float>(&self, signal: Signal) -> Result<()> {
        match (self.average, &self.destination) {
            (Some(average), to) => self.options.average::<T>(signal, average, to),
            (None, Destination::Data(data)) => self.options.write_rows::<T>(signal, data),
            (None, Destination::Picture(picture)) => self.options.draw_rows::<T>(signal, picture),
        }
    }
}

impl Options {
    fn run(&self, average: Option<Average>, choice: DeviceChoice) -> Result<()> {
        let destination = Destination::check(&self.files.output, &self.style)?;
        self.files.run(&self.reading, &Job { options: self, average, destination }, choice)
    }

    fn segments(&self, axes: &Axes) -> Segments {
        Segments::new(self.nfft)
            .overlap(self.overlap.unwrap_or(self.nfft / 2))
            .window(self.window.clone())
            .rate(axes.rate())
            .remove_mean(self.detrend == Detrend::Constant)
    }

    /// Says where the bins lie.
    fn bins(&self, axes: &Axes, complex: bool) -> Scale {
        let (bins, len) =
            (axes.bins(self.nfft, complex), if complex { self.nfft } else { self.nfft / 2 + 1 });
        let unit = if axes.rate.is_some() { "Hz" } else { "cycle per sample" };
        tell(format_args!("bins: {len} {}, in power per {unit}", describe_frequencies(bins, len)));
        bins
    }

    fn average<T: Float>(&self, signal: Signal, average: Average, to: &Destination) -> Result<()> {
        let Signal { device, samples, stream, axes, title, names } = signal;
        let mut welch = Welch::<T>::new(&device, samples, &self.segments(&axes), average)?;
        let frequencies = self.bins(&axes, samples.complex);
        let pace = feed!(stream, welch: T)?;
        let powers = welch.result()?;
        let name = if average == Average::Peak { "peak" } else { "mean" };
        pace.tell();
        tell(format_args!("segments: the {name} of {}", welch.count()));
        match to {
            Destination::Data(data) => {
                let (rows, down) = (Some(powers.len() as u64), Some(column(frequencies)));
                let heading =
                    Heading { name: "psd".into(), rows, down, names, ..Heading::default() };
                let mut sink = data.create(heading)?;
                sink.append(&powers)?;
                sink.finish()
            }
            Destination::Picture(picture) => {
                let (powers, level_label) = (widened(&powers), level_label(&axes, average));
                let traces = vec![(String::new(), &powers[..])];
                let spectrum = Spectrum { title, level_label, frequencies, traces };
                picture.write(&powers, |style, kind, out| spectrum.draw(style, kind, out))
            }
        }
    }

    fn write_rows<T: Float>(&self, signal: Signal, data: &Data) -> Result<()> {
        let Signal { device, samples, stream, axes, .. } = signal;
        let mut rows = ptxfft::Spectrogram::<T>::power(&device, samples, &self.segments(&axes))?;
        let times = axes.times(rows.time(0), rows.time(1) - rows.time(0));
        let mut sink = data.create(Heading {
            name: "psd".into(),
            rows: stream.len().map(|len| rows.rows_in(len as usize) as u64),
            row_shape: vec![rows.bins()],
            down: Some(column(times)),
            across: Some(column(self.bins(&axes, samples.complex))),
            ..Heading::default()
        })?;
        let pace = feed!(stream, rows: T, |powers| sink.append(powers))?;
        let count = rows.rows_in(pace.samples as usize);
        rows.finish()?;
        pace.tell();
        tell(format_args!("segments: {count}, centred {}", describe_times(times)));
        sink.finish()
    }

    fn draw_rows<T: Float>(&self, signal: Signal, picture: &Picture) -> Result<()> {
        let Signal { device, samples, stream, axes, title, .. } = signal;
        let (segments, cells) = (self.segments(&axes), picture.style.cells());
        let mut waterfall = Waterfall::<T>::new(&device, samples, &segments, cells, stream.len())?;
        self.bins(&axes, samples.complex);
        let pace = feed!(stream, waterfall: T)?;
        let raster = waterfall.finish()?;
        pace.tell();
        tell(format_args!(
            "segments: {}, drawn in cells that each show the peak of {} by {} (segments by bins)",
            raster.segments, raster.segments_per_row, raster.bins_per_column
        ));
        let is_pooled = raster.segments_per_row > 1 || raster.bins_per_column > 1;
        let powers = widened(&raster.powers);
        let drawing = pictures::Waterfall {
            title,
            level_label: level_label(&axes, if is_pooled { Average::Peak } else { Average::Mean }),
            frequencies: axes.frequencies(raster.first_frequency, raster.frequency_step),
            times: axes.times(raster.first_time, raster.time_step),
            columns: raster.columns,
            powers: &powers,
        };
        picture.write(&powers, |style, kind, out| drawing.draw(style, kind, out))
    }
}

fn level_label(axes: &Axes, average: Average) -> String {
    let quantity = if average == Average::Peak { "Peak power" } else { "Power" };
    format!("{quantity} density ({})", if axes.rate.is_some() { "dB/Hz" } else { "dB" })
}

fn widened<T: Float>(powers: &[T]) -> Vec<f64> {
    powers.iter().map(|power| power.widen()).collect()
}
