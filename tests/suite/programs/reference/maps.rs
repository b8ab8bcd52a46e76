//! The maps, by the standard library's functions.

use super::dense::{Bounded, Dense};
use crate::programs::storage::rounded;
use ptxfft::program::Map::{self, *};
use ptxfft::{Complex, Format};
use std::f64::consts::LN_10;

type C = Complex<f64>;

/// Less than this may underflow in f32.
const TINY: f64 = 1e-36;

/// Whether the operand with this number may be complex.
pub fn takes_complex(map: Map, operand: usize) -> bool {
    match map {
        Less | LessEqual | Minimum | Maximum | Map::Complex | Cis => false,
        Arcsin | Arccos | Arctan | Arctan2 => false,
        Remainder | Floor | Trunc | Rint | ToF32 | ToF16 | ToBf16 => false,
        Scale | Unscale => operand == 0,
        Where => operand > 0,
        _ => true,
    }
}

/// A map of operands that broadcast, in a precision with this epsilon.
pub fn map(map: Map, operands: &[&Dense], epsilon: f64) -> Dense {
    let mut shape = vec![1; operands.iter().map(|operand| operand.shape.len()).max().unwrap()];
    for operand in operands {
        let lengths = shape.iter_mut().rev().zip(operand.shape.iter().rev());
        lengths.for_each(|(length, &own)| *length = own.max(*length));
    }
    let operands: Vec<_> = operands.iter().map(|operand| operand.broadcast(&shape)).collect();
    let kinds: Vec<_> = operands.iter().map(|operand| operand.complex).collect();
    let complex = match map {
        Map::Complex | Cis => true,
        Equal | NotEqual | Real | Imag | Abs | SquaredAbs | Angle => false,
        _ => kinds.contains(&true),
    };
    let element = |at: usize| {
        let get = |number| operands.get(number).map(|operand: &Dense| operand.elements[at]);
        let of = [0, 1, 2].map(|number| get(number).unwrap_or_default());
        let values = of.map(|operand| operand.value);
        let value = formula(map, values, kinds.contains(&true));
        let error = inherited(map, of, &kinds, value, complex);
        Bounded { value, error: error + rounding(map, values, value, epsilon) }
    };
    Dense { elements: (0..operands[0].elements.len()).map(element).collect(), shape, complex }
}

fn formula(map: Map, [a, b, c]: [C; 3], complex: bool) -> C {
    let (x, y) = (a.re, b.re);
    let truth = |holds: bool| C::from(f64::from(holds));
    let either = |real: fn(f64) -> f64, other: fn(C) -> C| match complex {
        true => other(a),
        false => real(x).into(),
    };
    match map {
        Copy => a,
        Negative => -a,
        Add => a + b,
        Subtract => a - b,
        Multiply | Scale => a * b,
        Divide if complex => a / b,
        Divide | Unscale => a / y,
        MultiplyAdd => a * b + c,
        Remainder if x % y * y < 0.0 => (x % y + y).into(),
        Remainder => (x % y).into(),
        Floor => x.floor().into(),
        Trunc => x.trunc().into(),
        Rint => x.round_ties_even().into(),
        ToF32 => rounded(x, Format::F32).into(),
        ToF16 => rounded(x, Format::F16).into(),
        ToBf16 => rounded(x, Format::BF16).into(),
        Less => truth(x < y),
        LessEqual => truth(x <= y),
        Equal => truth(a == b),
        NotEqual => truth(a != b),
        Where => [c, b][usize::from(x != 0.0)],
        Minimum => x.min(y).into(),
        Maximum => x.max(y).into(),
        Real => x.into(),
        Imag => a.im.into(),
        Map::Complex => C::new(x, y),
        Conjugate => a.conj(),
        Abs => a.norm().into(),
        SquaredAbs => a.norm_sqr().into(),
        Angle if complex => a.arg().into(),
        Angle => 0f64.atan2(x).into(),
        Sqrt => either(f64::sqrt, C::sqrt),
        Power if complex => (b * a.ln()).exp(),
        Power => x.powf(y).into(),
        Exp => either(f64::exp, C::exp),
        Log => either(f64::ln, C::ln),
        Log10 => either(f64::log10, |z| z.ln() / LN_10),
        Sin => either(f64::sin, C::sin),
        Cos => either(f64::cos, C::cos),
        Tan => either(f64::tan, |z| z.sin() / z.cos()),
        Arcsin => x.asin().into(),
        Arccos => x.acos().into(),
        Arctan => x.atan().into(),
        Arctan2 => x.atan2(y).into(),
        Sinh => either(f64::sinh, C::sinh),
        Cosh => either(f64::cosh, C::cosh),
        Tanh => either(f64::tanh, |z| z.sinh() / z.cosh()),
        Cis => C::cis(x),
    }
}

/// How far the operands' errors can move the result. Each operand is moved to the ends of its range.
fn inherited(map: Map, of: [Bounded; 3], kinds: &[bool], value: C, complex: bool) -> f64 {
    let doubt = of[0].error + of[1].error;
    if matches!(map, Less | LessEqual | Equal | NotEqual) {
        return f64::from(doubt > 0.0 && (of[0].value - of[1].value).norm() <= doubt);
    }
    if map == Where {
        let is_in_doubt = of[0].error > 0.0 && of[0].value.norm() <= of[0].error;
        let chosen = of[if of[0].value == C::ZERO { 2 } else { 1 }];
        return if is_in_doubt { f64::INFINITY } else { chosen.error };
    }
    // A jump in a few elements is no noise, as a transform takes its operand's errors to be.
    if matches!(map, Floor | Trunc | Rint) {
        let at = |step: f64| formula(map, [of[0].value + step * of[0].error; 3], false);
        return if at(-1.0) == at(1.0) { 0.0 } else { f64::INFINITY };
    }
    if map == Remainder {
        let [x, y] = [of[0].value.re, of[1].value.re];
        let error = of[0].error + ((x / y).abs() + 1.0) * of[1].error;
        let may_wrap = error > 0.0 && value.norm().min((y - value.re).abs()) <= error;
        return if may_wrap { y.abs() + of[1].error } else { error };
    }
    // An exact zero may have either sign, which matters on a branch cut.
    let has_cut = matches!(map, Angle | Sqrt | Power | Log | Log10 | Arctan2);
    let from_operand = |number: usize| {
        let error = of[number].error.max(if has_cut { TINY } else { 0.0 });
        if error == 0.0 {
            return 0.0;
        }
        let moved = |step: C| {
            let mut values = of.map(|operand| operand.value);
            values[number] += step * error;
            let distance = (formula(map, values, kinds.contains(&true)) - value).norm();
            if distance.is_nan() { f64::INFINITY } else { distance }
        };
        let along = |step: C| moved(step).max(moved(-step));
        match (kinds[number], complex) {
            (false, _) => along(C::ONE),
            (true, true) => along(C::ONE).max(along(C::I)),
            (true, false) => along(C::ONE).hypot(along(C::I)),
        }
    };
    let is_product = matches!(map, Multiply | Scale | MultiplyAdd);
    let from_both = if is_product { of[0].error * of[1].error } else { 0.0 };
    (0..kinds.len()).map(from_operand).sum::<f64>() + from_both
}

/// What the map's own rounding, and that of the formula above, may add.
fn rounding(map: Map, [a, b, c]: [C; 3], value: C, epsilon: f64) -> f64 {
    let size = match map {
        Copy | Negative | Less | LessEqual | Equal | NotEqual | Where => return 0.0,
        Minimum | Maximum | Real | Imag | Map::Complex | Conjugate => return 0.0,
        Floor | Trunc | Rint | ToF32 | ToF16 | ToBf16 => return 0.0,
        Add | Subtract | Scale | Unscale | Remainder => value.norm(),
        Multiply | Abs | SquaredAbs => 2.0 * value.norm(),
        MultiplyAdd => 2.0 * (a * b).norm() + c.norm(),
        Log | Log10 => 4.0 * value.norm() + 1.0,
        Power => 4.0 * value.norm() * (1.0 + (b * a.ln()).norm()),
        _ => 5.0 * value.norm(),
    };
    epsilon * size + TINY
}
