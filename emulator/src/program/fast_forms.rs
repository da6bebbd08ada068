//! The common instructions again, in the forms that the fast loop runs.

use std::ops::Range;

use super::meaning::Meaning;
use super::op::{
    Access, Addressing, Condition, Direction, Indexing, Kind, LaneOp, Op, Part, Position,
    ScalarAccess, ScalarOp, Source, System, VectorMove, VectorSource, Vgpr, Wait,
};
use crate::family::{Family, ReplayRule};
use crate::vocabulary::{Bits, Hwreg, Site, Slot};

#[derive(Clone, Copy, Debug)]
pub(crate) struct FastOp {
    pub form: Form,

    pub next: Site,
    /// The SGPR pairs of an ALU instruction, on a chip with the SGPR hazard.
    pub pairs_read: u64,
    pub pairs_written: u64,
}

/// A 32-bit scalar operand: the OR of a register and a constant.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Narrow {
    pub slot: Slot,
    pub constant: u32,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Operands {
    pub a: Narrow,
    pub b: Narrow,
    pub destination: Slot,
    pub scc_in: Slot,
    pub scc_out: Slot,
}

/// One dword for each lane, with the lanes side by side in memory.
#[derive(Clone, Copy, Debug)]
pub(crate) struct RowAccess {
    pub register: u32,
    /// The address pair, the scratch offset, or the VGPR with the LDS addresses.
    pub address: Narrow,
    pub offset_bytes: i32,
    pub is_near: bool,
}

/// Whole dwords from a constant distance above an address.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ScalarLoad {
    pub data: Slot,
    pub dwords: u8,
    pub base: Slot,
    pub offset_bytes: i32,
    pub is_near: bool,
}

/// M0 is added to a register's number where its mask is all ones.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Indexed {
    pub source: u32,
    pub destination: u32,
    pub source_mask: u32,
    pub destination_mask: u32,
}

#[derive(Clone, Copy, Debug)]
#[repr(u8)]
pub(crate) enum Form {
    /// Left to the general loop.
    Other,
    Nop,
    // Those that make up most of a handler are spared the call through a pointer.
    Move(Operands),
    Add(Operands),
    /// `a` is a register and `b` a constant.
    AddConstant(Operands),
    AddWithCarry(Operands),
    Subtract(Operands),
    And(Operands),
    Less(Operands),
    Equal(Operands),
    Scalar(Operands, Meaning),
    MovePair(Indexed),
    GetRegister {
        destination: Slot,
        field: Bits,
    },
    SetRegister {
        source: Narrow,
        field: Bits,
    },
    LoadScalars(ScalarLoad),
    /// Taken if the register holds `wanted`.
    Branch {
        slot: Slot,
        wanted: u32,
        target: Site,
        decides_return: bool,
    },
    WaitIdle,
    Wait(Wait),
    MoveRow(Indexed),
    Splat {
        value: u32,
        destination: u32,
    },
    AddToRow {
        constant: u32,
        source: u32,
        destination: u32,
    },
    WriteLane {
        source: Narrow,
        lane: Narrow,
        destination: u32,
    },
    LoadGlobal(RowAccess),
    StoreGlobal(RowAccess),
    LoadScratch(RowAccess),
    StoreScratch(RowAccess),
    /// Four rows, one after the other.
    LoadScratchQuad(RowAccess),
    StoreScratchQuad(RowAccess),
    LoadLds(RowAccess),
    StoreLds(RowAccess),
}

impl Form {
    /// Whether it waits for the scalar results in flight, or looks at them. No other form does.
    #[inline(always)]
    pub fn bears_scalars_in_flight(&self) -> bool {
        matches!(
            self,
            Self::WaitIdle | Self::Wait(Wait { scalar: 0, .. }) | Self::LoadScalars(_)
        )
    }
}

impl FastOp {
    /// Takes over what was learnt about a branch from the whole image.
    pub(super) fn update(&mut self, op: &Op) {
        if let (Form::Branch { decides_return, .. }, Kind::Branch(branch)) =
            (&mut self.form, &op.kind)
        {
            *decides_return = branch.decides_return;
        }
    }
}

pub(super) fn lower(
    family: &Family,
    op: &Op,
    mnemonic: &str,
    site: Site,
    image: &Range<usize>,
) -> FastOp {
    let next = Site(site.0 + op.size_words);
    // Leaving the image is a finding, which names the last instruction that the general loop ran.
    let leaves = !image.contains(&next.index())
        || matches!(op.kind, Kind::Branch(branch) if !image.contains(&branch.target.index()));
    // These rules look at every instruction.
    let has_rules = !family.hazards.wait_states.is_empty()
        || family.hazards.has_memory_hazards
        || !matches!(family.memory.replay, ReplayRule::None);
    let form = form(family, &op.kind, mnemonic).filter(|_| !leaves && !has_rules);
    let (read, written) = match op.kind {
        Kind::Scalar(op) => ([op.a, op.b], op.destination.low),
        Kind::WriteLane { source, lane, .. } => ([source, lane], Slot::SINK),
        Kind::System(System::GetRegister { destination, .. }) => ([Source::ZERO; 2], destination),
        Kind::System(System::SetRegister { source, .. }) => ([source, Source::ZERO], Slot::SINK),
        _ => ([Source::ZERO; 2], Slot::SINK),
    };
    let pair = |slot: Slot| slot.pair_bit() * u64::from(family.hazards.has_sgpr_hazard);
    FastOp {
        form: form.unwrap_or(Form::Other),

        next,
        pairs_read: pair(read[0].low) | pair(read[1].low),
        pairs_written: pair(written),
    }
}

fn narrow(source: Source) -> Option<Narrow> {
    let constant = source.constant.try_into().ok()?;
    (!source.high.is_real()).then_some(Narrow {
        slot: source.low,
        constant,
    })
}

fn constant(source: Source) -> Option<u32> {
    narrow(source)
        .filter(|it| !it.slot.is_real())
        .map(|it| it.constant)
}

fn indexed(source: u32, destination: u32, indexing: Indexing) -> Option<Indexed> {
    let (source_mask, destination_mask) = indexing.offsets(u32::MAX);
    matches!(indexing, Indexing::Source | Indexing::Destination).then_some(Indexed {
        source,
        destination,
        source_mask,
        destination_mask,
    })
}

/// The fast loop runs while the banks of all other positions are zero.
fn number(vgpr: Vgpr) -> Option<u32> {
    (vgpr.position != Position::Source2).then_some(vgpr.number.into())
}

/// Whether an access concerns neither the machine nor a rule on when it may come.
fn is_quiet(register: Hwreg) -> bool {
    use Hwreg::{ClockLow, Flags, Replay, State, XnackMask};
    !matches!(register, State | Flags | ClockLow | Replay | XnackMask)
}

/// Whether a register decides if the fast loop may run.
fn is_mode(family: &Family, register: Hwreg) -> bool {
    family.roles.banks.within(register) | family.roles.dependency_mode.within(register) != 0
}

fn scalar_load(access: &ScalarAccess) -> Option<Form> {
    let is_plain = !access.is_store
        && !access.is_buffer
        && access.part.bytes == 4
        && constant(access.register_offset) == Some(0)
        && access.offset_bytes >= 0
        && access.offset_bytes % 4 == 0;
    let ends = [
        access.data.index() + usize::from(access.dwords),
        access.base.index() + 2,
    ];
    (is_plain && ends.iter().all(|&end| end <= Slot::SCC.index())).then_some(Form::LoadScalars(
        ScalarLoad {
            data: access.data,
            dwords: access.dwords,
            base: access.base,
            offset_bytes: access.offset_bytes,
            is_near: access.is_near,
        },
    ))
}

fn form(family: &Family, kind: &Kind, mnemonic: &str) -> Option<Form> {
    Some(match *kind {
        Kind::Nop(_) if mnemonic.starts_with("s_") => Form::Nop,
        Kind::Wait(Wait::IDLE) => Form::WaitIdle,
        Kind::Wait(wait) => Form::Wait(wait),
        Kind::Scalar(op) => scalar(op, mnemonic)?,
        Kind::IndexedMove(op)
            if op.wide && op.source.low.0 < Slot::SGPRS && op.destination.0 < Slot::SGPRS =>
        {
            Form::MovePair(indexed(
                op.source.low.0.into(),
                op.destination.0.into(),
                op.indexing,
            )?)
        }
        Kind::System(System::GetRegister { destination, field }) if is_quiet(field.register) => {
            Form::GetRegister { destination, field }
        }
        Kind::System(System::SetRegister { source, field, .. })
            if is_quiet(field.register)
                && field.register.is_stored()
                && !is_mode(family, field.register) =>
        {
            Form::SetRegister {
                source: narrow(source)?,
                field,
            }
        }
        Kind::ScalarAccess(access) => scalar_load(&access)?,
        Kind::Branch(branch) => {
            let (slot, wanted) = match branch.condition {
                Condition::Always => (Slot::ZERO, 0),
                Condition::Scc(wanted) => (Slot::SCC, wanted.into()),
                Condition::MaskIsZero(..) => return None,
            };
            Form::Branch {
                slot,
                wanted,
                target: branch.target,
                decides_return: false,
            }
        }
        Kind::VectorMove(VectorMove {
            destination,
            source,
            indexing,
        }) => match source {
            VectorSource::Vgpr(source) => {
                Form::MoveRow(indexed(number(source)?, number(destination)?, indexing)?)
            }
            VectorSource::Scalar(source) if indexing == Indexing::None => Form::Splat {
                value: constant(source)?,
                destination: number(destination)?,
            },
            _ => return None,
        },
        Kind::Lanes(LaneOp {
            destination,
            sources:
                [VectorSource::Scalar(addend), VectorSource::Vgpr(source), _]
                | [VectorSource::Vgpr(source), VectorSource::Scalar(addend), _],
            ..
        }) if mnemonic == "v_add_nc_u32" => Form::AddToRow {
            constant: constant(addend)?,
            source: number(source)?,
            destination: number(destination)?,
        },
        Kind::WriteLane {
            destination,
            source,
            lane,
        } => Form::WriteLane {
            source: narrow(source)?,
            lane: narrow(lane)?,
            destination: number(destination)?,
        },
        Kind::Access(access) if access.part == Part::DWORD => row_access(&access)?,
        _ => return None,
    })
}

fn scalar(op: ScalarOp, mnemonic: &str) -> Option<Form> {
    let operands = Operands {
        a: narrow(op.a)?,
        b: narrow(op.b)?,
        destination: op.destination.low,
        scc_in: op.scc_in,
        scc_out: op.scc_out,
    };
    Some(match mnemonic {
        _ if op.destination.high.is_real() => return None,
        "s_mov_b32" => Form::Move(operands),
        "s_add_co_u32" if op.a.low.is_real() && !op.b.low.is_real() => Form::AddConstant(operands),
        "s_add_co_u32" => Form::Add(operands),
        "s_add_co_ci_u32" => Form::AddWithCarry(operands),
        "s_sub_co_u32" => Form::Subtract(operands),
        "s_and_b32" => Form::And(operands),
        "s_cmp_lt_u32" => Form::Less(operands),
        "s_cmp_eq_u32" => Form::Equal(operands),
        _ => Form::Scalar(operands, op.meaning),
    })
}

fn row_access(access: &Access) -> Option<Form> {
    type Make = fn(RowAccess) -> Form;
    let (vgpr, offset_bytes) = access.data[0];
    let (address, load, store): (_, Make, Make) = match access.addressing {
        // With only an immediate offset, there is a rule on alignment.
        Addressing::Scratch { offset, vgpr: None }
            if access.dwords == 4 && offset.low.is_real() =>
        {
            (offset, Form::LoadScratchQuad, Form::StoreScratchQuad)
        }
        _ if access.dwords != 1 => return None,
        Addressing::GlobalByLane { base } => (
            Source::register(base, false),
            Form::LoadGlobal,
            Form::StoreGlobal,
        ),
        Addressing::Scratch { offset, vgpr: None } if offset_bytes % 4 == 0 => {
            (offset, Form::LoadScratch, Form::StoreScratch)
        }
        Addressing::Lds { vgpr } => (
            Source::constant(number(vgpr)?.into()),
            Form::LoadLds,
            Form::StoreLds,
        ),
        _ => return None,
    };
    let row = RowAccess {
        register: number(vgpr)?,
        address: narrow(address)?,
        offset_bytes,
        is_near: access.is_near,
    };
    match access.direction {
        Direction::Load => Some(load(row)),
        Direction::Store => Some(store(row)),
        _ => None,
    }
}
