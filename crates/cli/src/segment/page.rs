//! What the interactive page embeds.

use std::path::{Path, PathBuf};

use anyhow::Result;
use seg_core::criterion::{Criterion, Region, Variance};
use seg_core::{BandWeights, Cut, Merge, Statistics, Tree};
use vqseg_io::raster::Strip;
use vqseg_io::view::{Page, View};

use super::{Args, Job, whole_picture};

/// The page's finest level has this many regions, or as many as were asked for up to the second figure.
const REGIONS: [usize; 2] = [20_000, 65_535];
const BANDS_SHOWN: usize = 13;

pub(super) fn write(job: &Job, target: &Path, strip: &Strip, tree: &Tree, start: usize) -> Result<()> {
    let level = tree.cut(Cut::Count(start.clamp(REGIONS[0], REGIONS[1])));
    anyhow::ensure!(
        level.regions() <= REGIONS[1],
        "{}: a page holds at most {} separate pieces",
        target.display(),
        REGIONS[1]
    );
    if job.args.refine {
        job.context.console.notice("the page shows the tree's levels as they are before --refine");
    }
    let statistics = Statistics::of(&whole_picture(strip)?, &level)?;
    let view = View::new(strip, job.args.rgb(statistics.bands())?);
    let (labels, merges) = (|| 1..=level.regions() as u32, tree.merges_above(level.clone()));
    let page = Page {
        title: job.args.inputs[0].file_name().unwrap_or_default().to_string_lossy().into(),
        command: command(job.args),
        start,
        finest: *tree.counts().end(),
        pixels: labels().map(|label| statistics.pixels(label)).collect(),
        means: labels()
            .map(|label| statistics.bands_of(label).take(BANDS_SHOWN).map(|band| band.mean as f32).collect())
            .collect(),
        colours: labels().map(|label| view.colour(|band| statistics.band(label, band).mean)).collect(),
        errors: errors(&statistics, &merges),
        merges: merges.iter().map(|merge| merge.regions).collect(),
    };
    Ok(job.context.outputs.write(target, |path| Ok(std::fs::write(path, view.page(&page, level.labels())?)?))?)
}

/// The mean squared error before the merges and after each. Their own costs may be another criterion's.
fn errors(statistics: &Statistics, merges: &[Merge]) -> Vec<f32> {
    let variance = Variance { weights: vec![1.0; statistics.bands()] };
    let summed = |label: u32| {
        let pixels = statistics.pixels(label) as f64;
        (pixels, statistics.bands_of(label).map(|band| band.mean * pixels).collect())
    };
    let mut regions: Vec<(f64, Vec<f64>)> = (1..=statistics.regions() as u32).map(summed).collect();
    let mut errors = vec![statistics.squared_errors().iter().sum::<f64>()];
    for merge in merges {
        let [a, b] = merge.regions.map(|number| Region {
            pixels: regions[number as usize].0,
            sums: &regions[number as usize].1,
            extra: &[],
        });
        errors.push(errors[errors.len() - 1] + variance.cost(a, b, ()));
        regions.push((a.pixels + b.pixels, a.sums.iter().zip(b.sums).map(|(a, b)| a + b).collect()));
    }
    errors.iter().map(|error| (error / (statistics.total_pixels() * statistics.bands() as u64) as f64) as f32).collect()
}

/// The command that makes the same tree, without its cuts and outputs.
fn command(args: &Args) -> String {
    fn list<T: ToString>(values: &[T]) -> String {
        values.iter().map(T::to_string).collect::<Vec<_>>().join(",")
    }
    let path = |path: &PathBuf| {
        let text = path.to_string_lossy();
        if text.starts_with('-') { format!("./{text}") } else { text.into() }
    };
    let weights = |weights: &BandWeights| match weights {
        BandWeights::Given(weights) => list(weights),
        _ => "standardize".into(),
    };
    let options = [
        ("bands", args.bands.as_ref().map(|bands| list(&bands.0))),
        ("nodata", args.nodata.map(|value| format!("{value:?}"))),
        ("mask", args.mask.as_ref().map(path)),
        ("criterion", args.criterion.clone()),
        ("shape", args.shape.map(|value| value.to_string())),
        ("compactness", args.compactness.map(|value| value.to_string())),
        ("band-weights", args.band_weights.as_ref().map(weights)),
        ("connectivity", args.connectivity.map(|value| value.to_string())),
        ("min-size", args.min_size.map(|value| value.to_string())),
        ("tolerance", args.tolerance.map(|value| value.to_string())),
        ("initial", args.initial.as_ref().map(path)),
        ("boundaries", args.boundaries.as_ref().map(path)),
        ("tree", args.tree.as_ref().or(args.save_tree.as_ref()).map(path)),
    ];
    let mut words = vec!["vqseg".into(), "segment".into()];
    words.extend(args.inputs.iter().map(path).chain(args.lab.then(|| "--lab".into())));
    words.extend(options.into_iter().filter_map(|(name, value)| Some([format!("--{name}"), value?])).flatten());
    shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default()
}
