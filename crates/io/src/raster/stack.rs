//! What a TIFF's description says of its pages, in the words of ImageJ, OME or tifffile.

use roxmltree::Document;
use serde::Deserialize;

use super::Calibration;
use crate::Cause;
use crate::error::refuse;

/// How pages make up planes and channels.
pub(super) struct Stack {
    /// It may be more than the directories: ImageJ describes only the first page of a file over 4 GB.
    pub pages: usize,
    pub channels: usize,
    /// Whether all the planes of one channel come before those of the next.
    by_channel: bool,
    pub is_time_series: bool,
    /// Whether tifffile took the first axis of an array for the colours of one page, as it does if that is 3 or 4 long.
    pub has_accidental_colours: bool,
}

/// The axes that run over pages, slowest first, each with its letter.
type Axes = Vec<(char, usize)>;

impl Stack {
    /// `samples` is the number of bands within a page, and `is_planar` whether each is stored on its own.
    pub fn of(text: &str, directories: usize, samples: usize, is_planar: bool) -> Result<Self, Cause> {
        let shaped = Shaped::parse(text);
        let ome = ome_axes(text, samples);
        let described = shaped.as_ref().and_then(|shaped| shaped.page_axes(samples)).or(ome.clone());
        let mut axes = described.clone().unwrap_or_else(|| imagej_axes(text));
        axes.retain(|&(_, length)| length > 1);
        let promised = axes.iter().fold(1, |pages: usize, &(_, length)| pages.saturating_mul(length));
        let promised = if described.is_some() { promised } else { imagej_count(text, "images") };
        let is_truncated = described.is_none() || shaped.as_ref().is_some_and(|shaped| shaped.truncated);
        let pages = if directories == 1 && is_truncated { promised.max(1) } else { directories };
        match pages.cmp(&promised) {
            // One plane of a set is a picture, whatever the others are.
            std::cmp::Ordering::Less if ome.is_some() && pages == 1 => axes.clear(),
            std::cmp::Ordering::Less if ome.is_some() => {
                refuse!("is one file of an OME set, which is not read in parts; save the set as one file")
            }
            std::cmp::Ordering::Less => refuse!("its description promises more pages than it has"),
            std::cmp::Ordering::Greater if described.is_some() && promised > 1 => {
                refuse!("holds several series; save each in a file of its own")
            }
            _ => {}
        }
        let channel_axis = axes.iter().position(|&(letter, _)| letter == 'C');
        let channels = channel_axis.map_or(1, |axis| axes[axis].1);
        if axes.len() > 1 + usize::from(channel_axis.is_some()) || !pages.is_multiple_of(channels) {
            refuse!("has more axes than depth and channels, or does not name them; save one volume as an ImageJ stack");
        }
        Ok(Self {
            pages,
            channels,
            by_channel: channel_axis == Some(0) && axes.len() > 1,
            is_time_series: axes.iter().any(|&(letter, _)| letter == 'T'),
            has_accidental_colours: is_planar
                && samples > 1
                && shaped.is_some_and(|shaped| shaped.axes.is_none_or(|axes| !axes.contains('S'))),
        })
    }

    /// The page that holds a channel of a plane.
    pub fn page(&self, plane: usize, channel: usize) -> usize {
        if self.by_channel { channel * (self.pages / self.channels) + plane } else { plane * self.channels + channel }
    }
}

fn imagej_value<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    let mut lines = text.trim_end_matches('\0').strip_prefix("ImageJ=")?.lines();
    lines.find_map(|line| line.strip_prefix(key)?.strip_prefix('=')).map(str::trim)
}

fn imagej_count(text: &str, key: &str) -> usize {
    imagej_value(text, key).and_then(|digits| digits.parse().ok()).unwrap_or(1)
}

fn imagej_axes(text: &str) -> Axes {
    [('T', "frames"), ('Z', "slices"), ('C', "channels")].map(|(letter, key)| (letter, imagej_count(text, key))).into()
}

/// Reads something from the attributes of the first picture in OME's XML.
fn from_ome<T>(text: &str, read: impl FnOnce(&dyn Fn(&str) -> Option<String>) -> Option<T>) -> Option<T> {
    let document = Document::parse(text.trim_end_matches('\0')).ok()?;
    let pixels = document.descendants().find(|node| node.tag_name().name() == "Pixels")?;
    read(&|name| pixels.attribute(name).map(Into::into))
}

fn ome_axes(text: &str, samples: usize) -> Option<Axes> {
    from_ome(text, |attribute| {
        let length = |letter: char| {
            let size: usize = attribute(&format!("Size{letter}")).and_then(|size| size.parse().ok()).unwrap_or(1);
            size.div_ceil(if letter == 'C' { samples.max(1) } else { 1 })
        };
        Some(
            attribute("DimensionOrder")?
                .strip_prefix("XY")?
                .chars()
                .rev()
                .map(|letter| (letter, length(letter)))
                .collect(),
        )
    })
}

/// tifffile's record of the array that it was given.
#[derive(Deserialize)]
struct Shaped {
    shape: Vec<usize>,
    axes: Option<String>,
    #[serde(default)]
    truncated: bool,
}

impl Shaped {
    fn parse(text: &str) -> Option<Self> {
        serde_json::from_str(text.trim_end_matches('\0')).ok()
    }

    fn page_axes(&self, samples: usize) -> Option<Axes> {
        let mut shape = self.shape.clone();
        shape.pop_if(|&mut last| last == 1);
        shape.truncate(shape.len().checked_sub(2 + usize::from(samples > 1))?);
        let letters = self.axes.clone().unwrap_or_default().to_uppercase();
        Some(letters.chars().chain(std::iter::repeat('?')).zip(shape).collect())
    }
}

/// The size of a voxel, in the unit of its width. `resolution` is the TIFF's own: pixels per unit, down and across.
/// It fails with the reason if the file has a calibration that cannot be used.
pub(super) fn calibration(
    text: &str,
    resolution: [Option<f64>; 2],
    has_depth: bool,
) -> Result<Option<Calibration>, &'static str> {
    let of_imagej = || {
        let unit = imagej_value(text, "unit").filter(|unit| !unit.starts_with("pixel"))?;
        let side = |size: Option<f64>, key: &str| (size, imagej_value(text, key).unwrap_or(unit).to_string());
        let depth = imagej_value(text, "spacing").map_or(Some(1.0), |spacing| spacing.parse().ok().map(f64::abs));
        let [height, width] = resolution.map(|pixels| Some(pixels.map_or(1.0, f64::recip)));
        Some([side(depth, "zunit"), side(height, "yunit"), side(width, "unit")])
    };
    let of_ome = || {
        from_ome(text, |attribute| {
            let size = |axis: char| attribute(&format!("PhysicalSize{axis}"))?.parse().ok();
            let unit = |axis: char| attribute(&format!("PhysicalSize{axis}Unit")).unwrap_or("µm".into());
            size('X').map(|_: f64| ['Z', 'Y', 'X'].map(|axis| (size(axis), unit(axis))))
        })
    };
    let Some(mut sides) = of_imagej().or_else(of_ome) else { return Ok(None) };
    if !has_depth {
        sides[0] = sides[2].clone();
    }
    // A TIFF's description is ASCII.
    let plain = |unit: &str| -> String {
        let unit = unit.replace(['µ', 'μ'], "u").replace("\\u00B5", "u").replace(['Å', 'Å'], "A");
        unit.chars().filter(char::is_ascii_alphabetic).collect()
    };
    let unit = plain(&sides[2].1);
    let mut size = [0.0; 3];
    for (size, (given, own_unit)) in size.iter_mut().zip(sides) {
        let own_unit = plain(&own_unit);
        let factor = if own_unit == unit {
            Some(1.0)
        } else {
            nanometres(&own_unit).zip(nanometres(&unit)).map(|(own, common)| own / common)
        };
        *size = given.ok_or("it leaves out an axis")? * factor.ok_or("its axes have units that cannot be compared")?;
    }
    if size.iter().all(|side| (1e-9..=1e9).contains(side)) {
        Ok(Some(Calibration { size, unit }))
    } else {
        Err("it is out of range")
    }
}

fn nanometres(unit: &str) -> Option<f64> {
    Some(match unit {
        "pm" => 1e-3,
        "A" => 0.1,
        "nm" => 1.0,
        "um" | "micron" | "microns" => 1e3,
        "mm" => 1e6,
        "cm" => 1e7,
        "m" => 1e9,
        "in" | "inch" => 2.54e7,
        _ => return None,
    })
}
