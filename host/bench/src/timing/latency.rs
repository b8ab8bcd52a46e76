//! Times single calls by the host's clock, so that the launch counts.

use super::median::median_ms;
use anyhow::Result;
use ptxfft::Stream;
use serde::{Deserialize, Serialize};
use std::time::{Duration, Instant};

/// Each contender has twice as many turns, there and back.
pub const ROUNDS: usize = 5;
/// Calls that start each turn, and are thrown away.
const WARM_UP: usize = 3;
/// A turn has the most calls, or at least the fewest once it has lasted `PATIENCE`.
const CALLS: (usize, usize) = (3, 200);
const PATIENCE: Duration = Duration::from_millis(10);

/// Medians, in microseconds.
#[derive(Clone, Copy, Deserialize, Serialize)]
pub struct Latency {
    /// One call, and the wait for it.
    pub call_us: f64,
    /// Each of many calls that are queued back to back.
    pub queued_us: f64,
    /// Each of many calls in a CUDA graph, which leaves out the host's time.
    pub graph_us: Option<f64>,
}

#[derive(Default)]
pub struct Calls {
    awaited: Vec<Duration>,
    /// The mean of each turn.
    queued: Vec<Duration>,
    pub graph_us: Option<f64>,
}

impl Calls {
    /// Waits for each of some calls, and then queues as many again and waits once.
    pub fn take_turn(
        &mut self,
        stream: &Stream,
        mut enqueue: impl FnMut() -> Result<()>,
    ) -> Result<()> {
        let mut time = |calls: usize| -> Result<Duration> {
            let start = Instant::now();
            (0..calls).try_for_each(|_| enqueue())?;
            stream.synchronize()?;
            Ok(start.elapsed() / calls as u32)
        };
        time(WARM_UP)?;
        let (start, mut calls) = (Instant::now(), 0);
        while calls < CALLS.0 || calls < CALLS.1 && start.elapsed() < PATIENCE {
            self.awaited.push(time(1)?);
            calls += 1;
        }
        self.queued.push(time(calls)?);
        Ok(())
    }

    /// `None` before its first turn.
    pub fn latency(&self) -> Option<Latency> {
        let micros = |times: &[Duration]| 1e3 * median_ms(times.to_vec());
        (!self.queued.is_empty()).then(|| Latency {
            call_us: micros(&self.awaited),
            queued_us: micros(&self.queued),
            graph_us: self.graph_us,
        })
    }
}
