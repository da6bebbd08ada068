//! The debugger, which writes a record between save and restore.

use super::checker::Checker;
use super::owed;
use super::shader::ShaderState;
use crate::family::{RecordLayout, Saved};
use crate::fault::Concern;
use crate::value::{Number, Value};
use crate::vocabulary::{AddressKind, Author, Hwreg, Slot};

impl Checker<'_> {
    /// Gives the wave new values, in its record and in the ledger. It spares the `wrong` state,
    /// so that a mistake in the save still shows at the restore.
    pub fn edit_record(
        &mut self,
        layout: &RecordLayout,
        is_first_wave: bool,
        preemption: usize,
        wrong: &[Concern],
    ) {
        let wave = self.wave;
        let family = self.family;
        let inputs = self.inputs;
        let mut new = ShaderState {
            run: self.account().state.run,
            allocation: layout.allocation,
            ..ShaderState::default()
        };
        new.draw(inputs, Author::Debugger, wave, preemption);
        let is_free = |concern: Concern| !wrong.contains(&concern);
        let slots = Slot::all().filter(|&slot| {
            !self.is_recorded_apart(slot) && is_free(owed::scalar_concern(family, slot))
        });
        let slots: Vec<(Slot, u32)> = slots
            .filter_map(|slot| Some((slot, layout.scalar(slot)?)))
            .collect();

        let files = self.recorded_files(layout);
        let record = &mut self.hardware.waves[wave].memory.record.cells;
        let state = &mut *self.ledger.waves[wave].state;
        state.run = new.run;
        // Spare AccVGPRs may be restored over the real ones, so those are left alone.
        for (class, words, _) in
            files.filter(|file| file.1.start == 0 || layout.allocation.acc_vgprs == 0)
        {
            if is_free(class) {
                record.copy(words.start, &new.vectors, words.start, words.len());
                state
                    .vectors
                    .copy(words.start, &new.vectors, words.start, words.len());
            }
        }
        let mut write = |offset_bytes: u32, value: Value, mask: u32| {
            let index = offset_bytes as usize / 4;
            record.set(index, record.get(index).merge(value, mask.into()));
        };
        for (slot, offset) in slots {
            let mask = owed::scalar_bits(family, layout.allocation.lanes, slot);
            write(offset, new.scalars.get(slot), mask);
            state.scalars.set(
                slot,
                state
                    .scalars
                    .get(slot)
                    .merge(new.scalars.get(slot), mask.into()),
            );
        }
        let roles = &family.roles;
        // It stops and resumes waves, and clears what it has seen.
        new.registers.set_bits(roles.halt, new.scalars.get(Slot(0)));
        for role in [
            Hwreg::Mode,
            Hwreg::State,
            Hwreg::Flags,
            Hwreg::UserFlags,
            Hwreg::TrapControl,
        ] {
            let register = family.registers[role];
            let Some(offset) = layout
                .register(role)
                .filter(|_| is_free(Concern::Register(register.name)))
            else {
                continue;
            };
            let mask = if role == Hwreg::State {
                roles.halt.mask | roles.user_priority.mask
            } else {
                register.owed & !family.requests().within(role)
            };
            write(offset, new.registers[role], mask);
            state
                .registers
                .set_bits(role.bits(mask), new.registers[role]);
            if role == roles.scc.register && is_free(Concern::Scc) {
                write(
                    offset,
                    new.scalars.get(Slot::SCC) << u64::from(roles.scc.shift()),
                    roles.scc.mask,
                );
                state.scalars.set(Slot::SCC, new.scalars.get(Slot::SCC));
            }
        }
        state.move_to(state.pc);
        if let Some(offset) = layout.offset_of(Saved::Pc).filter(|_| is_free(Concern::Pc)) {
            state.pc = inputs.address(AddressKind::EditedPc, preemption);
            write(offset, state.pc.low(), u32::MAX);
            write(
                offset + 4,
                state.pc.high(),
                (family.address_mask() >> 32) as u32,
            );
        }

        if is_first_wave && is_free(Concern::Lds) {
            let group = self.ledger.barriers.group_of(wave);
            let words = inputs.case.lds_bytes as usize / 4;
            self.ledger
                .write_lds(inputs, Author::Debugger, wave, preemption, 0..words);
            record.copy(
                layout.lds_bytes as usize / 4,
                &self.ledger.lds[group],
                0,
                words,
            );
        }
    }
}
