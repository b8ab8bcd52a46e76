//! The GPU's atomics. All are atomic for the whole card, and all but two are relaxed.

use super::memory::shared_address;
use crate::instruction::{Address, Class, Update, Word};
use core::arch::asm;

/// One instruction, in the memory of `$address`. Its name is `$name`, the memory's, and then `$rest`.
macro_rules! in_memory {
    ($address:expr, $name:literal, $rest:expr, $($operands:tt)*) => {
        // SAFETY: the launch vouches that the element is inside its buffer and aligned.
        unsafe {
            match $address {
                Address::Global(at) => {
                    asm!(concat!($name, ".global", $rest), $($operands)*, at = in(reg64) at, options(nostack))
                }
                Address::Shared(at) => {
                    let at = shared_address(at);
                    asm!(concat!($name, ".shared", $rest), $($operands)*, at = in(reg32) at, options(nostack))
                }
                Address::Pointer(at) => {
                    asm!(concat!($name, $rest), $($operands)*, at = in(reg64) at, options(nostack))
                }
            }
        }
    };
}

/// An update of an element of `$bits` bits.
macro_rules! of_size {
    ($address:expr, $update:expr, $bits:literal, $class:ident, $word:ty) => {{
        let (mut old, bits): ($word, _) = (0, |element: E| element.bits() as $word);
        macro_rules! atom {
            ($operation:literal, $operand:expr) => {
                in_memory!(
                    $address, "atom.relaxed.gpu", concat!(".", $operation, $bits, " {}, [{at}], {};"),
                    out($class) old, in($class) bits($operand)
                )
            };
        }
        match ($update, E::CLASS) {
            (Update::Load | Update::Peek, _) => {
                in_memory!($address, "ld.relaxed.gpu", concat!(".b", $bits, " {}, [{at}];"), out($class) old)
            }
            (Update::Acquire, _) => {
                in_memory!($address, "ld.acquire.gpu", concat!(".b", $bits, " {}, [{at}];"), out($class) old)
            }
            (Update::Release(operand), _) => {
                in_memory!($address, "red.release.gpu", concat!(".add.u", $bits, " [{at}], {};"), in($class) bits(operand))
            }
            (Update::Store(new), _) => {
                in_memory!($address, "st.relaxed.gpu", concat!(".b", $bits, " [{at}], {};"), in($class) bits(new))
            }
            (Update::CompareAndSwap { expected, new }, _) => in_memory!(
                $address, "atom.relaxed.gpu", concat!(".cas.b", $bits, " {}, [{at}], {}, {};"),
                out($class) old, in($class) bits(expected), in($class) bits(new)
            ),
            (Update::Swap(new), _) => atom!("exch.b", new),
            (Update::Add(operand), Class::Float) => atom!("add.f", operand),
            (Update::Add(operand), _) => atom!("add.u", operand),
            (Update::Min(operand), Class::Signed) => atom!("min.s", operand),
            (Update::Min(operand), _) => atom!("min.u", operand),
            (Update::Max(operand), Class::Signed) => atom!("max.s", operand),
            (Update::Max(operand), _) => atom!("max.u", operand),
            (Update::And(operand), _) => atom!("and.b", operand),
            (Update::Or(operand), _) => atom!("or.b", operand),
            (Update::Xor(operand), _) => atom!("xor.b", operand),
        }
        E::with_bits(old.into())
    }};
}

#[inline(always)]
pub fn atomic<E: Word>(address: Address, update: Update<E>) -> E {
    if size_of::<E>() == 4 {
        of_size!(address, update, 32, reg32, u32)
    } else {
        of_size!(address, update, 64, reg64, u64)
    }
}
