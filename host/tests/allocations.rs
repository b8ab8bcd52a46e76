//! Whichever large allocation is the one that finds no room, the result is an error.
//!
//! A job is given a budget of bytes. Each time that it fails, the budget is raised to exactly what the
//! refused allocation needed. So every allocation that sets a new peak is refused once, and rustfft must
//! plan within what was reserved for it. One that cannot fail gracefully aborts this process.

use ptxfft::program::{Builder, rfft};
use ptxfft::{
    Average, Complex, Convolution, Device, DeviceChoice, Error, Fft, Filter, Kind, Measure, Mode,
    Plan, Problem, Real, Result, Samples, Segments, Type, Welch,
};
use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

/// Smaller allocations are not counted. Each job here has arrays that are larger.
const LARGE_BYTES: usize = 48 << 10;

static LIVE: AtomicUsize = AtomicUsize::new(0);
static LIMIT: AtomicUsize = AtomicUsize::new(usize::MAX);
/// The least limit that would have let one of the refused allocations through.
static WANTED: AtomicUsize = AtomicUsize::new(usize::MAX);
static ONE_TEST_AT_A_TIME: Mutex<()> = Mutex::new(());

struct Budgeted;

#[global_allocator]
static ALLOCATOR: Budgeted = Budgeted;

fn counted(bytes: usize) -> usize {
    if bytes < LARGE_BYTES { 0 } else { bytes }
}

/// Counts a change of size, unless that would pass the limit.
fn resize(old: usize, new: usize) -> bool {
    let after = |live: usize| live - counted(old) + counted(new);
    let allowed = |live| Some(after(live)).filter(|&after| after <= LIMIT.load(SeqCst).max(live));
    LIVE.try_update(SeqCst, SeqCst, allowed)
        .map_err(|live| WANTED.fetch_min(after(live), SeqCst))
        .is_ok()
}

// SAFETY: it is the system's allocator, but that it may return null.
unsafe impl GlobalAlloc for Budgeted {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        match resize(0, layout.size()) {
            // SAFETY: the caller's promise is the same.
            true => unsafe { System.alloc(layout) },
            false => std::ptr::null_mut(),
        }
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        match resize(layout.size(), size) {
            // SAFETY: the caller's promise is the same.
            true => unsafe { System.realloc(pointer, layout, size) },
            false => std::ptr::null_mut(),
        }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        resize(layout.size(), 0);
        // SAFETY: the caller's promise is the same.
        unsafe { System.dealloc(pointer, layout) }
    }
}

/// The least budget in which a job succeeds, and its result.
fn squeeze<R>(mut job: impl FnMut() -> Result<R>) -> (usize, R) {
    let (start, mut budget) = (LIVE.load(SeqCst), 0);
    loop {
        WANTED.store(usize::MAX, SeqCst);
        LIMIT.store(start + budget, SeqCst);
        let outcome = job();
        LIMIT.store(usize::MAX, SeqCst);
        match outcome {
            Ok(result) => return (budget, result),
            Err(error) => assert!(matches!(error, Error::OutOfMemory { .. }), "{error}"),
        }
        budget = WANTED.load(SeqCst) - start;
    }
}

/// Runs a test alone, and on one thread, since a reservation holds only against the library's own use.
fn alone(test: impl FnOnce(&Device) + Send) {
    let _turn = ONE_TEST_AT_A_TIME.lock();
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    pool.install(|| test(&Device::open(DeviceChoice::Cpu).unwrap()));
}

fn plan_and_run<T: Real>(device: &Device, fft: Fft) {
    eprintln!("{fft:?}");
    let (planning, plan) = squeeze(|| Plan::<T>::new(device, fft.clone()));
    let [input, output] = [plan.input(), plan.output()];
    let x = vec![T::one(); input.span * input.parts()];
    let mut y = vec![T::zero(); output.span * output.parts()];
    let (running, ()) = squeeze(|| {
        use bytemuck::{cast_slice as from, cast_slice_mut as to};
        match (input.complex, output.complex) {
            (false, false) => plan.run::<T, T>(&x, &mut y),
            (false, true) => plan.run::<T, Complex<T>>(&x, to(&mut y)),
            (true, false) => plan.run::<Complex<T>, T>(from(&x), &mut y),
            (true, true) => plan.run::<Complex<T>, Complex<T>>(from(&x), to(&mut y)),
        }
    });
    assert!(planning > 0 && running > 0, "nothing was refused");
}

/// Powers, butterflies, Rader's primes, Bluestein's on either side of a padded length, and products.
const LENGTHS: [usize; 13] = [
    1 << 15,
    1 << 16,
    3usize.pow(10),
    2 * 3 * 5 * 7 * 11 * 13,
    13 * 17 * 19 * 8,
    17 * 19 * 107,
    17 * 19 * 2 * 1187,
    40961,
    32749,
    32771,
    2 * 32771,
    41479,
    179 * 181,
];

#[test]
fn every_kind_of_line_on_the_cpu() {
    alone(|device| {
        let trigonometric = Type::ALL.map(Kind::Cosine).into_iter().chain([Kind::Sine(Type::I)]);
        for kind in trigonometric.chain([Kind::Complex, Kind::Real]) {
            for length in
                LENGTHS.into_iter().filter(|&length| length < 100_000 || kind == Kind::Complex)
            {
                plan_and_run::<f32>(device, Fft::of(kind, [length]));
                plan_and_run::<f64>(device, Fft::of(kind, [length]).inverse());
            }
        }
    });
}

#[test]
fn rustfft_plans_any_length_within_its_reservation() {
    alone(|device| {
        let mut random = fastrand::Rng::with_seed(1);
        for length in std::iter::repeat_with(|| random.usize(20_000..80_000)).take(150) {
            eprintln!("{length}");
            let (single, _) = squeeze(|| Plan::<f32>::new(device, Fft::new([length])));
            let (double, _) = squeeze(|| Plan::<f64>::new(device, Fft::new([length])));
            assert!(
                (1..13 * 8 * length).contains(&single) && (1..13 * 16 * length).contains(&double)
            );
        }
    });
}

#[test]
fn columns_padding_and_strides_on_the_cpu() {
    alone(|device| {
        for kind in [Kind::Complex, Kind::Real, Kind::Cosine(Type::II)] {
            let fft = Fft::of(kind, [20_011, 6]);
            plan_and_run::<f32>(device, fft.clone());
            plan_and_run::<f32>(device, fft.clone().inverse());
            plan_and_run::<f32>(device, fft.input_shape([9, 3]).output_strides([1, 20_011]));
        }
    });
}

#[test]
fn spectra_and_filters_on_the_cpu() {
    alone(|device| {
        let (signal, segments) = (vec![1.0f32; 100_000], Segments::new(20_011));
        let (budget, _) = squeeze(|| {
            let mut welch =
                Welch::<f32>::new(device, Samples::of::<f32>(), &segments, Average::Mean)?;
            welch.push(&signal)?;
            welch.result()
        });
        assert!(budget > 0);
        let mut result = vec![0.0f32; 2 * signal.len() - 1];
        let convolution = Convolution::new([signal.len()], [signal.len()]).complex(false, false);
        let (budget, ()) = squeeze(|| {
            Filter::<f32>::new(device, convolution.clone(), &signal)?.run(&signal, &mut result)
        });
        assert!(budget > 0);
    });
}

/// A card's tables are computed by the same code.
#[test]
fn the_tables_of_kernels() {
    alone(|_| {
        let device = Device::open(DeviceChoice::Simulator).unwrap();
        let spectra = Segments::new(1 << 16).spectra(Samples::of::<f32>(), Measure::Power).unwrap();
        for problem in [Problem::from(Fft::new([100_003])), spectra.into()] {
            assert!(squeeze(|| Plan::<f32>::new(&device, problem.clone())).0 > 0);
        }
    });
}

#[test]
fn a_long_convolution_takes_far_less_than_its_signal() {
    const LEN: usize = 1 << 23;
    alone(|device| {
        let (signal, mut result) = (vec![1.0f32; LEN], vec![0.0f32; LEN]);
        for (shape, taps) in
            [([1, LEN], [1, 5000]), ([LEN / 2, 2], [9000, 1]), ([4096, 2048], [9, 9])]
        {
            let convolution = Convolution::real(shape, taps).mode(Mode::Same);
            let filter = Filter::new(device, convolution, &signal[..taps[0] * taps[1]]).unwrap();
            let (budget, ()) = squeeze(|| filter.run(&signal, &mut result));
            assert!(budget < size_of_val(&*signal) / 4, "{budget} bytes for {shape:?}");
        }
    });
}

#[test]
fn what_passes_between_the_tasks_of_a_program_does_not_grow_with_the_batch() {
    const LEN: usize = 1 << 14;
    alone(|device| {
        let p = Builder::new();
        let power = rfft(p.input::<f32>([LEN])).abs_squared();
        p.output::<f32>((power / power.max([0])).sum([0]));
        let plan = Plan::<f32>::new(device, p.build().unwrap()).unwrap();
        let budget = |batch| {
            let (signals, mut results) = (vec![1.0f32; batch * LEN], vec![0.0f32; batch]);
            squeeze(|| plan.run(&signals, &mut results)).0
        };
        assert!(budget(1) > 0);
        // The first items fill the pool that the others take their memory from.
        assert_eq!(budget(256), budget(4));
    });
}
