//! The levels of a job, without the regions that fail its conditions.

use seg_core::Column;
use vqseg_io::features::Layer;
use vqseg_io::text::short;

use super::tables::to_layers;
use crate::segment::run::{Wishes, classify, survey, take_borders};
use crate::segment::{Condition, Hierarchy, Job, Labels};
use crate::{Error, Result};

/// The levels that a job gives, in the order asked.
#[derive(Debug)]
pub struct Cuts {
    /// Each level's labels.
    pub levels: Vec<Labels>,
    /// The regions of the first level before any failed a condition.
    pub(super) first_count: usize,
    /// The tables from which regions were chosen. They are written as they are, so that every row passes.
    pub(super) measured: Option<Measured>,
}

/// The tables of some levels.
#[derive(Debug)]
pub(super) struct Measured {
    pub layers: Vec<Layer>,
    /// If classes are asked for: for each label of the first level, and 0 for 0, its class from 1.
    pub classes: Option<Vec<u32>>,
}

impl Measured {
    pub fn of(job: &Job, hierarchy: &Hierarchy, levels: &[Labels]) -> Result<Self> {
        let mut surveyed = survey(job, hierarchy, levels, Wishes { attributes: true, ..Wishes::default() })?.levels;
        let borders = take_borders(job, &mut surveyed)?;
        let classes = classify(job, &surveyed[0].statistics)?;
        Ok(Self { layers: to_layers(job, levels, &surveyed, borders, classes.as_deref()), classes })
    }
}

impl Cuts {
    /// Keeps the regions that pass the job's conditions, and numbers them anew. There must be at least one level.
    pub(in crate::segment) fn passing(job: &Job, hierarchy: &Hierarchy, levels: Vec<Labels>) -> Result<Self> {
        let first_count = levels[0].regions();
        if job.plan.conditions.is_empty() {
            return Ok(Self { levels, first_count, measured: None });
        }
        let Measured { mut layers, classes } = Measured::of(job, hierarchy, &levels)?;
        let lookups = layers.iter().map(|layer| numbers_of_passing(layer, &job.plan.conditions));
        let lookups = lookups.collect::<Result<Vec<_>>>()?;
        for (index, layer) in layers.iter_mut().enumerate() {
            let of_parents = Labels::next_coarser(&levels, index).map(|coarser| &lookups[coarser]);
            for column in &mut layer.columns {
                match (column.name.as_str(), of_parents) {
                    ("id", _) => renumber(column, &lookups[index]),
                    ("parent", Some(lookup)) => renumber(column, lookup),
                    _ => {}
                }
            }
            layer.retain(|row| lookups[index][row + 1] > 0);
        }
        let of_kept = |classes: Vec<u32>| {
            let kept = classes.into_iter().zip(&lookups[0]).filter(|&(_, &label)| label > 0);
            [0].into_iter().chain(kept.map(|(class, _)| class)).collect()
        };
        let classes = classes.map(of_kept);
        let levels = levels.into_iter().zip(&lookups).map(|(level, lookup)| level.relabelled(lookup)).collect();
        Ok(Self { levels, first_count, measured: Some(Measured { layers, classes }) })
    }
}

/// For each label, and 0 for 0, its number among the regions that pass, or 0.
fn numbers_of_passing(layer: &Layer, conditions: &[Condition]) -> Result<Vec<u32>> {
    let mut passes = vec![true; layer.regions()];
    for condition in conditions {
        let values = &column_for(layer, condition)?.values;
        passes.iter_mut().zip(values).for_each(|(passes, &value)| *passes &= condition.holds(value));
        if !passes.contains(&true) {
            let range = values.iter().copied().reduce(f64::min).zip(values.iter().copied().reduce(f64::max));
            let reason = match range.filter(|(least, _)| !least.is_nan()) {
                Some((least, most)) => format!("its values run from {} to {}", short(least), short(most)),
                None => "no region has a value for it".into(),
            };
            return Err(Error::unsuitable(format!("no region is left after '{condition}'; {reason}")));
        }
    }
    let numbered = passes.into_iter().scan(0, |count, passes| {
        *count += u32::from(passes);
        Some(*count * u32::from(passes))
    });
    Ok([0].into_iter().chain(numbered).collect())
}

fn column_for<'a>(layer: &'a Layer, condition: &Condition) -> Result<&'a Column> {
    /// The most names that a message lists.
    const NAMES_SHOWN: usize = 30;
    let name = condition.name.to_lowercase();
    layer.columns.iter().find(|column| column.name.to_lowercase() == name).ok_or_else(|| {
        let mut names: Vec<&str> = layer.columns.iter().map(|column| column.name.as_str()).collect();
        if names.len() > NAMES_SHOWN {
            names.splice(NAMES_SHOWN / 2..names.len() - NAMES_SHOWN / 2, ["..."]);
        }
        Error::option("where", format!("names '{}', but the attributes are {}", condition.name, names.join(", ")))
    })
}

/// Replaces each label in a column. One that is left out becomes no value.
fn renumber(column: &mut Column, lookup: &[u32]) {
    for value in &mut column.values {
        *value = match lookup[*value as usize] {
            0 => f64::NAN,
            label => label.into(),
        };
    }
}
