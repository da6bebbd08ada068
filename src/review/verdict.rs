//! All the arrays of a review together.

use cwsr_emulator::Model;

use super::change::{Change, Comparison};
use super::trial::{Age, Trial};
use crate::status::Status;

/// All that is known of a patch.
pub struct Review<'a> {
    pub comparison: &'a Comparison,
    /// Each array, with its runs if the patch changes code that can be emulated.
    pub arrays: Vec<(Change<'a>, Option<Trial>)>,
    pub model: Model,
    pub seed: u64,
}

impl Review<'_> {
    pub fn trials(&self) -> impl Iterator<Item = &Trial> {
        self.arrays.iter().filter_map(|(_, trial)| trial.as_ref())
    }

    /// The arrays that the patch changes in some way.
    pub fn affected(&self) -> impl Iterator<Item = &(Change<'_>, Option<Trial>)> {
        self.arrays
            .iter()
            .filter(|(change, _)| change.is_affected())
    }

    pub fn count(&self, age: Age) -> usize {
        self.trials().map(|trial| trial.of_age(age).count()).sum()
    }

    pub fn is_unmodelled(&self) -> bool {
        self.trials()
            .any(|trial| trial.after.report.unmodelled.is_some())
    }

    pub fn status(&self) -> Status {
        if self.is_unmodelled() || !self.comparison.unjudged.is_empty() {
            Status::NotModelled
        } else if self.count(Age::New) != 0 || self.affected().any(|(change, _)| !change.is_sound())
        {
            Status::Failure
        } else {
            Status::Success
        }
    }
}
