//! Lowers scalar ALU instructions.

use cwsr_isa::{Field, Format};

use super::op::{Destination, IndexedMove, Indexing, Kind, ScalarForm, ScalarOp, Source};
use super::operand::{Operands, cancels};
use super::scalar_table::{Row, Scc, row};
use crate::vocabulary::Slot;

pub(super) fn lower(operands: &Operands) -> Option<Kind> {
    let mnemonic = operands.mnemonic;
    if mnemonic.starts_with("s_movrel") || mnemonic.starts_with("s_mov_indexed") {
        return indexed_move(operands);
    }
    for (infix, keeps_old) in [("_saveexec", true), ("_wrexec", false)] {
        if mnemonic.contains(infix) {
            let row = row(&mnemonic.replace(infix, ""))?;
            let wide = row.0[0] == 2;
            let sources = [
                operands.source(Field::Ssrc0, wide)?,
                Source::register(Slot::EXEC, wide),
            ];
            return Some(Kind::SaveExec {
                op: build(operands, row, sources)?,
                keeps_old,
            });
        }
    }
    let row = row(mnemonic)?;
    let sources = sources(operands, row)?;
    build(operands, row, sources).map(Kind::Scalar)
}

fn sources(operands: &Operands, (sizes, ..): Row) -> Option<[Source; 2]> {
    let mnemonic = operands.mnemonic;
    let read = |field, dwords: u8| match dwords {
        0 => Some(Source::ZERO),
        _ => operands.source(field, dwords == 2),
    };
    let [_, a, b] = sizes;
    let sources = match operands.instruction.format() {
        Format::Sopk if mnemonic.starts_with("s_cmpk") => {
            let immediate = operands.immediate()?;
            let extended = if mnemonic.ends_with("i32") {
                immediate as i16 as u32
            } else {
                immediate.into()
            };
            [read(Field::Sdst, a)?, Source::constant(extended.into())]
        }
        // These do not care about the order, or want the immediate first.
        Format::Sopk => {
            let immediate = Source::constant(u64::from(operands.immediate()? as i16 as u32));
            [immediate, read(Field::Sdst, b)?]
        }
        Format::Sop1 if mnemonic.starts_with("s_bitset") => {
            [read(Field::Sdst, a)?, read(Field::Ssrc0, b)?]
        }
        Format::Sop1 => [read(Field::Ssrc0, a)?, read(Field::Sdst, b)?],
        _ => [read(Field::Ssrc0, a)?, read(Field::Ssrc1, b)?],
    };
    // The idioms whose result does not depend on the register, defined or not.
    if sources[0] == sources[1] && cancels(mnemonic) {
        return Some([Source::ZERO; 2]);
    }
    Some(sources)
}

fn build(operands: &Operands, row: Row, [a, b]: [Source; 2]) -> Option<ScalarOp> {
    let (sizes, scc, meaning) = row;
    let bitwise = [
        "mov", "cmov", "cselect", "and", "or", "xor", "nand", "nor", "xnor", "not",
    ];
    Some(ScalarOp {
        meaning,
        a,
        b,
        destination: match sizes[0] {
            0 => Destination::NONE,
            dwords => operands.destination(Field::Sdst, dwords == 2)?,
        },
        scc_in: if matches!(scc, Scc::Read | Scc::Both) {
            Slot::SCC
        } else {
            Slot::ZERO
        },
        scc_out: if matches!(scc, Scc::Written | Scc::Both) {
            Slot::SCC
        } else {
            Slot::SINK
        },
        keeps_halves_apart: bitwise
            .iter()
            .any(|stem| operands.mnemonic[2..].starts_with(stem)),
        form: match sizes {
            _ if operands.mnemonic.starts_with("s_mov") => ScalarForm::Move,
            _ if sizes.contains(&2) => ScalarForm::Wide,
            _ if matches!(scc, Scc::Read | Scc::Both) => ScalarForm::NarrowWithScc,
            _ => ScalarForm::Narrow,
        },
    })
}

fn indexed_move(operands: &Operands) -> Option<Kind> {
    let (indexing, wide) = match operands.mnemonic {
        "s_movrels_b32" => (Indexing::Source, false),
        "s_movrels_b64" => (Indexing::Source, true),
        "s_movreld_b32" => (Indexing::Destination, false),
        "s_movreld_b64" => (Indexing::Destination, true),
        "s_movrelsd_2_b32" => (Indexing::Split, false),
        "s_mov_indexed_b64" => match operands.raw(Field::Ssrc1)? {
            0x01 => (Indexing::Source, true),
            0x10 => (Indexing::HighToDestination, true),
            _ => return None,
        },
        _ => return None,
    };
    let source = operands.source(Field::Ssrc0, wide)?;
    let destination = operands.destination(Field::Sdst, wide)?.low;
    let can_index = |slot: Slot| slot.0 < Slot::SCC.0;
    let source_fits = indexing == Indexing::Destination || can_index(source.low);
    let destination_fits = indexing == Indexing::Source || can_index(destination);
    (source_fits && destination_fits).then_some(Kind::IndexedMove(IndexedMove {
        source,
        destination,
        wide,
        indexing,
    }))
}
