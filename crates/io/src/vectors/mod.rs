//! Files of vectors, codebooks and labels.

mod blocks;
pub(crate) mod write;

use std::ops::Range;
use std::path::{Path, PathBuf};

use memmap2::Mmap;
use ndarray::{ArrayD, ArrayView2, s};

pub use self::blocks::{blocks_of_bitmap, blocks_of_patch};
pub use self::write::{LabelWriter, NO_LABEL, write_codebook};
use crate::error::at;
use crate::mapped::map;
use crate::npy::Npy;
use crate::table::{Form, Table};
use crate::{Array, Cause, Error, Number, NumberType, Remedy, extension, memory};

/// The endings of the binary files of vectors.
pub const ARRAY_ENDINGS: [&str; 3] = ["npy", "fvecs", "bvecs"];
/// The values in a batch. More would take memory, and fewer would leave threads idle at each one's end.
const BATCH: usize = 1 << 23;

enum Source {
    Npy(Npy),
    /// `.fvecs` or `.bvecs`: each row is its length, then its values.
    Vecs {
        bytes: Mmap,
        dims: usize,
        number_type: NumberType,
    },
    Table(Box<Table>),
}

/// A file whose rows are vectors.
pub struct VectorFile {
    path: PathBuf,
    source: Source,
    position: usize,
}

impl VectorFile {
    /// Opens a file with one of the [`ARRAY_ENDINGS`].
    pub fn open(path: &Path) -> Result<Self, Error> {
        let source = at(path, || match extension(path).as_str() {
            "fvecs" => open_vecs(map(path)?, NumberType::F32),
            "bvecs" => open_vecs(map(path)?, NumberType::U8),
            _ => Npy::open(map(path)?).map(Source::Npy),
        })?;
        Ok(Self { path: path.into(), source, position: 0 })
    }

    /// The rows of the table at `path`.
    pub fn of_table(path: &Path, table: Table) -> Self {
        Self { path: path.into(), source: Source::Table(table.into()), position: 0 }
    }

    /// How the file is read, if it is a text table.
    pub fn form(&self) -> Option<&Form> {
        if let Source::Table(table) = &self.source { Some(table.form()) } else { None }
    }

    /// Whether the file is an array of three or more axes, and so a picture or a product quantiser.
    pub fn has_many_axes(&self) -> bool {
        matches!(&self.source, Source::Npy(npy) if npy.layout.shape.len() > 2)
    }

    /// Everything that is left, as (vectors, dimensions) unless it has more axes. Arrays are mapped, not copied.
    pub fn read_all(&mut self) -> Result<Array<'_>, Error> {
        let path = self.path.clone();
        self.read(usize::MAX)?.ok_or_else(|| Cause::Unsuitable("holds no vectors".into()).at(&path))
    }

    /// The next few megabytes of vectors, or `None` at the end.
    pub fn read_batch(&mut self) -> Result<Option<Array<'_>>, Error> {
        self.read(BATCH)
    }

    fn read(&mut self, values: usize) -> Result<Option<Array<'_>>, Error> {
        let mut next_rows = |len: usize, dims: usize| {
            let rows = self.position..len.min(self.position.saturating_add(values.div_ceil(dims)));
            self.position = rows.end;
            Some(rows).filter(|rows| !rows.is_empty())
        };
        let read = match &mut self.source {
            Source::Table(table) => table.read(values),
            Source::Npy(npy) => match npy.layout.shape[..] {
                [] => Err(Cause::Unsuitable("holds one number, not an array".into())),
                [len] => next_rows(len, 1).map(|rows| Ok(npy.read(&[rows])?.with_axis(1))).transpose(),
                [len, dims, ..] => next_rows(len, dims).map(|rows| npy.read(&[rows])).transpose(),
            },
            Source::Vecs { bytes, dims, number_type } => {
                let read = if *number_type == NumberType::U8 { read_vecs::<u8> } else { read_vecs::<f32> };
                next_rows(bytes.len() / (4 + *dims * number_type.size()), *dims)
                    .map(|rows| read(bytes, *dims, rows))
                    .transpose()
            }
        };
        read.map_err(|cause| cause.at(&self.path))
    }
}

fn open_vecs(bytes: Mmap, number_type: NumberType) -> Result<Source, Cause> {
    let dims = bytes.first_chunk().map_or(0, |&length| u32::from_le_bytes(length)) as usize;
    if dims == 0 || !bytes.len().is_multiple_of(4 + dims * number_type.size()) {
        return Err(Cause::damaged(format!("{} bytes are no whole number of vectors of {dims} values", bytes.len())));
    }
    Ok(Source::Vecs { bytes, dims, number_type })
}

fn read_vecs<T: Number>(bytes: &[u8], dims: usize, rows: Range<usize>) -> Result<Array<'_>, Cause> {
    let prefix = 4 / size_of::<T>();
    let width = 4 + dims * size_of::<T>();
    let bytes = &bytes[rows.start * width..rows.end * width];
    if let Some(row) = bytes.chunks_exact(width).position(|row| row[..4] != (dims as u32).to_le_bytes()) {
        return Err(Cause::damaged(format!("vector {} does not have the first one's {dims} values", rows.start + row)));
    }
    let values = bytemuck::try_cast_slice(bytes).map_err(Cause::damaged)?;
    let whole = ArrayView2::from_shape((rows.len(), prefix + dims), values).map_err(Cause::damaged)?;
    Ok(T::wrap(whole.slice_move(s![.., prefix..]).into_dyn().into()))
}

/// Several sets of vectors as one. Each comes with its file, for messages.
pub fn concatenate<'a>(mut parts: Vec<(&Path, Array<'a>)>) -> Result<Array<'a>, Error> {
    if parts.len() == 1 {
        return Ok(parts.remove(0).1);
    }
    let Some((first_path, first)) = parts.first() else { return Ok(ArrayD::<u8>::zeros(vec![0, 0]).into()) };
    let dims = first.shape()[1];
    let mut rows = 0;
    let mut number_type = first.number_type();
    for (path, part) in &parts {
        if part.shape()[1] != dims {
            let message = format!(
                "its vectors have {} dimensions, but those of {} have {dims}",
                part.shape()[1],
                first_path.display()
            );
            return Err(Cause::Unsuitable(message).at(path));
        }
        rows += part.shape()[0];
        number_type = number_type.common(part.number_type());
    }
    at(first_path, || {
        memory::ensure(
            memory::product(&[rows, dims, number_type.size()]),
            Some(Remedy::Other("one .npy file needs no copy")),
        )
    })?;
    let mut all = Array::zeros(number_type, &[rows, dims]);
    parts.iter().fold(0, |row, (_, part)| {
        all.paste(&[row], part);
        row + part.shape()[0]
    });
    Ok(all)
}
