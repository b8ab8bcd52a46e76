//! The registers that pass from stage to stage.
//!
//! The fuser gives a register to each name here: the cursor's `%line`, `%room`, `%position`, `%lap`,
//! `%index` and `%block`, and the slots `%re32_slot0`, `%integer_slot5` and so on, which it
//! renumbers for each call.

use crate::{Complex, Real};
use bytemuck::cast;
use core::arch::asm;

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

#[inline(always)]
pub fn set_block(number: u32) {
    carry!("mov.b32 %block, {};", in(reg32) number);
}
