//! Division by a number that the host knows, which `ptxas` would leave as a slow `div`.

use bytemuck::{Pod, Zeroable};

/// A divisor, as a multiplier and a shift (Granlund and Montgomery's method).
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Divisor {
    value: u64,
    /// `floor(2^(64 + shift) / value)`, or zero if the value is a power of two.
    reciprocal: u64,
    /// `floor(log2(value))`.
    shift: u64,
}

impl Divisor {
    /// # Panics
    /// If `value` is zero.
    pub fn new(value: impl Into<u64>) -> Self {
        let value: u64 = value.into();
        let shift = value.ilog2();
        let reciprocal = match value.is_power_of_two() {
            true => 0,
            false => ((1 << (64 + shift)) / u128::from(value)) as u64,
        };
        Self { value, reciprocal, shift: shift.into() }
    }

    /// One whose reciprocal serves even for a power of two, so that a kernel that learns it only at its
    /// launch needs no branch.
    ///
    /// # Panics
    /// If `value` is below 2.
    pub fn with_reciprocal(value: u32) -> Self {
        let shift = (value - 1).ilog2();
        let reciprocal = ((1 << (64 + shift)) / u128::from(value)) as u64;
        Self { value: value.into(), reciprocal, shift: shift.into() }
    }

    /// The divisor itself.
    #[inline(always)]
    pub fn get(self) -> u64 {
        self.value
    }

    /// The quotient and remainder. Both `n` and the divisor are below 2^31.
    #[inline(always)]
    pub fn div_rem(self, n: u32) -> (u32, u32) {
        let multiplier = ((self.reciprocal >> 32) as u32).wrapping_add(1);
        let high = ((u64::from(n) * u64::from(multiplier)) >> 32) as u32;
        let value = self.value as u32;
        match self.reciprocal {
            0 => (n >> self.shift, n & (value - 1)),
            _ => (high >> self.shift, n - (high >> self.shift) * value),
        }
    }

    /// The quotient of an `n` below 2^31, by a divisor that is [`with_reciprocal`](Self::with_reciprocal).
    #[inline(always)]
    pub fn quotient(self, n: u32) -> u32 {
        let multiplier = (self.reciprocal >> 32) as u32 + 1;
        ((u64::from(n) * u64::from(multiplier)) >> 32) as u32 >> self.shift
    }

    /// The same for an `n` below 2^63.
    #[inline(always)]
    pub fn quotient_wide(self, n: u64) -> u64 {
        ((u128::from(n) * u128::from(self.reciprocal + 1)) >> 64) as u64 >> self.shift
    }

    /// The quotient and remainder of an `n` below 2^63.
    #[inline(always)]
    pub fn div_rem_wide(self, n: u64) -> (u64, u64) {
        let high = ((u128::from(n) * u128::from(self.reciprocal + 1)) >> 64) as u64;
        match self.reciprocal {
            0 => (n >> self.shift, n & (self.value - 1)),
            _ => (high >> self.shift, n - (high >> self.shift) * self.value),
        }
    }
}
