//! The types that memory holds, and their conversions to and from the precision of the arithmetic.

use bytemuck::{Pod, Zeroable, cast};
use gpu_std::{Real, half};

pub use gpu_std::{bf16, f16};

/// A real number in memory.
pub trait Stored: Pod {
    /// Whether it is an integer without a sign.
    const UNSIGNED: bool = false;

    /// The nearest value.
    fn to_real<T: Real>(self) -> T;

    /// A float rounds to nearest, with ties to even. An integer converts as `as` does: towards zero,
    /// up to the ends of its range, and with 0 for NaN.
    fn from_real<T: Real>(value: T) -> Self;

    /// The value, where `zero` is the unsigned number that stands for 0. Other types ignore it.
    #[inline(always)]
    fn less_zero<T: Real>(self, zero: f32) -> T {
        // The fuser decides a test of integers, so a `zero` of 0 costs no subtraction. The negations are
        // free, and keep LLVM from subtracting 0 in that case.
        let (value, is_offset) = (self.to_real::<T>(), Self::UNSIGNED && zero.to_bits() != 0);
        if is_offset { zero.to_real::<T>().negated() - value.negated() } else { value }
    }
}

macro_rules! primitives {
    ($($type:ty),*) => {$(
        impl Stored for $type {
            const UNSIGNED: bool = <$type>::MIN == 0 as $type;

            #[inline(always)]
            fn to_real<T: Real>(self) -> T {
                if size_of::<T>() == 4 { cast(self as f32) } else { cast(self as f64) }
            }

            #[inline(always)]
            fn from_real<T: Real>(value: T) -> Self {
                if size_of::<T>() == 4 { cast::<T, f32>(value) as Self } else { value.widen() as Self }
            }
        }
    )*};
}
primitives!(u8, i8, u16, i16, u32, i32, u64, i64, f32, f64);

/// A truth value in a byte, as NumPy and C store one. Any byte but 0 is true, and true is written as 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Pod, Zeroable)]
#[repr(transparent)]
pub struct Bool(pub u8);

impl From<bool> for Bool {
    #[inline(always)]
    fn from(truth: bool) -> Self {
        Self(truth.into())
    }
}

impl From<Bool> for bool {
    #[inline(always)]
    fn from(truth: Bool) -> Self {
        truth.0 != 0
    }
}

impl Stored for Bool {
    #[inline(always)]
    fn to_real<T: Real>(self) -> T {
        if self.into() { T::one() } else { T::zero() }
    }

    #[inline(always)]
    fn from_real<T: Real>(value: T) -> Self {
        (value != T::zero()).into()
    }
}

macro_rules! halves {
    ($($type:ty: $to_f32:path, $from_real:path;)*) => {$(
        impl Stored for $type {
            #[inline(always)]
            fn to_real<T: Real>(self) -> T {
                $to_f32(self.to_bits()).to_real()
            }

            #[inline(always)]
            fn from_real<T: Real>(value: T) -> Self {
                Self::from_bits($from_real(value))
            }
        }
    )*};
}
halves! {
    f16: half::to_f32, half::from_real;
    bf16: half::bf16_to_f32, half::bf16_from_real;
}
