//! Times each kernel beside its twin in CUDA C, through the same launch call, and checks that they agree.
//!
//! ```sh
//! nvcc -O3 -arch=native -ptx twins.cu && cargo run -- twins.ptx
//! ```

use kernels::histogram::{BINS, histogram};
use kernels::matrix_product::{TILE, matrix_product};
use kernels::{add::add, noise, sum::sum, warp_fft::warp_fft};
use ptxfft::{Buffer, Complex, Device, DeviceChoice, LaunchConfig, Sample, Stream};
use std::time::Duration;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The two take turns so often, each time with so many launches. The figure is the median of them all.
const TURNS: usize = 5;
const LAUNCHES: usize = 40;
/// A grid that fills the card several times over.
const BLOCKS: usize = 4096;

struct Race {
    device: Device,
    stream: Stream,
    /// Ours, and the twins'.
    modules: [&'static str; 2],
}

fn main() -> Result {
    let file = std::env::args_os().nth(1).ok_or("name the PTX that nvcc made of twins.cu")?;
    let device = Device::open(DeviceChoice::from_env()?.unwrap_or(DeviceChoice::Gpu(0)))?;
    device.card().ok_or("CUDA C runs only on a GPU")?;
    let modules = [kernels::PTX, std::fs::read_to_string(file)?.leak()];
    let race = Race { stream: device.stream()?, device, modules };
    println!("On {}, in µs:", race.device);
    println!("{:<16}{:>12}{:>10}{:>10}{:>8}", "kernel", "elements", "Rust", "CUDA C", "ratio");
    race.all(1_000_000, 500)?;
    race.all(1 << 26, 4096)
}

/// Races the call that writes `$output`, which has `$len` elements. A closure could not name its lifetime.
macro_rules! race {
    ($race:expr, $elements:expr, $config:expr, $output:ident[$len:expr] => $call:expr) => {
        $race.one($elements, $len, |$output, ptx| {
            let call = $call.with_ptx(ptx);
            let name = call.entry;
            // SAFETY: each kernel gets what its comment asks for, and its twin has the same parameters.
            unsafe { $race.stream.launch(call, $config) }.map(|()| name)
        })
    };
}

impl Race {
    fn all(&self, len: usize, side: u32) -> Result {
        let (device, values) = (&self.device, noise(len, 1));
        let (a, b) = (device.upload(&values)?, device.upload(&noise(len, 2))?);
        let bytes =
            device.upload(&Vec::from_iter(values.iter().map(|x| (x * 256.0 + 128.0) as u8)))?;
        let points =
            device.upload(&Vec::from_iter(values.iter().map(|&x| Complex::new(x, x * x))))?;
        let area = (side * side) as usize;

        let covering = LaunchConfig::covering(len, 256);
        let striding = LaunchConfig::new(BLOCKS.min(len / 1024), 256);
        let tiled = LaunchConfig::covering([side; 2], [TILE; 2]);
        race!(self, len, covering, sums[len] => add::call(&a, &b, sums))?;
        race!(self, len, striding, total[1] => sum::call(&a, total))?;
        race!(self, len, striding, bins[BINS] => histogram::call(&bytes, bins))?;
        race!(self, area, tiled, c[area] => matrix_product::call(&a, &b, c, side, side, side))?;
        race!(self, len, striding, spectra[len] => warp_fft::call(&points, spectra, len))
    }

    fn one<E: Sample + Comparable>(
        &self,
        elements: usize,
        output_len: usize,
        launch: impl Fn(&mut Buffer<E>, &'static str) -> ptxfft::Result<&'static str>,
    ) -> Result {
        let mut outputs = [self.device.zeros(output_len)?, self.device.zeros(output_len)?];
        let name = launch(&mut outputs[0], self.modules[0])?;
        launch(&mut outputs[1], self.modules[1])?;
        let mut pairs = outputs[0].to_vec()?.into_iter().zip(outputs[1].to_vec()?);
        if !pairs.all(|(ours, theirs)| ours.agrees_with(theirs)) {
            return Err(format!("`{name}` and its twin disagree").into());
        }

        let mut times: [Vec<Duration>; 2] = Default::default();
        for _ in 0..TURNS {
            for (times, ptx) in times.iter_mut().zip(self.modules) {
                times
                    .extend(self.stream.time(LAUNCHES, || launch(&mut outputs[0], ptx).map(drop))?);
            }
        }
        let [ours, theirs] = times.map(|mut times| {
            times.sort();
            times[times.len() / 2].as_secs_f64() * 1e6
        });
        println!("{name:<16}{elements:>12}{ours:>10.1}{theirs:>10.1}{:>8.2}", ours / theirs);
        Ok(())
    }
}

trait Comparable {
    fn agrees_with(self, other: Self) -> bool;
}

impl Comparable for u32 {
    fn agrees_with(self, other: Self) -> bool {
        self == other
    }
}

/// The atomics of a sum come in any order.
impl Comparable for f32 {
    fn agrees_with(self, other: Self) -> bool {
        (self - other).abs() <= 1e-4 * (1.0 + other.abs())
    }
}

impl Comparable for Complex<f32> {
    fn agrees_with(self, other: Self) -> bool {
        self.re.agrees_with(other.re) && self.im.agrees_with(other.im)
    }
}
