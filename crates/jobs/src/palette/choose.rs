//! Choosing the palette, and each colour's entry in it.

use ndarray::Array2;
use vq_core::{Effort, Settings, Vectors};

use super::colour::{CHANNELS, Colour, Kind, seen, squared_distance, unseen};
use super::histogram::Counts;
use crate::{Error, Result};

/// How many steps of GLA let the free entries adjust to the kept colours. More lower the error a little, and take
/// longer.
const STEPS_AROUND_KEPT: usize = 8;

/// Some of a picture's colours, as they are seen.
struct Group {
    /// Each colour's place among all the picture's colours.
    places: Vec<usize>,
    values: Array2<f32>,
    counts: Vec<f64>,
}

impl Group {
    /// Gathers the colours of the given kinds. Opaque colours alone need no channel of transparency.
    fn of(all: &Counts, kinds: &[Kind]) -> Self {
        let places: Vec<usize> =
            (0..all.colours.len()).filter(|&place| kinds.contains(&Kind::of(all.colours[place]))).collect();
        let channels = if kinds == [Kind::Opaque] { 3 } else { CHANNELS };
        let mut values = Array2::zeros((places.len(), channels));
        let rows = values.as_slice_mut().expect("a new array is contiguous");
        for (row, &place) in rows.chunks_exact_mut(channels).zip(&places) {
            row.iter_mut().zip(seen(all.colours[place])).for_each(|(out, value)| *out = value);
        }
        Self { counts: places.iter().map(|&place| all.counts[place]).collect(), places, values }
    }

    fn vectors(&self) -> Vectors<'_> {
        Vectors::new(self.values.view()).weighted(&self.counts)
    }

    /// Palette entries as a codebook for the group's vectors.
    fn codebook(&self, entries: &[Colour]) -> Array2<f64> {
        Array2::from_shape_fn((entries.len(), self.values.ncols()), |(row, channel)| seen(entries[row])[channel].into())
    }

    /// Chooses up to `settings.size` entries for the group, among them all the `kept` colours.
    fn entries(&self, settings: &Settings, kept: &[Colour]) -> Result<Vec<Colour>> {
        let mut free = Vec::new();
        if !self.places.is_empty() {
            let trained = vq_core::train(&self.vectors(), &Settings { labels: false, ..*settings })?;
            free = trained.codebook.outer_iter().map(|row| unseen(&row.to_vec())).collect();
        }
        free.retain(|entry| !kept.contains(entry));
        // Where there is no room for a kept colour, it takes the place of its nearest free entry.
        let excess = (free.len() + kept.len()).saturating_sub(settings.size);
        for &colour in kept.iter().take(excess) {
            let distance = |&at: &usize| squared_distance(seen(free[at]), seen(colour)).to_bits();
            if let Some(nearest) = (0..free.len()).min_by_key(distance) {
                free.swap_remove(nearest);
            }
        }
        let steps = if kept.is_empty() || self.places.is_empty() { 0 } else { STEPS_AROUND_KEPT };
        for _ in 0..steps {
            let codebook = self.codebook(&[&free, kept].concat());
            let sums = vq_core::cell_sums(&self.vectors(), codebook.view())?;
            for (cell, entry) in free.iter_mut().enumerate().filter(|&(cell, _)| sums.weights[cell] > 0.0) {
                let centroid = &codebook.row(cell) + &sums.offsets.row(cell) / sums.weights[cell];
                *entry = unseen(&centroid.to_vec());
            }
        }
        Ok([&free, kept].concat())
    }
}

/// How many entries one kind of colour needs, and how many it could use.
struct Demand {
    least: usize,
    most: usize,
}

impl Demand {
    fn of(group: &Group, kept: &[Colour]) -> Self {
        let for_pixels = if group.places.is_empty() { 0 } else { 1 };
        Self { least: kept.len().max(for_pixels), most: kept.len() + group.places.len() }
    }
}

/// Chooses the palette, with opaque entries last.
pub(super) fn palette(all: &Counts, settings: &Settings, keep: &[Colour]) -> Result<Vec<Colour>> {
    let groups = Kind::ALL.map(|kind| Group::of(all, &[kind]));
    let kept = Kind::ALL.map(|kind| {
        let mut own: Vec<Colour> = keep.iter().copied().filter(|&colour| Kind::of(colour) == kind).collect();
        own.sort_unstable();
        own.dedup();
        own
    });
    let [clear, translucent, opaque] = std::array::from_fn(|kind| Demand::of(&groups[kind], &kept[kind]));
    let needed = clear.least + translucent.least + opaque.least;
    if settings.size < needed {
        let cause = if keep.is_empty() {
            "clear, translucent and opaque pixels each need a colour"
        } else {
            "colours are to be kept"
        };
        return Err(Error::unsuitable(format!("{cause}, so this picture needs {needed} or more")));
    }
    let spare = settings.size - clear.least;
    let for_translucent = if translucent.most == 0 || opaque.most == 0 || translucent.most + opaque.most <= spare {
        // The two kinds do not compete for entries.
        translucent.most.min(spare)
    } else {
        let won = translucent_share(all, spare)?;
        let unused_by_opaque = spare.saturating_sub(opaque.most);
        let most = translucent.most.min(spare - opaque.least);
        won.max(unused_by_opaque).clamp(translucent.least, most)
    };
    let sizes = [clear.least, for_translucent, spare - for_translucent];
    let mut palette = Vec::new();
    for ((group, kept), size) in groups.iter().zip(&kept).zip(sizes) {
        palette.extend(group.entries(&Settings { size, ..*settings }, kept)?);
    }
    // Entries are sorted by alpha, and then roughly by brightness.
    palette.sort_unstable_by_key(|&[red, green, blue, alpha]| {
        (alpha, 2 * u16::from(red) + 5 * u16::from(green) + u16::from(blue), red, green)
    });
    palette.dedup();
    Ok(palette)
}

/// How many entries the translucent colours win when all visible colours compete.
fn translucent_share(all: &Counts, size: usize) -> Result<usize> {
    /// The alpha from which an entry counts as opaque, since it then stands mostly for opaque pixels.
    const NEARLY_OPAQUE: u8 = 250;
    let visible = Group::of(all, &[Kind::Translucent, Kind::Opaque]);
    let entries = visible.entries(&Settings { effort: Effort::Fast, ..Settings::new(size) }, &[])?;
    Ok(entries.iter().filter(|entry| entry[3] < NEARLY_OPAQUE).count())
}

/// Finds each colour's nearest entry of its own kind. A translucent colour takes any entry, if the palette has no
/// translucent one.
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
