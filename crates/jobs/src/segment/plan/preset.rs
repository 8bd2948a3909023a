//! The recommended settings for each kind of job.

use seg_core::{BandWeights, CriterionKind, Cut, SMALLEST_FIELD};
use vqseg_io::text::short;

use super::inference::is_colour_photo;
use super::levels::cuts_for;
use crate::segment::open::Inputs;
use crate::segment::{EdgeSource, Options};
use crate::{Error, Result};

/// Settings that fill in what the options leave open. 0 and `false` leave the default.
#[derive(Debug, Clone, Copy, PartialEq)]
#[allow(missing_docs, reason = "the fields are named as the options are")]
#[non_exhaustive]
pub struct Preset {
    pub name: &'static str,
    /// What the preset is for.
    pub purpose: &'static str,
    pub criterion: &'static str,
    /// For a colour photo, CIELAB with this weight for each of a and b.
    pub chroma: f64,
    pub log: bool,
    pub blur: f64,
    pub auto_edges: bool,
    pub texture: f64,
    /// The weight of position, times the side of a region of the mean size.
    pub regularity: f64,
    pub min_size: usize,
    pub refine: bool,
    pub tiled: bool,
    /// Whether the preset has a level of its own, which holds only fields. The minimum size is then only for other levels.
    pub finds_fields: bool,
}

const PLAIN: Preset = Preset {
    name: "",
    purpose: "",
    criterion: "mumford-shah",
    chroma: 0.0,
    log: false,
    blur: 0.0,
    auto_edges: false,
    texture: 0.0,
    regularity: 0.0,
    min_size: 0,
    refine: false,
    tiled: false,
    finds_fields: false,
};

/// All the presets.
pub const PRESETS: [Preset; 6] = [
    Preset {
        name: "fields",
        purpose: "field parcels, with no count needed",
        criterion: "weakest-edge",
        auto_edges: true,
        min_size: SMALLEST_FIELD,
        finds_fields: true,
        ..PLAIN
    },
    Preset { name: "cover", purpose: "land cover, stands and change", auto_edges: true, min_size: 30, ..PLAIN },
    Preset {
        name: "photo",
        purpose: "the objects of a photo",
        chroma: 2.0,
        auto_edges: true,
        texture: 0.3,
        min_size: 40,
        ..PLAIN
    },
    Preset {
        name: "superpixels",
        purpose: "many compact regions, quickly",
        criterion: "variance",
        chroma: 3.0,
        regularity: 0.3,
        tiled: true,
        ..PLAIN
    },
    Preset { name: "radar", purpose: "radar, in any unit", log: true, blur: 1.0, min_size: 100, refine: true, ..PLAIN },
    Preset {
        name: "membranes",
        purpose: "cells, from a map of their borders",
        criterion: "edges",
        min_size: 20,
        ..PLAIN
    },
];

/// The count that position is weighted for, where no count tells the regions' size.
const USUAL_COUNT: usize = 200;

/// An option's name, and its value unless it is a switch.
pub type Choice = (&'static str, Option<String>);

impl Preset {
    /// The preset with this name, in any letter case.
    pub fn named(name: &str) -> Result<&'static Self> {
        PRESETS.iter().find(|preset| preset.name.eq_ignore_ascii_case(name)).ok_or_else(|| {
            Error::option("preset", format!("must be one of {}", PRESETS.map(|preset| preset.name).join(", ")))
        })
    }

    /// The options that the preset stands for on a colour photo.
    pub fn choices(&self) -> Vec<Choice> {
        self.fill(&mut Options::default(), None).expect("the presets name criteria that exist")
    }

    /// Sets those of the preset's options that are left open and go with the others, and lists them.
    pub(super) fn fill(&self, options: &mut Options, inputs: Option<&Inputs>) -> Result<Vec<Choice>> {
        let mut chosen = Chosen::default();
        chosen.set("criterion", &mut options.criterion, self.criterion.into(), self.criterion);
        let criterion: CriterionKind =
            options.criterion.as_deref().unwrap_or(self.criterion).parse().map_err(Error::usage)?;
        if self.log && options.lab != Some(true) {
            chosen.turn_on("log", &mut options.log);
        }
        if self.chroma > 0.0 {
            let may_be_lab = options.lab.is_none() && criterion.compares_means() && options.log != Some(true);
            if may_be_lab && inputs.map_or(Ok(true), is_colour_photo)? {
                chosen.turn_on("lab", &mut options.lab);
            }
            if options.lab == Some(true) {
                let weights = BandWeights::Given(vec![1.0, self.chroma, self.chroma]);
                chosen.set("band_weights", &mut options.band_weights, weights, format!("1,{0},{0}", self.chroma));
            }
        }
        if self.blur > 0.0 {
            chosen.set("blur", &mut options.blur, self.blur, self.blur);
        }
        if self.auto_edges && criterion.takes_edges() {
            chosen.set("edges", &mut options.edges, EdgeSource::Auto, "auto");
        }
        if self.texture > 0.0 && criterion.compares_means() {
            chosen.set("texture", &mut options.texture, self.texture, self.texture);
        }
        if self.regularity > 0.0 && criterion.compares_means() {
            // The weight is rounded, so that the summary tells just what was used.
            let weight = short(self.regularity / inputs.map_or(1.0, |inputs| mean_side(options, inputs)));
            let spelled = if inputs.is_some() { weight.clone() } else { format!("{weight}/√(mean size)") };
            chosen.set("position", &mut options.position, weight.parse().expect("a number was printed"), spelled);
        }
        let has_levels = !options.cuts.is_empty() || !options.mean_sizes.is_empty();
        // Specks that are merged away spoil the outlines of fields, so where fields are found they are left out instead.
        let leaves_specks_out = self.finds_fields && criterion == CriterionKind::WeakestEdge && !has_levels;
        if self.min_size > 0 && !leaves_specks_out {
            chosen.set("min_size", &mut options.min_size, self.min_size, self.min_size);
        }
        if self.refine && !criterion.follows_edges() {
            chosen.turn_on("refine", &mut options.refine);
        }
        if self.tiled {
            chosen.turn_on("tiled", &mut options.tiled);
        }
        Ok(chosen.0)
    }
}

/// The options that a preset has set so far. An option that is given already stays as it is.
#[derive(Default)]
struct Chosen(Vec<Choice>);

impl Chosen {
    fn set<T>(&mut self, name: &'static str, option: &mut Option<T>, value: T, spelled: impl ToString) {
        if option.is_none() {
            *option = Some(value);
            self.0.push((name, Some(spelled.to_string())));
        }
    }

    fn turn_on(&mut self, name: &'static str, switch: &mut Option<bool>) {
        if switch.is_none() {
            *switch = Some(true);
            self.0.push((name, None));
        }
    }
}

/// The side of a square, or cube, of the mean size of the finest level's regions.
fn mean_side(options: &Options, inputs: &Inputs) -> f64 {
    let pixels = inputs.shape().pixels();
    let cuts = cuts_for(&options.cuts, &options.mean_sizes, pixels as u64);
    let counts = cuts.into_iter().filter_map(|cut| if let Cut::Count(count) = cut { Some(count) } else { None });
    let size = (pixels as f64 / counts.max().unwrap_or(USUAL_COUNT) as f64).max(1.0);
    if inputs.shape().depth > 1 { size.cbrt() } else { size.sqrt() }
}
