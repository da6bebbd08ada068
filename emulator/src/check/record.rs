//! Reads a record as the debugger would, which catches a mistake that save and restore share.

use super::Judge;
use super::resume::{first_difference, owed_register_bits, owed_scalar_bits};
use crate::fault::{Check, Fault, Subject};
use crate::hardware::{BarrierId, Store};
use crate::place::Place;
use crate::record::{RecordLayout, slot};
use crate::registers::{Hwreg, Slot, state, status};
use crate::word::Word;

/// No state of the shader's, so a mistake here can only be one of layout.
const ABOVE_PC: &str = "bits above the PC";

/// With more sorts of state wrong than this, whole blocks are out of place, for one reason.
const MAX_SEPARATE_MISTAKES: usize = 4;

/// A word of the record that is not what it should be.
struct Mistake {
    class: &'static str,
    offset_bytes: u32,
    found: Word,
    expected: u32,
    name: Option<String>,
}

struct Reader<'a> {
    store: &'a Store,
    mistakes: Vec<Mistake>,
}

impl Reader<'_> {
    fn get(&self, offset_bytes: u32) -> Word {
        self.store.slice(offset_bytes as usize / 4, 1).map_or_else(
            || self.store.get(offset_bytes as usize / 4),
            |word| Word::defined(word[0]),
        )
    }

    /// Returns whether the word is right.
    fn expect(&mut self, class: &'static str, offset_bytes: u32, expected: u32, mask: u32) -> bool {
        let found = self.get(offset_bytes);
        let is_right = found.matches(expected, mask);
        if !is_right {
            let expected = found.value & !mask | expected & mask;
            self.mistakes.push(Mistake {
                class,
                offset_bytes,
                found,
                expected,
                name: None,
            });
        }
        is_right
    }
}

impl Judge<'_> {
    /// Call it when every wave has been saved.
    pub fn inspect_record(
        &mut self,
        layout: &RecordLayout,
        is_first_wave: bool,
        preemption: usize,
    ) {
        let wave = self.wave;
        let mut reader = Reader {
            store: &self.hardware.waves[wave].memory.record.store,
            mistakes: Vec::new(),
        };
        self.read_vectors(&mut reader, layout, is_first_wave);
        self.read_scalars(&mut reader, layout);
        let are_completions_right = self.read_completions(&mut reader, layout);
        let are_counts_right = !is_first_wave || self.read_barriers(&mut reader, layout);
        let mut mistakes = reader.mistakes;
        mistakes.dedup_by_key(|mistake| mistake.class);
        // A misplaced record says nothing of how the barriers were read.
        let is_misplaced = mistakes.len() > MAX_SEPARATE_MISTAKES;
        if is_misplaced {
            mistakes.truncate(1);
        }

        let evidence = &mut self.ledger.waves[wave].evidence;
        let (exit, barrier_read) = (evidence.exit, evidence.barrier_read);
        if !are_completions_right && !is_misplaced {
            evidence.misread_completion =
                Some((evidence.state_read.unwrap_or(exit), evidence.bypass));
        }
        if !are_counts_right && !is_misplaced {
            self.ledger
                .misread_count
                .get_or_insert((wave, barrier_read.unwrap_or(exit)));
        }
        for Mistake {
            class,
            offset_bytes,
            found,
            expected,
            name,
        } in mistakes
        {
            if self
                .ledger
                .suspects
                .iter()
                .any(|known| (known.wave, known.class) == (wave, class))
            {
                continue;
            }
            let place = Place::Record { wave, offset_bytes };
            let name = name
                .or_else(|| layout.name_at(offset_bytes))
                .unwrap_or_default();
            let contrast = self.contrast(found, expected);
            let message =
                format!("the debugger reads {name} of wave {wave} from {place}, which {contrast}");
            let fault = Fault::new(Check::Layout, class, wave, exit, message);
            let fault = fault.about(Subject::Recorded { place, preemption });
            match class {
                ABOVE_PC => self.faults.report(fault),
                _ => self.ledger.suspects.push(fault),
            }
        }
    }

    /// Reports the mistakes in this wave's records that did not also cost it its state.
    pub(super) fn close_records(&mut self) {
        let (wave, ledger) = (self.wave, &mut *self.ledger);
        for suspect in ledger
            .suspects
            .extract_if(.., |suspect| suspect.wave == wave)
        {
            if !ledger.lost_classes.contains(&suspect.class) {
                self.faults.report(suspect);
            }
        }
    }

    fn read_vectors(&self, reader: &mut Reader, layout: &RecordLayout, is_first_wave: bool) {
        let lanes = self.case.wave_size as usize;
        let series = self.values.series(self.wave, self.account().state.run);
        let mut compare = |class, start: usize, dwords, series, name: &dyn Fn(usize) -> String| {
            if let Some((at, found, expected)) =
                first_difference(reader.store, start, dwords, series)
            {
                let offset_bytes = 4 * (start + at) as u32;
                reader.mistakes.push(Mistake {
                    class,
                    offset_bytes,
                    found,
                    expected,
                    name: Some(name(at)),
                });
            }
        };
        let vgpr = |at| format!("v{} lane {}", at / lanes, at % lanes);
        compare("VGPR", 0, layout.vgprs as usize * lanes, series, &vgpr);
        if is_first_wave && self.case.lds_bytes != 0 {
            for (_, share, series) in self.lds_shares() {
                let lds = |at| format!("LDS+{:#x}", 4 * (share.start + at));
                compare(
                    "LDS",
                    layout.lds_bytes as usize / 4 + share.start,
                    share.len(),
                    series,
                    &lds,
                );
            }
        }
    }

    fn read_scalars(&self, reader: &mut Reader, layout: &RecordLayout) {
        let (chip, owed) = (self.setting.chip, &self.account().state);
        let sgprs = &owed.scalars[..Slot::SGPRS.into()];
        let are_sgprs_right = reader
            .store
            .slice(layout.sgprs_bytes as usize / 4, sgprs.len())
            == Some(sgprs);
        for register in (if are_sgprs_right { Slot::SGPRS } else { 0 }..Slot::COUNT as u8).map(Slot)
        {
            if let Some(offset) = layout.scalar(register) {
                let mask = owed_scalar_bits(chip, self.case.wave_size, register);
                reader.expect(
                    register.class(),
                    offset,
                    owed.scalars[register.index()],
                    mask,
                );
            }
        }
        for register in Hwreg::STORED {
            let Some(offset) = layout.register(register) else {
                continue;
            };
            let mask = owed_register_bits(chip, register, reader.get(offset));
            reader.expect(register.name(), offset, owed.registers[register], mask);
            if register == Hwreg::State {
                reader.expect(
                    "SCC",
                    offset,
                    owed.scalars[Slot::SCC.index()] << state::SCC_SHIFT,
                    state::SCC,
                );
            }
        }
        let (pc, address_bits) = (
            layout.hardware_slot(slot::PC),
            (chip.address_mask() >> 32) as u32,
        );
        reader.expect("PC", pc, owed.pc as u32, u32::MAX);
        if reader.expect("PC", pc + 4, (owed.pc >> 32) as u32, address_bits) {
            reader.expect(ABOVE_PC, pc + 4, 0, !address_bits);
        }
        let launch = self.hardware.view(self.wave, chip).launch_status();
        let fixed =
            status::VALID | status::TRAP_EN | status::IN_GROUP | status::WAVE64 | status::DYNAMIC;
        reader.expect("STATUS", layout.hardware_slot(slot::STATUS), launch, fixed);
    }

    fn read_completions(&self, reader: &mut Reader, layout: &RecordLayout) -> bool {
        let Some(offset) = layout.register(Hwreg::State) else {
            return true;
        };
        let before = reader.mistakes.len();
        for &(bit, barrier) in self.setting.chip.barrier_complete_bits() {
            let expected = bit * u32::from(self.ledger.barriers.is_complete(self.wave, barrier));
            reader.expect(barrier.class(), offset, expected, bit);
        }
        reader.mistakes.len() == before
    }

    fn read_barriers(&self, reader: &mut Reader, layout: &RecordLayout) -> bool {
        const VALID_AND_SIGNALS: u32 = 0x7F_0001;
        const MEMBERS: u32 = 0x7F0;
        let before = reader.mistakes.len();
        for barrier in self.ledger.barriers.shader_barriers() {
            // Only a named barrier's members are the handler's to keep.
            let (index, mask) = match barrier {
                BarrierId::Named(number) => (
                    slot::NAMED_BARRIERS + u32::from(number) - 1,
                    VALID_AND_SIGNALS | MEMBERS,
                ),
                BarrierId::Cluster => (slot::CLUSTER_BARRIER, VALID_AND_SIGNALS),
                _ => (slot::GROUP_BARRIER, VALID_AND_SIGNALS),
            };
            let expected = self
                .ledger
                .barriers
                .counts(self.wave, barrier)
                .map_or(0, |counts| counts.state_word());
            reader.expect(barrier.class(), layout.hardware_slot(index), expected, mask);
        }
        reader.mistakes.len() == before
    }
}
