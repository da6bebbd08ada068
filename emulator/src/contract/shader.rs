//! The stand-in shader: the state that it gives a wave, which is what a handler owes back.

use super::inputs::Inputs;
use crate::case::{Fields, purpose};
use crate::family::{Allocation, Code, Encoding, Family, TMA_OFFSET_BYTES};
use crate::hardware::{RegisterFile, Scalars, Wave};
use crate::value::{Cells, Number, Value};
use crate::vocabulary::{AddressKind, Author, Hwreg, Input, InputKind, Slot};

/// The requests that are pending.
#[derive(Clone, Copy, Debug, Default, Hash)]
pub(crate) struct Requests {
    pub save: bool,
    pub host_trap: bool,
}

impl Requests {
    pub fn any(self) -> bool {
        self.save | self.host_trap
    }

    /// As they show in the flags register.
    pub fn flags(self, family: &Family) -> u32 {
        (family.roles.save_request.mask * u32::from(self.save))
            | (family.roles.host_trap.mask * u32::from(self.host_trap))
    }
}

/// Everything of one wave's that its shader can see, apart from LDS and the barriers.
#[derive(Clone, Debug)]
pub(crate) struct ShaderState {
    /// How often the shader or the debugger has given it new values.
    pub run: u32,
    pub allocation: Allocation,
    pub scalars: Scalars,
    /// The flags are without the requests.
    pub registers: RegisterFile,
    pub vectors: Cells,
    pub requests: Requests,
    pub pc: Value,
    pub code: Code,
    /// The id of the `s_trap` at the PC, or zero.
    pub trap_id: Value,
}

/// The vector registers follow from `run`.
impl std::hash::Hash for ShaderState {
    fn hash<H: std::hash::Hasher>(&self, hasher: &mut H) {
        (
            self.run,
            self.allocation,
            &self.scalars,
            self.registers,
            self.requests,
            self.pc,
            self.code,
            self.trap_id,
        )
            .hash(hasher);
    }
}

impl Default for ShaderState {
    fn default() -> ShaderState {
        ShaderState {
            run: 0,
            allocation: Allocation::default(),
            scalars: Scalars::default(),
            registers: RegisterFile::default(),
            vectors: Cells::default(),
            requests: Requests::default(),
            pc: Value::ZERO,
            code: Code::NOP,
            trap_id: Value::ZERO,
        }
    }
}

impl ShaderState {
    /// Makes it that of a shader which has yet to run, and keeps its memory.
    pub fn reset(&mut self) {
        self.run = 0;
        self.allocation = Allocation::default();
        self.scalars.clear();
        self.registers = RegisterFile::default();
        self.vectors.reset(0);
        self.requests = Requests::default();
        self.move_to(Value::ZERO);
    }

    /// Gives everything a new value, such that nothing calls for the second level.
    pub fn run(&mut self, inputs: &Inputs, wave: usize, preemption: usize) {
        let Inputs {
            case,
            family,
            model,
            ..
        } = *inputs;
        let script = case.preemptions.get(preemption);
        if script.is_some() {
            self.allocation = case.allocation_of(family, model, preemption, wave);
        }
        let banks = self.draw(inputs, Author::Shader, wave, preemption);
        self.pc = inputs.address(AddressKind::Pc, preemption);
        let other_banks =
            banks ^ (1 + inputs.values.noise(wave, self.run, purpose::BANKS) as u32 % 255) as u8;
        self.trap_id = Value::ZERO;
        self.code = script.map_or(Code::NOP, |script| Code {
            encoding: script.instruction.unwrap_or(Encoding::Nop),
            variant: script.variant,
            next_banks: script.sets_banks.then_some(other_banks),
            trap_id: 0,
        });
    }

    /// Draws all registers. Returns the banks as the seed alone would have them.
    pub(super) fn draw(
        &mut self,
        inputs: &Inputs,
        author: Author,
        wave: usize,
        preemption: usize,
    ) -> u8 {
        self.run += 1;
        let family = inputs.family;
        let run = self.run;
        let input = |kind, index| Input {
            preemption: preemption as u8,
            wave: wave as u8,
            kind,
            index,
        };
        let script = inputs
            .case
            .preemptions
            .get(preemption)
            .filter(|_| author == Author::Shader);
        let fields = script.map_or(Fields::Mixed, |script| script.fields);
        let noise = |purpose| inputs.values.noise(wave, run, purpose) as u32;
        let bits = |purpose| match fields {
            Fields::Mixed => noise(purpose),
            Fields::Ones => u32::MAX,
            Fields::Zeros => 0,
        };

        let series = inputs.values.series(wave, run);
        let words = self.allocation.words();
        self.vectors.reset(words);
        inputs.fill(
            &mut self.vectors,
            0..words,
            input(InputKind::Vector(author), 0),
            series,
        );

        let mut scalars = [0; Slot::COUNT];
        series.scalars().write(&mut scalars);
        if fields != Fields::Mixed {
            let named = [
                Slot::VCC,
                Slot::VCC.plus(1),
                Slot::M0,
                Slot::EXEC,
                Slot::EXEC_HI,
            ];
            let shared = family.traps.hand_over.debug_flag.map(|(slot, _)| slot);
            for slot in named
                .into_iter()
                .chain(shared)
                .filter_map(|slot| family.place_of(slot, self.allocation.sgprs))
            {
                scalars[slot.index()] = bits(0);
            }
        }
        scalars[Slot::SCC.index()] = bits(purpose::SCALARS);
        inputs.pin(input(InputKind::Scalar(author), 0), &mut scalars);
        self.scalars.fill(Slot(0), &scalars);
        if let Some(free) = Value::inputs(input(InputKind::Scalar(author), 0), &scalars) {
            Slot::all()
                .zip(free)
                .for_each(|(slot, value)| self.scalars.set(slot, value));
        }
        self.scalars.set(Slot::SCC, self.scalars.get(Slot::SCC) & 1);
        if let Some(pairs) = family.traps.address_registers {
            let tma = inputs.address(AddressKind::Tma, 0);
            for (pair, address) in pairs.into_iter().zip([tma - TMA_OFFSET_BYTES, tma]) {
                self.scalars.set(pair, address.low());
                self.scalars.set(pair.plus(1), address.high());
            }
        }

        // Few exceptions are enabled, and few shaders skip their vector instructions.
        let skips = fields != Fields::Mixed || noise(purpose::SKIP) % 4 == 0;
        for register in family.registers.stored() {
            let role = register.role;
            let rare = family.enables().within(role) & !noise(purpose::ENABLED)
                | (family.roles.skips_vectors.within(role) * u32::from(!skips));
            let drawn = inputs.word(
                input(InputKind::Register(author), role as u32),
                bits(role as u32) & !rare,
            );
            self.registers[role] = drawn & u64::from(register.owed);
        }
        let joined = inputs.joined_barrier(preemption, noise(purpose::NAMED_BARRIERS));
        self.registers
            .set_field(family.roles.joined_barrier, joined);
        self.make_legal(inputs, wave);
        ((bits(Hwreg::Mode as u32) >> family.roles.banks.shift()) as u8).rotate_right(2)
    }

    /// Takes from the hardware registers what a running shader cannot have.
    fn make_legal(&mut self, inputs: &Inputs, wave: usize) {
        let family = inputs.family;
        let registers = &mut self.registers;
        let roles = &family.roles;
        let scratch = inputs.scratch_of(wave);
        if family.registers[Hwreg::ScratchLow].id != 0 {
            registers[Hwreg::ScratchLow] = scratch.low();
            registers[Hwreg::ScratchHigh] = scratch.high();
        }
        registers.set_all(roles.scratch_enable, !inputs.lacks(AddressKind::Scratch));
        // Of the scheduling modes, only the even ones have a known meaning.
        let odd_mode = Hwreg::SchedMode.bit(0);
        for bits in [
            odd_mode,
            roles.scc,
            roles.halt,
            family.barrier_complete(),
            family.unmaskable(),
            family.requests(),
            roles.perf_snapshot,
            roles.xnack_error,
            roles.enable_single_step,
        ] {
            registers[bits.register] = registers[bits.register] & !u64::from(bits.mask);
        }
        // Each exception is either flagged or enabled.
        registers.set_field(
            roles.arithmetic,
            registers.field(roles.arithmetic) & !registers.field(roles.enable_arithmetic),
        );
        registers.set_field(
            roles.consumed_nan,
            registers.field(roles.consumed_nan) & !registers.field(roles.enable_consumed_nan),
        );
        let watches = registers
            .field(roles.enable_address_watch)
            .select(Value::ZERO, registers[Hwreg::Flags]);
        registers.set_bits(
            roles.address_watch,
            if inputs.flags_masked_watches() {
                watches
            } else {
                Value::ZERO
            },
        );
    }

    pub fn is_halted(&self, family: &Family) -> bool {
        self.registers.bits(family.roles.halt).is_set()
    }

    pub fn is_released(&self) -> bool {
        self.run != 0 && self.allocation.vgprs == 0
    }

    pub fn is_at_trap(&self) -> bool {
        self.code.trap_id != 0
    }

    pub fn has_arithmetic_exception(&self, family: &Family) -> Value {
        let roles = &family.roles;
        let field = |bits| self.registers.field(bits);
        field(roles.arithmetic) & field(roles.enable_arithmetic)
            | field(roles.consumed_nan) & field(roles.enable_consumed_nan)
    }

    /// Whether an exception calls for the second level.
    pub fn has_exception(&self, family: &Family) -> bool {
        let is_stepping = self.registers.field(family.roles.enable_single_step);
        let hidden_step = is_stepping & u64::from(family.traps.can_miss_steps);
        !self.is_halted(family) && (self.flagged_exceptions(family) | hidden_step).is_set()
    }

    /// The same without a single step that has no flag, which only a save is known to hide.
    pub fn has_flagged_exception(&self, family: &Family) -> bool {
        !self.is_halted(family) && self.flagged_exceptions(family).is_set()
    }

    fn flagged_exceptions(&self, family: &Family) -> Value {
        let registers = &self.registers;
        let roles = &family.roles;
        let watch = registers.bits(roles.address_watch).is_not_zero()
            & registers.field(roles.enable_address_watch);
        registers.bits(family.unmaskable()) | self.has_arithmetic_exception(family) | watch
    }

    /// The operand of `s_set_vgpr_msb` that holds at the PC.
    pub fn banks(&self, family: &Family) -> Value {
        let banks = self.registers.field(family.roles.banks);
        (banks >> 2 | banks << 6) & 0xFF
    }

    pub(super) fn skip_trap(&mut self) {
        self.pc = self.pc + 4;
        self.code.trap_id = 0;
        self.trap_id = Value::ZERO;
    }

    /// Leaves the shader at `pc`, where nothing is known to stand.
    pub(super) fn move_to(&mut self, pc: Value) {
        self.pc = pc;
        self.code = Code::NOP;
        self.trap_id = Value::ZERO;
    }

    pub fn install_registers(&self, wave: &mut Wave, family: &Family) {
        wave.scalars.copy_from(&self.scalars);
        wave.registers = self.registers;
        wave.registers[Hwreg::Flags] =
            wave.registers[Hwreg::Flags] | u64::from(self.requests.flags(family));
        wave.vcc_is_zero = wave.vcc(family).is_zero();
    }

    pub fn install_vectors(&self, wave: &mut Wave) {
        wave.allocate(self.allocation);
        wave.vectors
            .copy(0, &self.vectors, 0, self.allocation.words());
    }

    pub fn joined_barrier(&self, inputs: &Inputs) -> u8 {
        match inputs.case.named_barriers {
            0 => 0,
            _ => self
                .registers
                .field(inputs.family.roles.joined_barrier)
                .decide() as u8,
        }
    }
}
