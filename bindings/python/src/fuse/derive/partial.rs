//! How a change in one operand of a map or a reduction changes its result. Tangents and adjoints share these rules.
//!
//! Where there is no derivative, the choice is PyTorch's: 0 for a magnitude or an angle at 0, and equal shares for
//! the elements that tie for an extreme.

use super::arithmetic::Arithmetic;
use crate::fuse::graph::{Op, Step, StepId};
use ptxfft::program::{Map, Reduction};
use std::f64::consts::LN_10;

/// A change is conjugated, multiplied, and then set to 0 unless a condition holds. A real side takes the real part.
#[derive(Clone, Copy, Default)]
pub struct Partial {
    conjugates: bool,
    factor: Option<StepId>,
    /// Unlike a factor of 0, it stops a NaN.
    condition: Option<StepId>,
}

impl Partial {
    const SAME: Self = Self { conjugates: false, factor: None, condition: None };

    fn times(factor: StepId) -> Self {
        Self { factor: Some(factor), ..Self::SAME }
    }

    fn only_where(self, condition: StepId) -> Self {
        Self { condition: Some(condition), ..self }
    }

    /// That of step `id` by its operand number `at`. There is none if the result does not change.
    pub fn of(a: &mut Arithmetic, id: StepId, at: usize) -> Option<Self> {
        let Step { op, operands, .. } = a.graph.steps[id].clone();
        match op {
            Op::Map(map) if operands.len() == 1 => of_function(a, map, operands[0], id),
            Op::Map(map) => of_several(a, map, &operands, id, at),
            Op::Reduce(how, _) => of_reduction(a, how, operands[0], id),
            _ => Some(Self::SAME),
        }
    }

    pub fn adjoint(self, a: &mut Arithmetic) -> Self {
        Self { factor: self.factor.map(|factor| a.conjugate(factor)), ..self }
    }

    pub fn apply(self, a: &mut Arithmetic, change: StepId, complex: bool) -> StepId {
        let change = if self.conjugates { a.conjugate(change) } else { change };
        let change = self.factor.map_or(change, |factor| a.times(change, factor));
        let change = a.projected(change, complex);
        self.condition.map_or(change, |condition| a.only_where(condition, change, 0.0))
    }
}

/// `y` is the result.
fn of_function(a: &mut Arithmetic, map: Map, x: StepId, y: StepId) -> Option<Partial> {
    use Map::*;
    let factor = match map {
        Copy | Real | ToF32 | ToF16 | ToBf16 => return Some(Partial::SAME),
        Conjugate => return Some(Partial { conjugates: true, ..Partial::SAME }),
        Imag | Angle if !a.is_complex(x) => return None,
        Negative => a.number(-1.0),
        Imag => a.imaginary(-1.0),
        Abs if a.is_complex(x) => {
            let (conjugate, divisor) = (a.conjugate(x), a.only_where(y, y, 1.0));
            a.map(Unscale, &[conjugate, divisor])
        }
        Abs => {
            let zero = a.number(0.0);
            let [above, below] = [[zero, x], [x, zero]].map(|pair| a.map(Less, &pair));
            a.map(Subtract, &[above, below])
        }
        SquaredAbs => {
            let conjugate = a.conjugate(x);
            a.with(Multiply, conjugate, 2.0)
        }
        Angle => {
            let minus_i = a.imaginary(-1.0);
            return Some(quotient_unless_by_zero(a, minus_i, x));
        }
        Sqrt => a.reciprocal(0.5, y),
        Exp => y,
        Log => a.reciprocal(1.0, x),
        Log10 => a.reciprocal(LN_10.recip(), x),
        Sin => a.map(Cos, &[x]),
        Cos => {
            let sine = a.map(Sin, &[x]);
            a.map(Negative, &[sine])
        }
        Tan => a.one_plus_square(1.0, y),
        Arcsin | Arccos => {
            let square = a.one_plus_square(-1.0, x);
            let root = a.map(Sqrt, &[square]);
            a.reciprocal(if map == Arcsin { 1.0 } else { -1.0 }, root)
        }
        Arctan => {
            let square = a.one_plus_square(1.0, x);
            a.reciprocal(1.0, square)
        }
        Sinh => a.map(Cosh, &[x]),
        Cosh => a.map(Sinh, &[x]),
        Tanh => a.one_plus_square(-1.0, y),
        Cis => {
            let [cosine, sine] = [Real, Imag].map(|part| a.map(part, &[y]));
            let re = a.map(Negative, &[sine]);
            a.graph.complex(re, cosine)
        }
        Floor | Trunc | Rint => return None,
        _ => unreachable!("{} has several operands", map.name()),
    };
    Some(Partial::times(factor))
}

fn of_several(a: &mut Arithmetic, map: Map, x: &[StepId], y: StepId, at: usize) -> Option<Partial> {
    use Map::*;
    let factor = match (map, at) {
        (Less | LessEqual | Equal | NotEqual, _) | (Where, 0) => return None,
        (Add, _) | (Subtract | Complex | Remainder, 0) | (MultiplyAdd, 2) => {
            return Some(Partial::SAME);
        }
        (Subtract, _) => a.number(-1.0),
        (Complex, _) => a.imaginary(1.0),
        (Multiply | Scale | MultiplyAdd, _) => x[1 - at],
        (Divide | Unscale, 0) => a.reciprocal(1.0, x[1]),
        (Divide | Unscale, _) => {
            let quotient = a.over(y, x[1]);
            a.map(Negative, &[quotient])
        }
        (Remainder, _) => {
            let multiple = a.map(Subtract, &[y, x[0]]);
            let quotient = a.over(multiple, x[1]);
            a.map(Rint, &[quotient])
        }
        (Where, 1) => return Some(Partial::SAME.only_where(x[0])),
        (Where, _) => return Some(Partial::SAME.only_where(a.with(Equal, x[0], 0.0))),
        (Minimum | Maximum, _) => {
            let (own, other) = (x[at], x[1 - at]);
            let loses = a.map(Less, &if map == Maximum { [own, other] } else { [other, own] });
            let (is_tie, half) = (a.map(Equal, x), a.number(0.5));
            let share = a.only_where(is_tie, half, 1.0);
            return Some(Partial::times(share).only_where(a.with(Equal, loses, 0.0)));
        }
        (Power, 0) => {
            let less_one = match a.graph.as_number(a.graph.without_zero_part(x[1])) {
                Some(0.0) => return None,
                Some(exponent) => a.number(exponent - 1.0),
                None => {
                    // The factor is 0 for an exponent of 0, even where the base is 0 too.
                    let [base, exponent] = [x[0], x[1]].map(|it| a.with(NotEqual, it, 0.0));
                    let is_regular = a.map(Maximum, &[base, exponent]);
                    let less_one = a.with(Subtract, x[1], 1.0);
                    a.only_where(is_regular, less_one, 0.0)
                }
            };
            let power = a.binary(Power, x[0], less_one);
            a.times(power, x[1])
        }
        (Power, _) => {
            let is_regular = a.with(NotEqual, x[0], 0.0);
            let base = a.only_where(is_regular, x[0], 1.0);
            let logarithm = a.map(Log, &[base]);
            a.times(y, logarithm)
        }
        (Arctan2, _) => {
            let point = a.graph.complex(x[1], x[0]);
            let numerator = if at == 0 { x[1] } else { a.map(Negative, &[x[0]]) };
            let square = a.map(SquaredAbs, &[point]);
            return Some(quotient_unless_by_zero(a, numerator, square));
        }
        _ => unreachable!("{} has one operand", map.name()),
    };
    Some(Partial::times(factor))
}

/// It is that of each term, and their sum is the change of the result.
fn of_reduction(a: &mut Arithmetic, how: Reduction, x: StepId, y: StepId) -> Option<Partial> {
    let shape = a.graph.steps[y].shape.clone();
    match how {
        Reduction::Sum => Some(Partial::SAME),
        Reduction::Mean => {
            let [terms, means] = [x, y].map(|id| a.graph.steps[id].count() as f64);
            Some(Partial::times(a.number(means / terms)))
        }
        Reduction::Max | Reduction::Min => {
            let is_extreme = a.map(Map::Equal, &[x, y]);
            let ties = a.summed_to(is_extreme, &shape);
            Some(Partial::times(a.reciprocal(1.0, ties)).only_where(is_extreme))
        }
        Reduction::ArgMax | Reduction::ArgMin | Reduction::MeanError => None,
    }
}

fn quotient_unless_by_zero(a: &mut Arithmetic, numerator: StepId, divisor: StepId) -> Partial {
    let is_regular = a.with(Map::NotEqual, divisor, 0.0);
    let divisor = a.only_where(is_regular, divisor, 1.0);
    Partial::times(a.over(numerator, divisor)).only_where(is_regular)
}
