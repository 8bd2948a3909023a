//! One open input, which gives its vectors whole or in batches.

use std::borrow::Cow;
use std::ops::Range;
use std::path::Path;

use ndarray::Axis;
use seg_core::Shape;
use vqseg_io::raster::{Band, Layout, Mosaic, Source};
use vqseg_io::table::Form;
use vqseg_io::vectors::{NO_LABEL, VectorFile, blocks_of_patch};
use vqseg_io::{Array, Remedy, memory};

use crate::Result;

/// The values in a batch of a picture. More would take memory, and fewer would leave threads idle at each one's end.
const BATCH_VALUES: usize = 1 << 23;
/// A batch's rows are a multiple of this number, as those of a file's blocks are.
const BATCH_ROWS: usize = 256;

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
    pub scene: Mosaic<'static>,
    mask: Option<Box<dyn Source>>,
    pub block: [usize; 2],
    /// The rows that have been read, counted through all the planes.
    rows_read: usize,
}

impl Blocks {
    pub fn new(scene: Mosaic<'static>, mask: Option<Box<dyn Source>>, block: [usize; 2]) -> Self {
        Self { scene, mask, block, rows_read: 0 }
    }

    fn read(&self, planes: Range<usize>, rows: Range<usize>) -> Result<Batch<'_>> {
        let window = [planes, rows, 0..self.scene.size()[2]];
        let mut patch = self.scene.read(&window)?;
        if let Some(mask) = &self.mask {
            patch.mask_by(&mask.read(&window)?);
        }
        let Shape { depth, rows, .. } = Shape::of(&window);
        let (vectors, used) = blocks_of_patch(patch, self.block);
        Ok(Batch { vectors, blocks: Some((0..depth * rows, used)), complete: None })
    }

    fn read_next(&mut self) -> Result<Option<Batch<'_>>> {
        let [depth, height, width] = self.scene.size();
        let [plane, first] = [self.rows_read / height, self.rows_read % height];
        if plane == depth {
            return Ok(None);
        }
        let step = BATCH_VALUES.div_ceil(width * self.scene.bands()).next_multiple_of(BATCH_ROWS);
        let rows = first..height.min(first + step.next_multiple_of(self.block[0]));
        self.rows_read += rows.len();
        self.read(plane..plane + 1, rows).map(Some)
    }
}

impl Input {
    /// How the input is read, if it is a text table.
    pub fn form(&self) -> Option<&Form> {
        if let Self::Rows(file) = self { file.form() } else { None }
    }

    /// The grid and the bands, if the input is a picture.
    pub fn picture(&self) -> Option<(&Layout, &[Band])> {
        if let Self::Picture(blocks) = self {
            Some((blocks.scene.layout(), blocks.scene.described_bands()))
        } else {
            None
        }
    }

    pub fn is_table(&self) -> bool {
        self.form().is_some()
    }

    pub fn read_all(&mut self, path: &Path) -> Result<Batch<'_>> {
        match self {
            Self::Rows(file) => {
                let has_gaps = file.form().is_some_and(|form| form.allows_missing);
                Ok(Batch::of_rows(file.read_all()?, has_gaps))
            }
            Self::Picture(blocks) => {
                let scene = &blocks.scene;
                let [planes, rows, columns] = scene.size();
                // The picture and its blocks are both held for a moment.
                let needed = memory::product(&[2, planes, rows, columns, scene.bands(), scene.number_type().size()]);
                memory::ensure(needed, Some(Remedy::Sample)).map_err(|cause| cause.at(path))?;
                blocks.read(0..planes, 0..rows)
            }
        }
    }

    /// The next few megabytes of vectors, or `None` at the end.
    pub fn read_batch(&mut self) -> Result<Option<Batch<'_>>> {
        match self {
            Self::Rows(file) => {
                let has_gaps = file.form().is_some_and(|form| form.allows_missing);
                Ok(file.read_batch()?.map(|vectors| Batch::of_rows(vectors, has_gaps)))
            }
            Self::Picture(blocks) => blocks.read_next(),
        }
    }
}
