//! The figure that stands for several runs.

use std::time::Duration;

pub fn median_ms(mut times: Vec<Duration>) -> f64 {
    times.sort();
    (times[(times.len() - 1) / 2] + times[times.len() / 2]).as_secs_f64() * 1e3 / 2.0
}
