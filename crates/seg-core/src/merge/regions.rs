//! The live regions: which one a node is in, and what each holds.
//!
//! A region is named by its root, which is its first node, and has an id that gives its age. A lone node has no
//! record: its id is its number, and its values are read when they are needed.

use super::Nodes;
use super::apart::Apart;
use crate::Error;
use crate::criterion::{Criterion, Region, State};
use crate::machine::memory::{filled, make_room, prefetch, with_huge_pages};
use crate::tree::NODATA;

/// What the forest holds for a node:
///
/// | top two bits | meaning |
/// |---|---|
/// | 00 | the node is no root, and the other bits are an earlier node of its region |
/// | 10 | the node is a root, and the other bits are the slot of its record |
/// | 11 | the node is the root of a hub, with a slot likewise; if all bits are set, it is a lone node |
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Place(pub u32);

impl Place {
    /// The bit that marks a root.
    const ROOT: u32 = 1 << 31;
    /// The bit that marks a root as that of a hub.
    const HUB: u32 = 1 << 30;
    /// The entry of a node that is a region on its own, and has no record.
    pub const LONE: Self = Self(u32::MAX);

    #[inline(always)]
    pub fn is_root(self) -> bool {
        self.0 & Self::ROOT != 0
    }

    #[inline(always)]
    pub fn has_record(self) -> bool {
        // As signed numbers, roots are negative and a lone node is −1.
        (self.0 as i32) < Self::LONE.0 as i32
    }

    #[inline(always)]
    pub fn is_hub(self) -> bool {
        // Adding 1 wraps a lone node round to 0, so that one comparison is enough.
        self.0.wrapping_add(1) > Self::ROOT | Self::HUB
    }

    pub fn as_hub(self) -> Self {
        Self(self.0 | Self::HUB)
    }

    #[inline(always)]
    fn slot(self) -> usize {
        (self.0 & (Self::HUB - 1)) as usize
    }
}

/// Where a neighbour list lies among the stored blocks of links.
#[derive(Clone, Copy, Default)]
pub(super) struct Span {
    pub block: u32,
    pub len: u32,
}

/// The start of a record. The region's [`State`] follows.
#[derive(Clone, Copy)]
pub(super) struct Header {
    /// The region's age: a younger region has a higher id.
    pub id: u32,
    /// The root of the neighbour in the region's current offer.
    pub partner: u32,
    pub neighbours: Span,
}

/// The ids of the regions that have merged, with one bit for each id.
pub(super) struct Gone(Vec<u64>);

impl Gone {
    #[inline(always)]
    pub fn holds(&self, id: u32) -> bool {
        self.0[id as usize / 64] >> (id % 64) & 1 == 1
    }

    #[inline(always)]
    fn add(&mut self, id: u32) {
        self.0[id as usize / 64] |= 1 << (id % 64);
    }
}

/// The size of a [`Header`], counted in f64.
const HEADER: usize = 2;

/// The live regions. `BANDS` is the number of bands, or 0 if that is only known at run time.
pub(super) struct Regions<'a, C, const BANDS: usize> {
    pub criterion: &'a C,
    pub nodes: Nodes<'a>,
    /// A union-find forest. Only nodes that were once roots are ever re-pointed, so it keeps the initial partition.
    pub forest: Vec<u32>,
    pub apart: Apart,
    /// Slots of one size, each with a region's header and its state.
    records: Vec<f64>,
    /// The slots of `records` that no region uses.
    free: Vec<u32>,
    pub gone: Gone,
    next_id: u32,
    /// The state of the region that is being made.
    combined: Vec<f64>,
    /// Room for the states of two lone nodes.
    spare: Vec<f64>,
}

impl<'a, C: Criterion, const BANDS: usize> Regions<'a, C, BANDS> {
    pub fn new(count: usize, nodes: Nodes<'a>, criterion: &'a C) -> Result<Self, Error> {
        let width = State::new(criterion, nodes.origin.len()).width();
        // Each node has an id, so has each initial region, and so has each merge.
        let ids = 3 * count;
        Ok(Self {
            criterion,
            apart: Apart::new(nodes.seeds.into(), nodes.rivals),
            nodes,
            forest: filled(Place::LONE.0, count)?,
            // On a photo the records peak near one for every four pixels.
            records: with_huge_pages(count / 3 * (HEADER + width))?,
            free: Vec::new(),
            gone: Gone(filled(0, ids.div_ceil(64))?),
            next_id: count as u32,
            combined: vec![0.0; width],
            spare: vec![0.0; 2 * width],
        })
    }

    pub fn make_room(&mut self) -> Result<(), Error> {
        make_room(&mut self.records)
    }

    /// For each node, an earlier node of its region or itself. Within an initial region that is its root.
    pub fn into_parents(mut self) -> Vec<u32> {
        for (node, parent) in (0..).zip(&mut self.forest) {
            *parent = if self.nodes.is_valid(node) { node.min(*parent) } else { NODATA };
        }
        self.forest
    }

    #[inline(always)]
    pub fn bands(&self) -> usize {
        if BANDS > 0 { BANDS } else { self.nodes.origin.len() }
    }

    /// The length of a region's state.
    #[inline(always)]
    pub fn width(&self) -> usize {
        self.state().width()
    }

    #[inline(always)]
    pub fn state(&self) -> State<'a, C> {
        State::new(self.criterion, self.bands())
    }

    #[inline(always)]
    fn stride(&self) -> usize {
        HEADER + self.width()
    }

    #[inline(always)]
    pub fn place(&self, node: u32) -> Place {
        Place(self.forest[node as usize])
    }

    /// The root of the node's region.
    #[inline(always)]
    pub fn find(&mut self, node: u32) -> u32 {
        // A root's entry is larger than any index, so `min` climbs one step or stays, without a branch. Only a path of
        // more than two steps enters the loop.
        let first = self.forest[node as usize].min(node);
        let mut root = self.forest[first as usize].min(first);
        if !self.place(root).is_root() {
            while !self.place(root).is_root() {
                let parent = self.forest[root as usize];
                let grandparent = self.forest[parent as usize].min(parent);
                self.forest[root as usize] = grandparent;
                root = grandparent;
            }
            self.forest[first as usize] = root;
        }
        root
    }

    #[inline(always)]
    pub fn is_alive(&self, id: u32) -> bool {
        !self.gone.holds(id)
    }

    #[inline(always)]
    pub fn header(&self, place: Place) -> Header {
        self.entry(place).0
    }

    #[inline(always)]
    pub fn entry(&self, place: Place) -> (Header, Region<'_>) {
        let at = place.slot() * self.stride();
        let words = &self.records[at..at + self.stride()];
        let [id, partner, block, len]: [u32; 4] = bytemuck::cast([words[0], words[1]]);
        (Header { id, partner, neighbours: Span { block, len } }, self.state().view(&words[HEADER..]))
    }

    #[inline(always)]
    pub fn set_partner(&mut self, place: Place, partner: u32) {
        self.set_header(place, Header { partner, ..self.header(place) });
    }

    #[inline(always)]
    pub fn set_neighbours(&mut self, root: u32, neighbours: Span) {
        let place = self.place(root);
        self.set_header(place, Header { neighbours, ..self.header(place) });
    }

    #[inline(always)]
    fn set_header(&mut self, place: Place, Header { id, partner, neighbours }: Header) {
        let at = place.slot() * self.stride();
        let words = [id, partner, neighbours.block, neighbours.len];
        self.records[at..at + HEADER].copy_from_slice(&bytemuck::cast::<_, [f64; HEADER]>(words));
    }

    #[inline(always)]
    pub fn id(&self, root: u32) -> u32 {
        if self.place(root) == Place::LONE { root } else { self.header(self.place(root)).id }
    }

    #[inline(always)]
    pub fn record(&self, place: Place) -> Region<'_> {
        self.entry(place).1
    }

    /// A lone node as a region, whose numbers are written to `state`.
    #[inline(always)]
    pub fn lone<'s>(&self, node: u32, state: &'s mut [f64]) -> Region<'s> {
        self.state().of_pixel(
            node as usize,
            #[inline(always)]
            |values| self.nodes.values.read(node as usize, &self.nodes.origin, values),
            state,
        )
    }

    /// The region at `root`, whether or not it has a record. A lone node's numbers are written to `spare`.
    #[inline(always)]
    pub fn get<'s>(&'s self, root: u32, spare: &'s mut [f64]) -> Region<'s> {
        if self.place(root) == Place::LONE { self.lone(root, spare) } else { self.record(self.place(root)) }
    }

    /// Works out the state of two regions together.
    #[inline(always)]
    pub fn combine(&mut self, m: u32, n: u32, border: C::Border) {
        let mut combined = std::mem::take(&mut self.combined);
        let mut spare = std::mem::take(&mut self.spare);
        let (for_m, for_n) = spare.split_at_mut(self.width());
        self.state().combine(self.get(m, for_m), self.get(n, for_n), border, &mut combined);
        self.combined = combined;
        self.spare = spare;
    }

    #[inline(always)]
    pub fn combined(&self) -> Region<'_> {
        self.state().view(&self.combined)
    }

    /// Replaces the two regions that were [combined](Self::combine) by their union, under the earlier root.
    #[inline(always)]
    pub fn replace(&mut self, m: u32, n: u32) {
        self.retire(m);
        self.retire(n);
        self.forest[m.max(n) as usize] = m.min(n);
        let width = self.width();
        let at = self.allot(m.min(n));
        self.records[at..][..width].copy_from_slice(&self.combined[..width]);
    }

    /// Makes `root` the root of an initial region.
    pub fn create(&mut self, root: u32, state: &[f64]) {
        let at = self.allot(root);
        self.records[at..][..state.len()].copy_from_slice(state);
    }

    /// Gives `root` a record, as the youngest region. Returns where its state goes.
    #[inline(always)]
    fn allot(&mut self, root: u32) -> usize {
        let stride = self.stride();
        let slot = self.free.pop().unwrap_or_else(|| {
            self.records.resize(self.records.len() + stride, 0.0);
            (self.records.len() / stride - 1) as u32
        });
        let place = Place(Place::ROOT | slot);
        self.set_header(place, Header { id: self.next_id, partner: root, neighbours: Span::default() });
        self.forest[root as usize] = place.0;
        self.next_id += 1;
        slot as usize * stride + HEADER
    }

    /// Ends a region's life. Its entry in the forest is left for the caller to overwrite.
    #[inline(always)]
    fn retire(&mut self, root: u32) {
        self.gone.add(self.id(root));
        if self.place(root) != Place::LONE {
            self.free.push(self.place(root).slot() as u32);
        }
    }

    /// Starts loading a root's record.
    #[inline(always)]
    pub fn prefetch(&self, root: u32) {
        // A branch would be mispredicted, so slot 0 stands in for a missing record.
        let place = self.place(root);
        let at = std::hint::select_unpredictable(place.has_record(), place.slot(), 0) * self.stride();
        prefetch(&self.records, at);
        prefetch(&self.records, at + HEADER + self.bands());
    }
}
