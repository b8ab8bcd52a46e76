//! Turns LabVIEW's .lvm into a plain table, with tabs, decimal points and a column of times.
//!
//! The file has a header, and so may each of its segments. A header's lines begin with a tag, and rows with
//! an X value, which may be left empty. A last column may hold comments. Segments are joined if each begins
//! where the last one ends.

use super::clock::Clock;
use super::lines::{Line, Text};
use anyhow::{Result, bail, ensure};
use std::collections::HashMap;

const TIME: &str = "Time (s)";

#[derive(Default)]
struct Reader {
    ignore_times: bool,
    separator: Option<char>,
    /// The latest values of each tag that is of use, one for each channel.
    tags: HashMap<String, Vec<String>>,
    in_header: bool,
    in_special_block: bool,
    names: Vec<String>,
    /// The `X0` and the time of day of the first segment.
    origin: Option<(f64, f64)>,
    clock: Clock,
    /// The segment's `X0` and `Delta_X`, and its rows so far.
    start: f64,
    step: f64,
    rows: f64,
    /// What its X values lack, if each segment counts from its own start.
    offset: f64,
}

/// The lines of any other file pass as they are.
pub fn plain(lines: impl Text, ignore_times: bool) -> impl Text {
    let mut lines = lines.peekable();
    let is_marked = |line: &Line| line.text.starts_with("LabVIEW Measurement");
    let is_labview = matches!(lines.peek(), Some(Ok(line)) if is_marked(line));
    let mut reader = Reader { ignore_times, ..Reader::default() };
    let mut take = move |line: Line| match is_labview {
        true => Ok(reader.take(&line)?.map(|text| Line { text, ..line })),
        false => Ok(Some(line)),
    };
    lines.filter_map(move |line| line.and_then(&mut take).transpose())
}

impl Reader {
    fn take(&mut self, Line { text, number, .. }: &Line) -> Result<Option<String>> {
        self.separator = self.separator.or_else(|| text.strip_prefix("Separator")?.chars().next());
        let cells: Vec<_> = text.split(self.separator.unwrap_or('\t')).map(str::trim).collect();
        match cells[0] {
            "***Start_Special***" => self.in_special_block = true,
            "***End_Special***" => self.in_special_block = false,
            _ if self.in_special_block || text.trim_matches(['\t', ',', ';']).is_empty() => {}
            "***End_of_Header***" => {
                self.in_header = false;
                let is_first = self.names.is_empty() && self.axis() == TIME;
                return Ok(is_first.then(|| format!("# Delta_X = {}", self.tag("Delta_X", 0))));
            }
            "X_Value" => return self.begin_segment(&cells, *number),
            tag @ ("Samples" | "Date" | "Time" | "X_Dimension" | "X0" | "Delta_X") => {
                let values = cells[1..].iter().map(|value| value.replace(',', "."));
                self.tags.insert(tag.into(), values.collect());
            }
            tag if tag.starts_with(char::is_alphabetic) => self.in_header = true,
            _ if self.in_header || self.names.is_empty() => {
                bail!(
                    "line {number} has data within a header of LabVIEW's. Mend the lines above it"
                )
            }
            _ => return Ok(Some(self.row(&cells))),
        }
        Ok(None)
    }

    fn tag(&self, name: &str, channel: usize) -> &str {
        self.tags.get(name).and_then(|values| values.get(channel)).map_or("", String::as_str)
    }

    fn axis(&self) -> &str {
        Some(self.tag("X_Dimension", 0)).filter(|name| !["", "Time"].contains(name)).unwrap_or(TIME)
    }

    /// Returns the names of the columns, the first time.
    fn begin_segment(&mut self, cells: &[&str], line: u64) -> Result<Option<String>> {
        self.in_header = false;
        let names = cells.split(|&name| name == "Comment").next().unwrap_or(cells);
        let number = |tag, channel| self.tag(tag, channel).parse::<f64>().ok();
        let used = (0..names.len()).filter(|&channel| number("Samples", channel) != Some(0.0));
        let steps: Vec<_> = used.filter_map(|channel| number("Delta_X", channel)).collect();
        let has_own_times = names[1..].contains(&"X_Value");
        ensure!(
            has_own_times || self.ignore_times || steps.iter().all(|&step| step == steps[0]),
            "the channels in line {line} differ in Delta_X. Pick one with --column, and give its --rate"
        );
        let start = number("X0", 0).unwrap_or(0.0);
        let stamp = format!("{} {}", self.tag("Date", 0), self.tag("Time", 0));
        let time = self.clock.advance(&stamp).map_or(0.0, |(time, _)| time);
        let (first_start, first_time) = *self.origin.get_or_insert((start, time));
        self.offset = if start == first_start { time - first_time } else { 0.0 };
        (self.start, self.step, self.rows) = (start, *steps.first().unwrap_or(&f64::NAN), 0.0);
        let before =
            std::mem::replace(&mut self.names, names.iter().map(|&at| at.into()).collect());
        if !before.is_empty() && before != names {
            bail!(
                "line {line} names other channels than before. Save each segment in its own file"
            );
        }
        Ok(before.is_empty().then(|| names.join("\t").replace("X_Value", self.axis())))
    }

    fn row(&mut self, cells: &[&str]) -> String {
        let x = self.start + self.rows * self.step;
        let cells = Vec::from_iter(cells.iter().map(|cell| cell.replace(',', ".")));
        if self.rows == 0.0 && cells[0].parse().is_ok_and(|own: f64| own > x + self.step / 2.0) {
            self.offset = 0.0;
        }
        self.rows += 1.0;
        let timed =
            cells.into_iter().zip(&self.names).map(|(cell, name)| match cell.parse::<f64>() {
                _ if name != "X_Value" => cell,
                _ if cell.is_empty() => format!("{:.11e}", x + self.offset),
                Ok(own) if self.offset != 0.0 => format!("{:.11e}", own + self.offset),
                _ => cell,
            });
        timed.collect::<Vec<_>>().join("\t")
    }
}
