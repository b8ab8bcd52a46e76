//! `ptxfft extract`.

use super::{Files, Signal, Task};
use crate::axes::{Scales, column, describe_times};
use crate::destination::{Content, Data};
use crate::{Float, terminal::tell};
use anyhow::{Context, Result, bail};
use ptxfft::{Band, DeviceChoice, Extractor, Samples};
use signal_files::quantity::{self, rounded};
use signal_files::{Axes, Heading, Reading};

#[derive(clap::Args)]
pub struct Extract {
    #[command(flatten)]
    files: Files,

    /// The middle of the band, which moves to 0: a frequency as psd shows it, such as 433.92M, or else an offset from the centre, such as -300k.
    ///
    /// It is taken for an offset if it lies outside the signal, and within half the rate of 0. Standard error says
    /// which it was taken for.
    #[arg(long, value_name = "F", allow_hyphen_values = true, value_parser = quantity::frequency)]
    freq: f64,

    /// The whole width of the band.
    #[arg(long, value_name = "B", allow_hyphen_values = true, value_parser = quantity::frequency)]
    bandwidth: f64,

    #[command(flatten)]
    reading: Reading,
}

impl Extract {
    pub fn run(&self, choice: DeviceChoice) -> Result<()> {
        let data = Data::check(&self.files.output, Content::Signal)?;
        self.files.run(&self.reading, &(self, data), choice)
    }

    /// How far the band lies from the centre, and how `--freq` was taken.
    fn offset(&self, axes: &Axes) -> Result<(f64, String)> {
        let (freq, half, unit) = (self.freq, axes.rate() / 2.0, axes.frequency_unit());
        let is_offset = freq.abs() <= half;
        Ok(match axes.center {
            Some(center) if (freq - center).abs() <= half => {
                let offset = freq - center;
                (offset, format!("an absolute frequency, {} Hz from the centre", rounded(offset)))
            }
            Some(center) if is_offset => (
                freq,
                format!("an offset from the centre, which gives {} Hz", rounded(center + freq)),
            ),
            None if is_offset => (freq, "an offset from the signal's 0".into()),
            Some(center) => bail!(
                "--freq {freq} is outside the signal, which spans {} to {} Hz, and is no offset of at most {half} Hz either",
                center - half,
                center + half
            ),
            None if axes.rate.is_some() => bail!(
                "--freq {freq} is outside the signal, which spans -{half} to {half} Hz; for an absolute frequency, add --center"
            ),
            None => bail!(
                "--freq {freq} is outside the signal: without --rate, it spans -{half} to {half} {unit}"
            ),
        })
    }

    fn band(&self, offset: f64, axes: &Axes) -> Band {
        Band::new(offset, self.bandwidth).rate(axes.rate()).starting_at(axes.first_sample)
    }
}

impl Task for (&Extract, Data<'_>) {
    fn check(&self, samples: Samples, axes: &Axes, _len: Option<u64>) -> Result<()> {
        let (offset, meaning) = self.0.offset(axes)?;
        tell(format_args!("band: --freq {} {} is {meaning}", self.0.freq, axes.frequency_unit()));
        let checked = self.0.band(offset, axes).extraction(samples).map(drop);
        match axes.rate {
            Some(_) => Ok(checked?),
            None => checked.context("without --rate, frequencies are in cycles per sample"),
        }
    }

    fn run<T: Float>(&self, signal: Signal) -> Result<()> {
        let (options, data) = *self;
        let Signal { device, samples, stream, axes, names, .. } = signal;
        let (offset, _) = options.offset(&axes)?;
        let mut extractor = Extractor::<T>::new(&device, samples, &options.band(offset, &axes))?;
        let (rate, decimation) = (extractor.output_rate(), extractor.decimation());
        // The extractor's times already count from the file's first sample.
        let times = Axes { first_sample: 0, ..axes }.times(extractor.time(0), 1.0 / rate);
        let mut sink = data.create(Heading {
            name: "signal".into(),
            rows: stream.len().map(|len| extractor.outputs_in(len as usize) as u64),
            complex: true,
            down: Some(column(times)),
            names,
            signal: Some(axes.retuned(offset, rate, samples.complex)),
            ..Heading::default()
        })?;
        let pace = feed!(stream, extractor: T, |values| sink.append(values))?;
        let count = extractor.outputs_in(pace.samples as usize);
        extractor.finish()?;
        pace.tell();
        tell(format_args!(
            "samples: {count}, {}\n{}, after a decimation by {decimation}",
            describe_times(times),
            axes.describe_rate(rate)
        ));
        sink.finish()
    }
}
