//! Reads any numeric .npy file as real or complex values in C order, and writes those.

use crate::case::Precision;
use crate::output::extension;
use anyhow::{Context, Result, bail, ensure};
use gpu_std::Real as _;
use ndarray::{ArrayD, IxDyn, ShapeBuilder};
use npyz::{AutoSerialize, DType, Deserialize, NpyFile, Order, TypeChar, TypeStr, WriterBuilder};
use ptxfft::{Complex, Element, Format, cast};
use std::fs::File;
use std::io::{BufReader, BufWriter, ErrorKind, Read};
use std::path::{Path, PathBuf};

const RECORDS: &str = "it holds records with named fields; save one field as an array of its own";
const CUT_SHORT: &str = "it is cut short, and holds less than its header says";

/// A file whose header has been read.
pub struct Reader {
    path: PathBuf,
    file: NpyFile<BufReader<File>>,
    element: TypeStr,
    pub shape: Vec<usize>,
}

impl Reader {
    pub fn open(path: &Path) -> Result<Self> {
        Self::parse(path).with_context(|| cannot_read(path))
    }

    fn parse(path: &Path) -> Result<Self> {
        let mut bytes = BufReader::new(File::open(path)?);
        let header = read_header(&mut bytes)?;
        let DType::Plain(element) = header.dtype() else {
            bail!(RECORDS);
        };
        let (Some(size), true) = (element.num_bytes(), is_numeric(&element)) else {
            bail!(
                "its type is {element}; save it as integers, or as floats or complex values of at most double precision"
            );
        };
        let shape = header.shape();
        let needed = shape.iter().try_fold(size as u64, |bytes, &length| bytes.checked_mul(length));
        // A pipe has no length, and shows that it is short only as it is read.
        let file = bytes.get_ref().metadata()?;
        ensure!(needed.is_some_and(|needed| needed <= file.len() || !file.is_file()), CUT_SHORT);
        let shape = shape.iter().map(|&length| length as usize).collect();
        Ok(Self { path: path.into(), file: NpyFile::with_header(header, bytes), element, shape })
    }

    /// NumPy's choice: single for floats that fit it, and double for everything else.
    pub fn precision(&self) -> Precision {
        match (self.element.type_char(), self.element.size_field()) {
            (TypeChar::Float, ..=4) | (TypeChar::Complex, 8) => Precision::F32,
            _ => Precision::F64,
        }
    }

    /// SciPy's choice for spectra: single for short integers too.
    pub fn least_precision(&self) -> Precision {
        if self.element.size_field() <= 2 { Precision::F32 } else { self.precision() }
    }

    /// Its type, if that is an integer that the kernels load.
    pub fn integer_format(&self) -> Option<Format> {
        match (self.element.type_char(), self.element.size_field()) {
            (TypeChar::Uint, 1) => Some(Format::U8),
            (TypeChar::Int, 1) => Some(Format::I8),
            (TypeChar::Int, 2) => Some(Format::I16),
            _ => None,
        }
    }

    pub fn check_has_axis(&self) -> Result<()> {
        ensure!(
            !self.shape.is_empty(),
            "{} holds one number and no axis; save it with the shape (1,)",
            self.path.display()
        );
        Ok(())
    }

    pub fn is_complex(&self) -> bool {
        self.element.type_char() == TypeChar::Complex
    }

    /// A real element takes the real part of a value.
    pub fn read<E: Element>(self) -> Result<Vec<E>> {
        let complex = |value: Complex<f64>| {
            bytemuck::cast_slice::<E::Real, E>(&[value.re, value.im].map(E::Real::narrow))[0]
        };
        let real = |value: f64| complex(value.into());
        match (self.element.type_char(), self.element.size_field()) {
            (TypeChar::Bool, _) => self.read_as(|value: bool| real(value.into())),
            (TypeChar::Int, 1) => self.read_as(|value: i8| real(value.into())),
            (TypeChar::Int, 2) => self.read_as(|value: i16| real(value.into())),
            (TypeChar::Int, 4) => self.read_as(|value: i32| real(value.into())),
            (TypeChar::Int, _) => self.read_as(|value: i64| real(value as f64)),
            (TypeChar::Uint, 1) => self.read_as(|value: u8| real(value.into())),
            (TypeChar::Uint, 2) => self.read_as(|value: u16| real(value.into())),
            (TypeChar::Uint, 4) => self.read_as(|value: u32| real(value.into())),
            (TypeChar::Uint, _) => self.read_as(|value: u64| real(value as f64)),
            (TypeChar::Float, 2) => self.read_as(|value: npyz::half::f16| real(value.into())),
            (TypeChar::Float, 4) => self.read_as(|value: f32| real(value.into())),
            (TypeChar::Float, _) => self.read_as(real),
            (_, 8) => self.read_as(|value: Complex<f32>| complex(cast(value))),
            _ => self.read_as(complex),
        }
    }

    /// The values in the file's own type.
    pub fn read_stored<S: Deserialize + Copy>(self) -> Result<Vec<S>> {
        self.read_as(|value: S| value)
    }

    fn read_as<Stored: Deserialize, E: Copy>(
        self,
        convert: impl Fn(Stored) -> E,
    ) -> Result<Vec<E>> {
        let Self { path, file, shape, .. } = self;
        let read = || -> Result<Vec<E>> {
            let order = file.order();
            let mut values = with_room_for(file.len() as usize)?;
            for value in file.data::<Stored>()? {
                values.push(convert(value.map_err(explain)?));
            }
            if order == Order::Fortran && !values.is_empty() {
                let array = ArrayD::from_shape_vec(IxDyn(&shape).f(), values)?;
                values = with_room_for(array.len())?;
                values.extend(array.iter().copied());
            }
            Ok(values)
        };
        read().with_context(|| cannot_read(&path))
    }
}

fn cannot_read(path: &Path) -> String {
    format!("cannot read {}", path.display())
}

fn with_room_for<E>(len: usize) -> Result<Vec<E>> {
    let mut values = Vec::new();
    values.try_reserve_exact(len).context("it does not fit in memory")?;
    Ok(values)
}

/// Two kinds of header are beyond npyz's parser. It refuses the `3L` that Python 2 wrote, and its time
/// doubles with each level of nested brackets, which only records have.
fn read_header(file: &mut impl Read) -> Result<npyz::NpyHeader> {
    let mut read = |count: u64| {
        let mut bytes = Vec::new();
        file.by_ref().take(count).read_to_end(&mut bytes).map(|_| bytes)
    };
    let start = read(8)?;
    let length = match start[..] {
        [0x93, b'N', b'U', b'M', b'P', b'Y', version, _] => read(if version == 1 { 2 } else { 4 })?,
        [b'P', b'K', ..] => {
            bail!("it is a .npz or .zip archive; unzip it, and name one of its arrays")
        }
        _ => bail!("it is not a .npy file"),
    };
    let mut text = read(length.iter().rfold(0, |sum, &byte| sum << 8 | u64::from(byte)))?;
    ensure!(text.iter().filter(|byte| b"{([".contains(byte)).count() <= 2, RECORDS);
    for at in 1..text.len() {
        if text[at] == b'L' && text[at - 1].is_ascii_digit() {
            text[at] = b' ';
        }
    }
    npyz::NpyHeader::from_reader(&[start, length, text].concat()[..]).map_err(explain)
}

fn explain(error: std::io::Error) -> anyhow::Error {
    let problem =
        if error.kind() == ErrorKind::UnexpectedEof { CUT_SHORT } else { "it is damaged" };
    anyhow::Error::new(error).context(problem)
}

fn is_numeric(element: &TypeStr) -> bool {
    matches!(
        (element.type_char(), element.size_field()),
        (TypeChar::Bool | TypeChar::Int | TypeChar::Uint | TypeChar::Float, ..=8)
            | (TypeChar::Complex, ..=16)
    )
}

/// Refuses the name of an output in another format.
pub fn check_name(path: &Path) -> Result<()> {
    ensure!(extension(path) == "npy", "cannot write {}: its name must end in .npy", path.display());
    Ok(())
}

pub fn write<E: Element + AutoSerialize>(file: &File, shape: &[usize], values: &[E]) -> Result<()> {
    let shape: Vec<u64> = shape.iter().map(|&length| length as u64).collect();
    let options = npyz::WriteOptions::new().default_dtype().shape(&shape);
    let mut writer = options.writer(BufWriter::new(file)).begin_nd()?;
    writer.extend(values.iter().copied())?;
    Ok(writer.finish()?)
}
