//! `ptxfft bench`: checks each case against rustfft in f64, and times it beside its peers.

use crate::cases::GPU_MEBIBYTES;
use crate::message::tell;
use crate::options::Options;
use crate::report::{Report, compare, plot, table};
use crate::stale::ensure_current_ptx;
use crate::trials::{self, Session};
use anyhow::{Context, Result, bail, ensure};
use ptxfft::planner::Limits;
use ptxfft::{Device, DeviceChoice};
use signal_files::Output;
use std::io::stdout;

/// The size of a batch for rustfft where there is no GPU.
const CPU_MEBIBYTES: usize = 64;
/// Room for the noise, each contender's input and output, and the scratch of those that pad a prime.
const BATCHES_ON_THE_CARD: usize = 32;

/// Runs the benchmark, or draws or compares its reports.
pub fn run(options: &Options, choice: DeviceChoice) -> Result<()> {
    if let [a, b] = &options.compare[..] {
        return compare::run([a, b]);
    }
    if let Some((saved, picture)) = options.drawing() {
        let (format, picture) = (plot::kind_of(picture)?, Output::check(picture)?);
        let report =
            Report::read(saved).with_context(|| format!("cannot draw {}", saved.display()))?;
        return picture.write(|file| plot::draw(&report, format, file));
    }
    ensure!(
        !matches!(choice, DeviceChoice::Several(_)),
        "the benchmark times one card; run it on each, as with --device gpu:0 --json A.json, and then use --compare"
    );
    let format = options.plot.as_deref().map(plot::kind_of).transpose()?;
    let json = options.json.as_deref().map(Output::check).transpose()?;
    let picture = options.plot.as_deref().map(Output::check).transpose()?;
    if let (Some(json), Some(picture)) = (&json, &picture) {
        ensure!(!json.is_same_file(picture), "--json and --plot name the same file");
    }

    let opened = Device::open(choice)?;
    let device = if let Some(card) = opened.card() {
        ensure_current_ptx()?;
        // `auto` would give some runs with transfers to the CPU.
        Device::open(DeviceChoice::Gpu(card.index))?
    } else {
        if let Err(stale) = ensure_current_ptx() {
            tell(format_args!("warning: {stale}. This run uses no GPU, so it goes on"));
        }
        Device::open(DeviceChoice::Simulator)?
    };
    let limits = device.limits().unwrap_or(Limits::SM_90);
    let (mut cases, unsupported) = options.selection.cases(options.algorithm, &limits)?;
    if let Some(mebibytes) = options.memory_cap {
        return trials::capped(&device, &cases, mebibytes as usize);
    }
    // No plan is then timed as a look-up, and none holds memory after its case.
    device.set_cache_cap(0);
    let bytes = match (options.mebibytes, device.free_memory()?) {
        (Some(mebibytes), _) => usize::from(mebibytes) << 20,
        (None, Some(free)) => (GPU_MEBIBYTES << 20).min(free / BATCHES_ON_THE_CARD),
        (None, None) => CPU_MEBIBYTES << 20,
    };
    let session = Session { options, device: &device, limits, bytes, json: json.as_ref() };
    let mut report = Report::new(&device, options, unsupported);
    if options.plan_only {
        return trials::plan_only(&session, &cases, &mut report);
    }

    if let Some(path) = options.json.as_deref().filter(|path| options.resume && path.is_file()) {
        report.resume(path).with_context(|| format!("cannot resume {}", path.display()))?;
        cases.retain(|case| report.cases.iter().all(|row| row.case != case.to_string()));
    }
    table::heading(&mut stdout(), options.detail(), &report, &opened, bytes)?;
    trials::run(&session, &cases, &mut report)?;
    report.complete = true;
    if let Some(json) = json {
        report.write(&json)?;
    }
    table::summary(&mut stdout(), options.detail(), &report)?;
    if let Some((picture, format)) = picture.zip(format) {
        picture.write(|file| plot::draw(&report, format, file))?;
    }
    let mut wrong = report.cases.iter().filter(|row| !row.right);
    if let Some(first) = wrong.next() {
        let others = match wrong.count() {
            0 => String::new(),
            count => format!(" and {count} more"),
        };
        bail!("wrong or no results for {}{others}", first.case);
    }
    Ok(())
}
