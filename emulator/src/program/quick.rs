//! The common instructions again, in the forms that the quick loop runs.

use super::Site;
use super::op::{
    Addressing, Condition, Indexing, Kind, Op, Part, RowFunction, ScalarFunction, Source,
    VectorSource, Wait,
};
use crate::registers::Slot;
use crate::tally::Mark;

#[derive(Clone, Copy, Debug)]
pub(crate) struct QuickOp {
    pub form: Form,
    /// [`Mark::Ran`], or nothing for [`Form::Other`].
    pub mark: u8,
    pub next: Site,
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

#[derive(Clone, Copy, Debug)]
#[repr(u8)]
pub(crate) enum Form {
    /// Left to the general loop.
    Other,
    Nop,
    // The four that make up most of a handler are spared the call through a pointer.
    Move(Operands),
    Add(Operands),
    AddWithCarry(Operands),
    Less(Operands),
    Scalar(Operands, ScalarFunction),
    /// M0 is added to the SGPR number of a pair where its mask is all ones.
    MovePair {
        source: u32,
        destination: u32,
        source_mask: u32,
        destination_mask: u32,
    },
    /// Taken if the register holds `wanted`.
    Branch {
        slot: Slot,
        wanted: u32,
        target: Site,
        decides_return: bool,
    },
    Wait(Wait),
    /// M0 is added to the VGPR number where its mask is all ones.
    MoveRow {
        source: u32,
        destination: u32,
        source_mask: u32,
        destination_mask: u32,
    },
    Splat {
        value: u32,
        destination: u32,
    },
    /// Of a constant and a VGPR.
    Rows {
        function: RowFunction,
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
    LoadLds(RowAccess),
    StoreLds(RowAccess),
}

pub(super) fn lower(op: &Op, mnemonic: &str, site: Site, image_words: usize) -> QuickOp {
    let next = Site(site.0 + op.size_words);
    // Leaving the image is a finding, which names the last instruction that the general loop ran.
    let leaves = next.index() >= image_words
        || matches!(op.kind, Kind::Branch(branch) if branch.target.index() >= image_words);
    let form = form(&op.kind, mnemonic).filter(|_| !leaves);
    QuickOp {
        form: form.unwrap_or(Form::Other),
        mark: form.map_or(0, |_| Mark::Ran as u8),
        next,
        pairs_read: op.pairs_read,
        pairs_written: op.pairs_written,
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

fn masks(indexing: Indexing) -> Option<(u32, u32)> {
    matches!(indexing, Indexing::Source | Indexing::Destination).then(|| indexing.offsets(u32::MAX))
}

fn form(kind: &Kind, mnemonic: &str) -> Option<Form> {
    Some(match *kind {
        Kind::Nop => Form::Nop,
        Kind::Wait(wait) => Form::Wait(wait),
        Kind::Scalar(op) if !op.destination.high.is_real() => {
            let (destination, scc_in, scc_out) = (op.destination.low, op.scc_in, op.scc_out);
            let operands = Operands {
                a: narrow(op.a)?,
                b: narrow(op.b)?,
                destination,
                scc_in,
                scc_out,
            };
            match mnemonic {
                "s_mov_b32" => Form::Move(operands),
                "s_add_co_u32" => Form::Add(operands),
                "s_add_co_ci_u32" => Form::AddWithCarry(operands),
                "s_cmp_lt_u32" => Form::Less(operands),
                _ => Form::Scalar(operands, op.function),
            }
        }
        Kind::IndexedMove(op)
            if op.wide && op.source.low.0 < Slot::SGPRS && op.destination.0 < Slot::SGPRS =>
        {
            let (source_mask, destination_mask) = masks(op.indexing)?;
            let (source, destination) = (op.source.low.0.into(), op.destination.0.into());
            Form::MovePair {
                source,
                destination,
                source_mask,
                destination_mask,
            }
        }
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
                decides_return: branch.decides_return,
            }
        }
        Kind::VectorMove(op) => {
            let source = match op.source {
                VectorSource::Vgpr(source) => source,
                VectorSource::Scalar(source) if op.indexing == Indexing::None => {
                    return Some(Form::Splat {
                        value: constant(source)?,
                        destination: op.destination.into(),
                    });
                }
                VectorSource::Scalar(_) => return None,
            };
            let (source_mask, destination_mask) = masks(op.indexing)?;
            Form::MoveRow {
                source: source.into(),
                destination: op.destination.into(),
                source_mask,
                destination_mask,
            }
        }
        Kind::Rows(op) if op.lanes_below.is_none() => {
            let (constant, source) = match op.sources {
                [
                    VectorSource::Scalar(a),
                    VectorSource::Vgpr(b),
                    VectorSource::Scalar(Source::ZERO),
                ] => (constant(a)?, b),
                [VectorSource::Vgpr(a), VectorSource::Scalar(b), _]
                    if mnemonic == "v_add_nc_u32" =>
                {
                    (constant(b)?, a)
                }
                _ => return None,
            };
            Form::Rows {
                function: op.function,
                constant,
                source: source.into(),
                destination: op.destination.into(),
            }
        }
        Kind::WriteLane {
            destination,
            source,
            lane,
        } => Form::WriteLane {
            source: narrow(source)?,
            lane: narrow(lane)?,
            destination: destination.into(),
        },
        Kind::Access(access) if access.dwords == 1 && access.part == Part::DWORD => {
            type Make = fn(RowAccess) -> Form;
            let (address, load, store): (_, Make, Make) = match access.addressing {
                Addressing::GlobalByLane { base } => (
                    Source::register(base, false),
                    Form::LoadGlobal,
                    Form::StoreGlobal,
                ),
                Addressing::Scratch { offset, vgpr: None } => {
                    (offset, Form::LoadScratch, Form::StoreScratch)
                }
                Addressing::Lds { vgpr } => {
                    (Source::constant(vgpr.into()), Form::LoadLds, Form::StoreLds)
                }
                _ => return None,
            };
            let (vgpr, offset_bytes) = access.data[0];
            let row = RowAccess {
                register: vgpr.number.into(),
                address: narrow(address)?,
                offset_bytes,
                is_near: access.is_near,
            };
            if access.is_store {
                store(row)
            } else {
                load(row)
            }
        }
        _ => return None,
    })
}
