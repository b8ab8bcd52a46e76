//! An array of a program that is being built, and what can be done with it.

use super::array::Array;
use super::draft::Draft;
use super::graph::{Constants, Convolve, NodeId, Reduction};
use super::transform::Transform;
use super::view::{Edge, View};
use crate::{Complex, Error, Layout, Result};
use gpu_kernels::maps::Map;
use gpu_std::stage::Call;
use std::cell::RefCell;
use std::ops::{Add, Div, Mul, Neg, Range, Sub};

/// One item's array, whose axes are numbered from 0. Operands broadcast as in NumPy.
///
/// No operation fails at once. The first that is wrong is the error of
/// [`Builder::build`](crate::program::Builder::build).
#[derive(Clone, Copy, Debug)]
pub struct Value<'p> {
    draft: &'p RefCell<Draft>,
    /// There is none after a fault.
    node: Option<NodeId>,
}

/// An operand: a [`Value`], or a real or complex number that becomes a constant of the plan.
pub trait IntoValue<'p> {
    /// Itself as a value of the same program as `other`.
    fn beside(self, other: Value<'p>) -> Value<'p>;
}

macro_rules! maps {
    ($($(#[$doc:meta])* $name:ident($($other:ident),*) = $map:ident;)*) => {$(
        $(#[$doc])*
        pub fn $name(self $(, $other: impl IntoValue<'p>)*) -> Self {
            self.map(Map::$map, &[$($other.beside(self)),*])
        }
    )*};
}

macro_rules! reductions {
    ($($name:ident = $reduction:ident;)*) => {$(
        #[doc = concat!("[`Reduction::", stringify!($reduction), "`] along some axes, which stay with length 1.")]
        pub fn $name(self, axes: impl AsRef<[usize]>) -> Self {
            self.reduce(Reduction::$reduction, axes)
        }
    )*};
}

impl<'p> Value<'p> {
    pub(super) fn new(
        draft: &'p RefCell<Draft>,
        operation: &'static str,
        add: impl FnOnce(&mut Draft) -> Result<NodeId>,
    ) -> Self {
        Self { draft, node: draft.borrow_mut().attempt(operation, add) }
    }

    /// The shape of an item. It is empty after a fault.
    pub fn shape(self) -> Vec<usize> {
        self.node.map_or(Vec::new(), |id| self.draft.borrow().node(id).shape.clone())
    }

    /// Whether its elements are complex.
    pub fn is_complex(self) -> bool {
        self.node.is_some_and(|id| self.draft.borrow().node(id).complex)
    }

    /// Any map, of this value and then the others.
    pub fn map(self, map: Map, others: &[Self]) -> Self {
        self.then(map.name(), |draft, _| {
            let operands = [self]
                .iter()
                .chain(others)
                .map(|value| value.node_in(self.draft))
                .collect::<Result<Vec<_>>>()?;
            draft.map(map, &operands)
        })
    }

    maps! {
        /// The real part.
        re() = Real;
        /// The imaginary part.
        im() = Imag;
        /// The complex value with this real part, and that imaginary one.
        with_im(im) = Complex;
        /// The complex conjugate.
        conj() = Conjugate;
        /// The magnitude.
        abs() = Abs;
        /// The square of the magnitude.
        abs_squared() = SquaredAbs;
        /// The angle, from −π to π.
        angle() = Angle;
        /// The square root. That of a negative real value is NaN.
        sqrt() = Sqrt;
        /// This value to a power.
        pow(exponent) = Power;
        /// The exponential.
        exp() = Exp;
        /// `exp(i·x)` of a real value.
        cis() = Cis;
        /// The natural logarithm.
        ln() = Log;
        /// The logarithm to base 10.
        log10() = Log10;
        /// The sine.
        sin() = Sin;
        /// The cosine.
        cos() = Cos;
        /// The tangent.
        tan() = Tan;
        /// The inverse sine of a real value.
        asin() = Arcsin;
        /// The inverse cosine of a real value.
        acos() = Arccos;
        /// The inverse tangent of a real value.
        atan() = Arctan;
        /// The angle of the point whose y this is.
        atan2(x) = Arctan2;
        /// The hyperbolic sine.
        sinh() = Sinh;
        /// The hyperbolic cosine.
        cosh() = Cosh;
        /// The hyperbolic tangent.
        tanh() = Tanh;
        /// Each part times a real factor. Unlike `*`, it makes no NaN of an infinite part.
        scale(factor) = Scale;
        /// Each part over a real divisor.
        unscale(divisor) = Unscale;
        /// `self * factor + addend`, with fused multiply-adds.
        mul_add(factor, addend) = MultiplyAdd;
        /// The lesser of two real values, or NaN if one is.
        minimum(other) = Minimum;
        /// The greater of two real values, or NaN if one is.
        maximum(other) = Maximum;
        /// 1 where this is less than the other, and else 0.
        less(other) = Less;
        /// 1 where this is at most the other, and else 0.
        less_equal(other) = LessEqual;
        /// 1 where the two are equal, and else 0.
        equal(other) = Equal;
        /// 0 where the two are equal, and else 1.
        not_equal(other) = NotEqual;
        /// NumPy's `where`: the first where this is not 0, and else the second.
        select(if_true, if_false) = Where;
    }

    /// 1 where this is greater than the other, and else 0.
    pub fn greater(self, other: impl IntoValue<'p>) -> Self {
        other.beside(self).less(self)
    }

    /// 1 where this is at least the other, and else 0.
    pub fn greater_equal(self, other: impl IntoValue<'p>) -> Self {
        other.beside(self).less_equal(self)
    }

    /// A map of your own. The stage sees each element as one of a [`Pipeline`](crate::Pipeline) does.
    /// It may bind the tables and the [scalars](crate::stage::Scalar) that its builder already has.
    ///
    /// # Safety
    /// As for [`Pipeline::before`](crate::Pipeline::before).
    #[allow(unsafe_code)]
    pub unsafe fn stage(self, stage: Call) -> Self {
        self.then(stage.stage.name, |draft, id| draft.stage(stage, id))
    }

    /// Any transform. An inverse real one makes 2(m − 1) values of the m along its last axis.
    pub fn transform(self, transform: Transform) -> Self {
        self.then("transform", |draft, id| draft.transform(transform, id, None))
    }

    /// A transform of this `length` along its last axis, as with NumPy's `n`. The operand is padded or cut to
    /// fit: for an inverse real transform, to `length / 2 + 1` bins.
    pub fn transform_to(self, transform: Transform, length: usize) -> Self {
        self.then("transform", |draft, id| draft.transform(transform, id, Some(length)))
    }

    /// Any reduction along some axes, which stay with length 1.
    pub fn reduce(self, reduction: Reduction, axes: impl AsRef<[usize]>) -> Self {
        self.then(reduction.name(), |draft, id| draft.reduce(reduction, id, axes.as_ref()))
    }

    reductions! {
        sum = Sum;
        mean = Mean;
        max = Max;
        min = Min;
        argmax = ArgMax;
        argmin = ArgMin;
    }

    /// The elements of a range along an axis.
    pub fn slice(self, axis: usize, range: Range<usize>) -> Self {
        self.slice_by(axis, range, 1)
    }

    /// The first of a range along an axis, and then each that is `step` further on.
    pub fn slice_by(self, axis: usize, range: Range<usize>, step: usize) -> Self {
        self.then("slice", |draft, id| {
            Error::check_range("the end of a slice", range.end, 1..=draft.length(id, axis)?)?;
            Error::check_range("the start of a slice", range.start, 0..=range.end - 1)?;
            Error::check_range("the step of a slice", step, 1..=usize::MAX)?;
            let length = range.len().div_ceil(step);
            draft.slice(id, axis, range.start as isize, step as isize, Edge::Zero, length)
        })
    }

    /// An axis backwards.
    pub fn flip(self, axis: usize) -> Self {
        self.then("flip", |draft, id| {
            let length = draft.length(id, axis)?;
            draft.slice(id, axis, length as isize - 1, -1, Edge::Zero, length)
        })
    }

    /// With so many zeros before an axis, and after it.
    pub fn pad(self, axis: usize, before: usize, after: usize) -> Self {
        self.then("pad", |draft, id| {
            let added = before.saturating_add(after);
            Error::check_range("the padding", added, 0..=Layout::MOST_ELEMENTS)?;
            let length = draft.length(id, axis)? + added;
            draft.slice(id, axis, -(before as isize), 1, Edge::Zero, length)
        })
    }

    /// With the end of an axis padded with zeros or cut off, as NumPy's `n` does.
    pub fn resize(self, axis: usize, length: usize) -> Self {
        self.window(axis, 0, length, Edge::Zero)
    }

    /// So many elements along an axis from `start` on, which may reach beyond its ends.
    pub fn window(self, axis: usize, start: isize, length: usize, edge: Edge) -> Self {
        self.then("window", |draft, id| {
            let distance = start.unsigned_abs();
            Error::check_range("the start of a window", distance, 0..=Layout::MOST_ELEMENTS)?;
            draft.slice(id, axis, start, 1, edge, length)
        })
    }

    /// With each element so much further along an axis. Those that pass its end come round.
    pub fn roll(self, axis: usize, shift: isize) -> Self {
        self.then("roll", |draft, id| {
            let length = draft.length(id, axis)?;
            draft.slice(id, axis, -(shift % length as isize), 1, Edge::Wrap, length)
        })
    }

    /// A [`roll`](Self::roll) along `axis`, by `step` times the index along the axis `by`.
    pub fn shear(self, axis: usize, by: usize, step: isize) -> Self {
        self.then("shear", |draft, id| {
            let shape = draft.node(id).shape.clone();
            Error::check_axes(&[axis, by], shape.len())?;
            match step % shape[axis] as isize {
                step if step == 0 || shape[by] == 1 => Ok(id),
                step => draft.view(View::Shear { axis, by, step }, id, shape),
            }
        })
    }

    /// With its axes in this order.
    pub fn permute(self, order: impl Into<Vec<usize>>) -> Self {
        self.then("permute", |draft, id| draft.permute(id, order.into()))
    }

    /// The same elements in C order, in another shape.
    pub fn reshape(self, shape: impl Into<Vec<usize>>) -> Self {
        self.then("reshape", |draft, id| draft.reshape(id, shape.into()))
    }

    /// Repeated to fill a shape.
    pub fn broadcast(self, shape: impl AsRef<[usize]>) -> Self {
        self.then("broadcast", |draft, id| draft.broadcast(id, shape.as_ref()))
    }

    /// Makes an axis two: all the frames that fit it, `hop` apart, and the `length` elements of each.
    pub fn frames(self, axis: usize, length: usize, hop: usize) -> Self {
        self.then("frames", |draft, id| {
            let whole = draft.length(id, axis)?;
            Error::check_range("the length of a frame", length, 1..=whole)?;
            Error::check_range("the hop between frames", hop, 1..=usize::MAX)?;
            let mut shape = draft.node(id).shape.clone();
            shape.splice(axis..=axis, [(whole - length) / hop + 1, length]);
            draft.view(View::Frames { axis, hop: hop.min(whole) }, id, shape)
        })
    }

    /// Direct sums with a filter, into a shape that the caller has checked.
    pub(crate) fn convolve(self, filter: Self, how: Convolve, shape: Vec<usize>) -> Self {
        self.then("convolve", |draft, id| {
            draft.convolve(how, &[id, filter.node_in(self.draft)?], shape)
        })
    }

    /// A transform that may be twice as long as a user's. A convolution pads to such lengths, which need no
    /// padding of Bluestein's on top.
    pub(crate) fn padded_transform(self, transform: Transform, length: usize) -> Self {
        self.then("transform", |draft, id| draft.padded_transform(transform, id, Some(length)))
    }

    /// Itself with a layout's shape. It is a fault unless both are complex, or neither.
    pub(crate) fn conforming(self, layout: &Layout) -> Self {
        self.then("operand", |draft, id| {
            draft.check_operands(&[id], draft.node(id).complex == layout.extent.complex)?;
            draft.broadcast(id, &layout.shape)
        })
    }

    /// Itself, which lies as this array of its shape does if it goes to scratch.
    pub(crate) fn laid_out(self, array: &Array) -> Self {
        self.then("layout", |draft, id| draft.lay_out(id, array))
    }

    pub(super) fn then(
        self,
        operation: &'static str,
        add: impl FnOnce(&mut Draft, NodeId) -> Result<NodeId>,
    ) -> Self {
        Self::new(self.draft, operation, |draft| add(draft, self.node_in(self.draft)?))
    }

    pub(super) fn node_in(self, draft: &RefCell<Draft>) -> Result<NodeId> {
        self.node.filter(|_| std::ptr::eq(self.draft, draft)).ok_or(Error::ForeignValue)
    }

    fn number(self, parts: &[f64]) -> Self {
        let number = Constants(parts.into());
        self.then("constant", |draft, _| draft.constant(Vec::new(), number, parts.len() == 2))
    }
}

impl<'p> IntoValue<'p> for Value<'p> {
    fn beside(self, _: Self) -> Self {
        self
    }
}

impl<'p> IntoValue<'p> for f64 {
    fn beside(self, other: Value<'p>) -> Value<'p> {
        other.number(&[self])
    }
}

impl<'p> IntoValue<'p> for Complex<f64> {
    fn beside(self, other: Value<'p>) -> Value<'p> {
        other.number(&[self.re, self.im])
    }
}

impl Neg for Value<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.map(Map::Negative, &[])
    }
}

macro_rules! operators {
    ($($trait:ident::$method:ident = $map:ident),*) => {$(
        impl<'p, Other: IntoValue<'p>> $trait<Other> for Value<'p> {
            type Output = Self;

            fn $method(self, other: Other) -> Self {
                self.map(Map::$map, &[other.beside(self)])
            }
        }
        operators!(f64, $trait::$method);
        operators!(Complex<f64>, $trait::$method);
    )*};
    ($number:ty, $trait:ident::$method:ident) => {
        impl<'p> $trait<Value<'p>> for $number {
            type Output = Value<'p>;

            fn $method(self, value: Value<'p>) -> Value<'p> {
                self.beside(value).$method(value)
            }
        }
    };
}
operators!(Add::add = Add, Sub::sub = Subtract, Mul::mul = Multiply, Div::div = Divide);
