//! Which of a ground's values are its bands: the decisions on alpha, palettes and an array's axes.

use vqseg_io::raster::{Part, Raster, Scene};
use vqseg_io::{Notice, Remedy};

use super::Reading;
use crate::{Context, Error, Result};

/// What was decided of each raster that left something to decide.
#[derive(Default)]
pub(super) struct Decided {
    pub alpha: Vec<bool>,
    pub colors: Vec<bool>,
}

/// The rasters of one ground as a scene.
pub(super) fn scene_of<'a>(
    rasters: Vec<Raster<'a>>,
    reading: &Reading,
    decided: &mut Decided,
    context: &Context,
) -> Result<Scene<'a>> {
    let mut parts = Vec::new();
    let mut all_but_alpha = Vec::new();
    let mut bands_before = 0;
    for mut raster in rasters {
        raster.turn_upright()?;
        let has_bands = raster.description.bands.len() > 1;
        if let Some(shape) = raster.bare_shape().filter(|_| has_bands && reading.bands.is_none()) {
            check_band_axis(shape).map_err(|error| error.at(&raster.path))?;
        }
        if let Some(band) = raster.description.alpha {
            let is_mask = alpha_is_mask(&raster, band, bands_before + band + 1, reading, context)?;
            raster.description.alpha = is_mask.then_some(band);
            decided.alpha.push(is_mask);
        }
        let mut part = Part::new(raster);
        part.nodata = reading.nodata;
        if part.raster.description.has_palette() {
            part.in_colour = gives_colours(&part.raster, reading, context);
            decided.colors.push(part.in_colour);
        }
        let own = (0..part.offered()).filter(|&band| Some(band) != part.alpha());
        all_but_alpha.extend(own.map(|band| bands_before + band + 1));
        bands_before += part.offered();
        parts.push(part);
    }
    Ok(Scene::new(parts, reading.bands.as_deref().unwrap_or(&all_but_alpha))?)
}

/// Whether the raster's `band`, which is tagged as alpha, is a mask. GDAL tags any fourth 8-bit band so. Messages call
/// the band by its `number` in the scene.
fn alpha_is_mask(raster: &Raster, band: usize, number: usize, reading: &Reading, context: &Context) -> Result<bool> {
    if let Some(given) = reading.alpha {
        return Ok(given);
    }
    let is_on_map = raster.description.layout.georeference.is_placed();
    if (raster.is_photo() && !is_on_map) || !looks_like_data(raster, band)? {
        return Ok(true);
    }
    let notice = if is_on_map {
        let text = format!("band {number} is tagged as alpha, but holds measurements and is no mask");
        Notice::new(text).with(Remedy::turn_on("alpha", "if it is one"))
    } else {
        let text = format!("band {number} is tagged as alpha, so it is only a mask");
        Notice::new(text).with(Remedy::set("alpha", "no", "to use its values"))
    };
    // Whoever lists the bands has said already whether this one is used.
    if reading.bands.is_none() {
        context.notice(notice.at(&raster.path));
    }
    Ok(!is_on_map)
}

/// Whether a band is mostly neither clear nor opaque, in the first of a few strips where it is not all clear.
fn looks_like_data(raster: &Raster, band: usize) -> Result<bool> {
    /// The rows of a strip. More would be surer, and take longer to decode.
    const ROWS: usize = 16;
    /// Where the strips begin, in eighths of the height. The middle comes first, since a mask is clear at the rim.
    const PLACES: [usize; 5] = [4, 2, 6, 0, 7];
    let [planes, rows, columns] = raster.readable();
    let plane = planes.len() / 2;
    for first in PLACES.map(|eighths| rows.start + rows.len() * eighths / 8) {
        let patch = raster.read(&[plane..plane + 1, first..rows.end.min(first + ROWS), columns.clone()])?;
        let alphas = patch.values.part(3, band..band + 1).to_f64();
        let opaque = alphas.fold(0.0, |most, &value| value.max(most));
        if opaque > 0.0 {
            let shown = alphas.iter().filter(|&&value| value > 0.0);
            let translucent = shown.clone().filter(|&&value| value < opaque);
            return Ok(2 * translucent.count() > shown.count());
        }
    }
    Ok(false)
}

/// Whether a raster with a palette gives its colours. A photo's palette only saves room, and a map's shows classes.
fn gives_colours(raster: &Raster, reading: &Reading, context: &Context) -> bool {
    if reading.colors.is_none() && !raster.is_photo() {
        let notice = Notice::new("its values are the indices of its palette");
        context.notice(notice.with(Remedy::turn_on("colors", "for its colours")).at(&raster.path));
    }
    reading.colors.unwrap_or(raster.is_photo())
}

/// Refuses an array with its bands last if they rather seem to come first, as rasterio and PyTorch order them.
pub fn check_band_axis(shape: &[usize]) -> Result<()> {
    /// The most bands that raise no doubt. With more, a first side far shorter than the last axis is suspect.
    const USUAL_BANDS: usize = 16;
    match *shape {
        [first, .., rows, bands] if bands > USUAL_BANDS && 4 * first <= rows.min(bands) => Err(Error::doubtful(
            format!("has shape {shape:?}, but bands must be the last axis"),
            Remedy::BandAxis(bands),
        )),
        _ => Ok(()),
    }
}
