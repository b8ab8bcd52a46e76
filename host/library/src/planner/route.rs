//! The sweeps of a whole problem, and its recipe.

use super::relay::Setting;
use super::{Limits, Schedule, Sweep, block, channels, convolution, spectra, transform};
use crate::recipe::{Launch, Recipe};
use crate::{Algorithm, Problem, Real, Result};
use gpu_std::stage::Buffer;

/// The sweeps of a problem, in order. There is always one, if only to copy.
#[derive(Clone, Debug)]
pub struct Route {
    /// All but the launches of the sweeps, which follow the ones that it has.
    pub(super) start: Recipe,
    sweeps: Vec<Sweep>,
    pub(super) last: Option<Launch>,
}

impl Route {
    /// The route of a problem, unless its kernels are fixed ones.
    ///
    /// With `choice` 0 it is the planner's own. With a higher one, each decision takes the way that is
    /// so far down its list, or else its last.
    pub fn new<T: Real>(problem: &Problem, limits: &Limits, choice: usize) -> Result<Option<Self>> {
        limits.check()?;
        let setting = Setting { limits, choice, reserved: 0 };
        Ok(Some(match problem {
            Problem::Fft(fft) if fft.algorithm == Algorithm::Fused => {
                transform::plain::<T>(fft, setting)?
            }
            Problem::Pipeline(pipeline) => transform::with_stages::<T>(pipeline, setting)?,
            Problem::Convolution(problem) | Problem::FilterSpectrum(problem)
                if problem.is_direct() =>
            {
                return Ok(None);
            }
            Problem::Convolution(problem) => convolution::route::<T>(problem, setting)?,
            Problem::FilterSpectrum(problem) => convolution::filter_route::<T>(problem, setting)?,
            Problem::Spectra(problem) => spectra::route::<T>(problem, setting)?,
            Problem::Channels(problem) => channels::route::<T>(problem, setting)?,
            _ => return Ok(None),
        }))
    }

    /// Gives each item as much scratch as any sweep needs, and at least what is reserved. Then gathers
    /// the sweeps into clusters, which may need none.
    pub(super) fn of<T>(start: Recipe, sweeps: Vec<Sweep>, setting: Setting) -> Self {
        let scratch = |sweeps: &[Sweep]| {
            let ports = sweeps.iter().flat_map(|sweep| &sweep.ports);
            let pitches =
                ports.filter(|port| port.buffer == Buffer::Scratch).map(|port| port.pitch);
            pitches.fold(setting.reserved, i64::max)
        };
        let pitch = scratch(&sweeps);
        let sweeps: Vec<_> =
            sweeps.into_iter().map(|sweep| sweep.with_scratch_pitch(pitch)).collect();
        let sweeps = setting.gather::<T>(&sweeps);
        let scratch_len = if scratch(&sweeps) > 0 { pitch as usize / 2 } else { 0 };
        Self { start: Recipe { scratch_len, ..start }, sweeps, last: None }
    }

    /// Each becomes a launch.
    pub fn sweeps(&self) -> &[Sweep] {
        &self.sweeps
    }

    /// Its recipe, with one of the [`ranked`](super::ranked) schedules for each sweep.
    ///
    /// # Panics
    /// May panic if a schedule is not one for its sweep.
    pub fn recipe<T: Real>(&self, schedules: &[Schedule], limits: &Limits) -> Recipe {
        let mut recipe = self.start.clone();
        for (sweep, schedule) in self.sweeps.iter().zip(schedules) {
            block::add::<T>(&mut recipe, sweep, schedule, limits);
        }
        recipe.launches.extend(self.last.clone());
        recipe
    }
}
