//! Training on vectors that are all in memory, or mapped into it.

use vq_core::{Settings, Silhouette, Trained, Vectors};
use vqseg_io::vectors::concatenate;
use vqseg_io::{Notice, Remedy};

use super::charts;
use super::memory::admit;
use super::options::Options;
use super::work::{Given, Outcome};
use crate::codebook::input::{Batch, Input};
use crate::codebook::inputs::Inputs;
use crate::codebook::labels::{LabelTarget, write_table};
use crate::codebook::stored::Stored;
use crate::codebook::{Summary, Trial, renumber, vectors};
use crate::{Context, Error, Phase, Result};

/// The share of the variance above which one column all but decides the clusters, and earns a notice. A lower share
/// would warn of more tables that need no standardising.
const NEARLY_ALL: f64 = 0.9;
/// The silhouette below which Kaufman and Rousseeuw see no structure.
const NO_STRUCTURE: f64 = 0.25;

/// Reads all the vectors, trains on them, and writes their labels.
pub(super) fn train(options: &Options, given: Given, inputs: Inputs, context: &Context) -> Result<Outcome> {
    let target =
        options.labels.as_deref().map(|path| LabelTarget::new(path, &inputs, options.subspaces)).transpose()?;
    let mut summary = inputs.summary();
    let names = inputs.names.clone();
    let table_options = inputs.options.table.clone();
    let mut parts = context.timed(Phase::Read, || inputs.all(context))?;
    let is_table = parts[0].is_table();
    let (batch, ends) = context.timed(Phase::Read, || read_all(&mut parts, options))?;
    let blame = |error| blame(options, &ends, error);

    let weights = given.weights.as_ref().map(|weights| batch.of_complete_rows(weights));
    let vectors = vectors(&batch.vectors, options.vectors.cosine)?;
    let vectors = if let Some(weights) = &weights { vectors.weighted(weights) } else { vectors };
    let needs_deviations = options.standardize || (is_table && !options.vectors.cosine);
    let mut units: Option<Vec<f64>> = None;
    if needs_deviations {
        let deviations = vectors.deviations().map_err(blame)?;
        if options.standardize {
            // A column that never varies counts for nothing in any unit.
            let unit = |&deviation: &f64| if deviation > 0.0 { deviation } else { 1.0 };
            units = Some(deviations.iter().map(unit).collect());
        } else {
            note_a_leading_column(&deviations, names.as_deref(), context);
        }
    }
    let vectors = if let Some(units) = &units { vectors.clone().in_units(units) } else { vectors.clone() };

    let observer = context.progress("Training");
    let start = given.start_in(units.as_deref());
    let has_clusters_chart = options.plot.is_some() && (is_table || options.largest_size.is_some());
    let settings = Settings {
        start: start.as_ref().map(|start| start.view()),
        labels: target.is_some() || options.table.is_some() || options.plot.is_some() || options.largest_size.is_some(),
        observer: Some(&observer),
        ..options.training.settings(given.size)
    };
    let largest = Settings { size: options.largest_size.unwrap_or(given.size), ..settings };
    admit(&vectors, &largest, options.subspaces).map_err(|error| error.at(&options.vectors.inputs[0]))?;
    let mut charts = Vec::new();
    let (values, labels, distinct) = if let Some(subspaces) = options.subspaces {
        let trained = context.timed(Phase::Compute, || vq_core::train_product(&vectors, subspaces, &settings));
        let vq_core::ProductQuantizer { codebooks, codes, mse, distinct } = trained.map_err(blame)?;
        summary.mse = mse;
        (codebooks.into_dyn(), codes.into_raw_vec_and_offset().0, distinct)
    } else {
        let trained = context.timed(Phase::Compute, || best_size(&vectors, &settings, largest.size));
        let (trained, trials) = trained.map_err(blame)?;
        let size = trained.codebook.nrows();
        if has_clusters_chart {
            let names = names.as_deref().unwrap_or_default();
            charts.push(charts::of_clusters(&vectors, &trained.labels, names, units.as_deref()));
        }
        charts.extend(if trials.is_empty() { charts::of_training(&trained) } else { charts::of_sizes(&trials, size) });
        if !trials.is_empty() && trials.iter().all(|trial| trial.silhouette < NO_STRUCTURE) {
            let text = format!("no size has a silhouette of {NO_STRUCTURE}, so the data shows no clear clusters");
            context.notice(Notice::new(text));
        }
        summary.mse = trained.mse;
        summary.is_estimated = trained.labels.is_empty();
        summary.trials = trials;
        (trained.codebook.into_dyn(), trained.labels, size)
    };

    context.stage("Writing");
    let codebook = Stored { values, names, units: units.clone() };
    context.timed(Phase::Write, || -> Result<()> {
        if let Some(target) = target {
            let mut sink = target.open(&context.outputs, codebook.size())?;
            sink.write(&labels, &batch)?;
            sink.finish()?;
        }
        if let Some(path) = &options.table {
            let labels = batch.with_gaps(&labels, 1);
            write_table(path, &options.vectors.inputs[0], &table_options, &labels, &context.outputs)?;
        }
        Ok(())
    })?;
    summary.count(&batch);
    let summary = Summary { size: codebook.size(), subspaces: options.subspaces, ..summary };
    Ok(Outcome { codebook, is_single: vectors.has_f32_codebook(), distinct, charts, summary })
}

/// Reads all the inputs as one set. Also returns the number of vectors up to the end of each input.
fn read_all<'a>(inputs: &'a mut [Input], options: &Options) -> Result<(Batch<'a>, Vec<usize>)> {
    let mut parts = Vec::new();
    let mut ends = Vec::new();
    let mut blocks = None;
    let mut complete = Vec::new();
    for (input, path) in inputs.iter_mut().zip(&options.vectors.inputs) {
        let batch = input.read_all(path)?;
        ends.push(ends.last().unwrap_or(&0) + batch.vectors.shape()[0]);
        blocks = batch.blocks;
        if options.vectors.table.drop_missing {
            complete.extend(batch.complete.unwrap_or_else(|| vec![true; batch.vectors.shape()[0]]));
        }
        parts.push((path.as_path(), batch.vectors));
    }
    let complete = if complete.is_empty() { None } else { Some(complete) };
    Ok((Batch { vectors: concatenate(parts)?, blocks, complete }, ends))
}

/// Gives notice of a column that holds nearly all the variance.
fn note_a_leading_column(deviations: &[f64], names: Option<&[String]>, context: &Context) {
    let total: f64 = deviations.iter().map(|deviation| deviation * deviation).sum();
    let shares = deviations.iter().map(|deviation| deviation * deviation / total).enumerate();
    for (column, share) in shares.filter(|&(_, share)| share > NEARLY_ALL && deviations.len() > 1) {
        let name = names.map_or_else(|| format!("{}", column + 1), |names| format!("{:?}", names[column]));
        let text = format!("column {name} holds {:.1}% of the variance, so the others hardly count", 100.0 * share);
        context.notice(Notice::new(text).with(Remedy::Standardize));
    }
}

/// Trains every size from `settings.size` to `largest`, and keeps the smallest of those with the highest silhouette.
/// The list of trials is empty if there is only one size.
fn best_size(vectors: &Vectors, settings: &Settings, largest: usize) -> Result<(Trained, Vec<Trial>), vq_core::Error> {
    let time_limit = settings.time_limit.map(|limit| limit.div_f64((largest - settings.size + 1) as f64));
    let train = |size: usize| vq_core::train(vectors, &Settings { size, time_limit, ..*settings });
    let mut best = train(settings.size)?;
    if largest == settings.size {
        return Ok((best, Vec::new()));
    }
    let judge = Silhouette::new(vectors)?;
    let trial = |trained: &Trained| Trial {
        size: trained.codebook.nrows(),
        mse: trained.mse,
        silhouette: judge.score(&trained.labels),
    };
    let mut trials = vec![trial(&best)];
    for size in settings.size + 1..=largest {
        let trained = train(size)?;
        if trained.codebook.nrows() < size {
            break;
        }
        let new = trial(&trained);
        if trials.iter().all(|old| new.silhouette > old.silhouette) {
            best = trained;
        }
        trials.push(new);
    }
    Ok((best, trials))
}

/// Attaches to an error the file that it is about. A row is then counted from the start of its own file.
fn blame(options: &Options, ends: &[usize], error: vq_core::Error) -> Error {
    let (vq_core::Error::Value { row, .. } | vq_core::Error::NoDirection { row }) = error else {
        return options.blame(error);
    };
    let input = ends.partition_point(|&end| end <= row).min(ends.len() - 1);
    let first = if input == 0 { 0 } else { ends[input - 1] };
    Error::from(renumber(error, -(first as isize))).at(&options.vectors.inputs[input])
}
