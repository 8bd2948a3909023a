//! From the tiles' pieces to one tree.

use petgraph::unionfind::UnionFind;
use rayon::prelude::*;

use super::tile::Bond;
use super::{Plan, TileGraph};
use crate::criterion::{Border, Criterion, State};
use crate::error::check_length;
use crate::picture::check_magnitude;
use crate::region_graph::RegionGraph;
use crate::space::with_criterion;
use crate::{Error, MAX_PIXELS, Settings, Tree};

/// The regions that the tiles left, which are the leaves of a tree.
#[derive(Debug)]
pub struct Stitched {
    tree: Tree,
    /// For each piece of each tile, its leaf.
    leaves: Vec<u32>,
    /// Where each tile's pieces begin, and then their total.
    starts: Vec<usize>,
    /// For refining: each leaf's number of pixels and sums, and the weighted squared error within the leaves.
    pub(super) sums: Vec<f64>,
    pub(super) error: f64,
}

impl Stitched {
    /// Its cuts label the leaves, not pixels. Their labels are the final ones.
    pub fn tree(&self) -> &Tree {
        &self.tree
    }

    /// For each of a tile's own labels, its leaf counting from 1, and 0 for 0.
    pub fn leaves_of(&self, tile: usize) -> Vec<u32> {
        let pieces = self.starts.get(tile..tile + 2).map_or(&[][..], |ends| &self.leaves[ends[0]..ends[1]]);
        [0].into_iter().chain(pieces.iter().map(|leaf| leaf + 1)).collect()
    }
}

/// What two tiles agree on is trusted for regions this many times as large as what one decides alone. More leaves fewer
/// borders on seams, and adds error.
const AGREED: f64 = 4.0;

/// (piece, piece, length of their border), with pieces numbered through all tiles.
type Seams = Vec<(u32, u32, f32)>;

impl Plan {
    /// Joins the graphs of all tiles, given in order, and merges their regions to the end. `for_refining` must be as it
    /// was for the tiles.
    pub fn stitch(&self, tiles: Vec<TileGraph>, settings: &Settings, for_refining: bool) -> Result<Stitched, Error> {
        check_length("the list of tiles", tiles.len(), self.tiling.counts().pixels())?;
        check_magnitude(
            tiles.iter().map(|tile| tile.extreme).max_by(|a, b| a.abs().total_cmp(&b.abs())).unwrap_or(0.0),
        )?;
        let mut starts = vec![0];
        tiles.iter().for_each(|tile| starts.push(starts[starts.len() - 1] + tile.firsts.len()));
        match starts[tiles.len()] {
            0 => return Err(Error::NoPixels),
            count if count > MAX_PIXELS => return Err(Error::TooManyPixels(count)),
            _ => {}
        }
        let (sets, seams) = self.join_across_seams(&tiles, &starts);
        let leaves = number_leaves(&tiles, sets);
        let bands = self.weights.len();
        with_criterion!(self.criterion(settings.criterion, self.tiling.shape().columns), |criterion| {
            let (graph, error) = self.leaf_graph(&criterion, tiles, &starts, seams, &leaves);
            let states = graph.states.chunks_exact(State::new(&criterion, bands).width());
            let sums = states.take_while(|_| for_refining).flat_map(|state| &state[..=bands]).copied().collect();
            Ok(Stitched { tree: graph.merge(&criterion, bands, settings.limits())?, leaves, starts, sums, error })
        })
    }

    /// Joins two pieces where both tiles put their facing pixels in one region, and lists all the borders on seams.
    fn join_across_seams(&self, tiles: &[TileGraph], starts: &[usize]) -> (UnionFind<u32>, Seams) {
        let counts = self.tiling.counts();
        let mut sets = UnionFind::new(starts[tiles.len()]);
        let mut sizes: Vec<f64> = tiles.iter().flat_map(TileGraph::sizes).collect();
        let mut seams: Seams = Vec::new();
        for (tile, graph) in tiles.iter().enumerate() {
            for rim in graph.rims.iter().filter(|rim| rim.towards < [0; 3]) {
                let place = counts.position(tile);
                let other =
                    counts.index([0, 1, 2].map(|axis| place[axis].wrapping_add_signed(rim.towards[axis].into())));
                let back = [rim.towards, rim.step].map(|direction| direction.map(|along| -along));
                let Some(facing) = tiles[other].rims.iter().find(|facing| [facing.towards, facing.step] == back) else {
                    continue;
                };
                for pair in 0..rim.pieces.len().min(facing.pieces.len()) {
                    let a = starts[tile] as u32 + rim.pieces[pair];
                    let b = starts[other] as u32 + facing.pieces[pair];
                    let [of_a, of_b] = [a, b].map(|piece| sets.find_mut(piece) as usize);
                    let belong_together = match rim.bonds[pair].min(facing.bonds[pair]) {
                        Bond::Apart => false,
                        Bond::Merged => self.may_join(sizes[of_a] / AGREED, sizes[of_b] / AGREED),
                        Bond::Initial => true,
                    };
                    if belong_together && sets.union(a, b) {
                        sizes[sets.find_mut(a) as usize] = sizes[of_a] + sizes[of_b];
                    }
                    match seams.last_mut() {
                        Some(seam) if (seam.0, seam.1) == (a, b) => seam.2 += rim.length,
                        _ => seams.push((a, b, rim.length)),
                    }
                }
            }
        }
        (sets, seams)
    }

    /// The leaves' graph, and the weighted squared error within them.
    fn leaf_graph<C: Criterion>(
        &self,
        criterion: &C,
        mut tiles: Vec<TileGraph>,
        starts: &[usize],
        seams: Seams,
        leaves: &[u32],
    ) -> (RegionGraph, f64) {
        let inner: usize = tiles.iter().map(|tile| tile.pieces.borders.len()).sum();
        let mut borders = Vec::with_capacity(inner + seams.len());
        // Each piece's border with the earlier pieces of its leaf.
        let mut shared = vec![0.0; leaves.len()];
        let in_tiles = tiles.iter_mut().zip(starts).flat_map(|(tile, &start)| {
            let borders = std::mem::take(&mut tile.pieces.borders);
            borders.into_iter().map(move |(a, b, length)| (start as u32 + a, start as u32 + b, length))
        });
        for (a, b, length) in in_tiles.chain(seams) {
            match (leaves[a as usize], leaves[b as usize]) {
                (from, to) if from == to => shared[a.max(b) as usize] += length,
                (from, to) => borders.push((from, to, length)),
            }
        }

        let state = State::new(criterion, self.weights.len());
        let count = leaves.iter().max().map_or(0, |&last| last as usize + 1);
        let mut states = vec![0.0; count * state.width()];
        let mut spare = vec![0.0; state.width()];
        let mut error = 0.0;
        let variance = crate::criterion::Variance { weights: self.weights.clone() };
        let mut places = leaves.iter().zip(shared);
        for tile in tiles {
            error += tile.error;
            for (piece, (&leaf, shared)) in tile.pieces.states.chunks_exact(state.width()).zip(&mut places) {
                let leaf = &mut states[leaf as usize * state.width()..][..state.width()];
                if state.view(leaf).pixels > 0.0 {
                    error += variance.cost(state.view(leaf), state.view(piece), ());
                }
                state.grow(leaf, piece, Border::of_length(shared), &mut spare);
            }
        }
        (RegionGraph { states, borders }, error)
    }
}

/// Each piece's leaf. Leaves are numbered by their first pixel, so that cuts number their regions in raster order.
fn number_leaves(tiles: &[TileGraph], mut sets: UnionFind<u32>) -> Vec<u32> {
    const UNSET: u32 = u32::MAX;
    let mut order: Vec<(u64, u32)> = tiles.iter().flat_map(|tile| &tile.firsts).copied().zip(0..).collect();
    order.par_sort_unstable();
    let mut leaves = vec![UNSET; order.len()];
    let mut count = 0;
    for (_, piece) in order {
        let set = sets.find_mut(piece) as usize;
        if leaves[set] == UNSET {
            leaves[set] = count;
            count += 1;
        }
        leaves[piece as usize] = leaves[set];
    }
    leaves
}
