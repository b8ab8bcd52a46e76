//! `ptxfft dct` and `ptxfft dst`.

use crate::support::{Folder, assert_reals};
use std::f64::consts::PI;

const SIGNAL: [f64; 5] = [0.25, -0.5, 0.125, 0.75, 0.375];

/// The sums by which SciPy defines the unscaled transforms.
fn defined(command: &str, of_type: u8, signal: &[f64]) -> Vec<f64> {
    let n = signal.len() as f64;
    let entry = |j: f64, k: f64| {
        let weight = |is_halved| if is_halved { 1.0 } else { 2.0 };
        let wave = |turn: f64| if command == "dct" { (PI * turn).cos() } else { (PI * turn).sin() };
        match (command, of_type) {
            ("dct", 1) => weight(j == 0.0 || j == n - 1.0) * wave(j * k / (n - 1.0)),
            ("dct", 2) => 2.0 * wave((j + 0.5) * k / n),
            ("dct", 3) => weight(j == 0.0) * wave(j * (k + 0.5) / n),
            (_, 1) => 2.0 * wave((j + 1.0) * (k + 1.0) / (n + 1.0)),
            (_, 2) => 2.0 * wave((j + 0.5) * (k + 1.0) / n),
            (_, 3) => weight(j == n - 1.0) * wave((j + 1.0) * (k + 0.5) / n),
            _ => 2.0 * wave((j + 0.5) * (k + 0.5) / n),
        }
    };
    let sum = |k| signal.iter().enumerate().map(|(j, x)| x * entry(j as f64, k as f64)).sum();
    (0..signal.len()).map(sum).collect()
}

fn each_transform() -> impl Iterator<Item = (&'static str, u8)> {
    ["dct", "dst"].into_iter().flat_map(|command| (1..=4).map(move |of_type| (command, of_type)))
}

#[test]
fn each_type_follows_its_definition_and_is_undone() {
    let folder = Folder::with_doubles("(5,)", &SIGNAL);
    for (command, of_type) in each_transform() {
        let arguments = format!("{command} --type {of_type}");
        assert_reals(&folder.transform(&arguments), &defined(command, of_type, &SIGNAL));
        folder.succeed(&format!("{arguments} --inverse out.npy -o back.npy"));
        assert_reals(&folder.read("back.npy"), &SIGNAL);
    }
}

#[test]
fn ortho_keeps_the_energy() {
    let folder = Folder::with_doubles("(5,)", &SIGNAL);
    let energy: f64 = SIGNAL.iter().map(|value| value * value).sum();
    for (command, of_type) in each_transform() {
        let result = folder.transform(&format!("{command} --type {of_type} --norm ortho"));
        let kept: f64 = result.values.iter().map(|value| value.norm_sqr()).sum();
        assert!((kept - energy).abs() < 1e-14, "{command} {of_type}: {kept}");
    }
}

#[test]
fn the_default_type_is_2_and_n_pads_the_named_axis() {
    let folder = Folder::with_doubles("(5, 1)", &SIGNAL);
    let result = folder.transform("dct --axes 0 -n 6 --precision f32");
    assert_eq!((&result.kind[..], &result.shape[..]), ("'<f4'", &[6, 1][..]));
    assert_reals(&result, &defined("dct", 2, &[&SIGNAL[..], &[0.0]].concat()));
}

#[test]
fn a_nan_stays_in_its_row() {
    let folder = Folder::with_doubles("(2, 5)", &[[f64::NAN; 5], SIGNAL].concat());
    for (command, of_type) in each_transform() {
        let mut result = folder.transform(&format!("{command} --type {of_type}"));
        result.values.drain(..5);
        assert_reals(&result, &defined(command, of_type, &SIGNAL));
    }
}

#[test]
fn transforms_that_are_not_defined() {
    Folder::with_complex("(1,)", &[(3.0, 1.0)]).refuse("dst in.npy -o out.npy", "complex values");
    let folder = Folder::with_doubles("(1,)", &[3.0]);
    folder.refuse("dct in.npy -o out.npy --type 1", "at least 2");
    folder.refuse("dct in.npy -o out.npy --type 5", "1, 2, 3, 4");
}
