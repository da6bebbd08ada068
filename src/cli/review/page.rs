//! A review as a web page: the text's parts, with pictures of the new findings, and the source.

use cwsr::review::{Age, Review};
use cwsr::style::wrapped;

use super::outcome::Outcome;
use super::text;
use crate::cli::html::Page;
use crate::cli::report::{behaviour, story};

/// A patch that breaks everything would otherwise give a page that nobody can read.
const MAX_PICTURED: usize = 8;

pub fn review(outcome: &Outcome) -> Page {
    let review = &outcome.review;
    let title = format!("Review of {}", outcome.series.name);
    let mut page = Page::new(
        &title,
        outcome.status(),
        &wrapped("", "", &outcome.verdict()),
    );
    let section = |page: &mut Page, title: &str, text: String| {
        if !text.is_empty() {
            page.heading(title);
            page.text(&text);
        }
    };
    findings(&mut page, review);
    section(&mut page, "Series", text::steps(outcome));
    section(&mut page, "Arrays", text::overview(review));
    for (change, trial) in review.affected() {
        let title = |part| format!("{}: {part}", change.array);
        section(&mut page, &title("mismatch"), text::mismatch(change));
        if let Some(trial) = trial {
            section(
                &mut page,
                &title("open questions"),
                text::doubts(review.comparison, trial),
            );
            let cost = trial.behaviour.as_ref().map(behaviour::cost_table);
            section(&mut page, &title("cost"), cost.unwrap_or_default());
            section(&mut page, &title("coverage"), text::coverage(review, trial));
            section(&mut page, &title("proof"), text::proof(trial));
        }
    }
    for (title, diff) in text::instructions(review) {
        section(&mut page, &title, diff);
    }
    for trial in review.trials() {
        let (subject, report) = (trial.after.subject(), trial.after.report());
        let findings: Vec<_> = report.failures.iter().map(|it| &it.finding).collect();
        let is_added = |file: &str, line| review.comparison.is_added(file, line);
        page.heading(&format!(
            "{}: patched source, with + at added lines",
            subject.handler.array
        ));
        page.source(subject, &report.coverage, &findings, &is_added);
    }
    page
}

fn findings(page: &mut Page, review: &Review) {
    for (index, (trial, item)) in review.items().enumerate() {
        let failure = item.saved.failure;
        if index == 0 {
            page.heading("Findings");
        }
        page.text(&text::finding(&item));
        if item.age != Age::Fixed {
            page.links(item.subject, &[&failure.finding]);
        }
        if !item.age.fails() || index >= MAX_PICTURED {
            continue;
        }
        page.subheading(&format!("The smallest case of {}", failure.finding.id));
        match trial.after.replay(item.model, &failure.case) {
            Ok(run) => {
                page.pictures(&run, &[]);
                page.text(&story::tell(&run, &[]));
            }
            Err(error) => page.text(&format!("There is no picture: {error}")),
        }
    }
}
