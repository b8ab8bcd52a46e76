//! Printing from a kernel, and what a panic shows.
//!
//! [`print!`] and [`println!`] take Rust's format strings. On the GPU the text reaches the host's
//! standard output when the host next waits for the device. Up to 1023 bytes from one call stay
//! together, whatever other threads print. In the simulator these are the standard library's macros.
//!
//! A panic fails the launch, and the driver writes its message, file, line, block and thread to
//! standard error. As after a failed `assert` in CUDA C, the process cannot use that context again.
//!
//! A fixed message costs a kernel nothing but the test, and nor does an index out of bounds, whose
//! numbers are left out. Formatting a value, as printing, `assert_eq!` and `expect` do, is for
//! debugging. It gives each thread 6 to 10 KiB of stack, enough for values nested several levels deep,
//! and holds a whole kernel to 64 registers.

#[cfg(target_os = "cuda")]
mod panic;
#[cfg(target_os = "cuda")]
mod text;

#[cfg(target_os = "cuda")]
#[doc(hidden)]
pub use text::print_arguments;

#[cfg(target_os = "cuda")]
pub use crate::{__print as print, __println as println};
pub use core::{assert_eq, assert_ne};
#[cfg(not(target_os = "cuda"))]
pub use std::{print, println};

#[cfg(target_os = "cuda")]
#[doc(hidden)]
#[macro_export]
macro_rules! __print {
    ($($format:tt)*) => { $crate::io::print_arguments(::core::format_args!($($format)*), false) };
}

#[cfg(target_os = "cuda")]
#[doc(hidden)]
#[macro_export]
macro_rules! __println {
    () => { $crate::__println!("") };
    ($($format:tt)*) => { $crate::io::print_arguments(::core::format_args!($($format)*), true) };
}
