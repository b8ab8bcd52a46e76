//! A recipe with its tables filled, ready to run on a GPU or in the simulator.

use crate::backend::cuda;
use crate::item::Item;
use crate::recipe::{Recipe, Step, Table};
use crate::{Device, Real, Result};
use std::borrow::Cow;
use std::sync::Arc;

/// What plans of one problem share. It is freed with the last plan, cache entry or graph that holds it.
#[derive(Clone, Debug)]
pub struct Kernels {
    pub item: Item,
    /// What its tables and code take. The cache adds what its key takes.
    pub bytes: usize,
    pub code: Code,
}

#[derive(Clone, Debug)]
pub enum Code {
    Gpu(Arc<cuda::Program>),
    Simulator(Arc<Recipe>),
}

impl Kernels {
    /// For the GPU if `device` is one, and otherwise for the simulator.
    ///
    /// # Safety
    /// For every batch, the recipe must run in the simulator without a fault.
    #[allow(unsafe_code)]
    pub unsafe fn new<T: Real>(device: &Device, mut recipe: Recipe) -> Result<Self> {
        let item = Item::of::<T>(&recipe);
        let table_bytes = recipe.tables.iter().map(Table::size).sum();
        device.check_room("the plan's tables", table_bytes)?;
        let (code_bytes, code) = match device.gpu() {
            Some(gpu) => {
                // SAFETY: the caller vouches for the recipe.
                let program =
                    device.making_room(|| unsafe { cuda::Program::new::<T>(gpu, &recipe) })?;
                (program.code_bytes(), Code::Gpu(program.into()))
            }
            None => {
                for table in &mut recipe.tables {
                    if let Cow::Owned(bytes) = table.bytes()? {
                        *table = Table::Bytes(bytes);
                    }
                }
                let launches = recipe.launches.iter().map(|launch| bytes_of(&launch.steps));
                (size_of::<Recipe>() + launches.sum::<usize>(), Code::Simulator(recipe.into()))
            }
        };
        Ok(Self { item, bytes: table_bytes + code_bytes, code })
    }

    /// Whether dropping this would leave them to another holder.
    pub fn are_shared(&self) -> bool {
        match &self.code {
            Code::Gpu(program) => Arc::strong_count(program) > 1,
            Code::Simulator(recipe) => Arc::strong_count(recipe) > 1,
        }
    }
}

/// What steps take in the host's memory.
fn bytes_of(steps: &[Step]) -> usize {
    let owned = |step: &Step| match step {
        Step::Call { call, .. } => size_of_val(&call.arguments[..]),
        Step::Apply { call, slots } => size_of_val(&call.arguments[..]) + size_of_val(&slots[..]),
        Step::If { steps, .. } | Step::Repeat { steps, .. } => bytes_of(steps),
    };
    size_of_val(steps) + steps.iter().map(owned).sum::<usize>()
}
