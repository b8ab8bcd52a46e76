//! What a back end is given to run.

use crate::{Complex, Result};
use rustfft_nd::Stop;
use smallvec::SmallVec;

/// Something for each input, output or scalar of a run. A few of them need no allocation.
pub type List<E> = SmallVec<[E; 4]>;

/// Where an input lies.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Input<M> {
    /// In memory of its own, which the run only reads.
    Apart(M),
    /// In the output with this number, which overwrites it.
    InOutput(usize),
}

impl<M> Input<M> {
    /// Where it lies, without its memory.
    pub fn place(&self) -> Input<()> {
        match *self {
            Self::Apart(_) => Input::Apart(()),
            Self::InOutput(number) => Input::InOutput(number),
        }
    }
}

/// The arguments of a run, which have been checked against its plan.
///
/// An input's memory is an `I` and an output's an `O`. On the host they are bytes, which are aligned
/// for the array's numbers.
pub struct Run<'a, I = &'a [u8], O = &'a mut [u8]> {
    pub inputs: List<Input<I>>,
    pub outputs: List<O>,
    pub scalars: &'a [Complex<f64>],
    /// The items in each array that is not shared.
    pub batch: usize,
    /// The number of the first item in its stream. It wraps around.
    pub start: u64,
    /// Each task on the host checks it before it starts.
    pub stop: Stop<'a>,
}

impl<I, O> Run<'_, I, O> {
    /// With no scalars, at the start of a stream.
    pub fn new(inputs: List<Input<I>>, outputs: List<O>, batch: usize) -> Self {
        Self { inputs, outputs, scalars: &[], batch, start: 0, stop: Stop(None) }
    }

    /// The same run, with another view of each array's memory.
    pub fn view<'b, J, P>(
        &'b mut self,
        input: impl Fn(&'b I) -> Result<J>,
        output: impl Fn(&'b mut O) -> Result<P>,
    ) -> Result<Run<'b, J, P>> {
        let Self { scalars, batch, start, stop, .. } = *self;
        let mut view =
            Run { inputs: List::new(), outputs: List::new(), scalars, batch, start, stop };
        for place in &self.inputs {
            view.inputs.push(match place {
                Input::Apart(memory) => Input::Apart(input(memory)?),
                Input::InOutput(number) => Input::InOutput(*number),
            });
        }
        for memory in &mut self.outputs {
            view.outputs.push(output(memory)?);
        }
        Ok(view)
    }
}
