//! A recipe that the driver has compiled, and its launches.

use super::context::{DEFAULT_STREAM, Owned};
use super::error::{Attempt, last_failure};
use super::{Allocation, Gpu, GpuError, Queue};
use crate::fuser::{self, Kernel};
use crate::recipe::{Grid, Recipe};
use crate::{Complex, Real, Result};
use cust::module::Module;
use cust::sys::{self, CUfunction, CUjit_option, CUstream};
use gpu_std::stage::{Buffer, Variable};
use std::ffi::{CStr, c_void};
use std::ptr::null_mut;
use std::sync::Arc;

#[derive(Debug)]
pub struct Program {
    module: Owned<Module>,
    launches: Vec<Launch>,
    tables: Vec<Allocation>,
    item_bytes: usize,
    scratch_bytes_per_item: usize,
}

#[derive(Debug)]
struct Launch {
    function: CUfunction,
    parameters: Vec<Variable>,
    grid: Grid,
    threads: u32,
    shared_bytes: u32,
}

// SAFETY: the driver lets any thread launch a function, and the handle lives as long as the module.
unsafe impl Send for Launch {}
// SAFETY: as above.
unsafe impl Sync for Launch {}

impl Program {
    /// Fuses and compiles the planner's recipe for a problem.
    pub fn plan<T: Real>(gpu: &Arc<Gpu>, problem: &crate::Problem) -> Result<Self> {
        let recipe = crate::planner::plan::<T>(problem, &gpu.card.limits)?;
        // SAFETY: the planner's recipes stay inside their buffers, which the suite checks in the simulator.
        unsafe { Self::new::<T>(gpu, &recipe) }
    }

    /// # Safety
    /// For every batch, the recipe must run in the simulator without a fault.
    pub unsafe fn new<T>(gpu: &Arc<Gpu>, recipe: &Recipe) -> Result<Self> {
        let fused = fuser::fuse(recipe)?;
        let module = Owned::new(gpu, || compile(fused.ptx))?;
        let tables = recipe.tables.iter().map(|table| Allocation::holding(gpu, &table.bytes()?));
        let tables = tables.collect::<Result<_>>()?;
        let launches = gpu.enter(|| {
            let pairs = fused.kernels.into_iter().zip(&recipe.launches);
            pairs
                .map(|(kernel, launch)| Launch::new(&module, kernel, launch))
                .collect::<Result<_, _>>()
        })?;
        let [item_bytes, scratch_bytes_per_item] =
            [recipe.input.pitch, recipe.scratch_len].map(|len| len * size_of::<Complex<T>>());
        Ok(Self { module, launches, tables, item_bytes, scratch_bytes_per_item })
    }

    pub fn gpu(&self) -> &Arc<Gpu> {
        &self.module.gpu
    }

    /// Queues a run over the whole items of `output`, in place if there is no `input`.
    pub fn enqueue(
        &self,
        queue: Option<&Queue>,
        input: Option<&Allocation>,
        output: &mut Allocation,
    ) -> Result<()> {
        let input = input.unwrap_or(output);
        if let Some(queue) = queue {
            [self.gpu(), input.gpu(), output.gpu()]
                .into_iter()
                .try_for_each(|gpu| queue.check_reaches(gpu))?;
        }
        let (stream, batch) = (
            queue.map_or(DEFAULT_STREAM, Queue::handle),
            input.bytes().min(output.bytes()) / self.item_bytes,
        );
        // SAFETY: both hold `batch` items, and nothing of ours is freed before the card is idle.
        unsafe { self.enqueue_raw(stream.cast(), input.address(), output.address(), batch) }
    }

    /// # Safety
    /// As for [`Plan::enqueue_raw`](crate::Plan::enqueue_raw).
    pub unsafe fn enqueue_raw(
        &self,
        stream: *mut c_void,
        input: u64,
        output: u64,
        batch: usize,
    ) -> Result<()> {
        if batch == 0 {
            return Ok(());
        }
        self.launches.iter().try_for_each(|launch| launch.grid.blocks(batch as u64).map(drop))?;
        let stream: CUstream = stream.cast();
        self.gpu().enter(|| {
            let scratch = Scratch::new(batch * self.scratch_bytes_per_item, stream)?;
            let value_of = |variable: &Variable| match *variable {
                Variable::Buffer(Buffer::Input) => input,
                Variable::Buffer(Buffer::Output) => output,
                Variable::Buffer(Buffer::Scratch) => scratch.address,
                Variable::Table(table) => self.tables[table.0].address(),
                Variable::Batch => batch as u64,
            };
            for launch in &self.launches {
                let mut values: Vec<u64> = launch.parameters.iter().map(value_of).collect();
                let mut pointers: Vec<*mut c_void> =
                    values.iter_mut().map(|value| (&raw mut *value).cast()).collect();
                let Launch { function, threads, shared_bytes, .. } = *launch;
                let (blocks, arguments) =
                    (launch.grid.blocks(batch as u64)?, pointers.as_mut_ptr());
                // SAFETY: each buffer holds `batch` items, and the recipe stays inside them.
                unsafe {
                    sys::cuLaunchKernel(
                        function,
                        blocks,
                        1,
                        1,
                        threads,
                        1,
                        1,
                        shared_bytes,
                        stream,
                        arguments,
                        null_mut(),
                    )
                }
                .attempting("launch a kernel")?;
            }
            Ok(())
        })
    }
}

impl Launch {
    fn new(
        module: &Module,
        kernel: Kernel,
        launch: &crate::recipe::Launch,
    ) -> Result<Self, GpuError> {
        use sys::CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES as MOST_SHARED;
        let crate::recipe::Launch { grid, threads, shared_bytes, .. } = *launch;
        let function = module.get_function(&kernel.name).attempting("load a kernel")?.to_raw();
        // SAFETY: the function is in a loaded module. Without this, a block gets at most 48 KiB.
        unsafe { sys::cuFuncSetAttribute(function, MOST_SHARED, shared_bytes as i32) }
            .attempting("give a kernel its shared memory")?;
        Ok(Self { function, parameters: kernel.parameters, grid, threads, shared_bytes })
    }
}

/// Memory that belongs to one run. It is taken and given back in stream order, so that one plan can
/// run on two streams at once.
struct Scratch {
    address: u64,
    stream: CUstream,
}

impl Scratch {
    fn new(bytes: usize, stream: CUstream) -> Result<Self, GpuError> {
        let mut address = 0;
        if bytes > 0 {
            // SAFETY: writes one address.
            unsafe { sys::cuMemAllocAsync(&mut address, bytes, stream) }
                .attempting("allocate scratch")?;
        }
        Ok(Self { address, stream })
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if self.address != 0 {
            // SAFETY: the memory is ours, and is freed after the work that is already on the stream.
            unsafe { sys::cuMemFreeAsync(self.address, self.stream) };
        }
    }
}

fn compile(ptx: String) -> Result<Module, GpuError> {
    Module::from_ptx(&ptx, &[]).map_err(|_| {
        let (code, message) = last_failure();
        GpuError::Compile { code, message, log: compiler_log(ptx) }
    })
}

/// `cust` has no way to ask for the log, so PTX that failed is compiled once more.
fn compiler_log(ptx: String) -> String {
    let (ptx, mut log, mut module) = (ptx + "\0", vec![0u8; 4096], null_mut());
    let mut options =
        [CUjit_option::CU_JIT_ERROR_LOG_BUFFER, CUjit_option::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES];
    let mut values: [*mut c_void; 2] =
        [log.as_mut_ptr().cast(), std::ptr::without_provenance_mut(log.len())];
    // SAFETY: the text ends in a NUL, and the log has the stated size.
    unsafe {
        sys::cuModuleLoadDataEx(
            &mut module,
            ptx.as_ptr().cast(),
            2,
            options.as_mut_ptr(),
            values.as_mut_ptr(),
        );
        if !module.is_null() {
            sys::cuModuleUnload(module);
        }
    }
    CStr::from_bytes_until_nul(&log).map(|log| log.to_string_lossy().into()).unwrap_or_default()
}
