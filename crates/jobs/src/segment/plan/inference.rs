//! What is inferred from a picture's values. Each inference is made here once, is announced, and has an option.

use seg_core::Settings;
use vqseg_io::raster::Calibration;
use vqseg_io::{Notice, NumberType, Remedy};

use crate::segment::Options;
use crate::segment::open::Inputs;
use crate::segment::saved::Origin;
use crate::{Context, Result};

/// The share of an edge map that must be high for it to be affinities. Borders never cover as much.
const HIGH_SHARE: f64 = 0.6;

/// Infers the settings that neither the options nor a saved tree have decided.
pub(super) fn complete(
    settings: &mut Settings,
    given: &Options,
    inputs: &Inputs,
    saved: Option<&Origin>,
    context: &Context,
) -> Result<()> {
    if settings.log && given.decibels.is_none() && saved.is_none_or(|saved| saved.has_unknown_unit) {
        settings.decibels = are_decibels(inputs, context)?;
    }
    if saved.is_some() {
        return Ok(());
    }
    let has_edge_map = inputs.sources.edges.is_some() || (settings.criterion.follows_edges() && !settings.auto_edges);
    if has_edge_map && given.affinities.is_none() {
        settings.affinities = are_affinities(inputs, context)?;
    }
    if given.spacing.is_none() {
        settings.spacing = own_spacing(inputs, context);
    }
    Ok(())
}

/// Whether the picture could be red, green and blue. The summary's line for the preset announces it.
pub(super) fn is_colour_photo(inputs: &Inputs) -> Result<bool> {
    let picture = &*inputs.sources.picture;
    Ok(match picture.number_type() {
        _ if picture.bands() != 3 => false,
        NumberType::U8 | NumberType::U16 => true,
        _ => inputs.probe(picture)?.iter().all(|value| (0.0..=1.0).contains(value)),
    })
}

/// Whether radar values are decibels, by their unit or else by their sign.
fn are_decibels(inputs: &Inputs, context: &Context) -> Result<bool> {
    let is_in_decibels = |unit: &Option<String>| unit.as_deref().is_some_and(|unit| unit.eq_ignore_ascii_case("dB"));
    // Stored values with a scale, such as hundredths of a decibel, are logarithms all the same.
    if inputs.bands.iter().all(|band| is_in_decibels(&band.unit)) {
        return Ok(true);
    }
    let values = inputs.probe(&*inputs.sources.picture)?;
    let [negative, positive] = [-1.0, 1.0].map(|sign| values.iter().filter(|&&value| sign * value > 0.0).count());
    context.notice(if negative > positive {
        let text = "most values are negative, so they are taken as decibels";
        Notice::new(text).with(Remedy::set("decibels", "no", "if they are intensities"))
    } else {
        let text = "most values are positive, so they are taken as intensities or amplitudes";
        Notice::new(text).with(Remedy::turn_on("decibels", "if they are decibels"))
    });
    Ok(negative > positive)
}

/// Whether the edge map is high within objects. Networks give such maps as often as those that are high on borders.
fn are_affinities(inputs: &Inputs, context: &Context) -> Result<bool> {
    let map = inputs.sources.edges.as_ref().unwrap_or(&inputs.sources.picture);
    let axes = if inputs.shape().depth > 1 { 3 } else { 2 };
    if map.bands() != axes {
        return Ok(false);
    }
    let values = inputs.probe(&**map)?;
    let top = map.number_type().white() as f32;
    let high = values.iter().filter(|&&value| (top / 2.0..=top).contains(&value)).count();
    let is_mostly_high = high as f64 > HIGH_SHARE * values.len() as f64;
    if is_mostly_high {
        let text = "the edge map is mostly high, so it is taken as affinities, which are low on borders";
        context.notice(Notice::new(text).with(Remedy::set("affinities", "no", "if it is high on borders")));
    }
    Ok(is_mostly_high)
}

/// A voxel's depth, height and width, if the picture is a volume that gives them.
fn own_spacing(inputs: &Inputs, context: &Context) -> Option<[f64; 3]> {
    let Calibration { size, unit } = inputs.layout.calibration.as_ref().filter(|_| inputs.layout.is_volume())?;
    context.notice(Notice::new(format!("the file gives its voxels' depth, height and width as {size:?} {unit}")));
    Some(*size)
}

/// The cost up to which fields merge. The summary announces it.
pub(super) fn cost_of_fields(inputs: Option<&Inputs>, settings: &Settings) -> Result<f64> {
    /// The cost on the map that is computed. A lower one divides large fields, and a higher one joins small ones.
    const ON_COMPUTED_MAP: f64 = 0.4;
    /// The cost on a map that is given, as a share of its range: for a network's, even odds.
    const ON_GIVEN_MAP: f64 = 0.5;
    let Some(inputs) = inputs.filter(|_| !settings.auto_edges) else { return Ok(ON_COMPUTED_MAP) };
    let map = inputs.sources.edges.as_ref().unwrap_or(&inputs.sources.picture);
    // Samples may miss every line, so the range is at least that of a probability.
    let strongest = inputs.probe(&**map)?.into_iter().fold(1.0, f32::max);
    Ok(ON_GIVEN_MAP * f64::from(strongest))
}
