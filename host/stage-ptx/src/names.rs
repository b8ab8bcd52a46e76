//! What the names in a stage's body refer to.

use crate::integer::bits;
use crate::statement::{Label, Register, Steady};
use crate::syntax::words;
use std::collections::HashMap;

/// A register that passes from stage to stage. `gpu-std/src/ptx.rs` uses these without declaring them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Carried {
    pub(crate) name: &'static str,
    pub(crate) bits: u32,
    /// The number that ends a name such as `%re32_slot3`.
    slot: Option<u32>,
}

impl Carried {
    /// The address of the block's shared memory.
    pub const SHARED: Self = Self::new("%shared", 32, None);
    /// How many lines there are from the cursor's to the end of the batch.
    pub const ROOM: Self = Self::new("%room", 32, None);
    /// The cursor's position in its transform.
    pub const POSITION: Self = Self::new("%position", 32, None);
    /// How often a loop has run.
    pub const LAP: Self = Self::new("%lap", 32, None);
    /// The number that a stage has given the block, in the place of the card's.
    pub(crate) const BLOCK: Self = Self::new("%block", 32, None);

    const ALL: [Self; 12] = [
        Self::BLOCK,
        Self::SHARED,
        Self::ROOM,
        Self::POSITION,
        Self::LAP,
        Self::new("%line", 64, None),
        Self::new("%index", 64, None),
        Self::new("%integer_slot", 64, Some(0)),
        Self::new("%re32_slot", 32, Some(0)),
        Self::new("%im32_slot", 32, Some(0)),
        Self::new("%re64_slot", 64, Some(0)),
        Self::new("%im64_slot", 64, Some(0)),
    ];

    const fn new(name: &'static str, bits: u32, slot: Option<u32>) -> Self {
        Self { name, bits, slot }
    }

    fn named(name: &str) -> Option<Self> {
        if name == Steady::SharedMemory.name() {
            return Some(Self::SHARED);
        }
        let (stem, slot) = numbered(name);
        let known = Self::ALL.into_iter().find(|known| known.name == stem)?;
        (known.slot.is_some() == slot.is_some()).then_some(Self { slot, ..known })
    }

    /// The first that this code uses, other than the address of shared memory, which any kernel has.
    pub(crate) fn first_in(code: &str) -> Option<&str> {
        words(code).find(|word| Self::named(word).is_some_and(|known| known != Self::SHARED))
    }

    /// What it is in a stage that is called on these slots, unless there are too few.
    pub(crate) fn among(self, slots: Slots) -> Option<Self> {
        let slot = match (self.slot, slots) {
            (None, _) => None,
            (Some(slot), Slots::From(first)) => Some(first.checked_add(slot)?),
            (Some(slot), Slots::Listed(list)) => Some(*list.get(slot as usize)?),
        };
        Some(Self { slot, ..self })
    }
}

/// Which of the thread's slots a stage sees as its own 0, 1, 2 and so on.
#[derive(Clone, Copy, Debug)]
pub enum Slots<'a> {
    /// Those from this one on.
    From(u32),
    /// These. One may come twice.
    Listed(&'a [u32]),
}

#[derive(Clone, Copy, Debug)]
pub enum Owner {
    /// Each call has its own, of so many bits.
    Stage(u32),
    Kernel(Carried),
}

/// Numbers a stage's registers and labels, in order of first use.
#[derive(Debug, Default)]
pub struct Names<'a> {
    pub registers: Vec<Owner>,
    pub labels: Vec<&'a str>,
    /// The `.reg` declarations in sight, the innermost last.
    visible: Vec<Declaration<'a>>,
    depth: usize,
    declared: usize,
    /// By the number of the declaration, if there is one, and the name.
    numbers: HashMap<(Option<usize>, &'a str), Register>,
}

/// `%SP`, or a run such as `%r<12>`.
#[derive(Debug)]
struct Declaration<'a> {
    name: &'a str,
    /// The length of a run.
    count: Option<u32>,
    bits: u32,
    depth: usize,
    number: usize,
}

impl<'a> Names<'a> {
    pub fn open_scope(&mut self) {
        self.depth += 1;
    }

    pub fn close_scope(&mut self) {
        self.visible.retain(|declaration| declaration.depth < self.depth);
        self.depth = self.depth.saturating_sub(1);
    }

    /// What follows `.reg`, such as `.b32 %r<12>, spare`.
    pub fn declare(&mut self, text: &'a str) -> Option<()> {
        let (kind, names) = text.split_once(char::is_whitespace)?;
        let bits = bits(kind.strip_prefix('.')?).filter(|&bits| bits != 8)?;
        for name in names.split(',').map(str::trim) {
            let (name, count) = match name.split_once('<') {
                Some((stem, count)) => (stem, Some(count.strip_suffix('>')?.parse().ok()?)),
                None => (name, None),
            };
            let (depth, number) = (self.depth, self.declared);
            self.visible.push(Declaration { name, count, bits, depth, number });
            self.declared += 1;
        }
        Some(())
    }

    pub fn register(&mut self, name: &'a str) -> Option<Register> {
        let (stem, number) = numbered(name);
        let declaration = self.visible.iter().rfind(|declaration| match declaration.count {
            Some(count) => declaration.name == stem && number.is_some_and(|number| number < count),
            None => declaration.name == name,
        });
        let owner = match declaration {
            Some(declaration) => Owner::Stage(declaration.bits),
            None => Owner::Kernel(Carried::named(name)?),
        };
        let key = (declaration.map(|declaration| declaration.number), name);
        Some(*self.numbers.entry(key).or_insert_with(|| {
            self.registers.push(owner);
            Register(self.registers.len() - 1)
        }))
    }

    pub fn label(&mut self, name: &'a str) -> Label {
        Label(self.labels.iter().position(|&known| known == name).unwrap_or_else(|| {
            self.labels.push(name);
            self.labels.len() - 1
        }))
    }
}

/// A name without the number that ends it, and that number.
fn numbered(name: &str) -> (&str, Option<u32>) {
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    (stem, name[stem.len()..].parse().ok())
}
