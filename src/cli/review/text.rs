//! A review as text that can be pasted into a reply.

use cwsr::diff::Width;
use cwsr::review::{Age, Change, Comparison, Hex, Item, Review, Trial};
use cwsr::saved::UNMODELLED_CASE;
use cwsr::status::Status;
use cwsr::style::{self, BAD, CAUTION, COLUMNS, GOOD, STRONG, counted, paint, wrapped};
use cwsr::tree::HEADER;
use cwsr_emulator::{Gap, Model};

use crate::cli::report::explain::{self, remark};
use crate::cli::report::summary;

pub fn review(review: &Review) -> String {
    let mut parts = vec![overview(review)];
    for (change, trial) in review.affected() {
        let mut sections = vec![mismatch(change), instructions(change)];
        if let Some(trial) = trial {
            sections.extend(trial.items().map(|item| finding(&item)));
            sections.push(doubts(review.comparison, trial));
            sections.push(coverage(review, trial));
        }
        if sections.iter().any(|section| !section.is_empty()) {
            parts.push(paint(STRONG, format_args!("=== {} ===", change.target.name())) + "\n");
            parts.extend(sections);
        }
    }
    parts.push(verdict(review));
    parts.retain(|part| !part.is_empty());
    parts.join("\n")
}

/// A few lines for each array that the patch bears on.
pub fn overview(review: &Review) -> String {
    let mut text = String::new();
    for (change, trial) in review.affected() {
        let mut facts = vec![hex(change)];
        facts.extend(size(change));
        facts.extend(match trial {
            Some(trial) => {
                let count = |age: Age| format!("{} {}", trial.of_age(age).count(), age.name());
                Some(format!("findings: {}", Age::ALL.map(count).join(", ")))
            }
            None if change.changes_code() => {
                Some("assembled and compared, but not emulated".to_owned())
            }
            None => change
                .after
                .map(|_| "the source's code is unchanged, so no case was run".to_owned()),
        });
        text += &format!("{}:\n", paint(STRONG, change.target.name()));
        text.extend(facts.iter().map(|fact| wrapped("  ", "    ", fact)));
        for item in trial.iter().flat_map(|trial| trial.of_age(Age::New)) {
            let finding = &item.saved.failure.finding;
            let place = item.subject.place(finding.site);
            text += &wrapped("    new: ", "      ", &format!("{} at {place}", finding.id));
        }
    }
    let mut others = 0;
    for (change, _) in review
        .arrays
        .iter()
        .filter(|(change, _)| !change.is_affected())
    {
        let fact = match change.hex() {
            Hex::AlreadyStale => "unchanged; its hex differed from its source before the patch too",
            _ if change.is_touched() => "unchanged, though the patch edits its source",
            _ => {
                others += 1;
                continue;
            }
        };
        text += &wrapped(
            &format!("{}: ", paint(STRONG, change.target.name())),
            "    ",
            fact,
        );
    }
    for name in &review.comparison.unjudged {
        let fact = format!(
            "changed, and {}: cwsr knows no target for it",
            paint(BAD, "not judged")
        );
        text += &wrapped(&format!("{}: ", style::printable(name)), "    ", &fact);
    }
    if others != 0 && !text.is_empty() {
        text += &format!("{}: not touched\n", counted(others, "other array"));
    }
    text
}

fn hex(change: &Change) -> String {
    let bad = |text| paint(BAD.bold(), text);
    match change.hex() {
        Hex::Matches => format!(
            "{}: it is what the patched source produces",
            paint(GOOD, "hex matches")
        ),
        Hex::Mismatch => format!(
            "{}: it is not what the patched source produces",
            bad("hex mismatch")
        ),
        Hex::NotRegenerated => {
            format!(
                "{}: the source changes and the hex does not",
                bad("header not regenerated")
            )
        }
        Hex::AlreadyStale => "the hex differed from its source before the patch too".to_owned(),
        Hex::Removed => "the patch removes this array".to_owned(),
    }
}

fn size(change: &Change) -> Option<String> {
    let entry = change.after?;
    let (words, limit) = (entry.image.as_ref()?.words(), entry.recipe.limit_bytes);
    let old = change
        .old_size_words()
        .map_or("new".to_owned(), |words| format!("was {words}"));
    let over = match change.is_too_large() {
        true => format!(", {}", paint(BAD.bold(), "too large")),
        false => String::new(),
    };
    let bytes = size_of_val(words);
    Some(format!(
        "size: {} words ({old}), {bytes} of the driver's {limit} bytes{over}",
        words.len()
    ))
}

/// Where the posted hex departs from the posted source.
pub fn mismatch(change: &Change) -> String {
    let entry = change.after.filter(|_| change.hex() == Hex::Mismatch);
    entry.map_or(String::new(), |entry| match entry.diff() {
        Some(diff) => {
            let (old, new) = (
                format!("posted hex in {HEADER}"),
                format!("posted {}", entry.recipe.source),
            );
            "The hex against what the source produces:\n".to_owned()
                + &narrowed(&diff.render(&old, &new, Width::Narrow))
        }
        None => format!(
            "The patched {HEADER} has no {}.\n",
            change.target.array_name()
        ),
    })
}

pub fn instructions(change: &Change) -> String {
    change.diff().map_or(String::new(), |diff| {
        narrowed(&diff.render("before the patch", "the patched source", Width::Narrow))
    })
}

/// Folds the rows of a diff that are too long for a mail, keeping each one's mark and colour.
fn narrowed(diff: &str) -> String {
    /// The mark, the offset and the line number.
    const MARGIN: usize = 14;
    let fold = |line: &str| {
        let plain = anstream::adapter::strip_str(line).to_string();
        let parts = plain
            .split_at_checked(MARGIN)
            .filter(|_| plain.chars().count() > COLUMNS);
        let Some((margin, rest)) = parts else {
            return format!("{line}\n");
        };
        let (mark, style) = match margin.chars().next() {
            Some('+') => ('+', GOOD),
            Some('-') => ('-', BAD),
            Some(' ') => (' ', anstyle::Style::new()),
            _ => return wrapped("", "    ", line),
        };
        let rows = wrapped(margin, &format!("{mark:<0$}", MARGIN + 4), rest);
        rows.lines().map(|row| paint(style, row) + "\n").collect()
    };
    diff.lines().map(fold).collect()
}

pub fn finding(item: &Item) -> String {
    let (subject, failure) = (item.subject, item.saved.failure);
    let other_side = |label| {
        let outcome = item
            .other_side
            .map(|outcome| format!("this case {outcome}"));
        outcome.map_or(String::new(), |outcome| remark(label, &outcome))
    };
    if item.age == Age::New {
        let heading = paint(BAD.bold(), "New:");
        return format!(
            "{heading}\n{}{}",
            explain::saved(subject, &item.saved),
            other_side("before the patch")
        );
    }
    let finding = &failure.finding;
    let (heading, style, line, last) = match item.age {
        Age::Fixed => ("Fixed", GOOD, "was at", other_side("after the patch")),
        _ => {
            let (now, before) = (counted(failure.cases as usize, "case"), item.cases_before);
            let spread = remark("found in", &format!("{now}, and {before} before the patch"));
            ("Already there", CAUTION, "at", spread)
        }
    };
    [
        format!("{}: {}\n", paint(style.bold(), heading), finding.id),
        wrapped("    ", "    ", &finding.message),
        remark(line, &subject.place(finding.site)),
        remark("replay", &explain::replay_command(&item.saved.path)),
        last,
    ]
    .concat()
}

/// What the model lacks, and the warnings at added lines.
pub fn doubts(comparison: &Comparison, trial: &Trial) -> String {
    let (subject, mut parts) = (trial.after.subject(), Vec::new());
    if let Some((what, _)) = &trial.after.report.unmodelled {
        let command = explain::replay_command(&trial.after.case_path(UNMODELLED_CASE));
        parts.push(explain::unmodelled(subject, what) + &remark("replay", &command));
    }
    if let Some((what, _)) = trial
        .before
        .as_ref()
        .and_then(|side| side.report.unmodelled.as_ref())
    {
        let text =
            format!("Before the patch, {what}, so a finding that is called new may be older.");
        parts.push(wrapped("", "", &text));
    }
    for (warning, sites) in trial.warnings(comparison) {
        let heading = paint(CAUTION.bold(), format_args!("warning[{warning}]"));
        let mut text = wrapped(
            &format!("{heading}: "),
            "    ",
            summary::warning_text(warning),
        ) + &explain::snippet(subject, sites[0]);
        if sites.len() > 1 {
            text += &remark("also", &counted(sites.len() - 1, "other added instruction"));
        }
        parts.push(text);
    }
    parts.join("\n")
}

/// What ran, and which of the added lines did not.
pub fn coverage(review: &Review, trial: &Trial) -> String {
    let (subject, gaps) = (trial.after.subject(), trial.gaps(review.comparison));
    let list = |heading: &str, is_branch: bool| {
        let rows = gaps
            .iter()
            .filter(|(_, gap)| (*gap != Gap::NeverRan) == is_branch);
        let rows: String = rows
            .map(|&(site, gap)| {
                let way = if is_branch {
                    format!("{gap}: ")
                } else {
                    String::new()
                };
                wrapped(
                    &format!("  {}: {way}", subject.place(site)),
                    "      ",
                    &subject.statement(site),
                )
            })
            .collect();
        (!rows.is_empty()).then(|| format!("{heading}:\n{rows}"))
    };
    let added = subject
        .program
        .instructions()
        .filter(|&site| trial.is_added(review.comparison, site));
    let mut text =
        list("Added lines that no case ran", false).unwrap_or_else(|| match added.count() {
            0 => "No instruction is on an added line.\n".to_owned(),
            count => format!(
                "Every added line ran ({}).\n",
                counted(count, "instruction")
            ),
        });
    text.extend(list("Added branches that went only one way", true));
    let settings = settings(&review.model, trial.is_dynamic);
    let heading = format!(
        "Cases on the patched source, with seed {} and {settings}:",
        review.seed
    );
    format!(
        "{text}\n{}{}",
        wrapped("", "", &heading),
        summary::table(&trial.after.report)
    )
}

fn settings(model: &Model, is_dynamic: bool) -> String {
    let (block, reserve) = (model.block_size.vgprs(), model.scratch_reserve_bytes());
    let mut text = match is_dynamic {
        true => format!("dynamic VGPRs (blocks of {block}, scratch reserve {reserve})"),
        false => "static VGPRs only".to_owned(),
    };
    text.extend(
        model
            .assume
            .iter()
            .map(|assumption| format!(", assuming {assumption}")),
    );
    text
}

pub fn verdict(review: &Review) -> String {
    let has = |hex| review.affected().any(|(change, _)| change.hex() == hex);
    let new = review.count(Age::New);
    let problems = [
        (
            review.is_unmodelled(),
            "the model lacks something".to_owned(),
        ),
        (
            !review.comparison.unjudged.is_empty(),
            "cwsr does not know all that changes".to_owned(),
        ),
        (has(Hex::Mismatch), "hex mismatch".to_owned()),
        (
            has(Hex::NotRegenerated),
            "header not regenerated".to_owned(),
        ),
        (
            review.affected().any(|(change, _)| change.is_too_large()),
            "over the driver's size limit".to_owned(),
        ),
        (new != 0, counted(new, "new finding")),
    ];
    let problems = Vec::from_iter(problems.into_iter().filter(|it| it.0).map(|it| it.1)).join("; ");
    let is_emulated = review.trials().next().is_some();
    let is_touched =
        review.comparison.touches_header() || review.arrays.iter().any(|(it, _)| it.is_touched());
    let (style, verdict) = match review.status() {
        Status::NotModelled => (BAD, format!("No verdict: {problems}.")),
        Status::Failure => (BAD, format!("Needs work: {problems}.")),
        _ if is_emulated => (
            GOOD,
            "The hex matches, and there are no new findings.".to_owned(),
        ),
        _ if has(Hex::Matches) => (GOOD, "The hex matches.".to_owned()),
        _ if review.affected().next().is_some() => (GOOD, "No new code to judge.".to_owned()),
        _ if review.comparison.is_partial() => (
            GOOD,
            "The patch changes none of the arrays named.".to_owned(),
        ),
        _ if is_touched => (GOOD, "The patch changes no array.".to_owned()),
        _ => (GOOD, "The patch touches no trap handler.".to_owned()),
    };
    let mut text = paint(style.bold(), verdict);
    let unrun = review
        .affected()
        .filter(|(change, trial)| change.changes_code() && trial.is_none());
    let unrun = Vec::from_iter(unrun.map(|(change, _)| change.target.name())).join(", ");
    if !unrun.is_empty() {
        text += &format!(" Not emulated: {unrun}.");
    }
    if is_emulated {
        text += " Findings are the results of a model, not of hardware.";
    }
    wrapped("", "", &text)
}
