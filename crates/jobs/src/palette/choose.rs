//! Choosing the palette, and each colour's entry in it.

use ndarray::Array2;
use vq_core::{Effort, Settings, Vectors};

use super::colour::{CHANNELS, Colour, Kind, seen, squared_distance, unseen};
use super::histogram::Counts;
use crate::{Error, Result};

/// So many steps of GLA let the other entries adjust to those that are kept.
const STEPS_AROUND_KEPT: usize = 8;

/// Some of a picture's colours, as they are seen.
struct Group {
    places: Vec<usize>,
    values: Array2<f32>,
    counts: Vec<f64>,
}

impl Group {
    fn of(all: &Counts, kinds: &[Kind]) -> Self {
        let places: Vec<usize> =
            (0..all.colours.len()).filter(|&place| kinds.contains(&Kind::of(all.colours[place]))).collect();
        let channels = if kinds == [Kind::Opaque] { 3 } else { CHANNELS };
        let mut values = Array2::zeros((places.len(), channels));
        for (row, &place) in values.as_slice_mut().unwrap_or_default().chunks_exact_mut(channels).zip(&places) {
            row.iter_mut().zip(seen(all.colours[place])).for_each(|(out, value)| *out = value);
        }
        Self { counts: places.iter().map(|&place| all.counts[place]).collect(), places, values }
    }

    fn vectors(&self) -> Vectors<'_> {
        Vectors::new(self.values.view()).weighted(&self.counts)
    }

    fn codebook(&self, entries: &[Colour]) -> Array2<f64> {
        Array2::from_shape_fn((entries.len(), self.values.ncols()), |(row, channel)| seen(entries[row])[channel].into())
    }

    /// Up to `settings.size` entries, among them the `kept`.
    fn entries(&self, settings: &Settings, kept: &[Colour]) -> Result<Vec<Colour>> {
        let mut free = Vec::new();
        if !self.places.is_empty() {
            let trained = vq_core::train(&self.vectors(), &Settings { labels: false, ..*settings })?;
            free = trained.codebook.outer_iter().map(|row| unseen(&row.to_vec())).collect();
        }
        free.retain(|entry| !kept.contains(entry));
        // Each kept colour takes the place of its nearest entry, once there is no room beside it.
        for &colour in kept.iter().take((free.len() + kept.len()).saturating_sub(settings.size)) {
            let distance = |&at: &usize| squared_distance(seen(free[at]), seen(colour)).to_bits();
            (0..free.len()).min_by_key(distance).map(|nearest| free.swap_remove(nearest));
        }
        for _ in (0..STEPS_AROUND_KEPT).take_while(|_| !kept.is_empty() && !self.places.is_empty()) {
            let codebook = self.codebook(&[&free, kept].concat());
            let sums = vq_core::cell_sums(&self.vectors(), codebook.view())?;
            for (cell, entry) in free.iter_mut().enumerate().filter(|&(cell, _)| sums.weights[cell] > 0.0) {
                *entry = unseen(&(&codebook.row(cell) + &sums.offsets.row(cell) / sums.weights[cell]).to_vec());
            }
        }
        Ok([&free, kept].concat())
    }
}

/// The palette, with opaque entries last.
pub(super) fn palette(all: &Counts, settings: &Settings, keep: &[Colour]) -> Result<Vec<Colour>> {
    let groups = Kind::ALL.map(|kind| Group::of(all, &[kind]));
    let kept = Kind::ALL.map(|kind| {
        let mut own: Vec<Colour> = keep.iter().copied().filter(|&colour| Kind::of(colour) == kind).collect();
        own.sort_unstable();
        own.dedup();
        own
    });
    let least = [0, 1, 2].map(|kind| kept[kind].len().max(groups[kind].places.len().min(1)));
    let most = [0, 1, 2].map(|kind| kept[kind].len() + groups[kind].places.len());
    let needed: usize = least.iter().sum();
    if settings.size < needed {
        let cause = if keep.is_empty() {
            "clear, translucent and opaque pixels each need a colour"
        } else {
            "colours are to be kept"
        };
        return Err(Error::unsuitable(format!("{cause}, so this picture needs {needed} or more")));
    }
    let spare = settings.size - least[0];
    let for_translucent = match (most[1], most[2]) {
        (0, _) => 0,
        (some, others) if some + others <= spare || others == 0 => some.min(spare),
        (some, others) => {
            translucent_share(all, spare)?.max(spare.saturating_sub(others)).clamp(least[1], some.min(spare - least[2]))
        }
    };
    let mut palette = Vec::new();
    for ((group, kept), size) in groups.iter().zip(&kept).zip([least[0], for_translucent, spare - for_translucent]) {
        palette.extend(group.entries(&Settings { size, ..*settings }, kept)?);
    }
    // By alpha, and then roughly by brightness.
    palette.sort_unstable_by_key(|&[red, green, blue, alpha]| {
        (alpha, 2 * u16::from(red) + 5 * u16::from(green) + u16::from(blue), red, green)
    });
    palette.dedup();
    Ok(palette)
}

/// How many entries the translucent colours win when all visible colours compete.
fn translucent_share(all: &Counts, size: usize) -> Result<usize> {
    /// An entry this close to opaque mostly stands for opaque pixels.
    const NEARLY_OPAQUE: u8 = 250;
    let visible = Group::of(all, &[Kind::Translucent, Kind::Opaque]);
    let entries = visible.entries(&Settings { effort: Effort::Fast, ..Settings::new(size) }, &[])?;
    Ok(entries.iter().filter(|entry| entry[3] < NEARLY_OPAQUE).count())
}

/// Each colour's nearest entry of its own kind. A translucent colour takes any, if the palette has none such.
pub(super) fn nearest_entries(all: &Counts, palette: &[Colour]) -> Result<Vec<u8>> {
    let mut nearest = vec![0; all.colours.len()];
    for kind in Kind::ALL {
        let group = Group::of(all, &[kind]);
        let has_own = palette.iter().any(|&entry| Kind::of(entry) == kind);
        if group.places.is_empty() {
            continue;
        }
        if !has_own && kind != Kind::Translucent {
            let kind = if kind == Kind::Clear { "clear" } else { "opaque" };
            return Err(Error::unsuitable(format!("has {kind} pixels, but the palette has no {kind} colour")));
        }
        let places: Vec<usize> = (0..palette.len()).filter(|&at| !has_own || Kind::of(palette[at]) == kind).collect();
        let entries: Vec<Colour> = places.iter().map(|&at| palette[at]).collect();
        let labels = vq_core::nearest(&group.vectors(), group.codebook(&entries).view(), None)?;
        group.places.iter().zip(labels).for_each(|(&place, label)| nearest[place] = places[label as usize] as u8);
    }
    Ok(nearest)
}
