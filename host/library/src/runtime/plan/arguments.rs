//! Collects the arrays and scalars of a run, and checks them against its plan.

use super::contract::Contents;
use super::executor::Executor;
use super::large;
use crate::backend::run::{Input, List};
use crate::runtime::memory::{Memory, MemoryMut, host_run};
use crate::{Argument, Buffer, Complex, Element, Error, Result, Sample, Stream};
use bytemuck::{cast_slice, cast_slice_mut};
use gpu_std::Real;
use std::marker::PhantomData;

/// The arrays and scalars of one run, from [`Plan::arguments`](crate::Plan::arguments).
///
/// Give the inputs in the order in which the program declared them, and so too the outputs and the
/// scalars. The arrays are all slices [`OnHost`], or all buffers [`OnDevice`]. Each holds the same number of
/// items, unless all items share it. Nothing is checked or done until [`run`](Self::run) or
/// [`enqueue`](Self::enqueue).
#[must_use = "it does nothing until `run` or `enqueue`"]
pub struct Arguments<'a, Place> {
    executor: &'a Executor,
    inputs: List<Input<Memory<'a>>>,
    outputs: List<MemoryMut<'a>>,
    input_contents: List<Contents>,
    output_contents: List<Contents>,
    scalars: List<Complex<f64>>,
    scratch: Option<MemoryMut<'a>>,
    place: PhantomData<Place>,
}

/// The place of slices, vectors and arrays.
#[derive(Debug)]
pub enum OnHost {}

/// The place of [`Buffer`]s.
#[derive(Debug)]
pub enum OnDevice {}

/// A slice, a vector, an array or a [`Buffer`] of [`Sample`]s.
pub trait Data: sealed::Data {
    /// [`OnHost`] or [`OnDevice`].
    type Place;
}

mod sealed {
    use super::{Contents, Memory, MemoryMut};

    pub trait Data {
        fn contents(&self) -> Contents;
        fn memory(&self) -> Memory<'_>;
        fn memory_mut(&mut self) -> MemoryMut<'_>;
    }
}

impl<'a, Place> Arguments<'a, Place> {
    pub(super) fn new(executor: &'a Executor) -> Self {
        Self {
            executor,
            inputs: List::new(),
            outputs: List::new(),
            input_contents: List::new(),
            output_contents: List::new(),
            scalars: List::new(),
            scratch: None,
            place: PhantomData,
        }
    }

    /// The next input, which the run does not change.
    pub fn input(mut self, data: &'a (impl Data<Place = Place> + ?Sized)) -> Self {
        self.input_contents.push(data.contents());
        self.inputs.push(Input::Apart(data.memory()));
        self
    }

    /// The next output. What lies between its elements stays as it was.
    pub fn output(mut self, data: &'a mut (impl Data<Place = Place> + ?Sized)) -> Self {
        self.output_contents.push(data.contents());
        self.outputs.push(data.memory_mut());
        self
    }

    /// The next input and the next output, which overwrites it.
    pub fn in_place(mut self, data: &'a mut (impl Data<Place = Place> + ?Sized)) -> Self {
        self.input_contents.push(data.contents());
        self.inputs.push(Input::InOutput(self.outputs.len()));
        self.output(data)
    }

    /// The next scalar, real or complex, in either precision. A real scalar takes no imaginary part but 0.
    pub fn scalar<E: Element>(mut self, value: E) -> Self {
        let part = |at| {
            cast_slice::<E, E::Real>(&[value]).get(at).map_or(0.0, |part: &E::Real| part.widen())
        };
        self.scalars.push(Complex::new(part(0), part(1)));
        self
    }

    /// The number of items, if the arguments fit the plan.
    fn check(&self) -> Result<usize> {
        let Self { executor, inputs, outputs, scalars, .. } = self;
        executor.check_counts(inputs.len(), outputs.len(), scalars)?;
        for (number, input) in inputs.iter().enumerate() {
            if let Input::InOutput(output) = *input {
                executor.contract.check_in_place(number, output)?;
            }
        }
        let batch = executor.contract.batch(&self.input_contents, &self.output_contents)?;
        let needed = executor.signature().scratch.bytes(batch);
        match self.scratch.as_ref().map(MemoryMut::bytes) {
            Some(given) if given < needed => {
                Err(Error::ScratchTooSmall { given, needed }.of(Argument::Scratch))
            }
            _ => Ok(batch),
        }
    }
}

impl<'a> Arguments<'a, OnHost> {
    /// The next input, as bytes that are aligned for its numbers.
    pub fn input_bytes(mut self, bytes: &'a [u8]) -> Result<Self> {
        self.input_contents.push(self.contents(Argument::Input(self.inputs.len()), bytes)?);
        self.inputs.push(Input::Apart(Memory::Host(bytes)));
        Ok(self)
    }

    /// The same for the next output.
    pub fn output_bytes(mut self, bytes: &'a mut [u8]) -> Result<Self> {
        self.output_contents.push(self.contents(Argument::Output(self.outputs.len()), bytes)?);
        self.outputs.push(MemoryMut::Host(bytes));
        Ok(self)
    }

    /// The same for an input and the output that overwrites it.
    pub(super) fn bytes_in_place(mut self, bytes: &'a mut [u8]) -> Result<Self> {
        self.input_contents.push(self.contents(Argument::Input(self.inputs.len()), bytes)?);
        self.inputs.push(Input::InOutput(self.outputs.len()));
        self.output_bytes(bytes)
    }

    /// One too many is refused when the run is checked.
    fn contents(&self, argument: Argument, bytes: &[u8]) -> Result<Contents> {
        let signature = self.executor.signature();
        let extent = match argument {
            Argument::Input(number) => signature.inputs.get(number),
            Argument::Output(number) => signature.outputs.get(number),
            _ => None,
        };
        let of_bytes = |&extent| Contents::of_bytes(bytes, extent, signature.precision);
        extent.map_or(Ok(Contents::of::<u8>(bytes.len())), of_bytes)
    }

    /// Runs, and waits for the results. The batch goes through the device in pieces, so only one item
    /// has to fit it, beside the shared arrays, and [not even that](crate::Plan::run) of a plain transform. Several
    /// devices take an equal share each.
    pub fn run(self) -> Result<()> {
        let batch = self.check()?;
        let mut run = self.executor.run_of(self.inputs, self.outputs, batch);
        run.scalars = &self.scalars;
        large::run(self.executor, host_run(&mut run)?)
    }
}

impl<'a> Arguments<'a, OnDevice> {
    /// Any buffer of at least [`scratch_bytes`](crate::Plan::scratch_bytes) that no other stream is using,
    /// whatever it holds. The run then neither allocates on the device nor waits.
    pub fn scratch(self, scratch: &'a mut Buffer<impl Sample>) -> Self {
        Self { scratch: Some(scratch.memory_mut()), ..self }
    }

    /// Queues the run. Any scratch that it lacks is taken and given back in stream order.
    pub fn enqueue(mut self, stream: &Stream) -> Result<()> {
        let batch = self.check()?;
        let mut run = self.executor.run_of(self.inputs, self.outputs, batch);
        run.scalars = &self.scalars;
        self.executor.enqueue(stream, &mut run, self.scratch.as_mut())
    }
}

impl<S: Sample> Data for Buffer<S> {
    type Place = OnDevice;
}

impl<S: Sample> sealed::Data for Buffer<S> {
    fn contents(&self) -> Contents {
        Contents::of::<S>(self.len())
    }

    fn memory(&self) -> Memory<'_> {
        Buffer::memory(self)
    }

    fn memory_mut(&mut self) -> MemoryMut<'_> {
        Buffer::memory_mut(self)
    }
}

macro_rules! on_host {
    ($($type:ty $(where $len:ident)?),*) => {$(
        impl<S: Sample $(, const $len: usize)?> Data for $type {
            type Place = OnHost;
        }

        impl<S: Sample $(, const $len: usize)?> sealed::Data for $type {
            fn contents(&self) -> Contents {
                Contents::of::<S>(self.len())
            }

            fn memory(&self) -> Memory<'_> {
                Memory::Host(cast_slice(self))
            }

            fn memory_mut(&mut self) -> MemoryMut<'_> {
                MemoryMut::Host(cast_slice_mut(self))
            }
        }
    )*};
}
on_host!([S], Vec<S>, [S; N] where N);
