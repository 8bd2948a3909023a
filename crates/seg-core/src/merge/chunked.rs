//! A list in chunks of one size, so that memory freed by one list serves the next.

#[derive(Clone)]
pub(super) struct Chunked<T> {
    last: Vec<T>,
    full: Vec<Vec<T>>,
}

impl<T> Chunked<T> {
    /// The items in a chunk. Larger chunks waste more memory at the end of each list, and smaller ones are allocated
    /// more often.
    const CHUNK: usize = 256;

    pub const fn new() -> Self {
        Self { last: Vec::new(), full: Vec::new() }
    }

    #[inline(always)]
    pub fn push(&mut self, item: T) {
        if self.last.len() == Self::CHUNK {
            self.full.push(std::mem::replace(&mut self.last, Vec::with_capacity(Self::CHUNK)));
        }
        self.last.push(item);
    }

    pub fn len(&self) -> usize {
        self.full.len() * Self::CHUNK + self.last.len()
    }

    pub fn into_chunks(self) -> impl Iterator<Item = Vec<T>> {
        self.full.into_iter().chain([self.last])
    }
}
