//! Programs, against an evaluator of the tests' own.

mod bad_input;
mod case;
mod check;
mod corners;
mod explanations;
mod filter_bank;
mod growth;
mod hermitian;
mod interleaving;
mod launches;
pub mod loops;
mod primes;
mod random;
pub mod reductions;
mod reference;
mod run;
mod several_results;
mod small_batches;
mod step;
mod storage;
mod values;

pub use random::any_program;
