//! What decoding can tell of an instruction beyond its meaning: its registers and its sorts.

use std::ops::Range;

use super::op::{
    Access, Addressing, Condition, Destination, Direction, Half, Indexing, Kind, Message, Op,
    Packing, Repeats, Shuffle, Source, System, VectorSource, Vgpr, attention,
};
use super::operand::Operands;
use crate::family::{Allocation, Family, Sgprs, sort};
use crate::vocabulary::{Hwreg, Slot, low_bits};

pub(super) const EXEC: u128 = 3 << Slot::EXEC.0;
pub(super) const VCC: u128 = 3 << Slot::VCC.0;
/// The names that some chips give to the top of the allocation.
pub(super) const ALIASES: u128 = (1 << Slot::SGPRS) - (1 << Slot::FIRST_ALIAS.0);

pub(super) fn describe(operands: &Operands, unit: u32, kind: Kind, image: &Range<usize>) -> Op {
    let family = operands.family;
    let mut names = Names::default();
    names.add(&kind, family);
    if unit & sort::VECTOR != 0 {
        names.reads |= EXEC;
    }
    let mut sorts = unit | sorts(&kind, family);
    if operands.mnemonic == "s_sleep" && operands.immediate().is_some_and(|it| it & 0x7F >= 2)
        || operands.mnemonic == "s_sleep_var"
    {
        sorts |= sort::LONG_SLEEP;
    }
    let leaves = matches!(kind, Kind::Branch(branch) if !image.contains(&branch.target.index()));
    let mut op = Op {
        kind,
        size_words: operands.instruction.size_words() as u32,
        sorts,
        reads: names.reads,
        writes: names.writes,
        attention: attention::ALWAYS * u32::from(leaves),
        window: 0,
        marks: Op::RAN,
        repeats: Repeats::ONCE,
    };
    op.attention |= attention_of(&op, family);
    op
}

/// An instruction that is no branch, without what its neighbours have added to it.
pub(super) fn out_of_context(op: &Op, family: &Family) -> Op {
    let is_unmodelled = matches!(op.kind, Kind::Unmodelled);
    Op {
        attention: attention_of(op, family) | (attention::ALWAYS * u32::from(is_unmodelled)),
        window: 0,
        marks: Op::RAN,
        repeats: Repeats::ONCE,
        ..op.clone()
    }
}

fn attention_of(op: &Op, family: &Family) -> u32 {
    let when = |holds: bool, bit: u32| if holds { bit } else { 0 };
    let named = op.reads | op.writes;
    let memory = sort::SCALAR_MEMORY | sort::VECTOR_MEMORY | sort::LDS;
    let is_near = match &op.kind {
        Kind::Access(access) => access.is_near,
        Kind::ScalarAccess(access) => access.is_near,
        _ => false,
    };

    let mut bits = attention::EVERYTHING
        | when(is_near, attention::CACHED)
        | when(
            op.sorts & sort::VECTOR != 0,
            attention::VECTORS | attention::SKIPPED,
        )
        | when(op.sorts & memory != 0, attention::MEMORY)
        | when(named != 0, attention::IN_FLIGHT)
        | sharing(&op.kind, family);
    if family.files.sgprs != Sgprs::Fixed {
        bits |= when(named & ALIASES != 0, attention::ALIASED);
        let numbered = named & (Slot::FIRST_ALIAS.bit() - 1);
        for sgprs in (16..Slot::FIRST_ALIAS.0.into()).step_by(16) {
            bits |= when(numbered >> sgprs != 0, attention::beyond(sgprs));
        }
    }
    bits
}

/// The bit of [`attention`] under which an instruction must go by way of the machine, if any.
fn sharing(kind: &Kind, family: &Family) -> u32 {
    match kind {
        Kind::System(System::GetRegister { field, .. } | System::SetRegister { field, .. }) => {
            match field.register {
                Hwreg::Flags => attention::SHARED,
                Hwreg::State if family.has_split_barriers() => attention::SHARED,
                Hwreg::Status => attention::AT_TRAP_BARRIER,
                _ => 0,
            }
        }
        Kind::System(System::Sleep | System::SetBanks(_)) => 0,
        Kind::System(_) => attention::SHARED,
        _ => 0,
    }
}

#[derive(Default)]
struct Names {
    reads: u128,
    writes: u128,
}

fn registers(first: Slot, count: u8) -> u128 {
    first.bit().wrapping_mul(low_bits(count.into()).into())
}

impl Names {
    fn read(&mut self, source: Source) {
        self.reads |= source.low.bit() | source.high.bit();
    }

    fn write(&mut self, destination: Destination) {
        self.writes |= destination.low.bit() | destination.high.bit();
    }

    fn read_vector(&mut self, source: VectorSource) {
        if let VectorSource::Scalar(source) = source {
            self.read(source);
        }
    }

    fn add(&mut self, kind: &Kind, family: &Family) {
        match *kind {
            Kind::Scalar(op) | Kind::SaveExec { op, .. } => {
                self.read(op.a);
                self.read(op.b);
                self.write(op.destination);
                self.reads |= op.scc_in.bit();
                self.writes |= op.scc_out.bit();
                if matches!(kind, Kind::SaveExec { .. }) {
                    self.writes |= EXEC;
                }
            }
            Kind::IndexedMove(op) => {
                self.reads |= Slot::M0.bit();
                match op.indexing {
                    Indexing::Destination | Indexing::HighToDestination => self.read(op.source),
                    Indexing::Source => self.write(Destination::register(op.destination, op.wide)),
                    _ => {}
                }
            }
            Kind::Branch(branch) => match branch.condition {
                Condition::Always => {}
                Condition::Scc(_) => self.reads |= Slot::SCC.bit(),
                Condition::MaskIsZero(mask, _) => self.reads |= registers(mask, 2),
            },
            Kind::ScalarAccess(access) => {
                self.read(access.register_offset);
                self.reads |= registers(access.base, if access.is_buffer { 4 } else { 2 });
                let data = |count: u8| registers(access.data, count * access.dwords);
                let (stored, loaded) = match access.atomic {
                    Some(atomic) => (1 + u8::from(atomic.has_second), atomic.returns),
                    None => (access.is_store.into(), !access.is_store),
                };
                self.reads |= data(stored);
                self.writes |= data(loaded.into());
            }
            Kind::VectorMove(op) => {
                self.read_vector(op.source);
                self.reads |= Slot::M0.bit() * u128::from(op.indexing != Indexing::None);
            }
            Kind::Lanes(op) => {
                op.sources.into_iter().for_each(|it| self.read_vector(it));
                self.read(op.mask_in);
                self.writes |= registers(op.mask_out, 2) | (EXEC * u128::from(op.also_sets_exec));
            }
            Kind::ReadLane {
                destination, lane, ..
            } => {
                self.read(lane.unwrap_or(Source::ZERO));
                self.writes |= destination.bit();
            }
            Kind::WriteLane { source, lane, .. } => {
                self.read(source);
                self.read(lane);
            }
            Kind::Access(ref access) => self.add_access(access),
            Kind::SetSkip { source, bit } => {
                self.read(source);
                self.read(bit);
            }
            Kind::SetIndexing {
                index, operands, ..
            } if index.is_some() || operands.is_some() => {
                self.read(index.unwrap_or(Source::ZERO));
                self.reads |= Slot::M0.bit();
                self.writes |= Slot::M0.bit();
            }
            Kind::Swap(op) => {
                self.reads |= Slot::M0.bit() * u128::from(op.indexing != Indexing::None);
            }
            Kind::Both { ref halves, .. } => halves.iter().for_each(|half| self.add(half, family)),
            Kind::ReadUnknown { destination, .. } => self.writes |= destination.bit(),
            Kind::ReadClock(destination) => self.write(destination),
            Kind::System(system) => self.add_system(system, family),
            _ => {}
        }
    }

    fn add_access(&mut self, access: &Access) {
        match access.addressing {
            Addressing::GlobalByLane { base }
            | Addressing::Global {
                base: Some(base), ..
            } => self.reads |= registers(base, 2),
            Addressing::Scratch { offset, .. } => self.read(offset),
            Addressing::Buffer {
                descriptor, offset, ..
            } => {
                self.read(offset);
                self.reads |= registers(descriptor, 4);
            }
            Addressing::LdsByLane => self.reads |= Slot::M0.bit(),
            Addressing::Global { base: None, .. } | Addressing::Lds { .. } => {}
        }
        if matches!(access.direction, Direction::LoadToLds) && !access.is_asynchronous {
            self.reads |= Slot::M0.bit();
        }
    }

    fn add_system(&mut self, system: System, family: &Family) {
        let scc = |is_used: bool| Slot::SCC.bit() * u128::from(is_used);
        match system {
            System::GetRegister { destination, field } => {
                self.reads |= scc(field.overlaps(family.roles.scc));
                self.writes |= destination.bit();
            }
            System::SetRegister { source, field, .. } => {
                self.read(source);
                self.writes |= scc(field.overlaps(family.roles.scc));
            }
            System::Allocate(source) => {
                self.read(source);
                self.writes |= scc(true);
            }
            System::Signal {
                barrier,
                tells_if_first,
            } => {
                self.read(barrier);
                self.writes |= scc(tells_if_first);
            }
            System::GetBarrier {
                destination,
                barrier,
            } => {
                self.read(barrier);
                self.writes |= destination.bit();
            }
            System::InitBarrier(source) => self.read(source),
            System::Ask { destination, .. } => self.write(destination),
            System::Tell(Message::Interrupt) => self.reads |= Slot::M0.bit(),
            System::Tell(_) => self.writes |= EXEC,
            System::Jump { target, link, .. } => {
                self.read(target);
                self.write(link);
            }
            System::Return { target, mode } => {
                self.read(target);
                self.read(mode.unwrap_or(Source::ZERO));
            }
            _ => {}
        }
    }
}

/// What the hazard rules ask about an instruction, beyond its unit.
fn sorts(kind: &Kind, family: &Family) -> u32 {
    let when = |holds: bool, sort: u32| if holds { sort } else { 0 };
    let is_acc = |vgpr: Vgpr| u32::from(vgpr.number) >= Allocation::FIRST_ACC;
    match *kind {
        Kind::Branch(_) => sort::BRANCH,
        Kind::IndexedMove(_) => sort::INDEXED_MOVE,
        Kind::ReadLane { .. } => sort::READ_LANE,
        Kind::WriteLane { .. } => sort::WRITE_LANE | sort::WRITE_VGPR,
        Kind::SetSkip { .. } => sort::SET_SKIP,
        Kind::Swap(op) => sort::WRITE_VGPR | when(op.lane_distance != 0, sort::PERMLANE),
        Kind::Both { ref halves, .. } => sorts(&halves[0], family) | sorts(&halves[1], family),
        Kind::Lanes(op) => {
            let is_high = matches!(
                op.packing,
                Packing::One {
                    result: Some(Half::High),
                    ..
                }
            );
            when(op.destination_dwords != 0, sort::WRITE_VGPR)
                | when(is_high, sort::WRITE_HIGH_HALF)
                | when(matches!(op.shuffle, Shuffle::Dpp(_)), sort::DPP)
                | when(matches!(op.shuffle, Shuffle::Chosen { .. }), sort::PERMLANE)
        }
        Kind::VectorMove(op) if is_acc(op.destination) => sort::WRITE_ACCUMULATOR,
        Kind::VectorMove(op) => {
            let reads_acc = matches!(op.source, VectorSource::Vgpr(vgpr) if is_acc(vgpr));
            sort::WRITE_VGPR | when(reads_acc, sort::READ_ACCUMULATOR)
        }
        Kind::Access(access) => {
            let (is_buffer, has_sgpr_offset) = match access.addressing {
                Addressing::Buffer { offset, .. } => (true, offset.low.is_real()),
                _ => (false, false),
            };
            let is_wide = match access.direction {
                Direction::Store => access.dwords > 2,
                Direction::Atomic { second, .. } => access.dwords == 2 && second.is_some(),
                _ => false,
            };
            let fills = matches!(access.direction, Direction::LoadToLds) && !access.is_asynchronous;
            let is_by_lane = matches!(access.addressing, Addressing::LdsByLane);
            when(fills && is_buffer, sort::BUFFER_TO_LDS)
                | when(fills && !is_buffer || is_by_lane, sort::LDS_AT_M0)
                | when(
                    is_wide && !has_sgpr_offset && !access.addressing.is_lds(),
                    sort::WIDE_STORE,
                )
        }
        Kind::System(System::GetRegister { field, .. }) => {
            sort::GET_REGISTER | when(field.register == Hwreg::Mode, sort::GET_MODE)
        }
        Kind::System(System::SetRegister { field, .. }) => {
            let skips = field.overlaps(family.roles.skips_vectors);
            sort::SET_REGISTER
                | when(field.register == Hwreg::Flags, sort::SET_FLAGS)
                | when(skips, sort::SET_SKIP_BIT)
        }
        Kind::System(System::Return { .. }) => sort::RETURN,
        Kind::System(System::Tell(_)) => sort::MESSAGE,
        _ => 0,
    }
}
