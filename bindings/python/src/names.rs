//! Python's names for the library's choices and types of number.

use ptxfft::{Format, Samples};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

/// NumPy's name for each format that a plan takes or gives, and whether it is complex.
pub const DTYPES: [(&str, (Format, bool)); 7] = [
    ("uint8", (Format::U8, false)),
    ("int8", (Format::I8, false)),
    ("int16", (Format::I16, false)),
    ("float32", (Format::F32, false)),
    ("float64", (Format::F64, false)),
    ("complex64", (Format::F32, true)),
    ("complex128", (Format::F64, true)),
];

/// The others, which only a program takes. NumPy lacks `bfloat16`, and PyTorch has it.
const MORE_DTYPES: [(&str, (Format, bool)); 8] = [
    ("bool", (Format::BOOL, false)),
    ("uint16", (Format::U16, false)),
    ("int32", (Format::I32, false)),
    ("uint32", (Format::U32, false)),
    ("int64", (Format::I64, false)),
    ("uint64", (Format::U64, false)),
    ("float16", (Format::F16, false)),
    ("bfloat16", (Format::BF16, false)),
];

pub fn all_dtypes() -> impl Iterator<Item = (&'static str, (Format, bool))> {
    DTYPES.into_iter().chain(MORE_DTYPES)
}

/// Those that a single transform loads. A trace lacks PyTorch's `complex32`, as NumPy has no rules for it.
pub fn loaded_dtypes() -> impl Iterator<Item = (&'static str, (Format, bool))> {
    all_dtypes().chain([("complex32", (Format::F16, true))])
}

/// NumPy has no complex integers, so such a sample is two of its dtype.
pub fn dtype(format: Format, complex: bool) -> &'static str {
    let find = |complex| all_dtypes().find(|(_, known)| *known == (format, complex));
    find(complex).or(find(false)).expect("every plan here is made for one of them").0
}

/// The samples in an array of a dtype. As in SciPy, integers stand for themselves.
pub fn samples(dtype: &str) -> PyResult<Samples> {
    let (format, complex) = named("the dtype", dtype, &DTYPES)?;
    Ok(Samples::unscaled(format, complex))
}

/// The choice that has this name.
pub fn named<T: Copy>(what: &str, name: &str, choices: &[(&str, T)]) -> PyResult<T> {
    let found = choices.iter().find(|(known, _)| *known == name);
    found.map(|&(_, choice)| choice).ok_or_else(|| {
        let names: Vec<_> = choices.iter().map(|(known, _)| known).collect();
        PyValueError::new_err(format!("{what} is {name:?}, and must be one of {names:?}"))
    })
}
