//! Reallocating many codevectors at a time.

use fastrand::Rng;

use super::schedule::MAX_SWEEPS;
use super::search::Search;
use crate::Error;

/// The work that a round costs beyond its multiplications.
const OVERHEAD: u64 = 1 << 18;

/// One round of reallocation.
#[derive(Clone, Copy)]
pub(super) struct Reallocation {
    /// How many codevectors move.
    pub count: usize,
    /// How far the choice of cells is left to chance: 0 takes the best.
    pub noise: f64,
    /// How closely the cells settle afterwards.
    pub tolerance: f64,
}

impl Search<'_> {
    /// Splits the cells that gain most, settles, dissolves as many of those that are cheapest to lose, and settles.
    /// Returns whether the number of cells is as before.
    pub fn reallocate(&mut self, round: Reallocation, rng: &mut Rng) -> Result<bool, Error> {
        self.work += OVERHEAD;
        let added = self.split_some(round, rng);
        // A rough settling is enough to tell which cells are cheap to lose.
        self.settle(4.0 * round.tolerance, 4)?;
        let cheapest = self.cheapest_to_lose(added, round.noise, rng);
        self.dissolve(&cheapest);
        self.settle(round.tolerance, MAX_SWEEPS)?;
        Ok(added > 0 && cheapest.len() == added)
    }

    fn split_some(&mut self, round: Reallocation, rng: &mut Rng) -> usize {
        let worst = ranked(self.live(), |&cell| {
            -self.cells[cell as usize].distortion * (1.0 + 2.0 * round.noise * rng.f64().powi(4))
        });
        let splits = self.plan_splits(&worst[..worst.len().min(3 * round.count)], rng);
        let mut splits = ranked(splits, |split| -split.gain * (1.0 + round.noise * rng.f64()));
        splits.truncate(round.count);
        self.split(splits).len() / 2
    }

    /// A cell's loss assumes that its nearest neighbours stay, so those are spared.
    fn cheapest_to_lose(&self, count: usize, noise: f64, rng: &mut Rng) -> Vec<u32> {
        let mut spared = vec![false; self.cells.len()];
        let mut lost = vec![false; self.cells.len()];
        let mut cheapest = Vec::new();
        for cell in ranked(self.live(), |cell| self.cells[*cell as usize].loss * (1.0 + 0.2 * noise * rng.f64())) {
            let stays = |other: &&u32| **other != cell && self.is_live(**other) && !lost[**other as usize];
            let heirs: Vec<u32> = self.neighbours[cell as usize].iter().filter(stays).take(2).copied().collect();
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
}

/// The items by ascending key.
fn ranked<T>(items: impl IntoIterator<Item = T>, mut key: impl FnMut(&T) -> f64) -> Vec<T> {
    let mut keyed: Vec<(f64, T)> = items.into_iter().map(|item| (key(&item), item)).collect();
    keyed.sort_by(|a, b| a.0.total_cmp(&b.0));
    keyed.into_iter().map(|(_, item)| item).collect()
}
