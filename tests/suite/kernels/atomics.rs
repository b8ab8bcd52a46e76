//! Atomics beside each other and beside plain accesses, and what fences order.

use super::{fault, race, run, zeros};
use gpu_std::prelude::*;
use gpu_std::sim::{Cause, Rival};
use ptxfft::LaunchConfig;

const ATOMIC: &str = "atomically accessed";
const NOBODY: u32 = u32::MAX;

/// Every thread adds 1, and then one `reader` and one `writer` make plain accesses.
#[kernel]
fn count(counter: Global<u32>, barriers: u32, reader: u32, writer: u32) {
    counter.atomic(0).fetch_add(1);
    (0..barriers).for_each(|_| thread::sync_threads());
    if thread::index_1d() == reader {
        counter.read(0);
    }
    if thread::index_1d() == writer {
        counter.write(0, 0);
    }
}

#[test]
fn atomics_do_not_race() {
    let mut counter = zeros(1);
    run(count::call(&mut counter, 0, NOBODY, NOBODY), LaunchConfig::new(3, 50)).unwrap();
    assert_eq!(counter.to_vec().unwrap(), [150]);
}

#[test]
fn an_atomic_races_with_a_plain_access() {
    let (mut counter, one, two) = (zeros(1), LaunchConfig::new(1, 50), LaunchConfig::new(2, 50));
    let mut race = |barriers, reader, writer, config| {
        race(count::call(&mut counter, barriers, reader, writer), config)
    };
    assert_eq!(race(0, 0, NOBODY, one), (1, ATOMIC, Rival::Thread(0), "read"));
    assert_eq!(race(0, NOBODY, 0, one), (1, ATOMIC, Rival::Thread(0), "wrote"));
    assert_eq!(race(0, 49, NOBODY, one), (49, "read", Rival::Thread(0), ATOMIC));
    assert_eq!(race(0, NOBODY, 49, one), (49, "wrote", Rival::Thread(0), ATOMIC));
    assert_eq!(race(1, 0, NOBODY, two), (0, ATOMIC, Rival::OtherBlock, "read"));
    assert_eq!(race(1, 99, NOBODY, two), (49, "read", Rival::OtherBlock, ATOMIC));
    assert_eq!(run(count::call(&mut counter, 1, 7, 7), one), Ok(()));
}

/// Counts in shared memory. `steps` has a bit each for the zero, the barrier after it, and that before the read.
#[kernel]
fn count_in_shared(steps: u32) {
    let counter = shared![u32; 1];
    if steps & 1 != 0 && thread::first() {
        counter.write(0, 0);
    }
    (0..steps >> 1 & 1).for_each(|_| thread::sync_threads());
    counter.atomic(0).fetch_add(1);
    (0..steps >> 2).for_each(|_| thread::sync_threads());
    counter.read(0);
}

#[test]
fn a_counter_in_shared_memory_needs_a_zero_and_two_barriers() {
    let config = LaunchConfig::new(1, 64);
    assert_eq!(run(count_in_shared::call(0b111), config), Ok(()));
    assert_eq!(
        fault(count_in_shared::call(0b110), config).cause,
        Cause::UnwrittenShared { offset: 0 }
    );
    assert_eq!(race(count_in_shared::call(0b101), config), (1, ATOMIC, Rival::Thread(0), "wrote"));
    assert_eq!(race(count_in_shared::call(0b011), config), (1, ATOMIC, Rival::Thread(0), "read"));
}

#[test]
fn an_atomic_stays_in_a_buffer_that_may_be_written() {
    let (config, memory) = (LaunchConfig::new(1, 1), "`counter`");
    let cause = |call| fault(call, config).cause;
    let (full, mut empty) = (zeros(1), zeros(0));
    assert_eq!(cause(count::call(&full, 0, NOBODY, NOBODY)), Cause::ReadOnly { memory, offset: 0 });
    let outside = Cause::OutOfBounds { memory, offset: 0, size: 4, length: 0 };
    assert_eq!(cause(count::call(&mut empty, 0, NOBODY, NOBODY)), outside);
}

fn fence(kind: u32) {
    match kind {
        0 => {}
        1 => thread::block_fence(),
        _ => thread::device_fence(),
    }
}

/// In block 0 the `writer` leaves a value, and thread 0 raises a flag. Block 1 sees the flag and reads the value.
#[kernel]
fn pass(data: Global<u32>, writer: u32, barriers: u32, fences: [u32; 2]) {
    if thread::index_1d() == writer {
        data.write(0, 42);
    }
    (0..barriers).for_each(|_| thread::sync_threads());
    if thread::first() {
        fence(fences[0]);
        data.atomic(1).store(1);
    } else if thread::block_idx_x() == 1 && data.atomic(1).load() == 1 {
        fence(fences[1]);
        data.read(0);
    }
}

#[test]
fn data_passes_between_blocks_only_with_a_device_fence_on_each_side() {
    let (mut data, config) = (zeros(2), LaunchConfig::new(2, 8));
    assert_eq!(run(pass::call(&mut data, 0, 0, [2, 2]), config), Ok(()));
    assert_eq!(run(pass::call(&mut data, 5, 1, [2, 2]), config), Ok(()));
    for (writer, fences) in [(0, [0, 2]), (0, [2, 0]), (0, [1, 2]), (0, [2, 1]), (5, [2, 2])] {
        let found = race(pass::call(&mut data, writer, 0, fences), config);
        assert_eq!(found, (0, "read", Rival::OtherBlock, "wrote"), "{writer}, {fences:?}");
    }
}

/// Each thread adds 1 with plain accesses, while it holds a lock.
#[kernel]
fn locked(data: Global<u32>, fences: u32) {
    while data.atomic(1).compare_and_swap(0, 1) == 1 {}
    fence(fences);
    let count = data.read(0);
    thread::nanosleep(1);
    data.write(0, count + 1);
    fence(fences);
    data.atomic(1).store(0);
}

#[test]
fn a_lock_needs_its_fences() {
    let (mut data, config) = (zeros(2), LaunchConfig::new(3, 40));
    run(locked::call(&mut data, 2), config).unwrap();
    assert_eq!(data.to_vec().unwrap(), [120, 0]);
    assert_eq!(race(locked::call(&mut data, 0), config), (1, "read", Rival::Thread(0), "wrote"));
}

#[kernel]
fn wait_for_last_block(flag: Global<u32>) {
    if thread::block_idx_x() == 1 {
        flag.atomic(0).store(1);
    }
    while flag.atomic(0).load() == 0 {}
}

#[test]
fn a_wait_for_a_later_block_ends() {
    let fault = fault(wait_for_last_block::call(&mut zeros(1)), LaunchConfig::new(2, 2));
    assert_eq!((fault.block, fault.cause), (0, Cause::Stuck));
}

/// Thread 0 counts its tries until thread 32 raises the flag, or else all wait at a barrier for a flag that stays down.
#[kernel]
fn wait_busily(data: Global<u32>, at_barrier: u32) {
    while at_barrier == 1 && thread::sync_threads_or(data.atomic(0).load()) == 0 {}
    if thread::index_1d() == 32 {
        data.atomic(0).store(1);
    }
    while thread::first() && data.atomic(0).load() == 0 {
        data.atomic(1).fetch_add(1);
    }
}

#[test]
fn a_wait_that_does_other_work_ends_too() {
    let config = LaunchConfig::new(1, 33);
    assert_eq!(run(wait_busily::call(&mut zeros(2), 0), config), Ok(()));
    assert_eq!(fault(wait_busily::call(&mut zeros(2), 1), config).cause, Cause::Stuck);
}

#[kernel]
fn greatest(result: Global<f32>, len: usize) {
    for i in thread::grid_stride(len) {
        result.atomic(0).fetch_max((i % 1000) as f32);
    }
}

#[test]
fn a_maximum_that_no_longer_changes_is_no_wait() {
    let mut result = zeros(1);
    run(greatest::call(&mut result, 5_000_000), LaunchConfig::new(1, 64)).unwrap();
    assert_eq!(result.to_vec().unwrap(), [999.0]);
}
