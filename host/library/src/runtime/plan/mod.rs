//! A problem, made ready to run on one device.

mod measured;
#[allow(unsafe_code)]
mod raw;
mod slices;

use crate::backend::cuda;
use crate::backend::{cpu, simulator};
use crate::bindings::Bindings;
use crate::buffer::Storage;
use crate::cache::Key;
use crate::item::Item;
use crate::kernels::{Code, Kernels};
use crate::planner::Limits;
use crate::recipe::Recipe;
use crate::{
    Buffer, Complex, Device, Element, Error, Extent, Problem, Real, Result, Sample, Stream, planner,
};
use std::any::TypeId;
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

/// A problem in precision `T`, compiled for a device.
///
/// Each run takes a batch: any whole number of items, one [`Extent`] after another. The elements of
/// its input and output are `T` or `Complex<T>`, as the problem has them, unless the input's extent
/// names another format. A run out of place never changes its input. A plan is cheap to clone, and can
/// be shared between threads and streams.
#[derive(Clone)]
pub struct Plan<T> {
    device: Device,
    item: Item,
    runs_in_place: bool,
    output_has_gaps: bool,
    /// What its tables and code take.
    bytes: usize,
    program: Program<T>,
    bindings: Bindings<T>,
    /// The same plan on each other device that shares the work.
    partners: Vec<Plan<T>>,
}

#[derive(Clone)]
enum Program<T> {
    Kernels(Kernels),
    Cpu(Arc<dyn cpu::Program<T>>),
}

impl<T: Real> Plan<T> {
    /// Plans an [`Fft`](crate::Fft) or another [`Problem`], unless the device's cache has it. On a GPU
    /// the driver compiles kernels for it, and keeps those in a cache of its own on disk.
    pub fn new(device: &Device, problem: impl Into<Problem>) -> Result<Self> {
        let problem = problem.into();
        let [_, output] = problem.layouts()?;
        let runs_in_place = problem.runs_in_place();
        let partners = device.partners().map(|partner| Self::new(&partner, problem.clone()));
        let partners = partners.collect::<Result<_>>()?;
        // Stages run only as kernels, so the CPU simulates a pipeline.
        let simulated = matches!(problem, Problem::Pipeline(_)).then_some(Limits::SM_90);
        let (item, bytes, program) = match device.limits().or(simulated) {
            None => {
                let (item, program) = T::cpu_program(&problem)?;
                (item, cpu::table_bytes::<T>(&problem)?, Program::Cpu(program))
            }
            Some(limits) => {
                let key = Key { precision: TypeId::of::<T>(), limits, problem };
                let kernels = device.cache().get(key, |key| {
                    let recipe = planner::plan::<T>(&key.problem, &key.limits)?;
                    #[allow(unsafe_code)]
                    // SAFETY: the planner's recipes have no faults, which the suite checks in the simulator.
                    unsafe {
                        Kernels::new::<T>(device, recipe)
                    }
                })?;
                (kernels.item, kernels.bytes, Program::Kernels(kernels))
            }
        };
        let output_has_gaps = output.count() < output.extent.pitch;
        let (device, bindings) = (device.clone(), Bindings::NONE);
        Ok(Self {
            device,
            item,
            runs_in_place,
            output_has_gaps,
            bytes,
            program,
            bindings,
            partners,
        })
    }

    /// A plan from a recipe of your own. It runs on the GPU if `device` is one, and otherwise in the
    /// simulator.
    ///
    /// # Safety
    /// For every batch, the recipe must run in the simulator without a fault.
    #[allow(unsafe_code)]
    pub unsafe fn from_recipe(device: &Device, recipe: Recipe) -> Result<Self> {
        // SAFETY: the caller's promise is the same.
        let partner = |partner| unsafe { Self::from_recipe(&partner, recipe.clone()) };
        let partners = device.partners().map(partner).collect::<Result<_>>()?;
        // SAFETY: as above.
        let kernels = unsafe { Kernels::new::<T>(device, recipe) }?;
        let item = kernels.item;
        Ok(Self {
            device: device.clone(),
            item,
            runs_in_place: item.input == item.output,
            output_has_gaps: true,
            bytes: kernels.bytes,
            program: Program::Kernels(kernels),
            bindings: Bindings::NONE,
            partners,
        })
    }

    /// The same plan, for runs whose first item has this number in its stream. It is otherwise 0.
    pub fn starting_at(&self, item_number: u64) -> Self {
        let mut plan = self.clone();
        plan.bindings.start = item_number;
        plan
    }

    /// The same plan, whose runs on slices end early with [`Error::Stopped`] once `flag` is set. The CPU
    /// first finishes the lines that it has started, and a card its piece of the batch.
    pub fn stopped_by(&self, flag: &Arc<AtomicBool>) -> Self {
        let mut plan = self.clone();
        plan.bindings.stop = Some(flag.clone());
        plan.partners.iter_mut().for_each(|partner| *partner = partner.stopped_by(flag));
        plan
    }

    /// The complex values of the operand, which all items share. Few problems have one.
    pub fn operand_len(&self) -> usize {
        self.item.operand_len
    }

    /// The same plan with an operand, which it and any graph that captures it keep alive.
    pub fn with_operand(&self, operand: Arc<Buffer<Complex<T>>>) -> Result<Self> {
        self.item.check_operand(operand.len())?;
        let mut plan = self.clone();
        for partner in &mut plan.partners {
            partner.bindings.operand = Some(partner.device.upload(&operand.to_vec()?)?.into());
        }
        plan.bindings.operand = Some(operand);
        Ok(plan)
    }

    /// The memory of one item of the input.
    pub fn input(&self) -> Extent {
        self.item.input
    }

    /// The memory of one item of the output.
    pub fn output(&self) -> Extent {
        self.item.output
    }

    /// The scratch that a run of `batch` items needs.
    pub fn scratch_bytes(&self, batch: usize) -> usize {
        self.item.scratch_bytes.saturating_mul(batch)
    }

    /// About what its tables, code and operand take on all its devices, for a cache of your own.
    pub fn held_bytes(&self) -> usize {
        let operand = self.item.operand_len * size_of::<Complex<T>>();
        self.on_each_device().map(|plan| plan.bytes + operand).sum()
    }

    /// A new buffer of [`scratch_bytes`](Self::scratch_bytes).
    pub fn scratch(&self, batch: usize) -> Result<Buffer<Complex<T>>> {
        self.device.zeros(self.scratch_bytes(batch).div_ceil(size_of::<Complex<T>>()))
    }

    /// Queues a run on buffers of the device. Any scratch is taken and given back in stream order.
    pub fn enqueue<I: Sample, O: Element<Real = T>>(
        &self,
        stream: &Stream,
        input: &Buffer<I>,
        output: &mut Buffer<O>,
    ) -> Result<()> {
        self.enqueue_buffers::<I, O, O>(stream, Some(input), output, None)
    }

    /// Queues a run in place on a buffer of the device.
    pub fn enqueue_in_place<E: Element<Real = T>>(
        &self,
        stream: &Stream,
        data: &mut Buffer<E>,
    ) -> Result<()> {
        self.enqueue_buffers::<E, E, E>(stream, None, data, None)
    }

    /// Queues a run that neither allocates nor waits. The scratch is any buffer of at least
    /// [`scratch_bytes`](Self::scratch_bytes) that no other stream is using, whatever it holds.
    pub fn enqueue_with_scratch<I: Sample, O: Element<Real = T>>(
        &self,
        stream: &Stream,
        input: &Buffer<I>,
        output: &mut Buffer<O>,
        scratch: &mut Buffer<impl Sample>,
    ) -> Result<()> {
        self.enqueue_buffers(stream, Some(input), output, Some(scratch))
    }

    /// As [`enqueue_with_scratch`](Self::enqueue_with_scratch), in place.
    pub fn enqueue_in_place_with_scratch<E: Element<Real = T>>(
        &self,
        stream: &Stream,
        data: &mut Buffer<E>,
        scratch: &mut Buffer<impl Sample>,
    ) -> Result<()> {
        self.enqueue_buffers::<E, E, _>(stream, None, data, Some(scratch))
    }

    fn enqueue_buffers<I: Sample, O: Element<Real = T>, S: Sample>(
        &self,
        stream: &Stream,
        input: Option<&Buffer<I>>,
        output: &mut Buffer<O>,
        scratch: Option<&mut Buffer<S>>,
    ) -> Result<()> {
        self.check_run(input.is_none())?;
        let batch = self.item.batch::<I, O>(input.map(Buffer::len), output.len())?;
        let needed = self.scratch_bytes(batch);
        let given = scratch.as_ref().map_or(needed, |scratch| scratch.len() * size_of::<S>());
        if given < needed {
            return Err(Error::ScratchTooSmall { given, needed });
        }
        let code = match &self.program {
            Program::Kernels(kernels) => Some(&kernels.code),
            Program::Cpu(_) => None,
        };
        let host_input = || input.map(Buffer::host_slice).transpose();
        match (code, &stream.0, &mut output.0) {
            (Some(Code::Gpu(program)), Some(queue), Storage::Gpu(output)) => {
                let input = input.map(Buffer::allocation).transpose()?;
                let mut scratch = scratch.map(Buffer::allocation_mut).transpose()?;
                self.device.making_room(|| {
                    let scratch = scratch.as_deref_mut();
                    program.enqueue(Some(queue), &self.bindings, input, output, scratch, batch)
                })
            }
            (Some(Code::Simulator(recipe)), None, Storage::Host(output)) => {
                simulator::run(recipe, &self.bindings, host_input()?, output, None)
            }
            (None, None, Storage::Host(output)) => self.run_slices(host_input()?, output),
            _ => Err(Error::WrongDevice),
        }
    }

    /// Itself, and then its partners.
    pub(crate) fn on_each_device(&self) -> impl Iterator<Item = &Self> + Clone {
        std::iter::once(self).chain(&self.partners)
    }

    pub(crate) fn device(&self) -> &Device {
        &self.device
    }

    pub(crate) fn item(&self) -> &Item {
        &self.item
    }

    pub(crate) fn bindings(&self) -> &Bindings<T> {
        &self.bindings
    }

    pub(crate) fn gpu_program(&self) -> Option<&Arc<cuda::Program>> {
        match &self.program {
            Program::Kernels(Kernels { code: Code::Gpu(program), .. }) => Some(program),
            _ => None,
        }
    }

    fn check_run(&self, in_place: bool) -> Result<()> {
        self.item.check_operand(self.bindings.operand.as_deref().map_or(0, Buffer::len))?;
        self.check_in_place(in_place)
    }

    fn check_in_place(&self, in_place: bool) -> Result<()> {
        if in_place && !self.runs_in_place { Err(Error::NotInPlace) } else { Ok(()) }
    }
}

impl<T> fmt::Debug for Plan<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Item { input, output, .. } = &self.item;
        f.debug_struct("Plan").field("input", input).field("output", output).finish_non_exhaustive()
    }
}
