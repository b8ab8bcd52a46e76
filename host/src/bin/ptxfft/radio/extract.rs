//! `ptxfft extract`.

use super::{Files, Signal, Task};
use crate::npy;
use crate::output::tell;
use anyhow::{Context, Result};
use npyz::AutoSerialize;
use ptxfft::{Band, Complex, DeviceChoice, Extractor, Real, Sample, Samples};

#[derive(clap::Args)]
pub struct Extract {
    #[command(flatten)]
    files: Files,

    /// The middle of the band, which moves to 0. It lies within half the rate of 0.
    #[arg(long, value_name = "F", allow_hyphen_values = true)]
    freq: f64,

    /// The whole width of the band.
    #[arg(long, value_name = "B", allow_hyphen_values = true)]
    bandwidth: f64,
}

impl Extract {
    pub fn run(&self, choice: DeviceChoice) -> Result<()> {
        self.files.run(self, choice)
    }

    fn band(&self) -> Band {
        Band::new(self.freq, self.bandwidth).rate(self.files.rate())
    }
}

impl Task for Extract {
    fn check(&self, samples: Samples, _len: usize) -> Result<()> {
        let checked = self.band().extraction(samples).map(drop);
        match self.files.rate {
            Some(_) => Ok(checked?),
            None => checked.context("without --rate, frequencies are in cycles per sample"),
        }
    }

    fn run<T: Real, S: Sample>(&self, signal: Signal<S>) -> Result<()>
    where
        Complex<T>: AutoSerialize,
    {
        let mut extractor = Extractor::<T>::new(signal.device, signal.samples, &self.band())?;
        let values = extractor.push(signal.values)?;
        let summary = format!(
            "samples: {}, {}\n{}, after a decimation by {}",
            values.len(),
            self.files.describe_times(extractor.time(0), extractor.time(1)),
            self.files.describe_rate(extractor.output_rate()),
            extractor.decimation()
        );
        extractor.finish()?;
        signal.output.write(|file| npy::write(file, &[values.len()], &values))?;
        tell(format_args!("{summary}"));
        Ok(())
    }
}
