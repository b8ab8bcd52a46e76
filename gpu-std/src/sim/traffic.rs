//! Counts what a kernel's accesses would cost: bank conflicts, and sectors of device memory.

use crate::warp::WARP_SIZE;

const BANKS: u64 = 32;
const BANK_BYTES: u64 = 4;
const SECTOR_BYTES: u64 = 32;

/// Totals over the launches that were counted. Reads of tables are left out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Traffic {
    /// The cycles that shared memory would take with no bank conflicts.
    pub shared_cycles: u64,
    /// The cycles that bank conflicts add to those.
    pub conflict_cycles: u64,
    /// The bytes of device memory that threads asked for.
    pub bytes_used: u64,
    /// The bytes in the 32-byte sectors that each warp's access touched.
    pub bytes_moved: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Space {
    Global,
    Shared,
    Table,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Access {
    /// The kernel's call, and how many accesses the thread has made in it.
    pub instruction: (u32, u32),
    pub space: Space,
    pub thread: u32,
    pub address: u64,
    pub size: u64,
}

impl Access {
    /// Accesses with the same key are served together.
    fn group(&self) -> ((u32, u32), Space, u32) {
        let threads = match self.space {
            Space::Shared => (BANKS * BANK_BYTES / self.size.max(BANK_BYTES)) as u32,
            Space::Global | Space::Table => WARP_SIZE,
        };
        (self.instruction, self.space, self.thread / threads)
    }
}

impl Traffic {
    /// Adds one block's accesses, and empties the log.
    pub(super) fn count(&mut self, log: &mut Vec<Access>) {
        log.sort_unstable();
        for group in log.chunk_by(|a, b| a.group() == b.group()) {
            match group[0].space {
                Space::Global => {
                    self.bytes_used += group.iter().map(|access| access.size).sum::<u64>();
                    self.bytes_moved += touched(group, SECTOR_BYTES).len() as u64 * SECTOR_BYTES;
                }
                Space::Shared => {
                    let mut words_in_bank = [0; BANKS as usize];
                    for word in touched(group, BANK_BYTES) {
                        words_in_bank[(word % BANKS) as usize] += 1;
                    }
                    self.shared_cycles += 1;
                    self.conflict_cycles += words_in_bank.into_iter().fold(1, u64::max) - 1;
                }
                Space::Table => {}
            }
        }
        log.clear();
    }
}

/// The distinct units of `unit` bytes that the accesses touch.
fn touched(accesses: &[Access], unit: u64) -> Vec<u64> {
    let units =
        |access: &Access| access.address / unit..(access.address + access.size).div_ceil(unit);
    let mut all: Vec<u64> = accesses.iter().flat_map(units).collect();
    all.sort_unstable();
    all.dedup();
    all
}
