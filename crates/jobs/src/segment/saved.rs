//! A tree with all that was decided in making it. `docs/formats.md` describes how it is stored.

use std::path::Path;

use seg_core::{Connectivity, CriterionKind, Fingerprints, Initial, Settings, Tree};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use vqseg_io::Cause;
use vqseg_io::tree_file::{self, TreeFile};

use crate::scene::Reading;
use crate::{Context, Result};

/// A tree that can be cut again, as the job that made it would have cut it.
#[derive(Debug, Clone, PartialEq)]
pub struct SavedTree {
    /// The merges.
    pub tree: Tree,
    /// How the tree was made.
    pub origin: Origin,
}

/// The part of a job's plan that shaped its tree.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Origin {
    /// How the regions were merged.
    #[serde(flatten)]
    pub settings: Settings<'static>,
    /// How the picture was read.
    #[serde(flatten)]
    pub reading: Reading,
    /// The picture and the layers.
    pub fingerprints: Fingerprints,
    /// Whether the job refined its levels.
    pub refine: bool,
    /// If the job was for fields: the cost at which they are cut when no level is given.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cost_of_fields: Option<f64>,
    /// Whether `decibels` in the settings is still to be decided. Version 1 of the file did not store it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) has_unknown_unit: bool,
}

impl SavedTree {
    /// The tree of a graph's nodes, which belongs to no picture.
    pub fn of_graph(tree: Tree, settings: Settings<'static>) -> Self {
        Self { tree, origin: Origin { settings, ..Origin::default() } }
    }

    /// The shape of a cut's labels.
    pub fn shape(&self) -> Vec<usize> {
        let sizes @ [planes, rows, _] = self.tree.shape().sizes();
        let is_of_graph = self.origin.fingerprints.picture == 0 && planes * rows == 1;
        let axes = if is_of_graph { 1 } else { 2 + usize::from(self.origin.reading.is_volume()) };
        sizes[3 - axes..].into()
    }

    /// Reads a tree file of any version.
    pub fn read(path: &Path) -> Result<Self> {
        let TreeFile { version, tree, picture, recipe } = tree_file::read(path)?;
        let origin =
            if version == 1 { from_version_1(recipe) } else { Origin::deserialize(recipe).map_err(Into::into) };
        let mut origin = origin.map_err(|error| Cause::Damaged(error.to_string()).at(path))?;
        origin.fingerprints.picture = picture;
        Ok(Self { tree, origin })
    }

    /// Stages the tree file. [`Context::deliver`] moves it into place.
    pub fn write(&self, target: &Path, context: &Context) -> Result<()> {
        let write = |path: &Path| tree_file::write(path, &self.tree, self.origin.fingerprints.picture, &self.origin);
        Ok(context.outputs.write(target, write)?)
    }
}

/// Version 1 stored the options as they were given, with `null` for a default, and the fingerprints among them.
fn from_version_1(mut recipe: Value) -> Result<Origin, Box<dyn std::error::Error>> {
    /// The options that version 1 named or typed otherwise than the settings do.
    #[derive(Deserialize)]
    struct Options {
        criterion: Option<String>,
        shape: Option<f64>,
        compactness: Option<f64>,
        edges: Option<String>,
        connectivity: Option<usize>,
        tolerance: Option<f64>,
    }
    let options = Options::deserialize(&recipe)?;
    let fingerprints = Fingerprints::deserialize(&recipe)?;
    let reading = Reading::deserialize(&recipe)?;
    if let Some(entries) = recipe.as_object_mut() {
        entries.retain(|name, value| {
            !value.is_null() && !["criterion", "connectivity", "initial"].contains(&name.as_str())
        });
    }
    let criterion: CriterionKind = options.criterion.as_deref().unwrap_or("variance").parse()?;
    let connectivity = options.connectivity.map(|count| Connectivity::from_count(count, reading.is_volume()));
    let settings = Settings {
        criterion: criterion.with_shape(options.shape, options.compactness)?,
        auto_edges: options.edges.as_deref() == Some("auto"),
        connectivity: connectivity.transpose()?.unwrap_or_default(),
        initial: options.tolerance.map_or(Initial::FlatZones, Initial::Tolerance),
        ..Settings::deserialize(&recipe)?
    };
    Ok(Origin { has_unknown_unit: settings.log, settings, reading, fingerprints, refine: false, cost_of_fields: None })
}
