//! Joins sweeps into one launch, whose data stays in the shared memory of a cluster of blocks.
//!
//! That is possible when each sweep takes the transpose of what the one before it leaves, in slabs that
//! fit a cluster: the two factors of a long line, the two axes of an image, or a plane and its depth.
//! It saves a trip through device memory, and any scratch.

use super::exchange::Image;
use super::leg::End;
use super::limits::CACHE_LINE_BYTES;
use super::pass::Course;
use super::piece::{Part, Piece};
use super::port::{Digit, Port};
use super::relay::Setting;
use super::{Limits, Sweep, element_bytes};
use gpu_kernels::cluster::{Receivers, Senders};
use gpu_kernels::divisor::Divisor;

/// A cluster's blocks wait for each other, so a multiprocessor needs other work meanwhile. On an H200, no
/// cluster whose blocks each had one to themselves gained more than 10% over separate launches.
const LEAST_RESIDENT: u32 = 2;
/// The share of a cluster's room for units that they must fill.
const LEAST_BUSY: f64 = 0.75;

#[derive(Clone, Debug)]
pub struct Cluster {
    pub blocks: u32,
    pub members: Vec<Member>,
}

/// One of the sweeps that a cluster carries out.
#[derive(Clone, Debug)]
pub struct Member {
    pub sweep: Sweep,
    /// Its units in a slab.
    pub units: u32,
    /// Those that a block takes.
    pub share: u32,
    /// How its values come from the member before, unless it is the first.
    pub link: Option<Link>,
}

/// A transposition between two sweeps. The units of each are as many as the values in one of the other's.
#[derive(Clone, Copy, Debug)]
pub struct Link {
    pub senders: Senders,
    receivers: u32,
}

/// What one end of a sweep has in memory, in real numbers.
struct Face {
    /// The values of a line, and the lines of a unit.
    values: Digit,
    lines: Digit,
    /// What numbers the units.
    units: Vec<Digit>,
}

impl Setting<'_> {
    /// The sweeps, with each run of them that is cheaper so in a cluster.
    pub fn gather<T>(self, mut sweeps: &[Sweep]) -> Vec<Sweep> {
        let mut gathered = Vec::new();
        while !sweeps.is_empty() {
            let runs = [3, 2].into_iter().filter_map(|count| sweeps.get(..count));
            let (run, clusters) = (runs.map(|run| (run, clusters::<T>(run, self.limits))))
                .find(|(_, clusters)| !clusters.is_empty())
                .unwrap_or((&sweeps[..1], Vec::new()));
            let mut ways: Vec<_> = clusters.into_iter().map(|cluster| vec![cluster]).collect();
            ways.push(run.to_vec());
            gathered.extend(self.choose::<T>(ways));
            sweeps = &sweeps[run.len()..];
        }
        gathered
    }
}

/// A run of sweeps as one, for each size of cluster that holds it.
pub fn clusters<T>(run: &[Sweep], limits: &Limits) -> Vec<Sweep> {
    let lengths: Vec<_> = run.iter().flat_map(Sweep::legs).map(|(leg, _)| leg.length).collect();
    let has_radices = match (run.len(), &lengths[..]) {
        (2, [_, _] | [_, _, _]) => true,
        // They go there and back, so that the last can take the first one's radices.
        (3, [first, _, last]) => first == last,
        _ => false,
    };
    let links: Option<Vec<_>> = run.windows(2).map(|pair| Link::new(&pair[0], &pair[1])).collect();
    let agree = |pair: &[Link]| pair[1].senders.units.get() == pair[0].receivers.into();
    let Some(links) = links.filter(|links| has_radices && links.windows(2).all(agree)) else {
        return Vec::new();
    };
    let cluster = |blocks: u32| {
        let member = |(number, sweep): (usize, &Sweep)| {
            let link = number.checked_sub(1).map(|before| links[before]);
            let units = link.map_or(links[0].senders.units.get() as u32, |link| link.receivers);
            let share = share::<T>(sweep, units.div_ceil(blocks));
            let member = Member { sweep: sweep.clone(), units, share, link };
            member.suits::<T>(blocks, limits).then_some(member)
        };
        let members = run.iter().enumerate().map(member).collect::<Option<_>>()?;
        Some(Cluster { blocks, members })
    };
    // Twice the blocks, of half the size, ran up to 15% faster on an H200.
    let is_full =
        |Cluster { blocks, members }| members.iter().all(|m: &Member| m.share * blocks == m.units);
    let can_double = |blocks: u32| {
        2 * blocks <= limits.blocks_per_cluster && cluster(2 * blocks).is_some_and(is_full)
    };
    let sizes = (2..=limits.blocks_per_cluster).filter(|&blocks| !can_double(blocks));
    sizes.filter_map(cluster).map(Sweep::of_cluster).collect()
}

/// At least so many units. Columns come in whole cache lines, as a send that straddles them is slow.
fn share<T>(sweep: &Sweep, least: u32) -> u32 {
    let line = CACHE_LINE_BYTES / element_bytes::<T>();
    match sweep.has_columns() {
        true => least.next_multiple_of(line.min(least.next_power_of_two())),
        false => least,
    }
}

impl Member {
    /// Whether two of its blocks fit a multiprocessor, are busy enough, and keep any twins together.
    fn suits<T>(&self, blocks: u32, limits: &Limits) -> bool {
        let most =
            limits.shared_for_each(LEAST_RESIDENT).min(limits.shared_per_block / LEAST_RESIDENT);
        let Self { units, share, .. } = *self;
        let keeps_twins = self.sweep.twins().is_none_or(|strands| {
            (strands.apart.get(), strands.count.get()) == (1, units.into())
                && share * blocks == units
                && share.is_power_of_two()
                && share > 1
        });
        let is_busy = f64::from(units) >= LEAST_BUSY * f64::from(share) * f64::from(blocks);
        keeps_twins && is_busy && share <= most / element_bytes::<T>() / self.sweep.room()
    }

    /// The lines of a unit in its first leg.
    fn lines(&self) -> u32 {
        self.sweep.leg_at(0).1
    }

    /// What a block receives, and the course of its lines. It has no padding.
    pub fn image(&self, link: Link) -> (Image, Course) {
        let (lines, course) = (self.lines(), self.sweep.access[0].course);
        let length = link.senders.units.get() as u32 / lines;
        let [tiles, height, width] = match course {
            _ if self.interleaves_units() => [1, length, self.share],
            Course::Down => [self.share, length, lines],
            _ => [self.share, lines, length],
        };
        (Image { tiles, height, width, parts: 2 }, course)
    }

    /// Whether neighbouring units lie side by side in that image, and not a unit's own values.
    pub fn interleaves_units(&self) -> bool {
        (self.sweep.access[0].course, self.lines()) == (Course::Down, 1)
    }

    /// Where that image has each unit, and the stride of a unit's values.
    pub fn receivers(&self, link: Link) -> (Receivers, u32) {
        let (unit_stride, value_stride) = match self.interleaves_units() {
            true => (1, self.share),
            false => (link.senders.units.get() as u32, 1),
        };
        let (twins, share) = if self.sweep.twins().is_some() {
            (self.units, self.share / 2)
        } else {
            (0, self.share)
        };
        (Receivers { share: Divisor::new(share), twins, unit_stride }, value_stride)
    }
}

impl Link {
    fn new(sender: &Sweep, receiver: &Sweep) -> Option<Self> {
        let (target, source) = (&sender.ports[1], &receiver.ports[0]);
        let ((last, sent_lines), (first, lines)) = (sender.leg_at(1), receiver.leg_at(0));
        let sent = Face::new(target, &last.store, sent_lines)?;
        let received = Face::new(source, &first.load, lines)?;
        let (values, others) = (sent.as_one()?, received.as_one()?);
        let transposes = (target.buffer, target.origin) == (source.buffer, source.origin)
            && without(&sent.units, others)? == without(&received.units, values)?
            && sender.laps() == 1;
        let [line_step, position_step] =
            [sent.lines, sent.values].map(|digit| (digit.stride / values.stride) as u32);
        let (units, lines) = (Divisor::new(others.count), Divisor::new(sent_lines));
        let senders = Senders { units, lines, line_step, position_step };
        transposes.then_some(Self { senders, receivers: values.count as u32 })
    }
}

impl Face {
    /// If the end moves whole values, in order.
    fn new(port: &Port, end: &End, lines: u32) -> Option<Self> {
        let piece @ Piece { to, slope, .. } = end.pieces.widest();
        let is_plain = piece == Piece::new(Part::Whole, 0..to, 0, slope)
            && end.pieces.reals() == 2 * to
            && (end.strands.count.get(), end.by_strand, end.kept) == (1, false, None)
            && port.fence.is_none();
        let digits = port.digits();
        let lines = Digit::new(lines, digits[0].stride);
        let values = Digit::new(to as u32, port.stride * slope);
        is_plain.then_some(Self { values, lines, units: without(&digits, lines)? })
    }

    /// The values of a unit, if they are evenly spaced.
    fn as_one(&self) -> Option<Digit> {
        let Self { values, lines, .. } = *self;
        let stride = match lines.count == 1 || lines.stride == values.span() {
            true => values.stride,
            false => (values.stride == lines.span()).then_some(lines.stride)?,
        };
        (stride > 0).then_some(Digit { count: values.count * lines.count, stride })
    }
}

/// What is left of some digits once this one is taken off their fast end.
fn without(digits: &[Digit], fastest: Digit) -> Option<Vec<Digit>> {
    let (&Digit { count, stride }, slower) = digits.split_first()?;
    let left = if count == u64::MAX { count } else { count / fastest.count };
    let divides = stride == fastest.stride && (count == u64::MAX || left * fastest.count == count);
    let rest = (left > 1).then_some(Digit { count: left, stride: fastest.span() });
    divides.then(|| rest.into_iter().chain(slower.iter().copied()).collect())
}
