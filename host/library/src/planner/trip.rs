//! A forward transform, a change to its spectrum, and the way back.
//!
//! The last axis forward is the first back, so one leg takes both and the change between them. With
//! its radices reversed, the inverse starts from the forward transform's registers.

use super::Sweep;
use super::array::Array;
use super::factors::fewest;
use super::hop::{Hop, hops};
use super::leg::{Leg, Op};
use super::line::{Core, Line};
use super::long::Stay;
use super::piece::{Piece, Pieces};
use super::radices::has_radices;
use super::relay::Setting;
use crate::{Fft, Layout, Real};
use gpu_kernels::layout::Strands;
use gpu_kernels::pointwise::zero;
use gpu_std::stage::Buffer;

/// A long line is cut into about so many rows, of a length within these bounds. Columns of 256 run at
/// the speed of a copy, and rows that transform twice are slow beyond 4096.
const ROWS: u32 = 256;
const ROW_LENGTHS: [u32; 2] = [256, 4096];
/// More rows than this take two sweeps each way.
const TALLEST: u32 = 2048;

#[derive(Clone)]
pub struct Trip {
    pub forward: Vec<Hop>,
    /// The same axes, in the opposite order.
    pub back: Vec<Hop>,
    pub input: Array,
    pub output: Array,
}

impl Trip {
    /// A transform with these layouts, and its inverse.
    pub fn of(fft: &Fft, layouts: &[Layout; 2], output: &Layout) -> Self {
        let (input, output) =
            (Array::of(Buffer::Input, &layouts[0]), Array::of(Buffer::Output, output));
        let forward = hops(fft, layouts, &output);
        let scale = fft.clone().inverse().scale();
        let inverse = |hop: &Hop| {
            if hop.axis < fft.shape.len() { hop.line.inverse() } else { hop.line.clone() }
        };
        Self::new(forward, inverse, scale, [input, output])
    }

    /// `inverse` makes a forward hop's line into the one that goes back.
    pub fn new(
        forward: Vec<Hop>,
        inverse: impl Fn(&Hop) -> Line,
        scale: f64,
        [input, output]: [Array; 2],
    ) -> Self {
        let mut counts = forward[forward.len() - 1].counts_after();
        let mut back = Vec::new();
        for (left, hop) in forward.iter().enumerate().rev() {
            // Between two axes, the conjugation after one and that before the next cancel.
            let mut line = inverse(hop);
            let conjugated = |pieces: &Pieces| pieces.map(Piece::conjugated);
            line.load = if back.is_empty() { line.load } else { conjugated(&line.load) };
            line.store = if left == 0 {
                line.store.map(|piece| piece.times(scale))
            } else {
                conjugated(&line.store)
            };
            let hop = Hop { axis: hop.axis, line, counts };
            counts = hop.counts_after();
            back.push(hop);
        }
        Self { forward, back, input, output }
    }

    /// One tile if it fits, and else a sweep or more for each axis.
    pub fn sweeps<T: Real>(&self, setting: Setting) -> Vec<Sweep> {
        let tile = self.tile::<T>(setting.capacity::<T>());
        tile.map_or_else(|| self.by_axes::<T>(setting), |tile| vec![tile])
    }

    /// Two axes in three legs.
    pub fn tile<T: Real>(&self, capacity: u32) -> Option<Sweep> {
        let ([first, centre], [_, last]) = (&self.forward[..], &self.back[..]) else { return None };
        let arrays = [&self.input, &self.output];
        let outer = |hop: &Hop| hop.tile_leg(centre.axis, arrays, capacity);
        let ((first_leg, [source, _]), (last_leg, [_, target])) = (outer(first)?, outer(last)?);
        let lines = centre.lines_beside(first.axis, capacity)?;
        let pair = self.centre(arrays, Some(first.axis))?;
        let turning = Self::turn::<T>(&pair);
        // A tile's first and last legs take the same radices.
        let alike = first_leg.0.length == last_leg.0.length;
        let tile = Sweep::new([source, target], vec![first_leg, (turning, lines), last_leg]);
        (alike && tile.fits(capacity)).then_some(tile)
    }

    fn by_axes<T: Real>(&self, setting: Setting) -> Vec<Sweep> {
        let (last, axis) = (self.forward.len() - 1, self.back[0].axis);
        let mut counts = self.back[0].counts.clone();
        let work_of = |counts: &[u64]| {
            let dense = Array::dense(Buffer::Scratch, counts, &self.output, None);
            Array { origin: setting.reserved, pitch: setting.reserved + dense.pitch, ..dense }
        };
        if self.centre([&self.input, &self.output], None).is_none() {
            let work = work_of(&counts);
            let setting = Setting { reserved: work.pitch, ..setting };
            let forward = setting.relay::<T>(&self.forward, [&self.input, &work, &work]);
            return [forward, setting.relay::<T>(&self.back, [&work, &work, &self.output])]
                .concat();
        }

        counts[axis] = self.forward[last].counts[axis].max(self.back[0].counts_after()[axis]);
        let work = work_of(&counts);
        let (arrays, reserved) = if last == 0 {
            ([&self.input, &self.output], setting.reserved)
        } else {
            ([&work; 2], work.pitch)
        };
        let setting = Setting { reserved, ..setting };
        let pair @ [forward, back] = &self.centre(arrays, None).expect("it was there above");
        let ports = arrays.map(|array| forward.lines.port(array));
        let centre = match factors(forward, setting.capacity::<T>())[..] {
            [_] => vec![Sweep::of_lines(ports[0].clone(), Self::turn::<T>(pair), ports[1].clone())],
            ref lengths => {
                let stay =
                    Stay { port: ports[0].in_scratch(forward.length, reserved), complex: true };
                let (rows, port, strands) = stay.rows(lengths);
                let rows = forward
                    .close(rows.clone().fft(), strands)
                    .then(Self::turning::<T>(pair, strands))
                    .fft()
                    .store(rows.store);
                let down =
                    stay.down(&ports[0], lengths, |length, strands| forward.open(length, strands));
                let up = stay.up(&ports[1], lengths, |leg, strands| back.close(leg, strands));
                [down, vec![Sweep::of_lines(port.clone(), rows, port)], up].concat()
            }
        };
        let forward = setting.relay::<T>(&self.forward[..last], [&self.input, &work, &work]);
        [forward, centre, setting.relay::<T>(&self.back[1..], [&work, &work, &self.output])]
            .concat()
    }

    /// The lines of the last axis forward and the first back, if they need no padding and so can meet.
    pub fn centre(&self, arrays: [&Array; 2], partner: Option<usize>) -> Option<[Line; 2]> {
        let hops = [&self.forward[self.forward.len() - 1], &self.back[0]];
        let lines = hops.map(|hop| hop.placed(arrays, partner).0);
        let halved = lines.each_ref().map(Line::halved);
        let pair = if halved[0].length == halved[1].length {
            halved
        } else {
            lines.each_ref().map(Line::unhalved)
        };
        has_radices(pair[0].length as usize).then_some(pair)
    }

    /// Forward and back in one leg.
    pub fn turn<T: Real>(pair @ [forward, back]: &[Line; 2]) -> Leg {
        let line = Strands::single();
        back.close(forward.leg(forward.length).then(Self::turning::<T>(pair, line)).fft(), line)
    }

    /// From where the forward line would store to where the other starts its transform. The upper half
    /// of a real line that is not halved is dropped here.
    fn turning<T: Real>([_, back]: &[Line; 2], strands: Strands) -> Vec<Op> {
        let positions = back.load.reach()..back.length;
        let drop = Op::Map { stage: zero::bind::<T>(), strands, positions };
        [vec![drop], back.open(back.length, strands).ops].concat()
    }
}

/// The length of a smooth line if it fits a block, or else factors of it, of which the last is its rows.
pub fn factors(line: &Line, capacity: u32) -> Vec<u32> {
    let extra = u32::from(line.core == Core::FromPairs);
    if line.length + extra <= capacity {
        return vec![line.length];
    }
    // The mirror step takes two rows at a time.
    let fitting =
        (2..=capacity / (1 + extra) - extra).filter(|&rows| line.length.is_multiple_of(rows));
    let wanted = f64::from((line.length / ROWS).clamp(ROW_LENGTHS[0], ROW_LENGTHS[1]));
    let distance = |&rows: &u32| (f64::from(rows) / wanted).max(wanted / f64::from(rows));
    let rows =
        fitting.min_by(|a, b| distance(a).total_cmp(&distance(b))).expect("each prime fits twice");
    [fewest(line.length / rows, capacity.min(TALLEST)), vec![rows]].concat()
}

/// The sweeps that store a spectrum as [`Trip::sweeps`] would read it, if its last axis has these `lengths`.
pub fn spectrum<T: Real>(
    hops: &[Hop],
    [input, output]: [&Array; 2],
    lengths: &[u32],
    setting: Setting,
) -> Vec<Sweep> {
    let ([others @ .., centre], [_, _, ..]) = (hops, lengths) else {
        return setting.relay::<T>(hops, [input, output, output]);
    };
    let (line, [source, _]) =
        centre.placed([if others.is_empty() { input } else { output }, output], None);
    let line = line.halved();
    let stay = Stay { port: source.in_scratch(line.length, setting.reserved), complex: true };
    let ((rows, port, strands), down) = (
        stay.rows(lengths),
        stay.down(&source, lengths, |length, strands| line.open(length, strands)),
    );
    let (target, end) = line.by_strand(output, strands);
    let rows = Sweep::of_lines(port, line.close(rows.fft(), strands).store(end), target);
    [setting.relay::<T>(others, [input, output, output]), down, vec![rows]].concat()
}
