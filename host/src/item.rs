//! What one item of a batch takes, and the checks on a run's data.

use crate::recipe::Recipe;
use crate::{Complex, Element, Error, Extent, Real, Result};

/// The memory of one item.
#[derive(Clone, Copy, Debug)]
pub struct Item {
    pub input: Extent,
    pub output: Extent,
    pub scratch_bytes: usize,
    /// The size of a real number.
    real_bytes: usize,
}

impl Item {
    /// An item in precision `T`, with `scratch_len` complex values of scratch.
    pub fn new<T: Real>(input: Extent, output: Extent, scratch_len: usize) -> Self {
        let scratch_bytes = scratch_len.saturating_mul(size_of::<Complex<T>>());
        Self { input, output, scratch_bytes, real_bytes: size_of::<T>() }
    }

    pub fn of<T: Real>(recipe: &Recipe) -> Self {
        Self::new::<T>(recipe.input, recipe.output, recipe.scratch_len)
    }

    /// The size of an element of the input, and of the output.
    pub fn element_bytes(&self) -> [usize; 2] {
        [self.input, self.output].map(|side| side.parts() * self.real_bytes)
    }

    /// The fewest bytes that hold a batch's input, output and scratch.
    pub fn bytes(&self, batch: usize) -> [usize; 3] {
        let [input, output] = self.element_bytes();
        [
            self.input.len_of(batch).saturating_mul(input),
            self.output.len_of(batch).saturating_mul(output),
            self.scratch_bytes.saturating_mul(batch),
        ]
    }

    /// The number of items in a run's data. It is in place if there is no `input_len`.
    pub fn batch<I: Element, O: Element>(
        &self,
        input_len: Option<usize>,
        output_len: usize,
    ) -> Result<usize> {
        check_element::<I>("input", self.input)?;
        check_element::<O>("output", self.output)?;
        let input = self.input.batch_in(input_len.unwrap_or(output_len))?;
        let output = self.output.batch_in(output_len)?;
        if input == output { Ok(input) } else { Err(Error::BatchMismatch { input, output }) }
    }
}

fn check_element<E: Element>(side: &'static str, extent: Extent) -> Result<()> {
    match E::COMPLEX == extent.complex {
        true => Ok(()),
        false => Err(Error::WrongElement { side, complex: extent.complex }),
    }
}
