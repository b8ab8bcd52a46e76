//! Draws each contender's throughput on each case.

use super::report::{Report, Row};
use crate::output::extension;
use anyhow::{Result, anyhow, bail};
use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::register_font;
use plotters::style::text_anchor::{HPos, Pos, VPos};
use std::io::Write;
use std::path::Path;

const FONT: &str = "sans-serif";
const WIDTH: u32 = 1000;
const ROW_HEIGHT: u32 = 18;
const HEADER_HEIGHT: u32 = 70;
const AXIS_HEIGHT: u32 = 50;
const LEGEND_SPACING: usize = 140;

/// A name, a colour from Okabe and Ito's palette, a radius, and a time in milliseconds.
type Series = (&'static str, RGBColor, u32, fn(&Row) -> Option<f64>);

const SERIES: [Series; 7] = [
    ("copy", RGBColor(190, 190, 190), 7, |row| {
        row.copy_ms.map(|ms| ms * row.bytes as f64 / row.copy_bytes as f64)
    }),
    ("cuFFT", RGBColor(0, 158, 115), 6, |row| row.cufft_ms),
    ("ptxfft", RGBColor(213, 94, 0), 4, |row| row.time_ms),
    ("textbook", RGBColor(230, 159, 0), 4, |row| row.textbook_ms),
    ("with transfers", RGBColor(204, 121, 167), 4, |row| row.with_transfers_ms),
    ("rustfft, all", RGBColor(0, 114, 178), 4, |row| row.cpu_all_cores_ms),
    ("rustfft, 1 core", RGBColor(40, 40, 40), 4, |row| row.cpu_one_core_ms),
];

#[derive(Clone, Copy)]
pub enum Format {
    Svg,
    Png,
}

impl Format {
    pub fn of(path: &Path) -> Result<Self> {
        match &extension(path)[..] {
            "svg" => Ok(Self::Svg),
            "png" => Ok(Self::Png),
            _ => bail!("cannot write {}: a plot is a .svg or a .png file", path.display()),
        }
    }
}

pub fn draw(report: &Report, format: Format, mut file: impl Write) -> Result<()> {
    register_font(FONT, FontStyle::Normal, dejavu::sans::regular())
        .map_err(|_| anyhow!("the built-in font is damaged"))?;
    let height = HEADER_HEIGHT + AXIS_HEIGHT + ROW_HEIGHT * (report.cases.len() as u32 + 1);
    match format {
        Format::Svg => {
            let mut text = String::new();
            chart(
                report,
                &SVGBackend::with_string(&mut text, (WIDTH, height)).into_drawing_area(),
            )?;
            Ok(file.write_all(text.as_bytes())?)
        }
        Format::Png => {
            let mut pixels = vec![0; 3 * (WIDTH * height) as usize];
            chart(
                report,
                &BitMapBackend::with_buffer(&mut pixels, (WIDTH, height)).into_drawing_area(),
            )?;
            let mut encoder = png::Encoder::new(file, WIDTH, height);
            encoder.set_color(png::ColorType::Rgb);
            let mut writer = encoder.write_header()?;
            writer.write_image_data(&pixels)?;
            Ok(writer.finish()?)
        }
    }
}

fn chart<B: DrawingBackend<ErrorType: 'static>>(
    report: &Report,
    page: &DrawingArea<B, Shift>,
) -> Result<()> {
    let rows = &report.cases;
    // The first case is at the top.
    let points = |time: fn(&Row) -> Option<f64>| {
        (0..)
            .zip(rows.iter().rev())
            .filter_map(move |(y, row)| Some((row.gb_per_s_at(time(row)?), y)))
    };
    let rates = || SERIES.iter().flat_map(|series| points(series.3)).map(|(rate, _)| rate);
    let rates = rates().fold(1.0, f64::min) / 1.3..rates().fold(1.0, f64::max) * 1.3;

    let ticks = (-2..6).flat_map(|power| [1.0, 2.0, 5.0].map(|digit| digit * 10f64.powi(power)));
    let ticks: Vec<f64> = ticks.filter(|tick| rates.contains(tick)).collect();

    page.fill(&WHITE)?;
    let title = if report.gpu_timed {
        &report.device[..]
    } else {
        "rustfft alone: no GPU time was measured"
    };
    page.draw(&Text::new(title, (20, 12), (FONT, 20)))?;
    let mut chart = ChartBuilder::on(page)
        .margin_top(HEADER_HEIGHT)
        .margin_right(20)
        .x_label_area_size(AXIS_HEIGHT)
        .y_label_area_size(190)
        .build_cartesian_2d(rates.log_scale().with_key_points(ticks), -1..rows.len() as i32)?;
    let name =
        |&y: &i32| rows.iter().rev().nth(y as usize).map_or(String::new(), |row| row.case.clone());
    chart
        .configure_mesh()
        .label_style((FONT, 14))
        .max_light_lines(0)
        .bold_line_style(BLACK.mix(0.12))
        .y_labels(rows.len() + 2)
        .y_label_formatter(&name)
        .x_label_formatter(&|rate| rate.to_string())
        .x_desc("GB/s of input plus output (further right is faster)")
        .draw()?;

    let measured = SERIES.iter().filter(|series| points(series.3).next().is_some());
    for (x, &(name, colour, radius, time)) in (30..).step_by(LEGEND_SPACING).zip(measured) {
        chart.draw_series(points(time).map(|point| Circle::new(point, radius, colour.filled())))?;
        page.draw(&Circle::new((x, 52), radius, colour.filled()))?;
        let style = TextStyle::from((FONT, 14)).pos(Pos::new(HPos::Left, VPos::Center));
        page.draw(&Text::new(name, (x + 12, 52), style))?;
    }
    Ok(page.present()?)
}
