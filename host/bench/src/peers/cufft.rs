//! cuFFT, as a peer to be timed. It is loaded at run time, and never computes a result of ours.

use crate::cases::{Case, Operation, Precision, Spacing};
use crate::foreign::{call, succeeded};
use crate::message::tell;
use anyhow::{Context, Result, ensure};
use libloading::Library;
use ptxfft::{Buffer, Device, Element, Fft, Kind, Norm, Stream};
use serde::{Deserialize, Serialize};
use std::ffi::{c_int, c_longlong, c_void};
use std::fmt;
use std::marker::PhantomData;
use std::path::PathBuf;
use std::ptr::null_mut;
use std::sync::LazyLock;

const FILES: [&str; 3] = match cfg!(windows) {
    true => ["cufft64_12.dll", "cufft64_11.dll", "cufft64_10.dll"],
    false => ["libcufft.so.12", "libcufft.so.11", "libcufft.so.10"],
};
/// An error above this means that cuFFT did some other job, and so its time says nothing.
const ERROR_LIMIT: f64 = 1e-5;
const FORWARD: c_int = -1;
const INVERSE: c_int = 1;
/// `NVFFT_PLAN_PROPERTY_INT64_PATIENT_JIT`, and the function that sets it. Both came with CUDA 12.4.
const PATIENT_JIT: c_int = 1;
const SET_PROPERTY: &str = "cufftSetPlanPropertyInt64";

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

/// Such as "12.0.0", if cuFFT is installed.
pub fn version() -> Option<String> {
    let (library, mut version) = (LIBRARY.as_ref()?, 0);
    call!(library, "cufftGetVersion", &mut version => *mut c_int).ok()?;
    Some(format!("{}.{}.{}", version / 1000, version % 1000 / 100, version % 100))
}

/// Whether the time of a result with this error may count. That of NaN may not.
pub fn check(error: f64) -> Result<()> {
    ensure!(error < ERROR_LIMIT, "its error is {error:.1e}");
    Ok(())
}

/// How cuFFT makes a plan. Each is the faster for some sizes.
#[derive(Clone, Copy, Debug, Deserialize, Eq, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Setting {
    Default,
    /// It may link kernels for the plan at run time.
    PatientJit,
}

impl Setting {
    pub const ALL: [Self; 2] = [Self::Default, Self::PatientJit];

    /// Whether cuFFT is installed, and is new enough to have it.
    pub fn is_available(self) -> bool {
        LIBRARY.as_ref().is_some_and(|library| {
            // SAFETY: the symbol is only looked up.
            self == Self::Default
                || unsafe { library.get::<*const c_void>(SET_PROPERTY.as_bytes()) }.is_ok()
        })
    }

    pub fn leave_out(self, case: &Case, error: &anyhow::Error) {
        tell(format_args!("{case}: {self} is left out: {error:#}"));
    }
}

impl fmt::Display for Setting {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(match self {
            Self::Default => "cuFFT",
            Self::PatientJit => "cuFFT with PATIENT_JIT",
        })
    }
}

/// A batch of transforms, out of place and unscaled.
#[derive(Clone, Debug)]
pub struct Job {
    /// That of the real side, if there is one.
    pub shape: Vec<usize>,
    pub batch: usize,
    pub precision: Precision,
    /// Whether the signal is real.
    pub real: bool,
    pub inverse: bool,
    /// That of the input and of the output, for complex lines that are not end to end.
    pub spacing: Option<[Spacing; 2]>,
}

impl Job {
    /// `None` unless the case is a Fourier transform.
    pub fn of(case: &Case, batch: usize) -> Option<Self> {
        let (real, inverse) = match case.operation {
            Operation::C2c => (false, false),
            Operation::R2c => (true, false),
            Operation::C2r => (true, true),
            _ => return None,
        };
        let (shape, precision) = (case.shape.clone(), case.precision);
        let spacing = case.view.map(|view| view.spacing(case.points(), batch));
        Some(Self { shape, batch, precision, real, inverse, spacing })
    }

    /// The real numbers that the input spans, and the output.
    pub fn numbers(&self) -> [usize; 2] {
        self.sides().map(|(len, Spacing { stride, distance }, parts)| {
            ((self.batch - 1) * distance + (len - 1) * stride + 1) * parts
        })
    }

    /// The same work as one item of this library, with the batch as its first axis.
    pub fn as_one_item(&self) -> Fft {
        let kind = if self.real { Kind::Real } else { Kind::Complex };
        let fft = Fft::of(kind, [&[self.batch], &self.shape[..]].concat())
            .axes(Vec::from_iter(1..=self.shape.len()));
        let fft = if self.inverse { fft.inverse().norm(Norm::Forward) } else { fft };
        match self.spacing {
            Some(sides) => Spacing::apply(sides, fft),
            None => fft,
        }
    }

    /// For the input and the output: the elements of a transform, their spacing, and the numbers in each.
    fn sides(&self) -> [(usize, Spacing, usize); 2] {
        let points: usize = self.shape.iter().product();
        let last = self.shape.last().copied().unwrap_or(1);
        let mut sides = match self.real {
            true => [(points, 1), (points / last * (last / 2 + 1), 2)],
            false => [(points, 2); 2],
        };
        sides.rotate_left(self.inverse.into());
        [0, 1].map(|side| {
            let (len, parts) = sides[side];
            let dense = Spacing { stride: 1, distance: len };
            (len, self.spacing.map_or(dense, |spacing| spacing[side]), parts)
        })
    }

    /// The `cufftType`, and the function that runs it.
    fn kind(&self) -> (c_int, &'static str) {
        let [single, double] = match (self.real, self.inverse) {
            (false, _) => [(0x29, "cufftExecC2C"), (0x69, "cufftExecZ2Z")],
            (true, false) => [(0x2a, "cufftExecR2C"), (0x6a, "cufftExecD2Z")],
            (true, true) => [(0x2c, "cufftExecC2R"), (0x6c, "cufftExecZ2D")],
        };
        if self.precision == Precision::F32 { single } else { double }
    }
}

/// A job, planned on one stream.
pub struct Plan<'a> {
    library: &'static Library,
    device: &'a Device,
    handle: c_int,
    job: Job,
    /// The function that runs it, and the bytes of its input and output, found once.
    execute: Execute,
    bytes: [usize; 2],
    borrowed: PhantomData<&'a Stream>,
}

/// Each takes a plan, an input and an output, and a complex one a direction too.
#[derive(Clone, Copy)]
enum Execute {
    Real(unsafe extern "C" fn(c_int, u64, u64) -> c_int),
    Complex(unsafe extern "C" fn(c_int, u64, u64, c_int) -> c_int),
}

impl<'a> Plan<'a> {
    /// `None` if the setting is not available, or the job has more than cuFFT's three axes.
    pub fn new(
        device: &'a Device,
        stream: &'a Stream,
        job: &Job,
        setting: Setting,
    ) -> Result<Option<Self>> {
        let library = LIBRARY.as_ref().filter(|_| setting.is_available());
        let (Some(library), rank @ 1..=3) = (library, job.shape.len()) else {
            return Ok(None);
        };
        ensure!(job.spacing.is_none() || rank == 1 && !job.real, "only complex lines are spaced");
        let stream = stream.cuda_handle().context("cuFFT needs a GPU")?;
        let mut lengths: Vec<c_longlong> = job.shape.iter().map(|&length| length as _).collect();
        let lengths = lengths.as_mut_ptr();
        // Without the lengths of an embedding, cuFFT ignores the spacing.
        let embedding = if job.spacing.is_some() { lengths } else { null_mut() };
        let [input, output] = job.sides().map(|(_, spacing, _)| spacing);
        let name = job.kind().1.as_bytes();
        // SAFETY: these are the types in cuFFT's manual, and the library is never unloaded.
        let execute = unsafe {
            if job.real {
                Execute::Real(*library.get(name)?)
            } else {
                Execute::Complex(*library.get(name)?)
            }
        };
        let bytes = job.numbers().map(|numbers| numbers * job.precision.bytes());
        device.with_context(|| {
            let (mut handle, mut work_bytes) = (0, 0);
            call!(library, "cufftCreate", &mut handle => *mut c_int)?;
            let plan = Self { library, device, handle, job: job.clone(), execute, bytes, borrowed: PhantomData };
            if setting == Setting::PatientJit {
                call!(library, SET_PROPERTY, handle => c_int, PATIENT_JIT => c_int, 1 => c_longlong)?;
            }
            call!(
                library, "cufftMakePlanMany64",
                handle => c_int, rank as _ => c_int, lengths => *mut c_longlong,
                embedding => *mut c_longlong, input.stride as _ => c_longlong, input.distance as _ => c_longlong,
                embedding => *mut c_longlong, output.stride as _ => c_longlong, output.distance as _ => c_longlong,
                job.kind().0 => c_int, job.batch as _ => c_longlong, &mut work_bytes => *mut usize
            )?;
            call!(library, "cufftSetStream", handle => c_int, stream => *mut c_void)?;
            Ok(Some(plan))
        })?
    }

    /// Only the buffers' sizes matter, and not their elements. A transform to real values overwrites
    /// its input.
    pub fn enqueue<I: Element, O: Element>(
        &self,
        input: &mut Buffer<I>,
        output: &mut Buffer<O>,
    ) -> Result<()> {
        self.device.with_context(|| self.enqueue_in_context(input, output))?
    }

    /// The same with the card's context current, when it adds next to nothing to cuFFT's own call.
    pub fn enqueue_in_context<I: Element, O: Element>(
        &self,
        input: &mut Buffer<I>,
        output: &mut Buffer<O>,
    ) -> Result<()> {
        let Self { handle, ref job, bytes: needed, .. } = *self;
        ensure!(
            input.len() * size_of::<I>() >= needed[0] && output.len() * size_of::<O>() >= needed[1],
            "the buffers do not fit cuFFT's plan"
        );
        let addresses = input.device_address().zip(output.device_address());
        let (input, output) = addresses.context("cuFFT needs buffers on a GPU")?;
        let direction = if job.inverse { INVERSE } else { FORWARD };
        // SAFETY: the plan is alive, and the buffers are as large as it needs.
        let code = unsafe {
            match self.execute {
                Execute::Real(execute) => execute(handle, input, output),
                Execute::Complex(execute) => execute(handle, input, output, direction),
            }
        };
        succeeded(job.kind().1, code)
    }
}

impl Drop for Plan<'_> {
    fn drop(&mut self) {
        _ = self.device.with_context(|| call!(self.library, "cufftDestroy", self.handle => c_int));
    }
}
