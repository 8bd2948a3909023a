//! The merge loop for the criteria of edges, under which no merge makes a cheaper pair than there was.
//!
//! A queued cost is then never too high. So a border is priced again only when it comes up, and a region needs no list
//! of neighbours to tell of its growth.
//!
//! The order of distant merges does not matter either, so a part of a picture can be merged on its own. Regions that
//! may go on beyond the part are *frozen*, and so is any region whose cheapest neighbour is frozen. All other merges are
//! those of the whole picture. This is the method of Lu, Zlateski and Seung (2021).

mod ladder;
mod pool;
mod rank;

use self::ladder::Ladder;
use self::pool::Pool;
pub(crate) use self::rank::{Member, PIXEL_BITS, Rank, Rising};
use super::apart::Apart;
use super::input::Limits;
use crate::machine::forest::{find, join, lone_nodes};
use crate::progress::report;
use crate::{Error, Level, Shape, Tree, TreeParts};

/// The merges between two reports of progress. More would delay an interruption, and fewer would spend more time on
/// reports.
const REPORT_EVERY: usize = 1 << 12;

/// Two regions, and a stretch of the border between them.
pub(crate) type Link<B> = (u32, u32, B);

/// One merge, by the [names](Member::name) of its regions.
#[derive(Debug, Clone, Copy)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Merged {
    pub rank: Rank,
    pub names: [u32; 2],
}

/// The limits, as pricing needs them.
#[derive(Clone, Copy)]
pub(crate) struct Terms {
    min_size: f64,
    /// No pair from this rank on is merged.
    ceiling: Rank,
}

impl Terms {
    pub fn of<B: Rising>(limits: Limits) -> Self {
        Self { min_size: limits.min_size as f64, ceiling: Rank::above::<B>(limits.max_cost) }
    }

    /// A pair's rank, unless it is too dear.
    #[inline(always)]
    pub fn rank<B: Rising>(self, a: &Member, b: &Member, border: B) -> Option<Rank> {
        Some(Rank::of(a, b, border, self.min_size)).filter(|&rank| rank < self.ceiling)
    }
}

/// Regions that are being merged, and their borders.
pub(crate) struct Agglomeration<B> {
    /// Only a root's entry is current.
    pub members: Vec<Member>,
    pub links: Vec<Link<B>>,
    /// For each root, whether its region must wait for more of the picture.
    pub frozen: Vec<bool>,
    forest: Vec<u32>,
}

impl<B: Rising> Agglomeration<B> {
    pub fn new(members: Vec<Member>, links: Vec<Link<B>>) -> Self {
        Self { frozen: vec![false; members.len()], forest: lone_nodes(members.len()), members, links }
    }

    /// The root of the region that holds an initial one.
    #[inline(always)]
    pub fn root(&mut self, region: u32) -> u32 {
        find(&mut self.forest, region)
    }

    /// Makes one region of those at two roots. Returns the root that is kept, which is the larger's, and the other.
    #[inline(always)]
    pub fn unite(&mut self, a: u32, b: u32) -> [u32; 2] {
        let is_larger = self.members[a as usize].pixels >= self.members[b as usize].pixels;
        let [kept, absorbed] = if is_larger { [a, b] } else { [b, a] };
        let more = self.members[absorbed as usize];
        let member = &mut self.members[kept as usize];
        member.pixels += more.pixels;
        member.last = member.last.max(more.last);
        member.seed = member.seed.max(more.seed);
        self.forest[absorbed as usize] = kept;
        [kept, absorbed]
    }

    /// Merges the cheapest pair again and again, until all that are left are frozen, forbidden or too dear. `rivals` are
    /// the roots of regions that face each other across a line.
    pub fn merge(&mut self, rivals: &[[u32; 2]], limits: Limits) -> Result<Vec<Merged>, Error> {
        let has_seeds = self.members.iter().any(|member| member.seed != 0);
        let seeds = self.members.iter().map(|member| member.seed).filter(|_| has_seeds);
        let mut apart = Apart::new(seeds.collect(), rivals);
        let mut pool = if B::IS_POOLED { self.pooled() } else { Pool::default() };
        let terms = Terms::of::<B>(limits);
        let mut merges = Vec::with_capacity(self.members.len());
        let mut ladder = Ladder::new();
        for border in 0..self.links.len() as u32 {
            self.price(border, terms).into_iter().for_each(|(_, rank)| ladder.push(rank, border));
        }

        while ladder.open_next(|border| Some(self.price(border, terms)?.1)).is_some() {
            while let Some((queued, border)) = ladder.pop() {
                let Some(([a, b], rank)) = self.price(border, terms) else { continue };
                if rank != queued {
                    ladder.push(rank, border);
                } else if self.frozen[a as usize] || self.frozen[b as usize] {
                    self.frozen[a as usize] = true;
                    self.frozen[b as usize] = true;
                } else if apart.allows(a, b) && apart.allows(b, a) {
                    if merges.len().is_multiple_of(REPORT_EVERY) {
                        report(limits.observer, merges.len() as f64 / self.members.len() as f64)?;
                    }
                    merges.push(Merged { rank, names: [a, b].map(|root| self.members[root as usize].name) });
                    let [kept, absorbed] = self.unite(a, b);
                    if B::IS_POOLED {
                        pool.hand_over(kept, absorbed, &mut self.links);
                    }
                    if apart.is_needed() {
                        apart.unite(kept, absorbed, &mut |region| self.root(region));
                    }
                }
            }
        }
        Ok(merges)
    }

    fn pooled(&mut self) -> Pool {
        for (a, b, _) in &mut self.links {
            [*a, *b] = [*a, *b].map(|region| find(&mut self.forest, region));
        }
        Pool::new(self.members.len(), &mut self.links)
    }

    /// The roots on both sides of a border, and their rank as it stands. `None` if the border can change nothing.
    #[inline(always)]
    fn price(&mut self, border: u32, terms: Terms) -> Option<([u32; 2], Rank)> {
        let (a, b, border) = self.links[border as usize];
        let [a, b] = [self.root(a), self.root(b)];
        if a == b || (self.frozen[a as usize] && self.frozen[b as usize]) {
            return None;
        }
        Some(([a, b], terms.rank(&self.members[a as usize], &self.members[b as usize], border)?))
    }
}

/// The regions of a level, with the `seeds` that they hold if there are any. `place` gives a pixel's index in the whole
/// picture. Each region is named by its label less 1.
pub(crate) fn members_of(level: &Level, seeds: &[u32], place: impl Fn(usize) -> u64) -> Vec<Member> {
    // Nodata is counted too, in a first entry that is then dropped. That spares a branch.
    let mut extents = vec![(0_u32, 0_u32); level.regions + 1];
    for (&label, pixel) in level.labels.iter().zip(0..) {
        let (pixels, last) = &mut extents[label as usize];
        *pixels += 1;
        *last = pixel;
    }
    let member = |(&(pixels, last), name): (&(u32, u32), u32)| Member {
        pixels: pixels.into(),
        last: place(last as usize),
        name,
        seed: seeds.get(name as usize).copied().unwrap_or(0),
    };
    extents[1..].iter().zip(0..).map(member).collect()
}

/// The tree of one row of `leaves`, from their merges in order.
pub(crate) fn tree_of<B: Rising>(leaves: usize, merges: &[Merged]) -> Tree {
    let mut forest = lone_nodes(leaves);
    let mut parents = forest.clone();
    let mut steps = vec![0; leaves];
    for (&Merged { names: [a, b], .. }, step) in merges.iter().zip(1..) {
        let [kept, absorbed] = join(&mut forest, a, b);
        parents[absorbed as usize] = kept;
        steps[absorbed as usize] = step;
    }
    let costs = merges.iter().map(|merge| merge.rank.cost::<B>()).collect();
    let forced = merges.partition_point(|merge| merge.rank.is_forced());
    Tree::assemble(TreeParts { shape: Shape::plane(1, leaves), parents, steps, costs, forced })
}
