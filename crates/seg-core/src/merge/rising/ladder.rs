//! A queue of borders whose ranks only rise.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::Rank;

/// The top bits of a rank that choose its bucket, which give about 300 buckets to each doubling of the cost. With
/// fewer, more borders are sorted. With more, the ends of the buckets no longer stay in the cache.
const BUCKET_BITS: u32 = 18;
/// The buckets that are allocated together.
const PAGE: usize = 1 << 8;

/// Borders wait unsorted in buckets. Only those of the open bucket are ordered.
pub(super) struct Ladder {
    pages: Vec<Vec<Vec<u32>>>,
    /// Buckets before this one have been opened.
    unopened: usize,
    /// The borders that were in the open bucket when it was sorted, the first one last.
    sorted: Vec<(Rank, u32)>,
    /// The borders that have come to the open bucket since.
    late: BinaryHeap<Reverse<(Rank, u32)>>,
}

impl Ladder {
    pub fn new() -> Self {
        Self {
            pages: vec![Vec::new(); (1 << BUCKET_BITS) / PAGE],
            unopened: 0,
            sorted: Vec::new(),
            late: BinaryHeap::new(),
        }
    }

    #[inline(always)]
    pub fn push(&mut self, rank: Rank, border: u32) {
        match rank.top(BUCKET_BITS) {
            bucket if bucket < self.unopened => self.late.push(Reverse((rank, border))),
            bucket => self.shelve(bucket, border),
        }
    }

    #[inline(always)]
    fn shelve(&mut self, bucket: usize, border: u32) {
        let page = &mut self.pages[bucket / PAGE];
        if page.is_empty() {
            page.resize(PAGE, Vec::new());
        }
        page[bucket % PAGE].push(border);
    }

    /// Takes out the first border of the open bucket.
    #[inline(always)]
    pub fn pop(&mut self) -> Option<(Rank, u32)> {
        match (self.sorted.last(), self.late.peek()) {
            (Some(first), late) if late.is_none_or(|late| *first < late.0) => self.sorted.pop(),
            _ => self.late.pop().map(|first| first.0),
        }
    }

    /// Opens the next bucket, if there is one. `rank` gives a border's rank as it stands, or `None` to drop it.
    #[inline(always)]
    pub fn open_next(&mut self, mut rank: impl FnMut(u32) -> Option<Rank>) -> Option<()> {
        while self.pages.get(self.unopened / PAGE)?.is_empty() {
            self.unopened = (self.unopened / PAGE + 1) * PAGE;
        }
        let borders = std::mem::take(&mut self.pages[self.unopened / PAGE][self.unopened % PAGE]);
        self.unopened += 1;
        for border in borders {
            let Some(rank) = rank(border) else { continue };
            match rank.top(BUCKET_BITS) {
                bucket if bucket < self.unopened => self.sorted.push((rank, border)),
                bucket => self.shelve(bucket, border),
            }
        }
        self.sorted.sort_unstable_by_key(|&(rank, _)| Reverse(rank));
        Some(())
    }
}
