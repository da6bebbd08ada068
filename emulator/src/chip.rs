//! What differs between the two emulated chips, as data.

use cwsr_isa::Target;

use crate::hardware::BarrierId;
use crate::model::{Assumption, Model};
use crate::registers::{Hwreg, state};

/// The driver puts the TMA this far after the handler.
pub(crate) const TMA_OFFSET_BYTES: u64 = 6144;

#[derive(Debug)]
pub(crate) struct Chip {
    pub target: Target,
    pub address_bits: u32,
    pub has_wave64: bool,
    pub has_dynamic_vgprs: bool,
    /// VGPR banks, and with them return addresses that the handler has to fix up.
    pub has_banks: bool,
    /// Named barriers and cluster barriers.
    pub has_clusters: bool,
    /// DEP_MODE is switched off in the handler and carried in ttmp11, and SGPRs have a hazard.
    pub has_software_interlocks: bool,
    /// A buffer descriptor has a 57-bit base and no ADD_TID.
    pub has_wide_descriptors: bool,
    pub can_save_halted_at_end: bool,
    pub max_vgprs: u32,
    wave32_vgpr_step: u32,
    max_lds_bytes: u32,
    pub lds_step_bytes: u32,
    pub lds_size_unit_bytes: u32,
    /// Bit N is set if ttmpN must survive.
    pub kept_ttmps: u16,
    /// The bits of ttmp11 in which the first level carries state of its own.
    pub ttmp11_carried_bits: u32,
    /// The bits of each stored register that exist and can be written in the handler.
    writable: [u32; Hwreg::STORED.len()],
    /// Offsets from the end of a record's VGPRs.
    pub record_ttmps_bytes: u32,
    pub record_lds_bytes: u32,
}

const GFX12: Chip = Chip {
    target: Target::Gfx12,
    address_bits: 48,
    has_wave64: true,
    has_dynamic_vgprs: true,
    has_banks: false,
    has_clusters: false,
    has_software_interlocks: true,
    has_wide_descriptors: false,
    can_save_halted_at_end: false,
    max_vgprs: 256,
    wave32_vgpr_step: 8,
    max_lds_bytes: 64 << 10,
    lds_step_bytes: 512,
    lds_size_unit_bytes: 512,
    kept_ttmps: 0x2FF0,
    ttmp11_carried_bits: 0x0C00_0000,
    #[rustfmt::skip]
    writable: [
        0x0980_00FF, 0x001F_FFFF, 0xC000_1FFF, 0xC000_007F, 0x3FF, 0xFFFF_FFFF, 0xFFFF, 0x3, 0, 0,
    ],
    record_ttmps_bytes: 576,
    record_lds_bytes: 640,
};

const GFX12_1: Chip = Chip {
    target: Target::Gfx12_1_0,
    address_bits: 57,
    has_wave64: false,
    has_dynamic_vgprs: false,
    has_banks: true,
    has_clusters: true,
    has_software_interlocks: false,
    has_wide_descriptors: true,
    can_save_halted_at_end: true,
    max_vgprs: 1024,
    wave32_vgpr_step: 16,
    max_lds_bytes: 320 << 10,
    lds_step_bytes: 2048,
    lds_size_unit_bytes: 1024,
    kept_ttmps: 0x0BF0,
    ttmp11_carried_bits: 0x007F_C000,
    #[rustfmt::skip]
    writable: [
        0x0F8F_F0FF, 0x003F_FFFF, 0xC000_1FFF, 0xC000_007F, 0x3FF, 0xFFFF_FFFF, 0x01FF_FFFF, 0x7,
        0x0007_7F7F, 0xFFFF_FFFF,
    ],
    record_ttmps_bytes: 448,
    record_lds_bytes: 1024,
};

impl Chip {
    pub fn of(target: Target) -> Option<&'static Chip> {
        [&GFX12, &GFX12_1]
            .into_iter()
            .find(|chip| chip.target == target)
    }

    pub fn address_mask(&self) -> u64 {
        (1 << self.address_bits) - 1
    }

    /// The first address above the half that user memory lies in.
    pub fn user_address_limit(&self) -> u64 {
        1 << (self.address_bits - 1)
    }

    pub fn vgpr_step(&self, wave_size: u32) -> u32 {
        self.wave32_vgpr_step * 32 / wave_size
    }

    pub fn max_lds_bytes(&self, model: &Model) -> u32 {
        if model.assumes(Assumption::LargeLds) {
            self.max_lds_bytes.max(128 << 10)
        } else {
            self.max_lds_bytes
        }
    }

    /// The bits of STATE_PRIV that tell of a completed barrier.
    pub fn barrier_complete_bits(&self) -> &'static [(u32, BarrierId)] {
        const BITS: [(u32, BarrierId); 3] = [
            (state::BARRIER_COMPLETE, BarrierId::Group),
            (state::NAMED_COMPLETE, BarrierId::Named(1)),
            (state::CLUSTER_COMPLETE, BarrierId::Cluster),
        ];
        &BITS[..if self.has_clusters { 3 } else { 2 }]
    }

    pub fn barrier_complete_mask(&self) -> u32 {
        self.barrier_complete_bits()
            .iter()
            .map(|(bit, _)| bit)
            .sum()
    }

    pub fn has(&self, register: Hwreg) -> bool {
        !register.is_stored() || self.writable(register) != 0
    }

    pub fn writable(&self, register: Hwreg) -> u32 {
        self.writable.get(register as usize).copied().unwrap_or(0)
    }
}
