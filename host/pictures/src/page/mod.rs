//! A white page of shapes, in pixels from its top left corner, and the files that it becomes.

mod font;
mod pixels;
mod raster;
mod vector;

pub use font::Text;

use anyhow::Result;
use std::io::Write;
use std::path::Path;
use tiny_skia::{PathBuilder, Rect, Transform};

/// Red, green and blue, in sRGB.
pub type Colour = [u8; 3];

/// The colour of text and of frames.
pub const INK: Colour = [30; 3];

/// The colour of the lines behind a plot.
pub const GRID: Colour = [225; 3];

/// A picture's file format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PictureKind {
    /// Pixels.
    Png,
    /// Shapes.
    Svg,
}

impl PictureKind {
    /// The format that a file's extension names, in either case.
    pub fn of(path: &Path) -> Option<Self> {
        match &path.extension()?.to_str()?.to_ascii_lowercase()[..] {
            "png" => Some(Self::Png),
            "svg" => Some(Self::Svg),
            _ => None,
        }
    }
}

/// The point of a text that is put at a given place. It is half way up the capitals.
#[derive(Clone, Copy)]
pub enum Anchor {
    /// Its left end.
    Left,
    /// Its middle.
    Middle,
    /// Its right end.
    Right,
    /// Its middle, with the text turned to read upwards.
    Upwards,
}

/// A rectangle of whole pixels.
#[derive(Clone, Copy)]
pub struct Area {
    /// Its first column.
    pub left: usize,
    /// Its first row.
    pub top: usize,
    /// Its columns.
    pub width: usize,
    /// Its rows.
    pub height: usize,
}

impl Area {
    /// The first column to its right.
    pub fn right(&self) -> usize {
        self.left + self.width
    }

    /// The first row below it.
    pub fn bottom(&self) -> usize {
        self.top + self.height
    }

    fn rect(&self) -> Option<Rect> {
        Rect::from_xywh(self.left as f32, self.top as f32, self.width as f32, self.height as f32)
    }
}

enum Shape {
    Fill {
        path: tiny_skia::Path,
        colour: Colour,
        opacity: f32,
    },
    /// With round ends and corners.
    Stroke {
        path: tiny_skia::Path,
        colour: Colour,
        width: f32,
    },
    /// `place` takes the left end of the baseline to the page.
    Text {
        text: Text,
        place: Transform,
    },
    Image {
        area: Area,
        pixels: Vec<Colour>,
    },
}

/// Shapes, of which the later cover the earlier.
pub struct Page {
    width: usize,
    height: usize,
    shapes: Vec<Shape>,
}

impl Page {
    /// An empty page.
    pub fn new(width: usize, height: usize) -> Self {
        Self { width, height, shapes: Vec::new() }
    }

    /// Fills a rectangle.
    pub fn rectangle(&mut self, area: Area, colour: Colour) {
        self.fill(area.rect().map(PathBuilder::from_rect), colour, 1.0);
    }

    /// Draws a border just outside a rectangle.
    pub fn frame(&mut self, area: Area, thickness: usize) {
        let (left, top) = (area.left - thickness, area.top - thickness);
        for top in [top, area.bottom()] {
            self.rectangle(
                Area { left, top, width: area.width + 2 * thickness, height: thickness },
                INK,
            );
        }
        for left in [left, area.right()] {
            self.rectangle(Area { left, width: thickness, ..area }, INK);
        }
    }

    /// Fills a circle.
    pub fn disc(&mut self, [x, y]: [f32; 2], radius: f32, colour: Colour) {
        self.fill(PathBuilder::from_circle(x, y, radius), colour, 1.0);
    }

    /// Fills a polygon.
    pub fn polygon(&mut self, corners: &[[f32; 2]], colour: Colour, opacity: f32) {
        self.fill(path_through(corners), colour, opacity);
    }

    /// Joins points with straight lines. A single point becomes a dot.
    pub fn line(&mut self, points: &[[f32; 2]], width: f32, colour: Colour) {
        match *points {
            [point] => self.disc(point, 1.5 * width, colour),
            _ => self.shapes.extend(path_through(points).map(|path| Shape::Stroke {
                path,
                colour,
                width,
            })),
        }
    }

    /// Writes a text, with its baseline between two pixels so that it is sharp.
    pub fn text(&mut self, text: Text, [x, y]: [f32; 2], anchor: Anchor) {
        let (width, drop) = (text.width(), text.capital_height() / 2.0);
        let level = |left: f32| Transform::from_translate(left.round(), (y + drop).round());
        let place = match anchor {
            Anchor::Left => level(x),
            Anchor::Middle => level(x - width / 2.0),
            Anchor::Right => level(x - width),
            Anchor::Upwards => Transform::from_row(
                0.0,
                -1.0,
                1.0,
                0.0,
                (x + drop).round(),
                (y + width / 2.0).round(),
            ),
        };
        self.shapes.push(Shape::Text { text, place });
    }

    /// Covers an area with pixels, row by row.
    pub(crate) fn image(&mut self, area: Area, pixels: Vec<Colour>) {
        self.shapes.push(Shape::Image { area, pixels });
    }

    /// Writes the page as a file.
    pub fn write(&self, kind: PictureKind, mut out: impl Write) -> Result<()> {
        let bytes = match kind {
            PictureKind::Png => raster::draw(self)?,
            PictureKind::Svg => vector::draw(self)?.into_bytes(),
        };
        out.write_all(&bytes)?;
        Ok(out.flush()?)
    }

    fn fill(&mut self, path: Option<tiny_skia::Path>, colour: Colour, opacity: f32) {
        self.shapes.extend(path.map(|path| Shape::Fill { path, colour, opacity }));
    }
}

fn path_through(points: &[[f32; 2]]) -> Option<tiny_skia::Path> {
    let (&[x, y], rest) = points.split_first()?;
    let mut path = PathBuilder::new();
    path.move_to(x, y);
    rest.iter().for_each(|&[x, y]| path.line_to(x, y));
    path.finish()
}
