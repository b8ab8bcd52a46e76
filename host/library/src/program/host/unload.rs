//! Keeps this code in the process, whichever shared library it was linked into.
//!
//! Rayon's threads never end, and a graph may call us back at any time. Neither can be waited for, so
//! `dlclose` and `FreeLibrary` must not take their code away.

use std::ffi::c_void;

/// It does nothing in a program's own executable, which stays anyway.
pub fn prevent() {
    keep_library_at(prevent as *const c_void);
}

#[cfg(unix)]
fn keep_library_at(address: *const c_void) {
    use libc::{RTLD_LAZY, RTLD_NODELETE, RTLD_NOLOAD};
    let mut library = std::mem::MaybeUninit::uninit();
    // SAFETY: a `dladdr` that succeeds fills the struct, with a name that is a C string. `dlopen` only
    // marks a library that is loaded already, and `dlerror` clears its complaint about an executable.
    unsafe {
        if libc::dladdr(address, library.as_mut_ptr()) != 0 {
            libc::dlopen(library.assume_init().dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
            libc::dlerror();
        }
    }
}

#[cfg(windows)]
fn keep_library_at(address: *const c_void) {
    const PIN: u32 = 1;
    const FROM_ADDRESS: u32 = 4;
    #[link(name = "kernel32")]
    unsafe extern "system" {
        fn GetModuleHandleExW(flags: u32, name: *const c_void, module: *mut *mut c_void) -> i32;
    }
    // SAFETY: with this flag, the name is any address in the module. It writes one handle.
    unsafe { GetModuleHandleExW(PIN | FROM_ADDRESS, address, &mut std::ptr::null_mut()) };
}
