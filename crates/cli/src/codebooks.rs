//! `vqseg train` and `vqseg assign`.

use std::path::PathBuf;

use serde_json::json;
use vqseg_jobs::io::text::{counted, short};
use vqseg_jobs::values::positive;
use vqseg_jobs::{Context, Result, assign, train};

use crate::console::{Summary, printable};
use crate::guard::Guard;
use crate::help::short_help;

/// The options that `-h` shows.
const USUAL: &[&str] = &[
    "inputs",
    "size",
    "codebook",
    "output",
    "labels",
    "table",
    "plot",
    "standardize",
    "subspaces",
    "effort",
    "cosine",
    "columns",
    "drop_missing",
];

const TRAIN_EXAMPLES: &str = "Examples:
  vqseg train vectors.npy -k 1024 -o codebook.npy --labels labels.npy
  vqseg train customers.csv -k 2-12 --standardize --table clustered.csv --plot clusters.svg
  vqseg train picture.png --block 4x4 -k 256 --method realloc --plot rounds.svg
  vqseg train embeddings.fvecs -k 256 --subspaces 16 -o pq.npy";

const ASSIGN_EXAMPLES: &str = "Examples:
  vqseg assign vectors.npy --codebook codebook.npy -o labels.npy
  vqseg assign shard*.npy --codebook codebook.npy -o 'labels/{name}.npy'
  vqseg assign scene.tif --codebook classes.csv -o classes.tif";

/// Train a codebook: k-means that escapes local minima
#[derive(clap::Args)]
#[command(after_help = TRAIN_EXAMPLES, mut_args = short_help(USUAL))]
pub struct TrainArgs {
    /// How many codevectors, or a range such as 2-12 from which the silhouette picks
    #[arg(short = 'k', long, value_name = "M", value_parser = sizes, required_unless_present = "init")]
    size: Option<(usize, Option<usize>)>,
    #[command(flatten)]
    options: train::Options,
}

/// Label each vector with its nearest codevector
#[derive(clap::Args)]
#[command(after_help = ASSIGN_EXAMPLES, mut_args = short_help(USUAL))]
pub struct AssignArgs {
    /// Write labels from 0 (.npy, .csv), or a picture's class raster from 1 (.tif). With {name} in it, one file for each input
    #[arg(short, long, value_name = "LABELS", required_unless_present = "table")]
    output: Option<PathBuf>,
    #[command(flatten)]
    options: assign::Options,
}

impl TrainArgs {
    pub fn run(self, context: &Context, guard: &Guard) -> Result<Summary> {
        let (size, largest_size) = self.size.unzip();
        let options = train::Options { size, largest_size: largest_size.flatten(), ..self.options };
        guard.watch(options.files_read());
        let made = train::run(&options, context)?;
        let set = format!("{} of {}", counted(made.vectors, "vector"), counted(made.dimensions, "dimension"));
        let each =
            options.subspaces.map(|count| format!(" in each of {}", counted(count, "subspace"))).unwrap_or_default();
        Ok(summary(&made, format!("{set}\n{}{}{each}", trials(&made), counted(made.size, "codevector"))))
    }
}

impl AssignArgs {
    pub fn run(self, context: &Context, guard: &Guard) -> Result<Summary> {
        let options = assign::Options { output: self.output.unwrap_or_default(), ..self.options };
        guard.watch(options.vectors.files_read().chain([&options.codebook]));
        let made = assign::run(&options, context)?;
        Ok(summary(
            &made,
            format!("{} assigned to {}", counted(made.vectors, "vector"), counted(made.size, "codevector")),
        ))
    }
}

/// A size, or the two ends of a range.
fn sizes(text: &str) -> std::result::Result<(usize, Option<usize>), String> {
    match text.split_once('-').filter(|(least, _)| !least.is_empty()) {
        Some((least, largest)) => Ok((positive(least)?, Some(positive(largest)?))),
        None => Ok((positive(text)?, None)),
    }
}

fn trials(made: &train::Summary) -> String {
    let line = |trial: &train::Trial| {
        let mark = if trial.size == made.size { "  kept" } else { "" };
        format!("{:>4}  {:>10}  {:>10.3}{mark}\n", trial.size, short(trial.mse), trial.silhouette)
    };
    let header = if made.trials.is_empty() { "" } else { "size         MSE  silhouette\n" };
    header.to_owned() + &made.trials.iter().map(line).collect::<String>()
}

fn summary(made: &train::Summary, text: String) -> Summary {
    /// The most columns that the text names. The JSON has them all.
    const MOST_NAMED: usize = 20;
    let list = |what: &str, names: &[String]| match names.len() {
        0 => String::new(),
        1..=MOST_NAMED => format!("{what}: {}\n", printable(&names.join(", "))),
        count => format!("{what}: {} and {} more\n", printable(&names[..MOST_NAMED].join(", ")), count - MOST_NAMED),
    };
    let mut lines = list("columns used", &made.columns) + &list("columns left out", &made.left_out);
    if made.incomplete > 0 {
        lines += &format!("{} with empty cells left out\n", counted(made.incomplete, "row"));
    }
    let train::Summary { vectors, dimensions, size, subspaces, mse, .. } = made;
    let trial = |trial: &train::Trial| json!({ "size": trial.size, "mse": trial.mse, "silhouette": trial.silhouette });
    Summary {
        text: format!("{lines}{text}: MSE {}{}", short(*mse), if made.is_estimated { " (estimated)" } else { "" }),
        json: json!({
            "vectors": vectors, "dimensions": dimensions, "size": size, "subspaces": subspaces, "mse": mse,
            "estimated": made.is_estimated, "columns": made.columns, "left_out": made.left_out,
            "incomplete_rows": made.incomplete, "sizes": made.trials.iter().map(trial).collect::<Vec<_>>(),
        }),
    }
}
