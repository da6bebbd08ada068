//! The families that random cases are drawn from.

use crate::vocabulary::named_enum;

named_enum! {
    /// A family of cases.
    pub enum Scenario ("scenario") {
        /// One wave of every size, with every VGPR count, and LDS from none to the most.
        Static = "static",
        /// One wave that grows and shrinks over several preemptions.
        Dynamic = "dynamic",
        /// Other waves hold the pool at a restore, and release it later.
        PoolFull = "pool-full",
        /// The pool stays full and a save arrives, once or several times running.
        Bypass = "bypass",
        /// Up to 32 waves that share LDS and the barriers.
        Group = "group",
        /// A group in which some or all of the waves take the bypass.
        GroupBypass = "group-bypass",
        /// Traps, exceptions and halted waves, and requests that arrive during a restore.
        Traps = "traps",
    }
}

impl Scenario {
    /// Whether every one of its cases has dynamic VGPRs.
    pub fn needs_dynamic_vgprs(self) -> bool {
        matches!(
            self,
            Self::Dynamic | Self::PoolFull | Self::Bypass | Self::GroupBypass
        )
    }
}
