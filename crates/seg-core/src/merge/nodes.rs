//! Merging the nodes of a caller's own graph.

use ndarray::{ArrayView2, Axis};
use petgraph::Undirected;
use petgraph::visit::{EdgeRef, GraphProp, IntoEdges, NodeIndexable};

use crate::criterion::{Border, Criterion, State, with_criterion};
use crate::error::{check_length, check_range};
use crate::merge::{Limits, Nodes, StoredGraph, merge_regions};
use crate::space::Space;
use crate::{Connectivity, CriterionKind, Error, Initial, Picture, Settings, Tree};

/// An edge weight that tells the length of the border between two nodes. `()` counts as 1.
pub trait BorderLength {
    /// The length of the border.
    fn length(&self) -> f32;
}

impl BorderLength for () {
    fn length(&self) -> f32 {
        1.0
    }
}

impl BorderLength for f32 {
    #[inline(always)]
    fn length(&self) -> f32 {
        *self
    }
}

impl BorderLength for f64 {
    fn length(&self) -> f32 {
        *self as f32
    }
}

/// Merges the nodes of an undirected graph. Row k of `means` belongs to the node with index k, which stands for
/// `sizes[k]` pixels, or for one. The tree is that of a picture with one row.
///
/// ```
/// use ndarray::array;
/// use petgraph::graph::UnGraph;
/// use seg_core::{Cut, Settings, merge_graph};
///
/// let path = UnGraph::<(), ()>::from_edges([(0, 1), (1, 2)]);
/// let tree = merge_graph(&path, array![[0.0], [10.0], [1.0]].view(), None, &Settings::default())?;
/// assert_eq!(tree.cut(Cut::Count(2)).labels(), [1, 2, 2]);
/// assert_eq!(tree.costs()[0], 40.5);
/// # Ok::<(), seg_core::Error>(())
/// ```
pub fn merge_graph<G>(
    graph: G,
    means: ArrayView2<f64>,
    sizes: Option<&[f64]>,
    settings: &Settings,
) -> Result<Tree, Error>
where
    G: IntoEdges<EdgeWeight: BorderLength> + NodeIndexable + GraphProp<EdgeType = Undirected> + Sync,
{
    let picture = Picture::new(means.insert_axis(Axis(0)))?;
    if matches!(settings.criterion, CriterionKind::Baatz { .. }) || settings.criterion.follows_edges() {
        return Err(Error::Combination("baatz or edges", "a graph"));
    }
    let space = Space::new(&picture, settings)?;
    with_criterion!(space.criterion(settings.criterion), |criterion| merge_nodes(
        graph, &space, sizes, settings, &criterion
    ))
}

/// Like [`merge_graph`], with a criterion of the caller's own.
pub fn merge_graph_with<G>(
    graph: G,
    means: ArrayView2<f64>,
    sizes: Option<&[f64]>,
    settings: &Settings,
    criterion: &impl Criterion,
) -> Result<Tree, Error>
where
    G: IntoEdges<EdgeWeight: BorderLength> + NodeIndexable + GraphProp<EdgeType = Undirected> + Sync,
{
    let picture = Picture::new(means.insert_axis(Axis(0)))?;
    merge_nodes(graph, &Space::new(&picture, settings)?, sizes, settings, criterion)
}

fn merge_nodes<G, C: Criterion>(
    graph: G,
    space: &Space,
    sizes: Option<&[f64]>,
    settings: &Settings,
    criterion: &C,
) -> Result<Tree, Error>
where
    G: IntoEdges<EdgeWeight: BorderLength> + NodeIndexable + Sync,
{
    let picture = &space.picture;
    check_length("each column of means", picture.shape.columns, graph.node_bound())?;
    if settings.initial != Initial::FlatZones
        || settings.spacing.is_some()
        || settings.connectivity != Connectivity::Sides
    {
        return Err(Error::Combination("an initial partition, a spacing or diagonal neighbours", "a graph"));
    }
    if settings.auto_edges || settings.texture > 0.0 || settings.position > 0.0 {
        return Err(Error::Combination("edges, texture or position", "a graph"));
    }
    if let Some(sizes) = sizes {
        check_length("the list of sizes", sizes.len(), graph.node_bound())?;
        for &size in sizes {
            check_range("a node's size", "from 1e-9 to 1e9", size, (1e-9..=1e9).contains(&size))?;
        }
    }
    let mut borders = Vec::new();
    for edge in graph.edge_references() {
        let length = if C::Border::HAS_LENGTH { edge.weight().length() } else { 1.0 };
        check_range("a border's length", "positive and finite", length.into(), length.is_normal() && length > 0.0)?;
        let [a, b] = [edge.source(), edge.target()].map(|node| graph.to_index(node));
        if picture.is_valid(a) && picture.is_valid(b) {
            borders.push((a as u32, b as u32, Border::of_length(length)));
        }
    }
    let state = State::new(criterion, picture.bands);
    let origin = space.origin::<C>()?;
    let mut states = vec![0.0; graph.node_bound() * state.width()];
    for (node, numbers) in states.chunks_exact_mut(state.width()).enumerate() {
        state.of_pixel(node, |values| picture.values.read(node, &origin, values), numbers);
        // The state of one pixel begins with its count and its sums, which grow with the node's size.
        let size = sizes.map_or(1.0, |sizes| sizes[node]);
        numbers[..=picture.bands].iter_mut().for_each(|number| *number *= size);
    }
    let nodes = Nodes::without_values(picture.bands, picture.valid.as_deref());
    let graph = StoredGraph::new(graph.node_bound(), &borders);
    merge_regions::<C, 0>(&graph, nodes, &states, criterion, Limits::of(settings))
}
