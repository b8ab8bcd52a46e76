//! A table of text: a row of heads, and then numbers.
//!
//! A value is the shortest text that reads back the same. An axis has 14 significant digits, or more if its step
//! needs them.

use super::{Format, Heading, Out, extension, is_single};
use crate::Float;
use std::io::{self, Write};
use std::path::Path;

pub struct Text {
    separator: u8,
}

impl Text {
    pub fn new(path: &Path) -> Self {
        Self { separator: if extension(path) == "tsv" { b'\t' } else { b',' } }
    }
}

impl<T: Float> Format<T> for Text {
    fn head(&self, heading: &Heading, _rows: u64) -> io::Result<Vec<u8>> {
        let mut writer =
            csv::WriterBuilder::new().delimiter(self.separator).from_writer(Vec::new());
        let down = heading.down.iter().map(|axis| axis.name.clone());
        let suffixes: &[&str] = if heading.complex { &["_re", "_im"] } else { &[""] };
        let columns = (0..heading.columns()).flat_map(|column| {
            suffixes.iter().map(move |suffix| column_name(heading, column) + suffix)
        });
        writer.write_record(down.chain(columns).map(never_a_formula))?;
        writer.into_inner().map_err(|error| error.into_error())
    }

    fn rows(
        &mut self,
        heading: &Heading,
        first: u64,
        numbers: &[T],
        out: &mut Out,
    ) -> io::Result<()> {
        let row_len = heading.columns() * heading.parts();
        let mut digits = ryu::Buffer::new();
        for (index, row) in (first..).zip(numbers.chunks(row_len.max(1))) {
            if let Some(axis) = &heading.down {
                write!(out, "{}{}", axis.at(index), char::from(self.separator))?;
            }
            for (place, &number) in (1..).zip(row) {
                let wide: f64 = number.into();
                let text =
                    if is_single::<T>() { digits.format(wide as f32) } else { digits.format(wide) };
                out.write_all(text.as_bytes())?;
                out.write_all(&[if place == row_len { b'\n' } else { self.separator }])?;
            }
        }
        Ok(())
    }
}

fn column_name(heading: &Heading, column: usize) -> String {
    let Heading { name, names, across, .. } = heading;
    let own = names.get(column).filter(|own| names.len() == heading.columns() && !own.is_empty());
    match (own, across) {
        (Some(own), _) => own.clone(),
        // With `_re` after it, a negative number would be a formula.
        (None, Some(axis)) if heading.complex => format!("{name}_{}", axis.at(column as u64)),
        (None, Some(axis)) => axis.at(column as u64).to_string(),
        (None, None) if heading.columns() == 1 => name.clone(),
        (None, None) => format!("{name}_{column}"),
    }
}

/// A spreadsheet takes a cell that begins with an apostrophe as text.
fn never_a_formula(cell: String) -> String {
    let is_number = cell.parse().is_ok_and(f64::is_finite);
    let is_formula =
        cell.starts_with(['\t', '\r']) || cell.trim_start().starts_with(['=', '+', '-', '@']);
    if is_formula && !is_number { format!("'{cell}") } else { cell }
}
