//! Holds the barriers against the ledger's, and works out who is to blame when they differ.

use super::Judge;
use crate::fault::{Abort, Check, Fault};
use crate::hardware::{BarrierCounts, BarrierId};
use crate::program::op::RegisterField;
use crate::registers::Hwreg;
use crate::word::set_bits;

impl Judge<'_> {
    pub fn read_register(&mut self, field: RegisterField) {
        if field.register == Hwreg::State
            && field.mask & self.setting.chip.barrier_complete_mask() != 0
        {
            self.account_mut().evidence.state_read = Some(self.site);
            self.note_late_read();
        }
    }

    pub fn wrote_register(&mut self, field: RegisterField) {
        let (site, complete_bits) = (self.site, self.setting.chip.barrier_complete_mask());
        let flags = self.hardware.waves[self.wave].register(Hwreg::Flags);
        let account = self.account_mut();
        match field.register {
            Hwreg::State if field.mask & complete_bits != 0 => {
                account.evidence.state_write = Some(site)
            }
            Hwreg::Flags if account.state.requests() & field.mask & !flags.value != 0 => {
                account.evidence.request_erased.get_or_insert(site);
            }
            _ => {}
        }
    }

    pub fn read_barrier(&mut self, barrier: BarrierId) {
        if barrier.is_for_shaders() {
            let site = self.site;
            self.account_mut().evidence.barrier_read.get_or_insert(site);
            self.note_late_read();
        }
    }

    /// A handler may replay the shader's signals, and no more.
    pub fn signalled(&mut self, barrier: BarrierId, before: BarrierCounts) -> Result<(), Abort> {
        let owed = self
            .ledger
            .barriers
            .counts(self.wave, barrier)
            .unwrap_or_default()
            .signals;
        if !barrier.is_for_shaders() || before.signals < owed {
            return Ok(());
        }
        let (wave, site) = (self.wave, self.site);
        let message = format!(
            "wave {wave} signals {barrier} more often than the {owed} times that the shaders did"
        );
        let mut fault = Fault::new(Check::FalseSignal, barrier.class(), wave, site, message);
        if let Some((reader, read)) = self.ledger.misread_count {
            fault = fault.noting(
                reader,
                read,
                "the count that was recorded from here was already wrong",
            );
        }
        // The false signals may run to thousands, and each would change what every wave sees.
        Err(self.faults.fatal(fault))
    }

    /// The wave has run `s_endpgm_saved`, and its leaving has completed `disturbed`.
    pub fn exited(&mut self, disturbed: Option<BarrierId>) {
        self.account_mut().evidence.exit = self.site;
        if let Some(barrier) = disturbed {
            self.ledger.disturbance.get_or_insert((self.wave, barrier));
        }
    }

    pub fn relaunching(&mut self) {
        self.ledger.disturbance = None;
    }

    fn note_late_read(&mut self) {
        let Some((leaver, barrier)) = self.ledger.disturbance else {
            return;
        };
        let (reader, barriers) = (self.wave, &self.ledger.barriers);
        let is_affected =
            barrier == BarrierId::Cluster || barriers.siblings(leaver) >> reader & 1 == 1;
        if !is_affected || self.ledger.exit_race.is_some() {
            return;
        }
        let exit = self.ledger.waves[leaver].evidence.exit;
        let race = format!(
            "wave {leaver} ends before wave {reader} has read {barrier}, and its exit completes the barrier"
        );
        let bypass = set_bits(barriers.siblings(leaver))
            .find_map(|wave| Some((wave, self.ledger.waves[wave].evidence.bypass?)));
        let fault = match bypass {
            Some((wave, branch)) => {
                let message = format!(
                    "wave {wave} leaves its restore here and falls out of step at the trap barriers: {race}"
                );
                Fault::new(Check::ExitRace, barrier.class(), wave, branch, message).noting(
                    leaver,
                    exit,
                    "the early exit",
                )
            }
            None => Fault::new(Check::ExitRace, barrier.class(), leaver, exit, race),
        };
        self.ledger.exit_race = Some(fault.noting(reader, self.site, "the late read"));
    }

    pub(super) fn compare_barriers(&mut self) {
        let wave = self.wave;
        for barrier in self.ledger.barriers.shader_barriers() {
            let owed = self
                .ledger
                .barriers
                .counts(wave, barrier)
                .unwrap_or_default();
            let found = self
                .hardware
                .barriers
                .counts(wave, barrier)
                .unwrap_or_default();
            let has_wrong_members =
                matches!(barrier, BarrierId::Named(_)) && found.members != owed.members;
            if found.signals != owed.signals || has_wrong_members {
                self.wrong_count(barrier, found, owed);
                self.hardware.barriers.set_counts(wave, barrier, owed);
            }
        }
        for &(_, barrier) in self.setting.chip.barrier_complete_bits() {
            let owed = self.ledger.barriers.is_complete(wave, barrier);
            if self.hardware.barriers.is_complete(wave, barrier) != owed {
                self.wrong_completion(barrier, owed);
                self.hardware.barriers.set_complete(wave, barrier, owed);
            }
        }
        self.account_mut().evidence.misread_completion = None;
    }

    fn race_on(&self, barrier: BarrierId) -> Option<Fault> {
        self.ledger
            .exit_race
            .clone()
            .filter(|race| race.class == barrier.class())
    }

    fn wrong_count(&mut self, barrier: BarrierId, found: BarrierCounts, owed: BarrierCounts) {
        let fault = self.race_on(barrier).unwrap_or_else(|| {
            let (wave, site) = self.ledger.misread_count.unwrap_or((self.wave, self.site));
            let message = format!(
                "wave {} goes on with {barrier} at {} of {} signals, not {} of {}",
                self.wave, found.signals, found.members, owed.signals, owed.members
            );
            Fault::new(Check::BarrierCount, barrier.class(), wave, site, message)
        });
        self.lose(fault);
    }

    fn wrong_completion(&mut self, barrier: BarrierId, is_owed: bool) {
        let (wave, class, evidence) = (self.wave, barrier.class(), self.account().evidence);
        let (check, harm) = match is_owed {
            true => (
                Check::CompletionLost,
                format!("loses a completion of its {class}, and would wait for ever"),
            ),
            false => (
                Check::CompletionInvented,
                format!("gets a completion of its {class} that never happened"),
            ),
        };
        let fault = match (
            self.race_on(barrier).filter(|_| !is_owed),
            evidence.misread_completion,
        ) {
            (Some(race), _) => race,
            (None, Some((read, bypass))) => {
                let message =
                    format!("wave {wave} {harm}: the bit is saved from this read of STATE_PRIV");
                // A cause of its own, or it would hide a fault of every save at the same read.
                let check = if is_owed && bypass.is_some() {
                    Check::CompletionLostInBypass
                } else {
                    check
                };
                let fault = Fault::new(check, class, wave, read, message);
                match bypass {
                    Some(branch) => {
                        fault.noting(wave, branch, "the restore leaves for that save here")
                    }
                    None => fault,
                }
            }
            (None, None) => {
                let site = evidence.state_write.unwrap_or(self.site);
                Fault::new(check, class, wave, site, format!("wave {wave} {harm}"))
            }
        };
        self.lose(fault);
    }
}
