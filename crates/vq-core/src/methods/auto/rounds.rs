//! Reallocating many codevectors at a time.

use fastrand::Rng;

use super::moves::{dissolve, settle};
use super::schedule::MAX_SWEEPS;
use super::search::Search;
use super::split::{plan_splits, split};
use crate::Error;

/// The work that a round costs beyond its multiplications. Without it, a tiny job would fit too many rounds into its
/// budget.
const OVERHEAD: u64 = 1 << 18;

/// One round of reallocation.
#[derive(Clone, Copy)]
pub(super) struct Reallocation {
    /// How many codevectors move.
    pub count: usize,
    /// How far the choice of cells is left to chance: 0 takes the best.
    pub noise: f64,
    /// The share of the error that a sweep must gain while the cells settle after the round.
    pub tolerance: f64,
}

/// Runs one round: splits the cells that gain most, settles, dissolves as many of the cells that are cheapest to lose,
/// and settles again. Returns `true` if codevectors moved and the number of cells is unchanged.
pub(super) fn reallocate(search: &mut Search, round: Reallocation, rng: &mut Rng) -> Result<bool, Error> {
    search.work += OVERHEAD;
    let added = split_some(search, round, rng);
    // A rough settling is enough to tell which cells are cheap to lose.
    settle(search, 4.0 * round.tolerance, 4)?;
    let cheapest = cheapest_to_lose(search, added, round.noise, rng);
    dissolve(search, &cheapest);
    settle(search, round.tolerance, MAX_SWEEPS)?;
    Ok(added > 0 && cheapest.len() == added)
}

/// Splits up to `round.count` of the cells with the most distortion, and returns how many were split.
fn split_some(search: &mut Search, round: Reallocation, rng: &mut Rng) -> usize {
    let worst = ranked(search.live(), |&cell| {
        -search.cells[cell as usize].distortion * (1.0 + 2.0 * round.noise * rng.f64().powi(4))
    });
    let splits = plan_splits(search, &worst[..worst.len().min(3 * round.count)], rng);
    let mut splits = ranked(splits, |split| -split.gain * (1.0 + round.noise * rng.f64()));
    splits.truncate(round.count);
    split(search, splits).len() / 2
}

/// Chooses up to `count` cells whose loss raises the error least. A cell's loss assumes that its nearest neighbours
/// stay, so the two nearest are spared.
fn cheapest_to_lose(search: &Search, count: usize, noise: f64, rng: &mut Rng) -> Vec<u32> {
    let mut spared = vec![false; search.cells.len()];
    let mut lost = vec![false; search.cells.len()];
    let mut cheapest = Vec::new();
    for cell in ranked(search.live(), |cell| search.cells[*cell as usize].loss * (1.0 + 0.2 * noise * rng.f64())) {
        let stays = |other: &&u32| **other != cell && search.is_live(**other) && !lost[**other as usize];
        let heirs: Vec<u32> = search.neighbours[cell as usize].iter().filter(stays).take(2).copied().collect();
        if cheapest.len() == count {
            break;
        }
        if !spared[cell as usize] && !heirs.is_empty() {
            heirs.iter().for_each(|&heir| spared[heir as usize] = true);
            lost[cell as usize] = true;
            cheapest.push(cell);
        }
    }
    cheapest
}

/// Sorts items by ascending key. Each key is computed once, so it may be random.
fn ranked<T>(items: impl IntoIterator<Item = T>, mut key: impl FnMut(&T) -> f64) -> Vec<T> {
    let mut keyed: Vec<(f64, T)> = items.into_iter().map(|item| (key(&item), item)).collect();
    keyed.sort_by(|a, b| a.0.total_cmp(&b.0));
    keyed.into_iter().map(|(_, item)| item).collect()
}
