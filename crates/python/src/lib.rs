//! `vqseg._core`: the jobs as Python functions. The package's Python files check arguments and give them names.

mod arrays;
mod codebooks;
mod error;
mod pool;
mod regions;
mod tiles;
mod tree;

#[pyo3::pymodule]
mod _core {
    #[pymodule_export]
    use crate::arrays::{may_have_bands_first, without_nodata};
    #[pymodule_export]
    use crate::codebooks::{
        Codebook, assign_product, cell_sums, distances, nearest, palette, summarise, train, train_in_parts,
        train_product,
    };
    #[pymodule_export]
    use crate::regions::{labels, layers, merge, settle};
    #[pymodule_export]
    use crate::tiles::{
        finish_pass, merge_tile, paint_tile, plan_tiles, refine_tile, refining_tiles, sample_windows, stitch_tiles,
    };
    #[pymodule_export]
    use crate::tree::Tree;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
