//! Holds the barriers against the ledger's, and works out who is to blame when they differ.

use super::checker::Checker;
use super::ledger::FalseSignals;
use crate::fault::{Abort, Concern, ContractFault, Damage, Fault, Role};
use crate::hardware::Completions;
use crate::vocabulary::{BarrierCounts, BarrierId, Bits, Check, Hwreg, set_bits};

/// A count that is this far out has no end in sight.
const MAX_FALSE_SIGNALS: u32 = 4096;

impl Checker<'_> {
    pub fn read_register(&mut self, field: Bits) {
        if field.overlaps(self.family.barrier_complete()) {
            self.account_mut().evidence.state_read = Some(self.site);
            self.note_late_read();
        }
    }

    pub fn wrote_register(&mut self, field: Bits) {
        let site = self.site;
        let family = self.family;
        let flags = self.hardware.waves[self.wave].registers[Hwreg::Flags]
            .word()
            .value;
        let account = self.account_mut();
        if field.overlaps(family.barrier_complete()) {
            account.evidence.state_write = Some(site);
        }
        if account.state.requests.flags(family) & field.within(Hwreg::Flags) & !flags != 0 {
            account.evidence.request_erased.get_or_insert(site);
        }
    }

    pub fn read_barrier(&mut self, barrier: BarrierId) {
        if barrier.is_for_shaders() {
            let site = self.site;
            self.account_mut().evidence.barrier_read.get_or_insert(site);
            self.note_late_read();
        }
    }

    /// A handler may replay the shader's signals, and no more. A false one is noted and undone:
    /// `before` and `completions` are how things stood. Returns whether the signal stands.
    pub fn signalled(
        &mut self,
        barrier: BarrierId,
        before: BarrierCounts,
        completions: Completions,
    ) -> Result<bool, Abort> {
        let wave = self.wave;
        let site = self.site;
        let owed = self
            .ledger
            .barriers
            .counts(wave, barrier)
            .unwrap_or_default()
            .signals;
        if before.signals < owed {
            return Ok(true);
        }
        self.hardware.barriers.set_completions(completions);
        self.hardware.barriers.set_counts(wave, barrier, before);
        if let Some(known) = self.false_signals_to(barrier) {
            known.excess += 1;
            if known.excess < MAX_FALSE_SIGNALS {
                return Ok(false);
            }
            self.settle_false_signals();
            return Err(self.observation.give_up());
        }
        let signals = FalseSignals {
            wave,
            barrier,
            site,
            owed,
            excess: 1,
        };
        if !self
            .observation
            .faults
            .iter()
            .any(|fault| fault.item().check == Check::FalseSignal)
        {
            self.observation
                .report(self.false_signal(&signals, Damage::default()));
        }
        self.ledger.false_signals.push(signals);
        Ok(false)
    }

    /// Notes that the wave has given its last false signal so many more times.
    pub fn repeated_false_signal(&mut self, barrier: BarrierId, times: u32) {
        if let Some(known) = self.false_signals_to(barrier) {
            known.excess += times;
        }
    }

    /// How many more it can give before the one that ends the run.
    pub fn false_signals_left(&mut self, barrier: BarrierId) -> u32 {
        self.false_signals_to(barrier)
            .map_or(0, |known| MAX_FALSE_SIGNALS - 1 - known.excess)
    }

    fn false_signals_to(&mut self, barrier: BarrierId) -> Option<&mut FalseSignals> {
        let wave = self.wave;
        let mut all = self.ledger.false_signals.iter_mut();
        all.rfind(|known| (known.wave, known.barrier) == (wave, barrier))
    }

    fn false_signal(&self, signals: &FalseSignals, damage: Damage) -> Fault {
        let FalseSignals {
            wave,
            barrier,
            site,
            owed,
            ..
        } = *signals;
        let fault =
            Fault::new(ContractFault::FalseSignal { barrier, owed }, wave, site).with(damage);
        match self.ledger.misread_count {
            Some((reader, read)) => fault.noting(reader, read, Role::MisreadCount),
            None => fault,
        }
    }

    /// Counts the false signals of this wave's group. Barriers that are all out by the same
    /// number have one cause, and so make one finding.
    fn settle_false_signals(&mut self) {
        let barriers = &self.ledger.barriers;
        let wave = self.wave;
        let is_own =
            |signals: &mut FalseSignals| barriers.group_of(signals.wave) == barriers.group_of(wave);
        for signals in self
            .ledger
            .false_signals
            .extract_if(.., is_own)
            .collect::<Vec<_>>()
        {
            let fault = self.false_signal(&signals, barrier_damage(signals.barrier));
            match *self.ledger.first_excess.get_or_insert(signals.excess) == signals.excess {
                true => self.observation.count(fault.item(), fault.damage),
                false => self.observation.report(fault),
            }
        }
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
        let reader = self.wave;
        let barriers = &self.ledger.barriers;
        let is_affected =
            barrier == BarrierId::Cluster || barriers.siblings(leaver) >> reader & 1 == 1;
        if !is_affected || self.ledger.exit_race.is_some() {
            return;
        }
        let exit = self.ledger.waves[leaver].evidence.exit;
        let race = |is_after_bypass| ContractFault::ExitRace {
            barrier,
            leaver,
            reader,
            is_after_bypass,
        };
        let bypass = set_bits(barriers.siblings(leaver))
            .find_map(|wave| Some((wave, self.ledger.waves[wave].evidence.bypass?)));
        let fault = match bypass {
            Some((wave, branch)) => {
                Fault::new(race(true), wave, branch).noting(leaver, exit, Role::EarlyExit)
            }
            None => Fault::new(race(false), leaver, exit),
        };
        self.ledger.exit_race = Some(fault.noting(reader, self.site, Role::LateRead));
    }

    pub(super) fn compare_barriers(&mut self) {
        let wave = self.wave;
        if !self.ledger.false_signals.is_empty() {
            self.settle_false_signals();
        }
        self.hardware.barriers.land_completion();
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
        for &(_, barrier) in self.family.barrier_complete_bits() {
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
            .filter(|race| race.item().concern == Concern::barrier(barrier))
    }

    fn wrong_count(&mut self, barrier: BarrierId, found: BarrierCounts, owed: BarrierCounts) {
        let fault = self.race_on(barrier).unwrap_or_else(|| {
            let (wave, site) = self.ledger.misread_count.unwrap_or((self.wave, self.site));
            let problem = ContractFault::WrongCount {
                barrier,
                resumer: self.wave,
                found,
                owed,
            };
            Fault::new(problem, wave, site).with(barrier_damage(barrier))
        });
        self.lose(fault, false);
    }

    fn wrong_completion(&mut self, barrier: BarrierId, is_owed: bool) {
        if let Some(race) = self.race_on(barrier).filter(|_| !is_owed) {
            return self.lose(race, false);
        }
        let evidence = self.account().evidence;
        let (read, bypass) = evidence.misread_completion.unzip();
        let bypass = bypass.flatten();
        let problem = ContractFault::WrongCompletion {
            barrier,
            is_owed,
            is_misread: read.is_some(),
            is_in_bypass: bypass.is_some(),
        };
        let site = read.or(evidence.state_write).unwrap_or(self.site);
        let mut fault = Fault::new(problem, self.wave, site);
        if let Some(branch) = bypass {
            fault = fault.noting(self.wave, branch, Role::Bypass);
        }
        self.lose(fault, false);
    }
}

fn barrier_damage(barrier: BarrierId) -> Damage {
    let position = match barrier {
        BarrierId::Named(number) => u64::from(number),
        _ => 0,
    };
    Damage::word(1 << position, 0)
}
