//! Checks that each way out of the handler is the right one for the trap, and properly taken.

use super::resume::{Heir, owed_register_bits};
use super::{Evidence, Judge};
use crate::fault::{Abort, Check, Fault};
use crate::model::Assumption;
use crate::program::op::{Destination, Source};
use crate::registers::{Hwreg, Slot, TRAP_ID_SHIFT, TTMP11_DEBUG_ENABLED, flags, state};
use crate::shader::Encoding;
use crate::word::Word;

const DEP_MODE_SHIFT: u32 = 26;

impl Judge<'_> {
    fn broke(&mut self, check: Check, class: &'static str, what: &str) -> Abort {
        let message = format!("wave {} {what}", self.wave);
        self.faults
            .fatal(Fault::new(check, class, self.wave, self.site, message))
    }

    /// Works out what the trap is for, and returns that in words.
    pub fn trapped(&mut self) -> &'static str {
        let account = self.account_mut();
        let state = &account.state;
        let report = match () {
            () if state.requests() & flags::HOST_TRAP != 0 => Some("host trap"),
            () if state.code.trap_id != 0 => Some("s_trap"),
            () => state.has_exception().then_some("exception"),
        };
        let is_save = state.requests() & flags::SAVE != 0;
        account.must_report = report.is_some();
        account.may_report = report.is_some() || !is_save && !state.is_halted();
        account.evidence = Evidence::default();
        report.unwrap_or(match () {
            () if state.vgprs == 0 => "save request, with the VGPRs released",
            () if is_save && state.is_halted() => "save request, while halted",
            () if is_save => "save request",
            () if state.is_halted() => "fault, while halted",
            () => "performance snapshot",
        })
    }

    pub fn relaunched(&mut self) {
        let account = self.account_mut();
        (account.must_report, account.may_report) = (false, false);
        account.evidence = Evidence {
            misread_completion: account.evidence.misread_completion,
            ..Evidence::default()
        };
    }

    pub fn asked_for_record(
        &mut self,
        destination: Destination,
        is_bypass: bool,
    ) -> Result<(), Abort> {
        let (account, wave) = (self.account(), &self.hardware.waves[self.wave]);
        let problem = match () {
            () if account.state.vgprs == 0 => Some((
                Check::Handshake,
                "released",
                "starts a save with its VGPRs released",
            )),
            () if account.must_report => Some((
                Check::Dispatch,
                "save first",
                "starts a save with a trap or exception still to report",
            )),
            () if account.state.requests() & flags::SAVE == 0 => Some((
                Check::Handshake,
                "unasked",
                "sends the save message with no save request pending",
            )),
            () if (destination.low, destination.high) != (Slot::EXEC, Slot::EXEC_HI) => Some((
                Check::Handshake,
                "destination",
                "takes the save message's reply elsewhere than in EXEC",
            )),
            () if !wave.register(Hwreg::Flags).matches(0, flags::SAVE) => Some((
                Check::Handshake,
                "flag",
                "sends the save message without clearing SAVE_CONTEXT",
            )),
            () if is_bypass && self.setting.model.assumes(Assumption::ResaveRefused) => Some((
                Check::Handshake,
                "bypass",
                "sends the save message without having left its restore",
            )),
            () => None,
        };
        if let Some((check, class, what)) = problem {
            return Err(self.broke(check, class, what));
        }
        let bypass = is_bypass.then_some(wave.trail.last_decision);
        // The old record never led to a resume, so nothing tells a wrong place from a wrong value.
        let index = self.wave;
        self.ledger.suspects.retain(|suspect| suspect.wave != index);
        let account = self.account_mut();
        account.has_dropped_host_trap |= account.state.requests() & flags::HOST_TRAP != 0;
        account.state.registers[Hwreg::Flags] &= !flags::REQUESTS;
        account.evidence.bypass = bypass;
        account.evidence.barrier_read = None;
        Ok(())
    }

    pub fn ended(&mut self, says_saved: bool, has_record: bool) -> Result<(), Abort> {
        let has_work = self.account().state.vgprs != 0;
        match (says_saved, has_record) {
            (true, false) => Err(self.broke(
                Check::Handshake,
                "no record",
                "reports itself saved without the save message",
            )),
            (false, _) if has_work => Err(self.broke(
                Check::Handshake,
                "ended",
                "ends for good with its shader unfinished",
            )),
            _ => Ok(()),
        }
    }

    pub fn left_during_save(&mut self) -> Abort {
        self.broke(
            Check::Handshake,
            "left",
            "leaves the handler after sending the save message",
        )
    }

    /// `s_rfe`, from a trap or a restore.
    pub fn returned(&mut self, target: Source, is_restore: bool) -> Result<(), Abort> {
        if !is_restore {
            self.require_report_allowed("returns")?;
            if self.case.second_level {
                return Err(self.broke(
                    Check::Dispatch,
                    "not handed over",
                    "returns without calling the second level",
                ));
            }
            self.expect_stand_in(target);
        }
        self.compare_pc(target);
        self.compare_wave(Heir::Shader);
        self.close_records();
        if !is_restore {
            self.account_mut().state.registers[Hwreg::Flags] &= !flags::HOST_TRAP;
        }
        self.hand_back();
        Ok(())
    }

    fn require_report_allowed(&mut self, verb: &str) -> Result<(), Abort> {
        let account = self.account();
        match account.state.requests() {
            _ if account.may_report => Ok(()),
            0 => Err(self.broke(
                Check::Dispatch,
                "nothing to report",
                &format!("{verb} with nothing to report"),
            )),
            _ => Err(self.broke(
                Check::SaveIgnored,
                "save request",
                &format!("{verb} instead of serving a save request"),
            )),
        }
    }

    /// What the first level owes when there is no second.
    fn expect_stand_in(&mut self, target: Source) {
        let found = self.hardware.waves[self.wave].scalars.read(target).get();
        let can_halt_at_end = self.setting.chip.can_save_halted_at_end;
        let state = &mut self.account_mut().state;
        if state.code.trap_id != 0 {
            state.skip_trap();
        } else if state.requests() & flags::HOST_TRAP == 0 {
            state.registers[Hwreg::State] |= state::HALT;
            if found == Some(state.pc - 8)
                || state.code.encoding == Encoding::End && !can_halt_at_end
            {
                state.step_back();
            }
        }
    }

    /// A jump out of the image, which must be the hand-over. The stand-in second level does
    /// what a debugger's would, and returns to the shader.
    pub fn jumped_out(&mut self, target: u64, is_restore: bool) -> Result<(), Abort> {
        let [code_low, code_high, data_low, data_high, debug, _] = self.setting.tma_words;
        if !self.case.second_level || target != u64::from(code_high) << 32 | u64::from(code_low) {
            return Err(self.broke(
                Check::OutsideCode,
                "code",
                &format!("jumps to {target:#x}, where there is no handler"),
            ));
        }
        if is_restore {
            return Err(self.broke(
                Check::Dispatch,
                "restore",
                "calls the second level from its restore",
            ));
        }
        self.require_report_allowed("calls the second level")?;
        let (chip, owed) = (self.setting.chip, &self.account().state);
        let dep_mode = if chip.has_software_interlocks {
            owed.registers[Hwreg::SchedMode]
        } else {
            0
        };
        let pc_high = (owed.pc >> 32) as u32
            | u32::from(owed.code.trap_id) << TRAP_ID_SHIFT
            | dep_mode << DEP_MODE_SHIFT;
        let state =
            owed.registers[Hwreg::State] | owed.scalars[Slot::SCC.index()] << state::SCC_SHIFT;
        let ttmp12 = self.hardware.waves[self.wave].scalars.get(Slot::ttmp(12));
        let xnack = owed.registers[Hwreg::XnackState];
        let xnack = (xnack & 0x7F) << 14 | (xnack >> 16 & 1) << 21 | (xnack >> 18 & 1) << 22;
        for (ttmp, role, expected, mask) in [
            (0, "the PC", owed.pc as u32, u32::MAX),
            (1, "the PC and trap id", pc_high, u32::MAX),
            (
                11,
                "the debug flag",
                debug * TTMP11_DEBUG_ENABLED,
                TTMP11_DEBUG_ENABLED,
            ),
            (
                11,
                "the XNACK state",
                xnack,
                if chip.has_banks {
                    chip.ttmp11_carried_bits
                } else {
                    0
                },
            ),
            (
                12,
                "STATE_PRIV",
                state,
                owed_register_bits(chip, Hwreg::State, ttmp12) | state::SCC,
            ),
            (14, "its TMA", data_low, u32::MAX),
            (15, "its TMA", data_high, u32::MAX),
        ] {
            self.expect_input(Slot::ttmp(ttmp), role, expected, mask);
        }
        self.compare_wave(Heir::SecondLevel);

        let owed = &mut self.account_mut().state;
        if owed.has_exception() {
            owed.registers[Hwreg::State] |= state::HALT;
        }
        if owed.code.trap_id != 0 {
            owed.skip_trap();
        }
        owed.registers[Hwreg::Flags] &= !(flags::HOST_TRAP | flags::PERF_SNAPSHOT);
        self.hand_back();
        Ok(())
    }

    fn expect_input(&mut self, slot: Slot, role: &'static str, expected: u32, mask: u32) {
        let found: Word = self.hardware.waves[self.wave].scalars.get(slot);
        if !found.matches(expected, mask) {
            let contrast = self.contrast(found, found.value & !mask | expected & mask);
            let message = format!(
                "the second level takes {role} from {slot} of wave {}, which {contrast}",
                self.wave
            );
            self.faults.report(Fault::new(
                Check::HandOver,
                role,
                self.wave,
                self.site,
                message,
            ));
        }
    }
}
