//! The arrays and scalars that a back end's code takes, and the memory that they need.

use super::scratch::Scratch;
use crate::recipe::Recipe;
use crate::{Extent, Format};

#[derive(Clone, Debug)]
pub struct Signature {
    pub inputs: Vec<Extent>,
    pub outputs: Vec<Extent>,
    pub scalars: usize,
    pub scratch: Scratch,
    /// The size of the widest element in scratch, and at least that of a complex value.
    pub scratch_alignment: usize,
    /// The format of an array whose extent names none.
    pub precision: Format,
}

impl Signature {
    /// With no scalars and no scratch.
    pub fn new(inputs: Vec<Extent>, outputs: Vec<Extent>, precision: Format) -> Self {
        let (scratch, scratch_alignment) = (Scratch::default(), 2 * precision.bytes());
        Self { inputs, outputs, scalars: 0, scratch, scratch_alignment, precision }
    }

    pub fn of(recipe: &Recipe, precision: Format) -> Self {
        let bare = Self::new(recipe.inputs.clone(), recipe.outputs.clone(), precision);
        let elements = recipe.scratch.iter().map(|extent| extent.element_bytes(precision));
        Self {
            scalars: recipe.scalars,
            scratch: Scratch::of(recipe, precision),
            scratch_alignment: elements.fold(bare.scratch_alignment, usize::max),
            ..bare
        }
    }

    /// The fewest bytes that hold a batch of one of its arrays.
    pub fn bytes(&self, extent: Extent, batch: usize) -> usize {
        extent.len_of(batch).saturating_mul(extent.element_bytes(self.precision))
    }

    /// Whether a run has nothing to write. A shared output is computed even for no items.
    pub fn is_idle(&self, batch: usize) -> bool {
        self.outputs.iter().all(|output| output.len_of(batch) == 0)
    }
}
