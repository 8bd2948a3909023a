//! Vectors and codebooks as flat runs of f64, one row after another.

use ndarray::Array2;

/// Copies whole rows of `dims` values into an array.
pub(crate) fn to_array(values: &[f64], dims: usize) -> Array2<f64> {
    Array2::from_shape_vec((values.len() / dims, dims), values.to_vec()).expect("the values are whole rows")
}

/// Rounds a value to the precision of f32.
pub(crate) fn nearest_f32(value: f64) -> f64 {
    f64::from(value as f32)
}

/// Scales a vector to unit length. A zero vector becomes NaN, which the checks of values then report.
pub(crate) fn normalise(vector: &mut [f64]) {
    // Dividing by the largest value first makes multiples of one vector equal.
    let largest = vector.iter().fold(0.0, |largest: f64, value| largest.max(value.abs()));
    vector.iter_mut().for_each(|value| *value /= largest);
    let length = vector.iter().map(|value| value * value).sum::<f64>().sqrt();
    vector.iter_mut().for_each(|value| *value /= length);
}

/// Scales each codevector that differs from its row of `before` to unit length. A zero codevector becomes that row.
pub(crate) fn put_on_sphere(codebook: &mut [f64], before: &[f64], dims: usize) {
    for (new, old) in codebook.chunks_exact_mut(dims).zip(before.chunks_exact(dims)).filter(|(new, old)| new != old) {
        normalise(new);
        if !new.iter().all(|value| value.is_finite()) {
            new.copy_from_slice(old);
        }
    }
}
