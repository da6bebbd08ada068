//! What a real second level owes, from the jump into it to its return.
//!
//! The ttmps are its own, but for those that a launch fills. What it leaves in them becomes part
//! of the wave's state, which the first level must then take through a save.

use super::checker::Checker;
use super::ledger::Call;
use super::owed;
use super::resume::Receiver;
use super::shown;
use crate::family::Parking;
use crate::fault::{ContractFault, Duty, Role};
use crate::program::op::Source;
use crate::value::{Number, Value};
use crate::vocabulary::{Happening, Hwreg, Site, Slot};

impl Checker<'_> {
    /// The hand-over has been checked, and the wave goes on at `entry`.
    pub(super) fn enter_second_level(&mut self, entry: Site) {
        self.repair_for_second_level();
        let wave = &self.hardware.waves[self.wave];
        let account = self.account();
        let has_carried_state = self.family.traps.hand_over.carried.iter().all(|carried| {
            let passed = wave
                .scalars
                .get(carried.to)
                .field(carried.shift, carried.from.mask.count_ones());
            passed
                .equals(account.state.registers.field(carried.from))
                .is_set()
        });
        let call = Call {
            shared: self
                .shared_ttmp()
                .map_or(Value::ZERO, |(slot, _)| wave.scalars.get(slot)),
            has_carried_state,
            was_halted: account.state.is_halted(self.family),
            has_host_trap: account.state.requests.host_trap,
            parked: account
                .call
                .parked
                .filter(|&(run, _)| run == account.state.run),
            ..Call::default()
        };
        self.account_mut().call = call;
        self.consume_host_trap();
        let account = self.account_mut();
        account.call.has_host_trap &= !account.state.requests.host_trap;
        self.hardware.waves[self.wave].pc = entry;
    }

    /// Keeps a fault of the first level from showing again as one of the second.
    fn repair_for_second_level(&mut self) {
        let family = self.family;
        let holder = self.holder();
        let hand_over = &self.family.traps.hand_over;
        let wave = &mut *self.hardware.waves[self.wave];
        let state = &self.ledger.waves[self.wave].state;
        for slot in Slot::all().filter(|&slot| slot != Slot::SCC || !hand_over.passes_scc()) {
            let mask = owed::scalar_bits(family, state.allocation.lanes, slot);
            wave.scalars.set(
                slot,
                wave.scalars
                    .get(slot)
                    .merge(state.scalars.get(slot), mask.into()),
            );
        }
        wave.vcc_is_zero = wave.vcc(family).is_zero();
        for role in family.registers.stored().map(|register| register.role) {
            if hand_over
                .carried
                .iter()
                .all(|carried| carried.from.register != role)
            {
                let found = wave.registers[role];
                let expected = state.registers[role];
                let wrong = owed::wrong_bits(family, role, holder, found, expected);
                wave.registers[role] = shown::mended(found, expected, wrong);
            }
        }
        wave.registers
            .set_bits(family.requests(), state.requests.flags(family).into());
    }

    /// The ttmp that the levels share, and the first level's bits of it.
    fn shared_ttmp(&self) -> Option<(Slot, u32)> {
        let (slot, _) = self.family.traps.hand_over.debug_flag?;
        Some((slot, !owed::scalar_bits(self.family, 0, slot)))
    }

    /// The second level's `s_rfe`. It may leave the trap id above the address.
    pub fn left_second_level(&mut self, (target, pc): (Source, Value)) -> Happening {
        let family = self.family;
        let index = self.wave;
        let roles = &family.roles;
        let pc = pc & family.address_mask();
        let has_halted = self.hardware.waves[index]
            .registers
            .bits(roles.halt)
            .is_set();
        self.require_interrupt_sent();
        self.compare_report(has_halted);
        self.compare_carried_state();
        self.compare_shared_ttmp();
        self.accept_changes(has_halted);
        let parking = family
            .traps
            .runtime
            .parking
            .filter(|_| has_halted && self.is_in_second_level(pc) && !self.stays_at(pc));
        match parking {
            Some(parking) => self.park(parking, pc),
            None => self.expect_return(pc, has_halted, false),
        }
        self.compare_pc(target, pc);
        self.compare_wave(Receiver::Shader);
        self.close_records();
        // An exception that is left pending would be taken again at every save request.
        if self.account().entry.has_exception || self.is_stepping() {
            self.account_mut().state.registers.set_all(roles.halt, true);
        }
        self.hand_back();
        match has_halted {
            true => Happening::Stopped {
                is_parked: parking.is_some(),
            },
            false => Happening::Resumed,
        }
    }

    /// ROCr waits here, so that the wave cannot stop or end before the host hears of it.
    fn require_interrupt_sent(&mut self) {
        if let Some(message) = self.hardware.waves[self.wave].counters.pending_interrupt() {
            let fault = self.fault(ContractFault::Breach(Duty::AwaitInterrupt));
            self.observation
                .report(fault.noting(self.wave, message, Role::InFlight));
        }
    }

    /// A halted wave goes back to its own PC, which may lie anywhere, even in the second level.
    fn stays_at(&self, pc: Value) -> bool {
        let account = self.account();
        account.call.was_halted
            && account.call.parked.is_none()
            && pc.equals(account.state.pc).is_set()
    }

    fn is_in_second_level(&self, address: Value) -> bool {
        let bytes = 4 * self.environment.program.image_of(self.site).len() as u64;
        (self.environment.second_level)
            .is_some_and(|second| (address - second.code).less(Value::of(bytes)).is_set())
    }

    /// Where the first level has passed it on wrongly, a trace finds the instruction to blame.
    fn compare_carried_state(&mut self) {
        let family = self.family;
        let index = self.wave;
        let account = self.account();
        let has_carried_state = account.call.has_carried_state;
        let expected = account.state.registers;
        for carried in family
            .traps
            .hand_over
            .carried
            .iter()
            .filter(|_| has_carried_state)
        {
            let bits = carried.from;
            let registers = &mut self.hardware.waves[index].registers;
            let found = registers.bits(bits);
            let expected = expected.bits(bits);
            if !found.matches(expected, bits.mask.into()) {
                registers.set_bits(bits, expected);
                self.report(ContractFault::CarriedStateLost {
                    register: family.registers[bits.register].name,
                    carrier: carried.to,
                    mismatch: self.mismatch(found, expected),
                });
            }
        }
    }

    fn compare_shared_ttmp(&mut self) {
        let Some((slot, first_levels)) = self.shared_ttmp() else {
            return;
        };
        let found = self.hardware.waves[self.wave].scalars.get(slot);
        let added = found & !self.account().call.shared & u64::from(first_levels);
        if !added.passes() {
            self.report(ContractFault::SharedTtmp {
                slot,
                added: added.word(),
                first_levels,
            });
        }
    }

    /// Takes what a second level is free to change into the ledger.
    fn accept_changes(&mut self, has_halted: bool) {
        let family = self.family;
        let roles = &self.family.roles;
        let runtime = &self.family.traps.runtime;
        let wave = &mut self.hardware.waves[self.wave];
        let account = &mut self.ledger.waves[self.wave];
        let state = &mut account.state;
        for slot in Slot::all().filter(|slot| slot.is_ttmp()) {
            let of_launch = runtime.launch_ttmps.iter().find(|row| row.0 == slot);
            let own =
                u64::from(owed::scalar_bits(family, 0, slot) & !of_launch.map_or(0, |row| row.1));
            let found = wave.scalars.get(slot);
            let new = state
                .scalars
                .get(slot)
                .merge(found, own & !found.undefined());
            state.scalars.set(slot, new);
            wave.scalars.set(slot, found.merge(new, own));
        }
        if has_halted {
            state.registers.set_all(roles.halt, true);
            if wave.registers.bits(runtime.skips_exports).is_set() {
                state.registers.set_all(runtime.skips_exports, true);
            }
        }
        // The copy of the state register that it is handed has no priority.
        state.registers[Hwreg::State] = owed::unless_cleared(
            state.registers[Hwreg::State],
            wave.registers[Hwreg::State],
            roles.system_priority,
        );
        // A sample has been served, whether or not its flag is cleared.
        state.registers.set_all(roles.perf_snapshot, false);
        wave.registers.set_all(roles.perf_snapshot, false);
        if account.call.has_host_trap {
            wave.registers
                .set_all(roles.host_trap, state.requests.host_trap);
        }
    }

    /// Moves the shader to where it should go on. Where there is a choice, `pc` tells which was made.
    fn expect_return(&mut self, pc: Value, has_halted: bool, is_parked: bool) {
        let account = self.account();
        let has_other_cause = account.call.has_host_trap || account.entry.has_exception;
        let needs_care = has_halted
            && !is_parked
            && !account.call.was_halted
            && !self.family.traps.can_save_halted_at_end;
        let state = &mut *self.account_mut().state;
        if state.is_at_trap() {
            match (has_halted || has_other_cause) && pc.equals(state.pc).is_set() {
                true => state.move_to(state.pc),
                false => state.skip_trap(),
            }
        } else if needs_care && pc.equals(state.pc - 8).is_set() {
            state.move_to(pc);
        } else if needs_care && state.code.encoding.ends_shader() {
            self.report(ContractFault::Breach(Duty::NoHaltAtEnd));
        }
    }

    /// The wave stays at `address`, and the debugger has to find its PC in the ttmps.
    fn park(
        &mut self,
        Parking {
            low,
            high,
            high_shift,
        }: Parking,
        address: Value,
    ) {
        let family = self.family;
        let index = self.wave;
        let scalars = &self.hardware.waves[index].scalars;
        let high_bits = family.address_bits - 32;
        let found = scalars
            .get(low)
            .join(scalars.get(high).field(high_shift, high_bits));
        let earlier = self.account().call.parked;
        if earlier.is_none() {
            self.expect_return(found, true, true);
        }
        let state = &self.account().state;
        let (run, expected) = earlier.unwrap_or((state.run, state.pc));
        if !found.matches(expected, u64::MAX) {
            let is_again = earlier.is_some();
            self.report(shown::wrong_parked_pc(
                [low, high],
                found,
                expected,
                is_again,
            ));
        }
        let account = self.account_mut();
        account.call.parked = Some((run, expected));
        account.state.move_to(address);
    }
}
