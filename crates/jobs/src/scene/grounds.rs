//! Which rasters are the bands of one ground, and which lie side by side.

use vqseg_io::Notice;
use vqseg_io::raster::Raster;

use super::names::name_after_files;
use crate::Context;

/// Groups the rasters that cover mostly the same ground, each group with its bands in one order. A scene then refuses
/// any that do not cover just the same.
pub(super) fn by_ground<'a>(rasters: Vec<Raster<'a>>, context: &Context) -> Vec<Vec<Raster<'a>>> {
    let mut grounds: Vec<Vec<Raster>> = Vec::new();
    for raster in rasters {
        let layout = &raster.description.layout;
        match grounds.iter_mut().find(|ground| !ground[0].description.layout.lies_beside(layout)) {
            Some(ground) => ground.push(raster),
            None => grounds.push(vec![raster]),
        }
    }
    grounds.iter_mut().for_each(|ground| name_after_files(ground));
    if let Some((first, others)) = grounds.split_first_mut() {
        others.iter_mut().for_each(|ground| put_in_order_of(first, ground, context));
    }
    grounds
}

/// Puts a ground's rasters in the order of the first ground's, if they have the same names for their bands.
fn put_in_order_of(first: &[Raster], ground: &mut [Raster], context: &Context) {
    let place = |raster: &Raster| first.iter().position(|wanted| names(wanted).eq(names(raster)));
    let places: Option<Vec<usize>> = ground.iter().map(place).collect();
    if places.is_some_and(|places| !places.is_sorted()) {
        ground.sort_by_cached_key(place);
        let order = first.iter().flat_map(names).collect::<Vec<_>>().join(", ");
        let text = format!("the files of its ground are put in the order of the first ground's bands, {order}");
        context.notice(Notice::new(text).at(&ground[0].path));
    }
}

fn names<'a>(raster: &'a Raster) -> impl Iterator<Item = &'a str> {
    raster.description.bands.iter().map(|band| band.name.as_str())
}
