//! Bad settings and bad streams get a typed error that names the cause.

use crate::support::DEVICE;
use ptxfft::{
    Average, Band, Bins, Channelizer, Complex, Error, Extractor, FilterBank, InverseStft, Samples,
    Scaling, Segments, Stft, Welch, Window,
};
use std::fmt::Debug;

#[track_caller]
fn assert_says(outcome: Result<impl Debug, Error>, words: &str) {
    let message = outcome.unwrap_err().to_string();
    assert!(message.contains(words), "{message}");
}

fn iq() -> Samples {
    Samples::of::<Complex<i8>>()
}

#[test]
fn settings_of_segments() {
    let welch = |segments: Segments| Welch::<f32>::new(&DEVICE, iq(), &segments, Average::Mean);
    let eight = || Segments::new(8);
    assert_eq!(
        welch(eight().overlap(8)).unwrap_err(),
        Error::OverlapTooLong { overlap: 8, segment: 8 }
    );
    assert_eq!(welch(eight().bins(Bins::OneSided)).unwrap_err(), Error::OneSidedComplex);
    assert_says(welch(Segments::new(0)), "the length of a segment is 0");
    assert_says(welch(Segments::new(usize::MAX)), "the length of a segment");
    assert_says(welch(eight().nfft(7)), "the length of the transform is 7, and must be from 8");
    for rate in [0.0, -1.0, f64::NAN, f64::INFINITY] {
        assert_says(welch(eight().rate(rate)), "the sample rate");
    }
    let own = |values: &[f64]| eight().window(Window::Values(values.into()));
    assert_eq!(welch(own(&[1.0; 7])).unwrap_err(), Error::WindowLength { given: 7, segment: 8 });
    assert_says(welch(own(&[f64::NAN; 8])), "NaN in the window");
    assert_says(welch(own(&[0.0; 8])), "the window's gain");
    assert_says(welch(own(&[1.0, -1.0].repeat(4)).scaling(Scaling::Spectrum)), "the window's gain");
    assert_says(Stft::<f32>::new(&DEVICE, Samples { scale: f64::NAN, ..iq() }, &eight()), "scale");
}

#[test]
fn windows_as_text() {
    for text in ["", "han", "hann:2", "chebwin:80", "dpss:3"] {
        assert_eq!(text.parse::<Window>(), Err(Error::UnknownWindow(text.into())));
    }
    for text in ["kaiser", "kaiser:", "kaiser:x"] {
        assert_says(text.parse::<Window>(), "needs a number after a colon, which is its beta");
    }
    assert_says(" Gaussian".parse::<Window>(), "its deviation");
    assert_says("tukey:x".parse::<Window>(), "its taper");
    for text in
        ["kaiser:-1", "kaiser:nan", "kaiser:1e9", "tukey:2", "gaussian:0", "exponential:inf"]
    {
        assert_says(text.parse::<Window>(), "window's");
    }
}

#[test]
fn settings_of_a_filter_bank_and_a_band() {
    let split = |bank: FilterBank| Channelizer::<f32>::new(&DEVICE, iq(), &bank);
    for channels in [0, 1, 2049, usize::MAX] {
        assert_says(split(FilterBank::new(channels)), "the number of channels");
    }
    for oversampling in [0, 3, 4, 16] {
        assert_says(split(FilterBank::new(6).oversampling(oversampling)), "oversampling");
    }
    assert_says(split(FilterBank::new(4).taps([1.0; 6])), "the number of taps is 6");
    assert_says(split(FilterBank::new(4).taps([])), "the taps for each channel is 0");
    assert_says(split(FilterBank::new(4).taps([f64::INFINITY; 4])), "inf in the filter");
    assert_says(split(FilterBank::new(4).rate(f64::NAN)), "the sample rate");

    let extract = |band: Band| Extractor::<f32>::new(&DEVICE, iq(), &band);
    for frequency in [0.51, -0.51, f64::NAN] {
        assert_says(extract(Band::new(frequency, 0.1)), "the frequency");
    }
    for bandwidth in [0.0, -0.1, 1e-7, 1.01, f64::NAN] {
        assert_says(extract(Band::new(0.0, bandwidth)), "the bandwidth");
    }
    assert_says(extract(Band::new(0.0, 0.1).rate(0.0)), "the sample rate");
}

#[test]
fn streams_that_are_too_short_or_of_another_type() {
    let (chunk, segments) = ([Complex::new(1i8, 2); 7], Segments::new(8));
    let short = |needed, unit| Error::SignalTooShort { len: 7, needed, unit };

    let mut welch = Welch::<f32>::new(&DEVICE, iq(), &segments, Average::Mean).unwrap();
    welch.push(&chunk).unwrap();
    assert!(matches!(welch.push(&[Complex::new(0u8, 0)]), Err(Error::WrongFormat { .. })));
    assert!(matches!(welch.push(&[0i8; 2]), Err(Error::WrongElement { .. })));
    assert_eq!(welch.result(), Err(short(8, "one segment")));

    let mut stft = Stft::<f32>::new(&DEVICE, iq(), &segments).unwrap();
    assert_eq!(stft.push(&chunk), Ok(vec![]));
    assert_eq!(stft.finish(), Err(short(8, "one segment")));

    let mut channelizer = Channelizer::<f32>::new(&DEVICE, iq(), &FilterBank::new(2)).unwrap();
    assert_eq!(channelizer.push(&chunk), Ok(vec![vec![]; 2]));
    assert_eq!(channelizer.finish(), Err(short(24, "the filter")));

    let mut extractor = Extractor::<f32>::new(&DEVICE, iq(), &Band::new(0.0, 0.5)).unwrap();
    assert_eq!(extractor.push(&chunk), Ok(vec![]));
    assert_eq!(extractor.finish(), Err(short(49, "the filter")));
}

#[test]
fn a_short_stream_counts_the_samples_before_the_filter_can_start() {
    let band = Band::new(0.0, 0.01).starting_at(1);
    let extractor = Extractor::<f32>::new(&DEVICE, Samples::of::<f32>(), &band).unwrap();
    let finish_after = |len| {
        let mut extractor = extractor.clone();
        let outputs = extractor.push(&vec![1.0f32; len]).unwrap();
        extractor.finish().map(|()| outputs.len())
    };
    for len in [0, 5, 2401, 2479] {
        assert_says(finish_after(len), &format!("has {len} samples"));
        assert_says(finish_after(len), "a multiple of the decimation, which takes 2480");
    }
    assert_eq!(finish_after(2480), Ok(1));
}

#[test]
fn transforms_that_cannot_be_inverted() {
    let inverse = |segments: Segments| InverseStft::<f32>::new(&DEVICE, &segments);
    let eight = || Segments::new(8);
    assert_eq!(
        inverse(eight().overlap(0)).unwrap_err(),
        Error::NotInvertible { overlap: 0, place: 0 }
    );
    assert_eq!(inverse(eight().bins(Bins::Centred)).unwrap_err(), Error::TwoSidedReal);
    assert_says(inverse(Segments::new(16384).overlap(16383)), "is 1, and must be from 4 to 16384");
    let padded = Segments::new(64).nfft(1 << 26);
    assert_says(inverse(padded.overlap(57)), "is 7, and must be from 8 to 64");
    let mut inverse = inverse(eight()).unwrap();
    assert_says(inverse.clone().finish(), "shorter than one row");
    inverse.push(&[Complex::ZERO; 7]).unwrap();
    assert_eq!(inverse.finish(), Err(Error::PartialItem { len: 7, item_len: 5 }));
}
