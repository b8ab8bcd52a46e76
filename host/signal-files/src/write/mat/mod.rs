//! MATLAB's .mat, version 5, without compression.
//!
//! A variable is stored by columns, with all real parts before the imaginary ones. So the rows wait in
//! a scratch file until the last has come, and the disk needs room for the result twice.
//!
//! A 1-D result is a column.

mod reorder;

use super::{Axis, Format, Heading, Out, Output, is_single};
use crate::Float;
use std::fs::File;
use std::io::{self, BufWriter, Seek, SeekFrom, Write};

/// MATLAB reads no larger variable from this version, and no longer axis.
const MOST_BYTES: u64 = i32::MAX as u64;
const LONGEST_NAME: usize = 63;
const KEYWORDS: &str = "break case catch classdef continue else elseif end for function global if \
    otherwise parfor persistent return spmd switch try while";

const TYPE_INT8: u32 = 1;
const TYPE_INT32: u32 = 5;
const TYPE_UINT32: u32 = 6;
const TYPE_SINGLE: u32 = 7;
const TYPE_DOUBLE: u32 = 9;
const TYPE_MATRIX: u32 = 14;
const CLASS_DOUBLE: u32 = 6;
const CLASS_SINGLE: u32 = 7;
const FLAG_COMPLEX: u32 = 1 << 11;
/// The size of an element's tag, and the multiple that its data is padded to.
const WORD: u64 = 8;

pub struct Mat {
    scratch: BufWriter<File>,
    /// The most that the result and its axis can have.
    most_rows: u64,
}

impl Mat {
    pub fn new<T: Float>(heading: &Heading, output: &Output) -> io::Result<Self> {
        let fits = |rows| {
            let mut all = beside(heading, rows).into_iter().map(|(variable, _)| variable);
            result::<T>(heading, rows).fits() && all.all(|variable| variable.fits())
        };
        if !fits(heading.rows.unwrap_or(0)) {
            return Err(too_large());
        }
        let with_bit =
            |rows: u64, bit: u32| if fits(rows | 1 << bit) { rows | 1 << bit } else { rows };
        let most_rows = (0..u32::BITS).rev().fold(0, with_bit);
        Ok(Self { scratch: BufWriter::new(output.scratch()?), most_rows })
    }
}

fn too_large() -> io::Error {
    io::Error::other(
        "a variable of a .mat file holds less than 2 GiB, and the result needs more; write .npy",
    )
}

impl<T: Float> Format<T> for Mat {
    fn seeks(&self, _known: bool) -> bool {
        true
    }

    /// Text, no subsystem, the version, and the mark of the byte order.
    fn head(&self, _heading: &Heading, _rows: u64) -> io::Result<Vec<u8>> {
        let text = format!("{:116}", "MATLAB 5.0 MAT-file, written by ptxfft");
        Ok([text.as_bytes(), &[0; 8], b"\x00\x01IM"].concat())
    }

    fn rows(
        &mut self,
        heading: &Heading,
        first: u64,
        numbers: &[T],
        _: &mut Out,
    ) -> io::Result<()> {
        let rows = numbers.len() / (heading.columns() * heading.parts()).max(1);
        if first + rows as u64 > self.most_rows {
            return Err(too_large());
        }
        self.scratch.write_all(bytemuck::cast_slice(numbers))
    }

    fn tail(&mut self, heading: &Heading, rows: u64, out: &mut Out) -> io::Result<()> {
        self.scratch.flush()?;
        let variable = result::<T>(heading, rows);
        let mut planes = Vec::new();
        variable.write(out, |out| {
            planes.push(out.stream_position()?);
            out.seek_relative(variable.plane_bytes() as i64)
        })?;
        let end = out.stream_position()?;
        // The rows of a transposed result are its columns, and need no new order.
        let shape = if heading.transposed { vec![variable.len()] } else { heading.shape(rows) };
        reorder::by_columns::<T>(self.scratch.get_mut(), &shape, out, &planes)?;
        out.seek(SeekFrom::Start(end))?;

        for (variable, axis) in beside(heading, rows) {
            variable.write(out, |out| {
                (0..variable.len()).try_for_each(|at| out.write_all(&axis.at(at).to_le_bytes()))
            })?;
        }
        Ok(())
    }
}

fn result<T: Float>(heading: &Heading, rows: u64) -> Variable {
    let mut name = valid_name(&heading.name);
    if beside(heading, 0).iter().any(|(other, _)| other.name == name) {
        name = valid_name(&format!("x_{name}"));
    }
    let mut shape = heading.shape(rows);
    shape.resize(shape.len().max(2), 1);
    Variable { name, shape, single: is_single::<T>(), complex: heading.complex }
}

/// The axes, each of which lies along the result as it does, and then the scalars.
fn beside(heading: &Heading, rows: u64) -> Vec<(Variable, Axis)> {
    let vectors = [(&heading.down, [rows, 1]), (&heading.across, [1, heading.columns() as u64])];
    let vectors = vectors.into_iter().filter_map(|(axis, mut shape)| {
        if heading.transposed && !heading.row_shape.is_empty() {
            shape.reverse();
        }
        Some((axis.clone()?, shape))
    });
    let scalars = [("rate", heading.rate()), ("center", heading.center())];
    let scalars = scalars
        .into_iter()
        .filter_map(|(name, value)| Some((Axis::even(name, value?, 0.0), [1, 1])));
    let doubles = |(axis, shape): (Axis, [u64; 2])| {
        let name = valid_name(&axis.name);
        (Variable { name, shape: shape.into(), single: false, complex: false }, axis)
    };
    vectors.chain(scalars).map(doubles).collect()
}

/// A letter, and then letters, digits and underscores.
fn valid_name(wanted: &str) -> String {
    let mut name = wanted.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
    if !name.starts_with(|letter: char| letter.is_ascii_alphabetic())
        || KEYWORDS.split_whitespace().any(|keyword| keyword == name)
    {
        name.insert(0, 'x');
    }
    name.truncate(LONGEST_NAME);
    name
}

struct Variable {
    name: String,
    shape: Vec<u64>,
    single: bool,
    complex: bool,
}

impl Variable {
    fn len(&self) -> u64 {
        self.shape.iter().fold(1, |len, &length| len.saturating_mul(length))
    }

    fn planes(&self) -> u64 {
        1 + u64::from(self.complex)
    }

    /// Those of its real parts, and of its imaginary ones.
    fn plane_bytes(&self) -> u64 {
        self.len() * if self.single { 4 } else { 8 }
    }

    /// The elements before its numbers: flags, shape and name.
    fn description(&self) -> Vec<u8> {
        let class = if self.single { CLASS_SINGLE } else { CLASS_DOUBLE };
        let flags = [class | if self.complex { FLAG_COMPLEX } else { 0 }, 0];
        let shape = Vec::from_iter(self.shape.iter().map(|&length| length as i32));
        let element = |kind, data: &[u8]| {
            [&tag(kind, data.len() as u64)[..], data, padding(data.len() as u64)].concat()
        };
        [
            element(TYPE_UINT32, bytemuck::cast_slice(&flags)),
            element(TYPE_INT32, bytemuck::cast_slice(&shape)),
            element(TYPE_INT8, self.name.as_bytes()),
        ]
        .concat()
    }

    fn bytes(&self) -> u64 {
        let plane = WORD + self.plane_bytes().next_multiple_of(WORD);
        self.description().len() as u64 + self.planes() * plane
    }

    fn fits(&self) -> bool {
        self.shape.iter().chain([&self.len()]).all(|&length| length <= MOST_BYTES)
            && self.bytes() <= MOST_BYTES
    }

    /// Has `plane` write each plane of numbers, or step over it.
    fn write(
        &self,
        out: &mut Out,
        mut plane: impl FnMut(&mut Out) -> io::Result<()>,
    ) -> io::Result<()> {
        out.write_all(&tag(TYPE_MATRIX, self.bytes()))?;
        out.write_all(&self.description())?;
        let kind = if self.single { TYPE_SINGLE } else { TYPE_DOUBLE };
        for _ in 0..self.planes() {
            out.write_all(&tag(kind, self.plane_bytes()))?;
            plane(out)?;
            out.write_all(padding(self.plane_bytes()))?;
        }
        Ok(())
    }
}

fn tag(kind: u32, bytes: u64) -> [u8; WORD as usize] {
    bytemuck::cast([kind, bytes as u32])
}

fn padding(bytes: u64) -> &'static [u8] {
    &[0; WORD as usize][..(bytes.next_multiple_of(WORD) - bytes) as usize]
}
