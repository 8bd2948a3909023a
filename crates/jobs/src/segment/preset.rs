//! The recommended settings for each kind of job.

use seg_core::{BandWeights, Cut, EdgeSource};
use vqseg_io::NumberType;
use vqseg_io::text::short;

use super::{Inputs, Options};
use crate::{Error, Result};

/// Settings that fill in what the options leave open. 0 and `false` leave the default.
#[derive(Debug, Clone, Copy, PartialEq)]
#[allow(missing_docs, reason = "the fields are named as the options are")]
pub struct Preset {
    pub name: &'static str,
    /// What it is for.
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
};

/// All of them.
pub const PRESETS: [Preset; 5] = [
    Preset { name: "fields", purpose: "fields and land cover", auto_edges: true, min_size: 30, ..PLAIN },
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

/// Where no count tells the regions' size, position is weighted as for so many.
const USUAL_COUNT: usize = 200;

/// An option's name, and its value unless it is a switch.
pub type Choice = (&'static str, Option<String>);

impl Preset {
    /// In any letter case.
    pub fn named(name: &str) -> Result<&'static Self> {
        PRESETS.iter().find(|preset| preset.name.eq_ignore_ascii_case(name)).ok_or_else(|| {
            Error::option("preset", format!("must be one of {}", PRESETS.map(|preset| preset.name).join(", ")))
        })
    }

    /// What it stands for on a colour photo.
    pub fn choices(&self) -> Vec<Choice> {
        self.fill(&mut Options::default(), None)
    }

    /// Sets those of its options that are left open and go with the others, and lists them.
    pub(super) fn fill(&self, options: &mut Options, inputs: Option<&Inputs>) -> Vec<Choice> {
        let side = inputs.map(|inputs| mean_side(options, inputs));
        let Options { recipe, refine, tiled, .. } = options;
        let mut chosen = Vec::new();
        if fill(&mut recipe.criterion, true, self.criterion.into()) {
            chosen.push(("criterion", Some(self.criterion.into())));
        }
        let criterion = recipe.criterion.as_deref().unwrap_or_default().to_lowercase().replace('_', "-");
        let merges_means = !["speckle", "edges"].contains(&criterion.as_str());
        if fill(&mut recipe.log, self.log && recipe.lab != Some(true), true) {
            chosen.push(("log", None));
        }
        let may_be_lab = merges_means && recipe.log != Some(true) && inputs.is_none_or(is_colour_photo);
        if fill(&mut recipe.lab, self.chroma > 0.0 && may_be_lab, true) {
            chosen.push(("lab", None));
        }
        let weights = BandWeights::Given(vec![1.0, self.chroma, self.chroma]);
        if fill(&mut recipe.band_weights, self.chroma > 0.0 && recipe.lab == Some(true), weights) {
            chosen.push(("band_weights", Some(format!("1,{0},{0}", self.chroma))));
        }
        if fill(&mut recipe.blur, self.blur > 0.0, self.blur) {
            chosen.push(("blur", Some(short(self.blur))));
        }
        let takes_edges = ["mumford-shah", "edges"].contains(&criterion.as_str());
        if fill(&mut recipe.edges, self.auto_edges && takes_edges, EdgeSource::Auto) {
            chosen.push(("edges", Some("auto".into())));
        }
        if fill(&mut recipe.texture, self.texture > 0.0 && merges_means, self.texture) {
            chosen.push(("texture", Some(short(self.texture))));
        }
        // Rounded, so that the summary tells just what was used.
        let position = short(self.regularity / side.unwrap_or(1.0));
        if fill(&mut recipe.position, self.regularity > 0.0 && merges_means, position.parse().unwrap_or(0.0)) {
            chosen.push(("position", Some(if side.is_some() { position } else { position + "/√(mean size)" })));
        }
        if fill(&mut recipe.min_size, self.min_size > 0, self.min_size) {
            chosen.push(("min_size", Some(self.min_size.to_string())));
        }
        if fill(refine, self.refine && criterion != "edges", true) {
            chosen.push(("refine", None));
        }
        if fill(tiled, self.tiled, true) {
            chosen.push(("tiled", None));
        }
        chosen
    }
}

/// Returns whether it did.
fn fill<T>(option: &mut Option<T>, applies: bool, value: T) -> bool {
    let fills = applies && option.is_none();
    if fills {
        *option = Some(value);
    }
    fills
}

fn is_colour_photo(inputs: &Inputs) -> bool {
    let could_be_colours =
        matches!(inputs.sources.picture.number_type(), NumberType::U8 | NumberType::U16) || inputs.is_from_0_to_1();
    inputs.bands() == 3 && could_be_colours
}

/// The side of a square, or cube, of the mean size of the finest level's regions.
fn mean_side(options: &Options, inputs: &Inputs) -> f64 {
    let pixels = inputs.shape().pixels();
    let counts = options
        .cuts_for(pixels as u64)
        .into_iter()
        .filter_map(|cut| if let Cut::Count(count) = cut { Some(count) } else { None });
    let size = (pixels as f64 / counts.max().unwrap_or(USUAL_COUNT) as f64).max(1.0);
    if inputs.shape().depth > 1 { size.cbrt() } else { size.sqrt() }
}
