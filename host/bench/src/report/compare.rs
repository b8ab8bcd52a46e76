//! `ptxfft bench --compare`: sets two reports side by side.

use super::file::Report;
use super::groups::{geometric_mean, partition};
use super::row::Row;
use super::table::{milliseconds, ratio};
use anyhow::{Context, Result};
use std::collections::{HashMap, HashSet};
use std::io::{Write, stdout};
use std::path::Path;

/// Times are not in proportion over a wider range of batches: an eighth of the default batch is
/// about the size of a large card's L2.
const MOST_BATCH_RATIO: f64 = 8.0;
/// A longer cell does not widen its column.
const WIDEST: usize = 72;
const LABELS: [&str; 2] = ["A", "B"];

/// A case that is right in both reports.
struct Pair<'a> {
    rows: [&'a Row; 2],
    ms: [Option<f64>; 2],
}

pub fn run(paths: [&Path; 2]) -> Result<()> {
    let [a, b] = paths.map(|path| {
        Report::read(path).with_context(|| format!("cannot compare {}", path.display()))
    });
    let reports = [&a?, &b?];
    let on_cpu = reports.iter().all(|report| !report.gpu_timed);
    let time = |row: &Row| positive(if on_cpu { row.cpu_all_cores_ms } else { row.time_ms });

    let cases = reports.map(distinct_cases);
    let by_name = cases
        .each_ref()
        .map(|rows| HashMap::<_, _>::from_iter(rows.iter().map(|&row| (&row.case[..], row))));
    let common = cases[0].iter().filter_map(|&a| Some([a, *by_name[1].get(&a.case[..])?]));
    let right = common.filter(|rows| rows.iter().all(|row| row.right));
    let pairs = Vec::from_iter(right.map(|rows| Pair { rows, ms: rows.map(time) }));

    let mut lines = setups(paths, reports);
    lines.push(String::new());
    if pairs.is_empty() {
        lines.push("No case is right in both reports.".into());
    } else {
        lines.push(timing(reports).into());
        lines.extend(case_table(&pairs));
        lines.extend(group_table(&pairs));
    }
    for side in 0..2 {
        let (label, other) = (LABELS[side], &by_name[1 - side]);
        let only = cases[side].iter().filter(|row| !other.contains_key(&row.case[..]));
        lines.extend(listing(&format!("Only in {label}"), only.map(|row| row.case.clone())));
        let wrong = cases[side].iter().filter(|row| !row.right).map(|row| match &row.failure {
            Some(failure) => format!("{} (failed: {failure})", row.case),
            None => row.case.clone(),
        });
        lines.extend(listing(&format!("Wrong in {label}, and so not compared"), wrong));
    }
    Ok(lines.iter().try_for_each(|line| writeln!(stdout(), "{}", printable(line)))?)
}

/// A case that was run twice counts once, and is wrong if either run was.
fn distinct_cases(report: &Report) -> Vec<&Row> {
    let (right, wrong) = report.cases.iter().partition::<Vec<_>, _>(|row| row.right);
    let mut seen = HashSet::new();
    wrong.into_iter().chain(right).filter(|row| seen.insert(&row.case)).collect()
}

impl Pair<'_> {
    /// How many times A's batch B's is. Bytes tell, since a long signal is a batch of 1 at any length.
    fn batch_ratio(&self) -> f64 {
        self.rows[1].bytes as f64 / self.rows[0].bytes as f64
    }

    fn batches_are_alike(&self) -> bool {
        (MOST_BATCH_RATIO.recip()..=MOST_BATCH_RATIO).contains(&self.batch_ratio())
    }

    /// A's time over B's, for the same amount of data.
    fn ratio(&self) -> Option<f64> {
        self.batches_are_alike().then_some(self.ms[0]? / self.ms[1]? * self.batch_ratio())
    }

    fn speedups(&self) -> [Option<f64>; 2] {
        self.rows.map(|row| positive(row.speedup_cufft))
    }
}

fn setups(paths: [&Path; 2], reports: [&Report; 2]) -> Vec<String> {
    let column = |side: usize| {
        let (report, machine) = (reports[side], reports[side].machine.as_ref());
        let known = |text: Option<&String>| text.map_or("unknown", |text| text).to_owned();
        let on_card = |text: String| if report.gpu_timed { text } else { "none".into() };
        [
            format!("{}: {}", LABELS[side], paths[side].display()),
            format!("{}, {} threads", known(machine.map(|it| &it.processor)), report.cpu_threads),
            known(machine.map(|it| &it.system)),
            on_card(report.device.clone()),
            on_card(known(machine.and_then(|it| it.driver.as_ref()))),
            report.cufft().unwrap_or("none".into()),
            report.algorithm.clone(),
            if report.complete { "complete" } else { "stopped early" }.into(),
        ]
    };
    let titles = ["", "machine", "system", "card", "driver", "cuFFT", "kernels", "run"];
    let rows = titles.into_iter().zip(column(0)).zip(column(1));
    aligned(rows.map(|((title, a), b)| [title.into(), a, b]).collect(), 3)
}

fn timing(reports: [&Report; 2]) -> &'static str {
    match reports.map(|report| report.gpu_timed) {
        [true, true] => {
            "A/B is A's time over B's for the same amount of data: above 1, B is faster."
        }
        [false, false] => {
            "Neither report timed a GPU, so the times are rustfft's on all cores. Where A/B is above 1, B is faster."
        }
        [false, true] => "A timed no GPU, so there are no ratios.",
        [true, false] => "B timed no GPU, so there are no ratios.",
    }
}

fn case_table(pairs: &[Pair]) -> Vec<String> {
    let titles = ["case", "A MiB", "B MiB", "A ms", "B ms", "A/B", "A over cuFFT", "B over cuFFT"];
    let mut table = vec![titles.map(String::from)];
    for pair in pairs {
        let [a_size, b_size] = pair.rows.map(|row| format!("{:.0}", row.bytes as f64 / 1048576.0));
        let [a_ms, b_ms] = pair.ms.map(|ms| ms.map_or("-".into(), milliseconds));
        let [a_gain, b_gain] = pair.speedups().map(figure);
        let (case, ratio) = (pair.rows[0].case.clone(), figure(pair.ratio()));
        table.push([case, a_size, b_size, a_ms, b_ms, ratio, a_gain, b_gain]);
    }
    let mut lines = vec!["MiB are those that a batch reads and writes.".into(), String::new()];
    lines.extend(aligned(table, 1));
    if pairs.iter().any(|pair| pair.batch_ratio() != 1.0) {
        lines.push(String::new());
        lines.push(
            "The batches differ. Each time is for its own batch, and A/B allows for that.".into(),
        );
    }
    if !pairs.iter().all(Pair::batches_are_alike) {
        lines.push(format!(
            "Batches over {MOST_BATCH_RATIO} times apart have no ratio and are in no mean; run both with the same --mebibytes."
        ));
    }
    lines
}

/// The two means over cuFFT are of the same cases: those that have it in both reports.
fn group_table(pairs: &[Pair]) -> Vec<String> {
    let titles = ["geometric mean", "cases", "A/B", "with cuFFT", "A over cuFFT", "B over cuFFT"];
    let mut table = vec![titles.map(String::from)];
    let compared = Vec::from_iter(pairs.iter().filter(|pair| pair.ratio().is_some()));
    for (name, pairs) in partition(&compared, |pair| pair.rows[0]) {
        let mean = geometric_mean(pairs.iter().filter_map(|pair| pair.ratio()));
        let speedups = pairs.iter().map(|pair| pair.speedups());
        let both = Vec::from_iter(speedups.filter_map(|[a, b]| Some([a?, b?])));
        let [a, b] = [0, 1].map(|side| figure(geometric_mean(both.iter().map(|it| it[side]))));
        table.push([name, pairs.len().to_string(), figure(mean), both.len().to_string(), a, b]);
    }
    if compared.is_empty() { Vec::new() } else { [vec![String::new()], aligned(table, 1)].concat() }
}

fn listing(title: &str, cases: impl Iterator<Item = String>) -> Vec<String> {
    let cases = Vec::from_iter(cases).join(", ");
    if cases.is_empty() { Vec::new() } else { vec![String::new(), format!("{title}: {cases}")] }
}

/// The first `text_columns` are flush left, and the figures after them flush right.
fn aligned<const N: usize>(table: Vec<[String; N]>, text_columns: usize) -> Vec<String> {
    let len = |cell: &String| cell.chars().count();
    let widths: [_; N] =
        std::array::from_fn(|at| table.iter().map(|row| len(&row[at])).fold(0, usize::max));
    let line = |row: &[String; N]| {
        let cells = row.iter().enumerate().map(|(at, cell)| {
            let gap = " ".repeat(widths[at].min(WIDEST).saturating_sub(len(cell)));
            if at < text_columns { format!("{cell}{gap}") } else { format!("{gap}{cell}") }
        });
        Vec::from_iter(cells).join("  ").trim_end().to_owned()
    };
    table.iter().map(line).collect()
}

fn figure(figure: Option<f64>) -> String {
    figure.map_or("-".into(), ratio)
}

fn positive(figure: Option<f64>) -> Option<f64> {
    figure.filter(|&figure| figure > 0.0)
}

/// A report may come from anywhere, and must not steer the terminal.
fn printable(line: &str) -> String {
    let shown = |letter: char| match letter {
        ' '..='~' => letter.to_string(),
        _ => letter.escape_debug().to_string(),
    };
    line.chars().map(shown).collect()
}
