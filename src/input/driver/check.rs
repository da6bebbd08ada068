//! The verdict on a tree's driver, and on what patches do to it.

use std::collections::BTreeMap;

use serde::Serialize;

use super::chips::Chip;
use super::finding::{Fault, Finding, Line, Subject, Unread};
use super::setup::{
    AREA_FIELD, BUFFER_SIZE, CHOOSE_HANDLER, Driver, PROBE, REVISION_FIELD, SIZE_AREA, SIZE_FIELD,
    STACK_FIELD,
};
use crate::input::array::ArrayName;
use crate::input::format::c::{Place, Unit, Unreadable};
use crate::input::text;
use crate::input::tree::{
    DEVICE_FILE, HANDLER_FIELD, PRIVATE_FILE, QUEUE_FILE, Selection, TMA_OFFSET, Tree,
};
use crate::status::Status;

/// All that is read of a tree, beside the header.
pub const FILES: [&str; 3] = [PRIVATE_FILE, DEVICE_FILE, QUEUE_FILE];

/// What a tree's driver does for each chip. It is empty for a tree that has no driver.
#[derive(Debug, Default, Serialize)]
pub struct Check {
    pub chips: Vec<Setup>,
    pub findings: Vec<Finding>,
    pub unread: Vec<Unread>,
}

#[derive(Debug, Serialize)]
pub struct Setup {
    pub name: String,
    /// The C names of what it gets, which may depend on its revision.
    pub arrays: Vec<String>,
    /// What the save area has for each CU. In older kernels only user space has a sum for it.
    pub area_bytes: Option<u32>,
    pub needed_bytes: Option<u32>,
}

/// What patches do to a driver.
#[derive(Debug, Default, Serialize)]
pub struct Changes {
    /// With those that are worse.
    pub new: Vec<Finding>,
    pub already_there: Vec<Finding>,
    pub fixed: Vec<Finding>,
    /// Only where the patches change the code in question.
    pub unread: Vec<Unread>,
    /// Whether they change any of the code that is checked.
    pub is_changed: bool,
}

/// Checks the driver for the chips of the selected arrays.
pub fn check(tree: &Tree, selection: &Selection) -> Check {
    let mut check = Reading::of(tree, selection).check;
    if !selection.arrays.is_empty() {
        check.unread.retain(|unread| !unread.chips.is_empty());
    }
    check.findings = merged(check.findings);
    check
}

pub fn compare(before: &Tree, after: &Tree, selection: &Selection) -> Changes {
    let old = Reading::of(before, selection);
    let new = Reading::of(after, selection);
    let is_changed = |subject| old.code.get(&subject) != new.code.get(&subject);
    let mut unread = new.check.unread.clone();
    unread.retain(|it| {
        let is_same = |known: &Unread| known.cause == it.cause && known.chips == it.chips;
        is_changed(it.subject) || !old.check.unread.iter().any(is_same)
    });
    for &subject in old.code.keys() {
        if !new.code.contains_key(&subject) && unread.iter().all(|it| it.subject != subject) {
            unread.push(Unread {
                subject,
                cause: format!("{} is gone", entry_of(subject)),
                chips: Vec::new(),
                at: Line {
                    file: file_of(subject),
                    line: 1,
                    text: String::new(),
                },
            });
        }
    }
    let (already_there, fresh) = new.check.findings.iter().cloned().partition(|finding| {
        let mut earlier = old.check.findings.iter();
        earlier.any(|it| it.chips == finding.chips && finding.fault.is_covered_by(&it.fault))
    });
    let mut fixed = old.check.findings.clone();
    fixed.retain(|finding| {
        let is_like =
            |it: &Finding| it.chips == finding.chips && it.fault.kind() == finding.fault.kind();
        unread.is_empty() && !new.check.findings.iter().any(is_like)
    });
    Changes {
        new: merged(fresh),
        already_there: merged(already_there),
        fixed: merged(fixed),
        unread,
        is_changed: old.code != new.code,
    }
}

impl Check {
    pub fn status(&self) -> Status {
        status(&self.findings, &self.unread)
    }
}

impl Changes {
    pub fn status(&self) -> Status {
        status(&self.new, &self.unread)
    }
}

/// A sure fault stands, whatever else cannot be read.
fn status(findings: &[Finding], unread: &[Unread]) -> Status {
    match (findings, unread) {
        ([], []) => Status::Success,
        ([], _) => Status::NotModelled,
        _ => Status::Failure,
    }
}

/// One finding for the chips that have the same fault at the same line.
fn merged(findings: Vec<Finding>) -> Vec<Finding> {
    let mut merged: Vec<Finding> = Vec::new();
    for finding in findings {
        let is_same = |it: &&mut Finding| it.fault == finding.fault && it.at == finding.at;
        match merged.iter_mut().find(is_same) {
            Some(known) => known.chips.extend(finding.chips),
            None => merged.push(finding),
        }
    }
    merged
}

/// These functions and macros with all that they use. No token has a line end of its own.
fn text_of<'a>(unit: &Unit<'a>, names: &[&'a str]) -> String {
    let definitions = unit.closure(names).into_iter();
    definitions
        .map(|(name, words)| format!("{name}\n{}\n\n", words.join("\n")))
        .collect()
}

fn file_of(subject: Subject) -> &'static str {
    match subject {
        Subject::Handler => DEVICE_FILE,
        Subject::SaveArea => QUEUE_FILE,
    }
}

fn entry_of(subject: Subject) -> &'static str {
    match subject {
        Subject::Handler => CHOOSE_HANDLER,
        Subject::SaveArea => SIZE_AREA,
    }
}

/// A check whose findings have one chip each.
#[derive(Default)]
struct Reading {
    check: Check,
    files: BTreeMap<&'static str, Vec<u8>>,
    /// The code that decides each subject, if the tree has any, without its layout and comments.
    code: BTreeMap<Subject, String>,
}

impl Reading {
    fn of(tree: &Tree, selection: &Selection) -> Reading {
        let mut reading = Reading::default();
        for (file, subject) in [
            (PRIVATE_FILE, Subject::Handler),
            (DEVICE_FILE, Subject::Handler),
            (QUEUE_FILE, Subject::SaveArea),
        ] {
            let bytes = tree.driver_file(file).unwrap_or_else(|error| {
                reading.check.unread.push(Unread {
                    subject,
                    cause: format!("{error:#}"),
                    chips: Vec::new(),
                    at: Line {
                        file,
                        line: 1,
                        text: String::new(),
                    },
                });
                Vec::new()
            });
            reading.files.insert(file, bytes);
        }
        if reading.check.unread.is_empty() {
            reading.run(tree);
            reading.select(selection);
        }
        reading
    }

    fn run(&mut self, tree: &Tree) {
        let files = self.files.clone();
        let private = Unit::new(&[&files[PRIVATE_FILE]]);
        let device = private.clone().with(&files[DEVICE_FILE]);
        let queue = private.with(&files[QUEUE_FILE]);
        let chooses = self.locate(Subject::Handler, &device, &[HANDLER_FIELD, SIZE_FIELD]);
        let sizes_area = self.locate(Subject::SaveArea, &queue, &[AREA_FIELD, STACK_FIELD]);
        if !chooses && !sizes_area {
            return;
        }
        let probe = text_of(&device, &[PROBE, TMA_OFFSET, BUFFER_SIZE]);
        self.code.values_mut().for_each(|code| *code += &probe);

        let header = tree.header().ok();
        let arrays = header.iter().flat_map(|header| header.arrays());
        let driver = Driver {
            device: &device,
            queue: &queue,
            harmless: Default::default(),
            sizes: arrays
                .map(|array| (array.name.clone(), size_of_val(&array.words[..]) as u32))
                .collect(),
        };
        self.note(Subject::Handler, None, driver.judge_tma());
        let names_revision =
            |file: &Vec<u8>| memchr::memmem::find(file, REVISION_FIELD.as_bytes()).is_some();
        let cores = match driver.cores(files.values().any(names_revision)) {
            Ok(cores) => cores,
            Err(error) => return self.note(Subject::Handler, None, Err(error)),
        };
        for core in &cores {
            let gpus = match driver.probe(core) {
                Ok(gpus) => gpus,
                Err(error) => return self.note(Subject::Handler, None, Err(error)),
            };
            for gpu in gpus {
                let index = self.setup_of(&gpu.name, gpu.chip);
                if chooses {
                    let arrays = &mut self.check.chips[index].arrays;
                    let judgement = driver.judge_handler(&gpu, arrays);
                    arrays.sort();
                    arrays.dedup();
                    self.note(Subject::Handler, Some(&gpu.name), judgement);
                }
                if sizes_area {
                    let judgement =
                        driver.judge_area(&gpu, &mut self.check.chips[index].area_bytes);
                    self.note(Subject::SaveArea, Some(&gpu.name), judgement);
                }
            }
        }
        let chips = self.check.chips.len();
        let general = self
            .check
            .unread
            .iter_mut()
            .filter(|it| it.chips.len() == chips);
        general.for_each(|unread| unread.chips.clear());
        if chips == 0 {
            let error = Unreadable {
                place: device.place_of(PROBE).unwrap_or_default(),
                cause: format!("{PROBE} accepts no chip"),
            };
            self.note(Subject::Handler, None, Err(error));
        }
    }

    /// Whether the function for a subject is there. Nothing else may set its `fields`.
    fn locate(&mut self, subject: Subject, unit: &Unit, fields: &[&str]) -> bool {
        let entry = entry_of(subject);
        let own = unit.closure(&[entry]);
        let mut others = Vec::from_iter(fields.iter().flat_map(|field| unit.assignments(field)));
        others.retain(|(function, _)| !own.contains_key(function));
        let start = unit.place_of(entry);
        if start.is_some() || !others.is_empty() {
            let names = Vec::from_iter(others.iter().map(|other| other.0).chain([entry]));
            self.code.insert(subject, text_of(unit, &names));
        }
        let trouble = match (others.first(), start) {
            (Some(&(function, place)), _) => Some(Unreadable {
                place,
                cause: format!("{function} sets it, and cwsr follows only {entry}"),
            }),
            (None, Some(place)) if subject == Subject::Handler && unit.count(entry) == 1 => {
                let cause = format!("nothing in {DEVICE_FILE} calls {entry}");
                Some(Unreadable { place, cause })
            }
            (None, _) => None,
        };
        self.note(subject, None, trouble.map_or(Ok(None), Err));
        start.is_some()
    }

    fn setup_of(&mut self, name: &str, chip: Option<&Chip>) -> usize {
        let chips = &mut self.check.chips;
        chips
            .iter()
            .position(|it| it.name == name)
            .unwrap_or_else(|| {
                chips.push(Setup {
                    name: name.to_owned(),
                    arrays: Vec::new(),
                    area_bytes: None,
                    needed_bytes: chip.map(|chip| chip.compute_unit.records_bytes()),
                });
                chips.len() - 1
            })
    }

    fn note(
        &mut self,
        subject: Subject,
        chip: Option<&String>,
        judgement: Result<Option<(Fault, Place)>, Unreadable>,
    ) {
        let chips = Vec::from_iter(chip.cloned());
        match judgement {
            Ok(None) => {}
            Ok(Some((fault, place))) => {
                let at = self.line(subject, place);
                let finding = Finding { fault, chips, at };
                if !self.check.findings.contains(&finding) {
                    self.check.findings.push(finding);
                }
            }
            Err(Unreadable { place, cause }) => {
                let at = self.line(subject, place);
                let unread = &mut self.check.unread;
                match unread
                    .iter_mut()
                    .find(|it| it.cause == cause && it.at == at)
                {
                    Some(known) if chip.is_some_and(|chip| known.chips.contains(chip)) => {}
                    Some(known) => known.chips.extend(chips),
                    None => unread.push(Unread {
                        subject,
                        cause,
                        chips,
                        at,
                    }),
                }
            }
        }
    }

    fn line(&self, subject: Subject, place: Place) -> Line {
        let file = [PRIVATE_FILE, file_of(subject)][place.file];
        let bytes = &self.files[file];
        let line = text::line_number(bytes, place.offset.min(bytes.len()));
        let content = bytes.split(|&byte| byte == b'\n').nth(line - 1);
        Line {
            file,
            line,
            text: text::excerpt(&text::decode(content.unwrap_or_default())),
        }
    }

    /// Keeps the chips that get a selected array, or should.
    fn select(&mut self, selection: &Selection) {
        let Check {
            chips,
            findings,
            unread,
        } = &mut self.check;
        chips.retain(|setup| {
            let given = setup
                .arrays
                .iter()
                .filter_map(|it| ArrayName::from_c_name(it));
            let mut arrays = given.chain(Chip::named(&setup.name).map(Chip::array_name));
            selection.arrays.is_empty() || arrays.any(|array| selection.has(&array))
        });
        let stays = |names: &mut Vec<String>| {
            let is_general = names.is_empty();
            names.retain(|name| chips.iter().any(|setup| setup.name == *name));
            is_general || !names.is_empty()
        };
        findings.retain_mut(|finding| stays(&mut finding.chips));
        unread.retain_mut(|unread| stays(&mut unread.chips));
    }
}
