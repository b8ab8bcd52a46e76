//! Calls the functions of cuFFT and of the driver, which are loaded at run time.

use anyhow::{Result, ensure};
use std::ffi::c_int;

/// Calls a function of a library, with arguments of the given types.
macro_rules! call {
    ($library:expr, $name:expr, $($argument:expr => $type:ty),*) => {{
        // SAFETY: each use gives the types in NVIDIA's manual, and pointers that are valid for the call.
        let code = unsafe { $library.get::<unsafe extern "C" fn($($type),*) -> std::ffi::c_int>($name.as_bytes()).map(|f| f($($argument),*)) };
        code.map_err(anyhow::Error::from).and_then(|code| $crate::foreign::succeeded($name, code))
    }};
}
pub(crate) use call;

pub fn succeeded(function: &str, code: c_int) -> Result<()> {
    ensure!(code == 0, "{function} failed with code {code}");
    Ok(())
}
