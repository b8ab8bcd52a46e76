//! Draws each contender's throughput on each case.

use super::frame::{WIDTH, label, titled};
use crate::report::file::Report;
use crate::report::row::Row;
use pictures::page::{Anchor, Area, Colour, GRID, Page};

const NAMES_WIDTH: usize = 190;
const ROW_HEIGHT: usize = 18;
const HEADER_HEIGHT: usize = 70;
const AXIS_HEIGHT: usize = 50;
const LEGEND_SPACING: usize = 140;

/// A name, a colour from Okabe and Ito's palette, a radius, and a time in milliseconds.
type Series = (&'static str, Colour, f32, fn(&Row) -> Option<f64>);

const SERIES: [Series; 7] = [
    ("copy", [190, 190, 190], 7.0, |row| {
        row.copy_ms.map(|ms| ms * row.bytes as f64 / row.copy_bytes as f64)
    }),
    ("cuFFT", [0, 158, 115], 6.0, |row| row.cufft_ms),
    ("ptxfft", [213, 94, 0], 4.0, |row| row.time_ms),
    ("textbook", [230, 159, 0], 4.0, |row| row.textbook_ms),
    ("with transfers", [204, 121, 167], 4.0, |row| row.with_transfers_ms),
    ("rustfft, all", [0, 114, 178], 4.0, |row| row.cpu_all_cores_ms),
    ("rustfft, 1 core", [40, 40, 40], 4.0, |row| row.cpu_one_core_ms),
];

pub fn page(report: &Report) -> Page {
    let rows = &report.cases;
    let plot = Area {
        left: NAMES_WIDTH,
        top: HEADER_HEIGHT,
        width: WIDTH - NAMES_WIDTH - 20,
        height: ROW_HEIGHT * (rows.len() + 1),
    };
    let title = if report.gpu_timed {
        &report.device[..]
    } else {
        "rustfft alone: no GPU time was measured"
    };
    let mut page = titled(title, plot.bottom() + AXIS_HEIGHT);

    // The first case is at the top.
    let lines = || (plot.top + ROW_HEIGHT..).step_by(ROW_HEIGHT).zip(rows);
    for (top, row) in lines() {
        page.rectangle(Area { top, height: 1, ..plot }, GRID);
        let name = label(&row.case).within(NAMES_WIDTH as f32 - 12.0);
        page.text(name, [plot.left as f32 - 8.0, top as f32], Anchor::Right);
    }

    let points = |time: fn(&Row) -> Option<f64>| {
        let points = lines().filter_map(move |(top, row)| Some((row.gb_per_s_at(time(row)?), top)));
        points.filter(|(rate, _)| rate.is_normal())
    };
    let rates = || SERIES.iter().flat_map(|series| points(series.3)).map(|(rate, _)| rate);
    let [least, most] = [f64::min, f64::max].map(|pick| rates().reduce(pick).unwrap_or(1.0));
    let rates = least / 1.3..most * 1.3;
    let x = |rate: f64| {
        plot.left as f32
            + plot.width as f32 * (rate / rates.start).log(rates.end / rates.start) as f32
    };
    let ticks = (-2..6).flat_map(|power| [1.0, 2.0, 5.0].map(|digit| digit * 10f64.powi(power)));
    let below = |pixels: f32| plot.bottom() as f32 + pixels;
    for tick in ticks.filter(|tick| rates.contains(tick)) {
        page.rectangle(Area { left: x(tick) as usize, width: 1, ..plot }, GRID);
        page.text(label(&tick.to_string()), [x(tick), below(13.0)], Anchor::Middle);
    }
    let meaning = label("GB/s of input plus output (further right is faster)");
    page.text(meaning, [(plot.left + plot.width / 2) as f32, below(35.0)], Anchor::Middle);
    page.frame(plot, 1);

    let measured = SERIES.iter().filter(|series| points(series.3).next().is_some());
    for (left, &(name, colour, radius, time)) in (30..).step_by(LEGEND_SPACING).zip(measured) {
        points(time).for_each(|(rate, top)| page.disc([x(rate), top as f32 + 0.5], radius, colour));
        page.disc([left as f32, 52.0], radius, colour);
        page.text(label(name), [left as f32 + 12.0, 52.0], Anchor::Left);
    }
    page
}
