//! A plan of either precision, and its runs on a caller's pointers.

use crate::pointers::Region;
use crate::status::{Failure, Result};
use crate::transform::Precision;
use ptxfft::{Device, Error, Extent, Fft, Format};
use std::ffi::c_void;
use std::slice;

/// `ptxfft_plan`.
pub struct Plan {
    typed: Typed,
    device: Device,
    precision: Format,
    runs_in_place: bool,
}

enum Typed {
    F32(ptxfft::Plan<f32>),
    F64(ptxfft::Plan<f64>),
}

macro_rules! in_either_precision {
    ($typed:expr, |$plan:ident| $body:expr) => {
        match &$typed {
            Typed::F32($plan) => $body,
            Typed::F64($plan) => $body,
        }
    };
}

impl Plan {
    pub fn new(device: &Device, precision: Precision, fft: Fft) -> Result<Self> {
        let problem = ptxfft::Problem::from(fft);
        let runs_in_place = problem.runs_in_place();
        let (typed, precision) = match precision {
            Precision::F32 => (Typed::F32(ptxfft::Plan::new(device, problem)?), Format::F32),
            Precision::F64 => (Typed::F64(ptxfft::Plan::new(device, problem)?), Format::F64),
        };
        Ok(Self { typed, device: device.clone(), precision, runs_in_place })
    }

    /// What a batch's input, output and scratch take.
    pub fn bytes(&self, batch: usize) -> Result<[usize; 3]> {
        let of =
            |side: Extent| side.len_of(batch).saturating_mul(side.element_bytes(self.precision));
        let [input, output] = self.extents().map(of);
        let scratch = in_either_precision!(self.typed, |plan| plan.scratch_bytes(batch));
        let most = input.max(output).max(scratch);
        isize::try_from(most).map_err(|_| Failure::BatchOverflows(batch))?;
        Ok([input, output, scratch])
    }

    /// Compiles what only a large batch needs. A run with the caller's scratch may not.
    pub fn prepare(&self, batch: usize) -> Result {
        Ok(in_either_precision!(self.typed, |plan| plan.prepare(batch))?)
    }

    /// # Safety
    /// `input` and `output` have `batch` items on the host. Nothing else writes either, or reads the
    /// output, during the call.
    pub unsafe fn run(&self, input: *const c_void, output: *mut c_void, batch: usize) -> Result {
        if batch == 0 {
            return Ok(());
        }
        self.regions(input, output, batch, |_| self.precision.bytes())?;
        let [input_bytes, output_bytes, _] = self.bytes(batch)?;
        // SAFETY: they are not null, and an input that is not the output lies apart from it. The caller
        // promises the rest.
        let (input, output) = unsafe {
            (
                (input != output).then(|| slice::from_raw_parts(input.cast(), input_bytes)),
                slice::from_raw_parts_mut(output.cast(), output_bytes),
            )
        };
        Ok(in_either_precision!(self.typed, |plan| plan.run_bytes(input, output))?)
    }

    /// # Safety
    /// `stream` is null or belongs to the card's primary context. Until the work is done, `input` and
    /// `output` have `batch` items on the card, and `scratch` has its stated bytes there.
    pub unsafe fn enqueue(
        &self,
        stream: *mut c_void,
        input: *const c_void,
        output: *mut c_void,
        (scratch, given): (*mut c_void, usize),
        batch: usize,
    ) -> Result {
        self.device.card().ok_or_else(|| Failure::NotOnGpu(self.device.to_string()))?;
        if batch == 0 {
            return Ok(());
        }
        let data = self.regions(input, output, batch, |side| side.element_bytes(self.precision))?;
        if !scratch.is_null() || given > 0 {
            let [.., needed] = self.bytes(batch)?;
            let scratch = Region::new("scratch", scratch, needed, 2 * self.precision.bytes())?;
            if given < needed {
                return Err(Failure::ScratchTooSmall { given, needed });
            }
            data.iter().try_for_each(|side| side.check_apart(&scratch))?;
        }
        let [input, output, scratch] = [input, output, scratch].map(|at| at.addr() as u64);
        let scratch = (scratch != 0).then_some(scratch);
        // SAFETY: no two overlap, except in place. The caller promises the rest.
        Ok(unsafe {
            in_either_precision!(self.typed, |plan| plan
                .enqueue_raw(stream, input, output, scratch, batch))
        }?)
    }

    /// The memory of a run's input and output, if they are aligned, and either apart or fit to be one.
    fn regions(
        &self,
        input: *const c_void,
        output: *const c_void,
        batch: usize,
        alignment: impl Fn(Extent) -> usize,
    ) -> Result<[Region; 2]> {
        let ([input_bytes, output_bytes, _], [from, to]) = (self.bytes(batch)?, self.extents());
        let source = Region::new("input", input, input_bytes, alignment(from))?;
        let target = Region::new("output", output, output_bytes, alignment(to))?;
        if input != output {
            source.check_apart(&target)?;
        } else if !self.runs_in_place {
            return Err(Error::NotInPlace.into());
        }
        Ok([source, target])
    }

    fn extents(&self) -> [Extent; 2] {
        in_either_precision!(self.typed, |plan| [plan.input(), plan.output()])
    }
}
