//! The speed of the bus, as copies between pinned memory and a card reach it.

use super::median::median_ms;
use crate::foreign::succeeded;
use anyhow::{Context, Result};
use cust::memory::LockedBuffer;
use cust::sys;
use ptxfft::Device;
use std::time::Instant;

/// A copy has at most so many bytes, and is repeated so often.
const BYTES: usize = 256 << 20;
const RUNS: usize = 7;

/// In bytes a second, each way.
pub struct Bus {
    pub to_card: f64,
    pub to_host: f64,
    /// While copies go both ways.
    pub both: f64,
}

impl Bus {
    pub fn measure(device: &Device) -> Result<Self> {
        let bytes = BYTES.min(device.free_memory()?.context("the copies need a GPU")? / 4);
        let way = || -> Result<_> {
            let pinned = device.with_context(|| LockedBuffer::new(&0u8, bytes))??;
            Ok((device.stream()?, device.zeros::<u8>(bytes)?, pinned))
        };
        let mut ways = [way()?, way()?];
        device.with_context(move || {
            let mut speed = |used: [bool; 2]| {
                let mut times = Vec::new();
                for _ in 0..RUNS {
                    let start = Instant::now();
                    for at in (0..2).filter(|&at| used[at]) {
                        let (stream, buffer, pinned) = &mut ways[at];
                        let (stream, card) = stream
                            .cuda_handle()
                            .zip(buffer.device_address())
                            .context("the copies need a GPU")?;
                        let (stream, host) = (stream.cast(), pinned.as_mut_ptr().cast());
                        // SAFETY: both hold so many bytes, and nothing else uses them before the wait below.
                        let code = unsafe {
                            match at {
                                0 => sys::cuMemcpyHtoDAsync_v2(card, host, bytes, stream),
                                _ => sys::cuMemcpyDtoHAsync_v2(host, card, bytes, stream),
                            }
                        };
                        succeeded("a pinned copy", code as i32)?;
                    }
                    ways.iter().try_for_each(|(stream, ..)| stream.synchronize())?;
                    times.push(start.elapsed());
                }
                anyhow::Ok(1e3 * bytes as f64 / median_ms(times))
            };
            let (to_card, to_host) = (speed([true, false])?, speed([false, true])?);
            Ok(Self { to_card, to_host, both: speed([true, true])? })
        })?
    }
}
