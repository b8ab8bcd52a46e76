//! Where the lines of a sweep lie in device memory. All distances count real numbers.

use gpu_kernels::layout::Strands;
use gpu_kernels::sample::Encoding;
use gpu_std::stage::Buffer;

/// Lines are numbered through the whole batch. A line's number is written in mixed radix, with a
/// digit for each other axis of the array and a last one for the item.
#[derive(Clone, Debug)]
pub struct Port {
    pub buffer: Buffer,
    /// Where the first line starts.
    pub origin: i64,
    /// From one element of a line to the next.
    pub stride: i64,
    /// The digits of the axes whose stride is smaller than the line's, from the fastest.
    pub inner: Vec<Digit>,
    /// The other digits, but for the item's.
    pub outer: Vec<Digit>,
    /// From one item to the next.
    pub pitch: i64,
    /// From one lap's line to the next, if a leg goes round more than once.
    pub lap: Option<i64>,
    /// That of the numbers, if they are samples.
    pub encoding: Option<Encoding>,
    pub fence: Option<Fence>,
}

/// Leaves out the lines whose place across an image is not from the first of `lines` up to the second.
#[derive(Clone, Copy, Debug)]
pub struct Fence {
    pub within: Strands,
    pub blocks: Strands,
    pub lines: [u32; 2],
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Digit {
    pub count: u64,
    pub stride: i64,
}

impl Digit {
    pub fn new(count: u32, stride: i64) -> Self {
        Self { count: count.into(), stride }
    }

    /// The stride of a next digit that leaves no gap.
    pub fn span(self) -> i64 {
        self.count as i64 * self.stride
    }
}

impl Port {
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
            lap: None,
            encoding: None,
            fence: None,
        }
    }

    /// The size of each number, in a plan of precision `T`.
    pub fn real_bytes<T>(&self) -> u32 {
        self.encoding.map_or(size_of::<T>(), |encoding| encoding.format.bytes()) as u32
    }

    /// As many lines, each of `length` complex elements, in scratch from `origin` on with no gaps.
    pub fn in_scratch(&self, length: u32, origin: i64) -> Self {
        let mut next = 2;
        let mut place = |count: u64| {
            let digit = Digit { count, stride: next };
            next = digit.span();
            digit
        };
        let inner = self.inner.iter().map(|digit| place(digit.count)).collect();
        let stride = place(length.into()).stride;
        let outer = self.outer.iter().map(|digit| place(digit.count)).collect();
        Self { origin, inner, outer, ..Self::of_one_line(Buffer::Scratch, stride, origin + next) }
    }

    /// Cuts each line into strands, which these digits count.
    pub fn cut(&self, digits: impl IntoIterator<Item = Digit>) -> Self {
        Self { outer: digits.into_iter().chain(self.outer.clone()).collect(), ..self.clone() }
    }

    /// How many lines go by from one strand to the next, once it is cut.
    pub fn apart(&self) -> u64 {
        self.inner.iter().map(|digit| digit.count).product()
    }

    pub fn lines_per_item(&self) -> u64 {
        self.inner.iter().chain(&self.outer).map(|digit| digit.count).product()
    }

    /// The fewest digits that place the lines, from the fastest. The last counts without end.
    pub fn digits(&self) -> Vec<Digit> {
        let item = Digit { count: u64::MAX, stride: self.pitch };
        let mut digits: Vec<Digit> = Vec::new();
        for &digit in self.inner.iter().chain(&self.outer).chain([&item]) {
            match digits.last_mut() {
                _ if digit.count == 1 => {}
                Some(last) if last.span() == digit.stride => {
                    last.count = last.count.saturating_mul(digit.count);
                }
                _ => digits.push(digit),
            }
        }
        digits
    }

    /// Whether each line of reals can be taken as complex values, if its buffer is aligned to one.
    pub fn has_pairs(&self) -> bool {
        let even = |distance: i64| distance % 2 == 0;
        self.stride == 1
            && even(self.origin)
            && self.lap.is_none_or(even)
            && self.digits().iter().all(|digit| even(digit.stride))
    }
}
