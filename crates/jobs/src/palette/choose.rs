//! Choosing the palette. Clear, translucent and opaque colours get separate entries, so that each stays what it is.

use ndarray::Array2;
use vq_core::{Effort, Settings, Vectors};

use super::Colour;
use super::histogram::Histogram;
use crate::{Error, Result};

/// Some of a picture's colours, scaled by their alpha so that error counts as far as it shows.
struct Group {
    places: Vec<usize>,
    values: Array2<f32>,
    counts: Vec<f64>,
}

fn premultiplied(colour: Colour, channel: usize) -> f32 {
    f32::from(colour[channel]) * if channel < 3 { f32::from(colour[3]) / 255.0 } else { 1.0 }
}

impl Group {
    fn of(histogram: &Histogram, alphas: std::ops::RangeInclusive<u8>) -> Self {
        let places: Vec<usize> =
            (0..histogram.colours.len()).filter(|&place| alphas.contains(&histogram.colours[place][3])).collect();
        let channels = if *alphas.start() == 255 { 3 } else { 4 };
        let values = Array2::from_shape_fn((places.len(), channels), |(row, channel)| {
            premultiplied(histogram.colours[places[row]], channel)
        });
        Self { counts: places.iter().map(|&place| histogram.counts[place]).collect(), places, values }
    }

    fn vectors(&self) -> Vectors<'_> {
        Vectors::new(self.values.view()).weighted(&self.counts)
    }

    /// Adds up to `size` entries to the palette, and notes the nearest for each of the group's colours.
    fn quantise(&self, settings: &Settings, palette: &mut Vec<Colour>, nearest: &mut [u8]) -> Result<()> {
        let trained = vq_core::train(&self.vectors(), settings)?;
        let entry = |row: ndarray::ArrayView1<f64>| -> Colour {
            let alpha = row.get(3).map_or(255.0, |alpha| alpha.round());
            [0, 1, 2, 3].map(
                |channel| if channel < 3 && alpha > 0.0 { (row[channel] * 255.0 / alpha).round() } else { alpha } as u8,
            )
        };
        let mut entries: Vec<Colour> = trained.codebook.outer_iter().map(entry).collect();
        // By alpha, and then roughly by brightness, so that the PNG's filters predict the indices well.
        entries.sort_unstable_by_key(|&[red, green, blue, alpha]| {
            (alpha, 2 * u16::from(red) + 5 * u16::from(green) + u16::from(blue), red, green)
        });
        entries.dedup();
        // Rounding can change which entry is nearest.
        let rounded = Array2::from_shape_fn((entries.len(), self.values.ncols()), |(row, channel)| {
            premultiplied(entries[row], channel).into()
        });
        for (&place, label) in self.places.iter().zip(vq_core::nearest(&self.vectors(), rounded.view(), None)?) {
            nearest[place] = (palette.len() + label as usize) as u8;
        }
        palette.extend(entries);
        Ok(())
    }
}

/// The palette, with opaque entries last, and each distinct colour's entry.
pub(super) fn palette(histogram: &Histogram, settings: &Settings) -> Result<(Vec<Colour>, Vec<u8>)> {
    let [clear, translucent, opaque] = [0..=0, 1..=254, 255..=255].map(|alphas| Group::of(histogram, alphas));
    let kinds = [&clear, &translucent, &opaque].iter().filter(|group| !group.places.is_empty()).count();
    if settings.size < kinds {
        let message =
            format!("clear, translucent and opaque pixels each need a colour, so this picture needs {kinds} or more");
        return Err(Error::unsuitable(message));
    }
    let spare = settings.size - clear.places.len();
    let for_translucent = match (translucent.places.len(), opaque.places.len()) {
        (0, _) => 0,
        (some, others) if some + others <= spare || others == 0 => some.min(spare),
        (some, others) => {
            translucent_share(histogram, spare)?.max(spare.saturating_sub(others)).clamp(1, some.min(spare - 1))
        }
    };
    let mut palette = Vec::new();
    let mut nearest = vec![0; histogram.colours.len()];
    for (group, size) in [(clear, 1), (translucent, for_translucent), (opaque, spare - for_translucent)] {
        if !group.places.is_empty() {
            group.quantise(&Settings { size, ..*settings }, &mut palette, &mut nearest)?;
        }
    }
    Ok((palette, nearest))
}

/// How many entries the translucent colours win when all visible colours compete.
fn translucent_share(histogram: &Histogram, size: usize) -> Result<usize> {
    /// An entry this close to opaque mostly stands for opaque pixels.
    const NEARLY_OPAQUE: f64 = 250.0;
    let visible = Group::of(histogram, 1..=255);
    let trained = vq_core::train(&visible.vectors(), &Settings { effort: Effort::Fast, ..Settings::new(size) })?;
    Ok(trained.codebook.column(3).iter().filter(|&&alpha| alpha < NEARLY_OPAQUE).count())
}
