//! One round trip of an item: the shape of its slabs, their program, and their arrays.

use super::arrays::Arrays;
use super::port::Port;
use super::real_bins::RealBins;
use super::twiddles::Twiddles;
use crate::program::{Builder, Transform, Value};
use crate::runtime::staging::PIECE_BYTES;
use crate::runtime::transfer::{Gather, Scatter, Scattered};
use crate::{Format, Program, Result};

/// A slab grows until its runs of neighbouring bytes on the host are so long, which is 8 small pages.
const LONG_RUN: usize = 32 << 10;
/// Finding a run in the host's memory takes about as long as copying so many bytes.
const RUN_DELAY: f64 = 1024.0;

#[derive(Debug)]
pub struct Trip {
    sources: Vec<Port>,
    steps: Vec<Step>,
    targets: Vec<Port>,
    /// A slab's length along each axis that is cut, and nothing along those that are transformed.
    widths: Vec<Option<usize>>,
}

/// What the program does next. It starts with a value for each source, and ends with one for each target.
#[derive(Clone, Debug)]
pub enum Step {
    /// With the length of the signal along its last axis.
    Transform(Transform, usize),
    Twiddle(Twiddles),
    KeepReal(RealBins),
    Conjugate,
    Scale(f64),
    /// Makes a value two: so many elements from the start of its last axis, and the conjugates of as many from its end.
    Fold(usize),
    /// The reverse, to a last axis of this length. Where the two overlap, one must be zero.
    Unfold(usize),
    /// Makes a value two: itself, and its conjugate.
    Mirror,
    /// Makes a value its real and its imaginary part.
    Separate,
    /// The reverse.
    Combine,
}

impl Trip {
    /// With the smallest slabs.
    pub fn new(sources: Vec<Port>, steps: Vec<Step>, targets: Vec<Port>) -> Self {
        let mut widths = vec![Some(1); sources[0].shape.len()];
        for step in &steps {
            if let Step::Transform(transform, _) = step {
                transform.axes.iter().for_each(|&axis| widths[axis] = None);
            }
        }
        Self { sources, steps, targets, widths }
    }

    /// Widens its slabs until they are worth their calls and have long runs, or would exceed so many bytes.
    pub fn widen(&mut self, most_bytes: usize) {
        let mut widest = self.sources[0].shape.clone();
        if let (Some(_), Some(columns)) = (self.twiddles(), widest.last_mut()) {
            *columns = Twiddles::widest(*columns);
        }
        while self.bytes() <= most_bytes / 2 {
            let can_grow = |&axis: &usize| self.widths[axis].is_some_and(|it| it < widest[axis]);
            let next =
                |port: &Port| Some((self.run(port), port.order().into_iter().find(can_grow)?));
            let wanted = |&(run, _): &(usize, _)| run < LONG_RUN || self.bytes() < PIECE_BYTES;
            let Some((_, axis)) = self.ports().filter_map(next).min().filter(wanted) else { break };
            self.widths[axis] = self.widths[axis].map(|width| widest[axis].min(2 * width));
        }
        // The last slab along an axis is padded, so they are made as equal as they can be.
        for (width, length) in self.widths.iter_mut().zip(&self.sources[0].shape) {
            *width = width.map(|width| length.div_ceil(length.div_ceil(width)));
        }
    }

    /// Those of the larger side of a slab.
    pub fn bytes(&self) -> usize {
        let bytes = |port| self.shape(port).iter().product::<usize>() * port.element_bytes();
        let [sources, targets] = [&self.sources, &self.targets].map(|side| side.iter().map(bytes));
        sources.sum::<usize>().max(targets.sum())
    }

    /// The host's time to gather and scatter, over that of one plain copy.
    pub fn cost(&self) -> f64 {
        let sides = [&self.sources[0], &self.targets[0]];
        sides.into_iter().map(|port| 1.0 + RUN_DELAY / self.run(port) as f64).sum()
    }

    /// The number of its slabs.
    pub fn slabs(&self) -> usize {
        self.cuts().map(|(_, _, count)| count).product()
    }

    /// That of a slab.
    pub fn program(&self) -> Result<Program> {
        let p = Builder::new();
        let on_card = |port: &Port| port.on_card(&self.shape(port));
        let mut values: Vec<_> =
            self.sources.iter().map(|port| p.input_from(on_card(port))).collect();
        for step in &self.steps {
            values = step.apply(&p, &values);
        }
        self.targets.iter().zip(values).for_each(|(port, value)| p.output_to(on_card(port), value));
        p.build()
    }

    /// The arrays of a slab's program.
    ///
    /// # Safety
    /// Until they are dropped, nothing uses the host's arrays but other slabs of this trip. If the input lies in the
    /// output, the trip was made for that. All of a slab's inputs are read before its outputs are written.
    #[allow(unsafe_code)]
    pub unsafe fn slab<'a>(
        &self,
        mut number: usize,
        arrays: &'a Arrays<'a>,
        precision: Format,
    ) -> Scattered<'a> {
        let mut start = vec![0; self.widths.len()];
        for (axis, width, count) in self.cuts() {
            (start[axis], number) = (number % count * width, number / count);
        }
        // SAFETY: the slabs of a trip write different elements, and none reads what another writes.
        let slab = |port: &Port| Box::new(unsafe { port.slab(arrays, &start, &self.shape(port)) });
        let mut inputs: Vec<_> =
            self.sources.iter().map(|port| slab(port) as Box<dyn Gather>).collect();
        for step in &self.steps {
            if let Step::KeepReal(bins) = step {
                inputs.push(Box::new(bins.of_slab(
                    &start,
                    &self.shape(&self.sources[0]),
                    precision,
                )));
            }
        }
        if let Some((twiddles, bins)) = self.twiddles() {
            inputs.push(Box::new(twiddles.of_slab(&start, &self.shape(bins), precision)));
        }
        let outputs = self.targets.iter().map(|port| slab(port) as Box<dyn Scatter>).collect();
        Scattered { inputs, outputs }
    }

    /// Its twiddles, and a port of the shape that they apply to. That side is complex even if the other is real.
    fn twiddles(&self) -> Option<(Twiddles, &Port)> {
        self.steps.iter().enumerate().find_map(|(at, step)| {
            let is_last = !self.steps[at..].iter().any(|it| matches!(it, Step::Transform(..)));
            let side = if is_last { &self.targets } else { &self.sources };
            if let Step::Twiddle(twiddles) = *step { Some((twiddles, &side[0])) } else { None }
        })
    }

    fn ports(&self) -> impl Iterator<Item = &Port> {
        self.sources.iter().chain(&self.targets)
    }

    /// Each axis that is cut, with the width and the number of the slabs along it. Slabs with neighbouring numbers are
    /// neighbours in the first target.
    fn cuts(&self) -> impl Iterator<Item = (usize, usize, usize)> {
        self.targets[0].order().into_iter().filter_map(|axis| {
            let width = self.widths[axis]?;
            Some((axis, width, self.sources[0].shape[axis].div_ceil(width)))
        })
    }

    /// That of a slab.
    fn shape(&self, port: &Port) -> Vec<usize> {
        self.widths.iter().zip(&port.shape).map(|(width, &whole)| width.unwrap_or(whole)).collect()
    }

    /// How many bytes of a slab lie together on the host, if the port has no gaps.
    fn run(&self, port: &Port) -> usize {
        let (shape, mut bytes) = (self.shape(port), port.element_bytes());
        for axis in port.order() {
            bytes *= shape[axis];
            if shape[axis] < port.shape[axis] {
                break;
            }
        }
        bytes
    }
}

impl Step {
    fn apply<'p>(&self, p: &'p Builder, values: &[Value<'p>]) -> Vec<Value<'p>> {
        let each = |map: &dyn Fn(Value<'p>) -> Value<'p>| values.iter().copied().map(map).collect();
        let (x, last) = (values[0], values[0].shape().len().saturating_sub(1));
        match *self {
            Self::Transform(ref it, length) => each(&|x| x.transform_to(it.clone(), length)),
            Self::Twiddle(twiddles) => each(&|x| twiddles.apply(p, x)),
            Self::KeepReal(bins) => vec![bins.apply(p, x)],
            Self::Conjugate => each(&Value::conj),
            Self::Scale(factor) => each(&|x| x.scale(factor)),
            Self::Fold(half) => vec![x.resize(last, half), x.flip(last).resize(last, half).conj()],
            Self::Unfold(length) => {
                vec![x.resize(last, length) + values[1].conj().resize(last, length).flip(last)]
            }
            Self::Mirror => vec![x, x.conj()],
            Self::Separate => vec![x.re(), x.im()],
            Self::Combine => vec![x.with_im(values[1])],
        }
    }
}
