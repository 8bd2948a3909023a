//! Which neighbouring pixels start in one region.

use crate::machine::forest::{join, lone_nodes};
use crate::picture::grid::Grid;
use crate::picture::values::typed;
use crate::{Element, Initial, Level, Picture};

/// A test of whether two adjacent pixels start in one region. With `None`, every pixel starts alone.
pub(crate) type Zones<'a> = Option<&'a (dyn Fn(u32, u32) -> bool + Sync)>;

/// Calls `work` with the test of which pixels start together: by `level` if it is given, and otherwise by the picture
/// and `initial`. With `flat`, [`Initial::FlatZones`] means zones and not single pixels.
pub(crate) fn with_zones<T>(
    picture: &Picture,
    level: Option<&Level>,
    initial: Initial,
    flat: bool,
    work: impl FnOnce(Zones) -> T,
) -> T {
    // A zone might reach round the end of a line, so the pixels beside one start alone.
    let work = |zones: Zones| match zones.filter(|_| picture.lines.is_some()) {
        Some(together) => {
            let is_free = |pixel: u32| !picture.is_beside_line(pixel as usize);
            work(Some(&|a, b| is_free(a) && is_free(b) && together(a, b)))
        }
        None => work(zones),
    };
    let bands = picture.bands;
    let within = |tolerance: f64| -> Box<dyn Fn(u32, u32) -> bool + Sync + '_> {
        typed!(&picture.values, |values| Box::new(move |a, b| {
            let pixel = |index: u32| &values[index as usize * bands..][..bands];
            pixel(a).iter().zip(pixel(b)).all(|(a, b)| (a.wide() - b.wide()).abs() <= tolerance)
        }))
    };
    match (level.map(Level::labels).or(picture.initial.as_deref()), initial) {
        (Some(labels), _) => work(Some(&|a, b| labels[a as usize] == labels[b as usize] && labels[a as usize] != 0)),
        (None, Initial::Tolerance(tolerance)) => work(Some(&within(tolerance))),
        (None, Initial::FlatZones) if flat => work(Some(&within(0.0))),
        (None, Initial::FlatZones | Initial::Pixels) => work(None),
    }
}

/// The connected sets of pixels that start together.
pub(crate) fn level_of_zones(picture: &Picture, grid: &Grid, zones: Zones) -> Level {
    let mut forest = lone_nodes(picture.shape.pixels());
    if let Some(together) = zones {
        grid.for_each_pair(|step, pixels| {
            for (a, b) in pixels.map(|pixel| (pixel, step.from(pixel))) {
                if forest[a] != forest[b] && grid.may_start_together(a, b) && together(a as u32, b as u32) {
                    join(&mut forest, a as u32, b as u32);
                }
            }
        });
    }
    Level::of_forest(picture, forest)
}
