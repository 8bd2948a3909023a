//! One or more rasters as the bands of one picture.

use std::path::{Path, PathBuf};

use seg_core::{Shape, Window};

use super::{Band, Layout, Part, Patch, Source};
use crate::{Array, Cause, Error, NumberType, memory};

/// The values that are decoded at a time where bands must be picked or joined. More would take memory for no gain.
const PIECE: usize = 1 << 22;

/// Rasters over one extent. Coarser ones are repeated onto the finest grid.
pub struct Scene<'a> {
    parts: Vec<Part<'a>>,
    layout: Layout,
    bands: Vec<Band>,
    /// The raster whose grid the scene has.
    finest: PathBuf,
}

impl<'a> Scene<'a> {
    /// Checks that the parts fit together. The scene has the bands with these `numbers`, which count from 1 through
    /// all that the parts offer.
    pub fn new(mut parts: Vec<Part<'a>>, numbers: &[usize]) -> Result<Self, Error> {
        let rank = |raster: &&super::Raster| {
            let Layout { size, georeference, .. } = &raster.description.layout;
            (memory::product(size), georeference.is_placed(), georeference.crs().definition().is_some())
        };
        // Among equals the first is taken.
        let finest = parts.iter().map(|part| &part.raster).rev().max_by_key(rank);
        let finest = finest.ok_or_else(|| Cause::Unsuitable("no input".into()).at(Path::new("")))?;
        let (layout, finest) = (finest.description.layout.clone(), finest.path.clone());
        for Part { raster, repeat, .. } in &mut parts {
            let own = &raster.description.layout;
            *repeat = layout.repeats_of(own).ok_or_else(|| layout.misfit(own, &finest).at(&raster.path))?;
        }
        Self { parts, layout, bands: Vec::new(), finest }.with_bands(numbers)
    }

    /// A mask, labels or measurements, with each pixel repeated over `repeat` rows and columns.
    pub(super) fn of_layer(part: Part<'a>, repeat: [usize; 2]) -> Result<Self, Error> {
        let [planes, rows, columns] = part.raster.description.layout.size;
        let layout = Layout::new([planes, rows * repeat[0], columns * repeat[1]]);
        let numbers: Vec<usize> = (1..=part.offered()).filter(|number| Some(number - 1) != part.alpha()).collect();
        let finest = part.raster.path.clone();
        Self { parts: vec![Part { repeat, ..part }], layout, bands: Vec::new(), finest }.with_bands(&numbers)
    }

    fn with_bands(mut self, numbers: &[usize]) -> Result<Self, Error> {
        if numbers.is_empty() {
            return Err(Cause::Unsuitable("has no band but alpha, or none is chosen".into()).at(&self.finest));
        }
        let of_part = |(index, part): (usize, &Part)| (0..part.offered()).map(move |band| (index, band));
        let offered: Vec<(usize, usize)> = self.parts.iter().enumerate().flat_map(of_part).collect();
        for (place, number) in numbers.iter().enumerate() {
            let Some(&(part, band)) = offered.get(number.wrapping_sub(1)) else {
                let message = format!("there is no band {number}; bands run from 1 to {}", offered.len());
                return Err(Cause::Unsuitable(message).at(&self.parts[0].raster.path));
            };
            self.parts[part].bands.push((band, place));
            self.bands.push(self.parts[part].band(band));
        }
        Ok(self)
    }

    /// The grid of the finest raster.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// What is known of each band in use.
    pub fn described_bands(&self) -> &[Band] {
        &self.bands
    }

    /// The first of the rasters.
    pub fn name(&self) -> &Path {
        &self.parts[0].raster.path
    }

    fn used(&self) -> impl Iterator<Item = &Part<'a>> {
        self.parts.iter().filter(|part| !part.bands.is_empty())
    }

    /// Puts together bands that are picked from one file or come from several.
    fn assemble(&self, window: &Window) -> Result<Patch<'_>, Error> {
        let size @ [planes, _, columns] = Shape::of(window).sizes();
        let mut values = Array::zeros(self.number_type(), &[&size[..], &[self.bands()]].concat());
        let mut valid = None;
        for part in self.used() {
            let block = part.raster.description.block_rows.unwrap_or(1) * part.repeat[0];
            let step = PIECE.div_ceil((planes * columns * part.offered()).max(1)).next_multiple_of(block);
            for first in (window[1].start / step * step..window[1].end).step_by(step) {
                let rows = first.max(window[1].start)..window[1].end.min(first + step);
                let piece = part.read(&[window[0].clone(), rows.clone(), window[2].clone()])?;
                let rows = rows.start - window[1].start..rows.end - window[1].start;
                values.paste_bands(rows.start, &piece.values, &part.bands);
                if let Some(own) = &piece.valid {
                    let valid = valid.get_or_insert_with(|| ndarray::Array3::from_elem(size, true));
                    valid.slice_axis_mut(ndarray::Axis(1), rows.into()).zip_mut_with(own, |valid, &own| *valid &= own);
                }
            }
        }
        Ok(Patch { values, valid: valid.map(Into::into) })
    }
}

impl Source for Scene<'_> {
    fn size(&self) -> [usize; 3] {
        self.layout.size
    }

    fn bands(&self) -> usize {
        self.bands.len()
    }

    fn number_type(&self) -> NumberType {
        self.used().fold(NumberType::U8, |common, part| common.common(part.number_type()))
    }

    fn block_rows(&self) -> Option<usize> {
        // Joining bands is work, even where all the parts are in memory.
        let of_joining = (self.used().count() > 1).then_some(1);
        let of_part = |part: &Part| Some(part.raster.description.block_rows.or(of_joining)? * part.repeat[0]);
        self.used().filter_map(of_part).max()
    }

    fn read(&self, window: &Window) -> Result<Patch<'_>, Error> {
        if (0..3).any(|axis| window[axis].start > window[axis].end || window[axis].end > self.size()[axis]) {
            return Err(Cause::Unsuitable(format!("the window {window:?} lies outside it")).at(&self.finest));
        }
        let bytes =
            (Shape::of(window).pixels() as u64).saturating_mul((self.bands() * self.number_type().size() + 1) as u64);
        memory::ensure(bytes, None).map_err(|cause| cause.at(&self.finest))?;
        let is_whole =
            |part: &&Part| part.offered() == self.bands() && part.bands.iter().copied().eq((0..self.bands()).zip(0..));
        self.used().find(is_whole).map_or_else(|| self.assemble(window), |part| part.read(window))
    }
}
