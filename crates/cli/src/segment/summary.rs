//! What the command prints of a finished job.

use serde_json::json;
use vqseg_jobs::io::text::{counted, short};
use vqseg_jobs::segment::{self, Choice, LevelSummary, Options};

use crate::console::Summary;

/// The summary shows the deviations of so many bands.
const BANDS_SHOWN: usize = 8;
const SCORE_NAME: &str = "variance within regions plus Moran's I (Espindola and others, 2006)";

pub fn summary(made: segment::Summary, options: &Options) -> Summary {
    let segment::Summary { pixels, bands, shape, levels, tiled, preset, score } = made;
    let entry =
        |level: &LevelSummary| json!({ "regions": level.regions, "sse": level.squared_error, "std": level.deviations });
    let entries: Vec<_> = levels.iter().map(entry).collect();
    let mut json = json!({ "pixels": pixels, "bands": bands, "shape": shape, "tiled": tiled, "levels": entries });
    let method = if tiled { "tiled" } else { "exact" };
    let mut lines = vec![format!("{} in {}, {method}", counted(pixels, "pixel"), counted(bands, "band"))];
    if let Some(name) = options.preset.as_deref().map(str::to_lowercase) {
        lines.push(format!(
            "preset {name}: {}",
            if preset.is_empty() { "nothing left to choose".into() } else { spelled(&preset) }
        ));
        json["preset"] = json!({ "name": name, "options": spelled(&preset) });
    }
    if let Some(score) = score {
        lines.push(format!("count chosen by {SCORE_NAME}: variance {:.3}, I {:.3}", score.variance, score.likeness));
        json["auto"] = json!({ "score": SCORE_NAME, "regions": score.regions, "variance": score.variance, "morans_i": score.likeness });
    }
    lines.extend(levels.iter().map(describe));
    Summary { text: lines.join("\n"), json }
}

/// As they would be typed.
pub fn spelled(choices: &[Choice]) -> String {
    let words = choices.iter().flat_map(|(name, value)| [Some(format!("--{}", name.replace('_', "-"))), value.clone()]);
    words.flatten().collect::<Vec<_>>().join(" ")
}

fn describe(level: &LevelSummary) -> String {
    let mut shown: Vec<String> = level.deviations.iter().take(BANDS_SHOWN).map(|&deviation| short(deviation)).collect();
    shown.extend((level.deviations.len() > BANDS_SHOWN).then(|| "...".into()));
    format!(
        "{}: squared error {}, deviation {}",
        counted(level.regions, "region"),
        short(level.squared_error),
        shown.join(" ")
    )
}
