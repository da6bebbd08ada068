//! One finding, as data and as a diagnostic.

use cwsr_emulator::{Action, Assumption, Finding, Guess, Kind, Site, Suggestion, Unmodelled};
use serde::Serialize;

use super::diagnostic::{Diagnostic, Label, Level};
use super::place::At;
use crate::input::decoded::DecodedHandler;
use crate::input::definitions::{self, Definition};
use crate::input::text;
use crate::style;

/// In the text. A wrong address can spoil every register.
const MAX_SYMPTOMS: usize = 4;

/// What the JSON of every command has of a finding.
#[derive(Clone, Debug, Serialize)]
pub struct Record {
    pub id: String,
    pub kind: Kind,
    pub item: String,
    pub message: String,
    pub wave: usize,
    pub at: At,
    pub notes: Vec<NoteRecord>,
    pub assumption: &'static str,
    pub summary: String,
    pub trigger: String,
    pub harm: String,
    pub symptoms: Vec<SymptomRecord>,
    pub guesses: Vec<GuessRecord>,
    pub edit: Option<EditRecord>,
}

#[derive(Clone, Debug, Serialize)]
pub struct SymptomRecord {
    pub kind: Kind,
    pub item: String,
    pub message: String,
    pub at: At,
}

#[derive(Clone, Debug, Serialize)]
pub struct GuessRecord {
    pub switch: Assumption,
    pub needs_it_on: bool,
}

/// At each place, `removes` instructions go, and `code` comes before or after the one there.
#[derive(Clone, Debug, Serialize)]
pub struct EditRecord {
    pub message: String,
    pub at: Vec<At>,
    pub removes: usize,
    pub is_after: bool,
    pub code: Vec<String>,
    /// Where the `LABEL` of each branch in the code belongs.
    pub labels: Vec<At>,
}

#[derive(Clone, Debug, Serialize)]
pub struct NoteRecord {
    pub wave: usize,
    pub text: String,
    pub at: At,
}

/// Something that the model lacks.
#[derive(Clone, Debug, Serialize)]
pub struct UnmodelledRecord {
    pub message: String,
    pub at: At,
}

impl Record {
    pub fn new(subject: DecodedHandler, finding: &Finding) -> Record {
        let notes = finding.notes.iter().map(|note| NoteRecord {
            wave: note.wave,
            text: note.text.clone(),
            at: At::new(subject, note.site),
        });
        let symptoms = finding.symptoms.iter().map(|symptom| SymptomRecord {
            kind: symptom.kind,
            item: symptom.item.clone(),
            message: symptom.summary.clone(),
            at: At::new(subject, symptom.site),
        });
        let guesses = finding.guesses.iter().map(|guess| GuessRecord {
            switch: guess.switch,
            needs_it_on: guess.is_on,
        });
        Record {
            id: finding.id.clone(),
            kind: finding.kind,
            item: finding.item.clone(),
            message: finding.message.clone(),
            wave: finding.wave,
            at: At::new(subject, finding.site),
            notes: notes.collect(),
            assumption: finding.assumption,
            summary: finding.summary.clone(),
            trigger: finding.trigger.clone(),
            harm: finding.harm.clone(),
            symptoms: symptoms.collect(),
            guesses: guesses.collect(),
            edit: (finding.suggestion.as_ref()).map(|edit| EditRecord::new(subject, edit)),
        }
    }
}

impl EditRecord {
    fn new(subject: DecodedHandler, edit: &Suggestion) -> EditRecord {
        let targets = edit.code.iter().filter_map(|line| line.1);
        EditRecord {
            message: suggestion(subject, edit),
            at: edit
                .sites
                .iter()
                .map(|&site| At::new(subject, site))
                .collect(),
            removes: match edit.action {
                Action::Replace(count) => count,
                Action::InsertBefore | Action::InsertAfter => 0,
            },
            is_after: edit.action == Action::InsertAfter,
            code: edit.code.iter().map(|line| line.0.clone()).collect(),
            labels: targets.map(|site| At::new(subject, site)).collect(),
        }
    }
}

impl UnmodelledRecord {
    pub fn new(subject: DecodedHandler, what: &Unmodelled) -> UnmodelledRecord {
        UnmodelledRecord {
            message: what.to_string(),
            at: At::new(subject, what.site),
        }
    }

    pub fn diagnostic(&self, subject: DecodedHandler) -> Diagnostic {
        Diagnostic::new(Level::NoVerdict, &self.message).label(Label::at(subject, self.at.site))
    }
}

pub fn diagnostic(subject: DecodedHandler, finding: &Finding) -> Diagnostic {
    let mut notes = finding.notes.iter().peekable();
    let reason = notes.next_if(|note| note.wave == finding.wave && note.site == finding.site);
    let mut culprit = Label::at(subject, finding.site);
    culprit.text = reason.map(|note| note.text.clone());
    culprit.context.extend(constants(subject, finding.site));

    let mut diagnostic = Diagnostic::new(Level::Error, &finding.message)
        .code(finding.kind)
        .label(culprit);
    diagnostic.id = Some(finding.id.clone());
    diagnostic.labels.extend(notes.map(|note| {
        Label::at(subject, note.site).saying(format!("wave {}: {}", note.wave, note.text))
    }));
    diagnostic = diagnostic
        .remark("trigger", &finding.trigger)
        .remark("harm", &finding.harm);
    for (index, symptom) in finding.symptoms.iter().enumerate().take(MAX_SYMPTOMS) {
        let place = subject.place(symptom.site);
        diagnostic = match index {
            0 if symptom.site == finding.site => diagnostic,
            0 => diagnostic.remark("shows at", place),
            _ => diagnostic.remark("also", format!("{}, at {place}", symptom.summary)),
        };
    }
    if let Some(more @ 1..) = finding.symptoms.len().checked_sub(MAX_SYMPTOMS) {
        let more = style::counted(more, "more symptom");
        diagnostic = diagnostic.remark("also", format!("{more}; --json lists them"));
    }
    if !finding.guesses.is_empty() {
        let guesses = Vec::from_iter(finding.guesses.iter().map(guess));
        diagnostic = diagnostic.remark("rests on a guess", guesses.join("; "));
    }
    if let Some(edit) = &finding.suggestion {
        diagnostic = diagnostic.remark("try", suggestion(subject, edit));
    }
    diagnostic.remark("id", &finding.id)
}

fn guess(guess: &Guess) -> String {
    match guess.is_on {
        true => format!("it needs --assume {}", guess.switch),
        false => format!("it goes away with --assume {}", guess.switch),
    }
}

fn suggestion(subject: DecodedHandler, edit: &Suggestion) -> String {
    /// More can only be the lines that a patch has removed.
    const MAX_QUOTED: usize = 3;
    let line = |(text, target): &(String, Option<Site>)| match target {
        Some(target) => format!("`{text}` (with LABEL at {})", subject.place(*target)),
        None => format!("`{text}`"),
    };
    let code = match edit.code.len() {
        ..=MAX_QUOTED => Vec::from_iter(edit.code.iter().map(line)).join(", "),
        count => format!("the {count} instructions that were there before the patch"),
    };
    let mut place = subject.place(edit.sites[0]);
    let is_there = |site: &Site| subject.place(*site) == place;
    let copies = subject
        .first_level()
        .instructions()
        .into_iter()
        .filter(is_there)
        .count();
    match edit.sites.len() {
        1 if copies > 1 => place += " (in this expansion only)",
        2 if !edit.sites.iter().all(is_there) => {
            place += " and the other place that has the same instruction";
        }
        count if count > 2 && !edit.sites.iter().all(is_there) => {
            place += &format!(
                " and the {} other places that have the same instruction",
                count - 1
            );
        }
        _ => {}
    }
    match edit.action {
        Action::InsertBefore => format!("insert {code} before {place}"),
        Action::InsertAfter => format!("insert {code} after {place}"),
        Action::Replace(1) if edit.code.is_empty() => format!("remove {place}"),
        Action::Replace(1) => format!("change {place} to {code}"),
        Action::Replace(count) if edit.code.is_empty() => {
            format!("remove the {count} instructions from {place} on")
        }
        Action::Replace(count) => {
            format!("change the {count} instructions from {place} on to {code}")
        }
    }
}

/// A wrong constant is wrong where it is defined.
fn constants(subject: DecodedHandler, site: Site) -> Vec<String> {
    const MAX_SHOWN: usize = 3;
    let source = subject.level_of(site).image().zip(subject.origin(site));
    let used = source.map_or(Vec::new(), |(image, origin)| {
        definitions::used_by(image, &origin)
    });
    let line = |Definition { name, value, place }| {
        format!("{} is {value}, defined at {place}", text::excerpt(name))
    };
    used.into_iter().take(MAX_SHOWN).map(line).collect()
}
