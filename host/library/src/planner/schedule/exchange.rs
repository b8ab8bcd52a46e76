//! Lays out the shared memory through which values go from one pass to the next.
//!
//! Padding keeps the threads of a warp on different banks. It goes between groups of elements, so that
//! a butterfly's values stay evenly spaced. We try each amount, and count the conflicts that are left.

use super::pass::{Handoff, Pass};
use crate::planner::kernel::{Ends, Matrices, Orientation};
use gpu_kernels::divisor::Divisor;
use gpu_kernels::layout::{Place, SharedLayout, Spacing};

/// The bytes that shared memory serves in one cycle, if they are on different banks.
pub const BANK_ROW_BYTES: u32 = 128;
/// Conflicts are counted over this many butterflies. The pattern of the others is much the same.
const SAMPLED_BUTTERFLIES: u32 = 128;

/// Where one pass has its values. Distances count accesses.
#[derive(Clone, Copy, Debug)]
pub struct SharedView {
    pub pass: Pass,
    pub layout: SharedLayout,
    /// From one value of a butterfly to the next.
    pub step: u32,
    /// The real numbers in an access.
    pub width: u32,
    /// The real numbers from one element of a line to the next, in natural order.
    pub stride: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct Exchange {
    /// Where the earlier pass stores, and where the later one loads.
    pub store: SharedView,
    pub load: SharedView,
    /// The shared memory that it uses.
    pub bytes: u32,
    /// The cycles lost to conflicts on both sides, over those that one side would take without any.
    pub conflict_share: f64,
}

impl Exchange {
    /// The exchange that brings `to` its values, within `budget` bytes.
    pub fn between<T>(from: Pass, to: Pass, budget: u32) -> Self {
        if let Handoff::Staged(matrices, orientations) = to.handoff {
            return Self::staged::<T>(Ends::new(from, to), matrices, orientations, budget);
        }
        if let Handoff::ThroughCluster(matrices, orientation) = to.handoff {
            return Self::sent::<T>(to, matrices, orientation);
        }
        let has_rows =
            [from, to].iter().any(|pass| pass.orientation == Orientation::Rows) && to.lines > 1;
        Self::least_conflicts::<T>([true, has_rows], budget, |[group_pad, row_pad]| {
            let views = SharedView::along_axis(from, to, group_pad, row_pad);
            let last = Place { line: to.lines - 1, butterfly: to.butterflies_per_line() - 1 };
            (
                views,
                2 * (views.target.layout.index(last) as u32
                    + (to.radix - 1) * views.target.step
                    + 1),
            )
        })
    }

    /// The exchange in which values meet their conjugate partners, in lines of `length` and one more.
    pub fn post_processing<T>(pass: Pass, length: u32, budget: u32) -> Self {
        let [height, width] = match pass.orientation {
            Orientation::Columns => [length + 1, pass.lines],
            _ => [pass.lines, length + 1],
        };
        let matrices = Matrices { tiles: 1, height, width, parts: 2 };
        Self::staged::<T>(Ends::both(pass), matrices, Ends::both(pass.orientation), budget)
    }

    /// The receiving side of an exchange among the blocks of a cluster. It has no padding.
    pub fn sent<T>(pass: Pass, matrices: Matrices, orientation: Orientation) -> Self {
        Self::staged::<T>(Ends::both(pass), matrices, Ends::both(orientation), 0)
    }

    fn staged<T>(
        passes: Ends<Pass>,
        matrices: Matrices,
        orientations: Ends<Orientation>,
        budget: u32,
    ) -> Self {
        let rows = matrices.tiles * matrices.height;
        let is_stack = matrices.tiles > 1 && passes.iter().any(|pass| pass.is_abreast);
        Self::least_conflicts::<T>([is_stack, rows > 1], budget, |pads| {
            let pads @ [tile_pad, row_pad] = pads.map(|pad| pad * matrices.grain());
            let views = Ends::from_fn(|end| {
                SharedView::in_order(passes[end], orientations[end], matrices, pads)
            });
            (views, matrices.reals() + (rows - 1) * row_pad + (matrices.tiles - 1) * tile_pad)
        })
    }

    /// The layout with the fewest conflicts, and then the least padding. `padded` gives the views,
    /// and the real numbers that they take, for a padding of groups and one of rows.
    fn least_conflicts<T>(
        [pads_groups, pads_rows]: [bool; 2],
        budget: u32,
        padded: impl Fn([u32; 2]) -> (Ends<SharedView>, u32),
    ) -> Self {
        let real_bytes = size_of::<T>() as u32;
        let amounts = |useful| 0..if useful { BANK_ROW_BYTES / 2 / real_bytes } else { 1 };
        // Most paddings are worse than the best so far, and their count stops once that is clear.
        let counted = |(Ends { source: store, target: load }, reals): (Ends<SharedView>, u32),
                       too_many: f64| {
            let of_store = store.conflict_share(real_bytes, |share| share >= too_many);
            let of_load = load.conflict_share(real_bytes, |share| of_store + share >= too_many);
            Self { store, load, bytes: reals * real_bytes, conflict_share: of_store + of_load }
        };

        let mut best = counted(padded([0, 0]), f64::INFINITY);
        for group_pad in amounts(pads_groups) {
            for row_pad in amounts(pads_rows) {
                let (views, reals) = padded([group_pad, row_pad]);
                if best.conflict_share == 0.0 || reals * real_bytes > budget {
                    break;
                }
                let exchange = counted((views, reals), best.conflict_share);
                if exchange.conflict_share < best.conflict_share {
                    best = exchange;
                }
            }
        }
        best
    }
}

impl SharedView {
    /// Stockham's reordering. A group is the `to.span` elements of one finished sub-transform.
    fn along_axis(from: Pass, to: Pass, group_pad: u32, row_pad: u32) -> Ends<Self> {
        let padded_length = to.length + to.length / to.span * group_pad + row_pad;
        // Columns are interleaved, so that neighbouring threads stay on neighbouring elements.
        let (lines, element) = match [from.orientation, to.orientation] {
            [Orientation::Columns, Orientation::Columns] => (even(1), to.lines),
            _ => (even(padded_length), 1),
        };
        let view = |pass, group, jump, step| {
            let layout = SharedLayout { lines, butterflies: grouped(group, element, jump) };
            Self { pass, layout, step, width: 2, stride: 2 * element }
        };
        let apart = to.butterflies_per_line();
        Ends::new(
            view(from, from.span, (to.span - from.span) * element + group_pad, from.span * element),
            view(to, to.span, group_pad, apart * element + apart / to.span * group_pad),
        )
    }

    /// For lines that take this `orientation` through matrices with so many real numbers after each
    /// matrix, and after each row.
    fn in_order(pass: Pass, orientation: Orientation, matrices: Matrices, pads: [u32; 2]) -> Self {
        let width =
            if orientation == Orientation::Columns { matrices.parts } else { matrices.grain() };
        let row = matrices.width * matrices.parts / width;
        let [gap, pitch] = [pads[0] / width, row + pads[1] / width];
        let Matrices { tiles, height, .. } = matrices;
        let tile = height * pitch + gap;
        let (lines, element, stride) = match orientation {
            Orientation::Rows if gap == 0 => (even(pitch), 1, matrices.parts),
            Orientation::Rows => (grouped(height, pitch, gap), 1, matrices.parts),
            Orientation::Columns => (grouped(row, 1, tile - row), pitch, pitch * width),
            Orientation::Flat => (grouped(row, 1, pitch - row), 1, width),
        };
        let lines = match pass.is_abreast && tiles > 1 {
            true => Spacing { jump: lines.step - (tiles * tile) as i32, ..grouped(tiles, tile, 0) },
            false => lines,
        };
        let layout = SharedLayout { lines, butterflies: even(element) };
        Self { pass, layout, step: pass.butterflies_per_line() * element, width, stride }
    }

    /// The cycles lost for each that is needed, or the first part of them that is `enough`.
    fn conflict_share(&self, real_bytes: u32, enough: impl Fn(f64) -> bool) -> f64 {
        // So many neighbouring threads are served at once.
        let banks = BANK_ROW_BYTES / (self.width * real_bytes);
        let (mapping, sampled) =
            (self.pass.mapping(0), self.pass.butterflies().min(SAMPLED_BUTTERFLIES));
        let lost = |first: u32| {
            let mut hits = [0u8; 32];
            for thread in first..sampled.min(first + banks) {
                hits[(self.layout.index(mapping.place(thread)) as u32 & (banks - 1)) as usize] += 1;
            }
            u32::from(hits.into_iter().fold(1, u8::max)) - 1
        };
        let (needed, mut total) = (f64::from(sampled.div_ceil(banks)), 0.0);
        for first in (0..sampled).step_by(banks as usize) {
            if enough(total / needed) {
                break;
            }
            total += f64::from(lost(first));
        }
        total / needed
    }
}

fn grouped(group: u32, step: u32, jump: u32) -> Spacing {
    Spacing { group: Divisor::new(group), step: step as i32, jump: jump as i32 }
}

pub fn even(step: u32) -> Spacing {
    grouped(1, step, 0)
}
