//! Windows, scalings, frequencies and times, against numbers that SciPy 1.17.1 gave.

use crate::support::DEVICE;
use bytemuck::cast_slice;
use ptxfft::{
    Average, Bins, Complex, Samples, Scaling, Segments, Spectrogram, Stft, Welch, Window,
};

/// `get_window(name, n) @ sqrt(arange(1, n + 1))`, for n of 6, 15 and 16.
const WINDOWS: [(&str, [f64; 3]); 23] = [
    ("boxcar", [10.83182209022494, 40.46919660014261, 44.469196600142595]),
    ("triang", [7.157940741379637, 22.570535020074203, 25.88467494830798]),
    ("bartlett", [5.933313625097869, 21.377290914736317, 23.561609741828654]),
    ("hann", [5.94201491509057, 21.561504487350412, 23.66014011896052]),
    ("hamming", [6.333199489101319, 23.07411985637379, 25.324864637455086]),
    ("blackman", [5.002196264263576, 18.1712750814445, 19.941114024988508]),
    ("blackmanharris", [4.280759206952543, 15.564615255901382, 17.081418076584086]),
    ("nuttall", [4.337387821368242, 15.769657728825488, 17.30638785809917]),
    ("flattop", [2.588036257221475, 9.433266991220986, 10.353994582834094]),
    ("cosine", [8.206652031614773, 28.61907020209355, 31.32573576381158]),
    ("bohman", [4.837710621902031, 17.548938596406586, 19.25907081439438]),
    ("parzen", [5.193966377693153, 17.317293775414228, 18.93246709997417]),
    ("barthann", [5.93992660549232, 21.517293229923023, 23.636492828448873]),
    ("lanczos", [6.879236276613559, 25.23831141099898, 27.699789809353113]),
    ("taylor", [8.008178181248576, 28.077864597556164, 30.755946773570273]),
    ("tukey", [8.865896263935872, 32.07062804957073, 35.204512923026684]),
    ("tukey:0", [10.83182209022494, 40.46919660014261, 44.469196600142595]),
    ("tukey:0.9", [6.51228786169857, 23.690141632071814, 26.005558305071006]),
    ("tukey:1", [5.94201491509057, 21.561504487350412, 23.66014011896052]),
    ("kaiser:8.6", [5.006716357042832, 18.198801875686822, 19.97172451040572]),
    ("gaussian:1.5", [6.901172329280882, 10.917968246097095, 11.239552615427417]),
    ("exponential", [4.032471770666389, 5.569651801284982, 6.470043413046566]),
    ("exponential:2", [6.0512928774273655, 11.094530486672797, 11.869232375560324]),
];

#[track_caller]
fn assert_equal(result: &[f64], expected: &[f64]) {
    let close = result.iter().zip(expected).all(|(a, b)| (a - b).abs() <= 1e-14 * b.abs().max(0.1));
    assert!(close && result.len() == expected.len(), "{result:?} is not {expected:?}");
}

/// `sin(arange(len)**2) + 0.5`.
fn signal(len: u32) -> Vec<f64> {
    (0..len).map(|n| f64::from(n * n).sin() + 0.5).collect()
}

#[test]
fn windows() {
    for (name, expected) in WINDOWS {
        let window: Window = name.parse().unwrap();
        let weighted = |len| {
            let values = window.values(len).unwrap();
            values.iter().zip(1..).map(|(value, n)| value * f64::from(n).sqrt()).sum()
        };
        assert_equal(&[6, 15, 16].map(weighted), &expected);
        assert_eq!(window.values(1).unwrap(), [1.0], "{name}");
    }
    assert_eq!(" Kaiser: 5 ".parse(), Ok(Window::Kaiser(5.0)));
}

/// `welch(x, 10, nperseg=6, noverlap=2, nfft=8, detrend="constant")`.
#[test]
fn welch() {
    let segments = Segments::new(6).overlap(2).nfft(8).rate(10.0).remove_mean(true);
    let mut welch =
        Welch::<f64>::new(&DEVICE, Samples::of::<f64>(), &segments, Average::Mean).unwrap();
    welch.push(&signal(23)).unwrap();
    assert_equal(&welch.frequencies(), &[0.0, 1.25, 2.5, 3.75, 5.0]);
    assert_equal(
        &welch.result().unwrap(),
        &[
            0.0009382851622086319,
            0.036772822540465974,
            0.12374249587242461,
            0.1598557482469174,
            0.07394547527412258,
        ],
    );
}

/// `spectrogram(x.view(complex), 4, "hamming", 5, 1, detrend=False, scaling="spectrum")`.
#[test]
fn spectrogram() {
    let segments = Segments::new(5).overlap(1).rate(4.0).window(Window::Hamming);
    let segments = segments.scaling(Scaling::Spectrum).bins(Bins::Wrapped);
    let mut spectrogram =
        Spectrogram::<f64>::power(&DEVICE, Samples::of::<Complex<f64>>(), &segments).unwrap();
    let powers = spectrogram.push::<Complex<f64>>(cast_slice(&signal(22))).unwrap();
    assert_equal(&spectrogram.frequencies(), &[0.0, 0.8, 1.6, -1.6, -0.8]);
    assert_equal(&[0, 1].map(|row| spectrogram.time(row)), &[0.625, 1.625]);
    assert_equal(
        &powers,
        &[
            0.024271364958848938,
            0.2432159385277649,
            0.2021593050615785,
            0.18867558725661668,
            0.027209953911813894,
            0.2202377590837373,
            0.22748639036894433,
            0.6910926798179307,
            0.11617574629384783,
            0.34329357879034145,
        ],
    );
}

/// `stft(x, nperseg=4, boundary=None, padded=False)`.
#[test]
fn stft() {
    let mut stft = Stft::<f64>::new(&DEVICE, Samples::of::<f64>(), &Segments::new(4)).unwrap();
    assert_equal(
        cast_slice(&stft.push(&signal(6)).unwrap()),
        &[
            0.4349961198584492,
            0.0,
            0.1284012476539641,
            -0.10733812489153499,
            -0.6917986151663774,
            0.0,
            0.4259900254534632,
            0.0,
            -0.10604834166746735,
            -0.13611755883488239,
            -0.2138933421185285,
            0.0,
        ],
    );
}
