//! Loads the driver, and makes its result codes safe for `cust`.

use crate::GpuError;
use crate::fork;
use cust::sys::CUresult;
use libloading::Library;
use std::cell::Cell;
use std::ffi::{CStr, c_char};
use std::sync::{LazyLock, OnceLock};

const FILE: &str = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };

/// The driver, or why it could not be loaded.
pub static LIBRARY: LazyLock<Result<Library, GpuError>> = LazyLock::new(|| {
    LazyLock::force(&WAS_LOADED);
    // SAFETY: loading the driver runs its initialisers, which need nothing from us.
    unsafe { Library::new(FILE) }.map_err(not_loaded)
});

/// Whether something else in the process had loaded the driver before we did. Only forks make it matter.
static WAS_LOADED: LazyLock<bool> = LazyLock::new(|| {
    #[cfg(unix)]
    {
        use libloading::os::unix::Library;
        // SAFETY: this loads nothing, so no initialiser runs.
        unsafe { Library::open(Some(FILE), libc::RTLD_LAZY | libc::RTLD_NOLOAD) }.is_ok()
    }
    #[cfg(not(unix))]
    false
});

/// Only Linux tells a driver that is absent from one that is damaged, and only in words. Those are in the
/// language of the program's locale.
fn not_loaded(error: libloading::Error) -> GpuError {
    let reason = error.to_string();
    // SAFETY: for a code that it knows, it returns a C string that stays.
    let no_such_file = unsafe { CStr::from_ptr(libc::strerror(libc::ENOENT)) }.to_string_lossy();
    match !cfg!(target_os = "linux") || reason.contains(FILE) && reason.contains(&*no_such_file) {
        true => GpuError::NoDriver { reason },
        false => GpuError::DriverBroken { reason },
    }
}

/// The generation of the process in which we started the driver.
static STARTED_IN: OnceLock<usize> = OnceLock::new();

/// Records that the driver has started in this process.
pub fn note_start() {
    STARTED_IN.get_or_init(fork::generation);
}

/// Whether the driver was started before a fork. Calls to it could then hang or crash, so none is made.
pub fn is_inherited() -> bool {
    STARTED_IN.get().is_some_and(|&generation| generation != fork::generation())
}

/// Whether another library may have started the driver before a fork. The driver then refuses to start,
/// with a code that has other causes too.
pub fn may_be_inherited() -> bool {
    *WAS_LOADED && fork::is_child()
}

/// Refuses a driver that [`is_inherited`].
pub fn check_not_inherited() -> Result<(), GpuError> {
    if is_inherited() { Err(GpuError::Forked) } else { Ok(()) }
}

thread_local! {
    /// The code of this thread's last failed call. `cust` turns many codes into "unknown error".
    pub static LAST_FAILURE: Cell<u32> = const { Cell::new(0) };
}

/// A function of the driver.
///
/// # Safety
/// `F` must be the type of a pointer to that function.
pub unsafe fn find<F: Copy>(name: &str) -> Option<F> {
    // SAFETY: the caller vouches for the type, and the library is never unloaded.
    unsafe { LIBRARY.as_ref().ok()?.get::<F>(name.as_bytes()) }.ok().map(|symbol| *symbol)
}

/// What `cust` is told of a call that returned `code`, or whose function is missing.
pub fn outcome(code: Option<u32>) -> CUresult {
    let missing = match *LIBRARY {
        Ok(_) => CUresult::CUDA_ERROR_NOT_SUPPORTED,
        Err(_) => CUresult::CUDA_ERROR_NO_DEVICE,
    };
    let code = code.unwrap_or(missing as u32);
    if code != 0 {
        LAST_FAILURE.set(code);
    }
    known(code)
}

fn known(code: u32) -> CUresult {
    match code {
        0..=8
        | 34
        | 100..=102
        | 200..=202
        | 205..=224
        | 300..=304
        | 400
        | 401
        | 500
        | 600
        | 700..=705
        | 708..=720
        | 800..=809
        | 900..=911 => {
            // SAFETY: these are the values that the enum has. Newer drivers return others.
            unsafe { std::mem::transmute::<u32, CUresult>(code) }
        }
        _ => CUresult::CUDA_ERROR_UNKNOWN,
    }
}

/// The driver's own words for a code.
pub fn describe(code: u32) -> String {
    let mut text: *const c_char = std::ptr::null();
    // SAFETY: this is the function's signature. It leaves null, or a static C string, in `text`.
    unsafe {
        if let Some(get) =
            find::<unsafe extern "C" fn(u32, *mut *const c_char) -> u32>("cuGetErrorString")
        {
            get(code, &mut text);
        }
        if text.is_null() {
            "unknown error".into()
        } else {
            CStr::from_ptr(text).to_string_lossy().into()
        }
    }
}

#[test]
fn codes_newer_than_cust_become_unknown() {
    assert_eq!(known(2), CUresult::CUDA_ERROR_OUT_OF_MEMORY);
    assert_eq!(known(911) as u32, 911);
    for code in [36, 46, 225, 721, 810, 912, 999, u32::MAX] {
        assert_eq!(known(code), CUresult::CUDA_ERROR_UNKNOWN);
    }
}
