//! Reading the rows of an array of any number type as f64.

use std::ops::Range;

use fearless_simd::Level;
use ndarray::{ArrayView2, s};

use crate::search::arithmetic::update_each;
use crate::search::kernel::vectorized;

/// A number type that vectors can have.
pub trait Element: Copy + Send + Sync + 'static {
    /// Whether f32 holds every value of the type. If so, codevectors are rounded to f32.
    const FITS_F32: bool;
    /// The value as f64.
    fn to_f64(self) -> f64;
}

macro_rules! elements {
    ($fits:literal: $($type:ty),*) => {$(
        impl Element for $type {
            const FITS_F32: bool = $fits;
            #[inline(always)]
            fn to_f64(self) -> f64 {
                self as f64
            }
        }
    )*};
}
elements!(true: u8, i8, u16, i16, f32);
elements!(false: u32, i32, u64, i64, f64);

/// A source of vectors. The trait hides the element type, so that the algorithms are compiled once.
pub(crate) trait Rows: Send + Sync {
    /// Writes the given columns of the given rows to `out`, one row after another.
    fn read(&self, rows: &[u32], columns: Range<usize>, out: &mut [f64]);
}

impl<T: Element> Rows for ArrayView2<'_, T> {
    fn read(&self, rows: &[u32], columns: Range<usize>, out: &mut [f64]) {
        let Some(flat) = self.as_slice() else {
            let view = self.slice(s![.., columns]);
            for (&row, out) in rows.iter().zip(out.chunks_exact_mut(view.ncols())) {
                out.iter_mut().enumerate().for_each(|(column, out)| *out = view[[row as usize, column]].to_f64());
            }
            return;
        };
        let stride = self.ncols();
        vectorized!(Level::new(), columns.len(), |_simd, dims| {
            for (&row, out) in rows.iter().zip(out.chunks_exact_mut(dims)) {
                let values = &flat[row as usize * stride + columns.start..][..dims];
                update_each(out, values, values, |_, value, _| value.to_f64());
            }
        })
    }
}
