//! What a TIFF's description says of its pages, in the words of ImageJ, OME or tifffile.

use serde::Deserialize;

use crate::Cause;
use crate::error::refuse;

/// The size of a stack's voxels.
#[derive(Debug, Clone, PartialEq)]
pub struct Voxel {
    /// Depth, height and width.
    pub size: [f64; 3],
    /// Such as `micron`.
    pub unit: String,
}

/// How pages make up planes and channels.
pub(super) struct Stack {
    pub channels: usize,
    /// Whether all the planes of one channel come before those of the next.
    by_channel: bool,
}

/// The axes that run over pages, slowest first, each with its letter.
type Axes = Vec<(char, usize)>;

impl Stack {
    /// `samples` is the number of bands within a page.
    pub fn of(text: &str, pages: usize, samples: usize) -> Result<Self, Cause> {
        let described = tifffile_axes(text, samples).or_else(|| ome_axes(text, samples));
        let mut axes = described.clone().unwrap_or_else(|| imagej_axes(text));
        axes.retain(|&(_, length)| length > 1);
        let channel_axis = axes.iter().position(|&(letter, _)| letter == 'C');
        let channels = channel_axis.map_or(1, |axis| axes[axis].1);
        if axes.len() > 1 + usize::from(channel_axis.is_some()) {
            refuse!("has more axes than depth and channels, or does not name them; save one volume as an ImageJ stack");
        }
        let series = axes.iter().fold(1, |pages: usize, &(_, length)| pages.saturating_mul(length));
        if described.is_some() && series > 1 && pages > series {
            refuse!("holds several series; save each in a file of its own");
        }
        if count(text, "\nimages=") > pages || !pages.is_multiple_of(channels) {
            refuse!("its description promises more pages than it has; save it again as a BigTIFF");
        }
        Ok(Self { channels, by_channel: channel_axis == Some(0) && axes.len() > 1 })
    }

    /// The pages by plane, and within a plane by channel.
    pub fn ordered(&self, pages: &[usize]) -> Vec<usize> {
        let planes = pages.len() / self.channels;
        let place = |at: usize| if self.by_channel { at % self.channels * planes + at / self.channels } else { at };
        (0..pages.len()).map(|at| pages[place(at)]).collect()
    }
}

/// What follows `key`, up to the end of its line or quotes.
fn value<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    text.split_once(key)?.1.split(['\n', '"']).next()
}

fn count(text: &str, key: &str) -> usize {
    value(text, key).and_then(|digits| digits.trim().parse().ok()).unwrap_or(1)
}

fn imagej_axes(text: &str) -> Axes {
    vec![('T', count(text, "\nframes=")), ('Z', count(text, "\nslices=")), ('C', count(text, "\nchannels="))]
}

fn ome_axes(text: &str, samples: usize) -> Option<Axes> {
    let length = |letter: char| {
        count(text, &format!(" Size{letter}=\"")).div_ceil(if letter == 'C' { samples.max(1) } else { 1 })
    };
    Some(value(text, "DimensionOrder=\"XY")?.chars().rev().take(3).map(|letter| (letter, length(letter))).collect())
}

fn tifffile_axes(text: &str, samples: usize) -> Option<Axes> {
    #[derive(Deserialize)]
    struct Shaped {
        shape: Vec<usize>,
        axes: Option<String>,
    }
    let Shaped { mut shape, axes } = serde_json::from_str(text.trim_end_matches('\0')).ok()?;
    shape.pop_if(|&mut last| last == 1);
    shape.truncate(shape.len().checked_sub(2 + usize::from(samples > 1))?);
    Some(axes.unwrap_or_default().to_uppercase().chars().chain(std::iter::repeat('?')).zip(shape).collect())
}

impl Voxel {
    /// `resolution` is the TIFF's own: pixels per unit, down and across.
    pub(super) fn of(text: &str, resolution: [Option<f64>; 2]) -> Option<Self> {
        let number = |key: &str| value(text, key)?.trim().parse::<f64>().ok();
        let (size, unit) = match value(text, "\nunit=") {
            Some(unit) => ([number("\nspacing=").unwrap_or(1.0), resolution[0]?.recip(), resolution[1]?.recip()], unit),
            None => {
                let size = |axis: char| number(&format!("PhysicalSize{axis}=\""));
                let unit = |axis: char| value(text, &format!("PhysicalSize{axis}Unit=\"")).unwrap_or("µm");
                let unit = Some(unit('X')).filter(|&first| first == unit('Y') && first == unit('Z'))?;
                ([size('Z')?, size('Y')?, size('X')?], unit)
            }
        };
        // A TIFF's description is ASCII.
        let unit = unit.replace(['µ', 'μ'], "u").replace("\\u00B5", "u");
        let unit = unit.chars().filter(char::is_ascii_alphabetic).collect();
        size.iter().all(|side| (1e-9..=1e9).contains(side)).then_some(Self { size, unit })
    }
}
