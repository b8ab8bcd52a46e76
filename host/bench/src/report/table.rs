//! Prints the benchmark, a line for each case as it is measured.

use super::file::Report;
use super::row::Row;
use super::spreads::Spread;
use crate::message::wrapped;
use crate::options::Detail::{self, Brief, Wide};
use crate::peers::cufft::Setting;
use crate::timing::latency::Latency;
use ptxfft::Device;
use std::io::{Result, Write};

const NAME_WIDTH: usize = 24;

/// The least detail that shows it, two lines of title, a width, and the cell.
type Column = (Detail, [&'static str; 2], usize, fn(&Row) -> Option<String>);

const COLUMNS: [Column; 17] = [
    (Brief, ["", "batch"], 9, |row| Some(row.batch.to_string())),
    (Brief, ["time", "ms"], 7, |row| row.time_ms.map(milliseconds)),
    (Brief, ["", "GB/s"], 6, |row| row.gb_per_s.map(|rate| format!("{rate:.0}"))),
    (Wide, ["time in", "copies"], 8, |row| row.over_copy.map(ratio)),
    (Brief, ["", "error"], 9, |row| row.error.map(error)),
    (Wide, ["inverse", "ratio"], 9, |row| row.inverse_ratio.map(ratio)),
    (Wide, ["inverse", "error"], 8, |row| row.inverse_error.map(error)),
    (Wide, ["", "launches"], 9, |row| row.launches.map(|count| count.to_string())),
    (Wide, ["", "scratch"], 8, |row| row.scratch_over_data.map(ratio)),
    (Wide, ["plan", "ms"], 7, |row| {
        let mark = if row.plan_cached == Some(true) { "*" } else { "" };
        row.plan_ms.map(|ms| format!("{mark}{ms:.0}"))
    }),
    (Brief, ["cuFFT", "ms"], 8, |row| {
        let mark = if row.cufft_setting == Some(Setting::PatientJit) { "+" } else { "" };
        row.cufft_ms.map(|ms| format!("{mark}{}", milliseconds(ms)))
    }),
    (Brief, ["speed-", "up"], 7, |row| row.speedup_cufft.map(ratio)),
    (Wide, ["textbook", "ms"], 10, |row| row.textbook_ms.map(milliseconds)),
    (Wide, ["textbook", "error"], 9, |row| row.textbook_error.map(error)),
    (Brief, ["rustfft ms", "1 core"], 12, |row| row.cpu_one_core_ms.map(milliseconds)),
    (Brief, ["", "all"], 7, |row| row.cpu_all_cores_ms.map(milliseconds)),
    (Wide, ["ms with", "transfers"], 11, |row| row.with_transfers_ms.map(milliseconds)),
];

pub fn heading(
    out: &mut impl Write,
    detail: Detail,
    report: &Report,
    opened: &Device,
    bytes: usize,
) -> Result<()> {
    let (threads, mebibytes) = (report.cpu_threads, bytes >> 20);
    let mut say = |text: &str| writeln!(out, "{}", wrapped(text));
    say(&format!("device: {opened}"))?;
    if let Some(seed) = report.seed {
        say(&format!("seed: {seed}"))?;
    }
    say(&match (report.gpu_timed, report.cufft()) {
        (true, Some(version)) => {
            format!("peers: cuFFT {version}, and rustfft on {threads} threads")
        }
        (true, None) => format!("peers: rustfft on {threads} threads. cuFFT was not found"),
        (false, _) => format!(
            "No GPU is in use. The kernels are checked in the simulator, and rustfft is timed on {threads} threads."
        ),
    })?;
    say(&format!("Times are for a batch of about {mebibytes} MiB, unless a case names its own."))?;
    say("The time of one core is scaled up from part of the batch.")?;
    if report.cufft_patient_jit {
        say(
            "cuFFT's time is the better of its two settings, and is marked + where that is PATIENT_JIT.",
        )?;
    }
    say("Errors are relative to rustfft or to direct sums, in f64.")?;
    say(match detail {
        Brief => "--wide adds the inverse, the plan, the textbook FFT and the time with transfers.",
        Wide => "The inverse's time is over the forward's, and scratch is over the data's size.",
    })?;
    if detail == Wide && report.gpu_timed {
        say("A plan marked * came from the driver's cache. Transfers are from pageable memory.")?;
    }
    writeln!(out)?;
    line(out, detail, "", |(_, [upper, _], ..)| upper.to_string())?;
    line(out, detail, "case", |(_, [_, lower], ..)| lower.to_string())
}

/// A case's figures, and below them anything that is wrong with it.
pub fn row(out: &mut impl Write, detail: Detail, row: &Row) -> Result<()> {
    line(out, detail, &row.case, |(.., cell)| cell(row).unwrap_or("-".into()))?;
    let verdict = match &row.failure {
        Some(failure) => format!("  FAILED: {failure}"),
        None if row.right => return Ok(()),
        None => {
            let errors =
                row.excessive_errors().map(|(name, it)| format!("the {name} is {}, ", error(it)));
            format!("  WRONG: {}and the limit is {:e}", String::from_iter(errors), row.error_limit)
        }
    };
    writeln!(out, "{}", wrapped(&verdict))
}

fn line(
    out: &mut impl Write,
    detail: Detail,
    name: &str,
    cell: impl Fn(&Column) -> String,
) -> Result<()> {
    let shown = COLUMNS.iter().filter(|(least, ..)| *least <= detail);
    let cells = shown.map(|column @ (.., width, _)| format!(" {:>1$}", cell(column), width - 1));
    writeln!(out, "{name:NAME_WIDTH$}{}", String::from_iter(cells))
}

/// Each pipeline of cuFFT that was timed. The peer has a `*`.
fn pipelines(out: &mut impl Write, rows: &[Row]) -> Result<()> {
    if rows.iter().flat_map(|row| &row.pipelines).any(|peer| peer.bill.is_some()) {
        let (case, name) = ("case", "pipeline of cuFFT");
        let steps = "steps: cuFFT in ms, and kernels in copies of their own bytes";
        writeln!(out, "\n{case:NAME_WIDTH$}  {name:20} measured ms  charged ms  {steps}")?;
    }
    for (row, peer) in rows.iter().flat_map(|row| row.pipelines.iter().map(move |peer| (row, peer)))
    {
        let Some(bill) = &peer.bill else { continue };
        let mark = if row.cufft_ms == Some(bill.charged_ms) { '*' } else { ' ' };
        let [measured, charged] = [bill.measured_ms, bill.charged_ms].map(milliseconds);
        let steps = bill.steps.iter().map(|step| {
            format!("{} {}", step.name, step.copies.map_or_else(|| milliseconds(step.ms), ratio))
        });
        let (case, name, steps) = (&row.case, &peer.name, steps.collect::<Vec<_>>().join(", "));
        writeln!(out, "{case:NAME_WIDTH$} {mark}{name:20} {measured:>11} {charged:>11}  {steps}")?;
    }
    Ok(())
}

fn tiles(out: &mut impl Write, rows: &[Row]) -> Result<()> {
    if rows.iter().any(|row| row.speedup_one_tile.is_some()) {
        writeln!(out, "\n{:NAME_WIDTH$}  speed-up over rustfft on one core", "")?;
        writeln!(out, "{:NAME_WIDTH$}  batched   one tile a launch", "case")?;
    }
    for row in rows {
        if let Some((batched, alone)) = row.speedup_one_core.zip(row.speedup_one_tile) {
            writeln!(out, "{:NAME_WIDTH$} {batched:8.0} {alone:19.2}", row.case)?;
        }
    }
    Ok(())
}

fn latencies(out: &mut impl Write, rows: &[Row]) -> Result<()> {
    let line = |case: &str, pairs: [[String; 2]; 3]| {
        let pairs = pairs.map(|[ours, peer]| format!(" {ours:>8} {peer:>8}"));
        format!("{case:NAME_WIDTH$}{}", pairs.concat())
    };
    if rows.iter().any(|row| row.latency.is_some()) {
        writeln!(
            out,
            "\n{:NAME_WIDTH$} {:>17} {:>17} {:>17}",
            "µs", "a call and wait", "a queued call", "in a graph"
        )?;
        writeln!(
            out,
            "{}",
            line("case", [["ptxfft", "cuFFT"]; 3].map(|pair| pair.map(String::from)))
        )?;
    }
    let figures: [fn(Latency) -> Option<f64>; 3] =
        [|it| Some(it.call_us), |it| Some(it.queued_us), |it| it.graph_us];
    for row in rows.iter().filter(|row| row.latency.is_some()) {
        let pair = |figure| {
            [row.latency, row.cufft_latency]
                .map(|side| side.and_then(figure).map_or("-".into(), |us| format!("{us:.2}")))
        };
        writeln!(out, "{}", line(&row.case, figures.map(pair)))?;
    }
    Ok(())
}

pub fn planning(out: &mut impl Write, spreads: &[Spread]) -> Result<()> {
    if !spreads.is_empty() {
        writeln!(out, "\n{:20}    cases   median ms    worst ms", "time to plan")?;
    }
    for Spread { name, cases, median_ms, worst_ms, worst_case } in spreads {
        let [median, worst] = [*median_ms, *worst_ms].map(milliseconds);
        writeln!(out, "{name:20} {cases:8} {median:>11} {worst:>11}  {worst_case}")?;
    }
    Ok(())
}

pub fn summary(out: &mut impl Write, detail: Detail, report: &Report) -> Result<()> {
    if detail == Wide {
        pipelines(out, &report.cases)?;
        planning(out, &report.planning)?;
    }
    tiles(out, &report.cases)?;
    latencies(out, &report.cases)?;
    if !report.groups.is_empty() {
        writeln!(out, "\n{:32}speed-up over cuFFT", "")?;
        writeln!(out, "{:20} compared   geometric mean   lowest   worst inverse ratio", "group")?;
    }
    for group in &report.groups {
        let [mean, lowest, inverse] =
            [group.mean_speedup_cufft, group.lowest_speedup_cufft, group.worst_inverse_ratio]
                .map(|figure| figure.map_or("-".into(), ratio));
        let (name, cases) = (&group.name, format!("{}/{}", group.compared, group.cases));
        let worst = group.worst_inverse_case.as_deref().unwrap_or_default();
        writeln!(out, "{name:20} {cases:>8} {mean:>16} {lowest:>8} {inverse:>6} {worst}")?;
    }

    let (right, wrong): (Vec<_>, Vec<_>) = report.cases.iter().partition(|row| row.right);
    writeln!(out, "\nCases that are right: {} of {}.", right.len(), report.cases.len())?;
    if !wrong.is_empty() {
        let names = Vec::from_iter(wrong.iter().map(|row| &row.case[..])).join(", ");
        writeln!(out, "{}", wrapped(&format!("Wrong or failed: {names}")))?;
    }
    if !report.unsupported.is_empty() {
        writeln!(
            out,
            "{} more of the suite are not supported by these kernels on this device.",
            report.unsupported.len()
        )?;
    }
    let cpu_wins = |row: &&Row| {
        row.cpu_all_cores_ms.zip(row.with_transfers_ms).is_some_and(|(cpu, gpu)| cpu < gpu)
    };
    match (report.gpu_timed, report.cases.iter().filter(cpu_wins).count()) {
        (false, _) => writeln!(out, "No GPU time was measured."),
        (true, 0) => Ok(()),
        (true, count) => writeln!(
            out,
            "For data that starts and ends on the host, the CPU is faster in {count} of them."
        ),
    }
}

/// Three significant digits.
pub fn milliseconds(ms: f64) -> String {
    format!("{ms:.*}", (2.0 - ms.log10().floor()).clamp(0.0, 4.0) as usize)
}

fn error(error: f64) -> String {
    if error == 0.0 { "exact".into() } else { format!("{error:.1e}") }
}

pub fn ratio(ratio: f64) -> String {
    format!("{ratio:.2}")
}

#[test]
fn every_line_of_a_brief_report_of_any_suite_fits_100_columns() {
    use crate::cases::Suite;
    use crate::options::Options;
    use clap::{Args, FromArgMatches};
    use ptxfft::DeviceChoice;

    // Each figure fills its column.
    let measured = |blank: Row| Row {
        time_ms: Some(0.0123),
        error: Some(1.2e-16),
        inverse_ms: Some(1.23),
        cufft_ms: Some(123.0),
        cufft_setting: Some(Setting::PatientJit),
        cpu_one_core_ms: Some(1234567.0),
        cpu_all_cores_ms: Some(123456.0),
        with_transfers_ms: Some(1234567.0),
        one_tile_ms: Some(0.01),
        cpu_one_tile_ms: Some(1234.0),
        latency: Some(Latency { call_us: 12345.0, queued_us: 12345.0, graph_us: Some(12345.0) }),
        ..blank
    };
    let matches = Options::augment_args(clap::Command::new("bench")).get_matches_from(["bench"]);
    let options = Options::from_arg_matches(&matches).unwrap();
    let (device, bytes) = (Device::open(DeviceChoice::Cpu).unwrap(), 512 << 20);
    for (suite, gpu_timed) in
        [(Suite::Quick, false), (Suite::Quick, true), (Suite::Full, true), (Suite::Random, true)]
    {
        let cufft_version = Some("12.0.0".into());
        let blank = Report::new(&device, &options, vec!["c2c:f32:8".into()]);
        let mut report = Report { gpu_timed, cufft_version, cufft_patient_jit: true, ..blank };
        let mut out = Vec::new();
        heading(&mut out, options.detail(), &report, &device, bytes).unwrap();
        for case in suite.cases(1) {
            let right = || measured(Row::new(&case, case.batch_in(bytes)).unwrap());
            let wrong = Row { inverse_error: Some(1.0), textbook_error: Some(f64::NAN), ..right() };
            let failed =
                Row { failure: Some("the card has too little memory; ".repeat(9)), ..right() };
            for each in [right(), wrong, failed] {
                let each = each.finished();
                row(&mut out, options.detail(), &each).unwrap();
                report.add(each);
            }
        }
        summary(&mut out, options.detail(), &report).unwrap();

        let text = String::from_utf8(out).unwrap();
        assert_eq!(text.lines().find(|line| line.chars().count() > 100), None);
        let wrong = "WRONG: the inverse's error is 1.0e0, the textbook's error is NaN, and the limit is 3e-7";
        for part in [
            wrong,
            "FAILED: the card",
            "Wrong or failed: c2c",
            "one tile a launch",
            "a queued call",
            "geometric mean",
        ] {
            assert!(text.contains(part), "{part}: {text}");
        }
    }
}
