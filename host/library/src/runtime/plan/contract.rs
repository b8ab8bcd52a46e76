//! What a plan asks of its arguments, and the checks on them.

use super::overlap::Footprint;
use crate::backend::run::{Input, List};
use crate::backend::signature::Signature;
use crate::{Argument, Complex, Error, Extent, Format, Layout, Problem, Program, Result, Sample};

/// The widest load of a kernel from an operand, in bytes.
const OPERAND_ALIGNMENT: usize = 16;

/// What a plan's problem adds to the signature of its code.
#[derive(Debug)]
pub struct Contract {
    inputs: Vec<Array>,
    outputs: Vec<Array>,
    /// Whether each scalar may have an imaginary part.
    complex_scalars: Vec<bool>,
    /// The inputs, each with an output that may overwrite it, in order.
    in_place: Vec<(usize, usize)>,
}

/// An input or an output.
#[derive(Debug)]
struct Array {
    extent: Extent,
    layout: Layout,
    format: Format,
    /// That of its address on a card.
    alignment: usize,
    has_gaps: bool,
}

/// What an array that a caller gives holds.
#[derive(Clone, Copy, Debug)]
pub struct Contents {
    format: Format,
    complex: bool,
    len: usize,
}

impl Contents {
    pub fn of<S: Sample>(len: usize) -> Self {
        Self { format: S::FORMAT, complex: S::COMPLEX, len }
    }

    /// Bytes that are taken for the elements of an extent.
    pub fn of_bytes(bytes: &[u8], extent: Extent, precision: Format) -> Result<Self> {
        let (format, size) = (extent.format.unwrap_or(precision), extent.element_bytes(precision));
        let (address, alignment) = (bytes.as_ptr().addr(), format.bytes());
        if !address.is_multiple_of(alignment) {
            return Err(Error::Misaligned { address: address as u64, alignment });
        }
        Error::check_multiple("the number of bytes", bytes.len(), "an element's", size)?;
        Ok(Self { format, complex: extent.complex, len: bytes.len() / size })
    }
}

impl Contract {
    pub fn of_problem(problem: &Problem, signature: &Signature) -> Result<Self> {
        if let Problem::Program(program) = problem {
            return Ok(Self::of_program(program, signature));
        }
        let [input, output] = problem.layouts()?;
        let in_place = problem.runs_in_place().then_some((0, 0));
        let mut contract =
            Self::new(signature, vec![input], vec![output], in_place.into_iter().collect());
        if let Some(operand) = contract.inputs.get_mut(1) {
            operand.alignment = OPERAND_ALIGNMENT;
        }
        Ok(contract)
    }

    fn of_program(program: &Program, signature: &Signature) -> Self {
        let inputs = program.inputs().iter().map(|input| input.layout.clone()).collect();
        let outputs = program.outputs().iter().map(|(output, _)| output.layout.clone()).collect();
        let contract = Self::new(signature, inputs, outputs, program.pairs_in_place());
        Self { complex_scalars: program.scalars().to_vec(), ..contract }
    }

    /// A recipe does not tell what it leaves of its outputs, or when it reads its inputs. So any output may
    /// have gaps, and its author vouches for a run in place between equal extents.
    pub fn of_recipe(signature: &Signature) -> Self {
        let Signature { inputs, outputs, .. } = signature;
        let pairs = (0..inputs.len())
            .flat_map(|input| (0..outputs.len()).map(move |output| (input, output)));
        let in_place = pairs.filter(|&(input, output)| inputs[input] == outputs[output]).collect();
        let mut contract = Self::new(signature, Vec::new(), Vec::new(), in_place);
        contract.outputs.iter_mut().for_each(|output| output.has_gaps = true);
        contract
    }

    /// An array that has no layout of its extent's span fills that span.
    fn new(
        signature: &Signature,
        inputs: Vec<Layout>,
        outputs: Vec<Layout>,
        in_place: Vec<(usize, usize)>,
    ) -> Self {
        let arrays = |extents: &[Extent], layouts: Vec<Layout>| {
            let mut layouts = layouts.into_iter();
            let array = |&extent: &Extent| {
                let layout = layouts.next().filter(|layout| layout.extent.span == extent.span);
                Array::new(
                    extent,
                    layout.unwrap_or_else(|| Layout::flat(extent)),
                    signature.precision,
                )
            };
            extents.iter().map(array).collect()
        };
        Self {
            inputs: arrays(&signature.inputs, inputs),
            outputs: arrays(&signature.outputs, outputs),
            complex_scalars: vec![true; signature.scalars],
            in_place,
        }
    }

    pub fn runs_in_place(&self, input: usize, output: usize) -> bool {
        self.in_place.binary_search(&(input, output)).is_ok()
    }

    /// Whether memory between an output's elements must stay as it was.
    pub fn has_gaps(&self, output: usize) -> bool {
        self.outputs[output].has_gaps
    }

    /// The same places, but with each input that an output may overwrite in that output, to save memory.
    /// A shared input stays apart, so that it need not be sent again with each piece.
    pub fn packed(&self, mut inputs: List<Input<()>>) -> List<Input<()>> {
        for &(input, output) in &self.in_place {
            if inputs.get(input) == Some(&Input::Apart(()))
                && !self.inputs[input].extent.is_shared()
                && !self.has_gaps(output)
                && !inputs.contains(&Input::InOutput(output))
            {
                inputs[input] = Input::InOutput(output);
            }
        }
        inputs
    }

    pub fn check_counts(
        &self,
        inputs: usize,
        outputs: usize,
        scalars: &[Complex<f64>],
    ) -> Result<()> {
        for (what, given, needed) in [
            ("inputs", inputs, self.inputs.len()),
            ("outputs", outputs, self.outputs.len()),
            ("scalars", scalars.len(), self.complex_scalars.len()),
        ] {
            if given != needed {
                return Err(Error::WrongArgumentCount { what, given, needed });
            }
        }
        let is_wrong = |&number: &usize| scalars[number].im != 0.0 && !self.complex_scalars[number];
        let wrong = (0..scalars.len()).find(is_wrong);
        wrong.map_or(Ok(()), |scalar| {
            Err(Error::ComplexScalar { scalar, imaginary: scalars[scalar].im })
        })
    }

    pub fn check_in_place(&self, input: usize, output: usize) -> Result<()> {
        match self.runs_in_place(input, output) {
            true => Ok(()),
            false => Err(Error::UnsafeInPlace { input, output }),
        }
    }

    /// The number of items in a run's arrays. It is 1 if they are all shared.
    pub fn batch(&self, inputs: &[Contents], outputs: &[Contents]) -> Result<usize> {
        let mut batch = None;
        for (other, array, contents) in self.pair_up(inputs, outputs) {
            let items = array.items_in(contents, other.side()).map_err(|error| error.of(other))?;
            let Some(other_items) = items else { continue };
            let (first, first_items) = *batch.get_or_insert((other, other_items));
            if other_items != first_items {
                return Err(Error::UnequalBatches { first, first_items, other, other_items });
            }
        }
        Ok(batch.map_or(1, |(_, items)| items))
    }

    /// Refuses addresses that are misaligned, or at which a run would write what is another array's.
    pub fn check_addresses(
        &self,
        signature: &Signature,
        inputs: &[u64],
        outputs: &[u64],
        scratch: Option<u64>,
        batch: usize,
    ) -> Result<()> {
        let arrays = || self.pair_up(inputs, outputs);
        let alignments =
            arrays().map(|(argument, array, address)| (argument, address, array.alignment));
        let of_scratch =
            scratch.map(|address| (Argument::Scratch, address, signature.scratch_alignment));
        for (argument, address, alignment) in alignments.chain(of_scratch) {
            if !address.is_multiple_of(alignment as u64) {
                return Err(Error::Misaligned { address, alignment }.of(argument));
            }
        }
        if signature.is_idle(batch) {
            return Ok(());
        }

        let arrays =
            arrays().map(|(argument, array, address)| (argument, array.footprint(address, batch)));
        let scratch =
            scratch.map(|address| Footprint::dense(address, signature.scratch.bytes(batch)));
        let all: List<_> =
            arrays.chain(scratch.map(|scratch| (Argument::Scratch, scratch))).collect();
        for (position, (written, target)) in all.iter().enumerate().skip(inputs.len()) {
            for (other, source) in all[..position].iter().filter(|(_, source)| source.meets(target))
            {
                match (*other, *written) {
                    (Argument::Input(input), Argument::Output(output))
                        if source.address == target.address =>
                    {
                        self.check_in_place(input, output)?;
                    }
                    (other, written) => return Err(Error::OverlappingArguments { written, other }),
                }
            }
        }
        Ok(())
    }

    /// The inputs and then the outputs, each with what a run gives for it.
    fn pair_up<G: Copy>(
        &self,
        inputs: &[G],
        outputs: &[G],
    ) -> impl Iterator<Item = (Argument, &Array, G)> {
        let inputs = self.inputs.iter().zip(inputs).enumerate();
        let outputs = self.outputs.iter().zip(outputs).enumerate();
        let inputs =
            inputs.map(|(number, (array, &given))| (Argument::Input(number), array, given));
        inputs.chain(
            outputs.map(|(number, (array, &given))| (Argument::Output(number), array, given)),
        )
    }
}

impl Array {
    fn new(extent: Extent, layout: Layout, precision: Format) -> Self {
        let has_gaps = layout.count() < extent.pitch.max(extent.span);
        let (format, alignment) =
            (extent.format.unwrap_or(precision), extent.element_bytes(precision));
        Self { extent, layout, format, alignment, has_gaps }
    }

    /// There is no number of items if it is shared.
    fn items_in(&self, contents: Contents, side: &'static str) -> Result<Option<usize>> {
        let (Contents { format, complex, len }, extent) = (contents, self.extent);
        extent.check_elements(side, self.format, format, complex)?;
        if !extent.is_shared() {
            extent.batch_in(len).map(Some)
        } else if (extent.span..=self.padded_span()).contains(&len) {
            Ok(None)
        } else {
            Err(Error::WrongSharedLength { len, needed: extent.span })
        }
    }

    /// Its span with the gap after its last row.
    fn padded_span(&self) -> usize {
        let axes =
            self.layout.shape.iter().zip(&self.layout.strides).filter(|&(&length, _)| length > 1);
        axes.map(|(length, stride)| length * stride.unsigned_abs())
            .fold(self.extent.span, usize::max)
    }

    fn footprint(&self, address: u64, batch: usize) -> Footprint<'_> {
        Footprint::of(
            address,
            &self.layout,
            self.extent,
            self.extent.element_bytes(self.format),
            batch,
        )
    }
}
