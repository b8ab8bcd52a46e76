//! The formats of numbers in memory. They travel to and from the card as they are, and a load or a
//! store converts them.

use crate::number::Stored;
use bytemuck::{Pod, Zeroable};
use gpu_std::{Complex, Global, Index, Real, Table, cursor, kernel, value};

/// Evaluates an expression in which `$N` is the [`Stored`] type of a [`Format`].
#[macro_export]
macro_rules! with_number {
    ($format:expr, $N:ident => $body:expr) => {
        $crate::with_number!(
            $format, $N => $body,
            U8: u8, I8: i8, U16: u16, I16: i16, U32: u32, I32: i32, U64: u64, I64: i64, F32: f32,
            BOOL: $crate::number::Bool, F16: $crate::number::f16, BF16: $crate::number::bf16
        )
    };
    ($format:expr, $N:ident => $body:expr, $($name:ident: $type:ty),*) => {
        match $format {
            $($crate::sample::Format::$name => {
                type $N = $type;
                $body
            })*
            _ => {
                type $N = f64;
                $body
            }
        }
    };
}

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
    pub const U16: Self = Self(5);
    pub const I32: Self = Self(6);
    pub const U32: Self = Self(7);
    pub const BOOL: Self = Self(8);
    pub const F16: Self = Self(9);
    pub const BF16: Self = Self(10);
    pub const I64: Self = Self(11);
    pub const U64: Self = Self(12);

    /// Every format.
    pub const ALL: [Self; 13] = [
        Self::U8,
        Self::I8,
        Self::U16,
        Self::I16,
        Self::U32,
        Self::I32,
        Self::U64,
        Self::I64,
        Self::BOOL,
        Self::F16,
        Self::BF16,
        Self::F32,
        Self::F64,
    ];

    /// That of `f32` or `f64`.
    pub const fn of<T: Real>() -> Self {
        if size_of::<T>() == 4 { Self::F32 } else { Self::F64 }
    }

    /// The size of a number.
    pub const fn bytes(self) -> usize {
        with_number!(self, N => size_of::<N>())
    }

    /// Whether it is an integer without a sign.
    pub const fn is_unsigned(self) -> bool {
        with_number!(self, N => N::UNSIGNED)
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
        with_number!(self.format, N => source.cast::<N>().read(at).less_zero(self.zero))
    }

    /// The two numbers at an index, which counts pairs.
    #[inline(always)]
    pub fn complex<T: Real>(self, source: Table<u8>, at: Index) -> Complex<T> {
        with_number!(self.format, N => {
            let [re, im] = source.cast::<[N; 2]>().read(at);
            Complex::new(re.less_zero(self.zero), im.less_zero(self.zero))
        })
    }
}

/// Writes the value as two numbers of a format. `step` counts pairs.
#[kernel(T = [f32, f64])]
pub fn store_sample<T: Real>(target: Global<u8>, format: Format, step: i64) {
    let (Complex { re, im }, at) = (value::get::<T>(), cursor::plus(step));
    with_number!(format, N => target.cast().write(at, [N::from_real(re), N::from_real(im)]));
}

/// Writes one part of the value as a number of a format: 0 is the real part, and 1 the imaginary.
#[kernel(T = [f32, f64], PART = [0, 1])]
pub fn store_sample_part<T: Real, const PART: usize>(
    target: Global<u8>,
    format: Format,
    step: i64,
) {
    let (Complex { re, im }, at) = (value::get::<T>(), cursor::plus(step));
    with_number!(format, N => target.cast().write(at, N::from_real([re, im][PART])));
}
