//! Refusing to train where the memory would not last.

use vq_core::{Settings, Vectors};
use vqseg_io::{Remedy, memory};

use crate::Result;

/// Checks that there is enough memory to train on the vectors, and to hold their codes if there are `subspaces`.
pub fn admit(vectors: &Vectors, settings: &Settings, subspaces: Option<usize>) -> Result<()> {
    let codes = memory::product(&[vectors.len(), size_of::<u32>(), subspaces.unwrap_or(0)]);
    Ok(memory::ensure(vectors.memory_to_train(settings).saturating_add(codes), Some(Remedy::Sample))?)
}
