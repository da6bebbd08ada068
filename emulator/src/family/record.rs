//! What a wave is allocated, and where the debugger looks for it in a save record.

use super::description::{ExtraVgprs, Family, Saved, Sgprs};
use crate::vocabulary::{BarrierId, Hwreg, NAMED_BARRIERS, Place, Slot};

/// The registers that a wave is launched with.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Allocation {
    pub lanes: u32,
    pub vgprs: u32,
    pub shared_vgprs: u32,
    pub acc_vgprs: u32,
    pub sgprs: u32,
}

impl Allocation {
    /// AccVGPRs are numbered from here, to keep them apart from the others.
    pub const FIRST_ACC: u32 = 1 << 12;
    /// An allocation can be rounded up beyond the AccVGPRs that have names.
    const NAMED_ACC_VGPRS: u32 = 256;

    /// The words of all its vector registers, which lie in the order of the record.
    pub fn words(&self) -> usize {
        ((self.vgprs + self.acc_vgprs) * self.lanes + 32 * self.shared_vgprs) as usize
    }

    /// Those of them that a shader can reach.
    pub fn named_words(&self) -> usize {
        self.words() - (self.acc_vgprs.saturating_sub(Self::NAMED_ACC_VGPRS) * self.lanes) as usize
    }

    /// The first word of a register and how many it has, if the wave holds it.
    #[inline(always)]
    pub fn span(&self, register: u32) -> Option<(usize, u32)> {
        let own = (self.vgprs * self.lanes) as usize;
        match register.checked_sub(Self::FIRST_ACC) {
            _ if register < self.vgprs => Some(((register * self.lanes) as usize, self.lanes)),
            Some(acc) => {
                (acc < self.acc_vgprs).then(|| (own + (acc * self.lanes) as usize, self.lanes))
            }
            None => (register - self.vgprs < self.shared_vgprs)
                .then(|| (own + 32 * (register - self.vgprs) as usize, 32)),
        }
    }

    /// The register and lane of a word.
    pub fn register_at(&self, word: usize) -> (u32, u32) {
        match (word as u32).checked_sub(self.vgprs * self.lanes) {
            None => (word as u32 / self.lanes, word as u32 % self.lanes),
            Some(beyond) if self.shared_vgprs != 0 => (self.vgprs + beyond / 32, beyond % 32),
            Some(beyond) => (Self::FIRST_ACC + beyond / self.lanes, beyond % self.lanes),
        }
    }

    pub fn place(wave: usize, (register, lane): (u32, u32)) -> Place {
        match register.checked_sub(Self::FIRST_ACC) {
            None => Place::Vgpr {
                wave,
                register,
                lane,
            },
            Some(register) => Place::AccVgpr {
                wave,
                register,
                lane,
            },
        }
    }

    /// The word that a place is, if the wave holds it.
    pub fn word_of(&self, place: Place) -> Option<usize> {
        let (register, lane) = match place {
            Place::Vgpr { register, lane, .. } if register < Self::FIRST_ACC => (register, lane),
            Place::AccVgpr { register, lane, .. } => (register.checked_add(Self::FIRST_ACC)?, lane),
            _ => return None,
        };
        let (first, width) = self.span(register).filter(|_| lane < self.lanes)?;
        Some(first + (lane % width) as usize)
    }

    /// The SGPRs that a shader can reach.
    pub fn named_sgprs(&self) -> u8 {
        self.sgprs.min(Slot::SGPRS.into()) as u8
    }
}

/// The blocks of one wave's record, as offsets in bytes.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct RecordLayout {
    /// How many VGPRs it holds, from offset 0. Shared VGPRs and AccVGPRs follow them.
    pub vgprs: u32,
    /// How many shared VGPRs it holds, of 32 lanes each.
    pub shared_vgprs: u32,
    /// How many AccVGPRs it holds.
    pub acc_vgprs: u32,
    /// Whether it holds the ttmps.
    pub has_ttmps: bool,
    /// Where s0 is.
    pub sgprs_bytes: u32,
    /// Where the hardware registers are.
    pub hardware_bytes: u32,
    /// Where ttmp0 is.
    pub ttmps_bytes: u32,
    /// Where LDS is, in a first wave's record, and where any other record ends.
    pub lds_bytes: u32,
    pub(crate) allocation: Allocation,
    family: &'static Family,
}

impl RecordLayout {
    pub(crate) fn new(family: &'static Family, allocation: Allocation) -> RecordLayout {
        let sgprs_bytes = 4 * allocation.words() as u32;
        let hardware_bytes = sgprs_bytes
            + match family.files.sgprs {
                Sgprs::Fixed => family.record.sgprs_bytes,
                Sgprs::Allocated { .. } => 4 * allocation.sgprs,
            };
        debug_assert!(
            allocation.shared_vgprs == 0 || family.files.extra_vgprs == ExtraVgprs::Shared
        );
        RecordLayout {
            vgprs: allocation.vgprs,
            shared_vgprs: allocation.shared_vgprs,
            acc_vgprs: allocation.acc_vgprs,
            has_ttmps: family.record.has_ttmps,
            sgprs_bytes,
            hardware_bytes,
            ttmps_bytes: hardware_bytes.wrapping_add_signed(family.record.ttmps_bytes),
            lds_bytes: hardware_bytes + family.record.lds_bytes,
            allocation,
            family,
        }
    }

    /// From one wave's record to the next, with room for whichever is the first wave.
    pub(crate) fn stride_bytes(&self, lds_bytes: u32) -> u64 {
        (self.lds_bytes + lds_bytes + self.family.record.gap_bytes).into()
    }

    /// Each of the hardware words, with its offset.
    pub(crate) fn hardware_words(&self) -> impl Iterator<Item = (u32, Saved)> + use<> {
        let start = self.hardware_bytes;
        self.family
            .record
            .words
            .iter()
            .map(move |&(index, saved)| (start + 4 * index, saved))
    }

    pub(crate) fn offset_of(&self, wanted: Saved) -> Option<u32> {
        let (wanted, further) = match wanted {
            Saved::Barrier(BarrierId::Named(number)) => (
                Saved::Barrier(BarrierId::Named(1)),
                4 * u32::from(number - 1),
            ),
            _ => (wanted, 0),
        };
        self.hardware_words()
            .find(|word| word.1 == wanted)
            .map(|word| word.0 + further)
    }

    pub(crate) fn register(&self, register: Hwreg) -> Option<u32> {
        self.hardware_words()
            .find(|word| matches!(word.1, Saved::Register(it) if it == register))
            .map(|word| word.0)
    }

    /// The offset of an SGPR by its place in the file, or of any other scalar register.
    pub(crate) fn scalar(&self, slot: Slot) -> Option<u32> {
        match slot.0 {
            number if number < Slot::SGPRS => (number < self.allocation.named_sgprs())
                .then(|| self.sgprs_bytes + 4 * u32::from(number)),
            number if slot.is_ttmp() && self.family.record.has_ttmps => {
                Some(self.ttmps_bytes + 4 * u32::from(number - Slot::SGPRS))
            }
            _ => self.offset_of(Saved::Scalar(slot)),
        }
    }

    /// What the debugger takes the word at `offset_bytes` for, among the scalar blocks.
    pub fn name_at(&self, offset_bytes: u32) -> Option<String> {
        let family = self.family;
        let scalar = Slot::all().find(|&slot| self.scalar(slot) == Some(offset_bytes));
        let hardware = |(start, saved): (u32, Saved)| {
            Some(match (saved, offset_bytes.checked_sub(start)? / 4) {
                (Saved::Scalar(slot), 0) => family.scalar_name(slot),
                (Saved::Register(register), 0) => family.registers[register].name.to_owned(),
                (Saved::Pc, 0) => "pc_lo".to_owned(),
                (Saved::Pc, 1) => "pc_hi".to_owned(),
                (Saved::Status, 0) => "STATUS".to_owned(),
                (Saved::Barrier(BarrierId::Named(_)), index)
                    if (index as usize) < NAMED_BARRIERS =>
                {
                    format!("named barrier {}", index + 1)
                }
                (Saved::Barrier(barrier), 0) => barrier.class().to_owned(),
                _ => return None,
            })
        };
        (scalar.map(|slot| family.scalar_name(slot)))
            .or_else(|| self.hardware_words().find_map(hardware))
    }
}
