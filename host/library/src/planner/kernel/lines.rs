//! Where the lines of a kernel lie in device memory. All distances count real numbers.

use gpu_kernels::sample::Encoding;
use gpu_std::stage::Buffer;

/// Lines are numbered through the whole batch. A line's number splits into an index along each
/// other axis of the array, and a last one for the item.
#[derive(Clone, Debug)]
pub struct Lines {
    pub buffer: Buffer,
    /// Where the first line starts.
    pub origin: i64,
    /// From one element of a line to the next.
    pub stride: i64,
    /// The dimensions whose stride is smaller than the line's, from the fastest.
    pub inner: Vec<Dimension>,
    /// The other dimensions, but for the item's.
    pub outer: Vec<Dimension>,
    /// From one item to the next.
    pub pitch: i64,
    /// From one iteration's line to the next, if a program goes round more than once.
    pub iteration_stride: Option<i64>,
    /// That of the numbers, if they are samples.
    pub encoding: Option<Encoding>,
    /// As a [`StridedView`](super::StridedView)'s.
    pub is_computed: bool,
}

/// A length and a stride, as in FFTW's `iodim`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dimension {
    pub count: u64,
    pub stride: i64,
}

impl Dimension {
    pub fn new(count: u32, stride: i64) -> Self {
        Self { count: count.into(), stride }
    }

    /// The stride of a next dimension that leaves no gap.
    pub fn span(self) -> i64 {
        self.count as i64 * self.stride
    }
}

impl Lines {
    /// Items of one line each.
    pub fn of_one_line(buffer: Buffer, stride: i64, pitch: i64) -> Self {
        let (inner, outer) = (Vec::new(), Vec::new());
        Self {
            buffer,
            origin: 0,
            stride,
            inner,
            outer,
            pitch,
            iteration_stride: None,
            encoding: None,
            is_computed: false,
        }
    }

    /// The size of each number, in a plan of precision `T`.
    pub fn real_bytes<T>(&self) -> u32 {
        self.encoding.map_or(size_of::<T>(), |encoding| encoding.format.bytes()) as u32
    }

    /// As many lines, each of `length` complex elements, in a scratch array with no gaps.
    pub fn in_scratch(&self, length: u32, scratch: usize) -> Self {
        let mut next = 2;
        let mut place = |count: u64| {
            let dimension = Dimension { count, stride: next };
            next = dimension.span();
            dimension
        };
        let inner = self.inner.iter().map(|dimension| place(dimension.count)).collect();
        let stride = place(length.into()).stride;
        let outer = self.outer.iter().map(|dimension| place(dimension.count)).collect();
        Self { inner, outer, ..Self::of_one_line(Buffer::Scratch(scratch), stride, next) }
    }

    /// Cuts each line into sub-transforms, which these dimensions count.
    pub fn cut(&self, dimensions: impl IntoIterator<Item = Dimension>) -> Self {
        Self { outer: dimensions.into_iter().chain(self.outer.clone()).collect(), ..self.clone() }
    }

    /// How many lines go by from one sub-transform to the next, once it is cut.
    pub fn apart(&self) -> u64 {
        self.inner.iter().map(|dimension| dimension.count).product()
    }

    /// Whether both are cuts of columns that have the same places in their arrays.
    pub fn has_columns_of(&self, other: &Self) -> bool {
        let place = |it: &Self| (it.origin, it.stride, it.pitch, it.encoding.is_none());
        self.apart() > 1
            && place(self) == place(other)
            && self.inner == other.inner
            && self.outer.get(1..) == other.outer.get(1..)
    }

    pub fn lines_per_item(&self) -> u64 {
        self.inner.iter().chain(&self.outer).map(|dimension| dimension.count).product()
    }

    /// The fewest dimensions that place the lines, from the fastest. The last counts without end.
    pub fn dimensions(&self) -> Vec<Dimension> {
        let item = Dimension { count: u64::MAX, stride: self.pitch };
        let mut dimensions: Vec<Dimension> = Vec::new();
        for &dimension in self.inner.iter().chain(&self.outer).chain([&item]) {
            match dimensions.last_mut() {
                _ if dimension.count == 1 => {}
                Some(last) if last.span() == dimension.stride => {
                    last.count = last.count.saturating_mul(dimension.count);
                }
                _ => dimensions.push(dimension),
            }
        }
        dimensions
    }

    /// Whether each line of reals can be taken as complex values, if its buffer is aligned to one.
    pub fn has_pairs(&self) -> bool {
        let even = |distance: i64| distance % 2 == 0;
        self.stride == 1
            && even(self.origin)
            && self.iteration_stride.is_none_or(even)
            && self.dimensions().iter().all(|dimension| even(dimension.stride))
    }
}
