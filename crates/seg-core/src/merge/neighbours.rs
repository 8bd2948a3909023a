//! Neighbour lists: the paper's B_i.
//!
//! A list is written once, when its region is born. Neighbours that merge later stay in it under their old roots,
//! until the region itself merges and the list is resolved.

use std::hint::select_unpredictable;

use super::memory::{prefetch, with_huge_pages};
use super::regions::Span;
use crate::criterion::Border;

#[derive(Clone, Copy, Default)]
pub(super) struct Link<B> {
    pub root: u32,
    pub border: B,
}

const BLOCK: usize = 8;

/// All lists, in one allocation. Each takes a power of two of blocks.
pub(super) struct Arena<B> {
    blocks: Vec<[Link<B>; BLOCK]>,
    free: [Vec<u32>; 32],
}

impl<B: Border> Arena<B> {
    pub fn new(pixels: usize) -> Self {
        Self { blocks: with_huge_pages(pixels / 2), free: Default::default() }
    }

    #[inline(always)]
    fn class(len: usize) -> usize {
        len.div_ceil(BLOCK).next_power_of_two().ilog2() as usize
    }

    #[inline(always)]
    pub fn store(&mut self, links: &Links<B>) -> Span {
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
    pub fn get(&self, span: Span) -> &[Link<B>] {
        &self.blocks.as_flattened()[span.block as usize * BLOCK..][..span.len as usize]
    }

    /// Appends a list to `links`, and frees it.
    #[inline(always)]
    pub fn take(&mut self, span: Span, links: &mut Links<B>) {
        let (len, stored) = (span.len as usize, &self.blocks[span.block as usize..]);
        let room = links.room(len);
        room[..BLOCK].copy_from_slice(&stored[0]);
        if len > BLOCK {
            room[BLOCK..len].copy_from_slice(&stored.as_flattened()[BLOCK..len]);
        }
        links.len += len;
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
    pub fn new() -> Self {
        Self { buffer: vec![Link::default(); 8 * BLOCK], len: 0, seen: Vec::new(), stamp: 0 }
    }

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
        for index in 0..len {
            self.buffer[self.len] = self.buffer[index];
            self.len += usize::from(keep(self.buffer[index]));
        }
    }

    /// Renames each link by `find`, drops those to `own` and `other`, and joins repeats. Returns the border that led
    /// to `other`.
    #[inline(always)]
    pub fn resolve(&mut self, own: u32, other: u32, mut find: impl FnMut(u32) -> u32) -> B {
        let bits = (8 * self.len).max(1024).next_power_of_two().ilog2();
        if self.seen.len() < 1 << bits {
            self.seen.resize(1 << bits, (0, 0));
        }
        self.stamp += 1;
        let seen = &mut self.seen[..1 << bits];
        let stamp = self.stamp;
        let links = &mut self.buffer[..self.len];
        links.iter_mut().for_each(|link| link.root = find(link.root));
        let (mut kept, mut shared) = (0, B::default());
        for index in 0..links.len() {
            let Link { root, border } = links[index];
            links[kept] = Link { root, border: B::default() };
            let mut slot = (root.wrapping_mul(0x9E37_79B9) >> (32 - bits)) as usize;
            // Whether a link is a repeat cannot be predicted, so only a rare collision takes a branch.
            let at = loop {
                let at = select_unpredictable(seen[slot].0 == stamp, seen[slot].1 as usize, kept);
                if links[at].root == root {
                    break at;
                }
                slot = (slot + 1) & (seen.len() - 1);
            };
            let is_foreign = (root != own) & (root != other);
            seen[slot] = (select_unpredictable(is_foreign, stamp, 0), at as u32);
            links[at].border = links[at].border.plus(border);
            shared = shared.plus(select_unpredictable(root == other, border, B::default()));
            kept += usize::from(is_foreign & (at == kept));
        }
        self.len = kept;
        shared
    }
}
