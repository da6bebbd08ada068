//! A fault as the user sees it.

use std::collections::HashMap;

use crate::program::Program;
use crate::trace::{self, Step};
use crate::vocabulary::{Fault, Item, Kind, Note, Site, Subject};

/// Something that a handler does wrong.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// Stays the same when code moves: the kind, and a digest of the cause and the instruction.
    /// Further findings that have the same are told apart by `-2`, `-3` and so on.
    pub id: String,
    /// The kind of harm.
    pub kind: Kind,
    /// The check that failed and the sort of state, such as `resume/VGPR`.
    pub cause: String,
    /// What is wrong, whichever instruction makes it so: the cause, and for a ttmp which one.
    pub item: String,
    /// What happened, with the wave, the register and the values.
    pub message: String,
    /// The wave that ran the instruction responsible.
    pub wave: usize,
    /// The instruction responsible. [`Blame`](crate::Blame) can move it nearer to the cause.
    pub site: Site,
    /// Other instructions that are part of it. One at `site` says why that is blamed.
    pub notes: Vec<Note>,
    /// What the finding takes the hardware to do.
    pub assumption: &'static str,
    pub(crate) identity: Identity,
}

/// What makes two findings of one handler the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Identity {
    pub site: Site,
    pub item: Item,
}

impl Finding {
    /// `history` ends where the fault showed. It is not needed for a fault with no subject.
    pub(crate) fn new(fault: &Fault, history: &[Step], program: &Program) -> Finding {
        let item = fault.item();
        let Fault {
            check,
            class,
            wave,
            site,
            message,
            notes,
            ..
        } = trace::assign(fault.clone(), history);
        let message = message.replacen(&fault.message, &with_fields(fault, program), 1);
        let cause = format!("{}/{class}", check.name());
        let words = program
            .stable_words(site)
            .iter()
            .flat_map(|word| word.to_le_bytes());
        // The two levels have many instructions in common.
        let level = program.offset_in_second_level(site).map(|_| 2);
        let bytes: Vec<u8> = cause.bytes().chain(words).chain(level).collect();
        let digest = xxhash_rust::xxh3::xxh3_64(&bytes);
        Finding {
            id: format!("{}-{:08x}", check.kind(), digest as u32),
            kind: check.kind(),
            cause,
            item: item.to_string(),
            message,
            wave,
            site,
            notes,
            assumption: check.assumption(),
            identity: Identity { site, item },
        }
    }
}

/// A fault's message, with the fields that are wrong if it is about a hardware register.
pub(crate) fn with_fields(fault: &Fault, program: &Program) -> String {
    const MAX_NAMED: usize = 4;
    let names = match fault.subject {
        Some(Subject::Lost { to, .. }) => program.field_names(to, fault.damage.places as u32),
        _ => Vec::new(),
    };
    match names.len() {
        1..=MAX_NAMED => format!("{}, in {}", fault.message, names.join(", ")),
        _ => fault.message.clone(),
    }
}

/// Gives findings that share an id one each. The first in the code keeps it.
pub(crate) fn number<'a>(findings: impl Iterator<Item = &'a mut Finding>) {
    let mut findings = Vec::from_iter(findings);
    findings.sort_by_key(|finding| finding.identity);
    let mut counts: HashMap<String, u32> = HashMap::new();
    for finding in findings {
        let count = counts.entry(finding.id.clone()).or_default();
        *count += 1;
        if *count > 1 {
            finding.id += &format!("-{count}");
        }
    }
}
