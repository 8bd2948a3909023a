//! One file's part in a scene: its bands, its missing pixels, and its place on the scene's grid.

use ndarray::{ArrayD, Axis};
use seg_core::Window;

use super::file::RasterFile;
use super::patch::matching;
use super::{Layout, Patch, Source};
use crate::{Array, Cause, Error, Number, NumberType, typed};

pub(super) struct Part {
    pub file: RasterFile,
    /// Whether its palette's red, green and blue take the place of its indices.
    pub in_colour: bool,
    /// How many of the scene's rows and columns one of its pixels covers.
    pub repeat: [usize; 2],
    /// (band of the file, band of the scene).
    pub bands: Vec<(usize, usize)>,
}

/// How often a file's rows and columns must be repeated to lie on a grid. `whose` names that grid's file.
pub(super) fn fit(file: &RasterFile, grid: &Layout, whose: &std::path::Path) -> Result<[usize; 2], Error> {
    let own = &file.description.layout;
    match grid.place_of(own) {
        Some(([0, 0], repeat)) if [own.size[1] * repeat[0], own.size[2] * repeat[1]] == grid.size[1..] => Ok(repeat),
        _ => Err(misfit(file, grid, whose)),
    }
}

pub(super) fn misfit(file: &RasterFile, grid: &Layout, whose: &std::path::Path) -> Error {
    let describe = |Layout { size: [planes, rows, columns], georeference, .. }: &Layout| {
        let depth = if *planes > 1 { format!(" x {planes}") } else { String::new() };
        format!("{columns} x {rows}{depth} pixels {}", georeference.describe())
    };
    let own = describe(&file.description.layout);
    Cause::Unsuitable(format!("its grid ({own}) does not fit that of {} ({})", whose.display(), describe(grid)))
        .at(&file.path)
}

impl Part {
    /// How many bands it offers.
    pub fn offered(&self) -> usize {
        if self.in_colour { 3 + usize::from(self.alpha().is_some()) } else { self.file.description.bands }
    }

    /// Which of those is alpha.
    pub fn alpha(&self) -> Option<usize> {
        match &self.file.description.appearance.palette {
            Some(palette) if self.in_colour => palette.iter().any(|colour| colour[3] < u8::MAX).then_some(3),
            _ => self.file.description.alpha,
        }
    }

    pub fn number_type(&self) -> NumberType {
        if self.in_colour { NumberType::U8 } else { self.file.description.number_type }
    }

    /// Every band that it offers, for a window of the scene. `nodata` takes the place of the file's own.
    pub fn read(&self, window: &Window, nodata: Option<f64>) -> Result<Patch<'_>, Error> {
        let description = &self.file.description;
        let coarse =
            |axis: usize| window[axis].start / self.repeat[axis - 1]..window[axis].end.div_ceil(self.repeat[axis - 1]);
        let mut patch = self.file.read(&[window[0].clone(), coarse(1), coarse(2)])?;

        // Nodata is compared with what is stored, so with a palette's indices.
        let stored_bands = self.bands.iter().map(|&(band, _)| if self.in_colour { 0 } else { band });
        patch.mark_values(stored_bands.filter_map(|band| Some((band, nodata.or(description.nodata[band])?))));
        if let Some(together) = description.nodata_together.as_ref().filter(|_| nodata.is_none()) {
            let ranges: Vec<_> = together.iter().map(|&value| matching(value, description.number_type)).collect();
            patch.narrow(
                patch.test(|value| !ranges.iter().enumerate().all(|(band, range)| range.contains(&value(band)))),
            );
        }
        match &description.appearance.palette {
            Some(palette) if self.in_colour => patch.values = colours(&patch.values, palette, self.offered()),
            Some(palette) if palette.iter().any(|colour| colour[3] == 0) => {
                patch.narrow(patch.test(|index| palette.get(index(0) as usize).is_none_or(|colour| colour[3] > 0)))
            }
            _ => {}
        }
        // An alpha band that was asked for is data.
        if let Some(alpha) = self.alpha().filter(|alpha| self.bands.iter().all(|(band, _)| band != alpha)) {
            patch.mark_values([(alpha, 0.0)].into_iter());
        }
        Ok(if self.repeat == [1, 1] { patch } else { self.repeated(&patch, window) })
    }

    fn repeated<'b>(&self, patch: &Patch, window: &Window) -> Patch<'b> {
        let picks = |axis: usize| -> Vec<usize> {
            let repeat = self.repeat[axis - 1];
            window[axis].clone().map(|at| at / repeat - window[axis].start / repeat).collect()
        };
        let [rows, columns] = [picks(1), picks(2)];
        let [planes, _, own_columns] = patch.size();
        let bands = patch.bands();
        let repeat = |line: usize| columns.iter().map(move |column| line * own_columns + column);
        let lines = || (0..planes).flat_map(|plane| rows.iter().map(move |row| plane * patch.size()[1] + row));
        let shape = [planes, rows.len(), columns.len(), bands];
        let values = typed!(&patch.values, |values| {
            let values = values.as_standard_layout();
            let values = values.as_slice().unwrap_or_default();
            let repeated = lines().flat_map(repeat).flat_map(|pixel| &values[pixel * bands..][..bands]).copied();
            Array::from_values(&shape, repeated.collect())
        });
        let valid = patch.valid.as_ref().map(|valid| valid.select(Axis(2), &columns).select(Axis(1), &rows).into());
        Patch { values, valid }
    }
}

/// The first `channels` of each index's colour.
pub(super) fn colours<'b>(indices: &Array, palette: &[[u8; 4]], channels: usize) -> Array<'b> {
    let shape = [&indices.shape()[..3], &[channels]].concat();
    let mut values = ArrayD::<u8>::zeros(shape);
    let pixels = values.as_slice_mut().unwrap_or_default().chunks_exact_mut(channels);
    typed!(&indices.part(3, 0..1), |indices| pixels.zip(indices.iter()).for_each(|(pixel, index)| {
        pixel.copy_from_slice(&palette.get(index.wide() as usize).unwrap_or(&[0, 0, 0, u8::MAX])[..channels])
    }));
    values.into()
}
