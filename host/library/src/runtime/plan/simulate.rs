//! Runs a recipe in the simulator, with no plan and no device.

use super::contract::{Contents, Contract};
use crate::backend::run::{Input, Run};
use crate::backend::signature::Signature;
use crate::backend::simulator;
use crate::host_memory::Aligned;
use crate::recipe::Recipe;
use crate::{Complex, Element, Error, Extent, Result, Sample, host_memory};
use bytemuck::{cast_slice, cast_slice_mut};
use gpu_std::sim::Traffic;
use std::iter::once;

/// Runs any recipe in the simulator, in place if there is no `input`. A wrong recipe is an
/// [`Error::Fault`]. Bank conflicts and sectors are added to `traffic`, which takes several times longer.
///
/// A slice of real samples that does not start at a multiple of the size of two is just as misaligned
/// in the simulator. The first item is number 0. Any other inputs and any scalars are zeros, and any other
/// outputs are thrown away; [`Plan::from_recipe`](crate::Plan::from_recipe) takes them all.
pub fn simulate<I: Sample, O: Element>(
    recipe: &Recipe,
    input: Option<&[I]>,
    output: &mut [O],
    traffic: Option<&mut Traffic>,
) -> Result<()> {
    recipe.check()?;
    let signature = Signature::of(recipe, O::Real::FORMAT);
    let contents = Contents::of::<I>(input.map_or(output.len(), <[_]>::len));
    let batch =
        Contract::of_recipe(&signature).batch(&[contents], &[Contents::of::<O>(output.len())]);
    let batch = batch.map_err(Error::unnumbered)?;

    let others = |extents: &[Extent]| -> Result<Vec<Aligned>> {
        extents
            .iter()
            .skip(1)
            .map(|&extent| Aligned::zeros(signature.bytes(extent, batch)))
            .collect()
    };
    let (other_inputs, mut other_outputs) = (others(&recipe.inputs)?, others(&recipe.outputs)?);
    let input = input.map_or(Input::InOutput(0), |input| Input::Apart(cast_slice(input)));
    let inputs = once(input).chain(other_inputs.iter().map(|zeros| Input::Apart(&**zeros)));
    let outputs =
        once(cast_slice_mut(output)).chain(other_outputs.iter_mut().map(|zeros| &mut **zeros));
    let scalars = &host_memory::zeros::<Complex<f64>>(recipe.scalars)?;
    if recipe.outputs.is_empty() {
        return Err(Error::WrongArgumentCount { what: "outputs", given: 1, needed: 0 });
    }
    let run = Run { scalars, ..Run::new(inputs.collect(), outputs.collect(), batch) };
    simulator::run(recipe, &signature, run, traffic)
}
