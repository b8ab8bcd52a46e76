//! Splits a PTX file into its entry points, and the statics and functions that they use.

use crate::link::{HIDE, SHOW};
use crate::names::Carried;
use crate::syntax::words;
use crate::{Error, Steady};
use rustc_hash::{FxHashMap, FxHashSet};

/// The PTX of one crate.
#[derive(Debug, Default)]
pub struct Module<'a> {
    /// The version of PTX that it declares: 78 for 7.8.
    pub version: u32,
    /// The compute capability that it was compiled for: 75 for `sm_75`.
    pub target: u32,
    /// In the order of the file.
    pub entries: Vec<Entry<'a>>,
    items: FxHashMap<&'a str, Item<'a>>,
}

/// A stage or a whole kernel.
#[derive(Clone, Copy, Debug)]
pub struct Entry<'a> {
    /// The name of the entry point.
    pub name: &'a str,
    /// From `.visible .entry` to the closing brace.
    pub text: &'a str,
}

/// Something outside the entry points that they may name.
#[derive(Clone, Copy, Debug)]
pub struct Item<'a> {
    /// What the code calls it.
    pub name: &'a str,
    /// Its whole definition.
    pub text: &'a str,
    /// What it is.
    pub kind: Kind,
}

/// The kinds of [`Item`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// A Rust `static`, a constant that LLVM put in memory, or an array in shared memory.
    Static,
    /// A function that was not inlined.
    Function,
    /// A function that is only declared, such as the driver's `vprintf`.
    External,
}

impl<'a> Module<'a> {
    /// Reads what rustc or `ptx-builder` wrote.
    pub fn parse(ptx: &'a str) -> Result<Self, Error> {
        let mut module = Self::default();
        let mut rest = ptx.trim_start();
        while let Some(line) = rest.lines().next() {
            let text =
                module.read(line, rest).ok_or_else(|| Error::Declaration(line.to_owned()))?;
            rest = rest[text.len()..].trim_start();
        }
        Ok(module)
    }

    /// Takes in the declaration with which `rest` starts, and returns its text.
    fn read(&mut self, line: &'a str, rest: &'a str) -> Option<&'a str> {
        let through = |end: &str| rest.find(end).map(|at| &rest[..at + end.len()]);
        let is_external = line.starts_with(".extern");
        let mut parts = line.split_whitespace().skip_while(|word| is_linkage(word));
        let mut add = |name, text, kind| _ = self.items.insert(name, Item { name, text, kind });
        match parts.next()? {
            ".address_size" => {}
            word if word.starts_with("//") || line == HIDE || line == SHOW => {}
            ".version" => self.version = parts.next()?.replace('.', "").parse().ok()?,
            ".target" => self.target = parts.next()?.strip_prefix("sm_")?.parse().ok()?,
            ".entry" => {
                let (name, text) = (parts.next()?.split_once('(')?.0, through("\n}")?);
                self.entries.push(Entry { name, text });
                return Some(text);
            }
            ".func" => {
                let (name, prototype) = (words(line).last()?, through(";")?);
                let has_body = prototype.contains('{');
                let text = if has_body { through("\n}")? } else { prototype };
                if has_body || is_external {
                    add(name, text, if has_body { Kind::Function } else { Kind::External });
                }
                return Some(text);
            }
            ".global" | ".const" | ".shared" => {
                let name = line.split(['[', '=', ';']).next()?.split_whitespace().last()?;
                match is_external {
                    false => add(name, line, Kind::Static),
                    true if name == Steady::SharedMemory.name() => {}
                    true => return None,
                }
            }
            _ => return None,
        }
        Some(line)
    }

    /// The entry point of this name.
    pub fn entry(&self, name: &str) -> Result<Entry<'a>, Error> {
        let entry = self.entries.iter().find(|entry| entry.name == name);
        entry.copied().ok_or_else(|| Error::Missing(name.to_owned()))
    }

    /// All that these entry points use, directly or not, in an order that does not depend on the
    /// file's. A static comes after those that it points at, as PTX requires.
    pub fn reached(&self, entries: &[Entry<'a>]) -> Vec<Item<'a>> {
        let (mut seen, mut reached) = (FxHashSet::default(), Vec::new());
        if !self.items.is_empty() {
            entries.iter().for_each(|entry| self.visit(entry.text, &mut seen, &mut reached));
        }
        let mut next = 0;
        while let Some(&item) = reached.get(next) {
            if item.kind == Kind::Function {
                self.visit(item.text, &mut seen, &mut reached);
            }
            next += 1;
        }
        reached
    }

    fn visit(&self, text: &str, seen: &mut FxHashSet<&'a str>, reached: &mut Vec<Item<'a>>) {
        for &item in words(text).filter_map(|word| self.items.get(word)) {
            if seen.insert(item.name) {
                if item.kind == Kind::Static {
                    self.visit(item.text, seen, reached);
                }
                reached.push(item);
            }
        }
    }
}

impl<'a> Entry<'a> {
    /// The first thing in it that only a fused kernel has: a register that passes between stages, or a cluster.
    pub fn fused_feature(&self) -> Option<&'a str> {
        let of_clusters = ["barrier.cluster", "shared::cluster"];
        Carried::first_in(self.text)
            .or_else(|| of_clusters.into_iter().find(|name| self.text.contains(name)))
    }

    /// Whether it runs only when it is fused.
    pub fn needs_fusing(&self) -> bool {
        self.fused_feature().is_some()
    }
}

impl Item<'_> {
    /// Whether it uses the registers that pass between stages, which only an entry point can see.
    pub fn needs_inlining(&self) -> bool {
        Carried::first_in(self.text).is_some()
    }
}

fn is_linkage(word: &str) -> bool {
    matches!(word, ".visible" | ".weak" | ".extern")
}
