//! seg-core's trees, for Python.

use std::path::PathBuf;

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1, PyReadonlyArray2, PyReadonlyArray4};
use petgraph::graph::UnGraph;
use pyo3::prelude::*;
use seg_core::{Borders, Cut, Level, Picture, Placement, Recipe, SavedTree, Settings, Shape, Statistics};

use vqseg_io::output::Outputs;
use vqseg_io::{memory, tree_file};

use crate::error::Result;
use crate::pool::run;

#[derive(FromPyObject)]
enum Values<'py> {
    U8(PyReadonlyArray4<'py, u8>),
    U16(PyReadonlyArray4<'py, u16>),
    I16(PyReadonlyArray4<'py, i16>),
    F32(PyReadonlyArray4<'py, f32>),
    F64(PyReadonlyArray4<'py, f64>),
}

type Raster<'py, T> = Option<PyReadonlyArray1<'py, T>>;

fn slice<'a, T: numpy::Element>(raster: &'a Raster<T>) -> Result<Option<&'a [T]>> {
    Ok(raster.as_ref().map(|raster| raster.as_slice()).transpose()?)
}

/// Values as (depth, rows, columns, bands), then the mask, the initial partition and the boundaries in raster order.
#[derive(FromPyObject)]
pub struct Image<'py>(Values<'py>, Raster<'py, bool>, Raster<'py, u32>, Raster<'py, u32>);

impl Image<'_> {
    /// Making a picture reads all its values on the pool, so this returns the means to make it there.
    pub fn picture<'a>(&'a self) -> Result<Box<dyn FnOnce() -> Result<Picture<'a>> + Send + 'a>> {
        let valid = slice(&self.1)?;
        macro_rules! later {
            ($array:expr) => {{
                let view = $array.as_array();
                Box::new(move || Ok(valid.into_iter().try_fold(Picture::volume(view)?, Picture::masked)?))
            }};
        }
        Ok(match &self.0 {
            Values::U8(array) => later!(array),
            Values::U16(array) => later!(array),
            Values::I16(array) => later!(array),
            Values::F32(array) => later!(array),
            Values::F64(array) => later!(array),
        })
    }
}

/// Counts, then costs.
#[derive(FromPyObject)]
pub struct Cuts(Vec<usize>, Vec<f64>);

impl Cuts {
    pub fn list(&self) -> Vec<Cut> {
        self.0.iter().copied().map(Cut::Count).chain(self.1.iter().copied().map(Cut::MaxCost)).collect()
    }
}

/// The fingerprint in a graph's tree.
const NO_PICTURE: u64 = 0;

#[pyclass(frozen, module = "vqseg._core")]
pub struct Tree(SavedTree);

type Labels<'py> = Bound<'py, PyArray1<u32>>;
type Columns<'py> = Vec<(String, bool, Bound<'py, PyArray1<f64>>)>;

#[pymethods]
impl Tree {
    #[staticmethod]
    fn merge(py: Python, image: Image, recipe: &str) -> Result<Self> {
        let (picture, initial, boundaries) = (image.picture()?, slice(&image.2)?, slice(&image.3)?);
        let recipe = serde_json::from_str::<Recipe>(recipe)?;
        run(py, |observer| {
            let picture = picture()?;
            let settings = Settings { observer: Some(observer), ..recipe.settings(initial, boundaries)? };
            let needed = seg_core::memory_needed(picture.shape().pixels() as u64, picture.bands(), settings.criterion);
            memory::ensure(needed, "; pass tile_size, or a Dask array")?;
            let tree = seg_core::merge_tree(&picture, &settings)?;
            Ok(Self(SavedTree {
                tree,
                picture: picture.fingerprint(),
                recipe: recipe.with_rasters(initial, boundaries),
            }))
        })
    }

    #[staticmethod]
    fn merge_graph(
        py: Python,
        means: PyReadonlyArray2<f64>,
        sizes: Raster<f64>,
        pairs: PyReadonlyArray2<u32>,
        lengths: PyReadonlyArray1<f64>,
        recipe: &str,
    ) -> Result<Self> {
        let means = means.as_array();
        let sizes = slice(&sizes)?;
        let pairs = pairs.as_array();
        let lengths = lengths.as_array();
        let recipe = serde_json::from_str::<Recipe>(recipe)?;
        run(py, |observer| {
            let mut graph = UnGraph::<(), f64>::with_capacity(means.nrows(), lengths.len());
            (0..means.nrows()).for_each(|_| _ = graph.add_node(()));
            graph.extend_with_edges(pairs.outer_iter().zip(lengths).map(|(pair, &length)| (pair[0], pair[1], length)));
            let settings = Settings { observer: Some(observer), ..recipe.settings(None, None)? };
            Ok(Self(SavedTree {
                tree: seg_core::merge_graph(&graph, means, sizes, &settings)?,
                picture: NO_PICTURE,
                recipe,
            }))
        })
    }

    #[staticmethod]
    fn load(py: Python, path: PathBuf) -> Result<Self> {
        run(py, |_| Ok(Self(tree_file::read(&path)?)))
    }

    fn save(&self, py: Python, path: PathBuf, overwrite: bool) -> Result<()> {
        run(py, |_| {
            let outputs = Outputs::new(overwrite);
            outputs.check([&path], [])?;
            outputs.write(&path, |path| tree_file::write(path, &self.0))?;
            Ok(outputs.commit()?)
        })
    }

    /// Checks that a loaded tree was made from this image.
    fn check(&self, py: Python, image: Image) -> Result<()> {
        let picture = image.picture()?;
        let boundaries = slice(&image.3)?;
        run(py, |_| Ok(self.0.check(&picture()?, None, boundaries)?))
    }

    /// The shape of a cut's labels.
    fn shape(&self) -> Vec<usize> {
        let Shape { depth, rows, columns } = self.0.tree.parts().shape;
        match (self.0.picture, self.0.recipe.volume) {
            (NO_PICTURE, _) if depth * rows == 1 => vec![columns],
            (_, Some(true)) => vec![depth, rows, columns],
            _ => vec![rows, columns],
        }
    }

    /// The fewest and most regions of a cut.
    fn counts(&self) -> (usize, usize) {
        self.0.tree.counts().into_inner()
    }

    fn costs<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<f64>> {
        PyArray1::from_slice(py, &self.0.tree.parts().costs)
    }

    /// Each level's labels and count. With an image, they are refined.
    fn cut<'py>(&self, py: Python<'py>, cuts: Cuts, refine: Option<Image>) -> Result<Vec<(Labels<'py>, usize)>> {
        let picture = refine.as_ref().map(Image::picture).transpose()?;
        let boundaries = refine.as_ref().map(|image| slice(&image.3)).transpose()?.flatten();
        let levels = run(py, |observer| match picture {
            Some(picture) => {
                self.0.check_refining(boundaries)?;
                let settings = Settings { observer: Some(observer), ..self.0.recipe.settings(None, boundaries)? };
                Ok(seg_core::cut_levels(&picture()?, &settings, &self.0.tree, &cuts.list(), true)?)
            }
            None => Ok(cuts.list().into_iter().map(|cut| self.0.tree.cut(cut)).collect()),
        })?;
        Ok(levels
            .into_iter()
            .map(|level| (level.regions(), level))
            .map(|(count, level)| (level.into_labels().into_pyarray(py), count))
            .collect())
    }

    fn attributes<'py>(
        &self,
        py: Python<'py>,
        image: Image,
        labels: PyReadonlyArray1<u32>,
        transform: [f64; 6],
    ) -> Result<Columns<'py>> {
        let (picture, labels) = (image.picture()?, labels.as_array());
        let columns = run(py, |_| {
            let level = Level::from_labels(self.0.tree.parts().shape, labels.to_vec())?;
            let borders = (self.0.recipe.volume != Some(true)).then(|| Borders::of(&level));
            let in_volume = Placement::Volume { spacing: self.0.recipe.spacing.unwrap_or([1.0; 3]) };
            let placement = borders.as_ref().map_or(in_volume, |borders| Placement::Plane { borders, transform });
            Ok(seg_core::attributes(&Statistics::of(&picture()?, &level)?, placement, None))
        })?;
        Ok(columns.into_iter().map(|column| (column.name, column.is_integer, column.values.into_pyarray(py))).collect())
    }

    /// The initial labels, and the rows of a SciPy linkage matrix over them.
    fn linkage<'py>(&self, py: Python<'py>) -> Result<(Labels<'py>, Bound<'py, PyArray1<f64>>)> {
        let (initial, rows) = run(py, |_| {
            let initial = self.0.tree.initial();
            let (mut leaves, mut rows) = (vec![1.0; initial.regions()], Vec::new());
            for seg_core::Merge { regions: [a, b], cost } in self.0.tree.merges() {
                leaves.push(leaves[a as usize] + leaves[b as usize]);
                rows.extend([a.min(b).into(), a.max(b).into(), cost, leaves[leaves.len() - 1]]);
            }
            Ok((initial.into_labels(), rows))
        })?;
        Ok((initial.into_pyarray(py), rows.into_pyarray(py)))
    }
}
