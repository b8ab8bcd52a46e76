//! Reads the parameters of an entry point.

use crate::Error;
use crate::integer::bits;
use crate::syntax::words;

#[derive(Debug)]
pub struct Parameter<'a> {
    pub name: &'a str,
    pub size: usize,
}

impl<'a> Parameter<'a> {
    /// `.param .u64 name,` or `.param .align 8 .b8 name[32],`
    pub fn parse(text: &'a str) -> Option<Self> {
        let mut words =
            text.trim().strip_prefix(".param")?.trim_end_matches(',').split_whitespace();
        let last = words.next_back()?;
        let (name, count) = last.trim_end_matches(']').split_once('[').unwrap_or((last, "1"));
        let bits = words.find_map(|word| bits(word.strip_prefix('.')?))?;
        Some(Self { name, size: count.parse::<usize>().ok()?.checked_mul(bits as usize / 8)? })
    }
}

/// The size in bytes of each parameter of an entry point. The PTX may be from any compiler.
pub fn parameter_sizes(ptx: &str, entry: &str) -> Result<Vec<usize>, Error> {
    let mut headers = ptx.split(".entry").skip(1).map(str::trim_start);
    let header = headers.find(|header| words(header).next() == Some(entry));
    let header = header.and_then(|header| header.strip_prefix(entry)?.split('{').next());
    let lines = header.ok_or_else(|| Error::Missing(entry.to_owned()))?.lines();
    let header = lines.filter_map(|line| line.split("//").next()).collect::<Vec<_>>().join(" ");
    let list = header.trim_start().strip_prefix('(').and_then(|list| list.split(')').next());
    let parameters = list.unwrap_or_default().split(',').filter(|text| !text.trim().is_empty());
    let size = |text: &str| {
        let parameter = Parameter::parse(text);
        parameter.map(|known| known.size).ok_or_else(|| Error::Declaration(text.trim().to_owned()))
    };
    parameters.map(size).collect()
}
