//! One way in which a block can carry out a sweep.

use super::Sweep;
use super::access::Access;
use super::exchange::Image;
use super::leg::{Leg, Op};
use super::pass::{Arrival, Course, Pass};

/// The radices of a sweep, and the size of its blocks.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Schedule {
    /// The radices of each leg's passes. A leg that goes back takes the first one's backwards.
    pub radices: Vec<Vec<u32>>,
    /// Whether the data is loaded in its order in memory, at the cost of one more exchange.
    pub flat_load: bool,
    /// Whether the data is stored in its order in memory, at the cost of one more exchange.
    pub flat_store: bool,
    /// The lines, or the tiles, that a block takes.
    pub units: u32,
    /// The threads of a block.
    pub threads: u32,
}

/// A schedule, spelled out as passes.
#[derive(Clone, Copy)]
pub struct Itinerary<'a> {
    pub sweep: &'a Sweep,
    pub passes: &'a [Pass],
    pub units: u32,
    pub threads: u32,
}

impl Schedule {
    pub(super) fn passes(&self, sweep: &Sweep) -> Vec<Pass> {
        let back = || self.radices[0].iter().rev().copied().collect();
        let radices = &mut self.radices.iter().cloned().chain(std::iter::once_with(back));
        let Some(cluster) = &sweep.cluster else {
            return self.passes_of(sweep, self.units, radices);
        };
        let mut passes = Vec::new();
        for member in &cluster.members {
            let first = passes.len();
            passes.extend(self.passes_of(&member.sweep, member.share, radices));
            if let Some((image, course)) = member.link.map(|link| member.image(link)) {
                passes[first].arrival = Arrival::Sent(image, course);
            }
        }
        passes
    }

    /// For so many units of a sweep that is no cluster.
    fn passes_of(
        &self,
        sweep: &Sweep,
        units: u32,
        radices: &mut impl Iterator<Item = Vec<u32>>,
    ) -> Vec<Pass> {
        let [load, store] = sweep.access;
        let dense = |access: Access| {
            let (image, course) = access.dense.expect("only dense data is moved flat");
            (Image { tiles: units, ..image }, course)
        };
        let (mut passes, mut arrival) = (Vec::with_capacity(8), Arrival::Held);
        if self.flat_load {
            let (image, course) = dense(load);
            passes.push(Pass::flat(image, arrival));
            arrival = Arrival::Staged(image, [Course::Flat, course]);
        }
        let (legs, mut lie) = (sweep.legs().count(), load.course);
        for (number, (leg, lines)) in sweep.legs().enumerate() {
            let course = if number > 0 && number + 1 == legs { store.course } else { lie };
            let radices = radices.next().expect("each leg has radices");
            let first = passes.len();
            add_leg(&mut passes, leg, radices, course, units * lines);
            passes[first].arrival = arrival;
            // A leg leaves its lines as it found them, and the next takes them crosswise.
            if let Some((_, next)) = sweep.legs().nth(number + 1) {
                let (crosswise, [height, width]) = match lie {
                    Course::Down => (Course::Along, [next, lines]),
                    _ => (Course::Down, [lines, next]),
                };
                let image = Image { tiles: units, height, width, parts: leg.store.parts() as u32 };
                (arrival, lie) = (Arrival::Staged(image, [lie, crosswise]), crosswise);
            }
        }
        // A line that is loaded on one course and stored on the other turns in its last exchange.
        let last = passes.len() - 1;
        if passes[last].arrival == Arrival::Reordered || last == 0 {
            passes[last].course = store.course;
        }
        if self.flat_store {
            let (image, course) = dense(store);
            passes.push(Pass::flat(image, Arrival::Staged(image, [course, Course::Flat])));
        }
        passes
    }
}

/// A leg that filters has one pass, which only holds its values.
fn add_leg(passes: &mut Vec<Pass>, leg: &Leg, mut radices: Vec<u32>, course: Course, lines: u32) {
    let mut mirror = None;
    if leg.taps.is_some() {
        passes.extend(Pass::of_transform(course, radices.iter().copied(), lines));
    }
    for op in &leg.ops {
        match *op {
            Op::Fft => {
                let first = passes.len();
                passes.extend(Pass::of_transform(course, radices.iter().copied(), lines));
                passes[first].mirror = mirror.take();
                radices.reverse();
            }
            Op::Untangle { length, first: true, .. } => mirror = Some(length),
            Op::Untangle { length, .. } => {
                passes.last_mut().expect("it follows a transform").mirror = Some(length)
            }
            _ => {}
        }
    }
}

impl<'a> Itinerary<'a> {
    pub fn new(sweep: &'a Sweep, schedule: &Schedule, passes: &'a [Pass]) -> Self {
        Self { sweep, passes, units: schedule.units, threads: schedule.threads }
    }

    /// The most values that a thread holds at once.
    pub fn values_per_thread(&self) -> u32 {
        self.passes.iter().map(|pass| pass.rounds(self.threads) * pass.radix).max().unwrap_or(1)
    }

    /// The most values that the block holds at once.
    pub fn elements(&self) -> u32 {
        self.units * self.sweep.room()
    }

    /// The trips through shared memory.
    pub fn exchanges(&self) -> u32 {
        let trips = |pass: &Pass| {
            u32::from(pass.arrival != Arrival::Held) + u32::from(pass.mirror.is_some())
        };
        self.passes.iter().map(trips).sum()
    }
}
