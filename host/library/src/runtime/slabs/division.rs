//! Chooses the axes of each trip.
//!
//! The host's copies set the pace, so it takes the division with the fewest trips and the longest runs. The choice
//! follows the size of the card, and what is free on it matters only if a slab does not fit that. So results repeat.

use super::job::Job;
use super::trips::{Division, Trips};
use crate::{Device, Error, Kind, Program, Result};
use std::iter::once;

/// What an error calls the memory of a slab.
const SLAB: &str = "the smallest slab of this transform, which has whole lines or, unless it is a cosine or sine \
    transform, a factor of their length (the device `cpu` takes any size)";
/// A slab grows to no more than such a part of the card, so that two fit half of it with their scratch.
const CARD_OVER_SLAB: usize = 16;
/// Nor to more than such a part of the item, since the first and the last slab have the bus alone.
const ITEM_OVER_SLAB: usize = 16;
/// A slab of more than such a part of the card may have it alone, and then goes one way at a time.
const CARD_OVER_PAIRED: usize = 8;
/// The least `Trip::cost` of two trips. A split takes memory in place, so it counts so much more and must save that.
const TWO_TRIPS: f64 = 4.0;

/// The trips of a job, each with what `plan` makes of its program. That must refuse a slab for which there is no room.
pub fn plan<P>(
    job: &Job,
    device: &Device,
    in_place: bool,
    plan: impl Fn(Program) -> Result<P>,
) -> Result<(Trips, Vec<P>)> {
    let (mut capacity, mut refused) = (device.capacity(), None);
    loop {
        let trips = match cheapest(job, capacity, in_place) {
            Ok(trips) => trips,
            Err(needed) => {
                let (needed, free) = refused.unwrap_or((needed, device.check_room(SLAB, 0)?));
                return Err(Error::OutOfDeviceMemory { what: SLAB, needed, free });
            }
        };
        match trips.trips.iter().map(|trip| plan(trip.program()?)).collect() {
            Err(Error::OutOfDeviceMemory { needed, free, .. }) => {
                refused = Some((needed, free));
                capacity /= 2;
            }
            plans => return Ok((trips, plans?)),
        }
    }
}

/// For a card of so many bytes. If no division fits it, the error is what the smallest needs.
fn cheapest(job: &Job, capacity: usize, in_place: bool) -> Result<Trips, usize> {
    let item = job.output.count() * job.output.extent.element_bytes(job.precision);
    let (mut best, mut smallest) = (None::<(f64, Trips)>, usize::MAX);
    for division in divisions(job) {
        let mut cost = if division.split.is_some() { TWO_TRIPS } else { 0.0 };
        // Splits come last.
        if cost > 0.0 && best.as_ref().is_some_and(|(least, _)| *least <= cost + TWO_TRIPS) {
            break;
        }
        let mut trips = Trips::new(job, &division, in_place);
        let bytes = trips.trips.iter().map(|trip| trip.bytes()).fold(0, usize::max);
        smallest = smallest.min(bytes);
        if bytes > capacity {
            continue;
        }
        for trip in &mut trips.trips {
            trip.widen((capacity / CARD_OVER_SLAB).min(item / ITEM_OVER_SLAB));
            let ways = if trip.bytes() > capacity / CARD_OVER_PAIRED { 2.0 } else { 1.0 };
            cost += trip.cost() * (ways + 1.0 / trip.slabs() as f64);
        }
        if best.as_ref().is_none_or(|(least, _)| cost < *least) {
            best = Some((cost, trips));
        }
    }
    best.map(|(_, trips)| trips).ok_or(smallest)
}

/// Those in which one trip has axes that are neighbours in the output, and the other trip has the rest.
fn divisions(job: &Job) -> Vec<Division> {
    let (halved, real_side) = (job.transform.halved_axis(), job.transform.gives_reals());
    let mut axes = job.transform.axes.clone();
    axes.sort_by_key(|&axis| job.output.strides[axis].unsigned_abs());
    let is_fourier = matches!(job.transform.kind, Kind::Complex | Kind::Real);
    let splits = axes.iter().filter(|_| is_fourier).flat_map(|&axis| {
        let length = job.signal[axis];
        let factors = (2..=length.isqrt()).filter(move |&a| length.is_multiple_of(a));
        factors.flat_map(move |a| [[a, length / a], [length / a, a]]).map(move |it| (axis, it))
    });

    let mut all = vec![Division { axes: [axes.clone(), vec![]], split: None }];
    for split in once(None).chain(splits.map(Some)) {
        let whole: Vec<_> =
            axes.iter().copied().filter(|&axis| split.is_none_or(|it| it.0 != axis)).collect();
        let spans =
            (0..whole.len()).flat_map(|start| (start..whole.len()).map(move |it| start..it + 1));
        for span in spans.chain(whole.is_empty().then_some(0..0)) {
            let mut rest = whole.clone();
            let some: Vec<_> = rest.drain(span).collect();
            for axes in [[some.clone(), rest.clone()], [rest, some]] {
                let of_reals = &axes[usize::from(real_side)];
                let suits_reals = halved.is_none_or(|halved| match split {
                    Some((axis, _)) if axis == halved => of_reals.is_empty(),
                    _ => of_reals.contains(&halved),
                });
                if suits_reals && (split.is_some() || axes.iter().all(|it| !it.is_empty())) {
                    all.push(Division { axes, split });
                }
            }
        }
    }
    all
}
