//! Masks, clips and exclusions as one mask.

use ndarray::Array4;
use rayon::prelude::*;
use seg_core::{Shape, Window};
use vqseg_io::NumberType;
use vqseg_io::raster::{Patch, Source};

pub(super) type Boxed<'a> = Box<dyn Source + 'a>;

/// What a layer says of the pixels under it.
pub(super) enum Rule {
    /// Only the pixels where the layer is not 0 stay.
    Keep,
    /// The pixels go where the layer has one of these values or, with no values, any but 0.
    Leave(Vec<f64>),
}

/// One mask that follows all the rules, or `None` if there are none.
pub(super) fn mask_of(mut rules: Vec<(Boxed, Rule)>) -> Option<Boxed> {
    match &rules[..] {
        [] | [(_, Rule::Keep)] => rules.pop().map(|(mask, _)| mask),
        _ => Some(Box::new(Kept(rules))),
    }
}

struct Kept<'a>(Vec<(Boxed<'a>, Rule)>);

impl Source for Kept<'_> {
    fn size(&self) -> [usize; 3] {
        self.0[0].0.size()
    }

    fn bands(&self) -> usize {
        1
    }

    fn number_type(&self) -> NumberType {
        NumberType::U8
    }

    fn block_rows(&self) -> Option<usize> {
        self.0.iter().filter_map(|(source, _)| source.block_rows()).max()
    }

    fn read(&self, window: &Window) -> Result<Patch<'_>, vqseg_io::Error> {
        let of_layer = |(source, rule): &(Boxed, Rule)| {
            let patch = source.read(window)?;
            Ok(match rule {
                Rule::Keep => (patch.marked(), true),
                Rule::Leave(values) if values.is_empty() => (patch.marked(), false),
                Rule::Leave(values) => (patch.holds_any_of(values), false),
            })
        };
        let Shape { depth, rows, columns } = Shape::of(window);
        let mut kept = Array4::<u8>::ones((depth, rows, columns, 1));
        for (marks, keeps) in self.0.par_iter().map(of_layer).collect::<Result<Vec<_>, vqseg_io::Error>>()? {
            let kept = kept.as_slice_mut().expect("a new array is in standard order");
            kept.iter_mut().zip(marks).for_each(|(kept, is_marked)| *kept &= u8::from(is_marked == keeps));
        }
        Ok(Patch { values: kept.into_dyn().into(), valid: None })
    }
}
