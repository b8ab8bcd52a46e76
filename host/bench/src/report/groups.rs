//! Sums up the cases that were timed, by operation, precision and class.

use super::row::Row;
use crate::cases::LATENCY;
use serde::{Deserialize, Serialize};

/// A class of one operation and precision, or all of its classes. Only cases that are right count. The group "all",
/// which only the random suite has, is of every case that does not name its batch.
#[derive(Deserialize, Serialize)]
pub struct Group {
    /// Such as "c2c:f32 prime", "r2c:f32 all" or "all".
    pub name: String,
    /// How many it has.
    pub cases: usize,
    /// Those that have a time for cuFFT.
    pub compared: usize,
    /// The geometric mean of their speed-ups over cuFFT.
    pub mean_speedup_cufft: Option<f64>,
    /// The lowest of those.
    pub lowest_speedup_cufft: Option<f64>,
    /// The greatest of their `inverse_ratio`.
    pub worst_inverse_ratio: Option<f64>,
    /// The case that has it.
    pub worst_inverse_case: Option<String>,
}

/// With `overall`, the last group is of every operation.
pub fn of(rows: &[Row], overall: bool) -> Vec<Group> {
    let has_ratio = |row: &&Row| row.speedup_cufft.or(row.inverse_ratio).is_some();
    let rows: Vec<&Row> = rows.iter().filter(|row| row.right).filter(has_ratio).collect();
    let batches: Vec<_> = rows.iter().copied().filter(|row| row.class != LATENCY).collect();
    let all = (overall && !batches.is_empty()).then(|| ("all".to_owned(), batches));
    let groups = partition(&rows, |row| row).into_iter().chain(all);
    groups.map(|(name, rows)| Group::new(name, &rows)).collect()
}

/// The classes of each operation and precision as they first appear, and then all of those together.
/// Latency is another kind of figure, so it is only in its own group.
pub fn partition<'a, C>(cases: &[&'a C], row: fn(&'a C) -> &'a Row) -> Vec<(String, Vec<&'a C>)> {
    let mut groups = Vec::new();
    let family = |case| row(case).case.rsplit_once(':').unwrap_or_default().0;
    for (family, mut cases) in split(cases, family) {
        // An operation that is a class of its own needs no second line.
        let classes = split(&cases, |case| &row(case).class).into_iter();
        for (class, cases) in classes.filter(|(class, _)| !family.starts_with(class)) {
            groups.push((format!("{family} {class}"), cases));
        }
        cases.retain(|case| row(case).class != LATENCY);
        groups.extend((!cases.is_empty()).then(|| (format!("{family} all"), cases)));
    }
    groups
}

fn split<'a, C>(cases: &[&'a C], key: impl Fn(&'a C) -> &'a str) -> Vec<(&'a str, Vec<&'a C>)> {
    let mut parts: Vec<(&str, Vec<&C>)> = Vec::new();
    for &case in cases {
        match parts.iter_mut().find(|(known, _)| *known == key(case)) {
            Some((_, cases)) => cases.push(case),
            None => parts.push((key(case), vec![case])),
        }
    }
    parts
}

pub fn geometric_mean(figures: impl Iterator<Item = f64>) -> Option<f64> {
    let (count, log_sum) = figures.fold((0.0, 0.0), |(count, sum), x| (count + 1.0, sum + x.ln()));
    (count > 0.0).then(|| f64::exp(log_sum / count))
}

impl Group {
    fn new(name: String, rows: &[&Row]) -> Self {
        let speedups = || rows.iter().filter_map(|row| row.speedup_cufft);
        let ratios = rows.iter().filter_map(|row| Some((row.inverse_ratio?, row.case.clone())));
        let (worst_inverse_ratio, worst_inverse_case) =
            ratios.max_by(|a, b| a.0.total_cmp(&b.0)).unzip();
        Self {
            name,
            cases: rows.len(),
            compared: speedups().count(),
            mean_speedup_cufft: geometric_mean(speedups()),
            lowest_speedup_cufft: speedups().reduce(f64::min),
            worst_inverse_ratio,
            worst_inverse_case,
        }
    }
}

#[test]
fn means_are_geometric_and_leave_out_wrong_cases_and_latency() {
    let row = |name: &str, error, cufft_ms, inverse_ms| {
        let [error, time_ms, cufft_ms, inverse_ms] = [error, 1.0, cufft_ms, inverse_ms].map(Some);
        let blank = Row::new(&name.parse().unwrap(), 1).unwrap();
        Row { error, time_ms, cufft_ms, inverse_ms, ..blank }.finished()
    };
    let groups = of(
        &[
            row("61", 1e-7, 1.0, 1.5),
            row("r2c:64", 1e-7, 3.0, 1.0),
            row("64", 1e-7, 16.0, 0.5),
            row("127", 1e-7, 4.0, 1.0),
            row("251", 1.0, 100.0, 9.0),
            row("64@1", 1e-7, 7.0, 2.0),
            row("f64:64@1", 1e-16, 5.0, 2.0),
        ],
        true,
    );
    let line = |group: &Group| {
        let (mean, worst) = (group.mean_speedup_cufft.unwrap(), group.worst_inverse_ratio.unwrap());
        format!("{} {} {mean:.3} {worst}", group.name, group.cases)
    };
    assert_eq!(
        groups.iter().map(line).collect::<Vec<_>>(),
        [
            "c2c:f32 prime 2 2.000 1.5",
            "c2c:f32 pow2 1 16.000 0.5",
            "c2c:f32 latency 1 7.000 2",
            "c2c:f32 all 3 4.000 1.5",
            "r2c:f32 pow2 1 3.000 1",
            "r2c:f32 all 1 3.000 1",
            "c2c:f64 latency 1 5.000 2",
            "all 4 3.722 1.5",
        ]
    );
}
