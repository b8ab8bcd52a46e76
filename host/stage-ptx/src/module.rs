//! Splits a PTX file into its entry points and its statics.

use crate::Error;

/// The PTX of one crate.
#[derive(Debug, Default)]
pub struct Module<'a> {
    /// The compute capability that it was compiled for: 75 for `sm_75`.
    pub target: u32,
    /// In the order of the file.
    pub entries: Vec<Entry<'a>>,
    /// In the order of the file.
    pub statics: Vec<Static<'a>>,
}

/// One stage.
#[derive(Clone, Copy, Debug)]
pub struct Entry<'a> {
    /// The name of the entry point.
    pub name: &'a str,
    /// From `.visible .entry` to the closing brace.
    pub text: &'a str,
}

/// A Rust `static`, or a constant that LLVM put in memory.
#[derive(Clone, Copy, Debug)]
pub struct Static<'a> {
    /// What stages call it.
    pub name: &'a str,
    /// The whole line.
    pub declaration: &'a str,
}

impl<'a> Module<'a> {
    /// Plain functions are dropped: a stage that calls one is refused as a [`Template`](crate::Template).
    pub fn parse(ptx: &'a str) -> Result<Self, Error> {
        let mut module = Self::default();
        let mut rest = ptx.trim_start();
        while let Some(line) = rest.lines().next() {
            let unknown = || Error::Declaration(line.to_owned());
            let through = |end: &str| rest.find(end).map(|at| at + end.len());
            let mut words = line.split_whitespace().skip_while(|word| is_linkage(word));
            let mut length = line.len();
            match words.next() {
                Some(".version" | ".address_size") => {}
                Some(comment) if comment.starts_with("//") => {}
                Some(".target") => {
                    let number = words.next().and_then(|target| target.strip_prefix("sm_"));
                    module.target = number.and_then(|n| n.parse().ok()).ok_or_else(unknown)?;
                }
                Some(".entry") => {
                    let (name, _) =
                        words.next().and_then(|w| w.split_once('(')).ok_or_else(unknown)?;
                    length = through("\n}").ok_or_else(unknown)?;
                    module.entries.push(Entry { name, text: &rest[..length] });
                }
                Some(".func") => {
                    let header = &rest[..through(";").ok_or_else(unknown)?];
                    let has_body = header.contains('{');
                    length =
                        if has_body { through("\n}").ok_or_else(unknown)? } else { header.len() };
                }
                Some(".global" | ".const") if !line.starts_with(".extern") => {
                    let name = line
                        .split(['[', '=', ';'])
                        .next()
                        .and_then(|start| start.split_whitespace().last());
                    module
                        .statics
                        .push(Static { name: name.ok_or_else(unknown)?, declaration: line });
                }
                _ => return Err(unknown()),
            }
            rest = rest[length..].trim_start();
        }
        Ok(module)
    }
}

fn is_linkage(word: &str) -> bool {
    matches!(word, ".visible" | ".weak" | ".extern")
}
