//! A stage's body, with holes where its parameters go.

use crate::names::Owner;
use crate::parameters::Parameter;
use crate::statement::{Register, Statement};
use crate::syntax::{sentences, split};
use crate::{Entry, Error, call_stack, reader};
use std::ops::Range;

/// A stage that is ready to paste.
#[derive(Debug)]
pub struct Template<'a> {
    pub(crate) name: &'a str,
    pub(crate) parameters: Vec<Parameter<'a>>,
    pub(crate) registers: Vec<Owner>,
    pub(crate) labels: usize,
    pub(crate) parts: Vec<Part<'a>>,
    /// The bytes of call stack that it needs the kernel to bring.
    pub(crate) call_stack: usize,
    /// Whether it waits for other threads.
    pub has_barrier: bool,
    /// Whether it loads through the read-only cache.
    pub reads_tables: bool,
}

#[derive(Debug)]
pub enum Part<'a> {
    Statement(Statement<'a>),
    /// One register's share of an `ld.param`. LLVM merges and splits fields, so this is any range of bytes.
    Load {
        register: Register,
        signed: bool,
        parameter: usize,
        bytes: Range<usize>,
    },
}

impl<'a> Template<'a> {
    /// Refuses anything that pasting would get wrong.
    pub fn parse(entry: Entry<'a>) -> Result<Self, Error> {
        let refuse = |reason, line: &str| Error::Line {
            stage: entry.name.to_owned(),
            reason,
            line: line.trim().to_owned(),
        };
        let (header, body) =
            entry.text.split_once("\n{").ok_or_else(|| refuse("has no body", ""))?;
        let header = header.trim_end_matches(call_stack::REGISTER_LIMIT);
        let (call_stack, body) = call_stack::split_off(body);
        let parameters = header.lines().skip(1).filter(|line| line.trim() != ")").map(|line| {
            Parameter::parse(line)
                .ok_or_else(|| refuse("has a header that the fuser does not know", line))
        });
        let parameters: Vec<_> = parameters.collect::<Result<_, _>>()?;

        let sentences = sentences(body.strip_suffix('}').unwrap_or(body));
        let (parts, names) =
            reader::read(&parameters, &sentences).map_err(|(reason, text)| refuse(reason, text))?;
        let has = |operation| sentences.iter().any(|text| split(text).1.starts_with(operation));
        let (has_barrier, reads_tables) = (has("bar"), has("ld.global.nc"));
        let (registers, labels) = (names.registers, names.labels.len());
        Ok(Self {
            name: entry.name,
            parameters,
            registers,
            labels,
            parts,
            call_stack,
            has_barrier,
            reads_tables,
        })
    }
}
