//! Runs scalar ALU instructions.

use super::Core;
use crate::fault::Abort;
use crate::program::op::{Destination, IndexedMove, Indexing, ScalarOp, Source, Spread};
use crate::registers::Slot;
use crate::word::{Wide, Word};

const UNDEFINED_SCC: Word = Word {
    value: 0,
    undefined: 1,
};

impl Core<'_> {
    #[inline(always)]
    pub(super) fn scalar(&mut self, op: &ScalarOp) {
        let scalars = &mut self.wave.scalars;
        let (a, b, scc) = (
            scalars.read(op.a),
            scalars.read(op.b),
            scalars.get(op.scc_in),
        );
        if a.undefined | b.undefined | u64::from(scc.undefined) == 0 {
            let (result, scc) = (op.function)(a.value, b.value, scc.value != 0);
            scalars.write(op.destination, Wide::defined(result));
            scalars.set(op.scc_out, Word::defined(scc.into()));
        } else {
            self.scalar_with_undefined_bits(op);
        }
    }

    #[inline(never)]
    fn scalar_with_undefined_bits(&mut self, op: &ScalarOp) {
        let scalars = &mut self.wave.scalars;
        let (result, scc) = evaluate(
            op,
            scalars.read(op.a),
            scalars.read(op.b),
            scalars.get(op.scc_in),
        );
        scalars.write(op.destination, result);
        scalars.set(op.scc_out, scc);
    }

    #[inline(never)]
    pub(super) fn save_exec(&mut self, op: &ScalarOp, keeps_old: bool) {
        let exec = Destination::register(Slot::EXEC, op.b.high.is_real());
        let old = self.wave.scalars.read(op.b);
        self.scalar(&ScalarOp {
            destination: exec,
            ..*op
        });
        let kept = if keeps_old {
            old
        } else {
            self.wave.scalars.read(op.b)
        };
        self.wave.scalars.write(op.destination, kept);
    }

    #[inline(always)]
    pub(super) fn indexed_move(&mut self, op: &IndexedMove) -> Result<(), Abort> {
        let m0 = self.decided(self.wave.scalars.get(Slot::M0), "a register index")?;
        if op.wide && m0 % 2 == 1 {
            return Err(self.unmodelled(" with an odd index"));
        }
        let (source, destination) = indexed_slots(op, m0);
        if self.wave.counters.scalars_in_flight != 0 {
            let slots = [source.low, source.high, destination.low, destination.high];
            self.touch(slots.iter().fold(0, |bits, slot| bits | slot.bit()));
        }
        self.track_pairs(source.low.pair_bit(), destination.low.pair_bit());
        let value = self.wave.scalars.read(source);
        self.wave.scalars.write(destination, value);
        Ok(())
    }
}

/// An index cannot leave the SGPRs or the ttmps: a source then reads s0, and a result is dropped.
#[inline(always)]
pub(crate) fn indexed_slots(op: &IndexedMove, m0: u32) -> (Source, Destination) {
    let indexed = |first: Slot, offset: u32| {
        let end = if first.0 < Slot::SGPRS {
            Slot::SGPRS
        } else {
            Slot::SCC.0
        };
        let number = u64::from(first.0) + u64::from(offset);
        (number + u64::from(op.wide) < end.into()).then_some(Slot(number as u8))
    };
    let (source_offset, destination_offset) = op.indexing.offsets(m0);
    let source = match op.indexing {
        Indexing::Destination => op.source,
        _ => Source::register(
            indexed(op.source.low, source_offset).unwrap_or(Slot(0)),
            op.wide,
        ),
    };
    let destination = match op.indexing {
        Indexing::Source => op.destination,
        _ => indexed(op.destination, destination_offset).unwrap_or(Slot::SINK),
    };
    (source, Destination::register(destination, op.wide))
}

/// Computes with operands that are partly undefined, keeping every result bit that is certain.
fn evaluate(op: &ScalarOp, a: Wide, b: Wide, scc: Word) -> (Wide, Word) {
    let with = |a, b| (op.function)(a, b, scc.value != 0);
    let (value, flag) = with(a.value, b.value);
    let is_bitwise =
        op.spread == Spread::Bitwise || op.spread == Spread::Steered && b.undefined == 0;
    let (undefined, is_flag_defined) = if scc.undefined != 0 {
        (u64::MAX, false)
    } else if is_bitwise {
        let (a_set, b_set) = (a.value | a.undefined, b.value | b.undefined);
        let others = [
            with(a_set, b.value),
            with(a.value, b_set),
            with(a_set, b_set),
        ];
        let undefined = others.iter().fold(0, |bits, other| bits | other.0 ^ value);
        let could_be_zero = undefined != 0 && value & !undefined == 0;
        (
            undefined,
            !could_be_zero && others.iter().all(|other| other.1 == flag),
        )
    } else if op.spread == Spread::Upward {
        let bits = a.undefined | b.undefined;
        (bits | bits.wrapping_neg(), false)
    } else {
        (u64::MAX, false)
    };
    let flag = if is_flag_defined {
        Word::defined(flag.into())
    } else {
        UNDEFINED_SCC
    };
    (
        Wide {
            value: value & !undefined,
            undefined,
        },
        flag,
    )
}
