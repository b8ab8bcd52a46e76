//! Smears a pulse as the sky would, and searches for the dispersion measure that brings it back.

use dedisperse::{Band, dechirp, detect};
use gpu_kernels::divisor::Divisor;
use ptxfft::{Complex, Device, Fft, Pipeline, Plan};

const CHANNELS: usize = 4;
const SAMPLES: usize = 4096;
/// The sample at which the pulse arrives.
const ARRIVAL: usize = 1500;
/// That of the Crab pulsar, in pc/cm³.
const MEASURE: f64 = 56.77;

fn main() -> ptxfft::Result<()> {
    let device = Device::from_env()?;
    let [channels, samples] = [CHANNELS, SAMPLES].map(|count| Divisor::new(count as u64));
    let band = Band { channels, samples, lowest: 1400.0, width: 4.0 };
    let dedispersion = |measure: f64| {
        let rows = Pipeline::new(Fft::new([CHANNELS, SAMPLES]).axes([1]));
        // SAFETY: the stage touches only its value.
        unsafe { rows.between(dechirp::bind::<f32>(band, measure)) }
    };

    let mut voltages = vec![Complex::<f32>::ZERO; CHANNELS * SAMPLES];
    voltages.chunks_mut(SAMPLES).for_each(|channel| channel[ARRIVAL] = Complex::ONE);
    Plan::new(&device, dedispersion(-MEASURE))?.run_in_place(&mut voltages)?;

    println!("On {device}, a pulse of power {CHANNELS} at sample {ARRIVAL}:");
    for measure in [0.0, 50.0, 56.5, MEASURE, 57.0] {
        // SAFETY: so does this one.
        let pipeline = unsafe { dedispersion(measure).after(detect::bind::<f32>()) };
        let mut powers = voltages.clone();
        Plan::new(&device, pipeline)?.run_in_place(&mut powers)?;

        let total = |sample| powers[sample..].iter().step_by(SAMPLES).map(|power| power.re).sum();
        let totals = (0..SAMPLES).map(|sample| (sample, total(sample)));
        let (sample, peak) = totals.max_by(|a, b| f32::total_cmp(&a.1, &b.1)).unwrap_or_default();
        println!("DM {measure:5.2}: a peak of {peak:.3} at sample {sample}");
    }
    Ok(())
}
