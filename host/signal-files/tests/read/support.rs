//! A folder of files, numbers of every type, and the checks that every format must pass.

use anyhow::Result;
use clap::Parser;
use fastrand::Rng;
use signal_files::{About, Choices, Input, Number, Reading, Signal, Stored};
use std::fs;
use std::path::PathBuf;

#[derive(Parser)]
struct Arguments {
    path: PathBuf,
    #[command(flatten)]
    choices: Choices,
}

pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn with(name: &str, bytes: impl AsRef<[u8]>) -> Self {
        Self(tempfile::tempdir().unwrap()).and(name, bytes)
    }

    pub fn and(self, name: &str, bytes: impl AsRef<[u8]>) -> Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// `arguments` are a file's name and flags.
    pub fn open(&self, arguments: &str) -> Result<Input> {
        let words = ["test"].into_iter().chain(arguments.split_whitespace());
        let Arguments { path, choices } = Arguments::try_parse_from(words).unwrap();
        signal_files::open(&self.0.path().join(path), &choices)
    }

    /// The rate and the centre that the command would use, or its message.
    pub fn tuning(&self, name: &str, reading: Reading) -> Result<[Option<f64>; 2], String> {
        let opened = reading.open(&self.path(name), &mut |_| ());
        opened.map(|(_, axes)| [axes.rate, axes.center]).map_err(|error| format!("{error:#}"))
    }

    #[track_caller]
    pub fn read(&self, arguments: &str) -> (About, Vec<f64>) {
        self.open(arguments).and_then(read_all).unwrap()
    }

    /// Opening it, or taking one signal from it, must fail with this in the message.
    #[track_caller]
    pub fn refuse(&self, arguments: &str, expected: &str) {
        let error =
            self.open(arguments).and_then(Input::into_signal).err().expect("it was accepted");
        assert!(format!("{error:#}").contains(expected), "{error:#}");
    }
}

pub fn read_all(input: Input) -> Result<(About, Vec<f64>)> {
    let complex = input.about.complex;
    input.read_all(complex)
}

pub fn stored(input: Input) -> Stored {
    match input.into_signal().unwrap() {
        Signal::Stored(stored) => stored,
        Signal::Piped(_) => panic!("a file was taken for a pipe"),
    }
}

#[track_caller]
pub fn assert_note(about: &About, expected: &str) {
    assert!(about.notes.iter().any(|note| note.contains(expected)), "{:?}", about.notes);
}

/// One generator for each case. Its seed is printed, so that a failure shows it.
pub fn seeded(cases: usize) -> impl Iterator<Item = Rng> {
    (0..sweeps::share_of(cases) as u64).inspect(|seed| println!("seed {seed}")).map(Rng::with_seed)
}

/// Random numbers, as bytes and as their unscaled values.
pub fn numbers(
    rng: &mut Rng,
    number: Number,
    big_endian: bool,
    count: usize,
) -> (Vec<u8>, Vec<f64>) {
    let size = number.bytes();
    let (mut bytes, mut values) = (Vec::new(), Vec::new());
    for _ in 0..count {
        let half = 1i64 << (8 * size - 1).min(52);
        let (signed, unsigned) = (rng.i64(-half..half), rng.i64(0..2 * half));
        let (bits, value) = match number {
            Number::Bool => (unsigned as u64 % 2, (unsigned % 2) as f64),
            Number::U8 | Number::U16 | Number::U32 | Number::U64 => {
                (unsigned as u64, unsigned as f64)
            }
            // From 1 to 2, in steps of 2^-10.
            Number::F16 => {
                (0x3c00 + unsigned as u64 % 1024, 1.0 + (unsigned % 1024) as f64 / 1024.0)
            }
            Number::F32 => ((signed as f32 / 7.0).to_bits().into(), (signed as f32 / 7.0).into()),
            Number::F64 => ((signed as f64 / 7.0).to_bits(), signed as f64 / 7.0),
            _ => (signed as u64, signed as f64),
        };
        bytes.extend(word(bits, size, big_endian));
        values.push(value);
    }
    (bytes, values)
}

pub fn word(value: u64, size: usize, big_endian: bool) -> Vec<u8> {
    if big_endian {
        value.to_be_bytes()[8 - size..].into()
    } else {
        value.to_le_bytes()[..size].into()
    }
}

/// As WAV and SigMF scale them.
pub fn scaled(number: Number, values: &[f64]) -> Vec<f64> {
    let (zero, full) = match number {
        Number::U8 => (128.0, 128.0),
        Number::I8 => (0.0, 128.0),
        Number::U16 => (32768.0, 32768.0),
        Number::I16 => (0.0, 32768.0),
        Number::I24 => (0.0, 8388608.0),
        Number::U32 => (2147483648.0, 2147483648.0),
        Number::I32 => (0.0, 2147483648.0),
        _ => (0.0, 1.0),
    };
    values.iter().map(|value| (value - zero) / full).collect()
}

/// `values` are rows of `channels` samples. Checks a random stretch of a random channel, whole and as a signal.
pub fn check_stretch(
    rng: &mut Rng,
    folder: &Folder,
    arguments: &str,
    channels: usize,
    values: &[f64],
) {
    let (channel, swap) = (rng.usize(..channels), rng.bool());
    let is_complex = folder.open(&format!("{arguments} --channel 0")).unwrap().about.complex;
    let pair = !is_complex && channel + 1 < channels && rng.bool();
    let width = 1 + usize::from(is_complex);
    let places = match (is_complex || pair, swap) {
        (false, _) => vec![0],
        (true, false) => vec![0, 1],
        (true, true) => vec![1, 0],
    };
    let iq = if pair { "--iq" } else { "" };
    let swap = if places[0] == 1 { "--swap-iq" } else { "" };
    let rows = values.chunks(channels * width);
    let (first, len) = (rng.usize(..rows.len()), rng.usize(1..rows.len() + 3));
    let sample =
        |row: &[f64]| places.iter().map(|place| row[channel * width + place]).collect::<Vec<_>>();
    let expected: Vec<f64> = rows.skip(first).take(len).flat_map(sample).collect();
    let open = || {
        let mut input =
            folder.open(&format!("{arguments} --channel {channel} {iq} {swap}")).unwrap();
        input.cut(first as u64, Some(len as u64)).unwrap();
        input
    };
    assert_eq!(read_all(open()).unwrap().1, expected);
    let signal = stored(open());
    assert_eq!(signal.len() as usize * places.len(), expected.len());
    let skipped = rng.usize(..signal.len() as usize);
    let expected: Vec<f32> =
        expected[skipped * places.len()..].iter().map(|&value| value as f32).collect();
    let mut actual = vec![f32::NAN; expected.len()];
    signal.read(skipped as u64, &mut actual).unwrap();
    assert_eq!(actual, expected);
}

/// Damages the file `name` in several ways. Each is refused by name, or gives no more numbers than the
/// folder has bytes.
pub fn check_damage(rng: &mut Rng, folder: &Folder, name: &str) {
    const EXTREMES: [&[u8]; 6] = [
        b"\xff\xff\xff\xff",
        b"\0\0\0\0",
        b"\xff\xff\xff\x7f",
        b"9999999999999999999",
        b"-1",
        b"[[[(",
    ];
    let whole = fs::read(folder.path(name)).unwrap();
    for _ in 0..20 {
        let mut bytes = whole.clone();
        let (at, extreme) = (rng.usize(..bytes.len().min(1600)), rng.choice(EXTREMES).unwrap());
        match rng.u8(..4) {
            0 => bytes.truncate(at),
            1 => bytes[at] ^= 1 << rng.u8(..8),
            2 => drop(bytes.splice(at..at, extreme.iter().copied())),
            _ => bytes[at..].iter_mut().zip(extreme).for_each(|(byte, new)| *byte = *new),
        }
        // Some file systems wait for the disk when a file is overwritten.
        fs::remove_file(folder.path(name)).unwrap();
        fs::write(folder.path(name), &bytes).unwrap();
        let files = fs::read_dir(folder.path("")).unwrap();
        let held: u64 = files.map(|file| file.unwrap().metadata().unwrap().len()).sum();
        match folder.open(name).and_then(read_all) {
            Ok((_, values)) => assert!(values.len() as u64 <= held),
            Err(error) => {
                let message = format!("{error:#}");
                assert!(message.contains(name) && !message.contains("fit in memory"), "{message}");
            }
        }
    }
}
