//! The options of a segmentation, and the one check of what goes together.

use std::path::{Path, PathBuf};

use seg_core::{Cut, EdgeSource, MAX_SMOOTHING, Recipe};
use vqseg_io::extension;
use vqseg_io::features::{companions, driver_for};
use vqseg_io::shapes::file_and_layer;
use vqseg_io::view::Style;

use super::{Choice, Inputs, Preset};
use crate::error::ending_among;
use crate::{Error, Result};

const ENDINGS: [&str; 14] = [
    "tif",
    "tiff",
    "npy",
    "gpkg",
    "geojson",
    "shp",
    "fgb",
    "parquet",
    "geoparquet",
    "csv",
    "png",
    "jpg",
    "jpeg",
    "html",
];
const RASTER_ENDINGS: &[&str] = ENDINGS.split_at(3).0;

/// What to segment, how, and what to write.
#[derive(Debug, Clone, Default, serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    /// The scene. Files over the same ground are its bands, and files side by side are a mosaic.
    pub inputs: Vec<PathBuf>,
    /// The value of missing pixels, in place of any that the files declare.
    pub nodata: Option<f64>,
    /// Takes the colours of a TIFF's palette, and not its indices.
    pub colors: bool,
    /// Polygons. Only their box is read, and pixels outside them are left out.
    pub clip: Option<PathBuf>,
    /// Pixels are left out where this raster is 0, or outside these shapes.
    pub mask: Option<PathBuf>,
    /// More pixels to leave out.
    pub exclude: Vec<Exclusion>,
    /// Labels or polygons to start from.
    pub initial: Option<PathBuf>,
    /// Labels, polygons or lines whose borders no region crosses.
    pub boundaries: Option<PathBuf>,
    /// An edge map.
    pub edges: Option<PathBuf>,
    /// Labels or points, of which no region holds two.
    pub seeds: Option<PathBuf>,
    /// A saved tree to cut, in place of merging.
    pub tree: Option<PathBuf>,

    /// The name of one of the [`PRESETS`](super::PRESETS), which fills in what is left open here.
    pub preset: Option<String>,
    /// How to merge.
    pub recipe: Recipe,
    /// Merges in tiles: quickly, on all cores and in little memory.
    pub tiled: Option<bool>,
    /// The side of a tile.
    pub tile_size: Option<usize>,
    /// The levels. Outputs that hold one level show the first.
    pub cuts: Vec<Cut>,
    /// More levels, by the mean number of pixels in a region.
    pub mean_sizes: Vec<f64>,
    /// The one level is the one with the best [score](seg_core::scores).
    pub auto: bool,
    /// Moves border pixels afterwards, to lower the error.
    pub refine: Option<bool>,
    /// Clusters the regions' means into this many classes.
    pub classes: Option<usize>,
    /// The seed for the classes.
    pub seed: u64,
    /// Rasters to measure in each region, by name.
    pub measures: Vec<(String, PathBuf)>,
    /// Normalised differences of two of the used bands, counting from 1, by name.
    pub indices: Vec<(String, [usize; 2])>,
    /// Outlines lose their stairs, and move by at most so many pixels.
    pub smooth: Option<f64>,

    /// Labels (.tif, .npy), polygons (.gpkg, .geojson, .shp, .fgb, .parquet), attributes (.csv), pictures (.png, .jpg) and pages (.html).
    pub outputs: Vec<PathBuf>,
    /// Where to write each pixel's region mean.
    pub means: Option<PathBuf>,
    /// Where to write each pixel's class.
    pub class_map: Option<PathBuf>,
    /// Where to save the tree.
    pub save_tree: Option<PathBuf>,
    /// Converts GeoJSON to longitude and latitude, with GDAL's `ogr2ogr`.
    pub lonlat: bool,
    /// How pictures show the regions.
    pub style: Style,
    /// The bands that pictures show as red, green and blue, counting from 1.
    pub rgb: Vec<usize>,
    /// The words of the command that a page shows for exporting a level, up to its count.
    pub command: Vec<String>,
}

/// Pixels to leave out.
#[derive(Debug, Clone, serde::Deserialize)]
pub struct Exclusion {
    /// Shapes, or a raster.
    pub path: PathBuf,
    /// The raster's values that do so. If there are none, any but 0 does.
    pub values: Vec<f64>,
}

/// What one of the `outputs` holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Labels,
    GeoPackage,
    GeoJson,
    /// Polygons in a format that GDAL writes.
    Converted,
    Csv,
    Picture,
    Page,
}

impl Kind {
    fn of(path: &Path) -> Self {
        match extension(path).as_str() {
            "gpkg" => Self::GeoPackage,
            "geojson" => Self::GeoJson,
            "csv" => Self::Csv,
            "png" | "jpg" | "jpeg" => Self::Picture,
            "html" => Self::Page,
            _ if driver_for(path).is_some() => Self::Converted,
            _ => Self::Labels,
        }
    }
}

impl Options {
    /// These options with what their preset and their edge map imply, and the list of what the preset chose.
    pub(super) fn filled(&self, inputs: Option<&Inputs>) -> Result<(Self, Vec<Choice>)> {
        let mut filled = self.clone();
        if self.edges.is_some() || inputs.is_some_and(|inputs| inputs.sources.edges.is_some()) {
            filled.recipe.edges.get_or_insert(EdgeSource::Given);
        }
        let preset = self.preset.as_deref().map(Preset::named).transpose()?;
        let chosen = preset.map(|preset| preset.fill(&mut filled, inputs)).unwrap_or_default();
        Ok((filled, chosen))
    }

    /// The checks that need no file.
    pub fn check(&self) -> Result<()> {
        self.filled(None)?.0.check_filled()
    }

    pub(super) fn check_filled(&self) -> Result<()> {
        // A saved tree's recipe fills in what this one lacks.
        if self.tree.is_none() {
            let settings = self.recipe.settings().map_err(Error::usage)?;
            if self.refines() {
                settings.check_refining().map_err(Error::usage)?;
            }
        }
        let is_size = |size: &f64| (1.0..f64::INFINITY).contains(size);
        let has_other_cuts = !self.cuts.is_empty() || !self.mean_sizes.is_empty();
        let is_smoothing = |smooth: f64| (0.0..=MAX_SMOOTHING).contains(&smooth);
        let mistakes = [
            (self.cuts.contains(&Cut::Count(0)), "regions", "must be at least 1"),
            (self.auto && has_other_cuts, "regions", "takes auto only as the one level"),
            (!self.mean_sizes.iter().all(is_size), "mean_size", "must be at least 1"),
            (!self.smooth.is_none_or(is_smoothing), "smooth", "must be from 0 to 100 pixels"),
            (self.smooth.is_some() && self.recipe.volume == Some(true), "smooth", "applies only to flat pictures"),
            (self.classes == Some(0), "classes", "must be at least 1"),
            (self.tile_size.is_some() && !self.is_tiled(), "tile_size", "applies only to merging in tiles"),
            (self.class_map.is_some() && self.classes.is_none(), "class_map", "needs a number of classes"),
            (self.lonlat && !self.wants(Kind::GeoJson), "lonlat", "applies only to .geojson"),
        ];
        if let Some((_, name, problem)) = mistakes.into_iter().find(|mistake| mistake.0) {
            return Err(Error::option(name, problem));
        }
        self.check_endings(self.recipe.volume == Some(true))
    }

    /// Whether merging is in tiles.
    pub fn is_tiled(&self) -> bool {
        self.tiled == Some(true)
    }

    /// Whether border pixels move afterwards.
    pub fn refines(&self) -> bool {
        self.refine == Some(true)
    }

    /// The cuts that are asked for, of a picture with so many valid pixels.
    pub(super) fn cuts_for(&self, pixels: u64) -> Vec<Cut> {
        let by_size = self.mean_sizes.iter().map(|size| Cut::Count(((pixels as f64 / size).round() as usize).max(1)));
        self.cuts.iter().copied().chain(by_size).collect()
    }

    pub(super) fn check_endings(&self, volume: bool) -> Result<()> {
        let of_class_map = [RASTER_ENDINGS, if volume { &[] } else { &["png"] }].concat();
        let singles = [(&self.means, RASTER_ENDINGS), (&self.class_map, &of_class_map), (&self.save_tree, &["npz"])];
        for (path, endings) in singles {
            path.as_deref().map(|path| ending_among(path, endings)).transpose()?;
        }
        for path in &self.outputs {
            ending_among(path, &ENDINGS)?;
            if volume && !matches!(Kind::of(path), Kind::Labels | Kind::Csv) {
                return Err(Error::usage("a volume gives labels (.tif, .npy) and attributes (.csv)").at(path));
            }
        }
        Ok(())
    }

    pub(super) fn paths(&self, wanted: Kind) -> impl Iterator<Item = &Path> {
        self.outputs.iter().map(PathBuf::as_path).filter(move |path| Kind::of(path) == wanted)
    }

    pub(super) fn wants(&self, kind: Kind) -> bool {
        self.paths(kind).next().is_some()
    }

    pub(super) fn wants_polygons(&self) -> bool {
        [Kind::GeoPackage, Kind::GeoJson, Kind::Converted].into_iter().any(|kind| self.wants(kind))
    }

    pub(super) fn wants_attributes(&self) -> bool {
        self.wants_polygons() || self.wants(Kind::Csv)
    }

    /// The files that the job writes.
    pub fn files_written(&self) -> Vec<PathBuf> {
        let named = self.outputs.iter().chain(&self.means).chain(&self.class_map).chain(&self.save_tree);
        named.cloned().chain(self.outputs.iter().flat_map(|path| companions(path))).collect()
    }

    /// The files that the job reads.
    pub fn files_read(&self) -> Vec<PathBuf> {
        let others: Vec<PathBuf> = self.clone().layers_mut().map(|path| file_and_layer(path).0).collect();
        [&self.inputs[..], &others].concat()
    }

    /// The files that are read beside the scene.
    pub(super) fn layers_mut(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        let Self { clip, mask, exclude, initial, boundaries, edges, seeds, measures, tree, .. } = self;
        let single = [clip, mask, initial, boundaries, edges, seeds, tree].into_iter().flatten();
        single
            .chain(exclude.iter_mut().map(|exclusion| &mut exclusion.path))
            .chain(measures.iter_mut().map(|(_, path)| path))
    }

    /// The bands to show, counting from 0.
    pub(super) fn shown_bands(&self, bands: usize) -> Result<[usize; 3]> {
        match self.rgb[..] {
            [] => Ok(if bands >= 3 { [0, 1, 2] } else { [0, bands.saturating_sub(1), 0] }),
            [red, green, blue] if self.rgb.iter().all(|band| (1..=bands).contains(band)) => {
                Ok([red - 1, green - 1, blue - 1])
            }
            _ => Err(Error::option("rgb", format!("needs three band numbers from 1 to {bands}"))),
        }
    }
}
