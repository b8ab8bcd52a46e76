//! Programs of nearly the most nodes, in the shapes that could make a planner's work explode.

use super::case::Case;
use super::check::{assert_right, program};
use crate::support::{DEVICE, Precision, limits};
use ptxfft::program::*;
use ptxfft::recipe::Step;
use ptxfft::{Complex, Plan, fuser, planner};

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

/// The launches, the steps and the scratch of a plan. The CPU has passes, and no steps.
fn sizes(program: Program) -> [usize; 3] {
    fn count(steps: &[Step]) -> usize {
        let inner = |step: &Step| match step {
            Step::If { steps, .. } | Step::Repeat { steps, .. } => count(steps),
            _ => 0,
        };
        steps.len() + steps.iter().map(inner).sum::<usize>()
    }
    if DEVICE.limits().is_none() {
        let plan = Plan::<f32>::new(&DEVICE, program).unwrap();
        return [plan.explain().0.len(), 0, plan.scratch_bytes(1)];
    }
    let recipe = planner::plan::<f32>(&program.into(), &limits()).unwrap();
    let steps = recipe.launches.iter().map(|launch| count(&launch.steps)).sum();
    [recipe.launches.len(), steps, recipe.scratch.iter().map(|array| array.span).sum()]
}

/// Makes a test of each link, with the length of a chain that is planned and of one that is also run.
macro_rules! chains {
    ($($name:ident($planned:expr, $run:literal): $link:expr;)*) => {$(
        #[test]
        fn $name() {
            let [small, large] = [$planned / 4, $planned].map(|links| sizes(chain($link, links)));
            let is_linear = large.iter().zip(small).all(|(&large, small)| large <= 5 * small);
            assert!(is_linear, "four times the nodes make {large:?} of {small:?}");
            assert_right(&Case::of(&chain($link, $run), Precision::F32, 2), &DEVICE);
        }
    )*};
}

/// The most links of so many nodes each.
const fn most(nodes: usize) -> usize {
    (MOST_NODES - 1) / nodes
}

chains! {
    a_long_chain_of_maps(most(1), 1301): |_, x, _, _| x.conj();
    repeated_squaring(most(1), 5): |_, x, _, _| x * x;
    each_value_used_twice(most(3), 40): |_, x, _, _| x.conj() + -x;
    each_value_used_in_two_places(most(3), 30): |_, x, _, _| x.roll(0, 1) + x.flip(1);
    one_value_used_everywhere(most(1), 500): |_, x, first, _| x + first;
    permutes_alone(most(1), 1301): |_, x, _, _| x.permute([1, 0]);
    permutes_and_reshapes(most(2), 20): |_, x, _, _| x.permute([1, 0]).reshape(SHAPE);
    rolls_and_shears(most(2), 20): |_, x, _, n| x.roll(1, 3).shear(n % 2, 1 - n % 2, 1);
    nested_pads(most(2), 60): |_, x, _, n| x.pad(1, 2, 1).slice(1, 1 + 2 * (n % 2)..11 + 2 * (n % 2));
    many_inputs(most(2), 300): |p, x, _, _| x + p.input::<C>(SHAPE);
    many_scalars(most(3), 300): |p, x, _, _| x + p.scalar();
    many_constants(most(3), 300): |p, x, _, n| x + p.constant([10], &[n as f32; 10]);
    many_outputs(1000, 10): |p, x, _, _| (p.output::<C>(x), -x).1;
    sums_used_further(400, 4): |_, x, _, n| x - x.mean([n % 2]);
    a_thousand_transforms(1000, 10): |_, x, _, n| if n % 2 == 0 { fft(x) } else { ifft(-x) };
    a_thousand_transforms_that_meet(1000, 10): |_, x, first, n| x + fft(first.roll(1, n as isize));
    maps_after_a_transform(most(1), 1301): |_, x, _, n| if n == 0 { fft2(x) } else { x.conj() };
    views_after_a_transform(most(2), 20): |_, x, _, n| {
        if n == 0 { fft2(x) } else { x.permute([1, 0]).reshape(SHAPE) }
    };
}

#[test]
fn no_kernel_has_more_parameters_than_a_driver_takes() {
    fn total<'p>(count: usize, term: impl Fn() -> Value<'p>) -> Value<'p> {
        (1..count).fold(term(), |sum, _| sum + term())
    }
    for count in [29, 59, 90] {
        let reductions = program(|p| {
            (0..6).for_each(|_| p.output::<f32>(total(count, || p.input::<f32>([2])).sum([0])));
        });
        let transforms = program(|p| {
            let factor = || total(count, || p.complex_scalar());
            let product = (0..4).fold(p.input::<C>([2]), |x, _| fft(x * factor()));
            p.output::<C>(product.mul_add(factor(), factor()));
        });
        for program in [reductions, transforms] {
            let recipe = planner::plan::<f32>(&program.into(), &limits()).unwrap();
            let kernels = fuser::fuse(&recipe).unwrap().kernels;
            assert!(kernels.iter().all(|kernel| kernel.parameters.len() <= 512), "{count} terms");
        }
    }
}
