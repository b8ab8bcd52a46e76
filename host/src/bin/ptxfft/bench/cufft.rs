//! cuFFT, as a peer to be timed. It is loaded at run time, and never computes a result of ours.

use anyhow::{Context, Result, ensure};
use libloading::Library;
use ptxfft::{Buffer, Complex, Device, Real, Stream};
use std::ffi::{c_int, c_longlong, c_void};
use std::marker::PhantomData;
use std::path::PathBuf;
use std::ptr::null_mut;
use std::sync::LazyLock;

const FILES: [&str; 3] = match cfg!(windows) {
    true => ["cufft64_12.dll", "cufft64_11.dll", "cufft64_10.dll"],
    false => ["libcufft.so.12", "libcufft.so.11", "libcufft.so.10"],
};
const C2C: c_int = 0x29;
const Z2Z: c_int = 0x69;
const FORWARD: c_int = -1;

/// From the loader's path, or else from the toolkit's usual place.
static LIBRARY: LazyLock<Option<Library>> = LazyLock::new(|| {
    let toolkit = std::env::var_os("CUDA_PATH").map_or("/usr/local/cuda".into(), PathBuf::from);
    let mut paths = FILES
        .map(PathBuf::from)
        .into_iter()
        .chain(FILES.map(|file| toolkit.join("lib64").join(file)));
    // SAFETY: loading cuFFT runs its initialisers, which need nothing from us.
    paths.find_map(|path| unsafe { Library::new(path) }.ok())
});

/// Calls a function of cuFFT, with arguments of the given types.
macro_rules! call {
    ($library:expr, $name:expr, $($argument:expr => $type:ty),*) => {{
        // SAFETY: each use gives the types in cuFFT's manual, and pointers that are valid for the call.
        let code = unsafe { $library.get::<unsafe extern "C" fn($($type),*) -> c_int>($name.as_bytes()).map(|f| f($($argument),*)) };
        code.map_err(anyhow::Error::from).and_then(|code| succeeded($name, code))
    }};
}

fn succeeded(function: &str, code: c_int) -> Result<()> {
    ensure!(code == 0, "cuFFT's {function} failed with code {code}");
    Ok(())
}

/// Such as "12.0.0", if cuFFT is installed.
pub fn version() -> Option<String> {
    let (library, mut version) = (LIBRARY.as_ref()?, 0);
    call!(library, "cufftGetVersion", &mut version => *mut c_int).ok()?;
    Some(format!("{}.{}.{}", version / 1000, version % 1000 / 100, version % 100))
}

/// A batched forward transform, out of place, on one stream.
pub struct Plan<'a, T> {
    library: &'static Library,
    device: &'a Device,
    handle: c_int,
    len: usize,
    borrowed: PhantomData<(&'a Stream, T)>,
}

impl<'a, T: Real> Plan<'a, T> {
    /// `None` if cuFFT is not installed, or if the shape has more axes than its three.
    pub fn new(
        device: &'a Device,
        stream: &'a Stream,
        shape: &[usize],
        batch: usize,
    ) -> Result<Option<Self>> {
        let Some(library) = LIBRARY.as_ref().filter(|_| shape.len() <= 3) else { return Ok(None) };
        let stream = stream.cuda_handle().context("cuFFT needs a GPU")?;
        let mut lengths: Vec<c_longlong> = shape.iter().map(|&length| length as _).collect();
        let (kind, points) =
            (if size_of::<T>() == 4 { C2C } else { Z2Z }, shape.iter().product::<usize>());
        device.with_context(|| {
            let (mut handle, mut work_bytes) = (0, 0);
            call!(library, "cufftCreate", &mut handle => *mut c_int)?;
            let plan = Self { library, device, handle, len: batch * points, borrowed: PhantomData };
            call!(
                library, "cufftMakePlanMany64",
                handle => c_int, shape.len() as _ => c_int, lengths.as_mut_ptr() => *mut c_longlong,
                null_mut() => *mut c_longlong, 1 => c_longlong, points as _ => c_longlong,
                null_mut() => *mut c_longlong, 1 => c_longlong, points as _ => c_longlong,
                kind => c_int, batch as _ => c_longlong, &mut work_bytes => *mut usize
            )?;
            call!(library, "cufftSetStream", handle => c_int, stream => *mut c_void)?;
            Ok(Some(plan))
        })?
    }

    pub fn enqueue(
        &self,
        input: &Buffer<Complex<T>>,
        output: &mut Buffer<Complex<T>>,
    ) -> Result<()> {
        let address = |buffer: &Buffer<Complex<T>>| {
            let fitting = buffer.device_address().filter(|_| buffer.len() == self.len);
            fitting.context("the buffer does not fit cuFFT's plan")
        };
        let (input, output) = (address(input)?, address(output)?);
        let name = if size_of::<T>() == 4 { "cufftExecC2C" } else { "cufftExecZ2Z" };
        self.device.with_context(|| call!(self.library, name, self.handle => c_int, input => u64, output => u64, FORWARD => c_int))?
    }
}

impl<T> Drop for Plan<'_, T> {
    fn drop(&mut self) {
        _ = self.device.with_context(|| call!(self.library, "cufftDestroy", self.handle => c_int));
    }
}
