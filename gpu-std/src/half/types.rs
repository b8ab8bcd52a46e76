//! The 16-bit floats of the GPU. The `half` crate would convert in software there.

use bytemuck::{Pod, Zeroable};
use core::cmp::Ordering;
use core::{fmt, ops};

/// The sign's bit.
const SIGN: u16 = 0x8000;

/// `f32` has more than twice the digits, so rounding twice gives what rounding once would.
macro_rules! operators {
    ($type:ident: $($trait:ident $method:ident $assigning_trait:ident $assigning_method:ident),*) => {$(
        impl ops::$trait for $type {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self::from_f32(ops::$trait::$method(self.to_f32(), other.to_f32()))
            }
        }

        impl ops::$assigning_trait for $type {
            #[inline(always)]
            fn $assigning_method(&mut self, other: Self) {
                *self = ops::$trait::$method(*self, other);
            }
        }
    )*};
}

/// `$fraction` is the number of bits after the exponent's.
macro_rules! float {
    ($(#[$doc:meta])* $type:ident, $fraction:literal, $to_f32:path, $from_real:path) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Default, Pod, Zeroable)]
        #[repr(transparent)]
        #[allow(non_camel_case_types)]
        pub struct $type(u16);

        impl $type {
            /// 0.
            pub const ZERO: Self = Self(0);
            /// −0.
            pub const NEG_ZERO: Self = Self(SIGN);
            /// 1.
            pub const ONE: Self = Self(0x4000 - Self::MIN_POSITIVE.0);
            /// −1.
            pub const NEG_ONE: Self = Self(SIGN | Self::ONE.0);
            /// The distance from 1 to the next number.
            pub const EPSILON: Self = Self(Self::ONE.0 - $fraction * Self::MIN_POSITIVE.0);
            /// The smallest positive normal number.
            pub const MIN_POSITIVE: Self = Self(1 << $fraction);
            /// The largest finite number.
            pub const MAX: Self = Self(Self::INFINITY.0 - 1);
            /// The lowest finite number.
            pub const MIN: Self = Self(SIGN | Self::MAX.0);
            /// ∞.
            pub const INFINITY: Self = Self(SIGN - Self::MIN_POSITIVE.0);
            /// −∞.
            pub const NEG_INFINITY: Self = Self(SIGN | Self::INFINITY.0);
            /// Not a number.
            pub const NAN: Self = Self(Self::INFINITY.0 | (Self::MIN_POSITIVE.0 / 2));

            /// The number with these bits.
            #[inline(always)]
            pub const fn from_bits(bits: u16) -> Self {
                Self(bits)
            }

            /// Its bits.
            #[inline(always)]
            pub const fn to_bits(self) -> u16 {
                self.0
            }

            /// The nearest number, or at a tie, the even one.
            #[inline(always)]
            pub fn from_f32(value: f32) -> Self {
                Self($from_real(value))
            }

            /// The nearest number, or at a tie, the even one.
            #[inline(always)]
            pub fn from_f64(value: f64) -> Self {
                Self($from_real(value))
            }

            /// The same value.
            #[inline(always)]
            pub fn to_f32(self) -> f32 {
                $to_f32(self.0)
            }

            /// The same value.
            #[inline(always)]
            pub fn to_f64(self) -> f64 {
                self.to_f32().into()
            }

            /// Whether it is NaN.
            #[inline(always)]
            pub const fn is_nan(self) -> bool {
                self.0 & !SIGN > Self::INFINITY.0
            }

            /// Whether it is an infinity.
            #[inline(always)]
            pub const fn is_infinite(self) -> bool {
                self.0 & !SIGN == Self::INFINITY.0
            }

            /// Whether it is neither an infinity nor NaN.
            #[inline(always)]
            pub const fn is_finite(self) -> bool {
                self.0 & !SIGN < Self::INFINITY.0
            }

            /// Whether its sign bit is set.
            #[inline(always)]
            pub const fn is_sign_negative(self) -> bool {
                self.0 & SIGN != 0
            }

            /// The larger, or the one that is not NaN.
            #[inline(always)]
            pub fn max(self, other: Self) -> Self {
                if self.is_nan() || other > self { other } else { self }
            }

            /// The smaller, or the one that is not NaN.
            #[inline(always)]
            pub fn min(self, other: Self) -> Self {
                if self.is_nan() || other < self { other } else { self }
            }
        }

        impl From<$type> for f32 {
            #[inline(always)]
            fn from(value: $type) -> Self {
                value.to_f32()
            }
        }

        impl From<$type> for f64 {
            #[inline(always)]
            fn from(value: $type) -> Self {
                value.to_f64()
            }
        }

        impl PartialEq for $type {
            #[inline(always)]
            fn eq(&self, other: &Self) -> bool {
                self.to_f32() == other.to_f32()
            }
        }

        impl PartialOrd for $type {
            #[inline(always)]
            fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
                self.to_f32().partial_cmp(&other.to_f32())
            }
        }

        impl fmt::Debug for $type {
            #[inline(always)]
            fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                fmt::Debug::fmt(&self.to_f32(), formatter)
            }
        }

        impl fmt::Display for $type {
            #[inline(always)]
            fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                fmt::Display::fmt(&self.to_f32(), formatter)
            }
        }

        impl ops::Neg for $type {
            type Output = Self;

            #[inline(always)]
            fn neg(self) -> Self {
                Self(self.0 ^ SIGN)
            }
        }

        operators!($type: Add add AddAssign add_assign, Sub sub SubAssign sub_assign);
        operators!($type: Mul mul MulAssign mul_assign, Div div DivAssign div_assign);
    };
}

float! {
    /// A number in IEEE half precision.
    f16, 10, super::to_f32, super::from_real
}

float! {
    /// A bfloat16, which has the range of an `f32` and 8 of its digits.
    bf16, 7, super::bf16_to_f32, super::bf16_from_real
}
