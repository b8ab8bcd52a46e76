//! Draws each case's speed-up over cuFFT against its size, both on logarithmic axes.

use super::frame::{WIDTH, label, titled};
use crate::cases::{LATENCY, SMALL};
use crate::report::file::Report;
use crate::report::row::Row;
use pictures::page::{Anchor, Area, Colour, GRID, INK, Page};

const LEGEND_WIDTH: usize = 170;
const PLOT: Area = Area { left: 70, top: 45, width: WIDTH - 70 - LEGEND_WIDTH, height: 520 };
const RADIUS: f32 = 4.0;
/// Okabe and Ito's palette, with a grey and a brown in place of its yellow.
const COLOURS: [Colour; 9] = [
    [0, 114, 178],
    [213, 94, 0],
    [0, 158, 115],
    [40, 40, 40],
    [204, 121, 167],
    [86, 180, 233],
    [230, 159, 0],
    [150, 150, 150],
    [120, 70, 20],
];
/// The speed-ups that have a line, if they are in view.
const LEVELS: [f64; 17] =
    [0.1, 0.2, 0.3, 0.5, 0.7, 0.8, 0.9, 1.0, 1.2, 1.5, 2.0, 3.0, 4.0, 5.0, 7.0, 10.0, 20.0];

#[derive(Clone, Copy)]
enum Mark {
    Line,
    Tile,
    Image,
}

/// The batches that are right, with their speed-ups.
pub fn points(report: &Report) -> impl Iterator<Item = (&Row, f64)> {
    let rows =
        report.cases.iter().filter(|row| row.right && row.class != LATENCY && row.points > 0);
    rows.filter_map(|row| Some((row, row.speedup_cufft.filter(|&speedup| speedup > 0.0)?)))
}

pub fn page(report: &Report) -> Page {
    let suite = report.seed.map(|seed| format!(", random suite {seed}")).unwrap_or_default();
    let plans = if report.measured { ", measured plans" } else { "" };
    let title = format!("Speed-up over cuFFT on {}{suite}{plans}", report.device);
    let mut page = titled(&title, PLOT.bottom() + 55);

    let bits = |row: &Row| (row.points as f64).log2();
    let sizes = span(points(report).map(|(row, _)| bits(row)), 0.7);
    let gains = span(points(report).map(|(_, speedup)| speedup.log2()).chain([0.0]), 0.17);
    let share = |[low, high]: [f64; 2], value: f64| ((value - low) / (high - low)) as f32;
    let x = |bits| PLOT.left as f32 + PLOT.width as f32 * share(sizes, bits);
    let y = |speedup: f64| PLOT.bottom() as f32 - PLOT.height as f32 * share(gains, speedup.log2());

    let below = |pixels: f32| PLOT.bottom() as f32 + pixels;
    for bits in (0..=40).step_by(2).filter(|&bits| (sizes[0]..sizes[1]).contains(&bits.into())) {
        let name =
            format!("{}{}", 1 << (bits % 10), ["", " Ki", " Mi", " Gi", " Ti"][bits as usize / 10]);
        page.rectangle(Area { left: x(bits.into()) as usize, width: 1, ..PLOT }, GRID);
        page.text(label(&name), [x(bits.into()), below(13.0)], Anchor::Middle);
    }
    for level in LEVELS.into_iter().filter(|level| (gains[0]..gains[1]).contains(&level.log2())) {
        let colour = if level == 1.0 { INK } else { GRID };
        page.rectangle(Area { top: y(level) as usize, height: 1, ..PLOT }, colour);
        page.text(label(&level.to_string()), [PLOT.left as f32 - 8.0, y(level)], Anchor::Right);
    }
    page.text(
        label("Points of one item"),
        [(PLOT.left + PLOT.width / 2) as f32, below(37.0)],
        Anchor::Middle,
    );
    let meaning = label("cuFFT's time over ours (above 1, ptxfft is faster)");
    page.text(meaning, [20.0, (PLOT.top + PLOT.height / 2) as f32], Anchor::Upwards);
    page.frame(PLOT, 1);

    let mut families = Vec::new();
    for (row, speedup) in points(report) {
        let (family, shape) = row.case.rsplit_once(':').unwrap_or_default();
        let number = families.iter().position(|&known| known == family).unwrap_or(families.len());
        families.extend((number == families.len()).then_some(family));
        let mark = match shape.matches('x').count() {
            0 => Mark::Line,
            1 if row.points <= SMALL => Mark::Tile,
            _ => Mark::Image,
        };
        mark.draw(&mut page, [x(bits(row)), y(speedup)], COLOURS[number % COLOURS.len()]);
    }
    legend(&mut page, &families);
    page
}

/// The least and the greatest, with a margin.
fn span(values: impl Iterator<Item = f64>, margin: f64) -> [f64; 2] {
    values.fold([f64::MAX, f64::MIN], |[low, high], value| {
        [low.min(value - margin), high.max(value + margin)]
    })
}

fn legend(page: &mut Page, families: &[&str]) {
    let marks = [(Mark::Line, "line"), (Mark::Tile, "tile"), (Mark::Image, "image or volume")];
    let (left, mut top) = (PLOT.right() as f32 + 22.0, PLOT.top as f32 - 10.0);
    let mut next = |page: &mut Page, name: &str, gap: f32| {
        top += gap;
        page.text(label(name).within(LEGEND_WIDTH as f32 - 45.0), [left + 16.0, top], Anchor::Left);
        top
    };
    for (mark, name) in marks {
        let top = next(page, name, 20.0);
        mark.draw(page, [left, top], INK);
    }
    for (number, (family, &colour)) in families.iter().zip(COLOURS.iter().cycle()).enumerate() {
        let top = next(page, family, if number == 0 { 40.0 } else { 20.0 });
        page.line(&[[left - 5.0, top], [left + 5.0, top]], 6.0, colour);
    }
}

impl Mark {
    /// With a white rim, so that marks that overlap stay apart.
    fn draw(self, page: &mut Page, [x, y]: [f32; 2], colour: Colour) {
        for (radius, colour) in [(RADIUS + 0.7, [255; 3]), (RADIUS, colour)] {
            let corners: &[[f32; 2]] = match self {
                Self::Line => {
                    page.disc([x, y], radius, colour);
                    continue;
                }
                Self::Tile => &[[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]],
                Self::Image => &[[0.0, -1.5], [1.35, 0.85], [-1.35, 0.85]],
            };
            let corners: Vec<_> =
                corners.iter().map(|[a, b]| [x + a * radius, y + b * radius]).collect();
            page.polygon(&corners, colour, 1.0);
        }
    }
}
