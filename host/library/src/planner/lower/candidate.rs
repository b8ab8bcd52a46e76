//! The kernels of a whole problem, and its recipe.

use super::{channels, convolution, spectra, transform};
use crate::planner::emit::launch;
use crate::planner::kernel::Kernel;
use crate::planner::limits::Limits;
use crate::planner::schedule::block_schedule::Schedule;
use crate::planner::solvers::context::Context;
use crate::recipe::{Launch, Recipe};
use crate::{Algorithm, Error, Extent, Problem, Real, Result};
use gpu_std::stage::Buffer;

/// The kernels of a problem, in order. There is always one, if only to copy.
#[derive(Clone, Debug)]
pub struct Candidate {
    /// All but the launches of the kernels, which follow the ones that it has.
    pub(crate) start: Recipe,
    kernels: Vec<Kernel>,
    pub(crate) last: Option<Launch>,
}

impl Candidate {
    /// A candidate for a problem, unless its kernels are fixed ones.
    ///
    /// With `choice` 0 it is the planner's own. With a higher one, each decision takes the
    /// candidate that is so far down its list, or else its last.
    pub fn new<T: Real>(problem: &Problem, limits: &Limits, choice: usize) -> Result<Option<Self>> {
        Error::check_limits(limits)?;
        let context = Context { limits, choice, reserved: 0 };
        Ok(Some(match problem {
            Problem::Fft(fft) if fft.algorithm == Algorithm::Fused => {
                transform::plain::<T>(fft, context)?
            }
            Problem::Pipeline(pipeline) => transform::with_stages::<T>(pipeline, context)?,
            Problem::Convolution(problem) | Problem::FilterSpectrum(problem)
                if problem.is_direct() =>
            {
                return Ok(None);
            }
            Problem::Convolution(problem) => convolution::candidate::<T>(problem, context)?,
            Problem::FilterSpectrum(problem) => {
                convolution::filter_candidate::<T>(problem, context)?
            }
            Problem::Spectra(problem) => spectra::candidate::<T>(problem, context)?,
            Problem::Channels(problem) => channels::candidate::<T>(problem, context)?,
            _ => return Ok(None),
        }))
    }

    /// Gives each item as much scratch as any kernel needs, and at least what is reserved. Then joins
    /// the kernels into clusters, which may need none.
    pub(crate) fn of<T>(start: Recipe, kernels: Vec<Kernel>, context: Context) -> Self {
        let scratch = |kernels: &[Kernel]| {
            let lines = kernels.iter().flat_map(|kernel| kernel.lines.iter());
            let pitches =
                lines.filter(|lines| lines.buffer == Buffer::Scratch(0)).map(|lines| lines.pitch);
            pitches.fold(context.reserved, i64::max)
        };
        let pitch = scratch(&kernels);
        let kernels: Vec<_> =
            kernels.into_iter().map(|kernel| kernel.with_scratch_pitch(pitch)).collect();
        let kernels = context.clustered::<T>(&kernels);
        let scratch_len = if scratch(&kernels) > 0 { pitch as usize / 2 } else { 0 };
        Self {
            start: Recipe { scratch: vec![Extent::complex(scratch_len)], ..start },
            kernels,
            last: None,
        }
    }

    /// Each becomes a launch.
    pub fn kernels(&self) -> &[Kernel] {
        &self.kernels
    }

    /// Its recipe, with one of the [`ranked`](crate::planner::ranked) schedules for each kernel.
    ///
    /// # Panics
    /// May panic if a schedule is not one for its kernel.
    pub fn recipe<T: Real>(&self, schedules: &[Schedule], limits: &Limits) -> Recipe {
        let mut recipe = self.start.clone();
        for (kernel, schedule) in self.kernels.iter().zip(schedules) {
            launch::add::<T>(&mut recipe, kernel, schedule, limits);
        }
        recipe.launches.extend(self.last.clone());
        recipe
    }
}
