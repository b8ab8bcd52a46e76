//! Writes the steps that reduce a block's lines.
//!
//! A thread joins the values of its butterfly, and then a line's butterflies are joined through shared
//! memory. Both go in pairs, so a sum's error grows only with the logarithm of its length. The order
//! follows from the radices alone, so a line has the same result wherever it is in a block.

use super::join::Join;
use crate::Real;
use crate::planner::emit::block::Block;
use crate::planner::emit::evaluation::{self, Value};
use crate::planner::emit::evaluator::{Evaluator, Point};
use crate::planner::emit::round::{Round, each_round};
use crate::planner::kernel::{LineReduction, Orientation};
use crate::planner::limits::element_bytes;
use crate::planner::schedule::pass::Pass;
use crate::planner::task::{Bound, Fold, Index, Variable};
use crate::recipe::Step;
use gpu_kernels::transfer::{load_shared, store_shared};

/// The most partials that a thread takes from shared memory between two barriers.
const FAN_IN: u32 = 16;

/// Where the partials lie in shared memory. A **group** is the lines that are joined.
#[derive(Clone, Copy)]
struct Groups {
    count: u32,
    /// The partials that each starts with.
    members: u32,
    /// From one group to the next, and from one member to the next.
    strides: [u32; 2],
}

/// The slots in which a thread keeps its partials.
#[derive(Clone, Copy)]
struct Slots {
    first: u32,
    per_round: u32,
    /// The first after them.
    free: u32,
}

pub fn reduce<T: Real>(block: &mut Block<T>, reduction: &LineReduction) {
    let (pass, &LineReduction { lines, spread, .. }) = (block.passes[0], reduction);
    let kinds = reduction.epilogue.terms.iter().map(|held| held.complex);
    let join = |(&reduction, complex)| Join {
        fold: Fold::new(reduction, 1).expect("it is a sum or an extreme"),
        complex,
    };
    let joins: Vec<_> = reduction.reductions.iter().zip(kinds).map(join).collect();
    let (first, per_round) = (evaluation::after_given(block, spread), joins.len() as u32);
    let free = first + per_round * pass.rounds(block.launch.threads);
    let slots = Slots { first, per_round, free };

    let steps =
        each_round(&block.rounds(), |round| of_values(block, round, reduction, &joins, slots));
    block.add(steps);

    // Results that are not spread go to a thread for each line, and there only to a group's first.
    let (takers, most) = match spread {
        0 => (block.rounds_of(Pass { length: 1, radix: 1, ..pass }), FAN_IN),
        _ => (block.rounds(), 1),
    };
    let takes = |round: &Round| {
        let bound = Bound::new(round.place().0.remainder(lines.into()), 1);
        Vec::from_iter((spread == 0 && bound.is_decided() != Some(true)).then_some(bound))
    };
    let groups = Groups::new(pass, lines);
    for (nth, &join) in (0..).zip(&joins).filter(|_| groups.members > 1) {
        let left = groups.gather(block, join, lines, slots, nth, most);
        block.add(in_rounds::<T>(&takers, free, |evaluator, round| {
            let branches = evaluator.integers.open(&takes(round));
            let group = round.place().0.quotient(lines.into());
            let total = groups.join(evaluator, join, &group, &0.into(), 1, left);
            evaluator.copy(slots.of(round, nth), total);
            evaluator.integers.close(branches);
        }));
    }

    let steps = each_round(&takers, |round| {
        let (mut evaluator, line) = (Evaluator::<T>::new(free), evaluation::line(block, round));
        let (variables, held) = (vec![(Variable::Line, line)], slots.of(round, 0));
        let branches = evaluator.integers.open(&takes(round));
        let point = Point { variables, bounds: Vec::new(), held };
        let terms = evaluator.evaluate(&reduction.epilogue, &[point]);
        for (to, from) in
            evaluation::given_slots(block, round, spread).rev().zip(terms.iter().rev())
        {
            evaluator.copy(to, from[0]);
        }
        evaluator.integers.close(branches);
        evaluation::guarded(block, round, true, evaluator.integers.steps)
    });
    block.add(steps);
}

/// Makes a partial of the elements of a round's butterfly, for each reduction.
fn of_values<T: Real>(
    block: &Block<T>,
    round: &Round,
    LineReduction { evaluation, .. }: &LineReduction,
    joins: &[Join],
    slots: Slots,
) -> Vec<Step> {
    let (line, mut evaluator) = (evaluation::line(block, round), Evaluator::<T>::new(slots.free));
    let expression = &evaluation::on_line(evaluation, &line);
    let values: Vec<_> = evaluation::values(round, &line, evaluation.subtransforms).collect();
    for (nth, join) in (0..).zip(joins) {
        let identity = join.identity(&mut evaluator);
        evaluator.copy(slots.of(round, nth), identity);
    }
    let start = std::mem::take(&mut evaluator.integers.steps);

    for range in evaluation.ranges.joined().iter() {
        // For each reduction, the slots of those values' elements.
        let elements = |evaluator: &mut Evaluator<T>, values: &[Value]| {
            let points = evaluation::points(evaluator, evaluation.axis, range, values, &(0..0));
            evaluator.evaluate(expression, &points).split_off(expression.terms.len() - joins.len())
        };
        let parts = evaluation::parts(range).len();
        for group in values.chunks(evaluation::group_size(evaluation, round)) {
            evaluator.next_slot = slots.free;
            let is_sure = |value: &&Value| value.is_in(range).is_decided() == Some(true);
            let sure: Vec<_> = group.iter().filter(is_sure).cloned().collect();
            let mut of_sure =
                if sure.is_empty() { Vec::new() } else { elements(&mut evaluator, &sure) };
            let mut leaves = vec![Vec::new(); joins.len()];
            for value in group {
                let own: Vec<Vec<_>> = match value.is_in(range).is_decided() {
                    Some(true) => {
                        of_sure.iter_mut().map(|all| all.drain(..parts).collect()).collect()
                    }
                    Some(false) => vec![Vec::new(); joins.len()],
                    None => {
                        let blank = |join: &Join| {
                            (0..parts).map(|_| join.identity(&mut evaluator)).collect()
                        };
                        let own: Vec<Vec<_>> = joins.iter().map(blank).collect();
                        let branches = evaluator.integers.open(&[value.is_in(range)]);
                        let found = elements(&mut evaluator, std::slice::from_ref(value));
                        for (&to, from) in own.iter().flatten().zip(found.concat()) {
                            evaluator.copy(to, from);
                        }
                        evaluator.integers.close(branches);
                        own
                    }
                };
                for (leaves, own) in leaves.iter_mut().zip(own) {
                    leaves.extend((0..parts).map(|part| own.get(part).copied()));
                }
            }
            for ((nth, join), leaves) in (0..).zip(joins).zip(leaves) {
                if let Some(joined) = join.tree(&mut evaluator, &leaves) {
                    let total = join.pair(&mut evaluator, slots.of(round, nth), joined);
                    evaluator.copy(slots.of(round, nth), total);
                }
            }
        }
    }
    [start, evaluation::guarded(block, round, evaluation.is_batched, evaluator.integers.steps)]
        .concat()
}

impl Slots {
    fn of(self, round: &Round, nth: u32) -> u32 {
        self.first + round.number * self.per_round + nth
    }
}

impl Groups {
    /// Neighbouring threads use different banks, whether they write a pass's partials or join them.
    fn new(pass: Pass, lines: u32) -> Self {
        let (count, members) = (pass.lines / lines, pass.butterflies_per_line() * lines);
        let strides = match pass.orientation {
            Orientation::Columns if lines == 1 => [1, count],
            _ => [members | u32::from(pass.radix > 1), 1],
        };
        Self { count, members, strides }
    }

    fn place(self, group: &Index, member: &Index) -> Index {
        group.clone() * self.strides[0].into() + member.clone() * self.strides[1].into()
    }

    /// Puts each butterfly's `nth` partial in shared memory, and joins them until at `most` so many members
    /// are left. It returns how many those are.
    fn gather<T: Real>(
        self,
        block: &mut Block<T>,
        join: Join,
        lines: u32,
        slots: Slots,
        nth: u32,
        most: u32,
    ) -> u32 {
        let last = (self.count - 1) * self.strides[0] + (self.members - 1) * self.strides[1];
        block.launch.shared_bytes =
            block.launch.shared_bytes.max((last + 1) * element_bytes::<T>());
        let store = |evaluator: &mut Evaluator<T>, place: Index, slot| {
            evaluator.integers.seek(&place, 0);
            evaluator.integers.apply(store_shared::bind::<T>(place.constant()), &[slot]);
        };

        let pass = block.passes[0];
        block.claim_shared();
        block.add(in_rounds(&block.rounds(), slots.free, |evaluator, round| {
            let (line, butterfly) = round.place();
            let (group, within) = (line.quotient(lines.into()), line.remainder(lines.into()));
            let member = match pass.orientation {
                Orientation::Columns => butterfly * lines.into() + within,
                _ => within * pass.butterflies_per_line().into() + butterfly,
            };
            store(evaluator, self.place(&group, &member), slots.of(round, nth));
        }));
        block.barrier();

        let orientation =
            if self.strides[0] == 1 { Orientation::Columns } else { Orientation::Rows };
        let mut left = self.members;
        while left > most {
            let length = left.div_ceil(FAN_IN);
            let level = Pass { orientation, length, radix: 1, lines: self.count, ..pass };
            block.add(in_rounds(&block.rounds_of(level), slots.free, |evaluator, round| {
                let (group, member) = round.place();
                let joined = self.join(evaluator, join, &group, &member, length, left);
                store(evaluator, self.place(&group, &member), joined);
            }));
            block.barrier();
            left = length;
        }
        left
    }

    /// The slot with the join of a group's members from the `first`, which are a `step` apart, up to the `end`.
    fn join<T: Real>(
        self,
        evaluator: &mut Evaluator<T>,
        join: Join,
        group: &Index,
        first: &Index,
        step: u32,
        end: u32,
    ) -> u32 {
        let load = |further: u32| {
            let member = first.clone() + i64::from(further);
            let (place, slot) = (self.place(group, &member), join.identity(evaluator));
            let exists =
                Vec::from_iter((further + step > end).then(|| Bound::new(member, end as usize)));
            evaluator.integers.seek(&place, 0);
            let load = load_shared::bind::<T>(place.constant());
            evaluator.integers.within(&exists, |steps| steps.apply(load, &[slot]));
            Some(slot)
        };
        let leaves: Vec<_> = (0..end).step_by(step as usize).map(load).collect();
        join.tree(evaluator, &leaves).expect("a group has a member")
    }
}

/// What `write` gives an evaluator in each round, whose slots are `free` from that one on.
fn in_rounds<T: Real>(
    rounds: &[Round],
    free: u32,
    write: impl Fn(&mut Evaluator<T>, &Round),
) -> Vec<Step> {
    each_round(rounds, |round| {
        let mut evaluator = Evaluator::new(free);
        write(&mut evaluator, round);
        evaluator.integers.steps
    })
}
