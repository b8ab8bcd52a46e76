//! The functions of `gpu_std::math`, the element-wise maps and the storage formats, each alone.

mod accuracy;
mod formats;
mod half;
mod math;
mod special_values;
mod stages;

use gpu_kernels::maps::Map;
use ptxfft::{Complex, Real, cast};

/// A map, and which of its operands are complex.
#[derive(Clone, Debug)]
struct Form {
    map: Map,
    kinds: Vec<bool>,
}

impl Form {
    fn all() -> impl Iterator<Item = Self> {
        let forms_of = |&map: &Map| {
            let kinds = move |bits: u32| (0..map.arity()).map(|k| bits >> k & 1 == 1).collect();
            (0..1 << map.arity()).map(move |bits| Self { map, kinds: kinds(bits) })
        };
        Map::ALL
            .iter()
            .flat_map(forms_of)
            .filter(|form| form.map.result_is_complex(&form.kinds).is_some())
    }

    /// The result on the CPU for each list of operands. A real operand's imaginary part is ignored.
    fn over_slices<T: Real>(&self, cases: &[Vec<Complex<T>>]) -> Vec<Complex<T>> {
        let parts = |complex| 1 + usize::from(complex);
        let column = |k: usize| -> Vec<T> {
            cases
                .iter()
                .flat_map(|case| [case[k].re, case[k].im].into_iter().take(parts(self.kinds[k])))
                .collect()
        };
        let columns: Vec<_> = (0..self.kinds.len()).map(column).collect();
        let operands: Vec<_> = columns.iter().map(Vec::as_slice).collect();
        let result_parts = parts(self.map.result_is_complex(&self.kinds).unwrap());
        let mut result = vec![T::one(); cases.len() * result_parts];
        self.map.over_slices(&self.kinds, &mut result, &operands);
        let value =
            |parts: &[T]| Complex::new(parts[0], parts.get(1).copied().unwrap_or(T::zero()));
        result.chunks(result_parts).map(value).collect()
    }

    /// So many lists of operands, with parts from `number`.
    fn cases<T: Real>(
        &self,
        count: usize,
        mut number: impl FnMut() -> f64,
    ) -> Vec<Vec<Complex<T>>> {
        let mut operand =
            |&complex: &bool| cast(Complex::new(number(), if complex { number() } else { 0.0 }));
        (0..count).map(|_| self.kinds.iter().map(&mut operand).collect()).collect()
    }
}

/// The bits of a precision's significand, and the exponent of its largest numbers.
fn digits_and_range<T>() -> (i32, i32) {
    if size_of::<T>() == 4 { (24, 127) } else { (53, 1023) }
}

/// A finite number: of any size, near 0, near 1, near a multiple of π/2, or where an exponential overflows.
fn any_number<T>(random: &mut fastrand::Rng) -> f64 {
    let (digits, range) = digits_and_range::<T>();
    let (share, other_share) = (random.f64(), random.f64());
    let magnitude = match random.u8(..7) {
        0 => (share * f64::from(2 * range + digits - 2) - f64::from(range + digits - 2)).exp2(),
        1 => (share * f64::from(digits + 12) - 12.0).exp2(),
        2 => share,
        3 => share * 4.0,
        4 => 1.0 + (share - 0.5) * (-other_share * f64::from(digits)).exp2(),
        5 => (share * 24.0).exp2().round() * std::f64::consts::FRAC_PI_2,
        _ => share * 1.5 * f64::from(range),
    };
    if random.bool() { magnitude } else { -magnitude }
}

/// Whether two numbers have the same bits, or are both NaN.
fn is_same<T: Real>(a: T, b: T) -> bool {
    let (a, b) = (a.widen(), b.widen());
    a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan())
}
