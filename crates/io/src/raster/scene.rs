//! One or more raster files as the bands of one picture.

use std::ops::Range;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::file::RasterFile;
use super::part::{Part, fit};
use super::{Georeference, Voxel};
use crate::error::at;
use crate::{Array, Cause, Error, Number, NumberType, memory, typed};

/// How to read a scene.
#[derive(Debug, Clone, Default)]
pub struct SceneOptions {
    /// Which bands, counting from 1 through all the files. Default: all but alpha.
    pub bands: Option<Vec<usize>>,
    /// The value of missing pixels, in place of any that the files declare.
    pub nodata: Option<f64>,
    /// A raster that is 0 where pixels are to be left out.
    pub mask: Option<PathBuf>,
    /// Reads pages, or an array's first axis, as depth.
    pub volume: bool,
}

/// Some rows of a scene.
pub struct Strip {
    /// (planes, rows, columns, bands), in standard order.
    pub values: Array<'static>,
    /// In raster order: true where every used band is valid and finite. `None` if that is everywhere.
    pub valid: Option<Vec<bool>>,
}

/// An open scene. Coarser files over the same extent are repeated onto the finest grid.
pub struct Scene {
    parts: Vec<Part>,
    finest: usize,
    mask: Option<Part>,
    options: SceneOptions,
}

impl Scene {
    /// Opens the files and checks that they fit together.
    pub fn open(paths: &[PathBuf], options: &SceneOptions) -> Result<Self, Error> {
        let files =
            paths.iter().map(|path| RasterFile::open(path, options.volume, true)).collect::<Result<Vec<_>, _>>()?;
        if options.bands.is_none() {
            files.iter().try_for_each(RasterFile::check_axes)?;
        }
        let rank =
            |file: &RasterFile| (memory::product(&file.description.size), file.description.georeference.is_placed());
        let finest = (0..files.len()).rev().max_by_key(|&index| rank(&files[index]));
        let finest = finest.ok_or_else(|| Cause::Unsuitable("no input".into()).at(Path::new("")))?;
        let repeats = files.iter().map(|file| fit(file, &files[finest])).collect::<Result<Vec<_>, _>>()?;
        let all: Vec<(usize, usize)> = files
            .iter()
            .enumerate()
            .flat_map(|(index, file)| (0..file.description.bands).map(move |band| (index, band)))
            .collect();
        let chosen = match &options.bands {
            None => all.iter().copied().filter(|&(file, band)| files[file].description.alpha != Some(band)).collect(),
            Some(numbers) => {
                let missing =
                    |number| Cause::Unsuitable(format!("there is no band {number}; bands run from 1 to {}", all.len()));
                let pick = |&number: &usize| {
                    all.get(number.wrapping_sub(1)).copied().ok_or_else(|| missing(number).at(&paths[0]))
                };
                numbers.iter().map(pick).collect::<Result<Vec<_>, _>>()?
            }
        };
        let mut parts: Vec<Part> =
            files.into_iter().zip(repeats).map(|(file, repeat)| Part { file, repeat, bands: Vec::new() }).collect();
        chosen.into_iter().enumerate().for_each(|(place, (file, band))| parts[file].bands.push((band, place)));
        let mut scene = Self { parts, finest, mask: None, options: options.clone() };
        scene.mask = options.mask.as_deref().map(|path| scene.open_overlay(path)).transpose()?;
        Ok(scene)
    }

    fn open_overlay(&self, path: &Path) -> Result<Part, Error> {
        let file = RasterFile::open(path, self.options.volume, false)?;
        let bands = (0..file.description.bands).filter(|&band| file.description.alpha != Some(band)).zip(0..).collect();
        Ok(Part { repeat: fit(&file, &self.parts[self.finest].file)?, file, bands })
    }

    /// What the user should know of how the files are read.
    pub fn notices(&self) -> Result<Vec<String>, Error> {
        let (mut notices, mut bands_before) = (Vec::new(), 0);
        for Part { file, .. } in &self.parts {
            if self.options.bands.is_none() && file.alpha_looks_like_data()? {
                notices.push(format!(
                    "{}: band {} is tagged as alpha, so it is only a mask; to use it as data, list it in --bands",
                    file.path.display(),
                    bands_before + file.description.alpha.unwrap_or(0) + 1
                ));
            }
            bands_before += file.description.bands;
        }
        if self.options.volume && self.size()[0] == 1 {
            notices
                .push("the volume has one plane; several files, and a page's colours, are bands and not depth".into());
        }
        Ok(notices)
    }

    /// The size of a voxel, if the finest file gives it.
    pub fn voxel(&self) -> Option<&Voxel> {
        self.parts[self.finest].file.description.voxel.as_ref()
    }

    /// Planes, rows and columns.
    pub fn size(&self) -> [usize; 3] {
        self.parts[self.finest].file.description.size
    }

    /// The number of bands in use.
    pub fn bands(&self) -> usize {
        self.parts.iter().map(|part| part.bands.len()).sum()
    }

    /// The type that holds every band in use.
    pub fn number_type(&self) -> NumberType {
        self.used().fold(NumberType::U8, |common, part| common.common(part.file.description.number_type))
    }

    /// The georeferencing of the finest file.
    pub fn georeference(&self) -> &Georeference {
        &self.parts[self.finest].file.description.georeference
    }

    /// The memory that all its pixels take.
    pub fn bytes(&self) -> u64 {
        memory::product(&self.size()).saturating_mul((self.bands() * self.number_type().size() + 1) as u64)
    }

    fn used(&self) -> impl Iterator<Item = &Part> {
        self.parts.iter().filter(|part| !part.bands.is_empty())
    }

    /// Reads the whole scene.
    pub fn read(&self) -> Result<Strip, Error> {
        at(&self.parts[self.finest].file.path, || memory::ensure(self.bytes(), ""))?;
        self.read_rows(0..self.size()[1])
    }

    /// Reads some rows of every plane.
    pub fn read_rows(&self, rows: Range<usize>) -> Result<Strip, Error> {
        let ([planes, _, columns], bands) = (self.size(), self.bands());
        let mut values = Array::zeros(self.number_type(), &[planes, rows.len(), columns, bands]);
        let mut valid = vec![true; planes * rows.len() * columns];
        for part in self.used() {
            let nodata = self.options.nodata.or(part.file.description.nodata);
            part.read(rows.clone(), nodata, &mut values, &mut valid)?;
        }
        if let Some(mask) = &self.mask {
            let mut marks =
                Array::zeros(mask.file.description.number_type, &[planes, rows.len(), columns, mask.bands.len()]);
            mask.read(rows, mask.file.description.nodata, &mut marks, &mut valid)?;
            typed!(&marks, |marks| for (valid, marks) in valid.iter_mut().zip(marks.rows()) {
                *valid &= marks.iter().any(|&mark| mark.wide() != 0.0);
            });
        }
        Ok(Strip { values, valid: valid.contains(&false).then_some(valid) })
    }

    /// Reads a label raster on the scene's grid. Equal pixels get equal labels, and so do missing ones.
    pub fn read_labels(&self, path: &Path) -> Result<Vec<u32>, Error> {
        let (part, [planes, rows, columns]) = (self.open_overlay(path)?, self.size());
        let mut values = Array::zeros(part.file.description.number_type, &[planes, rows, columns, part.bands.len()]);
        let mut valid = vec![true; planes * rows * columns];
        part.read(0..rows, part.file.description.nodata, &mut values, &mut valid)?;
        if matches!(&values, Array::F64(values) if values.iter().zip(&valid).any(|(value, &valid)| valid && value.abs() >= 2_f64.powi(53)))
        {
            return Err(Cause::Unsuitable(
                "holds labels of 2^53 or more, which cannot be told apart; number them from 1".into(),
            )
            .at(path));
        }
        Ok(typed!(&values, |values| number_pixels(values.as_slice().unwrap_or_default(), &valid)))
    }
}

fn number_pixels<T: Number>(values: &[T], valid: &[bool]) -> Vec<u32> {
    let (mut numbers, mut last) = (FxHashMap::<&[u8], u32>::default(), (&[][..], 0));
    let number = |(pixel, &valid): (_, &bool)| {
        if valid && pixel != last.0 {
            let next = numbers.len() as u32 + 1;
            last = (pixel, *numbers.entry(bytemuck::cast_slice::<T, u8>(pixel)).or_insert(next));
        }
        if valid { last.1 } else { 0 }
    };
    values.chunks_exact((values.len() / valid.len()).max(1)).zip(valid).map(number).collect()
}
