//! Orders the accesses of blocks through the elements that they release and acquire.
//!
//! Unlike a fence, this is exact: a block that waits on the wrong element learns nothing.

use super::stamp::Stamp;
use std::collections::HashMap;

/// The releases of a launch, by the address of their element.
#[derive(Debug, Default)]
pub struct Handoffs {
    released: HashMap<u64, Vec<Release>>,
    /// What the running block has acquired, and when.
    acquired: Vec<(Stamp, Seen)>,
}

/// The first so many releases of an element.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Seen {
    address: u64,
    count: usize,
}

/// All that a block did from its start to its last barrier, and what it had acquired by then.
#[derive(Debug)]
struct Release {
    start: u32,
    barrier: u32,
    inherited: Vec<Seen>,
}

impl Handoffs {
    pub fn start_block(&mut self) {
        self.acquired.clear();
    }

    /// By a block that started, and last passed a barrier, at these times.
    pub fn release(&mut self, address: u64, start: u32, barrier: u32) {
        let inherited = self.acquired.iter().filter(|(stamp, _)| stamp.time < barrier);
        let inherited = inherited.map(|&(_, seen)| seen).collect();
        self.released.entry(address).or_default().push(Release { start, barrier, inherited });
    }

    pub fn acquire(&mut self, address: u64, stamp: Stamp) {
        let releases = self.released.get(&address).map_or(&[][..], Vec::as_slice);
        let inherited = releases.iter().flat_map(|release| release.inherited.iter().copied());
        for seen in inherited.chain([Seen { address, count: releases.len() }]) {
            if self.acquired.iter().all(|(_, known)| *known != seen) {
                self.acquired.push((stamp, seen));
            }
        }
    }

    /// Whether another block's access at this time is over, for a thread that knows of some acquisitions.
    pub fn is_over(&self, time: u32, knows: impl Fn(Stamp) -> bool) -> bool {
        self.acquired.iter().filter(|(stamp, _)| knows(*stamp)).any(|(_, seen)| {
            let releases =
                self.released.get(&seen.address).map_or(&[][..], |all| &all[..seen.count]);
            let next = releases.get(releases.partition_point(|release| release.barrier <= time));
            next.is_some_and(|release| release.start <= time)
        })
    }
}
