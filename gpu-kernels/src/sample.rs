//! Numbers as radios deliver them. They travel to the card as they are, and a load converts them.

use bytemuck::{Pod, Zeroable};
use gpu_std::{Complex, Index, Real, Table};

/// The type of each real number in a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Pod, Zeroable)]
#[repr(transparent)]
pub struct Format(u32);

#[allow(missing_docs)]
impl Format {
    pub const U8: Self = Self(0);
    pub const I8: Self = Self(1);
    pub const I16: Self = Self(2);
    pub const F32: Self = Self(3);
    pub const F64: Self = Self(4);

    /// That of `f32` or `f64`.
    pub const fn of<T: Real>() -> Self {
        if size_of::<T>() == 4 { Self::F32 } else { Self::F64 }
    }

    /// The size of a number.
    pub const fn bytes(self) -> usize {
        match self {
            Self::U8 | Self::I8 => 1,
            Self::I16 => 2,
            Self::F32 => 4,
            _ => 8,
        }
    }
}

/// How a buffer's numbers become values. It is a constant of the plan, so only its own arm is compiled.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Encoding {
    /// The type of the numbers.
    pub format: Format,
    /// The unsigned number that stands for zero. Other formats ignore it.
    pub zero: f32,
}

impl Encoding {
    /// The number at an index.
    #[inline(always)]
    pub fn real<T: Real>(self, source: Table<u8>, at: Index) -> T {
        match self.format {
            Format::U8 => widen::<T>(source.read(at).into()) - widen(self.zero),
            Format::I8 => widen(source.cast::<i8>().read(at).into()),
            Format::I16 => widen(source.cast::<i16>().read(at).into()),
            Format::F32 => widen(source.cast::<f32>().read(at)),
            _ => T::narrow(source.cast::<f64>().read(at)),
        }
    }

    /// The two numbers at an index, which counts pairs.
    #[inline(always)]
    pub fn complex<T: Real>(self, source: Table<u8>, at: Index) -> Complex<T> {
        let [re, im] = match self.format {
            Format::U8 => {
                source.cast::<[u8; 2]>().read(at).map(|n| widen::<T>(n.into()) - widen(self.zero))
            }
            Format::I8 => source.cast::<[i8; 2]>().read(at).map(|n| widen(n.into())),
            Format::I16 => source.cast::<[i16; 2]>().read(at).map(|n| widen(n.into())),
            Format::F32 => source.cast::<[f32; 2]>().read(at).map(widen),
            _ => source.cast::<[f64; 2]>().read(at).map(T::narrow),
        };
        Complex::new(re, im)
    }
}

#[inline(always)]
fn widen<T: Real>(number: f32) -> T {
    T::narrow(number.into())
}
