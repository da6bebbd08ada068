//! Where the debugger looks for things in a wave's save record.

use crate::case::Case;
use crate::chip::Chip;
use crate::model::Model;
use crate::registers::{Hwreg, Slot};

/// The words of the hardware block, by index.
pub(crate) mod slot {
    pub const PC: u32 = 1;
    pub const STATUS: u32 = 13;
    pub const GROUP_BARRIER: u32 = 14;
    pub const CLUSTER_BARRIER: u32 = 15;
    pub const NAMED_BARRIERS: u32 = 32;
}

const SCALAR_SLOTS: [(Slot, u32); 3] = [(Slot::M0, 0), (Slot::EXEC, 3), (Slot::EXEC_HI, 4)];

/// Each register's slot, and whether only gfx12.1 has it.
const REGISTER_SLOTS: [(Hwreg, u32, bool); 9] = [
    (Hwreg::State, 5, false),
    (Hwreg::Flags, 6, false),
    (Hwreg::XnackMask, 7, true),
    (Hwreg::Mode, 8, false),
    (Hwreg::ScratchLow, 9, false),
    (Hwreg::ScratchHigh, 10, false),
    (Hwreg::UserFlags, 11, false),
    (Hwreg::TrapControl, 12, false),
    (Hwreg::SchedMode, 16, true),
];

/// The blocks of one wave's record, as offsets in bytes.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct RecordLayout {
    /// How many VGPRs it holds, from offset 0.
    pub vgprs: u32,
    /// Where s0 is.
    pub sgprs_bytes: u32,
    /// Where the hardware registers are.
    pub hardware_bytes: u32,
    /// Where ttmp0 is.
    pub ttmps_bytes: u32,
    /// Where LDS is, in a first wave's record, and where any other record ends.
    pub lds_bytes: u32,
    chip: &'static Chip,
}

impl RecordLayout {
    pub(crate) fn of(case: &Case, chip: &'static Chip, model: &Model) -> RecordLayout {
        let vgprs = if case.is_dynamic() {
            model.block_size.vgprs()
        } else {
            case.vgprs
        };
        let scalars = vgprs * case.wave_size * 4;
        RecordLayout {
            vgprs,
            sgprs_bytes: scalars,
            hardware_bytes: scalars + 512,
            ttmps_bytes: scalars + chip.record_ttmps_bytes,
            lds_bytes: scalars + chip.record_lds_bytes,
            chip,
        }
    }

    /// From one wave's record to the next, with room for whichever is the first wave.
    pub(crate) fn stride_bytes(&self, case: &Case) -> u64 {
        (self.lds_bytes + case.lds_bytes).into()
    }

    pub(crate) fn hardware_slot(&self, slot: u32) -> u32 {
        self.hardware_bytes + 4 * slot
    }

    pub(crate) fn scalar(&self, register: Slot) -> Option<u32> {
        match register.0 {
            number @ ..Slot::SGPRS => Some(self.sgprs_bytes + 4 * u32::from(number)),
            number if number < Slot::SCC.0 => {
                Some(self.ttmps_bytes + 4 * u32::from(number - Slot::SGPRS))
            }
            _ => SCALAR_SLOTS
                .iter()
                .find(|row| row.0 == register)
                .map(|row| self.hardware_slot(row.1)),
        }
    }

    pub(crate) fn register(&self, register: Hwreg) -> Option<u32> {
        (REGISTER_SLOTS.iter())
            .find(|row| row.0 == register && (self.chip.has_banks || !row.2))
            .map(|row| self.hardware_slot(row.1))
    }

    /// What the debugger takes the word at `offset_bytes` for, among the scalar blocks.
    pub fn name_at(&self, offset_bytes: u32) -> Option<String> {
        let is_here = |offset: Option<u32>| offset == Some(offset_bytes);
        let scalar = (0..Slot::COUNT as u8)
            .map(Slot)
            .find(|&slot| is_here(self.scalar(slot)));
        let register = Hwreg::STORED
            .into_iter()
            .find(|&register| is_here(self.register(register)));
        let other = || match offset_bytes.checked_sub(self.hardware_bytes)? / 4 {
            slot::PC => Some("pc_lo".to_owned()),
            index if index == slot::PC + 1 => Some("pc_hi".to_owned()),
            slot::STATUS => Some("STATUS".to_owned()),
            slot::GROUP_BARRIER => Some("group barrier".to_owned()),
            _ if !self.chip.has_clusters => None,
            slot::CLUSTER_BARRIER => Some("cluster barrier".to_owned()),
            index @ slot::NAMED_BARRIERS..48 => Some(format!("named barrier {}", index - 31)),
            _ => None,
        };
        (scalar.map(|slot| slot.to_string()))
            .or_else(|| register.map(|register| register.name().to_owned()))
            .or_else(other)
    }
}
