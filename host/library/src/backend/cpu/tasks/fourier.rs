//! A program's transforms, as jobs for `rustfft_nd`.

use crate::planner::has_radices;
use crate::planner::task::Link;
use crate::program::Transform;
use crate::{Direction, Format, Kind, Norm, Real, Result, Type};
use rustfft_nd::{FftDirection, Job, Trigonometric, Wave};

/// For an array in C order that has only some of the link's axes, in ascending order. Its elements are
/// `complex` or not, as [`takes_complex`] says.
pub fn plan<T: Real>(
    link: &Link,
    complex: bool,
    present: &[usize],
) -> Result<Box<dyn rustfft_nd::Transform<T>>> {
    let Link { transform, signal, .. } = link;
    let renumbered = |axis| present.binary_search(axis).expect("a transformed axis is present");
    let axes: Vec<_> = transform.axes.iter().map(renumbered).collect();
    let shape: Vec<_> = present.iter().map(|&axis| signal[axis]).collect();
    let (kind, scale) = (kind(transform, complex), transform.scale(signal));
    Ok(T::plan(&Job { kind, shape: &shape, axes: &axes, scale })?)
}

/// Whether a transform must be given complex values, for an operand that is `complex` or not.
pub fn takes_complex(transform: &Transform, complex: bool) -> bool {
    transform.gives_reals()
        || transform.kind == Kind::Complex && (complex || transform.axes.is_empty())
}

pub fn gives_complex(transform: &Transform) -> bool {
    matches!(transform.kind, Kind::Complex | Kind::Real) && !transform.gives_reals()
}

/// About what a link's plan holds. rustfft does not tell, so this goes by its algorithms: a root for
/// each point of a length with small factors, and the padded tables of Bluestein's for others.
pub fn table_bytes(Link { transform, signal, .. }: &Link, precision: Format) -> usize {
    const PADDED_TABLES: usize = 8;
    let values = |&axis: &usize| match signal[axis] {
        length if has_radices(length) => length,
        length => length * PADDED_TABLES,
    };
    transform.axes.iter().map(values).sum::<usize>() * 2 * precision.bytes()
}

fn kind(transform: &Transform, complex: bool) -> rustfft_nd::Kind {
    let inverse = transform.direction == Direction::Inverse;
    let direction = if inverse { FftDirection::Inverse } else { FftDirection::Forward };
    let trigonometric = |of_type: Type, [one, two, three, four]: [Wave; 4]| {
        let wave = match if inverse { of_type.inverse() } else { of_type } {
            Type::I => one,
            Type::II => two,
            Type::III => three,
            Type::IV => four,
        };
        let orthogonal = transform.norm == Norm::Ortho;
        rustfft_nd::Kind::Trigonometric(Trigonometric { wave, orthogonal })
    };
    use Wave::*;
    match transform.kind {
        Kind::Complex if complex => rustfft_nd::Kind::Complex(direction),
        Kind::Complex => rustfft_nd::Kind::ComplexOfReals(direction),
        Kind::Real => rustfft_nd::Kind::Real(direction),
        Kind::Cosine(of_type) => trigonometric(of_type, [Dct1, Dct2, Dct3, Dct4]),
        Kind::Sine(of_type) => trigonometric(of_type, [Dst1, Dst2, Dst3, Dst4]),
    }
}
