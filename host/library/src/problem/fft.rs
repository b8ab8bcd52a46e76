//! A Fourier, cosine or sine transform, and the checks on it.

use crate::program::{Builder, Program, Transform, Value};
use crate::{Direction, Error, Kind, Layout, Norm, Result, Type};

/// A transform along some axes of an array.
///
/// ```
/// # use ptxfft::{Fft, Norm, Type};
/// let columns = Fft::new([1080, 1920]).axes([0]).inverse().norm(Norm::Ortho);
/// let padded = Fft::real([4096]).input_shape([3000]);
/// let blocks = Fft::dct([8, 8], Type::II).input_strides([1, 8]);
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Fft {
    pub(crate) kind: Kind,
    pub(crate) shape: Vec<usize>,
    pub(crate) axes: Vec<usize>,
    pub(crate) direction: Direction,
    pub(crate) norm: Norm,
    pub(crate) algorithm: Algorithm,
    input_shape: Option<Vec<usize>>,
    input_strides: Option<Vec<isize>>,
    output_strides: Option<Vec<isize>>,
}

/// Which kernels do the work. The CPU back end has none, and always uses rustfft.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
pub enum Algorithm {
    /// Mixed radix, in one launch for whatever fits a block.
    #[default]
    Fused,
    /// The textbook: bit reversal, then a launch for each level. Complex powers of two only.
    Radix2,
}

impl Fft {
    /// The unscaled forward transform of complex values, over every axis of `shape`.
    pub fn new(shape: impl Into<Vec<usize>>) -> Self {
        Self::of(Kind::Complex, shape)
    }

    /// The transform of real values. `shape` is that of the real array, in both directions. The
    /// complex one has `n / 2 + 1` values along the last of the [`axes`](Self::axes).
    pub fn real(shape: impl Into<Vec<usize>>) -> Self {
        Self::of(Kind::Real, shape)
    }

    /// The discrete cosine transform.
    pub fn dct(shape: impl Into<Vec<usize>>, of_type: Type) -> Self {
        Self::of(Kind::Cosine(of_type), shape)
    }

    /// The discrete sine transform.
    pub fn dst(shape: impl Into<Vec<usize>>, of_type: Type) -> Self {
        Self::of(Kind::Sine(of_type), shape)
    }

    /// The unscaled forward transform of any kind, over every axis of `shape`.
    pub fn of(kind: Kind, shape: impl Into<Vec<usize>>) -> Self {
        let shape = shape.into();
        Self {
            kind,
            axes: (0..shape.len()).collect(),
            shape,
            direction: Direction::default(),
            norm: Norm::default(),
            algorithm: Algorithm::default(),
            input_shape: None,
            input_strides: None,
            output_strides: None,
        }
    }

    /// Transforms only these axes. Their order matters only in that a real transform halves the last.
    pub fn axes(self, axes: impl Into<Vec<usize>>) -> Self {
        Self { axes: axes.into(), ..self }
    }

    /// Makes it the inverse transform.
    pub fn inverse(self) -> Self {
        self.direction(Direction::Inverse)
    }

    /// Sets the direction.
    pub fn direction(self, direction: Direction) -> Self {
        Self { direction, ..self }
    }

    /// Sets the scaling.
    pub fn norm(self, norm: Norm) -> Self {
        Self { norm, ..self }
    }

    /// Chooses the kernels.
    pub fn algorithm(self, algorithm: Algorithm) -> Self {
        Self { algorithm, ..self }
    }

    /// Takes an input of another shape. The end of each transformed axis is padded with zeros or cut
    /// off as it is read, as NumPy does for `n` and `s`.
    pub fn input_shape(self, shape: impl Into<Vec<usize>>) -> Self {
        Self { input_shape: Some(shape.into()), ..self }
    }

    /// Takes an input that is not in C order. Strides count elements, and may be negative or zero.
    /// [`Layout`] says where an item starts and ends.
    pub fn input_strides(self, strides: impl Into<Vec<isize>>) -> Self {
        Self { input_strides: Some(strides.into()), ..self }
    }

    /// Gives an output that is not in C order. What lies between its elements is left as it was.
    pub fn output_strides(self, strides: impl Into<Vec<isize>>) -> Self {
        Self { output_strides: Some(strides.into()), ..self }
    }

    /// The layouts of one item's input and output, or what is wrong with the transform.
    pub fn layouts(&self) -> Result<[Layout; 2]> {
        let signal = Layout::new(&self.shape, None, self.kind == Kind::Complex)?;
        self.check_axes()?;
        let mut sides = [signal.clone(), signal];
        if let Some(axis) = self.halved_axis() {
            let spectrum = &mut sides[usize::from(self.direction == Direction::Forward)];
            spectrum.shape[axis] = spectrum.shape[axis] / 2 + 1;
            spectrum.extent.complex = true;
        }
        let [input, output] = sides;
        let shape = self.input_shape.as_ref().unwrap_or(&input.shape);
        self.check_input_shape(shape)?;
        let input = Layout::new(shape, self.input_strides.as_deref(), input.extent.complex)?;
        let output =
            Layout::new(&output.shape, self.output_strides.as_deref(), output.extent.complex)?;
        output.check_distinct()?;
        let plain = self.kind == Kind::Complex && input == output && input.is_c_order();
        if self.algorithm == Algorithm::Radix2 && !plain {
            return Err(Error::NotForRadix2);
        }
        Ok([input, output])
    }

    /// The axis along which a real transform keeps half of the spectrum.
    pub(crate) fn halved_axis(&self) -> Option<usize> {
        self.axes.last().copied().filter(|_| self.kind == Kind::Real)
    }

    /// What the result is multiplied by.
    pub fn scale(&self) -> f64 {
        self.transform().scale(&self.shape)
    }

    pub(crate) fn program(&self) -> Result<Program> {
        let ([input, output], p) = (self.layouts()?, Builder::new());
        p.output_to(output, self.apply(p.input_from(input)));
        p.build()
    }

    /// The transform of a program's value, which is first padded or cut along the transformed axes to fit.
    pub fn apply<'p>(&self, mut x: Value<'p>) -> Value<'p> {
        let transform = self.transform();
        let halved = transform.halved_axis().filter(|_| transform.gives_reals());
        for &axis in self.axes.iter().filter(|&&axis| Some(axis) != halved) {
            x = x.resize(axis, self.shape[axis]);
        }
        match halved {
            Some(axis) => x.transform_to(transform, self.shape[axis]),
            None => x.transform(transform),
        }
    }

    pub(crate) fn transform(&self) -> Transform {
        let Self { kind, direction, norm, .. } = *self;
        Transform { kind, axes: self.axes.clone(), direction, norm }
    }

    fn check_axes(&self) -> Result<()> {
        self.transform().check(&self.shape)?;
        let mut textbook_axes = self.axes.iter().filter(|_| self.algorithm == Algorithm::Radix2);
        textbook_axes.try_for_each(|&axis| {
            Error::check_power_of_two("the radix-2 algorithm", self.shape[axis])
        })
    }

    fn check_input_shape(&self, input: &[usize]) -> Result<()> {
        if input.len() != self.shape.len() {
            let (given, shape) = (input.len(), self.shape.clone());
            return Err(Error::WrongRank { what: "input lengths", given, shape });
        }
        let differs = |axis: &usize| input[*axis] != self.shape[*axis] && !self.axes.contains(axis);
        (0..input.len()).find(differs).map_or(Ok(()), |axis| {
            Err(Error::ResizedBatchAxis { axis, input: input[axis], output: self.shape[axis] })
        })
    }
}
