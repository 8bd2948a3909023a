//! A codebook of either kind, ready to be searched.

use ndarray::{ArrayViewD, Ix2, Ix3};
use vq_core::{Codebook, ProductCodebook};

use crate::{Error, Result};

/// A codebook or a product quantiser, as the number of its axes tells.
pub enum Prepared {
    /// One codebook, from an array of the shape (codevectors, dimensions).
    Plain(Box<Codebook>),
    /// A product quantiser, from an array of the shape (subspaces, codevectors, dimensions).
    Product(ProductCodebook),
}

impl Prepared {
    /// Checks and packs the values. With `by_angle`, a plain codebook compares all vectors by angle.
    pub fn new(values: ArrayViewD<f64>, by_angle: bool) -> Result<Self> {
        match (values.view().into_dimensionality::<Ix2>(), values.view().into_dimensionality::<Ix3>()) {
            (Ok(codevectors), _) if by_angle => Ok(Self::Plain(Codebook::by_angle(codevectors)?.into())),
            (Ok(codevectors), _) => Ok(Self::Plain(Codebook::new(codevectors)?.into())),
            (_, Ok(codebooks)) => Ok(Self::Product(ProductCodebook::new(codebooks)?)),
            _ => Err(Error::unsuitable("a codebook has two axes, and a product quantiser three")),
        }
    }
}
