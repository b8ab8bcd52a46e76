//! Predicts a schedule's time.

use super::limits::{REGISTERS, WARP};
use super::pass::{Course, Pass};
use super::{Limits, Schedule, Sweep, element_bytes};

fn registers<T>(schedule: &Schedule) -> u32 {
    let words = element_bytes::<T>() / 4;
    let held =
        schedule.passes().map(|pass| pass.rounds(schedule.threads) * pass.radix).max().unwrap_or(1);
    ((held + 6) * words + 12).next_multiple_of(8).max(32)
}

pub(super) fn resident_blocks<T>(schedule: &Schedule, limits: &Limits) -> u32 {
    let warps = schedule.threads.div_ceil(WARP);
    let shared = schedule.elements() * element_bytes::<T>() * 9 / 8 + limits.reserved_shared();
    let by_registers = REGISTERS / 4 / (WARP * registers::<T>(schedule)) * 4 / warps;
    let by_threads = limits.threads_per_multiprocessor / WARP / warps;
    (limits.shared_per_multiprocessor / shared)
        .min(by_registers)
        .min(by_threads)
        .min(limits.blocks_per_multiprocessor)
        .max(1)
}

/// The predicted time of a schedule, in copies.
pub fn cost<T>(sweep: Sweep, schedule: &Schedule, limits: &Limits) -> f64 {
    let bytes = f64::from(element_bytes::<T>());
    let elements = f64::from(schedule.elements());
    let threads = schedule.threads;
    let mut issue = 0.0;
    for pass in schedule.passes() {
        let r = f64::from(pass.radix);
        let prime = [11, 13, 17, 19, 23, 29, 31].contains(&pass.radix);
        let ops = if prime { r * (r + 2.0) } else { 3.3 * r * r.log2() }
            + if pass.span > 1 { 7.0 * (r - 1.0) } else { 0.0 };
        let full = pass.butterflies() / threads * threads.next_multiple_of(WARP)
            + (pass.butterflies() % threads).next_multiple_of(WARP);
        issue += f64::from(full) * (ops * bytes / 8.0 + 3.0 * r + 12.0) / elements;
    }
    let compute = issue / 110.0 * 8.0 / bytes;
    let waste =
        |pass: Pass| {
            let run =
                match sweep {
                    _ if pass.radix == 1 => 1000,
                    Sweep::Tile { width, .. } if pass.course == Course::Down => {
                        if schedule.units == 1 { 1000 } else { width }
                    }
                    _ if pass.course == Course::Down => pass.lines,
                    _ => pass.butterflies_per_line(),
                };
            let run = f64::from(run) * bytes;
            1.0 + (16.0 / run).powi(2) + 4.0 / run
        };
    let memory =
        (waste(schedule.passes().next().unwrap()) + waste(schedule.passes().last().unwrap())) / 2.0;
    let resident = f64::from(resident_blocks::<T>(schedule, limits));
    let cap = (REGISTERS / threads.next_multiple_of(4 * WARP)).min(255);
    let spill = f64::from(registers::<T>(schedule).saturating_sub(cap + 24)) / 30.0;
    let serial = (0.6 * memory
        + compute
        + (12000.0 + 1500.0 * schedule.passes().count() as f64) / (elements * bytes))
        / resident;
    let held = f64::from(registers::<T>(schedule)) * 8.0 / bytes;
    let largest = schedule.passes().map(|pass| pass.radix).max().unwrap_or(1);
    let greedy = if schedule.passes().all(|pass| pass.rounds(threads) * pass.radix < 2 * largest) {
        0.0
    } else {
        held / 800.0
    };
    (memory.powi(3) + compute.powi(3) + serial.powi(3)).cbrt()
        + spill
        + held / 800.0
        + greedy
        + 0.02 * schedule.passes().count() as f64
        + if threads < 60 { 0.1 } else { 0.0 }
}
