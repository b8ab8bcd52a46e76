//! Where the data waits between two trips.
//!
//! It lies in the output where it can, each element in a place that the slab which reads it will overwrite. A real
//! transform's spectrum is a little larger than that, and the rest goes to a spare array.

use super::job::Job;
use super::port::{Axis, Port};
use super::trip::Step;
use crate::Kind;
use std::ops::Range;

pub struct Between {
    /// The first trip's last step, and its targets.
    pub written: (Option<Step>, Vec<Port>),
    /// The second trip's first step, and its sources.
    pub read: (Option<Step>, Vec<Port>),
    pub spare_bytes: usize,
}

impl Between {
    /// For data of this shape, on its way to the second trip's targets. The first trip may write those if `is_free`.
    pub fn new(job: &Job, shape: Vec<usize>, targets: &[Port], is_free: bool) -> Self {
        let complex = matches!(job.transform.kind, Kind::Complex | Kind::Real);
        let (output, gives_reals) = (&targets[0], job.transform.gives_reals());
        let port = Port { shape, complex, format: job.precision, views: output.views.clone() };
        let suits = output.format == job.precision && output.complex == (complex && !gives_reals);
        match (targets, job.transform.halved_axis()) {
            _ if !(is_free && suits) => {
                let (view, spare_bytes) = port.spare(whole(&port), 0);
                Self { spare_bytes, ..Self::plain(vec![Port { views: vec![view], ..port }]) }
            }
            ([_, mirrored], Some(axis)) => Self::in_halves(port, mirrored, axis),
            (_, Some(axis)) if gives_reals => Self::in_reals(port, axis),
            _ => Self::plain(vec![port]),
        }
    }

    fn plain(ports: Vec<Port>) -> Self {
        Self { written: (None, ports.clone()), read: (None, ports), spare_bytes: 0 }
    }

    /// Two real values along the halved axis make room for each bin but the last.
    fn in_reals(mut port: Port, axis: usize) -> Self {
        let (mut last, bins) = (whole(&port), port.shape[axis]);
        last[axis] = bins - 1..bins;
        let Axis { stride, step, .. } = port.views[0].axes[axis];
        port.views[0].axes[axis] = Axis { stride: 2 * stride, held: 0..bins - 1, step: 2 * step };
        // Unless the two are neighbours, the real and the imaginary parts are an array each.
        let is_one = stride == port.format.bytes() as isize;
        let mut parts = vec![Port { complex: is_one, ..port }; if is_one { 1 } else { 2 }];
        let mut spare_bytes = 0;
        for (number, part) in parts.iter_mut().enumerate() {
            part.views[0].origin += number as isize * stride;
            spare_bytes = part.spill(last.clone(), spare_bytes);
        }
        let steps = (!is_one).then_some((Step::Separate, Step::Combine)).unzip();
        Self { written: (steps.0, parts.clone()), read: (steps.1, parts), spare_bytes }
    }

    /// The lines along the last axis are folded, as their transforms will be. Those that are their own mirror images
    /// have no place for their second halves.
    fn in_halves(port: Port, mirrored: &Port, axis: usize) -> Self {
        let (last, shape) = (port.shape.len() - 1, port.shape.clone());
        let length = shape[last];
        let mut halves = [port, mirrored.clone()];
        for (half, count) in halves.iter_mut().zip([length.div_ceil(2), length / 2]) {
            half.shape[last] = length.div_ceil(2);
            half.views[0].axes[last].held = 0..count;
        }
        let (paired, mut spare_bytes) = (mirrored.views[0].axes[axis].held.clone(), 0);
        for unpaired in [0..paired.start, paired.end..shape[axis]] {
            let mut held = whole(&halves[1]);
            (held[axis], held[last]) = (unpaired, 0..length / 2);
            spare_bytes = halves[1].spill(held, spare_bytes);
        }
        let [first, second] = halves.clone().map(|half| Port { shape: shape.clone(), ..half });
        Self {
            written: (Some(Step::Mirror), vec![first, second.flipped(last)]),
            read: (Some(Step::Unfold(length)), halves.into()),
            spare_bytes,
        }
    }
}

fn whole(port: &Port) -> Vec<Range<usize>> {
    port.shape.iter().map(|&length| 0..length).collect()
}
