//! Runs a case whose lines do not lie end to end, beside cuFFT with the same strides.

use super::planning;
use super::session::Session;
use super::transform::{SMALL_BATCH_POINTS, sampled};
use crate::cases::{Case, Spacing};
use crate::check::Reference;
use crate::data::noise::Noise;
use crate::peers::cufft::{self, Job, Setting};
use crate::report::{CufftRun, Row};
use crate::timing::contender::{Contender, race};
use anyhow::{Context, Result};
use bytemuck::cast_slice;
use ptxfft::{Complex, Direction, Real};

/// A case's lines as cuFFT takes them, and the spacing of its two sides.
fn job(case: &Case, lines: usize) -> Result<(Job, [Spacing; 2])> {
    Job::of(case, lines)
        .and_then(|job| job.spacing.map(|sides| (job, sides)))
        .context("it has no view")
}

pub fn measure<T: Real>(
    session: &Session,
    case: &Case,
    noise: &mut Noise<T>,
    row: &mut Row,
) -> Result<()> {
    let (device, length, timed) = (session.device, case.points(), session.device.card().is_some());
    let lines =
        if timed { row.batch } else { (SMALL_BATCH_POINTS / length).clamp(2, row.batch.max(2)) };
    let ((job, [from, to]), stream) = (job(case, lines)?, &device.stream()?);
    let plan = planning::timed::<T>(session, job.as_one_item().into(), row)?;
    let [read, written] = [plan.input().pitch, plan.output().pitch];
    let sample = |values: &[Complex<T>], Spacing { stride, distance }| -> Vec<T> {
        let places = sampled(lines, length).into_iter().flatten();
        let places =
            places.flat_map(|line| (0..length).map(move |at| line * distance + at * stride));
        places.flat_map(|place| [values[place].re, values[place].im]).collect()
    };
    let given = sample(cast_slice(noise.numbers(2 * read)?), from);
    let reference = Reference::new(case, Direction::Forward, &given)?;

    let input = noise.buffer::<Complex<T>>(read)?;
    let mut ours = Contender::<Complex<T>>::of(device, stream, &plan, &input)?;
    if timed {
        let mut peers = Setting::ALL.map(|setting| {
            let peer = cufft::Plan::new(device, stream, &job, setting).and_then(|plan| {
                let Some(plan) = plan else { return Ok(None) };
                let mut input = noise.buffer::<Complex<T>>(read)?;
                let enqueue = move |output: &mut _| plan.enqueue_in_context(&mut input, output);
                Contender::<Complex<T>>::in_context(device, written, enqueue).map(Some)
            });
            peer.inspect_err(|error| setting.leave_out(case, error)).ok().flatten()
        });
        let source = noise.buffer::<Complex<T>>(written)?;
        let mut copy = Contender::new(device, written, |target| Ok(stream.copy(&source, target)?))?;
        let [default, patient] = &mut peers;
        race(stream, &mut [&mut copy, &mut ours, default, patient])?;
        (row.copy_ms, row.time_ms) = (copy.ms(), ours.ms());
        for (setting, peer) in Setting::ALL.into_iter().zip(peers) {
            let Some((ms, peer)) = peer.and_then(|peer| Some((peer.ms()?, peer))) else { continue };
            let error = reference.distance(&sample(&peer.output.to_vec()?, to), 1.0);
            let run = CufftRun { setting, ms, latency: None, error };
            row.add_cufft(run).unwrap_or_else(|error| setting.leave_out(case, &error));
        }
    }
    row.error = Some(reference.error(&sample(&ours.output.to_vec()?, to)));
    Ok(())
}
