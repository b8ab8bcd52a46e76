//! A problem, made ready to run on one device.
//!
//! [`Plan`] is the typed face of an [`Executor`]. Every run goes from [`Arguments`], or from raw
//! addresses, through the checks of a [`Contract`](contract::Contract) to that executor.

pub mod arguments;
mod contract;
pub mod executor;
mod large;
mod measured;
mod overlap;
pub mod simulate;

use crate::program::Explanation;
use crate::recipe::{Launch, Recipe};
use crate::runtime::compiled::Code;
use crate::runtime::routing::Route;
use crate::{
    Buffer, Complex, Device, Element, Error, Extent, Problem, Real, Result, Sample, Stream,
};
use arguments::Arguments;
use executor::Executor;
use std::ffi::c_void;
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

/// A problem in precision `T`, compiled for a device.
///
/// Each run takes a batch: any whole number of items, one [`Extent`] after another. The elements of
/// its inputs and outputs are `T` or `Complex<T>`, as the problem has them, unless an extent names another
/// format. A run out of place never changes its inputs. A plan is cheap to clone, and can be shared between
/// threads and streams.
///
/// [`arguments`](Self::arguments) starts a run with any arrays and scalars. `run` and the `enqueue` methods
/// are short for runs with one input and one output.
///
/// Queued work may outlive its plan, since freeing the kernels waits for the card. If that wait fails, the memory
/// stays allocated until the card's context is destroyed.
///
/// # Scratch
/// A run that is given no scratch takes it from a memory pool of this library's own. After a wait the pool keeps up
/// to 1/32 of the card's memory, and allocates any more than that again for the next run.
///
/// Some cards, such as some virtual GPUs, have no memory pools. There one allocation is kept under the same cap,
/// and runs on different streams take turns with it. A run that needs more than is kept first waits for the one
/// before it. If it needs more than the cap, the call returns only when the run has ended.
///
/// # CUDA graphs
/// A graph that captures a run holds the plan's kernels and tables, even if the plan is dropped. The buffers and
/// any scratch that you gave are yours to keep alive. A destroyed graph's kernels are freed when its card next
/// makes a plan that is not in the cache, runs short of memory, has its cache capped or cleared, or loses its last
/// device or plan. So destroy graphs before their device.
///
/// A run that was given no scratch adds an allocation to the graph. CUDA cannot clone or nest such a graph, and
/// allows it only one executable graph at a time.
///
/// CUDA fails a capture if meanwhile any thread does one of these on that card, as each may allocate or wait:
///
/// - makes or drops a plan, calls `set_cache_cap` or `clear_cache`, or drops the last [`Device`];
/// - makes, uploads, downloads or drops a buffer, or makes or drops a stream;
/// - runs on slices, or runs without scratch when the card is too full to give it.
#[derive(Clone)]
pub struct Plan<T> {
    executor: Executor,
    precision: PhantomData<T>,
}

impl<T: Real> Plan<T> {
    /// Plans an [`Fft`](crate::Fft) or another [`Problem`], unless the device's cache has it. On a GPU
    /// the driver compiles kernels for it, and keeps those in a cache of its own on disk.
    ///
    /// To plan on the CPU, the host must have room for twice a line's complex values, or up to 12 times if its
    /// length has a large prime factor.
    pub fn new(device: &Device, problem: impl Into<Problem>) -> Result<Self> {
        Executor::of_problem(device, &problem.into(), T::FORMAT).map(Self::of)
    }

    /// As [`new`](Self::new), for a plan that will only run on the host's data. If the device `auto` leaves
    /// those runs to the CPU, the plan is the CPU's alone, and no kernel is compiled for it.
    ///
    /// A convolution and its filter's spectrum get the same [device](Self::device), so plan both in this way.
    pub fn for_slices(device: &Device, problem: impl Into<Problem>) -> Result<Self> {
        Executor::for_slices(device, &problem.into(), T::FORMAT).map(Self::of)
    }

    /// As [`new`](Self::new), but it times other kernels for the problem on a GPU, and keeps the
    /// fastest. That takes seconds, and room on the card for the inputs, outputs and scratch of `batch`
    /// items. The plan runs any batch.
    ///
    /// The choice is not cached, and may differ from one call to the next. So the results of two such
    /// plans are the same only within the error limits.
    ///
    /// It times up to 4 ways of splitting or padding the problem, and then up to 6 schedules for each launch. It
    /// keeps the default unless another is at least 3% faster. The plan's scratch may differ from that of `new`,
    /// and a candidate whose scratch does not fit is passed over. With several cards, the first is timed and all
    /// run its choice.
    ///
    /// A convolution varies only its schedules, so [`with_operand`](Self::with_operand) takes the output of any
    /// plan of its filter's spectrum. This is the same as `new` on the CPU, in the simulator, for a batch of 0, and
    /// for problems with fixed kernels, such as a transpose.
    pub fn measured(device: &Device, problem: impl Into<Problem>, batch: usize) -> Result<Self> {
        measured::executor::<T>(device, &problem.into(), batch).map(Self::of)
    }

    /// As [`measured`](Self::measured), but `time` says how long each recipe takes. It also chooses in the
    /// simulator. A rival for which it gives [`Error::OutOfDeviceMemory`] is passed over.
    pub fn measured_by(
        device: &Device,
        problem: impl Into<Problem>,
        time: impl FnMut(&Recipe) -> Result<Duration>,
    ) -> Result<Self> {
        let problem = &problem.into();
        let default = Executor::of_problem(device, problem, T::FORMAT)?;
        measured::fastest::<T>(&default, problem, time).map(Self::of)
    }

    /// A plan from a recipe of your own. It runs on the GPU if `device` is one, and otherwise in the
    /// simulator.
    ///
    /// # Safety
    /// For every batch and all arguments that it is given, the recipe must run in the simulator without a fault.
    #[allow(unsafe_code)]
    pub unsafe fn from_recipe(device: &Device, recipe: Recipe) -> Result<Self> {
        // SAFETY: the caller's promise is the same.
        unsafe { Executor::of_recipe(device, &recipe, T::FORMAT) }.map(Self::of)
    }

    fn of(executor: Executor) -> Self {
        Self { executor, precision: PhantomData }
    }

    /// The device whose buffers it takes.
    pub fn device(&self) -> &Device {
        &self.executor.device
    }

    /// The same plan, for runs whose first item has this number in its stream. It is otherwise 0.
    pub fn starting_at(&self, item_number: u64) -> Self {
        Self::of(Executor { start: item_number, ..self.executor.clone() })
    }

    /// The same plan, whose runs on slices end early with [`Error::Stopped`] once `flag` is set. The CPU
    /// first finishes the lines that it has started. Any part of an output may then have been written.
    pub fn stopped_by(&self, flag: &Arc<AtomicBool>) -> Self {
        Self::of(Executor { stop: Some(flag.clone()), ..self.executor.clone() })
    }

    /// The complex values of the operand: a second input, which all items share. Few problems have one.
    pub fn operand_len(&self) -> usize {
        self.executor.operand_len()
    }

    /// The same plan with an operand, which it and any graph that captures it keep alive. Its runs then
    /// need only the first input, and take place where the operand is.
    pub fn with_operand(&self, operand: Arc<Buffer<Complex<T>>>) -> Result<Self> {
        let (mut executor, given, needed) =
            (self.executor.clone(), operand.len(), self.operand_len());
        if given != needed {
            return Err(Error::WrongOperand { given, needed });
        } else if needed > 0 {
            for partner in &mut executor.partners {
                partner.operand = Some(Arc::new(partner.device.upload(&operand.to_vec()?)?));
            }
            executor.operand = Some(operand);
            executor.route = None;
        }
        Ok(Self::of(executor))
    }

    /// The memory of one item of each input.
    pub fn inputs(&self) -> &[Extent] {
        &self.executor.signature().inputs
    }

    /// The memory of one item of each output.
    pub fn outputs(&self) -> &[Extent] {
        &self.executor.signature().outputs
    }

    /// The memory of one item of the first input. It is empty if there is none.
    pub fn input(&self) -> Extent {
        self.inputs().first().copied().unwrap_or_default()
    }

    /// The memory of one item of the first output.
    pub fn output(&self) -> Extent {
        self.outputs().first().copied().unwrap_or_default()
    }

    /// Whether the output with this number may overwrite the input with that one.
    ///
    /// The two must have the same type and layout, and the input must lead to that output alone, through maps and
    /// transforms. It may not be needed again after its transform, as it is in `x + fft(x)`.
    pub fn runs_in_place(&self, input: usize, output: usize) -> bool {
        self.executor.contract.runs_in_place(input, output)
    }

    /// Its launches: what each computes, and why it goes no further.
    pub fn explain(&self) -> &Explanation {
        &self.executor.compiled.explanation
    }

    /// The scratch that a run of `batch` items needs.
    pub fn scratch_bytes(&self, batch: usize) -> usize {
        self.executor.signature().scratch.bytes(batch)
    }

    /// Compiles any faster kernel that a batch has when it is too large for the card's L2 cache. So does
    /// [`scratch`](Self::scratch), and a run that is given none. Any other run gives the same bits without it.
    pub fn prepare(&self, batch: usize) -> Result<()> {
        self.executor.prepare(batch)
    }

    /// Whether [`prepare`](Self::prepare) has nothing to do.
    pub fn is_prepared(&self, batch: usize) -> bool {
        self.executor.is_prepared(batch)
    }

    /// About what its tables, code and operand take on all its devices, for a cache of your own.
    pub fn held_bytes(&self) -> usize {
        let operand = self.operand_len() * size_of::<Complex<T>>();
        self.executor.on_each_device().map(|each| each.compiled.bytes + operand).sum()
    }

    /// A new buffer of [`scratch_bytes`](Self::scratch_bytes).
    pub fn scratch(&self, batch: usize) -> Result<Buffer<Complex<T>>> {
        self.prepare(batch)?;
        self.executor.device.zeros(self.scratch_bytes(batch).div_ceil(size_of::<Complex<T>>()))
    }

    /// Starts a run with any number of arrays and scalars.
    ///
    /// ```
    /// # use ptxfft::{Complex, Device, Fft, Plan};
    /// let plan = Plan::<f32>::new(&Device::from_env()?, Fft::real([4]))?;
    /// let mut spectrum = [Complex::<f32>::ZERO; 3];
    /// plan.arguments().input(&[1.0f32; 4]).output(&mut spectrum).run()?;
    /// assert_eq!(spectrum[0].re, 4.0);
    /// # Ok::<(), ptxfft::Error>(())
    /// ```
    pub fn arguments<Place>(&self) -> Arguments<'_, Place> {
        Arguments::new(&self.executor)
    }

    /// Runs on slices of the host, and waits for the result. The batch goes through the device in
    /// pieces. Several devices take an equal share each. The device `auto` leaves it to the CPU if an item is not
    /// worth the trip to the card.
    ///
    /// # Items that do not fit
    /// An item of an [`Fft`](crate::Fft), or of a program that is only a transform, goes through in slabs if it does
    /// not fit the device. That takes one or two round trips, whose slabs several devices share. The run plans their
    /// kernels, and finds them in the device's cache the next time. An item of any other problem has to fit.
    ///
    /// A line that is too long for a slab is split into two factors of its length. In place, that takes a spare
    /// array on the host as large as one item. So do two trips to an output of another type than the plan's.
    /// Any other run needs next to none of the host's memory.
    ///
    /// If no slab fits, as with a long prime or a long line of a cosine or sine transform, the error is
    /// [`Error::OutOfDeviceMemory`] and nothing has been written.
    pub fn run<I: Sample, O: Element<Real = T>>(
        &self,
        input: &[I],
        output: &mut [O],
    ) -> Result<()> {
        self.short(self.arguments().input(input).output(output).run())
    }

    /// Runs in place on a slice of the host, and waits for the result.
    pub fn run_in_place<E: Element<Real = T>>(&self, data: &mut [E]) -> Result<()> {
        self.short(self.arguments().in_place(data).run())
    }

    /// As [`run`](Self::run), or with no input as [`run_in_place`](Self::run_in_place), for a caller that learns
    /// the types from the plan. The bytes must be aligned for their numbers.
    pub fn run_bytes(&self, input: Option<&[u8]>, output: &mut [u8]) -> Result<()> {
        let arguments = match input {
            Some(input) => self.arguments().input_bytes(input)?.output_bytes(output)?,
            None => self.arguments().bytes_in_place(output)?,
        };
        self.short(arguments.run())
    }

    /// Queues a run on buffers of the device. Any scratch is taken and given back in stream order.
    pub fn enqueue<I: Sample, O: Element<Real = T>>(
        &self,
        stream: &Stream,
        input: &Buffer<I>,
        output: &mut Buffer<O>,
    ) -> Result<()> {
        self.short(self.arguments().input(input).output(output).enqueue(stream))
    }

    /// Queues a run in place on a buffer of the device.
    pub fn enqueue_in_place<E: Element<Real = T>>(
        &self,
        stream: &Stream,
        data: &mut Buffer<E>,
    ) -> Result<()> {
        self.short(self.arguments().in_place(data).enqueue(stream))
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
        self.short(self.arguments().input(input).output(output).scratch(scratch).enqueue(stream))
    }

    /// As [`enqueue_with_scratch`](Self::enqueue_with_scratch), in place.
    pub fn enqueue_in_place_with_scratch<E: Element<Real = T>>(
        &self,
        stream: &Stream,
        data: &mut Buffer<E>,
        scratch: &mut Buffer<impl Sample>,
    ) -> Result<()> {
        self.short(self.arguments().in_place(data).scratch(scratch).enqueue(stream))
    }

    /// Queues a run on memory and a stream that belong to another CUDA library. Without `scratch`, it takes
    /// its own in stream order.
    ///
    /// An address is the lowest of its data, and a multiple of the size of its elements. Those of scratch
    /// are complex. An output at the address of an input overwrites it, if it
    /// [may](Self::runs_in_place). Any other overlap with an output or with scratch is refused, but arrays
    /// may lie in each other's gaps.
    ///
    /// # Safety
    /// `stream` is null or a `CUstream` of the primary context of the plan's card. Until the work is
    /// done, each input and output has `batch` items on that card, or one if it is shared, and `scratch` has
    /// [`scratch_bytes`](Self::scratch_bytes). No output overlaps another array, except in place: where
    /// strides interleave irregularly, the search for a common byte gives up.
    #[allow(unsafe_code)]
    pub unsafe fn enqueue_raw_arrays(
        &self,
        stream: *mut c_void,
        inputs: &[u64],
        outputs: &[u64],
        scalars: &[Complex<f64>],
        scratch: Option<u64>,
        batch: usize,
    ) -> Result<()> {
        // SAFETY: the caller's promise is the same.
        unsafe { self.executor.enqueue_raw(stream, inputs, outputs, scalars, scratch, batch) }
    }

    /// As [`enqueue_raw_arrays`](Self::enqueue_raw_arrays), with one input and one output. It is in place
    /// if they are equal.
    ///
    /// # Safety
    /// As for `enqueue_raw_arrays`.
    #[allow(unsafe_code)]
    pub unsafe fn enqueue_raw(
        &self,
        stream: *mut c_void,
        input: u64,
        output: u64,
        scratch: Option<u64>,
        batch: usize,
    ) -> Result<()> {
        // SAFETY: the caller's promise is the same.
        self.short(unsafe {
            self.enqueue_raw_arrays(stream, &[input], &[output], &[], scratch, batch)
        })
    }

    /// As [`enqueue_raw`](Self::enqueue_raw), with an operand that is the other library's too, at a
    /// multiple of 16 bytes. So one stream can prepare a filter's spectrum and use it, with no wait.
    ///
    /// # Safety
    /// As for `enqueue_raw_arrays`, with the operand as the second input.
    #[allow(unsafe_code)]
    pub unsafe fn enqueue_raw_with_operand(
        &self,
        stream: *mut c_void,
        input: u64,
        output: u64,
        scratch: Option<u64>,
        operand: u64,
        batch: usize,
    ) -> Result<()> {
        let inputs = &[input, operand][..1 + usize::from(self.operand_len() > 0)];
        // SAFETY: the caller's promise is the same.
        self.short(unsafe {
            self.enqueue_raw_arrays(stream, inputs, &[output], &[], scratch, batch)
        })
    }

    /// The launches on each of its devices that is a simulator. This and the next are for the suite: a
    /// unit test that makes a plan would compile the whole library a second time.
    #[doc(hidden)]
    pub fn simulated_launches(&self) -> Vec<&[Launch]> {
        let launches = self.executor.on_each_device().map(|each| match &each.compiled.code {
            Code::Simulator(recipe) => Some(&recipe.launches[..]),
            _ => None,
        });
        launches.flatten().collect()
    }

    /// Whether it sends this output to the device before a run, to keep what lies between its elements.
    #[doc(hidden)]
    pub fn keeps_gaps(&self, output: usize) -> bool {
        output < self.outputs().len() && self.executor.contract.has_gaps(output)
    }

    /// The same plan, but that leaves its runs on slices to this one of the CPU's.
    pub(crate) fn routed_to(&self, cpu: &Self) -> Self {
        let route = Route::to(cpu.executor.compiled.clone(), cpu.executor.operand.clone());
        Self::of(Executor { route: Some(route.into()), ..self.executor.clone() })
    }

    pub(crate) fn executor(&self) -> &Executor {
        &self.executor
    }

    /// The outcome of a run, in the words of the calls that take one input and one output.
    fn short(&self, outcome: Result<()>) -> Result<()> {
        outcome.map_err(|error| match (error, self.operand_len()) {
            (Error::WrongArgumentCount { what: "inputs", .. }, needed @ 1..) => {
                Error::WrongOperand { given: 0, needed }
            }
            (error, _) => error.unnumbered(),
        })
    }
}

impl<T> fmt::Debug for Plan<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let signature = self.executor.signature();
        let mut plan = f.debug_struct("Plan");
        plan.field("inputs", &signature.inputs)
            .field("outputs", &signature.outputs)
            .finish_non_exhaustive()
    }
}
