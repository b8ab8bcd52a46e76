//! `ptxfft convolve`, against direct sums.

use crate::recordings::{signal, wav};
use crate::support::{Array, Folder, Value, assert_close, assert_reals, noise, quick_device};
use std::io::Write;
use sweeps::sweep;

/// The full convolution of two matrices.
fn full(a: &[Value], [rows, columns]: [usize; 2], b: &[Value], width: usize) -> Vec<Vec<Value>> {
    let mut sums = vec![vec![Value::ZERO; columns + width - 1]; rows + b.len() / width - 1];
    for (i, a) in a.iter().enumerate() {
        for (j, b) in b.iter().enumerate() {
            sums[i / columns + j / width][i % columns + j % width] += a * b;
        }
    }
    sums
}

fn line(a: &[Value], b: &[Value]) -> Vec<Value> {
    full(a, [1, a.len()], b, b.len()).remove(0)
}

fn convolve(folder: &Folder, options: &str) -> Array {
    folder.succeed(&format!("convolve a.npy b.npy -o out.npy {options}"));
    folder.read("out.npy")
}

#[test]
fn each_mode_keeps_its_part_of_a_convolution_or_a_correlation() {
    let (folder, a, b) = (Folder::new(), noise(50, true, 1), noise(8, true, 2));
    folder.save("a.npy", "<c16", &[50], &a);
    folder.save("b.npy", "<c16", &[8], &b);
    let reversed: Vec<_> = b.iter().rev().map(Value::conj).collect();
    for (option, sums, lag) in [("", line(&a, &b), 0), ("--correlate", line(&a, &reversed), 7)] {
        let mut circular = vec![Value::ZERO; 50];
        sums.iter().enumerate().for_each(|(at, sum)| circular[(at + 50 - lag) % 50] += sum);
        for (mode, expected) in [
            ("", &sums[..]),
            ("--mode same", &sums[3..53]),
            ("--mode valid", &sums[7..50]),
            ("--mode circular", &circular),
        ] {
            let result = convolve(&folder, &format!("{option} {mode}"));
            assert_close(&result, "<c16", &[expected.len()], expected);
        }
    }
}

/// Whole, as one stream, and as several rows that stream.
#[test]
fn with_a_short_filter_a_loud_sample_leaves_the_others_exact() {
    for (rows, len) in [(1, 3000), (1, (1 << 18) + 1), (2, (1 << 18) + 1)] {
        let (folder, mut a) = (Folder::new(), noise(rows * len, false, 1));
        a[0] = 1e20.into();
        folder.save("a.npy", "<f8", &[rows, len], &a);
        folder.save("b.npy", "<f8", &[1, 4], &[Value::ONE; 4]);
        folder.succeed(&format!(
            "convolve a.npy b.npy -o out.npy --correlate --axes 1 --device {}",
            quick_device()
        ));
        let (result, sums) = (folder.read("out.npy").values, line(&a[..200], &[Value::ONE; 4]));
        assert!((4..200).all(|at| (result[at] - sums[at]).norm() < 1e-14), "{rows} × {len}");
    }
}

#[test]
fn a_signal_that_is_long_enough_to_stream_keeps_the_same_parts() {
    const N: usize = (1 << 18) + 1;
    let folder = Folder::new();
    for ([a_kind, b_kind, kind], options, kept) in sweep([
        (["<f4", "<f4", "<f4"], "", 0..N + 7),
        (["<f8", "<c16", "<c16"], "--mode same --correlate", 3..N + 3),
        (["<c8", "<f4", "<c8"], "--mode valid --correlate", 7..N),
    ]) {
        let (a, mut b) = (noise(N, a_kind.contains('c'), 9), noise(8, b_kind.contains('c'), 10));
        folder.save("a.npy", a_kind, &[N, 1], &a);
        folder.save("b.npy", b_kind, &[8], &b);
        if options.contains("correlate") {
            b = b.iter().rev().map(Value::conj).collect();
        }
        assert_close(&convolve(&folder, options), kind, &[kept.len(), 1], &line(&a, &b)[kept]);
    }
}

fn interleave(channels: &[Vec<Value>]) -> Vec<Value> {
    (0..channels[0].len()).flat_map(|at| channels.iter().map(move |line| line[at])).collect()
}

#[test]
fn channels_stream_with_one_filter_or_their_own_down_columns_or_along_rows() {
    const N: usize = (1 << 18) + 1;
    let folder = Folder::new();
    for ([a_kind, b_kind, kind], n, [a_width, b_width], options, kept) in sweep([
        (["<f4", "<f4", "<f4"], N, [2, 1], "--axes 0", 0..N + 7),
        (["<f8", "<c16", "<c16"], 90_000, [3, 3], "--axes 0 --mode same --correlate", 3..90_003),
        (["<c8", "<f4", "<c8"], N, [1, 2], "--axes 0 --mode valid", 7..N),
        (["<f4", "<f4", "<f4"], 200, [3000, 1], "--axes 0", 0..207),
        (["<c8", "<c8", "<c8"], N, [2, 2], "--axes 1 --mode valid --correlate", 7..N),
        (["<f4", "<f4", "<f4"], N, [1, 2], "--axes 1 --mode same", 3..N + 3),
    ]) {
        let lines = |kind: &str, len, width| -> Vec<_> {
            (0..width).map(|at| noise(len, kind.contains('c'), (len + at) as u64)).collect()
        };
        let lay = |lines: &[Vec<Value>]| match options.contains("--axes 0") {
            true => ([lines[0].len(), lines.len()], interleave(lines)),
            false => ([lines.len(), lines[0].len()], lines.concat()),
        };
        let (a, mut b) = (lines(a_kind, n, a_width), lines(b_kind, 8, b_width));
        for (name, kind, (shape, values)) in
            [("a.npy", a_kind, lay(&a)), ("b.npy", b_kind, lay(&b))]
        {
            folder.save(name, kind, &shape, &values);
        }
        if options.contains("correlate") {
            b = b.iter().map(|taps| taps.iter().rev().map(Value::conj).collect()).collect();
        }
        let sums = |at: usize| line(&a[at % a_width], &b[at % b_width])[kept.clone()].to_vec();
        let (shape, sums) = lay(&Vec::from_iter((0..a_width.max(b_width)).map(sums)));
        let arguments =
            format!("convolve a.npy b.npy -o out.npy {options} --device {}", quick_device());
        assert!(folder.succeed(&arguments).stderr.contains("took: "), "{options}");
        assert_close(&folder.read("out.npy"), kind, &shape, &sums);
    }
}

#[test]
fn stereo_from_a_pipe_streams_into_every_format_that_has_channels() {
    let (folder, x, taps) = (Folder::new(), signal(500), noise(6, false, 3));
    folder.save("taps.npy", "<f4", &[6], &taps);
    let sums =
        |part: fn(&Value) -> f64| line(&Vec::from_iter(x.iter().map(|x| part(x).into())), &taps);
    let sums = interleave(&[sums(|x| x.re), sums(|x| x.im)]);
    folder.save("one.npy", "<f4", &[1], &[1.0.into()]);
    for output in ["piped.npy", "piped.csv", "piped.mat", "piped.sigmf", "piped.sigmf-meta"] {
        let device =
            if output.ends_with("npy") { crate::support::device() } else { quick_device() };
        let mut child = folder.start(&format!("convolve - taps.npy -o {output} --device {device}"));
        child.stdin.take().unwrap().write_all(&wav(&x)).unwrap();
        let outcome = child.wait_with_output().unwrap();
        assert!(String::from_utf8_lossy(&outcome.stderr).contains("took: 500"), "{outcome:?}");
        folder.succeed(&format!("convolve {output} one.npy --axes 0 --precision f32 -o out.npy"));
        assert_close(&folder.read("out.npy"), "<f4", &[505, 2], &sums);
    }
}

#[test]
fn an_empty_batch_has_an_empty_result() {
    let folder = Folder::new();
    for (a_shape, b_shape, options, shape) in [
        (&[0, 10][..], &[3][..], "--axes 1", [0, 12]),
        (&[0, 10], &[0, 3], "--axes 1 --mode valid", [0, 8]),
        (&[10], &[3, 0], "--axes 0 --mode same", [10, 0]),
    ] {
        folder.save("a.npy", "<f4", a_shape, &noise(a_shape.iter().product(), false, 7));
        folder.save("b.npy", "<c8", b_shape, &noise(b_shape.iter().product(), true, 8));
        let Array { kind, shape: written, values } = convolve(&folder, options);
        assert_eq!((&kind[..], &written[..], values.len()), ("'<c8'", &shape[..], 0));
    }
}

#[test]
fn an_image_is_convolved_along_every_axis_and_the_types_decide_the_result() {
    let folder = Folder::new();
    for [a_kind, b_kind, kind] in [
        ["<f4", "<f4", "<f4"],
        ["<f4", "<c8", "<c8"],
        ["<c8", "<f8", "<c16"],
        ["|i1", "<f4", "<f8"],
    ] {
        let (a, b) =
            (noise(20 * 30, a_kind.contains('c'), 3), noise(3 * 5, b_kind.contains('c'), 4));
        folder.save("a.npy", a_kind, &[20, 30], &a);
        folder.save("b.npy", b_kind, &[3, 5], &b);
        assert_close(&convolve(&folder, ""), kind, &[22, 34], &full(&a, [20, 30], &b, 5).concat());
    }
    assert_eq!(convolve(&folder, "--precision f32").kind, "'<f4'");
}

#[test]
fn other_axes_are_broadcast() {
    let (folder, a, b) = (Folder::new(), noise(3 * 40, false, 5), noise(3 * 6, false, 6));
    for (a_shape, b_shape, rows) in [
        (&[3, 40][..], &[1, 6][..], [(0, 0), (1, 0), (2, 0)]),
        (&[3, 40], &[6], [(0, 0), (1, 0), (2, 0)]),
        (&[3, 40], &[3, 6], [(0, 0), (1, 1), (2, 2)]),
        (&[40], &[3, 6], [(0, 0), (0, 1), (0, 2)]),
    ] {
        folder.save("a.npy", "<f8", a_shape, &a[..a_shape.iter().product()]);
        folder.save("b.npy", "<f8", b_shape, &b[..b_shape.iter().product()]);
        let sums = rows.map(|(i, j)| line(&a[40 * i..][..40], &b[6 * j..][..6])[2..42].to_vec());
        assert_close(&convolve(&folder, "--axes -1 --mode same"), "<f8", &[3, 40], &sums.concat());
    }
    folder.save("a.npy", "<f8", &[40, 3], &a);
    folder.save("b.npy", "<f8", &[6], &b[..6]);
    let columns = full(&a, [40, 3], &b[..6], 1).concat();
    assert_close(&convolve(&folder, "--axes 0"), "<f8", &[45, 3], &columns);
}

#[test]
fn a_row_or_a_column_is_a_signal_unless_axes_are_named() {
    let folder = Folder::new();
    let (a, b) = ([0.125, 0.25, 0.375].map(Value::from), [1.0, -1.0].map(Value::from));
    for (a_shape, b_shape, shape) in
        [(&[3][..], &[2, 1][..], &[4][..]), (&[1, 3], &[2], &[1, 4]), (&[3, 1], &[1, 2], &[4, 1])]
    {
        folder.save("a.npy", "<f8", a_shape, &a);
        folder.save("b.npy", "<f8", b_shape, &b);
        let result = convolve(&folder, "");
        assert_eq!(result.shape, shape);
        assert_reals(&result, &[0.125, 0.125, 0.125, -0.375]);
    }
    assert_reals(&convolve(&folder, "--axes 0,1"), &[0.125, -0.125, 0.25, -0.25, 0.375, -0.375]);
}

#[test]
fn shapes_that_do_not_fit_are_refused() {
    let folder = Folder::new();
    for (a_shape, b_shape, options, message) in [
        (&[4, 9][..], &[3][..], "", "name with --axes"),
        (&[4, 9], &[3], "--axes 0,1", "cannot lie along the axes [0, 1]"),
        (&[4, 9], &[3, 3], "--axes 1", "equal or one must be 1"),
        (&[4, 9], &[3, 3], "--axes 2", "there is no axis 2"),
        (&[4, 9], &[5, 3], "--mode valid", "at least as long"),
        (&[9], &[10], "--mode circular", "no longer than the signal"),
        (&[9], &[0], "", "filter"),
        (&[0], &[3], "", "at least 1"),
        (&[0, 9], &[10], "--axes 1 --mode circular", "no longer than the signal"),
        (&[9], &[], "", "b.npy holds one number"),
    ] {
        folder.save("a.npy", "<f8", a_shape, &noise(a_shape.iter().product(), false, 7));
        folder.save("b.npy", "<f8", b_shape, &noise(b_shape.iter().product(), false, 8));
        folder.refuse(&format!("convolve a.npy b.npy -o out.npy {options}"), message);
    }
    folder.refuse("convolve a.npy c.npy -o out.npy", "cannot read c.npy");
    folder.refuse("convolve a.npy a.npy -o out.txt", "must end in .npy");
}
