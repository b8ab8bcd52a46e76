//! The planner and the CPU back end, compiled here once for each precision.
//!
//! Called as generics, they would be compiled again in every program that uses the library, for about
//! 20 s, and with that program's optimisation.

use crate::backend::cpu;
use crate::item::Item;
use crate::planner::{self, Limits};
use crate::recipe::Recipe;
use crate::{Problem, Result};
use std::sync::Arc;

pub trait Instance: Sized {
    fn recipe(problem: &Problem, limits: &Limits) -> Result<Recipe>;
    fn cpu_program(problem: &Problem) -> Result<(Item, Arc<dyn cpu::Program<Self>>)>;
}

macro_rules! instances {
    ($($real:ty),*) => {$(
        impl Instance for $real {
            #[inline(never)]
            fn recipe(problem: &Problem, limits: &Limits) -> Result<Recipe> {
                planner::cheapest_recipe::<Self>(problem, limits)
            }

            #[inline(never)]
            fn cpu_program(problem: &Problem) -> Result<(Item, Arc<dyn cpu::Program<Self>>)> {
                cpu::plan(problem)
            }
        }
    )*};
}

instances!(f32, f64);
