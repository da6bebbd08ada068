//! Lowers vector ALU instructions.

use cwsr_isa::{Field, Format, Instruction};

use super::lane_table::permutation;
use super::op::{
    Half, Indexing, Kind, LaneOp, Packing, Position, Shuffle, Source, Swap, VectorMove,
    VectorSource, Vgpr,
};
use super::operand::{Operands, cancels};
use super::vector_table::{HalfRow, Masks, half_row, row};
use crate::family::Allocation;
use crate::vocabulary::Slot;

const ZERO: VectorSource = VectorSource::Scalar(Source::ZERO);

pub(super) fn lower(operands: &Operands) -> Option<Kind> {
    if let Some(halves) = operands.instruction.halves() {
        return dual(operands, &halves);
    }
    let destination = || operands.vgpr(Field::Vdst, Position::Destination);
    let source = || operands.vector_source(Field::Src0, Position::Source0, false);
    let source_vgpr = || match source()? {
        VectorSource::Vgpr(vgpr) => Some(vgpr),
        _ => None,
    };
    let acc = |vgpr: Vgpr| Vgpr {
        number: vgpr.number + Allocation::FIRST_ACC as u16,
        ..vgpr
    };
    let acc_source = || Some(VectorSource::Vgpr(acc(source_vgpr()?)));
    let indexed = |indexing| {
        let source = VectorSource::Vgpr(source_vgpr()?);
        Some(vector_move(destination()?, source, indexing))
    };
    let swap = |indexing, lane_distance| {
        Some(Kind::Swap(Swap {
            registers: [destination()?, source_vgpr()?],
            indexing,
            lane_distance,
            halves: None,
        }))
    };
    let read_lane = |lane| match operands.written(Field::Vdst, 1)? {
        Slot::EXEC | Slot::EXEC_HI if operands.family.memory.restricts_exec => {
            Some(Kind::Forbidden("reads a lane into EXEC"))
        }
        destination => Some(Kind::ReadLane {
            destination,
            source: source_vgpr()?,
            lane,
        }),
    };
    let is_bare = operands.instruction.dpp().is_none() && !has_modifiers(operands, true);
    match operands.mnemonic {
        // These two are of a packed format, which sets the bits of some modifiers.
        "v_accvgpr_read_b32" => Some(vector_move(destination()?, acc_source()?, Indexing::None)),
        "v_accvgpr_write_b32" => Some(vector_move(acc(destination()?), source()?, Indexing::None)),
        // Its modifiers are about inactive lanes, of which the model allows it none.
        "v_permlane16_swap_b32" => swap(Indexing::None, 16),
        "v_permlane32_swap_b32" => swap(Indexing::None, 32),
        "v_nop" | "v_pipeflush" => Some(Kind::Nop(1)),
        _ if !is_bare => lane_op(operands).map(Kind::Lanes),
        "v_accvgpr_mov_b32" => Some(vector_move(
            acc(destination()?),
            acc_source()?,
            Indexing::None,
        )),
        "v_clrexcp" => Some(Kind::ClearException),
        "v_mov_b32" => Some(vector_move(destination()?, source()?, Indexing::None)),
        "v_mov_b64" => move_pair(operands),
        "v_movreld_b32" => Some(vector_move(
            destination()?,
            source()?,
            Indexing::Destination,
        )),
        "v_movrels_b32" => indexed(Indexing::Source),
        "v_movrelsd_b32" => indexed(Indexing::Both),
        "v_movrelsd_2_b32" => indexed(Indexing::Split),
        "v_swap_b32" => swap(Indexing::None, 0),
        "v_swaprel_b32" => swap(Indexing::Split, 0),
        "v_swap_b16" => {
            let [(a, a_half), (b, b_half)] = [destination()?, source_vgpr()?].map(split_half);
            Some(Kind::Swap(Swap {
                registers: [a, b],
                indexing: Indexing::None,
                lane_distance: 0,
                halves: Some([a_half, b_half]),
            }))
        }
        "v_readfirstlane_b32" => read_lane(None),
        "v_readlane_b32" => read_lane(Some(operands.source(Field::Src1, false)?)),
        "v_writelane_b32" => Some(Kind::WriteLane {
            destination: destination()?,
            source: operands.source(Field::Src0, false)?,
            lane: operands.source(Field::Src1, false)?,
        }),
        _ => lane_op(operands).map(Kind::Lanes),
    }
}

fn vector_move(destination: Vgpr, source: VectorSource, indexing: Indexing) -> Kind {
    Kind::VectorMove(VectorMove {
        destination,
        source,
        indexing,
    })
}

/// Saturation and the modifiers of floats are not modelled.
fn has_modifiers(operands: &Operands, counts_op_sel: bool) -> bool {
    let is_set = |field| operands.is_set(field);
    let are_table = operands.mnemonic.starts_with("v_bitop3");
    is_set(Field::Clamp)
        || !are_table
            && [Field::Abs, Field::Neg, Field::Omod]
                .into_iter()
                .any(is_set)
        || counts_op_sel && is_set(Field::Opsel)
}

/// Pairs are aligned, so the two moves cannot get in each other's way.
fn move_pair(operands: &Operands) -> Option<Kind> {
    let destination = operands.vgpr(Field::Vdst, Position::Destination)?;
    let word = |slot, constant: u64| Source {
        constant: constant & 0xFFFF_FFFF,
        ..Source::register(slot, false)
    };
    let [low, high] = match operands.vector_source(Field::Src0, Position::Source0, true)? {
        VectorSource::Vgpr(vgpr) if vgpr.number + 1 == destination.number => return None,
        VectorSource::Vgpr(vgpr) => [vgpr, vgpr.plus(1)].map(VectorSource::Vgpr),
        VectorSource::Scalar(it) => {
            [word(it.low, it.constant), word(it.high, it.constant >> 32)].map(VectorSource::Scalar)
        }
        VectorSource::LanesBelow(_) => return None,
    };
    Some(Kind::Both {
        halves: Box::new([
            vector_move(destination, low, Indexing::None),
            vector_move(destination.plus(1), high, Indexing::None),
        ]),
        needs_wave32: false,
    })
}

/// The guides do not let the first half write what the second reads, so one can follow the other.
fn dual(operands: &Operands, halves: &[Instruction; 2]) -> Option<Kind> {
    let [first, second] = halves;
    let written = 256 + first.field(Field::Vdst)?;
    let sources = [Field::Src0, Field::Src1, Field::Vsrc1];
    if sources.iter().any(|&it| second.field(it) == Some(written))
        || second.field(Field::Vsrc1) == Some(written - 256)
    {
        return None;
    }
    let lowered = |half| lower(&Operands::new(half, operands.family));
    Some(Kind::Both {
        halves: Box::new([lowered(first)?, lowered(second)?]),
        needs_wave32: true,
    })
}

/// In a short form, the top bit of a 16-bit operand's number picks the half.
fn split_half(vgpr: Vgpr) -> (Vgpr, Half) {
    let number = vgpr.number % 128;
    (Vgpr { number, ..vgpr }, Half::of(vgpr.number >= 128))
}

fn lane_op(operands: &Operands) -> Option<LaneOp> {
    let name = operands.mnemonic.strip_prefix("v_")?;
    let permutation = permutation(name);
    let half_row = half_row(name);
    let ([destination_dwords, a, b, c], masks, meaning) = match (permutation, half_row) {
        (Some(permutation), _) => (
            [1, 1, permutation.selectors[0], permutation.selectors[1]],
            Masks::Unused,
            row("mov_b32")?.2,
        ),
        (_, Some(half_row)) => half_row.row,
        _ => row(name)?,
    };
    let takes_op_sel = permutation.is_some() || half_row.is_some() || name == "pk_mov_b32";
    if has_modifiers(operands, !takes_op_sel) {
        return None;
    }
    let is_long = matches!(operands.instruction.format(), Format::Vop3 | Format::Vop3p);
    let read = |field, position, dwords: u8| match dwords {
        0 => Some(ZERO),
        _ => operands.vector_source(field, position, dwords == 2),
    };
    let unused = Vgpr {
        number: 0,
        position: Position::Destination,
    };
    let destination = operands.vgpr(Field::Vdst, Position::Destination);
    let third = match name {
        "mbcnt_lo_u32_b32" | "permlane_idx_gen_b32" => VectorSource::LanesBelow(Half::Low),
        "mbcnt_hi_u32_b32" => VectorSource::LanesBelow(Half::High),
        "dot2c_i32_i16" | "dot4c_i32_i8" | "dot8c_i32_i4" => VectorSource::Vgpr(destination?),
        _ => read(Field::Src2, Position::Source2, c)?,
    };
    let second = if is_long { Field::Src1 } else { Field::Vsrc1 };
    let sets_exec = name.starts_with("cmpx");
    let mut op = LaneOp {
        meaning,
        destination: destination.unwrap_or(unused),
        destination_dwords,
        sources: [
            read(Field::Src0, Position::Source0, a)?,
            read(second, Position::Source1, b)?,
            third,
        ],
        wide_sources: [a, b, c].map(|dwords| dwords == 2),
        mask_in: mask_in(operands, masks, is_long)?,
        mask_out: match masks {
            Masks::Unused | Masks::Select => Slot::SINK,
            _ if sets_exec && !operands.family.alu.cmpx_writes_mask => Slot::EXEC,
            _ if !is_long => Slot::VCC,
            Masks::Compare => operands.written(Field::Vdst, 1)?,
            _ => operands.written(Field::Sdst, 1)?,
        },
        also_sets_exec: sets_exec && operands.family.alu.cmpx_writes_mask,
        cancels: false,
        immediate: immediate(operands, name)?,
        packing: Packing::None,
        shuffle: operands
            .instruction
            .dpp()
            .map_or(Shuffle::None, Shuffle::Dpp),
    };
    if let Some(half_row) = half_row {
        op.packing = packing(operands, &half_row, &mut op)?;
    }
    if let Some(permutation) = permutation {
        let controls = operands.raw(Field::Opsel).unwrap_or(0);
        op.shuffle = Shuffle::Chosen {
            source_lane: permutation.source_lane,
            fetches_inactive: permutation.reads_all_lanes || controls & 1 != 0,
            reads_zero: !permutation.reads_all_lanes && controls & 2 != 0,
        };
    }
    match (op.packing, op.shuffle) {
        (Packing::None, Shuffle::None) => op.cancels = cancels(operands.mnemonic),
        _ => op.meaning = op.meaning.by_lane_only(),
    }
    Some(op)
}

fn mask_in(operands: &Operands, masks: Masks, is_long: bool) -> Option<Source> {
    Some(match masks {
        Masks::Select | Masks::CarryInAndOut if is_long => {
            match operands.source(Field::Src2, false)?.low {
                low if low.is_real() => Source::register(low, true),
                _ => operands.source(Field::Src2, true)?,
            }
        }
        Masks::Select | Masks::CarryInAndOut => Source::register(Slot::VCC, true),
        _ => Source::ZERO,
    })
}

/// The bits that some instructions keep in the fields of modifiers.
fn immediate(operands: &Operands, name: &str) -> Option<u8> {
    let raw = |field| operands.raw(field).unwrap_or(0) as u8;
    Some(match name {
        "bitop3_b32" | "bitop3_b16" => {
            raw(Field::Omod) << 6 | raw(Field::Abs) << 3 | raw(Field::Neg)
        }
        "dot4_i32_iu8" | "dot8_i32_iu4" => raw(Field::NegLo),
        "pk_mov_b32" => raw(Field::Opsel),
        _ if raw(Field::NegLo) != 0 => return None,
        "dot2_i32_i16" | "dot2_u32_u16" if raw(Field::OpselHi) & 3 != 3 => return None,
        _ => 0,
    })
}

/// Also takes the bits that pick halves out of the numbers of `op`'s registers.
fn packing(operands: &Operands, half_row: &HalfRow, op: &mut LaneOp) -> Option<Packing> {
    let format = operands.instruction.format();
    let pick = |field, bit: usize| Half::of(operands.raw(field).unwrap_or(0) >> bit & 1 == 1);
    let has_named_halves = operands.family.alu.names_halves && format != Format::Vop3;
    let mut sources = [None; 3];
    for at in (0..3).filter(|&at| half_row.has_narrow_source[at]) {
        let mut half = pick(Field::Opsel, at);
        match &mut op.sources[at] {
            VectorSource::Vgpr(vgpr) if has_named_halves && format != Format::Vop3p => {
                (*vgpr, half) = split_half(*vgpr);
            }
            _ => {}
        }
        // Chips differ on the bits of a float constant here, and on a negative one's high half.
        let code = operands.raw([Field::Src0, Field::Src1, Field::Src2][at]);
        let uses_high = half == Half::High || pick(Field::OpselHi, at) == Half::High;
        match code.filter(|_| half_row.row.0[1 + at] != 0) {
            Some(240..=248) => return None,
            Some(193..=208) if uses_high => return None,
            _ => sources[at] = Some(half),
        }
    }
    let is_signed = half_row.is_signed;
    if format == Format::Vop3p {
        return Some(Packing::Both {
            low: sources.map(|half| half.unwrap_or(Half::Low)),
            high: [0, 1, 2].map(|at| pick(Field::OpselHi, at)),
            is_signed,
        });
    }
    let mut result = pick(Field::Opsel, 3);
    if has_named_halves && half_row.has_narrow_result {
        (op.destination, result) = split_half(op.destination);
    }
    let keeps_other = (operands.family.alu.keeps_other_half)(operands.instruction.mnemonic());
    Some(Packing::One {
        sources,
        result: half_row.has_narrow_result.then_some(result),
        keeps_other,
        is_signed,
    })
}
