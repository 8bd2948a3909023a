//! Training on files that are read a batch at a time: a search on a summary of them, then GLA on all.

use ndarray::Array2;
use vq_core::{CellSums, Codebook, Settings, Vectors};

use super::memory::admit;
use super::options::Options;
use super::work::{Given, Outcome};
use crate::codebook::assign::{Quantiser, label};
use crate::codebook::inputs::Inputs;
use crate::codebook::labels::LabelTarget;
use crate::codebook::stored::Stored;
use crate::codebook::{Summary, vectors};
use crate::{Context, Phase, Result};

/// Trains in several passes over the inputs, and writes the labels in one more.
pub(super) fn train(options: &Options, given: Given, mut inputs: Inputs, context: &Context) -> Result<Outcome> {
    let target =
        options.labels.as_deref().map(|path| LabelTarget::new(path, &inputs, options.subspaces)).transpose()?;
    let observer = context.progress("Training");
    let settings = Settings {
        start: given.start.as_ref().map(|start| start.view()),
        observer: Some(&observer),
        ..options.training.settings(given.size)
    };
    let mut sample = None;
    let mut total_weight = 0.0;
    let mut summary = pass(options, &given, &mut inputs, context, |part, weight| {
        total_weight += weight;
        let capacity = vq_core::Summary::capacity_for(&settings, part.dimensions());
        sample.get_or_insert_with(|| vq_core::Summary::new(capacity, settings.seed)).add(part)
    })?;
    let sample = sample.ok_or_else(|| options.blame(vq_core::Error::NoWeight))?;
    let sample = sample.vectors();
    let is_single = sample.has_f32_codebook();
    admit(&sample, &settings, options.subspaces)?;

    let (values, distinct) = if let Some(subspaces) = options.subspaces {
        let trained = context.timed(Phase::Compute, || vq_core::train_product(&sample, subspaces, &settings));
        let trained = trained.map_err(|error| options.blame(error))?;
        (summary.mse, summary.is_estimated) = (trained.mse, true);
        (trained.codebooks.into_dyn(), trained.distinct)
    } else {
        let sums_of_all = |codevectors: &Array2<f64>| -> Result<CellSums> {
            let prepare = if options.vectors.cosine { Codebook::by_angle } else { Codebook::new };
            let codebook = prepare(codevectors.view())?;
            let offsets = Array2::zeros(codevectors.dim());
            let mut sums = CellSums { weights: vec![0.0; codebook.size()], offsets, distortion: 0.0 };
            pass(options, &given, &mut inputs, context, |part, _| codebook.cell_sums(part).map(|more| sums += more))?;
            Ok(sums)
        };
        let trained = vq_core::train_in_parts(&sample, &settings, is_single, sums_of_all)?;
        summary.mse = trained.distortion / (total_weight * summary.dimensions as f64);
        (trained.codebook.clone().into_dyn(), trained.codebook.nrows())
    };
    let codebook = Stored { values, names: inputs.names.clone(), units: None };
    if let Some(target) = target {
        context.stage("Writing");
        let quantiser = Quantiser::new(&codebook, options.vectors.cosine)?;
        let mut sink = target.open(&context.outputs, codebook.size())?;
        for index in 0..options.vectors.count() {
            label(&mut inputs, index, &quantiser, context, |labels, batch| sink.write(labels, batch))?;
        }
        sink.finish()?;
    }
    let summary = Summary { size: codebook.size(), subspaces: options.subspaces, ..summary };
    Ok(Outcome { codebook, is_single, distinct, charts: Vec::new(), summary })
}

/// Reads all the inputs once. Calls `work` with each batch that has any weight, and with the batch's total weight.
fn pass(
    options: &Options,
    given: &Given,
    inputs: &mut Inputs,
    context: &Context,
    mut work: impl FnMut(&Vectors, f64) -> Result<(), vq_core::Error>,
) -> Result<Summary> {
    let mut summary = inputs.summary();
    let rows = |summary: &Summary| summary.vectors + summary.incomplete;
    for index in 0..options.vectors.count() {
        inputs.for_each_batch(index, context, |batch| {
            let first = rows(&summary);
            summary.count(batch);
            let part = vectors(&batch.vectors, options.vectors.cosine)?;
            // A batch beyond the end of the weights gets none, and is only counted, so that the error gives the true
            // total.
            let weights = given.weights.as_ref().map(|all| all.get(first..rows(&summary)).unwrap_or_default());
            let weights = weights.map(|weights| batch.of_complete_rows(weights));
            let (part, weight) = match &weights {
                Some(weights) if weights.iter().all(|&weight| weight == 0.0) => return Ok(()),
                Some(weights) => (part.weighted(weights), weights.iter().sum()),
                None if part.is_empty() => return Ok(()),
                None => (part, batch.vectors.shape()[0] as f64),
            };
            Ok(context.timed(Phase::Compute, || work(&part, weight))?)
        })?;
    }
    let vectors = rows(&summary);
    if let Some(weights) = &given.weights
        && weights.len() != vectors
    {
        return Err(options.blame(vq_core::Error::WeightCount { weights: weights.len(), vectors }));
    }
    Ok(summary)
}
