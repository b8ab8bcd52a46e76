//! Integer formulas of an element's coordinates. Every view is one, so views cost only index arithmetic.
//!
//! Each variable has a range, and a formula is simplified as it is built. A roll of a value that
//! never passes the end, or a reshape of a dense array, so becomes a plain sum of strides again.

use std::ops::{Add, Mul, RangeInclusive, Sub};
use std::sync::Arc;

/// `constant + Σ factor·atom`, modulo 2^64. The terms are sorted, and no factor is 0.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Index {
    constant: i64,
    terms: Vec<(Atom, i64)>,
}

/// Quotients round down, and remainders are never negative.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Atom {
    /// A variable, and how many values it takes from 0 on.
    Variable(Variable, i64),
    Quotient(Arc<Index>, i64),
    Remainder(Arc<Index>, i64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Variable {
    /// The coordinate along an axis of a task's shape.
    Axis(usize),
    /// The number of the item in the batch.
    Item,
    /// How many items there are.
    Batch,
    /// How often a thread has gone round a loop.
    Lap,
    /// The number of a line in the batch, or of a reduction's result, and that of an element in it.
    Line,
    Position,
    /// The number of a block in its grid, and of a thread in its block.
    Block,
    Thread,
}

/// Holds where `0 ≤ index < length`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Bound {
    pub index: Index,
    pub length: i64,
}

impl Variable {
    /// The formula that puts these coordinates in the place of those along the axes.
    pub fn each_axis(coordinates: &[Index]) -> impl Fn(Self) -> Option<Index> {
        |variable| {
            if let Self::Axis(axis) = variable { coordinates.get(axis).cloned() } else { None }
        }
    }
}

impl Index {
    /// A variable below `count`.
    pub fn variable(variable: Variable, count: usize) -> Self {
        if count == 1 { Self::default() } else { Atom::Variable(variable, count as i64).into() }
    }

    /// A variable with no limit but the memory that it indexes.
    pub fn unbounded(variable: Variable) -> Self {
        Atom::Variable(variable, 1 << 61).into()
    }

    /// The coordinates of any element of a shape.
    pub fn axes(shape: &[usize]) -> Vec<Self> {
        let axis = |(axis, &length)| Self::variable(Variable::Axis(axis), length);
        shape.iter().enumerate().map(axis).collect()
    }

    /// The number in C order of the element with these coordinates.
    pub fn flatten(at: &[Self], shape: &[usize]) -> Self {
        let axes = at.iter().zip(shape);
        axes.fold(Self::default(), |number, (at, &length)| number * length as i64 + at.clone())
    }

    /// The coordinates of the element with this number in C order.
    pub fn unflatten(&self, shape: &[usize]) -> Vec<Self> {
        let mut step = shape.iter().product::<usize>() as i64;
        let coordinate = |&length: &usize| {
            step /= length as i64;
            self.quotient(step).remainder(length as i64)
        };
        shape.iter().map(coordinate).collect()
    }

    pub fn constant(&self) -> i64 {
        self.constant
    }

    pub fn terms(&self) -> &[(Atom, i64)] {
        &self.terms
    }

    /// What it grows by with each step of a variable, apart from any quotients and remainders.
    pub fn factor(&self, variable: Variable) -> i64 {
        let is_it = |atom: &Atom| matches!(*atom, Atom::Variable(known, _) if known == variable);
        self.terms.iter().find(|(atom, _)| is_it(atom)).map_or(0, |&(_, factor)| factor)
    }

    /// Whether it has no quotient and no remainder.
    pub fn is_linear(&self) -> bool {
        self.terms.iter().all(|(atom, _)| matches!(atom, Atom::Variable(..)))
    }

    pub fn depends_on(&self, variable: Variable) -> bool {
        self.terms.iter().any(|(atom, _)| match atom {
            Atom::Variable(known, _) => *known == variable,
            Atom::Quotient(index, _) | Atom::Remainder(index, _) => index.depends_on(variable),
        })
    }

    /// Whether its every value is a multiple of `divisor`, as far as its factors show.
    pub fn is_multiple_of(&self, divisor: i64) -> bool {
        self.constant % divisor == 0 && self.terms.iter().all(|(_, factor)| factor % divisor == 0)
    }

    /// A range that has all of its values.
    pub fn range(&self) -> RangeInclusive<i128> {
        let (mut least, mut most) = (i128::from(self.constant), i128::from(self.constant));
        for (atom, factor) in &self.terms {
            let (low, high) = atom.range().into_inner();
            let [low, high] = [low, high].map(|end| end.saturating_mul(i128::from(*factor)));
            (least, most) =
                (least.saturating_add(low.min(high)), most.saturating_add(low.max(high)));
        }
        least..=most
    }

    /// Its value, given those of the variables.
    pub fn at(&self, value_of: &impl Fn(Variable) -> i64) -> i64 {
        self.terms.iter().fold(self.constant, |sum, (atom, factor)| {
            let value = match atom {
                Atom::Variable(variable, _) => value_of(*variable),
                Atom::Quotient(index, divisor) => index.at(value_of).div_euclid(*divisor),
                Atom::Remainder(index, divisor) => index.at(value_of).rem_euclid(*divisor),
            };
            sum.wrapping_add(value.wrapping_mul(*factor))
        })
    }

    /// With a formula in the place of each variable that has one.
    pub fn substitute(&self, formula: &impl Fn(Variable) -> Option<Self>) -> Self {
        self.terms.iter().fold(self.constant.into(), |sum, (atom, factor)| {
            let replaced = match atom {
                Atom::Variable(variable, _) => formula(*variable).unwrap_or(atom.clone().into()),
                Atom::Quotient(index, divisor) => index.substitute(formula).quotient(*divisor),
                Atom::Remainder(index, divisor) => index.substitute(formula).remainder(*divisor),
            };
            sum + replaced * *factor
        })
    }

    pub fn quotient(&self, divisor: i64) -> Self {
        let (whole, rest) = self.split(divisor);
        let inner = match (rest.sole_quotient(divisor), rest.constant, &rest.terms[..]) {
            (Some(quotient), ..) => quotient.into(),
            (_, 0, [(Atom::Quotient(index, first), 1)]) if first.checked_mul(divisor).is_some() => {
                index.quotient(first * divisor)
            }
            _ => Atom::Quotient(rest.into(), divisor).into(),
        };
        whole + inner
    }

    pub fn remainder(&self, divisor: i64) -> Self {
        let unwrapped = |(atom, factor): &(Atom, i64)| match atom {
            Atom::Remainder(index, outer) if outer % divisor == 0 && factor.abs() == 1 => {
                (**index).clone() * *factor
            }
            _ => Self::from(atom.clone()) * *factor,
        };
        let (_, rest) = self.split(divisor);
        if let Some(quotient) = rest.sole_quotient(divisor) {
            return rest + -quotient * divisor;
        }
        match rest.terms.iter().map(unwrapped).fold(Self::from(rest.constant), Add::add) {
            plain if plain != rest => plain.remainder(divisor),
            // This shows that two neighbours from an even place stay neighbours.
            _ if divisor % 2 == 0 && (rest.clone() + -(rest.constant % 2)).is_multiple_of(2) => {
                rest.quotient(2).remainder(divisor / 2) * 2 + rest.constant % 2
            }
            _ => Atom::Remainder(rest.into(), divisor).into(),
        }
    }

    /// As `divisor·whole + rest`, where `whole` has the terms that the divisor divides.
    fn split(&self, divisor: i64) -> (Self, Self) {
        let (mut whole, rest): (Vec<_>, _) =
            self.terms.iter().cloned().partition(|(_, factor)| factor % divisor == 0);
        whole.iter_mut().for_each(|(_, factor)| *factor /= divisor);
        (
            Self { constant: self.constant.div_euclid(divisor), terms: whole },
            Self { constant: self.constant.rem_euclid(divisor), terms: rest },
        )
    }

    /// The quotient, if it is the same over the whole range.
    fn sole_quotient(&self, divisor: i64) -> Option<i64> {
        let (least, most) = self.range().into_inner();
        let [least, most] = [least, most].map(|end| end.div_euclid(divisor.into()));
        (least == most).then_some(least as i64)
    }

    /// Joins a remainder with the next digit of the same number, if it has both at dense strides.
    fn with_digits_joined(mut self) -> Self {
        for (low, (atom, factor)) in self.terms.iter().enumerate() {
            let Atom::Remainder(number, base) = atom else { continue };
            let mut next = self.terms.iter().enumerate();
            let joined = next.find_map(|(high, (digit, stride))| {
                let higher =
                    (*stride == factor.wrapping_mul(*base)).then(|| number.quotient(*base))?;
                match digit {
                    Atom::Remainder(index, count) if **index == higher => {
                        Some((high, number.remainder(base.checked_mul(*count)?)))
                    }
                    _ => (Self::from(digit.clone()) == higher).then(|| (high, (**number).clone())),
                }
            });
            if let Some((high, joined)) = joined {
                let joined = joined * *factor;
                self.terms.remove(low.max(high));
                self.terms.remove(low.min(high));
                return self + joined;
            }
        }
        self
    }
}

impl Atom {
    fn range(&self) -> RangeInclusive<i128> {
        match self {
            Self::Variable(_, count) | Self::Remainder(_, count) => 0..=i128::from(count - 1),
            Self::Quotient(index, divisor) => {
                let (least, most) = index.range().into_inner();
                least.div_euclid((*divisor).into())..=most.div_euclid((*divisor).into())
            }
        }
    }
}

impl Bound {
    pub fn new(index: Index, length: usize) -> Self {
        Self { index, length: length as i64 }
    }

    /// Whether it holds, if that is the same for all values of its variables.
    pub fn is_decided(&self) -> Option<bool> {
        let ((least, most), length) = (self.index.range().into_inner(), self.length.into());
        let (always, never) = (least >= 0 && most < length, most < 0 || least >= length);
        (always || never).then_some(always)
    }

    /// Those of some bounds that may fail, once variables are replaced.
    pub fn substitute(bounds: &[Self], formula: &impl Fn(Variable) -> Option<Index>) -> Vec<Self> {
        let replaced = |bound: &Self| Self { index: bound.index.substitute(formula), ..*bound };
        bounds.iter().map(replaced).filter(|bound| bound.is_decided() != Some(true)).collect()
    }

    /// Whether one of them always fails.
    pub fn excludes_all(bounds: &[Self]) -> bool {
        bounds.iter().any(|bound| bound.is_decided() == Some(false))
    }
}

impl From<i64> for Index {
    fn from(constant: i64) -> Self {
        Self { constant, terms: Vec::new() }
    }
}

impl From<Atom> for Index {
    fn from(atom: Atom) -> Self {
        Self { constant: 0, terms: vec![(atom, 1)] }
    }
}

impl Add for Index {
    type Output = Self;

    fn add(mut self, other: Self) -> Self {
        self.constant = self.constant.wrapping_add(other.constant);
        for (atom, factor) in other.terms {
            match self.terms.binary_search_by(|(known, _)| known.cmp(&atom)) {
                Ok(at) => self.terms[at].1 = self.terms[at].1.wrapping_add(factor),
                Err(at) => self.terms.insert(at, (atom, factor)),
            }
        }
        self.terms.retain(|&(_, factor)| factor != 0);
        self.with_digits_joined()
    }
}

impl Add<i64> for Index {
    type Output = Self;

    fn add(self, constant: i64) -> Self {
        Self { constant: self.constant.wrapping_add(constant), ..self }
    }
}

impl Sub for Index {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self + other * -1
    }
}

impl Mul<i64> for Index {
    type Output = Self;

    fn mul(mut self, by: i64) -> Self {
        self.terms.iter_mut().for_each(|(_, factor)| *factor = factor.wrapping_mul(by));
        self.terms.retain(|&(_, factor)| factor != 0);
        Self { constant: self.constant.wrapping_mul(by), ..self }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SHAPE: [usize; 3] = [4, 6, 5];

    /// A formula, and its value at each element of the shape by plain arithmetic.
    fn draw(rng: &mut fastrand::Rng, depth: u32) -> (Index, Vec<i64>) {
        if depth == 0 {
            let axis = rng.usize(..3);
            let values = (0..120).map(|number| [number / 30, number / 5 % 6, number % 5][axis]);
            return (Index::axes(&SHAPE)[axis].clone(), values.collect());
        }
        let ((index, values), n) = (draw(rng, depth - 1), rng.i64(1..13));
        let each = |change: &dyn Fn(i64) -> i64| values.iter().map(|&x| change(x)).collect();
        match rng.u32(..5) {
            0 => (index.quotient(n), each(&|x| x.div_euclid(n))),
            1 => (index.remainder(n), each(&|x| x.rem_euclid(n))),
            2 => (index.remainder(n) + index.quotient(n) * n + -n, each(&|x| x - n)),
            _ => {
                let (other, others) = draw(rng, depth - 1);
                let sums = values.iter().zip(others).map(|(x, y)| x * (n - 6) + y + 3);
                (index * (n - 6) + other + 3, sums.collect())
            }
        }
    }

    #[test]
    fn simplifying_keeps_every_value_and_the_range_has_it() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let (index, values) = draw(&mut rng, 4);
            for (number, value) in (0..).zip(values) {
                let coordinate = |variable| match variable {
                    Variable::Axis(axis) => [number / 30, number / 5 % 6, number % 5][axis],
                    _ => unreachable!(),
                };
                assert_eq!(index.at(&coordinate), value, "{index:?}");
                assert!(index.range().contains(&value.into()), "{index:?}");
            }
        }
    }

    #[test]
    fn a_dense_reshape_and_opposite_rolls_cancel() {
        let number = Index::variable(Variable::Line, 120);
        assert_eq!(Index::flatten(&number.unflatten(&SHAPE), &SHAPE), number);
        assert_eq!(((number.clone() + 7).remainder(120) + -7).remainder(120), number);
    }
}
