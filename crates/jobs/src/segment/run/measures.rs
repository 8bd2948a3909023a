//! Attributes with names: of other rasters, of indices, of named bands, and each region's seed and feature.

use ndarray::ArrayView4;
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use seg_core::{Column, Picture, Statistics, band_columns};
use vqseg_io::raster::{Patch, Scaling, Source};
use vqseg_io::{Number, typed};

use crate::segment::Job;
use crate::segment::open::{Inputs, Rasters, picture_of};
use crate::{Error, Result};

/// The pixels whose index one task computes. With fewer, handing out tasks would take as long as the work.
const TASK: usize = 1 << 14;
/// The bytes of the longest name. PostgreSQL cuts a column's at 63 bytes.
const LONGEST_NAME: usize = 50;

/// One level's figures: for each measured raster, then for each index, then for any seeds, then for any features.
pub struct Measurements(Vec<Statistics>);

/// Checks that each measure and index has a name of its own that any format takes, and that its bands exist.
pub fn check_names(job: &Job) -> Result<()> {
    let of_measures = job.inputs.measured.iter().map(|measured| ("measure", &measured.name));
    let mut seen = FxHashSet::default();
    for (option, name) in of_measures.chain(job.plan.indices.iter().map(|(name, _)| ("index", name))) {
        if column_name(name).as_ref() != Some(name) {
            let rule = "needs a name of letters, digits and underscores that begins with a letter";
            return Err(Error::option(option, format!("{rule}, not '{name}'")));
        }
        if !seen.insert(name.to_lowercase()) {
            return Err(Error::option(option, format!("has the name '{name}' twice")));
        }
    }
    let bands = job.inputs.bands.len();
    if job.plan.indices.iter().flat_map(|(_, pair)| pair).any(|band| !(1..=bands).contains(band)) {
        return Err(Error::option("index", format!("needs two band numbers from 1 to {bands}")));
    }
    Ok(())
}

/// The number of bands that are measured beside the picture's own.
pub fn measured_bands(job: &Job) -> usize {
    job.inputs.sources.measures.iter().map(|source| source.bands()).sum::<usize>() + job.plan.indices.len()
}

pub(super) fn new_measurements(job: &Job, regions: usize) -> Measurements {
    let Rasters { measures, seeds, .. } = &job.inputs.sources;
    let single = std::iter::repeat_n(
        1,
        job.plan.indices.len() + usize::from(seeds.is_some()) + usize::from(job.inputs.features().is_some()),
    );
    let bands = measures.iter().map(|source| source.bands()).chain(single);
    Measurements(bands.map(|bands| Statistics::new(regions, bands)).collect())
}

/// Adds a strip, which begins at the plane and row `corner`, to each level's measurements.
pub(super) fn measure(
    job: &Job,
    strip: Rasters<Patch>,
    levels: &mut [(&mut Measurements, &[u32])],
    corner: [usize; 2],
) -> Result<()> {
    let mut add = |which: usize, picture: &Picture| {
        levels.iter_mut().try_for_each(|(all, labels)| all.0[which].add_valid(picture, labels, corner))
    };
    for (which, patch) in strip.measures.iter().enumerate() {
        add(which, &picture_of(patch)?)?;
    }
    let [planes, rows, columns] = strip.picture.size();
    for (which, (_, bands)) in (strip.measures.len()..).zip(&job.plan.indices) {
        let values =
            normalised_difference(&strip.picture, bands.map(|band| (band - 1, job.inputs.bands[band - 1].scaling)));
        add(which, &Picture::volume(ArrayView4::from_shape((planes, rows, columns, 1), &values)?)?)?;
    }
    let mut seeds = strip.seeds;
    seeds.iter_mut().for_each(|seeds| seeds.mark_nodata(0.0));
    for (which, labels) in (strip.measures.len() + job.plan.indices.len()..).zip(seeds.iter().chain(&strip.features)) {
        add(which, &picture_of(labels)?)?;
    }
    Ok(())
}

/// The columns that follow a level's own. A band whose name would clash with another goes without.
pub fn named_columns(job: &Job, own: &Statistics, measurements: &Measurements, room: usize) -> Vec<Column> {
    let Inputs { measured, bands, sources, .. } = &job.inputs;
    let mut all = measurements.0.iter();
    let mut columns = Vec::new();
    for (measured, statistics) in measured.iter().zip(&mut all) {
        for band in 0..statistics.bands() {
            let number = if statistics.bands() > 1 { format!("_{}", band + 1) } else { String::new() };
            let figures = band_columns(statistics, band, |figure| format!("{}_{figure}{number}", measured.name));
            columns.extend(in_physical_units(figures, measured.bands[band].scaling));
        }
    }
    for ((name, _), statistics) in job.plan.indices.iter().zip(&mut all) {
        columns.extend(band_columns(statistics, 0, |figure| format!("{name}_{figure}")));
    }
    if let Some(statistics) = sources.seeds.as_ref().and_then(|_| all.next()) {
        let [.., greatest] = band_columns(statistics, 0, |_| "seed".into());
        columns.push(Column { is_integer: true, ..greatest });
    }
    columns.extend(all.next().map(|features| within(own, features)));

    let names: Vec<Option<String>> = bands.iter().map(|band| column_name(&band.name)).collect();
    let asked = measured.iter().map(|measured| &measured.name).chain(job.plan.indices.iter().map(|(name, _)| name));
    let taken: Vec<String> = names.iter().flatten().chain(asked).map(|name| name.to_lowercase()).collect();
    let is_unique = |name: &String| taken.iter().filter(|other| **other == name.to_lowercase()).count() == 1;
    if columns.len() + 4 * names.len() <= room {
        for (band, name) in
            names.iter().enumerate().filter_map(|(band, name)| Some((band, name.clone().filter(is_unique)?)))
        {
            columns.extend(band_columns(own, band, |figure| format!("{name}_{figure}")));
        }
    }
    columns
}

/// The feature that holds all of each region, if one does.
fn within(own: &Statistics, features: &Statistics) -> Column {
    let feature = |label: u32| {
        let numbers = features.band(label, 0);
        if features.pixels(label) == own.pixels(label) && numbers.min == numbers.max { numbers.min } else { f64::NAN }
    };
    Column { name: "within".into(), is_integer: true, values: (1..=own.regions() as u32).map(feature).collect() }
}

/// A name that any format, query and spreadsheet takes as plain text: a letter, then letters, digits and underscores.
fn column_name(text: &str) -> Option<String> {
    let name: String = text.trim().chars().map(|letter| if letter.is_alphanumeric() { letter } else { '_' }).collect();
    let name = name.trim_matches('_');
    let name = if name.starts_with(char::is_alphabetic) { name.into() } else { format!("band_{name}") };
    (name != "band_" && name.len() <= LONGEST_NAME).then_some(name)
}

/// (A − B) / (A + B) of the physical values. It is missing where A + B is 0.
fn normalised_difference(patch: &Patch, bands: [(usize, Scaling); 2]) -> Vec<f32> {
    /// The share of its terms below which a sum is rounding noise. Values and scales have often passed through f32.
    const LEAST_SUM: f64 = 2.0 * f32::EPSILON as f64;
    let scalings = bands.map(|(_, scaling)| scaling);
    // Scaling and shifting round each value, so two that cancel can leave this much.
    let noise = |stored: [f64; 2]| {
        let size = |which: usize| (stored[which] * scalings[which].scale).abs() + scalings[which].offset.abs();
        LEAST_SUM * (size(0) + size(1))
    };
    let index_of = |stored: [f64; 2]| {
        let [a, b] = [0, 1].map(|which| stored[which] * scalings[which].scale + scalings[which].offset);
        if (a + b).abs() > noise(stored) { ((a - b) / (a + b)) as f32 } else { f32::NAN }
    };
    let patch = patch.window(&patch.size().map(|size| 0..size)).in_order();
    let mut index = vec![0.0; patch.size().iter().product()];
    index.par_chunks_mut(TASK).enumerate().for_each(|(task, index)| {
        typed!(&patch.values, |values| {
            let values =
                &values.as_slice().expect("the patch was put in standard order")[task * TASK * patch.bands()..];
            for (out, pixel) in index.iter_mut().zip(values.chunks_exact(patch.bands())) {
                *out = index_of(bands.map(|(band, _)| pixel[band].wide()));
            }
        })
    });
    index
}

fn in_physical_units(
    [mut mean, mut deviation, mut min, mut max]: [Column; 4],
    Scaling { scale, offset }: Scaling,
) -> [Column; 4] {
    for column in [&mut mean, &mut min, &mut max] {
        column.values.iter_mut().for_each(|value| *value = *value * scale + offset);
    }
    deviation.values.iter_mut().for_each(|value| *value *= scale.abs());
    if scale < 0.0 {
        std::mem::swap(&mut min.values, &mut max.values);
    }
    [mean, deviation, min, max]
}
