//! A review of a whole series beside those of its steps, and the verdict on them.

use cwsr::review::{Hex, Review, Series, Step};
use cwsr::status::Status;
use cwsr::style::{BAD, CAUTION, GOOD, paint};

pub struct Outcome<'a> {
    pub series: &'a Series,
    /// From before the first step to after the last.
    pub review: Review<'a>,
    pub steps: Vec<Step>,
    /// Whether a broken step fails the series.
    pub counts_each: bool,
}

impl Outcome<'_> {
    pub fn status(&self) -> Status {
        let steps = self.steps.iter().filter(|_| self.counts_each);
        steps
            .map(|step| step.status)
            .fold(self.review.status(), Status::max)
    }

    /// The steps of a series that has several.
    pub fn several_steps(&self) -> &[Step] {
        if self.steps.len() > 1 {
            &self.steps
        } else {
            &[]
        }
    }

    pub fn broken_steps(&self) -> impl Iterator<Item = &Step> {
        self.several_steps()
            .iter()
            .filter(|step| step.status != Status::Success)
    }

    /// The broken steps that the status does not already stand for.
    pub fn broken_on_the_way(&self) -> impl Iterator<Item = &Step> {
        let fails = self.review.status() != Status::Success;
        let last = self.steps.last().filter(|_| fails).map(|step| step.number);
        self.broken_steps()
            .filter(move |step| Some(step.number) != last)
    }

    /// A few sentences, on one line.
    pub fn verdict(&self) -> String {
        let review = &self.review;
        let mut problems = Vec::from_iter(review.problems().into_iter().map(|problem| problem.1));
        let broken = self.describe_broken_steps();
        problems.extend(broken.clone().filter(|_| self.counts_each));
        let problems = problems.join("; ");
        let mut text = match self.status() {
            Status::Success => paint(GOOD.bold(), self.pass()),
            Status::NotModelled => paint(BAD.bold(), format_args!("No verdict: {problems}.")),
            _ => paint(BAD.bold(), format_args!("Needs work: {problems}.")),
        };
        let mut caution = |words: String| text += &format!(" {}", paint(CAUTION.bold(), words));
        if let Some(broken) = broken.filter(|_| !self.counts_each) {
            caution(format!("On the way, {broken}."));
        }
        if !self.series.missing.is_empty() {
            caution(format!(
                "Not reviewed, as the series lacks it: mail {}.",
                self.series.missing.join(", ")
            ));
        }
        if self.series.regenerates {
            caution("The hex was rebuilt: that of the series was not checked.".to_owned());
        }
        if review.trials().next().is_some() {
            text += " Findings are the results of a model, not of hardware.";
        }
        text
    }

    fn pass(&self) -> &'static str {
        let review = &self.review;
        let is_touched = review.comparison.touches_header()
            || review.arrays.iter().any(|(it, _)| it.is_touched());
        if review.trials().next().is_some() {
            "The hex matches, and there are no new findings."
        } else if review
            .affected()
            .any(|(change, _)| change.hex() == Hex::Matches)
        {
            "The hex matches."
        } else if review.affected().next().is_some() {
            "No new code to judge."
        } else if review.comparison.is_partial() {
            "The patch changes none of the arrays named."
        } else if is_touched || self.steps.iter().any(|step| !step.arrays.is_empty()) {
            "The patch changes no array."
        } else {
            "The patch touches no trap handler."
        }
    }

    /// "patch 2 and patch 3 are broken".
    fn describe_broken_steps(&self) -> Option<String> {
        let describe = |(status, state)| {
            let steps = self.broken_steps().filter(|step| step.status == status);
            let mut names =
                Vec::from_iter(steps.map(|step| format!("{} {}", self.series.noun, step.number)));
            let last = names.pop()?;
            Some(match names.is_empty() {
                true => format!("{last} is {state}"),
                false => format!("{} and {last} are {state}", names.join(", ")),
            })
        };
        let states = [
            (Status::Failure, "broken"),
            (Status::NotModelled, "not judged"),
        ];
        let parts = Vec::from_iter(states.into_iter().filter_map(describe));
        (!parts.is_empty()).then(|| parts.join("; "))
    }
}
