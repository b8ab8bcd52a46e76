//! A phase correlation sets each bin's magnitude to 1, or to 0 if it is only rounding.
//!
//! A transform's rounding in any bin is at most a few ulps of the sum of its input's magnitudes. In a large array
//! that would drown real detail, and rounding has too little energy to reach it in more than a few bins. So there
//! the **floor** follows the array's 2-norm, which is found before the array is transformed.
//!
//! The rounding of a great mean does gather in a few bins. So an offset is subtracted too, which changes no
//! bin's phase.

use super::operands::Operands;
use crate::Format;
use crate::program::Value;

/// The floor, in ulps of the sum of the magnitudes. Over tones of every length to 2000, rustfft left at most
/// 2.1 in a bin that should be empty. To 260, our kernels left 1.5.
const FLOOR_ULPS: f64 = 4.0;
/// Of N values, the floor counts at most a + b·√N. That is all of a 64×64 tile. In a 4096² image it keeps
/// the detail of 16-bit values, and lets rounding through in under 1% of the bins.
const MOST_COUNTED: [f64; 2] = [4096.0, 8.0];
/// An offset is subtracted if it is so many times what would remain.
const DOMINANT: f64 = 4.0;

/// What to do with each of the arrays that are transformed on their own, and with its spectrum.
#[derive(Clone, Copy)]
pub struct Levels<'p> {
    /// Subtracted from each value, one after the other. None can be taken from an array that is padded.
    offset: Option<[Value<'p>; 2]>,
    /// A smaller bin is rounding.
    floor: Value<'p>,
}

/// An array's first value, and means over it.
struct Survey<'p> {
    first: Value<'p>,
    /// Of each value less the first, and of the sizes of those differences.
    difference: Value<'p>,
    detail: Value<'p>,
    /// Of the values' sizes, and of their squares, which may overflow or vanish.
    whole: Value<'p>,
    squares: Value<'p>,
}

/// The floors of so many values of size 1.
struct Floors {
    /// If all of them count, and if only some do.
    full: f64,
    partial: f64,
    /// That of subnormal values, whose rounding does not shrink with them.
    least: f64,
}

impl<'p> Levels<'p> {
    /// Those of the signal or the filter, if this is a phase correlation.
    pub fn of(operands: &Operands, x: Value<'p>) -> Option<Self> {
        let (shape, along) = (x.shape(), &operands.axes);
        // A value has no shape after a fault.
        if !operands.is_phase_correlation() || shape.is_empty() {
            return None;
        }
        let axes: Vec<_> = along.iter().map(|along| along.axis).collect();
        let count = axes.iter().map(|&axis| shape[axis] as f64).product();
        let (survey, floors) =
            (Survey::new(x, &axes, count), Floors::new(operands.precision, count));
        let is_padded = along.iter().any(|along| shape[along.axis] < along.signal);
        let levels = match is_padded {
            true => Self { offset: None, floor: survey.plain_floor(&floors) },
            false => survey.levels(&floors, count),
        };
        // These sums of one term share a launch, which saves working the levels out for each element.
        let once = |level: Value<'p>| level.sum(&axes);
        Some(Self { offset: levels.offset.map(|it| it.map(once)), floor: once(levels.floor) })
    }

    pub fn subtract_offset(self, x: Value<'p>) -> Value<'p> {
        self.offset.map_or(x, |[coarse, fine]| x - coarse - fine)
    }

    pub fn whiten(self, bins: Value<'p>) -> Value<'p> {
        size(bins).less(self.floor).select(0.0, phase(bins))
    }
}

impl<'p> Survey<'p> {
    /// Each term is weighed before it is added, so that no sum overflows.
    fn new(x: Value<'p>, axes: &[usize], count: f64) -> Self {
        let (first, weight) = (axes.iter().fold(x, |x, &axis| x.slice(axis, 0..1)), count.recip());
        let differences = (x - first).scale(weight);
        let squares = x.abs_squared() * weight;
        // Two real sums cost no more than one, as the parts of a complex one.
        let sizes = size(differences).with_im(size(x) * weight).sum(axes);
        let (difference, squares) = if x.is_complex() {
            (differences.sum(axes), squares.sum(axes))
        } else {
            let both = differences.with_im(squares).sum(axes);
            (both.re(), both.im())
        };
        Self { first, difference, detail: sizes.re(), whole: sizes.im(), squares }
    }

    /// That of the array as it is.
    fn plain_floor(&self, floors: &Floors) -> Value<'p> {
        let partial = floors.partial * self.squares.sqrt().maximum(self.whole);
        floors.least + partial.minimum(floors.full * self.whole)
    }

    /// A dominant mean is shrunk to the size of the detail and not removed, so that bin 0 keeps its phase.
    fn levels(&self, floors: &Floors, count: f64) -> Levels<'p> {
        let Self { first, difference, detail, .. } = *self;
        // The floor of this share of the offset covers the rounding of the values themselves.
        let least_remnant = size(first) * count.sqrt().recip();
        let remnant = detail + least_remnant;
        let is_dominant = size(first).greater(DOMINANT * remnant);
        let mean = first + difference;
        let kept = mean.unscale(mean.abs()).scale(remnant);
        let left = detail + size(difference) + size(kept);
        let floor = floors.partial * left + floors.full * least_remnant + floors.least;
        Levels {
            offset: Some([first, difference - kept].map(|part| is_dominant.select(part, 0.0))),
            floor: is_dominant.select(floor, self.plain_floor(floors)),
        }
    }
}

impl Floors {
    fn new(precision: Format, count: f64) -> Self {
        let (ulp, least_normal) = match precision {
            Format::F32 => (f32::EPSILON.into(), f32::MIN_POSITIVE.into()),
            _ => (f64::EPSILON, f64::MIN_POSITIVE),
        };
        let [a, b] = MOST_COUNTED;
        let partial = FLOOR_ULPS * ulp * count.min(a + b * count.sqrt());
        Self { full: FLOOR_ULPS * ulp * count, partial, least: partial * least_normal }
    }
}

/// `|re| + |im|`, which cannot overflow as a square would.
fn size(z: Value) -> Value {
    if z.is_complex() { z.re().abs() + z.im().abs() } else { z.abs() }
}

/// A value over its magnitude. Its square is taken once it cannot overflow.
fn phase(z: Value) -> Value {
    let z = z.unscale(size(z));
    z.unscale(z.abs_squared().sqrt())
}
