//! The body of gpu-std for the GPU. All of the project's PTX instructions are here.
//!
//! The fuser gives a register to each name that these use: `%shared`, the cursor's `%line`, `%room`, `%position`,
//! `%lap` and `%index`, and the slots `%re32_slot0`, `%integer_slot5` and so on, which it renumbers for each call.

use crate::{Complex, Index, Real};
use bytemuck::{Pod, cast};
use core::arch::{asm, nvptx};

pub use core::intrinsics::{
    fmaf32 as fma_f32, fmaf64 as fma_f64, sqrtf32 as sqrt_f32, sqrtf64 as sqrt_f64,
};

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    // SAFETY: a trap ends the launch with an error.
    unsafe { nvptx::trap() }
}

#[inline(always)]
pub fn negate_f32(mut value: f32) -> f32 {
    // SAFETY: arithmetic on a register.
    unsafe { asm!("neg.f32 {0}, {0};", inout(reg32) value, options(pure, nomem, nostack)) };
    value
}

#[inline(always)]
pub fn negate_f64(mut value: f64) -> f64 {
    // SAFETY: arithmetic on a register.
    unsafe { asm!("neg.f64 {0}, {0};", inout(reg64) value, options(pure, nomem, nostack)) };
    value
}

#[inline(always)]
pub fn f16_to_f32(bits: u16) -> f32 {
    let value;
    // SAFETY: arithmetic on registers.
    unsafe {
        asm!("cvt.f32.f16 {}, {};", out(reg32) value, in(reg16) bits, options(pure, nomem, nostack))
    };
    value
}

#[inline(always)]
pub fn f32_to_f16(value: f32) -> u16 {
    let bits;
    // SAFETY: arithmetic on registers.
    unsafe {
        asm!("cvt.rn.f16.f32 {}, {};", out(reg16) bits, in(reg32) value, options(pure, nomem, nostack))
    };
    bits
}

#[inline(always)]
pub fn thread_idx_x() -> u32 {
    // SAFETY: reads a special register.
    unsafe { nvptx::_thread_idx_x() as _ }
}

#[inline(always)]
pub fn block_idx_x() -> u32 {
    // SAFETY: reads a special register.
    unsafe { nvptx::_block_idx_x() as _ }
}

#[inline(always)]
pub fn block_dim_x() -> u32 {
    // SAFETY: reads a special register.
    unsafe { nvptx::_block_dim_x() as _ }
}

/// An intrinsic, because LLVM would copy a barrier in `asm!` into the arms of a divergent branch.
#[inline(always)]
pub fn sync_threads() {
    // SAFETY: the launch vouches that every thread of the block comes here.
    unsafe { nvptx::_syncthreads() }
}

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
fn shared_address<E>(index: i64) -> u32 {
    let start: u32;
    // SAFETY: reads a register that the fuser sets.
    unsafe { asm!("mov.u32 {}, %shared;", out(reg32) start, options(pure, nomem, nostack)) };
    start + index as u32 * size_of::<E>() as u32
}

#[inline(always)]
pub fn read_shared<E: Pod>(at: Index) -> E {
    let address = shared_address::<E>(at.base);
    load!("ld.shared", 32 reg32, address, at.step as i32)
}

#[inline(always)]
pub fn write_shared<E: Pod>(at: Index, element: E) {
    let address = shared_address::<E>(at.base);
    store!("st.shared", element, 32 reg32, address, at.step as i32);
}

#[inline(always)]
pub fn write_cluster<E: Pod>(block: u32, at: Index, element: E) {
    let mut address = shared_address::<E>(at.base);
    // SAFETY: arithmetic on an address.
    unsafe {
        asm!(
            "mapa.shared::cluster.u32 {0}, {0}, {1};",
            inout(reg32) address, in(reg32) block, options(pure, nomem, nostack)
        )
    };
    store!("st.shared::cluster", element, 32 reg32, address, at.step as i32);
}

#[inline(always)]
pub fn meet_blocks() {
    // SAFETY: the launch vouches that every thread of the cluster comes here.
    unsafe { asm!("barrier.cluster.arrive.relaxed; barrier.cluster.wait;", options(nostack)) };
}

#[inline(always)]
pub fn sync_blocks() {
    // SAFETY: the launch vouches that every thread of the cluster comes here.
    unsafe { asm!("barrier.cluster.arrive; barrier.cluster.wait;", options(nostack)) };
}

/// A move to or from the registers that pass between stages. Never `pure`: their order matters.
macro_rules! carry {
    ($($instruction:tt)*) => {
        // SAFETY: only touches registers that the fuser declares for this purpose.
        unsafe { asm!($($instruction)*, options(nomem, nostack)) }
    };
}

/// A register's name must be a literal. `slot` is a constant once loops are unrolled, so one arm stays.
macro_rules! with_literal {
    ($slot:expr, $then:ident) => {
        with_literal!($slot, $then, 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31)
    };
    ($slot:expr, $then:ident, $($literal:literal)*) => {
        match $slot {
            $($literal => $then!($literal),)*
            _ => unreachable!(),
        }
    };
}

#[inline(always)]
pub fn get_value<T: Real>(slot: usize) -> Complex<T> {
    macro_rules! get {
        ($slot:literal) => {
            if size_of::<T>() == 4 {
                let (re, im): (f32, f32);
                carry!(
                    "mov.b32 {}, %re32_slot{n}; mov.b32 {}, %im32_slot{n};",
                    out(reg32) re, out(reg32) im, n = const $slot
                );
                Complex::new(cast(re), cast(im))
            } else {
                let (re, im): (f64, f64);
                carry!(
                    "mov.b64 {}, %re64_slot{n}; mov.b64 {}, %im64_slot{n};",
                    out(reg64) re, out(reg64) im, n = const $slot
                );
                Complex::new(cast(re), cast(im))
            }
        };
    }
    with_literal!(slot, get)
}

#[inline(always)]
pub fn set_value<T: Real>(slot: usize, value: Complex<T>) {
    macro_rules! set {
        ($slot:literal) => {
            if size_of::<T>() == 4 {
                let (re, im): (f32, f32) = (cast(value.re), cast(value.im));
                carry!(
                    "mov.b32 %re32_slot{n}, {}; mov.b32 %im32_slot{n}, {};",
                    in(reg32) re, in(reg32) im, n = const $slot
                );
            } else {
                let (re, im): (f64, f64) = (cast(value.re), cast(value.im));
                carry!(
                    "mov.b64 %re64_slot{n}, {}; mov.b64 %im64_slot{n}, {};",
                    in(reg64) re, in(reg64) im, n = const $slot
                );
            }
        };
    }
    with_literal!(slot, set)
}

#[inline(always)]
pub fn get_integer(slot: usize) -> i64 {
    let integer: i64;
    macro_rules! get {
        ($slot:literal) => {
            carry!("mov.b64 {}, %integer_slot{n};", out(reg64) integer, n = const $slot)
        };
    }
    with_literal!(slot, get);
    integer
}

#[inline(always)]
pub fn set_integer(slot: usize, integer: i64) {
    macro_rules! set {
        ($slot:literal) => {
            carry!("mov.b64 %integer_slot{n}, {};", in(reg64) integer, n = const $slot)
        };
    }
    with_literal!(slot, set)
}

#[inline(always)]
pub fn get_lap() -> u32 {
    let lap: u32;
    carry!("mov.b32 {}, %lap;", out(reg32) lap);
    lap
}

#[inline(always)]
pub fn get_line() -> u64 {
    let line: u64;
    carry!("mov.b64 {}, %line;", out(reg64) line);
    line
}

#[inline(always)]
pub fn set_line(line: u64, room: u32) {
    carry!("mov.b64 %line, {}; mov.b32 %room, {};", in(reg64) line, in(reg32) room);
}

#[inline(always)]
pub fn get_position() -> u32 {
    let position: u32;
    carry!("mov.b32 {}, %position;", out(reg32) position);
    position
}

#[inline(always)]
pub fn set_position(position: u32) {
    carry!("mov.b32 %position, {};", in(reg32) position);
}

#[inline(always)]
pub fn get_index() -> i64 {
    let index: i64;
    carry!("mov.b64 {}, %index;", out(reg64) index);
    index
}

#[inline(always)]
pub fn set_index(index: i64) {
    carry!("mov.b64 %index, {};", in(reg64) index);
}
