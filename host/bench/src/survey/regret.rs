//! How well some constants choose among the launches that were timed.

use super::problem;
use super::stopwatch::item_bytes;
use super::timings::{Card, Timing, kernels_text, parse_schedule};
use anyhow::{Context, Result};
use ptxfft::planner::survey::{Constants, LARGE_BATCHES_ONLY, Sample, Subject};
use ptxfft::planner::{self, Limits};
use ptxfft::{Format, Real};
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::ops::Range;

/// How far down the planner's list a candidate is looked for.
const CANDIDATES: usize = 24;
/// An error below this is noise.
const NOISE: f64 = 0.02;

/// The timings of one case on one card.
pub struct Case {
    candidates: Vec<Candidate>,
    /// Those of its timings whose candidate the planner no longer offers.
    pub lost: usize,
}

#[derive(Default)]
struct Candidate {
    /// It is empty for a kernel that was not timed.
    kernels: Vec<Vec<Launch>>,
    /// The kernels that were timed in one launch, and those launches.
    interleaved: (Range<usize>, Vec<Launch>),
}

struct Launch {
    sample: Sample,
    /// Its bytes over those of the case's input and output.
    share: f64,
    copies: f64,
}

/// Each is a logarithm of a ratio of times, summed over so many of its kind.
#[derive(Clone, Copy, Debug, Default)]
pub struct Score {
    /// Of the predictions.
    pub error: Mean,
    /// That by which the chosen schedule of a kernel is slower than the best.
    pub schedules: Mean,
    /// The same for the schedules and the slack of an interleaving.
    pub interleavings: Mean,
    /// The same for a case's candidates, apart and interleaved, with their chosen schedules.
    pub candidates: Mean,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Mean {
    sum: f64,
    count: f64,
}

impl Mean {
    pub fn get(self) -> f64 {
        self.sum / self.count.max(1.0)
    }

    fn add(&mut self, logarithm: f64) {
        (self.sum, self.count) = (self.sum + logarithm, self.count + 1.0);
    }
}

impl Case {
    /// In the order of their names.
    pub fn all(card: &Card) -> Result<Vec<Self>> {
        let mut cases = BTreeMap::<_, Vec<_>>::new();
        card.timings.iter().for_each(|timing| cases.entry(&timing.case).or_default().push(timing));
        let case = |(name, timings): (&String, Vec<_>)| match problem::named(name)?.1 {
            Format::F32 => Self::new::<f32>(name, &timings, &card.limits),
            _ => Self::new::<f64>(name, &timings, &card.limits),
        };
        cases.into_par_iter().map(case).collect()
    }

    fn new<T: Real>(name: &str, timings: &[&Timing], limits: &Limits) -> Result<Self> {
        let ((problem, precision), mut offered) = (problem::named(name)?, BTreeMap::new());
        for limits in [*limits, Limits { blocks_per_cluster: 1, ..*limits }] {
            for choice in 0..CANDIDATES {
                let found =
                    planner::candidate::<T>(&problem, &limits, choice)?.context("no candidate")?;
                offered.entry(kernels_text(&found)).or_insert(found);
            }
        }
        let [input, output] = problem.layouts()?.map(|layout| layout.extent);
        let bytes = item_bytes::<T>([input, output]).iter().sum::<usize>() as f64;
        let (mut candidates, mut lost) = (BTreeMap::<_, Candidate>::new(), 0);
        for &&Timing { ref kernels, launch, ref schedules, slack, copies, .. } in timings {
            let Some(candidate) = offered.get(kernels) else {
                lost += 1;
                continue;
            };
            let schedules: Option<Vec<_>> = schedules.split('+').map(parse_schedule).collect();
            let schedules =
                schedules.with_context(|| format!("{name} has a malformed schedule"))?;
            let (subject, own) =
                (Subject { candidate, precision, limits }, candidates.entry(kernels).or_default());
            own.kernels.resize_with(candidate.kernels().len(), Vec::new);
            let (sample, list) = match slack {
                None => (Some(subject.sample(launch, &schedules[0])), &mut own.kernels[launch]),
                Some(slack) => {
                    own.interleaved.0 = launch..launch + schedules.len();
                    (subject.interleaved_sample(launch, &schedules, slack), &mut own.interleaved.1)
                }
            };
            let Some(sample) = sample else {
                lost += 1;
                continue;
            };
            list.push(Launch { share: sample.bytes / bytes, sample, copies });
        }
        Ok(Self { candidates: candidates.into_values().collect(), lost })
    }

    /// Adds to a score. Launches whose costs differ by about the `doubt` are chosen about as often, which lets a small
    /// change of the constants change the score.
    pub fn score(&self, constants: &Constants, doubt: f64, score: &mut Score) {
        let mut totals = Vec::new();
        for Candidate { kernels, interleaved: (run, interleaved) } in &self.candidates {
            let mut choose = |launches: &[Launch], regret: &mut Mean| {
                let costs = Vec::from_iter(
                    launches
                        .iter()
                        .map(|it| it.sample.costs(constants).map(|cost| cost * it.share)),
                );
                for (launch, [time, _]) in launches.iter().zip(&costs) {
                    score.error.add((time / launch.copies).ln().hypot(NOISE) - NOISE);
                }
                let options = launches.iter().zip(&costs).map(|(it, [_, rank])| (*rank, it.copies));
                let copies = expected(&Vec::from_iter(options), doubt, regret)?;
                Some((costs.iter().map(|it| it[0]).fold(f64::INFINITY, f64::min), copies))
            };
            let together = choose(interleaved, &mut score.interleavings)
                .map(|(cost, copies)| (LARGE_BATCHES_ONLY * cost, copies));
            let apart = Vec::from_iter(kernels.iter().map(|it| choose(it, &mut score.schedules)));
            let with_run = [&apart[..run.start], &[together], &apart[run.end..]].concat();
            let total = |launches: Vec<Option<(f64, f64)>>| {
                launches
                    .into_iter()
                    .try_fold((0.0, 0.0), |sum, it| Some((sum.0 + it?.0, sum.1 + it?.1)))
            };
            totals.extend([apart, with_run].into_iter().filter_map(total));
        }
        expected(&totals, doubt, &mut score.candidates);
    }
}

/// The time that a choice by cost takes, among costs and their times. What it loses to the best is added to `regret`.
fn expected(options: &[(f64, f64)], doubt: f64, regret: &mut Mean) -> Option<f64> {
    let cheapest = options.iter().map(|it| it.0).reduce(f64::min)?;
    let weight = |cost: f64| ((1.0 - cost / cheapest) / doubt).exp();
    let weights: f64 = options.iter().map(|it| weight(it.0)).sum();
    let time = options.iter().map(|it| weight(it.0) * it.1).sum::<f64>() / weights;
    if options.len() > 1 {
        regret.add((time / options.iter().map(|it| it.1).fold(f64::INFINITY, f64::min)).ln());
    }
    Some(time)
}
