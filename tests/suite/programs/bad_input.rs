//! Programs and runs that are refused.

use super::check::program;
use crate::support::{DEVICE, limits};
use gpu_kernels::divisor::Divisor;
use gpu_kernels::pointwise::scale;
use gpu_kernels::weight::weigh;
use ptxfft::program::*;
use ptxfft::stage::{Scalar, TableId};
use ptxfft::{Argument, Complex, Error, Plan, Result, planner};

type C = Complex<f32>;
type Function = for<'p> fn(&'p Builder, Value<'p>) -> Value<'p>;

/// A function of node 0, which is a complex input of 4 by 6.
fn built(function: impl for<'p> FnOnce(&'p Builder, Value<'p>) -> Value<'p>) -> Result<Program> {
    let p = Builder::new();
    p.output::<C>(function(&p, p.input::<C>([4, 6])));
    p.build()
}

#[test]
fn each_error_names_its_node() {
    let cases: [(Function, usize, &str, &str); 24] = [
        (|p, x| x + p.input::<f32>([4]), 2, "add", "NotBroadcastable"),
        (|_, x| x.broadcast([6]), 1, "broadcast", "NotBroadcastable"),
        (|_, x| x.minimum(x), 1, "minimum", "WrongOperands"),
        (|_, x| x.select(x, x), 1, "where", "WrongOperands"),
        (|_, x| rfft(-x), 2, "rfft", "WrongOperands"),
        (|_, x| x.argmax([0]), 1, "argmax", "WrongOperands"),
        (|_, x| x.map(Map::Add, &[]), 1, "add", "WrongArity"),
        (|_, x| x.reshape([5, 5]), 1, "reshape", "WrongCount"),
        (|p, _| p.constant([3], &[1.0f32; 4]), 1, "constant", "WrongCount"),
        (|_, x| x.sum([2]), 1, "sum", "NoSuchAxis"),
        (|_, x| fftshift(x, [2]), 1, "roll", "NoSuchAxis"),
        (|_, x| x.permute([1, 1]), 1, "permute", "RepeatedAxis"),
        (|_, x| x.shear(1, 1, 1), 1, "shear", "RepeatedAxis"),
        (|_, x| x.permute([0]), 1, "permute", "WrongRank"),
        (|_, x| x.slice(1, 0..7), 1, "slice", "OutOfRange"),
        (|_, x| x.frames(1, 7, 1), 1, "frames", "OutOfRange"),
        (|p, _| fft2(p.index(3)), 2, "fft2", "OutOfRange"),
        (|_, x| x.resize(0, 0), 1, "window", "EmptyShape"),
        (|p, _| p.input::<u8>([1 << 21, 1 << 20]), 1, "input", "ShapeTooLarge"),
        (|p, _| fft(p.index(1 << 29)), 2, "fft", "TooLong"),
        (|p, _| rfftn(p.scalar()), 2, "rfftn", "NoAxisToHalve"),
        (
            |p, _| p.index(1).transform(Transform::new(Kind::Cosine(Type::I), [0])),
            2,
            "transform",
            "TooShortForDct1",
        ),
        (|p, x| (p.output::<f32>(x), x).1, 1, "output", "WrongOperands"),
        (
            |p, x| (p.output_to(Array::of::<C>([4, 6]).strides([1, 1]), x), x).1,
            1,
            "output",
            "OverlappingOutput",
        ),
    ];
    for (function, number, name, kind) in cases {
        let error = built(function).unwrap_err();
        let Error::Node { node, operation, cause } = &error else { panic!("{error}") };
        assert_eq!((*node, *operation), (number, name), "{error}");
        assert!(format!("{cause:?}").starts_with(kind), "{error:?} is no {kind}");
        assert_eq!(error.to_string(), format!("node {node} of the program, `{name}`: {cause}"));
    }
}

#[test]
fn the_first_fault_is_the_one_that_is_told() {
    let error = built(|p, x| fft2(x.flip(9)).reshape([0]) * p.index(0)).unwrap_err();
    assert_eq!(Err(error), built(|_, x| x.flip(9)));
}

#[test]
fn a_value_of_another_builder_is_refused() {
    let (p, q, other) = (Builder::new(), Builder::new(), Builder::new());
    let foreign = other.input::<f32>([4]);
    p.output::<f32>(p.input::<f32>([4]) + foreign);
    q.output::<f32>(foreign);
    for (builder, node, operation) in [(p, 1, "add"), (q, 0, "output")] {
        let cause = Error::ForeignValue.into();
        assert_eq!(builder.build(), Err(Error::Node { node, operation, cause }));
    }
}

#[test]
fn a_program_needs_an_output() {
    let p = Builder::new();
    fft(p.input::<C>([4]));
    assert_eq!(p.build(), Err(Error::NoOutput));
    assert_eq!(Plan::<f32>::new(&DEVICE, Program::default()).unwrap_err(), Error::NoOutput);
}

#[test]
fn a_stage_needs_its_table() {
    // SAFETY: the program is refused.
    let error =
        built(|_, x| unsafe { x.stage(weigh::bind::<f32>(TableId(0), Divisor::new(1u32))) });
    let Err(Error::Node { node: 1, cause, .. }) = error else { panic!("{error:?}") };
    assert!(matches!(*cause, Error::NotForStages { .. }));
}

#[test]
fn a_stage_needs_its_scalar() {
    let with_word = |word| {
        built(|p, x| {
            p.scalar();
            // SAFETY: the stage touches only its value.
            unsafe { x.stage(scale::bind::<f64>(Scalar(0), Scalar(word))) }
        })
    };
    assert!(with_word(1).is_ok());
    let error = with_word(2);
    let Err(Error::Node { node: 2, cause, .. }) = error else { panic!("{error:?}") };
    assert!(matches!(*cause, Error::NotForStages { .. }));
}

#[test]
fn one_node_too_many_is_refused_at_once() {
    let negated = |times: usize| built(|_, x| (0..times).fold(x, |x, _| -x));
    assert_eq!(negated(MOST_NODES - 1).unwrap().nodes().len(), MOST_NODES);
    assert_eq!(negated(MOST_NODES), Err(Error::TooManyNodes { limit: MOST_NODES }));
    assert_eq!(negated(100 * MOST_NODES), Err(Error::TooManyNodes { limit: MOST_NODES }));
}

#[test]
fn a_place_must_fit_the_precision() {
    let program = program(|p| p.output::<u32>(p.input::<u8>([(1 << 24) + 1]).argmax([0])));
    let error = Plan::<f32>::new(&DEVICE, program.clone()).unwrap_err();
    assert!(matches!(error, Error::Node { node: 1, operation: "argmax", .. }), "{error}");
    Plan::<f64>::new(&DEVICE, program).unwrap();
}

/// Each is either refused or planned.
#[test]
fn no_size_step_or_pad_makes_a_panic() {
    type Sized = for<'p> fn(&'p Builder, Value<'p>, usize, usize) -> Value<'p>;
    let functions: [Sized; 16] = [
        |p, _, a, b| p.input::<C>([a, b]),
        |p, _, a, b| p.input_from(Array::of::<i8>([2, 3]).strides([a as isize, b as isize])),
        |p, _, a, b| p.input_from(Array::of::<C>([a]).pitch(b)),
        |p, x, a, b| {
            (p.output_to(Array::of::<C>([4, 6]).strides([a as isize, 1]).pitch(b), x), x).1
        },
        |p, _, a, b| p.index(a).slice_by(0, 0..a, b),
        |_, x, a, b| x.slice_by(1, a..6, b),
        |_, x, a, b| x.pad(1, a, b),
        |_, x, a, b| x.pad(1, a, 0).slice_by(1, 0..a, b).pad(1, a, 0).slice_by(1, 0..a, b),
        |_, x, a, b| x.window(1, a as isize, b, Edge::Zero),
        |_, x, a, b| x.window(1, a as isize, b, Edge::Wrap),
        |_, x, a, b| x.roll(0, a as isize).shear(1, 0, b as isize),
        |p, _, a, b| p.index(a).broadcast([3, a]).shear(1, 0, b as isize),
        |p, _, a, b| p.index(1 << 32).frames(0, a, b),
        |_, x, a, b| x.broadcast([a, b, 4, 6]).sum([0]),
        |p, _, a, b| p.index(a).reshape([b, a]).flip(b),
        |_, x, a, b| x.transform_to(Transform::new(Kind::Real, [a]).inverse(), b),
    ];
    let signed = [isize::MIN, isize::MAX, -1, -(1 << 40)].map(|size| size as usize);
    let sizes = [[0, 1, 3, 1 << 31], [(1 << 32) + 1, 1 << 36, 1 << 40, 1 << 62], signed].concat();
    for (number, function) in functions.into_iter().enumerate() {
        let mut planned = 0;
        for (&a, &b) in sizes.iter().flat_map(|a| sizes.iter().map(move |b| (a, b))) {
            println!("function {number} of {a} and {b}");
            let Ok(program) = built(|p, x| function(p, x, a, b)) else { continue };
            planned += usize::from(planner::plan::<f32>(&program.into(), &limits()).is_ok());
        }
        assert!(planned > 0, "function {number} was always refused");
    }
}

#[test]
fn arrays_must_fit_the_plan() {
    let write = |p: &Builder| {
        let (x, counts) = (p.input::<f32>([4]), p.shared::<i16>([4]));
        p.output::<f32>(x.flip(0) * counts * p.scalar());
    };
    let plan = Plan::<f32>::new(&DEVICE, program(write)).unwrap();
    let (x, counts, mut y) = ([1.0f32; 8], [2i16; 4], [0.0f32; 8]);
    let culprit = |outcome: Result<()>| match outcome {
        Err(Error::WrongArgument { argument, .. }) => argument,
        other => panic!("{other:?}"),
    };
    let other_format = plan.arguments().input(&x).input(&x[..4]).output(&mut y);
    assert_eq!(culprit(other_format.scalar(3.0).run()), Argument::Input(1));
    let not_shared = plan.arguments().input(&x).input(&[2i16; 8]).output(&mut y);
    assert_eq!(culprit(not_shared.scalar(3.0).run()), Argument::Input(1));
    let partial = plan.arguments().input(&x).input(&counts).output(&mut y[1..]);
    assert_eq!(culprit(partial.scalar(3.0).run()), Argument::Output(0));

    let unequal = plan.arguments().scalar(3.0).input(&x[..4]).input(&counts).output(&mut y).run();
    assert!(matches!(unequal, Err(Error::UnequalBatches { first_items: 1, other_items: 2, .. })));
    let no_scalar = plan.arguments().input(&x).input(&counts).output(&mut y).run();
    assert_eq!(no_scalar, Err(Error::WrongArgumentCount { what: "scalars", given: 0, needed: 1 }));
    let complex = plan.arguments().scalar(C::I).input(&x).input(&counts).output(&mut y).run();
    assert_eq!(complex, Err(Error::ComplexScalar { scalar: 0, imaginary: 1.0 }));
    let flipped_in_place = plan.arguments().scalar(3.0).in_place(&mut y).input(&counts).run();
    assert_eq!(flipped_in_place, Err(Error::UnsafeInPlace { input: 0, output: 0 }));
    assert_eq!(y, [0.0; 8]);

    plan.arguments().scalar(3.0).input(&x).input(&counts).output(&mut y).run().unwrap();
    assert_eq!(y, [6.0; 8]);
}
