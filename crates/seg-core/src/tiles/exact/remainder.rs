//! What is left to merge in a block of tiles.

use crate::merge::Limits;
use crate::merge::rising::{Agglomeration, Link, Member, Merged, Rising, Terms};
use crate::tree::adjacency::BorderLists;
use crate::{Error, Shape};

/// What two adjacent pieces have to do with each other, beside their border.
#[derive(Debug, Clone, Copy)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Bond {
    /// The pieces are of one basin or zone.
    pub in_one_zone: bool,
    /// The pieces are of one connected patch of a seed.
    pub in_one_patch: bool,
    /// A line runs between the pieces.
    pub are_rivals: bool,
}

impl Bond {
    pub fn is_any(self) -> bool {
        self.in_one_zone || self.in_one_patch || self.are_rivals
    }
}

/// The face between two tiles.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Seam {
    /// The later tile's first pixel.
    pub corner: u64,
    /// The axis that crosses the face.
    pub axis: usize,
}

/// One tile's side of a seam. Both sides list the same pairs of pixels in the same order.
#[derive(Debug, Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Rim<B> {
    pub seam: Seam,
    /// For each pair, the region on this side.
    pub members: Vec<u32>,
    /// For each pair, what lies between its pixels. Only the later tile lists it.
    pub sides: Vec<(B, Bond)>,
}

/// The merges so far, by the names of pieces.
#[derive(Debug, Clone, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Record {
    /// The pairs of pieces that are in one leaf.
    pub joins: Vec<[u32; 2]>,
    /// The merges that the tree is to hold, in no order.
    pub merges: Vec<Merged>,
}

impl Record {
    /// Adds some merges that are in order. Those at or below the floor only join pieces.
    pub fn add<B: Rising>(&mut self, merges: &[Merged], floor: Option<f64>) {
        let is_below =
            |merge: &Merged| floor.is_some_and(|floor| merge.rank.is_forced() || merge.rank.cost::<B>() <= floor);
        let (below, above) = merges.split_at(merges.partition_point(is_below));
        self.joins.extend(below.iter().map(|merge| merge.names));
        self.merges.extend_from_slice(above);
    }
}

/// The regions of a block that had to wait for more of the picture.
#[derive(Debug, Clone, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Remainder<B> {
    pub members: Vec<Member>,
    pub links: Vec<Link<B>>,
    /// The block's sides of the seams around it.
    pub rims: Vec<Rim<B>>,
    /// The bonds that wait for the last block, since they bear on seeds or lines.
    pub bonds: Vec<(u32, u32, Bond)>,
}

impl<B: Rising> Remainder<B> {
    /// Takes in the remainder of another block.
    pub fn append(&mut self, more: Self) {
        let first = self.members.len() as u32;
        self.members.extend(more.members);
        self.links.extend(more.links.into_iter().map(|(a, b, border)| (first + a, first + b, border)));
        self.bonds.extend(more.bonds.into_iter().map(|(a, b, bond)| (first + a, first + b, bond)));
        for mut rim in more.rims {
            rim.members.iter_mut().for_each(|member| *member += first);
            self.rims.push(rim);
        }
    }

    /// Closes the seams of which both sides are here, and makes every merge that nothing beyond the block can change.
    pub fn merged(self, whole: Shape, limits: Limits, floor: Option<f64>, record: &mut Record) -> Result<Self, Error> {
        let Self { members, links, rims, mut bonds } = self;
        let mut regions = Agglomeration::new(members, links);
        let mut rims = close_seams(rims, &mut regions, &mut bonds, record);

        let on_rims = rims.iter().flat_map(|rim| rim.members.iter().copied());
        let bound = bonds.iter().flat_map(|&(a, b, _)| [a, b]);
        for member in on_rims.chain(bound) {
            let root = regions.root(member);
            regions.frozen[root as usize] = true;
        }
        // Only the whole picture tells whether two patches with one label are one seed.
        regions.frozen.iter_mut().zip(&regions.members).for_each(|(frozen, member)| *frozen |= member.seed != 0);
        record.add::<B>(&regions.merge(&[], limits)?, floor);

        // Only frozen regions can merge again. A stretch that is too dear still counts for the mean of its border.
        let terms = Terms::of::<B>(limits);
        let mut links = std::mem::take(&mut regions.links);
        links.retain_mut(|(a, b, border)| {
            [*a, *b] = [regions.root(*a), regions.root(*b)];
            let [of_a, of_b] = [*a, *b].map(|root| &regions.members[root as usize]);
            let are_frozen = regions.frozen[*a as usize] & regions.frozen[*b as usize];
            are_frozen && a != b && (B::IS_POOLED || terms.rank(of_a, of_b, *border).is_some())
        });
        let (members, numbers) = frozen_roots(&mut regions);
        let mut number = |member: u32| numbers[regions.root(member) as usize];
        let mut lists = BorderLists::new(members.len(), whole.depth > 1);
        for (a, b, border) in links {
            let [a, b] = [number(a), number(b)];
            lists.add(a.max(b), a.min(b), border);
        }
        rims.iter_mut().flat_map(|rim| &mut rim.members).for_each(|member| *member = number(*member));
        bonds.iter_mut().for_each(|(a, b, _)| [*a, *b] = [number(*a), number(*b)]);
        let mut links = lists.into_borders();
        // The remainders of all tiles are held at once.
        links.shrink_to_fit();
        Ok(Self { members, links, rims, bonds })
    }
}

/// Turns each pair of facing rims into borders and bonds, and returns the other rims.
fn close_seams<B: Rising>(
    mut rims: Vec<Rim<B>>,
    regions: &mut Agglomeration<B>,
    bonds: &mut Vec<(u32, u32, Bond)>,
    record: &mut Record,
) -> Vec<Rim<B>> {
    rims.sort_by_key(|rim| (rim.seam, rim.sides.len()));
    let mut open = Vec::new();
    let mut rims = rims.into_iter().peekable();
    while let Some(earlier) = rims.next() {
        let Some(later) = rims.next_if(|later| later.seam == earlier.seam) else {
            open.push(earlier);
            continue;
        };
        for ((&a, &b), &(side, bond)) in earlier.members.iter().zip(&later.members).zip(&later.sides) {
            let [a, b] = [regions.root(a), regions.root(b)];
            let [of_a, of_b] = [a, b].map(|root| regions.members[root as usize]);
            if a == b {
                continue;
            }
            if bond.in_one_zone && of_a.seed == 0 && of_b.seed == 0 {
                regions.unite(a, b);
                record.joins.push([of_a.name, of_b.name]);
                continue;
            }
            bonds.extend(bond.is_any().then_some((a, b, bond)));
            regions.links.extend((!bond.are_rivals).then_some((a, b, side)));
        }
    }
    open
}

/// The frozen regions, and for the root of each its place among them.
fn frozen_roots<B: Rising>(regions: &mut Agglomeration<B>) -> (Vec<Member>, Vec<u32>) {
    let mut members = Vec::new();
    let mut numbers = vec![0; regions.members.len()];
    for (root, number) in (0..).zip(&mut numbers) {
        if regions.frozen[root as usize] && regions.root(root) == root {
            *number = members.len() as u32;
            members.push(regions.members[root as usize]);
        }
    }
    members.shrink_to_fit();
    (members, numbers)
}
