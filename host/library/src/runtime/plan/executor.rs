//! A plan without its precision: takes checked runs to the back end of its device.

use super::contract::Contract;
use crate::backend::cuda::{self, Allocation, Executable, OnCard, Queue};
use crate::backend::run::{Input, List, Run};
use crate::backend::signature::Signature;
use crate::backend::simulator;
use crate::fork::in_parallel;
use crate::problem::planning;
use crate::recipe::Recipe;
use crate::runtime::buffer::Untyped;
use crate::runtime::cache::Key;
use crate::runtime::compiled::{self, Code, Compiled};
use crate::runtime::depot::Depot;
use crate::runtime::memory::{AnyRun, Memory, MemoryMut, host_run};
use crate::runtime::pieces;
use crate::runtime::routing::{self, Route};
use crate::runtime::slabs::{self, Job, Trips};
use crate::runtime::staging::{PIECE, Slot, Staging};
use crate::runtime::transfer::Transfer;
use crate::{Complex, Device, Error, Extent, Format, Problem, Result, Stream};
use rustfft_nd::Stop;
use smallvec::smallvec;
use std::ffi::c_void;
use std::panic::resume_unwind;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::thread;

/// A piece of several items takes at most this much of the simulator's memory.
const SIMULATED_BYTES: usize = 256 << 20;
/// The tables of an item that cannot fit its device may take such a part of what is free. Its slabs need the rest.
const FREE_OVER_IDLE_TABLES: usize = 4;

#[derive(Clone)]
pub struct Executor {
    pub device: Device,
    pub compiled: Compiled,
    pub contract: Arc<Contract>,
    /// The number of a run's first item in its stream.
    pub start: u64,
    /// Another thread sets it to end a run on the host's data.
    pub stop: Option<Arc<AtomicBool>>,
    /// The second input, for runs that give only the first.
    pub operand: Option<Arc<dyn Untyped>>,
    /// The same plan on each other device that shares the work.
    pub partners: Vec<Executor>,
    /// The way to the CPU, if runs on the host's data may take it.
    pub route: Option<Arc<Route>>,
    /// Its transform, if an item may go through in slabs.
    pub job: Option<Arc<Job>>,
}

impl Executor {
    pub fn of_problem(device: &Device, problem: &Problem, precision: Format) -> Result<Self> {
        problem.layouts()?;
        let route = device.routes().then(|| Route::of(problem, precision)).flatten().map(Arc::new);
        let job = device.limits().and_then(|_| Job::of(problem, precision)).map(Arc::new);
        let executor = Self::planned(device, problem, precision, job.as_deref())?;
        Ok(Self { route, job, ..executor })
    }

    /// The trips of a job, each with the plan of its slabs, which fit every device.
    pub fn of_trips(device: &Device, job: &Job, in_place: bool) -> Result<(Trips, Vec<Self>)> {
        slabs::plan(job, device, in_place, |program| {
            let (device, problem) = (device.for_large_batches(), program.into());
            let plan = Self::planned(&device, &problem, job.precision, None)?;
            for each in plan.on_each_device() {
                each.staging_apart().check_room(&each.device, 1)?;
            }
            Ok(plan)
        })
    }

    fn planned(
        device: &Device,
        problem: &Problem,
        precision: Format,
        job: Option<&Job>,
    ) -> Result<Self> {
        Self::new(device, &|device| {
            let compiled = match device.limits() {
                None => Compiled::for_cpu(problem, precision)?,
                Some(limits) => {
                    let key = Key { precision, limits, problem: problem.clone() };
                    device.cache().get(key, || {
                        let recipe = planning::plan_in(precision, problem, &limits)?;
                        if let Some(job) = job
                            && let Some(refusal) =
                                Self::only_in_slabs(device, job, problem, &recipe)?
                        {
                            return Ok(Compiled::too_large(&recipe, precision, refusal));
                        }
                        #[allow(unsafe_code)]
                        // SAFETY: the planner's recipes have no faults, which the suite checks in the simulator.
                        unsafe {
                            device.compile(recipe, precision)
                        }
                    })?
                }
            };
            Ok((Contract::of_problem(problem, &compiled.signature)?, compiled))
        })
    }

    /// Why a recipe can never run on a device, if its tables would also be in the way of the slabs that can.
    fn only_in_slabs(
        device: &Device,
        job: &Job,
        problem: &Problem,
        recipe: &Recipe,
    ) -> Result<Option<Error>> {
        let signature = &Signature::of(recipe, job.precision);
        let place = if problem.runs_in_place() { Input::InOutput(0) } else { Input::Apart(()) };
        let tables = compiled::table_bytes(recipe);
        let needed =
            Staging { signature, inputs: smallvec![place] }.bytes(1).saturating_add(tables);
        if needed <= device.capacity() {
            return Ok(None);
        }
        let free = device.check_room(PIECE, 0)?;
        let is_left_out = tables > free / FREE_OVER_IDLE_TABLES
            && match Self::of_trips(device, job, false) {
                // It says why the transform cannot be cut, and what to do.
                Err(refusal) if tables > device.capacity() => return Err(refusal),
                trips => trips.is_ok(),
            };
        let what = "a whole item and its tables, which a run on the host's data does not need";
        Ok(is_left_out.then_some(Error::OutOfDeviceMemory { what, needed, free }))
    }

    /// For the one device that runs on the host's data go to.
    pub fn for_slices(device: &Device, problem: &Problem, precision: Format) -> Result<Self> {
        let executor = match device.routes() && routing::prefers_cpu(problem, precision)? {
            true => Self::of_problem(&Device::automatic_cpu(), problem, precision),
            false => Self::of_problem(device, problem, precision),
        };
        Ok(Self { route: None, ..executor? })
    }

    /// # Safety
    /// For every batch, the recipe must run in the simulator without a fault.
    #[allow(unsafe_code)]
    pub unsafe fn of_recipe(device: &Device, recipe: &Recipe, precision: Format) -> Result<Self> {
        Self::new(device, &|device| {
            // SAFETY: the caller's promise is the same.
            let compiled = unsafe { device.compile(recipe.clone(), precision) }?;
            Ok((Contract::of_recipe(&compiled.signature), compiled))
        })
    }

    fn new(
        device: &Device,
        compile: &dyn Fn(&Device) -> Result<(Contract, Compiled)>,
    ) -> Result<Self> {
        let partners = device.partners().map(|partner| Self::new(&partner, compile));
        let partners = partners.collect::<Result<_>>()?;
        let (contract, compiled) = compile(device)?;
        let (device, contract) = (device.clone(), contract.into());
        Ok(Self {
            device,
            compiled,
            contract,
            start: 0,
            stop: None,
            operand: None,
            partners,
            route: None,
            job: None,
        })
    }

    pub fn signature(&self) -> &Signature {
        &self.compiled.signature
    }

    /// Itself, and then its partners.
    pub fn on_each_device(&self) -> impl Iterator<Item = &Self> + Clone {
        std::iter::once(self).chain(&self.partners)
    }

    pub fn executable(&self) -> Result<&Arc<Executable>> {
        match &self.compiled.code {
            Code::Gpu(executable) => Ok(executable),
            Code::TooLarge(refusal) => Err(refusal.clone()),
            _ => Err(Error::WrongDevice),
        }
    }

    /// Compiles what only a batch this large needs.
    pub fn prepare(&self, batch: usize) -> Result<()> {
        match &self.compiled.code {
            Code::Gpu(executable) => self.device.making_room(|| executable.prepare(batch)),
            _ => Ok(()),
        }
    }

    pub fn is_prepared(&self, batch: usize) -> bool {
        !matches!(&self.compiled.code, Code::Gpu(executable) if !executable.is_prepared(batch))
    }

    /// The complex values that hold the second of two inputs, if all items share it and it has the plan's
    /// precision. Real elements lie two to a value.
    pub fn operand_len(&self) -> usize {
        match self.signature().inputs[..] {
            [_, operand @ Extent { pitch: 0, format: None, .. }] => {
                (operand.span * operand.parts()).div_ceil(2)
            }
            _ => 0,
        }
    }

    /// Refuses too many or too few arguments, and scalars of the wrong kind.
    pub fn check_counts(
        &self,
        inputs: usize,
        outputs: usize,
        scalars: &[Complex<f64>],
    ) -> Result<()> {
        let operands = usize::from(self.operand_after(inputs).is_some());
        self.contract.check_counts(inputs + operands, outputs, scalars)
    }

    /// The operand, if a run that gives so many inputs leaves it to the plan.
    pub fn operand_after(&self, inputs: usize) -> Option<Memory<'_>> {
        self.operand.as_ref().filter(|_| inputs == 1).map(|operand| operand.memory())
    }

    /// A run with no scalars, at this plan's place in its stream.
    pub fn run_of<I, O>(
        &self,
        inputs: List<Input<I>>,
        outputs: List<O>,
        batch: usize,
    ) -> Run<'_, I, O> {
        Run {
            start: self.start,
            stop: Stop(self.stop.as_deref()),
            ..Run::new(inputs, outputs, batch)
        }
    }

    /// Queues a run on buffers.
    pub fn enqueue<'a>(
        &'a self,
        stream: &Stream,
        run: &mut AnyRun<'_, 'a>,
        scratch: Option<&mut MemoryMut>,
    ) -> Result<()> {
        match (&self.compiled.code, stream.queue()) {
            (Code::Gpu(_), Some(queue)) => {
                let scratch = scratch.map(MemoryMut::allocation_mut).transpose()?;
                self.enqueue_on_the_card(queue, run, scratch)
            }
            (Code::Simulator(_), None) => self.run_on_the_host(host_run(run)?),
            (Code::Cpu(_), None) => self.run_slices(host_run(run)?),
            (Code::TooLarge(refusal), _) => Err(refusal.clone()),
            _ => Err(Error::WrongDevice),
        }
    }

    fn enqueue_on_the_card<'a>(
        &'a self,
        queue: &Queue,
        run: &mut AnyRun<'_, 'a>,
        mut scratch: Option<&mut Allocation>,
    ) -> Result<()> {
        let executable = self.executable()?;
        if let Some(operand) = self.operand_after(run.inputs.len()) {
            run.inputs.push(Input::Apart(operand));
        }
        self.device.making_room(|| {
            executable.enqueue(Some(queue), run, scratch.as_deref_mut(), &self.operand)
        })
    }

    /// Queues a run on the arrays of a slot, with the batch, the scalars and the start of `piece`.
    pub fn enqueue_in<I, O>(&self, slot: &Slot, queue: &Queue, piece: &Run<I, O>) -> Result<()> {
        let executable = self.executable()?;
        [slot.memory.gpu(), queue.gpu()]
            .into_iter()
            .try_for_each(|gpu| executable.gpu().check_same(gpu))?;
        let (inputs, outputs, scratch) = slot.addresses(self.signature(), piece.batch);
        let inputs = self.with_operand(inputs)?.into_iter().map(Input::Apart).collect();
        let Run { scalars, start, batch, .. } = *piece;
        let run = Run { scalars, start, ..Run::new(inputs, outputs, batch) };
        #[allow(unsafe_code)]
        // SAFETY: each array of a slot has room for the batch, and none overlaps another except in place.
        // Nothing of ours is freed before the card is idle.
        self.device.making_room(|| unsafe {
            executable.enqueue_raw(queue.handle().cast(), &run, Some(scratch), &self.operand)
        })
    }

    /// The addresses of some inputs, and then that of the operand if they leave it to the plan.
    fn with_operand(&self, mut inputs: List<u64>) -> Result<List<u64>> {
        if let Some(operand) = self.operand_after(inputs.len()) {
            let operand = operand.allocation()?;
            self.executable()?.gpu().check_same(operand.gpu())?;
            inputs.push(operand.address());
        }
        Ok(inputs)
    }

    /// # Safety
    /// As for [`Plan::enqueue_raw_arrays`](crate::Plan::enqueue_raw_arrays).
    #[allow(unsafe_code)]
    pub unsafe fn enqueue_raw(
        &self,
        stream: *mut c_void,
        inputs: &[u64],
        outputs: &[u64],
        scalars: &[Complex<f64>],
        scratch: Option<u64>,
        batch: usize,
    ) -> Result<()> {
        let executable = self.executable()?;
        self.check_counts(inputs.len(), outputs.len(), scalars)?;
        let inputs = self.with_operand(List::from_slice(inputs))?;
        self.contract.check_addresses(self.signature(), &inputs, outputs, scratch, batch)?;
        let inputs = inputs.into_iter().map(Input::Apart).collect();
        let run = Run { scalars, ..self.run_of(inputs, outputs.into(), batch) };
        // SAFETY: the caller's promise is the same.
        self.device
            .making_room(|| unsafe { executable.enqueue_raw(stream, &run, scratch, &self.operand) })
    }

    /// The CPU's code and operand, if a run on the host's memory goes there.
    fn routed(&self, run: &Run) -> Result<Option<(&Compiled, Option<&dyn Untyped>)>> {
        if self.device.is_automatic() {
            // A forked child learns that it has lost its card at once, and not at its first large array.
            cuda::check_not_inherited()?;
        }
        // A spectrum that the caller gives lies as the card has it.
        let route = self.route.as_ref().filter(|it| it.operand.is_none() || run.inputs.len() == 1);
        let Some(route) = route else { return Ok(None) };
        Ok(route.compiled()?.map(|compiled| (compiled, route.operand.as_deref())))
    }

    /// Whether each device that a run on the host's memory goes to has room for an item.
    pub fn takes_whole(&self, run: &Run) -> Result<bool> {
        if self.signature().is_idle(run.batch) || self.routed(run)?.is_some() {
            return Ok(true);
        }
        for each in self.on_each_device().take(run.batch) {
            let (device, staging) =
                (&each.device, each.staging(run.inputs.iter().map(Input::place)));
            if matches!(each.compiled.code, Code::TooLarge(_)) {
                return Ok(false);
            }
            // Memory that was kept needs no call to the driver.
            let bytes = staging.bytes(1);
            let is_kept = bytes <= device.memory_cap()
                && each.depot().map_or(Ok(true), |depot| depot.holds(bytes))?;
            if !is_kept {
                match staging.check_room(device, 1) {
                    Err(Error::OutOfDeviceMemory { .. }) => return Ok(false),
                    outcome => outcome?,
                };
            }
        }
        Ok(true)
    }

    /// Runs on the host's memory, with an equal share of the batch for each device.
    pub fn run_slices(&self, run: Run) -> Result<()> {
        if let Some((compiled, operand)) = self.routed(&run)? {
            return Self::run_code(compiled, operand, run);
        }
        let share = run.batch.div_ceil(1 + self.partners.len());
        if share == run.batch || self.needs_this_thread() {
            return self.run_alone(run);
        }
        let shares = pieces::cut(self.signature(), run, share);
        self.with_shares(shares, |executor, mut share| executor.run_alone(share.run()?))
    }

    /// Does the work on each share with the plan of another device, and on a thread of its own.
    pub fn with_shares<S: Send>(
        &self,
        shares: impl Iterator<Item = Result<S>>,
        work: impl Fn(&Self, S) -> Result<()> + Sync,
    ) -> Result<()> {
        thread::scope(|scope| {
            let mut threads = Vec::new();
            for (executor, share) in self.on_each_device().zip(shares) {
                let (share, work) = (share?, &work);
                let run = move || work(executor, share);
                threads.push(thread::Builder::new().spawn_scoped(scope, run)?);
            }
            threads
                .into_iter()
                .try_for_each(|run| run.join().unwrap_or_else(|panic| resume_unwind(panic)))
        })
    }

    /// The CPU works in rayon's pool. If the pool's own threads waited for others to bring it work,
    /// none might be left to do it.
    pub fn needs_this_thread(&self) -> bool {
        matches!(self.compiled.code, Code::Cpu(_)) && rayon::current_thread_index().is_some()
    }

    /// Runs on the host's memory, in pieces that fit this device.
    fn run_alone(&self, run: Run) -> Result<()> {
        let signature = self.signature();
        if signature.is_idle(run.batch) {
            return Ok(());
        } else if let Code::Cpu(_) = self.compiled.code {
            return self.run_on_the_host(run);
        }
        let staging = self.staging(run.inputs.iter().map(Input::place));
        let Some(depot) = self.depot() else {
            let most = staging.items_within(staging.room(&self.device)?.min(SIMULATED_BYTES));
            let mut pieces = pieces::cut(signature, run, most);
            return pieces.try_for_each(|piece| self.run_on_the_host(piece?.run()?));
        };
        if let Some(operand) = self.operand_after(run.inputs.len()) {
            // Another stream may still be writing it.
            operand.allocation()?.settle()?;
        }
        self.with_transfer(depot, staging, |transfer| transfer.run(run))
    }

    /// That of its card, if its code is a card's.
    pub fn depot(&self) -> Option<&Depot> {
        self.device.depot().filter(|_| self.executable().is_ok())
    }

    /// For inputs that lie in these places on the host.
    fn staging(&self, places: impl Iterator<Item = Input<()>>) -> Staging<'_> {
        Staging { signature: self.signature(), inputs: self.contract.packed(places.collect()) }
    }

    /// For inputs that each have memory of their own on the host.
    pub fn staging_apart(&self) -> Staging<'_> {
        self.staging(self.signature().inputs.iter().map(|_| Input::Apart(())))
    }

    pub fn with_transfer(
        &self,
        depot: &Depot,
        staging: Staging,
        work: impl FnOnce(&Transfer) -> Result<()>,
    ) -> Result<()> {
        work(&Transfer {
            device: &self.device,
            depot,
            staging,
            has_gaps: &|output| self.contract.has_gaps(output),
            enqueue: &|slot, queue, piece| self.enqueue_in(slot, queue, piece),
        })
    }

    /// Runs all of a batch at once, on the CPU or in the simulator.
    pub fn run_on_the_host(&self, run: Run) -> Result<()> {
        Self::run_code(&self.compiled, self.operand.as_deref(), run)
    }

    fn run_code(compiled: &Compiled, operand: Option<&dyn Untyped>, mut run: Run) -> Result<()> {
        if compiled.signature.is_idle(run.batch) {
            return Ok(());
        }
        let operand = operand.filter(|_| run.inputs.len() == 1).map(Untyped::memory);
        let mut run = run.view(|input| Ok(&**input), |output| Ok(&mut **output))?;
        run.inputs.extend(operand.map(Memory::host).transpose()?.map(Input::Apart));
        match &compiled.code {
            Code::Cpu(routine) => in_parallel(|| routine.run(run)),
            Code::Simulator(recipe) => simulator::run(recipe, &compiled.signature, run, None),
            Code::Gpu(_) => Err(Error::WrongDevice),
            Code::TooLarge(refusal) => Err(refusal.clone()),
        }
    }
}
