//! The device under test, seeded data, and the one checker.

pub mod definitions;
pub mod draw;
pub mod driver;
mod guarded;
pub mod oracle;
mod paths;
mod small_cache;
mod trial;

pub use guarded::{Placement, run_guarded, run_placed, run_slices};
pub use paths::{Path, paths};
pub use small_cache::{interleaved_and_apart, interleaving_device, interleavings};
pub use sweeps::{is_whole, share_of, sweep};
pub use trial::{
    Precision, Trial, assert_none_failed, assert_output, cause, check_all, elements, kinds,
};

use ptxfft::planner::Limits;
use ptxfft::{Complex, Device, DeviceChoice, Real, cast};
use std::io::Write;
use std::process::Command;
use std::sync::LazyLock;

pub const CARDS: [Limits; 4] = [Limits::SM_75, Limits::SM_80, Limits::SM_89, Limits::SM_90];

/// The tests' batches are small, so this leaves out the kernels for small batches, or the others would never
/// run. `small_batches.rs` holds the two kinds to the same bits.
pub static DEVICE: LazyLock<Device> = LazyLock::new(|| DEFAULT_DEVICE.for_large_batches());

/// The device as users open it.
pub static DEFAULT_DEVICE: LazyLock<Device> = LazyLock::new(|| Device::open(choice()).unwrap());

/// That device named twice, which stands in for two cards.
pub static TWICE: LazyLock<Device> = LazyLock::new(|| {
    Device::open(DeviceChoice::Several(vec![choice(); 2])).unwrap().for_large_batches()
});

/// The GPU if the suite runs on one, and else the CPU, for work that the simulator would take too long over.
pub static FAST_DEVICE: LazyLock<Device> = LazyLock::new(|| {
    DEVICE.card().map_or_else(|| Device::open(DeviceChoice::Cpu).unwrap(), |_| DEVICE.clone())
});

fn choice() -> DeviceChoice {
    DeviceChoice::from_env().unwrap().unwrap_or(DeviceChoice::Simulator)
}

/// Makes a module with a test for each number in a range. A driver compiles one kernel at a time in a
/// process, so sweeps come in parts of about 100 plans, and the bundle's script gives each a process.
macro_rules! in_parts {
    ($name:ident, $first:tt..$end:tt, $test:expr) => {
        mod $name {
            use super::*;
            const TEST: fn(usize) = $test;
            seq_macro::seq!(PART in $first..$end {
                #[test]
                fn part_~PART() {
                    TEST(PART);
                }
            });
        }
    };
}
pub(crate) use in_parts;

/// The limits to choose sizes by. The CPU has none, and gets the simulator's sizes.
pub fn limits() -> Limits {
    DEVICE.limits().unwrap_or(Limits::SM_90)
}

/// A variable of the environment, unless it is unset or empty.
pub fn setting(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|text| !text.is_empty())
}

/// The items that `PTXFFT_SHARD=I/N` picks: one part in N, counting from 0. Without it, all of them.
pub fn shard<T>(items: impl IntoIterator<Item = T>) -> impl Iterator<Item = T> {
    let shard = setting("PTXFFT_SHARD").unwrap_or("0/1".into());
    let (index, count) = shard.split_once('/').expect("PTXFFT_SHARD is I/N");
    items.into_iter().skip(index.parse().unwrap()).step_by(count.parse().unwrap())
}

/// How many cases `PTXFFT_SAMPLE` asks a sweep to take.
pub fn sample() -> Option<usize> {
    setting("PTXFFT_SAMPLE").map(|text| text.parse().unwrap())
}

/// Says that the current test does not apply. It writes past the harness, which would hide it.
#[allow(clippy::explicit_write)]
pub fn skip(reason: &str) {
    let test = std::thread::current();
    writeln!(std::io::stderr(), "skipped {}: {reason}", test.name().unwrap()).unwrap();
}

/// Runs the current test in a process of its own, where no other test shares the device.
pub fn alone(test: impl FnOnce()) {
    const MARK: &str = "PTXFFT_TEST_IS_ALONE";
    if std::env::var_os(MARK).is_some() {
        return test();
    }
    let output = Command::new(std::env::current_exe().unwrap())
        .args(["--include-ignored", "--exact", std::thread::current().name().unwrap()])
        .env(MARK, "1")
        .output()
        .unwrap();
    let log = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success() && log.contains("1 passed"), "{log}");
}

pub fn real_noise<T: Real>(len: usize, seed: u64) -> Vec<T> {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..len).map(|_| T::narrow(random.f64() - 0.5)).collect()
}

pub fn noise<T: Real>(len: usize, seed: u64) -> Vec<Complex<T>> {
    bytemuck::cast_slice(&real_noise::<T>(2 * len, seed)).to_vec()
}

pub fn real_poison<T: Real>(len: usize) -> Vec<T> {
    vec![T::narrow(f64::NAN); len]
}

pub fn poison<T: Real>(len: usize) -> Vec<Complex<T>> {
    vec![cast(Complex::new(f64::NAN, f64::NAN)); len]
}

pub fn same_bits<E: bytemuck::Pod>(a: &[E], b: &[E]) -> bool {
    bytemuck::cast_slice::<_, u8>(a) == bytemuck::cast_slice::<_, u8>(b)
}

/// Whether no prime factor is above 31.
pub fn is_smooth(length: usize) -> bool {
    let without = |mut rest: usize, factor| {
        while rest.is_multiple_of(factor) {
            rest /= factor;
        }
        rest
    };
    (2..=31).fold(length, without) == 1
}

pub fn is_prime(length: usize) -> bool {
    length > 1 && (2..=length.isqrt()).all(|factor| !length.is_multiple_of(factor))
}

/// The nearest lengths on each side of `threshold`: even and odd, smooth and not.
pub fn lengths_around(threshold: usize) -> Vec<usize> {
    let classes: [fn(usize) -> bool; 4] = [
        |length| is_smooth(length) && length % 2 == 0,
        |length| is_smooth(length) && length % 2 == 1,
        is_prime,
        |length| length % 2 == 0 && is_prime(length / 2),
    ];
    let sides = |class: fn(usize) -> bool| {
        [(1..=threshold).rev().find(|&n| class(n)), (threshold + 1..).find(|&n| class(n))]
    };
    classes.into_iter().flat_map(sides).flatten().collect()
}

/// A smooth length from 1 to `most`, spread evenly over the octaves.
pub fn smooth_length(random: &mut fastrand::Rng, most: usize) -> usize {
    let length = (most as f64).powf(random.f64()).round() as usize;
    (1..=length).rev().find(|&length| is_smooth(length)).unwrap()
}

/// The largest error that is right, for smooth lengths or for any.
pub fn error_limit<T>(smooth: bool) -> f64 {
    match (size_of::<T>(), smooth) {
        (4, true) => 3e-7,
        (4, false) => 6e-7,
        (_, true) => 1e-15,
        (_, false) => 3e-15,
    }
}

/// ‖result − expected‖₂ / ‖expected‖₂.
pub fn error_of<T: Real>(result: &[Complex<T>], expected: &[Complex<f64>]) -> f64 {
    assert_eq!(result.len(), expected.len());
    let off: f64 =
        result.iter().zip(expected).map(|(&a, b)| (cast::<T, f64>(a) - b).norm_sqr()).sum();
    (off / expected.iter().map(Complex::norm_sqr).sum::<f64>()).sqrt()
}

/// Within the limit for smooth lengths.
#[track_caller]
pub fn assert_close<T: Real>(
    result: &[Complex<T>],
    expected: &[Complex<f64>],
    what: &dyn std::fmt::Debug,
) {
    let (error, limit) = (error_of(result, expected), error_limit::<T>(true));
    let name = std::any::type_name::<T>();
    assert!(
        error <= limit,
        "{what:?} in {name}: the error is {error:.2e}, and the limit {limit:.0e}"
    );
}
