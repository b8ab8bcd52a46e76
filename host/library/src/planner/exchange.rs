//! Lays out the shared memory through which values go from one pass to the next.
//!
//! Padding keeps the threads of a warp on different banks. It goes between groups of elements, so that
//! a butterfly's values stay evenly spaced. We try each amount, and count the conflicts that are left.

use super::pass::{Arrival, Course, Pass};
use gpu_kernels::divisor::Divisor;
use gpu_kernels::layout::{Place, SharedLayout, Spacing};

/// The bytes that shared memory serves in one cycle, if they are on different banks.
const BANK_ROW_BYTES: u32 = 128;
/// Conflicts are counted over this many butterflies. The pattern of the others is much the same.
const SAMPLED_BUTTERFLIES: u32 = 128;

/// Matrices in natural order, which lie row by row.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Image {
    pub tiles: u32,
    pub height: u32,
    pub width: u32,
    /// The real numbers in an element.
    pub parts: u32,
}

/// Where one pass has its values. Distances count accesses.
#[derive(Clone, Copy, Debug)]
pub struct Side {
    pub pass: Pass,
    pub layout: SharedLayout,
    /// From one value of a butterfly to the next.
    pub step: u32,
    /// The real numbers in an access.
    pub width: u32,
    /// The real numbers from one element of a line to the next, in an image.
    pub stride: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct Exchange {
    pub put: Side,
    pub take: Side,
    /// The shared memory that it uses.
    pub bytes: u32,
    /// The cycles lost to conflicts on both sides, over those that one side would take without any.
    pub conflict_share: f64,
}

impl Image {
    pub fn reals(self) -> u32 {
        self.tiles * self.height * self.width * self.parts
    }

    /// The most real numbers that one access along a row can take.
    pub fn grain(self) -> u32 {
        2 - self.width * self.parts % 2
    }
}

impl Exchange {
    /// The exchange that brings `to` its values, within `budget` bytes.
    pub fn between<T>(from: Pass, to: Pass, budget: u32) -> Self {
        if let Arrival::Staged(image, courses) = to.arrival {
            return Self::staged::<T>([from, to], image, courses, budget);
        }
        if let Arrival::Sent(image, course) = to.arrival {
            return Self::sent::<T>(to, image, course);
        }
        let has_rows = [from, to].iter().any(|pass| pass.course == Course::Along) && to.lines > 1;
        Self::least_conflicts::<T>([true, has_rows], budget, |[group_pad, row_pad]| {
            let sides = Side::along_axis(from, to, group_pad, row_pad);
            let last = Place { line: to.lines - 1, butterfly: to.butterflies_per_line() - 1 };
            (sides, 2 * (sides[1].layout.index(last) as u32 + (to.radix - 1) * sides[1].step + 1))
        })
    }

    /// The exchange in which values meet their mirror images, in lines of `length` and one more.
    pub fn mirror<T>(pass: Pass, length: u32, budget: u32) -> Self {
        let [height, width] = match pass.course {
            Course::Down => [length + 1, pass.lines],
            _ => [pass.lines, length + 1],
        };
        let image = Image { tiles: 1, height, width, parts: 2 };
        Self::staged::<T>([pass; 2], image, [pass.course; 2], budget)
    }

    /// The receiving side of an exchange among the blocks of a cluster. It has no padding.
    pub fn sent<T>(pass: Pass, image: Image, course: Course) -> Self {
        Self::staged::<T>([pass; 2], image, [course; 2], 0)
    }

    fn staged<T>(passes: [Pass; 2], image: Image, courses: [Course; 2], budget: u32) -> Self {
        let rows = image.tiles * image.height;
        Self::least_conflicts::<T>([false, rows > 1], budget, |[_, row_pad]| {
            let pad = row_pad * image.grain();
            let sides = [0, 1].map(|side| Side::in_order(passes[side], courses[side], image, pad));
            (sides, image.reals() + (rows - 1) * pad)
        })
    }

    /// The layout with the fewest conflicts, and then the least padding. `padded` gives the sides,
    /// and the real numbers that they take, for two amounts of padding that may be `useful`.
    fn least_conflicts<T>(
        useful: [bool; 2],
        budget: u32,
        padded: impl Fn([u32; 2]) -> ([Side; 2], u32),
    ) -> Self {
        let real_bytes = size_of::<T>() as u32;
        let amounts = |useful| 0..if useful { BANK_ROW_BYTES / 2 / real_bytes } else { 1 };
        // Most paddings are worse than the best so far, and their count stops once that is clear.
        let counted = |([put, take], reals): ([Side; 2], u32), too_many: f64| {
            let of_put = put.conflict_share(real_bytes, |share| share >= too_many);
            let of_take = take.conflict_share(real_bytes, |share| of_put + share >= too_many);
            Self { put, take, bytes: reals * real_bytes, conflict_share: of_put + of_take }
        };

        let mut best = counted(padded([0, 0]), f64::INFINITY);
        for group_pad in amounts(useful[0]) {
            for row_pad in amounts(useful[1]) {
                let (sides, reals) = padded([group_pad, row_pad]);
                if best.conflict_share == 0.0 || reals * real_bytes > budget {
                    break;
                }
                let exchange = counted((sides, reals), best.conflict_share);
                if exchange.conflict_share < best.conflict_share {
                    best = exchange;
                }
            }
        }
        best
    }
}

impl Side {
    /// Stockham's reordering. A group is the `to.span` elements of one finished sub-transform.
    fn along_axis(from: Pass, to: Pass, group_pad: u32, row_pad: u32) -> [Self; 2] {
        let padded_length = to.length + to.length / to.span * group_pad + row_pad;
        // Columns are interleaved, so that neighbouring threads stay on neighbouring elements.
        let (lines, element) = match [from.course, to.course] {
            [Course::Down, Course::Down] => (even(1), to.lines),
            _ => (even(padded_length), 1),
        };
        let side = |pass, group, jump, step| {
            let layout = SharedLayout { lines, butterflies: grouped(group, element, jump) };
            Self { pass, layout, step, width: 2, stride: 2 * element }
        };
        let apart = to.butterflies_per_line();
        [
            side(from, from.span, (to.span - from.span) * element + group_pad, from.span * element),
            side(to, to.span, group_pad, apart * element + apart / to.span * group_pad),
        ]
    }

    /// For lines that take this `course` through an image with `pad` real numbers after each row.
    fn in_order(pass: Pass, course: Course, image: Image, pad: u32) -> Self {
        let width = if course == Course::Down { image.parts } else { image.grain() };
        let row = image.width * image.parts / width;
        let pitch = row + pad / width;
        let (lines, element, stride) = match course {
            Course::Along => (even(pitch), 1, image.parts),
            Course::Down => (grouped(row, 1, image.height * pitch - row), pitch, pitch * width),
            Course::Flat => (grouped(row, 1, pitch - row), 1, width),
        };
        let layout = SharedLayout { lines, butterflies: even(element) };
        Self { pass, layout, step: pass.butterflies_per_line() * element, width, stride }
    }

    /// The cycles lost for each that is needed, or the first part of them that is `enough`.
    fn conflict_share(&self, real_bytes: u32, enough: impl Fn(f64) -> bool) -> f64 {
        // So many neighbouring threads are served at once.
        let banks = BANK_ROW_BYTES / (self.width * real_bytes);
        let (deal, sampled) = (self.pass.deal(0), self.pass.butterflies().min(SAMPLED_BUTTERFLIES));
        let lost = |first: u32| {
            let mut hits = [0u8; 32];
            for thread in first..sampled.min(first + banks) {
                hits[(self.layout.index(deal.place(thread)) as u32 & (banks - 1)) as usize] += 1;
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

fn even(step: u32) -> Spacing {
    grouped(1, step, 0)
}
