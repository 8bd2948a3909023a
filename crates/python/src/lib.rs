//! `vqseg._core`: the jobs as Python functions. The package's Python files check arguments and give them names.

mod arrays;
mod codebooks;
mod error;
mod options;
mod palettes;
mod pool;
mod regions;
mod summary;
mod tiles;
mod tree;
mod vectors;

#[pyo3::pymodule]
mod _core {
    #[pymodule_export]
    use crate::arrays::may_have_bands_first;
    #[pymodule_export]
    use crate::codebooks::{
        Codebook, cell_sums, distances, nearest, train, train_each_row, train_in_parts, train_product,
    };
    #[pymodule_export]
    use crate::palettes::palette;
    #[pymodule_export]
    use crate::pool::limit_threads;
    #[pymodule_export]
    use crate::regions::{check_tree, labels, layers, merge};
    #[pymodule_export]
    use crate::summary::{Summary, capacity};
    #[pymodule_export]
    use crate::tiles::{paint_tile, work_on_window};
    #[pymodule_export]
    use crate::tree::Tree;

    #[pymodule_export]
    const FEW_VECTORS: usize = crate::codebooks::FEW_VECTORS;
    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_init]
    fn init(_module: &pyo3::Bound<pyo3::types::PyModule>) -> pyo3::PyResult<()> {
        std::sync::LazyLock::force(&crate::pool::OPENMP_LIMIT);
        Ok(())
    }
}
