//! Writes the steps of Rader's algorithm: a reordering, a transform, a product, a transform, and the way back.
//!
//! A line's first element takes no part in the correlation. It waits at the end of shared memory for frequency 0,
//! through which it reaches every result, and the first result then waits in its place.

mod banks;
mod order;
mod reordering;

use super::block::Block;
use super::round::Round;
use super::transfer::{Direction, Transfer};
use crate::planner::kernel::Rader;
use crate::planner::limits::element_bytes;
use crate::planner::schedule::exchange::{Exchange, even};
use crate::recipe::Step;
use crate::{Complex, Real};
use gpu_kernels::butterfly::butterfly;
use gpu_kernels::layout::{Place, SharedLayout};
use gpu_kernels::maps::Map;
use gpu_kernels::pointwise::multiply;
use gpu_kernels::rader::{add_first_element, multiply_with_partner, seek_listed};
use gpu_kernels::roots::narrow;
use gpu_kernels::seek::{seek_butterfly, seek_shared};
use gpu_kernels::transfer::{load_shared, store_shared};
use gpu_std::stage::TableId;
use order::Order;
use reordering::{Reordering, Side};
use std::iter::once;

/// `fft` writes the next transform of the block's passes.
pub fn transform<T: Real>(block: &mut Block<T>, rader: Rader, fft: fn(&mut Block<T>)) {
    let (first, order) = (block.passes[0], Order::new(rader, block.passes));
    let aside = i64::from(block.launch.shared_bytes / element_bytes::<T>() - first.lines);

    let mut reordering = Reordering::new(block, rader, &order);
    block.claim_shared();
    at_first_element(block, |round| {
        let stand_in = (!rader.is_padded()).then(|| copy::<T>(round, first.radix, 0));
        once(round.call(store_shared::bind::<T>(aside))).chain(stand_in).collect()
    });
    reordering.store(block, Side::Natural);
    reordering.load(block, Side::Powers);

    fft(block);
    let spare = block.passes[0].radix;
    block.each_round(|round| vec![copy::<T>(round, 0, spare)]);
    product(block, rader, &order);
    let add = add_first_element::bind::<T>(rader.each() as usize, aside);
    at_first_element(block, |round| vec![round.call_on_each([0, spare], add.clone())]);
    fft(block);

    if block.passes[0].orientation != first.orientation {
        reordering = Reordering::new(block, rader, &order);
    }
    block.claim_shared();
    reordering.store(block, Side::Powers);
    reordering.load(block, Side::Natural);
    at_first_element(block, |round| {
        let last = (!rader.is_padded()).then(|| copy::<T>(round, 0, first.radix));
        last.into_iter().chain([round.call(load_shared::bind::<T>(aside))]).collect()
    });
}

/// A butterfly of `a·b` values by Good and Thomas's algorithm, in place. It leaves frequency k in value `k·(a + b)`.
pub fn compound_butterfly<T: Real>(round: &Round, [a, b]: [u32; 2]) -> Vec<Step> {
    let along = |radix: u32, other: u32| {
        (0..other).map(move |line| {
            let values = (0..radix).map(|r| (r * other + line * radix) % (a * b));
            round.call_on_each(values, butterfly::bind::<T>(radix as usize))
        })
    };
    along(a, b).chain(along(b, a)).collect()
}

/// Multiplies the spectrum by the filter.
fn product<T: Real>(block: &mut Block<T>, rader: Rader, order: &Order) {
    let filter: Vec<Complex<T>> = order.filter().into_iter().map(narrow).collect();
    let filter = block.recipe.add_entries(&filter);
    if rader.is_real {
        return product_with_partners(block, order, filter);
    }
    block.each_round(|round| {
        let seek = round.call(seek_butterfly::bind(round.mapping));
        let apart = round.pass.butterflies_per_line();
        [vec![seek], round.each_value(apart, |step| multiply::bind::<T>(filter, step))].concat()
    });
}

/// The same for a real line, whose values also need their partners. A table has the places of those for a
/// butterfly's first two values, and the others go on backwards from the second.
fn product_with_partners<T: Real>(block: &mut Block<T>, order: &Order, filter: TableId) {
    let (pass, threads) = (block.passes[0], block.launch.threads);
    let view = Exchange::post_processing::<T>(pass, pass.length, block.budget).store;
    let (apart, row) = (pass.butterflies_per_line(), pass.butterflies());
    let place = |at: u32| {
        let Place { line, butterfly } = pass.mapping(0).place(at % row);
        let butterfly = order.partner(butterfly + at / row * apart);
        view.layout.index(Place { line, butterfly })
    };
    let partners = block.recipe.add_entries(&Vec::from_iter((0..2 * row).map(place)));

    block.claim_shared();
    block.add(Transfer::plain::<T>(Direction::Store, view, &block.rounds()));
    block.barrier();
    block.each_round(|round| {
        let mut steps = vec![round.call(seek_butterfly::bind(round.mapping))];
        for r in 0..pass.radix {
            let listed = i64::from(r * row + round.number * threads);
            steps.extend((r < 2).then(|| round.call(seek_listed::bind(partners, listed))));
            let step = -i64::from(r.saturating_sub(1) * view.step);
            let [own, other] = [0, pass.length].map(|start| i64::from(start + r * apart));
            steps
                .push(round.call_on(r, multiply_with_partner::bind::<T>(step, filter, own, other)));
        }
        steps
    });
}

/// Steps for the thread that has a line's first value, with the line's number in the block as the cursor's index.
fn at_first_element<T: Real>(block: &mut Block<T>, steps_of: impl Fn(&Round) -> Vec<Step>) {
    let layout = SharedLayout { lines: even(1), butterflies: even(0) };
    block.each_round(|round| {
        let seek = round.call(seek_shared::bind(round.mapping, layout));
        round.at_first_butterfly([vec![seek], steps_of(round)].concat())
    });
}

fn copy<T: Real>(round: &Round, from: u32, to: u32) -> Step {
    round.call_on_each([to, from], Map::Copy.stage::<T>(&[true]))
}
