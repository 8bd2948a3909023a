//! Which neighbouring pixels start in one region.

use crate::values::typed;
use crate::{Element, Initial, Picture};

/// Whether two adjacent pixels start together. `None` stands for never.
pub(crate) type Zones<'a> = Option<&'a (dyn Fn(u32, u32) -> bool + Sync)>;

/// Lends `work` the test for a picture. With `flat`, [`Initial::FlatZones`] means zones and not single pixels.
pub(crate) fn with_zones<T>(picture: &Picture, initial: Initial, flat: bool, work: impl FnOnce(Zones) -> T) -> T {
    let bands = picture.bands;
    let within = |tolerance: f64| -> Box<dyn Fn(u32, u32) -> bool + Sync + '_> {
        typed!(&picture.values, |values| Box::new(move |a, b| {
            let pixel = |index: u32| &values[index as usize * bands..][..bands];
            pixel(a).iter().zip(pixel(b)).all(|(a, b)| (a.wide() - b.wide()).abs() <= tolerance)
        }))
    };
    match (&picture.initial, initial) {
        (Some(labels), _) => work(Some(&|a, b| labels[a as usize] == labels[b as usize] && labels[a as usize] != 0)),
        (None, Initial::Tolerance(tolerance)) => work(Some(&within(tolerance))),
        (None, Initial::FlatZones) if flat => work(Some(&within(0.0))),
        (None, Initial::FlatZones | Initial::Pixels) => work(None),
    }
}
