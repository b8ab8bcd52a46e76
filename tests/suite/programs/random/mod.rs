//! Programs drawn from a seed.

mod arrays;
mod draw;
mod shrink;
mod steps;

use super::case::Case;
use super::check::failure;
use super::step::Step;
use crate::support::{
    CARDS, DEVICE, Precision, assert_none_failed, in_parts, kinds, sample, setting, shard, sweep,
};
pub use draw::any_case;
use fastrand::Rng;
use ptxfft::planner::{self, Limits};
use ptxfft::program::{Map, Op};
use ptxfft::{Device, Format, Program};
use rayon::prelude::*;
use shrink::shrink;
use std::collections::HashSet;
use std::mem::discriminant;

/// The seeds of each part of the default sample.
const PART: u64 = 25;
const PARTS: u64 = 6;
/// It also has these, in which a tile carries a reduction.
const RARE: [u64; 2] = [202, 274];

/// A program whose stages, if it has any, are in the precision that comes with it.
pub fn any_program(seed: u64) -> (Program, Precision) {
    let case = any_case(seed);
    (case.program(), case.precision)
}

/// Those of any card, mostly with small blocks.
fn any_limits(seed: u64) -> Limits {
    let mut random = Rng::with_seed(!seed);
    let card = if random.bool() { Limits::SM_90 } else { random.choice(CARDS).unwrap() };
    let cap = random.choice([1, 1, 2, 4, 4, 8, 16, 256, 256]).unwrap() << 10;
    Limits { shared_per_block: card.shared_per_block.min(cap), plans_small_batches: false, ..card }
}

/// The device under test, with as much of those limits as it can take on.
fn any_device(seed: u64) -> Device {
    match DEVICE.card().is_none() && DEVICE.limits().is_some() {
        true => Device::simulator(any_limits(seed)),
        false => DEVICE.with_shared_cap(any_limits(seed).shared_per_block),
    }
}

fn check_seeds(seeds: impl IntoIterator<Item = u64>) {
    let seeds: Vec<_> = seeds.into_iter().collect();
    let report = |&seed: &u64| {
        let (case, device) = (any_case(seed), any_device(seed));
        failure(&case, &device)?;
        let least = shrink(case, |smaller| failure(smaller, &device).is_some());
        let cause = failure(&least, &device).unwrap_or("it failed only once".into());
        Some(format!(
            "seed {seed}, shrunk: {cause}\non {device}, with {:?}\n{least}",
            device.limits()
        ))
    };
    assert_none_failed(seeds.par_iter().filter_map(report).collect(), seeds.len());
}

in_parts!(programs_agree_with_the_evaluator, 0..6, |part| {
    check_seeds(sweep(part as u64 * PART..(part as u64 + 1) * PART));
});

#[test]
fn rare_programs_agree_with_the_evaluator() {
    check_seeds(RARE);
}

fn default_seeds() -> impl Iterator<Item = u64> {
    (0..PARTS * PART).chain(RARE)
}

/// `PTXFFT_SEED` is the first seed, so a failure can be seen again with a `PTXFFT_SAMPLE` of 1.
#[test]
#[ignore = "CI runs it"]
fn further_programs() {
    let first = setting("PTXFFT_SEED").map_or(PARTS * PART, |text| text.parse().unwrap());
    check_seeds(shard((first..).take(sample().unwrap_or(400))));
}

#[test]
fn the_default_sample_leaves_nothing_out() {
    let cases: Vec<_> = Vec::from_iter(default_seeds()).into_par_iter().map(any_case).collect();
    assert_has_every_operation(&cases);
    assert_has_every_launch(&cases);

    let inputs = cases.iter().flat_map(Case::inputs).map(|input| input.storage.format);
    let outputs = cases.iter().flat_map(|case| &case.outputs).map(|(storage, _)| storage.format);
    assert_eq!(inputs.collect::<HashSet<_>>(), Format::ALL.into());
    assert_eq!(outputs.collect::<HashSet<_>>(), Format::ALL.into());
    let in_place = cases.iter().filter(|case| case.program().runs_in_place(0, 0)).count();
    assert!(in_place >= 10, "only {in_place} run in place");
}

fn assert_has_every_operation(cases: &[Case]) {
    let nodes = cases.iter().flat_map(|case| case.nodes.iter().zip(case.used()));
    let steps: Vec<_> = nodes.filter(|&(_, is_used)| is_used).map(|(node, _)| &node.step).collect();
    let variants: HashSet<_> = steps.iter().copied().map(discriminant).collect();
    assert_eq!(variants.len(), Step::VARIANTS);
    for &map in Map::ALL {
        assert!(steps.contains(&&Step::Map(map)), "{map:?}");
    }
    for kind in kinds() {
        let is_it = |step: &&Step| matches!(step, Step::Transform(of, _) if of.kind == kind);
        assert!(steps.iter().any(is_it), "{kind:?}");
    }
    for reduction in steps::REDUCTIONS {
        let is_it = |step: &&Step| matches!(step, Step::Reduce(of, _) if *of == reduction);
        assert!(steps.iter().any(is_it), "{reduction:?}");
    }
}

fn assert_has_every_launch(cases: &[Case]) {
    let (mut names, mut reducing) = (HashSet::new(), HashSet::new());
    for (case, seed) in cases.iter().zip(default_seeds()) {
        let program = case.program();
        let recipe = planner::plan::<f32>(&program.clone().into(), &any_limits(seed)).unwrap();
        let reduces = |&(id, _): &(usize, _)| matches!(program.nodes()[id].op, Op::Reduce(..));
        let launches = recipe.explanation.0.into_iter().filter(|it| it.nodes.iter().any(reduces));
        reducing.extend(launches.map(|launch| launch.name));
        names.extend(recipe.launches.into_iter().map(|launch| launch.name));
    }
    for kind in ["rows", "columns", "tile", "cluster", "map", "reduce"] {
        assert!(names.iter().any(|name| name.starts_with(kind)), "{kind}");
    }
    for kind in ["rows", "columns", "tile"] {
        assert!(reducing.iter().any(|name| name.starts_with(kind)), "{kind} with a reduction");
    }
}
