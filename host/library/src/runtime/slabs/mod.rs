//! Takes a transform whose item does not fit the card through it in slabs, from the host's memory and back.
//!
//! A **trip** transforms some axes. Its **slabs** are whole along those and cut along the others, and all have one
//! program. A second trip transforms the remaining axes. If a line is too long for that, the four-step algorithm
//! makes its axis two, and gives one to each trip.
//!
//! | File | Its job |
//! |---|---|
//! | `division` | Chooses the axes of each trip |
//! | `trips` | Says what the trips of a division compute |
//! | `between` | Where the data waits between two trips |
//! | `trip` | The shape of a trip's slabs, their program, and their arrays |
//! | `twiddles` | The factors between the two halves of the four-step algorithm |
//! | `real_bins` | The two bins of a split real line that have no imaginary part |
//! | `port` | Where an array of a trip lies on the host, and how a slab of it is gathered and scattered |
//! | `arrays` | The host's memory, which all threads share |
//! | `job` | Recognises a plain transform in a program |

mod arrays;
mod between;
mod division;
mod job;
mod port;
mod real_bins;
mod trip;
mod trips;
mod twiddles;

pub use arrays::Arrays;
pub use division::plan;
pub use job::Job;
pub use trip::Trip;
pub use trips::Trips;
