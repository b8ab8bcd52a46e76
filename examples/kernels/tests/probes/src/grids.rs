//! Places in a grid, the block's barriers, shared arrays and the sizes of an access.

use gpu_std::Dim3;
use gpu_std::prelude::*;

#[kernel]
fn places(out: Global<[u32; 4]>) {
    use thread::*;
    let all = [thread_idx(), block_idx(), block_dim(), grid_dim(), index_3d()];
    for (part, Dim3 { x, y, z }) in (0..).zip(all) {
        out.write(5 * index() + part, [x, y, z, warp::lane_id() + 100 * u32::from(first())]);
    }
}

#[kernel]
fn counts(out: Global<[u32; 4]>) {
    let thread = thread::thread_idx_x();
    let count = thread::sync_threads_count(thread % 3 * 7);
    let all = thread::sync_threads_and(thread + thread::block_idx_x());
    let any = thread::sync_threads_or(u32::from(thread == 69) * thread::block_idx_x());
    out.write(thread::index_1d(), [count, all, any, 0]);
}

/// A helper has one array, however often it is called.
fn kept<const LEN: usize>() -> Shared<u8> {
    shared![u8; 2 * LEN]
}

/// Reverses each block's elements, by way of two static arrays and the far end of the dynamic memory.
#[kernel(LEN = [40])]
fn reverse<const LEN: usize>(
    narrow: Global<u8>,
    halves: Global<f16>,
    wide: Global<[f32; 4]>,
    far: i64,
) {
    let (thread, i) = (thread::thread_idx_x() as usize, thread::index_1d());
    let (dynamic, others) =
        (shared::dynamic_shared_mem::<u8>().offset(far).cast(), shared![bf16; LEN]);
    kept::<LEN>().write(thread, narrow.read(i));
    others.write(thread, bf16::from_f32(halves.read(i).to_f32()));
    dynamic.write(thread, wide.read(i));
    thread::sync_threads();
    narrow.write(i, kept::<LEN>().read(LEN - 1 - thread));
    halves.write(i, f16::from_f32(others.read(LEN - 1 - thread).to_f32()));
    wide.write(i, dynamic.read(LEN - 1 - thread));
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::support::{launch, upload, zeros};
    use ptxfft::LaunchConfig;

    #[test]
    fn each_thread_knows_its_place() {
        let (grid, block) = ([2, 3, 4], [5, 4, 3]);
        let mut out = zeros(5 * 24 * 60);
        launch(places::call(&mut out), LaunchConfig::new(grid, block));
        let place = |n: u32, [x, y, _]: [u32; 3]| [n % x, n / x % y, n / x / y];
        for (number, found) in (0..).zip(out.to_vec().unwrap().chunks(5)) {
            let (thread, of_block) = (place(number % 60, block), place(number / 60, grid));
            let whole = [0, 1, 2].map(|axis| of_block[axis] * block[axis] + thread[axis]);
            let last = if number == 0 { 100 } else { number % 60 % 32 };
            assert_eq!(
                found,
                [thread, of_block, block, grid, whole].map(|[x, y, z]| [x, y, z, last])
            );
        }
    }

    #[test]
    fn a_barrier_counts() {
        let mut out = zeros(140);
        launch(counts::call(&mut out), LaunchConfig::new(2, 70));
        assert_eq!(out.to_vec().unwrap(), [[[46, 0, 0, 0]; 70], [[46, 1, 1, 0]; 70]].concat());
    }

    #[test]
    fn shared_arrays_lie_apart_and_hold_any_size() {
        fn reversed<E: Copy>(values: &[E]) -> Vec<E> {
            values.chunks(40).flat_map(|block| block.iter().rev().copied()).collect()
        }
        let narrow: Vec<u8> = (0..120).collect();
        let halves: Vec<_> = narrow.iter().map(|&n| f16::from_f32(f32::from(n) / 4.0)).collect();
        let wide: Vec<_> =
            narrow.iter().map(|&n| [1.0, 2.0, 3.0, 4.0].map(|x| x * f32::from(n))).collect();
        // The second launch of the kernel asks for more than a block has by default.
        for far in [16, 60_000] {
            let (mut a, mut b, mut c) = (upload(&narrow), upload(&halves), upload(&wide));
            let config = LaunchConfig::new(3, 40).shared_bytes(far + 40 * 16);
            launch(reverse::call::<40>(&mut a, &mut b, &mut c, far as i64), config);
            assert_eq!(a.to_vec().unwrap(), reversed(&narrow));
            assert_eq!(b.to_vec().unwrap(), reversed(&halves));
            assert_eq!(c.to_vec().unwrap(), reversed(&wide));
        }
    }

    #[test]
    fn one_of_the_librarys_own_stages_is_launched_alone() {
        let values: Vec<_> = (0..64).map(|n| gpu_std::Complex::from(n as f32)).collect();
        let (source, mut target) = (upload(&values), zeros(64));
        let call =
            gpu_kernels::bit_reversal::bit_reverse::call::<f32>(&source, &mut target, 6, 64, 1);
        launch(call, LaunchConfig::new(1, 64));
        let expected: Vec<_> =
            (0..64_u8).map(|n| values[usize::from(n.reverse_bits() >> 2)]).collect();
        assert_eq!(target.to_vec().unwrap(), expected);
    }
}
