//! NumPy arrays and SciPy matrices as vectors.

use numpy::{PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use vq_core::{SparseRows, Vectors};

use crate::error::Result;

macro_rules! any_matrix {
    ($($variant:ident($type:ty)),*) => {
        enum Matrix<'py> {
            $($variant(PyReadonlyArray2<'py, $type>),)*
            Sparse(Sparse<'py>),
        }

        // By hand, since the derived one builds an exception for each type that does not fit.
        impl<'py> FromPyObject<'_, 'py> for Matrix<'py> {
            type Error = PyErr;

            fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
                $(if let Ok(array) = object.extract() {
                    return Ok(Self::$variant(array));
                })*
                object.extract().map(Self::Sparse)
            }
        }

        impl Matrix<'_> {
            fn vectors(&self) -> Result<Vectors<'_>> {
                match self {
                    $(Self::$variant(array) => Ok(Vectors::new(array.as_array())),)*
                    Self::Sparse(sparse) => sparse.vectors(),
                }
            }
        }
    };
}
any_matrix!(F32(f32), F64(f64), U8(u8), I64(i64), I32(i32), U16(u16), I16(i16), I8(i8), U32(u32), U64(u64));

/// The fields of [`SparseRows`], and whether the values were f32.
#[derive(FromPyObject)]
struct Sparse<'py>(usize, PyReadonlyArray1<'py, usize>, PyReadonlyArray1<'py, u32>, PyReadonlyArray1<'py, f64>, bool);

impl Sparse<'_> {
    fn vectors(&self) -> Result<Vectors<'_>> {
        let Self(dimensions, starts, columns, values, in_f32) = self;
        let (starts, columns, values) = (starts.as_slice()?, columns.as_slice()?, values.as_slice()?);
        Ok(Vectors::sparse(SparseRows { dimensions: *dimensions, starts, columns, values }, *in_f32)?)
    }
}

/// The vectors, their weights, and whether they are compared by angle.
#[derive(FromPyObject)]
pub struct Data<'py>(Matrix<'py>, Option<PyReadonlyArray1<'py, f64>>, bool);

impl Data<'_> {
    pub fn vectors(&self) -> Result<Vectors<'_>> {
        let vectors = if self.2 { self.0.vectors()?.by_angle() } else { self.0.vectors()? };
        Ok(if let Some(weights) = &self.1 { vectors.weighted(weights.as_slice()?) } else { vectors })
    }
}
