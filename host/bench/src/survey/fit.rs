//! Fits the constants of the cost model to the timings, by changing one at a time while that lowers a loss.

use super::regret::{Case, Score};
use ptxfft::planner::survey::{Constants, FITTED};
use rayon::prelude::*;

/// The share by which costs must differ for a choice between them to be firm.
const DOUBT: f64 = 0.006;
/// The loss is the time that choices lose, and this much of the error of the predictions.
const ERROR_WEIGHT: f64 = 0.5;
/// Every plan has schedules, and only some have another choice.
const SCHEDULE_WEIGHT: f64 = 2.0;
/// It also has this much of the squared logarithm of each constant's change. So one that the timings say little
/// about stays as it is.
const INERTIA: f64 = 0.0005;
/// The factors by which a constant is changed, in turn.
const STEPS: [f64; 4] = [1.5, 1.2, 1.07, 1.02];

pub fn score<'a>(
    cases: impl IntoIterator<Item = &'a Case>,
    constants: &Constants,
    doubt: f64,
) -> Score {
    let mut score = Score::default();
    cases.into_iter().for_each(|case| case.score(constants, doubt, &mut score));
    score
}

/// From those that the planner has now.
pub fn fitted(cases: &[&Case]) -> Constants {
    let loss = |constants: &Constants| {
        let Score { error, schedules, interleavings, candidates } =
            score(cases.iter().copied(), constants, DOUBT);
        let (mut new, mut old) = (constants.clone(), FITTED);
        let changes =
            new.each().into_iter().zip(old.each()).map(|(new, old)| (*new.1 / *old.1).ln());
        SCHEDULE_WEIGHT * schedules.get()
            + interleavings.get()
            + candidates.get()
            + ERROR_WEIGHT * error.get()
            + INERTIA * changes.map(|change| change * change).sum::<f64>()
    };
    let mut best = (loss(&FITTED), FITTED);
    for step in STEPS {
        let mut before = f64::INFINITY;
        while best.0 < before {
            before = best.0;
            for number in 0..best.1.each().len() {
                let changed = |factor: f64| {
                    let mut constants = best.1.clone();
                    *constants.each()[number].1 *= factor;
                    (loss(&constants), constants)
                };
                let tried: Vec<_> = [step, 1.0 / step].into_par_iter().map(changed).collect();
                best =
                    tried.into_iter().fold(best, |best, it| if it.0 < best.0 { it } else { best });
            }
        }
    }
    best.1
}

/// The text of `fitted.rs`, with three digits of each.
pub fn source(mut constants: Constants) -> String {
    let field = |(name, value): (&str, &mut f64)| {
        let digits = (2 - value.log10().floor() as i32).max(1) as usize;
        format!("    {name}: {value:.digits$},\n")
    };
    let fields: String = constants.each().into_iter().map(field).collect();
    format!(
        "//! `cargo run -p host --example fit` rewrites this file, from the timings in `host/bench/timings`.\n\n\
         use super::constants::Constants;\n\n\
         /// Those that the planner uses.\n\
         #[allow(clippy::approx_constant)]\n\
         pub const FITTED: Constants = Constants {{\n{fields}}};\n"
    )
}
