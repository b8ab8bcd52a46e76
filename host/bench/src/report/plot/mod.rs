//! Draws a report.

mod frame;
mod speedup;
mod throughput;

use super::file::Report;
use anyhow::{Context, Result};
use pictures::PictureKind;
use std::io::Write;
use std::path::Path;

/// With more speed-ups than this, a line for each case is too much to take in.
const MOST_LINES: usize = 32;

pub fn kind_of(path: &Path) -> Result<PictureKind> {
    PictureKind::of(path).with_context(|| {
        format!("cannot write {}: a plot is a .svg or a .png file", path.display())
    })
}

pub fn draw(report: &Report, kind: PictureKind, file: impl Write) -> Result<()> {
    let is_long = speedup::points(report).count() > MOST_LINES;
    if is_long { speedup::page(report) } else { throughput::page(report) }.write(kind, file)
}
