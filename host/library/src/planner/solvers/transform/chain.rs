//! Reduces a chain of transforms to one list of subproblems, each along one axis.
//!
//! Each transform takes its axes in the opposite order to the last, so that two meet along the same axis and
//! the values stay in registers. Between kernels they lie in the target if it can hold them, and else in scratch.

use super::axes::{self, Window};
use super::boundary::{self, Side};
use super::row_column::{self, Arrays};
use super::spread::Spreading;
use super::subproblem::{Boundary, Rider, Subproblem};
use super::{hermitian, real, round_trip, stack};
use crate::planner::kernel::{Ends, Kernel, Lines, StridedView};
use crate::planner::solvers::context::Context;
use crate::planner::task::{Chain, Expression, FusedReduce, Link, Source};
use crate::{Kind, Real};
use gpu_std::stage::Buffer;

/// The scratch arrays that a chain may use, from the context's first: for complex values, for real ones,
/// and for the four-step algorithm.
pub const SCRATCH_ARRAYS: usize = 3;

/// What rides on a chain's first kernel, and on its last.
pub type Riders<'a> = Ends<Option<&'a Rider>>;

/// The cheapest kernels, before any are joined into clusters.
pub fn solve<T: Real>(context: Context, chain: &Chain) -> Vec<Kernel> {
    let of = |chain: &Chain| candidates::<T>(context, chain, Ends::both(None)).into_iter();
    let halved = hermitian::halved(chain).into_iter().flat_map(|halved| of(&halved));
    let halved = halved.map(|kernels| (hermitian::mirroring(chain, &kernels), kernels));
    let all = of(chain).map(|kernels| (0.0, kernels)).chain(halved).collect();
    context
        .choose_by(
            all,
            |(_, kernels)| kernels,
            |(further, kernels)| context.cost::<T>(kernels) + further,
        )
        .1
}

/// The same, if the first and the last of them can take these riders.
pub fn with_riders<T: Real>(
    context: Context,
    chain: &Chain,
    riders: Riders,
) -> Option<Vec<Kernel>> {
    let mut candidates = candidates::<T>(context, chain, riders);
    // Only a whole result can be spread.
    candidates
        .retain(|kernels| kernels.iter().flat_map(Kernel::spreads).all(|it| it.rest.is_none()));
    (!candidates.is_empty()).then(|| context.choose::<T>(candidates))
}

/// The subproblem of a chain that is one transform along one axis, and where its lines lie.
pub fn lone_subproblem<T>(context: Context, chain: &Chain) -> Option<(Subproblem, Ends<Lines>)> {
    let (Source::Buffer(buffer), [link]) = (chain.target.source, &chain.links[..]) else {
        return None;
    };
    let like = StridedView::of(&chain.target, &link.shape, buffer).strides;
    let axes = Some(axes::changed(link, &like)).filter(|axes| axes.len() == 1)?;
    let (mut all, views) = subproblems::<T>(context, chain, Ends::both(None), axes, &like, buffer)?;
    let (subproblem, views) = (all.pop()?, Ends::new(&views.source, &views.target));
    let order = subproblem.line_order(views, None);
    Some((subproblem, views.map(|view| order.lines_in(view))))
}

/// The part of the first transform's operand that may not be zero.
pub fn given(chain: &Chain) -> Window {
    boundary::window(&chain.shape, &chain.links[0].transform.axes, chain.prologue.support())
}

/// The part of the last transform's result that is stored.
pub fn wanted(chain: &Chain) -> Window {
    let last = Ends::of_chain(&chain.links).target;
    boundary::window(&last.shape, &last.transform.axes, &chain.target.bounds)
}

fn candidates<T: Real>(context: Context, chain: &Chain, riders: Riders) -> Vec<Vec<Kernel>> {
    let Source::Buffer(buffer) = chain.target.source else { unreachable!("no table is written") };
    let Ends { source: first, target: last } = Ends::of_chain(&chain.links);
    // Only the spectrum of an inverse real transform is larger than its result.
    let guide = chain.prologue.main_read(&chain.shape).filter(|_| first.transform.gives_reals());
    let like = match guide {
        Some((_, read)) => StridedView::of(read, &chain.shape, buffer).strides,
        None => StridedView::of(&chain.target, &last.shape, buffer).strides,
    };

    let nearest_first = axes::changed(first, &like);
    let (mut orders, mut fastest_axes) = (vec![nearest_first.clone()], vec![None]);
    let mut is_second_a_fallback = false;
    if first.transform.gives_reals() {
        orders[0].reverse();
        // Rows of n/2 + 1 values straddle sectors, so it may pay to store the first axis as rows.
        let first_axis = axes::with_halved_in_place(&first.transform, orders[0].clone())[0];
        fastest_axes.extend((nearest_first.len() > 1).then_some(Some(first_axis)));
    } else if chain.links.len() == 1
        && first.transform.halved_axis() == nearest_first.last().copied()
    {
        // It starts down the columns, and so can end with rows.
        orders[0].reverse();
    } else if first.transform.kind != Kind::Real && nearest_first.len() > 1 {
        // A tile that goes down its columns first loads whole rows. In a longer chain either may be better.
        let mut columns_first = nearest_first;
        columns_first.swap(0, 1);
        orders.insert(usize::from(chain.links.len() > 1), columns_first);
        // Otherwise the second is there only in case the first starts or ends along an axis that is not reduced.
        is_second_a_fallback = chain.links.len() == 1;
    }

    if let Some((_, read)) = chain.prologue.main_read(&chain.shape) {
        let source = StridedView::of(read, &chain.shape, buffer).strides;
        orders.iter_mut().for_each(|order| axes::start_with_turn(order, Ends::new(&source, &like)));
    }

    let mut candidates = Vec::new();
    for order in orders {
        let is_first = candidates.is_empty();
        let found = (is_first || !is_second_a_fallback)
            .then(|| subproblems::<T>(context, chain, riders, order, &like, buffer));
        let Some((subproblems, views)) = found.flatten() else { continue };
        let runs = runs(&subproblems, context.capacity::<T>());
        for &fastest in &fastest_axes {
            let between =
                |complex| between(context, chain, &runs, &views.target, complex, &like, fastest);
            let arrays = Arrays {
                ends: &views,
                complex: between(true),
                real: between(false),
                target_is_free: chain.target_is_free,
            };
            let kernels = row_column::solve::<T>(context, &runs, &arrays);
            let stacks = (is_first && fastest.is_none())
                .then(|| stack::kernels::<T>(&runs, &views, &kernels, context.capacity::<T>()));
            // Without a tile, the second order would only go down the columns twice.
            if is_first || kernels[0].programs().count() > 1 {
                candidates.push(kernels);
            }
            candidates.extend(stacks.into_iter().flatten().map(|kernel| vec![kernel]));
        }
    }
    candidates
}

/// Those of all links, if the first takes its axes in this order, and the arrays at both ends. There are
/// none if those at the ends cannot take the riders.
fn subproblems<T>(
    context: Context,
    chain: &Chain,
    riders: Riders,
    mut order: Vec<usize>,
    like: &[i64],
    buffer: Buffer,
) -> Option<(Vec<Subproblem>, Ends<StridedView>)> {
    let whole = |shape: &[usize]| -> Window { shape.iter().map(|&length| 0..length).collect() };
    let wanted = wanted(chain);

    let (mut all, mut operand) = (Vec::<Subproblem>::new(), given(chain));
    for (number, link @ Link { transform, shape, .. }) in chain.links.iter().enumerate() {
        if number > 0 {
            let mut axes = axes::changed(link, like);
            axes.sort_by_key(|axis| {
                order.iter().rev().position(|known| known == axis).unwrap_or(usize::MAX)
            });
            order = axes;
        }
        order = axes::with_halved_in_place(transform, order);
        let result = if number + 1 == chain.links.len() { wanted.clone() } else { whole(shape) };
        let mut own = axes::subproblems(link, &order, Ends::new(&operand, &result));
        own.iter_mut().for_each(|subproblem| subproblem.portion = 2 * number + 1);
        if let Some(before) = all.last_mut() {
            // It goes where each element has a slot of its own.
            let expression = chain.links[number - 1].epilogue.clone();
            let complex = before.epilogue.complex && expression.result().complex;
            own[0].prologue.complex = complex;
            let side =
                if before.epilogue.complex { &mut before.epilogue } else { &mut own[0].prologue };
            *side = Boundary::of(expression, complex);
        }
        all.extend(own);
        operand = result;
    }

    let source = open(&mut all[0], chain, riders.source, buffer)?;
    let closing = all.last_mut().expect("a link has an axis");
    let target = close(closing, chain, riders.target, buffer, context.capacity::<T>())?;
    Some((all, Ends { source, target }))
}

/// Gives the first subproblem its prologue, and returns what it loads, unless it cannot take the rider.
fn open(
    opening: &mut Subproblem,
    chain: &Chain,
    rider: Option<&Rider>,
    buffer: Buffer,
) -> Option<StridedView> {
    let Subproblem { counts, axis, prologue, load, .. } = opening;
    let side = Side { counts, axis: *axis, complex: prologue.complex };
    let source;
    let Some(Rider::Spread(spreading, partials)) = rider else {
        let within = chain.prologue.substitute(&boundary::within(&given(chain)));
        (source, *prologue) = boundary::source(&within, side, buffer);
        return Some(source);
    };
    // Some cosine and sine transforms load an element twice.
    let loads_each_once = load.reals() == counts[*axis] as i64 * (1 + i64::from(side.complex));
    (source, *prologue) = boundary::source(&spreading.user, side, buffer);
    let loaded = spreading.user.main_read(counts).filter(|_| !source.is_computed);
    let mut spreading = Spreading::clone(spreading);
    let FusedReduce { axes, expression, .. } = &mut spreading.reduce;
    *expression = expression.holding(|read| loaded.is_some_and(|(_, loaded)| loaded == read));
    let suits = loads_each_once && axes.contains(axis);
    prologue.rider = Some(Rider::Spread(spreading.into(), *partials));
    suits.then_some(source)
}

/// Gives the last subproblem its epilogue, and returns what it stores, unless it cannot take the rider.
fn close(
    closing: &mut Subproblem,
    chain: &Chain,
    rider: Option<&Rider>,
    buffer: Buffer,
    capacity: u32,
) -> Option<StridedView> {
    let (last, wanted) = (Ends::of_chain(&chain.links).target, wanted(chain));
    let (within, mut counts) = (boundary::within(&wanted), closing.counts_after());
    let (axis, complex) = (closing.axis, closing.epilogue.complex);
    // A real element has only half of a slot.
    let stays_in_slots = |expression: &Expression| complex || !expression.result().complex;
    let (epilogue, write) = match rider {
        None => (last.epilogue.substitute(&within), chain.target.substitute(&within)),
        Some(Rider::Reduce(reduce, _)) => {
            let view = StridedView::of(&chain.target.substitute(&within), &counts, buffer);
            let complex = complex && chain.target.complex;
            closing.epilogue = Boundary { complex, rider: rider.cloned(), ..Boundary::default() };
            return reduce
                .axes
                .contains(&axis)
                .then_some(StridedView { is_computed: true, ..view });
        }
        Some(Rider::Spread(spreading, _)) => {
            let suits = spreading.reduce.axes.contains(&axis)
                && spreading.before.iter().chain([&spreading.user]).all(stays_in_slots);
            suits.then(|| spreading.user.before_write())?
        }
        Some(Rider::Fold(folding)) => {
            counts[folding.axis] /= folding.step;
            let is_one_kernel =
                row_column::programs(&real::halved(closing), capacity).next().is_some();
            let suits = is_one_kernel && stays_in_slots(&folding.before);
            suits.then(|| folding.after.before_write())?
        }
    };
    let (target, epilogue) =
        boundary::target(epilogue, &write, Side { counts: &counts, axis, complex });
    closing.epilogue = Boundary { rider: rider.cloned(), ..epilogue };
    Some(target)
}

/// The subproblems, with those together that can share a program.
fn runs(subproblems: &[Subproblem], capacity: u32) -> Vec<&[Subproblem]> {
    let (mut runs, mut first) = (Vec::new(), 0);
    for end in 1..=subproblems.len() {
        let run = &subproblems[first..end];
        if !subproblems.get(end).is_some_and(|next| round_trip::can_join(run, next, capacity)) {
            runs.push(run);
            first = end;
        }
    }
    runs
}

/// The array for the complex values between runs, or for the real ones. It has room for all of them.
fn between(
    context: Context,
    chain: &Chain,
    runs: &[&[Subproblem]],
    target: &StridedView,
    complex: bool,
    like: &[i64],
    fastest: Option<usize>,
) -> Option<StridedView> {
    let starts =
        runs[1..].iter().map(|run| &run[0]).filter(|first| first.prologue.complex == complex);
    let larger = |most: Vec<usize>, counts: Vec<usize>| {
        most.into_iter().zip(counts).map(|(a, b)| a.max(b)).collect()
    };
    let counts: Vec<_> = starts.map(|first| first.counts.clone()).reduce(larger)?;
    let last = runs[runs.len() - 1].last().expect("a run has a subproblem");
    let target_holds_them = chain.target_is_free
        && last.epilogue.is_plain(target)
        && last.epilogue.complex == complex
        && counts.iter().zip(last.counts_after()).all(|(&needed, room)| needed <= room);
    let scratch = Buffer::Scratch(context.scratch + usize::from(!complex));
    Some(if target_holds_them {
        target.clone()
    } else {
        StridedView::dense(scratch, &counts, complex, like, fastest)
    })
}
