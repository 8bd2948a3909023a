//! The table of all distances.

use fearless_simd::prelude::*;
use fearless_simd::{Level, Simd, dispatch, f64x8};
use ndarray::{Array2, ArrayView2, NdFloat};
use rayon::prelude::*;

use crate::codebook::{as_wide, checked_codebook};
use crate::wide::Columns;
use crate::{Error, Vectors};

/// How many codevectors are compared with a vector at once. More keep the multipliers busier, until their sums no
/// longer fit the registers.
const GROUP: usize = 32;

/// The Euclidean distance from every vector (rows) to every codevector (columns), computed in f64.
pub fn distances<T: NdFloat>(vectors: &Vectors, codebook: ArrayView2<f64>) -> Result<Array2<T>, Error> {
    let in_table = |distance: f64| T::from(distance).unwrap_or(T::infinity());
    if let Some((wide, codebook)) = as_wide(vectors, codebook)? {
        let row = |squares: &[f64]| squares.iter().map(|square| in_table(square.sqrt())).collect::<Vec<T>>();
        let table = wide.map_distances(&Columns::of(codebook.view()), row).concat();
        let shape = (vectors.len(), codebook.nrows());
        return Ok(Array2::from_shape_vec(shape, table).expect("each vector has a distance to each codevector"));
    }
    vectors.check_shape()?;
    vectors.check_values()?;
    let (size, dims) = codebook.dim();
    let batch = vectors.batch();
    let (codebook, _) = checked_codebook(vectors, codebook)?;
    // Each group of codevectors is stored dimension by dimension.
    let mut groups = vec![[0.0; GROUP]; size.div_ceil(GROUP) * dims];
    for (at, value) in codebook.into_iter().enumerate() {
        let (id, dim) = (at / dims, at % dims);
        groups[id / GROUP * dims + dim][id % GROUP] = value;
    }
    let mut table = vec![T::zero(); vectors.len() * size];
    table.par_chunks_mut(batch * size).enumerate().for_each(|(index, table)| {
        let rows: Vec<u32> = (0..table.len() / size).map(|row| (index * batch + row) as u32).collect();
        let values = vectors.gather(&rows);
        dispatch!(Level::new(), simd => for (first, group) in (0..).step_by(GROUP).zip(groups.chunks_exact(dims)) {
            for (vector, row) in values.chunks_exact(dims).zip(table.chunks_exact_mut(size)) {
                for (out, distance) in row[first..].iter_mut().zip(&to_group(simd, vector, group)) {
                    *out = in_table(*distance);
                }
            }
        })
    });
    Ok(Array2::from_shape_vec((vectors.len(), size), table).expect("the table was allocated in this shape"))
}

/// The distances from one vector to each codevector of a group.
#[inline(always)]
fn to_group<S: Simd>(simd: S, vector: &[f64], group: &[[f64; GROUP]]) -> [f64; GROUP] {
    let mut sums = [f64x8::splat(simd, 0.0); GROUP / 8];
    for (&value, column) in vector.iter().zip(group) {
        for (sum, column) in sums.iter_mut().zip(column.as_chunks::<8>().0) {
            let difference = f64x8::from_slice(simd, column) - value;
            *sum = difference.mul_add(difference, *sum);
        }
    }
    let mut distances = [0.0; GROUP];
    for (sum, out) in sums.into_iter().zip(distances.as_chunks_mut::<8>().0) {
        sum.sqrt().store_slice(out);
    }
    distances
}
