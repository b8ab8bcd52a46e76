//! Programs, against an evaluator of the tests' own.

mod case;
mod check;
mod random;
mod reference;
mod run;
mod step;
mod storage;
