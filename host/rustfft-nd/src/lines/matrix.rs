//! Products of small matrices. Lines too short for any other algorithm to pay are one such product.

use crate::line::{Line, Steps, chain};
use crate::scratch::Scratch;
use crate::{Number, Result, Stop};
use multiversion::multiversion;
use multiversion::target::target_cfg_f;

/// The same transform as some steps, for lines of `len` numbers, by direct sums.
pub fn direct<T: Number>(len: usize, steps: Steps<f64>) -> Result<Box<dyn Line<T>>> {
    let line = chain(len, steps);
    let identity: Vec<_> = (0..len * len).map(|at| f64::from(at % (len + 1) == 0)).collect();
    let mut responses = vec![0.0; len * line.lens()[1]];
    line.run(Some(&identity), &mut responses, Stop::NEVER)?;
    Ok(Box::new(Direct {
        lens: line.lens(),
        responses: responses.into_iter().map(T::nearest).collect(),
    }))
}

struct Direct<T> {
    lens: [usize; 2],
    /// The result of a 1 at each place of a line.
    responses: Vec<T>,
}

impl<T: Number> Line<T> for Direct<T> {
    fn lens(&self) -> [usize; 2] {
        self.lens
    }

    fn run(&self, input: Option<&[T]>, output: &mut [T], _: Stop) -> Result<()> {
        match input {
            Some(input) => multiply(input, &self.responses, self.lens, output),
            None => {
                let mut copy = Scratch::new(output.len())?;
                copy.copy_from_slice(output);
                multiply(&copy, &self.responses, self.lens, output);
            }
        }
        Ok(())
    }
}

/// `right` has `depth` rows of `width`. Each sum takes its terms in order, however many rows `left` has.
#[multiversion(targets("x86_64+avx2+fma"))]
pub fn multiply<T: Number>(left: &[T], right: &[T], size: [usize; 2], product: &mut [T]) {
    let is_fused = target_cfg_f!(any(target_feature = "fma", target_arch = "aarch64"));
    match size[1] {
        16.. if size_of::<T>() == 4 => in_tiles::<T, 16>(left, right, size, product, is_fused),
        8.. => in_tiles::<T, 8>(left, right, size, product, is_fused),
        4.. => in_tiles::<T, 4>(left, right, size, product, is_fused),
        _ => in_tiles::<T, 1>(left, right, size, product, is_fused),
    }
}

/// The last tile along each side overlaps the one before it.
#[inline(always)]
fn in_tiles<T: Number, const COLUMNS: usize>(
    left: &[T],
    right: &[T],
    [depth, width]: [usize; 2],
    product: &mut [T],
    is_fused: bool,
) {
    let height = product.len() / width;
    for tile in 0..width.div_ceil(COLUMNS) {
        let first = (tile * COLUMNS).min(width - COLUMNS);
        for tile in 0..height.div_ceil(4) {
            let number = |y: usize| (4 * tile + y).min(height - 1);
            let row = |y: usize| &left[number(y) * depth..][..depth];
            let (a, b, c, d) = (row(0), row(1), row(2), row(3));
            let mut sums = [[T::zero(); COLUMNS]; 4];
            for term in 0..depth {
                let values =
                    *right[term * width + first..].first_chunk().expect("it is in the row");
                let factors = [a[term], b[term], c[term], d[term]];
                for y in 0..4 {
                    sums[y] = add_multiple(sums[y], factors[y], values, is_fused);
                }
            }
            for y in 0..4 {
                *product[number(y) * width + first..]
                    .first_chunk_mut()
                    .expect("it is in the row") = sums[y];
            }
        }
    }
}

#[inline(always)]
fn add_multiple<T: Number, const N: usize>(
    mut sums: [T; N],
    factor: T,
    values: [T; N],
    is_fused: bool,
) -> [T; N] {
    for x in 0..N {
        sums[x] =
            if is_fused { values[x].fused(factor, sums[x]) } else { values[x] * factor + sums[x] };
    }
    sums
}
