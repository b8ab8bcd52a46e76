//! The oracle against the sums that define each transform, and both it and the device against FFTW.

use crate::support::definitions::{Point, output_at};
use crate::support::{DEVICE, Trial, error_of, kinds, run_slices};
use ptxfft::{Complex, Direction, Kind, Norm, Plan, Real, Type};
use std::fs::File;
use std::path::Path;

/// Every index of a shape, in C order.
fn indices(shape: &[usize]) -> Vec<Vec<usize>> {
    shape.iter().fold(vec![vec![]], |starts, &length| {
        let line = |start: Vec<usize>| (0..length).map(move |at| [&start[..], &[at]].concat());
        starts.into_iter().flat_map(line).collect()
    })
}

fn check_oracle(trial: &Trial) {
    let Ok([layout, _]) = trial.fft().layouts() else {
        return assert!(trial.kind == Kind::Cosine(Type::I) && trial.shape.contains(&1));
    };
    let (input, [from, to]) = (trial.input::<f64>(20), trial.shapes());
    let value = |parts: &[f64]| Complex::new(parts[0], parts.get(1).copied().unwrap_or(0.0));
    let values: Vec<_> = input.chunks(layout.extent.parts()).map(value).collect();
    let sums = values.chunks(layout.count()).flat_map(|item| {
        let points: Vec<Point> = indices(&from).into_iter().zip(item.iter().copied()).collect();
        indices(&to).into_iter().map(move |index| output_at(trial, &points, &index))
    });
    let error = error_of(&trial.reference(&input), &sums.collect::<Vec<_>>());
    assert!(error <= trial.error_limit::<f64>(), "{trial:?}: the error is {error:.2e}");
}

#[test]
fn the_oracle_gives_the_sums_that_define_each_transform() {
    let lines = (1..=12).chain([16, 37]).map(|length| (vec![length], vec![0]));
    let arrays = [(vec![3, 4], vec![0, 1]), (vec![4, 2, 3], vec![2, 0])];
    for (shape, axes) in lines.chain(arrays) {
        for kind in kinds() {
            for direction in [Direction::Forward, Direction::Inverse] {
                for norm in [Norm::Backward, Norm::Ortho, Norm::Forward] {
                    check_oracle(&Trial {
                        direction,
                        norm,
                        ..Trial::of(kind, &shape, 0).axes(&axes)
                    });
                }
            }
        }
    }
}

/// SciPy's test data holds FFTW's unscaled transforms of 0, 1, 2 and so on, as `dct_2_16.npy`.
fn check_fftw<T: Real + npyz::Deserialize>(archive: &Path) {
    let mut archive = zip::ZipArchive::new(File::open(archive).unwrap()).unwrap();
    let mut read = |name: &str| {
        let mut bytes = Vec::new();
        std::io::copy(&mut archive.by_name(&format!("{name}.npy")).unwrap(), &mut bytes).unwrap();
        npyz::NpyFile::new(std::io::Cursor::new(bytes)).unwrap()
    };
    let sizes = read("sizes").into_vec::<i64>().unwrap();
    assert_eq!(sizes.len(), 14);
    let names =
        ["dct", "dst"].into_iter().flat_map(|family| [1, 2, 3, 4].map(|n| format!("{family}_{n}")));
    for (kind, name) in kinds().skip(2).zip(names) {
        for &size in &sizes {
            let fftw = read(&format!("{name}_{size}")).into_vec::<T>().unwrap();
            let fftw: Vec<_> = fftw.into_iter().map(|value| Complex::from(value.widen())).collect();
            let (direction, norm) = (Direction::Forward, Norm::Backward);
            let trial = Trial { direction, norm, ..Trial::of(kind, &[size as usize], 0) };
            let mut data: Vec<T> = (0..size).map(|value| T::narrow(value as f64)).collect();
            let oracle = error_of(&trial.reference(&data), &fftw);
            assert!(oracle <= trial.error_limit::<T>(), "the oracle's {name}_{size}: {oracle:.2e}");

            run_slices(&Plan::<T>::new(&DEVICE, trial.fft()).unwrap(), None, &mut data).unwrap();
            let error = error_of(&data.into_iter().map(Complex::from).collect::<Vec<_>>(), &fftw);
            assert!(error <= trial.error_limit::<T>(), "{name}_{size}: {error:.2e}");
        }
    }
}

#[test]
#[ignore = "needs SciPy's fftw_*_ref.npz in the folder that PTXFFT_FFTW_REF names"]
fn cosine_and_sine_transforms_give_the_values_of_fftw() {
    let folder = std::env::var_os("PTXFFT_FFTW_REF").expect("PTXFFT_FFTW_REF names a folder");
    check_fftw::<f32>(&Path::new(&folder).join("fftw_single_ref.npz"));
    check_fftw::<f64>(&Path::new(&folder).join("fftw_double_ref.npz"));
}
