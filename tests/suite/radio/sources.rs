//! Streams that are read on demand, in many pieces, by one device or by several.

use crate::support::{DEVICE, TWICE, real_noise, same_bits, sweep};
use bytemuck::cast_slice;
use ptxfft::{
    Average, Band, Channelizer, Complex, Device, DeviceChoice, Error, Extractor, Fft, FilterBank,
    Plan, Result, Samples, Segments, Source, Spectrogram, StreamingFilter, Waterfall, Welch,
};
use std::io;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

const LEN: usize = 60_000;
/// With so little memory, a piece has a few items.
const CAP: usize = 600 << 10;

/// Noise that counts its reads, and may fail at one sample.
struct File {
    samples: Vec<f32>,
    longest_read: AtomicUsize,
    bad_sample: usize,
}

impl File {
    fn new(bad_sample: usize) -> Self {
        Self { samples: real_noise(LEN, 8), longest_read: AtomicUsize::new(0), bad_sample }
    }
}

impl Source<f32> for File {
    fn len(&self) -> usize {
        LEN
    }

    fn read(&self, first: usize, samples: &mut [f32]) -> io::Result<()> {
        self.longest_read.fetch_max(samples.len(), Relaxed);
        if (first..first + samples.len()).contains(&self.bad_sample) {
            return Err(io::Error::other("a bad sector"));
        }
        self.samples[..].read(first, samples)
    }
}

type Operation = fn(&Device, &File) -> Result<Vec<f32>>;

fn into<E: bytemuck::Pod>(reals: &mut Vec<f32>) -> impl FnMut(&[E]) -> io::Result<()> {
    |results| {
        reals.extend_from_slice(cast_slice(results));
        Ok(())
    }
}

fn welch(device: &Device) -> Result<Welch<f32>> {
    Welch::new(device, Samples::of::<f32>(), &Segments::new(64), Average::Mean)
}

fn spectrogram(device: &Device) -> Result<Spectrogram<f32>> {
    Spectrogram::power(device, Samples::of::<f32>(), &Segments::new(100))
}

const OPERATIONS: [Operation; 6] = [
    |device, file| {
        let mut welch = welch(device)?;
        welch.feed(file).and_then(|()| welch.result())
    },
    |device, file| {
        let mut reals = Vec::new();
        spectrogram(device)?.feed(file, into(&mut reals)).map(|()| reals)
    },
    |device, file| {
        let (samples, len) = (Samples::of::<f32>(), Some(LEN as u64));
        let mut waterfall = Waterfall::new(device, samples, &Segments::new(64), [25, 9], len)?;
        waterfall.feed(file).and_then(|()| Ok(waterfall.finish()?.powers))
    },
    |device, file| {
        let (band, mut reals) = (Band::new(0.123, 0.2).starting_at(1 << 40), Vec::new());
        let mut extractor = Extractor::<f32>::new(device, Samples::of::<f32>(), &band)?;
        extractor.feed(file, into(&mut reals))?;
        extractor.finish().map(|()| reals)
    },
    |device, file| {
        let mut bank = Channelizer::<f32>::new(device, Samples::of::<f32>(), &FilterBank::new(7))?;
        let mut reals = Vec::new();
        bank.feed(file, into(&mut reals))?;
        into::<Complex<f32>>(&mut reals)(&bank.finish()?.concat())?;
        Ok(reals)
    },
    |device, file| {
        let mut filter = StreamingFilter::<f32>::new(device, &real_noise::<f32>(33, 9))?;
        let mut reals = Vec::new();
        filter.feed(file, into(&mut reals))?;
        Ok([reals, filter.finish()?].concat())
    },
];

#[test]
fn small_pieces_and_a_second_device_change_no_bit() {
    for (number, operation) in sweep(OPERATIONS.iter().enumerate()) {
        let whole = operation(&DEVICE, &File::new(LEN)).unwrap();
        assert!(whole.iter().any(|&number| number != 0.0), "{number}");
        for device in [DEVICE.with_memory_cap(CAP), TWICE.clone(), TWICE.with_memory_cap(CAP)] {
            let file = File::new(LEN);
            assert!(same_bits(&operation(&device, &file).unwrap(), &whole), "{number} on {device}");
            assert!(file.longest_read.into_inner() < LEN * 3 / 4, "{number} on {device}");
        }
    }
}

#[test]
fn a_failed_read_is_reported_and_counts_for_nothing() {
    let device = DEVICE.with_memory_cap(CAP);
    let bad = Error::Io { kind: io::ErrorKind::Other, message: "a bad sector".into() };
    for operation in sweep(OPERATIONS) {
        for bad_sample in [0, LEN / 2, LEN - 1] {
            assert_eq!(operation(&device, &File::new(bad_sample)), Err(bad.clone()));
        }
    }
    let mut welch = welch(&device).unwrap();
    assert_eq!(welch.feed(&File::new(LEN - 1)), Err(bad));
    welch.feed(&File::new(LEN)).unwrap();
    assert!(same_bits(&welch.result().unwrap(), &OPERATIONS[0](&DEVICE, &File::new(LEN)).unwrap()));
}

#[test]
fn a_sink_that_fails_is_not_called_again() {
    let mut calls = 0;
    let outcome =
        spectrogram(&DEVICE.with_memory_cap(CAP / 8)).unwrap().feed(&File::new(LEN), |_| {
            calls += 1;
            if calls < 3 { Ok(()) } else { Err(io::ErrorKind::StorageFull.into()) }
        });
    assert!(matches!(outcome, Err(Error::Io { kind: io::ErrorKind::StorageFull, .. })));
    assert_eq!(calls, 3);
}

#[test]
fn all_of_rayon_s_threads_may_use_the_cpu_at_once() {
    let device = Device::open(DeviceChoice::Several(vec![DeviceChoice::Cpu; 2])).unwrap();
    let plan = Plan::<f32>::new(&device, Fft::new([100])).unwrap();
    let work = || {
        let mut batch = real_noise::<f32>(LEN, 8);
        plan.run_in_place::<Complex<f32>>(bytemuck::cast_slice_mut(&mut batch)).unwrap();
        [batch, OPERATIONS[0](&device, &File::new(LEN)).unwrap()].concat()
    };
    let alone = work();
    assert!(rayon::broadcast(|_| work()).iter().all(|result| same_bits(result, &alone)));
}
