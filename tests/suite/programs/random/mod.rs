//! Programs drawn from a seed.

mod arrays;
mod draw;
mod shrink;
mod steps;

use super::check::failure;
use super::step::Step;
use crate::support::{
    CARDS, DEVICE, Precision, assert_none_failed, in_parts, kinds, sample, setting, shard,
};
use draw::any_case;
use fastrand::Rng;
use ptxfft::planner::{self, Limits};
use ptxfft::program::{Map, Transform};
use ptxfft::{Device, Format, Program};
use rayon::prelude::*;
use shrink::shrink;
use std::collections::HashSet;
use std::mem::discriminant;

/// The seeds of each part of the default sample.
const PART: u64 = 25;
const PARTS: u64 = 6;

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
    Limits { shared_per_block: card.shared_per_block.min(cap), ..card }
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
    check_seeds(part as u64 * PART..(part as u64 + 1) * PART);
});

/// `PTXFFT_SEED` is the first seed, so a failure can be seen again with a `PTXFFT_SAMPLE` of 1.
#[test]
#[ignore = "CI runs it"]
fn further_programs() {
    let first = setting("PTXFFT_SEED").map_or(PARTS * PART, |text| text.parse().unwrap());
    check_seeds(shard((first..).take(sample().unwrap_or(600))));
}

#[test]
fn the_default_sample_has_every_operation_and_format() {
    let (mut steps, mut inputs, mut outputs) = (Vec::new(), HashSet::new(), HashSet::new());
    for case in (0..PARTS * PART).map(any_case) {
        let used = case.nodes.iter().zip(case.used()).filter(|&(_, is_used)| is_used);
        steps.extend(used.map(|(node, _)| node.step.clone()));
        inputs.extend(case.inputs().map(|input| input.storage.format));
        outputs.extend(case.outputs.iter().map(|(storage, _)| storage.format));
    }
    assert_eq!([inputs.len(), outputs.len()], [Format::ALL.len(); 2]);
    assert_eq!(steps.iter().map(discriminant).collect::<HashSet<_>>().len(), 18);
    for &map in Map::ALL {
        assert!(steps.contains(&Step::Map(map)), "{map:?}");
    }
    for kind in kinds() {
        let is_it =
            |step| matches!(step, &Step::Transform(Transform { kind: of, .. }, _) if of == kind);
        assert!(steps.iter().any(is_it), "{kind:?}");
    }
    for reduction in steps::REDUCTIONS {
        let is_it = |step| matches!(step, &Step::Reduce(of, _) if of == reduction);
        assert!(steps.iter().any(is_it), "{reduction:?}");
    }
}

#[test]
fn the_default_sample_has_every_kind_of_launch_and_cut() {
    let (mut explained, mut in_place) = (String::new(), 0);
    for seed in 0..PARTS * PART {
        let (program, _) = any_program(seed);
        in_place += usize::from(program.runs_in_place(0, 0));
        let limits = any_limits(seed);
        explained += &planner::plan::<f32>(&program.into(), &limits).unwrap().explanation.to_string();
    }
    assert!(in_place >= 10, "{in_place} run in place");
    let launches = ["rows_", "columns_", "tile_", "cluster_", "map [", "reduce ["];
    let cuts = ["other blocks", "several ways", "share its", "meets", "pads or", "another order", "when it ends"];
    for words in launches.into_iter().chain(cuts) {
        println!("{words} {}", explained.matches(words).count());
        assert!(explained.contains(words), "no launch has `{words}`");
    }
}
