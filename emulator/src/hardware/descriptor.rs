//! Reads a buffer descriptor from its registers.

use super::buffer::{Buffer, KnownBuffer};
use super::core::Core;
use super::memory::NEAR_BYTES;
use crate::family::Descriptor;
use crate::fault::{Abort, HardwareFault};
use crate::value::{Number, Value};
use crate::vocabulary::Slot;

/// In the last word of a GCN3 descriptor: ATC, and the three bits of MTYPE.
const MEMORY_TYPE: u64 = 0x39 << 24;

impl Core<'_> {
    /// Makes the descriptor at `first` the known one.
    #[inline(always)]
    pub(super) fn learn_buffer(&mut self, first: Slot) -> Result<(), Abort> {
        if self.is_careful || !self.recorder.known_buffer.is_in(&self.wave.scalars, first) {
            return self.learn_new_buffer(first);
        }
        Ok(())
    }

    #[inline(never)]
    fn learn_new_buffer(&mut self, first: Slot) -> Result<(), Abort> {
        // With care, the names may stand for other registers.
        let places = [0, 1, 2, 3].map(|at| self.place_of(first.plus(at), Slot(at % 2)));
        let words = places.map(|place| self.get(place));
        let bits = places.map(|place| self.wave.scalars.bits(place));
        let details = places.map(|place| self.wave.scalars.details(place));
        let known = &self.recorder.known_buffer;
        if bits != known.bits || details != known.details {
            self.recorder.known_buffer = KnownBuffer {
                bits,
                details,
                buffer: self.decode_descriptor(words)?,
            };
        }
        Ok(())
    }

    fn decode_descriptor(&mut self, words: [Value; 4]) -> Result<Buffer, Abort> {
        let low = words[0].join(words[1]);
        let high = words[2].join(words[3]);
        let descriptor = self.family.memory.descriptor;
        let address_mask = self.family.address_mask();
        let used = match descriptor {
            Descriptor::ImpliedCheck => !(MEMORY_TYPE << 32),
            _ => u64::MAX,
        };
        let base = self.defined_address(low & address_mask)?;
        let bits = u128::from(self.decided_offset(high & used)?) << 64
            | u128::from(self.decided_offset(low & !address_mask)?);
        if self.family.hazards.needs_memory_type {
            self.require_memory_type(base, high.high());
        }
        Buffer::new(descriptor, base, bits).ok_or_else(|| self.unmodelled(" with this descriptor"))
    }

    /// The record's address comes with the translation and the cache policy that it needs.
    fn require_memory_type(&mut self, base: Value, last_word: Value) {
        let memory = &self.wave.memory;
        let distance = base.sample().abs_diff(memory.record.base.sample());
        if memory.record.size_bytes == 0 || distance > NEAR_BYTES {
            return;
        }
        let wanted = memory.reply.field(59, 1) << 24 | memory.reply.field(60, 3) << 27;
        if !last_word.matches(wanted, MEMORY_TYPE) {
            let problem = HardwareFault::MemoryType;
            if !self.observation.has(problem.item()) {
                self.report(problem);
            }
        }
    }
}
