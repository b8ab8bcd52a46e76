//! The flags that settle what a file leaves in doubt.

use super::{FileFormat, TableChoices};
use anyhow::{Result, ensure};

/// How to read an input.
#[derive(clap::Args, Clone, Debug, Default)]
#[command(about = None, long_about = None)]
pub struct Choices {
    /// The input's format [default: by its header, or else its extension]
    #[arg(long, value_enum, ignore_case = true)]
    pub format: Option<FileFormat>,
    /// Read two channels or columns as I and Q.
    ///
    /// A vector in .npy or .mat is read as I, Q, I, Q and so on. A stereo WAV needs no --iq if its name has the
    /// word IQ, or has a frequency and one of RF, baseband and SDRuno, unless it also has AF.
    #[arg(long)]
    pub iq: bool,
    /// Q comes before I in the file
    #[arg(long)]
    pub swap_iq: bool,
    /// The stored number that means 0 [default: 127.4 for raw cu8, 128 for 8-bit WAV and SigMF]
    #[arg(long, value_name = "NUMBER", allow_negative_numbers = true)]
    pub zero: Option<f64>,
    /// One channel of a recording, or one column of an array, counted from 0. With --iq, that of I
    #[arg(long, value_name = "N")]
    pub channel: Option<usize>,
    /// For a table, and for --channel and --iq on a 2-D array: 0 if each column is a signal, 1 if each row is.
    ///
    /// An array with more columns than rows needs it. With 1, a table is held in memory and may have up to 2000
    /// lines.
    #[arg(long, value_name = "0|1", value_parser = clap::value_parser!(u8).range(..2))]
    pub time_axis: Option<u8>,
    /// What ends a WAV's samples, if bytes that are no chunk follow the length in its header.
    ///
    /// A length is mended without this flag if it is 0, reaches past the end, stands in for an unknown one, or has
    /// wrapped at 4 GiB.
    #[arg(long, value_enum, ignore_case = true, value_name = "SOURCE")]
    pub wav_length: Option<WavLength>,
    /// One capture of a SigMF recording, counted from 0.
    ///
    /// It is needed if the captures differ in frequency, or their global_index shows lost samples, or their
    /// datetime shows a pause. --ignore-times and --rate overlook a pause.
    #[arg(long, value_name = "N")]
    pub capture: Option<usize>,
    /// One recording of a SigMF archive, by name
    #[arg(long, value_name = "NAME")]
    pub recording: Option<String>,
    /// One variable of a .mat file, or a member such as a.b, a(2).b or a{2} [default: its only array]
    ///
    /// Scalars, text, times and the axes that ptxfft writes do not count as arrays. Neither do fewer than 16 values
    /// in a struct, if a longer array lies outside it.
    ///
    /// Scalars in the variable's own struct, in those around it or in none give the rate (fs, sr, rate, sample_rate
    /// and the like), the step in seconds (dt, sample_interval, XDelta, Tinterval) and the centre (center,
    /// center_frequency, InputCenter, or fc beside a complex signal).
    #[arg(long, value_name = "NAME")]
    pub variable: Option<String>,
    /// Those of a table of text.
    #[command(flatten)]
    pub table: TableChoices,
}

/// What says where a WAV's samples end.
#[derive(clap::ValueEnum, Clone, Copy, Debug, PartialEq, Eq)]
pub enum WavLength {
    /// The header is right, and the other bytes are left out
    Header,
    /// The header is out of date, and the other bytes are samples
    File,
}

impl Choices {
    /// Refuses a flag that picks a part which this format does not have, lest the whole pass for that part.
    pub(super) fn check_fit(&self, format: FileFormat) -> Result<()> {
        ensure!(
            self.table.column.is_empty() || format == FileFormat::Csv,
            "--column is for tables of text; here --channel picks one, and counts from 0"
        );
        ensure!(
            self.variable.is_none() || format == FileFormat::Mat,
            "--variable is for .mat files only"
        );
        ensure!(
            self.capture.is_none() && self.recording.is_none() || format == FileFormat::Sigmf,
            "--capture and --recording are for SigMF only"
        );
        Ok(())
    }
}
