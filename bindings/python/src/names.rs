//! Python's names for the library's choices and types of number.

use ptxfft::Format;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

/// NumPy's name for each format that a plan computes in, and whether it is complex.
pub const DTYPES: [(&str, (Format, bool)); 4] = [
    ("float32", (Format::F32, false)),
    ("float64", (Format::F64, false)),
    ("complex64", (Format::F32, true)),
    ("complex128", (Format::F64, true)),
];

/// The others, which it only loads and stores. NumPy lacks `bfloat16`, and PyTorch has it.
const MORE_DTYPES: [(&str, (Format, bool)); 11] = [
    ("bool", (Format::BOOL, false)),
    ("uint8", (Format::U8, false)),
    ("int8", (Format::I8, false)),
    ("int16", (Format::I16, false)),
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

/// Those that a program loads. A trace computes with PyTorch's `complex32` as with `complex64`.
pub fn loaded_dtypes() -> impl Iterator<Item = (&'static str, (Format, bool))> {
    all_dtypes().chain([("complex32", (Format::F16, true))])
}

/// The format of one of those, and whether it is complex.
pub fn loaded(dtype: &str) -> PyResult<(Format, bool)> {
    named("the dtype", dtype, &Vec::from_iter(loaded_dtypes()))
}

/// NumPy has no complex integers, so such a sample is two of its dtype.
pub fn dtype(format: Format, complex: bool) -> &'static str {
    let find = |complex| loaded_dtypes().find(|(_, known)| *known == (format, complex));
    find(complex).or(find(false)).expect("every plan here is made for one of them").0
}

/// The choice that has this name.
pub fn named<T: Copy>(what: &str, name: &str, choices: &[(&str, T)]) -> PyResult<T> {
    let found = choices.iter().find(|(known, _)| *known == name);
    found.map(|&(_, choice)| choice).ok_or_else(|| {
        let names: Vec<_> = choices.iter().map(|(known, _)| known).collect();
        PyValueError::new_err(format!("{what} is {name:?}, and must be one of {names:?}"))
    })
}
