//! Takes an array through a list of hops, one at a time or two as a tile.

use super::array::Array;
use super::hop::Hop;
use super::port::Port;
use super::search::choose;
use super::ways::Axis;
use super::{Limits, Sweep};

/// What every choice of sweeps depends on.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub limits: &'a Limits,
    /// How far down its list each choice goes. It is 0, but for surveys and tests.
    pub choice: usize,
    /// The real numbers at the start of each item's scratch that hold arrays.
    pub reserved: i64,
}

impl Setting<'_> {
    pub fn capacity<T>(self) -> u32 {
        self.limits.block_capacity::<T>() as u32
    }

    pub fn choose<T>(self, ways: Vec<Vec<Sweep>>) -> Vec<Sweep> {
        choose::<T, _>(ways.into_iter().map(|way| ((), way)).collect(), self.limits, self.choice).1
    }

    /// The sweeps from the first array to the last, through the one between.
    pub fn relay<T>(self, hops: &[Hop], [input, middle, output]: [&Array; 3]) -> Vec<Sweep> {
        let ends = |first: usize, count: usize| {
            [
                if first == 0 { input } else { middle },
                if first + count == hops.len() { output } else { middle },
            ]
        };
        let (mut sweeps, mut number) = (Vec::new(), 0);
        while let Some(hop) = hops.get(number) {
            let next = hops.get(number + 1);
            if let Some(tile) = next.and_then(|next| self.tile::<T>([hop, next], ends(number, 2))) {
                sweeps.push(tile);
                number += 2;
            } else {
                let (line, ports) = hop.placed(ends(number, 1), None);
                let ways = Axis { line, ports, reserved: self.reserved }.ways::<T>(self.limits);
                sweeps.extend(self.choose::<T>(ways));
                number += 1;
            }
        }
        sweeps
    }

    /// Two axes in one sweep, if they fit a block and hold the array's neighbouring elements.
    fn tile<T>(self, [first, second]: [&Hop; 2], arrays: [&Array; 2]) -> Option<Sweep> {
        let leg = |hop: &Hop, other: &Hop| hop.tile_leg(other.axis, arrays, self.capacity::<T>());
        let ((down, [source, _]), (across, [_, target])) =
            (leg(first, second)?, leg(second, first)?);
        let is_innermost = |port: &Port| {
            let nearest = port.stride.abs().min(port.inner[0].stride.abs());
            port.outer.iter().all(|digit| digit.stride == 0 || digit.stride.abs() >= nearest)
        };
        let is_innermost = is_innermost(&source) && is_innermost(&target);
        let tile = Sweep::new([source, target], vec![down, across]);
        (is_innermost && tile.fits(self.capacity::<T>())).then_some(tile)
    }
}
