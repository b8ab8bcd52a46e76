//! The `ptxfft` command, as a user runs it. It uses the simulator unless `PTXFFT_DEVICE` says otherwise.

use ptxfft::Complex;
use serde_json::Value;
use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};
use tempfile::TempDir;

/// A folder in which the command runs.
struct Folder(TempDir);

struct Outcome {
    succeeded: bool,
    stdout: String,
    stderr: String,
}

#[derive(Debug)]
struct Array {
    kind: String,
    shape: Vec<u64>,
    values: Vec<Complex<f64>>,
}

fn command(arguments: &str) -> Command {
    // The GPU bundle moves the command away from where it was built.
    let mut command =
        Command::new(env::var_os("PTXFFT_COMMAND").unwrap_or(env!("CARGO_BIN_EXE_ptxfft").into()));
    command.env("PTXFFT_DEVICE", env::var_os("PTXFFT_DEVICE").unwrap_or("sim".into()));
    command.args(arguments.split_whitespace());
    command
}

impl Folder {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// With `in.npy`, which has this type, order and shape, as Python writes them.
    fn with_input(
        kind: &str,
        fortran: &str,
        shape: &str,
        data: impl IntoIterator<Item = u8>,
    ) -> Self {
        let header =
            format!("{{'descr': {kind}, 'fortran_order': {fortran}, 'shape': {shape}, }}\n");
        let mut bytes =
            [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes()]
                .concat();
        bytes.extend(data);
        let folder = Self::new();
        fs::write(folder.path("in.npy"), bytes).unwrap();
        folder
    }

    fn with_doubles(shape: &str, values: &[f64]) -> Self {
        Self::with_input(
            "'<f8'",
            "False",
            shape,
            values.iter().flat_map(|value| value.to_le_bytes()),
        )
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn run(&self, arguments: &str) -> Outcome {
        let output = command(arguments).current_dir(&self.0).output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
        assert!(!stderr.contains("panicked"), "{stderr}");
        Outcome { succeeded: output.status.success(), stdout, stderr }
    }

    fn succeed(&self, arguments: &str) -> Outcome {
        let outcome = self.run(arguments);
        assert!(outcome.succeeded, "{arguments}: {}{}", outcome.stdout, outcome.stderr);
        outcome
    }

    /// The command fails with this message, and leaves the folder as it was.
    fn refuse(&self, arguments: &str, message: &str) {
        let files = || {
            fs::read_dir(&self.0)
                .unwrap()
                .map(|entry| fs::read(entry.unwrap().path()).unwrap())
                .collect::<Vec<_>>()
        };
        let before = files();
        let outcome = self.run(arguments);
        assert!(
            !outcome.succeeded && outcome.stderr.contains(message),
            "{arguments}: {}",
            outcome.stderr
        );
        assert_eq!(files(), before, "{arguments}");
    }

    fn fft(&self, options: &str) -> Array {
        self.succeed(&format!("fft in.npy -o out.npy {options}"));
        self.read("out.npy")
    }

    fn read(&self, name: &str) -> Array {
        let file = npyz::NpyFile::new(fs::File::open(self.path(name)).unwrap()).unwrap();
        assert_eq!(file.order(), npyz::Order::C);
        let (kind, shape) = (file.dtype().descr(), file.shape().to_vec());
        let values = match file.try_data::<Complex<f32>>() {
            Ok(single) => single.map(|value| ptxfft::cast(value.unwrap())).collect(),
            Err(file) => file.into_vec().unwrap(),
        };
        Array { kind, shape, values }
    }

    fn json(&self, name: &str) -> Value {
        serde_json::from_slice(&fs::read(self.path(name)).unwrap()).unwrap()
    }
}

#[track_caller]
fn assert_values(array: &Array, expected: &[(f64, f64)]) {
    let limit = if array.kind == "'<c8'" { 1e-6 } else { 1e-14 };
    let close =
        |(value, &(re, im)): (&Complex<f64>, _)| (value - Complex::new(re, im)).norm() < limit;
    assert!(
        array.values.len() == expected.len() && array.values.iter().zip(expected).all(close),
        "{array:?}"
    );
}

/// The transform of 1, 2, 3, 4.
const RAMP: [(f64, f64); 4] = [(10.0, 0.0), (-2.0, 2.0), (-2.0, 0.0), (-2.0, -2.0)];

#[test]
fn every_numeric_type_is_taken_at_its_values_and_sets_the_precision() {
    macro_rules! ramp {
        ($type:ty, $bytes:ident) => {
            [1, 2, 3, 4].map(|value| (value as $type).$bytes()).concat()
        };
    }
    let complex = |reals: Vec<u8>, size| {
        reals.chunks(size).flat_map(|re| [re, &[0; 8][..size]].concat()).collect()
    };
    let files: [(&str, Vec<u8>, &str); 14] = [
        ("|i1", ramp!(i8, to_le_bytes), "<c16"),
        ("|u1", ramp!(u8, to_le_bytes), "<c16"),
        ("<i2", ramp!(i16, to_le_bytes), "<c16"),
        (">u2", ramp!(u16, to_be_bytes), "<c16"),
        (">i4", ramp!(i32, to_be_bytes), "<c16"),
        ("<u4", ramp!(u32, to_le_bytes), "<c16"),
        ("<i8", ramp!(i64, to_le_bytes), "<c16"),
        ("<u8", ramp!(u64, to_le_bytes), "<c16"),
        ("<f2", [0x3c00u16, 0x4000, 0x4200, 0x4400].map(u16::to_le_bytes).concat(), "<c8"),
        ("<f4", ramp!(f32, to_le_bytes), "<c8"),
        (">f8", ramp!(f64, to_be_bytes), "<c16"),
        ("<c8", complex(ramp!(f32, to_le_bytes), 4), "<c8"),
        (">c8", complex(ramp!(f32, to_be_bytes), 4), "<c8"),
        (">c16", complex(ramp!(f64, to_be_bytes), 8), "<c16"),
    ];
    for (kind, data, result_kind) in files {
        let result = Folder::with_input(&format!("'{kind}'"), "False", "(4,)", data).fft("");
        assert_eq!(result.kind, format!("'{result_kind}'"), "{kind}");
        assert_values(&result, &RAMP);
    }
    assert_values(
        &Folder::with_input("'|b1'", "False", "(2,)", [0, 1]).fft(""),
        &[(1.0, 0.0), (-1.0, 0.0)],
    );
    assert_values(&Folder::with_input("'|i1'", "False", "(1,)", [0x80]).fft(""), &[(-128.0, 0.0)]);
}

#[test]
fn options_follow_numpy() {
    let folder = Folder::with_doubles("(4,)", &[1.0, 2.0, 3.0, 4.0]);
    let scaled = |factor: f64, sign: f64| RAMP.map(|(re, im)| (re * factor, im * factor * sign));
    assert_values(&folder.fft("--norm ortho"), &scaled(0.5, 1.0));
    assert_values(&folder.fft("--norm forward --algorithm radix2"), &scaled(0.25, 1.0));
    assert_values(&folder.fft("--inverse"), &scaled(0.25, -1.0));
    assert_values(&folder.fft("--inverse --norm forward --device cpu"), &scaled(1.0, -1.0));
    assert_eq!(folder.fft("--precision f32").kind, "'<c8'");
}

#[test]
fn axes_are_the_same_in_c_and_fortran_order() {
    let real = |values: [f64; 6]| values.map(|value| (value, 0.0));
    for (fortran, data) in [("False", [1, 2, 4, 3, 0, 5]), ("True", [1, 4, 0, 2, 3, 5])] {
        let folder = Folder::with_input("'|u1'", fortran, "(3, 2)", data);
        assert_eq!(folder.fft("").shape, [3, 2]);
        assert_values(&folder.fft(""), &real([3.0, -1.0, 7.0, 1.0, 5.0, -5.0]));
        let root = 3f64.sqrt();
        let columns = [
            (5.0, 0.0),
            (10.0, 0.0),
            (-1.0, -2.0 * root),
            (-2.0, root),
            (-1.0, 2.0 * root),
            (-2.0, -root),
        ];
        assert_values(&folder.fft("--axes 0"), &columns);
        let both = [
            (15.0, 0.0),
            (-5.0, 0.0),
            (-3.0, -root),
            (1.0, -3.0 * root),
            (-3.0, root),
            (1.0, 3.0 * root),
        ];
        assert_values(&folder.fft("--axes 0,1"), &both);
        assert_values(&folder.fft("--axes -1,-2"), &both);
    }
}

#[test]
fn an_empty_batch_gives_an_empty_result() {
    let result = Folder::with_doubles("(0, 2, 16)", &[]).fft("");
    assert_eq!((result.shape, result.values), (vec![0, 2, 16], vec![]));
}

#[test]
fn the_output_may_replace_the_input_and_the_device_is_named() {
    let folder = Folder::with_doubles("(4,)", &[1.0, 2.0, 3.0, 4.0]);
    assert_eq!(
        folder.succeed("--device cpu fft in.npy -o in.npy").stderr,
        "device: cpu (rustfft)\n"
    );
    assert_values(&folder.read("in.npy"), &RAMP);
    assert_eq!(fs::read_dir(&folder.0).unwrap().count(), 1);
}

#[test]
fn a_file_from_python_2() {
    assert_values(&Folder::with_doubles("(1L, 4L)", &[1.0, 2.0, 3.0, 4.0]).fft(""), &RAMP);
}

#[cfg(unix)]
#[test]
fn a_link_is_written_through_and_never_replaced() {
    let folder = Folder::with_doubles("(4,)", &[1.0, 2.0, 3.0, 4.0]);
    std::os::unix::fs::symlink("real.npy", folder.path("out.npy")).unwrap();
    // The first run finds the link dangling.
    folder.fft("--inverse");
    folder.fft("");
    assert!(folder.path("out.npy").is_symlink());
    assert_values(&folder.read("real.npy"), &RAMP);
}

#[cfg(unix)]
#[test]
fn pipes_are_read_and_written_as_they_are() {
    let folder = Folder::with_doubles("(4,)", &[1.0, 2.0, 3.0, 4.0]);
    let (from, to) = (folder.path("from.npy"), folder.path("to.npy"));
    assert!(Command::new("mkfifo").args([&from, &to]).status().unwrap().success());
    let (input, received) = (fs::read(folder.path("in.npy")).unwrap(), folder.path("received.npy"));
    let other_end = std::thread::spawn(move || {
        fs::write(from, input).unwrap();
        fs::write(received, fs::read(to).unwrap()).unwrap();
    });
    folder.succeed("fft from.npy -o to.npy");
    assert!(!folder.path("to.npy").is_file());
    other_end.join().unwrap();
    assert_values(&folder.read("received.npy"), &RAMP);
}

#[test]
fn a_reader_that_leaves_early_gets_no_complaint() {
    for arguments in ["doctor", "ptx 64", "bench 64 --mebibytes 1"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = command(arguments).stdout(writer).output().unwrap();
        assert_eq!((output.status.code(), &output.stderr[..]), (Some(1), &b""[..]), "{arguments}");
    }
}

#[test]
fn files_that_cannot_be_transformed() {
    for (kind, shape, bytes, message) in [
        ("'<f8'", "()", 8, "one number and no axis"),
        ("'<f8'", "(0,)", 0, "has length 0"),
        ("'<f8'", "(4,)", 31, "cut short"),
        ("'<f8'", "(4611686018427387904, 4)", 8, "cut short"),
        ("'<f8'", &"[".repeat(3000), 8, "named fields"),
        ("'<f8'", "(4,,)", 32, "damaged"),
        ("'<U2'", "(1,)", 8, "its type is <U2"),
        ("'<f16'", "(1,)", 16, "at most double precision"),
        ("'|O'", "(1,)", 8, "in.npy"),
        ("[('re', '<f4'), ('im', '<f4')]", "(1,)", 8, "named fields"),
    ] {
        Folder::with_input(kind, "False", shape, vec![0; bytes])
            .refuse("fft in.npy -o out.npy", message);
    }
    let folder = Folder::new();
    fs::write(folder.path("in.npy"), "1,2,3,4\n").unwrap();
    folder.refuse("fft in.npy -o out.npy", "not a .npy file");
    fs::write(folder.path("in.npy"), "PK\x03\x04").unwrap();
    folder.refuse("fft in.npy -o out.npy", "unzip it");
    fs::write(folder.path("in.npy"), b"\x93NUMPY\x01\x00\x76\x00{'descr'").unwrap();
    folder.refuse("fft in.npy -o out.npy", "cut short");
    folder.refuse("fft absent.npy -o out.npy", "cannot read absent.npy");
}

#[test]
fn options_that_cannot_be_met() {
    let folder = Folder::with_doubles("(37, 6)", &[1.0; 222]);
    for (options, message) in [
        ("-o in.npy --axes 2", "no axis 2 in the shape [37, 6]"),
        ("-o in.npy --axes 1,-1", "axis 1 is named twice"),
        ("-o in.npy --axes 0 --device sim", "the length 37 has a prime factor above 31"),
        ("-o in.npy --algorithm radix2", "power of two"),
        ("-o in.npy --device tpu", "use auto, gpu, gpu:N, cpu or sim"),
        ("-o out.csv", "must end in .npy"),
        ("-o absent/out.npy", "its folder does not exist"),
    ] {
        folder.refuse(&format!("fft in.npy {options}"), message);
    }
}

#[test]
fn the_benchmark_reports_only_what_it_measured() {
    let folder = Folder::new();
    let cases = "360 f64:16x8 transpose:f32:40x50 bitrev:2048";
    let outcome =
        folder.succeed(&format!("bench {cases} --mebibytes 1 --json out.json --plot out.svg"));
    let report = folder.json("out.json");
    let on_gpu = report["device"] != "simulator";
    assert_eq!(outcome.stdout.contains("No GPU time was measured"), !on_gpu);

    let expected = [
        ("c2c:f32:360", "mixed", 1e-8..3e-7),
        ("c2c:f64:16x8", "tile", 1e-17..1e-15),
        ("transpose:f32:40x50", "permutation", 0.0..f64::MIN_POSITIVE),
        ("bitrev:f32:2048", "permutation", 0.0..f64::MIN_POSITIVE),
    ];
    assert_eq!(report["cases"].as_array().unwrap().len(), expected.len());
    let picture = fs::read_to_string(folder.path("out.svg")).unwrap();
    for (row, (case, class, errors)) in report["cases"].as_array().unwrap().iter().zip(expected) {
        assert_eq!([&row["case"], &row["class"]], [case, class]);
        assert!(errors.contains(&row["error"].as_f64().unwrap()), "{row}");
        assert!(outcome.stdout.contains(case) && picture.contains(case));
        for figure in ["over_copy", "plan_ms", "with_transfers_ms"] {
            assert_eq!(row.get(figure).unwrap().is_number(), on_gpu, "{figure}");
        }
        assert_eq!(row.get("speedup_cpu").unwrap().is_number(), on_gpu && class != "permutation");
        let has_cufft = report["cufft_version"].is_string() && class != "permutation";
        assert_eq!(row.get("speedup_cufft").unwrap().is_number(), has_cufft);
    }
}

#[test]
fn the_error_of_the_reference_is_not_held_against_the_kernels() {
    let folder = Folder::new();
    folder.succeed("bench f64:2187x729 --mebibytes 1 --json out.json");
    assert!(
        (1e-16..7e-16).contains(&folder.json("out.json")["cases"][0]["error"].as_f64().unwrap())
    );
}

#[test]
fn the_benchmark_takes_the_textbook_algorithm_and_draws_a_png() {
    let folder = Folder::new();
    folder.succeed("bench 64 --algorithm radix2 --mebibytes 1 --json out.json --plot out.png");
    assert_eq!(folder.json("out.json")["algorithm"], "radix2");
    assert!(fs::read(folder.path("out.png")).unwrap().starts_with(b"\x89PNG"));
}

#[test]
fn the_benchmark_refuses_a_bad_case_before_it_runs_any() {
    for (arguments, message) in [
        ("64 c2c:f32:1009", "c2c:f32:1009: the length 1009 has a prime factor above 31"),
        ("1048576", "does not fit a block"),
        ("0", "at least 1"),
        ("full", "--suite full"),
        ("r2c:f32:64", "not `r2c`"),
        ("c2c:f16:64", "not `f16`"),
        ("64x", "not `64x`"),
        ("transpose:64", "ROWSxCOLUMNS"),
        ("64 --plot out.gif", ".svg or a .png"),
    ] {
        Folder::new().refuse(&format!("bench {arguments} --json out.json"), message);
    }
}

#[test]
fn ptx_prints_a_kernel_for_each_launch() {
    let ptx = Folder::new().succeed("ptx f64:512x512 --card sm_75").stdout;
    assert!(ptx.contains(".entry rows_512_0(") && ptx.contains(".entry columns_512_1("), "{ptx}");
}
