//! Where vectors come from.

use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use ndarray::ArrayD;
use vqseg_io::raster::{PICTURE_ENDINGS, Scene, SceneOptions};
use vqseg_io::vectors::{TableOptions, VectorFile, blocks_of_strip};
use vqseg_io::{Array, extension, memory};

use crate::console::Console;
use crate::usage::{Bands, bands, block, usage};

#[derive(clap::Args)]
pub struct InputArgs {
    /// .npy, .fvecs, .bvecs, text tables or pictures. Several files are one set
    #[arg(required = true, value_name = "INPUT")]
    pub inputs: Vec<PathBuf>,
    /// Of a table: use these columns, by name or by number from 1, such as x,y or 2-9
    #[arg(long, value_name = "LIST", value_delimiter = ',', help_heading = "Input")]
    columns: Option<Vec<String>>,
    /// Of a table: its decimal mark, where the numbers do not show it
    #[arg(long, value_name = "MARK", value_parser = ["point", "comma"], help_heading = "Input")]
    decimal: Option<String>,
    /// Of a table: whether a first row that holds numbers, such as years, is its header
    #[arg(long, value_name = "ANSWER", value_parser = ["yes", "no"], help_heading = "Input")]
    header: Option<String>,
    /// Of a picture: take blocks of this size instead of pixels
    #[arg(long, value_name = "ROWSxCOLUMNS", value_parser = block, help_heading = "Input")]
    block: Option<[usize; 2]>,
    /// Of a picture: use these bands, such as 1,3-5, counting from 1
    #[arg(long, value_name = "LIST", value_parser = bands, help_heading = "Input")]
    bands: Option<Bands>,
    /// Of several pictures: whether they are the bands of one scene, or each holds more vectors
    #[arg(long, value_name = "AS", value_parser = ["bands", "vectors"], help_heading = "Input")]
    combine: Option<String>,
    /// Of a picture: the value of missing pixels
    #[arg(long, value_name = "V", allow_hyphen_values = true, help_heading = "Input")]
    nodata: Option<f64>,
    /// Of a picture: leave out the pixels where this raster is 0
    #[arg(long, value_name = "FILE", help_heading = "Input")]
    pub mask: Option<PathBuf>,
    /// Compare by angle, with codevectors of unit length
    #[arg(long, help_heading = "Input")]
    pub cosine: bool,
}

/// Some vectors. For a picture, `blocks` has the rows they came from and which of the blocks there were valid.
pub struct Batch<'a> {
    pub vectors: Array<'a>,
    pub blocks: Option<(Range<usize>, Vec<bool>)>,
}

pub enum Input {
    Rows(VectorFile),
    Picture { scene: Box<Scene>, block: [usize; 2], next_row: usize },
}

impl InputArgs {
    pub fn open(&self, console: &Console) -> Result<Vec<Input>> {
        if self.combine.as_deref() == Some("bands") {
            return Ok(vec![self.open_picture(&self.inputs, console)?]);
        }
        let inputs = self.inputs.iter().map(|path| self.open_one(path, console)).collect::<Result<Vec<_>>>()?;
        let is_one_band = |input: &Input| matches!(input, Input::Picture { scene, .. } if scene.bands() == 1);
        if (self.combine.is_none() && self.block.is_none() && inputs.len() > 1)
            && inputs.iter().all(is_one_band)
            && Scene::open(&self.inputs, &SceneOptions::default()).is_ok()
        {
            return Err(usage(
                "the pictures could be the bands of one scene; pass --combine bands or --combine vectors",
            ));
        }
        let lower = |names: &[String]| names.iter().map(|name| name.to_lowercase()).collect::<Vec<_>>();
        let mut named =
            inputs.iter().zip(&self.inputs).filter_map(|(input, path)| Some((lower(input.column_names()?), path)));
        if self.columns.is_none()
            && let Some((names, first)) = named.next()
            && let Some((_, other)) = named.find(|(others, _)| *others != names)
        {
            bail!(
                "{}: its columns differ from those of {}; choose them with --columns",
                other.display(),
                first.display()
            );
        }
        Ok(inputs)
    }

    fn open_one(&self, path: &PathBuf, console: &Console) -> Result<Input> {
        let ending = extension(path);
        let wants_picture =
            self.block.is_some() || self.bands.is_some() || self.nodata.is_some() || self.mask.is_some();
        let is_picture = PICTURE_ENDINGS.contains(&ending.as_str()) || (ending == "npy" && wants_picture);
        if !is_picture {
            if wants_picture {
                return Err(usage(format!(
                    "{}: --block, --bands, --nodata and --mask apply only to pictures",
                    path.display()
                )));
            }
            let options = TableOptions {
                columns: self.columns.clone(),
                decimal_comma: self.decimal.as_ref().map(|mark| mark == "comma"),
                header: self.header.as_ref().map(|answer| answer == "yes"),
            };
            let file = VectorFile::open(path, &options)?;
            if !file.has_many_axes() {
                file.notices().into_iter().for_each(|notice| console.notice(notice));
                return Ok(Input::Rows(file));
            }
        }
        self.open_picture(std::slice::from_ref(path), console)
    }

    fn open_picture(&self, paths: &[PathBuf], console: &Console) -> Result<Input> {
        let path = &paths[0];
        if self.columns.is_some() {
            return Err(usage(format!(
                "{}: --columns applies only to text tables; a picture has --bands",
                path.display()
            )));
        }
        let bands = self.bands.clone().map(|bands| bands.0);
        let scene =
            Scene::open(paths, &SceneOptions { bands, nodata: self.nodata, mask: self.mask.clone(), volume: false })?;
        scene.notices()?.into_iter().for_each(|notice| console.notice(notice));
        let block = self.block.unwrap_or([1, 1]);
        ensure!(
            block[0] <= scene.size()[1] && block[1] <= scene.size()[2],
            "{}: is smaller than one block",
            path.display()
        );
        Ok(Input::Picture { scene: scene.into(), block, next_row: 0 })
    }
}

impl Input {
    pub fn column_names(&self) -> Option<&[String]> {
        if let Self::Rows(file) = self { file.column_names() } else { None }
    }

    pub fn read_all(&mut self, path: &Path) -> Result<Batch<'_>> {
        match self {
            Self::Rows(file) => Ok(Batch { vectors: file.read_all()?, blocks: None }),
            Self::Picture { scene, block, .. } => {
                memory::ensure(scene.bytes().saturating_mul(2), "").map_err(|cause| cause.at(path))?;
                let (vectors, used) = blocks_of_strip(scene.read()?, *block);
                Ok(Batch { vectors, blocks: Some((0..scene.size()[1], used)) })
            }
        }
    }

    /// The next few megabytes.
    pub fn read_batch(&mut self) -> Result<Option<Batch<'_>>> {
        match self {
            Self::Rows(file) => Ok(file.read_batch()?.map(|vectors| Batch { vectors, blocks: None })),
            Self::Picture { scene, block, next_row } => {
                let [_, height, width] = scene.size();
                let step =
                    (1_usize << 23).div_ceil(width * scene.bands()).next_multiple_of(256).next_multiple_of(block[0]);
                let rows = *next_row..height.min(*next_row + step);
                if rows.is_empty() {
                    return Ok(None);
                }
                *next_row = rows.end;
                let (vectors, used) = blocks_of_strip(scene.read_rows(rows.clone())?, *block);
                Ok(Some(Batch { vectors, blocks: Some((rows, used)) }))
            }
        }
    }
}

/// A small file of numbers, such as a codebook or weights. If it names the columns of `inputs`, the order must agree.
pub fn read_numbers(path: &Path, inputs: &[Input], console: &Console) -> Result<ArrayD<f64>> {
    let mut file = VectorFile::open(path, &TableOptions::default())?;
    file.notices().into_iter().for_each(|notice| console.notice(notice));
    let named = inputs.iter().filter_map(Input::column_names);
    for (theirs, own) in named.zip(file.column_names().into_iter().cycle()) {
        ensure!(
            theirs == own || !own.iter().all(|name| theirs.contains(name)),
            "{}: its columns are {own:?}, but the input's are {theirs:?}; order them with --columns",
            path.display()
        );
    }
    Ok(file.read_all()?.to_f64())
}
