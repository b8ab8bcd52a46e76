//! `ptxfft channelize`.

use super::{Files, Signal, Task, rounded};
use crate::npy;
use crate::output::tell;
use crate::shape::zeros;
use anyhow::{Result, bail};
use npyz::AutoSerialize;
use ptxfft::{Channelizer, Complex, DeviceChoice, FilterBank, Real, Sample, Samples};

/// The samples that go in at a time, which bounds the memory of the channels that are not kept.
const CHUNK: usize = 1 << 22;

#[derive(clap::Args)]
pub struct Channelize {
    #[command(flatten)]
    files: Files,

    /// How many channels of equal width to split the signal into.
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    channels: usize,

    /// The rows to write, such as 3,17. Row 0 has the lowest frequency, and row N/2 is at 0 [default: all].
    #[arg(long, value_name = "ROWS", value_delimiter = ',', allow_negative_numbers = true, value_parser = row)]
    keep: Vec<usize>,
}

fn row(text: &str) -> Result<usize, &'static str> {
    text.trim().parse().or(Err("rows count from 0, and commas separate several"))
}

impl Channelize {
    pub fn run(&self, choice: DeviceChoice) -> Result<()> {
        self.files.run(self, choice)
    }

    fn settings(&self) -> FilterBank {
        FilterBank::new(self.channels).rate(self.files.rate())
    }

    fn describe_centres(&self, centres: &[f64]) -> String {
        if self.keep.is_empty() {
            return self.files.describe_frequencies(centres);
        }
        let kept: Vec<_> = self.keep.iter().map(|&row| rounded(centres[row]).to_string()).collect();
        format!("at {} {}", kept.join(", "), self.files.unit())
    }
}

impl Task for Channelize {
    fn check(&self, samples: Samples, _len: usize) -> Result<()> {
        let Self { channels, ref keep, .. } = *self;
        self.settings().channels(samples)?;
        if let Some(row) = keep.iter().find(|&&row| row >= channels) {
            bail!("there is no row {row} among {channels} channels; keep 0 to {}", channels - 1);
        }
        Ok(())
    }

    fn run<T: Real, S: Sample>(&self, signal: Signal<S>) -> Result<()>
    where
        Complex<T>: AutoSerialize,
    {
        let mut bank = Channelizer::<T>::new(signal.device, signal.samples, &self.settings())?;
        let kept =
            if self.keep.is_empty() { &Vec::from_iter(0..self.channels) } else { &self.keep };
        let frames = bank.frames_in(signal.values.len());
        let summary = format!(
            "channels: {}, centred {}\nframes: {frames}, {}\n{}",
            kept.len(),
            self.describe_centres(&bank.frequencies()),
            self.files.describe_times(bank.time(0), bank.time(1)),
            self.files.describe_rate(bank.output_rate())
        );

        let (mut result, mut done) = (zeros::<Complex<T>>(&[kept.len(), frames])?, 0);
        let mut append = |rows: Vec<Vec<Complex<T>>>| {
            for (place, &row) in kept.iter().enumerate() {
                result[place * frames + done..][..rows[row].len()].copy_from_slice(&rows[row]);
            }
            done += rows[0].len();
        };
        for chunk in signal.values.chunks(CHUNK) {
            append(bank.push(chunk)?);
        }
        append(bank.finish()?);
        signal.output.write(|file| npy::write(file, &[kept.len(), frames], &result))?;
        tell(format_args!("{summary}"));
        Ok(())
    }
}
