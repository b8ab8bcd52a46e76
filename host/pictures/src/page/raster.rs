//! A page as a PNG file.
//!
//! resvg could draw this from the SVG file, but is slow to build. Version 0.51, with only its features
//! for text and images, takes 152 s of CPU time with its dependencies at `opt-level = 3`, where
//! tiny-skia, ttf-parser and png take 17 s.

use super::pixels::encode;
use super::{Colour, INK, Page, Shape, font};
use anyhow::{Context, Result};
use tiny_skia::{Color, ColorU8, FillRule, LineCap, LineJoin, Paint, Pixmap, Stroke, Transform};

/// The greys at the edges of letters are rounded to multiples of this. That leaves 52 of them, so
/// that a waterfall fits in a palette.
const GREY_STEP: u8 = 5;

pub fn draw(page: &Page) -> Result<Vec<u8>> {
    let mut canvas = Pixmap::new(page.width.try_into()?, page.height.try_into()?)
        .with_context(|| format!("cannot draw {}x{} pixels", page.width, page.height))?;
    canvas.fill(Color::WHITE);
    page.shapes.iter().for_each(|shape| draw_shape(shape, &mut canvas));
    let colours =
        canvas.pixels().iter().map(|pixel| match [pixel.red(), pixel.green(), pixel.blue()] {
            [r, g, b] if r == g && g == b => {
                [r.saturating_add(GREY_STEP / 2) / GREY_STEP * GREY_STEP; 3]
            }
            colour => colour,
        });
    encode(&colours.collect::<Vec<_>>(), page.width)
}

fn draw_shape(shape: &Shape, canvas: &mut Pixmap) {
    let unmoved = Transform::identity();
    match shape {
        Shape::Fill { path, colour, opacity } => {
            canvas.fill_path(path, &paint(*colour, *opacity), FillRule::Winding, unmoved, None);
        }
        &Shape::Stroke { ref path, colour, width } => {
            let (line_cap, line_join) = (LineCap::Round, LineJoin::Round);
            let stroke = Stroke { width, line_cap, line_join, ..Stroke::default() };
            canvas.stroke_path(path, &paint(colour, 1.0), &stroke, unmoved, None);
        }
        Shape::Text { text, place } => {
            for (glyph, start) in text.glyphs() {
                let Some(path) = font::outline(glyph) else { continue };
                let place = place.pre_concat(text.scaling()).pre_translate(start, 0.0);
                canvas.fill_path(&path, &paint(INK, 1.0), FillRule::Winding, place, None);
            }
        }
        Shape::Image { area, pixels } => {
            let width = canvas.width() as usize;
            let rows = canvas.pixels_mut().chunks_mut(width).skip(area.top);
            for (row, colours) in rows.zip(pixels.chunks(area.width)) {
                for (pixel, &[r, g, b]) in row[area.left..].iter_mut().zip(colours) {
                    *pixel = ColorU8::from_rgba(r, g, b, u8::MAX).premultiply();
                }
            }
        }
    }
}

fn paint([r, g, b]: Colour, opacity: f32) -> Paint<'static> {
    let mut paint = Paint::default();
    paint.set_color_rgba8(r, g, b, (opacity * 255.0).round() as u8);
    paint
}
