//! Where things are in memory, and which places hardware can give them.

use std::ops::Range;

use super::error::{CaseError, Checked, require};
use super::format::Case;
use super::text::Address;
use super::values::{Values, purpose};
use crate::family::{Family, Handshake, TMA_OFFSET_BYTES};
use crate::vocabulary::{AddressKind, MAX_PROGRAM_WORDS, Model};

pub(crate) const SCRATCH_STRIDE_BYTES: u64 = 1 << 19;
const IMAGE_BYTES: u64 = 4 * MAX_PROGRAM_WORDS as u64;

/// The room that an address needs around it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Span {
    pub before_bytes: u64,
    pub after_bytes: u64,
    pub alignment: u64,
}

impl Span {
    /// Nothing is mapped below this.
    pub const LOWEST: u64 = 0x1000;

    pub fn around(self, address: u64) -> Range<u64> {
        address.wrapping_sub(self.before_bytes)..address.saturating_add(self.after_bytes)
    }

    /// What a thing of this kind must keep clear of.
    pub fn rivals(kind: AddressKind) -> &'static [AddressKind] {
        use AddressKind::*;
        match kind {
            Tma | SecondLevelData => &[],
            Scratch | SecondLevelCode => &[Tma],
            Pc | EditedPc => &[Tma, Scratch],
            SaveArea | RestoreArea => &[Tma, Scratch, Pc],
        }
    }
}

impl Case {
    pub(crate) fn span(&self, family: &'static Family, model: &Model, kind: AddressKind) -> Span {
        let waves = self.wave_count() as u64;
        let (before_bytes, after_bytes, alignment) = match kind {
            AddressKind::Tma => (TMA_OFFSET_BYTES, IMAGE_BYTES - TMA_OFFSET_BYTES, 256),
            AddressKind::Scratch => (0, SCRATCH_STRIDE_BYTES * waves, 256),
            AddressKind::SecondLevelCode => (0, IMAGE_BYTES, 256),
            AddressKind::SecondLevelData => (0, 8, 8),
            AddressKind::Pc | AddressKind::EditedPc => (64, 64, 4),
            AddressKind::SaveArea | AddressKind::RestoreArea => (
                0,
                self.layout(family, model).stride_bytes(self.lds_bytes) * waves,
                family.record.alignment_bytes.into(),
            ),
        };
        Span {
            before_bytes,
            after_bytes,
            alignment,
        }
    }

    /// A save event can add a preemption that the case lacks. Scratch is 0 if the waves have none.
    pub(crate) fn address(&self, family: &Family, kind: AddressKind, preemption: usize) -> u64 {
        let (script, count) = (self.preemptions.get(preemption), preemption as u64);
        let (own, default) = match kind {
            AddressKind::Tma => (self.tma, 0x7F00_0000_1800),
            AddressKind::Scratch => (self.scratch, 0x7E01_2345_6700),
            AddressKind::SecondLevelCode => {
                (self.second_level_code, self.default_second_level(family)[0])
            }
            AddressKind::SecondLevelData => {
                (self.second_level_tma, self.default_second_level(family)[1])
            }
            AddressKind::Pc => (
                script.and_then(|it| it.pc),
                0x7D43_8765_4320 + 0x104 * count,
            ),
            AddressKind::EditedPc => (
                script.and_then(|it| it.edited_pc),
                0x7A56_1234_5670 + 0x104 * count,
            ),
            AddressKind::SaveArea => (
                script.and_then(|it| it.save_area),
                // A wave that polls for its reply can miss one whose low word is 0, which is no plain case.
                0x7C10_0000_0000
                    + (count << 32)
                    + (u64::from(matches!(family.handshake, Handshake::Polled { .. })) << 16),
            ),
            AddressKind::RestoreArea => (
                script.and_then(|it| it.restore_area),
                0x7B20_0000_0000 + (count << 32),
            ),
        };
        own.map_or(default, |address| address.0)
    }

    /// `None` for a preemption that the case lacks.
    pub(crate) fn address_mut(
        &mut self,
        kind: AddressKind,
        preemption: usize,
    ) -> Option<&mut Option<Address>> {
        let script = self.preemptions.get_mut(preemption);
        Some(match kind {
            AddressKind::Tma => &mut self.tma,
            AddressKind::Scratch => &mut self.scratch,
            AddressKind::SecondLevelCode => &mut self.second_level_code,
            AddressKind::SecondLevelData => &mut self.second_level_tma,
            AddressKind::Pc => &mut script?.pc,
            AddressKind::EditedPc => &mut script?.edited_pc,
            AddressKind::SaveArea => &mut script?.save_area,
            AddressKind::RestoreArea => &mut script?.restore_area,
        })
    }

    /// Far from the first level, and at times with a low word of zero.
    fn default_second_level(&self, family: &Family) -> [u64; 2] {
        let noise = |index| Values::noise_for(self.seed, 0, 0, purpose::SECOND_LEVEL + index);
        let limit = family.user_address_limit();
        let far =
            (self.address(family, AddressKind::Tma, 0) ^ 1 << 44) & (limit - 1) & !0xFFFF_FFFF
                | 1 << 32;
        let low = if noise(1) % 4 == 0 {
            0
        } else {
            noise(2) & 0xFFFF_FF00
        };
        [far | low, noise(3) & (limit - 8)]
    }

    pub(super) fn validate_address(
        &self,
        family: &'static Family,
        model: &Model,
        kind: AddressKind,
        preemption: usize,
    ) -> Checked {
        let (key, rivals) = match kind {
            AddressKind::Tma => ("tma", ""),
            AddressKind::Scratch => ("scratch", "the handler"),
            AddressKind::SecondLevelCode => ("second_level_code", "the handler"),
            AddressKind::SecondLevelData => ("second_level_tma", ""),
            AddressKind::Pc => ("pc", "scratch or the handler"),
            AddressKind::EditedPc => ("edited_pc", "scratch or the handler"),
            AddressKind::SaveArea => ("save_area", "scratch, the handler or the shader"),
            AddressKind::RestoreArea => ("restore_area", "scratch, the handler or the shader"),
        };
        let (start, span) = (
            self.address(family, kind, preemption),
            self.span(family, model, kind),
        );
        let (
            limit,
            Span {
                after_bytes: bytes,
                alignment,
                ..
            },
        ) = (family.user_address_limit(), span);
        match kind {
            AddressKind::Scratch | AddressKind::SecondLevelData if start == 0 => return Ok(()),
            AddressKind::Tma => {
                // The upper half is the lower one over again, with every bit above it set.
                let (upper, image) = (!(limit - 1), start.wrapping_sub(TMA_OFFSET_BYTES));
                let image = if image & upper == upper {
                    image & !upper
                } else {
                    image
                };
                require!(
                    image.is_multiple_of(alignment)
                        && (Span::LOWEST..=limit - IMAGE_BYTES).contains(&image),
                    key,
                    "{start:#x} is not a multiple of 256 with room for the handler around it, in either half of a {}-bit address space",
                    family.address_bits
                );
                return Ok(());
            }
            _ => {}
        }
        require!(
            start.is_multiple_of(alignment),
            key,
            "{start:#x} is not a multiple of {alignment}"
        );
        require!(
            (Span::LOWEST..=limit - bytes).contains(&start),
            key,
            "{start:#x} leaves no room for {bytes:#x} bytes between 0x1000 and {limit:#x}"
        );
        let own = span.around(start);
        for &rival in Span::rivals(kind) {
            let address = self.address(family, rival, preemption);
            let other = self.span(family, model, rival).around(address);
            require!(
                address == 0 || own.end <= other.start || other.end <= own.start,
                key,
                "it overlaps {rivals}"
            );
        }
        Ok(())
    }
}
