//! Compares a wave that leaves the handler with what its shader left.

use super::Judge;
use crate::chip::Chip;
use crate::fault::{Check, Fault, Subject};
use crate::hardware::Store;
use crate::place::Place;
use crate::program::op::Source;
use crate::registers::{Hwreg, Slot, TTMP11_DEBUG_ENABLED, XNACK_REPLAY_BITS, flags, state};
use crate::shader::lds_share;
use crate::shader::values::{self, Series};
use crate::word::{Word, set_bits};

/// Who gets the wave.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Heir {
    Shader,
    SecondLevel,
}

/// The bits of a scalar register that must survive. This is the list of deliberate changes.
pub(super) fn owed_scalar_bits(chip: &Chip, wave_size: u32, slot: Slot) -> u32 {
    match slot {
        Slot::EXEC_HI if wave_size == 32 => 0,
        _ if slot == Slot::ttmp(11) => !(chip.ttmp11_carried_bits | TTMP11_DEBUG_ENABLED),
        Slot(number @ Slot::SGPRS..124) if chip.kept_ttmps >> (number - Slot::SGPRS) & 1 == 0 => 0,
        _ => u32::MAX,
    }
}

/// The bits of a hardware register that must survive, given that it now holds `found`.
pub(super) fn owed_register_bits(chip: &Chip, register: Hwreg, found: Word) -> u32 {
    let if_cleared = |field| if found.matches(0, field) { field } else { 0 };
    match register {
        // SCC is compared as a scalar, and the complete bits with the barriers.
        Hwreg::State => {
            !(state::SCC
                | chip.barrier_complete_mask()
                | if_cleared(state::SYS_PRIO)
                | if_cleared(state::POISON))
        }
        Hwreg::Flags => !flags::REQUESTS,
        Hwreg::XnackState => XNACK_REPLAY_BITS,
        _ => u32::MAX,
    }
}

/// The first dword from `start` on that is not the series', with what it is and should be.
pub(super) fn first_difference(
    store: &Store,
    start: usize,
    dwords: usize,
    series: Series,
) -> Option<(usize, Word, u32)> {
    if store
        .slice(start, dwords)
        .is_some_and(|words| values::holds(words, series))
    {
        return None;
    }
    (0..dwords)
        .map(|at| (at, store.get(start + at), series.word(at as u32)))
        .find(|&(_, found, expected)| found.get() != Some(expected))
}

impl Judge<'_> {
    pub(super) fn compare_wave(&mut self, heir: Heir) {
        self.require_nothing_in_flight();
        self.compare_scalars(heir);
        self.compare_registers(heir);
        self.compare_requests();
        self.compare_vgprs();
        self.compare_lds();
        self.compare_barriers();
    }

    fn lost(&mut self, class: &'static str, owner: usize, [from, to]: [Place; 2], what: String) {
        let message = format!("wave {} goes on with wrong state: {what}", self.wave);
        let fault = Fault::new(Check::Resume, class, self.wave, self.site, message);
        self.lose(fault.about(Subject::Lost { owner, from, to }));
    }

    fn lost_word(
        &mut self,
        class: &'static str,
        owner: usize,
        place: Place,
        found: Word,
        expected: u32,
    ) {
        let what = format!("{place} {}", self.contrast(found, expected));
        self.lost(class, owner, [place; 2], what);
    }

    fn require_nothing_in_flight(&mut self) {
        let (wave, site) = (self.wave, self.site);
        if let Some(load) = self.hardware.waves[wave].counters.pending_result() {
            let message =
                format!("wave {wave} leaves the handler while a load may still be in flight");
            let fault = Fault::new(Check::LoadInFlight, "return", wave, site, message);
            self.faults.report(fault.noting(
                wave,
                load,
                "the load, with no sufficient wait after it",
            ));
        }
        for sibling in set_bits(self.hardware.barriers.siblings(wave) & !(1 << wave)) {
            if let Some(store) = self.hardware.waves[sibling].counters.pending_lds_store() {
                let message = format!(
                    "wave {wave} can read LDS before wave {sibling} has finished writing it"
                );
                let fault = Fault::new(Check::StoreInFlight, "LDS", wave, site, message);
                self.faults.report(fault.noting(
                    sibling,
                    store,
                    "the store, with no sufficient wait after it",
                ));
            }
        }
    }

    pub(super) fn compare_pc(&mut self, target: Source) {
        let wave = self.wave;
        let (found, expected) = (
            self.hardware.waves[wave].scalars.read(target),
            self.account().state.pc,
        );
        if found.get() != Some(expected) {
            let is_low = found.low().get() != Some(expected as u32);
            let (from, to) = if is_low {
                (Slot::ttmp(0), target.low)
            } else {
                (Slot::ttmp(1), target.high)
            };
            let found = found
                .get()
                .map_or("undefined".to_owned(), |pc| format!("{pc:#x}"));
            let places = [from, to].map(|slot| Place::scalar(wave, slot));
            self.lost(
                "PC",
                wave,
                places,
                format!("the PC is {found}, not {expected:#x}"),
            );
        }
    }

    fn compare_scalars(&mut self, heir: Heir) {
        let (wave, chip) = (self.wave, self.setting.chip);
        let sgprs = &self.account().state.scalars[..Slot::SGPRS.into()];
        let first = if self.hardware.waves[wave].scalars.start_with(sgprs) {
            Slot::SGPRS
        } else {
            0
        };
        for slot in (first..Slot::COUNT as u8).map(Slot) {
            let found = self.hardware.waves[wave].scalars.get(slot);
            let expected = self.account().state.scalars[slot.index()];
            let is_handed_over = heir == Heir::SecondLevel && slot == Slot::SCC;
            if !found.matches(expected, owed_scalar_bits(chip, self.case.wave_size, slot))
                && !is_handed_over
            {
                self.lost_word(
                    slot.class(),
                    wave,
                    Place::scalar(wave, slot),
                    found,
                    expected,
                );
            }
        }
    }

    fn compare_registers(&mut self, heir: Heir) {
        let (wave, chip) = (self.wave, self.setting.chip);
        for register in Hwreg::STORED {
            let is_handed_over = heir == Heir::SecondLevel
                && (register == Hwreg::XnackState
                    || register == Hwreg::SchedMode && chip.has_software_interlocks);
            let found = self.hardware.waves[wave].register(register);
            let expected = self.account().state.registers[register];
            if !found.matches(expected, owed_register_bits(chip, register, found))
                && !is_handed_over
            {
                self.lost_word(
                    register.name(),
                    wave,
                    Place::hardware(wave, register),
                    found,
                    expected,
                );
            }
        }
    }

    fn compare_requests(&mut self) {
        let wave = self.wave;
        let found = self.hardware.waves[wave].register(Hwreg::Flags);
        let account = self.account_mut();
        if std::mem::take(&mut account.has_dropped_host_trap) {
            account.state.registers[Hwreg::Flags] |= found.value & flags::HOST_TRAP;
        }
        let (owed, erased_at) = (
            account.state.requests(),
            account.evidence.request_erased.take(),
        );
        for (flag, name, check) in [
            (flags::SAVE, "save request", Check::SaveLost),
            (flags::HOST_TRAP, "host trap", Check::HostTrapLost),
        ] {
            let fault = match owed & flag {
                _ if found.matches(owed, flag) => continue,
                0 => {
                    let message = format!("wave {wave} goes on with a {name} that nobody raised");
                    let place = Place::hardware(wave, Hwreg::Flags);
                    Fault::new(Check::RequestInvented, name, wave, self.site, message).about(
                        Subject::Lost {
                            owner: wave,
                            from: place,
                            to: place,
                        },
                    )
                }
                _ => {
                    let message =
                        format!("wave {wave} erases a pending {name}, which is then never served");
                    Fault::new(check, name, wave, erased_at.unwrap_or(self.site), message)
                }
            };
            self.faults.report(fault);
        }
    }

    fn compare_vgprs(&mut self) {
        let index = self.wave;
        let account = &self.ledger.waves[index];
        let (owed, allocation) = (account.state.vgprs, account.evidence.allocation);
        let series = self.values.series(index, account.state.run);
        let (vgprs, lanes) = (&self.hardware.waves[index].vgprs, self.case.wave_size);
        let held = vgprs.count();
        if held == owed && values::rows_hold(vgprs.rows(), series) {
            return;
        }
        let difference = (0..held.min(owed) * lanes)
            .map(|at| (at, vgprs.lane(at / lanes, at % lanes)))
            .find(|&(at, found)| found.get() != Some(series.word(at)));
        if let Some((at, found)) = difference {
            let place = Place::Vgpr {
                wave: index,
                register: at / lanes,
                lane: at % lanes,
            };
            self.lost_word("VGPR", index, place, found, series.word(at));
        }
        if held != owed {
            let message = format!("wave {index} goes on with {held} VGPRs, not {owed}");
            self.lose(Fault::new(
                Check::Resume,
                "allocation",
                index,
                allocation.unwrap_or(self.site),
                message,
            ));
        }
        self.ledger.waves[index]
            .state
            .install_vgprs(&mut self.hardware.waves[index], self.values);
    }

    /// The waves of this wave's group that have written LDS, with the dwords and their values.
    pub(super) fn lds_shares(&self) -> Vec<(usize, std::ops::Range<usize>, Series)> {
        let first = self.wave - self.wave % self.case.waves as usize;
        (first..first + self.case.waves as usize)
            .map(|owner| {
                (
                    owner,
                    lds_share(self.case, owner),
                    self.ledger.waves[owner].state.run,
                )
            })
            .filter(|(_, share, run)| *run != 0 && !share.is_empty())
            .map(|(owner, share, run)| {
                (
                    owner,
                    share.clone(),
                    self.values.series(owner, run).lds(share.start),
                )
            })
            .collect()
    }

    fn compare_lds(&mut self) {
        let group = self.hardware.barriers.group_of(self.wave);
        if !std::mem::take(&mut self.hardware.lds[group].is_dirty) {
            return;
        }
        for (owner, share, series) in self.lds_shares() {
            let store = &mut self.hardware.lds[group].region.store;
            if let Some((at, found, expected)) =
                first_difference(store, share.start, share.len(), series)
            {
                values::fill(store.slice_mut(share.start, share.len()), series);
                let place = Place::Lds {
                    group,
                    offset_bytes: 4 * (share.start + at) as u32,
                };
                self.lost_word("LDS", owner, place, found, expected);
            }
        }
    }

    /// Makes the wave's registers the shader's again, with the changes that were allowed.
    pub(super) fn hand_back(&mut self) {
        let (index, chip) = (self.wave, self.setting.chip);
        let (wave, state) = (
            &mut self.hardware.waves[index],
            &mut self.ledger.waves[index].state,
        );
        let found = wave.register(Hwreg::State);
        state.registers[Hwreg::State] &= owed_register_bits(chip, Hwreg::State, found);
        state.install_registers(wave, chip);
        wave.counters.wait(&crate::program::op::Wait::IDLE);
        self.hardware.barriers.join(index, state.joined_barrier());
    }
}
