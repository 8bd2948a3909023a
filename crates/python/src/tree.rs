//! A tree that Python holds.

use std::path::PathBuf;

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use rayon::prelude::*;
use seg_core::petgraph::graph::UnGraph;
use vqseg_jobs::segment::{self, SavedTree, unmet_cuts};
use vqseg_jobs::{Context, Reporter};

use crate::error::Result;
use crate::options::parse;
use crate::pool::run;

#[pyclass(frozen, module = "vqseg._core")]
pub struct Tree(pub SavedTree);

type Labels<'py> = Bound<'py, PyArray1<u32>>;

#[pymethods]
impl Tree {
    #[staticmethod]
    fn merge_graph(
        py: Python,
        means: PyReadonlyArray2<f64>,
        sizes: Option<PyReadonlyArray1<f64>>,
        pairs: PyReadonlyArray2<u32>,
        lengths: PyReadonlyArray1<f64>,
        options: &str,
    ) -> Result<Self> {
        let means = means.as_array();
        let sizes = sizes.as_ref().map(|sizes| sizes.as_slice()).transpose()?;
        let pairs = pairs.as_array();
        let lengths = lengths.as_array();
        let settings = segment::settings(&parse(options)?)?;
        run(py, |observer, _| {
            let mut graph = UnGraph::<(), f64>::with_capacity(means.nrows(), lengths.len());
            (0..means.nrows()).for_each(|_| _ = graph.add_node(()));
            graph.extend_with_edges(pairs.outer_iter().zip(lengths).map(|(pair, &length)| (pair[0], pair[1], length)));
            let tree = seg_core::merge_graph(&graph, means, sizes, &settings.observed(observer))?;
            Ok(Self(SavedTree::of_graph(tree, settings)))
        })
    }

    #[staticmethod]
    fn load(py: Python, path: PathBuf) -> Result<Self> {
        run(py, |_, _| Ok(Self(SavedTree::read(&path)?)))
    }

    fn save(&self, py: Python, path: PathBuf, overwrite: bool) -> Result<()> {
        run(py, |_, caller| {
            let context = Context::new(overwrite, caller);
            context.outputs().check([&path], [])?;
            Ok(context.deliver(|| self.0.write(&path, &context))?)
        })
    }

    /// The shape of a cut's labels.
    fn shape(&self) -> Vec<usize> {
        self.0.shape()
    }

    /// Whether the job that made the tree refined its levels.
    fn refines(&self) -> bool {
        self.0.origin.refine
    }

    /// Whether the tree can be cut without a count or a cost, as one with seeds or of fields can.
    fn has_own_level(&self) -> bool {
        self.0.origin.fingerprints.has_seeds() || self.0.origin.cost_of_fields.is_some()
    }

    /// The fewest and most regions of a cut.
    fn counts(&self) -> (usize, usize) {
        self.0.tree.counts().into_inner()
    }

    fn costs<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<f64>> {
        PyArray1::from_slice(py, self.0.tree.costs())
    }

    /// The labels of each of the options' cuts, unrefined.
    fn cut<'py>(&self, py: Python<'py>, options: &str) -> Result<Vec<Labels<'py>>> {
        let cuts = parse(options)?.cuts;
        let levels: Vec<Vec<u32>> = run(py, |_, caller| {
            unmet_cuts(&self.0.tree, &cuts).iter().for_each(|notice| caller.notice(notice));
            Ok(cuts.par_iter().map(|&cut| self.0.tree.cut(cut).into_labels()).collect())
        })?;
        Ok(levels.into_iter().map(|labels| labels.into_pyarray(py)).collect())
    }

    /// The initial labels, and the rows of a SciPy linkage matrix over them.
    fn linkage<'py>(&self, py: Python<'py>) -> Result<(Labels<'py>, Bound<'py, PyArray1<f64>>)> {
        let (initial, rows) = run(py, |_, _| {
            let initial = self.0.tree.initial();
            let mut leaves = vec![1.0; initial.regions()];
            let mut rows = Vec::new();
            for seg_core::Merge { regions: [a, b], cost } in self.0.tree.merges() {
                leaves.push(leaves[a as usize] + leaves[b as usize]);
                rows.extend([a.min(b).into(), a.max(b).into(), cost.clamp(0.0, f64::MAX), leaves[leaves.len() - 1]]);
            }
            Ok((initial.into_labels(), rows))
        })?;
        Ok((initial.into_pyarray(py), rows.into_pyarray(py)))
    }
}
