//! Plans, runs, times and checks each case, and fills in its row.

mod capped;
mod plan_only;
mod planning;
mod run;
mod session;
mod signal;
mod tile;
mod transform;
mod view;

pub use capped::capped;
pub use plan_only::plan_only;
pub use run::run;
pub use session::Session;
pub use transform::error_on;
