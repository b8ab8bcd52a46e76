//! What one item of a batch takes, and the checks on a run's data.

use crate::element::type_name;
use crate::recipe::Recipe;
use crate::{Complex, Error, Extent, Format, Real, Result, Sample};

/// The memory of one item.
#[derive(Clone, Copy, Debug)]
pub struct Item {
    pub input: Extent,
    pub output: Extent,
    pub scratch_bytes: usize,
    /// The complex values that it shares with all other items.
    pub operand_len: usize,
    precision: Format,
}

impl Item {
    /// An item in precision `T`, with no scratch and no operand.
    pub fn new<T: Real>(input: Extent, output: Extent) -> Self {
        Self { input, output, scratch_bytes: 0, operand_len: 0, precision: T::FORMAT }
    }

    pub fn of<T: Real>(recipe: &Recipe) -> Self {
        Self {
            scratch_bytes: recipe.scratch_len.saturating_mul(size_of::<Complex<T>>()),
            operand_len: recipe.operand_len,
            ..Self::new::<T>(recipe.input, recipe.output)
        }
    }

    /// The size of an element of the input, and of the output.
    pub fn element_bytes(&self) -> [usize; 2] {
        [self.input, self.output].map(|side| side.parts() * self.format_of(side).bytes())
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
    pub fn batch<I: Sample, O: Sample>(
        &self,
        input_len: Option<usize>,
        output_len: usize,
    ) -> Result<usize> {
        self.check_element::<I>("input", self.input)?;
        self.check_element::<O>("output", self.output)?;
        let input = self.input.batch_in(input_len.unwrap_or(output_len))?;
        let output = self.output.batch_in(output_len)?;
        if input == output { Ok(input) } else { Err(Error::BatchMismatch { input, output }) }
    }

    pub fn check_operand(&self, given: usize) -> Result<()> {
        let needed = self.operand_len;
        if given == needed { Ok(()) } else { Err(Error::WrongOperand { given, needed }) }
    }

    fn format_of(&self, side: Extent) -> Format {
        side.format.unwrap_or(self.precision)
    }

    pub fn check_element<S: Sample>(&self, side: &'static str, extent: Extent) -> Result<()> {
        let format = self.format_of(extent);
        if S::COMPLEX != extent.complex {
            Err(Error::WrongElement { side, complex: extent.complex })
        } else if S::FORMAT != format {
            let [expected, given] = [format, S::FORMAT].map(type_name);
            Err(Error::WrongFormat { side, expected, given })
        } else {
            Ok(())
        }
    }
}
