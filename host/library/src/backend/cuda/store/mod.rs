//! The scratch that a card keeps from one run to the next.

mod pool;
mod spare;

use super::driver::capture;
use crate::{Card, GpuError};
use cust::sys::CUdevice;
use pool::Pool;
use spare::Spare;

/// The card has this many times the memory that we keep between runs. On an H100, that covers the scratch of
/// 2 GiB of data. A run of 2^20 points and a wait take 29 µs with kept scratch, and 135 µs with new.
const CARD_OVER_CAP: usize = 32;

/// Where a card's scratch comes from. Make it, use it and drop it with the card's context current.
#[derive(Debug)]
pub enum Store {
    Pool(Pool),
    Spare(Spare),
}

impl Store {
    /// A card that has pools may still refuse one, as each takes a large range of addresses.
    pub fn new(device: CUdevice, card: &Card) -> Self {
        let cap = card.memory / CARD_OVER_CAP;
        let pool = card.has_pools.then(|| Pool::new(device, cap).ok()).flatten();
        pool.map_or_else(|| Self::Spare(Spare::new(cap)), Self::Pool)
    }

    /// What it keeps for later runs, and the driver does not count as free.
    pub fn idle_bytes(&self) -> Result<usize, GpuError> {
        match self {
            Self::Pool(pool) => capture::aside(|| pool.idle_bytes()),
            Self::Spare(spare) => Ok(spare.idle_bytes()),
        }
    }

    /// Gives all of that back. It may wait for the card.
    pub fn empty(&self) -> Result<(), GpuError> {
        match self {
            Self::Pool(pool) => pool.empty()?,
            Self::Spare(spare) => spare.empty(),
        }
        Ok(())
    }
}
