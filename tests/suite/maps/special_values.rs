//! Zeros, infinities and NaN, against NumPy's results.

use super::{Form, is_same};
use gpu_kernels::maps::Map;
use ptxfft::{Complex, Real, cast};

const TABLE: &str = include_str!("special_values.txt");

fn parse(word: &str) -> Complex<f64> {
    let (re, im) = word.split_once(',').unwrap_or((word, "0"));
    Complex::new(re.parse().unwrap(), im.parse().unwrap())
}

/// The table has seven digits. Beside a NaN, C leaves the sign of a complex value's part open.
fn agree(got: Complex<f64>, expected: Complex<f64>, has_open_signs: bool) -> bool {
    let size =
        [expected.re, expected.im].into_iter().filter(|x| x.is_finite()).fold(0.0, f64::hypot);
    let part = |got: f64, expected: f64| match expected.is_normal() {
        true => (got - expected).abs() <= 2e-6 * size,
        false => is_same(got, expected) || (has_open_signs && got == -expected),
    };
    part(got.re, expected.re) && part(got.im, expected.im)
}

fn check<T: Real>() {
    let (mut operands, mut complex, mut wrong) = (Vec::new(), false, Vec::new());
    for line in TABLE.lines().filter(|line| !line.starts_with('#')) {
        let (name, words) = line.split_once(' ').unwrap();
        let values: Vec<_> = words.split(' ').map(parse).collect();
        if let Some(kind) = name.strip_suffix("-operands") {
            (operands, complex) =
                (values.into_iter().map(cast::<f64, T>).collect(), kind == "complex");
            continue;
        }
        let map = *Map::ALL.iter().find(|map| map.name() == name).unwrap();
        let cases: Vec<_> = match map.arity() {
            1 => operands.iter().map(|&a| vec![a]).collect(),
            _ => operands.iter().flat_map(|&a| operands.iter().map(move |&b| vec![a, b])).collect(),
        };
        assert_eq!(cases.len(), values.len(), "{name}");
        let results = Form { map, kinds: vec![complex; map.arity()] }.over_slices(&cases);
        for ((case, got), expected) in cases.iter().zip(results).zip(values) {
            let has_nan = expected.is_nan() || case.iter().any(|&z| cast::<T, f64>(z).is_nan());
            if !agree(cast(got), expected, complex && has_nan) {
                wrong.push(format!("{name} of {case:?} is {got:?}, and not {expected:?}"));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn special_values_give_what_numpy_gives() {
    check::<f32>();
    check::<f64>();
}

#[test]
fn the_maps_that_numpy_lacks_do_as_they_say() {
    const INF: f64 = f64::INFINITY;
    let (c, tiny) = (Complex::new, f64::EPSILON);
    for (map, kinds, operands, expected) in [
        (Map::Scale, &[true, false][..], &[c(INF, 1.0), c(2.0, 0.0)][..], c(INF, 2.0)),
        (Map::Unscale, &[true, false], &[c(INF, 1.0), c(2.0, 0.0)], c(INF, 0.5)),
        (
            Map::MultiplyAdd,
            &[false; 3],
            &[1.0 + tiny, 1.0 - tiny, -1.0].map(Complex::from),
            c(-tiny * tiny, 0.0),
        ),
        (
            Map::MultiplyAdd,
            &[true, false, true],
            &[c(INF, 1.0), c(2.0, 0.0), c(1.0, 3.0)],
            c(INF, 5.0),
        ),
        (
            Map::MultiplyAdd,
            &[false, false, true],
            &[c(1.0, 0.0), c(INF, 0.0), c(1.0, 3.0)],
            c(INF, 3.0),
        ),
        (
            Map::MultiplyAdd,
            &[true, true, false],
            &[c(1.0, 2.0), c(3.0, 4.0), c(1.0, 0.0)],
            c(-4.0, 10.0),
        ),
        (
            Map::Where,
            &[false, true, false],
            &[c(f64::NAN, 0.0), c(1.0, 2.0), c(3.0, 0.0)],
            c(1.0, 2.0),
        ),
        (Map::Where, &[false; 3], &[-0.0, 1.0, 3.0].map(Complex::from), c(3.0, 0.0)),
        (Map::Complex, &[false; 2], &[1.0, INF].map(Complex::from), c(1.0, INF)),
        (Map::SquaredAbs, &[true], &[c(3.0, -4.0)], c(25.0, 0.0)),
        (Map::SquaredAbs, &[false], &[c(-3.0, 0.0)], c(9.0, 0.0)),
    ] {
        let form = Form { map, kinds: kinds.into() };
        assert_eq!(form.over_slices::<f64>(&[operands.into()]), [expected], "{form:?}");
    }
}

#[test]
fn complex_values_have_no_order() {
    for map in [Map::Less, Map::LessEqual, Map::Minimum, Map::Maximum, Map::Scale] {
        assert_eq!(map.result_is_complex(&[false, true]), None);
    }
    assert_eq!(Map::Add.result_is_complex(&[false, true]), Some(true));
    assert_eq!(Map::Add.result_is_complex(&[false]), None);
}
