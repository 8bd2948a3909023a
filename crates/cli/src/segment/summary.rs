//! What the command prints of a finished job.

use serde_json::json;
use vqseg_jobs::io::raster::Band;
use vqseg_jobs::io::text::{counted, short};
use vqseg_jobs::segment::{self, Choice, LevelSummary, Options};

use crate::advice::flag;
use crate::console::{Summary, printable};

/// The most bands that the text lists. The JSON has them all.
const BANDS_SHOWN: usize = 8;
const SCORE_NAME: &str = "variance within regions plus Moran's I (Espindola and others, 2006)";

pub fn summary(made: segment::Summary, options: &Options) -> Summary {
    let segment::Summary {
        pixels,
        bands,
        described_bands,
        shape,
        levels,
        tiled,
        exact,
        cost_of_fields,
        preset,
        score,
        ..
    } = made;
    let entry = |level: &LevelSummary| json!({ "regions": level.regions, "pixels": level.pixels, "sse": level.squared_error, "std": level.deviations });
    let entries: Vec<_> = levels.iter().map(entry).collect();
    let mut json =
        json!({ "pixels": pixels, "bands": bands, "shape": shape, "tiled": tiled, "exact": exact, "levels": entries });
    let method = if exact { "exact" } else { "tiled" };
    let mut lines = vec![format!("{} in {}, {method}", counted(pixels, "pixel"), counted(bands, "band"))];
    if described_bands.iter().any(|band| *band != Band::default()) {
        json["described_bands"] = json!(described_bands);
    }
    // The order of the bands follows from that of the files, and the options count them in it.
    if options.inputs.len() > 1 && described_bands.iter().any(|band| !band.name.is_empty()) {
        let named = described_bands.iter().zip(1..).map(|(band, number)| format!("{number} {}", printable(&band.name)));
        lines.push(format!("bands: {}", first_few(named.collect()).join(", ")));
    }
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
    if let Some(cost) = cost_of_fields {
        lines.push(format!("cut at --max-cost {cost}, without the regions that are too small or thin for a field"));
        json["cost_of_fields"] = cost.into();
    }
    lines.extend(levels.iter().map(|level| describe(level, pixels)));
    Summary { text: lines.join("\n"), json }
}

/// Some options as they would be typed.
pub fn spelled(choices: &[Choice]) -> String {
    let words = choices.iter().flat_map(|(name, value)| [Some(flag(name)), value.clone()]);
    words.flatten().collect::<Vec<_>>().join(" ")
}

fn first_few(mut of_bands: Vec<String>) -> Vec<String> {
    if of_bands.len() > BANDS_SHOWN {
        of_bands.splice(BANDS_SHOWN.., ["...".into()]);
    }
    of_bands
}

fn describe(level: &LevelSummary, pixels: u64) -> String {
    let percent = 100 * level.pixels / pixels;
    let share = if level.pixels < pixels { format!(" on {percent}% of the pixels") } else { String::new() };
    let shown = first_few(level.deviations.iter().map(|&deviation| short(deviation)).collect());
    format!(
        "{}{share}: squared error {}, deviation {}",
        counted(level.regions, "region"),
        short(level.squared_error),
        shown.join(" ")
    )
}
