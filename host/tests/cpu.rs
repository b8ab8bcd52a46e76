//! The CPU back end on arrays so large that it cuts them into pieces, stripes and segments.

use ptxfft::program::{Array, Builder, Reduction, Transform, fft, ifft};
use ptxfft::{Complex, Device, DeviceChoice, Fft, Kind, Plan, Problem};

type C = Complex<f64>;

fn plan(problem: impl Into<Problem>) -> Plan<f64> {
    Plan::new(&Device::open(DeviceChoice::Cpu).unwrap(), problem).unwrap()
}

fn noise(len: usize) -> Vec<C> {
    let mut random = fastrand::Rng::with_seed(1);
    (0..len).map(|_| C::new(random.f64() - 0.5, random.f64() - 0.5)).collect()
}

fn on_threads<R: Send>(count: usize, work: impl FnOnce() -> R + Send) -> R {
    rayon::ThreadPoolBuilder::new().num_threads(count).build().unwrap().install(work)
}

#[track_caller]
fn assert_close(found: &[C], expected: &[C]) {
    let worst = found.iter().zip(expected).map(|(a, b)| (a - b).norm()).fold(0.0, f64::max);
    assert!(found.len() == expected.len() && worst < 1e-11, "{worst}");
}

/// Each is `[before, reduced, after]`: long, short, across many outputs, across few, and along with gaps.
const REDUCED: [[usize; 3]; 6] =
    [[1, 600_011, 1], [700, 33, 1], [9000, 3, 1], [2, 1100, 600], [900, 5, 3], [1, 270_001, 2]];

/// One item's results, from its elements in a row for each.
fn by_rows(item: &[f64], [_, reduced, after]: [usize; 3], of: impl Fn(&[f64]) -> f64) -> Vec<f64> {
    let row = |slab: &[f64], at| Vec::from_iter(slab[at..].iter().step_by(after).copied());
    let slabs = item.chunks(reduced * after);
    slabs.flat_map(|slab| (0..after).map(|at| of(&row(slab, at))).collect::<Vec<_>>()).collect()
}

fn reduce(how: Reduction, shape: [usize; 3], items: &[f64], threads: usize) -> Vec<f64> {
    let p = Builder::new();
    p.output::<f64>(p.input::<f64>(shape).reduce(how, [1]));
    let (plan, mut results) = (plan(p.build().unwrap()), vec![0.0; items.len() / shape[1]]);
    on_threads(threads, || plan.run(items, &mut results)).unwrap();
    results
}

#[test]
fn reductions_of_whole_numbers_are_exact_and_find_the_first_extreme() {
    for shape in REDUCED {
        let item =
            Vec::from_iter(noise(shape.iter().product()).iter().map(|z| (z.re * 4e5).round()));
        let greatest = |row: &[f64]| row.iter().copied().fold(f64::MIN, f64::max);
        let place = |row: &[f64], of: f64| row.iter().position(|&x| x == of).unwrap() as f64;
        let check = |how, of: &dyn Fn(&[f64]) -> f64| {
            assert!(reduce(how, shape, &item, 3) == by_rows(&item, shape, of), "{how:?} {shape:?}");
        };
        check(Reduction::Sum, &|row| row.iter().sum());
        check(Reduction::Max, &greatest);
        check(Reduction::ArgMax, &|row| place(row, greatest(row)));
    }
}

#[test]
fn a_sum_has_the_same_bits_in_any_batch_and_on_any_threads() {
    for shape in REDUCED {
        let count: usize = shape.iter().product();
        let items = Vec::from_iter(noise(3 * count).iter().map(|z| z.re * (60.0 * z.im).exp()));
        let alone = reduce(Reduction::Sum, shape, &items[2 * count..], 1);
        assert!(reduce(Reduction::Sum, shape, &items, 4).ends_with(&alone), "{shape:?}");
    }
}

#[test]
fn cores_write_interleaved_places_of_one_output() {
    let (rows, columns) = (301, 250);
    let x = noise(2 * rows * columns);
    for axes in [vec![0], vec![1], vec![0, 1]] {
        let (fft, mut plain) = (Fft::new([rows, columns]).axes(axes), x.clone());
        plan(fft.clone()).run_in_place(&mut plain).unwrap();
        let (transposing, mut turned) = (plan(fft.output_strides([-1, rows as isize])), x.clone());
        on_threads(4, || transposing.run(&x, &mut turned)).unwrap();
        let place = |k: usize| {
            let (item, row, column) = (k / (rows * columns), k / columns % rows, k % columns);
            (item * columns + column) * rows + rows - 1 - row
        };
        assert_close(&Vec::from_iter((0..x.len()).map(|k| turned[place(k)])), &plain);
    }
}

#[test]
fn pieces_run_in_place_and_leave_the_gaps() {
    let (rows, columns, pitch) = (400, 120, 125);
    let array = || Array::of::<C>([rows, columns]).strides([pitch as isize, 1]);
    let down = || Transform::new(Kind::Complex, [0]);
    for way in 0..3 {
        let p = Builder::new();
        let doubled = 2.0 * p.input_from(array());
        let result = match way {
            0 => doubled,
            1 => ifft(fft(doubled)),
            _ => doubled.transform(down()).transform(down().inverse()),
        };
        p.output_to(array(), result);
        let (plan, mut data) = (plan(p.build().unwrap()), noise(2 * rows * pitch));
        let doubled = |(k, &z): (usize, &C)| if k % pitch < columns { 2.0 * z } else { z };
        let expected = Vec::from_iter(data.iter().enumerate().map(doubled));
        on_threads(4, || plan.run_in_place(&mut data)).unwrap();
        assert_close(&data, &expected);
    }
}

#[test]
fn shared_taps_slide_over_frames_of_each_kind() {
    for (taps, hop, frames) in [(33, 3, 700), (700, 700, 5), (270_001, 9, 2)] {
        let len = (frames - 1) * hop + taps;
        let (x, h) = (noise(2 * len), Vec::from_iter(noise(taps).iter().map(|z| z / 64.0)));
        for kinds in [[false, false], [false, true], [true, false], [true, true]] {
            let p = Builder::new();
            let array = |len, complex| {
                if complex { Array::of::<C>([len]) } else { Array::of::<f64>([len]) }
            };
            let samples = p.input_from(array(len, kinds[0])).frames(0, taps, hop);
            let weights = p.input_from(array(taps, kinds[1]).shared());
            let products = match kinds {
                [true, false] => samples.scale(weights),
                [false, true] => weights.scale(samples),
                _ => weights * samples,
            };
            p.output::<C>(products.sum([1]));

            let (plan, mut found) = (plan(p.build().unwrap()), vec![C::ZERO; 2 * frames]);
            let reals = [&x, &h].map(|all| Vec::from_iter(all.iter().map(|z| z.re)));
            let run = plan.arguments();
            let run = if kinds[0] { run.input(&x[..]) } else { run.input(&reals[0][..]) };
            let run = if kinds[1] { run.input(&h[..]) } else { run.input(&reals[1][..]) };
            run.output(&mut found[..]).run().unwrap();
            let taken = |z: C, complex| if complex { z } else { z.re.into() };
            let sum = |k: usize| {
                let pairs = x[k / frames * len + k % frames * hop..].iter().zip(&h);
                pairs.map(|(&x, &h)| taken(x, kinds[0]) * taken(h, kinds[1])).sum()
            };
            assert_close(&found, &Vec::from_iter((0..2 * frames).map(sum)));
        }
    }
}

/// The spectra of the columns of a matrix, by rustfft alone.
fn down_columns(matrix: &[C], width: usize) -> Vec<C> {
    let (height, mut result) = (matrix.len() / width, matrix.to_vec());
    let fft = rustfft::FftPlanner::new().plan_fft_forward(height);
    for left in 0..width {
        let mut column = Vec::from_iter(matrix[left..].iter().step_by(width).copied());
        fft.process(&mut column);
        result[left..].iter_mut().step_by(width).zip(column).for_each(|(to, from)| *to = from);
    }
    result
}

#[test]
fn long_lines_and_wide_columns_have_the_same_bits_in_place_and_on_any_threads() {
    for [height, width] in
        [[1 << 16, 1], [13 * 17 * 19 * 9, 1], [37 * 1009, 3], [33_000, 5], [67, 4099], [6, 9001]]
    {
        let (plan, x) = (plan(Fft::new([height, width]).axes([0])), noise(2 * height * width));
        let (item, mut all) = (&x[height * width..], x.clone());
        let mut alone = item.to_vec();
        on_threads(5, || plan.run(item, &mut alone)).unwrap();
        on_threads(1, || plan.run_in_place(&mut all)).unwrap();
        assert!(all.ends_with(&alone), "{height} by {width}");
        assert_close(&alone, &down_columns(item, width));
    }
}

#[test]
fn a_transposed_view_is_read_in_whole_columns() {
    let (height, width, pitch) = (1100, 45, 50);
    let x = noise((height - 1) * pitch + width);
    let (plan, mut found) = (
        plan(Fft::new([width, height]).axes([1]).input_strides([1, pitch as isize])),
        noise(height * width),
    );
    on_threads(3, || plan.run(&x, &mut found)).unwrap();
    let expected = down_columns(
        &Vec::from_iter(x.chunks(pitch).flat_map(|row| &row[..width]).copied()),
        width,
    );
    assert_close(
        &found,
        &Vec::from_iter((0..found.len()).map(|k| expected[k % height * width + k / height])),
    );
}

#[test]
fn real_values_have_the_spectrum_of_the_same_complex_ones() {
    let cases: [([usize; 3], &[usize]); 5] = [
        ([1, 1, 70_002], &[2]),
        ([6, 35, 143], &[0, 2]),
        ([9, 50, 64], &[1, 0]),
        ([300, 1, 77], &[0, 1]),
        ([4, 5, 6], &[0, 1, 2]),
    ];
    for (shape, axes) in cases {
        let reals = Vec::from_iter(noise(2 * shape.iter().product::<usize>()).iter().map(|z| z.re));
        for fft in [Fft::new(shape).axes(axes), Fft::new(shape).axes(axes).inverse()] {
            let p = Builder::new();
            p.output::<C>(fft.apply(p.input::<f64>(shape)));
            let mut expected = Vec::from_iter(reals.iter().map(C::from));
            let (of_reals, mut found) = (plan(p.build().unwrap()), expected.clone());
            on_threads(5, || of_reals.run(&reals, &mut found)).unwrap();
            plan(fft).run_in_place(&mut expected).unwrap();
            assert_close(&found, &expected);
        }
    }
}
