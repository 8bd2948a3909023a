//! A level's regions as a table.

use std::f64::consts::PI;

use super::form::{Form, Stretch, area_of, length_of};
use crate::machine::tasks::fill_runs;
use crate::{BandStatistics, Borders, Faces, Shape, Statistics};

/// The regions in one task. Smaller tasks cost more to hand out, and larger ones share the work less evenly.
const TASK: usize = 1 << 12;

/// The square metres of a hectare.
const HECTARE: f64 = 10_000.0;

/// One attribute of every region, in order of label.
#[derive(Debug, Clone, PartialEq)]
pub struct Column {
    /// The attribute's name.
    pub name: String,
    /// Whether the values are counts or labels.
    pub is_integer: bool,
    /// Each region's value. NaN stands for no value.
    pub values: Vec<f64>,
}

/// Where a level lies.
#[derive(Clone, Copy, derive_more::Debug)]
pub enum Placement<'a> {
    /// In a plane, where the corner at (column, row) has x = t₀ + t₁·column + t₂·row and y = t₃ + t₄·column + t₅·row.
    Plane {
        /// The level's borders.
        borders: &'a Borders,
        /// The coefficients t₀ to t₅.
        transform: [f64; 6],
        /// The picture's size.
        shape: Shape,
        /// If the picture lies on the earth: what a pixel is in metres, at a column and row.
        #[debug(skip)]
        ground: Option<&'a (dyn Fn([f64; 2]) -> Stretch + Sync)>,
        /// Whether x and y are angles. A region's form is then measured on the ground.
        is_in_angles: bool,
    },
    /// In a volume.
    Volume {
        /// A voxel's depth, height and width.
        spacing: [f64; 3],
        /// The level's faces.
        faces: &'a Faces,
    },
}

/// The attributes of each region. `parents` is as from [`Level::parents`](crate::Level::parents).
pub fn attributes(statistics: &Statistics, placement: Placement, parents: Option<&[u32]>) -> Vec<Column> {
    let column = |name: &str, is_integer: bool, value: &(dyn Fn(u32) -> f64 + Sync)| Column {
        name: name.into(),
        is_integer,
        values: of_each_region(statistics, value),
    };
    let pixels = |label: u32| statistics.pixels(label) as f64;
    let centre = |label: u32| statistics.centroid(label).map(|index| index + 0.5);
    let mut columns = vec![
        column("id", true, &f64::from),
        column("parent", true, &|label| parents.map_or(f64::NAN, |parents| parents[label as usize].into())),
        column("pixels", true, &pixels),
    ];
    match placement {
        Placement::Plane { borders, transform: t, shape, ground, is_in_angles } => {
            let to_map = [[t[1], t[2]], [t[4], t[5]]];
            let measure = |label: u32| {
                let [_, row, column] = centre(label);
                let form = Form::of(borders, label, [column.round(), row.round()], shape);
                let perimeter = perimeter_of(borders, label, to_map);
                let (to_true, true_perimeter) = match ground.filter(|_| is_in_angles).map(|at| at([column, row])) {
                    Some(to_ground) => (to_ground, perimeter_of(borders, label, to_ground)),
                    None => (to_map, perimeter),
                };
                let compactness = 4.0 * PI * form.area * area_of(to_true) / true_perimeter.powi(2);
                Measured { form, perimeter, compactness, sides: form.sides(to_true) }
            };
            let all = of_each_region(statistics, &measure);
            let of = |label: u32| &all[label as usize - 1];
            columns.extend([
                column("area", false, &|label| of(label).form.area * area_of(to_map)),
                column("perimeter", false, &|label| of(label).perimeter),
                column("centroid_x", false, &|label| t[0] + t[1] * centre(label)[2] + t[2] * centre(label)[1]),
                column("centroid_y", false, &|label| t[3] + t[4] * centre(label)[2] + t[5] * centre(label)[1]),
                column("compactness", false, &|label| of(label).compactness),
                column("neighbours", true, &|label| borders.neighbours(label).len() as f64),
            ]);
            columns.extend(ground.map(|at| column("hectares", false, &|label| of(label).form.area_on(at) / HECTARE)));
            columns.extend([
                column("length", false, &|label| of(label).sides[0]),
                column("width", false, &|label| of(label).sides[1]),
                column("on_edge", true, &|label| of(label).form.is_on_edge.into()),
            ]);
        }
        Placement::Volume { spacing, .. } => {
            columns.push(column("volume", false, &|label| pixels(label) * spacing.iter().product::<f64>()));
            for (axis, name) in [(2, "centroid_x"), (1, "centroid_y"), (0, "centroid_z")] {
                columns.push(column(name, false, &|label| centre(label)[axis] * spacing[axis]));
            }
        }
    }
    for band in 0..statistics.bands() {
        columns.extend(band_columns(statistics, band, |figure| format!("{figure}_{}", band + 1)));
    }
    if let Placement::Volume { spacing, faces } = placement {
        let surface = |label: u32| faces.surface(label, spacing);
        let of_equal_ball = |label: u32| (36.0 * PI * (pixels(label) * spacing.iter().product::<f64>()).powi(2)).cbrt();
        columns.push(column("surface", false, &surface));
        columns.push(column("sphericity", false, &|label| of_equal_ball(label) / surface(label)));
        columns.push(column("on_edge", true, &|label| faces.is_on_edge(label).into()));
    }
    columns
}

/// What a flat region's outline tells.
#[derive(Clone, Default)]
struct Measured {
    form: Form,
    perimeter: f64,
    compactness: f64,
    /// The length and the width.
    sides: [f64; 2],
}

fn perimeter_of(borders: &Borders, label: u32, stretch: Stretch) -> f64 {
    let mut perimeter = 0.0;
    borders.for_each_side(label, |[a, b]| perimeter += length_of(stretch, [b[0] - a[0], b[1] - a[1]]));
    perimeter
}

/// One band's `mean`, `std`, `min` and `max`, under the names that `name` makes of those words. A region in which
/// nothing was measured has no values.
pub fn band_columns(statistics: &Statistics, band: usize, name: impl Fn(&str) -> String) -> [Column; 4] {
    let figures = ["mean", "std", "min", "max"];
    std::array::from_fn(|index| {
        let pick = |BandStatistics { mean, deviation, min, max }| [mean, deviation, min, max][index];
        let value =
            |label: u32| if statistics.pixels(label) > 0 { pick(statistics.band(label, band)) } else { f64::NAN };
        Column { name: name(figures[index]), is_integer: false, values: of_each_region(statistics, &value) }
    })
}

fn of_each_region<T: Clone + Default + Send>(statistics: &Statistics, value: &(dyn Fn(u32) -> T + Sync)) -> Vec<T> {
    let mut values = vec![T::default(); statistics.regions()];
    fill_runs(&mut values, TASK, &|first, run| {
        (first as u32 + 1..).zip(run).for_each(|(label, out)| *out = value(label));
    });
    values
}
