//! The benchmark of ptxfft, which is `ptxfft bench`, and the survey that the cost model is fitted to.
//!
//! Each folder imports only from those below it:
//!
//! | Folder | Its job |
//! |---|---|
//! | `survey` | Times what the planner chooses among, and fits its cost model |
//! | `trials` | Runs a case beside its peers, and fills in its row |
//! | `report` | The rows as JSON, a table, a picture or a comparison |
//! | `peers` | cuFFT, and pipelines of it. Their kernels are the crate `peer-kernels` |
//! | `timing` | Warming up, taking turns, medians |
//! | `check` | The right answers |
//! | `data` | Noise, and moving parts of a buffer |
//! | `cases` | The names of cases, their problems and the suites |

mod cases;
mod check;
mod command;
mod data;
mod foreign;
mod message;
mod options;
mod peers;
mod report;
mod stale;
mod survey;
mod timing;
mod trials;

pub use cases::Case;
pub use command::run;
pub use options::Options;
pub use peers::cufft::version as cufft_version;
pub use stale::ensure_current_ptx;
pub use survey::{fit, survey};
pub use trials::error_on;
