//! Writing rasters as GeoTIFF or `.npy`, a strip at a time.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::marker::PhantomData;
use std::path::Path;

use super::{Layout, Scaling};
use crate::error::refuse;
use crate::{Cause, memory, npy};

/// A type that rasters are written in: `u32`, `f32` or `f64`.
pub trait RasterValue: bytemuck::Pod + Send + Sync {
    /// NumPy's name for it.
    const CODE: &str;
    /// The value of missing pixels.
    const NODATA: &str;
}

impl RasterValue for u32 {
    const CODE: &str = "u4";
    const NODATA: &str = "0";
}

impl RasterValue for f32 {
    const CODE: &str = "f4";
    const NODATA: &str = "nan";
}

impl RasterValue for f64 {
    const CODE: &str = "f8";
    const NODATA: &str = "nan";
}

/// Takes rows in order, with a pixel's bands side by side.
pub struct RasterWriter<T> {
    sink: Sink<T>,
    /// How many values are still to come.
    missing: u64,
}

enum Sink<T> {
    Npy(BufWriter<File>, PhantomData<T>),
    #[cfg(feature = "tiff")]
    Tiff(Box<super::tiff::TiffSink<T>>),
}

impl<T: RasterValue> RasterWriter<T> {
    /// `ending` names the format: `npy`, `tif` or `tiff`. There is a band for each of the `scalings`.
    pub fn create(path: &Path, ending: &str, layout: &Layout, scalings: &[Scaling]) -> Result<Self, Cause> {
        let bands = scalings.len();
        let [planes, rows, columns] = layout.size;
        let shape = [planes, rows, columns, bands];
        if shape.contains(&0) || (planes > 1 && !layout.is_volume()) {
            refuse!("a raster cannot have the shape {shape:?}");
        }
        let mut file = BufWriter::new(File::create(path)?);
        let sink = match ending {
            "npy" => {
                file.write_all(&npy::header(
                    T::CODE,
                    &shape[usize::from(!layout.is_volume())..3 + usize::from(bands > 1)],
                ))?;
                Sink::Npy(file, PhantomData)
            }
            #[cfg(feature = "tiff")]
            "tif" | "tiff" => {
                Sink::Tiff(super::tiff::TiffSink::create(file, layout, scalings, T::CODE, T::NODATA)?.into())
            }
            _ => refuse!("rasters are not written as .{ending}"),
        };
        Ok(Self { sink, missing: memory::product(&shape) })
    }

    /// Adds the next whole rows.
    pub fn write(&mut self, values: &[T]) -> Result<(), Cause> {
        self.missing =
            self.missing.checked_sub(values.len() as u64).ok_or_else(|| Cause::write("there are too many rows"))?;
        match &mut self.sink {
            Sink::Npy(file, _) => Ok(file.write_all(bytemuck::cast_slice(values))?),
            #[cfg(feature = "tiff")]
            Sink::Tiff(tiff) => tiff.write(values),
        }
    }

    /// Completes the file.
    pub fn finish(self) -> Result<(), Cause> {
        let mut file = match self.sink {
            _ if self.missing > 0 => return Err(Cause::write("rows are missing")),
            Sink::Npy(file, _) => file,
            #[cfg(feature = "tiff")]
            Sink::Tiff(tiff) => tiff.finish()?,
        };
        Ok(file.flush()?)
    }
}
