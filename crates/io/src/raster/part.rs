//! One raster's part in a scene: which of its values are bands, and which mark missing pixels.

use ndarray::{ArrayD, Axis};
use seg_core::Window;

use super::patch::matching;
use super::{Band, Patch, Raster, Source};
use crate::{Array, Error, Number, NumberType, typed};

/// A raster, and how its values are to be taken.
pub struct Part<'a> {
    /// The raster.
    pub raster: Raster<'a>,
    /// Whether the red, green and blue of its palette take the place of its indices.
    pub in_colour: bool,
    /// The value of missing pixels, in place of any that the raster declares.
    pub nodata: Option<f64>,
    /// How many of the scene's rows and columns one of its pixels covers.
    pub(super) repeat: [usize; 2],
    /// The bands in use, each as (band of the part, band of the scene).
    pub(super) bands: Vec<(usize, usize)>,
}

impl<'a> Part<'a> {
    /// A raster's values as they are stored.
    pub fn new(raster: Raster<'a>) -> Self {
        Self { raster, in_colour: false, nodata: None, repeat: [1, 1], bands: Vec::new() }
    }

    /// The number of bands that the part offers, with alpha.
    pub fn offered(&self) -> usize {
        if self.in_colour { 3 + usize::from(self.alpha().is_some()) } else { self.raster.description.bands.len() }
    }

    /// The offered band that is alpha. It is a mask unless the scene uses it.
    pub fn alpha(&self) -> Option<usize> {
        match &self.raster.description.appearance.palette {
            Some(palette) if self.in_colour => palette.iter().any(|colour| colour[3] < u8::MAX).then_some(3),
            _ => self.raster.description.alpha,
        }
    }

    /// What is known of an offered band.
    pub(super) fn band(&self, band: usize) -> Band {
        let stored = if self.in_colour { Band::default() } else { self.raster.description.bands[band].clone() };
        Band { nodata: self.nodata.or(stored.nodata), ..stored }
    }

    pub(super) fn number_type(&self) -> NumberType {
        if self.in_colour { NumberType::U8 } else { self.raster.description.number_type }
    }

    /// Reads every offered band, for a window of the scene.
    pub(super) fn read(&self, window: &Window) -> Result<Patch<'_>, Error> {
        let nodata = self.nodata;
        let description = &self.raster.description;
        let coarse =
            |axis: usize| window[axis].start / self.repeat[axis - 1]..window[axis].end.div_ceil(self.repeat[axis - 1]);
        let mut patch = self.raster.read(&[window[0].clone(), coarse(1), coarse(2)])?;

        // Nodata is compared with what is stored, so with a palette's indices.
        let stored_bands = self.bands.iter().map(|&(band, _)| if self.in_colour { 0 } else { band });
        patch.mark_values(stored_bands.filter_map(|band| Some((band, nodata.or(description.bands[band].nodata)?))));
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
            let values = values.as_slice().expect("the values are in standard order");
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
    let pixels = values.as_slice_mut().expect("a new array is in standard order").chunks_exact_mut(channels);
    typed!(&indices.part(3, 0..1), |indices| pixels.zip(indices.iter()).for_each(|(pixel, index)| {
        pixel.copy_from_slice(&palette.get(index.wide() as usize).unwrap_or(&[0, 0, 0, u8::MAX])[..channels])
    }));
    values.into()
}
