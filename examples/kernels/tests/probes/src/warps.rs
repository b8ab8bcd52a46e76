//! Shuffles, votes and `sync_warp`.

use gpu_std::prelude::*;
use gpu_std::warp::*;

/// Each lane's source in each of the four shuffles, plus 100 if that was in range.
#[kernel]
fn sources(operand: u32, width: u32, out: Global<[u32; 4]>) {
    let lane = lane_id();
    let found = [
        warp_shuffle_idx(FULL_MASK, lane, operand, width),
        warp_shuffle_up(FULL_MASK, lane, operand, width),
        warp_shuffle_down(FULL_MASK, lane, operand, width),
        warp_shuffle_xor(FULL_MASK, lane, operand, width),
    ];
    out.write(lane, found.map(|(source, is_in_range)| source + 100 * u32::from(is_in_range)));
}

#[kernel]
fn sizes(out: Global<[u64; 2]>) {
    let lane = lane_id();
    let (byte, triple) = (
        shuffle_up(lane as u8, 1),
        shuffle(core::array::from_fn::<_, 3, _>(|n| (lane << n) as u16), 31 - lane),
    );
    let wide = shuffle_xor(u64::from(lane) << 40 | 7, 1);
    out.write(lane, [wide, u64::from(byte) << 32 | u64::from(triple[2])]);
}

/// The even and the odd lanes vote apart, in a block whose last warp has 10 lanes.
#[kernel]
fn votes(out: Global<[u32; 4]>) {
    let (thread, lane) = (thread::thread_idx_x(), lane_id());
    let mask = 0x5555_5555 << (lane % 2);
    let (any, all) = (warp_vote_any(mask, lane == 3), warp_vote_all(mask, lane != 3));
    let ballot = if lane % 2 == 0 {
        warp_vote_ballot(mask, lane < 6)
    } else {
        !warp_vote_ballot(mask, lane >= 6)
    };
    let same = warp_match_any(FULL_MASK, u64::from(lane / 4) << 32 | u64::from(lane % 2));
    let agree = warp_match_all(mask, lane % 4 / 3).is_some();
    let is_active = activemask() >> lane & 1;
    out.write(
        thread,
        [ballot, same, u32::from(any) + 2 * u32::from(all) + 4 * u32::from(agree), is_active],
    );
}

/// Sums a warp's values through shared memory, with ever fewer lanes.
#[kernel]
fn halving_sum(out: Global<u32>) {
    let (thread, lane, values) = (thread::thread_idx_x(), lane_id(), shared![u32; 64]);
    values.write(thread, thread);
    for half in [16, 8, 4, 2, 1] {
        if lane < 2 * half {
            sync_warp(u32::MAX >> (32 - 2 * half));
        }
        if lane < half {
            values.write(thread, values.read(thread) + values.read(thread + half));
        }
    }
    if lane == 0 {
        out.write(thread / 32, values.read(thread));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::support::{launch, zeros};
    use ptxfft::LaunchConfig;

    #[test]
    fn a_shuffle_stays_in_its_group_as_in_cuda_c() {
        for width in [1, 2, 8, 32] {
            for operand in [0, 1, 3, 8, 21, 31] {
                let mut out = zeros(32);
                launch(sources::call(operand, width, &mut out), LaunchConfig::new(1, 32));
                for (lane, found) in (0..).zip(out.to_vec().unwrap()) {
                    let (group, place) = (lane / width, lane % width);
                    let expected = [
                        100 + group * width + operand % width,
                        if place >= operand { 100 + lane - operand } else { lane },
                        if place + operand < width { 100 + lane + operand } else { lane },
                        if (lane ^ operand) / width <= group {
                            100 + (lane ^ operand)
                        } else {
                            lane
                        },
                    ];
                    assert_eq!(found, expected, "lane {lane}, operand {operand}, width {width}");
                }
            }
        }
    }

    #[test]
    fn a_shuffle_passes_any_size() {
        let mut out = zeros(32);
        launch(sizes::call(&mut out), LaunchConfig::new(1, 32));
        let expected =
            |lane: u64| [(lane ^ 1) << 40 | 7, lane.saturating_sub(1) << 32 | (31 - lane) << 2];
        assert_eq!(out.to_vec().unwrap(), Vec::from_iter((0..32).map(expected)));
    }

    #[test]
    fn votes_count_the_lanes_of_their_mask() {
        let mut out = zeros(42);
        launch(votes::call(&mut out), LaunchConfig::new(1, 42));
        for (thread, found) in (0..).zip(out.to_vec().unwrap()) {
            let (lane, present) = (thread % 32, if thread < 32 { u32::MAX } else { 0x3ff });
            let same = 0b101 << (lane / 4 * 4 + lane % 2) & present;
            let expected = match lane % 2 {
                0 => [0b1_0101, same, 6, 1],
                _ => [!(0xaaaa_aa80 & present), same, 1, 1],
            };
            assert_eq!(found, expected, "thread {thread}");
        }
    }

    #[test]
    fn sync_warp_orders_shared_memory() {
        let mut out = zeros(2);
        launch(halving_sum::call(&mut out), LaunchConfig::new(1, 64));
        assert_eq!(out.to_vec().unwrap(), [496, 1520]);
    }
}
