//! How well a warp's accesses fill the sectors and cache lines that they touch.

use crate::planner::cluster::Member;
use crate::planner::element_bytes;
use crate::planner::limits::{CACHE_LINE_BYTES, WARP};
use crate::planner::pass::{Arrival, Course, Pass};
use crate::planner::schedule::Itinerary;
use gpu_kernels::cluster::Senders;

/// The runs of neighbouring bytes in which a warp reads or writes.
pub struct Runs {
    bytes: u32,
    /// Each starts at a multiple of this.
    alignment: u32,
    /// Whether what lies between the runs is another block's.
    of_columns: bool,
}

impl Runs {
    /// Those in device memory, at one end of a sweep.
    pub fn of<T>(pass: Pass, end: usize, itinerary: &Itinerary) -> Self {
        let Itinerary { sweep, units, threads, .. } = *itinerary;
        let (access, twins) = (sweep.access[end], sweep.at_end(end).twins().is_some());
        let (accesses, alignment) = match pass.course {
            Course::Flat => (pass.butterflies(), u32::MAX),
            Course::Down if matches!(access.dense, Some((_, Course::Down))) && units == 1 => {
                (pass.butterflies(), u32::MAX)
            }
            _ if pass.course != access.course => (1, access.alignment),
            Course::Down if twins => (access.run.min(pass.lines / 2), access.width),
            Course::Down => (access.run.min(pass.lines), access.alignment),
            Course::Along => (access.run.min(pass.butterflies_per_line()), access.alignment),
        };
        let width = access
            .dense
            .filter(|_| pass.course == Course::Flat)
            .map_or(access.width, |(image, _)| image.grain());
        // A run that takes several rounds is cut where each begins.
        let cuts = if accesses > threads { threads } else { 0 };
        let real_bytes = sweep.ports[end].real_bytes::<T>();
        Self {
            bytes: accesses.min(threads).min(WARP) * width * real_bytes,
            alignment: alignment.min(width << (accesses | cuts).trailing_zeros()) * real_bytes,
            of_columns: [pass.course, access.course].contains(&Course::Down)
                && sweep.at_end(end).legs().count() == 1,
        }
    }

    pub fn column_waste(&self) -> f64 {
        if self.of_columns { self.waste(CACHE_LINE_BYTES) } else { 0.0 }
    }

    /// The bytes that come along in units of `unit` bytes, for each that is wanted.
    pub fn waste(&self, unit: u32) -> f64 {
        f64::from(unit.saturating_sub(self.alignment)) / f64::from(self.bytes)
    }
}

/// The runs in which each member of a cluster sends its values to the next.
pub fn sends<T>(itinerary: &Itinerary) -> Vec<Runs> {
    let members = itinerary.sweep.cluster.iter().flat_map(|cluster| &cluster.members);
    let receivers = members.filter_map(|member| Some((member, member.link?.senders)));
    let senders =
        itinerary.passes.windows(2).filter(|pair| matches!(pair[1].arrival, Arrival::Sent(..)));
    let runs = |(pair, (receiver, senders)): (&[Pass], (&Member, Senders))| {
        let (pass, lines) = (pair[0], senders.lines.get() as u32);
        let (run, rows) = match (receiver.interleaves_units(), pass.course) {
            (true, Course::Along) if senders.position_step == 1 => {
                (pass.butterflies_per_line(), receiver.share)
            }
            (true, Course::Down) if lines > 1 && senders.line_step == 1 => (lines, receiver.share),
            (false, Course::Down) if lines == 1 => (pass.lines, senders.units.get() as u32),
            _ => (1, 1),
        };
        let [bytes, alignment] =
            [run.min(WARP), 1 << (run | rows).trailing_zeros()].map(|n| n * element_bytes::<T>());
        Runs { bytes, alignment, of_columns: false }
    };
    senders.zip(receivers).map(runs).collect()
}

/// The further cache lines that a warp touches for each that it needs of a filter's spectrum.
pub fn scattered_spectrum<T>(itinerary: &Itinerary) -> f64 {
    let turn = itinerary.passes.windows(2).find(|pair| pair[1].arrival == Arrival::Held);
    let Some(&[pass, _]) = turn else { return 0.0 };
    let Some(course) = itinerary.sweep.spectrum_course() else { return 0.0 };
    let run = if pass.course == Course::Down { pass.lines } else { pass.butterflies_per_line() };
    let neighbours = if course == pass.course { run.min(WARP) } else { WARP.div_ceil(run) };
    (f64::from(CACHE_LINE_BYTES) / f64::from(neighbours * element_bytes::<T>()) - 1.0).max(0.0)
}
