//! Element-wise work with no transform.

use super::step::Step;
use crate::backend::cpu::elements::{Arrays, Evaluator, Region, Sources};
use crate::backend::run::List;
use crate::planner::task::{Access, Expression, Operation};
use crate::{Real, Result};

pub struct Mapping {
    item: Region,
    evaluator: Evaluator,
    target: Access,
}

impl Mapping {
    pub fn new(shape: &[usize], expression: &Expression) -> Self {
        let mut value = expression.clone();
        let Some(Operation::Write(target)) = value.terms.pop().map(|term| term.operation) else {
            unreachable!("a map ends in a write")
        };
        let evaluator = Evaluator::new(&value, target.complex);
        Self { item: Region::axes(shape, 0..shape.len()), evaluator, target }
    }
}

impl<T: Real> Step<T> for Mapping {
    fn weight(&self) -> usize {
        self.item.count()
    }

    fn run(&self, sources: Sources<T>, targets: List<&mut [u8]>) -> Result<()> {
        let arrays = Arrays::new(sources, targets.into_iter().zip([&self.target]))?;
        let region = Region::items(sources.items).by(&self.item);
        self.evaluator.store(&arrays, &region, &[], &self.target)
    }
}
