//! Masks, absent lanes, and what `sync_warp` orders.

use super::{fault, race, run, zeros};
use gpu_std::prelude::*;
use gpu_std::sim::{Cause, Rival};
use gpu_std::warp::*;
use ptxfft::LaunchConfig;

fn block(threads: u32) -> LaunchConfig {
    LaunchConfig::new(1, threads)
}

/// The lanes below `taking_part` shuffle, and the others return or go on to a barrier.
#[kernel]
fn some_shuffle(taking_part: u32, mask: u32, delta: u32, barriers: u32) {
    if lane_id() < taking_part {
        warp_shuffle_down(mask, 1.0_f64, delta, 16);
    }
    (0..barriers).for_each(|_| thread::sync_threads());
}

#[test]
fn a_mask_that_some_lanes_miss() {
    for barriers in [0, 1] {
        assert_eq!(run(some_shuffle::call(16, 0xffff, 1, barriers), block(64)), Ok(()));
        let fault = fault(some_shuffle::call(16, FULL_MASK, 1, barriers), block(64));
        let message = fault.to_string();
        assert!(
            message.starts_with(
                "kernel `some_shuffle`, block 0, thread 16: missed the shuffle_down at "
            ),
            "{message}"
        );
        assert!(message.contains("warps.rs:"), "{message}");
        assert!(message.ends_with("where lane 0 waits for the mask 0xffffffff"), "{message}");
    }
}

#[test]
fn a_mask_that_leaves_out_its_own_lane() {
    let fault = fault(some_shuffle::call(17, 0xffff, 1, 0), block(32));
    assert!(matches!(fault.cause, Cause::OutsideMask { lane: 16, mask: 0xffff, .. }), "{fault}");
}

#[test]
fn a_shuffle_that_reads_an_absent_lane() {
    let outside_mask = fault(some_shuffle::call(8, 0xff, 2, 0), block(32));
    assert_eq!(outside_mask.thread, 6);
    assert!(matches!(outside_mask.cause, Cause::AbsentLane { lane: 8, lanes: 0xff, .. }));

    assert_eq!(run(some_shuffle::call(32, FULL_MASK, 1, 0), block(48)), Ok(()));
    let beyond_block = fault(some_shuffle::call(32, FULL_MASK, 1, 0), block(40));
    assert_eq!(beyond_block.thread, 39);
    assert!(matches!(beyond_block.cause, Cause::AbsentLane { lane: 8, lanes: 0xff, .. }));
}

/// Lane 5 differs from the others: in its mask if `odd` is 0, in its instruction if 1, and in its place if 2.
#[kernel]
fn one_differs(odd: u32) {
    match (lane_id(), odd) {
        (5, 0) => _ = warp_vote_any(0xff, true),
        (5, 1) => sync_warp(FULL_MASK),
        (5, _) => _ = warp_vote_any(FULL_MASK, false),
        _ => _ = warp_vote_any(FULL_MASK, true),
    }
}

#[test]
fn lanes_must_agree_on_the_mask_and_the_instruction() {
    for odd in [0, 1] {
        let fault = fault(one_differs::call(odd), block(32));
        assert!(matches!(
            (fault.thread, fault.cause),
            (5, Cause::MissedMask { operation: "vote", .. })
        ));
    }
    assert_eq!(run(one_differs::call(2), block(32)), Ok(()));
}

#[kernel]
fn bad_width() {
    warp_shuffle_idx(FULL_MASK, 0_u32, 0, 12);
}

#[test]
fn a_width_that_is_no_power_of_two() {
    let message = "the width of a shuffle must be a power of two up to 32";
    assert_eq!(fault(bad_width::call(), block(32)).cause, Cause::Panic(message.into()));
}

#[kernel]
fn active(out: Global<u32>) {
    (0..100).for_each(|_| _ = out.atomic(lane_id()).load());
    let mask = if lane_id().is_multiple_of(4) { activemask() } else { 0 };
    sync_warp(FULL_MASK);
    out.write(lane_id(), mask);
}

#[test]
fn the_active_lanes_are_those_of_a_branch() {
    let mut out = zeros(32);
    run(active::call(&mut out), block(32)).unwrap();
    assert_eq!(out.to_vec().unwrap(), [0x1111_1111, 0, 0, 0].repeat(8));
}

/// Each thread writes its element, waits for its `group` of lanes, and reads another's. With no group it shuffles.
#[kernel]
fn swap(group: u32, distance: u32) {
    let (thread, values) = (thread::thread_idx_x(), shared![u32; 64]);
    values.write(thread, 0);
    thread::sync_threads();
    values.write(thread, thread);
    match group {
        0 => _ = shuffle(thread, 0),
        _ => sync_warp(FULL_MASK >> (32 - group) << (lane_id() / group * group)),
    }
    values.read(thread ^ distance);
}

#[test]
fn sync_warp_orders_only_its_own_lanes() {
    assert_eq!(run(swap::call(32, 16), block(64)), Ok(()));
    assert_eq!(run(swap::call(8, 4), block(64)), Ok(()));
    assert_eq!(race(swap::call(8, 8), block(64)), (0, "read", Rival::Thread(8), "wrote"));
    assert_eq!(race(swap::call(32, 32), block(64)), (32, "wrote", Rival::Thread(0), "read"));
}

#[test]
fn a_shuffle_orders_no_memory() {
    assert_eq!(race(swap::call(0, 1), block(64)), (0, "read", Rival::Thread(1), "wrote"));
}

/// All lanes read an element, and then lane 0 overwrites it.
#[kernel]
fn overwrite(data: Global<u32>, mask: u32) {
    data.read(0);
    shuffle(0_u32, 0);
    if mask >> lane_id() & 1 == 1 {
        sync_warp(mask);
    }
    if lane_id() == 0 {
        data.write(0, data.read(0) + 1);
    }
}

#[test]
fn the_first_reader_may_be_the_one_who_races() {
    let mut data = zeros(1);
    assert_eq!(run(overwrite::call(&mut data, FULL_MASK), block(32)), Ok(()));
    for mask in [0, 0xffff] {
        assert_eq!(
            race(overwrite::call(&mut data, mask), block(32)),
            (0, "wrote", Rival::Thread(31), "read")
        );
    }
}
