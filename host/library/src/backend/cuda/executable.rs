//! A recipe that the driver has compiled, and its launches.

use super::capture::Graph;
use super::context::{DEFAULT_STREAM, Owned};
use super::error::Attempt;
use super::module::Module;
use super::{Allocation, Gpu, Queue, scratch};
use crate::bindings::Bindings;
use crate::fuser::{self, Kernel};
use crate::item::Item;
use crate::recipe::{Grid, Recipe, Table};
use crate::{Error, Real, Result};
use cust::sys::{self, CUfunction, CUstream};
use gpu_std::stage::{Buffer, Variable};
use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::ptr::null_mut;
use std::sync::Arc;

/// A kernel's parameters take at most 4 KiB on every driver that we run on.
const MOST_PARAMETERS: usize = 512;

#[derive(Debug)]
pub struct Program {
    module: Owned<Module>,
    launches: Vec<Launch>,
    /// Each with its address, for a launch's parameters to point at.
    tables: Vec<(Allocation, u64)>,
    item: Item,
    code_bytes: usize,
}

/// Where the data of a run is. Without scratch, it takes its own, and without an operand, the plan's.
#[derive(Clone, Copy, Debug)]
pub struct Addresses {
    pub input: u64,
    pub output: u64,
    pub scratch: Option<u64>,
    pub operand: Option<u64>,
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
    /// # Safety
    /// For every batch, the recipe must run in the simulator without a fault.
    pub unsafe fn new<T: Real>(gpu: &Arc<Gpu>, recipe: &Recipe) -> Result<Self> {
        let allocate = |table: &Table| Allocation::unfilled(gpu, "a table", table.size());
        let mut tables: Vec<_> = recipe.tables.iter().map(allocate).collect::<Result<_>>()?;
        let fused = fuser::fuse(recipe)?;
        let code_bytes = fused.ptx.len();
        let module =
            Owned::new(gpu, || Module::compile(&gpu.driver, &fused.ptx, fused.kernels.len()))?;
        let launches = gpu.enter(|| {
            let pairs = fused.kernels.into_iter().zip(&recipe.launches);
            pairs
                .map(|(kernel, launch)| Launch::new(&module, kernel, launch))
                .collect::<Result<_>>()
        })?;
        for (allocation, table) in tables.iter_mut().zip(&recipe.tables) {
            allocation.send(&table.bytes()?)?;
        }
        tables.last().map_or(Ok(()), Allocation::settle)?;
        let addresses: Vec<_> = tables.iter().map(Allocation::address).collect();
        let tables = tables.into_iter().zip(addresses).collect();
        Ok(Self { module, launches, tables, item: Item::of::<T>(recipe), code_bytes })
    }

    pub fn gpu(&self) -> &Arc<Gpu> {
        &self.module.gpu
    }

    /// The size of the PTX. It stands for that of the module, which the driver does not tell.
    pub fn code_bytes(&self) -> usize {
        self.code_bytes
    }

    /// Queues a run, in place if there is no `input`. Each allocation must hold `batch` items.
    pub fn enqueue<T: Real>(
        self: &Arc<Self>,
        queue: Option<&Queue>,
        bindings: &Bindings<T>,
        input: Option<&Allocation>,
        output: &mut Allocation,
        scratch: Option<&mut Allocation>,
        batch: usize,
    ) -> Result<()> {
        let (input, output, scratch) = (input.unwrap_or(output), &*output, scratch.as_deref());
        queue.map_or(Ok(()), |queue| self.gpu().check_same(queue.gpu()))?;
        for (memory, needed) in
            [input, output].into_iter().chain(scratch).zip(self.item.bytes(batch))
        {
            self.gpu().check_same(memory.gpu())?;
            assert!(memory.bytes() >= needed);
        }
        let stream = queue.map_or(DEFAULT_STREAM, Queue::handle);
        let scratch = scratch.map(Allocation::address);
        let (input, output) = (input.address(), output.address());
        let addresses = Addresses { input, output, scratch, operand: None };
        // SAFETY: each holds `batch` items, and nothing of ours is freed before the card is idle.
        unsafe { self.enqueue_raw(stream.cast(), bindings, addresses, batch) }
    }

    /// # Safety
    /// As for [`Plan::enqueue_raw`](crate::Plan::enqueue_raw).
    pub unsafe fn enqueue_raw<T: Real>(
        self: &Arc<Self>,
        stream: *mut c_void,
        bindings: &Bindings<T>,
        Addresses { input, output, scratch, operand }: Addresses,
        batch: usize,
    ) -> Result<()> {
        let operand = operand.map_or_else(|| self.bound_operand(bindings), Ok)?;
        if batch == 0 {
            return Ok(());
        }
        self.launches.iter().try_for_each(|launch| launch.grid.blocks(batch as u64).map(drop))?;
        let stream: CUstream = stream.cast();
        let [.., scratch_bytes] = self.item.bytes(batch);
        let missing_bytes = if scratch.is_some() { 0 } else { scratch_bytes };
        let launch_all = |own_scratch| {
            let (scratch, batch) = (scratch.unwrap_or(own_scratch), batch as u64);
            let value_of = |variable| match variable {
                Variable::Buffer(Buffer::Input) => &input,
                Variable::Buffer(Buffer::Output) => &output,
                Variable::Buffer(Buffer::Scratch) => &scratch,
                Variable::Table(table) => &self.tables[table.0].1,
                Variable::Batch => &batch,
                Variable::Buffer(Buffer::Operand) => &operand,
                Variable::Start => &bindings.start,
            };
            // SAFETY: each buffer holds `batch` items, and the recipe stays inside them.
            self.launches
                .iter()
                .try_for_each(|launch| unsafe { launch.enqueue(stream, batch, value_of) })
        };
        self.gpu().visit(|| {
            // SAFETY: the stream belongs to the context, which is current to the end of the closure.
            let graph = unsafe { Graph::capturing(stream) }?;
            if let Some(graph) = &graph {
                graph.hold(self.gpu(), (self.clone(), bindings.clone()))?;
            }
            // SAFETY: as above.
            unsafe { scratch::lend(self.gpu(), missing_bytes, stream, graph.as_ref(), launch_all) }
        })
    }

    /// The address of the plan's own operand, or 0 if it needs none.
    fn bound_operand<T: Real>(&self, bindings: &Bindings<T>) -> Result<u64> {
        let operand = bindings.operand.as_deref();
        self.item.check_operand(operand.map_or(0, crate::Buffer::len))?;
        let operand = operand.map(crate::Buffer::allocation).transpose()?;
        operand.map_or(Ok(()), |operand| self.gpu().check_same(operand.gpu()))?;
        Ok(operand.map_or(0, Allocation::address))
    }
}

impl Launch {
    fn new(module: &Module, kernel: Kernel, launch: &crate::recipe::Launch) -> Result<Self> {
        let crate::recipe::Launch { grid, threads, shared_bytes, .. } = *launch;
        if kernel.parameters.len() > MOST_PARAMETERS {
            let reason = "a kernel has at most 512 parameters";
            return Err(Error::ImpossibleLaunch { name: launch.name.clone(), reason });
        }
        let function = module.function(&kernel.name, shared_bytes)?;
        Ok(Self { function, parameters: kernel.parameters, grid, threads, shared_bytes })
    }

    /// # Safety
    /// The context of the function and the stream is current, and the kernel is sound with these values.
    unsafe fn enqueue<'a>(
        &self,
        stream: CUstream,
        batch: u64,
        value_of: impl Fn(Variable) -> &'a u64,
    ) -> Result<()> {
        let mut values = [const { MaybeUninit::<&u64>::uninit() }; MOST_PARAMETERS];
        for (value, &variable) in values.iter_mut().zip(&self.parameters) {
            value.write(value_of(variable));
        }
        let Self { function, threads, shared_bytes, .. } = *self;
        let (blocks, values) = (self.grid.blocks(batch)?, values.as_mut_ptr().cast());
        // SAFETY: the driver follows one pointer for each parameter, and only reads through it.
        let outcome = unsafe {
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
                values,
                null_mut(),
            )
        };
        Ok(outcome.attempting("launch a kernel")?)
    }
}
