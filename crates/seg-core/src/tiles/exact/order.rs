//! From merged tiles to the tree of the whole picture.

use rayon::prelude::*;

use super::ExactPlan;
use super::remainder::{Record, Remainder};
use super::tile::{AnyTile, Tile};
use crate::error::check_length;
use crate::machine::forest::{find, join, lone_nodes};
use crate::merge::Limits;
use crate::merge::rising::{Agglomeration, Rising, tree_of};
use crate::start::seeds::tell_markers_apart;
use crate::tiles::leaves::{number_leaves, starts_of};
use crate::tiles::stitch::Stitched;
use crate::{Error, Settings, Shape};

/// How merging ended.
pub(in crate::tiles) enum Finished {
    Tree(Stitched),
    /// The tiles must be merged again, with these as the plan's [`contested`](ExactPlan::contested) pieces.
    Contested(Vec<u64>),
}

/// Merges what is left of all tiles, which are given in order.
pub(in crate::tiles) fn finish(plan: &ExactPlan, tiles: Vec<AnyTile>, settings: &Settings) -> Result<Finished, Error> {
    let mut by_means = Vec::new();
    let mut by_gaps = Vec::new();
    for tile in tiles {
        match tile {
            AnyTile::Edges(tile) => by_means.push(tile),
            AnyTile::WeakestEdge(tile) => by_gaps.push(tile),
        }
    }
    if by_gaps.is_empty() { finish_by(plan, by_means, settings) } else { finish_by(plan, by_gaps, settings) }
}

fn finish_by<B: Rising>(plan: &ExactPlan, mut tiles: Vec<Tile<B>>, settings: &Settings) -> Result<Finished, Error> {
    check_length("the list of tiles", tiles.len(), plan.tiling.counts().pixels())?;
    let starts = starts_of(tiles.iter().map(|tile| tile.firsts.len()))?;
    let pixels = tiles.iter().map(|tile| tile.pixels).sum();
    let mut firsts = Vec::with_capacity(starts[tiles.len()]);
    tiles.iter_mut().for_each(|tile| firsts.extend(std::mem::take(&mut tile.firsts)));
    let mut blocks: Vec<Block<B>> = tiles.into_par_iter().zip(&starts).map(Block::of_tile).collect();
    let mut counts = plan.tiling.counts();
    while blocks.len() > 1 {
        (blocks, counts) = doubled(blocks, counts, plan, settings)?;
    }
    let Block { mut records, remainder } = blocks.remove(0);

    let mut sets = lone_nodes(firsts.len());
    let contested = contested_names(&remainder);
    if contested.is_empty() {
        records.push(merge_with_seeds(remainder, plan, settings)?);
    }
    records.iter().flat_map(|record| &record.joins).for_each(|&[a, b]| _ = join(&mut sets, a, b));
    if !contested.is_empty() {
        return Ok(Finished::Contested(firsts_in_sets_of(&contested, &mut sets, &firsts)));
    }

    let leaves = number_leaves(firsts.into_iter(), |piece| find(&mut sets, piece));
    let mut merges: Vec<_> = records.into_iter().flat_map(|record| record.merges).collect();
    merges.par_iter_mut().for_each(|merge| merge.names = merge.names.map(|piece| leaves[piece as usize]));
    merges.par_sort_unstable_by_key(|merge| merge.rank);
    let tree = tree_of::<B>(leaves.iter().max().map_or(0, |&last| last as usize + 1), &merges);
    Ok(Finished::Tree(Stitched { tree, pixels, leaves, starts, sums: Vec::new(), error: 0.0 }))
}

/// Some neighbouring tiles. Their pieces are numbered through all tiles of the picture.
#[derive(Default)]
struct Block<B> {
    records: Vec<Record>,
    remainder: Remainder<B>,
}

impl<B> Block<B> {
    fn of_tile((mut tile, &start): (Tile<B>, &usize)) -> Self {
        tile.rename(|name| name + start as u32);
        Self { records: vec![tile.record], remainder: tile.remainder }
    }
}

/// Puts together up to two blocks along each axis, and merges on in each. Returns the new blocks and their counts.
fn doubled<B: Rising>(
    blocks: Vec<Block<B>>,
    counts: Shape,
    plan: &ExactPlan,
    settings: &Settings,
) -> Result<(Vec<Block<B>>, Shape), Error> {
    let fewer = Shape::from(counts.sizes().map(|count| count.div_ceil(2)));
    let mut groups: Vec<Vec<Block<B>>> = (0..fewer.pixels()).map(|_| Vec::new()).collect();
    for (index, block) in blocks.into_iter().enumerate() {
        groups[fewer.index(counts.position(index).map(|place| place / 2))].push(block);
    }
    // A block's own progress says nothing of the whole, but the observer may still interrupt.
    let asks_only = |_| settings.observer.map_or(std::ops::ControlFlow::Continue(()), |observer| observer(0.0));
    let limits = Limits { observer: Some(&asks_only), ..plan.limits(settings) };
    let merged = |group: Vec<Block<B>>| {
        let mut all = Block::default();
        for block in group {
            all.records.extend(block.records);
            all.remainder.append(block.remainder);
        }
        let mut record = Record::default();
        all.remainder = all.remainder.merged(plan.tiling.shape(), limits, plan.floor, &mut record)?;
        all.records.push(record);
        Ok(all)
    };
    Ok((groups.into_par_iter().with_max_len(1).map(merged).collect::<Result<_, Error>>()?, fewer))
}

/// The names of the regions in zones that several patches of seeds touch.
fn contested_names<B>(Remainder { members, bonds, .. }: &Remainder<B>) -> Vec<u32> {
    let mut zones = lone_nodes(members.len());
    let mut patches = lone_nodes(members.len());
    for &(a, b, bond) in bonds {
        if bond.in_one_zone {
            join(&mut zones, a, b);
        }
        if bond.in_one_patch {
            join(&mut patches, a, b);
        }
    }
    let mut claims = vec![None; members.len()];
    let mut is_contested = vec![false; members.len()];
    for (member, _) in (0..).zip(members).filter(|(_, member)| member.seed != 0) {
        let zone = find(&mut zones, member) as usize;
        let patch = find(&mut patches, member);
        is_contested[zone] |= *claims[zone].get_or_insert(patch) != patch;
    }
    let contested = (0..).zip(members).filter(|&(member, _)| is_contested[find(&mut zones, member) as usize]);
    contested.map(|(_, member)| member.name).collect()
}

/// The first pixels, ascending, of all pieces that are in one set with any of these.
fn firsts_in_sets_of(pieces: &[u32], sets: &mut [u32], firsts: &[u64]) -> Vec<u64> {
    let mut is_listed = vec![false; sets.len()];
    pieces.iter().for_each(|&piece| is_listed[find(sets, piece) as usize] = true);
    let listed = (0..).zip(firsts).filter(|&(piece, _)| is_listed[find(sets, piece) as usize]);
    let mut firsts: Vec<u64> = listed.map(|(_, &first)| first).collect();
    firsts.sort_unstable();
    firsts
}

/// Gives each patch of a seed the zones that it touches, and makes the merges that waited for seeds and lines.
fn merge_with_seeds<B: Rising>(last: Remainder<B>, plan: &ExactPlan, settings: &Settings) -> Result<Record, Error> {
    let mut record = Record::default();
    let mut regions = Agglomeration::new(last.members, last.links);
    for &(a, b, _) in last.bonds.iter().filter(|(.., bond)| !bond.are_rivals) {
        let roots = [regions.root(a), regions.root(b)];
        if roots[0] != roots[1] {
            record.joins.push(roots.map(|root| regions.members[root as usize].name));
            regions.unite(roots[0], roots[1]);
        }
    }
    let mut seeds: Vec<u32> = regions.members.iter().map(|member| member.seed).collect();
    tell_markers_apart(&mut seeds);
    regions.members.iter_mut().zip(seeds).for_each(|(member, seed)| member.seed = seed);
    let across_lines = last.bonds.iter().filter(|(.., bond)| bond.are_rivals);
    let rivals: Vec<[u32; 2]> = across_lines.map(|&(a, b, _)| [regions.root(a), regions.root(b)]).collect();
    record.add::<B>(&regions.merge(&rivals, plan.limits(settings))?, plan.floor);
    Ok(record)
}
