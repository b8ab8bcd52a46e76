//! Atomics in each memory, and fences.

use gpu_std::atomic::{Atomic, Number};
use gpu_std::prelude::*;

const STEPS: usize = 12;

/// Takes an element through every operation, and keeps what each returned.
fn exercise<T: Number>(element: Atomic<T>, [a, b, c]: [T; 3], out: Global<T>) {
    element.store(a);
    let returned: [T; STEPS] = [
        element.fetch_add(b),
        element.fetch_sub(c),
        element.fetch_min(b),
        element.fetch_max(c),
        element.compare_and_swap(a, b),
        element.compare_and_swap(element.load(), a),
        element.fetch_and(b),
        element.fetch_or(c),
        element.fetch_xor(a),
        element.swap(b),
        element.update(|_| c),
        element.load(),
    ];
    (0..).zip(returned).for_each(|(step, value)| out.write(step, value));
}

#[kernel(T = [u32, i32, u64, i64, f32, f64])]
unsafe fn operations<T: Number>(
    operands: [T; 3],
    element: Global<T>,
    pointer: *mut T,
    out: Global<T>,
) {
    let local = shared![T; 2];
    // SAFETY: both pointers lead to an element.
    let by_pointer = unsafe { [Atomic::from_ptr(pointer), Atomic::from_ptr(local.add(1))] };
    for (row, element) in
        (0..).zip([element.atomic(0), local.atomic(0), by_pointer[0], by_pointer[1]])
    {
        exercise(element, operands, out.offset(row * STEPS as i64));
    }
}

/// Every thread takes a ticket, and the greatest float wins.
#[kernel]
fn contend(next: Global<u64>, tickets: Global<u32>, greatest: Global<f32>) {
    tickets.write(next.atomic(0).fetch_add(1), thread::index_1d());
    greatest.atomic(0).fetch_max((thread::index_1d() * 37 % 1000) as f32);
}

/// Each block leaves a part, and whichever is last adds them up.
#[kernel]
fn last_block(parts: Global<u32>, finished: Global<u32>, total: Global<u32>) {
    let (thread, blocks) = (thread::thread_idx_x(), thread::grid_dim_x());
    if thread == 33 {
        parts.write(thread::block_idx_x(), thread::block_idx_x() + 1);
    }
    thread::sync_threads();
    let mut is_last = false;
    if thread == 0 {
        thread::device_fence();
        is_last = finished.atomic(0).fetch_add(1) == blocks - 1;
        thread::device_fence();
    }
    if thread::sync_threads_or(is_last.into()) == 1 && thread < blocks {
        total.atomic(0).fetch_add(parts.read(thread));
    }
}

/// The first warp waits for the last, which passes it a value.
#[kernel]
fn hand_over(out: Global<u32>) {
    let (value, flag) = (shared![u32; 1], shared![u32; 1]);
    if thread::first() {
        flag.write(0, 0);
    }
    thread::sync_threads();
    if thread::thread_idx_x() == 64 {
        value.write(0, 42);
        thread::block_fence();
        flag.atomic(0).store(1);
    } else if thread::thread_idx_x() < 32 {
        while flag.atomic(0).load() == 0 {
            thread::nanosleep(20);
        }
        thread::system_fence();
        out.write(thread::thread_idx_x(), value.read(0));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::support::{launch, zeros};
    use ptxfft::LaunchConfig;

    macro_rules! each_operation {
        ($($test:ident: $type:ty, $bits:ty, $operands:expr;)*) => {$(
            #[test]
            fn $test() {
                let [a, b, c]: [$type; 3] = $operands;
                let (mut element, mut pointee, mut out) = (zeros(1), zeros::<$type>(1), zeros(4 * STEPS));
                launch(operations::call::<$type>([a, b, c], &mut element, &mut pointee, &mut out), LaunchConfig::new(1, 1));

                let [x, y, z]: [$bits; 3] = bytemuck::cast([a, b, c]);
                let [and, or, xor]: [$type; 3] = bytemuck::cast([x & y, x & y | z, (x & y | z) ^ x]);
                let (least, most) = ((a + b - c).min(b), (a + b - c).min(b).max(c));
                let expected = [a, a + b, a + b - c, least, most, most, a, and, or, xor, b, c].repeat(4);
                assert_eq!(bytemuck::cast_slice::<_, $bits>(&out.to_vec().unwrap()), bytemuck::cast_slice(&expected));
            }
        )*};
    }
    each_operation! {
        on_u32: u32, u32, [0xc000_0006, 0x0c, 0x8000_0021];
        on_i32: i32, u32, [70, -12, 9];
        on_u64: u64, u64, [0xc000_0000_ffff_fff6, 0x0c, 1 << 63];
        on_i64: i64, u64, [7 << 40, -12 << 33, 9];
        on_f32: f32, u32, [7.25, -1.5, 0.125];
        on_f64: f64, u64, [7.25, -1.5e-9, 0.1];
    }

    #[test]
    fn no_update_is_lost() {
        let (mut next, mut tickets, mut greatest) = (zeros(1), zeros(3000), zeros(1));
        launch(contend::call(&mut next, &mut tickets, &mut greatest), LaunchConfig::new(15, 200));
        let mut tickets = tickets.to_vec().unwrap();
        tickets.sort_unstable();
        assert_eq!(tickets, Vec::from_iter(0..3000));
        assert_eq!(greatest.to_vec().unwrap(), [999.0]);
    }

    #[test]
    fn fences_pass_data_between_blocks() {
        let (mut parts, mut finished, mut total) = (zeros(50), zeros(1), zeros(1));
        launch(last_block::call(&mut parts, &mut finished, &mut total), LaunchConfig::new(50, 64));
        assert_eq!(total.to_vec().unwrap(), [1275]);
    }

    #[test]
    fn a_thread_may_wait_for_a_later_one() {
        let mut out = zeros(32);
        launch(hand_over::call(&mut out), LaunchConfig::new(1, 96));
        assert_eq!(out.to_vec().unwrap(), [42; 32]);
    }
}
