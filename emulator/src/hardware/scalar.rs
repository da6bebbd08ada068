//! Runs scalar ALU instructions.

use super::core::Core;
use crate::fault::Abort;
use crate::program::op::{Destination, IndexedMove, Indexing, ScalarOp, Source};
use crate::value::{Number, Value};
use crate::vocabulary::{Place, Slot};

impl Core<'_> {
    #[inline(never)]
    pub(super) fn scalar(&mut self, op: &ScalarOp) {
        let operands = [
            self.read(op.a),
            self.read(op.b),
            Value::ZERO,
            self.get(op.scc_in),
        ];
        let (result, scc) = op.meaning.of(&operands);
        if op.destination.low.is_real() {
            self.write(op.destination, result, op.keeps_halves_apart);
        }
        if op.scc_out.is_real() {
            self.write_fresh(Destination::register(Slot::SCC, false), scc);
        }
    }

    #[inline(never)]
    pub(super) fn save_exec(&mut self, op: &ScalarOp, keeps_old: bool) {
        let old = self.control(op.b);
        self.scalar(&ScalarOp {
            destination: Destination::register(Slot::EXEC, op.b.high.is_real()),
            ..*op
        });
        let new = self.read(op.b);
        self.write(op.destination, if keeps_old { old } else { new }, true);
    }

    pub(super) fn indexed_move(&mut self, op: &IndexedMove) -> Result<(), Abort> {
        let m0 = self.decided_index()?;
        if op.wide && m0 % 2 == 1 {
            return Err(self.unmodelled(" with an odd index"));
        }
        let (source_offset, destination_offset) = op.indexing.offsets(m0);
        let value = match op.indexing {
            Indexing::Destination | Indexing::HighToDestination => self.read(op.source),
            _ => self.read_indexed(op, source_offset),
        };
        if op.indexing == Indexing::Source {
            self.write(Destination::register(op.destination, op.wide), value, true);
        } else if let Index::Register(first) =
            self.indexed(op.destination, destination_offset, op.wide)
        {
            for half in 0..=u8::from(op.wide) {
                self.put(first.plus(half), value.field(32 * u32::from(half), 32));
                if self.is_watched() {
                    self.flow_from_sources(
                        Place::scalar(self.wave.index, first.plus(half)),
                        Some(half == 1),
                    );
                }
            }
        }
        Ok(())
    }

    fn read_indexed(&mut self, op: &IndexedMove, offset: u32) -> Value {
        let first = match self.indexed(op.source.low, offset, op.wide) {
            Index::Register(first) => first,
            Index::Spare => return Value::UNDEFINED.join(Value::UNDEFINED),
            Index::Outside => Slot(0),
        };
        let source = Source::register(first, op.wide);
        if self.is_watched() {
            self.note_source(source);
        }
        self.get(source.low).join(self.get(source.high))
    }

    /// An index cannot leave the SGPRs or the ttmps: a source then reads s0, and a result is dropped.
    fn indexed(&mut self, name: Slot, offset: u32, wide: bool) -> Index {
        let (first, allocation) = (self.place_of(name, Slot(0)), self.wave.allocation);
        let number = u64::from(first.0) + u64::from(offset);
        let last = number + u64::from(wide);
        let end = if first.is_ttmp() {
            Slot::SCC.0
        } else {
            allocation.named_sgprs()
        };
        if last < end.into() {
            Index::Register(Slot(number as u8))
        } else if last < allocation.sgprs.into() {
            Index::Spare
        } else {
            self.out_of_range();
            Index::Outside
        }
    }
}

enum Index {
    Register(Slot),
    /// Allocated, but beyond all that a shader can name.
    Spare,
    Outside,
}
