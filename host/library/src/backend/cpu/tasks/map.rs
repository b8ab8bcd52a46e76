//! Element-wise work with no transform.

use super::plain::is_dense;
use super::step::Step;
use crate::backend::cpu::elements::{Arrays, Evaluator, Region, Sources};
use crate::backend::run::List;
use crate::planner::task::{Access, Expression, Operation};
use crate::{Real, Result};
use bytemuck::cast_slice_mut;

pub struct Mapping {
    item: Region,
    evaluator: Evaluator,
    target: Access,
    /// Whether the results are the target's elements, in their order.
    ends_in_target: bool,
}

impl Mapping {
    pub fn new(shape: &[usize], expression: &Expression) -> Self {
        let mut value = expression.clone();
        let Some(Operation::Write(target)) = value.terms.pop().map(|term| term.operation) else {
            unreachable!("a map ends in a write")
        };
        let evaluator = Evaluator::new(&value, target.complex);
        let ends_in_target = is_dense(&target, shape);
        Self { item: Region::axes(shape, 0..shape.len()), evaluator, target, ends_in_target }
    }
}

impl<T: Real> Step<T> for Mapping {
    fn group(&self) -> usize {
        self.evaluator.share / self.item.count()
    }

    fn run(&self, sources: Sources<T>, mut targets: List<&mut [u8]>) -> Result<()> {
        let region = Region::items(sources.items).by(&self.item);
        if self.ends_in_target && !sources.is_in_place(self.evaluator.expression()) {
            let len = region.count() * self.target.parts() as usize;
            let results = &mut cast_slice_mut(targets[0])[..len];
            return self.evaluator.fill(&Arrays::new(sources, [])?, &region, Some(&[]), results);
        }
        let arrays = Arrays::new(sources, targets.into_iter().zip([&self.target]))?;
        self.evaluator.store(&arrays, &region, &[], &self.target)
    }
}
