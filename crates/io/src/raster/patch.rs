//! Pixels in memory, and anything that can give them.

use std::ops::RangeInclusive;

use ndarray::{Array3, Axis, CowArray, Ix3, Slice, Zip};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use seg_core::Window;

use crate::error::refuse;
use crate::{Array, Cause, Error, Number, NumberType, typed};

/// The pixels that one task tests. With fewer, handing out tasks would take as long as the tests.
const TASK: usize = 1 << 15;

const IN_ORDER: &str = "the values were put in standard order";

/// Anything that gives the pixels of a window: files, or an array in memory.
pub trait Source: Send + Sync {
    /// Planes, rows and columns.
    fn size(&self) -> [usize; 3];

    /// The number of bands.
    fn bands(&self) -> usize;

    /// The type of its values.
    fn number_type(&self) -> NumberType;

    /// The rows of a block, from whose multiples reading is quickest. `None` if the pixels are in memory.
    fn block_rows(&self) -> Option<usize>;

    /// The pixels of a window, which must lie within the source.
    fn read(&self, window: &Window) -> Result<Patch<'_>, Error>;
}

/// The pixels of a window. NaN and infinity are missing, whatever `valid` says.
#[derive(Debug, Clone)]
pub struct Patch<'a> {
    /// (planes, rows, columns, bands).
    pub values: Array<'a>,
    /// (planes, rows, columns): false where a pixel is missing. `None` if none is.
    pub valid: Option<CowArray<'a, bool, Ix3>>,
}

impl<'a> Patch<'a> {
    /// A patch with no missing pixels, from values of (planes, rows, columns, bands).
    pub fn new(values: impl Into<Array<'a>>) -> Result<Self, Cause> {
        let values = values.into();
        if values.shape().len() != 4 {
            refuse!("has shape {:?}, where planes, rows, columns and bands are needed", values.shape());
        }
        Ok(Self { values, valid: None })
    }

    /// A view of a window.
    pub fn window(&self, window: &Window) -> Patch<'_> {
        let of_axis = |axis: ndarray::AxisDescription| {
            window.get(axis.axis.index()).map_or(Slice::from(..), |range| range.clone().into())
        };
        Patch {
            values: typed!(&self.values, |values| Number::wrap(values.slice_each_axis(of_axis).into())),
            valid: self.valid.as_ref().map(|valid| valid.slice_each_axis(of_axis).into()),
        }
    }

    /// Marks as missing the pixels for which `keep`, in raster order, is false.
    pub(super) fn narrow(&mut self, keep: Vec<bool>) {
        let Ok(mut keep) = Array3::from_shape_vec(self.size(), keep) else { return };
        if keep.iter().any(|&keep| !keep) {
            self.valid.iter().for_each(|valid| Zip::from(&mut keep).and(valid).for_each(|keep, &valid| *keep &= valid));
            self.valid = Some(keep.into());
        }
    }

    /// For each pixel in raster order, whether its bands pass the test.
    pub(super) fn test(&self, test: impl Fn(&dyn Fn(usize) -> f64) -> bool + Sync) -> Vec<bool> {
        let bands = self.bands().max(1);
        let mut marks = vec![false; self.size().iter().product()];
        typed!(&self.values, |values| {
            let values = values.as_standard_layout();
            let values = values.as_slice().expect(IN_ORDER);
            for_each_task(&mut marks, &|first, marks| {
                let pixels = values[first * bands..].chunks_exact(bands);
                marks.iter_mut().zip(pixels).for_each(|(mark, pixel)| *mark = test(&|band| pixel[band].wide()));
            })
        });
        marks
    }

    /// For each pixel in raster order, whether every band passes the test.
    fn test_all(&self, test: impl Fn(f64) -> bool + Sync) -> Vec<bool> {
        let bands = self.bands();
        self.test(|value| (0..bands).all(|band| test(value(band))))
    }

    /// Marks as missing the pixels that hold NaN or infinity.
    pub(crate) fn mark_infinite(&mut self) {
        self.narrow(self.test_all(f64::is_finite));
    }

    /// Marks as missing the pixels that hold `nodata` in any band.
    pub fn mark_nodata(&mut self, nodata: f64) {
        self.mark_values((0..self.bands()).map(|band| (band, nodata)));
    }

    /// Marks as missing the pixels in which one of these bands holds its value.
    pub(super) fn mark_values(&mut self, nodata: impl Iterator<Item = (usize, f64)>) {
        let ranges: Vec<_> = nodata.map(|(band, value)| (band, matching(value, self.number_type()))).collect();
        if !ranges.is_empty() {
            self.narrow(self.test(|value| !ranges.iter().any(|(band, range)| range.contains(&value(*band)))));
        }
    }

    /// Marks as missing the pixels where a mask of the same size is missing, or 0 in all its bands.
    pub fn mask_by(&mut self, mask: &Patch) {
        self.narrow(mask.marked());
    }

    /// For each pixel in raster order, whether it is neither missing nor 0 in all its bands.
    pub fn marked(&self) -> Vec<bool> {
        let mut marks = self.test_all(|value| value == 0.0);
        marks.iter_mut().for_each(|mark| *mark = !*mark);
        let finite = (self.number_type() >= NumberType::F32).then(|| self.test_all(f64::is_finite));
        let valid = self.valid.as_ref().map(|valid| valid.as_standard_layout());
        for known in finite.as_deref().into_iter().chain(valid.as_ref().and_then(|valid| valid.as_slice())) {
            marks.iter_mut().zip(known).for_each(|(mark, known)| *mark &= known);
        }
        marks
    }

    /// For each pixel in raster order, whether any band holds one of these values, even if it counts as missing.
    pub fn holds_any_of(&self, values: &[f64]) -> Vec<bool> {
        let ranges: Vec<_> = values.iter().map(|&value| matching(value, self.number_type())).collect();
        let is_other = self.test_all(|value| !ranges.iter().any(|range| range.contains(&value)));
        is_other.into_iter().map(|is_other| !is_other).collect()
    }

    /// The values as `f32` or `f64`, with NaN where they are missing.
    pub fn to_floats<T: Number + From<f32>>(&self) -> ndarray::ArrayD<T> {
        let mut floats = self.values.converted::<T>();
        let pixels = floats.as_slice_mut().expect(IN_ORDER).chunks_exact_mut(self.bands().max(1));
        let valid = self.valid.iter().flat_map(|valid| valid.iter());
        pixels.zip(valid).filter(|(_, valid)| !**valid).for_each(|(pixel, _)| pixel.fill(f32::NAN.into()));
        floats
    }

    /// Takes the pixels as seeds, which keep their own numbers. Missing pixels are 0, and so no seed.
    pub fn to_seeds(&self) -> Result<Array3<u32>, Cause> {
        check_seed_bands(self.bands())?;
        let mut seeds = Vec::with_capacity(self.size().iter().product());
        let mut valid = self.valid.iter().flat_map(|valid| valid.iter().copied());
        typed!(&self.values, |values| for value in values.as_standard_layout().as_slice().expect(IN_ORDER) {
            let value = if valid.next() != Some(false) && value.wide().is_finite() { value.wide() } else { 0.0 };
            if f64::from(value as u32) != value {
                refuse!("a seed must be a whole number from 1 to {}, or 0 for none, but one is {value}", u32::MAX);
            }
            seeds.push(value as u32);
        });
        Array3::from_shape_vec(self.size(), seeds).map_err(Cause::damaged)
    }

    /// Takes the pixels as labels, and numbers those from 1 as they appear. Missing pixels get 0.
    pub fn to_labels(&self) -> Result<Array3<u32>, Cause> {
        /// From here on, f64 skips whole numbers.
        const EXACT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;
        fn number<T: Number>(
            values: &[T],
            bands: usize,
            valid: &mut dyn Iterator<Item = bool>,
        ) -> Result<Vec<u32>, Cause> {
            let mut numbers = FxHashMap::<Vec<u64>, u32>::default();
            let mut labels = Vec::with_capacity(values.len() / bands);
            let mut last = (&[][..], 0);
            let mut key = Vec::new();
            for (pixel, valid) in values.chunks_exact(bands).zip(valid) {
                if valid && pixel != last.0 {
                    let values = || pixel.iter().map(|value| value.wide());
                    if values().any(|value| value.is_finite() && value.abs() >= EXACT) {
                        refuse!("holds labels of 2^53 or more, which cannot be told apart; number them from 1");
                    }
                    // Adding zero turns -0 into 0.
                    key.clear();
                    key.extend(values().map(|value| (value + 0.0).to_bits()));
                    let next = numbers.len() as u32 + 1;
                    let label = match numbers.get(&key) {
                        _ if !values().all(f64::is_finite) => 0,
                        Some(&known) => known,
                        None => *numbers.entry(key.clone()).or_insert(next),
                    };
                    last = (pixel, label);
                }
                labels.push(if valid { last.1 } else { 0 });
            }
            Ok(labels)
        }
        let mut valid = self.valid.iter().flat_map(|valid| valid.iter().copied()).chain(std::iter::repeat(true));
        let labels = typed!(&self.values, |values| number(
            values.as_standard_layout().as_slice().expect(IN_ORDER),
            self.bands().max(1),
            &mut valid
        ))?;
        Array3::from_shape_vec(self.size(), labels).map_err(Cause::damaged)
    }

    /// The patch with its values in standard order. They are copied only if they are in another.
    pub fn in_order(self) -> Self {
        if typed!(&self.values, |values| values.is_standard_layout()) { self } else { Self::stacked(&[self]) }
    }

    /// The patch with values of its own, so that it borrows nothing.
    pub fn into_owned<'b>(self) -> Patch<'b> {
        let values = typed!(self.values, |values| values.into_owned().into());
        Patch { values, valid: self.valid.map(|valid| valid.into_owned().into()) }
    }

    /// Every `step`th row and column, as a copy.
    pub fn reduced<'b>(&self, step: usize) -> Patch<'b> {
        let of_axis = |axis: ndarray::AxisDescription| {
            Slice::new(0, None, if matches!(axis.axis.index(), 1 | 2) { step as isize } else { 1 })
        };
        Patch {
            values: typed!(&self.values, |values| values
                .slice_each_axis(of_axis)
                .as_standard_layout()
                .into_owned()
                .into()),
            valid: self.valid.as_ref().map(|valid| valid.slice_each_axis(of_axis).to_owned().into()),
        }
    }

    /// Patches of the same planes, columns and type, one below the other. There must be at least one.
    pub fn stacked<'b>(parts: &[Patch]) -> Patch<'b> {
        let [planes, _, columns] = parts[0].size();
        let rows = parts.iter().map(|part| part.size()[1]).sum();
        let mut values = Array::zeros(parts[0].number_type(), &[planes, rows, columns, parts[0].bands()]);
        let mut valid = None;
        let mut first = 0;
        for part in parts {
            let own_rows = first..first + part.size()[1];
            values.paste(&[0, first], &part.values);
            if let Some(own) = &part.valid {
                let valid = valid.get_or_insert_with(|| Array3::from_elem([planes, rows, columns], true));
                valid.slice_axis_mut(Axis(1), own_rows.clone().into()).assign(own);
            }
            first = own_rows.end;
        }
        Patch { values, valid: valid.map(Into::into) }
    }
}

impl Source for Patch<'_> {
    fn size(&self) -> [usize; 3] {
        [0, 1, 2].map(|axis| self.values.shape()[axis])
    }

    fn bands(&self) -> usize {
        self.values.shape()[3]
    }

    fn number_type(&self) -> NumberType {
        self.values.number_type()
    }

    fn block_rows(&self) -> Option<usize> {
        None
    }

    fn read(&self, window: &Window) -> Result<Patch<'_>, Error> {
        Ok(self.window(window))
    }
}

/// Gives `work` each task's marks, with the index of the first. As a `dyn Fn`, it has rayon compiled only once.
fn for_each_task(marks: &mut [bool], work: &(dyn Fn(usize, &mut [bool]) + Sync)) {
    marks.par_chunks_mut(TASK).enumerate().for_each(|(task, marks)| work(task * TASK, marks));
}

/// Checks that a raster with this number of bands can hold seeds.
pub fn check_seed_bands(bands: usize) -> Result<(), Cause> {
    if bands != 1 {
        refuse!("seeds need one band of labels, but there are {bands}");
    }
    Ok(())
}

/// The stored values that a nodata value stands for.
pub(super) fn matching(nodata: f64, number_type: NumberType) -> RangeInclusive<f64> {
    /// The largest float32 is often written with six digits, and then lies within this share of the true one.
    const DIGITS_LOST: f64 = 1e-5;
    if (nodata.abs() / f64::from(f32::MAX) - 1.0).abs() < DIGITS_LOST {
        let margin = 2.0 * DIGITS_LOST * nodata.abs();
        return nodata - margin..=nodata + margin;
    }
    let stored = if number_type == NumberType::F32 { f64::from(nodata as f32) } else { nodata };
    stored..=stored
}
