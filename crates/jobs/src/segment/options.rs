//! The options of a segmentation, and the one check of what goes together.

use std::path::{Path, PathBuf};

use seg_core::{Cut, Recipe};
use vqseg_io::extension;
use vqseg_io::view::Style;

use crate::error::ending_among;
use crate::{Error, Result};

const ENDINGS: [&str; 10] = ["tif", "tiff", "npy", "gpkg", "geojson", "csv", "png", "jpg", "jpeg", "html"];
const RASTER_ENDINGS: &[&str] = ENDINGS.split_at(3).0;

/// What to segment, how, and what to write.
#[derive(Debug, Clone, Default, serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    /// The files that are the bands of the scene.
    pub inputs: Vec<PathBuf>,
    /// The value of missing pixels, in place of any that the files declare.
    pub nodata: Option<f64>,
    /// Takes the colours of a TIFF's palette, and not its indices.
    pub colors: bool,
    /// Pixels are left out where this raster is 0.
    pub mask: Option<PathBuf>,
    /// A label raster to start from.
    pub initial: Option<PathBuf>,
    /// A label raster whose borders no region crosses.
    pub boundaries: Option<PathBuf>,
    /// A saved tree to cut, in place of merging.
    pub tree: Option<PathBuf>,

    /// How to merge.
    pub recipe: Recipe,
    /// Merges in tiles: quickly, on all cores and in little memory.
    pub tiled: bool,
    /// The side of a tile.
    pub tile_size: Option<usize>,
    /// The levels. Outputs that hold one level show the first.
    pub cuts: Vec<Cut>,
    /// Moves border pixels afterwards, to lower the error.
    pub refine: bool,
    /// Clusters the regions' means into this many classes.
    pub classes: Option<usize>,
    /// The seed for the classes.
    pub seed: u64,

    /// Labels (.tif, .npy), polygons (.gpkg, .geojson), attributes (.csv), pictures (.png, .jpg) and pages (.html).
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
    /// The command that a page shows for exporting a level, up to its count.
    pub command: String,
}

/// What one of the `outputs` holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Labels,
    GeoPackage,
    GeoJson,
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
            _ => Self::Labels,
        }
    }
}

impl Options {
    /// The checks that need no file.
    pub fn check(&self) -> Result<()> {
        // A saved tree's recipe fills in what this one lacks.
        if self.tree.is_none() {
            self.recipe.settings().map_err(Error::usage)?;
        }
        let mistakes = [
            (self.cuts.contains(&Cut::Count(0)), "regions", "must be at least 1"),
            (self.classes == Some(0), "classes", "must be at least 1"),
            (self.tile_size.is_some() && !self.tiled, "tile_size", "applies only to merging in tiles"),
            (self.class_map.is_some() && self.classes.is_none(), "class_map", "needs a number of classes"),
            (self.lonlat && !self.wants(Kind::GeoJson), "lonlat", "applies only to .geojson"),
        ];
        if let Some((_, name, problem)) = mistakes.into_iter().find(|mistake| mistake.0) {
            return Err(Error::option(name, problem));
        }
        self.check_endings(self.recipe.volume == Some(true))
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
        self.wants(Kind::GeoPackage) || self.wants(Kind::GeoJson)
    }

    pub(super) fn wants_attributes(&self) -> bool {
        self.wants_polygons() || self.wants(Kind::Csv)
    }

    /// The files that the job writes.
    pub fn files_written(&self) -> impl Iterator<Item = &PathBuf> {
        self.outputs.iter().chain(&self.means).chain(&self.class_map).chain(&self.save_tree)
    }

    /// The files that the job reads.
    pub fn files_read(&self) -> impl Iterator<Item = &PathBuf> {
        self.inputs.iter().chain(&self.mask).chain(&self.initial).chain(&self.boundaries).chain(&self.tree)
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
