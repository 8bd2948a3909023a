//! Reading vectors in batches, and searching for each.

use crate::Vectors;
use crate::search::nearest::{Found, Framed, Scratch, Searcher, Unusable};

/// One thread's buffers.
#[derive(Default)]
pub(crate) struct Reader {
    values: Vec<f64>,
    scratch: Scratch,
    found: Vec<Found>,
}

impl Reader {
    /// Calls `visit` with each row's nearest candidate, in the order of `rows`.
    pub fn search(
        &mut self,
        vectors: &Vectors,
        framed: &Framed,
        searcher: &Searcher,
        rows: &[u32],
        mut visit: impl FnMut(u32, Found),
    ) -> Result<(), Unusable> {
        for rows in rows.chunks(vectors.batch()) {
            vectors.read(rows, &mut self.values);
            self.found.resize(rows.len(), Found::default());
            searcher.search(framed, &self.values, &mut self.scratch, &mut self.found)?;
            rows.iter().zip(&self.found).for_each(|(&row, &found)| visit(row, found));
        }
        Ok(())
    }
}
