//! Sums up the cases that were timed, by operation, precision and class.

use super::report::Row;
use serde::{Deserialize, Serialize};

/// Only cases that are right count.
#[derive(Deserialize, Serialize)]
pub struct Group {
    /// Such as "c2c:f32 prime" or "r2c:f32 all".
    pub name: String,
    pub cases: usize,
    /// Those that have a time for cuFFT.
    pub compared: usize,
    /// Geometric.
    pub mean_speedup_cufft: Option<f64>,
    pub lowest_speedup_cufft: Option<f64>,
    pub worst_inverse_ratio: Option<f64>,
    pub worst_inverse_case: Option<String>,
}

/// The classes of each operation and precision as they first appear, and then all of those together.
pub fn of(rows: &[Row]) -> Vec<Group> {
    let has_ratio = |row: &&Row| row.speedup_cufft.or(row.inverse_ratio).is_some();
    let rows: Vec<&Row> = rows.iter().filter(|row| row.right).filter(has_ratio).collect();
    let mut groups = Vec::new();
    for (family, rows) in split(&rows, |row| row.case.rsplit_once(':').unwrap_or_default().0) {
        // An operation that is a class of its own needs no second line.
        let classes = split(&rows, |row| &row.class).into_iter();
        for (class, rows) in classes.filter(|(class, _)| !family.starts_with(class)) {
            groups.push(Group::new(format!("{family} {class}"), &rows));
        }
        groups.push(Group::new(format!("{family} all"), &rows));
    }
    groups
}

fn split<'a>(rows: &[&'a Row], key: fn(&Row) -> &str) -> Vec<(&'a str, Vec<&'a Row>)> {
    let mut parts: Vec<(&str, Vec<&Row>)> = Vec::new();
    for &row in rows {
        match parts.iter_mut().find(|(known, _)| *known == key(row)) {
            Some((_, rows)) => rows.push(row),
            None => parts.push((key(row), vec![row])),
        }
    }
    parts
}

impl Group {
    fn new(name: String, rows: &[&Row]) -> Self {
        let speedups = || rows.iter().filter_map(|row| row.speedup_cufft);
        let compared = speedups().count();
        let log_sum = speedups().map(f64::ln).reduce(|sum, log| sum + log);
        let ratios = rows.iter().filter_map(|row| Some((row.inverse_ratio?, row.case.clone())));
        let (worst_inverse_ratio, worst_inverse_case) =
            ratios.max_by(|a, b| a.0.total_cmp(&b.0)).unzip();
        Self {
            name,
            cases: rows.len(),
            compared,
            mean_speedup_cufft: log_sum.map(|sum| (sum / compared as f64).exp()),
            lowest_speedup_cufft: speedups().reduce(f64::min),
            worst_inverse_ratio,
            worst_inverse_case,
        }
    }
}

#[test]
fn means_are_geometric_and_leave_out_wrong_cases() {
    let row = |name: &str, error, cufft_ms, inverse_ms| {
        let [error, time_ms, cufft_ms, inverse_ms] = [error, 1.0, cufft_ms, inverse_ms].map(Some);
        let blank = Row::new(&name.parse().unwrap(), 1).unwrap();
        Row { error, time_ms, cufft_ms, inverse_ms, ..blank }.finished()
    };
    let groups = of(&[
        row("61", 1e-7, 1.0, 1.5),
        row("r2c:64", 1e-7, 3.0, 1.0),
        row("64", 1e-7, 16.0, 0.5),
        row("127", 1e-7, 4.0, 1.0),
        row("251", 1.0, 100.0, 9.0),
    ]);
    let line = |group: &Group| {
        let (mean, worst) = (group.mean_speedup_cufft.unwrap(), group.worst_inverse_ratio.unwrap());
        format!("{} {} {mean:.3} {worst}", group.name, group.cases)
    };
    assert_eq!(
        groups.iter().map(line).collect::<Vec<_>>(),
        [
            "c2c:f32 prime 2 2.000 1.5",
            "c2c:f32 pow2 1 16.000 0.5",
            "c2c:f32 all 3 4.000 1.5",
            "r2c:f32 pow2 1 3.000 1",
            "r2c:f32 all 1 3.000 1",
        ]
    );
}
