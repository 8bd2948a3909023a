//! Where vectors come from.

use std::borrow::Cow;
use std::ops::Range;
use std::path::{Path, PathBuf};

use ndarray::Axis;
use vqseg_io::gdal::Resampling;
use vqseg_io::raster::{Layout, Mosaic, PICTURE_ENDINGS, Scene, SceneOptions, Source};
use vqseg_io::vectors::{NO_LABEL, TableOptions, VectorFile, blocks_of_patch};
use vqseg_io::{Array, Remedy, extension, memory};

use crate::{Context, Error, Result};

/// A batch of a picture has about this many values, and a multiple of this many rows, as a file's blocks have.
const BATCH_VALUES: usize = 1 << 23;
const BATCH_ROWS: usize = 256;

/// What several pictures are.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Combine {
    /// The bands of one scene.
    Bands,
    /// Each holds more vectors.
    Vectors,
}

/// Which vectors to read.
#[derive(Debug, Clone, Default)]
pub struct VectorOptions {
    /// .npy, .fvecs, .bvecs, text tables or pictures. Several files are one set.
    pub inputs: Vec<PathBuf>,
    /// How to read a table.
    pub table: TableOptions,
    /// Of a picture: takes blocks of these rows and columns in place of pixels.
    pub block: Option<[usize; 2]>,
    /// Of a picture: the bands to use, counting from 1.
    pub bands: Option<Vec<usize>>,
    /// Of several pictures: what they are.
    pub combine: Option<Combine>,
    /// Of a picture: the value of missing pixels.
    pub nodata: Option<f64>,
    /// Of a picture: pixels are left out where this raster is 0.
    pub mask: Option<PathBuf>,
    /// Of a TIFF with a palette: takes its colours, and not its indices.
    pub colors: bool,
    /// Compares by angle.
    pub cosine: bool,
}

/// Some vectors. For a picture, `blocks` has the rows they came from and which of the blocks there were valid.
pub(super) struct Batch<'a> {
    pub vectors: Array<'a>,
    pub blocks: Option<(Range<usize>, Vec<bool>)>,
    /// Of a table whose rows may have empty cells: which of its rows are among the vectors.
    pub complete: Option<Vec<bool>>,
}

impl<'a> Batch<'a> {
    fn of_rows(vectors: Array<'a>, has_gaps: bool) -> Self {
        if !has_gaps {
            return Self { vectors, blocks: None, complete: None };
        }
        let values = vectors.to_f64();
        let complete: Vec<bool> = values.outer_iter().map(|row| !row.iter().any(|value| value.is_nan())).collect();
        let rows: Vec<usize> = (0..complete.len()).filter(|&row| complete[row]).collect();
        Self { vectors: values.select(Axis(0), &rows).into(), blocks: None, complete: Some(complete) }
    }

    /// From a value for each row, those of the vectors.
    pub fn of_complete_rows<'b>(&self, values: &'b [f64]) -> Cow<'b, [f64]> {
        match self.complete.as_ref().filter(|complete| complete.len() == values.len()) {
            Some(complete) => values.iter().zip(complete).filter(|row| *row.1).map(|row| *row.0).collect(),
            None => values.into(),
        }
    }

    /// From `width` labels for each vector, as many for each row.
    pub fn with_gaps<'b>(&self, labels: &'b [u32], width: usize) -> Cow<'b, [u32]> {
        let Some(complete) = &self.complete else { return labels.into() };
        let mut labels = labels.iter().copied();
        let places = complete.iter().flat_map(|is_complete| std::iter::repeat_n(is_complete, width));
        places.map(|is_complete| is_complete.then(|| labels.next()).flatten().unwrap_or(NO_LABEL)).collect()
    }
}

pub(super) enum Input {
    Rows(VectorFile),
    Picture(Box<Blocks>),
}

/// A picture that is read as blocks.
pub(super) struct Blocks {
    pub scene: Scene,
    mask: Option<Mosaic<'static>>,
    pub block: [usize; 2],
    next_row: usize,
}

impl VectorOptions {
    /// The files that are read.
    pub fn files_read(&self) -> impl Iterator<Item = &PathBuf> {
        self.inputs.iter().chain(&self.mask)
    }

    /// How many sets of vectors there are.
    pub(super) fn count(&self) -> usize {
        if self.combine == Some(Combine::Bands) { self.inputs.len().min(1) } else { self.inputs.len() }
    }

    pub(super) fn open(&self, index: usize, context: &Context) -> Result<Input> {
        match self.combine {
            Some(Combine::Bands) => self.open_picture(&self.inputs, context),
            _ => self.open_one(&self.inputs[index], context),
        }
    }

    fn open_one(&self, path: &PathBuf, context: &Context) -> Result<Input> {
        let ending = extension(path);
        let of_pictures = [
            ("block", self.block.is_some()),
            ("bands", self.bands.is_some()),
            ("nodata", self.nodata.is_some()),
            ("mask", self.mask.is_some()),
        ];
        let given = of_pictures.into_iter().find(|option| option.1);
        let is_picture = PICTURE_ENDINGS.contains(&ending.as_str()) || (ending == "npy" && given.is_some());
        if !is_picture {
            if let Some((name, _)) = given {
                return Err(Error::option(name, "applies only to pictures").at(path));
            }
            let file = VectorFile::open(path, &self.table)?;
            if !file.has_many_axes() {
                file.notices().into_iter().for_each(|notice| context.notice(notice));
                return Ok(Input::Rows(file));
            }
        }
        self.open_picture(std::slice::from_ref(path), context)
    }

    fn open_picture(&self, paths: &[PathBuf], context: &Context) -> Result<Input> {
        if self.table.columns.is_some() {
            return Err(Error::option("columns", "applies only to text tables; a picture has bands").at(&paths[0]));
        }
        let how = SceneOptions { bands: self.bands.clone(), nodata: self.nodata, volume: false, colours: self.colors };
        let scene = Scene::open(paths, &how)?;
        let layer = |path| {
            Mosaic::layer(path, scene.layout(), &seg_core::Shape::from(scene.size()).whole(), Resampling::Labels)
        };
        let mask = self.mask.as_deref().map(layer).transpose()?;
        let notices = mask.iter().flat_map(Mosaic::notices).chain(scene.notices());
        // Whoever asks for bands knows that the files are one scene.
        notices
            .filter(|notice| notice.remedy != Some(Remedy::OneByOne))
            .for_each(|notice| context.notice(notice.clone()));
        let block = self.block.unwrap_or([1, 1]);
        if block[0] > scene.size()[1] || block[1] > scene.size()[2] {
            return Err(Error::unsuitable("is smaller than one block").at(&paths[0]));
        }
        Ok(Input::Picture(Blocks { scene, mask, block, next_row: 0 }.into()))
    }
}

impl Blocks {
    fn read(&self, rows: Range<usize>) -> Result<Batch<'_>> {
        let window = [0..1, rows.clone(), 0..self.scene.size()[2]];
        let mut patch = self.scene.read(&window)?;
        if let Some(mask) = &self.mask {
            patch.mask_by(&mask.read(&window)?);
        }
        let (vectors, used) = blocks_of_patch(patch, self.block);
        Ok(Batch { vectors, blocks: Some((rows, used)), complete: None })
    }
}

impl Input {
    pub fn column_names(&self) -> Option<&[String]> {
        if let Self::Rows(file) = self { file.column_names() } else { None }
    }

    pub fn layout(&self) -> Option<&Layout> {
        if let Self::Picture(blocks) = self { Some(blocks.scene.layout()) } else { None }
    }

    pub fn is_table(&self) -> bool {
        matches!(self, Self::Rows(file) if file.is_table())
    }

    pub fn read_all(&mut self, path: &Path) -> Result<Batch<'_>> {
        match self {
            Self::Rows(file) => {
                let has_gaps = file.may_have_gaps();
                Ok(Batch::of_rows(file.read_all()?, has_gaps))
            }
            Self::Picture(blocks) => {
                let scene = &blocks.scene;
                let [_, rows, columns] = scene.size();
                // The picture and its blocks are both held for a moment.
                let needed = memory::product(&[2, rows, columns, scene.bands(), scene.number_type().size()]);
                memory::ensure(needed, Some(Remedy::Sample)).map_err(|cause| cause.at(path))?;
                blocks.read(0..rows)
            }
        }
    }

    /// The next few megabytes.
    pub fn read_batch(&mut self) -> Result<Option<Batch<'_>>> {
        match self {
            Self::Rows(file) => {
                let has_gaps = file.may_have_gaps();
                Ok(file.read_batch()?.map(|vectors| Batch::of_rows(vectors, has_gaps)))
            }
            Self::Picture(blocks) => {
                let [_, height, width] = blocks.scene.size();
                let step = BATCH_VALUES.div_ceil(width * blocks.scene.bands()).next_multiple_of(BATCH_ROWS);
                let rows = blocks.next_row..height.min(blocks.next_row + step.next_multiple_of(blocks.block[0]));
                blocks.next_row = rows.end;
                if rows.is_empty() { Ok(None) } else { blocks.read(rows).map(Some) }
            }
        }
    }
}
