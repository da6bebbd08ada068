//! Lowers vector ALU instructions.

use cwsr_isa::{Field, Format};

use super::op::{Half, Indexing, Kind, LaneOp, RowOp, Source, VectorMove, VectorSource};
use super::operand::Operands;
use super::vector_table::{Masks, lane_semantics, row_semantics};
use crate::registers::Slot;

pub(super) fn lower(operands: &Operands) -> Option<Kind> {
    let modifiers = [
        Field::Abs,
        Field::Neg,
        Field::Clamp,
        Field::Omod,
        Field::Opsel,
    ];
    if modifiers.into_iter().any(|field| operands.is_set(field)) {
        return None;
    }
    let mnemonic = operands.mnemonic();
    let vector_move = |indexing| {
        let [source, ..] = sources(operands, [1, 0, 0])?;
        let indexes_a_scalar = matches!(source, VectorSource::Scalar(_))
            && !matches!(indexing, Indexing::None | Indexing::Destination);
        let destination = operands.vgpr(Field::Vdst)?;
        (!indexes_a_scalar).then_some(Kind::VectorMove(VectorMove {
            destination,
            source,
            indexing,
        }))
    };
    match mnemonic {
        "v_nop" => Some(Kind::Nop),
        "v_mov_b32" => vector_move(Indexing::None),
        "v_movrels_b32" => vector_move(Indexing::Source),
        "v_movreld_b32" => vector_move(Indexing::Destination),
        "v_movrelsd_b32" => vector_move(Indexing::Both),
        "v_movrelsd_2_b32" => vector_move(Indexing::Split),
        "v_readfirstlane_b32" => read_lane(operands, None),
        "v_readlane_b32" => read_lane(operands, Some(operands.source(Field::Src1, false)?)),
        "v_writelane_b32" => Some(Kind::WriteLane {
            destination: operands.vgpr(Field::Vdst)?,
            source: operands.source(Field::Src0, false)?,
            lane: operands.source(Field::Src1, false)?,
        }),
        _ => match row_semantics(mnemonic) {
            Some((count, function)) => Some(Kind::Rows(RowOp {
                lanes_below: match mnemonic {
                    "v_mbcnt_lo_u32_b32" => Some(Half::Low),
                    "v_mbcnt_hi_u32_b32" => Some(Half::High),
                    _ => None,
                },
                function,
                destination: operands.vgpr(Field::Vdst)?,
                sources: sources(operands, std::array::from_fn(|at| u8::from(at < count)))?,
            })),
            None => lane_op(operands).map(Kind::Lanes),
        },
    }
}

fn sources(operands: &Operands, sizes: [u8; 3]) -> Option<[VectorSource; 3]> {
    let second = if operands.0.format() == Format::Vop3 {
        Field::Src1
    } else {
        Field::Vsrc1
    };
    let read = |field, dwords: u8| match dwords {
        0 => Some(VectorSource::Scalar(Source::ZERO)),
        _ => operands.vector_source(field, dwords == 2),
    };
    Some([
        read(Field::Src0, sizes[0])?,
        read(second, sizes[1])?,
        read(Field::Src2, sizes[2])?,
    ])
}

fn read_lane(operands: &Operands, lane: Option<Source>) -> Option<Kind> {
    let VectorSource::Vgpr(source) = operands.vector_source(Field::Src0, false)? else {
        return None;
    };
    Some(Kind::ReadLane {
        destination: operands.written(Field::Vdst, 1)?,
        source,
        lane,
    })
}

fn lane_op(operands: &Operands) -> Option<LaneOp> {
    let ([destination_dwords, a, b, c], masks, function) = lane_semantics(operands.mnemonic())?;
    let is_vop3 = operands.0.format() == Format::Vop3;
    let mask_in = match masks {
        Masks::Select | Masks::CarryInAndOut if is_vop3 => {
            let narrow = operands.source(Field::Src2, false)?;
            if narrow.low.is_real() {
                Source::register(narrow.low, true)
            } else {
                operands.source(Field::Src2, true)?
            }
        }
        Masks::Select | Masks::CarryInAndOut => Source::register(Slot::VCC, true),
        _ => Source::ZERO,
    };
    let mask_out = match masks {
        Masks::Unused | Masks::Select => Slot::SINK,
        Masks::Compare if operands.mnemonic().starts_with("v_cmpx") => Slot::EXEC,
        _ if !is_vop3 => Slot::VCC,
        Masks::Compare => operands.written(Field::Vdst, 1)?,
        _ => operands.written(Field::Sdst, 1)?,
    };
    Some(LaneOp {
        function,
        destination: operands.vgpr(Field::Vdst).unwrap_or(0),
        destination_dwords,
        sources: sources(operands, [a, b, c])?,
        wide_sources: [a, b, c].map(|dwords| dwords == 2),
        mask_in,
        mask_out,
        selects: masks == Masks::Select,
    })
}
