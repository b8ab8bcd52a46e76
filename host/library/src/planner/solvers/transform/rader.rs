//! Rader's algorithm reduces a prime length p above 31 to two transforms of p − 1, or of half that for a real line.
//!
//! It is a candidate beside Bluestein's algorithm where p − 1 has radices and the line fits a block. It then needs no
//! padding, but two more trips through shared memory. A real line of any other prime length is padded to about p,
//! where Bluestein's algorithm takes 3p/2.
//!
//! The numbers from 1 to p − 1 are the powers of a generator g, modulo p. In that order, a transform is a cyclic
//! correlation: `X[g^m] = x[0] + Σ x[g^j]·w^(g^(j+m))`. The same holds for Hartley's transform, which takes real
//! values to real ones and is its own inverse. Sums and differences lead from it to a real spectrum, and back.

use super::bluestein::cheapest_first;
use super::real::{ONLY_REAL, weigh_self_conjugate};
use super::subproblem::{Core, Subproblem};
use crate::Real;
use crate::planner::kernel::{BlockProgram, Ends, Kernel, Lines, Op, Rader};
use crate::planner::schedule::radices::has_radices;
use crate::planner::schedule::search::spilled_registers;
use crate::planner::solvers::context::Context;
use gpu_kernels::layout::Subtransforms;
use gpu_kernels::rader::{from_hartley, to_hartley};

/// How many padded lengths are costed.
const PADDINGS: usize = 2;
/// A line that nearly fills a block may spill at every pass, which costs more than the model knows. Where a thread
/// lacks so many registers, `ptxas` 13.0 mostly spills four times the line or more.
const HEAVY_SPILL: u32 = 32;

/// The candidates for a subproblem that is not halved, if it has such a length and no reduction rides on it.
pub fn kernels<T: Real>(
    subproblem: &Subproblem,
    Ends { source, target }: &Ends<Lines>,
    context: Context,
) -> Vec<Kernel> {
    let (prime, is_real) = (subproblem.length, subproblem.core != Core::Complex);
    let is_prime = (2..=prime.isqrt()).all(|factor| !prime.is_multiple_of(factor));
    if !is_prime || has_radices(prime as usize) || subproblem.has_rider() {
        return Vec::new();
    }
    let (values, capacity) = ((prime - 1) / (1 + u32::from(is_real)), context.capacity::<T>());
    let keeps_its_values = |kernel: &Kernel| {
        2 * kernel.room() <= capacity
            || spilled_registers::<T>(kernel, context.limits) < HEAVY_SPILL
    };
    let lengths = match has_radices(values as usize) {
        true => vec![values],
        false if is_real => cheapest_first(2 * values - 1, capacity),
        false => Vec::new(),
    };
    (lengths.into_iter().take(PADDINGS))
        .map(|length| program::<T>(subproblem, Rader { prime, is_real, length }))
        .filter(|program| program.room() <= capacity)
        .map(|program| Kernel::of_lines(source.clone(), program, target.clone()))
        .filter(keeps_its_values)
        .collect()
}

fn program<T: Real>(subproblem: &Subproblem, rader: Rader) -> BlockProgram {
    let Subproblem { core, load, store, .. } = subproblem;
    let (n, whole, transform) = (rader.prime.into(), Subtransforms::single(), Op::Rader(rader));
    let map = |stage| Op::Map { stage, subtransforms: whole, positions: 0..rader.values() + 1 };
    let (load, ops, store) = match core {
        Core::FromReals => (
            load.mirrored(n),
            vec![transform, map(from_hartley::bind::<T>())],
            weigh_self_conjugate(store, n, ONLY_REAL),
        ),
        Core::ToReals => {
            (load.clone(), vec![map(to_hartley::bind::<T>()), transform], store.mirrored(n))
        }
        _ => (load.clone(), vec![transform], store.clone()),
    };
    let subproblem = Subproblem { load, store, ..subproblem.clone() };
    subproblem.close(subproblem.open(rader.length, whole).then(ops), whole)
}
