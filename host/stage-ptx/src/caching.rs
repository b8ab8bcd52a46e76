//! Changes the cache operators of a stage's loads and stores.

use crate::statement::{Piece, Statement};

/// How a call uses the caches. By default, as its stage was written.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Caching {
    /// Whether it stays out of the read-only cache, which does not see what the same launch has written.
    pub is_coherent: bool,
    /// Whether what it loads and stores is the first to be evicted.
    pub streams: bool,
}

impl Caching {
    pub(crate) fn apply(self, statement: &mut Statement) {
        let Statement::Opaque(pieces) = statement else { return };
        let [Piece::Text(text), ..] = pieces[..] else { return };
        for operation in ["ld.global", "st.global"] {
            let Some(rest) = text.strip_prefix(operation) else { continue };
            let rest = rest.strip_prefix(".nc").filter(|_| self.is_coherent).unwrap_or(rest);
            pieces.splice(
                ..1,
                [operation, if self.streams { ".cs" } else { "" }, rest].map(Piece::Text),
            );
        }
    }
}
