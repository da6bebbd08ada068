//! Works out, once, which scalar registers an instruction names.

use super::op::{
    Addressing, Condition, Destination, Indexing, Kind, Op, ScalarOp, Source, System, VectorSource,
};
use crate::registers::Slot;

#[derive(Default)]
struct Footprint {
    touched: u128,
    pairs_read: u64,
    pairs_written: u64,
}

pub(super) fn complete(kind: Kind, size_words: u32) -> Op {
    let mut footprint = Footprint::default();
    footprint.add(&kind);
    let Footprint {
        touched,
        pairs_read,
        pairs_written,
    } = footprint;
    Op {
        kind,
        size_words,
        touched,
        pairs_read,
        pairs_written,
    }
}

impl Footprint {
    fn add(&mut self, kind: &Kind) {
        match kind {
            Kind::Scalar(op) | Kind::SaveExec { op, .. } => self.scalar(op),
            // The registers of an indexed move are known only when it runs.
            Kind::IndexedMove(_) => self.touch(Slot::M0, 1),
            Kind::Branch(branch) => match branch.condition {
                Condition::Always => {}
                Condition::Scc(_) => self.touch(Slot::SCC, 1),
                Condition::MaskIsZero(mask, _) => self.touch(mask, 1),
            },
            Kind::ScalarLoad(load) => {
                self.touch(load.destination, load.dwords);
                self.touch(load.base, if load.is_buffer { 4 } else { 2 });
                self.touch(load.register_offset.low, 1);
            }
            Kind::VectorMove(op) => {
                self.vector(&[op.source]);
                self.touch(Slot::M0, (op.indexing != Indexing::None).into());
            }
            Kind::Rows(op) => self.vector(&op.sources),
            Kind::Lanes(op) => {
                self.vector(&op.sources);
                self.read(Source::register(op.mask_in.low, false));
                self.touch(op.mask_out, 1);
            }
            Kind::ReadLane {
                destination, lane, ..
            } => {
                self.touch(*destination, 1);
                self.read(lane.unwrap_or(Source::register(Slot::EXEC, false)));
            }
            Kind::WriteLane { source, lane, .. } => {
                self.read(*source);
                self.read(*lane);
            }
            Kind::Access(access) => self.address(access.addressing),
            Kind::System(system) => self.system(system),
            Kind::Nop
            | Kind::DsNop
            | Kind::Wait(_)
            | Kind::WaitAlu(_)
            | Kind::CacheControl { .. }
            | Kind::Illegal
            | Kind::Unmodelled => {}
        }
    }

    fn scalar(&mut self, op: &ScalarOp) {
        self.read(op.a);
        self.read(op.b);
        self.write(op.destination);
        self.touch(op.scc_in, 1);
        self.touch(op.scc_out, 1);
    }

    fn vector(&mut self, sources: &[VectorSource]) {
        self.touch(Slot::EXEC, 1);
        for source in sources {
            if let VectorSource::Scalar(source) = source {
                self.read(*source);
            }
        }
    }

    fn address(&mut self, addressing: Addressing) {
        self.touch(Slot::EXEC, 1);
        match addressing {
            Addressing::GlobalByLane { base }
            | Addressing::Global {
                base: Some(base), ..
            } => {
                self.touch(base, 2);
            }
            Addressing::Scratch { offset, .. } => self.touch(offset.low, 1),
            Addressing::Buffer {
                descriptor, offset, ..
            } => {
                self.touch(descriptor, 4);
                self.touch(offset.low, 1);
            }
            Addressing::LdsByLane => self.touch(Slot::M0, 1),
            Addressing::Global { base: None, .. } | Addressing::Lds { .. } => {}
        }
    }

    fn system(&mut self, system: &System) {
        match *system {
            System::GetRegister { destination, field } => {
                self.write(Destination::register(destination, false));
                self.touch(Slot::SCC, field.has_scc().into());
            }
            System::SetRegister { source, field, .. } => {
                self.read(source);
                self.touch(Slot::SCC, field.has_scc().into());
            }
            System::Signal {
                barrier,
                tells_if_first,
            } => {
                self.read(barrier);
                self.touch(Slot::SCC, tells_if_first.into());
            }
            System::Allocate(source) | System::InitBarrier(source) | System::Return(source) => {
                self.read(source);
            }
            System::GetBarrier {
                destination,
                barrier,
            } => {
                self.touch(destination, 1);
                self.read(barrier);
            }
            System::Ask { destination, .. } => {
                self.touch(destination.low, 1);
                self.touch(destination.high, 1);
            }
            System::Jump { target, link, .. } => {
                self.read(target);
                self.write(link);
            }
            System::Interrupt => self.touch(Slot::M0, 1),
            System::SetBanks(_) | System::AwaitBarrier(_) | System::Sleep | System::End { .. } => {}
        }
    }

    fn touch(&mut self, first: Slot, count: u8) {
        self.touched |= (0..count).fold(0, |bits, index| bits | first.plus(index).bit());
    }

    fn read(&mut self, source: Source) {
        self.touched |= source.low.bit() | source.high.bit();
        self.pairs_read |= source.low.pair_bit();
    }

    fn write(&mut self, destination: Destination) {
        self.touched |= destination.low.bit() | destination.high.bit();
        self.pairs_written |= destination.low.pair_bit();
    }
}
