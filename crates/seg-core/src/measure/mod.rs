//! Measuring what was cut: each region's statistics, surface and outline, and the score of a whole level.

mod attributes;
mod borders;
mod faces;
mod fields;
mod form;
mod score;
mod statistics;

pub use self::attributes::{Column, Placement, attributes, band_columns};
pub use self::borders::{BorderScan, Borders, MAX_SMOOTHING, Outline, Perimeter, Polygon, Ring, smooth};
pub use self::faces::Faces;
pub use self::fields::{SMALLEST_FIELD, fields};
pub use self::form::Stretch;
pub use self::score::{Score, scores};
pub use self::statistics::{BandStatistics, Statistics};
