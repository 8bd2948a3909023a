//! The borders of a flat level: perimeters, neighbours and polygons. They are traced strip by strip, so the labels
//! need not all be in memory.

mod corners;
mod polygons;
mod scan;
mod shortcut;
mod smooth;
mod trace;

pub use self::polygons::{Outline, Polygon, Ring};
pub use self::scan::{BorderScan, Borders, Perimeter};
pub use self::smooth::{MAX_SMOOTHING, smooth};
