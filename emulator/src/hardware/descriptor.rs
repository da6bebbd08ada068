//! Reads a buffer descriptor from its registers.

use super::buffer::{Buffer, KnownBuffer};
use super::core::Core;
use super::memory::NEAR_BYTES;
use super::short_cuts::require;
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

    /// The same for a [short cut](super::short_cuts).
    #[inline(always)]
    pub(super) fn learn_plain_buffer(&mut self, first: Slot) -> Option<()> {
        if self.recorder.known_buffer.is_in(&self.wave.scalars, first) {
            return Some(());
        }
        self.learn_new_plain_buffer(first)
    }

    #[inline(never)]
    fn learn_new_plain_buffer(&mut self, first: Slot) -> Option<()> {
        require(!self.environment.is_followed)?;
        let bits = *self.wave.scalars.plain_quad(first)?;
        let whole = bits
            .iter()
            .rfold(0, |high, &word| high << 32 | u128::from(word));
        let address_mask = self.family.address_mask();
        let base = Value::of(whole as u64 & address_mask);
        require(self.has_memory_type(base, bits[3].into()))?;
        let rest = whole & (u128::from(self.used_high_bits()) << 64 | u128::from(!address_mask));
        self.recorder.known_buffer = KnownBuffer {
            bits,
            details: [0; 4],
            buffer: Buffer::new(self.family.memory.descriptor, base, rest)?,
        };
        Some(())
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
        let base = self.defined_address(low & address_mask)?;
        let bits = u128::from(self.decided_offset(high & self.used_high_bits())?) << 64
            | u128::from(self.decided_offset(low & !address_mask)?);
        let problem = HardwareFault::MemoryType;
        if !self.has_memory_type(base, high.high()) && !self.observation.has(problem.item()) {
            self.report(problem);
        }
        Buffer::new(descriptor, base, bits).ok_or_else(|| self.unmodelled(" with this descriptor"))
    }

    /// The bits of the last two words that say where an access goes.
    fn used_high_bits(&self) -> u64 {
        match self.family.memory.descriptor {
            Descriptor::ImpliedCheck => !(MEMORY_TYPE << 32),
            _ => u64::MAX,
        }
    }

    /// The record's address comes with the translation and the cache policy that it needs.
    #[inline(always)]
    fn has_memory_type(&self, base: Value, last_word: Value) -> bool {
        let memory = &self.wave.memory;
        let is_for_record = || {
            let distance = base.sample().abs_diff(memory.record.base.sample());
            memory.record.size_bytes != 0 && distance <= NEAR_BYTES
        };
        if !(self.family.hazards.needs_memory_type && is_for_record()) {
            return true;
        }
        let wanted = memory.reply.field(59, 1) << 24 | memory.reply.field(60, 3) << 27;
        last_word.matches(wanted, MEMORY_TYPE)
    }
}
