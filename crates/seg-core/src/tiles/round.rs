//! The work that is done on each window of a picture, as data that can be sent to another machine.

use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use super::exact::{self, AnyTile, ExactPlan};
use super::refinement::{Moves, Refinement};
use super::tile::{TileGraph, merge_tile};
use super::{Demand, Plan, TileLabels, TiledLevel};
use crate::progress::report;
use crate::{Error, Picture, Settings, Window};

/// Whatever can read a picture's windows and work on them: threads, or the machines of a cluster.
pub trait Workers {
    /// Why reading, or the work, failed.
    type Error: From<Error>;

    /// Does the round's work on each of its windows, and returns the outcomes in their order.
    fn run(&self, round: &Round) -> Result<Vec<Outcome>, Self::Error>;

    /// May refuse a job before the work starts, for instance by its [need of memory](Demand::memory_needed).
    fn admit(&self, _demand: &Demand) -> Result<(), Self::Error> {
        Ok(())
    }
}

impl Workers for Picture<'_> {
    type Error = Error;

    fn run(&self, round: &Round) -> Result<Vec<Outcome>, Error> {
        let windows = round.windows();
        if windows.iter().any(|window| (0..3).any(|axis| window[axis].end > self.shape.sizes()[axis])) {
            return Err(Error::OtherPicture);
        }
        let windows = windows.par_iter().with_max_len(1).enumerate();
        windows.map(|(index, window)| round.work(index, &self.crop(window))).collect()
    }
}

/// What is done with every window of a round.
#[derive(Debug, Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Step(pub(super) Work);

#[derive(Debug, Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) enum Work {
    Sample,
    Merge { plan: Plan, for_refining: bool },
    MergeExactly(ExactPlan),
    Refine(Refinement),
}

/// One window's part in a round.
#[derive(Debug, Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Task {
    tile: usize,
    /// The window's labels so far, which only refining needs.
    labels: TileLabels,
}

/// What a step made of one window.
#[derive(Debug, Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Outcome(pub(super) Made);

#[derive(Debug, Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) enum Made {
    Sample(Picture<'static>),
    Merged(TileGraph, TileLabels),
    MergedExactly(AnyTile, TileLabels),
    Refined(Moves, TileLabels),
}

impl Step {
    /// Does one task, given the pixels of its window.
    pub fn run(&self, task: &Task, picture: &Picture, settings: &Settings) -> Result<Outcome, Error> {
        Ok(Outcome(match &self.0 {
            Work::Sample => Made::Sample(picture.sample(&picture.shape.whole())),
            Work::Merge { plan, for_refining } => {
                let (graph, labels) = merge_tile(plan, task.tile, picture, settings, *for_refining)?;
                Made::Merged(graph, labels)
            }
            Work::MergeExactly(plan) => {
                let (tile, labels) = exact::merge_tile(plan, task.tile, picture, settings)?;
                Made::MergedExactly(tile, labels)
            }
            Work::Refine(refinement) => {
                let (moves, labels) = refinement.refine_tile(task.tile, picture, task.labels.paint(), settings)?;
                Made::Refined(moves, labels)
            }
        }))
    }
}

/// One step, on many windows.
#[derive(Debug)]
pub struct Round<'a> {
    step: &'a Step,
    settings: &'a Settings<'a>,
    windows: Vec<Window>,
    /// The labels that refining starts from.
    labels: Option<&'a TiledLevel>,
    /// The round's share of the progress that the observer hears of.
    share: f64,
    begun: AtomicUsize,
}

impl<'a> Round<'a> {
    pub(super) fn new(step: &'a Step, settings: &'a Settings, windows: Vec<Window>, share: f64) -> Self {
        Self { step, settings, windows, labels: None, share, begun: AtomicUsize::new(0) }
    }

    pub(super) fn starting_from(self, labels: &'a TiledLevel) -> Self {
        Self { labels: Some(labels), ..self }
    }

    /// The windows, in raster order.
    pub fn windows(&self) -> &[Window] {
        &self.windows
    }

    /// Works on the window at `index`, on the calling thread, and reports the progress.
    pub fn work(&self, index: usize, picture: &Picture) -> Result<Outcome, Error> {
        let begun = self.begun.fetch_add(1, Ordering::Relaxed);
        report(self.settings.observer, self.share * begun as f64 / self.windows.len() as f64)?;
        self.step.run(&self.task(index), picture, self.settings)
    }

    /// What another machine needs for all the windows.
    pub fn step(&self) -> &Step {
        self.step
    }

    /// What another machine needs for the window with this index, beside its pixels.
    pub fn task(&self, index: usize) -> Task {
        let window = &self.windows[index];
        let labels = self.labels.map(|level| TileLabels::of(&level.labels(window), window[2].len()));
        Task { tile: index, labels: labels.unwrap_or_default() }
    }
}
