//! What the interactive page embeds.

use std::path::Path;

use seg_core::criterion::{Criterion, Region, Variance};
use seg_core::{Cut, Merge, Statistics};
use vqseg_io::Notice;
use vqseg_io::view::{MAX_PAGE_PIXELS, MAX_PAGE_REGIONS, Page, View};

use crate::segment::plan::Levels;
use crate::segment::run::{Wishes, step_to_fit, survey};
use crate::segment::{Hierarchy, Job};
use crate::{Error, Result};

/// The regions of the page's finest level, unless more were asked for. More make the page larger and slower.
const USUAL_REGIONS: usize = 20_000;
/// The bands whose means the page lists: those of Sentinel-2.
const BANDS_SHOWN: usize = 13;
/// The longest side of a canvas that all browsers take.
const LONGEST_SIDE: usize = 16_000;

/// Writes the page, which opens at `start` regions.
pub(super) fn write_page(job: &Job, target: &Path, hierarchy: &Hierarchy, start: usize) -> Result<()> {
    let tree = hierarchy.tree();
    let cut = Cut::Count(start.clamp(USUAL_REGIONS, MAX_PAGE_REGIONS));
    if tree.count_at(cut) > MAX_PAGE_REGIONS {
        return Err(Error::unsuitable(format!("a page holds at most {MAX_PAGE_REGIONS} separate pieces")).at(target));
    }
    if job.plan.refine {
        job.context.notice(Notice::new("the page shows the tree's levels as they are before refining"));
    }
    if matches!(job.plan.levels, Levels::Fields(_)) || !job.plan.conditions.is_empty() {
        job.context.notice(Notice::new("the page shows the tree's levels as they are before any region is left out"));
    }
    if job.plan.is_approximate() && job.plan.targets.save_tree.is_none() {
        let text = "tiles merge to suit the count, so the page's command gives a slightly different level unless the tree is saved";
        job.context.notice(Notice::new(text));
    }
    let step = step_to_fit(job.inputs.shape(), MAX_PAGE_PIXELS, LONGEST_SIDE);
    let wishes = Wishes { view_step: Some(step), ..Wishes::default() };
    let survey = survey(job, hierarchy, &[hierarchy.level(cut)], wishes)?;
    let (statistics, Some((patch, shown))) = (&survey.levels[0].statistics, &survey.view) else { return Ok(()) };
    let view = View::new(patch, job.plan.targets.rgb);
    let labels = || 1..=statistics.regions() as u32;
    let merges = tree.merges_above(cut);
    let name = job.name.as_deref().unwrap_or(target).file_name();
    let page = Page {
        title: name.unwrap_or_default().to_string_lossy().into(),
        command: job.plan.targets.command.clone(),
        is_refined: job.plan.refine,
        bands: statistics.bands(),
        start,
        finest: *tree.counts().end(),
        step,
        pixels: labels().map(|label| statistics.pixels(label)).collect(),
        means: labels()
            .map(|label| statistics.bands_of(label).take(BANDS_SHOWN).map(|band| band.mean).collect())
            .collect(),
        colours: labels().map(|label| view.colour(|band| statistics.band(label, band).mean)).collect(),
        errors: errors(statistics, &merges),
        scores: hierarchy.scores.clone(),
        merges: merges.iter().map(|merge| merge.regions).collect(),
    };
    Ok(job.context.outputs.write(target, |path| Ok(std::fs::write(path, view.page(&page, shown)?)?))?)
}

/// The mean squared error before the merges and after each. Their own costs may be another criterion's.
fn errors(statistics: &Statistics, merges: &[Merge]) -> Vec<f64> {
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
    let values = statistics.total_pixels() as f64 * statistics.bands() as f64;
    errors.iter().map(|error| error / values).collect()
}
