//! Calls the NVIDIA driver directly, as another CUDA library in the process would.

use libloading::Library;
use std::sync::LazyLock;

const FILE: &str = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };

// SAFETY: the device under test has already loaded it.
pub static LIBRARY: LazyLock<Library> = LazyLock::new(|| unsafe { Library::new(FILE) }.unwrap());

/// Calls a function of the driver in the context of the device under test, and expects success. It is
/// unsafe: the types must be the function's, and the values must keep its contract.
macro_rules! driver {
    ($name:ident($($value:expr => $type:ty),*)) => {{
        let library = &$crate::support::driver::LIBRARY;
        let function = library.get::<unsafe extern "C" fn($($type),*) -> u32>(stringify!($name).as_bytes());
        let code = $crate::support::DEVICE.with_context(|| function.unwrap()($($value),*));
        assert_eq!(code, Ok(0), stringify!($name));
    }};
}
pub(crate) use driver;
