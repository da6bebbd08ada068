//! Shows that polls, refusals and bypasses are covered in any number: one more gives a state already seen.

use std::collections::HashSet;

use super::claim::{Claim, Way};
use super::driver::Driver;
use super::gaps::{Unproved, UnprovedReason};
use crate::case::Case;
use crate::hardware::{Gap, Recorder};
use crate::machine::Machine;
use crate::vocabulary::{Phase, Site};

impl Driver<'_> {
    pub(super) fn close_loops(&mut self) {
        if self.is_hopeless {
            return;
        }
        let before = self.found.gaps.len();
        let is_every_poll_closed = self.found.open_loops.is_empty();
        self.check_polls();
        let chains = self.space.bypass_chains();
        for chain in &chains {
            if let Some(site) = self.open_bypass(chain) {
                self.found
                    .add_gap(Unproved::new(UnprovedReason::OpenLoop, site, chain));
            }
        }
        let text = match chains.is_empty() {
            true => "polls",
            false => "polls, refused allocations and bypasses",
        };
        let (way, extent) = match is_every_poll_closed && self.found.gaps.len() == before {
            true => (Way::Closed, "in any number"),
            false => (
                Way::Bounded,
                "up to a few hundred rounds, since their state never repeats",
            ),
        };
        self.claims.push(Claim {
            dimension: "waiting",
            way,
            text: format!("{text}, {extent}"),
        });
    }

    /// A poll whose state never repeats may be counting towards a branch that no run has seen turn.
    fn check_polls(&mut self) {
        let one_way = self.found.coverage.gaps(self.program);
        for (open_loop, case) in std::mem::take(&mut self.found.open_loops) {
            let mut inside = one_way.iter().filter(|it| open_loop.contains(it.0));
            if let Some(&(site, _)) = inside.find(|it| it.1 != Gap::NeverRan) {
                self.found
                    .add_gap(Unproved::new(UnprovedReason::OpenLoop, site, &case));
            }
        }
    }

    /// The last bypass, if each of a chain leaves something new in the record or in scratch.
    fn open_bypass(&self, chain: &Case) -> Option<Site> {
        let mut machine = Machine::new(self.program, self.model, chain);
        let mut recorder = Recorder::new(self.program);
        let mut states = HashSet::new();
        let mut site = None;
        while let Some(choice) = machine.choices().iter().next() {
            let bypasses = recorder.counts.bypasses;
            machine.step(choice, &mut recorder);
            let wave = &machine.hardware.waves[0];
            if recorder.counts.bypasses != bypasses {
                site = Some(wave.trail.last_decision);
            }
            if machine.phase(0) == Phase::Saved
                && site.is_some()
                && !states.insert(machine.saved_digest(0))
            {
                return None;
            }
        }
        // A fault that ends the chain is a finding of the samples.
        site.filter(|_| !machine.observation.has_ended_early)
    }
}
