//! What all the checks work with.

use std::ops::Range;

use super::inputs::Inputs;
use super::ledger::{Account, Ledger};
use crate::family::{Allocation, Family};
use crate::hardware::{Environment, Hardware};
use crate::value::Value;
use crate::vocabulary::{Abort, Check, Fault, Observation, Site};

/// LDS counts as registers of this many words, when the extent of damage is told.
pub(super) const LDS_ROW_WORDS: usize = 64;

/// The checks, for one wave at one instruction.
pub(crate) struct Checker<'a> {
    pub wave: usize,
    pub site: Site,
    pub family: &'static Family,
    pub inputs: &'a Inputs<'a>,
    pub environment: &'a Environment<'a>,
    pub hardware: &'a mut Hardware,
    pub ledger: &'a mut Ledger,
    pub observation: &'a mut Observation,
}

impl Checker<'_> {
    pub(super) fn account(&self) -> &Account {
        &self.ledger.waves[self.wave]
    }

    pub(super) fn account_mut(&mut self) -> &mut Account {
        &mut self.ledger.waves[self.wave]
    }

    /// "is X, not Y", with the origin of X if it is some other word's value.
    pub(super) fn contrast(&self, found: Value, expected: Value) -> String {
        let origin = found
            .word()
            .get()
            .and_then(|value| self.ledger.identify(self.inputs, value));
        let origin = origin.map_or(String::new(), |origin| format!(" ({origin})"));
        format!(
            "is {}{origin}, not {:#010x}",
            found.word(),
            expected.sample()
        )
    }

    /// Reports state as lost. `is_undefined` state is to be expected after a stray access.
    pub(super) fn lose(&mut self, fault: Fault, is_undefined: bool) {
        let lost = (fault.class, fault.item().register);
        if !self.ledger.lost.contains(&lost) {
            self.ledger.lost.push(lost);
        }
        match is_undefined {
            true => self.observation.report_unless_astray(fault),
            false => self.observation.report(fault),
        }
    }

    /// `what` goes on from "wave N".
    pub(super) fn fault(&self, check: Check, class: &'static str, what: &str) -> Fault {
        Fault::new(
            check,
            class,
            self.wave,
            self.site,
            format!("wave {} {what}", self.wave),
        )
    }

    pub(super) fn report(&mut self, check: Check, class: &'static str, what: &str) {
        self.observation.report(self.fault(check, class, what));
    }

    pub(super) fn fatal(&mut self, check: Check, class: &'static str, what: &str) -> Abort {
        self.observation.fatal(self.fault(check, class, what))
    }

    /// The waves of this wave's group that have written LDS, each with its words.
    pub(super) fn lds_shares(&self) -> Vec<(usize, Range<usize>)> {
        let case = self.inputs.case;
        let first = self.wave - self.wave % case.waves as usize;
        let owners = (first..first + case.waves as usize)
            .filter(|&owner| self.ledger.waves[owner].state.run != 0);
        owners.map(|owner| (owner, case.lds_share(owner))).collect()
    }
}

/// The ordinary vector registers and the others: their class, their words, and the words of one.
pub(super) fn vector_files(allocation: Allocation) -> [(&'static str, Range<usize>, usize); 2] {
    let (lanes, own) = (
        allocation.lanes as usize,
        (allocation.vgprs * allocation.lanes) as usize,
    );
    let (class, width) = if allocation.shared_vgprs != 0 {
        ("shared VGPR", 32)
    } else {
        ("AccVGPR", lanes)
    };
    [
        ("VGPR", 0..own, lanes),
        (class, own..allocation.named_words(), width),
    ]
}
