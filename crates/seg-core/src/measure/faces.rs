//! Where regions end, in a picture or a volume whose labels come a few lines at a time.

use rustc_hash::FxHashSet;

use crate::Shape;

/// Counts each region's outer faces, and lists which regions share one.
#[derive(Debug)]
pub struct Faces {
    shape: Shape,
    /// The last plane's labels, or in a flat picture the last row's. Each line replaces the one that lay before it.
    before: Vec<u32>,
    lines_done: usize,
    /// For each label and axis, the number of its pixels that follow one of another label or begin the picture.
    entries: Vec<[u64; 3]>,
    /// For each label, whether its region touches the picture's edge.
    on_edge: Vec<bool>,
    pairs: Option<FxHashSet<[u32; 2]>>,
}

impl Faces {
    /// Prepares to count the faces of a level with this number of regions. Listing the pairs takes more time and memory
    /// than counting.
    pub fn new(shape: Shape, regions: usize, with_pairs: bool) -> Self {
        let before = vec![0; shape.columns * if shape.depth > 1 { shape.rows } else { 1 }];
        Self {
            shape,
            before,
            lines_done: 0,
            entries: vec![[0; 3]; regions + 1],
            on_edge: vec![false; regions + 1],
            pairs: with_pairs.then(Default::default),
        }
    }

    /// Takes the next whole lines. Labels beyond the number of regions are not counted.
    pub fn add(&mut self, labels: &[u32]) {
        let Shape { depth, rows, columns } = self.shape;
        let outside = vec![0; columns];
        for line in labels.chunks_exact(columns.max(1)) {
            let row = self.lines_done % rows;
            let held = |row: usize| if depth > 1 { row * columns..(row + 1) * columns } else { 0..columns };
            let mut compare = |axis: usize, own: &[u32], earlier: &[u32]| {
                let mut last = [0; 2];
                for (&own, &earlier) in own.iter().zip(earlier).filter(|(own, earlier)| own != earlier) {
                    if let Some(entries) = self.entries.get_mut(own as usize) {
                        entries[axis] += 1;
                    }
                    let pair = [own.min(earlier), own.max(earlier)];
                    if let Some(pairs) = &mut self.pairs
                        && pair[0] > 0
                        && pair != last
                    {
                        pairs.insert(pair);
                        last = pair;
                    }
                }
            };
            compare(0, line, if depth > 1 { &self.before[held(row)] } else { &outside });
            compare(1, line, if row > 0 { &self.before[held(row - 1)] } else { &outside });
            compare(2, &line[..1], &outside);
            compare(2, &line[1..], line);
            self.before[held(row)].copy_from_slice(line);
            let plane = self.lines_done / rows;
            let is_outer = row == 0 || row + 1 == rows || (depth > 1 && (plane == 0 || plane + 1 == depth));
            let ends = [line[0], line[columns - 1]];
            for &label in if is_outer { line } else { &ends } {
                self.on_edge.get_mut(label as usize).into_iter().for_each(|mark| *mark = true);
            }
            self.lines_done += 1;
        }
    }

    /// The area of a region's surface, for voxels of this depth, height and width.
    pub fn surface(&self, label: u32, [depth, height, width]: [f64; 3]) -> f64 {
        // A line that enters a region also leaves it.
        let areas = [height * width, depth * width, depth * height];
        self.entries[label as usize].iter().zip(areas).map(|(&entries, area)| 2.0 * entries as f64 * area).sum()
    }

    /// Whether a region touches the picture's edge.
    pub fn is_on_edge(&self, label: u32) -> bool {
        self.on_edge[label as usize]
    }

    /// The labels of adjacent regions, ascending, if they were asked for.
    pub fn pairs(&self) -> Vec<[u32; 2]> {
        let mut pairs: Vec<[u32; 2]> = self.pairs.iter().flatten().copied().collect();
        pairs.sort_unstable();
        pairs
    }
}
