//! The flags for tables of text.

use super::lines::Separator;
use super::number::Decimal;

/// How to read a table of text.
#[derive(clap::Args, Clone, Debug, Default)]
#[command(about = None, long_about = None)]
pub struct TableChoices {
    /// The columns of a table to read, by name or by number from 1 [default: all signals]
    ///
    /// A name matches in any case, and with or without its unit in brackets. Numbers count time columns and empty
    /// ones too. If a name is itself a number, write name:2 or number:2.
    #[arg(long, alias = "columns", value_name = "NAME|N,...", allow_negative_numbers = true)]
    pub column: Vec<String>,
    /// The column of times, or `none` if every column is a signal [default: by its name or its even rise]
    ///
    /// It may hold numbers, or stamps such as 2024-01-31T10:30:00.25Z, 31/01/2024 10:30 or 10:30. The last is hours
    /// and minutes, unless the column's name has mm:ss. Numbers without a unit are seconds, unless a stated rate or
    /// a count from 1970 shows them to be ms, µs or ns.
    ///
    /// Among times that come in bursts, a gap shows only if it is nearly as long as a burst, or as two if there are
    /// a dozen bursts or fewer. A column of indices beside them shows any gap.
    #[arg(long, value_name = "NAME|N|none")]
    pub time_column: Option<String>,
    /// Take a table's rows as evenly spaced, whatever its times say
    #[arg(long)]
    pub ignore_times: bool,
    /// What divides a table's columns [default: by its rows]
    #[arg(long, alias = "delimiter", value_enum, ignore_case = true, value_name = "NAME")]
    pub separator: Option<Separator>,
    /// A table's decimal mark [default: by its numbers]
    #[arg(long, value_enum, ignore_case = true, value_name = "MARK")]
    pub decimal: Option<Decimal>,
    /// Whether a table's first row with numbers names its columns
    #[arg(long, value_name = "yes|no", value_parser = clap::builder::BoolishValueParser::new(), hide_possible_values = true)]
    pub header: Option<bool>,
    /// Pass over a table's first lines.
    ///
    /// A table's form is learnt from its first 2000 lines or 4 MiB, so longer titles need this.
    #[arg(long, value_name = "LINES")]
    pub skip: Option<u64>,
    /// Take a table's blank lines and rows of empty cells for nothing, and not for missing samples
    #[arg(long)]
    pub skip_blank_lines: bool,
    /// A table's text encoding, such as windows-1252, utf-16le or shift_jis [default: its byte-order mark, or UTF-8]
    #[arg(long, value_name = "NAME")]
    pub encoding: Option<Encoding>,
}

/// How bytes stand for text. It is parsed from the names that web browsers know.
#[derive(Clone, Copy, Debug)]
pub struct Encoding(pub(super) &'static encoding_rs::Encoding);

impl std::str::FromStr for Encoding {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let known = encoding_rs::Encoding::for_label_no_replacement(name.as_bytes());
        known.map(Self).ok_or("give a name such as utf-8, utf-16le, windows-1252 or latin1")
    }
}
