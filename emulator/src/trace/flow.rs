//! Where an instruction is about to move data. Worked out beside execution, so that runs which
//! nobody watches pay nothing.

use crate::chip::Chip;
use crate::hardware::memory::Area;
use crate::hardware::{Hardware, Wave, address, indexed_slots};
use crate::place::Place;
use crate::program::op::{
    Access, Bank, Destination, Kind, Op, ScalarLoad, ScalarOp, Source, Spread, System, VectorSource,
};
use crate::registers::{Hwreg, Slot};
use crate::word::{Word, set_bits};

/// A run of places that one instruction writes, and what from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Flow {
    first: Place,
    count: u32,
    /// Each with whether it advances along with the destination.
    sources: Vec<(Place, bool)>,
}

impl Flow {
    /// The places that are written, in order.
    pub fn written(&self) -> impl Iterator<Item = Place> + use<> {
        let first = self.first;
        (0..self.count).map(move |index| first.advanced(index))
    }

    /// What `place` is made from, or `None` if it is not written here.
    pub fn sources_of(&self, place: Place) -> Option<Vec<Place>> {
        let index = place
            .distance_from(self.first)
            .filter(|&index| index < self.count)?;
        Some(
            self.sources
                .iter()
                .map(|&(source, advances)| source.advanced(index * u32::from(advances)))
                .collect(),
        )
    }

    /// Somewhere that the value of `source` goes to.
    pub fn destination_of(&self, source: Place) -> Option<Place> {
        self.sources.iter().find_map(|&(first, advances)| {
            let reach = if advances { self.count } else { 1 };
            Some(
                self.first
                    .advanced(source.distance_from(first).filter(|&index| index < reach)?),
            )
        })
    }
}

struct Collector<'a> {
    hardware: &'a Hardware,
    wave: &'a Wave,
    chip: &'a Chip,
    flows: Vec<Flow>,
}

pub(crate) fn flows(hardware: &Hardware, wave: usize, chip: &Chip, op: &Op) -> Vec<Flow> {
    let mut collector = Collector {
        hardware,
        wave: &hardware.waves[wave],
        chip,
        flows: Vec::new(),
    };
    collector.collect(&op.kind);
    collector.flows
}

impl Collector<'_> {
    fn collect(&mut self, kind: &Kind) {
        let m0 = self.wave.scalars.get(Slot::M0).value;
        match *kind {
            Kind::Scalar(op) => self.scalar(&op),
            Kind::SaveExec { op, .. } => {
                self.copy(op.destination, &[op.b], false);
                self.scalar(&ScalarOp {
                    destination: Destination::register(Slot::EXEC, op.b.high.is_real()),
                    ..op
                });
            }
            Kind::IndexedMove(op) => {
                let (source, destination) = indexed_slots(&op, m0);
                self.copy(destination, &[source], false);
            }
            Kind::ScalarLoad(load) => self.scalar_load(&load),
            Kind::VectorMove(op) => {
                let (source_offset, destination_offset) = op.indexing.offsets(m0);
                self.vector(
                    op.destination,
                    destination_offset,
                    &[op.source],
                    source_offset,
                );
            }
            Kind::Rows(op) => self.vector(op.destination, 0, &op.sources, 0),
            Kind::Lanes(op) => {
                for dword in 0..op.destination_dwords.into() {
                    self.vector(op.destination, dword, &op.sources, dword);
                }
                self.copy(
                    Destination::register(op.mask_out, self.wave.size() == 64),
                    &[],
                    false,
                );
            }
            Kind::ReadLane {
                destination,
                source,
                lane,
            } => {
                let lane = lane.map_or(self.exec().trailing_zeros(), |lane| {
                    self.wave.scalars.read_narrow(lane).value
                });
                let source = self.vgpr(
                    self.wave
                        .readable(self.wave.banked(Bank::Source0.vgpr(source))),
                    lane,
                );
                self.write_scalar(destination, vec![source]);
            }
            Kind::WriteLane {
                destination,
                source,
                lane,
            } => {
                let register = self.wave.banked(Bank::Destination.vgpr(destination));
                let place = self.vgpr(register, self.wave.scalars.read_narrow(lane).value);
                self.single(place, self.scalars(&[source.low]));
            }
            Kind::Access(access) => self.access(&access),
            Kind::System(system) => self.system(system),
            _ => {}
        }
    }

    fn exec(&self) -> u64 {
        self.wave.lane_mask(Slot::EXEC).value
    }

    fn vgpr(&self, register: u32, lane: u32) -> Place {
        Place::Vgpr {
            wave: self.wave.index,
            register,
            lane: lane % self.wave.size(),
        }
    }

    fn scalars(&self, slots: &[Slot]) -> Vec<Place> {
        slots
            .iter()
            .filter(|slot| slot.is_real())
            .map(|&slot| Place::scalar(self.wave.index, slot))
            .collect()
    }

    fn single(&mut self, first: Place, sources: Vec<Place>) {
        let sources = sources.into_iter().map(|source| (source, false)).collect();
        self.flows.push(Flow {
            first,
            count: 1,
            sources,
        });
    }

    fn write_scalar(&mut self, slot: Slot, sources: Vec<Place>) {
        if slot.is_real() {
            self.single(Place::scalar(self.wave.index, slot), sources);
        }
    }

    /// With `mixes`, each half of the result depends on both halves of the sources.
    fn copy(&mut self, destination: Destination, sources: &[Source], mixes: bool) {
        for (slot, is_low) in [(destination.low, true), (destination.high, false)] {
            let halves = sources
                .iter()
                .flat_map(|source| [(source.low, true), (source.high, false)]);
            let slots: Vec<Slot> = halves
                .filter(|half| mixes || half.1 == is_low)
                .map(|half| half.0)
                .collect();
            self.write_scalar(slot, self.scalars(&slots));
        }
    }

    fn scalar(&mut self, op: &ScalarOp) {
        self.copy(op.destination, &[op.a, op.b], op.spread != Spread::Bitwise);
        self.write_scalar(op.scc_out, Vec::new());
    }

    fn system(&mut self, system: System) {
        let index = self.wave.index;
        match system {
            System::GetRegister { destination, field } => {
                let mut sources = vec![Place::hardware(index, field.register)];
                if field.has_scc() {
                    sources.push(Place::scalar(index, Slot::SCC));
                }
                self.write_scalar(destination, sources);
            }
            System::SetRegister { source, field, .. } => {
                let (place, mut sources) = (
                    Place::hardware(index, field.register),
                    self.scalars(&[source.low]),
                );
                if field.has_scc() {
                    self.write_scalar(Slot::SCC, sources.clone());
                }
                if self.chip.writable(field.register) & !field.mask != 0 {
                    sources.push(place);
                }
                self.single(place, sources);
            }
            System::SetBanks(_) => {
                let mode = Place::hardware(index, Hwreg::Mode);
                self.single(mode, vec![mode]);
            }
            System::Allocate(_)
            | System::Signal {
                tells_if_first: true,
                ..
            } => self.write_scalar(Slot::SCC, Vec::new()),
            System::GetBarrier { destination, .. } => self.write_scalar(destination, Vec::new()),
            System::Ask { destination, .. }
            | System::Jump {
                link: destination, ..
            } => self.copy(destination, &[], false),
            _ => {}
        }
    }

    fn vector(
        &mut self,
        destination: u8,
        offset: u32,
        sources: &[VectorSource],
        source_offset: u32,
    ) {
        let wave = self.wave;
        let register = wave
            .banked(Bank::Destination.vgpr(destination))
            .saturating_add(offset);
        for (lane, count) in runs(self.exec()).filter(|_| register < wave.vgprs.count()) {
            let sources = sources
                .iter()
                .zip(Bank::SOURCES)
                .filter_map(|(source, bank)| match *source {
                    VectorSource::Scalar(source) => source
                        .low
                        .is_real()
                        .then(|| (Place::scalar(wave.index, source.low), false)),
                    VectorSource::Vgpr(number) => {
                        let register = wave
                            .readable(wave.banked(bank.vgpr(number)).saturating_add(source_offset));
                        Some((self.vgpr(register, lane), true))
                    }
                });
            let flow = Flow {
                first: self.vgpr(register, lane),
                count,
                sources: sources.collect(),
            };
            self.flows.push(flow);
        }
    }

    fn memory(&self, is_lds: bool, address: u64) -> Option<Place> {
        let (wave, row_bytes) = (self.wave.index, 4 * self.wave.size());
        let lds = is_lds.then(|| self.hardware.lds_of(wave));
        let (area, offset_bytes) = self.wave.memory.locate(lds, address & !3, 4)?;
        Some(match area {
            Area::Record => Place::Record { wave, offset_bytes },
            Area::Lds => Place::Lds {
                group: self.hardware.barriers.group_of(wave),
                offset_bytes,
            },
            Area::Scratch => Place::Scratch {
                wave,
                lane: offset_bytes % row_bytes / 4,
                offset_bytes: offset_bytes / row_bytes * 4,
            },
        })
    }

    fn scalar_load(&mut self, load: &ScalarLoad) {
        let Ok((address, _)) = load.address(self.wave, self.chip) else {
            return;
        };
        for dword in 0..load.dwords {
            let source = self.memory(false, address.wrapping_add(4 * u64::from(dword)));
            self.write_scalar(load.destination.plus(dword), Vec::from_iter(source));
        }
    }

    fn access(&mut self, access: &Access) {
        let wave = self.wave;
        for &(vgpr, offset) in access.data[..access.dwords.into()]
            .iter()
            .filter(|_| wave.vgprs.count() != 0)
        {
            let is_row = address::of_row(wave, self.chip, access, offset).is_some();
            let stretches: Vec<(u32, u32)> = match is_row {
                true => runs(self.exec()).collect(),
                false => set_bits(self.exec()).map(|lane| (lane as u32, 1)).collect(),
            };
            for (lane, count) in stretches {
                let address =
                    address::of_lane(wave, self.chip, access.addressing, lane, offset, 1).ok();
                let memory =
                    address.and_then(|address| self.memory(access.addressing.is_lds(), address));
                let register = wave.banked(vgpr);
                let (first, source) = match memory {
                    Some(memory) if access.is_store => {
                        (memory, Some(self.vgpr(wave.readable(register), lane)))
                    }
                    _ if !access.is_store && register < wave.vgprs.count() => {
                        (self.vgpr(register, lane), memory)
                    }
                    _ => continue,
                };
                self.flows.push(Flow {
                    first,
                    count,
                    sources: source.map(|source| (source, true)).into_iter().collect(),
                });
            }
        }
    }
}

/// The stretches of set bits, as first bit and length.
fn runs(mut mask: u64) -> impl Iterator<Item = (u32, u32)> {
    std::iter::from_fn(move || {
        let first = (mask != 0).then(|| mask.trailing_zeros())?;
        let count = (mask >> first).trailing_ones();
        mask &= !crate::word::low_bits(first + count);
        Some((first, count))
    })
}

/// What `place` holds, or `None` if there is no such place now.
pub(crate) fn read(hardware: &Hardware, chip: &'static Chip, place: Place) -> Option<Word> {
    let in_region = |region: &crate::hardware::memory::Region, offset_bytes: u32| {
        (offset_bytes < region.size_bytes).then(|| region.store.get(offset_bytes as usize / 4))
    };
    let wave_at = |index: usize| hardware.waves.get(index);
    match place {
        Place::Scalar { wave, number } => Some(
            wave_at(wave)?
                .scalars
                .get(Some(Slot(number)).filter(|slot| slot.is_real())?),
        ),
        Place::Hardware { wave, id } => {
            let register = Hwreg::with_id(id).filter(|&it| chip.has(it))?;
            wave_at(wave).map(|_| hardware.view(wave, chip).register(register))
        }
        Place::Vgpr {
            wave,
            register,
            lane,
        } => {
            let wave = wave_at(wave)?;
            (register < wave.vgprs.count() && lane < wave.size())
                .then(|| wave.vgprs.lane(register, lane))
        }
        Place::Record { wave, offset_bytes } => {
            in_region(&wave_at(wave)?.memory.record, offset_bytes)
        }
        Place::Scratch {
            wave,
            lane,
            offset_bytes,
        } => {
            let wave = wave_at(wave).filter(|wave| lane < wave.size())?;
            in_region(
                &wave.memory.scratch,
                (offset_bytes & !3)
                    .checked_mul(wave.size())?
                    .checked_add(4 * lane)?,
            )
        }
        Place::Lds {
            group,
            offset_bytes,
        } => in_region(&hardware.lds.get(group)?.region, offset_bytes),
    }
}
