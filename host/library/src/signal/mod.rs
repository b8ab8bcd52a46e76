//! Operations on signals, built on plans.

mod backlog;
mod channelizer;
mod extractor;
mod filter;
mod filter_stream;
mod grid;
mod inverse_stft;
mod low_pass;
mod segments;
mod spectrogram;
mod total;
mod waterfall;
mod welch;
mod window;

pub use channelizer::{Channelizer, FilterBank};
pub use extractor::{Band, Extractor};
pub use filter::Filter;
pub use filter_stream::StreamingFilter;
pub use grid::{Grid, Groups, Ramp};
pub use inverse_stft::InverseStft;
pub use segments::{Scaling, Segments};
pub use spectrogram::{ShortTime, Spectrogram, Stft};
pub use waterfall::{Raster, Waterfall};
pub use welch::{Average, Welch};
pub use window::Window;
