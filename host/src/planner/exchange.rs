//! Lays out the shared memory through which values go from one pass to the next.
//!
//! Padding keeps the threads of a warp on different banks. It goes between groups of elements, so that
//! a butterfly's values stay evenly spaced. We try each amount, and count the conflicts that are left.

use super::pass::{Course, Pass};
use gpu_kernels::divisor::Divisor;
use gpu_kernels::layout::{Place, SharedLayout, Spacing};

/// The bytes that shared memory serves in one cycle, if they are on different banks.
const BANK_ROW_BYTES: u32 = 128;
/// Conflicts are counted over this many butterflies. The pattern of the others is much the same.
const SAMPLED_BUTTERFLIES: u32 = 128;

/// Where one pass has its values.
#[derive(Clone, Copy, Debug)]
pub struct Side {
    pub pass: Pass,
    pub layout: SharedLayout,
    /// From one value of a butterfly to the next.
    pub step: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct Exchange {
    pub put: Side,
    pub take: Side,
    /// The cycles lost to conflicts on both sides, over those that one side would take without any.
    pub conflict_share: f64,
}

impl Exchange {
    /// The layout with the fewest conflicts, and then the least padding, within `budget` bytes.
    /// `tile` is the height and width of the block's tiles. A row is a tile of height 1.
    pub fn between(from: Pass, to: Pass, tile: [u32; 2], element_bytes: u32, budget: u32) -> Self {
        let banks = BANK_ROW_BYTES / element_bytes;
        let turns = from.course != to.course;
        let has_rows = turns || to.course == Course::Along && to.lines > 1;
        let amounts = |useful| 0..if useful { banks } else { 1 };
        let padded = |group_pad, row_pad| match turns {
            true => [from, to].map(|pass| Side::in_order(pass, tile, row_pad)),
            false => Side::along_axis(from, to, group_pad, row_pad),
        };
        let counted = |[put, take]: [Side; 2]| Self {
            put,
            take,
            conflict_share: put.conflict_share(banks) + take.conflict_share(banks),
        };

        let mut best = counted(padded(0, 0));
        for group_pad in amounts(!turns) {
            for row_pad in amounts(has_rows) {
                let sides = padded(group_pad, row_pad);
                if best.conflict_share == 0.0 || sides[1].elements() * element_bytes > budget {
                    break;
                }
                let exchange = counted(sides);
                if exchange.conflict_share < best.conflict_share {
                    best = exchange;
                }
            }
        }
        best
    }

    /// The elements of shared memory that it uses.
    pub fn elements(&self) -> u32 {
        self.take.elements()
    }
}

impl Side {
    fn elements(&self) -> u32 {
        let Self { pass, layout, step } = *self;
        let last = Place { line: pass.lines - 1, butterfly: pass.butterflies_per_line() - 1 };
        layout.index(last) + (pass.radix - 1) * step + 1
    }

    /// Stockham's reordering. A group is the `to.span` elements of one finished sub-transform.
    fn along_axis(from: Pass, to: Pass, group_pad: u32, row_pad: u32) -> [Self; 2] {
        let padded_length = to.length + to.length / to.span * group_pad + row_pad;
        // Columns are interleaved, so that neighbouring threads stay on neighbouring elements.
        let (lines, element) =
            if to.course == Course::Down { (even(1), to.lines) } else { (even(padded_length), 1) };
        let side = |pass, group, jump, step| {
            let butterflies = Spacing { group: Divisor::new(group), step: element, jump };
            Self { pass, layout: SharedLayout { lines, butterflies }, step }
        };
        let apart = to.butterflies_per_line();
        [
            side(from, from.span, (to.span - from.span) * element + group_pad, from.span * element),
            side(to, to.span, group_pad, apart * element + apart / to.span * group_pad),
        ]
    }

    /// For a change of course, at which the data is in natural order: tiles lie row by row.
    fn in_order(pass: Pass, [height, width]: [u32; 2], row_pad: u32) -> Self {
        let pitch = width + row_pad;
        let in_rows = |jump| Spacing { group: Divisor::new(width), step: 1, jump };
        let (lines, element) = match pass.course {
            Course::Along => (even(pitch), 1),
            Course::Down => (in_rows(height * pitch - width), pitch),
            Course::Flat => (in_rows(row_pad), 1),
        };
        let layout = SharedLayout { lines, butterflies: even(element) };
        Self { pass, layout, step: pass.butterflies_per_line() * element }
    }

    /// The cycles lost for each that is needed, where `banks` neighbouring threads are served at once.
    fn conflict_share(&self, banks: u32) -> f64 {
        let (deal, sampled) = (self.pass.deal(0), self.pass.butterflies().min(SAMPLED_BUTTERFLIES));
        let lost = |first: u32| {
            let mut hits = [0u8; 16];
            for thread in first..sampled.min(first + banks) {
                hits[(self.layout.index(deal.place(thread)) & (banks - 1)) as usize] += 1;
            }
            u32::from(hits.into_iter().fold(1, u8::max)) - 1
        };
        let lost: u32 = (0..sampled).step_by(banks as usize).map(lost).sum();
        f64::from(lost) / f64::from(sampled.div_ceil(banks))
    }
}

fn even(step: u32) -> Spacing {
    Spacing { group: Divisor::new(1u32), step, jump: 0 }
}
