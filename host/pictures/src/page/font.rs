//! Lines of text as outlines of DejaVu Sans, which is built in.
//!
//! Text is set from left to right, without the joining that scripts such as Arabic need.

use std::sync::LazyLock;
use tiny_skia::{Path, PathBuilder, Transform};
use ttf_parser::{Face, GlyphId, OutlineBuilder};

static FACE: LazyLock<Face> = LazyLock::new(|| {
    Face::parse(dejavu::sans::regular(), 0).expect("the built-in font is well formed")
});

/// Accents have no width, so a width alone does not bound a text's length.
const MOST_CHARACTERS: usize = 300;

/// In ems. The font's tables do not give it.
const CAPITAL_HEIGHT: f32 = 0.73;

/// One line of text at one size.
#[derive(Clone)]
pub struct Text {
    pub(super) words: String,
    pub(super) size: f32,
}

impl Text {
    /// A text whose em is `size` pixels. Tabs and line breaks become spaces. Other controls, those
    /// that reorder text, and what XML forbids are dropped.
    pub fn new(words: &str, size: f32) -> Self {
        let is_hidden = |c: char| {
            c.is_control()
                || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
        };
        let spaced = words.chars().map(|c| if c.is_whitespace() { ' ' } else { c });
        Self { words: spaced.filter(|&c| !is_hidden(c)).collect(), size }
    }

    /// Shrinks it by as much as a third, if that is needed to fit in `room` pixels.
    pub fn shrunk_to(self, room: f32) -> Self {
        let share = (0.99 * room / self.width()).clamp(2.0 / 3.0, 1.0);
        Self { size: self.size * share, ..self }
    }

    /// Replaces its middle by an ellipsis, if that is needed to fit in `room` pixels. Files' and
    /// columns' names often differ only at their ends.
    pub fn within(mut self, room: f32) -> Self {
        let all: Vec<char> = self.words.chars().collect();
        if all.len() > MOST_CHARACTERS || self.width() > room {
            for kept in (0..all.len().min(MOST_CHARACTERS)).rev() {
                let (head, tail) = (&all[..kept.div_ceil(2)], &all[all.len() - kept / 2..]);
                self.words = head.iter().chain(&['…']).chain(tail).collect();
                if self.width() <= room {
                    break;
                }
            }
        }
        self
    }

    /// In pixels.
    pub fn width(&self) -> f32 {
        self.words.chars().map(|c| advance(glyph(c))).sum::<f32>() * self.pixels_per_unit()
    }

    pub(super) fn capital_height(&self) -> f32 {
        CAPITAL_HEIGHT * self.size
    }

    /// Takes the font's units, in which y runs up, to pixels.
    pub(super) fn scaling(&self) -> Transform {
        Transform::from_scale(self.pixels_per_unit(), -self.pixels_per_unit())
    }

    /// Each glyph, and where it starts in the font's units.
    pub(super) fn glyphs(&self) -> impl Iterator<Item = (GlyphId, f32)> {
        self.words.chars().map(glyph).scan(0.0, |next, glyph| {
            let start = *next;
            *next += advance(glyph);
            Some((glyph, start))
        })
    }

    fn pixels_per_unit(&self) -> f32 {
        self.size / f32::from(FACE.units_per_em())
    }
}

/// A character that the font lacks gets its first glyph, an empty box.
fn glyph(character: char) -> GlyphId {
    FACE.glyph_index(character).unwrap_or_default()
}

fn advance(glyph: GlyphId) -> f32 {
    FACE.glyph_hor_advance(glyph).unwrap_or_default().into()
}

/// In the font's units. A space has none.
pub(super) fn outline(glyph: GlyphId) -> Option<Path> {
    let mut pen = Pen(PathBuilder::new());
    FACE.outline_glyph(glyph, &mut pen)?;
    pen.0.finish()
}

struct Pen(PathBuilder);

impl OutlineBuilder for Pen {
    fn move_to(&mut self, x: f32, y: f32) {
        self.0.move_to(x, y);
    }

    fn line_to(&mut self, x: f32, y: f32) {
        self.0.line_to(x, y);
    }

    fn quad_to(&mut self, x1: f32, y1: f32, x: f32, y: f32) {
        self.0.quad_to(x1, y1, x, y);
    }

    fn curve_to(&mut self, x1: f32, y1: f32, x2: f32, y2: f32, x: f32, y: f32) {
        self.0.cubic_to(x1, y1, x2, y2, x, y);
    }

    fn close(&mut self) {
        self.0.close();
    }
}

impl From<Text> for String {
    fn from(text: Text) -> Self {
        text.words
    }
}
