//! The transforms, by the suite's oracle.

use super::dense::{Bounded, Dense, indices};
use crate::support::{Precision, Trial, oracle};
use ptxfft::program::Transform;
use ptxfft::{Complex, Direction, Kind};

/// The suite's limits are for the root mean square of a transform's errors. One may be so many times that.
const WORST_ELEMENT: f64 = 3.0;

/// `length` is that of an inverse real one's last axis.
///
/// The worst case of the operand's errors would grow by √N with each transform of a chain. So the bound has
/// the three ways in which they do come through: as noise, as an offset, and as a wrong gain.
pub fn transform(
    of: &Transform,
    operand: &Dense,
    length: Option<usize>,
    precision: Precision,
) -> Dense {
    let Transform { kind, ref axes, direction, norm } = *of;
    let (mut operand, mut signal) = (operand.clone(), operand.shape.clone());
    if let (Kind::Real, Direction::Inverse, Some(&axis)) = (kind, direction, axes.last()) {
        signal[axis] = length.unwrap_or(2 * (signal[axis] - 1));
        operand = operand.along(axis, signal[axis] / 2 + 1, |at| at);
    }
    let trial = Trial { direction, norm, ..Trial::of(kind, &signal, 0).axes(axes) };
    let complex = kind == Kind::Complex || (kind, direction) == (Kind::Real, Direction::Forward);
    let apply = |part: fn(&Bounded) -> Complex<f64>| {
        let values = operand.elements.iter().map(part).collect();
        let oracle::Array { shape, values } =
            oracle::transform(&trial, oracle::Array { shape: operand.shape.clone(), values });
        Dense { shape, complex, elements: values.into_iter().map(Bounded::exact).collect() }
    };
    let (mut result, offset) =
        (apply(|element| element.value), apply(|element| element.error.into()));
    if complex {
        keep_real_at_zero(&mut result, &operand, axes);
    }

    let limit = match precision {
        Precision::F32 => trial.error_limit::<f32>(),
        Precision::F64 => trial.error_limit::<f64>(),
    };
    let typical = operand.join(axes, root_mean_square).broadcast(&result.shape);
    let peak = result.join(axes, largest).broadcast(&result.shape);
    for (at, element) in result.elements.iter_mut().enumerate() {
        let (size, error) = (typical.elements[at].value.re, typical.elements[at].error);
        let noise = oracle::noise_gain(&trial) * (error + WORST_ELEMENT * limit * size);
        let gain = if size > 0.0 { element.value.norm() * error / size } else { 0.0 };
        let inherited = noise.max(gain).max(offset.elements[at].value.norm());
        element.error = inherited + 4.0 * precision.epsilon() * peak.elements[at].value.re;
    }
    result
}

/// Bin 0 of real values is real. The oracle's rounding there grows with their mean, and may pass our own.
fn keep_real_at_zero(result: &mut Dense, operand: &Dense, axes: &[usize]) {
    let imaginary =
        |group: &[Bounded]| Bounded::exact(group.iter().map(|it| it.value.im.abs()).sum::<f64>());
    let imaginary = operand.join(axes, imaginary).broadcast(&result.shape);
    let is_first: Vec<_> =
        indices(&result.shape).map(|at| axes.iter().all(|&axis| at[axis] == 0)).collect();
    let each = result.elements.iter_mut().zip(imaginary.elements).zip(is_first.iter().cycle());
    for ((element, imaginary), &is_first) in each {
        if is_first && imaginary.value.re == 0.0 {
            element.value.im = 0.0;
        }
    }
}

/// That of the values, and that of the errors.
fn root_mean_square(group: &[Bounded]) -> Bounded {
    let of = |square: fn(&Bounded) -> f64| {
        (group.iter().map(square).sum::<f64>() / group.len() as f64).sqrt()
    };
    Bounded {
        value: of(|element| element.value.norm_sqr()).into(),
        error: of(|element| element.error.powi(2)),
    }
}

fn largest(group: &[Bounded]) -> Bounded {
    Bounded::exact(group.iter().map(|element| element.value.norm()).fold(0.0, f64::max))
}
