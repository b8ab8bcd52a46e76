//! Opens an input by a user's flags, takes the part that was asked for, and says what it is.

use super::{About, Axes, Choices, Input};
use crate::quantity::{self, Span, rounded};
use anyhow::{Context, Result, bail, ensure};
use std::fmt::Arguments;
use std::path::Path;

/// More names of columns than this are not listed.
const LISTED_NAMES: usize = 8;

type Tell<'a> = &'a mut dyn FnMut(Arguments);

/// Every flag that says how to read an input.
#[derive(clap::Args, Default)]
#[command(about = None, long_about = None, next_help_heading = "Reading")]
pub struct Reading {
    /// The samples in a second, such as 2.048M. Without a rate, axes are in samples and cycles per sample [default: the file's].
    ///
    /// A rate or a frequency may also be written like 2.048e6, 250k, 2.4GHz, 2.4MS/s or 2Msps.
    #[arg(long, allow_hyphen_values = true, value_parser = quantity::rate)]
    pub rate: Option<f64>,

    /// The frequency that the receiver was tuned to, such as 433.92MHz [default: the file's].
    #[arg(long, alias = "centre", value_name = "F", allow_hyphen_values = true, value_parser = quantity::frequency)]
    pub center: Option<f64>,

    /// How much of the signal to skip, such as 2.5, 300ms, 1:30 or 4096samples. A bare number is in seconds if there is a rate, and otherwise in samples.
    ///
    /// The units are ns, us, ms, s, min, h and samples, and a count may have a prefix, as in 2Msamples. A time is
    /// rounded to a whole sample.
    #[arg(long, value_name = "TIME", allow_hyphen_values = true, value_parser = quantity::span)]
    pub start: Option<Span>,

    /// How much of the signal to take [default: the rest].
    #[arg(long, value_name = "TIME", allow_hyphen_values = true, value_parser = quantity::span)]
    pub duration: Option<Span>,

    /// Those that depend on the format.
    #[command(flatten)]
    pub choices: Choices,
}

impl Reading {
    /// Opens a file and takes the part that was asked for. `tell` hears what was read and assumed, a line at a time.
    pub fn open(&self, path: &Path, tell: Tell) -> Result<(Input, Axes)> {
        let mut choices = self.choices.clone();
        choices.table.ignore_times |= self.rate.is_some();
        let mut input = super::open(path, &choices)?;
        let name = input.name();
        ensure!(
            !input.about.shape.is_empty(),
            "{name} holds one number and no axis; save it with the shape (1,)"
        );
        let about = &input.about;
        if let (Some(doubt), None) = (&about.rate_doubt, self.rate) {
            bail!("the rate of {name} is in doubt: {doubt}; give it with --rate");
        }
        // Without a rate, the centre is not used.
        if let (Some(doubt), None, Some(_)) =
            (&about.center_doubt, self.center, self.rate.or(about.rate))
        {
            bail!("the centre of {name} is in doubt: {doubt}; give it with --center");
        }
        tell(format_args!("read: {name}: {}", describe(&input.about)));
        input.about.notes.iter().for_each(|note| tell(format_args!("note: {note}")));
        let mut axes = self.axes(&input.about, tell)?;
        if self.start.is_some() || self.duration.is_some() {
            axes.first_sample = self.cut(&mut input, &axes, tell)?;
        }
        Ok((input, axes))
    }

    fn axes(&self, about: &About, tell: Tell) -> Result<Axes> {
        let mut choose = |flag: &str, given: Option<f64>, own: Option<f64>| {
            match (given, own.map(rounded)) {
                (Some(given), None) => tell(format_args!("given: {flag} {given} Hz")),
                (Some(given), Some(own)) if given != own => {
                    tell(format_args!("given: {flag} {given} replaces the file's {own} Hz"))
                }
                _ => {}
            }
            given.or(own)
        };
        let rate = choose("--rate", self.rate, about.rate);
        let center = choose("--center", self.center, about.center);
        if rate.is_none() && center.is_some() {
            ensure!(self.center.is_none(), "--center needs the sample rate too; add --rate");
            tell(format_args!("note: without --rate, the axes leave out the file's centre"));
        }
        // A time column that has the wrong rate has the wrong start too.
        let origin = about.first_time.filter(|_| rate.map(rounded) == about.rate.map(rounded));
        Ok(Axes { rate, center: rate.and(center), origin: origin.unwrap_or(0.0), first_sample: 0 })
    }

    /// Returns the number of the first sample that is kept.
    fn cut(&self, input: &mut Input, axes: &Axes, tell: Tell) -> Result<u64> {
        let (name, about) = (input.name(), &input.about);
        let samples = |flag, span: Option<Span>| {
            span.map(|span| span.samples(axes.rate)).transpose().context(flag)
        };
        let first = samples("--start", self.start)?.unwrap_or(0);
        let mut len = samples("--duration", self.duration)?;
        ensure!(len != Some(0), "--duration is less than one sample");
        let axis = about.time_axis().with_context(|| {
            format!(
                "--start and --duration cut a signal, and {name} is an array of the shape {:?}",
                about.shape
            )
        })?;
        if !about.endless {
            let whole = about.shape[axis] as u64;
            ensure!(
                first < whole,
                "--start is at sample {first}, past the end of {name}, which has {}",
                length(whole, axes.rate)
            );
            len = Some(len.unwrap_or(whole).min(whole - first));
        }
        let part = len.map_or("all".into(), |len| length(len, axes.rate));
        tell(format_args!("part: {part} from sample {first} on"));
        input.cut(first, len).map(|()| first)
    }
}

fn describe(about: &About) -> String {
    let field = if about.complex { "complex" } else { "real" };
    let mut facts = vec![about.kind.clone(), format!("{field} {}", about.number)];
    facts.push(match about.shape[..] {
        [_] if about.endless => "samples until the pipe ends".into(),
        [_, channels] if about.endless => format!("{channels} channels until the pipe ends"),
        [len] => length(len as u64, about.rate),
        _ => format!("shape {:?}", about.shape),
    });
    if let (Some(axis), 2..) = (about.time_axis(), about.shape.len()) {
        facts.push(format!("time along axis {axis}"));
    }
    if (1..=LISTED_NAMES).contains(&about.names.len()) {
        facts.push(format!("named {:?}", about.names));
    }
    facts.extend(about.rate.map(|rate| format!("rate {} Hz", rounded(rate))));
    facts.extend(about.center.map(|center| format!("centre {} Hz", rounded(center))));
    facts.join(", ")
}

/// Such as "500 samples (0.25 s)".
fn length(samples: u64, rate: Option<f64>) -> String {
    let seconds =
        rate.map(|rate| format!(" ({} s)", quantity::to_digits(samples as f64 / rate, 6)));
    format!("{samples} samples{}", seconds.unwrap_or_default())
}
