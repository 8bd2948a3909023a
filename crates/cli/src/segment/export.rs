//! The command that a page shows for exporting a level.

use std::path::PathBuf;

use clap::ArgMatches;

/// The options that a command which exports one level goes without, by the names of their fields.
const NOT_OF_A_LEVEL: [&str; 13] = [
    "regions",
    "mean_sizes",
    "max_cost",
    "scale",
    "outputs",
    "lonlat",
    "style",
    "rgb",
    "means",
    "classes",
    "class_map",
    "seed",
    "save_tree",
];

/// The `segment` command as it was typed, without its cuts and outputs, and with the tree that it saves.
pub fn command(segment: &clap::Command, all: &ArgMatches, saved: Option<&PathBuf>) -> Vec<String> {
    let Some(typed) = all.subcommand_matches("segment") else { return Vec::new() };
    let mut words: Vec<String> = vec!["vqseg".into(), "segment".into()];
    for argument in segment.get_arguments() {
        let name = argument.get_id().as_str();
        let is_replaced = saved.is_some() && ["tree", "tiled", "tile_size", "exact"].contains(&name);
        if NOT_OF_A_LEVEL.contains(&name)
            || is_replaced
            || typed.value_source(name) != Some(clap::parser::ValueSource::CommandLine)
        {
            continue;
        }
        let is_turned_on = |value: &str| argument.is_require_equals_set() && value == "yes";
        for value in typed.get_raw(name).into_iter().flatten().map(|value| value.to_string_lossy()) {
            match argument.get_long() {
                None => words.push(not_an_option(&value)),
                Some(long) if !argument.get_action().takes_values() || is_turned_on(&value) => {
                    words.push(format!("--{long}"))
                }
                Some(long) if value.starts_with('-') || argument.is_require_equals_set() => {
                    words.push(format!("--{long}={value}"))
                }
                Some(long) => words.extend([format!("--{long}"), value.into()]),
            }
        }
    }
    words.extend(saved.into_iter().flat_map(|path| ["--tree".into(), not_an_option(&path.to_string_lossy())]));
    words
}

fn not_an_option(path: &str) -> String {
    if path.starts_with('-') { format!("./{path}") } else { path.into() }
}
