//! One suite, through the public interface, for every back end.
//!
//! It runs in the simulator unless `PTXFFT_DEVICE` names another device.

mod alternation;
mod arguments;
mod assembly;
mod bad_input;
mod butterflies;
mod clusters;
mod contract;
mod convolution;
mod field_cases;
mod graphs;
mod inputs;
mod interleaving;
mod kernels;
mod large;
mod layouts;
mod lengths;
mod maps;
mod measured;
mod memory;
mod permutations;
mod pipelines;
mod planner;
mod planted_faults;
mod programs;
mod rader;
mod radio;
mod reference;
mod shapes;
mod shared_kernels;
mod sharing;
mod slabs;
mod small_batches;
mod small_blocks;
mod streams;
mod support;
mod textbook;
