//! Reallocation of codevectors (Kaukoranta, Fränti and Nevalainen, 1996).

use crate::methods::gla::gla;
use crate::partition::Cells;
use crate::search::arithmetic::exact_distance;
use crate::{Error, Settings};

/// Improves a codebook that GLA has settled. Each round merges two cells, splits a third and runs GLA, for as long as
/// the error falls.
pub(crate) fn reallocate(cells: &mut Cells, settings: &Settings) -> Result<(), Error> {
    let run = cells.job.run;
    for round in 1.. {
        let worst = worst_cell(cells);
        let Some((kept, freed)) = pair_to_merge(cells, worst) else { break };
        if run.out_of_time() {
            break;
        }
        let dims = cells.job.vectors.dimensions();
        let mut codebook = cells.codebook.clone();
        codebook[kept * dims..][..dims].copy_from_slice(&merge(cells, kept, freed));
        codebook[freed * dims..][..dims].copy_from_slice(&split(cells, worst));

        let mut trial = cells.clone();
        trial.partition(codebook)?;
        gla(&mut trial, settings.max_steps, settings.tolerance, |_, _| Ok(()))?;
        if trial.tally.distortion() >= cells.tally.distortion() {
            break;
        }
        *cells = trial;
        run.record(cells.tally.mse());
        run.advance(1.0 - 20.0 / (40.0 + f64::from(round)))?;
    }
    Ok(())
}

fn worst_cell(cells: &Cells) -> usize {
    let distortion = |cell: usize| cells.tally.cells[cell].distortion;
    (0..cells.size()).fold(0, |worst, cell| if distortion(cell) > distortion(worst) { cell } else { worst })
}

/// The pair whose merged cell has the least distortion: D_a + D_b + the increase. This reading of the paper matches
/// its Table 1; the least increase alone does not.
fn pair_to_merge(cells: &Cells, except: usize) -> Option<(usize, usize)> {
    let tally = &cells.tally.cells;
    let mut order: Vec<usize> = (0..cells.size()).filter(|&cell| cell != except).collect();
    order.sort_by(|&a, &b| tally[a].distortion.total_cmp(&tally[b].distortion));
    let mut least = f64::INFINITY;
    let mut pair = None;
    for (rank, &a) in order.iter().enumerate() {
        for &b in &order[rank + 1..] {
            let own = tally[a].distortion + tally[b].distortion;
            if own >= least {
                break;
            }
            let factor = tally[a].weight * tally[b].weight / (tally[a].weight + tally[b].weight);
            let merged = own + factor * exact_distance(cells.codevector(a), cells.codevector(b));
            if merged < least {
                (least, pair) = (merged, Some((a, b)));
            }
        }
    }
    pair
}

/// The centroid of two cells together.
fn merge(cells: &Cells, a: usize, b: usize) -> Vec<f64> {
    let share = cells.tally.cells[b].weight / (cells.tally.cells[a].weight + cells.tally.cells[b].weight);
    cells.codevector(a).iter().zip(cells.codevector(b)).map(|(a, b)| a + share * (b - a)).collect()
}

/// A cell's second codevector: its furthest vector. Its centroid stays.
fn split(cells: &Cells, cell: usize) -> Vec<f64> {
    cells.furthest_vector(cell)
}
