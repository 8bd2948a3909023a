//! What a user should know of a result.

use seg_core::{Cut, Statistics, Tree};
use vqseg_io::geo::{Crs, Georeference};
use vqseg_io::text::counted;
use vqseg_io::{Notice, Remedy};

/// A size that no measurement has, so that any value beyond it is a fill.
const HUGE: f64 = 1e30;
/// What else programs commonly write for missing pixels.
const USUAL_FILLS: [f64; 4] = [-9999.0, -32767.0, -32768.0, -99999.0];

/// A notice for each count that the tree has no level of, and for each cost that stops nothing.
pub fn unmet_cuts(tree: &Tree, cuts: &[Cut]) -> Vec<Notice> {
    let unmet = |&cut: &Cut| {
        let asked = match cut {
            Cut::Count(asked) => asked,
            Cut::MaxCost(limit) => return unreached_cost(tree, limit),
            _ => return None,
        };
        let made = tree.count_at(cut);
        let reason = match made {
            _ if made == asked => return None,
            _ if made > asked => "nodata, boundaries or seeds divide the picture into that many pieces",
            _ if tree.parts().forced > 0 => "no more remain once those under the minimum size are merged",
            _ => "the initial partition has no more",
        };
        Some(Notice::new(format!("made {}, not {asked}: {reason}", counted(made, "region"))))
    };
    cuts.iter().filter_map(unmet).collect()
}

/// A notice for a limit that no merge reaches, which is usually on another scale than the picture. The largest number
/// is how one asks for no limit.
fn unreached_cost(tree: &Tree, limit: f64) -> Option<Notice> {
    let dearest = tree.costs().iter().copied().reduce(f64::max)?;
    let text = || format!("all is one region, since the dearest merge costs {dearest:.4e}, and the limit is {limit:e}");
    (limit < f64::MAX && tree.count_at(Cut::MaxCost(limit)) == 1).then(|| Notice::new(text()))
}

pub(super) fn undeclared_fill(level: &Statistics) -> Option<Notice> {
    let bands = (1..=level.regions() as u32).flat_map(|label| level.bands_of(label));
    let mut extremes = bands.flat_map(|band| [(band.min, band.min == band.max), (band.max, false)]);
    let (fill, _) =
        extremes.find(|&(value, is_flat)| value.abs() >= HUGE || (is_flat && USUAL_FILLS.contains(&value)))?;
    let text = "some pixels hold a value that usually marks missing data, and were merged like any other";
    Some(Notice::new(text).with(Remedy::Nodata(fill.to_bits())))
}

pub(super) fn lost_georeferencing(georeference: &Georeference, has_polygons: bool) -> Option<Notice> {
    match georeference.crs() {
        _ if georeference.has_only_control_points() => Some(Notice::new(
            "the input has only control points, so coordinates are in pixels; warp it with gdalwarp first",
        )),
        Crs::Unknown(reason) if has_polygons => Some(Notice::new(format!(
            "the input's CRS cannot be kept, because {reason}; the polygons have its coordinates, so assign it to them \
             in your GIS"
        ))),
        _ => None,
    }
}
