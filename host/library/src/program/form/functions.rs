//! Transforms and shifts under NumPy's names. [`Value::transform`] takes any axes and scaling.

use super::transform::{Direction, Kind, Norm, Transform};
use super::value::Value;
use crate::Error;

macro_rules! transforms {
    ($($(#[$doc:meta])* $name:ident = $kind:ident, $direction:ident, $axes:expr;)*) => {$(
        $(#[$doc])*
        pub fn $name(x: Value) -> Value {
            along_last(x, stringify!($name), Kind::$kind, Direction::$direction, $axes)
        }
    )*};
}

transforms! {
    /// The transform along the last axis.
    fft = Complex, Forward, Some(1);
    /// Its inverse.
    ifft = Complex, Inverse, Some(1);
    /// The transform along the last two axes.
    fft2 = Complex, Forward, Some(2);
    /// Its inverse.
    ifft2 = Complex, Inverse, Some(2);
    /// The transform along all axes.
    fftn = Complex, Forward, None;
    /// Its inverse.
    ifftn = Complex, Inverse, None;
    /// The transform of real values along the last axis, which keeps n/2 + 1 bins.
    rfft = Real, Forward, Some(1);
    /// Its inverse, to an even length.
    irfft = Real, Inverse, Some(1);
    /// The transform of real values along the last two axes.
    rfft2 = Real, Forward, Some(2);
    /// Its inverse, to an even length along the last.
    irfft2 = Real, Inverse, Some(2);
    /// The transform of real values along all axes.
    rfftn = Real, Forward, None;
    /// Its inverse, to an even length along the last.
    irfftn = Real, Inverse, None;
}

/// Moves frequency 0 to the middle of some axes.
pub fn fftshift<'p>(x: Value<'p>, axes: impl AsRef<[usize]>) -> Value<'p> {
    roll_by_halves(x, axes.as_ref(), 1)
}

/// Undoes [`fftshift`].
pub fn ifftshift<'p>(x: Value<'p>, axes: impl AsRef<[usize]>) -> Value<'p> {
    roll_by_halves(x, axes.as_ref(), -1)
}

fn roll_by_halves<'p>(x: Value<'p>, axes: &[usize], sign: isize) -> Value<'p> {
    let half = |axis: usize| x.shape().get(axis).map_or(0, |&length| length as isize / 2);
    axes.iter().fold(x, |rolled, &axis| rolled.roll(axis, sign * half(axis)))
}

fn along_last<'p>(
    x: Value<'p>,
    name: &'static str,
    kind: Kind,
    direction: Direction,
    count: Option<usize>,
) -> Value<'p> {
    x.then(name, |draft, id| {
        let rank = draft.node(id).shape.len();
        let count = count.unwrap_or(rank);
        Error::check_range("the number of transformed axes", count, 0..=rank)?;
        let axes = (rank - count..rank).collect();
        draft.transform(Transform { kind, axes, direction, norm: Norm::Backward }, id, None)
    })
}
