//! Step two of a job: from the options, the preset and the inputs to one complete plan. No later step decides anything.

mod earlier;
mod inference;
mod levels;
mod preset;
mod targets;

use seg_core::{Connectivity, CriterionKind, Initial, MAX_SMOOTHING, Settings};

pub(super) use self::earlier::reading_for;
pub(super) use self::levels::{Levels, cuts_for};
pub use self::preset::{Choice, PRESETS, Preset};
use self::targets::shown_bands;
pub(super) use self::targets::{Kind, Targets};
use super::open::Inputs;
use super::saved::Origin;
use super::{Condition, EdgeSource, Options};
use crate::{Context, Error, Result};

/// All that a job does once its inputs are open.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Plan {
    pub settings: Settings<'static>,
    pub method: Method,
    pub levels: Levels,
    /// In a job for fields, the cost at which they are cut when no level is given.
    pub cost_of_fields: Option<f64>,
    /// What regions must pass to be kept.
    pub conditions: Vec<Condition>,
    pub refine: bool,
    pub classes: Option<Classes>,
    /// Normalised differences of two bands, counting from 1, by name.
    pub indices: Vec<(String, [usize; 2])>,
    /// How far outlines may move, in pixels. With 0 they keep their stairs.
    pub smooth: f64,
    pub targets: Targets,
    /// The options that the preset filled in.
    pub chosen: Vec<Choice>,
}

/// Where the tree comes from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Method {
    Exact,
    /// Merging is in tiles of this side, or of the one that suits the picture.
    Tiled(Option<usize>),
    Saved,
}

/// How the regions' means are clustered.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Classes {
    pub count: usize,
    pub seed: u64,
}

/// What a plan is made from, beside the options.
#[derive(Clone, Copy)]
pub(super) struct Known<'a> {
    /// Without the inputs, planning only checks the options.
    pub inputs: Option<&'a Inputs<'a>>,
    /// How the tree was made, if it is a saved one.
    pub saved: Option<&'a Origin>,
    /// Whether other machines can merge tiles.
    pub has_workers: bool,
    pub context: &'a Context<'a>,
}

impl Plan {
    pub fn new(given: &Options, known: Known) -> Result<Self> {
        let (options, chosen) = with_preset(given, known)?;
        // Each field is listed, so that a new option does not compile until it has its place in the plan.
        #[rustfmt::skip]
        let Options {
            cuts, auto, mean_sizes, refine, tiled, tile_size, classes, seed, indices, smooth, conditions,
            criterion, shape, compactness, band_weights, lab, log, decibels, edges, affinities, blur, texture, position,
            connectivity, spacing, min_size, tolerance,
            outputs, means, class_map, save_tree, lonlat, style, rgb, command,
            reading, seeds, preset, tree: _,
            // These were used in opening.
            inputs: _, clip: _, exclude: _, mask: _, initial: _, boundaries: _, measures: _,
        } = options;
        let volume = known.inputs.map_or(reading.is_volume(), |inputs| inputs.layout.is_volume());
        let is_volume = volume || known.saved.is_some_and(|saved| saved.reading.is_volume());

        let base = known.saved.map_or_else(Settings::default, |saved| saved.settings.clone());
        let criterion = criterion.map(|name| name.parse()).transpose().map_err(Error::usage)?;
        let connectivity = connectivity.map(|count| Connectivity::from_count(count, is_volume));
        let mut settings = Settings {
            criterion: with_kind(base.criterion, criterion).with_shape(shape, compactness).map_err(Error::usage)?,
            band_weights: band_weights.unwrap_or(base.band_weights),
            lab: lab.unwrap_or(base.lab),
            log: log.unwrap_or(base.log),
            decibels: decibels.unwrap_or(base.decibels),
            texture: texture.unwrap_or(base.texture),
            position: position.unwrap_or(base.position),
            auto_edges: edges.as_ref().map_or(base.auto_edges, |edges| *edges == EdgeSource::Auto),
            affinities: affinities.unwrap_or(base.affinities),
            blur: blur.or(base.blur),
            connectivity: connectivity.transpose().map_err(Error::usage)?.unwrap_or(base.connectivity),
            initial: tolerance.map_or(base.initial, Initial::Tolerance),
            min_size: min_size.unwrap_or(base.min_size),
            spacing: spacing.or(base.spacing),
            observer: None,
        };
        let has_edge_layer = matches!(edges, Some(EdgeSource::Layer(_)));
        match known.saved {
            Some(saved) => settings = earlier::settings_of(saved, &settings)?,
            None => check_settings(&settings, has_edge_layer, is_volume).map_err(Error::usage)?,
        }
        if let Some(inputs) = known.inputs {
            inference::complete(&mut settings, given, inputs, known.saved, known.context)?;
        }
        settings.blur = Some(settings.blur());

        let rgb = known.inputs.map_or(Ok([0; 3]), |inputs| shown_bands(&rgb, inputs.bands.len()))?;
        let cost_of_fields = cost_of_fields(preset.as_deref(), &settings, known)?.filter(|_| !is_volume);
        let has_seeds = seeds.is_some() || known.saved.is_some_and(|saved| saved.fingerprints.has_seeds());
        let prefers_tiles = tile_size.is_some() || known.has_workers || gains_by_tiles(&settings, has_seeds, known);
        let levels = Levels::new(cuts, mean_sizes, auto, has_seeds, cost_of_fields)?;
        // A tree whose specks were merged away for a count no longer has the level of fields.
        let cost_of_fields = cost_of_fields.filter(|_| settings.min_size <= 1 || matches!(levels, Levels::Fields(_)));
        let plan = Self {
            method: match (tiled, tile_size) {
                (Some(false), Some(_)) => return Err(Error::option("tile_size", "applies only to merging in tiles")),
                _ if known.saved.is_some() => Method::Saved,
                _ if tiled.unwrap_or(prefers_tiles) => Method::Tiled(tile_size),
                _ => Method::Exact,
            },
            levels,
            cost_of_fields,
            conditions,
            refine: refine.or(known.saved.map(|saved| saved.refine)).unwrap_or(false),
            classes: classes.map(|count| Classes { count, seed }),
            smooth: smooth.unwrap_or(0.0),
            targets: Targets { outputs, means, class_map, save_tree, lonlat, style, rgb, command },
            settings,
            indices,
            chosen,
        };
        plan.check(is_volume, smooth.is_some())?;
        Ok(plan)
    }

    fn check(&self, volume: bool, is_smoothed: bool) -> Result<()> {
        if self.refine {
            self.settings.check_refining().map_err(Error::usage)?;
        }
        let mistakes = [
            (!(0.0..=MAX_SMOOTHING).contains(&self.smooth), "smooth", "must be from 0 to 100 pixels"),
            (is_smoothed && volume, "smooth", "applies only to flat pictures"),
            (self.classes.is_some_and(|classes| classes.count == 0), "classes", "must be at least 1"),
            (self.targets.class_map.is_some() && self.classes.is_none(), "class_map", "needs a number of classes"),
        ];
        match mistakes.into_iter().find(|&(is_made, ..)| is_made) {
            Some((_, name, problem)) => Err(Error::option(name, problem)),
            None => self.targets.check(volume),
        }
    }

    /// Whether tiles give other regions than the whole picture would.
    pub fn is_approximate(&self) -> bool {
        self.is_tiled() && !self.settings.criterion.follows_edges()
    }

    pub fn is_tiled(&self) -> bool {
        matches!(self.method, Method::Tiled(_))
    }
}

/// The options with what their preset fills in, and the list of that.
fn with_preset(given: &Options, known: Known) -> Result<(Options, Vec<Choice>)> {
    let mut options = given.clone();
    let Some(preset) = given.preset.as_deref().map(Preset::named).transpose()? else {
        return Ok((options, Vec::new()));
    };
    if known.saved.is_none() {
        let chosen = preset.fill(&mut options, known.inputs)?;
        return Ok((options, chosen));
    }
    // The rest of a preset depends on the picture and the count, and the saved tree has it already.
    let mut chosen = preset.fill(&mut options, None)?;
    chosen.retain(|(name, _)| *name == "refine");
    Ok((Options { criterion: options.criterion, refine: options.refine, ..given.clone() }, chosen))
}

/// The criterion that is asked for. If it is of the kind of `base`, it keeps the weights that `base` has.
fn with_kind(base: CriterionKind, asked: Option<CriterionKind>) -> CriterionKind {
    asked.filter(|asked| std::mem::discriminant(asked) != std::mem::discriminant(&base)).unwrap_or(base)
}

fn check_settings(settings: &Settings, has_edge_layer: bool, volume: bool) -> Result<(), seg_core::Error> {
    if settings.spacing.is_some() && !volume {
        return Err(seg_core::Error::Combination("a spacing", "a flat picture"));
    }
    if has_edge_layer && !settings.criterion.takes_edges() {
        return Err(seg_core::Error::Combination(
            "an edge map",
            "a criterion other than mumford-shah, edges or weakest-edge",
        ));
    }
    settings.check(volume)
}

/// Whether tiles give the exact result, and give it sooner or in far less memory.
fn gains_by_tiles(settings: &Settings, has_seeds: bool, known: Known) -> bool {
    /// The pixels from which a picture with seeds is merged in tiles. Seeds can take a second pass over the tiles, so a
    /// smaller picture is quicker whole, and a larger one would take gigabytes.
    const LARGE: usize = 1 << 25;
    let is_large = known.inputs.is_some_and(|inputs| inputs.shape().pixels() >= LARGE);
    settings.criterion.follows_edges() && (is_large || !has_seeds)
}

/// The cost at which fields are cut, if the job, or that of its saved tree, is for fields.
fn cost_of_fields(preset: Option<&str>, settings: &Settings, known: Known) -> Result<Option<f64>> {
    let finds_fields = preset.map(Preset::named).transpose()?.is_some_and(|preset| preset.finds_fields);
    match known.saved.and_then(|saved| saved.cost_of_fields) {
        None if finds_fields && settings.criterion == CriterionKind::WeakestEdge => {
            inference::cost_of_fields(known.inputs, settings).map(Some)
        }
        saved => Ok(saved),
    }
}
