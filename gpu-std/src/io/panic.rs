//! The panic handler.
//!
//! It formats every message. Where one needs no formatting, `ptx-builder` has the kernel call
//! [`gpu_std_panic_fixed`] instead, which leaves it with no stack frame and none of `core::fmt`.

use super::text::{Overflow, Text};
use core::arch::nvptx;
use core::fmt::Arguments;
use core::panic::{Location, PanicInfo};

#[panic_handler]
fn panic(info: &PanicInfo) -> ! {
    let mut text = Text::new(Overflow::Truncate);
    text.format(format_args!("{}", info.message()));
    // SAFETY: it is a C string.
    unsafe { fail(text.as_c_string(), info.location().unwrap_or(Location::caller())) }
}

/// Takes the place of core's `panic_fmt`, and so has its parameters.
///
/// # Safety
/// A zero must follow the message. The builder puts one after each string constant.
#[unsafe(no_mangle)]
unsafe fn gpu_std_panic_fixed(message: Arguments, place: &Location) -> ! {
    let message = message.as_str().filter(|text| !text.is_empty()).unwrap_or("\0");
    // SAFETY: the caller vouches for the zero.
    unsafe { fail(message.as_ptr(), place) }
}

/// Nothing calls this. While it is exported, LLVM cannot take away parameters of `panic_fmt`.
#[unsafe(no_mangle)]
fn gpu_std_panic_any(message: Arguments) -> ! {
    core::panicking::panic_fmt(message)
}

/// The driver shows the message with its place, the block and the thread, and ends the launch.
///
/// # Safety
/// The message must be a C string.
#[inline(always)]
unsafe fn fail(message: *const u8, place: &Location) -> ! {
    // Else LLVM passes the place's fields to `panic_fmt`, and not its address.
    let place = opaque(place);
    let (file, function) = (place.file_as_c_str().as_ptr().cast(), c"panic".as_ptr().cast());
    // SAFETY: all three are C strings.
    unsafe {
        nvptx::__assert_fail(message, file, place.line(), function);
        nvptx::trap()
    }
}

/// Like `black_box`, but through a register, so that it needs no stack frame.
#[inline(always)]
fn opaque<T>(reference: &T) -> &T {
    let mut pointer = core::ptr::from_ref(reference);
    // SAFETY: the pointer is left as it is.
    unsafe {
        core::arch::asm!("mov.b64 {0}, {0};", inout(reg64) pointer, options(readonly, nostack));
        &*pointer
    }
}
