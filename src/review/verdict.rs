//! All the arrays of a review together.

use std::path::Path;

use anyhow::Result;
use cwsr_emulator::Model;

use super::change::{Change, Comparison, Hex};
use super::trial::{Age, Item, Settings, Trial};
use crate::status::Status;
use crate::style::counted;

/// All that is known of a patch.
pub struct Review<'a> {
    pub comparison: &'a Comparison<'a>,
    /// Each array, with its runs if the patch changes code that can be emulated.
    pub arrays: Vec<(Change<'a>, Option<Trial>)>,
    pub model: Model,
    pub seed: u64,
}

impl<'a> Review<'a> {
    /// Runs the cases. Those of the findings will be saved below `out`.
    pub fn new(comparison: &'a Comparison, settings: &Settings, out: &Path) -> Result<Self> {
        let mut arrays = Vec::new();
        for change in comparison.changes() {
            let trial = Trial::new(&change, settings, out)?;
            arrays.push((change, trial));
        }
        Ok(Review {
            comparison,
            arrays,
            model: settings.model.clone(),
            seed: settings.options.seed,
        })
    }

    pub fn trials(&self) -> impl Iterator<Item = &Trial> {
        self.arrays.iter().filter_map(|(_, trial)| trial.as_ref())
    }

    /// The arrays that the patch changes in some way.
    pub fn affected(&self) -> impl Iterator<Item = &(Change<'a>, Option<Trial>)> {
        self.arrays
            .iter()
            .filter(|(change, _)| change.is_affected())
    }

    /// The findings of all arrays, the new ones first.
    pub fn items(&self) -> impl Iterator<Item = (&Trial, Item<'_>)> {
        Age::ALL.into_iter().flat_map(|age| {
            self.trials()
                .flat_map(move |trial| trial.of_age(age).map(move |item| (trial, item)))
        })
    }

    pub fn save_cases(&self) -> Result<()> {
        self.trials().try_for_each(Trial::save_cases)
    }

    /// What keeps the review from being a pass, in a few words each, with the status that it gives.
    pub fn problems(&self) -> Vec<(Status, String)> {
        use Status::{Failure, NotModelled};
        let has = |hex| self.affected().any(|(change, _)| change.hex() == hex);
        let is_unmodelled = self
            .trials()
            .any(|trial| trial.after.report().unmodelled.is_some());
        let has_skipped = self.trials().any(|trial| {
            trial.after.verification.skipped() != 0 && trial.items().all(|item| !item.age.fails())
        });
        let is_too_large = self.affected().any(|(change, _)| change.is_too_large());
        let problems = [
            (is_unmodelled, NotModelled, "the model lacks something"),
            (
                has_skipped,
                NotModelled,
                "a known hang kept most cases from running",
            ),
            (
                !self.comparison.unjudged.is_empty(),
                NotModelled,
                "cwsr does not know all that changes",
            ),
            (has(Hex::Mismatch), Failure, "hex mismatch"),
            (has(Hex::NotRegenerated), Failure, "header not regenerated"),
            (is_too_large, Failure, "over the driver's size limit"),
        ];
        let problems = problems
            .into_iter()
            .filter(|it| it.0)
            .map(|(_, status, text)| (status, text.to_owned()));
        let findings = Age::ALL
            .into_iter()
            .filter(|age| age.fails())
            .filter_map(|age| {
                let count = self.trials().map(|trial| trial.of_age(age).count()).sum();
                (count != 0).then(|| (Failure, counted(count, &format!("{} finding", age.name()))))
            });
        problems.chain(findings).collect()
    }

    pub fn status(&self) -> Status {
        self.problems()
            .iter()
            .map(|problem| problem.0)
            .max()
            .unwrap_or_default()
    }
}
