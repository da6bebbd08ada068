//! Runs the instructions that read and write hardware registers.

use super::core::Core;
use crate::fault::{Abort, Decision, HardwareFault, Role};
use crate::program::op::{Destination, SetForm, Source};
use crate::value::{Number, Value};
use crate::vocabulary::{Bits, Hwreg, Place, Site, Slot, Unknown};

impl Core<'_> {
    fn register_place(&self, register: Hwreg) -> Place {
        Place::Hardware {
            wave: self.wave.index,
            id: self.family.registers[register].id,
        }
    }

    /// The time, of which nothing is known but that it has not gone back.
    pub(super) fn tick(&mut self) -> Value {
        let low = self.fresh_word(Unknown::ClockStep);
        let step = low.join(self.fresh_word(Unknown::ClockStep));
        let now = self.wave.clock + step;
        self.wave.clock = now.less(step).select(Value::of(u64::MAX), now);
        self.wave.clock
    }

    /// The [short cut](super::short_cuts), which can always be taken.
    #[inline(never)]
    pub(super) fn plain_get_register(&mut self, destination: Slot, field: Bits) {
        match self.view().launch_bits(field) {
            Some(word) if self.unsettled_write(Hwreg::State).is_none() => {
                let value = Value::from(word >> field.shift());
                self.wave.scalars.set(destination, value);
            }
            _ => self.get_register(destination, field),
        }
    }

    #[inline(never)]
    pub(super) fn get_register(&mut self, destination: Slot, field: Bits) {
        self.tell_domain();
        let register = field.register;
        self.recorder.uses.register = Some(register);
        self.wave.trail.has_polled |= matches!(register, Hwreg::Flags | Hwreg::State);
        if matches!(register, Hwreg::State | Hwreg::Status) && self.family.hazards.has_delayed_state
        {
            self.require_settled(Hwreg::State);
        }
        if register == self.family.roles.status {
            self.wave.trail.last_status_read = Some(self.site)
                .filter(|_| field.mask == u32::MAX)
                .or(self.wave.trail.last_status_read);
        }
        if matches!(register, Hwreg::ClockLow | Hwreg::ClockHigh) {
            self.tick();
        }
        self.require_idle_for(register);
        if self.is_watched() {
            self.recorder
                .sources
                .push((self.register_place(register), false));
        }
        if field.overlaps(self.family.roles.scc) {
            self.read(Source::register(Slot::SCC, false));
        }
        let value = self.view().bits(field).field(field.shift(), 32);
        match self.is_careful {
            true => self.write_half(destination, value, None),
            false => self.wave.scalars.set(destination, value),
        }
    }

    pub(super) fn set_register(
        &mut self,
        source: Source,
        field: Bits,
        form: SetForm,
    ) -> Result<(), Abort> {
        let family = self.family;
        let register = field.register;
        let given = self.read(source);
        self.recorder.uses.register = Some(register);
        if !register.is_stored() {
            return Ok(());
        }
        self.require_idle_for(register);
        let written = given << u64::from(field.shift());
        let mut value = self.wave.registers[register].merge(written, field.mask.into());
        if register == family.roles.banks.register && family.roles.banks.exists() {
            let banks = u64::from(family.roles.banks.mask);
            if form == SetForm::Immediate {
                value = value.merge(given, banks);
            }
            if value.undefined() & banks != 0 {
                return Err(self.undefined_use(Decision::Banks));
            }
            self.wave.unsettled_write = Some((register, self.site));
        }
        if register == Hwreg::State {
            self.spread_state(value, field)?;
            if form == SetForm::Delayed {
                self.wave.unsettled_write = Some((register, self.site));
            }
        }
        self.store_register(field, value);
        if form == SetForm::Message {
            self.wave.registers[register] = value;
        }
        Ok(())
    }

    /// Gives a register a value that is new under `field`.
    fn store_register(&mut self, field: Bits, value: Value) {
        self.wave.set_register(self.family, field.register, value);
        if self.is_mode(field.register) {
            self.renew_attention();
        }
        if self.is_watched() {
            let place = self.register_place(field.register);
            if self.family.registers[field.register].writable & !field.mask != 0 {
                self.recorder.sources.push((place, false));
            }
            self.flow_from_sources(place, None);
        }
    }

    /// Passes on the bits of the state register that live elsewhere.
    fn spread_state(&mut self, value: Value, field: Bits) -> Result<(), Abort> {
        let (family, index) = (self.family, self.wave.index);
        let written = |bits: Bits| value & u64::from(bits.mask & field.mask);
        if written(family.roles.fatal).is_set() {
            let name = family.registers[Hwreg::State].name;
            return Err(self.fatal(HardwareFault::FatalHalt(name)));
        }
        for &(bit, barrier) in family
            .barrier_complete_bits()
            .iter()
            .filter(|row| row.0 & field.mask != 0)
        {
            let is_complete =
                self.decided(value & u64::from(bit), Decision::BarrierCompletion)? != 0;
            self.barriers.set_complete(index, barrier, is_complete);
        }
        let joined = family.roles.joined_barrier;
        if self.barriers.named_count() != 0 {
            self.barriers.join(
                index,
                ((value & u64::from(joined.mask)).decide() >> joined.shift()) as u8,
            );
        }
        if field.overlaps(family.roles.scc) {
            self.write_half(Slot::SCC, value.field(family.roles.scc.shift(), 1), None);
        }
        Ok(())
    }

    fn set_field(&mut self, field: Bits, value: Value) {
        let shifted = value << u64::from(field.shift());
        let old = self.wave.registers[field.register];
        self.store_register(field, old.merge(shifted, field.mask.into()));
    }

    /// The operand has the destination's bank on top, and the register has it at the bottom.
    pub(super) fn set_banks(&mut self, operand: u8) {
        self.require_settled(Hwreg::Mode);
        self.set_field(
            self.family.roles.banks,
            Value::of(operand.rotate_left(2).into()),
        );
    }

    pub(super) fn set_skip(&mut self, source: Source, bit: Source) {
        let value = self.read(source) >> (self.control(bit) & 31);
        self.set_field(self.family.roles.skips_vectors, value);
    }

    pub(super) fn set_indexing(
        &mut self,
        is_on: Option<bool>,
        index: Option<Source>,
        operands: Option<u8>,
    ) {
        if let Some(is_on) = is_on {
            self.set_field(self.family.roles.indexes_vgprs, is_on.into());
        }
        if index.is_some() || operands.is_some() {
            self.recorder.sources.clear();
            let m0 = self.read(Source::register(Slot::M0, false));
            let m0 = index.map_or(m0, |index| m0.merge(self.read(index), 0xFF));
            let m0 = operands.map_or(m0, |operands| {
                m0.merge(Value::of(operands.into()) << 12, 0xF000)
            });
            self.write(Destination::register(Slot::M0, false), m0, false);
        }
    }

    /// The instruction before this one, if it writes `register` too late for this one to see.
    #[inline(always)]
    fn unsettled_write(&self, register: Hwreg) -> Option<Site> {
        let (_, write) = self.wave.unsettled_write.filter(|it| it.0 == register)?;
        let size_words = self.environment.program.ops[write.index()].size_words;
        (write.0 + size_words == self.site.0).then_some(write)
    }

    fn require_settled(&mut self, register: Hwreg) {
        if let Some(write) = self.unsettled_write(register) {
            let name = self.family.registers[register].name;
            self.report_after(
                HardwareFault::UnsettledRegister(name),
                write,
                Role::EarlierWrite,
            );
        }
    }

    #[inline(always)]
    fn require_idle_for(&mut self, register: Hwreg) {
        if matches!(register, Hwreg::Replay | Hwreg::XnackMask)
            && self.family.hazards.needs_idle_for_xnack
            && let Some(pending) = self.wave.counters.pending_anything()
        {
            let name = self.family.registers[register].name;
            self.report_after(HardwareFault::NotIdle(name), pending, Role::InFlight);
        }
    }
}
