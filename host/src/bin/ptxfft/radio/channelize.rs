//! `ptxfft channelize`.

use super::{Files, Signal, Task};
use crate::Float;
use crate::axes::{Scales, at, column, describe_frequencies, describe_times};
use crate::destination::{Content, Data};
use crate::terminal::tell;
use anyhow::{Result, bail};
use ptxfft::{Channelizer, Complex, DeviceChoice, FilterBank, Samples};
use signal_files::quantity::rounded;
use signal_files::{Axes, Axis, Heading, Reading};

#[derive(clap::Args)]
pub struct Channelize {
    #[command(flatten)]
    files: Files,

    /// How many channels of equal width to split the signal into.
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    channels: usize,

    /// The rows to write, such as 3,17, in that order. Row 0 has the lowest frequency, and row N/2 is at the centre [default: all].
    #[arg(long, value_name = "ROWS", value_delimiter = ',', allow_negative_numbers = true, value_parser = row)]
    keep: Vec<usize>,

    #[command(flatten)]
    reading: Reading,
}

fn row(text: &str) -> Result<usize, &'static str> {
    text.trim().parse().or(Err("rows count from 0, and commas separate several"))
}

impl Channelize {
    pub fn run(&self, choice: DeviceChoice) -> Result<()> {
        let data = Data::check(&self.files.output, Content::Signal)?;
        self.files.run(&self.reading, &(self, data), choice)
    }

    fn settings(&self, axes: &Axes) -> FilterBank {
        FilterBank::new(self.channels).rate(axes.rate())
    }

    /// Says where the kept channels lie.
    fn centres(&self, kept: &[usize], axes: &Axes) -> Axis {
        let all = axes.bins(self.channels, true);
        let centres: Vec<_> = kept.iter().map(|&row| at(all, row)).collect();
        let places = if self.keep.is_empty() {
            describe_frequencies(all, self.channels)
        } else {
            let each: Vec<_> = centres.iter().map(|&centre| rounded(centre).to_string()).collect();
            format!("at {} {}", each.join(", "), axes.frequency_unit())
        };
        tell(format_args!("channels: {}, centred {places}", kept.len()));
        Axis::listed(&column(all).name, centres)
    }
}

impl Task for (&Channelize, Data<'_>) {
    fn check(&self, samples: Samples, axes: &Axes, _len: Option<u64>) -> Result<()> {
        let Channelize { channels, ref keep, .. } = *self.0;
        self.0.settings(axes).channels(samples)?;
        if let Some(row) = keep.iter().find(|&&row| row >= channels) {
            bail!("there is no row {row} among {channels} channels; keep 0 to {}", channels - 1);
        }
        Ok(())
    }

    fn run<T: Float>(&self, signal: Signal) -> Result<()> {
        let (options, data) = *self;
        let Signal { device, samples, stream, axes, .. } = signal;
        let Channelize { channels, ref keep, .. } = *options;
        let mut bank = Channelizer::<T>::new(&device, samples, &options.settings(&axes))?;
        let kept = if keep.is_empty() { &Vec::from_iter(0..channels) } else { keep };
        let (rate, block_len) = (bank.output_rate(), bank.block_len());
        let times = axes.times(bank.time(0), 1.0 / rate);
        let mut sink = data.create(Heading {
            name: "channel".into(),
            rows: stream.len().map(|len| bank.frames_in(len as usize) as u64),
            row_shape: vec![kept.len()],
            transposed: true,
            complex: true,
            down: Some(column(times)),
            across: Some(options.centres(kept, &axes)),
            signal: Some(axes.retuned(0.0, rate, samples.complex)),
            ..Heading::default()
        })?;

        // A block has a row for each channel, and a file one for each frame.
        let mut frames = Vec::new();
        let mut append = |block: &[Complex<T>]| {
            let len = block.len() / channels;
            frames.clear();
            (0..len)
                .for_each(|frame| frames.extend(kept.iter().map(|row| block[row * len + frame])));
            sink.append(&frames)
        };
        let mut take = |blocks: &[_]| blocks.chunks(channels * block_len).try_for_each(&mut append);
        let pace = feed!(stream, bank: T, &mut take)?;
        let count = bank.frames_in(pace.samples as usize);
        append(&bank.finish()?.concat())?;
        pace.tell();
        tell(format_args!(
            "frames: {count}, {}\n{}",
            describe_times(times),
            axes.describe_rate(rate)
        ));
        sink.finish()
    }
}
