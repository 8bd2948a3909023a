//! Palettes that users bring.

use std::path::Path;

use crate::decode::read_text;
use crate::error::{at, refuse};
use crate::raster::{PICTURE_ENDINGS, read_bitmap};
use crate::{Error, extension};

/// The most colours of an indexed PNG.
pub const MAX_SIZE: usize = 256;

/// Parses `RRGGBB` or `RRGGBBAA` in hexadecimal, with or without `#`.
pub fn parse_colour(text: &str) -> Option<[u8; 4]> {
    let digits = text.trim().trim_start_matches('#');
    let value = u32::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'))?;
    match digits.len() {
        6 => Some((value << 8 | 0xFF).to_be_bytes()),
        8 => Some(value.to_be_bytes()),
        _ => None,
    }
}

/// Reads an indexed PNG's palette, another picture's colours, or a text with a colour a line, as in `.hex` and `.gpl`
/// files.
pub fn read_palette(path: &Path) -> Result<Vec<[u8; 4]>, Error> {
    let colours = if PICTURE_ENDINGS.contains(&extension(path).as_str()) {
        of_indexed_png(path).map_or_else(|| of_pixels(path), Ok)?
    } else {
        at(path, || of_text(path))?
    };
    at(path, || match colours.len() {
        0 => refuse!("holds no colours"),
        1..=MAX_SIZE => Ok(colours),
        _ => refuse!("has more than the {MAX_SIZE} colours of a palette"),
    })
}

fn of_indexed_png(path: &Path) -> Option<Vec<[u8; 4]>> {
    let reader = png::Decoder::new(std::io::BufReader::new(std::fs::File::open(path).ok()?)).read_info().ok()?;
    let info = Some(reader.info()).filter(|info| info.color_type == png::ColorType::Indexed)?;
    let alphas = info.trns.as_deref().unwrap_or_default().iter().copied().chain(std::iter::repeat(u8::MAX));
    let entries = info.palette.as_deref()?.as_chunks().0.iter().zip(alphas);
    Some(entries.map(|(&[red, green, blue], alpha)| [red, green, blue, alpha]).collect())
}

/// A picture's distinct colours. It stops adding them at one more than a palette holds.
fn of_pixels(path: &Path) -> Result<Vec<[u8; 4]>, Error> {
    let bitmap = read_bitmap(path, |_| ())?;
    let mut colours = Vec::new();
    for colour in bitmap.colours() {
        if colours.len() <= MAX_SIZE && !colours.contains(&colour) {
            colours.push(colour);
        }
    }
    Ok(colours)
}

fn of_text(path: &Path) -> Result<Vec<[u8; 4]>, crate::Cause> {
    let text = read_text(path)?.replace("\r\n", "\n");
    let mut colours = Vec::new();
    for (number, line) in (1..).zip(text.split(['\n', '\r'])) {
        let words: Vec<&str> = line.split([' ', '\t', ',', ';', '"']).filter(|word| !word.is_empty()).collect();
        let levels: Vec<u8> = words.iter().map_while(|word| word.parse().ok().filter(|_| word.len() <= 3)).collect();
        match (&words[..], &levels[..]) {
            (_, &[red, green, blue, ..]) => colours.push([red, green, blue, u8::MAX]),
            ([first, ..], _) if parse_colour(first).is_some() => {
                colours.extend(words.iter().map_while(|word| parse_colour(word)))
            }
            ([] | ["#", ..], _) => {}
            // A line without a number before the first colour is a title, as in GIMP's files.
            ([first, ..], _)
                if colours.is_empty() && !first.contains(|letter: char| letter.is_ascii_digit() || letter == '#') => {}
            _ => refuse!("line {number} is no colour such as 1A2B3C or 26 43 60"),
        }
    }
    Ok(colours)
}
