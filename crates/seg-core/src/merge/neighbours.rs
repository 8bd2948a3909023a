//! Neighbour lists: the paper's B_i.
//!
//! A list is written once, when its region is born. Neighbours that merge later stay in it under their old roots,
//! until the region itself merges and the list is resolved.

use std::hint::select_unpredictable;

use super::Graph;
use super::regions::{Place, Regions, Span};
use crate::Error;
use crate::criterion::{Border, Criterion};
use crate::machine::memory::{make_room, prefetch, with_huge_pages};

/// Lists are stored and copied in blocks of this many links. Most regions need one block. Larger blocks waste memory,
/// and with smaller ones more lists miss the quick copy of a single block.
const BLOCK: usize = 8;
/// The table that finds repeats has this many slots for each link. With fewer, collisions cause mispredicted branches,
/// and with more the table takes more of the cache.
const SLOTS_A_LINK: usize = 8;
/// The fewest slots of the table that finds repeats, so that short lists almost never collide.
const LEAST_SLOTS: usize = 1024;
/// 2³² over the golden ratio. The top bits of its multiples are spread evenly.
const SCATTER: u32 = 0x9E37_79B9;

/// A neighbour, by the root that it had when the link was written, and the border with it.
#[derive(Clone, Copy, Default)]
pub(super) struct Link<B> {
    pub root: u32,
    pub border: B,
}

/// The lists of all regions. A lone node has none: its neighbours are the graph's.
pub(super) struct Neighbours<'a, G, B> {
    pub graph: &'a G,
    /// The list of the region that is being made.
    pub gathered: Links<B>,
    /// The stored lists, in one allocation. Each takes a power of two of blocks.
    blocks: Vec<[Link<B>; BLOCK]>,
    /// For each power of two, where the free runs of that many blocks begin.
    free: [Vec<u32>; 32],
}

impl<'a, G: Graph<B>, B: Border> Neighbours<'a, G, B> {
    pub fn new(graph: &'a G) -> Result<Self, Error> {
        // On a photo the lists peak at a block for every two pixels.
        let blocks = with_huge_pages(graph.nodes() / 2)?;
        Ok(Self { graph, gathered: Links::new(), blocks, free: Default::default() })
    }

    pub fn make_room(&mut self) -> Result<(), Error> {
        make_room(&mut self.blocks)
    }

    /// Adds a region's neighbours to those gathered, and frees its list.
    #[inline(always)]
    pub fn gather<C: Criterion, const BANDS: usize>(&mut self, root: u32, regions: &Regions<C, BANDS>) {
        match regions.place(root) {
            Place::LONE => {
                for (node, border) in self.graph.links(root) {
                    self.gathered.push(node, border);
                }
            }
            place => self.take(regions.header(place).neighbours),
        }
    }

    /// Replaces each gathered neighbour by its present root, joins repeats, and drops `from` and `to`. Returns the
    /// border that led to `to`.
    #[inline(always)]
    pub fn resolve<C: Criterion, const BANDS: usize>(
        &mut self,
        from: u32,
        to: u32,
        regions: &mut Regions<C, BANDS>,
    ) -> B {
        for link in self.gathered.as_mut_slice() {
            link.root = regions.find(link.root);
            regions.prefetch(link.root);
        }
        self.gathered.join_repeats(from, to)
    }

    /// The power of two of blocks that a list of `len` links takes.
    #[inline(always)]
    fn class(len: usize) -> usize {
        len.div_ceil(BLOCK).next_power_of_two().ilog2() as usize
    }

    /// Stores the gathered list.
    #[inline(always)]
    pub fn store(&mut self) -> Span {
        let links = &self.gathered;
        let class = Self::class(links.len);
        let block = self.free[class].pop().unwrap_or_else(|| {
            let block = self.blocks.len();
            self.blocks.resize(block + (1 << class), [Link::default(); BLOCK]);
            block as u32
        });
        let stored = &mut self.blocks[block as usize..];
        let given = links.buffer.as_chunks::<BLOCK>().0;
        stored[0] = given[0];
        if class > 0 {
            let count = links.len.div_ceil(BLOCK);
            stored[1..count].copy_from_slice(&given[1..count]);
        }
        Span { block, len: links.len as u32 }
    }

    #[inline(always)]
    pub fn of(&self, span: Span) -> &[Link<B>] {
        &self.blocks.as_flattened()[span.block as usize * BLOCK..][..span.len as usize]
    }

    /// Appends a stored list to the gathered one, and frees its blocks.
    #[inline(always)]
    fn take(&mut self, span: Span) {
        let len = span.len as usize;
        let stored = &self.blocks[span.block as usize..];
        let room = self.gathered.room(len);
        room[..BLOCK].copy_from_slice(&stored[0]);
        if len > BLOCK {
            room[BLOCK..len].copy_from_slice(&stored.as_flattened()[BLOCK..len]);
        }
        self.gathered.len += len;
        self.free[Self::class(len)].push(span.block);
    }

    #[inline(always)]
    pub fn prefetch(&self, span: Span) {
        prefetch(&self.blocks, span.block as usize);
        prefetch(self.blocks.as_flattened(), span.block as usize * BLOCK + span.len as usize);
    }
}

/// A list being built. It always has a spare block at its end, so that whole blocks can be copied.
pub(super) struct Links<B> {
    buffer: Vec<Link<B>>,
    len: usize,
    /// A hash table of (stamp, index in the list). Entries with an old stamp are empty.
    seen: Vec<(u32, u32)>,
    stamp: u32,
}

impl<B: Border> Links<B> {
    fn new() -> Self {
        Self { buffer: vec![Link::default(); 8 * BLOCK], len: 0, seen: Vec::new(), stamp: 0 }
    }

    /// The free end of the buffer, with room for `more` links and a spare block.
    #[inline(always)]
    fn room(&mut self, more: usize) -> &mut [Link<B>] {
        if self.buffer.len() < self.len + more + BLOCK {
            self.buffer.resize(self.len + more + 8 * BLOCK, Link::default());
        }
        &mut self.buffer[self.len..]
    }

    #[inline(always)]
    pub fn push(&mut self, root: u32, border: B) {
        self.room(1)[0] = Link { root, border };
        self.len += 1;
    }

    #[inline(always)]
    pub fn clear(&mut self) {
        self.len = 0;
    }

    #[inline(always)]
    pub fn as_slice(&self) -> &[Link<B>] {
        &self.buffer[..self.len]
    }

    pub fn as_mut_slice(&mut self) -> &mut [Link<B>] {
        &mut self.buffer[..self.len]
    }

    pub fn retain(&mut self, mut keep: impl FnMut(Link<B>) -> bool) {
        let len = std::mem::take(&mut self.len);
        // Every link is copied down, and the length moves on only past a kept one: no branch to mispredict.
        for index in 0..len {
            self.buffer[self.len] = self.buffer[index];
            self.len += usize::from(keep(self.buffer[index]));
        }
    }

    /// Drops the links to `own` and `other`, and joins repeats. Returns the border that led to `other`.
    #[inline(always)]
    fn join_repeats(&mut self, own: u32, other: u32) -> B {
        let bits = (SLOTS_A_LINK * self.len).max(LEAST_SLOTS).next_power_of_two().ilog2();
        if self.seen.len() < 1 << bits {
            self.seen.resize(1 << bits, (0, 0));
        }
        self.stamp += 1;
        let seen = &mut self.seen[..1 << bits];
        let stamp = self.stamp;
        let links = &mut self.buffer[..self.len];
        let mut kept = 0;
        let mut shared = B::default();
        for index in 0..links.len() {
            let Link { root, border } = links[index];
            // The link is written as if it were new, and `kept` moves on below only if it is.
            links[kept] = Link { root, border: B::default() };
            let mut slot = (root.wrapping_mul(SCATTER) >> (32 - bits)) as usize;
            // Whether a link is a repeat cannot be predicted, so only a rare collision takes a branch.
            let at = loop {
                let at = select_unpredictable(seen[slot].0 == stamp, seen[slot].1 as usize, kept);
                if links[at].root == root {
                    break at;
                }
                slot = (slot + 1) & (seen.len() - 1);
            };
            let is_foreign = (root != own) & (root != other);
            // A dropped link gets the stamp 0, which leaves its slot empty.
            seen[slot] = (select_unpredictable(is_foreign, stamp, 0), at as u32);
            links[at].border = links[at].border.plus(border);
            shared = shared.plus(select_unpredictable(root == other, border, B::default()));
            kept += usize::from(is_foreign & (at == kept));
        }
        self.len = kept;
        shared
    }
}
