//! From the tiles' regions to one tree.

use ndarray::Array3;
use petgraph::graph::UnGraph;
use petgraph::unionfind::UnionFind;
use rayon::prelude::*;

use super::{Plan, TileGraph};
use crate::criterion::{Border, Criterion, State};
use crate::error::check_length;
use crate::merge::{Start, Task, merge_all};
use crate::space::with_criterion;
use crate::{Error, Level, MAX_PIXELS, Picture, Settings, Tree};

/// The tree of the regions that the tiles left.
pub struct Stitched {
    tree: Tree,
    /// For each region of each tile, its leaf in the tree.
    leaves: Vec<u32>,
    /// Where each tile's regions begin.
    starts: Vec<usize>,
}

impl Stitched {
    /// Its cuts label the regions that the tiles left, not pixels. Their labels are the final ones.
    pub fn tree(&self) -> &Tree {
        &self.tree
    }

    /// For each of a tile's own labels, its label in a cut of the [`tree`](Self::tree).
    pub fn lookup(&self, tile: usize, level: &Level) -> Vec<u32> {
        let leaves = &self.leaves[self.starts[tile]..self.starts[tile + 1]];
        [0].into_iter().chain(leaves.iter().map(|&leaf| level.labels[leaf as usize])).collect()
    }

    pub(super) fn tile_regions(&self) -> usize {
        self.tree.parts().parents.len()
    }
}

impl Plan {
    /// Joins the graphs of all tiles, given in order, and merges their regions to the end.
    pub fn stitch(&self, tiles: Vec<TileGraph>, settings: &Settings) -> Result<Stitched, Error> {
        check_length("the list of tiles", tiles.len(), self.tiling.counts().iter().product())?;
        let mut starts = vec![0];
        tiles.iter().for_each(|tile| starts.push(starts[starts.len() - 1] + tile.firsts.len()));
        let count = match starts[tiles.len()] {
            0 => return Err(Error::NoPixels),
            count if count > MAX_PIXELS => return Err(Error::TooManyPixels(count)),
            count => count,
        };
        let (mut sets, seams) = self.join_across_seams(&tiles, &starts);

        // Leaves are numbered by first pixel, so that cuts number their regions in raster order.
        let mut order: Vec<(u64, u32)> = tiles.iter().flat_map(|tile| &tile.firsts).copied().zip(0..).collect();
        order.par_sort_unstable();
        let (mut leaves, mut leaf_count) = (vec![u32::MAX; count], 0);
        for (_, piece) in order {
            let set = sets.find_mut(piece) as usize;
            if leaves[set] == u32::MAX {
                (leaves[set], leaf_count) = (leaf_count, leaf_count + 1);
            }
            leaves[piece as usize] = leaves[set];
        }
        drop(sets);

        let inner = tiles.iter().zip(&starts).flat_map(|(tile, &start)| {
            tile.borders.iter().map(move |&(a, b, length)| (start as u32 + a - 1, start as u32 + b - 1, length))
        });
        let edges = tiles.iter().map(|tile| tile.borders.len()).sum::<usize>() + seams.len();
        let (mut graph, mut shared) = (UnGraph::<(), f32>::with_capacity(leaf_count as usize, edges), vec![0.0; count]);
        (0..leaf_count).for_each(|_| _ = graph.add_node(()));
        for (a, b, length) in inner.chain(seams) {
            match (leaves[a as usize], leaves[b as usize]) {
                (from, to) if from == to => shared[a.max(b) as usize] += length,
                (from, to) => _ = graph.add_edge(from.into(), to.into(), length),
            }
        }
        let tree = with_criterion!(self.criterion(settings.criterion), |criterion| {
            let states = self.leaf_states(&criterion, tiles, &leaves, &shared, leaf_count as usize);
            // The states say all there is, so the picture only gives the shape.
            let blank = Array3::<u8>::zeros((1, leaf_count as usize, self.weights.len()));
            let (picture, start) = (&Picture::new(blank.view())?, Start::States(&states));
            merge_all::<_, 0>(
                &graph,
                &criterion,
                &Task {
                    picture,
                    start,
                    min_size: settings.min_size,
                    max_cost: f64::INFINITY,
                    observer: settings.observer,
                },
            )
        })?;
        Ok(Stitched { tree, leaves, starts })
    }

    /// The sets of pieces that are one region, and a border for each pair of pixels that faces across a seam.
    fn join_across_seams(&self, tiles: &[TileGraph], starts: &[usize]) -> (UnionFind<u32>, Vec<(u32, u32, f32)>) {
        let mut sets = UnionFind::new(starts[tiles.len()]);
        let mut seams = Vec::new();
        let across = self.tiling.counts()[1];
        for tile in 0..tiles.len() {
            let before = [tile.checked_sub(across), (tile % across > 0).then(|| tile - 1)];
            for (side, other) in before.into_iter().enumerate().filter_map(|(side, other)| Some((side, other?))) {
                let facing = tiles[tile].rims[side].iter().zip(&tiles[other].rims[side + 2]);
                for (&(a, joined_here), &(b, joined_there)) in facing.filter(|(a, b)| a.0.min(b.0) > 0) {
                    let (a, b) = (starts[tile] as u32 + a - 1, starts[other] as u32 + b - 1);
                    if joined_here && joined_there {
                        sets.union(a, b);
                    }
                    seams.push((a, b, 1.0));
                }
            }
        }
        (sets, seams)
    }

    /// `shared` is each piece's border with the earlier pieces of its leaf.
    fn leaf_states<C: Criterion>(
        &self,
        criterion: &C,
        tiles: Vec<TileGraph>,
        leaves: &[u32],
        shared: &[f32],
        count: usize,
    ) -> Vec<f64> {
        let state = State::new(criterion, self.weights.len());
        let (mut states, mut grown, mut pieces) =
            (vec![0.0; count * state.width()], vec![0.0; state.width()], leaves.iter().zip(shared));
        for tile in tiles {
            for (piece, (&leaf, &shared)) in tile.states.chunks_exact(state.width()).zip(&mut pieces) {
                let leaf = &mut states[leaf as usize * state.width()..][..state.width()];
                if state.view(leaf).pixels == 0.0 {
                    leaf.copy_from_slice(piece);
                } else {
                    state.combine(state.view(leaf), state.view(piece), Border::of_length(shared), &mut grown);
                    leaf.copy_from_slice(&grown);
                }
            }
        }
        states
    }
}
