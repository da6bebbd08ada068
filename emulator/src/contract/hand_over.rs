//! Checks the jump to the second level, and stands in for that unless there is a real one.

use super::checker::Checker;
use super::owed::{self, Holder};
use super::resume::Receiver;
use super::shown;
use crate::case::purpose;
use crate::family::TRAP_PC;
use crate::fault::{Abort, ContractFault, Departure, Duty, HandOverInput};
use crate::program::op::Source;
use crate::value::{Number, Value};
use crate::vocabulary::{Happening, Hwreg, Slot};

/// The bits that the second level takes from one ttmp.
struct Expectation {
    slot: Slot,
    input: HandOverInput,
    value: Value,
    mask: u32,
}

impl Expectation {
    fn word(slot: Slot, input: HandOverInput, value: Value) -> Expectation {
        Expectation {
            slot,
            input,
            value,
            mask: u32::MAX,
        }
    }
}

impl Checker<'_> {
    /// A jump out of the image: the hand-over, or the way back to a shader whose traps are off.
    pub fn jumped_out(&mut self, operand: Source, target: Value) -> Result<Happening, Abort> {
        if !self.hardware.waves[self.wave].launch.has_traps && !self.account().entry.is_trap {
            return self.resume(operand, target).map(|()| Happening::Resumed);
        }
        if !self
            .environment
            .second_level
            .is_some_and(|second| target.equals(second.code).is_set())
        {
            return Err(self.fatal(shown::jump_to_nowhere(target)));
        }
        if !self.account().entry.is_trap {
            return Err(self.fatal(ContractFault::Breach(Duty::NoCallFromRestore)));
        }
        self.require_report_allowed(Departure::HandOver)?;
        self.forgive_temporary();
        self.accept_cleared_id();
        self.compare_inputs();
        self.compare_wave(Receiver::SecondLevel);
        match self.environment.program.second_level_entry() {
            Some(entry) => self.enter_second_level(entry),
            None => self.stand_in(),
        }
        Ok(Happening::HandedOver)
    }

    /// Does what a debugger's second level would, and returns to the shader.
    fn stand_in(&mut self) {
        let halts = self.account().entry.has_exception || self.is_stepping();
        let state = &mut self.ledger.waves[self.wave].state;
        if halts {
            state.registers.set_all(self.family.roles.halt, true);
        }
        if state.is_at_trap() {
            state.skip_trap();
        }
        self.consume_samples();
        self.hand_back();
    }

    /// The word above the PC as a trap leaves it, without a rewind count.
    pub fn word_above(&self, pc: Value) -> Value {
        let traps = &self.family.traps;
        let account = self.account();
        let is_marked = traps.host_mark != 0 && account.entry.has_host_trap;
        let id = if is_marked {
            self.host_trap_id()
        } else {
            account.state.trap_id
        };
        pc.high()
            | id << u64::from(traps.id_mask.trailing_zeros())
            | u64::from(traps.host_mark * u32::from(is_marked))
    }

    pub fn host_trap_id(&self) -> Value {
        let drawn = self
            .inputs
            .values
            .noise(self.wave, self.account().state.run, purpose::CAUSE);
        self.inputs
            .trap_id(self.account().entry.preemption, self.wave, drawn as u32)
    }

    /// A trap that does not lead to a save may spoil the ttmp that is the second level's temporary.
    pub(super) fn forgive_temporary(&mut self) {
        if let Some(slot) = self.family.traps.hand_over.temporary {
            let value = self.account().state.scalars.get(slot);
            self.hardware.waves[self.wave].scalars.set(slot, value);
        }
    }

    /// Beside a host trap, the first level may clear what hardware has left above the PC.
    fn accept_cleared_id(&mut self) {
        let traps = &self.family.traps;
        let above = self.hardware.waves[self.wave].scalars.get(TRAP_PC.plus(1));
        let is_cleared = || !(above & u64::from(traps.id_mask | traps.host_mark)).is_set();
        let account = self.account();
        if traps.host_mark == 0 {
            // The id proves nothing then. Without it, a real `s_trap` runs again.
            if account.state.requests.host_trap && account.state.is_at_trap() && is_cleared() {
                let state = &mut *self.account_mut().state;
                state.move_to(state.pc);
            }
        } else if account.entry.has_host_trap && self.may_drop_host_trap() && is_cleared() {
            // The host trap is dropped, and the call is for another cause.
            let has_flag = self.family.roles.host_trap.exists();
            let account = self.account_mut();
            account.entry.has_host_trap = false;
            account.state.requests.host_trap &= has_flag;
        }
    }

    /// The state that the first level takes out of registers and passes in `slot`.
    fn carried_in(&self, slot: Slot, input: HandOverInput) -> Expectation {
        let mut expectation = Expectation {
            slot,
            input,
            value: Value::ZERO,
            mask: 0,
        };
        let carried = self.family.traps.hand_over.carried.iter();
        for carried in carried.filter(|carried| carried.to == slot) {
            let field = self.account().state.registers.field(carried.from);
            expectation.value = expectation.value | field << u64::from(carried.shift);
            expectation.mask |= carried.from.mask >> carried.from.shift() << carried.shift;
        }
        expectation
    }

    fn compare_inputs(&mut self) {
        let traps = &self.family.traps;
        let hand_over = &traps.hand_over;
        let pc = self.account().state.pc;
        // With a real second level, what counts is that the shader gets carried state back.
        let is_real = self.environment.program.second_level_entry().is_some();

        self.expect_input(Expectation::word(TRAP_PC, HandOverInput::Pc, pc.low()));
        let above = self.carried_in(TRAP_PC.plus(1), HandOverInput::PcAndTrapId);
        self.expect_input(Expectation {
            value: above.value | self.word_above(pc),
            mask: !(traps.rewind.mask() | if is_real { above.mask } else { 0 }),
            ..above
        });
        if let Some((slot, shift)) = hand_over.debug_flag {
            self.expect_input(Expectation {
                slot,
                input: HandOverInput::DebugFlag,
                value: (self.environment.tma_flags & 1) << u64::from(shift),
                mask: 1 << shift,
            });
            if !is_real {
                self.expect_input(self.carried_in(slot, HandOverInput::XnackState));
            }
        }
        if let Some(slot) = hand_over.state {
            self.compare_state_copy(slot);
        }
        if let Some((slot, shift)) = hand_over.scc {
            self.expect_input(Expectation {
                slot,
                input: HandOverInput::Register("SCC"),
                value: self.account().state.scalars.get(Slot::SCC) << u64::from(shift),
                mask: 1 << shift,
            });
        }
        let tma = (self.environment.second_level).map_or(Value::ZERO, |second| second.data);
        for (slot, half) in [
            (hand_over.tma, tma.low()),
            (hand_over.tma.plus(1), tma.high()),
        ] {
            self.expect_input(Expectation::word(slot, HandOverInput::Tma, half));
        }
    }

    fn compare_state_copy(&mut self, slot: Slot) {
        let family = self.family;
        let state = &self.account().state;
        let scc = family.roles.scc;
        let found = self.hardware.waves[self.wave].scalars.get(slot);
        let expected = state.registers[Hwreg::State].merge(
            state.scalars.get(Slot::SCC) << u64::from(scc.shift()),
            scc.mask.into(),
        );
        let wrong = owed::wrong_bits(family, Hwreg::State, Holder::Copy, found, expected)
            | (found ^ expected) & u64::from(scc.mask);
        if !wrong.passes() {
            let input = HandOverInput::Register(family.registers[Hwreg::State].name);
            let mended = shown::mended(found, expected, wrong);
            self.expect_input(Expectation::word(slot, input, mended));
        }
    }

    fn expect_input(&mut self, expectation: Expectation) {
        let Expectation {
            slot,
            input,
            value: expected,
            ..
        } = expectation;
        let wave = self.wave;
        let mask = u64::from(expectation.mask);
        let found = self.hardware.waves[wave].scalars.get(slot);
        if !found.matches(expected, mask) {
            let mismatch = self.mismatch(found, found.merge(expected, mask));
            let fault = self
                .fault(ContractFault::WrongHandOver {
                    input,
                    slot,
                    mismatch,
                })
                .with(shown::damage(1 << (slot.0 % 64), (found ^ expected) & mask));
            match found.undefined() & mask {
                0 => self.observation.report(fault),
                _ => self.observation.report_unless_astray(fault),
            }
            self.hardware.waves[wave]
                .scalars
                .set(slot, found.merge(expected, mask));
        }
    }
}
