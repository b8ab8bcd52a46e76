//! Sums up the times to plan.

use super::row::Row;
use serde::{Deserialize, Serialize};

/// One of the times to plan, over the cases that have it.
#[derive(Deserialize, Serialize)]
pub struct Spread {
    pub name: String,
    pub cases: usize,
    pub median_ms: f64,
    pub worst_ms: f64,
    pub worst_case: String,
}

type Figure = (&'static str, fn(&Row) -> Option<f64>);

const FIGURES: [Figure; 6] = [
    ("new", |row| row.plan_ms.filter(|_| row.plan_cached == Some(false))),
    ("seen by the driver", |row| row.plan_again_ms),
    ("search", |row| row.plan_search_ms),
    ("fuser", |row| row.plan_fuser_ms),
    ("tables", |row| row.plan_tables_ms),
    ("measured", |row| row.plan_measured_ms),
];

pub fn of(rows: &[Row]) -> Vec<Spread> {
    let spread = |(name, time): Figure| {
        let mut times: Vec<_> =
            rows.iter().filter_map(|row| Some((time(row)?, &row.case))).collect();
        times.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (cases, &(worst_ms, worst_case)) = (times.len(), times.last()?);
        let median_ms = times[(cases - 1) / 2].0.midpoint(times[cases / 2].0);
        Some(Spread {
            name: name.into(),
            cases,
            median_ms,
            worst_ms,
            worst_case: worst_case.clone(),
        })
    };
    FIGURES.into_iter().filter_map(spread).collect()
}

#[test]
fn only_plans_that_the_driver_compiled_count_as_new() {
    let row = |case: &str, ms, plan_cached| Row {
        case: case.into(),
        plan_ms: Some(ms),
        plan_cached,
        ..Row::default()
    };
    let rows = [
        row("a", 300.0, Some(false)),
        row("b", 2.0, Some(true)),
        row("c", 100.0, Some(false)),
        row("d", 3.0, None),
    ];
    let [new] = &of(&rows)[..] else { panic!("only one figure was measured") };
    assert_eq!(
        (new.cases, new.median_ms, new.worst_ms, &new.worst_case[..]),
        (2, 200.0, 300.0, "a")
    );
}
