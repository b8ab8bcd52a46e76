//! A problem or a recipe, ready for one back end.

use crate::backend::cpu::{self, Routine};
use crate::backend::cuda::{Executable, Functions, Gpu};
use crate::backend::signature::Signature;
use crate::backend::simulator;
use crate::program::Explanation;
use crate::recipe::{Recipe, Step, Table};
use crate::{Error, Format, Problem, Result};
use std::fmt;
use std::sync::Arc;

/// What plans of one problem share. It is freed with the last plan, cache entry or graph that holds it.
#[derive(Clone)]
pub struct Compiled {
    pub signature: Arc<Signature>,
    /// What its tables and code take. The cache adds what its key takes.
    pub bytes: usize,
    pub code: Code,
    pub explanation: Arc<Explanation>,
}

#[derive(Clone)]
pub enum Code {
    Gpu(Arc<Executable>),
    /// With its tables filled.
    Simulator(Arc<Recipe>),
    Cpu(Arc<dyn Routine>),
    /// None, as its item can go through the device only in slabs. With the error for any other run.
    TooLarge(Error),
}

impl Compiled {
    /// # Safety
    /// For every batch, the recipe must run in the simulator without a fault.
    #[allow(unsafe_code)]
    pub unsafe fn for_gpu(
        gpu: &Arc<Gpu>,
        functions: &Arc<Functions>,
        recipe: &Recipe,
        precision: Format,
    ) -> Result<Self> {
        let signature = Arc::new(Signature::of(recipe, precision));
        // SAFETY: the caller vouches for the recipe.
        let executable = unsafe { Executable::new(gpu, functions, recipe, signature.clone()) }?;
        let deferred =
            recipe.launches.iter().flat_map(|it| &it.interleaving).flat_map(|it| &it.launches);
        let deferred: usize = deferred.map(|launch| bytes_of(&launch.steps)).sum();
        let bytes = table_bytes(recipe) + executable.code_bytes() + deferred;
        let explanation = recipe.explained(precision).into();
        Ok(Self { signature, bytes, code: Code::Gpu(executable.into()), explanation })
    }

    pub fn for_simulator(mut recipe: Recipe, precision: Format) -> Result<Self> {
        simulator::fill_tables(&mut recipe)?;
        let launches = recipe.every_launch_and_interleaving().map(|launch| bytes_of(&launch.steps));
        let bytes = table_bytes(&recipe) + size_of::<Recipe>() + launches.sum::<usize>();
        let signature = Signature::of(&recipe, precision).into();
        let explanation = recipe.explained(precision).into();
        Ok(Self { signature, bytes, code: Code::Simulator(recipe.into()), explanation })
    }

    /// A recipe's signature and explanation, without its tables and kernels.
    pub fn too_large(recipe: &Recipe, precision: Format, refusal: Error) -> Self {
        let signature = Signature::of(recipe, precision).into();
        let explanation = recipe.explained(precision).into();
        Self { signature, bytes: 0, code: Code::TooLarge(refusal), explanation }
    }

    pub fn for_cpu(problem: &Problem, precision: Format) -> Result<Self> {
        let planned = match (problem.program(precision, None)?, problem) {
            (Some(program), _) => cpu::plan(&program, precision)?,
            (_, &Problem::Transpose(transpose)) => cpu::transpose(transpose, precision),
            (_, &Problem::BitReversal(reversal)) => cpu::bit_reversal(reversal, precision),
            _ => unreachable!("any other problem has a program for the CPU"),
        };
        Ok(Self {
            signature: planned.signature.into(),
            bytes: planned.table_bytes,
            code: Code::Cpu(planned.routine),
            explanation: planned.explanation.into(),
        })
    }

    /// Whether dropping this would leave its code to another holder.
    pub fn is_shared(&self) -> bool {
        let holders = match &self.code {
            Code::Gpu(executable) => Arc::strong_count(executable),
            Code::Simulator(recipe) => Arc::strong_count(recipe),
            Code::Cpu(routine) => Arc::strong_count(routine),
            Code::TooLarge(_) => 1,
        };
        holders > 1
    }
}

impl fmt::Debug for Compiled {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Compiled").field("bytes", &self.bytes).finish_non_exhaustive()
    }
}

pub fn table_bytes(recipe: &Recipe) -> usize {
    recipe.tables.iter().map(Table::size).sum()
}

/// What steps take in the host's memory.
fn bytes_of(steps: &[Step]) -> usize {
    let owned = |step: &Step| match step {
        Step::Call { call, .. } => size_of_val(&call.arguments[..]),
        Step::Apply { call, slots } => size_of_val(&call.arguments[..]) + size_of_val(&slots[..]),
        Step::If { steps, .. } | Step::Repeat { steps, .. } => bytes_of(steps),
        Step::Select(arms) => arms.iter().map(|arm| bytes_of(&arm.steps)).sum(),
    };
    size_of_val(steps) + steps.iter().map(owned).sum::<usize>()
}
