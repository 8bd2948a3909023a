//! Small windows that stand for a whole picture. Their places depend only on its shape.

use crate::{Error, Picture, Settings, Shape, Window};

/// Samples hold about this share of the pixels. Fewer would misjudge a varied picture, and more would show in the time.
const SAMPLED_SHARE: f64 = 0.03;
/// The side of a sample in a plane, in pixels. A smaller one would not hold several of the regions that tiles leave
/// side by side, and a larger one would leave room for fewer samples.
const PLANE_SAMPLE_SIDE: usize = 48;
/// The side of a sample in a volume, in voxels. It trades the regions in each sample against the number of samples.
const VOLUME_SAMPLE_SIDE: usize = 16;
/// The fewest samples along an axis. Fewer would misjudge a varied picture, and more would slow a small one.
const FEWEST_SAMPLES_ALONG: usize = 3;
/// The most rows, or planes, of samples. Each row of samples costs the reading of a row of the file's blocks.
const MOST_SAMPLES_DOWN: usize = 6;

/// Sets of windows, each denser than the last.
pub(crate) fn samples(shape: Shape) -> impl Iterator<Item = Vec<Window>> {
    let side = if shape.depth > 1 { VOLUME_SAMPLE_SIDE } else { PLANE_SAMPLE_SIDE };
    let sizes = shape.sizes();
    let cells = sizes.map(|size| size.div_ceil(side));
    let wanted = SAMPLED_SHARE * cells.iter().product::<usize>() as f64;
    let down =
        (wanted.powf((shape.axes().len() as f64).recip()) as usize).clamp(FEWEST_SAMPLES_ALONG, MOST_SAMPLES_DOWN);
    // Within a row, more samples cost no more reading.
    let rows_of_samples = down.min(cells[0]) * down.min(cells[1]);
    let across = (wanted as usize / rows_of_samples).clamp(FEWEST_SAMPLES_ALONG, 8 * down);
    let first = [down, down, across];
    let denser =
        move |counts: &[usize; 3]| (0..3).any(|axis| counts[axis] < cells[axis]).then(|| counts.map(|count| 4 * count));
    std::iter::successors(Some(first), denser).map(move |counts| {
        let counts = Shape::from([0, 1, 2].map(|axis| counts[axis].min(cells[axis])));
        // Each sample lies in the middle of its equal share of the axis.
        let span = |axis: usize, index: usize| {
            let start = (2 * index + 1) * cells[axis] / (2 * counts.sizes()[axis]) * side;
            start..sizes[axis].min(start + side)
        };
        (0..counts.pixels()).map(|sample| [0, 1, 2].map(|axis| span(axis, counts.position(sample)[axis]))).collect()
    })
}

/// The first set of samples that has enough valid pixels, or else the densest. `read` gives the pictures of some windows.
pub(crate) fn first_enough<E: From<Error>>(
    shape: Shape,
    settings: &Settings,
    read: impl Fn(Vec<Window>) -> Result<Vec<Picture<'static>>, E>,
) -> Result<Vec<Picture<'static>>, E> {
    /// The valid pixels from which the scales of an edge map are taken. Fewer might all lie in one field, and more would
    /// have a picture with much nodata read more often.
    const FOR_AN_EDGE_MAP: usize = 10_000;
    let enough = if settings.criterion.follows_edges() && settings.auto_edges { FOR_AN_EDGE_MAP } else { 1 };
    let mut found = Vec::new();
    for windows in samples(shape) {
        found = read(windows)?;
        if found.iter().map(Picture::valid_pixels).sum::<usize>() >= enough {
            break;
        }
    }
    if found.iter().all(Picture::is_blank) { Err(Error::NoPixels.into()) } else { Ok(found) }
}

/// The samples that have a valid pixel.
pub(crate) fn with_pixels<'a, 'b>(samples: &'a [Picture<'b>]) -> Vec<&'a Picture<'b>> {
    samples.iter().filter(|sample| !sample.is_blank()).collect()
}
