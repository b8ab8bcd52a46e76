//! A problem, made ready to run on one device.

use crate::backend::cuda::{self, Allocation};
use crate::backend::{cpu, simulator};
use crate::buffer::Storage;
use crate::device::Backend;
use crate::error::batch_of;
use crate::recipe::Recipe;
use crate::{Buffer, Complex, Device, Error, Problem, Real, Result, Stream, planner};
use std::ffi::c_void;
use std::fmt;

/// A problem in precision `T`, compiled for a device.
///
/// Each run takes a batch: any whole number of items, end to end. A run out of place never changes
/// its input. A plan can be shared between threads and streams.
pub struct Plan<T> {
    item_len: usize,
    runs_in_place: bool,
    program: Program<T>,
}

enum Program<T> {
    Gpu(cuda::Program),
    Simulator(Recipe),
    Cpu(Box<dyn rustfft_nd::Transform<T>>),
}

impl<T: Real> Plan<T> {
    /// Plans an [`Fft`](crate::Fft), a [`Transpose`](crate::Transpose) or a
    /// [`BitReversal`](crate::BitReversal). On a GPU the driver compiles a kernel for it, and keeps
    /// that in its cache on disk.
    pub fn new(device: &Device, problem: impl Into<Problem>) -> Result<Self> {
        let problem = problem.into();
        let item_len = problem.layouts()?[0].extent.pitch;
        let program = match &device.0 {
            Backend::Gpu(gpu) => Program::Gpu(cuda::Program::plan::<T>(gpu, &problem)?),
            Backend::Simulator(limits) => Program::Simulator(planner::plan::<T>(&problem, limits)?),
            Backend::Cpu(_) => Program::Cpu(cpu::plan(&problem)?),
        };
        Ok(Self { item_len, runs_in_place: problem.runs_in_place(), program })
    }

    /// A plan from a recipe of your own. It runs on the GPU if `device` is one, and otherwise in the
    /// simulator.
    ///
    /// # Safety
    /// For every batch, the recipe must run in the simulator without a fault.
    #[allow(unsafe_code)]
    pub unsafe fn from_recipe(device: &Device, recipe: Recipe) -> Result<Self> {
        let item_len = recipe.input.pitch;
        let program = match device.gpu() {
            // SAFETY: the caller vouches for the recipe.
            Some(gpu) => Program::Gpu(unsafe { cuda::Program::new::<T>(gpu, &recipe) }?),
            None => Program::Simulator(recipe),
        };
        Ok(Self { item_len, runs_in_place: true, program })
    }

    /// The complex values in one item.
    pub fn item_len(&self) -> usize {
        self.item_len
    }

    /// Runs on slices of the host, and waits for the result.
    pub fn run(&self, input: &[Complex<T>], output: &mut [Complex<T>]) -> Result<()> {
        self.run_slices(Some(input), output)
    }

    /// Runs in place on a slice of the host, and waits for the result.
    pub fn run_in_place(&self, data: &mut [Complex<T>]) -> Result<()> {
        self.run_slices(None, data)
    }

    /// Queues a run on buffers of the device.
    pub fn enqueue(
        &self,
        stream: &Stream,
        input: &Buffer<T>,
        output: &mut Buffer<T>,
    ) -> Result<()> {
        self.enqueue_buffers(stream, Some(input), output)
    }

    /// Queues a run in place on a buffer of the device.
    pub fn enqueue_in_place(&self, stream: &Stream, data: &mut Buffer<T>) -> Result<()> {
        self.enqueue_buffers(stream, None, data)
    }

    /// Queues a run on memory and a stream that belong to another CUDA library. It is in place if the
    /// two addresses are equal. Each must be a multiple of the size of a complex value.
    ///
    /// # Safety
    /// `stream` is null or a `CUstream` of the primary context of the plan's card. Each address has
    /// `batch` items on that card until the work is done. The two are equal, or do not overlap.
    #[allow(unsafe_code)]
    pub unsafe fn enqueue_raw(
        &self,
        stream: *mut c_void,
        input: u64,
        output: u64,
        batch: usize,
    ) -> Result<()> {
        let Program::Gpu(program) = &self.program else { return Err(Error::WrongDevice) };
        let alignment = size_of::<Complex<T>>();
        if let Some(address) =
            [input, output].into_iter().find(|address| !address.is_multiple_of(alignment as u64))
        {
            return Err(Error::Misaligned { address, alignment });
        }
        if input == output && batch > 0 && !self.runs_in_place {
            return Err(Error::NotInPlace);
        }
        // SAFETY: the caller's promise is the same.
        unsafe { program.enqueue_raw(stream, input, output, batch) }
    }

    fn run_slices(&self, input: Option<&[Complex<T>]>, output: &mut [Complex<T>]) -> Result<()> {
        self.check(input.map(<[_]>::len), output.len())?;
        match &self.program {
            Program::Simulator(recipe) => simulator::simulate(recipe, input, output, None),
            Program::Cpu(transform) => {
                transform.run(input, output);
                Ok(())
            }
            Program::Gpu(program) => {
                let mut data = Allocation::holding(program.gpu(), input.unwrap_or(output))?;
                if self.runs_in_place {
                    program.enqueue(None, None, &mut data)?;
                    return data.download(output);
                }
                let mut result = Allocation::zeroed::<Complex<T>>(program.gpu(), output.len())?;
                program.enqueue(None, Some(&data), &mut result)?;
                result.download(output)
            }
        }
    }

    fn enqueue_buffers(
        &self,
        stream: &Stream,
        input: Option<&Buffer<T>>,
        output: &mut Buffer<T>,
    ) -> Result<()> {
        self.check(input.map(Buffer::len), output.len())?;
        match (&self.program, &stream.0, &mut output.0) {
            (Program::Gpu(program), Some(queue), Storage::Gpu(output)) => {
                program.enqueue(Some(queue), input.map(Buffer::allocation).transpose()?, output)
            }
            (Program::Simulator(_) | Program::Cpu(_), None, Storage::Host(output)) => {
                self.run_slices(input.map(Buffer::host_slice).transpose()?, output)
            }
            _ => Err(Error::WrongDevice),
        }
    }

    fn check(&self, input_len: Option<usize>, output_len: usize) -> Result<()> {
        if input_len.is_none() && !self.runs_in_place {
            return Err(Error::NotInPlace);
        }
        batch_of(self.item_len, input_len, output_len).map(drop)
    }
}

impl<T> fmt::Debug for Plan<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Plan").field("item_len", &self.item_len).finish_non_exhaustive()
    }
}
