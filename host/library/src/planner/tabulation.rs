//! The launches that compute a table on the card.
//!
//! Bluestein's tables are as long as the line, and on the host they would take most of a new plan's time.
//! These launches have only lifted arguments, so every table shares their kernels.

use crate::recipe::{Formula, Grid, Launch, Recipe, Table};
use crate::{Extent, Format, Real};
use gpu_kernels::divisor::Divisor;
use gpu_kernels::tables::{Circle, THREADS, chirp_filter, direct_pass, mean_transposed, tabulate};
use gpu_std::stage::{Buffer, Call, lifted};
use std::ops::RangeInclusive;

/// The host computes fewer entries in under a millisecond. More would take over 512 MiB of scratch.
const ENTRIES: RangeInclusive<usize> = 4096..=1 << 24;

/// The [`tabulation`] of each of a recipe's tables that a card should compute.
pub(crate) fn tabulations(recipe: &Recipe) -> Vec<Option<Recipe>> {
    // Their kernels take some compiling too, which only Bluestein's tables repay.
    let has_chirp = recipe.tables.iter().any(Table::is_chirp_spectrum);
    recipe.tables.iter().map(|table| has_chirp.then(|| tabulation(table))?).collect()
}

/// A recipe whose one output, for a batch of 1, is a table's entries, unless the host is better at those.
pub fn tabulation(table: &Table) -> Option<Recipe> {
    match table {
        Table::Bytes(_) => None,
        Table::Single(formula) => recipe::<f32>(formula),
        Table::Double(formula) => recipe::<f64>(formula),
    }
}

fn recipe<T: Real>(formula: &Formula) -> Option<Recipe> {
    let count = Some(formula.len()).filter(|count| ENTRIES.contains(count))?;
    let (mut recipe, output) = (Recipe::for_items_of(count), Buffer::Output(0));
    let calls = if let Formula::ChirpSpectrum { n, inputs, outputs, ref factors } = *formula {
        recipe.scratch = vec![Extent { format: Some(Format::F64), ..Extent::complex(count) }; 2];
        let (count, roots) = (lifted(count as u32), lifted(Circle::new(2 * n)));
        let (inputs, outputs) = (lifted(inputs), lifted(outputs));
        let filter = chirp_filter::bind(Buffer::Scratch(0), count, inputs, outputs, roots);
        [vec![filter], spectrum::<T>(factors)?].concat()
    } else {
        let (matrix, order) = formula.quadratic()?;
        let roots = lifted(Circle::new(order));
        vec![tabulate::bind::<T>(output, lifted(count as u32), lifted(matrix), roots)]
    };
    let grid = Grid { per_item: count as u64, per_block: THREADS.into() };
    recipe.launches.extend(calls.into_iter().map(|call| Launch::of(call, grid, THREADS, 0)));
    Some(recipe)
}

/// Transforms the first scratch array, back and forth between the two, and leaves it in the output in the
/// order of one factor or two.
fn spectrum<T: Real>(factors: &[u32]) -> Option<Vec<Call>> {
    let (rows, columns) = match *factors {
        [columns] => (1, columns),
        [rows, columns] => (rows, columns),
        _ => return None,
    };
    let (count, mut span, mut calls) = (rows * columns, 1, Vec::new());
    while span < count {
        let radix =
            [4].into_iter().chain(2..).find(|&radix| (count / span).is_multiple_of(radix))?;
        let [source, target] = [0, 1].map(|next| Buffer::Scratch((calls.len() + next) % 2));
        let (apart, roots) = (lifted(count / radix), lifted(Circle::new((span * radix).into())));
        let before = lifted(Divisor::new(span));
        calls.push(direct_pass::bind(source, target, lifted(count), apart, before, roots));
        span *= radix;
    }
    let (source, columns) = (Buffer::Scratch(calls.len() % 2), lifted(Divisor::new(columns)));
    let (target, count) = (Buffer::Output(0), lifted(count));
    calls.push(mean_transposed::bind::<T>(source, target, count, lifted(rows), columns));
    Some(calls)
}
