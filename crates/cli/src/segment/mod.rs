//! `vqseg segment`.

mod export;
mod summary;

use std::io::IsTerminal;

use clap::{ArgGroup, ArgMatches};
use serde_json::json;
use vqseg_jobs::io::{Notice, Remedy, extension};
use vqseg_jobs::segment::{self, Options, PRESETS};
use vqseg_jobs::values::{finite, positive};
use vqseg_jobs::{Context, Cut, Result};

use self::summary::{spelled, summary};
use crate::console::{Summary, printable};
use crate::guard::Guard;
use crate::help::short_help;

/// The options that `-h` shows.
const USUAL: &[&str] = &[
    "inputs",
    "preset",
    "regions",
    "mean_sizes",
    "outputs",
    "smooth",
    "indices",
    "conditions",
    "classes",
    "clip",
    "exclude",
    "bands",
    "volume",
    "tiled",
];
/// The options that say where the tree is cut, of which only one can be given.
const CUTS: [&str; 4] = ["regions", "mean_sizes", "max_cost", "scale"];

const EXAMPLES: &str = "Examples:
  vqseg segment photo.jpg --preset photo -n 12 -o look.png
  vqseg segment B02.jp2 B03.jp2 B04.jp2 B08.jp2 --preset fields --clip farm.geojson --smooth 1 -o fields.gpkg
  vqseg segment scene.tif -n 1000 --save-tree tree.npz -o explore.html
  vqseg segment scene.tif -n 250 --tree tree.npz -o labels.tif
  vqseg segment photos --preset superpixels -n 200 -o 'out/{name}.tif'
  vqseg segment membranes.tif --volume --preset membranes --max-cost 128 -o cells.tif";

/// The presets, each with its purpose or also with the options that it stands for, and some examples.
fn after_help(with_options: bool) -> String {
    let lines = PRESETS.map(|preset| match with_options {
        true => format!("  {:<12} {}:\n  {:<12} {}", preset.name, preset.purpose, "", spelled(&preset.choices())),
        false => format!("  {:<12} {}", preset.name, preset.purpose),
    });
    format!("Presets:\n{}\n\n{EXAMPLES}", lines.join("\n"))
}

/// Divide a picture into regions by always merging the cheapest adjacent pair
// The fields beside `options` are shorthands for some of those.
#[derive(clap::Args)]
#[command(after_help = after_help(false), after_long_help = after_help(true), mut_args = short_help(USUAL))]
#[command(group = ArgGroup::new("cut").args(CUTS))]
#[command(group = ArgGroup::new("end").required(true).multiple(true).args(CUTS).args(["seeds", "preset", "tree"]))]
pub struct Args {
    /// How many regions, or 'auto' for the preset's own level or the best score. Several counts give nested levels
    #[arg(short = 'n', long, value_name = "N", value_delimiter = ',', value_parser = count)]
    regions: Vec<Count>,
    /// Stop before the first merge that costs more
    #[arg(long, value_name = "C", value_delimiter = ',', value_parser = finite, allow_hyphen_values = true)]
    max_cost: Vec<f64>,
    /// eCognition's scale: the same as a --max-cost of its square
    #[arg(long, value_name = "S", value_delimiter = ',', value_parser = finite)]
    scale: Vec<f64>,
    #[command(flatten)]
    options: Options,
    /// The same as --refine=no
    #[arg(long, conflicts_with = "refine", help_heading = "Merging")]
    no_refine: bool,
    /// The same as --tiled=no
    #[arg(long, conflicts_with = "tiled", help_heading = "Merging")]
    exact: bool,
}

/// A number of regions, or none for `auto`.
#[derive(Clone, Copy)]
struct Count(Option<usize>);

fn count(text: &str) -> Result<Count, String> {
    if text.trim().eq_ignore_ascii_case("auto") {
        return Ok(Count(None));
    }
    positive(text).map(|count| Count(Some(count))).map_err(|rule| rule + ", or 'auto'")
}

impl Args {
    pub fn run(self, typed: &ArgMatches, context: &Context, guard: &Guard) -> Result<Summary> {
        let is_baatz = self.options.criterion.as_ref().is_some_and(|name| name.eq_ignore_ascii_case("baatz"));
        if !self.scale.is_empty() && !is_baatz && self.options.tree.is_none() {
            let text = "a scale means what it does in eCognition only under its criterion";
            context.notice(Notice::new(text).with(Remedy::Other("pass --criterion baatz")));
        }
        let options = self.into_options(typed);
        guard.watch(&options.files_read());
        if !options.is_for_each() {
            let mut made = summary(segment::run(&options, context)?, &options);
            let is_plain = options.preset.is_none() && options.criterion.is_none() && options.tree.is_none();
            if is_plain && std::io::stdout().is_terminal() {
                let names = PRESETS.map(|preset| preset.name).join("|");
                made.text += &format!("\nThese are the paper's settings. For cleaner regions, add --preset {names}.");
            }
            return Ok(made);
        }
        let mut lines = Vec::new();
        let mut files = Vec::new();
        for (input, made) in segment::run_each(&options, context)? {
            let Summary { text, mut json } = summary(made, &options);
            lines.push(format!("{}: {text}", printable(&input.to_string_lossy())));
            json["input"] = input.to_string_lossy().into();
            files.push(json);
        }
        Ok(Summary { text: lines.join("\n"), json: json!({ "files": files }) })
    }

    fn into_options(self, typed: &ArgMatches) -> Options {
        let Self { regions, max_cost, scale, mut options, no_refine, exact } = self;
        let counts = regions.iter().filter_map(|count| count.0);
        let costs = max_cost.into_iter().chain(scale.iter().map(|scale| scale * scale));
        options.cuts = counts.map(Cut::Count).chain(costs.map(Cut::MaxCost)).collect();
        options.auto = regions.iter().any(|count| count.0.is_none());
        if no_refine {
            options.refine = Some(false);
        }
        if exact {
            options.tiled = Some(false);
        }
        if options.outputs.iter().any(|path| extension(path) == "html") {
            let declared = <Self as clap::Args>::augment_args(clap::Command::new("segment"));
            options.command = export::command(&declared, typed, options.save_tree.as_ref());
            // The page's command has a count, with which the preset for fields would merge its specks away.
            let is_for_fields = PRESETS.iter().any(|preset| {
                preset.finds_fields
                    && options.preset.as_ref().is_some_and(|name| name.eq_ignore_ascii_case(preset.name))
            });
            let is_weakest = options.criterion.as_ref().is_none_or(|name| name.eq_ignore_ascii_case("weakest-edge"));
            let has_no_level = options.cuts.is_empty() && options.mean_sizes.is_empty();
            if is_for_fields && is_weakest && has_no_level && options.min_size.is_none() && options.tree.is_none() {
                options.command.push("--min-size=0".into());
            }
        }
        options
    }
}
