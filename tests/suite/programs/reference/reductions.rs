//! The reductions.

use super::dense::{Bounded, Dense};
use ptxfft::Complex;
use ptxfft::program::Reduction;

/// A reduction along some axes, in a precision with this epsilon.
pub fn reduce(reduction: Reduction, operand: &Dense, axes: &[usize], epsilon: f64) -> Dense {
    operand.join(axes, |group| {
        let rounded = |element: &Bounded| element.error + 2.0 * epsilon * element.value.norm();
        let (error, count) = (group.iter().map(rounded).sum::<f64>(), group.len() as f64);
        match reduction {
            Reduction::Sum => Bounded { value: sum(group), error },
            Reduction::Mean => Bounded { value: sum(group) / count, error: error / count },
            Reduction::MeanError => Bounded { value: Complex::ZERO, error: error / count },
            Reduction::Max => extreme(group, 1.0).element,
            Reduction::Min => extreme(group, -1.0).element,
            Reduction::ArgMax => extreme(group, 1.0).place,
            Reduction::ArgMin => extreme(group, -1.0).place,
        }
    })
}

/// In pairs, so that its own error stays small.
fn sum(group: &[Bounded]) -> Complex<f64> {
    match group.split_at(group.len() / 2) {
        ([], only) => only[0].value,
        (first, second) => sum(first) + sum(second),
    }
}

struct Extreme {
    element: Bounded,
    place: Bounded,
}

/// The first that is greatest when multiplied by `sign`. Its place is unknown if it has a rival.
fn extreme(group: &[Bounded], sign: f64) -> Extreme {
    let key = |at: usize| sign * group[at].value.re;
    let best = (0..group.len()).fold(0, |best, at| if key(at) > key(best) { at } else { best });
    let is_rival = |&at: &usize| {
        let doubt = group[at].error + group[best].error;
        at != best && doubt > 0.0 && key(best) - key(at) <= doubt
    };
    let rivals = || (0..group.len()).filter(is_rival);
    let error = rivals().map(|at| group[at].error).fold(group[best].error, f64::max);
    let doubt = rivals().next().map_or(0.0, |_| f64::INFINITY);
    Extreme {
        element: Bounded { error, ..group[best] },
        place: Bounded { error: doubt, ..Bounded::exact(best as f64) },
    }
}
