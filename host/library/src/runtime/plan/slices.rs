//! Runs on data that is in the host's memory.

use super::{Plan, Program};
use crate::backend::{cpu, simulator};
use crate::fork::in_parallel;
use crate::kernels::{Code, Kernels};
use crate::staging::{self, Staging};
use crate::{Element, Error, Real, Result, Sample};
use bytemuck::{cast_slice, cast_slice_mut};
use std::panic::resume_unwind;
use std::thread;

impl<T: Real> Plan<T> {
    /// Runs on slices of the host, and waits for the result. The batch goes through the device in
    /// pieces, so only one item has to fit it. Several devices take an equal share each.
    pub fn run<I: Sample, O: Element<Real = T>>(
        &self,
        input: &[I],
        output: &mut [O],
    ) -> Result<()> {
        self.run_slices(Some(input), output)
    }

    /// Runs in place on a slice of the host, and waits for the result.
    pub fn run_in_place<E: Element<Real = T>>(&self, data: &mut [E]) -> Result<()> {
        self.run_slices::<E, E>(None, data)
    }

    pub(super) fn run_slices<I: Sample, O: Element<Real = T>>(
        &self,
        input: Option<&[I]>,
        output: &mut [O],
    ) -> Result<()> {
        self.check_run(input.is_none())?;
        let batch = self.item.batch::<I, O>(input.map(<[_]>::len), output.len())?;
        let share = batch.div_ceil(1 + self.partners.len());
        if share == batch || self.needs_this_thread() {
            return self.run_alone(input, output, batch);
        }
        thread::scope(|scope| {
            let targets = output.chunks_mut(share * self.output().pitch);
            let mut threads = Vec::new();
            for ((plan, target), first) in
                self.on_each_device().zip(targets).zip((0..).step_by(share))
            {
                let plan = plan.starting_at(self.bindings.after(first).start);
                let items = share.min(batch - first);
                let source =
                    input.map(|input| &input[staging::elements(self.input(), first, items)]);
                let run = move || plan.run_alone(source, target, items);
                threads.push(thread::Builder::new().spawn_scoped(scope, run)?);
            }
            threads
                .into_iter()
                .try_for_each(|run| run.join().unwrap_or_else(|panic| resume_unwind(panic)))
        })
    }

    /// The CPU works in rayon's pool. If the pool's own threads waited for others to bring it work,
    /// none might be left to do it.
    pub(crate) fn needs_this_thread(&self) -> bool {
        matches!(self.program, Program::Cpu(_)) && rayon::current_thread_index().is_some()
    }

    fn run_alone<I: Sample, O: Element<Real = T>>(
        &self,
        input: Option<&[I]>,
        output: &mut [O],
        batch: usize,
    ) -> Result<()> {
        let Program::Kernels(kernels) = &self.program else {
            return self.run_on_the_host(input.map(cast_slice), cast_slice_mut(output), batch);
        };
        let staging = match input {
            Some(_) if self.output_has_gaps => Staging::ApartWithGaps,
            Some(_) if !self.runs_in_place => Staging::Apart,
            _ => Staging::InPlace,
        };
        staging::run(&self.device, kernels, &self.bindings, staging, input, output, batch)
    }

    /// Runs all of a batch at once on the CPU or in the simulator. The slices hold just so many items.
    pub(crate) fn run_on_the_host(
        &self,
        input: Option<&[u8]>,
        output: &mut [T],
        batch: usize,
    ) -> Result<()> {
        match &self.program {
            Program::Cpu(program) => {
                let (start, operand) = (self.bindings.start, self.bindings.host_operand()?);
                let stop = self.bindings.stop();
                in_parallel(|| program.run(cpu::Run { input, output, batch, start, operand, stop }))
            }
            Program::Kernels(Kernels { code: Code::Simulator(recipe), .. }) => {
                simulator::run_bytes(
                    recipe,
                    &self.bindings,
                    input,
                    cast_slice_mut(output),
                    batch,
                    None,
                )
            }
            Program::Kernels(_) => Err(Error::WrongDevice),
        }
    }
}
