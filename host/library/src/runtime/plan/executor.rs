//! A plan without its precision: takes checked runs to the back end of its device.

use super::contract::Contract;
use crate::backend::cuda::{Allocation, Executable, OnCard, Queue};
use crate::backend::run::{Input, List, Run};
use crate::backend::signature::Signature;
use crate::backend::simulator;
use crate::fork::in_parallel;
use crate::problem::planning;
use crate::recipe::Recipe;
use crate::runtime::buffer::Untyped;
use crate::runtime::cache::Key;
use crate::runtime::compiled::{Code, Compiled};
use crate::runtime::memory::{AnyRun, Memory, MemoryMut, host_run};
use crate::runtime::pieces;
use crate::runtime::staging::{Staged, Staging};
use crate::{Complex, Device, Error, Extent, Format, Problem, Result, Stream};
use rustfft_nd::Stop;
use std::ffi::c_void;
use std::panic::resume_unwind;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::thread;

/// A piece of several items takes at most this much of the device. Its copies then take far longer
/// than the calls that start them.
const PIECE_BYTES: usize = 256 << 20;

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
}

impl Executor {
    pub fn of_problem(device: &Device, problem: &Problem, precision: Format) -> Result<Self> {
        problem.layouts()?;
        Self::new(device, &|device| {
            let compiled = match device.limits() {
                None => Compiled::for_cpu(problem, precision)?,
                Some(limits) => {
                    let key = Key { precision, limits, problem: problem.clone() };
                    device.cache().get(key, || {
                        let recipe = planning::plan_in(precision, problem, &limits)?;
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
        Ok(Self { device, compiled, contract, start: 0, stop: None, operand: None, partners })
    }

    pub fn signature(&self) -> &Signature {
        &self.compiled.signature
    }

    /// Itself, and then its partners.
    pub fn on_each_device(&self) -> impl Iterator<Item = &Self> + Clone {
        std::iter::once(self).chain(&self.partners)
    }

    pub fn executable(&self) -> Result<&Arc<Executable>> {
        if let Code::Gpu(executable) = &self.compiled.code {
            Ok(executable)
        } else {
            Err(Error::WrongDevice)
        }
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
                self.enqueue_on_the_card(Some(queue), run, scratch)
            }
            (Code::Simulator(_), None) => self.run_on_the_host(host_run(run)?),
            (Code::Cpu(_), None) => self.run_slices(host_run(run)?),
            _ => Err(Error::WrongDevice),
        }
    }

    pub fn enqueue_on_the_card<'a>(
        &'a self,
        queue: Option<&Queue>,
        run: &mut AnyRun<'_, 'a>,
        mut scratch: Option<&mut Allocation>,
    ) -> Result<()> {
        let executable = self.executable()?;
        if let Some(operand) = self.operand_after(run.inputs.len()) {
            run.inputs.push(Input::Apart(operand));
        }
        self.device
            .making_room(|| executable.enqueue(queue, run, scratch.as_deref_mut(), &self.operand))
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
        let mut inputs = List::from_slice(inputs);
        if let Some(operand) = self.operand_after(inputs.len()) {
            let operand = operand.allocation()?;
            executable.gpu().check_same(operand.gpu())?;
            inputs.push(operand.address());
        }
        self.contract.check_addresses(self.signature(), &inputs, outputs, scratch, batch)?;
        let inputs = inputs.into_iter().map(Input::Apart).collect();
        let run = Run { scalars, ..self.run_of(inputs, outputs.into(), batch) };
        // SAFETY: the caller's promise is the same.
        self.device
            .making_room(|| unsafe { executable.enqueue_raw(stream, &run, scratch, &self.operand) })
    }

    /// Runs on the host's memory, with an equal share of the batch for each device.
    pub fn run_slices(&self, run: Run) -> Result<()> {
        let share = run.batch.div_ceil(1 + self.partners.len());
        if share == run.batch || self.needs_this_thread() {
            return self.run_alone(run);
        }
        thread::scope(|scope| {
            let mut threads = Vec::new();
            for (executor, share) in
                self.on_each_device().zip(pieces::cut(self.signature(), run, share))
            {
                let mut share = share?;
                let run = move || executor.run_alone(share.run()?);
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
        let places = run.inputs.iter().map(Input::place).collect();
        let staging = Staging { signature, inputs: self.contract.packed(places) };
        let most =
            staging.items_within(staging.room(&self.device)?.min(PIECE_BYTES)).min(run.batch);
        let allocate =
            |executable: &Arc<Executable>| staging.allocate(&self.device, executable.gpu(), most);
        let mut staged = self.executable().ok().map(allocate).transpose()?;
        pieces::cut(signature, run, most).enumerate().try_for_each(|(number, piece)| {
            match &mut staged {
                Some(staged) => self.run_through(staged, piece?.run()?, number == 0),
                None => self.run_on_the_host(piece?.run()?),
            }
        })
    }

    /// Sends a piece to the card, runs it and brings it back. The first also sends the shared inputs.
    fn run_through(&self, staged: &mut Staged, mut piece: Run, is_first: bool) -> Result<()> {
        piece.stop.check()?;
        for (number, (input, extent)) in
            piece.inputs.iter().zip(&self.signature().inputs).enumerate()
        {
            if let Input::Apart(bytes) = *input
                && (is_first || !extent.is_shared())
            {
                staged.input(number).upload(bytes)?;
            }
        }
        for (number, bytes) in piece.outputs.iter().enumerate() {
            if self.contract.has_gaps(number) || piece.inputs.contains(&Input::InOutput(number)) {
                staged.output(number).upload(bytes)?;
            }
        }
        let (mut run, scratch) = staged.run(piece.batch)?;
        (run.scalars, run.start) = (piece.scalars, piece.start);
        self.enqueue_on_the_card(None, &mut { run }, scratch)?;
        let mut outputs = piece.outputs.iter_mut().enumerate();
        outputs.try_for_each(|(number, bytes)| staged.output(number).download(bytes))
    }

    /// Runs all of a batch at once, on the CPU or in the simulator.
    pub fn run_on_the_host(&self, mut run: Run) -> Result<()> {
        let operand = self.operand_after(run.inputs.len());
        let mut run = run.view(|input| Ok(&**input), |output| Ok(&mut **output))?;
        run.inputs.extend(operand.map(Memory::host).transpose()?.map(Input::Apart));
        match &self.compiled.code {
            Code::Cpu(routine) => in_parallel(|| routine.run(run)),
            Code::Simulator(recipe) => simulator::run(recipe, self.signature(), run, None),
            Code::Gpu(_) => Err(Error::WrongDevice),
        }
    }
}
