//! The constants that a recipe's kernels look up.
//!
//! A long transform's tables can take gigabytes, so a recipe holds only their formulas. They are
//! computed in `f64`, from angles that are reduced as integers, and then rounded once.

mod spectrum;

use crate::fork::in_parallel;
use crate::{Complex, Real, Result, host_memory};
use gpu_kernels::divisor::Divisor;
use gpu_kernels::roots::{narrow, root};
use gpu_kernels::tables::Quadratic;
use rayon::prelude::*;
use std::borrow::Cow;
use std::sync::Arc;

/// Tables shorter than this are not worth waking other threads for.
const ENTRIES_PER_JOB: usize = 4096;

/// A table of a recipe.
#[derive(Clone, Debug, PartialEq)]
pub enum Table {
    /// Entries that are at hand.
    Bytes(Vec<u8>),
    /// Complex `f32` entries, yet to be computed.
    Single(Formula),
    /// Complex `f64` entries, yet to be computed.
    Double(Formula),
}

/// The entries of a table, where `w(k, n) = exp(-2πi·k/n)`.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs, reason = "each formula says what its fields are")]
pub enum Formula {
    /// Real numbers, two to an entry. A last odd one is followed by 0.
    Reals(Arc<[f64]>),
    /// `w(step·i + offset, n)`, for i below `count`.
    Roots { count: u32, step: u64, offset: u64, n: u64 },
    /// `w(factor·row·column, n)`, row by row.
    Products { rows: u32, columns: u32, factor: u64, n: u64 },
    /// Bluestein's chirp for a transform of length n: `w(i², 2n)`, for i below `count`.
    Chirp { count: u32, n: u64 },
    /// What lies between a factor of this `length` and the `next`, if both take Bluestein's algorithm:
    /// the first one's chirp at the column, `w(row·column, length·rows)`, and the next one's chirp at
    /// `row·next / rows`, row by row. The next factor divides the rows.
    ChirpTwiddles { rows: u32, columns: u32, length: u32, next: u32 },
    /// The spectrum of the conjugate chirp from `1 − inputs` to `outputs − 1`, over its length, which
    /// is the product of `factors`. An entry's index is its frequency with the digits reversed: the
    /// factors are their bases, from the frequency's lowest.
    ChirpSpectrum { n: u64, inputs: u32, outputs: u32, factors: Vec<u32> },
}

impl Table {
    /// A formula's entries in precision `T`.
    pub fn of<T>(formula: Formula) -> Self {
        if size_of::<T>() == 4 { Self::Single(formula) } else { Self::Double(formula) }
    }

    /// Its size in bytes, which is known before they are computed.
    pub fn size(&self) -> usize {
        match self {
            Self::Bytes(bytes) => bytes.len(),
            Self::Single(formula) => formula.len() * size_of::<Complex<f32>>(),
            Self::Double(formula) => formula.len() * size_of::<Complex<f64>>(),
        }
    }

    pub(crate) fn is_chirp_spectrum(&self) -> bool {
        use Formula::ChirpSpectrum;
        matches!(self, Self::Single(ChirpSpectrum { .. }) | Self::Double(ChirpSpectrum { .. }))
    }

    /// Its contents.
    pub fn bytes(&self) -> Result<Cow<'_, [u8]>> {
        Ok(match self {
            Self::Bytes(bytes) => bytes.into(),
            Self::Single(formula) => formula.bytes::<f32, 8>()?.into(),
            Self::Double(formula) => formula.bytes::<f64, 16>()?.into(),
        })
    }
}

impl Formula {
    pub(crate) fn len(&self) -> usize {
        match *self {
            Self::Reals(ref reals) => reals.len().div_ceil(2),
            Self::Roots { count, .. } | Self::Chirp { count, .. } => count as usize,
            Self::Products { rows, columns, .. } | Self::ChirpTwiddles { rows, columns, .. } => {
                rows as usize * columns as usize
            }
            Self::ChirpSpectrum { ref factors, .. } => factors.iter().product::<u32>() as usize,
        }
    }

    /// The exponents of its entries, and the order of their roots, if it is such a matrix.
    pub(crate) fn quadratic(&self) -> Option<(Quadratic, u64)> {
        let (columns, group, coefficients, order) = match *self {
            Self::Products { columns, factor, n, .. } => (columns, 1, [0, factor, 0], n),
            Self::Chirp { count, n } => (count, 1, [1, 0, 0], 2 * n),
            Self::ChirpTwiddles { rows, columns, length, next } => {
                let group = rows / next;
                let [rows, length] = [rows, length].map(u64::from);
                (columns, group, [rows, 2, length * u64::from(group)], 2 * length * rows)
            }
            _ => return None,
        };
        let [columns, group] = [columns, group].map(|count| Divisor::new(count.max(1)));
        Some((Quadratic { columns, group, coefficients }, order))
    }

    /// `SIZE` is that of an entry.
    fn bytes<T: Real, const SIZE: usize>(&self) -> Result<Vec<u8>> {
        let entry = self.entries()?;
        let bytes = |i| bytemuck::bytes_of(&narrow::<T>(entry(i))).try_into().expect("its size");
        Ok(tabulate::<[u8; SIZE]>(self.len(), bytes)?.into_flattened())
    }

    fn entries(&self) -> Result<Box<dyn Fn(u64) -> Complex<f64> + Sync + '_>> {
        Ok(match *self {
            Self::Reals(ref reals) => {
                let real = |i: u64| reals.get(i as usize).copied().unwrap_or(0.0);
                Box::new(move |i| Complex::new(real(2 * i), real(2 * i + 1)))
            }
            Self::Roots { step, offset, n, .. } => Box::new(move |i| root(step * i + offset, n)),
            Self::Products { .. } | Self::Chirp { .. } | Self::ChirpTwiddles { .. } => {
                let (matrix, order) = self.quadratic().expect("it is such a matrix");
                Box::new(move |i| root(matrix.exponent(i), order))
            }
            Self::ChirpSpectrum { n, inputs, outputs, ref factors } => {
                let mut filter = chirp_filter(n, inputs.into(), outputs.into(), self.len())?;
                spectrum::transform(&mut filter, factors)?;
                Box::new(move |i| filter[i as usize] / filter.len() as f64)
            }
        })
    }
}

fn chirp(i: u64, n: u64) -> Complex<f64> {
    root(i * i, 2 * n)
}

fn chirp_filter(n: u64, inputs: u64, outputs: u64, len: usize) -> Result<Vec<Complex<f64>>> {
    tabulate(len, |i| match len as u64 - i {
        _ if i < outputs => chirp(i, n).conj(),
        back if back < inputs => chirp(back, n).conj(),
        _ => Complex::default(),
    })
}

fn tabulate<E: Send>(len: usize, entry: impl Fn(u64) -> E + Sync) -> Result<Vec<E>> {
    let mut entries = host_memory::with_room(len)?;
    let all = (0..len).into_par_iter().with_min_len(ENTRIES_PER_JOB);
    in_parallel(|| entries.par_extend(all.map(|i| entry(i as u64))));
    Ok(entries)
}
