//! Where vectors come from.

use std::ops::Range;
use std::path::{Path, PathBuf};

use ndarray::ArrayD;
use vqseg_io::gdal::Resampling;
use vqseg_io::raster::{Mosaic, PICTURE_ENDINGS, Scene, SceneOptions, Source};
use vqseg_io::vectors::{TableOptions, VectorFile, blocks_of_patch};
use vqseg_io::{Array, Cause, Remedy, extension, memory};

use super::check_block;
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

    pub(super) fn open(&self, context: &Context) -> Result<Vec<Input>> {
        if self.inputs.is_empty() {
            return Err(Error::option("inputs", "must name a file"));
        }
        self.block.map(check_block).transpose()?;
        if self.combine == Some(Combine::Bands) {
            return Ok(vec![self.open_picture(&self.inputs, context)?]);
        }
        let inputs = self.inputs.iter().map(|path| self.open_one(path, context)).collect::<Result<Vec<_>>>()?;
        let could_be_bands = |pair: &[Input]| match pair {
            [Input::Picture(a), Input::Picture(b)] => a.scene.bands() + b.scene.bands() == 2 && a.scene.fits(&b.scene),
            _ => false,
        };
        if self.combine.is_none() && self.block.is_none() && inputs.len() > 1 && inputs.windows(2).all(could_be_bands) {
            return Err(Cause::Doubtful("the pictures could be the bands of one scene".into(), Remedy::Combine).into());
        }
        let lower = |names: &[String]| names.iter().map(|name| name.to_lowercase()).collect::<Vec<_>>();
        let mut named =
            inputs.iter().zip(&self.inputs).filter_map(|(input, path)| Some((lower(input.column_names()?), path)));
        if self.table.columns.is_none()
            && let Some((names, first)) = named.next()
            && let Some((_, other)) = named.find(|(others, _)| *others != names)
        {
            let message = format!("its columns differ from those of {}", first.display());
            return Err(Cause::Doubtful(message, Remedy::Columns).at(other).into());
        }
        Ok(inputs)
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
        Ok(Batch { vectors, blocks: Some((rows, used)) })
    }
}

impl Input {
    pub fn column_names(&self) -> Option<&[String]> {
        if let Self::Rows(file) = self { file.column_names() } else { None }
    }

    pub fn read_all(&mut self, path: &Path) -> Result<Batch<'_>> {
        match self {
            Self::Rows(file) => Ok(Batch { vectors: file.read_all()?, blocks: None }),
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
            Self::Rows(file) => Ok(file.read_batch()?.map(|vectors| Batch { vectors, blocks: None })),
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

/// A small file of numbers, such as a codebook or weights. If it names the columns of `inputs`, the order must agree.
pub(super) fn read_numbers(path: &Path, inputs: &[Input], context: &Context) -> Result<ArrayD<f64>> {
    let mut file = VectorFile::open(path, &TableOptions { is_plain: true, ..TableOptions::default() })?;
    file.notices().into_iter().for_each(|notice| context.notice(notice));
    let named = inputs.iter().filter_map(Input::column_names);
    for (theirs, own) in named.zip(file.column_names().into_iter().cycle()) {
        if theirs != own && own.iter().all(|name| theirs.contains(name)) {
            let message = format!("its columns are {own:?}, but the input's are {theirs:?}");
            return Err(Cause::Doubtful(message, Remedy::Columns).at(path).into());
        }
    }
    Ok(file.read_all()?.to_f64())
}
