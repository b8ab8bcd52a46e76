//! Places and sizes in a grid or a block.

/// A place in two dimensions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Dim2 {
    pub x: u32,
    pub y: u32,
}

/// A place or a size in three dimensions. Neighbours along x have consecutive numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Dim3 {
    pub x: u32,
    pub y: u32,
    pub z: u32,
}

impl Dim3 {
    /// How many places a size has.
    #[inline(always)]
    pub fn product(self) -> u32 {
        self.x * self.y * self.z
    }

    /// The number of a place within this size.
    #[inline(always)]
    pub fn number_of(self, place: Self) -> u32 {
        (place.z * self.y + place.y) * self.x + place.x
    }

    /// The place within this size that has a number.
    #[inline(always)]
    pub fn place_of(self, number: u32) -> Self {
        if number < self.x {
            return Self { x: number, y: 0, z: 0 };
        }
        let row = number / self.x;
        Self { x: number % self.x, y: row % self.y, z: row / self.y }
    }
}

/// A size of one dimension.
impl From<u32> for Dim3 {
    #[inline(always)]
    fn from(x: u32) -> Self {
        Self { x, y: 1, z: 1 }
    }
}
