//! From the tiles' pieces to one tree.

use petgraph::unionfind::UnionFind;

use super::Plan;
use super::leaves::{number_leaves, starts_of};
use super::tile::{Bond, Rim, TileGraph};
use crate::criterion::{Border, Criterion, State, with_criterion};
use crate::error::check_length;
use crate::merge::Limits;
use crate::merge::region_graph::RegionGraph;
use crate::picture::check_magnitude;
use crate::start::seeds;
use crate::{Error, Settings, Tree};

/// The regions that the tiles left, which are the leaves of a tree.
#[derive(Debug)]
pub(super) struct Stitched {
    pub(super) tree: Tree,
    /// The number of valid pixels.
    pub(super) pixels: u64,
    /// For each piece of each tile, its leaf.
    pub(super) leaves: Vec<u32>,
    /// Where each tile's pieces begin, and then their total.
    pub(super) starts: Vec<usize>,
    /// For refining: each leaf's number of pixels and its sums.
    pub(super) sums: Vec<f64>,
    /// For refining: the weighted squared error within the leaves.
    pub(super) error: f64,
}

impl Stitched {
    /// The tree of the leaves. Its cuts give each leaf, and not each pixel, its final label.
    pub fn tree(&self) -> &Tree {
        &self.tree
    }

    /// For each of a tile's own labels, its leaf counting from 1, and 0 for 0.
    pub fn leaves_of(&self, tile: usize) -> Vec<u32> {
        let pieces = &self.leaves[self.starts[tile]..self.starts[tile + 1]];
        [0].into_iter().chain(pieces.iter().map(|leaf| leaf + 1)).collect()
    }
}

/// Two tiles that agree may join regions this many times as large as one tile may alone. A larger factor leaves fewer
/// borders on seams, and adds error.
const AGREED: f64 = 4.0;

/// The borders on seams, as (piece, piece, length). Pieces are numbered through all tiles.
type Seams = Vec<(u32, u32, f32)>;
/// The pairs of pieces that face each other across a line. Pieces are numbered through all tiles.
type Rivals = Vec<[u32; 2]>;

/// What a set of joined pieces holds.
#[derive(Clone, Copy)]
struct Joined {
    pixels: f64,
    seed: u32,
    has_rivals: bool,
}

/// Joins the graphs of all tiles, given in order, and merges their regions to the end. `for_refining` must be as it
/// was for the tiles.
pub(super) fn stitch(
    plan: &Plan,
    tiles: Vec<TileGraph>,
    settings: &Settings,
    for_refining: bool,
) -> Result<Stitched, Error> {
    check_length("the list of tiles", tiles.len(), plan.tiling.counts().pixels())?;
    let extreme = tiles.iter().map(|tile| tile.extreme).max_by(|a, b| a.abs().total_cmp(&b.abs()));
    check_magnitude(extreme.unwrap_or(0.0))?;
    let starts = starts_of(tiles.iter().map(|tile| tile.firsts.len()))?;
    let rivals = rivals(&tiles, &starts, facing_rims(plan, &tiles));
    let (mut sets, seams) = join_across_seams(plan, &tiles, &starts, &rivals);
    let leaves = number_leaves(tiles.iter().flat_map(|tile| &tile.firsts).copied(), |piece| sets.find_mut(piece));
    let bands = plan.scales.weights.len();
    let pixels = tiles.iter().flat_map(TileGraph::sizes).sum::<f64>() as u64;
    with_criterion!(plan.criterion(settings.criterion, plan.tiling.shape().columns), |criterion| {
        let (mut graph, error) = leaf_graph(plan, &criterion, tiles, &starts, seams, &leaves);
        graph.rivals = rivals.iter().map(|pair| pair.map(|piece| leaves[piece as usize])).collect();
        let states = graph.states.chunks_exact(State::new(&criterion, bands).width());
        let sums = if for_refining { states.flat_map(|state| &state[..=bands]).copied().collect() } else { Vec::new() };
        Ok(Stitched {
            pixels,
            tree: graph.merge(&criterion, bands, Limits::of(settings))?,
            leaves,
            starts,
            sums,
            error,
        })
    })
}

/// Each pair of rims that list the same pixel pairs from the two sides of a seam, each rim with its tile.
fn facing_rims<'a>(plan: &Plan, tiles: &'a [TileGraph]) -> impl Iterator<Item = [(usize, &'a Rim); 2]> + use<'a> {
    let counts = plan.tiling.counts();
    let all = tiles.iter().enumerate().flat_map(|(tile, graph)| graph.rims.iter().map(move |rim| (tile, rim)));
    // Only rims that face an earlier tile are taken, so that each pair comes once.
    all.filter(|(_, rim)| rim.towards < [0; 3]).filter_map(move |(tile, rim)| {
        let place = counts.position(tile);
        let other = counts.index([0, 1, 2].map(|axis| place[axis].wrapping_add_signed(rim.towards[axis].into())));
        let back = [rim.towards, rim.step].map(|direction| direction.map(|along| -along));
        let facing = tiles[other].rims.iter().find(|facing| [facing.towards, facing.step] == back)?;
        Some([(tile, rim), (other, facing)])
    })
}

/// Joins two pieces where both tiles put their facing pixels in one region, and lists all the borders on seams.
fn join_across_seams(plan: &Plan, tiles: &[TileGraph], starts: &[usize], rivals: &Rivals) -> (UnionFind<u32>, Seams) {
    let mut sets = UnionFind::new(starts[tiles.len()]);
    let held = tiles.iter().flat_map(|tile| tile.sizes().zip(tile.seeds()));
    let mut joined: Vec<Joined> = held.map(|(pixels, seed)| Joined { pixels, seed, has_rivals: false }).collect();
    rivals.as_flattened().iter().for_each(|&piece| joined[piece as usize].has_rivals = true);
    let mut seams: Seams = Vec::new();
    for [(tile, rim), (other, facing)] in facing_rims(plan, tiles) {
        for pair in 0..rim.pieces.len().min(facing.pieces.len()) {
            let a = starts[tile] as u32 + rim.pieces[pair];
            let b = starts[other] as u32 + facing.pieces[pair];
            let [of_a, of_b] = [a, b].map(|piece| joined[sets.find_mut(piece) as usize]);
            let belong_together = match rim.bonds[pair].min(facing.bonds[pair]) {
                Bond::Rivals => continue,
                Bond::Apart => false,
                Bond::Merged => {
                    of_a.seed.min(of_b.seed) == 0 && plan.may_join(of_a.pixels / AGREED, of_b.pixels / AGREED)
                }
                Bond::Initial => seeds::agree(of_a.seed, of_b.seed),
            };
            // Only the exact loop can tell whether two pieces beside lines may merge.
            let may_be_rivals = of_a.has_rivals && of_b.has_rivals;
            if belong_together && !may_be_rivals && sets.union(a, b) {
                joined[sets.find_mut(a) as usize] = Joined {
                    pixels: of_a.pixels + of_b.pixels,
                    seed: of_a.seed.max(of_b.seed),
                    has_rivals: of_a.has_rivals || of_b.has_rivals,
                };
            }
            match seams.last_mut() {
                Some(seam) if (seam.0, seam.1) == (a, b) => seam.2 += rim.sides[pair],
                _ => seams.push((a, b, rim.sides[pair])),
            }
        }
    }
    (sets, seams)
}

/// The leaves' graph, and the weighted squared error within them.
fn leaf_graph<C: Criterion>(
    plan: &Plan,
    criterion: &C,
    mut tiles: Vec<TileGraph>,
    starts: &[usize],
    seams: Seams,
    leaves: &[u32],
) -> (RegionGraph<C::Border>, f64) {
    let inner: usize = tiles.iter().map(|tile| tile.pieces.borders.len()).sum();
    let mut borders = Vec::with_capacity(inner + seams.len());
    // Each piece's border with the earlier pieces of its leaf.
    let mut shared = vec![C::Border::default(); leaves.len()];
    let in_tiles = tiles.iter_mut().zip(starts).flat_map(|(tile, &start)| {
        let borders = std::mem::take(&mut tile.pieces.borders);
        borders.into_iter().map(move |(a, b, border)| (start as u32 + a, start as u32 + b, border))
    });
    for (a, b, border) in in_tiles.chain(seams) {
        let later = a.max(b) as usize;
        match (leaves[a as usize], leaves[b as usize]) {
            (from, to) if from == to => shared[later] = shared[later].plus(Border::of_length(border)),
            (from, to) => borders.push((from, to, Border::of_length(border))),
        }
    }

    let state = State::new(criterion, plan.scales.weights.len());
    let count = leaves.iter().max().map_or(0, |&last| last as usize + 1);
    let mut states = vec![0.0; count * state.width()];
    let mut spare = vec![0.0; state.width()];
    let mut error = 0.0;
    let variance = crate::criterion::Variance { weights: plan.scales.weights.clone() };
    let has_seeds = tiles.iter().any(|tile| !tile.pieces.seeds.is_empty());
    let mut held = if has_seeds { vec![0; count] } else { Vec::new() };
    for (&leaf, seed) in leaves.iter().zip(tiles.iter().flat_map(TileGraph::seeds)).filter(|&(_, seed)| seed != 0) {
        held[leaf as usize] = seed;
    }
    seeds::tell_markers_apart(&mut held);
    let mut places = leaves.iter().zip(shared);
    for tile in tiles {
        error += tile.error;
        for (piece, (&leaf, shared)) in tile.pieces.states.chunks_exact(state.width()).zip(&mut places) {
            let leaf = &mut states[leaf as usize * state.width()..][..state.width()];
            if state.view(leaf).pixels > 0.0 {
                error += variance.cost(state.view(leaf), state.view(piece), ());
            }
            state.grow(leaf, piece, shared, &mut spare);
        }
    }
    (RegionGraph { states, borders, seeds: held, rivals: Vec::new() }, error)
}

/// The pairs of pieces that face each other across a line, within tiles and across seams.
fn rivals<'a>(tiles: &[TileGraph], starts: &[usize], rims: impl Iterator<Item = [(usize, &'a Rim); 2]>) -> Rivals {
    let mut rivals = Vec::new();
    for (tile, &start) in tiles.iter().zip(starts) {
        rivals.extend(tile.pieces.rivals.iter().map(|pair| pair.map(|piece| start as u32 + piece)));
    }
    for [(tile, rim), (other, facing)] in rims {
        let pairs = rim.pieces.iter().zip(&facing.pieces).zip(&rim.bonds).filter(|(_, bond)| **bond == Bond::Rivals);
        rivals.extend(pairs.map(|((a, b), _)| [starts[tile] as u32 + a, starts[other] as u32 + b]));
    }
    rivals
}
