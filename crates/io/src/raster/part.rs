//! One file's part in a scene: its bands, its missing pixels, and its place on the scene's grid.

use std::ops::Range;

use rayon::prelude::*;

use super::file::RasterFile;
use crate::{Array, Cause, Error, Number, NumberType, typed};

/// About how many values are decoded at a time.
const PIECE: usize = 1 << 22;

pub(super) struct Part {
    pub file: RasterFile,
    /// How many of the scene's rows and columns one of its pixels covers.
    pub repeat: [usize; 2],
    /// (band of the file, band of the scene).
    pub bands: Vec<(usize, usize)>,
}

/// How often a file's rows and columns must be repeated to lie on the grid of `finest`.
pub(super) fn fit(file: &RasterFile, finest: &RasterFile) -> Result<[usize; 2], Error> {
    let (own, fine) = (&file.description, &finest.description);
    let ([planes, rows, columns], [fine_planes, fine_rows, fine_columns]) = (own.size, fine.size);
    let fits = if own.georeference.is_placed() && fine.georeference.is_placed() {
        (planes, fine_rows % rows, fine_columns % columns) == (fine_planes, 0, 0)
            && fine.georeference.covers_same_extent([fine_rows, fine_columns], &own.georeference, [rows, columns])
    } else {
        own.size == fine.size
    };
    let grid = |file: &RasterFile| {
        let [planes, rows, columns] = file.description.size;
        let depth = if planes > 1 { format!(" x {planes}") } else { String::new() };
        format!("{columns} x {rows}{depth} pixels {}", file.description.georeference.describe())
    };
    if !fits {
        let message =
            format!("its grid ({}) does not fit that of {} ({})", grid(file), finest.path.display(), grid(finest));
        return Err(Cause::Unsuitable(message).at(&file.path));
    }
    Ok([fine_rows / rows, fine_columns / columns])
}

impl Part {
    /// Fills this part's bands of some rows of the scene, and clears `valid` where they are missing.
    pub fn read(
        &self,
        rows: Range<usize>,
        nodata: Option<f64>,
        values: &mut Array,
        valid: &mut [bool],
    ) -> Result<(), Error> {
        let (description, [down, across]) = (&self.file.description, self.repeat);
        let ([planes, _, columns], bands) = (description.size, values.shape()[3]);
        let own_rows = rows.start / down..rows.end.div_ceil(down);
        let step = PIECE.div_ceil(planes * columns * description.bands).next_multiple_of(description.block_rows);
        for first in (own_rows.start / step * step..own_rows.end).step_by(step) {
            let piece_rows = first.max(own_rows.start)..own_rows.end.min(first + step);
            let (piece, mask) = self.file.read(piece_rows.clone())?;
            let covered = rows.start.max(piece_rows.start * down)..rows.end.min(piece_rows.end * down);
            typed!(&piece, |piece| {
                let piece = piece.as_standard_layout();
                let piece = piece.as_slice().unwrap_or_default();
                let present = self.present(piece, nodata, mask);
                for (plane, row) in (0..planes).flat_map(|plane| covered.clone().map(move |row| (plane, row))) {
                    let from = (plane * piece_rows.len() + row / down - piece_rows.start) * columns;
                    let to = (plane * rows.len() + row - rows.start) * columns * across;
                    let source = &piece[from * description.bands..][..columns * description.bands];
                    typed!(&mut *values, |values| {
                        let target = &mut values.as_slice_mut().unwrap_or_default()[to * bands..];
                        self.copy_row(source, &mut target[..columns * across * bands], bands)
                    });
                    for (valid, &present) in
                        valid[to..].chunks_exact_mut(across).zip(present.iter().flat_map(|all| &all[from..][..columns]))
                    {
                        valid.iter_mut().for_each(|valid| *valid &= present);
                    }
                }
            });
        }
        Ok(())
    }

    fn copy_row<S: Number, T: Number>(&self, source: &[S], target: &mut [T], bands: usize) {
        let is_whole = source.len() == target.len()
            && self.bands.iter().copied().eq((0..bands).zip(0..))
            && bands == self.file.description.bands;
        if is_whole && std::any::TypeId::of::<S>() == std::any::TypeId::of::<T>() {
            return target.copy_from_slice(bytemuck::cast_slice(source));
        }
        for (source, targets) in
            source.chunks_exact(self.file.description.bands).zip(target.chunks_exact_mut(self.repeat[1] * bands))
        {
            for target in targets.chunks_exact_mut(bands) {
                self.bands.iter().for_each(|&(from, to)| target[to] = T::narrow(source[from].into()));
            }
        }
    }

    /// Which pixels have all their used bands. `None` if all do.
    fn present<T: Number>(&self, values: &[T], nodata: Option<f64>, mask: Option<Vec<bool>>) -> Option<Vec<bool>> {
        let description = &self.file.description;
        // An alpha band that was asked for is data.
        let alpha = description.alpha.filter(|alpha| self.bands.iter().all(|(band, _)| band != alpha));
        if nodata.is_none() && alpha.is_none() && description.number_type < NumberType::F32 {
            return mask;
        }
        let missing = match nodata {
            // The largest float32 is often written with too few digits.
            Some(value) if (value.abs() / f64::from(f32::MAX) - 1.0).abs() < 1e-5 => {
                let ends = [value * (1.0 - 2e-5), value * (1.0 + 2e-5)];
                ends[0].min(ends[1])..=ends[0].max(ends[1])
            }
            Some(value) if description.number_type == NumberType::F32 => {
                f64::from(value as f32)..=f64::from(value as f32)
            }
            value => value.unwrap_or(f64::NAN)..=value.unwrap_or(f64::NAN),
        };
        let is_present = |(index, pixel): (usize, &[T])| {
            let is_value = |value: f64| value.is_finite() && !missing.contains(&value);
            self.bands.iter().all(|&(band, _)| is_value(pixel[band].into()))
                && alpha.is_none_or(|alpha| pixel[alpha].into() > 0.0)
                && mask.as_ref().is_none_or(|mask| mask[index])
        };
        Some(values.par_chunks_exact(description.bands).with_min_len(1 << 14).enumerate().map(is_present).collect())
    }
}
