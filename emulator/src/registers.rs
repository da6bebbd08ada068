//! Scalar register numbers, hardware registers and their bits.

use std::fmt;

/// A place in the scalar register file, numbered as in the instruction encoding.
///
/// SCC takes the number of NULL. Two ranges above the real registers let constants and
/// discarded results go through the same code as registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Slot(pub u8);

impl Slot {
    pub const VCC: Slot = Slot(106);
    pub const SCC: Slot = Slot(124);
    pub const M0: Slot = Slot(125);
    pub const EXEC: Slot = Slot(126);
    pub const EXEC_HI: Slot = Slot(127);
    /// Reads as zero, as do the 15 after it.
    pub const ZERO: Slot = Slot(128);
    /// Is never read, nor are the 15 after it.
    pub const SINK: Slot = Slot(160);
    /// How many are real.
    pub const COUNT: usize = 128;
    /// s0 to s105 and VCC.
    pub const SGPRS: u8 = 108;

    pub const fn ttmp(number: u8) -> Slot {
        Slot(Self::SGPRS + number)
    }

    pub fn index(self) -> usize {
        usize::from(self.0)
    }

    pub fn plus(self, count: u8) -> Slot {
        Slot(self.0.wrapping_add(count))
    }

    pub fn is_real(self) -> bool {
        self.index() < Self::COUNT
    }

    pub fn bit(self) -> u128 {
        if self.is_real() { 1 << self.0 } else { 0 }
    }

    /// The bit of this register's aligned pair. M0, EXEC and SCC have no hazard and so no bit.
    pub fn pair_bit(self) -> u64 {
        if self.0 < Self::SCC.0 {
            1 << (self.0 / 2)
        } else {
            0
        }
    }

    /// The name that registers of one purpose share.
    pub fn class(self) -> &'static str {
        match self.0 {
            0..=105 => "SGPR",
            106..=107 => "VCC",
            108..=123 => "ttmp",
            124 => "SCC",
            125 => "M0",
            _ => "EXEC",
        }
    }
}

impl fmt::Display for Slot {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            number @ 0..=105 => write!(formatter, "s{number}"),
            106 => formatter.write_str("vcc_lo"),
            107 => formatter.write_str("vcc_hi"),
            number @ 108..=123 => write!(formatter, "ttmp{}", number - Self::SGPRS),
            124 => formatter.write_str("scc"),
            125 => formatter.write_str("m0"),
            126 => formatter.write_str("exec_lo"),
            127 => formatter.write_str("exec_hi"),
            _ => formatter.write_str("null"),
        }
    }
}

/// A hardware register that the model has. Those that hold state come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Hwreg {
    Mode,
    State,
    Flags,
    UserFlags,
    TrapControl,
    ScratchLow,
    ScratchHigh,
    SchedMode,
    XnackState,
    XnackMask,
    Status,
    GprAlloc,
    LdsAlloc,
    HwId1,
    HwId2,
}

const HWREGS: [(Hwreg, u8, &str); 15] = [
    (Hwreg::Mode, 1, "MODE"),
    (Hwreg::State, 4, "STATE_PRIV"),
    (Hwreg::Flags, 17, "EXCP_FLAG_PRIV"),
    (Hwreg::UserFlags, 18, "EXCP_FLAG_USER"),
    (Hwreg::TrapControl, 19, "TRAP_CTRL"),
    (Hwreg::ScratchLow, 20, "SCRATCH_BASE_LO"),
    (Hwreg::ScratchHigh, 21, "SCRATCH_BASE_HI"),
    (Hwreg::SchedMode, 26, "SCHED_MODE"),
    (Hwreg::XnackState, 33, "XNACK_STATE_PRIV"),
    (Hwreg::XnackMask, 34, "XNACK_MASK"),
    (Hwreg::Status, 2, "STATUS"),
    (Hwreg::GprAlloc, 5, "GPR_ALLOC"),
    (Hwreg::LdsAlloc, 6, "LDS_ALLOC"),
    (Hwreg::HwId1, 23, "HW_ID1"),
    (Hwreg::HwId2, 24, "HW_ID2"),
];

impl Hwreg {
    pub const STORED: [Hwreg; 10] = [
        Self::Mode,
        Self::State,
        Self::Flags,
        Self::UserFlags,
        Self::TrapControl,
        Self::ScratchLow,
        Self::ScratchHigh,
        Self::SchedMode,
        Self::XnackState,
        Self::XnackMask,
    ];

    pub fn with_id(id: u8) -> Option<Hwreg> {
        HWREGS.iter().find(|row| row.1 == id).map(|row| row.0)
    }

    pub fn id(self) -> u8 {
        HWREGS[self as usize].1
    }

    pub fn name(self) -> &'static str {
        HWREGS[self as usize].2
    }

    pub fn is_stored(self) -> bool {
        (self as usize) < Self::STORED.len()
    }

    pub fn is_xnack(self) -> bool {
        matches!(self, Self::XnackState | Self::XnackMask)
    }
}

/// One value for each hardware register that holds state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Stored<T>([T; Hwreg::STORED.len()]);

impl<T> std::ops::Index<Hwreg> for Stored<T> {
    type Output = T;

    fn index(&self, register: Hwreg) -> &T {
        &self.0[register as usize]
    }
}

impl<T> std::ops::IndexMut<Hwreg> for Stored<T> {
    fn index_mut(&mut self, register: Hwreg) -> &mut T {
        &mut self.0[register as usize]
    }
}

pub(crate) mod mode {
    pub const BANKS_SHIFT: u32 = 12;
    pub const BANKS: u32 = 0xFF << BANKS_SHIFT;

    /// From the order of `s_set_vgpr_msb` (DST on top) to that of MODE (DST at the bottom).
    pub fn from_bank_operand(operand: u8) -> u32 {
        u32::from(operand.rotate_left(2)) << BANKS_SHIFT
    }

    pub fn to_bank_operand(mode: u32) -> u8 {
        ((mode >> BANKS_SHIFT) as u8).rotate_right(2)
    }
}

pub(crate) mod status {
    pub const PRIV: u32 = 1 << 5;
    pub const TRAP_EN: u32 = 1 << 6;
    pub const EXECZ: u32 = 1 << 9;
    pub const VCCZ: u32 = 1 << 10;
    pub const IN_GROUP: u32 = 1 << 11;
    pub const TRAP_BARRIER_COMPLETE: u32 = 1 << 15;
    pub const VALID: u32 = 1 << 16;
    pub const CLUSTER_TRAP_BARRIER_COMPLETE: u32 = 1 << 17;
    pub const NO_VGPRS: u32 = 1 << 24;
    pub const WAVE64: u32 = 1 << 29;
    pub const DYNAMIC: u32 = 1 << 30;
}

pub(crate) mod state {
    pub const BARRIER_COMPLETE: u32 = 1 << 2;
    pub const NAMED_COMPLETE: u32 = 1 << 3;
    pub const NAMED_ID_SHIFT: u32 = 4;
    pub const NAMED_ID: u32 = 0x1F << NAMED_ID_SHIFT;
    pub const SCC_SHIFT: u32 = 9;
    pub const SCC: u32 = 1 << SCC_SHIFT;
    pub const SYS_PRIO: u32 = 3 << 10;
    pub const HALT: u32 = 1 << 14;
    pub const POISON: u32 = 1 << 15;
    pub const CLUSTER_COMPLETE: u32 = 1 << 16;
    pub const SCRATCH_EN: u32 = 1 << 18;
}

pub(crate) mod flags {
    pub const ADDRESS_WATCH: u32 = 0xF;
    pub const MEMORY_VIOLATION: u32 = 1 << 4;
    pub const SAVE: u32 = 1 << 5;
    pub const ILLEGAL: u32 = 1 << 6;
    pub const HOST_TRAP: u32 = 1 << 7;
    pub const WAVE_START: u32 = 1 << 8;
    pub const WAVE_END: u32 = 1 << 9;
    pub const PERF_SNAPSHOT: u32 = 1 << 10;
    pub const SINGLE_STEP: u32 = 1 << 11;
    pub const XNACK_ERROR: u32 = 1 << 12;
    pub const UNMASKABLE: u32 = MEMORY_VIOLATION | ILLEGAL | WAVE_START | WAVE_END | SINGLE_STEP;
    /// What the host raises from outside, at any time.
    pub const REQUESTS: u32 = SAVE | HOST_TRAP;
}

pub(crate) mod trap_control {
    pub const ARITHMETIC: u32 = 0x7F;
    pub const ADDRESS_WATCH: u32 = 1 << 7;
    pub const SINGLE_STEP: u32 = 1 << 9;
}

/// The fields of XNACK_STATE_PRIV that a wave needs back.
pub(crate) const XNACK_REPLAY_BITS: u32 = 0x0005_007F;
pub(crate) const EXPERT_SCHEDULING: u32 = 2;
/// In ttmp1, above the PC.
pub(crate) const TRAP_ID_SHIFT: u32 = 28;
pub(crate) const TTMP11_DEBUG_ENABLED: u32 = 1 << 23;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_is_in_the_order_of_the_enumeration() {
        for (index, row) in HWREGS.iter().enumerate() {
            assert_eq!(row.0 as usize, index);
        }
    }

    #[test]
    fn destination_bank_moves_from_the_top_to_the_bottom() {
        assert_eq!(mode::from_bank_operand(0b11_10_01_00), 0b10_01_00_11 << 12);
        assert_eq!(mode::to_bank_operand(0b10_01_00_11 << 12), 0b11_10_01_00);
    }
}
