//! The parts of an item that interleaved passes can finish one after another: planes of a volume, or strips of columns.

use crate::planner::kernel::{End, Ends, Kernel, Strands};
use crate::planner::limits::{CACHE_LINE_BYTES, element_bytes};
use gpu_std::stage::Buffer;
use std::iter::zip;

/// Those of an item.
#[derive(Clone, Copy)]
pub struct Groups {
    pub count: u32,
    /// The kernels' strands, if a group is so many neighbouring ones.
    strands: Option<(Strands, u32)>,
}

/// The columns of a pass that goes through all the groups of a line or a plane, again and again.
pub struct Strips {
    pub sweeps: u32,
    /// The groups in one sweep.
    pub count: u32,
    /// The units of a group in one sweep.
    pub width: u32,
}

impl Groups {
    /// Each item is one.
    pub const ITEMS: Self = Self { count: 1, strands: None };

    pub fn of<T>(kernels: &[Kernel]) -> Self {
        let planes = || Self { count: planes(kernels).unwrap_or(1), strands: None };
        Self::of_strands::<T>(kernels).unwrap_or_else(planes)
    }

    /// Each is one cache line wide. On an H100, wider ones were no faster.
    fn of_strands<T>(kernels: &[Kernel]) -> Option<Self> {
        let [first, _] = kernels else { return None };
        let strands @ Strands { count, sweeps } = first.strands?;
        // In each of its sweeps, that kernel has one unit for each strand.
        let (sweeping, most) = zip(kernels, sweeps).max_by_key(|&(_, sweeps)| sweeps)?;
        let all = u32::try_from(sweeping.units_per_item() / u64::from(most)).ok()?;
        let width = CACHE_LINE_BYTES / element_bytes::<T>();
        let groups = Self { count: all / width, strands: Some((strands, width)) };
        count.is_multiple_of(width).then_some(groups)
    }

    pub fn are_strips(self) -> bool {
        self.strands.is_some()
    }

    /// Those of a pass, unless it finishes each group before the next by itself.
    pub fn strips(self, pass: usize) -> Option<Strips> {
        let (Strands { count, sweeps }, width) = self.strands?;
        (sweeps[pass] > 1).then(|| Strips { sweeps: sweeps[pass], count: count / width, width })
    }
}

/// Those of the slowest dimension, if all passes take the same ones in turn.
fn planes(kernels: &[Kernel]) -> Option<u32> {
    let ends = kernels.iter().flat_map(|it| [End::Source, End::Target].map(|end| (it, end)));
    let planes: Vec<_> =
        ends.map(|(kernel, end)| Planes::of(kernel, end)).collect::<Option<_>>()?;
    let agrees = |one: &Planes| {
        one.count == planes[0].count
            && planes.iter().all(|other| other.buffer != one.buffer || other == one)
    };
    planes.iter().all(agrees).then(|| planes[0].count)
}

/// The parts of an item's memory, at one end of a kernel, that its lines go through one after another.
#[derive(PartialEq)]
struct Planes {
    buffer: Buffer,
    origin: i64,
    count: u32,
    stride: i64,
}

impl Planes {
    /// There are none if expressions may read elsewhere, or a unit or another dimension reaches across them.
    fn of(kernel: &Kernel, end: End) -> Option<Self> {
        let (lines, (program, _)) = (&kernel.lines[end], kernel.program_at(end));
        let (slowest, others) = lines.outer.split_last()?;
        let elements = Ends::new(&program.load, &program.store)[end].ranges.elements();
        let others = || lines.inner.iter().chain(others);
        let reach: i64 = others().map(|it| it.span() - it.stride).sum();
        let is_inside = lines.stride > 0
            && others().all(|it| it.stride >= 0)
            && reach + (elements - 1) * lines.stride < slowest.stride;
        let is_plain = !kernel.has_expressions() && kernel.stack.is_none() && !lines.is_computed;
        let count = u32::try_from(slowest.count).ok()?;
        (is_inside && is_plain && kernel.units_per_item().is_multiple_of(slowest.count)).then_some(
            Self { buffer: lines.buffer, origin: lines.origin, count, stride: slowest.stride },
        )
    }
}
