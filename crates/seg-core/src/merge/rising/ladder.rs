//! A queue of borders whose ranks only rise.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::Rank;

/// The top bits of a rank that choose its bucket, which give about 300 buckets to each doubling of the cost. With
/// fewer, more borders pass through the heap. With more, the ends of the buckets no longer stay in the cache.
const BUCKET_BITS: u32 = 18;
/// The buckets that are allocated together.
const PAGE: usize = 1 << 8;

/// Borders wait unsorted in buckets. Only those of the open bucket are ordered, in a heap.
pub(super) struct Ladder {
    pages: Vec<Vec<Vec<u32>>>,
    /// Buckets before this one have been opened.
    unopened: usize,
    heap: BinaryHeap<Reverse<(Rank, u32)>>,
}

impl Ladder {
    pub fn new() -> Self {
        Self { pages: vec![Vec::new(); (1 << BUCKET_BITS) / PAGE], unopened: 0, heap: BinaryHeap::new() }
    }

    #[inline(always)]
    pub fn push(&mut self, rank: Rank, border: u32) {
        let bucket = rank.top(BUCKET_BITS);
        if bucket < self.unopened {
            self.heap.push(Reverse((rank, border)));
            return;
        }
        let page = &mut self.pages[bucket / PAGE];
        if page.is_empty() {
            page.resize(PAGE, Vec::new());
        }
        page[bucket % PAGE].push(border);
    }

    /// Takes out the first border of the open bucket.
    #[inline(always)]
    pub fn pop(&mut self) -> Option<(Rank, u32)> {
        self.heap.pop().map(|first| first.0)
    }

    /// Opens the next bucket. Its borders are to be ranked anew, and pushed again.
    pub fn open_next(&mut self) -> Option<Vec<u32>> {
        while self.pages.get(self.unopened / PAGE)?.is_empty() {
            self.unopened = (self.unopened / PAGE + 1) * PAGE;
        }
        let bucket = std::mem::take(&mut self.pages[self.unopened / PAGE][self.unopened % PAGE]);
        self.unopened += 1;
        Some(bucket)
    }
}
