//! Runs with several arrays and scalars, on a recipe and on programs that are small enough to follow by hand.

use crate::support::DEVICE;
use gpu_std::sim::Cause;
use gpu_std::stage::Buffer::{Input, Output, Scratch};
use gpu_std::stage::{Batch, Call, Scalar};
use gpu_std::thread::index_1d;
use gpu_std::{Global, kernel};
use ptxfft::program::{Array, Builder, Value, fft, ifft};
use ptxfft::recipe::{Grid, Launch, Recipe};
use ptxfft::{Argument, Complex, Device, Error, Extent, Format, Plan, Result, simulate};

const LEN: usize = 3;
const BATCH: usize = 41;

type Reals = Global<f32>;

/// Multiplies by a scalar, and by the size of the batch.
#[kernel]
fn amplify(source: Reals, factor: f64, batch: u64, target: Reals) {
    target.write(index_1d(), source.read(index_1d()) * factor as f32 * batch as f32);
}

/// Adds a shared line to each item, and counts that lie two apart.
#[kernel]
fn add(items: Reals, line: Reals, counts: Global<i16>, target: Reals) {
    let at = index_1d();
    target.write(at, items.read(at) + line.read(at % LEN as u64) + f32::from(counts.read(2 * at)));
}

#[kernel]
fn copy(source: Reals, step: u64, target: Reals) {
    target.write(index_1d() * step, source.read(index_1d()));
}

fn launch(call: Call) -> Launch {
    Launch::of(call, Grid { per_item: LEN as u64, per_block: 1 }, 1, 0)
}

fn line() -> Extent {
    Extent::dense(LEN, false)
}

/// From items x, a shared line w, counts n and scalars a and b, it gives `x + Im(b)·w + n` twice, the
/// second time with gaps, and the shared line `Re(a)·w`.
fn recipe() -> Recipe {
    let spread = Extent { pitch: 2 * LEN, span: 2 * LEN - 1, ..line() };
    let once = |call| Launch { once: true, ..launch(call) };
    Recipe {
        inputs: vec![line(), line().shared(), Extent { format: Some(Format::I16), ..spread }],
        outputs: vec![line(), line().shared(), spread],
        scratch: vec![Extent::complex(1 << 40), line().shared(), line()],
        scalars: 2,
        launches: vec![
            once(amplify::bind(Input(1), Scalar(3), Batch, Scratch(1))),
            once(amplify::bind(Input(1), Scalar(0), Batch, Output(1))),
            launch(add::bind(Input(0), Scratch(1), Input(2), Scratch(2))),
            launch(copy::bind(Scratch(2), 1, Output(0))),
            launch(copy::bind(Scratch(2), 2, Output(2))),
        ],
        ..Recipe::default()
    }
}

fn device(names: &str) -> Device {
    Device::open(names.parse().unwrap()).unwrap()
}

fn plan_on(device: &Device) -> Plan<f32> {
    // SAFETY: it runs in the simulator.
    unsafe { Plan::from_recipe(device, recipe()) }.unwrap()
}

const W: [f32; LEN] = [1.0, 2.0, 3.0];
const A: f32 = 5.0;
const B: Complex<f64> = Complex::new(7.0, 100.0);
const GAP: f32 = -1.0;

/// The inputs x and n of a batch, and the outputs that it should give.
fn case(batch: usize) -> (Vec<f32>, Vec<i16>, [Vec<f32>; 3]) {
    let x: Vec<_> = (0..batch * LEN).map(|at| 1000.0 * at as f32).collect();
    let n: Vec<_> = (0..2 * x.len() as i16).map(|at| at % 17).collect();
    let sum = |at: usize| x[at] + B.im as f32 * W[at % LEN] + f32::from(n[2 * at]);
    let sums: Vec<_> = (0..x.len()).map(sum).collect();
    let spread = sums.iter().flat_map(|&sum| [sum, GAP]).collect();
    (x, n, [sums, W.map(|w| A * w).to_vec(), spread])
}

#[test]
fn slices_give_the_same_results_whole_in_pieces_and_on_several_devices() {
    for device in [device("sim"), device("sim").with_memory_cap(1000), device("sim,sim,sim")] {
        for batch in [0, 1, BATCH] {
            let (plan, (x, n, expected)) = (plan_on(&device), case(batch));
            let mut outputs = expected.clone().map(|output| vec![GAP; output.len()]);
            let [sums, scaled, spread] = &mut outputs;
            let inputs = plan.arguments().input(&x).input(&W).input(&n[..]).scalar(A).scalar(B);
            inputs.output(sums).output(scaled).output(spread).run().unwrap();
            assert_eq!(outputs, expected, "apart, on {device}");

            // Each piece must see the shared line as it was.
            let mut outputs = [x, W.to_vec(), vec![GAP; n.len()]];
            let [x, w, spread] = &mut outputs;
            let arrays = plan.arguments().in_place(x).in_place(w).input(&n).output(spread);
            arrays.scalar(A).scalar(B).run().unwrap();
            assert_eq!(outputs, expected, "in place, on {device}");
        }
    }
}

#[test]
fn buffers_take_their_own_scratch_or_the_callers() -> Result<()> {
    let (device, (x, n, expected)) = (device("sim"), case(BATCH));
    let (plan, stream) = (plan_on(&device), device.stream()?);
    assert_eq!([0, 1, 2].map(|batch| plan.scratch_bytes(batch)), [256, 268, 280]);
    let (w, n) = (device.upload(&W)?, device.upload(&n)?);
    let run = |scratch_batch: Option<usize>| -> Result<_> {
        let (mut x, mut scaled) = (device.upload(&x)?, device.zeros::<f32>(LEN)?);
        let mut spread = device.upload(&vec![GAP; n.len()])?;
        let mut scratch = scratch_batch.map(|batch| plan.scratch(batch)).transpose()?;
        let mut arguments = plan.arguments().in_place(&mut x).input(&w).input(&n);
        if let Some(scratch) = &mut scratch {
            arguments = arguments.scratch(scratch);
        }
        arguments.output(&mut scaled).output(&mut spread).scalar(A).scalar(B).enqueue(&stream)?;
        Ok([x.to_vec()?, scaled.to_vec()?, spread.to_vec()?])
    };
    assert_eq!(run(None)?, expected);
    assert_eq!(run(Some(BATCH))?, expected);
    let too_small = Error::ScratchTooSmall { given: 280, needed: plan.scratch_bytes(BATCH) };
    assert_eq!(run(Some(2)), Err(wrong(Argument::Scratch, too_small)));
    Ok(())
}

fn wrong(argument: Argument, reason: Error) -> Error {
    Error::WrongArgument { argument, reason: reason.into() }
}

#[test]
fn a_refusal_names_its_argument() {
    use Argument::{Input, Output};
    let (plan, (x, n, outputs)) = (plan_on(&device("sim")), case(2));
    macro_rules! refusal {
        ($($method:ident($argument:expr)),*) => {{
            let [mut sums, mut scaled, mut spread] = outputs.clone();
            let given = plan.arguments().scalar(A).scalar(B)$(.$method($argument))*;
            given.output(&mut sums).output(&mut scaled).output(&mut spread).run().unwrap_err()
        }};
    }
    let extra = &mut [GAP];
    let count = |what, given, needed| Error::WrongArgumentCount { what, given, needed };
    assert_eq!(refusal!(input(&x), input(&W)), count("inputs", 2, 3));
    assert_eq!(refusal!(input(&x), input(&W), input(&n), scalar(A)), count("scalars", 3, 2));
    assert_eq!(refusal!(input(&x), input(&W), input(&n), output(extra)), count("outputs", 4, 3));

    let floats = refusal!(input(&x), input(&W), input(&x));
    let format = Error::WrongFormat { side: "input", expected: "i16", given: "f32" };
    assert_eq!(floats, wrong(Input(2), format));
    assert!(floats.to_string().starts_with("input 2 does not fit the plan: "), "{floats}");
    let real = Error::WrongElement { side: "input", complex: false };
    assert_eq!(refusal!(input(&x), input(&[B; LEN]), input(&n)), wrong(Input(1), real));
    let partial = Error::PartialItem { len: 4, item_len: LEN };
    assert_eq!(refusal!(input(&x[..4]), input(&W), input(&n)), wrong(Input(0), partial));
    for len in [0, LEN - 1, LEN + 1, 2 * LEN] {
        let shared = Error::WrongSharedLength { len, needed: LEN };
        assert_eq!(refusal!(input(&x), input(&x[..len]), input(&n)), wrong(Input(1), shared));
    }
    assert_eq!(
        refusal!(input(&x[..LEN]), input(&W), input(&n[..2 * LEN])),
        Error::UnequalBatches { first: Input(0), first_items: 1, other: Output(0), other_items: 2 }
    );

    let [mut sums, mut scaled, mut spread] = outputs.clone();
    let crossed = plan.arguments().input(&x).in_place(&mut sums).input(&n).scalar(A).scalar(B);
    let outcome = crossed.output(&mut scaled).output(&mut spread).run();
    assert_eq!(outcome, Err(Error::UnsafeInPlace { input: 1, output: 0 }));
}

#[test]
fn a_recipe_that_names_what_it_lacks_is_refused() {
    let lacks: [fn(&mut Recipe); 4] = [
        |recipe| recipe.inputs.truncate(2),
        |recipe| recipe.outputs.truncate(2),
        |recipe| recipe.scratch.truncate(2),
        |recipe| recipe.scalars = 1,
    ];
    for lack in lacks {
        let mut recipe = recipe();
        lack(&mut recipe);
        // SAFETY: it would run in the simulator.
        let outcome = unsafe { Plan::<f32>::from_recipe(&device("sim"), recipe) };
        assert!(matches!(outcome, Err(Error::ImpossibleLaunch { .. })), "{outcome:?}");
    }
}

/// What these calls make of an item of ones, with three scratch arrays.
fn through_scratch<const N: usize>(calls: [Call; N]) -> Result<[f32; LEN]> {
    let (scratch, launches) = (vec![line(); 3], calls.map(launch).into());
    let (recipe, mut output) =
        (Recipe { scratch, launches, ..Recipe::from_to(line(), line()) }, [0.0; LEN]);
    simulate(&recipe, Some(&[1.0f32; LEN]), &mut output, None).map(|()| output)
}

#[test]
fn scratch_that_takes_over_a_slot_holds_nothing() {
    let chain = |last| {
        through_scratch([
            copy::bind(Input(0), 1, Scratch(0)),
            copy::bind(Scratch(0), 1, Scratch(1)),
            copy::bind(Scratch(last), 1, Output(0)),
        ])
    };
    assert_eq!(chain(1), Ok([1.0; LEN]));
    assert!(chain(2).unwrap().iter().all(|value| value.is_nan()));
}

#[test]
fn an_overrun_into_a_neighbour_in_scratch_is_a_fault() {
    let outcome = through_scratch([
        copy::bind(Input(0), 1, Scratch(1)),
        copy::bind(Scratch(1), 2, Scratch(0)),
    ]);
    let Err(Error::Fault(fault)) = outcome else { panic!("{outcome:?}") };
    assert!(matches!(fault.cause, Cause::OutOfBounds { memory: "scratch 0", .. }), "{fault}");
}

#[test]
fn bytes_run_as_the_plans_elements_if_they_are_aligned_and_whole() {
    let plan = Plan::<f32>::new(&device("cpu"), ptxfft::Fft::new([2])).unwrap();
    let (signal, mut spectrum) = ([3.0f32, 0.0, 1.0, 0.0], [0.0f32; 4]);
    let (input, output) = (bytemuck::cast_slice(&signal), bytemuck::cast_slice_mut(&mut spectrum));
    assert!(matches!(plan.run_bytes(Some(&input[1..]), output), Err(Error::Misaligned { .. })));
    assert!(matches!(plan.run_bytes(None, &mut output[4..]), Err(Error::NotAMultiple { .. })));
    plan.run_bytes(Some(input), output).unwrap();
    plan.run_bytes(None, output).unwrap();
    assert_eq!(spectrum, signal.map(|value| 2.0 * value));
}

#[test]
fn a_program_takes_a_shared_array_with_gaps_and_scalars_of_its_own_kinds() -> Result<()> {
    let p = Builder::new();
    let x = p.input::<f32>([2, 2]);
    let rows = p.input_from(Array::of::<u8>([2, 2]).strides([3, 1]).shared());
    p.output::<f32>(x * p.scalar() + rows * p.complex_scalar().im());
    let plan = Plan::<f32>::new(&DEVICE, p.build()?)?;
    let run = |len: usize, first: Complex<f32>| {
        let (mut x, rows) = ([1.0f32; 8], [1u8, 2, 0, 3, 4, 0, 0]);
        let arrays = plan.arguments().in_place(&mut x).input(&rows[..len]);
        arrays.scalar(first).scalar(B).run().map(|()| x)
    };
    let expected = [105.0, 205.0, 305.0, 405.0, 105.0, 205.0, 305.0, 405.0];
    assert_eq!([run(5, A.into()), run(6, A.into())], [Ok(expected), Ok(expected)]);
    let too_long = Error::WrongSharedLength { len: 7, needed: 5 };
    assert_eq!(run(7, A.into()), Err(wrong(Argument::Input(1), too_long)));
    assert_eq!(run(5, Complex::I), Err(Error::ComplexScalar { scalar: 0, imaginary: 1.0 }));
    Ok(())
}

#[test]
fn an_output_overwrites_only_an_input_that_nothing_else_needs() {
    type Outputs = for<'p> fn(Value<'p>, Value<'p>) -> Vec<Value<'p>>;
    let cases: [(Outputs, &[(usize, usize)]); 8] = [
        (|x, y| vec![x * y + x], &[(0, 0), (1, 0)]),
        (|x, y| vec![fft(y), ifft(fft(x * x) * 2.0)], &[(0, 1), (1, 0)]),
        (|x, y| vec![fft(x) * y + x], &[(1, 0)]),
        (|x, y| vec![fft(fft(x) + x) * y], &[(1, 0)]),
        (|x, y| vec![fft(x) * ifft(x) * y], &[(1, 0)]),
        (|x, y| vec![x.flip(0) * y], &[(1, 0)]),
        (|x, y| vec![x * y, x], &[(1, 0)]),
        (|x, _| vec![x.sum([0]).broadcast([8])], &[]),
    ];
    for (number, (outputs, expected)) in cases.into_iter().enumerate() {
        let p = Builder::new();
        let [x, y] = [(); 2].map(|()| p.input::<Complex<f32>>([8]));
        outputs(x, y).into_iter().for_each(|output| p.output::<Complex<f32>>(output));
        let plan = Plan::<f32>::new(&DEVICE, p.build().unwrap()).unwrap();
        let mut pairs = vec![(0, 0), (0, 1), (1, 0), (1, 1)];
        pairs.retain(|&(input, output)| plan.runs_in_place(input, output));
        assert_eq!(pairs, expected, "case {number}");
    }
}
