//! One or more raster files as the bands of one picture.

use std::path::{Path, PathBuf};

use seg_core::{Shape, Window};

use super::file::RasterFile;
use super::names::name_after_files;
use super::part::{Part, fit};
use super::{Layout, Patch, Source};
use crate::{Array, Cause, Error, Notice, NumberType, Remedy, memory};

/// Where bands must be picked or joined, about this many values are decoded at a time.
const PIECE: usize = 1 << 22;

/// How to read a scene.
#[derive(Debug, Clone, Default)]
pub struct SceneOptions {
    /// Which bands, counting from 1 through all the files. Default: all but alpha.
    pub bands: Option<Vec<usize>>,
    /// The value of missing pixels, in place of any that the files declare.
    pub nodata: Option<f64>,
    /// Reads pages, or an array's first axis, as depth.
    pub volume: bool,
    /// A TIFF with a palette gives its colours and not its indices. A PNG always does.
    pub colours: bool,
}

/// An open scene. Coarser files over the same extent are repeated onto the finest grid.
pub struct Scene {
    parts: Vec<Part>,
    layout: Layout,
    /// The file whose grid that is.
    finest: PathBuf,
    nodata: Option<f64>,
    notices: Vec<Notice>,
}

impl Scene {
    /// Opens the files and checks that they fit together.
    pub fn open(paths: &[impl AsRef<Path> + Sync], options: &SceneOptions) -> Result<Self, Error> {
        let mut files = RasterFile::open_all(paths, options.volume, None)?;
        name_after_files(&mut files);
        Self::of_files(files, options)
    }

    pub(super) fn of_files(mut files: Vec<RasterFile>, options: &SceneOptions) -> Result<Self, Error> {
        files.iter_mut().try_for_each(RasterFile::turn_upright)?;
        if options.bands.is_none() {
            files.iter().try_for_each(RasterFile::check_axes)?;
        }
        let rank = |file: &&RasterFile| {
            let Layout { size, georeference, .. } = &file.description.layout;
            (memory::product(size), georeference.is_placed(), georeference.crs().definition().is_some())
        };
        let finest = files
            .iter()
            .rev()
            .max_by_key(rank)
            .ok_or_else(|| Cause::Unsuitable("no input".into()).at(Path::new("")))?;
        let mut scene = Self {
            layout: finest.description.layout.clone(),
            finest: finest.path.clone(),
            parts: Vec::new(),
            nodata: options.nodata,
            notices: Vec::new(),
        };
        for file in files {
            scene.add(file, options)?;
        }
        scene.choose_bands(options.bands.as_deref())?;
        scene.note_doubts(options);
        Ok(scene)
    }

    /// A mask, labels or measurements, with each pixel repeated over so many rows and columns.
    pub(super) fn of_layer(mut file: RasterFile, repeat: [usize; 2]) -> Result<Self, Error> {
        let notices = file.description.notices.drain(..).map(|notice| notice.at(&file.path)).collect();
        let [planes, rows, columns] = file.description.layout.size;
        let mut layer = Self {
            layout: Layout::new([planes, rows * repeat[0], columns * repeat[1]]),
            finest: file.path.clone(),
            parts: vec![Part { repeat, file, in_colour: false, bands: Vec::new() }],
            nodata: None,
            notices,
        };
        layer.choose_bands(None)?;
        Ok(layer)
    }

    fn add(&mut self, mut file: RasterFile, options: &SceneOptions) -> Result<(), Error> {
        let mut notices = std::mem::take(&mut file.description.notices);
        let is_placed = file.description.layout.georeference.is_placed();
        if let Some(alpha) = file.description.alpha.filter(|_| is_placed || !file.is_photo())
            && file.alpha_looks_like_data()?
        {
            let number = self.parts.iter().map(Part::offered).sum::<usize>() + alpha + 1;
            if is_placed {
                file.description.alpha = None;
                notices.push(Notice::new(format!(
                    "band {number} is tagged as alpha, but holds measurements and is no mask"
                )));
            } else {
                notices.push(
                    Notice::new(format!("band {number} is tagged as alpha, so it is only a mask"))
                        .with(Remedy::UseBand),
                );
            }
            notices.truncate(notices.len() - usize::from(options.bands.is_some()));
        }
        let has_palette = file.description.appearance.palette.is_some() && file.description.bands == 1;
        let in_colour = has_palette && (options.colours || file.is_photo());
        if has_palette && !in_colour {
            notices.push(Notice::new("its values are the indices of its palette").with(Remedy::Colours));
        }
        self.notices.extend(notices.into_iter().map(|notice| notice.at(&file.path)));
        self.parts.push(Part { repeat: fit(&file, &self.layout, &self.finest)?, file, in_colour, bands: Vec::new() });
        Ok(())
    }

    fn choose_bands(&mut self, numbers: Option<&[usize]>) -> Result<(), Error> {
        let of_part = |(index, part): (usize, &Part)| (0..part.offered()).map(move |band| (index, band));
        let all: Vec<(usize, usize)> = self.parts.iter().enumerate().flat_map(of_part).collect();
        let pick = |&number: &usize| {
            let missing = Cause::Unsuitable(format!("there is no band {number}; bands run from 1 to {}", all.len()));
            all.get(number.wrapping_sub(1)).copied().ok_or_else(|| missing.at(&self.parts[0].file.path))
        };
        let chosen: Vec<(usize, usize)> = match numbers {
            Some(numbers) => numbers.iter().map(pick).collect::<Result<_, _>>()?,
            None => all.iter().copied().filter(|&(part, band)| self.parts[part].alpha() != Some(band)).collect(),
        };
        if chosen.is_empty() {
            return Err(Cause::Unsuitable("has no band but alpha, or none is chosen".into()).at(&self.finest));
        }
        self.layout.scalings.clear();
        self.layout.names.clear();
        for (place, (part, band)) in chosen.into_iter().enumerate() {
            let part = &mut self.parts[part];
            part.bands.push((band, place));
            let Layout { scalings, names, .. } = &part.file.description.layout;
            self.layout.names.push(if part.in_colour { String::new() } else { names[band].clone() });
            self.layout.scalings.push(if part.in_colour { Default::default() } else { scalings[band] });
        }
        if self.layout.scalings.iter().all(|&scaling| scaling == Default::default()) {
            self.layout.scalings.clear();
        }
        if self.layout.names.iter().all(String::is_empty) {
            self.layout.names.clear();
        }
        Ok(())
    }

    fn note_doubts(&mut self, options: &SceneOptions) {
        let is_picture = |part: &&Part| {
            (part.offered() >= 3 || part.file.is_photo()) && !part.file.description.layout.georeference.is_placed()
        };
        if options.bands.is_none() && self.parts.iter().filter(is_picture).count() > 1 {
            let text = format!("the {} files are taken as one scene of {} bands", self.parts.len(), self.bands());
            self.notices.push(Notice::new(text).with(Remedy::OneByOne));
        }
        if options.volume && self.layout.size[0] == 1 {
            self.notices.push(Notice::new(
                "the volume has one plane; several files, and a page's colours, are bands and not depth",
            ));
        }
        if self.layout.is_time_series {
            self.notices.push(
                Notice::new("its planes are moments in time, so regions are merged across time").at(&self.finest),
            );
        }
    }

    /// What the user should know of how the files are read.
    pub fn notices(&self) -> &[Notice] {
        &self.notices
    }

    /// The grid of the finest file, with the scalings of the bands in use.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// Whether another scene has the same grid, so that the two could be the bands of one.
    pub fn fits(&self, other: &Self) -> bool {
        let lies_on = |a: &Self, b: &Self| a.parts.iter().all(|part| fit(&part.file, &b.layout, &b.finest).is_ok());
        lies_on(self, other) || lies_on(other, self)
    }

    fn used(&self) -> impl Iterator<Item = &Part> {
        self.parts.iter().filter(|part| !part.bands.is_empty())
    }

    /// Puts together bands that are picked from one file or come from several.
    fn assemble(&self, window: &Window) -> Result<Patch<'_>, Error> {
        let size @ [planes, _, columns] = Shape::of(window).sizes();
        let mut values = Array::zeros(self.number_type(), &[&size[..], &[self.bands()]].concat());
        let mut valid = None;
        for part in self.used() {
            let block = part.file.description.block_rows * part.repeat[0];
            let step = PIECE.div_ceil((planes * columns * part.offered()).max(1)).next_multiple_of(block);
            for first in (window[1].start / step * step..window[1].end).step_by(step) {
                let rows = first.max(window[1].start)..window[1].end.min(first + step);
                let piece = part.read(&[window[0].clone(), rows.clone(), window[2].clone()], self.nodata)?;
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

impl Source for Scene {
    fn size(&self) -> [usize; 3] {
        self.layout.size
    }

    fn bands(&self) -> usize {
        self.parts.iter().map(|part| part.bands.len()).sum()
    }

    fn number_type(&self) -> NumberType {
        self.used().fold(NumberType::U8, |common, part| common.common(part.number_type()))
    }

    fn block_rows(&self) -> Option<usize> {
        let needs_work = self.used().count() > 1 || self.used().any(|part| !part.file.is_photo());
        self.used().map(|part| part.file.description.block_rows * part.repeat[0]).max().filter(|_| needs_work)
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
        self.used().find(is_whole).map_or_else(|| self.assemble(window), |part| part.read(window, self.nodata))
    }
}
