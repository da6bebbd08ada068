//! The fast loop's scalar instructions.

use super::{Fast, require};
use crate::hardware::counters::Arrival;
use crate::hardware::recorder::warning_bit;
use crate::hardware::view::View;
use crate::program::common;
use crate::program::fast_forms::{Indexed, Narrow, Operands, ScalarLoad};
use crate::value::{Plain, Value};
use crate::vocabulary::{Bits, Hwreg, Slot, Warning, low_bits};

impl<const LANES: usize> Fast<'_, LANES> {
    #[inline(always)]
    pub(super) fn scalar(
        &mut self,
        operands: &Operands,
        [scc_in, scc_out]: [Slot; 2],
        meaning: impl Fn(Plain, Plain, Plain) -> (Plain, Plain),
    ) -> Option<()> {
        let (a, b) = (self.operand(operands.a), self.operand(operands.b));
        let scc = if scc_in == Slot::ZERO {
            (0, 0)
        } else {
            self.wave.scalars.get_untracked(scc_in)
        };
        require(a.1 | b.1 | scc.1 == 0)?;
        let (result, scc) = meaning(Plain(a.0.into()), Plain(b.0.into()), Plain(scc.0.into()));
        self.wave
            .scalars
            .set_untracked(operands.destination, result.0 as u32, 0);
        self.wave.scalars.set_untracked(scc_out, scc.0 as u32, 0);
        self.track_pairs(self.op.pairs_read, self.op.pairs_written);
        Some(())
    }

    #[inline(always)]
    pub(super) fn add_constant(&mut self, operands: &Operands) -> Option<()> {
        let [a, b] =
            [self.defined(operands.a.slot)?, operands.b.constant].map(|it| Plain(it.into()));
        let ((sum, carry), scalars) = (common::add(a, b, Plain(0)), &mut self.wave.scalars);
        scalars.set_untracked(operands.destination, sum.0 as u32, 0);
        scalars.set_untracked(Slot::SCC, carry.0 as u32, 0);
        self.track_pairs(self.op.pairs_read, self.op.pairs_written);
        Some(())
    }

    #[inline(always)]
    pub(super) fn compare(
        &mut self,
        operands: &Operands,
        relation: impl Fn(Plain, Plain) -> Plain,
    ) -> Option<()> {
        let (a, b) = (self.operand(operands.a), self.operand(operands.b));
        require(a.1 | b.1 == 0)?;
        self.wave.scalars.set_untracked(
            Slot::SCC,
            relation(Plain(a.0.into()), Plain(b.0.into())).0 as u32,
            0,
        );
        self.track_pairs(self.op.pairs_read, 0);
        Some(())
    }

    #[inline(always)]
    pub(super) fn move_pair(&mut self, indexed: &Indexed) -> Option<()> {
        let [source, destination] = self.indexed(indexed, 0x7E)?;
        require(source < Slot::SGPRS.into() && destination < Slot::SGPRS.into())?;
        self.wave
            .scalars
            .copy_pair_untracked(destination as usize, source as usize);
        self.track_pairs(1 << (source / 2), 1 << (destination / 2));
        Some(())
    }

    #[inline(always)]
    pub(super) fn get_register(&mut self, destination: Slot, field: Bits) -> Option<()> {
        let wave = &mut *self.wave;
        if field.register == Hwreg::Status {
            let is_unsettled = matches!(wave.unsettled_write, Some((Hwreg::State, _)));
            require(!wave.trail.is_at_trap_barrier && !is_unsettled)?;
            if field.mask == u32::MAX {
                wave.trail.last_status_read = Some(self.site);
            }
        }
        let view = View {
            wave,
            lds: self.lds,
            barriers: self.barriers,
            environment: self.environment,
        };
        let (word, shift) = (view.bits(field).word(), field.shift());
        wave.scalars
            .set_untracked(destination, word.value >> shift, word.undefined >> shift);
        self.track_pairs(0, self.op.pairs_written);
        Some(())
    }

    #[inline(always)]
    pub(super) fn set_register(&mut self, source: Narrow, field: Bits) -> Option<()> {
        let (given, undefined) = self.operand(source);
        require(undefined == 0)?;
        let (old, kept) = (self.wave.registers[field.register].word(), !field.mask);
        let bits = old.value & kept | given << field.shift() & field.mask;
        let value = Value::from_parts(
            bits.into(),
            (old.undefined & kept).into(),
            Default::default(),
        );
        self.wave
            .set_register(self.environment.family, field.register, value);
        self.track_pairs(self.op.pairs_read, 0);
        Some(())
    }

    #[inline(always)]
    pub(super) fn load_scalars(&mut self, load: &ScalarLoad) -> Option<()> {
        let next = &self.environment.program.fast_ops[self.op.next.index()];
        require(next.form.bears_scalars_in_flight())?;
        let address = self
            .address(load.base, load.offset_bytes)
            .filter(|it| it % 4 == 0)?;
        let (wave, bytes) = (&mut *self.wave, 4 * u32::from(load.dwords));
        let registers = u128::from(low_bits(load.dwords.into())) << load.data.0;
        require(wave.counters.scalars_in_flight & (registers | 3 << load.base.0) == 0)?;
        let (record, end) = (&wave.memory.record, address.saturating_add(bytes.into()));
        let first = record.offset_of(address, bytes)? as usize / 4;
        let words = record.cells.plain(first, load.dwords.into())?;
        require(wave.counters.pending_store_to(address..end).is_none())?;
        wave.scalars.fill_untracked(load.data, words);
        wave.sgpr_hazards.settle_writes();
        wave.counters
            .expect_scalars(registers, self.site, Arrival::AnyOrder);
        *self.marks |= warning_bit(Warning::CuScope) * u8::from(load.is_near);
        Some(())
    }
}
