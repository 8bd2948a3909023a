//! The `vqseg` command: the terminal. The options and the work are in `vqseg-jobs`.

mod advice;
mod codebooks;
mod console;
mod guard;
mod help;
mod pictures;
mod segment;

use std::process::ExitCode;

use anyhow::Result;
use clap::{ArgMatches, CommandFactory, FromArgMatches, Parser, Subcommand};
use vqseg_jobs::Context;

use crate::console::{Console, Summary};
use crate::guard::Guard;

/// Partitions data by least squared error: regions from pictures, and codebooks from vectors.
#[derive(Parser)]
#[command(version, max_term_width = 110, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// How many threads to use [default: all cores]
    #[arg(long, global = true, help_heading = "General", value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// Print no summary, progress or notices
    #[arg(short, long, global = true, help_heading = "General")]
    quiet: bool,
    /// Print the summary as one JSON object
    #[arg(long, global = true, help_heading = "General")]
    json: bool,
    /// Print progress on standard error as lines of JSON, for programs
    #[arg(long, global = true, help_heading = "General")]
    progress: bool,
    /// Replace existing outputs
    #[arg(short = 'f', long, global = true, help_heading = "General")]
    overwrite: bool,
}

const EXAMPLES: &str = "Examples:
  vqseg segment scene.tif -n 500 -o fields.gpkg -o look.png
  vqseg train vectors.npy -k 256 -o codebook.npy
  vqseg palette photo.png -k 64 -o small.png";

#[derive(Subcommand)]
enum Command {
    Segment(Box<segment::Args>),
    Train(codebooks::TrainArgs),
    Assign(codebooks::AssignArgs),
    Compress(pictures::CompressArgs),
    Decompress(pictures::DecompressArgs),
    Palette(pictures::PaletteArgs),
    /// Print a completion script for a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

fn main() -> ExitCode {
    // On Windows no shell expands `*.png`.
    let typed = Cli::command().get_matches_from(wild::args_os());
    let cli = Cli::from_arg_matches(&typed).unwrap_or_else(|error| error.exit());
    // Both must last as long as the guard's thread does.
    let console: &Console = Box::leak(Console::new(cli.quiet, cli.json, cli.progress).into());
    let context: &Context = Box::leak(Context::new(cli.overwrite, console).into());
    let Err(error) = run(cli, &typed, console, context) else { return ExitCode::SUCCESS };
    let of_job = error.downcast_ref::<vqseg_jobs::Error>();
    console.error(&of_job.map_or_else(|| error.to_string(), advice::of_error));
    ExitCode::from(if of_job.is_some_and(vqseg_jobs::Error::is_usage) { 2 } else { 1 })
}

fn run(cli: Cli, typed: &ArgMatches, console: &'static Console, context: &'static Context) -> Result<()> {
    let no_threads = "cannot start a thread, for want of memory or of processes";
    let guard = anyhow::Context::context(Guard::start(console, context), no_threads)?;
    let pool = rayon::ThreadPoolBuilder::new().num_threads(cli.threads.map_or(0, usize::from)).build();
    let pool = anyhow::Context::context(pool, no_threads)?;
    let summary = pool.install(|| match cli.command {
        Command::Segment(args) => args.run(typed, context, guard),
        Command::Train(args) => args.run(context, guard),
        Command::Assign(args) => args.run(context, guard),
        Command::Compress(args) => args.run(context, guard),
        Command::Decompress(args) => args.run(context, guard),
        Command::Palette(args) => args.run(context, guard),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "vqseg", &mut script);
            let text = String::from_utf8_lossy(&script).into_owned();
            Ok(Summary { json: serde_json::json!({ "script": text }), text })
        }
    })?;
    Ok(console.finish(summary, context)?)
}
