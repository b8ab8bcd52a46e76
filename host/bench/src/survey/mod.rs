//! Times what the planner chooses among, one launch at a time, and fits its cost model to that. It checks no results.
//!
//! ```text
//! cargo run -p host --example survey -- c2c:f32:1000 r2c:f64:64x64 c2r:f32:1048576
//! cargo run -p host --example fit -- --survey
//! ```

mod fit;
mod launches;
mod problem;
mod regret;
mod small_batches;
mod stopwatch;
mod timings;

use crate::stale::ensure_current_ptx;
use anyhow::{Context, Result};
use clap::Parser;
use launches::Breadth;
use ptxfft::planner::survey::{Constants, FITTED};
use ptxfft::{Device, DeviceChoice, Format, Real};
use regret::{Case, Score};
use std::collections::BTreeSet;
use stopwatch::Stopwatch;
use timings::{Card, Timing};

const CONSTANTS: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/../library/src/planner/schedule/cost/fitted.rs");

/// Times the launches of transforms on the first GPU, and prints them as CSV.
#[derive(Parser)]
#[command(name = "survey")]
struct Options {
    /// An operation, then f32 or f64, then the shape, as in r2c:f32:512x512. The operations are c2c,
    /// r2c, c2r, conv, taps257, blur31, spectrogram, welch and channels.
    #[arg(required = true)]
    cases: Vec<String>,

    #[command(flatten)]
    breadth: Breadth,

    /// Time each form for small batches instead, in microseconds, with so many items.
    #[arg(long, value_delimiter = ',', value_name = "ITEMS")]
    batches: Vec<usize>,

    /// The size of a batch that fills the card.
    #[arg(long, default_value_t = 512)]
    mebibytes: usize,

    /// Only fill the driver's cache, which several processes can do at once.
    #[arg(long)]
    compile_only: bool,
}

/// Fits the planner's cost model to the timings in host/bench/timings, and rewrites its constants.
#[derive(Parser)]
#[command(name = "fit")]
struct FitOptions {
    /// First time these cases on the first GPU, in the place of any timings that it has of them. With none, it times
    /// all that the other timings have.
    #[arg(long, num_args = 0.., value_name = "CASE")]
    survey: Option<Vec<String>>,

    /// Only say how well the present constants choose.
    #[arg(long)]
    check: bool,
}

/// Surveys the cases on the process's command line.
pub fn survey() -> Result<()> {
    let mut csv = csv::Writer::from_writer(std::io::stdout());
    let options = Options::parse();
    time(&open()?, &options, &mut |_, timings| {
        timings.iter().try_for_each(|timing| csv.serialize(timing))?;
        Ok(csv.flush()?)
    })
}

/// Fits the cost model, as the process's command line asks.
pub fn fit() -> Result<()> {
    let options = FitOptions::parse();
    if let Some(cases) = options.survey {
        add_timings(cases)?;
    }
    let cards = Card::all()?;
    let cases: Vec<_> = cards.iter().map(Case::all).collect::<Result<_>>()?;
    let report_cards = |constants: &Constants| {
        cards.iter().zip(&cases).for_each(|(card, cases)| report(&card.name, cases, constants));
    };
    let (timed, lost) =
        (cards.iter().map(|it| it.timings.len()), cases.iter().flatten().map(|it| it.lost));
    println!(
        "{} timings, of which {} are of no present candidate",
        timed.sum::<usize>(),
        lost.sum::<usize>()
    );
    println!(
        "{:32}  error  time lost to the best: schedule  interleaving  candidate",
        "With the present constants"
    );
    report_cards(&FITTED);
    if options.check {
        return Ok(());
    }

    println!("With the new ones");
    let constants = fit::fitted(&Vec::from_iter(cases.iter().flatten()));
    report_cards(&constants);
    std::fs::write(CONSTANTS, fit::source(constants)).context(CONSTANTS)
}

/// Saves after each case, as all of them take a long time.
fn add_timings(mut cases: Vec<String>) -> Result<()> {
    let cards = Card::all()?;
    if cases.is_empty() {
        let timed = cards.iter().flat_map(|card| &card.timings).map(|it| it.case.clone());
        cases.extend(BTreeSet::from_iter(timed));
    }
    let device = open()?;
    let mut card = Card::among(cards, device.card().context("it is a GPU")?);
    let options = Options::parse_from(["survey".to_owned()].into_iter().chain(cases));
    time(&device, &options, &mut |case, timings| {
        println!("{case}: {} timings", timings.len());
        card.timings.retain(|it| it.case != case);
        card.timings.extend(timings);
        card.save()
    })
}

fn report<'a>(name: &str, cases: impl IntoIterator<Item = &'a Case>, constants: &Constants) {
    let Score { error, schedules, interleavings, candidates } =
        fit::score(cases, constants, f64::EPSILON);
    let [error, schedules, interleavings, candidates] =
        [error, schedules, interleavings, candidates].map(|mean| 100.0 * mean.get().exp_m1());
    println!("  {name:30} {error:5.1}% {schedules:31.1}% {interleavings:12.1}% {candidates:9.1}%");
}

fn open() -> Result<Device> {
    ensure_current_ptx()?;
    Ok(Device::open(DeviceChoice::Gpu(0))?)
}

/// What takes the timings of each case.
type Take<'a> = &'a mut dyn FnMut(&str, Vec<Timing>) -> Result<()>;

fn time(device: &Device, options: &Options, take: Take) -> Result<()> {
    if !options.batches.is_empty() {
        println!("{}", small_batches::COLUMNS);
    }
    time_in::<f32>(device, options, take)?;
    time_in::<f64>(device, options, take)
}

fn time_in<T: Real>(device: &Device, options: &Options, take: Take) -> Result<()> {
    let named = |case| anyhow::Ok((case, problem::named(String::as_str(case))?));
    let mut cases: Vec<(&String, (_, Format))> =
        options.cases.iter().map(named).collect::<Result<_>>()?;
    cases.retain(|(_, (_, precision))| *precision == T::FORMAT);
    let is_timed = !options.compile_only && !cases.is_empty();
    let stopwatch =
        is_timed.then(|| Stopwatch::<T>::new(device, options.mebibytes << 20)).transpose()?;
    let limits = device.limits().context("a GPU has limits")?;
    for (case, (problem, _)) in &cases {
        if options.batches.is_empty() {
            let timings =
                launches::survey(device, stopwatch.as_ref(), (case, problem), options.breadth)?;
            take(case, timings)?;
        } else {
            let lines = small_batches::survey(
                device,
                &limits,
                stopwatch.as_ref(),
                problem,
                &options.batches,
            )?;
            lines.iter().for_each(|line| println!("{case},{line}"));
        }
    }
    Ok(())
}
