//! A criterion of one's own: merge the pair whose union has the smallest range of grey values.

use ndarray::array;
use seg_core::criterion::{Criterion, Region};
use seg_core::{Cut, Picture, Settings, merge_tree_with};

/// Each region keeps its least and its greatest value.
struct Range;

impl Criterion for Range {
    type Border = ();

    fn extra(&self, _bands: usize) -> usize {
        2
    }

    fn start(&self, _pixel: usize, values: &[f64], extra: &mut [f64]) {
        extra.fill(values[0]);
    }

    fn join(&self, a: Region, b: Region, (): (), extra: &mut [f64]) {
        extra.copy_from_slice(&[a.extra[0].min(b.extra[0]), a.extra[1].max(b.extra[1])]);
    }

    fn cost(&self, a: Region, b: Region, (): ()) -> f64 {
        a.extra[1].max(b.extra[1]) - a.extra[0].min(b.extra[0])
    }
}

fn main() -> Result<(), seg_core::Error> {
    let grey = array![[10_u8, 12, 13, 40], [11, 15, 41, 44]];
    let tree = merge_tree_with(&Picture::grey(grey.view())?, &Settings::default(), &Range)?;
    let level = tree.cut(Cut::MaxCost(5.0));
    println!("No region spans more than 5 grey values: {:?}", level.labels());
    assert_eq!(level.labels(), [1, 1, 1, 2, 1, 1, 2, 2]);
    Ok(())
}

#[test]
fn the_example_runs() {
    main().unwrap();
}
