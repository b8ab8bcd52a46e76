//! The order in which Rader's algorithm holds a line and its spectrum, and the filter in that order.
//!
//! The reordering is free to put any element anywhere. So if the radices are coprime, it also does Good and Thomas's
//! mapping, which turns the correlation into one with an axis for each radix, as in Agarwal and Cooley's algorithm.

use crate::Complex;
use crate::planner::kernel::Rader;
use crate::planner::schedule::pass::Pass;
use crate::planner::schedule::radices::compound;
use gpu_kernels::roots::root;
use rustfft::FftPlannerScalar;
use std::iter::successors;

pub struct Order {
    rader: Rader,
    /// Those of the least generator, modulo the prime.
    powers: Vec<u32>,
    /// Those of the correlation, in the order of the first transform.
    axes: Vec<Axis>,
}

#[derive(Clone, Copy)]
struct Axis {
    length: u32,
    /// From one frequency's position to the next, between the transforms.
    span: u32,
    /// Its butterfly leaves frequency k in value `k·twist`.
    twist: u32,
}

impl Order {
    /// For the passes from the first of the algorithm on.
    pub fn new(rader: Rader, passes: &[Pass]) -> Self {
        let later = passes[1..].iter().take_while(|pass| pass.span > 1);
        let axis = |&Pass { radix, span, .. }| Axis {
            length: radix,
            span,
            twist: compound(radix).map_or(1, |[a, b]| a + b),
        };
        let axes = match passes[0].is_prime_factor {
            true => passes[..1].iter().chain(later).map(axis).collect(),
            false => vec![Axis { length: rader.length, span: 1, twist: 1 }],
        };
        let powers_of = |base: u32| {
            let next = |power: &u32| Some(power * base % rader.prime).filter(|&next| next != 1);
            Vec::from_iter(successors(Some(1), next))
        };
        let powers =
            (2..rader.prime).map(powers_of).find(|it| it.len() + 1 == rader.prime as usize);
        Self { rader, powers: powers.expect("a prime has a generator"), axes }
    }

    /// The element of the line in one part of a value, before the first transform and after the second.
    pub fn element(&self, position: u32, part: u32) -> u32 {
        let whole = self.rader.length;
        let share = |&Axis { length, span, .. }| {
            position / (whole / span / length) % length * (whole / length)
        };
        let exponent: u32 = self.axes.iter().map(share).sum();
        self.powers[(exponent % whole * self.rader.each() + part) as usize]
    }

    /// The position of the opposite frequency, between the transforms.
    pub fn partner(&self, position: u32) -> u32 {
        self.position(|axis| axis.length - position / axis.span % axis.length)
    }

    /// What multiplies each value between the transforms. A real line has as much again, for the conjugates of the
    /// partners.
    pub fn filter(&self) -> Vec<Complex<f64>> {
        let Rader { prime, is_real, .. } = self.rader;
        let roots = Vec::from_iter(self.powers.iter().map(|&it| root(it.into(), prime.into())));
        if !is_real {
            return self.spectrum(|lag| roots[lag]);
        }
        // Each part of a value meets each part of a result, at three neighbouring lags of Hartley's kernel.
        let cas = |lag: usize| roots[lag % roots.len()].re - roots[lag % roots.len()].im;
        let own = self.spectrum(|lag| Complex::from((cas(2 * lag) + cas(2 * lag + 2)) / 2.0));
        let other = |lag| Complex::new((cas(2 * lag) - cas(2 * lag + 2)) / 2.0, cas(2 * lag + 1));
        [own, self.spectrum(other)].concat()
    }

    /// The inverse transform of a kernel. A product with it, between two forward transforms, is a correlation.
    fn spectrum(&self, kernel: impl Fn(usize) -> Complex<f64>) -> Vec<Complex<f64>> {
        let (length, lags) = (self.rader.length as usize, 2 * self.rader.values() as usize - 1);
        let mut natural = Vec::from_iter((0..length.min(lags)).map(kernel));
        natural.resize(length, Complex::ZERO);
        // The scalar code rounds alike on every processor, so results repeat from machine to machine.
        FftPlannerScalar::new().plan_fft_inverse(length).process(&mut natural);
        let mut spectrum = vec![Complex::ZERO; length];
        for (frequency, value) in (0..).zip(natural) {
            spectrum[self.position(|axis| frequency * axis.twist) as usize] = value / length as f64;
        }
        spectrum
    }

    /// The one between the transforms that is so far along each axis, modulo its length.
    fn position(&self, along: impl Fn(Axis) -> u32) -> u32 {
        self.axes.iter().map(|&axis| along(axis) % axis.length * axis.span).sum()
    }
}
