//! Checks that each way out of the handler is the right one for the trap.

use super::checker::Checker;
use super::ledger::{Entry, Evidence};
use super::resume::Receiver;
use crate::family::Dispatch;
use crate::fault::{Abort, ContractFault, Departure, Duty, Fault};
use crate::program::op::{Destination, Source};
use crate::value::{Number, Value};
use crate::vocabulary::{Assumption, Phase, Request};

/// The bits of the TMA's flag word that ask for samples.
const HOST_TRAPS_ON: u64 = 2;
const SNAPSHOTS_ON: u64 = 4;

impl Checker<'_> {
    /// Works out what the trap is for, and returns that in words. `is_early` if the wave was
    /// sent in to wait for its save.
    pub fn trapped(&mut self, preemption: usize, is_early: bool) -> &'static str {
        let family = self.family;
        let account = &mut self.ledger.waves[self.wave];
        let state = &account.state;
        let is_save = state.requests.save;
        let is_halted = state.is_halted(family);
        let has_exception = state.has_exception(family);
        let report = match () {
            () if state.requests.host_trap => Some("host trap"),
            () if state.is_at_trap() => Some("s_trap"),
            () => has_exception.then_some("exception"),
        };
        let may_report = report.is_some() || !is_save && !is_halted && !is_early;
        account.entry = Entry {
            is_trap: true,
            preemption,
            has_host_trap: state.requests.host_trap,
            has_exception,
            may_report,
        };
        account.evidence = Evidence::default();
        report.unwrap_or(match () {
            () if is_early => "a save request is on its way",
            () if state.is_released() => "save request, with the VGPRs released",
            () if is_save && is_halted => "save request, while halted",
            () if is_save => "save request",
            () if is_halted => "fault, while halted",
            () if family.roles.perf_snapshot.exists() => "performance snapshot",
            () => "single step",
        })
    }

    pub fn relaunched(&mut self) {
        let account = self.account_mut();
        account.entry = Entry::default();
        account.evidence = Evidence {
            misread_completion: account.evidence.misread_completion,
            ..Evidence::default()
        };
    }

    /// A request reaches the wave in this phase.
    pub fn raise(&mut self, request: Request, phase: Phase) {
        let family = self.family;
        let wave = &mut self.hardware.waves[self.wave];
        let account = &mut self.ledger.waves[self.wave];
        wave.registers.set_all(family.flag_of(request), true);
        match request {
            Request::HostTrap if phase == Phase::Saving => account.has_dropped_host_trap = true,
            Request::HostTrap => {
                account.state.requests.host_trap = true;
                account.entry.may_report |=
                    phase == Phase::Trapped && family.flag_of(request).exists();
            }
            Request::Save => account.state.requests.save = true,
        }
        if request == Request::Save && family.has_driver_priority() {
            wave.registers.set_all(family.roles.system_priority, true);
            account
                .state
                .registers
                .set_all(family.roles.system_priority, true);
        }
    }

    fn may_drop(&self, switch: u64) -> bool {
        let state = &self.account().state;
        self.family.traps.has_sampling
            && (state.requests.save
                || state.is_halted(self.family)
                || !(self.environment.tma_flags & switch).is_set())
    }

    pub(super) fn may_drop_host_trap(&self) -> bool {
        self.may_drop(HOST_TRAPS_ON)
    }

    pub(super) fn may_drop_snapshot(&self) -> bool {
        self.may_drop(SNAPSHOTS_ON)
    }

    pub(super) fn has_snapshot(&self) -> bool {
        self.account()
            .state
            .registers
            .bits(self.family.roles.perf_snapshot)
            .is_set()
    }

    pub(super) fn is_stepping(&self) -> bool {
        let state = &self.account().state;
        !state.is_halted(self.family)
            && state
                .registers
                .bits(self.family.roles.enable_single_step)
                .is_set()
    }

    pub fn asked_for_record(
        &mut self,
        destination: Destination,
        is_bypass: bool,
    ) -> Result<(), Abort> {
        let family = self.family;
        let index = self.wave;
        let entry = self.account().entry;
        let state = &self.account().state;
        let is_asked = state.requests.save;
        // A host trap that is dropped may take the trap id with it, and the `s_trap` runs again.
        let drops_host_trap = state.requests.host_trap && family.traps.has_sampling;
        let has_report =
            entry.has_exception || (state.is_at_trap() || entry.has_host_trap) && !drops_host_trap;
        if state.is_released() && !family.files.saves_released_waves {
            self.report(ContractFault::Breach(Duty::NoSaveWithoutVgprs));
        } else if has_report && family.traps.dispatch == Dispatch::ReportFirst && is_asked {
            self.report(ContractFault::Breach(Duty::ReportBeforeSave));
        }
        if !is_asked {
            return Err(match has_report || entry.has_host_trap {
                true => self.fatal(ContractFault::Breach(Duty::ReportBeforeSave)),
                false => self.fatal(ContractFault::Breach(Duty::NoSaveUnasked)),
            });
        }
        if destination != Destination::EXEC {
            return Err(self.fatal(ContractFault::Breach(Duty::ReplyInExec)));
        }
        if !self.hardware.waves[index]
            .registers
            .bits(family.roles.save_request)
            .passes()
        {
            self.report(ContractFault::Breach(Duty::ClearSaveRequest));
        }
        if is_bypass && self.environment.model.assumes(Assumption::ResaveRefused) {
            self.report(ContractFault::Breach(Duty::NoSaveFromRestore));
        }
        let bypass = is_bypass.then_some(self.hardware.waves[index].trail.last_decision);
        // The old record never led to a resume, so nothing tells a wrong place from a wrong value.
        self.ledger.suspects.retain(|suspect| suspect.wave != index);
        let account = self.account_mut();
        account.has_dropped_host_trap |= std::mem::take(&mut account.state.requests).host_trap;
        if account.state.is_at_trap() {
            let pc = account.state.pc;
            account.state.move_to(pc);
        }
        account.evidence.bypass = bypass;
        account.evidence.barrier_read = None;
        Ok(())
    }

    /// Returns whether the wave is saved, as against ended for good.
    pub fn ended(&mut self, says_saved: bool, has_record: bool) -> Result<bool, Abort> {
        let family = self.family;
        let is_released = self.account().state.is_released();
        let is_saved = says_saved || has_record && family.record.accepts_plain_end;
        if is_saved && !has_record {
            return Err(self.fatal(ContractFault::Breach(Duty::AskBeforeSaved)));
        }
        let owes_record = !is_released || has_record && family.files.saves_released_waves;
        if !is_saved && owes_record {
            return Err(self.fatal(ContractFault::Breach(Duty::NoEndWithWork)));
        }
        let is_awaited = self.environment.second_level.is_some();
        if !has_record && is_awaited && self.account().entry.has_exception {
            self.report(ContractFault::Breach(Duty::ReportBeforeEnd));
        }
        Ok(owes_record)
    }

    pub fn left_during_save(&mut self) -> Abort {
        self.fatal(ContractFault::Breach(Duty::FinishSave))
    }

    /// `s_rfe`, with its second operand if it has one.
    pub fn returned(
        &mut self,
        (target, pc): (Source, Value),
        mode: Option<Value>,
    ) -> Result<(), Abort> {
        let family = self.family;
        let wave = &self.hardware.waves[self.wave];
        let has_traps = wave.launch.has_traps;
        let translates = family.roles.translates_fetches;
        if translates.exists() {
            let expected = wave.launch.status_noise.field(translates.shift(), 1);
            if mode.map_or(!self.account().entry.is_trap, |mode| {
                !mode.matches(expected, 1)
            }) {
                let fault = self.fault(ContractFault::Breach(Duty::KeepFetchSetting));
                self.lose(fault, mode.is_some_and(|mode| mode.undefined() != 0));
            }
        }
        if !has_traps {
            self.report(ContractFault::Breach(Duty::KeepPrivilege));
        }
        self.resume(target, pc)
    }

    /// The wave goes back to its shader, from a trap or a restore.
    pub(super) fn resume(&mut self, target: Source, mut pc: Value) -> Result<(), Abort> {
        if self.family.traps.masks_return_address {
            pc = pc & self.family.address_mask();
        }
        let is_trap = self.account().entry.is_trap;
        if is_trap {
            self.forgive_temporary();
        }
        if is_trap && !self.is_bouncing() {
            self.require_report_allowed(Departure::Return)?;
            if self.environment.second_level.is_none() {
                self.expect_stand_in(pc);
            } else if !self.has_only_unwanted_samples() {
                return Err(self.fatal(ContractFault::Breach(Duty::CallSecondLevel)));
            }
        }
        if let Some((site, stepping)) = self.hardware.waves[self.wave].trail.stepped_barrier
            && !stepping.passes()
        {
            let fault = self.fault(ContractFault::Breach(Duty::NoBarrierWhileStepping));
            self.observation.report(Fault { site, ..fault });
        }
        self.compare_pc(target, pc);
        self.compare_wave(Receiver::Shader);
        self.close_records();
        if is_trap {
            self.consume_samples();
        }
        self.hand_back();
        Ok(())
    }

    /// A halted wave runs nothing, so it may return and take its pending save at the next entry.
    fn is_bouncing(&self) -> bool {
        let account = self.account();
        account.state.requests.save
            && !account.entry.may_report
            && account.state.is_halted(self.family)
    }

    fn has_only_unwanted_samples(&self) -> bool {
        let account = self.account();
        let has_host_trap = account.state.requests.host_trap;
        let has_snapshot = self.has_snapshot();
        let has_exception =
            account.entry.has_exception && account.state.has_flagged_exception(self.family);
        !has_exception
            && !account.state.is_at_trap()
            && (has_host_trap || has_snapshot)
            && (!has_host_trap || self.may_drop_host_trap())
            && (!has_snapshot || self.may_drop_snapshot())
    }

    pub(super) fn consume_samples(&mut self) {
        self.consume_host_trap();
        let snapshot = self.family.roles.perf_snapshot;
        self.account_mut().state.registers.set_all(snapshot, false);
    }

    /// A host trap that has a mark of its own is served only by the entry that had the mark.
    pub(super) fn consume_host_trap(&mut self) {
        let family = self.family;
        let account = &mut self.ledger.waves[self.wave];
        account.state.requests.host_trap &=
            family.traps.host_mark != 0 && !account.entry.has_host_trap;
    }

    pub(super) fn require_report_allowed(&mut self, way: Departure) -> Result<(), Abort> {
        let account = self.account();
        let takes_snapshots =
            self.family.traps.has_sampling || !account.state.is_halted(self.family);
        if account.entry.may_report || takes_snapshots && self.has_snapshot() || self.is_stepping()
        {
            return Ok(());
        }
        Err(match account.state.requests.save {
            false => self.fatal(ContractFault::NothingToReport(way)),
            true => self.fatal(ContractFault::SaveIgnored(way)),
        })
    }

    /// What the first level owes when there is no second. Where it has a choice, `pc` and its
    /// halt bit tell which it made.
    fn expect_stand_in(&mut self, pc: Value) {
        let family = self.family;
        let entry = self.account().entry;
        let has_halted = self.hardware.waves[self.wave]
            .registers
            .bits(family.roles.halt)
            .is_set();
        let state = &mut *self.ledger.waves[self.wave].state;
        let halts = match () {
            () if family.traps.dispatch == Dispatch::SaveFirst || state.is_halted(family) => false,
            () if entry.has_exception => has_halted || !state.is_at_trap(),
            () => has_halted && !state.is_at_trap() && !state.requests.host_trap,
        };
        if halts {
            state.registers.set_all(family.roles.halt, true);
            let must_step_back = state.code.encoding.ends_shader()
                && !state.is_at_trap()
                && !family.traps.can_save_halted_at_end;
            if must_step_back || pc.equals(state.pc - 8).is_set() {
                state.move_to(state.pc - 8);
            } else if state.is_at_trap() {
                state.move_to(state.pc);
            }
        } else if state.is_at_trap() {
            // Beside another cause, the `s_trap` may be left to run again.
            match (state.requests.host_trap || entry.has_exception) && pc.equals(state.pc).is_set()
            {
                true => state.move_to(state.pc),
                false => state.skip_trap(),
            }
        }
    }
}
