//! A fault as the user sees it.

use crate::fault::{Fault, Kind, Note};
use crate::program::{Program, Site};

/// Something that a handler does wrong.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// Stays the same when code moves: the kind, and a digest of the cause and the instruction.
    pub id: String,
    /// The kind of harm.
    pub kind: Kind,
    /// The check that failed and the sort of state, such as `resume/VGPR`.
    pub cause: String,
    /// What happened, with the wave, the register and the values.
    pub message: String,
    /// The wave that ran the instruction responsible.
    pub wave: usize,
    /// The instruction responsible.
    pub site: Site,
    /// Other instructions that are part of it.
    pub notes: Vec<Note>,
    /// What the finding takes the hardware to do.
    pub assumption: &'static str,
}

impl Finding {
    pub(crate) fn new(fault: Fault, program: &Program) -> Finding {
        let Fault {
            check,
            class,
            wave,
            site,
            message,
            notes,
            ..
        } = fault;
        let cause = format!("{}/{class}", check.name());
        let words = program
            .stable_words(site)
            .iter()
            .flat_map(|word| word.to_le_bytes());
        let digest = xxhash_rust::xxh3::xxh3_64(&cause.bytes().chain(words).collect::<Vec<u8>>());
        Finding {
            id: format!("{}-{:08x}", check.kind(), digest as u32),
            kind: check.kind(),
            cause,
            message,
            wave,
            site,
            notes,
            assumption: check.assumption(),
        }
    }
}
