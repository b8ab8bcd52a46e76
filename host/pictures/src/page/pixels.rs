//! Pixels as a PNG file: a whole page, or an image within an SVG file.

use super::Colour;
use anyhow::Result;
use std::collections::HashMap;

/// A PNG file of rows of `width` pixels. It has a palette if they have at most 256 colours.
pub fn encode(pixels: &[Colour], width: usize) -> Result<Vec<u8>> {
    let mut file = Vec::new();
    let height = pixels.len() / width;
    let mut encoder = png::Encoder::new(&mut file, width.try_into()?, height.try_into()?);
    encoder.set_compression(png::Compression::Default);
    encoder.set_filter(png::FilterType::NoFilter);
    let indexed = index(pixels);
    let bytes = match &indexed {
        Some((palette, indices)) => {
            encoder.set_color(png::ColorType::Indexed);
            encoder.set_palette(palette.as_flattened());
            indices
        }
        None => {
            encoder.set_color(png::ColorType::Rgb);
            pixels.as_flattened()
        }
    };
    let mut writer = encoder.write_header()?;
    writer.write_image_data(bytes)?;
    writer.finish()?;
    Ok(file)
}

/// The distinct colours, and each pixel's place among them.
fn index(pixels: &[Colour]) -> Option<(Vec<Colour>, Vec<u8>)> {
    let (mut palette, mut places) = (Vec::new(), HashMap::new());
    let indices = pixels.iter().map(|&colour| {
        let place = places.entry(colour).or_insert_with(|| {
            palette.push(colour);
            palette.len() - 1
        });
        u8::try_from(*place).ok()
    });
    let indices = indices.collect::<Option<_>>()?;
    Some((palette, indices))
}
