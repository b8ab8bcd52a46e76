//! What core expects of a C library. LLVM writes copies and fills as loops, which leaves only these.

use core::ffi::{c_int, c_void};

/// Behind `==` on strings and on slices of integers.
///
/// # Safety
/// Both pointers must be valid for `length` bytes.
#[unsafe(no_mangle)]
unsafe extern "C" fn memcmp(left: *const c_void, right: *const c_void, length: usize) -> c_int {
    // SAFETY: `at` is below `length`.
    let byte = |bytes: *const c_void, at| c_int::from(unsafe { *bytes.cast::<u8>().add(at) });
    let mut differences = (0..length).map(|at| byte(left, at) - byte(right, at));
    differences.find(|&difference| difference != 0).unwrap_or(0)
}

/// `ptx-builder` has `%` call this.
#[unsafe(no_mangle)]
extern "C" fn gpu_std_fmod_f32(x: f32, y: f32) -> f32 {
    crate::math::fmod(x, y)
}

/// As above.
#[unsafe(no_mangle)]
extern "C" fn gpu_std_fmod_f64(x: f64, y: f64) -> f64 {
    crate::math::fmod(x, y)
}
