//! Sources that lie anywhere on one grid, as one source. The gaps between them are missing.
//!
//! That serves for files side by side, for a window of a scene, and for a layer that covers other ground than its scene.

use std::path::Path;

use seg_core::{Shape, Window};

use super::cover::{assembled, covered};
use super::{Band, Layout, Patch, Scene, Source, unlike_bands};
use crate::{Cause, Error, NumberType, memory};

/// A source on a grid of its own choosing.
pub struct Mosaic<'a> {
    /// Each source with the row and column of its first pixel. Where they overlap, the last that has a value wins.
    pieces: Vec<([isize; 2], Scene<'a>)>,
    layout: Layout,
    bands: Vec<Band>,
}

impl<'a> Mosaic<'a> {
    /// Scenes with like bands that lie side by side on one grid. There must be at least one.
    pub fn of(scenes: Vec<Scene<'a>>) -> Result<Self, Error> {
        let Some(first) = scenes.first() else { return Err(Cause::Unsuitable("no input".into()).at(Path::new(""))) };
        let mut corners = vec![[0; 2]];
        for scene in &scenes[1..] {
            corners.push(corner_beside(first, scene).map_err(|difference| {
                let message =
                    format!("lies beside {}, but {difference}, so they make no mosaic", first.name().display());
                Cause::Unsuitable(message).at(scene.name())
            })?);
        }
        let least = [0, 1].map(|axis| corners.iter().map(|corner| corner[axis]).min().unwrap_or(0));
        corners.iter_mut().for_each(|corner| *corner = [corner[0] - least[0], corner[1] - least[1]]);
        let end = |axis: usize| {
            let ends = corners.iter().zip(&scenes).map(|(at, scene)| at[axis] as usize + scene.size()[1 + axis]);
            ends.max().unwrap_or(0)
        };
        let size = [first.size()[0], end(0), end(1)];
        let layout = Layout { size, georeference: first.layout().georeference.moved(least), ..first.layout().clone() };
        let bands = first.described_bands().to_vec();
        Ok(Self { pieces: corners.into_iter().zip(scenes).collect(), layout, bands })
    }

    /// One scene with its first pixel at the row and column `corner` of a grid.
    pub(super) fn placed(scene: Scene<'a>, corner: [isize; 2], layout: Layout) -> Self {
        Self { bands: scene.described_bands().to_vec(), pieces: vec![(corner, scene)], layout }
    }

    /// The part of the mosaic that lies in a window.
    pub fn cropped(mut self, window: &Window) -> Self {
        for (corner, _) in &mut self.pieces {
            *corner = [0, 1].map(|axis| corner[axis] - window[1 + axis].start as isize);
        }
        Self { layout: self.layout.window(window), ..self }
    }

    /// The grid.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// What is known of each band.
    pub fn described_bands(&self) -> &[Band] {
        &self.bands
    }

    /// Whether no source reaches the grid.
    pub(super) fn is_uncovered(&self) -> bool {
        (0..self.pieces.len()).all(|piece| self.covered(piece, &Shape::from(self.size()).whole()).is_none())
    }

    /// Whether every pixel is missing.
    pub(super) fn is_blank(&self) -> Result<bool, Error> {
        /// The rows that are read at a time. Most layers show a value in their first strip.
        const ROWS_AT_ONCE: usize = 256;
        let [planes, rows, columns] = self.size();
        for first in (0..rows).step_by(ROWS_AT_ONCE) {
            let mut strip = self.read(&[0..planes, first..rows.min(first + ROWS_AT_ONCE), 0..columns])?;
            strip.mark_infinite();
            if strip.valid.is_none_or(|valid| valid.iter().any(|&valid| valid)) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn covered(&self, piece: usize, window: &Window) -> Option<[Window; 2]> {
        let (corner, source) = &self.pieces[piece];
        covered(*corner, source.size(), window)
    }
}

/// The row and column on the first scene's grid at which another begins, or else how the two differ.
fn corner_beside(first: &Scene, other: &Scene) -> Result<[isize; 2], String> {
    let is_real = |scene: &Scene| scene.number_type() >= NumberType::F32;
    if other.bands() != first.bands() {
        return Err("the two grounds have different numbers of bands".into());
    }
    if let Some(unlike) = unlike_bands(first.described_bands(), other.described_bands()) {
        return Err(unlike);
    }
    // Reflectance from 0 to 1 beside the same from 0 to 10,000 would make a seam that no region crosses.
    if is_real(other) != is_real(first) {
        return Err("only one of them holds whole numbers of 8 or 16 bits".into());
    }
    match first.layout().place_of(other.layout()) {
        Some((corner, [1, 1])) => Ok(corner),
        _ => Err("has another CRS or pixel size, or is shifted by part of a pixel".into()),
    }
}

impl Source for Mosaic<'_> {
    fn size(&self) -> [usize; 3] {
        self.layout.size
    }

    fn bands(&self) -> usize {
        self.bands.len()
    }

    fn number_type(&self) -> NumberType {
        self.pieces.iter().fold(NumberType::U8, |common, (_, source)| common.common(source.number_type()))
    }

    fn block_rows(&self) -> Option<usize> {
        self.pieces.iter().filter_map(|(_, source)| source.block_rows()).max()
    }

    fn read(&self, window: &Window) -> Result<Patch<'_>, Error> {
        let mut parts = Vec::new();
        for (piece, (_, source)) in self.pieces.iter().enumerate() {
            let Some([place, own]) = self.covered(piece, window) else { continue };
            let mut patch = source.read(&own)?;
            if self.pieces.len() > 1 && self.number_type() >= NumberType::F32 {
                patch.mark_infinite();
            }
            parts.push((place, patch));
        }
        if let [(place, patch)] = &parts[..]
            && (place, patch.number_type()) == (window, self.number_type())
        {
            return Ok(parts.remove(0).1);
        }
        let bytes = memory::product(&[Shape::of(window).pixels(), self.bands() * self.number_type().size() + 1]);
        memory::ensure(bytes, None).map_err(|cause| cause.at(Path::new("the mosaic")))?;
        Ok(assembled(window, self.number_type(), self.bands(), &parts))
    }
}
