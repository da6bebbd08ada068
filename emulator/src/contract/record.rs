//! Reads a record as the debugger would, which catches a mistake that save and restore share.

use std::ops::Range;

use super::checker::{Checker, LDS_ROW_WORDS, vector_files};
use super::difference::{self, Stretch};
use super::owed::{self, Holder};
use super::shown;
use crate::family::{Allocation, RecordLayout, Saved, Sgprs, status};
use crate::fault::{Concern, ContractFault, Fault, Item, Subject};
use crate::hardware::Recorder;
use crate::value::{Cells, Number, Value};
use crate::vocabulary::{BarrierId, Check, Hwreg, Place, Slot, Warning};

/// With more sorts of state wrong than this, whole blocks are out of place, for one reason.
const MAX_SEPARATE_MISTAKES: usize = 4;

/// Words of the record that are not what they should be. The stretch counts from its start.
struct Mistake {
    concern: Concern,
    stretch: Stretch,
    name: Option<String>,
}

struct Reader<'a> {
    cells: &'a Cells,
    mistakes: Vec<Mistake>,
}

impl Reader<'_> {
    fn get(&self, offset_bytes: u32) -> Value {
        self.cells.get(offset_bytes as usize / 4)
    }

    /// Returns whether the word is right.
    #[inline]
    fn expect(&mut self, concern: Concern, offset_bytes: u32, expected: Value, mask: u32) -> bool {
        let found = self.get(offset_bytes);
        difference::is_copy(found, expected)
            || self.require(
                concern,
                offset_bytes,
                expected,
                (found ^ expected) & u64::from(mask),
            )
    }

    fn require(
        &mut self,
        concern: Concern,
        offset_bytes: u32,
        expected: Value,
        wrong: Value,
    ) -> bool {
        let is_right = wrong.passes();
        if !is_right {
            let index = offset_bytes as usize / 4;
            let found = self.get(offset_bytes);
            let expected = shown::mended(found, expected, wrong);
            let stretch = Stretch {
                number: 0,
                index,
                found,
                expected,
                damage: shown::damage(1 << (index % 64), wrong),
            };
            self.mistakes.push(Mistake {
                concern,
                stretch,
                name: None,
            });
        }
        is_right
    }

    /// The stretches count from `start`.
    fn add(
        &mut self,
        concern: Concern,
        start: usize,
        stretches: Vec<Stretch>,
        name: impl Fn(usize) -> Option<String>,
    ) {
        for stretch in stretches {
            let name = name(stretch.index);
            self.mistakes.push(Mistake {
                concern,
                stretch: Stretch {
                    index: start + stretch.index,
                    ..stretch
                },
                name,
            });
        }
    }
}

impl Checker<'_> {
    /// Call it when every wave has been saved. Returns the classes of state that have a mistake.
    pub fn inspect_record(
        &mut self,
        layout: &RecordLayout,
        is_first_wave: bool,
        preemption: usize,
        recorder: &mut Recorder,
    ) -> Vec<Concern> {
        let wave = self.wave;
        let mut reader = Reader {
            cells: &self.hardware.waves[wave].memory.record.cells,
            mistakes: Vec::new(),
        };
        self.read_vectors(&mut reader, layout, is_first_wave);
        self.read_scalars(&mut reader, layout);
        self.read_hardware_words(&mut reader, layout);
        self.read_status(&mut reader, layout, recorder);
        let are_completions_right = self.read_completions(&mut reader, layout);
        let are_counts_right = !is_first_wave || self.read_barriers(&mut reader, layout);
        let mistakes = reader.mistakes;
        let mut classes: Vec<_> = mistakes.iter().map(|mistake| mistake.concern).collect();
        classes.dedup();
        // A misplaced record says nothing of how the barriers were read.
        let sorts = classes.chunk_by(|one, next| one.name() == next.name());
        let is_misplaced = sorts.count() > MAX_SEPARATE_MISTAKES;

        let evidence = &mut self.ledger.waves[wave].evidence;
        let exit = evidence.exit;
        let barrier_read = evidence.barrier_read;
        if !are_completions_right && !is_misplaced {
            evidence.misread_completion =
                Some((evidence.state_read.unwrap_or(exit), evidence.bypass));
        }
        if !are_counts_right && !is_misplaced {
            self.ledger
                .misread_count
                .get_or_insert((wave, barrier_read.unwrap_or(exit)));
        }
        for (
            index,
            Mistake {
                concern,
                stretch,
                name,
            },
        ) in mistakes.into_iter().enumerate()
        {
            let item = Item::new(Check::Layout, concern);
            self.observation.count(item, stretch.damage);
            let is_known = self.ledger.suspects.iter().any(|known| {
                known.wave == wave && known.item() == item && known.stretch == stretch.number
            });
            if is_known
                || is_misplaced && index != 0
                || self.observation.has_gone_astray && stretch.found.undefined() != 0
            {
                continue;
            }
            let offset_bytes = 4 * stretch.index as u32;
            let place = Place::Record { wave, offset_bytes };
            let problem = ContractFault::WrongRecord {
                concern,
                place,
                content: name.or_else(|| layout.name_at(offset_bytes)),
                mismatch: self.mismatch(stretch.found, stretch.expected),
            };
            let fault = Fault {
                stretch: stretch.number,
                damage: stretch.damage,
                subject: Some(Subject::Recorded { place, preemption }),
                ..Fault::new(problem, wave, exit)
            };
            match concern {
                Concern::AbovePc => self.observation.add(fault),
                _ => self.ledger.suspects.push(fault),
            }
        }
        classes
    }

    /// Reports the mistakes in this wave's records that did not also cost it its state.
    pub fn close_records(&mut self) {
        let wave = self.wave;
        let ledger = &mut *self.ledger;
        for suspect in ledger
            .suspects
            .extract_if(.., |suspect| suspect.wave == wave)
        {
            if !ledger.lost.contains(&suspect.item().concern) {
                self.observation.add(suspect);
            }
        }
    }

    fn read_vectors(&self, reader: &mut Reader, layout: &RecordLayout, is_first_wave: bool) {
        for (class, words, width) in self.recorded_files(layout) {
            let stretches =
                difference::in_cells(reader.cells, 0, &self.account().state.vectors, words, width);
            reader.add(class, 0, stretches, |index| {
                Some(Allocation::place(0, layout.allocation.register_at(index)).to_string())
            });
        }
        if is_first_wave && self.inputs.case.lds_bytes != 0 {
            let group = self.ledger.barriers.group_of(self.wave);
            let start = layout.lds_bytes as usize / 4;
            for (_, share) in self.lds_shares() {
                let stretches = difference::in_cells(
                    reader.cells,
                    start,
                    &self.ledger.lds[group],
                    share,
                    LDS_ROW_WORDS,
                );
                reader.add(Concern::Lds, start, stretches, |index| {
                    Some(
                        Place::Lds {
                            group,
                            offset_bytes: 4 * index as u32,
                        }
                        .to_string(),
                    )
                });
            }
        }
    }

    /// The vector files that the wave's record has values for.
    pub(super) fn recorded_files(
        &self,
        layout: &RecordLayout,
    ) -> impl Iterator<Item = (Concern, Range<usize>, usize)> + use<> {
        let files = (!self.account().state.is_released()).then(|| vector_files(layout.allocation));
        files.into_iter().flatten()
    }

    /// Whether the debugger takes an SGPR from the hardware words, and not from its place.
    pub(super) fn is_recorded_apart(&self, slot: Slot) -> bool {
        let Sgprs::Allocated { xnack_mask } = self.family.files.sgprs else {
            return false;
        };
        self.family
            .place_of(xnack_mask, self.account().state.allocation.sgprs)
            == Some(Slot(slot.0 & !1))
    }

    fn read_scalars(&self, reader: &mut Reader, layout: &RecordLayout) {
        let family = self.family;
        let state = &self.account().state;
        let start = layout.sgprs_bytes as usize / 4;
        let numbered = usize::from(state.allocation.named_sgprs().min(Slot::VCC.0));
        let words = &mut [0; Slot::COUNT][..numbered];
        let is_plain = reader.cells.read_plain(start, words).is_some();
        if !is_plain || state.scalars.plain(numbered) != Some(words) {
            let stretches = difference::in_registers(0..numbered, |index| {
                let slot = Slot(index as u8);
                let expected = state.scalars.get(Slot(index as u8));
                (
                    if self.is_recorded_apart(slot) {
                        expected
                    } else {
                        reader.cells.get(start + index)
                    },
                    expected,
                )
            });
            reader.add(Concern::Sgpr, start, stretches, |_| None);
        }
        for slot in (Slot::VCC.0..Slot::COUNT as u8).map(Slot) {
            let mask = owed::scalar_bits(family, state.allocation.lanes, slot);
            if let Some(offset) = (mask != 0).then(|| layout.scalar(slot)).flatten() {
                reader.expect(
                    owed::scalar_concern(family, slot),
                    offset,
                    state.scalars.get(slot),
                    mask,
                );
            }
        }
    }

    fn read_hardware_words(&self, reader: &mut Reader, layout: &RecordLayout) {
        let family = self.family;
        let state = &self.account().state;
        for register in family.registers.stored() {
            let (role, Some(offset)) = (register.role, layout.register(register.role)) else {
                continue;
            };
            let wrong = owed::wrong_bits(
                family,
                role,
                Holder::Copy,
                reader.get(offset),
                state.registers[role],
            );
            reader.require(
                Concern::Register(register.name),
                offset,
                state.registers[role],
                wrong,
            );
            if role == family.roles.scc.register {
                let scc = state.scalars.get(Slot::SCC) << u64::from(family.roles.scc.shift());
                reader.expect(Concern::Scc, offset, scc, family.roles.scc.mask);
            }
        }
        let address_bits = (family.address_mask() >> 32) as u32;
        for (offset, saved) in layout.hardware_words() {
            match saved {
                Saved::Scalar(name @ Slot(..Slot::SGPRS)) => {
                    let slot = family
                        .place_of(name, state.allocation.sgprs)
                        .unwrap_or(name);
                    reader.expect(Concern::Sgpr, offset, state.scalars.get(slot), u32::MAX);
                }
                Saved::Pc => {
                    reader.expect(Concern::Pc, offset, state.pc.low(), u32::MAX);
                    if reader.expect(Concern::Pc, offset + 4, state.pc.high(), address_bits)
                        && family.record.has_clean_pc
                    {
                        reader.expect(Concern::AbovePc, offset + 4, Value::ZERO, !address_bits);
                    }
                }
                _ => {}
            }
        }
    }

    fn read_status(&self, reader: &mut Reader, layout: &RecordLayout, recorder: &mut Recorder) {
        let family = self.family;
        let state = &self.account().state;
        let Some(offset) = layout
            .offset_of(Saved::Status)
            .or(layout.register(family.roles.status))
        else {
            return;
        };
        let (launch, fixed) = self
            .hardware
            .view(self.wave, self.environment)
            .launch_status();
        let is_right = reader.expect(
            Concern::Register(family.registers[family.roles.status].name),
            offset,
            launch.into(),
            fixed,
        );
        // This is only a warning, so the values of this run will do.
        let is_zero = |name: Slot| {
            let slot = family
                .place_of(name, state.allocation.sgprs)
                .unwrap_or(name);
            state.scalars.get(slot).word().value == 0
                && (state.allocation.lanes == 32
                    || state.scalars.get(slot.plus(1)).word().value == 0)
        };
        let expected = (status::EXEC_IS_ZERO * u32::from(is_zero(Slot::EXEC)))
            | (status::VCC_IS_ZERO * u32::from(is_zero(Slot::VCC)));
        let found = reader.get(offset).word();
        if is_right
            && (found.value ^ expected | found.undefined)
                & (status::EXEC_IS_ZERO | status::VCC_IS_ZERO)
                != 0
        {
            let read = self.hardware.waves[self.wave].trail.last_status_read;
            recorder.warn(
                read.unwrap_or(self.account().evidence.exit),
                Warning::StaleStatus,
            );
        }
    }

    fn read_completions(&self, reader: &mut Reader, layout: &RecordLayout) -> bool {
        let Some(offset) = layout.register(Hwreg::State) else {
            return true;
        };
        let before = reader.mistakes.len();
        for &(bit, barrier) in self.family.barrier_complete_bits() {
            let expected = bit * u32::from(self.ledger.barriers.is_complete(self.wave, barrier));
            reader.expect(Concern::barrier(barrier), offset, expected.into(), bit);
        }
        reader.mistakes.len() == before
    }

    fn read_barriers(&self, reader: &mut Reader, layout: &RecordLayout) -> bool {
        let format = &self.family.barrier_format;
        let before = reader.mistakes.len();
        for barrier in self.ledger.barriers.shader_barriers() {
            let Some(offset) = layout.offset_of(Saved::Barrier(barrier)) else {
                continue;
            };
            // Only a named barrier's members are the handler's to keep.
            let is_named = matches!(barrier, BarrierId::Named(_));
            let mask = format.valid | format.signals | if is_named { format.members } else { 0 };
            let expected = self
                .ledger
                .barriers
                .counts(self.wave, barrier)
                .map_or(0, |counts| format.word(counts, 0));
            reader.expect(Concern::barrier(barrier), offset, expected.into(), mask);
        }
        reader.mistakes.len() == before
    }
}
