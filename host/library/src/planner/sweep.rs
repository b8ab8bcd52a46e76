//! One trip through device memory.

use super::access::Access;
use super::cluster::Cluster;
use super::leg::{Leg, Op};
use super::pass::Course;
use super::port::Port;
use super::touch::Visit;
use gpu_kernels::layout::Strands;
use gpu_std::stage::Buffer;

/// What one launch does, before its radices and its size of block are chosen.
///
/// A block takes some number of **units**. A unit is one line, or a tile of lines along two axes.
/// The block reads all of its units before it writes any, so a sweep can run in place.
#[derive(Clone, Debug)]
pub struct Sweep {
    /// The source of the first leg, and the target of the last.
    pub(super) ports: [Port; 2],
    pub(super) access: [Access; 2],
    /// Each with its lines in a unit. A tile has two or, there and back, three. They meet in shared memory.
    legs: Vec<(Leg, u32)>,
    /// So many neighbouring units store into the same sectors, and a block takes them together.
    turns: u32,
    /// The sweeps that it joins, if it does. Its unit is then one block's share of them all.
    pub(super) cluster: Option<Cluster>,
}

impl Sweep {
    pub(super) fn of_lines(source: Port, leg: Leg, target: Port) -> Self {
        Self::new([source, target], vec![(leg, 1)])
    }

    pub(super) fn new(ports: [Port; 2], legs: Vec<(Leg, u32)>) -> Self {
        let ((first, first_lines), (last, last_lines)) = (&legs[0], &legs[legs.len() - 1]);
        let access = [
            Access::of(&ports[0], &first.load, *first_lines),
            Access::of(&ports[1], &last.store, *last_lines),
        ];
        Self { ports, access, legs, turns: 1, cluster: None }
    }

    pub(super) fn of_cluster(cluster: Cluster) -> Self {
        let members = &cluster.members;
        let ends = [(0, &members[0]), (1, &members[members.len() - 1])];
        let access = ends.map(|(end, member)| {
            let access = member.sweep.access[end];
            let share = f64::from(member.units) / f64::from(cluster.blocks);
            Access { moved: access.moved * share, dense: None, ..access }
        });
        let legs = members.iter().flat_map(|member| {
            member.sweep.legs().map(|(leg, lines)| (leg.clone(), lines * member.share))
        });
        let (ports, legs) =
            (ends.map(|(end, member)| member.sweep.ports[end].clone()), legs.collect());
        Self { ports, access, legs, turns: 1, cluster: Some(cluster) }
    }

    /// Itself, or the member of its cluster that has this one of its two ends.
    pub(super) fn at_end(&self, end: usize) -> &Self {
        let members = self.cluster.as_ref().map(|cluster| &cluster.members);
        members.map_or(self, |members| &members[end * (members.len() - 1)].sweep)
    }

    /// The leg that has this one of its two ends, and its lines.
    pub(super) fn leg_at(&self, end: usize) -> (&Leg, u32) {
        let (leg, lines) = &self.legs[end * (self.legs.len() - 1)];
        (leg, *lines)
    }

    /// How many legs choose their radices. Any other goes back over the first one's.
    pub(super) fn free_legs(&self) -> usize {
        match &self.cluster {
            Some(cluster) if cluster.members.len() == 2 => self.legs.len(),
            _ => self.legs.len().min(2),
        }
    }

    pub(super) fn into_parts(self) -> ([Port; 2], Vec<(Leg, u32)>) {
        (self.ports, self.legs)
    }

    /// The same, for units whose lines take turns in the target.
    pub(super) fn interleaving(mut self, turns: u32) -> Self {
        let (store, lines) = (&mut self.access[1], self.legs[self.legs.len() - 1].1);
        if self.ports[1].inner[0].stride == 2 * i64::from(turns) {
            (store.run, store.alignment) = (turns * lines, 2 * turns * lines);
        }
        Self { turns, ..self }
    }

    pub(super) fn fits(&self, capacity: u32) -> bool {
        self.legs().all(|(leg, lines)| u64::from(leg.room()) * u64::from(lines) <= capacity.into())
    }

    /// A power of two that divides the units of a block.
    pub(super) fn least_units(&self) -> u32 {
        if self.twins().is_some() { 2 } else { self.turns }
    }

    pub(super) fn laps(&self) -> u32 {
        self.legs[0].0.laps()
    }

    /// The same, with the items in scratch this many real numbers apart.
    pub(super) fn with_scratch_pitch(mut self, pitch: i64) -> Self {
        let ops = self.legs.iter_mut().flat_map(|(leg, _)| &mut leg.ops);
        let visited =
            ops.filter_map(
                |op| if let Op::Visit { port, .. } = op { Some(&mut **port) } else { None },
            );
        let mut in_scratch = self
            .ports
            .iter_mut()
            .chain(visited)
            .filter(|port| port.buffer == Buffer::Scratch)
            .peekable();
        if in_scratch.peek().is_none() {
            return self;
        }
        in_scratch.for_each(|port| port.pitch = pitch);
        Self::new(self.ports, self.legs)
    }

    /// What profilers call its launch, such as `rows_1000` or `columns_512_to_rows`.
    pub fn name(&self) -> String {
        let [from, to] = self.access.map(|access| match access.course {
            Course::Down => "columns",
            _ => "rows",
        });
        match &self.legs[..] {
            legs if self.cluster.is_some() => {
                let lengths: Vec<_> = legs.iter().map(|(leg, _)| leg.length.to_string()).collect();
                format!("cluster_{}", lengths.join("x"))
            }
            [(first, _), (second, _), ..] => format!("tile_{}x{}", first.length, second.length),
            legs if from == to => format!("{from}_{}", legs[0].0.length),
            legs => format!("{from}_{}_to_{to}", legs[0].0.length),
        }
    }

    pub(super) fn legs(&self) -> impl Iterator<Item = (&Leg, u32)> {
        self.legs.iter().map(|(leg, lines)| (leg, *lines))
    }

    /// The complex values that a unit takes in shared memory.
    pub(super) fn room(&self) -> u32 {
        self.legs().map(|(leg, lines)| leg.room() * lines).max().unwrap_or(1)
    }

    /// The complex values that a copy would move in the time of a unit's load and store, for one lap.
    pub(super) fn moved<T>(&self) -> f64 {
        let bytes =
            |end: usize| self.access[end].moved * f64::from(self.ports[end].real_bytes::<T>());
        (bytes(0) + bytes(1) / f64::from(self.laps())) / f64::from(2 * super::element_bytes::<T>())
    }

    /// Whether a block takes neighbouring columns, and shares their rows with other blocks.
    pub(super) fn has_columns(&self) -> bool {
        self.legs.len() == 1 && self.access.iter().any(|access| access.course == Course::Down)
    }

    /// The real numbers of the spectrum that it multiplies by, if it does.
    pub(super) fn spectrum_reals(&self) -> i64 {
        let reals = |op: &Op| match op {
            Op::Visit { visit: Visit::Multiply, port, end } => port
                .inner
                .iter()
                .chain(&port.outer)
                .map(|digit| digit.span())
                .fold(port.stride * end.pieces.elements(), i64::max),
            _ => 0,
        };
        self.legs().flat_map(|(leg, _)| &leg.ops).map(reals).sum()
    }

    /// The course on which that spectrum's values are neighbours.
    pub(super) fn spectrum_course(&self) -> Option<Course> {
        self.legs().flat_map(|(leg, _)| &leg.ops).find_map(|op| match op {
            Op::Visit { visit: Visit::Multiply, port, end } => {
                let is_down = !end.by_strand
                    && port.inner.first().is_some_and(|digit| digit.stride < port.stride);
                Some(if is_down { Course::Down } else { Course::Along })
            }
            _ => None,
        })
    }

    pub(super) fn twists(&self) -> bool {
        self.legs().flat_map(|(leg, _)| &leg.ops).any(|op| matches!(op, Op::Twist { .. }))
    }

    /// Its strands, if a block must take each with its twin for the mirror step.
    pub(super) fn twins(&self) -> Option<Strands> {
        let (strands, ..) = self.legs[0].0.mirror()?;
        (strands.count.get() > 1).then_some(strands)
    }

    /// With twins, an odd count of strands is rounded up.
    pub(super) fn units_per_item(&self) -> u64 {
        if let Some(Cluster { blocks, members }) = &self.cluster {
            return members[0].sweep.units_per_item() / u64::from(members[0].units)
                * u64::from(*blocks);
        }
        let units = self.ports[0].lines_per_item() / u64::from(self.legs[0].1);
        let count = self.twins().map(|strands| strands.count.get());
        count.map_or(units, |count| units / count * count.next_multiple_of(2))
    }
}
