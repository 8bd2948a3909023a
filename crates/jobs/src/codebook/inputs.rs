//! Several inputs as one set. Only one is open at a time, so that there can be any number.

use std::path::Path;

use vqseg_io::raster::{Band, Source, unlike_bands};
use vqseg_io::{Cause, Remedy};

use super::input::{Batch, Input};
use super::open::open;
use super::table::{names_in_use, names_left_out};
use super::{Summary, VectorOptions, check_block, renumber};
use crate::{Context, Error, Phase, Result};

pub(super) struct Inputs {
    /// Every table is matched to the columns of a codebook, or else to those of the first.
    pub options: VectorOptions,
    pub names: Option<Vec<String>>,
    left_out: Vec<String>,
    /// The bands of the first input, if it is a picture.
    bands: Option<Vec<Band>>,
    /// The input that is open and unread, with its number.
    ready: Option<(usize, Input)>,
    /// Whether what is done next concerns that input alone.
    is_alone: bool,
    /// The number of inputs that have given their notices.
    seen: usize,
}

impl Inputs {
    /// Opens the first input. `columns` are the names in a codebook.
    pub fn open(options: &VectorOptions, columns: Option<Vec<String>>, context: &Context) -> Result<Self> {
        if options.inputs.is_empty() {
            return Err(Error::option("inputs", "must name a file"));
        }
        options.block.map(check_block).transpose()?;
        let mut options = options.clone();
        options.table.matching = columns;
        let first = open(&options, 0, context)?;
        if options.combine.is_none() && options.block.is_none() && could_be_bands(&first, &options, context) {
            return Err(Cause::Doubtful("the pictures could be the bands of one scene".into(), Remedy::Combine).into());
        }
        let names = first.form().and_then(names_in_use);
        options.table.matching = options.table.matching.take().or(names.clone());
        let left_out = first.form().map(names_left_out).unwrap_or_default();
        let bands = first.picture().map(|(_, bands)| bands.to_vec());
        Ok(Self { is_alone: options.count() == 1, options, names, left_out, bands, ready: Some((0, first)), seen: 1 })
    }

    /// A summary with the columns, and with nothing counted yet.
    pub fn summary(&self) -> Summary {
        Summary {
            columns: self.names.clone().unwrap_or_default(),
            left_out: self.left_out.clone(),
            ..Summary::default()
        }
    }

    /// The input that comes next, if no other goes with it.
    pub fn only(&self) -> Option<&Input> {
        self.ready.as_ref().filter(|_| self.is_alone).map(|(_, input)| input)
    }

    pub fn check_one_table(&self, target: &Path) -> Result<()> {
        let is_file = self.options.inputs[0].is_file();
        let is_one_table = self.options.count() == 1 && self.only().is_some_and(Input::is_table) && is_file;
        if is_one_table { Ok(()) } else { Err(Error::usage("needs one file with a text table as input").at(target)) }
    }

    /// Opens an input, which `is_alone` if it has an output of its own.
    pub fn turn_to(&mut self, index: usize, is_alone: bool, context: &Context) -> Result<()> {
        self.ready = Some((index, self.take(index, context)?));
        self.is_alone = is_alone;
        Ok(())
    }

    fn take(&mut self, index: usize, context: &Context) -> Result<Input> {
        if let Some((_, input)) = self.ready.take_if(|(ready, _)| *ready == index) {
            return Ok(input);
        }
        let input = if index < self.seen {
            open(&self.options, index, &context.silent())
        } else {
            open(&self.options, index, context)
        }?;
        self.seen = self.seen.max(index + 1);
        let lower = |names: &[String]| names.iter().map(|name| name.to_lowercase()).collect::<Vec<_>>();
        if let (Some(first), Some(own)) = (&self.names, input.form().and_then(names_in_use))
            && self.options.table.columns.is_none()
            && lower(first) != lower(&own)
        {
            let message = format!("its columns differ from those of {}", self.options.inputs[0].display());
            return Err(Cause::Doubtful(message, Remedy::Columns).at(&self.options.inputs[index]).into());
        }
        if let Some(unlike) =
            self.bands.as_ref().zip(input.picture()).and_then(|(first, (_, own))| unlike_bands(first, own))
        {
            let message = format!("cannot be one set with {}, since it {unlike}", self.options.inputs[0].display());
            return Err(Error::unsuitable(message).at(&self.options.inputs[index]));
        }
        Ok(input)
    }

    pub fn all(mut self, context: &Context) -> Result<Vec<Input>> {
        (0..self.options.count()).map(|index| self.take(index, context)).collect()
    }

    /// Works through one input's batches. An error about the vectors comes back with their file, and with its row counted there.
    pub fn for_each_batch(
        &mut self,
        index: usize,
        context: &Context,
        mut work: impl FnMut(&Batch) -> Result<()>,
    ) -> Result<()> {
        let mut input = context.timed(Phase::Read, || self.take(index, context))?;
        let mut rows = 0;
        while let Some(batch) = context.timed(Phase::Read, || input.read_batch())? {
            work(&batch).map_err(|error| match error {
                Error::Vectors(error) => Error::from(renumber(error, rows)).at(&self.options.inputs[index]),
                other => other,
            })?;
            rows += batch.vectors.shape()[0] as isize;
        }
        Ok(())
    }
}

/// Whether there are several inputs, and all are pictures of one band on one grid.
fn could_be_bands(first: &Input, options: &VectorOptions, context: &Context) -> bool {
    let Input::Picture(first) = first else { return false };
    let is_band = |index: usize| {
        let opened = open(options, index, &context.silent());
        let Ok(Input::Picture(other)) = opened else { return false };
        let [a, b] = [first, &other].map(|picture| picture.scene.layout());
        other.scene.bands() == 1 && a.repeats_of(b).or(b.repeats_of(a)).is_some()
    };
    first.scene.bands() == 1 && options.count() > 1 && (1..options.count()).all(is_band)
}
