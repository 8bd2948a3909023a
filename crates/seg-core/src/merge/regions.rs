//! The live regions: which one a pixel is in, and what each holds.
//!
//! A region is named by its root, which is its first pixel, and has an id that gives its age. A lone pixel has no
//! record: its id is its index, and its values are read from the picture.

use super::memory::{filled, prefetch, with_huge_pages};
use crate::Picture;
use crate::criterion::{Criterion, Region, State};

/// What the forest holds for a pixel: an earlier pixel of its region or, for a root, where its record is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Place(pub u32);

impl Place {
    const ROOT: u32 = 1 << 31;
    const HUB: u32 = 1 << 30;
    pub const LONE: Self = Self(u32::MAX);

    #[inline(always)]
    pub fn is_root(self) -> bool {
        self.0 & Self::ROOT != 0
    }

    #[inline(always)]
    pub fn has_record(self) -> bool {
        (self.0 as i32) < Self::LONE.0 as i32
    }

    #[inline(always)]
    pub fn is_hub(self) -> bool {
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

/// Where a neighbour list lies in the arena.
#[derive(Clone, Copy, Default)]
pub(super) struct Span {
    pub block: u32,
    pub len: u32,
}

/// The start of a record. The region's [`State`] follows.
#[derive(Clone, Copy)]
pub(super) struct Header {
    pub id: u32,
    /// The root of the neighbour in its current offer.
    pub partner: u32,
    pub neighbours: Span,
}

const HEADER: usize = 2;

/// `BANDS` is the number of bands, or 0 if that is only known at run time.
pub(super) struct Regions<'a, C, const BANDS: usize> {
    pub criterion: &'a C,
    pub picture: &'a Picture<'a>,
    origin: Vec<f64>,
    /// A union-find forest. Only pixels that were once roots are ever re-pointed, so it keeps the initial partition.
    pub forest: Vec<u32>,
    records: Vec<f64>,
    free: Vec<u32>,
    /// One bit for each id, set once the region has merged.
    gone: Vec<u64>,
    next_id: u32,
}

impl<'a, C: Criterion, const BANDS: usize> Regions<'a, C, BANDS> {
    pub fn new(picture: &'a Picture<'a>, origin: Vec<f64>, criterion: &'a C) -> Self {
        let pixels = picture.shape.pixels();
        let (forest, gone) = (filled(Place::LONE.0, pixels), filled(0, (3 * pixels).div_ceil(64)));
        let (records, free) = Default::default();
        let mut regions = Self { criterion, picture, origin, forest, records, free, gone, next_id: pixels as u32 };
        regions.records = with_huge_pages(pixels / 3 * regions.stride());
        regions
    }

    #[inline(always)]
    pub fn bands(&self) -> usize {
        if BANDS > 0 { BANDS } else { self.picture.bands }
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
    pub fn place(&self, pixel: u32) -> Place {
        Place(self.forest[pixel as usize])
    }

    /// The root of the pixel's region.
    #[inline(always)]
    pub fn find(&mut self, pixel: u32) -> u32 {
        // A root's entry is larger than any index, and any other entry is smaller than its own index.
        let first = self.forest[pixel as usize].min(pixel);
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
        self.gone[id as usize / 64] >> (id % 64) & 1 == 0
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
    pub fn set_header(&mut self, place: Place, Header { id, partner, neighbours }: Header) {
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

    #[inline(always)]
    pub fn lone<'s>(&self, pixel: u32, state: &'s mut [f64]) -> Region<'s> {
        self.state().of_pixel(
            pixel as usize,
            #[inline(always)]
            |values| self.picture.read(pixel as usize, &self.origin, values),
            state,
        )
    }

    /// Any region, using `spare` if it is a lone pixel.
    #[inline(always)]
    pub fn get<'s>(&'s self, root: u32, spare: &'s mut [f64]) -> Region<'s> {
        if self.place(root) == Place::LONE { self.lone(root, spare) } else { self.record(self.place(root)) }
    }

    /// Makes `root` the root of a new region, the youngest.
    #[inline(always)]
    pub fn create(&mut self, root: u32, state: &[f64], neighbours: Span) -> Place {
        let (stride, width) = (self.stride(), self.width());
        let slot = self.free.pop().unwrap_or_else(|| {
            self.records.resize(self.records.len() + stride, 0.0);
            (self.records.len() / stride - 1) as u32
        });
        let place = Place(Place::ROOT | slot);
        self.set_header(place, Header { id: self.next_id, partner: root, neighbours });
        self.records[slot as usize * stride + HEADER..][..width].copy_from_slice(&state[..width]);
        self.forest[root as usize] = place.0;
        self.next_id += 1;
        place
    }

    /// Ends a region's life. Its entry in the forest is left for the caller to overwrite.
    #[inline(always)]
    pub fn retire(&mut self, root: u32) {
        let id = self.id(root);
        self.gone[id as usize / 64] |= 1 << (id % 64);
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
