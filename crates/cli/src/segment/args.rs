//! The options of `vqseg segment`, and the checks that need no file.

use std::path::PathBuf;

use anyhow::Result;
use clap::ValueEnum;
use seg_core::{BandWeights, Cut, Recipe};
use vqseg_io::raster::SceneOptions;
use vqseg_io::view;

use crate::usage::{Bands, bands, finite, positive, usage};

const EXAMPLES: &str = "Examples:
  vqseg segment photo.jpg -n 200 --criterion mumford-shah --lab -o look.png
  vqseg segment B02.tif B03.tif B04.tif B08.tif -n 5000,500 --min-size 20 -o fields.gpkg -o labels.tif
  vqseg segment scene.tif -n 1000 --save-tree tree.npz -o explore.html
  vqseg segment scene.tif -n 250 --tree tree.npz -o labels.tif
  vqseg segment stack.tif --volume -n 300 -o labels.tif";

/// Divide a picture into regions by always merging the cheapest adjacent pair
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, group = clap::ArgGroup::new("cut").required(true))]
pub struct Args {
    /// TIFF, GeoTIFF, PNG, JPEG, PNM or .npy. Several files are the bands of one scene
    #[arg(required = true, value_name = "INPUT")]
    pub inputs: Vec<PathBuf>,

    /// How many regions. Several counts give nested levels
    #[arg(short = 'n', long, group = "cut", value_name = "N", value_delimiter = ',', value_parser = positive)]
    regions: Vec<usize>,
    /// Stop before the first merge that costs more
    #[arg(long, group = "cut", value_name = "C", value_delimiter = ',', value_parser = finite, allow_hyphen_values = true)]
    max_cost: Vec<f64>,
    /// eCognition's scale: the same as a --max-cost of its square
    #[arg(long, group = "cut", value_name = "S", value_delimiter = ',', value_parser = finite)]
    scale: Vec<f64>,

    /// Labels (.tif, .npy), polygons (.gpkg, .geojson), attributes (.csv), a picture (.png, .jpg) or a page (.html)
    #[arg(short, long = "output", value_name = "FILE", help_heading = "Output")]
    pub outputs: Vec<PathBuf>,
    /// How pictures show the regions
    #[arg(long, value_enum, default_value_t, ignore_case = true, help_heading = "Output")]
    style: Style,
    /// Which of the used bands pictures show as red, green and blue [default: 1,2,3]
    #[arg(long, value_name = "R,G,B", value_delimiter = ',', value_parser = positive, help_heading = "Output")]
    rgb: Vec<usize>,
    /// Write each pixel's region mean in all bands (.tif, .npy)
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    pub means: Option<PathBuf>,
    /// Cluster the regions' means into K classes, weighted by area
    #[arg(long, value_name = "K", value_parser = positive, help_heading = "Output")]
    pub classes: Option<usize>,
    /// Write each pixel's class (.tif, .npy), or draw it (.png)
    #[arg(long, value_name = "FILE", requires = "classes", help_heading = "Output")]
    pub class_map: Option<PathBuf>,
    /// The seed for --classes
    #[arg(long, default_value_t = 0, help_heading = "Output")]
    pub seed: u64,
    /// Save the tree (.npz), to cut it again with --tree
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    pub save_tree: Option<PathBuf>,

    /// Use these bands, such as 1,3-5, counting from 1 through all the inputs
    #[arg(long, value_name = "LIST", value_parser = bands, help_heading = "Input")]
    pub bands: Option<Bands>,
    /// The value of missing pixels, in place of the one that the files declare
    #[arg(long, value_name = "V", allow_hyphen_values = true, help_heading = "Input")]
    pub nodata: Option<f64>,
    /// Leave out the pixels where this raster is 0
    #[arg(long, value_name = "FILE", help_heading = "Input")]
    pub mask: Option<PathBuf>,
    /// Read a TIFF's pages, or an array's first axis, as depth
    #[arg(long, help_heading = "Input")]
    volume: bool,
    /// A voxel's size, for border areas and attributes [default: the stack's own]
    #[arg(long, value_name = "Z,Y,X", value_delimiter = ',', value_parser = finite, help_heading = "Input")]
    spacing: Option<Vec<f64>>,
    /// Cut a saved tree of the same picture instead of merging
    #[arg(long, value_name = "FILE", help_heading = "Input")]
    pub tree: Option<PathBuf>,

    /// What a merge costs [default: variance]
    #[arg(long, value_parser = ["variance", "mumford-shah", "baatz", "speckle"], ignore_case = true, help_heading = "Merging")]
    pub criterion: Option<String>,
    /// For baatz: the weight of shape against colour [default: 0.1]
    #[arg(long, value_name = "S", help_heading = "Merging")]
    pub shape: Option<f64>,
    /// For baatz: the weight of compactness against smoothness [default: 0.5]
    #[arg(long, value_name = "C", help_heading = "Merging")]
    pub compactness: Option<f64>,
    /// A weight for each used band, such as 1,1,2, or 'standardize' [default: all 1]
    #[arg(long, value_name = "LIST", value_parser = band_weights, help_heading = "Merging")]
    pub band_weights: Option<BandWeights>,
    /// Merge a colour photo in CIELAB
    #[arg(long, help_heading = "Merging")]
    pub lab: bool,
    /// A pixel's neighbours: 4 or 8, and in a volume 6 or 26 [default: 4 or 6]
    #[arg(long, value_name = "N", help_heading = "Merging")]
    pub connectivity: Option<usize>,
    /// Leave no smaller region, except islands
    #[arg(long, value_name = "PIXELS", help_heading = "Merging")]
    pub min_size: Option<usize>,
    /// Start from groups of neighbours that differ by at most T in each band
    #[arg(long, value_name = "T", conflicts_with = "initial", help_heading = "Merging")]
    pub tolerance: Option<f64>,
    /// Start from this label raster
    #[arg(long, value_name = "FILE", help_heading = "Merging")]
    pub initial: Option<PathBuf>,
    /// Never cross the borders of this label raster
    #[arg(long, value_name = "FILE", help_heading = "Merging")]
    pub boundaries: Option<PathBuf>,
    /// Afterwards, move border pixels to lower the error and smooth the outlines
    #[arg(long, help_heading = "Merging")]
    pub refine: bool,
    /// Merge in tiles, on all cores and in little memory. Close to the exact result
    #[arg(long, help_heading = "Merging", conflicts_with_all = ["volume", "initial", "boundaries", "refine", "tree", "save_tree", "means", "class_map"])]
    pub tiled: bool,
    /// The side of a tile [default: 512]
    #[arg(long, value_name = "PIXELS", requires = "tiled", help_heading = "Merging")]
    pub tile_size: Option<usize>,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Style {
    #[default]
    Outlines,
    Means,
    #[value(alias = "colours")]
    Colors,
}

fn band_weights(text: &str) -> Result<BandWeights, String> {
    if ["standardize", "standardise"].contains(&text.to_lowercase().as_str()) {
        return Ok(BandWeights::Standardize);
    }
    let weights = text.split(',').map(finite).collect::<Result<_, _>>();
    weights.map(BandWeights::Given).map_err(|_| "must be numbers such as 1,1,2, or 'standardize'".into())
}

impl Args {
    pub fn cuts(&self) -> Vec<Cut> {
        let costs = self.max_cost.iter().copied().chain(self.scale.iter().map(|scale| scale * scale));
        self.regions.iter().copied().map(Cut::Count).chain(costs.map(Cut::MaxCost)).collect()
    }

    pub fn recipe(&self) -> Result<Recipe> {
        let spacing = self.spacing.clone().map(<[f64; 3]>::try_from).transpose();
        Ok(Recipe {
            criterion: self.criterion.as_deref().map(str::to_lowercase),
            shape: self.shape,
            compactness: self.compactness,
            band_weights: self.band_weights.clone(),
            lab: self.lab.then_some(true),
            volume: self.volume.then_some(true),
            connectivity: self.connectivity,
            tolerance: self.tolerance,
            min_size: self.min_size,
            spacing: spacing.map_err(|_| usage("--spacing is for volumes, and needs three numbers: Z,Y,X"))?,
            bands: self.bands.clone().map(|bands| bands.0),
            initial: None,
            boundaries: None,
        })
    }

    pub fn scene_options(&self, recipe: &Recipe) -> SceneOptions {
        SceneOptions {
            bands: recipe.bands.clone(),
            nodata: self.nodata,
            mask: self.mask.clone(),
            volume: recipe.volume == Some(true),
        }
    }

    pub fn files_written(&self) -> impl Iterator<Item = &PathBuf> {
        self.outputs.iter().chain(&self.means).chain(&self.class_map).chain(&self.save_tree)
    }

    pub fn files_read(&self) -> impl Iterator<Item = &PathBuf> {
        self.inputs.iter().chain(&self.mask).chain(&self.initial).chain(&self.boundaries).chain(&self.tree)
    }

    pub fn style(&self) -> view::Style {
        match self.style {
            Style::Outlines => view::Style::Outlines,
            Style::Means => view::Style::Means,
            Style::Colors => view::Style::Colors,
        }
    }

    /// The bands to show, counting from 0.
    pub fn rgb(&self, bands: usize) -> Result<[usize; 3]> {
        match self.rgb[..] {
            [] => Ok(if bands >= 3 { [0, 1, 2] } else { [0, bands - 1, 0] }),
            [red, green, blue] if red.max(green).max(blue) <= bands => Ok([red - 1, green - 1, blue - 1]),
            _ => Err(usage(format!("--rgb needs three band numbers from 1 to {bands}"))),
        }
    }
}
