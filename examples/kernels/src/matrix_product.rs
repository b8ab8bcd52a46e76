//! A matrix product on a grid of two dimensions. Each block brings one tile of each factor at a time into shared memory.

use gpu_std::prelude::*;

/// A block has this many threads along x and along y.
pub const TILE: u32 = 16;

/// `c = a b`, where `a` is m × k, `b` is k × n, and all three are in C order.
#[kernel]
pub fn matrix_product(a: Table<f32>, b: Table<f32>, c: Global<f32>, m: u32, k: u32, n: u32) {
    const AREA: usize = (TILE * TILE) as usize;
    let (tile_a, tile_b) = (shared![f32; AREA], shared![f32; AREA]);
    let (x, y) = (thread::thread_idx_x(), thread::thread_idx_y());
    let (column, row) = (thread::index_2d().x, thread::index_2d().y);
    let element = |matrix: Table<f32>, [rows, columns]: [u32; 2], i: u32, j: u32| {
        if i < rows && j < columns { matrix.read(i * columns + j) } else { 0.0 }
    };
    let mut sum = 0.0;
    for tile in 0..k.div_ceil(TILE) {
        tile_a.write(y * TILE + x, element(a, [m, k], row, tile * TILE + x));
        tile_b.write(y * TILE + x, element(b, [k, n], tile * TILE + y, column));
        thread::sync_threads();
        for i in 0..TILE {
            sum = tile_a.read(y * TILE + i).mul_add(tile_b.read(i * TILE + x), sum);
        }
        thread::sync_threads();
    }
    if row < m && column < n {
        c.write(row * n + column, sum);
    }
}

#[test]
fn it_multiplies() -> ptxfft::Result<()> {
    use ptxfft::{Device, LaunchConfig};

    let (left, right) = (crate::noise(37 * 50, 1), crate::noise(50 * 21, 2));
    let device = Device::from_env()?;
    let (a, b, mut c) = (device.upload(&left)?, device.upload(&right)?, device.zeros(37 * 21)?);
    let config = LaunchConfig::covering([21, 37], [TILE, TILE]);
    // SAFETY: the buffers have these shapes, and a block is a tile.
    unsafe { device.stream()?.launch(matrix_product::call(&a, &b, &mut c, 37, 50, 21), config)? };

    for (at, product) in c.to_vec()?.into_iter().enumerate() {
        let expected: f32 = (0..50).map(|i| left[at / 21 * 50 + i] * right[i * 21 + at % 21]).sum();
        assert!((product - expected).abs() < 1e-5, "element {at}: {product}, not {expected}");
    }
    Ok(())
}
