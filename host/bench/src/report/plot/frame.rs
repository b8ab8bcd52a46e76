//! What the two plots share.

use pictures::page::{Anchor, Page, Text};

pub const WIDTH: usize = 1000;

pub fn titled(title: &str, height: usize) -> Page {
    let mut page = Page::new(WIDTH, height);
    page.text(Text::new(title, 17.0).within(WIDTH as f32 - 40.0), [20.0, 20.0], Anchor::Left);
    page
}

pub fn label(words: &str) -> Text {
    Text::new(words, 12.0)
}
