//! A review as a web page: the text's parts, with pictures of the new findings, and the source.

use cwsr::review::{Age, Review, Trial};

use super::text;
use crate::cli::html::Page;
use crate::cli::report::story;

/// A patch that breaks everything would otherwise give a page that nobody can read.
const MAX_PICTURED: usize = 8;

pub fn review(review: &Review) -> Page {
    let names = review
        .comparison
        .patches
        .iter()
        .filter_map(|path| path.file_name());
    let names = Vec::from_iter(names.map(|name| name.to_string_lossy())).join(", ");
    let mut page = Page::new(
        &format!("Review of {names}"),
        review.status(),
        &text::verdict(review),
    );
    page.text(&text::overview(review));
    for (change, trial) in review.affected() {
        let name = change.target.name();
        let section = |page: &mut Page, title: &str, text: String| {
            if !text.is_empty() {
                page.heading(&format!("{name}: {title}"));
                page.text(&text);
            }
        };
        section(&mut page, "mismatch", text::mismatch(change));
        if let Some(trial) = trial {
            findings(&mut page, review, trial);
            section(
                &mut page,
                "open questions",
                text::doubts(review.comparison, trial),
            );
            section(&mut page, "coverage", text::coverage(review, trial));
        }
        section(&mut page, "instructions", text::instructions(change));
        if let Some(Trial { after, .. }) = trial {
            let findings: Vec<_> = after.report.failures.iter().map(|it| &it.finding).collect();
            let is_added = |file: &str, line| review.comparison.is_added(file, line);
            page.heading(&format!("{name}: patched source, with + at added lines"));
            page.source(
                after.subject(),
                &after.report.coverage,
                &findings,
                &is_added,
            );
        }
    }
    page
}

fn findings(page: &mut Page, review: &Review, trial: &Trial) {
    for (index, item) in trial.items().enumerate() {
        let failure = item.saved.failure;
        if index == 0 {
            page.heading(&format!("{}: findings", item.subject.handler.target.name()));
        }
        page.text(&text::finding(&item));
        if item.age != Age::Fixed {
            page.links(item.subject, &[&failure.finding]);
        }
        if item.age != Age::New || index >= MAX_PICTURED {
            continue;
        }
        page.subheading(&format!("The smallest case of {}", failure.finding.id));
        match trial.after.replay(&review.model, &failure.case) {
            Ok(run) => {
                page.pictures(&run, &[]);
                page.text(&story::tell(&run, &[]));
            }
            Err(error) => page.text(&format!("There is no picture: {error}")),
        }
    }
}
