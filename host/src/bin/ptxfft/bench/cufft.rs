//! cuFFT, as a peer to be timed. It is loaded at run time, and never computes a result of ours.

use anyhow::{Context, Result, ensure};
use libloading::Library;
use ptxfft::{Buffer, Device, Element, Stream};
use std::ffi::{c_int, c_longlong, c_void};
use std::marker::PhantomData;
use std::path::PathBuf;
use std::ptr::null_mut;
use std::sync::LazyLock;

const FILES: [&str; 3] = match cfg!(windows) {
    true => ["cufft64_12.dll", "cufft64_11.dll", "cufft64_10.dll"],
    false => ["libcufft.so.12", "libcufft.so.11", "libcufft.so.10"],
};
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

/// A batched transform from `I` to `O`, out of place and unscaled, on one stream. It is the inverse
/// if `O` is real, and otherwise forward.
pub struct Plan<'a, I, O> {
    library: &'static Library,
    device: &'a Device,
    handle: c_int,
    /// The function that runs it.
    function: &'static str,
    /// The elements of the input, and of the output.
    lens: [usize; 2],
    borrowed: PhantomData<(&'a Stream, I, O)>,
}

impl<'a, I: Element, O: Element<Real = I::Real>> Plan<'a, I, O> {
    /// `None` if cuFFT is not installed, or has no such transform: it takes at most three axes, and
    /// nothing that is real on both sides. `shape` is that of the real side, if there is one.
    pub fn new(
        device: &'a Device,
        stream: &'a Stream,
        shape: &[usize],
        batch: usize,
    ) -> Result<Option<Self>> {
        let (Some(library), Some((kind, function)), Some((&last, others @ ([] | [_] | [_, _])))) =
            (LIBRARY.as_ref(), kind::<I, O>(), shape.split_last())
        else {
            return Ok(None);
        };
        let stream = stream.cuda_handle().context("cuFFT needs a GPU")?;
        let mut lengths: Vec<c_longlong> = shape.iter().map(|&length| length as _).collect();
        // One side is halved if the other is real.
        let [input_len, output_len] = [O::COMPLEX, I::COMPLEX].map(|is_whole| {
            others.iter().product::<usize>() * if is_whole { last } else { last / 2 + 1 }
        });
        let lens = [batch * input_len, batch * output_len];
        device.with_context(|| {
            let (mut handle, mut work_bytes) = (0, 0);
            call!(library, "cufftCreate", &mut handle => *mut c_int)?;
            let plan = Self { library, device, handle, function, lens, borrowed: PhantomData };
            call!(
                library, "cufftMakePlanMany64",
                handle => c_int, shape.len() as _ => c_int, lengths.as_mut_ptr() => *mut c_longlong,
                null_mut() => *mut c_longlong, 1 => c_longlong, input_len as _ => c_longlong,
                null_mut() => *mut c_longlong, 1 => c_longlong, output_len as _ => c_longlong,
                kind => c_int, batch as _ => c_longlong, &mut work_bytes => *mut usize
            )?;
            call!(library, "cufftSetStream", handle => c_int, stream => *mut c_void)?;
            Ok(Some(plan))
        })?
    }

    /// A transform to real values overwrites its input.
    pub fn enqueue(&self, input: &mut Buffer<I>, output: &mut Buffer<O>) -> Result<()> {
        ensure!([input.len(), output.len()] == self.lens, "the buffers do not fit cuFFT's plan");
        let addresses = input.device_address().zip(output.device_address());
        let (input, output) = addresses.context("cuFFT needs buffers on a GPU")?;
        let Self { library, handle, function, .. } = *self;
        self.device.with_context(|| match I::COMPLEX && O::COMPLEX {
            true => call!(library, function, handle => c_int, input => u64, output => u64, FORWARD => c_int),
            false => call!(library, function, handle => c_int, input => u64, output => u64),
        })?
    }
}

/// The `cufftType`, and the function that runs it.
fn kind<I: Element, O: Element>() -> Option<(c_int, &'static str)> {
    let [single, double] = match (I::COMPLEX, O::COMPLEX) {
        (true, true) => [(0x29, "cufftExecC2C"), (0x69, "cufftExecZ2Z")],
        (false, true) => [(0x2a, "cufftExecR2C"), (0x6a, "cufftExecD2Z")],
        (true, false) => [(0x2c, "cufftExecC2R"), (0x6c, "cufftExecZ2D")],
        (false, false) => return None,
    };
    Some(if size_of::<I::Real>() == size_of::<f32>() { single } else { double })
}

impl<I, O> Drop for Plan<'_, I, O> {
    fn drop(&mut self) {
        _ = self.device.with_context(|| call!(self.library, "cufftDestroy", self.handle => c_int));
    }
}
