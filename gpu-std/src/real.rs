//! The two precisions, and the arithmetic that needs a fused multiply-add.

use crate::{Complex, body};
use core::fmt::Debug;
use core::ops::Neg;

/// `f32` or `f64`.
pub trait Real:
    bytemuck::Pod + num_traits::Num + PartialOrd + Neg<Output = Self> + Debug + Send + Sync
{
    /// The nearest value to `value`.
    fn narrow(value: f64) -> Self;

    /// The same value as an `f64`.
    fn widen(self) -> f64;

    /// `self * factor + addend`, in one instruction. Rust never fuses `a * b + c` by itself.
    fn fma(self, factor: Self, addend: Self) -> Self;

    /// The square root, correctly rounded.
    fn square_root(self) -> Self;

    /// `-self`, in a form that `ptxas` folds into the next stage's arithmetic. Rust's own becomes a
    /// flip of the sign bit, which it does not.
    fn negated(self) -> Self;
}

macro_rules! real {
    ($type:ty, $fma:path, $negate:path, $sqrt:path) => {
        impl Real for $type {
            #[inline(always)]
            fn narrow(value: f64) -> Self {
                value as Self
            }

            #[inline(always)]
            fn widen(self) -> f64 {
                self.into()
            }

            #[inline(always)]
            fn fma(self, factor: Self, addend: Self) -> Self {
                $fma(self, factor, addend)
            }

            #[inline(always)]
            fn negated(self) -> Self {
                $negate(self)
            }

            #[inline(always)]
            fn square_root(self) -> Self {
                $sqrt(self)
            }
        }
    };
}
real!(f32, body::fma_f32, body::negate_f32, body::sqrt_f32);
real!(f64, body::fma_f64, body::negate_f64, body::sqrt_f64);

/// The complex product in four instructions, where `*` takes six.
pub trait Times {
    /// `self * other`.
    fn times(self, other: Self) -> Self;

    /// `self * other + addend`, in the same four.
    fn times_plus(self, other: Self, addend: Self) -> Self;
}

impl<T: Real> Times for Complex<T> {
    #[inline(always)]
    fn times(self, other: Self) -> Self {
        Complex {
            re: self.re.fma(other.re, -(self.im * other.im)),
            im: self.re.fma(other.im, self.im * other.re),
        }
    }

    #[inline(always)]
    fn times_plus(self, other: Self, addend: Self) -> Self {
        Complex {
            re: self.re.fma(other.re, (-self.im).fma(other.im, addend.re)),
            im: self.re.fma(other.im, self.im.fma(other.re, addend.im)),
        }
    }
}
