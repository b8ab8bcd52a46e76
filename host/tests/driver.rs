//! What the command does with each kind of driver and card, shown with a stand-in for the driver.

#![cfg(target_os = "linux")]

mod fake;

use npyz::{Order, WriterBuilder};
use ptxfft::{Complex, Driver};
use std::ffi::{CString, c_char};
use std::fs::File;
use std::io::{BufReader, BufWriter, Write};

#[track_caller]
fn expect(machine: &[(&str, &str)], arguments: &str, succeeds: bool, phrases: &[&str]) {
    let (succeeded, text) = fake::run(env!("CARGO_BIN_EXE_ptxfft"), machine, arguments);
    assert!(
        succeeded == succeeds && phrases.iter().all(|phrase| text.contains(phrase)),
        "{arguments}: {text}"
    );
}

const BENCH: &str = "bench 64 --mebibytes 1";

#[test]
fn with_no_gpu_auto_takes_the_cpu_and_says_so() {
    for (machine, reason, advice) in [
        (("INIT_CODE", "34"), "no NVIDIA driver", "install driver 520 or later"),
        (("INIT_CODE", "100"), "sees no card", "CUDA_VISIBLE_DEVICES"),
        (("CARDS", "0"), "sees no card", "nvidia-smi"),
    ] {
        expect(&[machine], "doctor", true, &[reason, advice, "ok: c2c", "in use: cpu"]);
        expect(&[machine], BENCH, true, &["device: cpu", reason, "No GPU time was measured"]);
        expect(&[machine], "doctor --device gpu", false, &[reason]);
        expect(&[machine, ("PTXFFT_DEVICE", "gpu")], BENCH, false, &[reason, advice]);
    }
}

#[test]
fn a_gpu_that_fails_is_an_error_and_never_a_quiet_switch() {
    for (machine, phrases) in [
        (("VERSION", "11040"), ["supports CUDA 11.4", "install driver 520 or later"]),
        (("MAJOR", "7"), ["Fake card has compute capability 7.0", "use the device `cpu`"]),
        (("INIT_CODE", "803"), ["the driver's own words (CUDA error 803)", "reboot"]),
        (
            ("INIT_CODE", "3"),
            ["does not start: the driver's own words (CUDA error 3)", "nvidia_uvm"],
        ),
        (("MAJOR", "9"), ["could not be opened", "the driver's own words (CUDA error 46)"]),
    ] {
        expect(&[machine], "doctor", false, &phrases);
        expect(&[machine], BENCH, false, &phrases);
        expect(&[machine], &format!("{BENCH} --device cpu"), true, &["device: cpu"]);
    }
}

#[test]
fn a_damaged_driver_is_not_an_absent_one() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("libcuda.so.1"), "cut short").unwrap();
    let machine = [("LD_LIBRARY_PATH", folder.path().to_str().unwrap())];
    for arguments in ["doctor", BENCH] {
        expect(&machine, arguments, false, &["installed but does not start", "libcuda.so.1"]);
    }
}

#[test]
fn doctor_lists_each_card() {
    let line = |index| format!("gpu:{index}: Fake card, compute capability 9.0, 8 GiB");
    expect(&[("CARDS", "2")], "doctor", false, &["driver: supports CUDA 13.0", &line(0), &line(1)]);
}

#[test]
fn the_device_is_chosen_by_the_flag_and_then_the_environment() {
    expect(
        &[("PTXFFT_DEVICE", "gpu:1")],
        BENCH,
        false,
        &["there is no gpu:1", "the driver sees 1"],
    );
    expect(&[("PTXFFT_DEVICE", "gpu:1")], &format!("{BENCH} --device sim"), true, &["device: sim"]);
    expect(&[("PTXFFT_DEVICE", "tpu")], BENCH, false, &["PTXFFT_DEVICE: `tpu` is not a device"]);
}

/// Runs `ptxfft fft` on a card of 1 MiB, over a file of complex64 whose values count up as they are
/// stored. Returns the result's shape and real parts, or else what the command printed.
fn fft_on_a_small_card(
    shape: &[u64],
    order: Order,
    options: &str,
) -> Result<(Vec<u64>, Vec<f32>), String> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("data.npy");
    let header = npyz::WriteOptions::new().default_dtype().shape(shape).order(order);
    let mut writer =
        header.writer(BufWriter::new(File::create(&path).unwrap())).begin_nd().unwrap();
    writer.extend((0..shape.iter().product()).map(|at: u64| Complex::from(at as f32))).unwrap();
    writer.finish().unwrap();

    let result = folder.path().join("result.npy");
    let arguments = format!("fft {} -o {} {options}", path.display(), result.display());
    let machine = [("OPENS", "1"), ("MEBIBYTES", "1"), ("PTXFFT_DEVICE", "gpu")];
    let (succeeded, text) = fake::run(env!("CARGO_BIN_EXE_ptxfft"), &machine, &arguments);
    if !succeeded {
        return Err(text);
    }
    let file = npyz::NpyFile::new(BufReader::new(File::open(result).unwrap())).unwrap();
    let shape = file.shape().to_vec();
    Ok((shape, file.into_vec::<Complex<f32>>().unwrap().iter().map(|value| value.re).collect()))
}

/// The stand-in's kernels do nothing, so the result is the input in C order.
#[test]
fn a_file_larger_than_the_card_goes_through_it_in_pieces() {
    for (order, [down, across]) in [(Order::C, [1000, 1]), (Order::Fortran, [1, 777])] {
        let (shape, values) = fft_on_a_small_card(&[777, 1000], order, "").unwrap();
        assert_eq!(shape, [777, 1000]);
        let expected = (0..777_000).map(|at| (at / 1000 * down + at % 1000 * across) as f32);
        assert!(values.into_iter().eq(expected), "{order:?}");
    }
}

#[test]
fn a_transform_larger_than_the_card_goes_through_it_in_slabs() {
    let (shape, values) = fft_on_a_small_card(&[30, 50, 200], Order::C, "--axes 0,1,2").unwrap();
    assert_eq!(shape, [30, 50, 200]);
    assert!(values.into_iter().eq((0..300_000).map(|at| at as f32)));
}

/// The stand-in's kernels do nothing, so only the transform of one point is right.
#[test]
fn the_benchmark_under_a_cap_times_only_a_right_result() {
    let machine = [("OPENS", "1"), ("MEBIBYTES", "4")];
    expect(&machine, "bench --memory-cap 1 1", true, &["Pinned copies", "both ways at once"]);
    expect(&machine, "bench --memory-cap 1 512x512", false, &["its result is wrong"]);
}

/// The card has no room for the tables of this length, so to plan it is an error.
#[test]
fn nothing_is_planned_for_an_empty_batch_or_a_result_that_cannot_fit() {
    const PRIME: u64 = 33_554_393;
    let options = format!("-n {PRIME}");
    let refusal = fft_on_a_small_card(&[1, 3], Order::C, &options).unwrap_err();
    assert!(refusal.contains("no room for the smallest slab"), "{refusal}");
    assert_eq!(fft_on_a_small_card(&[0, 3], Order::C, &options), Ok((vec![0, PRIME], vec![])));
    // More than a process can address.
    let refusal = fft_on_a_small_card(&[1 << 20, 2], Order::C, &options).unwrap_err();
    assert!(refusal.contains("does not fit in memory: the work takes 256.00 TiB"), "{refusal}");
}

/// A program that sets its locale gets the loader's complaint in another language.
#[test]
fn an_absent_driver_is_absent_in_any_language() {
    const WORDS: [&str; 2] = ["No such file or directory\0", "Datei nicht gefunden\0"];
    let Ok(catalogs) = std::env::var("CATALOGS") else {
        let folder = tempfile::tempdir().unwrap();
        let german = folder.path().join("de/LC_MESSAGES");
        let [from, to] = WORDS.map(|words| words.len() as u32);
        // A catalog of one message: its header, and the length and the place of each text.
        let header = [0x9504_12de, 0, 1, 28, 36, 0, 0, from - 1, 44, to - 1, 44 + from];
        let catalog = [bytemuck::cast_slice(&header), WORDS.concat().as_bytes()].concat();
        std::fs::create_dir_all(&german).unwrap();
        std::fs::write(german.join("libc.mo"), catalog).unwrap();
        let folder = folder.path().to_str().unwrap();
        let machine = [("CATALOGS", folder), ("LD_LIBRARY_PATH", folder), ("LANGUAGE", "de")];
        let arguments = format!("--nocapture --exact {}", std::thread::current().name().unwrap());
        let (succeeded, text) = fake::run(std::env::current_exe().unwrap(), &machine, &arguments);
        assert!(succeeded && text.contains("1 passed"), "{text}");
        // It writes past the harness, which would hide it.
        let skipped = text.lines().find(|line| line.contains("skipped"));
        return skipped.into_iter().for_each(|line| _ = writeln!(std::io::stderr(), "{line}"));
    };
    unsafe extern "C" {
        fn bindtextdomain(domain: *const c_char, folder: *const c_char) -> *const c_char;
    }
    let catalogs = CString::new(catalogs).unwrap();
    // SAFETY: these are C strings, and no other thread is at work.
    unsafe {
        libc::setlocale(libc::LC_ALL, c"C.UTF-8".as_ptr());
        bindtextdomain(c"libc".as_ptr(), catalogs.as_ptr());
    }
    match Driver::start() {
        Err(error) if error.to_string().contains("gefunden") => {
            assert!(error.is_absence(), "{error}")
        }
        _ => println!(
            "skipped: it needs no driver, and a libc that translates in the locale C.UTF-8"
        ),
    }
}
