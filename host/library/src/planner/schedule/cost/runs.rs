//! How well a warp's accesses fill the sectors and cache lines that they touch.

use crate::planner::kernel::{End, Ends, Orientation, Subkernel};
use crate::planner::limits::{CACHE_LINE_BYTES, WARP, element_bytes};
use crate::planner::schedule::block_schedule::ScheduledKernel;
use crate::planner::schedule::pass::{Handoff, Pass};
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
    /// Those in device memory, at one end of a kernel.
    pub fn of<T>(end: End, scheduled: &ScheduledKernel) -> Self {
        let ScheduledKernel { kernel, passes, units, threads } = *scheduled;
        let pass = *Ends::of_chain(passes)[end];
        let (access, partners) = (kernel.access[end], kernel.at_end(end).partners().is_some());
        if access.moved == 0.0 {
            return Self {
                bytes: CACHE_LINE_BYTES,
                alignment: CACHE_LINE_BYTES,
                of_columns: false,
            };
        }
        let (accesses, alignment) = match pass.orientation {
            Orientation::Flat => (pass.butterflies(), u32::MAX),
            Orientation::Columns
                if matches!(access.dense, Some((_, Orientation::Columns))) && units == 1 =>
            {
                (pass.butterflies(), u32::MAX)
            }
            _ if pass.orientation != access.orientation => (1, access.alignment),
            Orientation::Columns if partners => (access.run.min(pass.lines / 2), access.width),
            Orientation::Columns => (access.run.min(pass.lines), access.alignment),
            Orientation::Rows => (access.run.min(pass.butterflies_per_line()), access.alignment),
        };
        let width = access
            .dense
            .filter(|_| pass.orientation == Orientation::Flat)
            .map_or(access.width, |(matrices, _)| matrices.grain());
        // A run that takes several rounds is cut where each begins.
        let cuts = if accesses > threads { threads } else { 0 };
        let real_bytes = kernel.lines[end].real_bytes::<T>();
        Self {
            bytes: accesses.min(threads).min(WARP) * width * real_bytes,
            alignment: alignment.min(width << (accesses | cuts).trailing_zeros()) * real_bytes,
            of_columns: [pass.orientation, access.orientation].contains(&Orientation::Columns)
                && (kernel.at_end(end).programs().count() == 1 || pass.is_abreast),
        }
    }

    pub fn column_waste(&self) -> f64 {
        if self.of_columns { self.waste(CACHE_LINE_BYTES) } else { 0.0 }
    }

    /// The bytes that come along in pieces of `granule` bytes, for each that is wanted.
    pub fn waste(&self, granule: u32) -> f64 {
        f64::from(granule.saturating_sub(self.alignment)) / f64::from(self.bytes)
    }
}

/// The runs in which each subkernel of a cluster sends its values to the next.
pub fn sends<T>(scheduled: &ScheduledKernel) -> Vec<Runs> {
    let subkernels = scheduled.kernel.cluster.iter().flat_map(|cluster| &cluster.subkernels);
    let receivers =
        subkernels.filter_map(|subkernel| Some((subkernel, subkernel.transposition?.senders)));
    let senders = scheduled
        .passes
        .windows(2)
        .filter(|pair| matches!(pair[1].handoff, Handoff::ThroughCluster(..)));
    let runs = |(pair, (receiver, senders)): (&[Pass], (&Subkernel, Senders))| {
        let (pass, lines) = (pair[0], senders.lines.get() as u32);
        let (run, rows) = match (receiver.interleaves_units(), pass.orientation) {
            (true, Orientation::Rows) if senders.position_step == 1 => {
                (pass.butterflies_per_line(), receiver.share)
            }
            (true, Orientation::Columns) if lines > 1 && senders.line_step == 1 => {
                (lines, receiver.share)
            }
            (false, Orientation::Columns) if lines == 1 => (pass.lines, senders.units.get() as u32),
            _ => (1, 1),
        };
        let [bytes, alignment] =
            [run.min(WARP), 1 << (run | rows).trailing_zeros()].map(|n| n * element_bytes::<T>());
        Runs { bytes, alignment, of_columns: false }
    };
    senders.zip(receivers).map(runs).collect()
}
