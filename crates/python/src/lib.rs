//! `vqseg._core`: the cores as Python functions. The package's Python files check arguments and give them names.

mod codebooks;
mod error;
mod pool;
mod regions;
mod tiles;

#[pyo3::pymodule]
mod _core {
    #[pymodule_export]
    use crate::codebooks::{assign_product, cell_sums, distances, nearest, train, train_product};
    #[pymodule_export]
    use crate::regions::Tree;
    #[pymodule_export]
    use crate::tiles::{merge_tile, paint_tile, plan_tiles, stitch_tiles, tile_layout};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
