//! The GPU's loads and stores.

use crate::Index;
use crate::instruction::SharedAddress;
use bytemuck::{Pod, cast};
use core::arch::asm;

/// One access at `address + step * size`, through an address register of `$bits` bits.
macro_rules! access {
    ($bits:literal $class:ident, $address:expr, $step:expr, $instruction:expr, $($operands:tt)*) => {
        // SAFETY: the launch vouches that the element is inside its buffer, aligned and not raced for.
        unsafe {
            asm!(
                concat!(
                    "{{ .reg .b", $bits, " at; mad.lo.s", $bits, " at, {step}, {size}, {address}; ",
                    $instruction, "; }}"
                ),
                $($operands)*,
                address = in($class) $address,
                step = in($class) $step,
                size = const size_of::<E>(),
                options(nostack),
            )
        }
    };
}

macro_rules! load {
    ($op:literal, $($at:tt)*) => {
        match const { element_size::<E>() } {
            1 => {
                let a: u16;
                access!($($at)*, concat!($op, ".u8 {}, [at]"), out(reg16) a);
                cast(a as u8)
            }
            2 => {
                let a: u16;
                access!($($at)*, concat!($op, ".b16 {}, [at]"), out(reg16) a);
                cast(a)
            }
            4 => {
                let a: u32;
                access!($($at)*, concat!($op, ".b32 {}, [at]"), out(reg32) a);
                cast(a)
            }
            8 => {
                let (a, b): (f32, f32);
                access!($($at)*, concat!($op, ".v2.b32 {{{}, {}}}, [at]"), out(reg32) a, out(reg32) b);
                cast([a, b])
            }
            _ => {
                let (a, b): (f64, f64);
                access!($($at)*, concat!($op, ".v2.b64 {{{}, {}}}, [at]"), out(reg64) a, out(reg64) b);
                cast([a, b])
            }
        }
    };
}

macro_rules! store {
    ($op:literal, $element:expr, $($at:tt)*) => {
        match const { element_size::<E>() } {
            1 => {
                let a = u16::from(cast::<E, u8>($element));
                access!($($at)*, concat!($op, ".u8 [at], {}"), in(reg16) a);
            }
            2 => {
                let a: u16 = cast($element);
                access!($($at)*, concat!($op, ".b16 [at], {}"), in(reg16) a);
            }
            4 => {
                let a: u32 = cast($element);
                access!($($at)*, concat!($op, ".b32 [at], {}"), in(reg32) a);
            }
            8 => {
                let [a, b]: [f32; 2] = cast($element);
                access!($($at)*, concat!($op, ".v2.b32 [at], {{{}, {}}}"), in(reg32) a, in(reg32) b);
            }
            _ => {
                let [a, b]: [f64; 2] = cast($element);
                access!($($at)*, concat!($op, ".v2.b64 [at], {{{}, {}}}"), in(reg64) a, in(reg64) b);
            }
        }
    };
}

const fn element_size<E>() -> usize {
    let size = size_of::<E>();
    assert!(size.is_power_of_two() && size <= 16, "no instruction moves this size");
    size
}

/// No cache hint: `L1::no_allocate` and `.cs` each made a transform 2 to 5% slower on an H200.
#[inline(always)]
pub fn read_global<E: Pod>(address: u64, step: i64) -> E {
    load!("ld.global", 64 reg64, address, step)
}

#[inline(always)]
pub fn read_table<E: Pod>(address: u64, step: i64) -> E {
    load!("ld.global.nc", 64 reg64, address, step)
}

#[inline(always)]
pub fn write_global<E: Pod>(address: u64, step: i64, element: E) {
    store!("st.global", element, 64 reg64, address, step);
}

#[inline(always)]
pub fn prefetch(address: u64) {
    // SAFETY: it changes no memory, and cannot fault.
    unsafe { asm!("prefetch.global.L2 [{}];", in(reg64) address, options(nostack)) };
}

#[inline(always)]
pub fn dynamic_shared() -> u32 {
    let start: u32;
    // SAFETY: reads a register that the fuser or the builder sets.
    unsafe { asm!("mov.u32 {}, %shared;", out(reg32) start, options(pure, nomem, nostack)) };
    start
}

/// The address of the array that a static stands for. The builder declares the array, which Rust cannot.
#[doc(hidden)]
#[macro_export]
#[allow_internal_unstable(asm_experimental_arch)]
macro_rules! static_shared {
    ($site:ident, $bytes:expr) => {{
        let start: u32;
        // SAFETY: takes an address.
        #[allow(unused_unsafe, clippy::pointers_in_nomem_asm_block)]
        unsafe {
            ::core::arch::asm!(
                "mov.u32 {}, shared_array({}, {});",
                out(reg32) start, in(reg64) &raw const $site, const $bytes, options(pure, nomem, nostack)
            )
        };
        start
    }};
}

#[inline(always)]
pub(super) fn shared_address(at: SharedAddress) -> u32 {
    at.array.wrapping_add(at.offset as u32)
}

#[inline(always)]
pub fn shared_pointer(at: SharedAddress) -> *mut u8 {
    let address = u64::from(shared_address(at));
    let pointer;
    // SAFETY: arithmetic on an address.
    unsafe {
        asm!("cvta.shared.u64 {}, {};", out(reg64) pointer, in(reg64) address, options(pure, nomem, nostack))
    };
    pointer
}

#[inline(always)]
pub fn read_shared<E: Pod>(at: SharedAddress, step: i64) -> E {
    let address = shared_address(at);
    load!("ld.shared", 32 reg32, address, step as i32)
}

#[inline(always)]
pub fn write_shared<E: Pod>(at: SharedAddress, step: i64, element: E) {
    let address = shared_address(at);
    store!("st.shared", element, 32 reg32, address, step as i32);
}

#[inline(always)]
pub fn write_cluster<E: Pod>(block: u32, at: Index, element: E) {
    let mut address = dynamic_shared() + at.base as u32 * size_of::<E>() as u32;
    // SAFETY: arithmetic on an address.
    unsafe {
        asm!(
            "mapa.shared::cluster.u32 {0}, {0}, {1};",
            inout(reg32) address, in(reg32) block, options(pure, nomem, nostack)
        )
    };
    store!("st.shared::cluster", element, 32 reg32, address, at.step as i32);
}
