//! Bad input gets a typed error that names the cause.

use crate::support::{DEVICE, poison, real_poison};
use ptxfft::{Complex, Convolution, Error, Filter, Mode, Plan, Problem};

fn refusal(problem: Convolution) -> Error {
    Filter::new(&DEVICE, problem, &[1.0f32]).unwrap_err()
}

#[test]
fn problems_that_are_wrong() {
    let line = || Convolution::real([8], [3]);
    assert_eq!(refusal(Convolution::real([8], [0])), Error::EmptyFilter { shape: vec![0] });
    assert_eq!(refusal(Convolution::real([0], [3])), Error::EmptyShape { shape: vec![0] });
    assert_eq!(refusal(line().axes([1])), Error::NoSuchAxis { axis: 1, rank: 1 });
    assert_eq!(refusal(line().axes([0, 0])), Error::RepeatedAxis { axis: 0 });
    assert_eq!(refusal(line().phase_correlate().mode(Mode::Full)), Error::PhaseNotCircular);
    for hop in [0, 9] {
        assert!(matches!(refusal(line().hop(hop)), Error::OutOfRange { least: 1, most: 8, .. }));
    }
    let too_long = Error::ConvolutionTooLong { length: (1 << 28) + 1, limit: 1 << 28 };
    assert_eq!(refusal(Convolution::real([(1 << 28) + 1], [1])), too_long);
    assert!(Convolution::real([1 << 28], [1]).layouts().is_ok());
    assert!(matches!(refusal(Convolution::real([usize::MAX], [2])), Error::ShapeTooLarge { .. }));
}

#[test]
fn shapes_that_do_not_match() {
    let problems = [
        (Convolution::real([8, 8], [3]), "the same number of axes"),
        (Convolution::real([8], [3]).axes([]), "an axis to convolve along"),
        (Convolution::real([4, 8], [3, 3]).axes([1]), "equal or one must be 1"),
        (Convolution::real([8], [9]).mode(Mode::Circular), "no longer than the signal"),
        (Convolution::real([8, 2], [3, 5]).mode(Mode::Valid), "along every axis"),
    ];
    for (problem, cause) in problems {
        let error = refusal(problem);
        assert!(matches!(error, Error::ShapeMismatch { .. }), "{error}");
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn data_that_does_not_fit_the_filter() {
    let problem = Convolution::real([8], [3]).mode(Mode::Valid).hop(6);
    let too_few = |given| Error::WrongFilterLength { given, shape: vec![3] };
    assert_eq!(refusal(problem.clone()), too_few(1));
    let mut filter = Filter::new(&DEVICE, problem.clone(), &[1.0f32; 3]).unwrap();
    assert_eq!(filter.set_values::<f32>(&[]), Err(too_few(0)));
    let real = |side| Err(Error::WrongElement { side, complex: false });
    assert_eq!(filter.set_values(&poison(3)), real("filter"));

    let output = &mut real_poison::<f32>(12);
    assert_eq!(filter.run(&[Complex::new(0.0f32, 0.0); 14], output), real("input"));
    let format = Error::WrongFormat { side: "input", expected: "f32", given: "f64" };
    assert_eq!(filter.run(&[0.0f64; 14], output), Err(format));
    for len in [1, 7, 9, 13, 15] {
        let partial = Error::PartialOverlappingItem { len, span: 8, pitch: 6 };
        assert_eq!(filter.run(&vec![0.0f32; len], output), Err(partial));
    }
    assert_eq!(filter.run(&[0.0f32; 8], output), Err(Error::BatchMismatch { input: 1, output: 2 }));
    assert_eq!(filter.run_in_place(output), Err(Error::NotInPlace));
    filter.run(&[1.0f32; 14], output).unwrap();
    assert!(output.iter().all(|sum| (sum - 3.0).abs() < 1e-5), "{output:?}");

    let bare = Plan::<f32>::new(&DEVICE, Problem::Convolution(problem)).unwrap();
    let needed = bare.operand_len();
    assert_eq!(bare.run(&[0.0f32; 14], output), Err(Error::WrongOperand { given: 0, needed }));
    let long = bare.with_operand(DEVICE.zeros(needed + 1).unwrap().into());
    assert_eq!(long.unwrap_err(), Error::WrongOperand { given: needed + 1, needed });
}
