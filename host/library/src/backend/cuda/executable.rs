//! A recipe that the driver has compiled, and its launches.

use super::driver::DEFAULT_STREAM;
use super::driver::capture::{self, Graph};
use super::driver::launch;
use super::functions::{Function, Functions, MOST_PARAMETERS};
use super::pinned::Pinned;
use super::{Allocation, Gpu, OnCard, Queue, scratch};
use crate::backend::run::{Input, List, Run};
use crate::backend::signature::Signature;
use crate::planner::tabulations;
use crate::program::launch_config::Geometry;
use crate::recipe::{self, Grid, Interleaving, Recipe, SmallBatch, Table};
use crate::{Error, Format, Result};
use bytemuck::cast_slice;
use cust::sys::CUstream;
use gpu_std::stage::{Buffer, Variable};
use smallvec::{SmallVec, smallvec};
use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::sync::{Arc, OnceLock, Weak};

#[derive(Debug)]
pub struct Executable {
    launches: Vec<Launch>,
    tables: Vec<Allocation>,
    signature: Arc<Signature>,
    code_bytes: usize,
    /// The card's shared kernels, which interleavings may find theirs among.
    functions: Weak<Functions>,
    gpu: Arc<Gpu>,
}

#[derive(Debug)]
struct Launch {
    function: Function,
    grid: Grid,
    once: bool,
    threads: u32,
    shared_bytes: u32,
    small_batch: Option<SmallBatch<Self>>,
    interleaving: Option<Box<Interleaving<Deferred>>>,
}

/// Launches that are compiled when a batch first needs them. They take as long as all the others, and most plans
/// never see such a batch.
#[derive(Debug)]
struct Deferred {
    recipe: [recipe::Launch; 2],
    compiled: OnceLock<Vec<Launch>>,
}

/// A launch of a run, and the interleaving that it belongs to.
type Due<'a> = (&'a Launch, Option<&'a Interleaving<Deferred>>);

impl Executable {
    /// # Safety
    /// For every batch, the recipe must run in the simulator without a fault. The signature is its own.
    pub unsafe fn new(
        gpu: &Arc<Gpu>,
        functions: &Arc<Functions>,
        recipe: &Recipe,
        signature: Arc<Signature>,
    ) -> Result<Self> {
        let allocate = |table: &Table| Allocation::unfilled(gpu, "a table", table.size());
        let mut tables: Vec<_> = recipe.tables.iter().map(allocate).collect::<Result<_>>()?;
        let kernels = functions.get(gpu, &Vec::from_iter(recipe.every_launch()))?;
        let code_bytes = kernels.iter().map(|kernel| kernel.code_bytes).sum();
        let launches = Launch::all(&mut kernels.into_iter(), &recipe.launches);
        let sources = recipe.tables.iter().zip(tabulations(recipe));
        for (allocation, (table, tabulation)) in tables.iter_mut().zip(sources) {
            match tabulation {
                Some(tabulation) => Self::fill(gpu, functions, &tabulation, allocation)?,
                None => allocation.send(&table.bytes()?)?,
            }
        }
        tables.last().map_or(Ok(()), Allocation::settle)?;
        let functions = Arc::downgrade(functions);
        Ok(Self { launches, tables, signature, code_bytes, functions, gpu: gpu.clone() })
    }

    /// Starts to compute a table, by its [`tabulation`](crate::planner::tabulation).
    fn fill(
        gpu: &Arc<Gpu>,
        functions: &Arc<Functions>,
        tabulation: &Recipe,
        table: &mut Allocation,
    ) -> Result<()> {
        let signature = Signature::of(tabulation, Format::F64).into();
        // SAFETY: the suite runs these recipes in the simulator, and they have no tables of their own.
        let executable = Arc::new(unsafe { Self::new(gpu, functions, tabulation, signature) }?);
        let run = Run::new(smallvec![Input::InOutput(0)], smallvec![table.address()], 1);
        // SAFETY: the table and any scratch hold the one item, and are not freed before the card is idle.
        let enqueue =
            |scratch| unsafe { executable.enqueue_raw(DEFAULT_STREAM.cast(), &run, scratch, &()) };
        match enqueue(None) {
            // It needs more scratch than the plan will. The host's memory is slower, and gives the same bits.
            Err(Error::OutOfDeviceMemory { .. }) => {
                let scratch = Pinned::zeroed(gpu, executable.signature.scratch.bytes(1))?;
                enqueue(Some(scratch.address(0..0).addr() as u64))
            }
            queued => queued,
        }
    }

    pub fn gpu(&self) -> &Arc<Gpu> {
        &self.gpu
    }

    /// That of all its kernels, whether or not it shares them.
    pub fn code_bytes(&self) -> usize {
        self.code_bytes
    }

    /// Compiles the interleavings that a batch may take. Other threads do not wait meanwhile, as the fuser may need them.
    pub fn prepare(&self, batch: usize) -> Result<()> {
        for Deferred { recipe, compiled } in self.missing(batch) {
            let functions = self.functions.upgrade().unwrap_or_default();
            let kernels = capture::aside(|| functions.get(&self.gpu, &recipe.each_ref()))?;
            // If another thread was quicker, these are freed.
            capture::aside(|| drop(compiled.set(Launch::all(&mut kernels.into_iter(), recipe))));
        }
        Ok(())
    }

    pub fn is_prepared(&self, batch: usize) -> bool {
        self.missing(batch).next().is_none()
    }

    fn missing(&self, batch: usize) -> impl Iterator<Item = &Deferred> {
        let needed =
            self.launches.iter().filter_map(move |launch| launch.interleaving_for(batch, false));
        needed.map(|it| &it.launches).filter(|it| it.compiled.get().is_none())
    }

    /// The launches of a run, in order. An interleaving counts only once it is compiled.
    fn due(&self, batch: usize, in_place: bool) -> SmallVec<[Due<'_>; 16]> {
        let all = recipe::due(&self.launches, move |launch| {
            let interleaving = launch.interleaving_for(batch, in_place);
            let compiled = interleaving.and_then(|it| it.launches.compiled.get());
            compiled.map_or((launch.for_run(batch, in_place), None), |it| (it, interleaving))
        });
        all.flat_map(|it| it.launches.iter().map(move |launch| (launch, it.interleaving))).collect()
    }

    /// Queues a run. Without `scratch`, it takes its own. A graph that captures it holds a clone of `held`.
    ///
    /// # Panics
    /// If the run's arguments do not fit the signature.
    pub fn enqueue(
        self: &Arc<Self>,
        queue: Option<&Queue>,
        run: &mut Run<impl OnCard, impl OnCard>,
        scratch: Option<&mut Allocation>,
        held: &(impl Clone + Send + 'static),
    ) -> Result<()> {
        let (signature, &mut Run { scalars, batch, start, .. }) = (&*self.signature, &mut *run);
        let address = |memory: &Allocation, needed: usize| {
            self.gpu().check_same(memory.gpu())?;
            assert!(memory.bytes() >= needed);
            Ok::<_, Error>(memory.address())
        };
        queue.map_or(Ok(()), |queue| self.gpu().check_same(queue.gpu()))?;
        let mut raw = Run { scalars, start, ..Run::new(List::new(), List::new(), batch) };
        for (input, &extent) in run.inputs.iter().zip(&signature.inputs) {
            let memory = match input {
                Input::Apart(memory) => memory.allocation()?,
                Input::InOutput(number) => run.outputs[*number].allocation()?,
            };
            raw.inputs.push(Input::Apart(address(memory, signature.bytes(extent, batch))?));
        }
        for (output, &extent) in run.outputs.iter().zip(&signature.outputs) {
            raw.outputs.push(address(output.allocation()?, signature.bytes(extent, batch))?);
        }
        let scratch =
            scratch.map(|memory| address(memory, signature.scratch.bytes(batch))).transpose()?;
        let stream = queue.map_or(DEFAULT_STREAM, Queue::handle);
        // SAFETY: each holds `batch` items, and nothing of ours is freed before the card is idle.
        unsafe { self.enqueue_raw(stream.cast(), &raw, scratch, held) }
    }

    /// As [`enqueue`](Self::enqueue), on addresses.
    ///
    /// # Safety
    /// As for [`Plan::enqueue_raw_arrays`](crate::Plan::enqueue_raw_arrays).
    pub unsafe fn enqueue_raw(
        self: &Arc<Self>,
        stream: *mut c_void,
        run: &Run<u64, u64>,
        scratch: Option<u64>,
        held: &(impl Clone + Send + 'static),
    ) -> Result<()> {
        if self.signature.is_idle(run.batch) {
            return Ok(());
        }
        let in_place = run.inputs.iter().any(|input| match input {
            Input::Apart(address) => run.outputs.contains(address),
            Input::InOutput(_) => true,
        });
        // A run that is given its scratch must neither allocate nor wait.
        if scratch.is_none() {
            self.prepare(run.batch)?;
        }
        let launches = self.due(run.batch, in_place);
        launches.iter().try_for_each(|(launch, _)| launch.blocks(run.batch).map(drop))?;
        let stream: CUstream = stream.cast();
        let missing_bytes =
            if scratch.is_some() { 0 } else { self.signature.scratch.bytes(run.batch) };
        let launch_all = |own_scratch| {
            let scratch = scratch.unwrap_or(own_scratch);
            launches.iter().try_for_each(|&(launch, interleaving)| {
                let value_of = |mut variable| {
                    if let (Variable::Buffer(buffer), Some(it)) = (&mut variable, interleaving) {
                        *buffer = it.place_of(*buffer, in_place);
                    }
                    self.value_of(variable, launch, run, scratch)
                };
                // SAFETY: each array holds `batch` items, and the recipe stays inside them.
                unsafe { launch.enqueue(stream, run.batch, value_of) }
            })
        };
        self.gpu().visit(|| {
            // SAFETY: the stream belongs to the context, which is current to the end of the closure.
            let graph = unsafe { Graph::capturing(stream) }?;
            if let Some(graph) = &graph {
                graph.hold(self.gpu().card.index, (self.clone(), held.clone()))?;
            }
            // SAFETY: as above.
            unsafe { scratch::lend(self.gpu(), missing_bytes, stream, graph.as_ref(), launch_all) }
        })
    }

    fn value_of(
        &self,
        variable: Variable,
        launch: &Launch,
        run: &Run<u64, u64>,
        scratch: u64,
    ) -> u64 {
        match variable {
            Variable::Buffer(Buffer::Input(number)) => match run.inputs[number] {
                Input::Apart(address) => address,
                Input::InOutput(number) => run.outputs[number],
            },
            Variable::Buffer(Buffer::Output(number)) => run.outputs[number],
            Variable::Buffer(Buffer::Scratch(number)) => {
                scratch.wrapping_add(self.signature.scratch.range(number, run.batch).start as u64)
            }
            Variable::Counters => {
                scratch.wrapping_add(self.signature.scratch.counters(run.batch).start as u64)
            }
            Variable::Table(table) => self.tables[table.0].address(),
            Variable::Scalar(word) => cast_slice(run.scalars)[word],
            Variable::Lifted(word) => launch.function.lifted[word],
            Variable::Batch => launch.items(run.batch),
            Variable::Start => run.start,
        }
    }
}

impl Launch {
    /// Each takes the next of the functions, and then those for its small batches do.
    fn all(
        functions: &mut dyn Iterator<Item = Function>,
        launches: &[recipe::Launch],
    ) -> Vec<Self> {
        let new = |launch: &recipe::Launch| {
            let recipe::Launch { grid, once, threads, shared_bytes, .. } = *launch;
            let function = functions.next().expect("each launch has a function");
            let small_batch = launch.small_batch.as_ref().map(|small| {
                let SmallBatch { most_items, runs_in_place, ref launches } = *small;
                SmallBatch { most_items, runs_in_place, launches: Self::all(functions, launches) }
            });
            let interleaving = launch.interleaving.as_ref().map(|it| {
                it.with(Deferred { recipe: it.launches.clone(), compiled: OnceLock::new() }).into()
            });
            Self { function, grid, once, threads, shared_bytes, small_batch, interleaving }
        };
        launches.iter().map(new).collect()
    }

    /// Itself, or what runs in its place.
    fn for_run(&self, batch: usize, in_place: bool) -> &[Self] {
        SmallBatch::choose(self, &self.small_batch, self.items(batch), in_place)
    }

    fn interleaving_for(&self, batch: usize, in_place: bool) -> Option<&Interleaving<Deferred>> {
        self.interleaving.as_deref().filter(|it| it.takes(self.items(batch), in_place))
    }

    fn items(&self, batch: usize) -> u64 {
        if self.once { 1 } else { batch as u64 }
    }

    fn blocks(&self, batch: usize) -> Result<u32> {
        self.grid.blocks(self.items(batch))
    }

    /// # Safety
    /// The context of the function and the stream is current, and the kernel is sound with these values.
    unsafe fn enqueue(
        &self,
        stream: CUstream,
        batch: usize,
        value_of: impl Fn(Variable) -> u64,
    ) -> Result<()> {
        let blocks = self.blocks(batch)?;
        if blocks == 0 {
            return Ok(());
        }
        let mut values = [const { MaybeUninit::<u64>::uninit() }; MOST_PARAMETERS];
        let mut pointers = [const { MaybeUninit::<&u64>::uninit() }; MOST_PARAMETERS];
        for ((pointer, value), &variable) in
            pointers.iter_mut().zip(&mut values).zip(&self.function.parameters)
        {
            pointer.write(value.write(value_of(variable)));
        }
        let Self { function: Function { handle: function, .. }, threads, shared_bytes, .. } = *self;
        let geometry = Geometry { blocks: blocks.into(), threads: threads.into(), shared_bytes };
        let launch = if self.function.starts_early { launch::early } else { launch::in_turn };
        // SAFETY: the caller's promise is the same, and the fuser makes a kernel that starts early wait.
        Ok(unsafe { launch(function, geometry, stream, pointers.as_ptr().cast()) }?)
    }
}
