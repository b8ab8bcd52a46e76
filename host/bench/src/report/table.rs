//! Prints the benchmark, a line for each case as it is measured.

use super::file::Report;
use super::row::Row;
use super::spreads::Spread;
use crate::peers::cufft::Setting;
use crate::timing::latency::Latency;
use ptxfft::Device;
use std::io::{Result, Write, stdout};

const NAME_WIDTH: usize = 24;

/// Two lines of title, a width, and the cell.
type Column = ([&'static str; 2], usize, fn(&Row) -> Option<String>);

const COLUMNS: [Column; 17] = [
    (["", "batch"], 8, |row| Some(row.batch.to_string())),
    (["time", "ms"], 7, |row| row.time_ms.map(milliseconds)),
    (["", "GB/s"], 6, |row| row.gb_per_s.map(|rate| format!("{rate:.0}"))),
    (["time in", "copies"], 8, |row| row.over_copy.map(ratio)),
    (["", "error"], 8, |row| row.error.map(error)),
    (["inverse", "ratio"], 9, |row| row.inverse_ratio.map(ratio)),
    (["inverse", "error"], 8, |row| row.inverse_error.map(error)),
    (["", "launches"], 9, |row| row.launches.map(|count| count.to_string())),
    (["", "scratch"], 8, |row| row.scratch_over_data.map(ratio)),
    (["plan", "ms"], 7, |row| {
        let mark = if row.plan_cached == Some(true) { "*" } else { "" };
        row.plan_ms.map(|ms| format!("{mark}{ms:.0}"))
    }),
    (["cuFFT", "ms"], 8, |row| {
        let mark = if row.cufft_setting == Some(Setting::PatientJit) { "+" } else { "" };
        row.cufft_ms.map(|ms| format!("{mark}{}", milliseconds(ms)))
    }),
    (["speed-", "up"], 7, |row| row.speedup_cufft.map(ratio)),
    (["textbook", "ms"], 10, |row| row.textbook_ms.map(milliseconds)),
    (["textbook", "error"], 9, |row| row.textbook_error.map(error)),
    (["rustfft ms", "1 core"], 12, |row| row.cpu_one_core_ms.map(milliseconds)),
    (["", "all"], 7, |row| row.cpu_all_cores_ms.map(milliseconds)),
    (["ms with", "transfers"], 11, |row| row.with_transfers_ms.map(milliseconds)),
];

pub fn heading(report: &Report, opened: &Device, bytes: usize) -> Result<()> {
    let mut out = stdout();
    writeln!(out, "device: {opened}")?;
    if let Some(seed) = report.seed {
        writeln!(out, "seed: {seed}")?;
    }
    match (report.gpu_timed, report.cufft()) {
        (true, Some(version)) => {
            writeln!(out, "peers: cuFFT {version}, and rustfft on {} threads", report.cpu_threads)
        }
        (true, None) => {
            writeln!(out, "peers: rustfft on {} threads. cuFFT was not found", report.cpu_threads)
        }
        (false, _) => writeln!(
            out,
            "No GPU is in use. The kernels are checked in the simulator on small batches, and rustfft is timed on {} threads.",
            report.cpu_threads
        ),
    }?;
    writeln!(
        out,
        "Times are for a batch of about {} MiB, unless a case names its own; one core's is scaled up from part of it.",
        bytes >> 20
    )?;
    if report.gpu_timed {
        writeln!(
            out,
            "A plan marked * came from the driver's cache. Transfers are from pageable memory."
        )?;
    }
    if report.cufft_patient_jit {
        writeln!(
            out,
            "cuFFT's time is the better of its two settings, and is marked + where that is PATIENT_JIT."
        )?;
    }
    writeln!(
        out,
        "The inverse's time is over the forward's, and scratch is over the data's size."
    )?;
    writeln!(out, "Errors are relative to rustfft or to direct sums, in f64.\n")?;
    line("", |(title, ..)| title[0].to_owned(), "")?;
    line("case", |(title, ..)| title[1].to_owned(), "")
}

pub fn row(row: &Row) -> Result<()> {
    let verdict = match &row.failure {
        Some(failure) => format!("  FAILED: {failure}"),
        None if row.right => String::new(),
        None => "  WRONG".into(),
    };
    line(&row.case, |(_, _, cell)| cell(row).unwrap_or("-".into()), &verdict)
}

fn line(name: &str, cell: impl Fn(&Column) -> String, end: &str) -> Result<()> {
    let cells: String =
        COLUMNS.iter().map(|column| format!(" {:>1$}", cell(column), column.1 - 1)).collect();
    writeln!(stdout(), "{name:NAME_WIDTH$}{cells}{end}")
}

/// Each pipeline of cuFFT that was timed. The peer has a `*`.
fn pipelines(rows: &[Row]) -> Result<()> {
    let mut out = stdout();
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

fn tiles(rows: &[Row]) -> Result<()> {
    let mut out = stdout();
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

fn latencies(rows: &[Row]) -> Result<()> {
    let mut out = stdout();
    let mut line = |case: &str, [a, b, c, d]: [String; 4]| {
        writeln!(out, "{case:NAME_WIDTH$} {a:>12} {b:>8} {c:>12} {d:>8}")
    };
    if rows.iter().any(|row| row.latency.is_some()) {
        writeln!(stdout(), "\n{:NAME_WIDTH$}  a call and wait, µs     a queued call, µs", "")?;
        line("case", ["ptxfft", "cuFFT", "ptxfft", "cuFFT"].map(String::from))?;
    }
    for row in rows.iter().filter(|row| row.latency.is_some()) {
        let [[call, queued], [peer_call, peer_queued]] =
            [row.latency, row.cufft_latency].map(|side| match side {
                Some(Latency { call_us, queued_us }) => {
                    [call_us, queued_us].map(|us| format!("{us:.2}"))
                }
                None => ["-"; 2].map(String::from),
            });
        line(&row.case, [call, peer_call, queued, peer_queued])?;
    }
    Ok(())
}

pub fn planning(spreads: &[Spread]) -> Result<()> {
    let mut out = stdout();
    if !spreads.is_empty() {
        writeln!(out, "\n{:20}    cases   median ms    worst ms", "time to plan")?;
    }
    for Spread { name, cases, median_ms, worst_ms, worst_case } in spreads {
        let [median, worst] = [*median_ms, *worst_ms].map(milliseconds);
        writeln!(out, "{name:20} {cases:8} {median:>11} {worst:>11}  {worst_case}")?;
    }
    Ok(())
}

pub fn summary(report: &Report) -> Result<()> {
    let mut out = stdout();
    pipelines(&report.cases)?;
    tiles(&report.cases)?;
    latencies(&report.cases)?;
    planning(&report.planning)?;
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

    let right = report.cases.iter().filter(|row| row.right).count();
    writeln!(out, "\nCases that are right: {right} of {}.", report.cases.len())?;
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
