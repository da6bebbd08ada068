//! The stand-in shader: the state that it gives a wave, which is what a handler owes back.

mod code;
pub(crate) mod values;

pub(crate) use code::{Code, Encoding};
pub(crate) use values::Values;

use crate::case::{Case, Cause, Fields};
use crate::chip::Chip;
use crate::hardware::Wave;
use crate::registers::{Hwreg, Slot, Stored, XNACK_REPLAY_BITS, flags, mode, state, trap_control};
use crate::word::Word;

/// What [`Values::noise`] is drawn for, beyond the hardware registers.
pub(crate) mod purpose {
    pub const SCALARS: u32 = 0x100;
    pub const CAUSE: u32 = 0x200;
    pub const BANKS: u32 = 0x201;
    pub const REPLY: u32 = 0x202;
    pub const SECOND_LEVEL: u32 = 0x300;
    pub const NAMED_BARRIERS: u32 = 0x400;
}

/// Everything of one wave's that its shader can see, apart from LDS and the barriers.
#[derive(Clone, Debug, Hash)]
pub(crate) struct ShaderState {
    /// How often the shader has run. The VGPRs and the wave's share of LDS follow from it.
    pub run: u32,
    pub vgprs: u32,
    pub scalars: [u32; Slot::COUNT],
    /// The flags include the requests that are pending.
    pub registers: Stored<u32>,
    pub pc: u64,
    pub code: Code,
}

impl ShaderState {
    pub fn unborn() -> ShaderState {
        let registers = Stored::default();
        ShaderState {
            run: 0,
            vgprs: 0,
            scalars: [0; Slot::COUNT],
            registers,
            pc: 0,
            code: Code::NOP,
        }
    }

    /// Gives everything a new value, such that nothing calls for the second level.
    pub fn run(
        &mut self,
        case: &Case,
        chip: &Chip,
        values: &Values,
        wave: usize,
        preemption: usize,
    ) {
        self.run += 1;
        let script = case.preemptions.get(preemption);
        let fields = script.map_or(Fields::Mixed, |script| script.fields);
        let run = self.run;
        let noise = |purpose| values.noise(wave, run, purpose) as u32;
        let bits = |purpose| match fields {
            Fields::Mixed => noise(purpose),
            Fields::Ones => u32::MAX,
            Fields::Zeros => 0,
        };
        if script.is_some() {
            self.vgprs = case.vgprs_of(preemption, wave);
        }
        values::fill(&mut self.scalars, values.series(wave, run).scalars());
        if fields != Fields::Mixed {
            for slot in [
                Slot::VCC,
                Slot::VCC.plus(1),
                Slot::ttmp(11),
                Slot::M0,
                Slot::EXEC,
                Slot::EXEC_HI,
            ] {
                self.scalars[slot.index()] = bits(0);
            }
        }
        self.scalars[Slot::SCC.index()] = bits(purpose::SCALARS) & 1;

        let requests = self.requests();
        for register in Hwreg::STORED {
            self.registers[register] = bits(register as u32) & chip.writable(register);
        }
        let scratch = case.scratch_of(wave);
        let registers = &mut self.registers;
        registers[Hwreg::ScratchLow] = scratch as u32;
        registers[Hwreg::ScratchHigh] = (scratch >> 32) as u32;
        registers[Hwreg::XnackState] &= XNACK_REPLAY_BITS;
        // Of DEP_MODE, only 0 and 2 have a known meaning.
        registers[Hwreg::SchedMode] &= !1;
        let joined = noise(purpose::NAMED_BARRIERS) % (case.named_barriers + 1);
        registers[Hwreg::State] &=
            !(state::SCC | state::HALT | state::SCRATCH_EN | state::NAMED_ID);
        registers[Hwreg::State] &= !chip.barrier_complete_mask();
        registers[Hwreg::State] |=
            (state::SCRATCH_EN * u32::from(scratch != 0)) | joined << state::NAMED_ID_SHIFT;

        // Each exception is either flagged or enabled.
        let traps = flags::UNMASKABLE | flags::REQUESTS | flags::PERF_SNAPSHOT | flags::XNACK_ERROR;
        registers[Hwreg::Flags] = registers[Hwreg::Flags] & !traps | requests;
        let enabled = registers[Hwreg::TrapControl] & noise(purpose::SCALARS + 1);
        registers[Hwreg::TrapControl] = enabled & !trap_control::SINGLE_STEP;
        registers[Hwreg::UserFlags] &= !(enabled & trap_control::ARITHMETIC);
        if enabled & trap_control::ADDRESS_WATCH != 0 {
            registers[Hwreg::Flags] &= !flags::ADDRESS_WATCH;
        }

        self.pc = case.pc(preemption);
        let other_banks = self.banks() ^ (1 + noise(purpose::BANKS) % 255) as u8;
        self.code = script.map_or(Code::NOP, |script| Code {
            encoding: script.instruction.unwrap_or(Encoding::Nop),
            variant: 0,
            next_banks: script.sets_banks.then_some(other_banks),
            trap_id: 0,
        });
    }

    /// Sets what hardware sets for `cause`. `noise` picks among equals.
    pub fn suffer(&mut self, cause: Cause, chip: &Chip, noise: u64) {
        let pick = |count: u64| (noise % count) as u32;
        let (mut raised, mut enabled) = (0, 0);
        match cause {
            Cause::STrap => self.code.trap_id = 1 + pick(15) as u8,
            Cause::HostTrap => raised = flags::HOST_TRAP,
            Cause::MemoryViolation => raised = flags::MEMORY_VIOLATION,
            Cause::IllegalInstruction => raised = flags::ILLEGAL,
            Cause::WaveStart => raised = flags::WAVE_START,
            Cause::WaveEnd => {
                (raised, self.code) = (
                    flags::WAVE_END,
                    Code {
                        encoding: Encoding::End,
                        ..Code::NOP
                    },
                )
            }
            Cause::SingleStep => {
                (raised, enabled) = (flags::SINGLE_STEP, trap_control::SINGLE_STEP * pick(2))
            }
            Cause::MissedStep => enabled = trap_control::SINGLE_STEP,
            Cause::Arithmetic => {
                enabled = 1 << pick(7);
                self.registers[Hwreg::UserFlags] |= enabled;
            }
            Cause::AddressWatch => (raised, enabled) = (1 << pick(4), trap_control::ADDRESS_WATCH),
            Cause::PerfSnapshot => raised = flags::PERF_SNAPSHOT,
            // Whatever halted the wave is still flagged.
            Cause::Halted | Cause::HaltedHostTrap | Cause::HaltedFault => {
                self.registers[Hwreg::State] |= state::HALT;
                raised = noise as u32 & chip.writable(Hwreg::Flags) & !flags::REQUESTS;
                raised |= flags::HOST_TRAP * u32::from(cause == Cause::HaltedHostTrap);
                raised |= flags::MEMORY_VIOLATION * u32::from(cause == Cause::HaltedFault);
                enabled = (noise >> 32) as u32 & chip.writable(Hwreg::TrapControl);
                self.code = Code::NOP;
            }
            Cause::Released => self.vgprs = 0,
            Cause::End => {}
        }
        self.registers[Hwreg::Flags] |= raised;
        self.registers[Hwreg::TrapControl] |= enabled;
    }

    pub fn requests(&self) -> u32 {
        self.registers[Hwreg::Flags] & flags::REQUESTS
    }

    pub fn is_halted(&self) -> bool {
        self.registers[Hwreg::State] & state::HALT != 0
    }

    /// Whether an exception calls for the second level.
    pub fn has_exception(&self) -> bool {
        let (raised, enabled) = (
            self.registers[Hwreg::Flags],
            self.registers[Hwreg::TrapControl],
        );
        let happened = self.registers[Hwreg::UserFlags] & trap_control::ARITHMETIC
            | (trap_control::ADDRESS_WATCH * u32::from(raised & flags::ADDRESS_WATCH != 0))
            | trap_control::SINGLE_STEP;
        !self.is_halted() && (raised & flags::UNMASKABLE) | (happened & enabled) != 0
    }

    pub fn banks(&self) -> u8 {
        mode::to_bank_operand(self.registers[Hwreg::Mode])
    }

    pub fn skip_trap(&mut self) {
        self.pc += 4;
        self.code.trap_id = 0;
    }

    pub fn step_back(&mut self) {
        self.pc -= 8;
        self.code = Code::NOP;
    }

    pub fn install_registers(&self, wave: &mut Wave, chip: &Chip) {
        wave.scalars.fill(Slot(0), &self.scalars);
        for register in Hwreg::STORED {
            wave.set_register(chip, register, Word::defined(self.registers[register]));
        }
    }

    pub fn install_vgprs(&self, wave: &mut Wave, values: &Values) {
        wave.vgprs.resize(self.vgprs);
        values::fill_rows(wave.vgprs.rows_mut(), values.series(wave.index, self.run));
    }

    pub fn joined_barrier(&self) -> u8 {
        ((self.registers[Hwreg::State] & state::NAMED_ID) >> state::NAMED_ID_SHIFT) as u8
    }
}

/// The dwords of its group's LDS that a wave's shader writes.
pub(crate) fn lds_share(case: &Case, wave: usize) -> std::ops::Range<usize> {
    let (waves, dwords) = (case.waves as usize, case.lds_bytes as usize / 4);
    let position = wave % waves;
    position * dwords / waves..(position + 1) * dwords / waves
}
