//! A page as an SVG file, which refers to nothing outside itself.
//!
//! Each glyph is defined once as an outline. Over the outlines lies the same text, invisible, for
//! searching, copying and screen readers.

use super::pixels::encode;
use super::{Colour, INK, Page, Shape, Text, font};
use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use std::collections::BTreeSet;
use svg::node::element::{self, Definitions, Group, Image, Path, Rectangle, Use, path::Data};
use svg::{Document, Node};
use tiny_skia::{PathSegment, Point, Transform};

pub fn draw(page: &Page) -> Result<String> {
    let mut document = Document::new()
        .set("xmlns:xlink", "http://www.w3.org/1999/xlink")
        .set("width", page.width)
        .set("height", page.height)
        .set("viewBox", (0, 0, page.width, page.height))
        .add(glyph_definitions(page))
        .add(Rectangle::new().set("width", "100%").set("height", "100%").set("fill", "#ffffff"));
    for shape in &page.shapes {
        match shape {
            Shape::Fill { path, colour, opacity } => {
                document.append(outline(path).set("fill", hex(*colour)).set("opacity", *opacity));
            }
            Shape::Stroke { path, colour, width } => document.append(
                outline(path)
                    .set("fill", "none")
                    .set("stroke", hex(*colour))
                    .set("stroke-width", *width)
                    .set("stroke-linecap", "round")
                    .set("stroke-linejoin", "round"),
            ),
            Shape::Text { text, place } => document.append(lettering(text, *place)),
            Shape::Image { area, pixels } => {
                let png = BASE64_STANDARD.encode(encode(pixels, area.width)?);
                document.append(
                    Image::new()
                        .set("x", area.left)
                        .set("y", area.top)
                        .set("width", area.width)
                        .set("height", area.height)
                        // SVG 1.1's and CSS's words for scaling without smoothing.
                        .set("image-rendering", "optimizeSpeed")
                        .set("style", "image-rendering:pixelated")
                        .set("xlink:href", format!("data:image/png;base64,{png}")),
                );
            }
        }
    }
    Ok(format!("{document}\n"))
}

fn glyph_definitions(page: &Page) -> Definitions {
    let mut glyphs = BTreeSet::new();
    for shape in &page.shapes {
        if let Shape::Text { text, .. } = shape {
            glyphs.extend(text.glyphs().map(|(glyph, _)| glyph));
        }
    }
    glyphs.into_iter().fold(Definitions::new(), |definitions, glyph| {
        let path = font::outline(glyph)
            .map_or_else(|| Path::new().set("d", "M0,0"), |path| outline(&path));
        definitions.add(path.set("id", format!("g{}", glyph.0)))
    })
}

fn lettering(text: &Text, place: Transform) -> Group {
    let mut glyphs = Group::new().set("transform", matrix(text.scaling())).set("fill", hex(INK));
    for (glyph, start) in text.glyphs() {
        glyphs.append(Use::new().set("xlink:href", format!("#g{}", glyph.0)).set("x", start));
    }
    let words = element::Text::new(&text.words)
        .set("font-size", text.size)
        .set("textLength", rounded(text.width()))
        .set("fill-opacity", 0);
    Group::new().set("transform", matrix(place)).add(glyphs).add(words)
}

fn outline(path: &tiny_skia::Path) -> Path {
    let numbers = |points: &[Point]| -> Vec<f32> {
        points.iter().flat_map(|point| [point.x, point.y].map(rounded)).collect()
    };
    let data = path.segments().fold(Data::new(), |data, segment| match segment {
        PathSegment::MoveTo(to) => data.move_to(numbers(&[to])),
        PathSegment::LineTo(to) => data.line_to(numbers(&[to])),
        PathSegment::QuadTo(pull, to) => data.quadratic_curve_to(numbers(&[pull, to])),
        PathSegment::CubicTo(first, second, to) => {
            data.cubic_curve_to(numbers(&[first, second, to]))
        }
        PathSegment::Close => data.close(),
    });
    Path::new().set("d", data)
}

fn rounded(pixels: f32) -> f32 {
    (pixels * 100.0).round() / 100.0
}

fn matrix(Transform { sx, ky, kx, sy, tx, ty }: Transform) -> String {
    format!("matrix({sx} {ky} {kx} {sy} {tx} {ty})")
}

fn hex([r, g, b]: Colour) -> String {
    format!("#{r:02x}{g:02x}{b:02x}")
}
