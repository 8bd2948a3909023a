//! A level's regions as a table.

use rayon::prelude::*;

use crate::{BandStatistics, Borders, Statistics};

/// So many regions are worth a task of their own.
const TASK: usize = 1 << 12;

/// One attribute of every region, in order of label.
#[derive(Debug, Clone, PartialEq)]
pub struct Column {
    /// Its name.
    pub name: String,
    /// Whether the values are counts or labels.
    pub is_integer: bool,
    /// NaN stands for no value.
    pub values: Vec<f64>,
}

/// Where a level lies.
#[derive(Debug, Clone, Copy)]
pub enum Placement<'a> {
    /// In a plane, where the corner at (column, row) has x = t₀ + t₁·column + t₂·row and y = t₃ + t₄·column + t₅·row.
    Plane {
        /// The level's borders.
        borders: &'a Borders,
        /// t₀ to t₅.
        transform: [f64; 6],
    },
    /// In a volume.
    Volume {
        /// A voxel's depth, height and width.
        spacing: [f64; 3],
    },
}

/// The attributes of each region. `parents` is as from [`Level::parents`](crate::Level::parents).
pub fn attributes(statistics: &Statistics, placement: Placement, parents: Option<&[u32]>) -> Vec<Column> {
    let column = |name: &str, is_integer: bool, value: &(dyn Fn(u32) -> f64 + Sync)| {
        let values = (1..statistics.regions() as u32 + 1).into_par_iter().with_min_len(TASK).map(value).collect();
        Column { name: name.into(), is_integer, values }
    };
    let pixels = |label: u32| statistics.pixels(label) as f64;
    let centre = |label: u32| statistics.centroid(label).map(|index| index + 0.5);
    let mut columns = vec![
        column("id", true, &f64::from),
        column("parent", true, &|label| parents.map_or(f64::NAN, |parents| parents[label as usize].into())),
        column("pixels", true, &pixels),
    ];
    match placement {
        Placement::Plane { borders, transform: t } => {
            let area = |label: u32| pixels(label) * (t[1] * t[5] - t[2] * t[4]).abs();
            let perimeter = column("perimeter", false, &|label| {
                let sides = borders.perimeter(label);
                sides.horizontal as f64 * t[1].hypot(t[4]) + sides.vertical as f64 * t[2].hypot(t[5])
            });
            let roundness =
                |label: u32| 4.0 * std::f64::consts::PI * area(label) / perimeter.values[label as usize - 1].powi(2);
            let compactness = column("compactness", false, &roundness);
            columns.extend([
                column("area", false, &area),
                perimeter,
                column("centroid_x", false, &|label| t[0] + t[1] * centre(label)[2] + t[2] * centre(label)[1]),
                column("centroid_y", false, &|label| t[3] + t[4] * centre(label)[2] + t[5] * centre(label)[1]),
                compactness,
                column("neighbours", true, &|label| borders.neighbours(label).len() as f64),
            ]);
        }
        Placement::Volume { spacing } => {
            columns.push(column("volume", false, &|label| pixels(label) * spacing.iter().product::<f64>()));
            for (axis, name) in [(2, "centroid_x"), (1, "centroid_y"), (0, "centroid_z")] {
                columns.push(column(name, false, &|label| centre(label)[axis] * spacing[axis]));
            }
        }
    }
    for band in 0..statistics.bands() {
        for (index, name) in ["mean", "std", "min", "max"].into_iter().enumerate() {
            let pick = |BandStatistics { mean, deviation, min, max }| [mean, deviation, min, max][index];
            columns.push(column(&format!("{name}_{}", band + 1), false, &|label| pick(statistics.band(label, band))));
        }
    }
    columns
}
