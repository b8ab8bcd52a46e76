//! Programs of nearly the most nodes, in the shapes that could make a planner's work explode.

use super::check::program;
use crate::support::{DEVICE, limits};
use ptxfft::program::*;
use ptxfft::recipe::Step;
use ptxfft::{Complex, Plan, planner};

type C = Complex<f32>;

/// A value from the one before, the first of all, and its own number.
type Link = for<'p> fn(&'p Builder, Value<'p>, Value<'p>, usize) -> Value<'p>;

const SHAPE: [usize; 2] = [6, 10];

fn chain(link: Link, links: usize) -> Program {
    program(|p| {
        let first = p.input::<C>(SHAPE);
        p.output::<C>((0..links).fold(first, |last, number| link(p, last, first, number)));
    })
}

fn count(steps: &[Step]) -> usize {
    let inner = |step: &Step| match step {
        Step::If { steps, .. } | Step::Repeat { steps, .. } => count(steps),
        _ => 0,
    };
    steps.len() + steps.iter().map(inner).sum::<usize>()
}

/// With four times the nodes, a recipe may have five times the launches, the steps and the scratch.
fn check_growth(link: Link, most_links: usize) {
    let nodes_of_a_link = chain(link, 12).nodes().len().div_ceil(12);
    let links = most_links.min((MOST_NODES - 1) / nodes_of_a_link);
    let [small, large] = [links / 4, links].map(|links| {
        let began = std::time::Instant::now();
        let recipe = planner::plan::<f32>(&chain(link, links).into(), &limits()).unwrap();
        let steps = recipe.launches.iter().map(|launch| count(&launch.steps)).sum();
        let sizes =
            [recipe.launches.len(), steps, recipe.scratch.iter().map(|array| array.span).sum()];
        eprintln!(
            "TIMED {:?} {links} {sizes:?} {:?}",
            std::thread::current().name(),
            began.elapsed()
        );
        sizes
    });
    assert!(
        large.iter().zip(small).all(|(&large, small)| large <= 5 * small),
        "{small:?} and {large:?}"
    );
    let began = std::time::Instant::now();
    let plan = Plan::<f32>::new(
        &DEVICE.limits().map_or(DEVICE.clone(), ptxfft::Device::simulator),
        chain(link, links),
    )
    .unwrap();
    eprintln!("TIMED plan {:?}", began.elapsed());
    let _ = plan;
}

macro_rules! chains {
    ($($name:ident: $link:expr;)*) => {$(
        #[test]
        fn $name() {
            check_growth($link, MOST_NODES);
        }
    )*};
}

chains! {
    a_long_chain_of_maps: |_, x, _, _| x.conj();
    repeated_squaring: |_, x, _, _| x * x;
    each_value_used_twice: |_, x, _, _| x.conj() + -x;
    each_value_used_in_two_places: |_, x, _, _| x.roll(0, 1) + x.flip(1);
    one_value_used_everywhere: |_, x, first, _| x + first;
    permutes_and_reshapes: |_, x, _, _| x.permute([1, 0]).reshape(SHAPE);
    permutes_alone: |_, x, _, _| x.permute([1, 0]);
    rolls_and_shears: |_, x, _, number| x.roll(1, 3).shear(number % 2, 1 - number % 2, 1);
    nested_pads: |_, x, _, _| x.pad(1, 2, 0).slice(1, 1..11);
    sums_used_further: |_, x, _, number| x - x.mean([number % 2]);
    many_inputs: |p, x, _, _| x + p.input::<C>(SHAPE);
    many_scalars: |p, x, _, _| x + p.scalar();
    many_constants: |p, x, _, number| x + p.constant([10], &[number as f32; 10]);
    many_outputs: |p, x, _, _| (p.output::<C>(x), -x).1;
}

#[test]
fn a_thousand_transforms() {
    check_growth(
        |_, x, first, number| first * if number % 2 == 0 { fft2(x) } else { ifft2(x) },
        1000,
    );
}

#[test]
fn a_thousand_transforms_that_meet() {
    check_growth(|_, x, first, number| x + fft(first.roll(1, number as isize)), 1000);
}

#[test]
fn maps_and_views_after_a_transform() {
    check_growth(
        |_, x, _, number| if number == 0 { fft2(x) } else { -x.permute([1, 0]).reshape(SHAPE) },
        MOST_NODES,
    );
}
