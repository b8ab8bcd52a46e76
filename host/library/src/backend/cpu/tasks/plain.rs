//! A transform from one dense array to another or to itself. It works on them where they lie.

use super::fourier;
use super::step::Step;
use crate::backend::cpu::elements::Sources;
use crate::backend::run::List;
use crate::planner::task::{Access, Chain, Index, Operation, Source, Variable};
use crate::{Real, Result};
use bytemuck::{cast_slice, cast_slice_mut};
use rustfft_nd::Transform;

pub struct Plain<T> {
    transform: Box<dyn Transform<T>>,
    source: Source,
    /// The bytes of an item on each side.
    source_bytes: usize,
    target_bytes: usize,
}

impl<T: Real> Plain<T> {
    pub fn of(chain: &Chain) -> Result<Option<Self>> {
        let (Operation::Read(read), [link], None) =
            (&chain.prologue.result().operation, &chain.links[..], chain.fold)
        else {
            return Ok(None);
        };
        let is_plain = is_dense(read, &chain.shape)
            && read.complex == fourier::takes_complex(&link.transform, read.complex)
            && link.epilogue.is_identity()
            && is_dense(&chain.target, &link.shape);
        if !is_plain {
            return Ok(None);
        }
        let bytes = |access: &Access, shape: &[usize]| {
            shape.iter().product::<usize>() * access.parts() as usize * size_of::<T>()
        };
        Ok(Some(Self {
            transform: fourier::plan(link, read.complex, &Vec::from_iter(0..link.shape.len()))?,
            source: read.source,
            source_bytes: bytes(read, &chain.shape),
            target_bytes: bytes(&chain.target, &link.shape),
        }))
    }
}

/// Whether the items of a shape lie end to end, in C order and in the plan's precision.
pub fn is_dense(access: &Access, shape: &[usize]) -> bool {
    let items = Index::unbounded(Variable::Item) * shape.iter().product::<usize>() as i64;
    access.index == items + Index::flatten(&Index::axes(shape), shape)
        && access.bounds.is_empty()
        && access.encoding.is_none()
}

impl<T: Real> Step<T> for Plain<T> {
    /// The transform shares out its items itself.
    fn group(&self) -> usize {
        usize::MAX
    }

    fn run(&self, sources: Sources<T>, mut targets: List<&mut [u8]>) -> Result<()> {
        let source =
            sources.bytes(self.source).map(|all| &all[..sources.items * self.source_bytes]);
        let target = &mut targets[0][..sources.items * self.target_bytes];
        Ok(self.transform.run(
            source.map(cast_slice),
            cast_slice_mut(target),
            sources.common.stop,
        )?)
    }
}
