//! The queue of offers, in two levels.
//!
//! Offers drop into unsorted buckets by the top bits of their cost. Only the current bucket is sorted, which also
//! tells what comes next. Offers that arrive at or below it go to a small priority queue.

use std::cmp::Reverse;

use priority_queue::PriorityQueue;
use rustc_hash::FxBuildHasher;

use super::chunked::Chunked;
use super::regions::Gone;

/// An f64 has a sign and an exponent in its top bits, and below them this many bits of fraction.
const FRACTION_BITS: u32 = 52;
/// The sign bit of an f64.
const SIGN: u64 = 1 << 63;
/// The most bits of a cost's fraction that choose its bucket. With fewer, buckets are larger and sort more slowly. With
/// more, the ends of the buckets no longer stay in the cache.
const MOST_BUCKET_BITS: u32 = 9;
/// The sorted list keeps room for this many offers. With less, more buckets allocate, and with more, memory lies idle.
const KEPT_ROOM: usize = 1 << 16;

/// A cost as an integer of the same order: a positive cost gets its sign bit set, and a negative one all its bits
/// flipped.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Key(u64);

impl Key {
    #[inline(always)]
    pub fn of(cost: f64) -> Self {
        // Adding zero turns -0 into 0.
        let bits = (cost + 0.0).to_bits();
        Self(bits ^ (top_bit_everywhere(bits) | SIGN))
    }

    pub fn cost(self) -> f64 {
        f64::from_bits(self.0 ^ (top_bit_everywhere(!self.0) | SIGN))
    }
}

/// All ones if the top bit is set, and otherwise 0. It spares `Key` a branch on the sign.
#[inline(always)]
fn top_bit_everywhere(bits: u64) -> u64 {
    (bits as i64 >> 63) as u64
}

/// A cost and a region. In the queue, the region is the one that makes the offer. From pricing, it is the partner.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Offer {
    pub key: Key,
    pub id: u32,
    pub root: u32,
}

impl Offer {
    /// Dearer than any real offer.
    pub const NONE: Self = Self { key: Key(u64::MAX), id: u32::MAX, root: u32::MAX };

    /// The offer as one number that orders by cost and then by age, which is the tie rule.
    #[inline(always)]
    pub fn rank(self) -> u128 {
        u128::from(self.key.0) << 64 | u128::from(self.id) << 32 | u128::from(self.root)
    }

    #[inline(always)]
    pub fn from_rank(rank: u128) -> Self {
        Self { key: Key((rank >> 64) as u64), id: (rank >> 32) as u32, root: rank as u32 }
    }
}

pub(super) struct Queue {
    /// For each sign and exponent that occurs, a bucket for each value of the next `fraction_bits`.
    pages: Vec<Vec<Chunked<Offer>>>,
    fraction_bits: u32,
    /// Buckets before this one have been opened.
    unopened: usize,
    /// The offers of the current bucket, cheapest first.
    sorted: Vec<Offer>,
    /// The number of offers in `sorted` that have been popped.
    position: usize,
    /// The offers that arrived after their bucket was opened, by root.
    late: PriorityQueue<u32, Reverse<u128>, FxBuildHasher>,
}

impl Queue {
    pub fn new(offers: usize) -> Self {
        Self {
            pages: vec![Vec::new(); 1 << (u64::BITS - FRACTION_BITS)],
            // Each doubling of the cost gets about √offers / 4 buckets.
            fraction_bits: (offers.max(1).ilog2() / 2).saturating_sub(2).min(MOST_BUCKET_BITS),
            unopened: 0,
            sorted: Vec::new(),
            position: 0,
            late: PriorityQueue::default(),
        }
    }

    /// Queues a region's offer of its `best` merge, if it has one.
    #[inline(always)]
    pub fn offer(&mut self, id: u32, root: u32, best: Offer) {
        if best.key == Offer::NONE.key {
            return;
        }
        let offer = Offer { key: best.key, id, root };
        let bucket = (offer.key.0 >> (FRACTION_BITS - self.fraction_bits)) as usize;
        if bucket < self.unopened {
            self.late.push(offer.root, Reverse(offer.rank()));
            return;
        }
        let page = &mut self.pages[bucket >> self.fraction_bits];
        if page.is_empty() {
            page.resize(1 << self.fraction_bits, Chunked::new());
        }
        page[bucket & ((1 << self.fraction_bits) - 1)].push(offer);
    }

    /// Takes out the cheapest offer. A bucket sheds the offers of regions that are `gone` before it is sorted.
    #[inline(always)]
    pub fn pop(&mut self, gone: &Gone) -> Option<Offer> {
        loop {
            match (self.sorted.get(self.position), self.late.peek()) {
                (Some(&offer), late) if late.is_none_or(|(_, late)| offer.rank() < late.0) => {
                    self.position += 1;
                    return Some(offer);
                }
                (_, Some(_)) => return self.late.pop().map(|(_, late)| Offer::from_rank(late.0)),
                _ => self.open_next_bucket(gone)?,
            }
        }
    }

    /// The sorted offers that have not been popped yet.
    #[inline(always)]
    pub fn upcoming(&self) -> &[Offer] {
        &self.sorted[self.position..]
    }

    /// Sorts the next bucket into `sorted`. Returns `None` if no bucket is left.
    #[inline(never)]
    fn open_next_bucket(&mut self, gone: &Gone) -> Option<()> {
        let width = 1 << self.fraction_bits;
        while self.pages.get(self.unopened / width)?.is_empty() {
            self.unopened = (self.unopened / width + 1) * width;
        }
        let bucket = std::mem::replace(&mut self.pages[self.unopened / width][self.unopened % width], Chunked::new());
        self.unopened += 1;
        self.position = 0;
        self.sorted.clear();
        self.sorted.shrink_to(bucket.len().max(KEPT_ROOM));
        for mut chunk in bucket.into_chunks() {
            // Every offer is copied down, and the count moves on only past a live one: no branch to mispredict.
            let mut kept = 0;
            for index in 0..chunk.len() {
                chunk[kept] = chunk[index];
                kept += usize::from(!gone.holds(chunk[kept].id));
            }
            self.sorted.extend_from_slice(&chunk[..kept]);
        }
        self.sorted.sort_unstable_by_key(|offer| offer.rank());
        Some(())
    }
}
