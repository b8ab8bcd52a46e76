//! The variants of the instructions that both bodies carry out. Each is a constant once a kernel is inlined.

/// A special register that tells a thread where it is.
#[derive(Clone, Copy)]
pub enum Place {
    ThreadIdx,
    BlockIdx,
    BlockDim,
    GridDim,
}

#[derive(Clone, Copy)]
pub enum Axis {
    X,
    Y,
    Z,
}

/// Who is sure to see a thread's accesses in order.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fence {
    Block,
    Device,
    System,
}

/// How a shuffle finds the lane that it reads.
#[derive(Clone, Copy)]
pub enum Shuffle {
    Index,
    Up,
    Down,
    Xor,
}

impl Shuffle {
    /// The lane that `lane` reads, unless PTX counts it as out of range.
    #[inline(always)]
    pub fn source(self, lane: u32, operand: u32, width: u32) -> Option<u32> {
        let (first, last, operand) = (lane & !(width - 1), lane | (width - 1), operand % 32);
        match self {
            Self::Index => Some(first | (operand & (width - 1))),
            Self::Up => lane.checked_sub(operand).filter(|&source| source >= first),
            Self::Down => Some(lane + operand).filter(|&source| source <= last),
            Self::Xor => Some(lane ^ operand).filter(|&source| source <= last),
        }
    }
}

/// An element of shared memory: the start of its array, and the bytes from there.
#[derive(Clone, Copy, Debug)]
pub struct SharedAddress {
    /// On a GPU it is an address. The simulator numbers its arrays.
    pub array: u32,
    pub offset: i64,
}

/// An element in any memory.
#[derive(Clone, Copy, Debug)]
pub enum Address {
    Global(u64),
    Shared(SharedAddress),
    Pointer(*mut u8),
}

/// What an atomic does to an element, and with what.
#[derive(Clone, Copy)]
pub enum Update<E> {
    Load,
    /// A load that is sure not to be waiting for another thread.
    Peek,
    /// A load, after which the thread sees what came before the releases of the element.
    Acquire,
    /// An addition that is such a release. It returns nothing of use.
    Release(E),
    Store(E),
    Swap(E),
    CompareAndSwap {
        expected: E,
        new: E,
    },
    Add(E),
    Min(E),
    Max(E),
    And(E),
    Or(E),
    Xor(E),
}

/// How an atomic reads the bits of a number.
#[derive(Clone, Copy, PartialEq)]
pub enum Class {
    Unsigned,
    Signed,
    Float,
}

/// A number of 4 or 8 bytes that the card has atomics for.
pub trait Word: bytemuck::Pod + PartialOrd {
    const CLASS: Class;

    /// An integer's sum wraps.
    fn plus(self, other: Self) -> Self;
    fn minus(self) -> Self;
    fn bits(self) -> u64;
    fn with_bits(bits: u64) -> Self;
}

macro_rules! words {
    ($($type:ty: $class:ident, $bits:ty, $plus:path, $minus:path;)*) => {$(
        impl Word for $type {
            const CLASS: Class = Class::$class;

            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                $plus(self, other)
            }

            #[inline(always)]
            fn minus(self) -> Self {
                $minus(self)
            }

            #[inline(always)]
            fn bits(self) -> u64 {
                bytemuck::cast::<Self, $bits>(self).into()
            }

            #[inline(always)]
            fn with_bits(bits: u64) -> Self {
                bytemuck::cast(bits as $bits)
            }
        }
    )*};
}
words! {
    u32: Unsigned, u32, u32::wrapping_add, u32::wrapping_neg;
    u64: Unsigned, u64, u64::wrapping_add, u64::wrapping_neg;
    i32: Signed, u32, i32::wrapping_add, i32::wrapping_neg;
    i64: Signed, u64, i64::wrapping_add, i64::wrapping_neg;
    f32: Float, u32, core::ops::Add::add, core::ops::Neg::neg;
    f64: Float, u64, core::ops::Add::add, core::ops::Neg::neg;
}
